//! The coefficients of [`integrate`](super::integrate), which all substeps of a step share.

use std::f32::consts::TAU;

use super::kernel::{Step, TINY, Work, unit};
use super::layout::Link;
use super::state::LinkVectors;
use crate::simd::{Lanes, Vec3s, bundle};

bundle! {
    /// What a spring's bones share in one step.
    pub(super) struct Tuning<F> {
        pub weight: F,
        /// The seconds for which forces act at the start of a substep, and at its end.
        pub first_kick: F,
        pub last_kick: F,
        /// How far the spring is implicit, times its stiffness and the squared substep.
        pub implicit: F,
    }
}

bundle! {
    /// One link in one step. Velocities are relative to the anchor.
    pub(super) struct Bone<F> {
        /// From its start to its end as animated, and how far that has changed within the step.
        pub animated: Vec3s<F>,
        pub way: Vec3s<F>,
        pub animated_velocity: Vec3s<F>,
        pub length: F,
        pub radius: F,
        /// The ω of its spring and gravity together.
        pub natural: F,
        /// The velocity of its end, and of its bob, for a turn of one radian in a substep.
        pub end_speed: F,
        pub bob_speed: F,
        /// Its turn in a substep is
        /// `gain (velocity + first_pull r + first_push - inertia velocity of its start)`.
        pub gain: F,
        pub first_pull: F,
        pub first_push: Vec3s<F>,
        pub inertia: F,
        /// Its bob's velocity after that is `kept mean_velocity + last_pull r + last_push`.
        pub kept: F,
        pub last_pull: F,
        pub last_push: Vec3s<F>,
        /// Only with a leader: what `u` adds to each push, and `r` as of the last substep.
        pub follows: [F; 2],
        pub rest: Vec3s<F>,
        /// Of the last substep.
        pub end: Vec3s<F>,
        pub mean_velocity: Vec3s<F>,
    }
}

impl<F: Lanes> Work<'_, F> {
    /// Works out all that the substeps share. `len` lanes have an instance.
    #[inline(always)]
    pub(super) fn prepare(&mut self, step: &Step<'_>, len: usize) {
        let (substep, one) = (self.clock.substep, F::one());
        for (index, spring) in self.springs.settings.iter().enumerate() {
            let stiffness = substep * substep * (TAU * spring.frequency).powi(2);
            let last = F::splat(0.5) / stiffness.max(one);
            // Verlet swings too fast by a 24th of this stiffness, which is taken off the forces.
            let seconds = substep / stiffness.min(one).mul_add(F::splat(1.0 / 12.0), one);
            let tuning = &mut self.tunings[index];
            *tuning = Tuning {
                weight: F::zero(),
                first_kick: seconds * (one - last),
                last_kick: seconds * last,
                implicit: (stiffness - 1.0).max(F::zero()) * (12.0 / 13.0),
            };
            (step.weigh)(index, &mut tuning.weight.as_mut_slice()[..len]);
        }
        for (index, link) in self.springs.links.iter().enumerate() {
            self.start_link(index, link);
            if let Some(spring) = link.spring {
                self.tune_bone(index, link, spring, step);
            }
            if let Some(leader) = link.leader {
                let direction = self.memory.links[leader].direction;
                self.bones[index].rest = self.turned_with(index, leader, direction, one);
            }
        }
    }

    /// Takes the link's state in. One that is new, or not finite, starts as it is animated.
    #[inline(always)]
    fn start_link(&mut self, index: usize, link: &Link) {
        let (anchor, state) = (&self.anchors[link.chain], &mut self.memory.links[index]);
        let (animated, zero) = (self.bones[index].animated, Vec3s::zero());
        let LinkVectors { animated: before, direction, velocity } = *state;
        let squared = direction.length_squared();
        let is_kept = squared.gt(F::splat(TINY)) & (squared + velocity.dot(before)).is_finite();
        let way = Vec3s::select(is_kept & anchor.is_cut.eq(F::zero()), animated - before, zero);
        let mut direction = Vec3s::select(is_kept, direction, animated);
        if link.spring.is_some() {
            direction = unit(direction);
        }
        let velocity = Vec3s::select(is_kept, velocity, zero) - anchor.impulse;
        *state = LinkVectors { animated, direction, velocity };
        let above = match link.parent {
            Some(parent) => self.bones[parent].animated_velocity,
            None => zero,
        };
        self.bones[index].way = way;
        self.bones[index].animated_velocity = way.mul_add(self.clock.per_second, above);
    }

    #[inline(always)]
    fn tune_bone(&mut self, index: usize, link: &Link, spring: usize, step: &Step<'_>) {
        let (settings, tuning) = (&self.springs.settings[spring], self.tunings[spring]);
        let (bone, anchor) = (&mut self.bones[index], &self.anchors[link.chain]);
        let (substep, one) = (self.clock.substep, F::one());
        let (rate, gravity) = (TAU * settings.frequency, step.gravity * settings.gravity);
        let length = (bone.animated.length_squared() + TINY).sqrt();
        let (lever, per_length) = (link.lever, (length * link.lever).recip());
        let gravity = gravity + settings.wind;
        let natural = match gravity == glam::Vec3::ZERO {
            true => F::splat(rate),
            false => (per_length * gravity.length() + rate * rate).sqrt(),
        };
        let (critical, drag) = ((natural + natural) * substep, substep * settings.drag);
        let damping = (critical * settings.damping).max(critical * link.least_damping - drag);
        let friction = damping + drag;
        // Half of the damper acts at the end of a substep, but never more than stops the bone.
        let last = friction.max(F::splat(2.0)).recip();
        let mut steady_damping = damping;
        if link.leader.is_some() {
            let own = critical * settings.damping;
            (steady_damping, bone.follows) = (damping - own, [own * (one - last), own * last]);
        }
        let turning = bone.way * self.clock.per_second;
        let of_bob = turning.mul_add(F::splat(lever - 1.0), bone.animated_velocity);
        let flow = of_bob.mul_add(steady_damping, anchor.velocity * -drag);
        let force = Vec3s::splat(gravity) - anchor.acceleration;
        let turning = turning * (tuning.implicit * lever);
        (bone.length, bone.natural) = (length, natural);
        bone.end_speed = length * self.clock.per_substep;
        bone.bob_speed = bone.end_speed * lever;
        bone.inertia = friction.mul_add(one - last, one);
        bone.gain = substep * per_length / (bone.inertia + tuning.implicit);
        bone.first_pull = tuning.first_kick * (rate * rate * lever);
        bone.first_push = force.mul_add(tuning.first_kick, flow.mul_add(one - last, turning));
        bone.kept = friction.neg_mul_add(last, one);
        bone.last_pull = tuning.last_kick * (rate * rate * lever);
        bone.last_push = force.mul_add(tuning.last_kick, flow * last);
        if !settings.colliders.is_empty() {
            let axes = self.frames[link.part].axes;
            let widest = axes.x.length_squared().max(axes.y.length_squared());
            bone.radius = widest.max(axes.z.length_squared()).sqrt() * settings.radius;
        }
    }
}
