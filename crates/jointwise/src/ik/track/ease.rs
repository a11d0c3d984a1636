//! Easing: spreads a jump of the cold solution over some time, and adds no lag to smooth motion.

use super::{Pose, Tracker};
use crate::ik::iterate::Mechanism;
use crate::ik::memory::Slot;
use crate::ik::space::TINY;
use crate::simd::Lanes;

/// A solution has jumped if it turns this many radians further in a frame than its last speed and
/// the clip explain.
const SUDDEN: f32 = 0.03;

impl<F: Lanes> Tracker<'_, '_, F> {
    /// In place of [`follow`](Self::follow). The pose moves as the cold solution does, but for its
    /// jumps, and closes the gap that those leave within `seconds`.
    #[inline(never)]
    pub(in crate::ik) fn ease(&mut self, mechanism: &mut Mechanism<'_, F>, seconds: f32) {
        F::enter(
            #[inline(always)]
            || {
                let known = self.known & self.guided;
                self.note(mechanism, Pose::Cold);
                self.note(mechanism, Pose::Guide);
                self.note(mechanism, Pose::Present);
                for (index, joint) in mechanism.joints.iter().enumerate() {
                    let (own, before) =
                        (&mut self.coordinates[index], self.memories.read(Slot::Guide(index)));
                    own[Pose::Present] = before;
                    own[Pose::Carried] = joint.carried(own[Pose::Last], [before, own[Pose::Cold]]);
                }
                let turned = self.gap(mechanism, Pose::Present, Pose::Cold);
                let explained = (self.speed * 2.0 + SUDDEN) * self.frames + self.clip_turn * 2.0;
                let jumps = known & turned.gt(explained.min(self.chasing_turn()));
                self.copy(Pose::Last, Pose::Carried, jumps);
                let speed = F::select(jumps, explained * 0.5, turned) * self.frames.recip();
                self.speed = F::select(known, speed, F::zero());

                let before = F::select(jumps, F::splat(seconds), self.easing_left);
                self.easing_left = (before - self.frames * super::FRAME).max(F::zero());
                let kept = smoothstep(self.easing_left * seconds.recip())
                    / (smoothstep(before * seconds.recip()) + TINY);
                self.blend(mechanism, [Pose::Carried, Pose::Cold], F::one() - kept, known);
                self.note(mechanism, Pose::Present);
                let most = self.chasing_turn();
                let fast = known & self.gap(mechanism, Pose::Last, Pose::Present).gt(most);
                self.approach(mechanism, [Pose::Last, Pose::Present], most, fast);
                self.guided = self.active;
            },
        );
    }
}

#[inline(always)]
fn smoothstep<F: Lanes>(share: F) -> F {
    share * share * (F::splat(3.0) - share * 2.0)
}
