//! Chooses a frame's pose among the cold solution, the warm one, and the way to another.

use super::{Pose, Tracker};
use crate::ik::iterate::{Effort, Mechanism, Task};
use crate::simd::{Lanes, Mask};

/// A miss by this share of the reach is as good as none.
pub(super) const SLIGHT: f32 = 2e-4;
/// A miss by less than this share of the reach is not worth leaving the goal for, on the way to a
/// pose that meets it.
const BEARABLE: f32 = 2e-3;
/// Radians in a frame at which a pose moves in the null space, where nothing asks for more: 4°.
const NULL_SPACE_SPEED: f32 = 0.07;
/// Radians that a joint may have to turn for each reach that its goal moves. More is a singularity.
const STEEPEST: f32 = 5.0;

/// A solver's local method.
pub(in crate::ik) trait Refine<F: Lanes> {
    /// Brings the mechanism's pose to the goal in some `lanes`, by the shortest way. Gives the
    /// miss, which is 0 where the goal is met.
    fn refine(&mut self, mechanism: &mut Mechanism<'_, F>, lanes: F::Mask) -> F;
}

/// Refines by damped least squares.
pub(in crate::ik) struct Descent<'a, T> {
    pub task: &'a mut T,
    pub iterations: u32,
}

impl<F: Lanes, T: Task<F>> Refine<F> for Descent<'_, T> {
    #[inline(always)]
    fn refine(&mut self, mechanism: &mut Mechanism<'_, F>, lanes: F::Mask) -> F {
        mechanism.descend(self.task, lanes, Effort::plain(self.iterations)).miss()
    }
}

/// How one solver is tracked.
#[derive(Clone, Copy)]
pub(in crate::ik) struct Manner<F: Lanes> {
    /// The lanes in which the cold solution may move at top speed in the null space, as it must to
    /// keep up with a pole.
    pub brisk: F::Mask,
    /// The lanes in which a miss may be a local minimum, so that other poses are worth trying.
    pub searches: F::Mask,
    /// The radians, over all joints, by which a pose may be further from the incoming one than
    /// the cold solution is, before it lets go of the goal to unwind.
    pub most_winding: F,
}

impl<F: Lanes> Tracker<'_, '_, F> {
    /// Takes a mechanism that holds the cold solution, which misses by `cold`, and leaves it with
    /// this frame's pose.
    #[inline(always)]
    pub(in crate::ik) fn follow(
        &mut self,
        mechanism: &mut Mechanism<'_, F>,
        solver: &mut impl Refine<F>,
        cold: F,
        manner: Manner<F>,
    ) {
        self.forget_at_jumps();
        self.note(mechanism, Pose::Cold);
        let top = self.top_turn();
        let drift = self.goal_move.mul_add(F::splat(2.0), F::splat(NULL_SPACE_SPEED * self.frames));
        let drift = F::select(manner.brisk, top, drift.min(top));
        let mut continues = self.gap(mechanism, Pose::Last, Pose::Cold).le(top);
        if !manner.brisk.all() {
            continues = continues
                & (manner.brisk | self.gap(mechanism, Pose::Carried, Pose::Cold).le(drift));
        }
        let stands = (continues | !self.known) & (cold.le(F::splat(SLIGHT)) | !manner.searches);
        let lanes = self.active & !stands & !self.wanders;
        self.guided = self.guided & lanes;
        self.attempts = F::select(lanes | self.wanders, self.attempts, F::zero());
        if lanes.any() {
            self.go_on(mechanism, solver, [cold, drift], &manner, lanes);
        }
        if self.wanders.any() {
            self.wander(mechanism, solver);
        }
    }

    /// For the `lanes` in which the cold solution jumps or misses.
    #[inline(never)]
    fn go_on(
        &mut self,
        mechanism: &mut Mechanism<'_, F>,
        solver: &mut impl Refine<F>,
        [cold, drift]: [F; 2],
        manner: &Manner<F>,
        lanes: F::Mask,
    ) {
        F::enter(
            #[inline(always)]
            || {
                let (known, top) = (lanes & self.known, self.top_turn());
                self.take(mechanism, Pose::Carried, known);
                let warm = F::select(known, solver.refine(mechanism, known), cold);
                self.note(mechanism, Pose::Warm);
                let needed = self.gap(mechanism, Pose::Last, Pose::Warm);
                let most = (needed * 1.2).min(self.goal_move * STEEPEST).max(top);

                let stuck = lanes & warm.gt(F::splat(SLIGHT));
                let other = self.search(mechanism, solver, [cold, warm], stuck, manner.searches);
                let is_near = self.gap(mechanism, Pose::Last, Pose::Guide).le(top) | !self.known;
                let escapes = stuck
                    & (other * 2.0).lt(warm)
                    & (is_near | warm.gt(F::splat(BEARABLE)) | self.goal_move.lt(F::splat(1e-5)));

                let as_good = cold.le(warm.mul_add(F::splat(1.1), F::splat(SLIGHT)));
                let to_cold = self.gap(mechanism, Pose::Last, Pose::Cold);
                let is_no_detour = to_cold.le(needed.mul_add(F::splat(1.5), drift))
                    & (to_cold.le(most) | needed.gt(most));
                let winding = self.gaps(mechanism, Pose::Incoming, Pose::Warm)[1]
                    - self.gaps(mechanism, Pose::Incoming, Pose::Cold)[1];
                let unwinds = winding.gt(manner.most_winding);
                let goes_cold =
                    lanes & !escapes & (!self.known | as_good & (is_no_detour | unwinds));

                let slides = lanes & !escapes & !goes_cold;
                let spare = (top - needed).max(F::zero()).min(drift);
                self.copy(Pose::Incoming, Pose::Present, slides);
                self.copy(Pose::Cold, Pose::Present, as_good);
                self.slide(mechanism, solver, [warm, spare], as_good, slides);
                self.take(mechanism, Pose::Cold, goes_cold);
                self.take(mechanism, Pose::Guide, escapes);

                self.note(mechanism, Pose::Present);
                let most = F::select(escapes | unwinds, self.chasing_turn(), most);
                let step = self.gap(mechanism, Pose::Last, Pose::Present).min(most);
                let lags =
                    known & !self.approach(mechanism, [Pose::Last, Pose::Present], most, known);
                let can_be_met = known & warm.min(other).le(F::splat(SLIGHT));
                self.detoured = (lags | stuck) & can_be_met;
                self.hurried = step.gt(top) & can_be_met;
                self.guided = self.guided | self.detoured | self.hurried;
            },
        );
    }

    /// Moves the warm pose, which misses by `warm`, by up to `step` in the null space, toward
    /// [`Pose::Present`]. Where that is `as_good`, it needs no refining.
    #[inline(always)]
    pub(super) fn slide(
        &mut self,
        mechanism: &mut Mechanism<'_, F>,
        solver: &mut impl Refine<F>,
        [warm, step]: [F; 2],
        as_good: F::Mask,
        lanes: F::Mask,
    ) {
        if !lanes.any() {
            return;
        }
        let arrived = self.approach(mechanism, [Pose::Warm, Pose::Present], step, lanes) & as_good;
        let after = solver.refine(mechanism, lanes & !arrived);
        self.note(mechanism, Pose::Present);
        let top = self.top_turn();
        let lost = after.gt(warm.mul_add(F::splat(1.02), F::splat(SLIGHT * 0.1)))
            | self.gap(mechanism, Pose::Last, Pose::Present).gt(top);
        self.take(mechanism, Pose::Warm, lanes & !arrived & lost);
    }
}
