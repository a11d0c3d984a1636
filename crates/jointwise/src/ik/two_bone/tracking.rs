//! Two-bone IK with memory: the closed form, kept from jumping by a tracker.

use super::TwoBone;
use super::bend::Bones;
use super::refine::Rebend;
use crate::ik::goal::Goals;
use crate::ik::iterate::{Mechanism, Task};
use crate::ik::report::{Misses, Verdict};
use crate::ik::stage::Job;
use crate::ik::tip;
use crate::ik::track::{Manner, Tracker};
use crate::simd::{Kernel, Lanes, Mask, Vec3s};

/// A job that has memories.
pub(super) struct Tracking<'a, 'b, 'c>(pub &'a TwoBone, pub &'a mut Job<'b, 'c>);

impl Kernel for Tracking<'_, '_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<F: Lanes>(self) {
        let Self(limb, Job { batch, scratch, goals, reports, memories }) = self;
        let Some(memories) = memories else { return };
        let (goals, mut scratch) = (Goals::<F>::gather(goals, 1), scratch.0.lanes_mut());
        let mut mechanism = Mechanism::load(&limb.linkage, batch, &mut scratch);
        let bones = Bones::load(limb, batch);
        let solution = limb.solution(&mechanism.space, &bones, &goals);
        let active = solution.valid & mechanism.valid & goals.weight.gt(F::zero());
        let mut tracker = Tracker::recall(memories, &mechanism, active, &mut scratch);
        tracker.see_point(0, mechanism.point(goals.target));
        let pole = mechanism.point(Vec3s::select(goals.has_pole, goals.pole, goals.target));
        tracker.see_pole(Vec3s::select(goals.has_pole, pole, Vec3s::zero()), goals.twist);

        let mut task = limb.place(&mut mechanism, &solution, active);
        if limb.may_need_fallback() && limb.soft == 0.0 {
            // The closed form knows one bend axis, and limits may leave a way about another.
            let target = mechanism.point(goals.target);
            task.0.point = Vec3s::select(target.length().lt(F::one()), target, task.0.point);
        }
        let cold = task.measure(&mechanism).miss();
        let joints = &limb.linkage.joints;
        let (root, middle, tip) = (&joints[0], &joints[limb.middle], &joints[limb.tip()]);
        let (brisk, searches) = (F::Mask::splat(true), F::Mask::splat(limb.may_need_fallback()));
        let bend = mechanism.links[limb.middle].turn;
        let mut rebend = Rebend { limb, bones: &bones, task: &mut task, bend };
        let manner = Manner { brisk, searches, most_winding: F::splat(f32::MAX) };
        tracker.follow(&mut mechanism, &mut rebend, cold, manner);
        tracker.remember(&mechanism, goals.idle());

        let weight = F::select(active, goals.weight, F::zero());
        for (index, joint) in [(0, root), (limb.middle, middle)] {
            let incoming = batch.basis(joint.node).rotation;
            joint.blend_in(batch, &incoming, &mechanism.links[index].turn, weight);
        }
        tip::orient(batch, tip, &goals, weight);
        let misses = Misses::measure(batch, tip.node, &goals);
        let reached = limb.tolerance.met(&misses, &mechanism.space, F::splat(limb.reach));
        misses.report(Verdict::on(&goals, solution.valid, reached), reports, 1);
    }
}
