//! Looks for a solution outside a local minimum, by a few restarts in each frame.

use std::f32::consts::PI;

use super::follow::{Refine, SLIGHT};
use super::{Pose, Tracker};
use crate::ik::iterate::Mechanism;
use crate::ik::joint::Turn;
use crate::ik::memory::Slot;
use crate::simd::{Lanes, Mask, Vec3s};

/// The restarts in the frame in which a goal is lost. Each later frame makes one more.
const FIRST_ATTEMPTS: u32 = 12;
/// The count of attempts starts over here, while `f32` still spreads their poses evenly.
const MOST_ATTEMPTS: f32 = 4096.0;

impl<F: Lanes> Tracker<'_, '_, F> {
    /// In the `stuck` lanes, makes the guide the best of the cold solution, the last frame's guide
    /// and, in the lanes that `search`, some restarts. Gives its miss.
    #[inline(always)]
    pub(super) fn search(
        &mut self,
        mechanism: &mut Mechanism<'_, F>,
        solver: &mut impl Refine<F>,
        [cold, warm]: [F; 2],
        stuck: F::Mask,
        search: F::Mask,
    ) -> F {
        let (mut best, guided, search) = (cold, self.guided & stuck, search & stuck);
        self.copy(Pose::Cold, Pose::Guide, F::Mask::splat(true));
        self.guided = search;
        self.attempts = F::select(stuck | self.wanders, self.attempts, F::zero());
        if guided.any() {
            self.recall_guide(mechanism, guided);
            let miss = solver.refine(mechanism, guided);
            best = self.keep_better(mechanism, [best, miss], guided);
        }
        let is_first = self.attempts.eq(F::zero());
        for attempt in 0..FIRST_ATTEMPTS {
            let is_open = (best * 2.0).ge(warm) | self.known & is_first;
            let lanes = search & is_open & (is_first | F::Mask::splat(attempt == 0));
            if !lanes.any() {
                break;
            }
            let next =
                F::select(self.attempts.lt(F::splat(MOST_ATTEMPTS)), self.attempts, F::zero());
            self.attempts = F::select(lanes, next + 1.0, self.attempts);
            let thirds = self.attempts * (1.0 / 3.0);
            self.scatter(mechanism, (thirds - thirds.round()).gt(F::splat(0.2)));
            self.take(mechanism, Pose::Present, lanes);
            let miss = solver.refine(mechanism, lanes);
            best = self.keep_better(mechanism, [best, miss], lanes);
        }
        best
    }

    /// Gives the mechanism the guide of the last frame.
    #[inline(always)]
    fn recall_guide(&mut self, mechanism: &mut Mechanism<'_, F>, lanes: F::Mask) {
        self.copy(Pose::Carried, Pose::Present, lanes);
        for index in 0..mechanism.joints.len() {
            self.coordinates[index][Pose::Present] = self.memories.read(Slot::Guide(index));
        }
        self.take(mechanism, Pose::Present, lanes);
    }

    /// Makes the mechanism's pose the guide where it misses clearly less, or as little and is
    /// nearer. Gives the guide's miss.
    #[inline(always)]
    fn keep_better(
        &mut self,
        mechanism: &Mechanism<'_, F>,
        [best, miss]: [F; 2],
        lanes: F::Mask,
    ) -> F {
        self.note(mechanism, Pose::Present);
        let nearer = self.gap(mechanism, Pose::Last, Pose::Present).lt(self.gap(
            mechanism,
            Pose::Last,
            Pose::Guide,
        ));
        let as_good = miss.le(best.max(F::splat(SLIGHT)));
        let better = lanes & (miss.lt(best * 0.8 - SLIGHT) | as_good & nearer);
        self.copy(Pose::Present, Pose::Guide, better);
        F::select(better, miss, best)
    }

    /// Makes [`Pose::Present`] the pose of a Weyl sequence that the attempts count to: near the warm
    /// pose in the `local` lanes, and else anywhere within the limits.
    #[inline(never)]
    pub(super) fn scatter(&mut self, mechanism: &Mechanism<'_, F>, local: F::Mask) {
        F::enter(
            #[inline(always)]
            || {
                let (count, root) = (self.attempts, &mut self.coordinates[mechanism.joints.len()]);
                root[Pose::Present] = root[Pose::Carried];
                let is_end = |index: usize| {
                    !mechanism.joints[index..].iter().any(|joint| joint.parent == Some(index))
                };
                for (index, joint) in mechanism.joints.iter().enumerate() {
                    let shares = Vec3s::new(
                        share(count, index * 3),
                        share(count, index * 3 + 1),
                        share(count, index * 3 + 2),
                    );
                    let own = &mut self.coordinates[index];
                    // A free end opens no way, and would only be left askew.
                    if joint.is_free() && is_end(index) {
                        own[Pose::Present] = own[Pose::Incoming];
                        continue;
                    }
                    let anywhere = match joint.hinge() {
                        Some(range) => {
                            let half = F::splat(((range.max - range.min) / 2.0).min(PI));
                            let angle = shares.z.mul_add(half, F::splat(range.middle()));
                            Turn { z: range.clamp(angle), ..own[Pose::Incoming] }
                        }
                        None => joint.turned(own[Pose::Incoming], shares * F::splat(1.5)),
                    };
                    let near = joint.turned(own[Pose::Warm], shares * F::splat(0.5));
                    own[Pose::Present] = Turn::select(local, near, anywhere);
                }
            },
        );
    }
}

/// From -1 to 1.
#[inline(always)]
fn share<F: Lanes>(count: F, dimension: usize) -> F {
    let stride = (dimension as f64 * 4.0 + 2.0).sqrt().fract() as f32;
    let place = count * stride;
    (place - place.round()) * 2.0
}
