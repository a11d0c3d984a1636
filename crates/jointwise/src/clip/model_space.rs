//! Layers in model space (mesh-space rotation blending): a joint takes the orientation that it has in
//! the layer's clips relative to the character, whatever the pose under the layer does to its parents.

use glam::Quat;

use super::layer::{Layer, Reference};
use super::mask::Mask;
use super::mixer::{Mixer, Shares};
use super::sample::{Mix, add_scalar, blend_scalar};
use super::set::ClipSet;
use crate::rig::{BASIS, Batch, NodeId, ROTATION, Rig, Run, SCALE, Scratch, rest_of};
use crate::simd::{Kernel, Lanes, MAX_WIDTH, Quats};
use crate::{Error, math};

// What the scratch holds for each joint: two bases, and four rotations in model space.
const UNDER: usize = 0;
const NEUTRAL: usize = BASIS;
const UNDER_MODEL: usize = 2 * BASIS;
const NEUTRAL_MODEL: usize = UNDER_MODEL + 4;
const LAYER_MODEL: usize = NEUTRAL_MODEL + 4;
const RESULT_MODEL: usize = LAYER_MODEL + 4;
const RECORD: usize = RESULT_MODEL + 4;

#[derive(Debug, Clone)]
pub(crate) struct ModelSpace {
    /// Those in the mask and all above them, parents first.
    nodes: Vec<NodeId>,
    joints: Vec<Joint>,
    /// Poses all of `nodes` as the clips have them.
    whole: Mixer,
    /// For an additive layer.
    reference: Option<Reference>,
}

#[derive(Debug, Clone)]
struct Joint {
    /// Among the joints.
    parent: Option<usize>,
    parent_inverse: Quat,
    weight: f32,
}

impl ModelSpace {
    pub(crate) fn new(rig: &Rig, mixer: &Mixer) -> Result<Self, Error> {
        let weight = |node| mixer.mask.as_ref().map_or(1.0, |mask| mask.weight(node));
        let (all, mut needed) = (Vec::from_iter(rig.nodes()), Mask::default());
        for &node in all.iter().rev() {
            if weight(node) > 0.0 || needed.weight(node) > 0.0 {
                [Some(node), rig.parent(node)?]
                    .iter()
                    .flatten()
                    .try_for_each(|&it| needed.set(it, 1.0))?;
            }
        }
        let nodes = Vec::from_iter(all.into_iter().filter(|&node| needed.weight(node) > 0.0));
        let places: std::collections::HashMap<_, _> = nodes.iter().zip(0..).collect();
        let joint = |&node: &NodeId| {
            Ok(Joint {
                parent: rig.parent(node)?.map(|parent| places[&parent]),
                parent_inverse: math::decompose(rig.parent_inverse(node)?).transform.rotation,
                weight: weight(node),
            })
        };
        let joints = nodes.iter().map(joint).collect::<Result<_, Error>>()?;
        let whole = Mixer::new(Mix::Blend, Some(needed));
        Ok(Self { nodes, joints, whole, reference: mixer.reference() })
    }

    /// It includes what the mixer takes, which comes first.
    pub(crate) fn scratch_lanes(&self, set: &ClipSet) -> usize {
        Mixer::scratch_lanes(set) + RECORD * self.nodes.len()
    }

    pub(crate) fn run(
        &self,
        set: &ClipSet,
        shares: &Shares<'_>,
        batch: &mut Batch<'_>,
        scratch: &mut Scratch,
    ) {
        let total = |lane| shares.of_lane(lane).map(|share| share.layer.weight).sum::<f32>();
        let totals: [f32; MAX_WIDTH] = std::array::from_fn(total);
        if totals.iter().all(|&total| total == 0.0) {
            return;
        }
        let whole = shares.map(|lane, layer| layer.with_weight(layer.weight / totals[lane]));
        let start = Mixer::scratch_lanes(set);
        let step = |step, batch: &mut Batch<'_>, Scratch(scratch): &mut Scratch| {
            batch.isa.run(Pass { space: self, step, scratch, start, batch });
        };
        step(Step::Keep(UNDER), batch, scratch);
        if let Some(reference) = self.reference {
            rest_of(&self.nodes).run_next(batch, scratch);
            let neutral = whole.map(|_, layer| match reference {
                Reference::Start => Layer::new(layer.clip, 0.0).with_weight(layer.weight),
                Reference::Clip(clip) => Layer::new(clip, 0.0).with_weight(layer.weight),
                Reference::Rest => layer.with_weight(0.0),
            });
            self.whole.run(set, &neutral, batch, scratch);
            step(Step::Keep(NEUTRAL), batch, scratch);
        }
        self.whole.run(set, &whole, batch, scratch);
        step(Step::Combine(&totals), batch, scratch);
        batch.mark_each_dirty(&self.nodes);
    }
}

#[derive(Clone, Copy)]
enum Step<'a> {
    /// Copies the bases to this place in the records.
    Keep(usize),
    /// Mixes the bases, which are the layer's, into those that were kept, by each lane's weight.
    Combine(&'a [f32; MAX_WIDTH]),
}

struct Pass<'a, 'b> {
    space: &'a ModelSpace,
    step: Step<'a>,
    scratch: &'a mut crate::simd::Buffer,
    /// The lane value at which the records start.
    start: usize,
    batch: &'a mut Batch<'b>,
}

impl Kernel for Pass<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<F: Lanes>(self) {
        let Self { space, step, scratch, start, batch } = self;
        let records = scratch.lanes_mut::<F>()[start..].as_chunks_mut::<RECORD>().0;
        let bases = batch.bases_mut::<F>();
        for (index, node) in space.nodes.iter().enumerate() {
            let basis = &mut bases[node.slot()];
            match step {
                Step::Keep(at) => records[index][at..at + BASIS].copy_from_slice(basis),
                Step::Combine(totals) => {
                    let (earlier, own) = records.split_at_mut(index);
                    let joint = &space.joints[index];
                    let parent = joint.parent.map(|parent| &earlier[parent]);
                    let weight = F::load(totals).min(F::one()) * joint.weight;
                    combine(joint, parent, &mut own[0], basis, weight, space.reference.is_some());
                }
            }
        }
    }
}

#[inline(always)]
fn combine<F: Lanes>(
    joint: &Joint,
    parent: Option<&[F; RECORD]>,
    own: &mut [F; RECORD],
    basis: &mut [F; BASIS],
    weight: F,
    is_additive: bool,
) {
    let (layer, local) = (*basis, Quats::load(&own[UNDER + ROTATION..]));
    basis.copy_from_slice(&own[UNDER..UNDER + BASIS]);
    let under = frame(joint, parent, UNDER_MODEL) * local;
    let mut goal = frame(joint, parent, LAYER_MODEL) * Quats::load(&layer[ROTATION..]);
    under.store(&mut own[UNDER_MODEL..]);
    goal.store(&mut own[LAYER_MODEL..]);
    if is_additive {
        let neutral = frame(joint, parent, NEUTRAL_MODEL) * Quats::load(&own[NEUTRAL + ROTATION..]);
        neutral.store(&mut own[NEUTRAL_MODEL..]);
        goal = goal * neutral.conjugate() * under;
    }
    let above = frame(joint, parent, RESULT_MODEL);
    let turned = (above.conjugate() * under.nlerp(goal, weight)).normalize();
    let local = Quats::select(weight.eq(F::zero()), local, turned);
    local.store(&mut basis[ROTATION..]);
    (above * local).store(&mut own[RESULT_MODEL..]);
    for part in (0..ROTATION).chain(SCALE..BASIS) {
        match is_additive {
            true => add_scalar(basis, part as u32, own[NEUTRAL + part], layer[part], weight),
            false => basis[part] = blend_scalar(basis[part], layer[part], weight),
        }
    }
}

/// The orientation of the space that a joint's basis is in, in one of the four poses.
#[inline(always)]
fn frame<F: Lanes>(joint: &Joint, parent: Option<&[F; RECORD]>, pose: usize) -> Quats<F> {
    match parent {
        Some(parent) if joint.parent_inverse == Quat::IDENTITY => Quats::load(&parent[pose..]),
        Some(parent) => Quats::load(&parent[pose..]) * Quats::splat(joint.parent_inverse),
        None => Quats::splat(joint.parent_inverse),
    }
}
