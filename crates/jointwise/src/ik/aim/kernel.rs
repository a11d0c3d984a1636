//! Aim IK for a batch: passes down the chain, in which each joint takes its share of the turn.

use super::Aim;
use super::sight::{AIMED, Sight};
use crate::ik::goal::Goals;
use crate::ik::iterate::{ANGLE_WEIGHT, Effort, Mechanism};
use crate::ik::report::{Misses, Verdict};
use crate::ik::space::{TINY, across, at_most, at_unit_size, long_length, unit};
use crate::ik::stage::Job;
use crate::ik::track::{Manner, Refine, Tracker};
use crate::rig::{Batch, NodeId};
use crate::simd::{Kernel, Lanes, Mask, Mat3s, Quats, Vec3s, atan2, carve};

/// The most passes down the chain. All but the first only make up for limits.
const MOST_PASSES: usize = 24;
/// The most steps of damped least squares after them, in a chain with a hinge.
const ITERATIONS: u32 = 40;
/// Radians by which the joints go on the long way round: while the target is behind, and elsewhere.
const MOST_WINDING: [f32; 2] = [1.0, 3.5];

impl Kernel for (&Aim, &mut Job<'_, '_>) {
    type Output = ();

    #[inline(always)]
    fn run<F: Lanes>(self) {
        let (aim, Job { batch, scratch, goals, reports, memories }) = self;
        let (goals, mut scratch) = (Goals::<F>::gather(goals, 1), scratch.0.lanes_mut());
        let mut mechanism = Mechanism::load(&aim.linkage, batch, &mut scratch);
        let last = mechanism.joints.len() - 1;
        let tip = &mechanism.joints[last];
        let (after, scale) = (Mat3s::splat(tip.matrices[1]), batch.basis::<F>(tip.node).scale);
        let axes = carve(&mut scratch, last + 1);
        axes[last] =
            [after * (Vec3s::splat(aim.axis) * scale), after * (Vec3s::splat(aim.up_axis) * scale)];
        let up = unit(at_unit_size(mechanism.space.from_world * Vec3s::splat(aim.up)));
        let pole = mechanism.point(Vec3s::select(goals.has_pole, goals.pole, goals.target));
        let target = mechanism.point(goals.target);
        let (ahead, has_hinge) =
            (unit(mechanism.links[last].frame * axes[last][0]), aim.has_hinge());
        let mut aiming = Aiming { axes, target, up, pole: (goals.has_pole, pole), has_hinge };

        let active = mechanism.valid & goals.weight.gt(F::zero());
        let mut tracker = memories
            .as_mut()
            .map(|memories| Tracker::recall(memories, &mechanism, active, &mut scratch));
        let cold = aiming.refine(&mut mechanism, active);
        if let Some(tracker) = &mut tracker {
            if aim.easing > 0.0 {
                tracker.ease(&mut mechanism, aim.easing);
            } else {
                tracker.see_point(0, at_most(target, F::one()) * F::splat(ANGLE_WEIGHT));
                tracker.see_pole(Vec3s::select(goals.has_pole, pole, Vec3s::zero()), F::zero());
                let (brisk, searches) = (F::Mask::splat(true), F::Mask::splat(has_hinge));
                let is_behind = ahead.dot(unit(target)).lt(F::splat(-0.5));
                let most_winding =
                    F::select(is_behind, F::splat(MOST_WINDING[0]), F::splat(MOST_WINDING[1]));
                let manner = Manner { brisk, searches, most_winding };
                tracker.follow(&mut mechanism, &mut aiming, cold, manner);
            }
            tracker.remember(&mechanism, goals.idle());
        }
        mechanism.store(batch, goals.weight);
        let misses = aim.measure(batch, tip.node, goals.target);
        let reached = misses.angle.le(F::splat(aim.tolerance));
        misses.report(Verdict::on(&goals, mechanism.valid, reached), reports, 1);
    }
}

impl Aim {
    #[inline(always)]
    fn measure<F: Lanes>(&self, batch: &mut Batch<'_>, tip: NodeId, target: Vec3s<F>) -> Misses<F> {
        let world = batch.world::<F>(tip);
        let offset = target - world.translation;
        let ray = unit(at_unit_size(world.linear * Vec3s::splat(self.axis)));
        let toward = unit(at_unit_size(offset));
        let (sin, cos) = (ray.cross(toward).length(), ray.dot(toward));
        let distance = long_length(offset) * F::select(cos.gt(F::zero()), sin, F::one());
        Misses { position: world.translation, distance, angle: atan2(sin, cos) }
    }
}

struct Aiming<'a, F: Lanes> {
    /// The tip's aimed axis and its up axis, in each joint's own frame.
    axes: &'a mut [[Vec3s<F>; 2]],
    target: Vec3s<F>,
    /// Zero for no roll.
    up: Vec3s<F>,
    /// The lanes that have one, and the pole.
    pole: (F::Mask, Vec3s<F>),
    has_hinge: bool,
}

impl<F: Lanes> Refine<F> for Aiming<'_, F> {
    #[inline(never)]
    fn refine(&mut self, mechanism: &mut Mechanism<'_, F>, lanes: F::Mask) -> F {
        F::enter(
            #[inline(always)]
            || {
                let mut sight = Sight::new(self.target, self.axes[self.axes.len() - 1][0]);
                let (mut active, mut chord) = (lanes, F::zero());
                for pass in 0..MOST_PASSES {
                    if !active.any() {
                        break;
                    }
                    let moved = self.pass(mechanism, pass, active);
                    chord = sight.chord(mechanism);
                    active = active & moved & !chord.lt(F::splat(AIMED));
                }
                // A target further off may be behind the muzzle, on the barrel's line.
                let near = lanes & chord.ge(F::splat(AIMED)) & chord.lt(F::one());
                if self.has_hinge && near.any() {
                    mechanism.descend(&mut sight, near, Effort::plain(ITERATIONS));
                    chord = sight.chord(mechanism);
                }
                chord * ANGLE_WEIGHT
            },
        )
    }
}

impl<F: Lanes> Aiming<'_, F> {
    /// From the root down, turns each joint by its share of what is left. Gives the lanes that moved.
    #[inline(always)]
    fn pass(&mut self, mechanism: &mut Mechanism<'_, F>, pass: usize, active: F::Mask) -> F::Mask {
        let last = self.axes.len() - 1;
        mechanism.lever_to(last);
        for index in (0..last).rev() {
            let (below, [ray, up]) = (&mechanism.links[index + 1], self.axes[index + 1]);
            self.axes[index] =
                [below.carry_up(ray, Vec3s::zero()), below.carry_up(up, Vec3s::zero())];
        }
        let mut left: f64 = mechanism.joints.iter().map(|joint| f64::from(joint.mobility)).sum();
        let mut moved = F::zero();
        for (index, joint) in mechanism.joints.iter().enumerate() {
            if index > 0 {
                mechanism.forward_kinematics_of(index);
            }
            if joint.mobility > 0.0 {
                // Once limits have shown themselves, whoever can turn does so.
                let share =
                    if pass < 3 { (f64::from(joint.mobility) / left).min(1.0) } else { 1.0 };
                left -= f64::from(joint.mobility);
                let before = mechanism.links[index].turn;
                let by = self.whole_turn(mechanism, index, pass == 0) * F::splat(share as f32);
                mechanism.turn_one(index, by, active);
                let change = before.mul_add(-F::one(), mechanism.links[index].turn);
                moved += change.dot(change);
            }
        }
        moved.gt(F::splat(1e-12))
    }

    /// The rotation vector, in a joint's own frame, with which it alone would aim the tip.
    #[inline(always)]
    fn whole_turn(
        &self,
        mechanism: &Mechanism<'_, F>,
        index: usize,
        is_first_pass: bool,
    ) -> Vec3s<F> {
        let (link, into_frame) = (&mechanism.links[index], mechanism.undo_frame(index));
        let (ray, size) = (unit(self.axes[index][0]), link.lever.length_squared() + TINY);
        let target = into_frame * (self.target - link.origin);
        // For a target that nears a muzzle, the eye slides back along the barrel. The line of aim
        // stays the same, and the target does not pass the eye.
        let nearness =
            (F::splat(2.0) - target.length_squared() / (size * 2.0)).clamp(F::zero(), F::one());
        let eye = ray.mul_add(-link.lever.dot(ray).max(F::zero()) * nearness, link.lever);
        // The point of the ray that is as far from the joint as the target is. For a target that is
        // nearer than the eye, the joint does less and less, as it would only swing the eye past it.
        let (along, room) = (eye.dot(ray), target.length_squared() - eye.length_squared());
        let distance = along.mul_add(along, room.max(F::zero())).sqrt() - along;
        let trust = (room / (size * 0.25)).clamp(F::zero(), F::one());
        let (from, to) = (unit(ray.mul_add(distance, eye)), unit(target));
        if mechanism.joints[index].hinge().is_some() {
            let (sin, cos) = (from.cross(to).z, from.x.mul_add(to.x, from.y * to.y));
            let is_clear = sin.mul_add(sin, cos * cos).gt(F::splat(1e-12));
            let angle = F::select(is_clear, atan2(sin, cos) * trust, F::zero());
            return Vec3s::new(F::zero(), F::zero(), angle);
        }
        let mut turn = Quats::arc(from, to);
        if is_first_pass {
            let (has_pole, pole) = self.pole;
            // In the first pass a joint turns as the eye itself would, so a spine twists rather than
            // leans. Those below make up for how that moves the eye.
            let to = unit(target - eye);
            turn = Quats::arc(ray, to);
            let toward_pole = into_frame * (pole - link.origin) - eye;
            let up = unit(Vec3s::select(has_pole, toward_pole, into_frame * self.up));
            let (now, wanted) = (across(turn.rotate(self.axes[index][1]), to), across(up, to));
            // The roll fades where the target is straight up, and no way is upright.
            let clear = (wanted.length_squared() * 400.0).min(F::one());
            turn =
                Quats::exp(to * (atan2(now.cross(wanted).dot(to), now.dot(wanted)) * clear)) * turn;
        }
        Vec3s::select(trust.gt(F::zero()), turn.log() * trust, Vec3s::zero())
    }
}
