//! Full-body IK for a batch: weigh the goals, bend straight limbs, then damped least squares.

use super::FullBody;
use super::tree::{Pull, Tree};
use crate::ik::goal::{Goal, Goals};
use crate::ik::iterate::{Effort, Mechanism, Target, Task};
use crate::ik::report::{Misses, Verdict};
use crate::ik::space::TINY;
use crate::ik::stage::Job;
use crate::ik::tip;
use crate::ik::track::{Descent, Manner, Tracker};
use crate::rig::Batch;
use crate::simd::{Kernel, Lanes, Mask, Quats, Vec3s};

/// How much harder a tip that is at its goal pulls than one that is far from it.
const HOLD: f32 = 200.0;
/// The share of the reach from its goal at which a tip holds on half as hard.
const HOLD_RANGE: f32 = 0.05;

impl Kernel for (&FullBody, &mut Job<'_, '_>) {
    type Output = ();

    #[inline(always)]
    fn run<F: Lanes>(self) {
        let (body, Job { batch, scratch, goals, reports, memories }) = self;
        let (tips, mut scratch) = (body.limbs.len(), scratch.0.lanes_mut::<F>());
        let mut mechanism = Mechanism::load(&body.linkage, batch, &mut scratch);
        let mut tree = Tree::new(&body.linkage, &mut scratch);
        mechanism.travel = body.travel;
        let (good, weight) = body.set_pulls(&mut tree, &mechanism, batch, goals);
        let active = mechanism.valid & weight.gt(F::zero());
        let mut tracker = memories
            .as_mut()
            .map(|memories| Tracker::recall(memories, &mechanism, active, &mut scratch));
        if active.any() {
            body.curl_limbs(&mut tree, &mut mechanism, active);
            mechanism.anchor();
            let effort = Effort { anchored: true, ..Effort::plain(body.iterations) };
            mechanism.descend(&mut tree, active, effort);
        }
        if let Some(tracker) = &mut tracker {
            body.track(tracker, &mut tree, &mut mechanism, good & weight.eq(F::zero()));
        }
        if active.any() {
            // The goals carry the weight. Here it only eases in the limits on the incoming pose.
            let weight = (weight * 20.0).min(F::one());
            mechanism.store(batch, weight);
            move_root(&mechanism, batch, F::select(mechanism.valid, weight, F::zero()));
        }

        for (index, (limb, &tip)) in body.limbs.iter().zip(&body.linkage.tips).enumerate() {
            let (mut goals, tip) = (gather::<F>(&goals[index..], tips), &body.linkage.joints[tip]);
            goals.weight =
                F::select(good & F::Mask::splat(limb.priority > 0.0), goals.weight, F::zero());
            if limb.turns_itself {
                tip::orient(
                    batch,
                    tip,
                    &goals,
                    F::select(mechanism.valid, goals.weight, F::zero()),
                );
            }
            let misses = Misses::measure(batch, tip.node, &goals);
            let reached = body.tolerance.met(&misses, &mechanism.space, mechanism.reach);
            let verdict = Verdict { good, ..Verdict::on(&goals, mechanism.valid, reached) };
            misses.report(verdict, &mut reports[index..], tips);
        }
    }
}

impl FullBody {
    /// Gives the lanes whose goals are all good, and each lane's greatest weight.
    #[inline(always)]
    fn set_pulls<F: Lanes>(
        &self,
        tree: &mut Tree<'_, F>,
        mechanism: &Mechanism<'_, F>,
        batch: &Batch<'_>,
        goals: &[Goal],
    ) -> (F::Mask, F) {
        let (mut good, mut heaviest, mut highest) =
            (F::Mask::splat(true), F::zero(), F::splat(TINY));
        for (index, (limb, &tip)) in self.limbs.iter().zip(&self.linkage.tips).enumerate() {
            let goals = gather::<F>(&goals[index..], self.limbs.len());
            let mut target =
                Target::new(mechanism, batch, (tip, limb.turns_itself), &goals, self.tolerance);
            let origin = mechanism.links[tip].origin;
            target.point = Vec3s::select(
                goals.good,
                (target.point - origin).mul_add(goals.weight, origin),
                origin,
            );
            if target.has_rotation().any() {
                let faded = target.orientation(mechanism, tip).nlerp(target.rotation, goals.weight);
                target.rotation = Quats::select(target.has_rotation(), faded, target.rotation);
            }
            let priority = goals.weight * limb.priority;
            // By the whole way to the goal: one that is only fading in is not being held.
            let far =
                (mechanism.point(goals.target) - origin).length_squared() * HOLD_RANGE.powi(-2);
            let hold =
                F::select(goals.good, F::splat(HOLD) / far.mul_add(far, F::one()), F::zero());
            tree.pulls[index] = Pull { target, priority, grip: hold + 1.0 };
            good = good & goals.good;
            heaviest = heaviest.max(F::select(priority.gt(F::zero()), goals.weight, F::zero()));
            highest = highest.max(priority);
        }
        for pull in tree.pulls.iter_mut() {
            pull.priority = pull.priority / highest;
            pull.grip *= pull.priority;
        }
        (good, F::select(good, heaviest, F::zero()))
    }

    /// Makes the solution continue the last frame's.
    #[inline(never)]
    fn track<F: Lanes>(
        &self,
        tracker: &mut Tracker<'_, '_, F>,
        tree: &mut Tree<'_, F>,
        mechanism: &mut Mechanism<'_, F>,
        idle: F::Mask,
    ) {
        F::enter(
            #[inline(always)]
            || {
                for (tip, pull) in tree.pulls.iter().enumerate() {
                    tracker.see_point(tip, pull.target.point);
                    tracker.see_rotation(tip, pull.target.rotation);
                }
                let cold = tree.measure(mechanism).miss();
                let searches = F::Mask::splat(true);
                let manner = Manner {
                    brisk: F::Mask::splat(false),
                    searches,
                    most_winding: F::splat(f32::MAX),
                };
                let mut descent = Descent { task: tree, iterations: self.iterations };
                tracker.follow(mechanism, &mut descent, cold, manner);
                tracker.remember(mechanism, idle);
            },
        );
    }

    /// Straight limbs bend for their own goals, and a little for any other, so that knees can give.
    #[inline(always)]
    fn curl_limbs<F: Lanes>(
        &self,
        tree: &mut Tree<'_, F>,
        mechanism: &mut Mechanism<'_, F>,
        active: F::Mask,
    ) {
        let mut furthest = F::zero();
        for (pull, &tip) in tree.pulls.iter().zip(&self.linkage.tips) {
            let distance = (pull.target.point - mechanism.links[tip].origin).length();
            furthest = furthest.max(distance * pull.priority);
        }
        let least = (furthest * 0.02).min(F::splat(0.005));
        for (limb, pull) in self.limbs.iter().zip(tree.pulls.iter()) {
            let distance = (pull.target.point - mechanism.links[limb.curl.top].origin).length();
            let lanes = active & pull.priority.gt(F::zero());
            limb.curl.apply(mechanism, [distance, least * pull.priority], &Vec3s::zero(), lanes);
        }
    }
}

#[inline(never)]
fn gather<F: Lanes>(goals: &[Goal], stride: usize) -> Goals<F> {
    F::enter(
        #[inline(always)]
        || Goals::gather(goals, stride),
    )
}

#[inline(always)]
fn move_root<F: Lanes>(mechanism: &Mechanism<'_, F>, batch: &mut Batch<'_>, weight: F) {
    let root = mechanism.joints[0].node;
    let location = batch.basis::<F>(root).location;
    let moved = mechanism.links[0].offset.mul_add(mechanism.reach * weight, location);
    let moved = Vec3s::select(weight.gt(F::zero()), moved, location);
    moved.store(batch.location_mut::<F>(root));
    batch.mark_dirty(root);
}
