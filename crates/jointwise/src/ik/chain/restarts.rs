//! Random restarts: escapes a local minimum by solving again from seeded poses.

use std::f32::consts::PI;

use glam::Vec3;

use super::Method;
use super::kernel::Solving;
use crate::ik::iterate::{Effort, Residual};
use crate::ik::joint::Turn;
use crate::ik::sequence::Sequence;
use crate::simd::{Lanes, Mask, Vec3s};

impl<F: Lanes> Solving<'_, F> {
    /// Makes further attempts in the lanes that have not converged, and leaves the best.
    #[inline(never)]
    pub(super) fn try_again(&mut self, residual: Residual<F>) -> Residual<F> {
        F::enter(
            #[inline(always)]
            || {
                let (chain, missed, mut best) =
                    (self.chain, self.active & !residual.converged, residual);
                // Sweeps can jam against limits, where steps from the same start do not.
                let has_limits = chain.linkage.joints.iter().any(|joint| !joint.is_free());
                let first = u32::from(chain.method == Method::Dls || !has_limits);
                if first > chain.restarts {
                    return residual;
                }
                let within_reach = self.task.0.point.length().le(F::splat(1.001));
                let effort =
                    Effort { impatient: chain.restarts > 0, ..Effort::plain(chain.iterations) };
                self.mechanism.keep(missed);
                for attempt in first..=chain.restarts {
                    let lanes = missed & within_reach & !best.converged;
                    if !lanes.any() {
                        break;
                    }
                    self.start(attempt, lanes);
                    let residual = self.descend(lanes, effort);
                    // Clearly better only, so that equal misses do not take turns.
                    let better = lanes & (residual.converged | residual.size.lt(best.size * 0.9));
                    self.mechanism.keep(better);
                    best.size = F::select(better, residual.size, best.size);
                    best.converged = best.converged | (better & residual.converged);
                }
                self.mechanism.restore(missed);
                let unfinished = missed & F::Mask::splat(effort.impatient);
                self.descend(unfinished, Effort::plain(chain.iterations))
            },
        )
    }

    /// Attempt 0 starts where the first did; others anywhere within the limits.
    #[inline(always)]
    fn start(&mut self, attempt: u32, lanes: F::Mask) {
        let mut random = Sequence(self.chain.seed.rotate_left(32) ^ u64::from(attempt));
        for (joint, link) in self.mechanism.joints.iter().zip(self.mechanism.links.iter_mut()) {
            let shares = Vec3::new(random.share(), random.share(), random.share());
            let start = match joint.hinge() {
                _ if attempt == 0 || joint.mobility == 0.0 => link.anchor,
                Some(range) => {
                    let half = ((range.max - range.min) / 2.0).min(PI);
                    Turn { z: F::splat(range.middle() + shares.z * half), ..link.anchor }
                }
                None => joint.turned(link.anchor, Vec3s::splat(shares * 1.8)),
            };
            link.turn = Turn::select(lanes, start, link.turn);
        }
        self.mechanism.forward_kinematics();
    }
}
