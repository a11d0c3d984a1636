//! Null-space exploration: the pose drifts toward a seeded posture, as a plan has told it to.

use super::follow::Refine;
use super::{Pose, Tracker};
use crate::ik::iterate::Mechanism;
use crate::ik::memory::Slot;
use crate::simd::{Lanes, Mask};

impl<F: Lanes> Tracker<'_, '_, F> {
    /// For the lanes that wander. One without a last frame starts from its posture.
    #[inline(never)]
    pub(super) fn wander(&mut self, mechanism: &mut Mechanism<'_, F>, solver: &mut impl Refine<F>) {
        F::enter(
            #[inline(always)]
            || {
                let (lanes, known) = (self.wanders, self.wanders & self.known);
                let nowhere = F::Mask::splat(false);
                self.scatter(mechanism, nowhere);
                self.take(mechanism, Pose::Present, lanes & !known);
                self.take(mechanism, Pose::Carried, known);
                let warm = solver.refine(mechanism, lanes);
                self.note(mechanism, Pose::Warm);
                let step = self.memories.read::<F>(Slot::Pace).x * self.frames;
                self.slide(mechanism, solver, [warm, step], nowhere, known);
                self.note(mechanism, Pose::Present);
                self.approach(mechanism, [Pose::Last, Pose::Present], self.top_turn(), known);
            },
        );
    }
}
