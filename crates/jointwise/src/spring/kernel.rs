//! One step of one block: measure the animated pose, integrate, and turn the joints.
//!
//! Vectors are along the world's axes. Places are relative to the anchor of the first chain, so that
//! they are as exact far from the origin as near it.

use glam::{Affine3A, Vec3};

use super::anchor::{Anchor, Clock};
use super::collide::Capsule;
use super::layout::Springs;
use super::measure::Frame;
use super::prepare::{Bone, Tuning};
use super::state::Memory;
use crate::rig::{Batch, Scratch};
use crate::simd::{Buffer, Kernel, Lanes, MAX_WIDTH, Mask, Scalar, Vec3s, carve, lanes_in};

/// Keeps a squared length off zero, far below where it could change a result.
pub(super) const TINY: f32 = 1e-30;

/// The input for one block, which has been checked.
pub(crate) struct Step<'a> {
    /// By lane.
    pub seconds: [f32; MAX_WIDTH],
    /// By lane: a way that it has gone in this step, besides that from its last pose to this.
    pub unseen: Option<&'a [Vec3; MAX_WIDTH]>,
    pub gravity: Vec3,
    /// Writes the weight of a spring in each lane that has an instance.
    pub weigh: &'a dyn Fn(usize, &mut [f32]),
    pub obstacles: &'a [Affine3A],
}

/// All that a step works on.
pub(super) struct Work<'a, F: Lanes> {
    pub springs: &'a Springs,
    pub memory: Memory<'a, F>,
    pub clock: Clock<F>,
    /// By spring, part, chain, link and shape.
    pub tunings: &'a mut [Tuning<F>],
    pub frames: &'a mut [Frame<F>],
    pub anchors: &'a mut [Anchor<F>],
    pub bones: &'a mut [Bone<F>],
    pub capsules: &'a mut [Capsule<F>],
}

impl Springs {
    /// `block` is that of `batch` in a state of these springs.
    pub(crate) fn step(
        &self,
        step: &Step<'_>,
        block: &mut Buffer,
        batch: &mut Batch<'_>,
        scratch: &mut Scratch,
    ) {
        if !self.chains.is_empty() {
            batch.isa.run(SwingBlock { springs: self, step, block, batch, scratch });
        }
    }

    /// Roughly the nanoseconds for one block.
    pub(crate) fn cost(&self) -> usize {
        120 * self.links.len() + 10 * self.pairs
    }

    pub(crate) fn scratch_lanes(&self) -> usize {
        self.settings.len() * lanes_in::<Tuning<Scalar>>()
            + self.parts.len() * lanes_in::<Frame<Scalar>>()
            + self.chains.len() * lanes_in::<Anchor<Scalar>>()
            + self.links.len() * lanes_in::<Bone<Scalar>>()
            + self.shapes.len() * lanes_in::<Capsule<Scalar>>()
    }
}

struct SwingBlock<'a, 'b> {
    springs: &'a Springs,
    step: &'a Step<'a>,
    block: &'a mut Buffer,
    batch: &'a mut Batch<'b>,
    scratch: &'a mut Scratch,
}

impl Kernel for SwingBlock<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<F: Lanes>(self) {
        let Self { springs, step, block, batch, scratch } = self;
        let (memory, lanes) = (Memory::<F>::new(springs, block), &mut scratch.0.lanes_mut::<F>());
        let is_taken = F::Mask::from_bits((1 << batch.len) - 1);
        let seconds = F::select(is_taken, F::load(&step.seconds), F::zero());
        let mut work = Work {
            springs,
            clock: Clock::new(seconds, memory.header),
            memory,
            tunings: carve(lanes, springs.settings.len()),
            frames: carve(lanes, springs.parts.len()),
            anchors: carve(lanes, springs.chains.len()),
            bones: carve(lanes, springs.links.len()),
            capsules: carve(lanes, springs.shapes.len()),
        };
        let unseen = match step.unseen {
            Some(ways) => Vec3s::gather(
                #[inline(always)]
                |lane| ways[lane],
            ),
            None => Vec3s::zero(),
        };
        let origin_before = work.memory.chain_points[0].anchor;
        work.measure(batch);
        let is_steady = work.follow_anchors(batch, unseen);
        work.place_capsules(batch, step.obstacles, origin_before, is_steady);
        work.prepare(step, batch.len);
        work.integrate();
        work.turn_joints(batch);
    }
}

/// The point on a straight `way` to `end`, with the share `left` of it to go.
#[inline(always)]
pub(super) fn on_the_way<F: Lanes>(end: Vec3s<F>, way: Vec3s<F>, left: F) -> Vec3s<F> {
    way.mul_add(-left, end)
}

/// At length 1; zero stays zero.
#[inline(always)]
pub(super) fn unit<F: Lanes>(vector: Vec3s<F>) -> Vec3s<F> {
    vector * (vector.length_squared() + TINY).sqrt().recip()
}
