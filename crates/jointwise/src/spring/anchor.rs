//! How time is cut up, and how the top of each chain moves between two poses.
//!
//! Chains are integrated relative to their anchors, so an anchor's motion enters only as a change of
//! velocity. A jump is then made calm by leaving that change out.

use super::kernel::{TINY, Work};
use super::state::{ChainPoints, ChainVectors, Header};
use crate::rig::Batch;
use crate::simd::{Lanes, Mask, Mat3s, Vec3s, bundle};

/// No substep is longer than a second over this. Frames at 30, 60 and 120 a second all get 120.
const LEAST_RATE: f32 = 100.0;
/// In seconds. A shorter step is no time at all.
const INSTANT: f32 = 1e-6;
/// The most seconds that one step integrates. Over a longer one, the springs only settle.
const LONGEST: f32 = 4.0;
/// A change of velocity within one step is a jump if it passes both of these: metres a second, and
/// lengths of the chain a second.
const JUMP_SPEED: f32 = 30.0;
const JUMP_LENGTHS: f32 = 100.0;

/// One step in each lane. Where no time passes, all of these but `count` are 0.
#[derive(Clone, Copy)]
pub(super) struct Clock<F: Lanes> {
    pub seconds: F,
    pub per_second: F,
    pub count: F,
    pub substep: F,
    pub per_substep: F,
    pub moves: F::Mask,
    /// Where time passes, and the pose of the last step is known.
    follows: F::Mask,
    /// Between the middles of the last step and this.
    per_gap: F,
}

impl<F: Lanes> Clock<F> {
    #[inline(always)]
    pub(super) fn new(seconds: F, header: &mut Header<F>) -> Self {
        let moves = seconds.ge(F::splat(INSTANT));
        let seconds = F::select(moves, seconds, F::zero());
        let integrated = seconds.min(F::splat(LONGEST));
        let count = (integrated * LEAST_RATE + 0.499).round().max(F::one());
        let clock = Self {
            seconds,
            per_second: F::select(moves, seconds.recip(), F::zero()),
            count,
            substep: integrated / count,
            per_substep: F::select(moves, count / integrated, F::zero()),
            moves,
            follows: moves & header.is_known.gt(F::zero()),
            per_gap: F::select(moves, F::splat(2.0) / (seconds + header.seconds), F::zero()),
        };
        *header = Header { is_known: F::one(), seconds: F::select(moves, seconds, header.seconds) };
        clock
    }
}

bundle! {
    /// The top of one chain.
    pub(super) struct Anchor<F> {
        pub world: Vec3s<F>,
        /// The axes that its basis is in.
        pub above: Mat3s<F>,
        /// From the first anchor, at the end of the step, and how far that has changed within it.
        pub place: Vec3s<F>,
        pub way: Vec3s<F>,
        /// The change of its velocity at the start of the step, and its acceleration from then on.
        pub impulse: Vec3s<F>,
        pub acceleration: Vec3s<F>,
        /// Through the air.
        pub velocity: Vec3s<F>,
        /// 1 where it has jumped, or no time passes.
        pub is_cut: F,
    }
}

impl<F: Lanes> Work<'_, F> {
    /// Gives the lanes in which every chain has moved without a jump.
    #[inline(always)]
    pub(super) fn follow_anchors(&mut self, batch: &mut Batch<'_>, unseen: Vec3s<F>) -> F::Mask {
        let mut is_steady = self.clock.follows;
        let (origin, origin_before) = (self.anchors[0].world, self.memory.chain_points[0].anchor);
        for chain in 0..self.springs.chains.len() {
            let before = self.memory.chain_points[chain].anchor - origin_before;
            let anchor = &mut self.anchors[chain];
            anchor.place = anchor.world - origin;
            anchor.way = anchor.place - before;
            is_steady = is_steady & self.follow_anchor(chain, batch, unseen);
        }
        for anchor in &mut *self.anchors {
            anchor.way = Vec3s::select(is_steady, anchor.way, Vec3s::zero());
        }
        is_steady
    }

    #[inline(always)]
    fn follow_anchor(&mut self, chain: usize, batch: &mut Batch<'_>, unseen: Vec3s<F>) -> F::Mask {
        let (clock, zero) = (self.clock, Vec3s::zero());
        let (world, center) = (self.anchors[chain].world, self.springs.chains[chain].center);
        let ChainPoints { anchor: mut before, origin: origin_before } =
            self.memory.chain_points[chain];
        let (mut axes, mut origin) = (self.frames[chain].axes, world);
        let mut is_kept = F::Mask::splat(true);
        if let Some(center) = center {
            let center = batch.world::<F>(center);
            (axes, origin) = (center.linear, center.translation);
            let turn;
            (turn, is_kept) = self.carry(chain, axes, F::Mask::splat(true));
            before = turn.mul_add(before - origin_before, origin);
        }
        let unseen = if center.is_some() { zero } else { unseen };
        let mut velocity = (world - before + unseen) * clock.per_second;
        let change = velocity - self.memory.chains[chain].mean_velocity;
        let reach = self.springs.chains[chain].reach * JUMP_LENGTHS;
        let most = (self.bones[chain].animated.length_squared() * (reach * reach).min(1e12))
            .max(F::splat(JUMP_SPEED * JUMP_SPEED));
        let is_steady = clock.follows & is_kept & change.length_squared().le(most);
        if center.is_none() && !is_steady.all() {
            is_kept = self.carry(chain, axes, !is_steady).1 | is_steady;
        }

        // Between two poses the anchor takes a parabola, with the lesser of the last two
        // accelerations (a minmod limiter). So a smooth path keeps its bend, and a corner stays sharp.
        let last = self.memory.chains[chain];
        let measured = Vec3s::select(is_steady, change * clock.per_gap, zero);
        let share = measured.dot(last.acceleration) / (measured.length_squared() + TINY);
        let acceleration = measured * share.clamp(F::zero(), F::one());
        let gained = acceleration * (clock.seconds * 0.5);
        let mut impulse = Vec3s::select(is_steady, velocity - gained - last.velocity, zero);
        let mut through_air = velocity;
        if !is_steady.all() {
            let starts = clock.moves & !is_kept;
            let first = unseen * clock.per_second;
            let first = Vec3s::select(starts & first.length_squared().le(most), first, zero);
            velocity = Vec3s::select(clock.follows, velocity, last.mean_velocity);
            velocity = Vec3s::select(starts, first, velocity);
            impulse = Vec3s::select(starts, first, impulse);
            // Of the speeds on both sides of a jump, the lesser is the real one.
            let is_lesser = velocity.length_squared().le(last.mean_velocity.length_squared());
            through_air =
                Vec3s::select(is_steady | starts | is_lesser, velocity, last.mean_velocity);
        }
        self.memory.chain_points[chain] = ChainPoints { anchor: world, origin };
        self.memory.chains[chain] = ChainVectors {
            axes,
            mean_velocity: velocity,
            velocity: Vec3s::select(clock.moves, velocity + gained, last.velocity),
            acceleration: Vec3s::select(clock.moves, measured, last.acceleration),
        };
        let anchor = &mut self.anchors[chain];
        anchor.impulse = impulse;
        anchor.acceleration = acceleration;
        anchor.velocity = through_air;
        anchor.is_cut = F::select(is_steady, F::zero(), F::one());
        is_steady
    }

    /// In `lanes`, takes a chain's vectors along from its last axes to these. Gives that map, and the
    /// lanes that have one. In the others the chain starts anew.
    #[inline(always)]
    fn carry(&mut self, chain: usize, axes: Mat3s<F>, lanes: F::Mask) -> (Mat3s<F>, F::Mask) {
        let vectors = &mut self.memory.chains[chain];
        let (undo, has_inverse) = vectors.axes.invert();
        let turn = axes * undo;
        let is_kept = has_inverse & (turn.x + turn.y + turn.z).is_finite();
        let carry = Carry { turn, is_kept, lanes };
        carry.apply(&mut vectors.mean_velocity);
        carry.apply(&mut vectors.velocity);
        carry.apply(&mut vectors.acceleration);
        for &link in &self.springs.chains[chain].links {
            let vectors = &mut self.memory.links[link];
            carry.apply(&mut vectors.animated);
            carry.apply(&mut vectors.direction);
            carry.apply(&mut vectors.velocity);
        }
        (turn, is_kept)
    }
}

struct Carry<F: Lanes> {
    turn: Mat3s<F>,
    is_kept: F::Mask,
    lanes: F::Mask,
}

impl<F: Lanes> Carry<F> {
    #[inline(always)]
    fn apply(&self, vector: &mut Vec3s<F>) {
        let carried = Vec3s::select(self.is_kept, self.turn * *vector, Vec3s::zero());
        *vector = Vec3s::select(self.lanes, carried, *vector);
    }
}
