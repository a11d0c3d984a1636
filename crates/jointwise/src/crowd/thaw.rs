//! Nodes that stood still at a level of detail catch up with their clips: their bases are set aside
//! before the clips are sampled, and mixed back in afterwards.

use super::nodes::Overrides;
use crate::NodeId;
use crate::rig::{BASIS, Batch, ROTATION, SCALE, Scratch};
use crate::simd::{Kernel, Lanes, MAX_WIDTH, Quats};

pub(super) struct Thaw<'a> {
    /// Each node that may be held, with a bit for each level that holds it.
    pub nodes: &'a [(NodeId, u8)],
    /// The bit of the block's level.
    pub level: u8,
    /// In any lane, since the last pose.
    pub overridden: &'a Overrides,
    pub lanes: [ThawingLane; MAX_WIDTH],
}

#[derive(Clone, Copy, Default)]
pub(super) struct ThawingLane {
    /// A bit for each level whose nodes catch up, and the share of the way that they go.
    pub levels: u8,
    pub share: f32,
    /// An override lasts one frame, so a node does not set out from it.
    pub was_overridden: bool,
}

impl Thaw<'_> {
    /// It takes the end of the scratch, and leaves the start to the clips.
    pub(super) fn scratch_lanes(nodes: &[(NodeId, u8)]) -> usize {
        nodes.len() * BASIS
    }

    pub(super) fn set_aside(&self, batch: &mut Batch<'_>, scratch: &mut Scratch) {
        batch.isa.run(Exchange { thaw: self, batch, scratch, is_back: false });
    }

    pub(super) fn mix_back(&self, batch: &mut Batch<'_>, scratch: &mut Scratch) {
        batch.isa.run(Exchange { thaw: self, batch, scratch, is_back: true });
    }
}

struct Exchange<'a, 'b> {
    thaw: &'a Thaw<'a>,
    batch: &'a mut Batch<'b>,
    scratch: &'a mut Scratch,
    is_back: bool,
}

impl Kernel for Exchange<'_, '_> {
    type Output = ();

    /// It only takes back changes that have marked their nodes.
    #[inline(always)]
    fn run<F: Lanes>(self) {
        let Self { thaw: Thaw { nodes, level, overridden, lanes }, batch, scratch, is_back } = self;
        let aside = scratch.0.lanes_mut::<F>().as_rchunks_mut::<BASIS>().1.iter_mut().rev();
        let bases = batch.bases_mut::<F>();
        for (&(node, levels), held) in nodes.iter().zip(aside) {
            let basis = &mut bases[node.slot()];
            if !is_back {
                *held = *basis;
            } else if levels & level == 0 {
                let is_overridden = overridden.contains(node);
                let share = |lane: usize| {
                    let lane = lanes[lane];
                    let jumps = lane.levels & levels == 0 || (is_overridden && lane.was_overridden);
                    if jumps { 1.0 } else { lane.share }
                };
                catch_up(held, basis, F::from_fn(share));
            }
        }
    }
}

/// A lane whose `share` is 1 keeps its bits.
#[inline(always)]
fn catch_up<F: Lanes>(held: &[F; BASIS], sampled: &mut [F; BASIS], share: F) {
    let arrives = share.eq(F::one());
    for part in (0..ROTATION).chain(SCALE..BASIS) {
        sampled[part] = F::select(arrives, sampled[part], held[part].lerp(sampled[part], share));
    }
    let (from, to) = (Quats::load(&held[ROTATION..]), Quats::load(&sampled[ROTATION..]));
    Quats::select(arrives, to, from.nlerp(to, share)).store(&mut sampled[ROTATION..]);
}
