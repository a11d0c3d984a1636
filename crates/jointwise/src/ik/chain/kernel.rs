//! Iterative IK for a batch of chains: an initial guess, sweeps, damped least squares, then
//! restarts.

use super::{Chain, Method};
use crate::ik::bend_axis::soften;
use crate::ik::goal::Goals;
use crate::ik::iterate::{Effort, Mechanism, Reach, Residual, Target, Task};
use crate::ik::report::{Misses, Verdict};
use crate::ik::space::unit;
use crate::ik::stage::Job;
use crate::ik::tip;
use crate::ik::track::{Descent, Manner, Tracker};
use crate::simd::{Kernel, Lanes, Mask, Vec3s, atan2};

/// A target further round than this, in radians, has the root swing toward it first. Steps alone
/// would take the tip there in a straight line, through the root.
const BEHIND: f32 = 1.2;

/// A batch of chains at work.
pub(super) struct Solving<'a, F: Lanes> {
    pub chain: &'a Chain,
    pub mechanism: Mechanism<'a, F>,
    pub task: Reach<F>,
    pub active: F::Mask,
    /// Zero where there is none.
    pub pole: Vec3s<F>,
}

impl Kernel for (&Chain, &mut Job<'_, '_>) {
    type Output = ();

    #[inline(always)]
    fn run<F: Lanes>(self) {
        let (chain, Job { batch, scratch, goals, reports, memories }) = self;
        let (goals, mut scratch) = (Goals::<F>::gather(goals, 1), scratch.0.lanes_mut());
        let mechanism = Mechanism::load(&chain.linkage, batch, &mut scratch);
        let tip = (chain.tip(), chain.tip_turns_itself);
        let task = Reach(Target::new(&mechanism, batch, tip, &goals, chain.tolerance));
        let active = mechanism.valid & goals.weight.gt(F::zero());
        let mut solving = Solving { chain, mechanism, task, active, pole: Vec3s::zero() };
        if goals.has_pole.any() {
            let pole =
                solving.mechanism.point(Vec3s::select(goals.has_pole, goals.pole, goals.target));
            solving.pole = Vec3s::select(goals.has_pole, pole, solving.pole);
        }
        let mut tracker = memories
            .as_mut()
            .map(|memories| Tracker::recall(memories, &solving.mechanism, active, &mut scratch));
        if active.any() {
            solving.solve();
        }
        if let Some(tracker) = &mut tracker {
            solving.track(tracker, &goals);
        }
        if active.any() {
            solving.mechanism.store(batch, goals.weight);
        }

        let (Mechanism { space, reach, valid, .. }, tip) =
            (&solving.mechanism, &chain.linkage.joints[tip.0]);
        if chain.tip_turns_itself {
            tip::orient(batch, tip, &goals, F::select(*valid, goals.weight, F::zero()));
        }
        // At full weight the mechanism knows where the tip is, and no world matrix is needed yet.
        let known = active & *valid & goals.weight.eq(F::one()) & !goals.has_rotation;
        let position = space.to_world.transform_point(solving.tip() * *reach);
        let mut misses = Misses::at(position, &goals);
        if !known.all() {
            misses = misses.or(known, Misses::measure(batch, tip.node, &goals));
        }
        let reached = chain.tolerance.met(&misses, space, *reach);
        misses.report(Verdict::on(&goals, *valid, reached), reports, 1);
    }
}

impl<F: Lanes> Solving<'_, F> {
    #[inline(always)]
    fn solve(&mut self) {
        let chain = self.chain;
        if chain.soft > 0.0 {
            let target = &mut self.task.0.point;
            *target = unit(*target) * soften(chain.soft, target.length_squared(), F::one()).sqrt();
        }
        let steered = self.prepare();
        self.mechanism.anchor();
        let mut effort =
            Effort { iterations: chain.iterations, anchored: true, impatient: chain.restarts > 0 };
        if chain.method != Method::Dls {
            let sweeps = self.sweep();
            effort = Effort { iterations: chain.iterations - sweeps, anchored: false, ..effort };
        }
        let mut residual = self.descend(self.active, effort);
        if (self.active & !residual.converged).any() {
            residual = self.unlock(residual, effort.iterations / 2);
            residual = self.refold(residual, effort.iterations / 2);
        }
        if (self.active & !residual.converged).any() {
            residual = self.try_again(residual);
        }
        if steered.any() {
            self.follow_pole(steered, residual);
        }
    }

    /// Makes the solution continue the last frame's.
    #[inline(never)]
    fn track(&mut self, tracker: &mut Tracker<'_, '_, F>, goals: &Goals<F>) {
        F::enter(
            #[inline(always)]
            || {
                let Self { chain, mechanism, task, pole, .. } = self;
                tracker.see_point(0, task.0.point);
                tracker.see_rotation(0, task.0.rotation);
                tracker.see_pole(*pole, F::zero());
                let cold = task.measure(mechanism).miss();
                // Only limits can keep a chain from pointing straight at a target out of reach.
                let searches = cold.gt((task.0.point.length() - 1.0) * 2.0);
                let manner =
                    Manner { brisk: goals.has_pole, searches, most_winding: F::splat(f32::MAX) };
                let mut descent = Descent { task, iterations: chain.iterations };
                tracker.follow(mechanism, &mut descent, cold, manner);
                tracker.remember(mechanism, goals.idle());
            },
        );
    }

    /// A step can throw a hinge against its stop at dead straight, where none leads back. A chain
    /// that ends so, past its target, is curled again.
    #[inline(always)]
    fn unlock(&mut self, residual: Residual<F>, iterations: u32) -> Residual<F> {
        let (wanted, length) = (self.task.0.point.length(), self.tip().length());
        let locked =
            self.active & !residual.converged & wanted.lt(length) & length.gt(F::splat(0.9999));
        if !locked.any() {
            return residual;
        }
        self.chain.curl.apply(&mut self.mechanism, [wanted, F::zero()], &Vec3s::zero(), locked);
        self.descend(locked, Effort::plain(iterations))
    }

    /// A knee that has bent backward as far as it may leaves the chain too long, and no step leads
    /// back through straight. It is folded the right way, if that is clearly better.
    #[inline(never)]
    fn refold(&mut self, residual: Residual<F>, iterations: u32) -> Residual<F> {
        F::enter(
            #[inline(always)]
            || {
                let too_long = self.task.0.point.length().lt(self.tip().length());
                let missed = self.active & !residual.converged & too_long;
                self.mechanism.keep(missed);
                let lanes = self.chain.curl.refold(&mut self.mechanism, missed);
                if !lanes.any() {
                    return residual;
                }
                let after = self.descend(lanes, Effort::plain(iterations));
                self.mechanism.restore(lanes & !after.size.lt(residual.size * 0.5));
                self.task.measure(&self.mechanism)
            },
        )
    }

    #[inline(always)]
    pub(super) fn descend(&mut self, lanes: F::Mask, effort: Effort) -> Residual<F> {
        self.mechanism.descend(&mut self.task, lanes, effort)
    }

    #[inline(always)]
    pub(super) fn tip(&self) -> Vec3s<F> {
        self.mechanism.links[self.chain.tip()].origin
    }

    /// Moves the chain to where steps lead smoothly to the target. Gives the lanes with a pole.
    #[inline(always)]
    fn prepare(&mut self) -> F::Mask {
        let target = self.task.0.point;
        let normal = self.pole.cross(unit(target));
        let steered = self.active & normal.length_squared().gt(self.pole.length_squared() * 1e-10);
        let normal = Vec3s::select(steered, normal, Vec3s::zero());
        let ahead = unit(self.tip()).dot(unit(target));
        let least = (-ahead).max(F::zero()) * 0.02;
        self.chain.curl.apply(&mut self.mechanism, [target.length(), least], &normal, self.active);

        // Sweeps flip a bend as the target crosses the line of a bone, unless the whole chain
        // points at the target first.
        let sweeps = self.chain.method != Method::Dls;
        let mut behind = self.active & (ahead.lt(F::splat(0.6)) | F::Mask::splat(sweeps));
        if steered.any() && self.root_rolls() {
            self.face_pole(steered);
            behind = behind & !steered;
        }
        if behind.any() {
            self.swing_round(behind, if sweeps { [0.0, 1.0] } else { [BEHIND, 1.3] });
        }
        steered
    }

    /// Turns the root by `gain` times what the angle to the target has above `spared`.
    #[inline(never)]
    fn swing_round(&mut self, lanes: F::Mask, [spared, gain]: [f32; 2]) {
        F::enter(
            #[inline(always)]
            || {
                let (from, to) = (unit(self.tip()), unit(self.task.0.point));
                let (root, link) = (&self.mechanism.joints[0], &self.mechanism.links[0]);
                let usual = match root.hinge() {
                    Some(range) => {
                        link.frame.z * F::one().copysign(F::splat(range.middle()) - link.turn.z)
                    }
                    None => self.bulge(from).cross(from),
                };
                let axis = from.cross(to);
                let angle = atan2(axis.length(), from.dot(to)) - spared;
                let axis = unit(unit(usual).mul_add(F::splat(1e-5), axis));
                let by = link.frame.transpose_mul(axis) * (angle * (gain * root.mobility));
                self.mechanism.turn_one(0, by, lanes & angle.gt(F::zero()));
                self.mechanism.forward_kinematics();
            },
        );
    }
}
