//! Tracking: warm-started IK with joint speed limits, so that a pose is continuous in time.
//!
//! Every frame is first solved cold, from the incoming pose alone. That result stands wherever it
//! continues the last frame, so nothing drifts and the clip shows through. Where it would jump, or
//! misses, the last frame's pose is carried to the goal instead, and moves toward the cold one in
//! the null space. A pose that limits have trapped travels to a better one at a bounded speed.

mod ease;
mod follow;
mod metric;
mod search;
mod wander;

pub(super) use follow::{Descent, Manner, Refine};

use super::iterate::{ANGLE_WEIGHT, Mechanism};
use super::joint::Turn;
use super::linkage::Linkage;
use super::memory::{Memories, Slot, State};
use super::space::{at_most, unit};
use crate::simd::{Lanes, Mask, Quats, Scalar, Vec3s, bundle, carve, lanes_in};

/// Speeds are for a frame of this many seconds.
const FRAME: f32 = 1.0 / 60.0;
/// The most radians that a joint turns in a frame, unless its clip or its goal is faster: 14°.
const TOP_SPEED: f32 = 0.244;
/// A goal has jumped if it moves this share of the reach further than its last speed explains.
const SURPRISE: f32 = 0.1;
/// The reaches in a frame that a new goal is taken to have. With more, a pole that appears is no jump.
const FIRST_SPEED: f32 = 0.09;
/// A goal has also jumped if it moves this share of the reach at all.
const LEAP: f32 = 0.3;
/// A clip has cut if it turns a joint by this many radians in a frame.
const CUT: f32 = 0.8;

/// The most radians that a joint turns in `elapsed` seconds, unless its clip or its goal is faster.
pub(super) fn top_turn(elapsed: f32) -> f32 {
    TOP_SPEED * frames_in(elapsed)
}

/// A host that keeps the clocks itself gives no time, and still shows a frame.
fn frames_in(elapsed: f32) -> f32 {
    if elapsed > 0.0 { (elapsed / FRAME).min(1e3) } else { 1.0 }
}

bundle! {
    /// The poses that tracking compares: one of these for each joint, and a last for the root's
    /// offset.
    struct Coordinates<F> {
        pub poses: [Turn<F>; 7],
    }
}

#[derive(Clone, Copy)]
enum Pose {
    Incoming,
    /// The last frame's solution.
    Last,
    /// That, moved on as the clip has moved since.
    Carried,
    Cold,
    /// The carried pose, brought to the goal.
    Warm,
    /// The best other solution that is known.
    Guide,
    /// The mechanism's, as it was last noted.
    Present,
}

/// One frame of tracking, for a batch.
pub(super) struct Tracker<'a, 'm, F: Lanes> {
    memories: &'a mut Memories<'m>,
    coordinates: &'a mut [Coordinates<F>],
    /// The time since the last solve, in [`FRAME`]s.
    frames: f32,
    /// The lanes that are solved, and those of them that have a last frame.
    active: F::Mask,
    known: F::Mask,
    /// The lanes whose memory holds a guide.
    guided: F::Mask,
    /// The lanes that are off a goal which another pose meets.
    detoured: F::Mask,
    /// The lanes that are over the top speed, to keep up with a goal that can be met.
    hurried: F::Mask,
    /// The lanes that a plan steers.
    wanders: F::Mask,
    /// Since the last frame: the clip's largest turn, and a goal's longest move in reaches.
    clip_turn: F,
    goal_move: F,
    /// How far the goal moved in a frame before; under easing, how far the cold solution turned.
    speed: F,
    /// How many other poses have been tried since the goal was last met.
    attempts: F,
    /// Seconds that are left of easing a jump.
    easing_left: F,
}

impl<'a, 'm, F: Lanes> Tracker<'a, 'm, F> {
    /// How much scratch [`Self::recall`] takes.
    pub(super) fn lanes(linkage: &Linkage) -> usize {
        (linkage.joints.len() + 1) * lanes_in::<Coordinates<Scalar>>()
    }

    /// `mechanism` must still have the incoming pose.
    #[inline(never)]
    pub(super) fn recall(
        memories: &'a mut Memories<'m>,
        mechanism: &Mechanism<'_, F>,
        active: F::Mask,
        scratch: &mut &'a mut [F],
    ) -> Self {
        F::enter(
            #[inline(always)]
            || {
                let Quats { x: state, y: speed, z: attempts, w: easing_left } =
                    memories.read::<F>(Slot::Header);
                let known = active & state.gt(F::zero());
                let wanders = active
                    & (state.eq(State::Wandering.code()) | state.eq(State::SettingOut.code()));
                let coordinates: &mut [Coordinates<F>] = carve(scratch, mechanism.joints.len() + 1);
                let mut clip_turn = F::zero();
                for (index, joint) in mechanism.joints.iter().enumerate() {
                    let now = mechanism.links[index].turn;
                    let last = Turn::select(known, memories.read(Slot::Solved(index)), now);
                    let before = Turn::select(known, memories.read(Slot::Incoming(index)), now);
                    clip_turn = clip_turn.max(joint.angle_between(before, now));
                    let own = &mut coordinates[index];
                    own[Pose::Incoming] = now;
                    own[Pose::Last] = last;
                    own[Pose::Carried] = joint.carried(last, [before, now]);
                }
                let (root, still) = (&mut coordinates[mechanism.joints.len()], Quats::identity());
                root.poses = [still; 7];
                if mechanism.travel > 0.0 {
                    root[Pose::Last] = Quats::select(known, memories.read(Slot::Travel), still);
                    root[Pose::Carried] = root[Pose::Last];
                }
                let frames = frames_in(memories.elapsed);
                Self {
                    memories,
                    coordinates,
                    frames,
                    active,
                    known,
                    guided: known & state.gt(State::Known.code()) & !wanders,
                    detoured: F::Mask::splat(false),
                    hurried: F::Mask::splat(false),
                    wanders,
                    clip_turn,
                    goal_move: F::zero(),
                    speed: F::select(known, speed, F::zero()),
                    attempts: F::select(known | wanders, attempts, F::zero()),
                    easing_left: F::select(known, easing_left, F::zero()),
                }
            },
        )
    }

    /// Notes where a tip is to be, in the mechanism's space and units.
    #[inline(always)]
    pub(super) fn see_point(&mut self, tip: usize, point: Vec3s<F>) {
        let (point, slot) = (at_most(point, F::splat(1.5)), Slot::GoalPoint(tip));
        let moved = (point - self.memories.read(slot).vector()).length();
        self.goal_move = self.goal_move.max(F::select(self.known, moved, F::zero()));
        self.memories.write(slot, Quats::from_parts(point, F::zero()), self.active);
    }

    /// Notes the pole, which is zero where there is none, and the radians of twist from it.
    #[inline(always)]
    pub(super) fn see_pole(&mut self, pole: Vec3s<F>, twist: F) {
        let now = Quats::from_parts(unit(pole), twist);
        let change = now.mul_add(-F::one(), self.memories.read(Slot::Pole));
        let turned = change.dot(change).sqrt() * ANGLE_WEIGHT;
        self.goal_move = self.goal_move.max(F::select(self.known, turned, F::zero()));
        self.memories.write(Slot::Pole, now, self.active);
    }

    /// Notes the orientation that the joints are to give a tip.
    #[inline(always)]
    pub(super) fn see_rotation(&mut self, tip: usize, rotation: Quats<F>) {
        let turned =
            metric::angle(rotation, self.memories.read(Slot::GoalRotation(tip))) * ANGLE_WEIGHT;
        self.goal_move = self.goal_move.max(F::select(self.known, turned, F::zero()));
        self.memories.write(Slot::GoalRotation(tip), rotation, self.active);
    }

    /// Where the goal or the clip has jumped, the pose is meant to jump too.
    #[inline(always)]
    fn forget_at_jumps(&mut self) {
        let (frames, has_speed) = (self.frames.max(1.0), self.known);
        let explained = self.speed.mul_add(F::splat(2.0 * frames), F::splat(SURPRISE * frames));
        self.known = self.known
            & self.goal_move.le(explained.min(F::splat(LEAP)))
            & self.clip_turn.le(F::splat(CUT * frames));
        self.guided = self.guided & self.known;
        self.attempts = F::select(self.known | self.wanders, self.attempts, F::zero());
        // A goal that is seen for the first time may be at full speed already.
        let speed = self.goal_move * self.frames.recip().min(1e3);
        self.speed = F::select(has_speed, speed, F::splat(FIRST_SPEED));
    }

    /// The most radians that a joint may turn since the last frame, unless its goal needs more.
    #[inline(always)]
    fn top_turn(&self) -> F {
        F::splat(TOP_SPEED * self.frames).max(self.clip_turn * 1.5)
    }

    /// Likewise for a pose that is off its goal, and must be faster to catch up.
    #[inline(always)]
    fn chasing_turn(&self) -> F {
        self.top_turn().max(self.goal_move * 1.5)
    }

    /// Writes the mechanism's pose to memory. `idle` lanes forget; those with a bad goal, which are
    /// neither that nor active, keep what they had.
    #[inline(never)]
    pub(super) fn remember(&mut self, mechanism: &Mechanism<'_, F>, idle: F::Mask) {
        F::enter(
            #[inline(always)]
            || {
                let (solved, mut sum) = (self.active, mechanism.links[0].offset.length_squared());
                for (index, link) in mechanism.links.iter().enumerate() {
                    let own = &self.coordinates[index];
                    sum += link.turn.dot(link.turn);
                    self.memories.write(Slot::Solved(index), link.turn, solved);
                    self.memories.write(Slot::Incoming(index), own[Pose::Incoming], solved);
                    if self.guided.any() {
                        self.memories.write(Slot::Guide(index), own[Pose::Guide], self.guided);
                    }
                }
                if mechanism.travel > 0.0 {
                    let offset = Quats::from_parts(mechanism.links[0].offset, F::one());
                    self.memories.write(Slot::Travel, offset, solved);
                }
                let state = F::select(self.guided, State::Guided.code(), State::Known.code());
                let state = F::select(self.detoured, State::Detoured.code(), state);
                let state = F::select(self.hurried, State::Hurried.code(), state);
                let state = F::select(self.wanders, State::Wandering.code(), state);
                let state =
                    F::select(solved & (sum + self.speed).is_finite(), state, State::Empty.code());
                let header =
                    Quats { x: state, y: self.speed, z: self.attempts, w: self.easing_left };
                self.memories.write(Slot::Header, header, solved | idle);
            },
        );
    }
}

impl<F> std::ops::Index<Pose> for Coordinates<F> {
    type Output = Turn<F>;

    #[inline(always)]
    fn index(&self, pose: Pose) -> &Turn<F> {
        &self.poses[pose as usize]
    }
}

impl<F> std::ops::IndexMut<Pose> for Coordinates<F> {
    #[inline(always)]
    fn index_mut(&mut self, pose: Pose) -> &mut Turn<F> {
        &mut self.poses[pose as usize]
    }
}
