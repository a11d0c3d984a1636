//! Velocity Verlet with each bone's length as a constraint (RATTLE; Andersen 1983), from the top of a
//! chain down. A bone follows the one above it, and does not pull back.
//!
//! ```text
//! a = k r + g - c (v - u) - drag (v + anchor's velocity) + tension
//! k = ω²,   c = 2 ζ √(ω² + |g| / length)
//! ```
//!
//! Here `r` is the animated bone, `g` gravity and wind, and `v` and `u` the velocities of its swung and
//! its animated end.
//! A spring or a damper too stiff for the substep goes over to implicit Euler, so none is unstable.

use std::f32::consts::TAU;

use super::collide::keep_out;
use super::kernel::{Step, TINY, Work, on_the_way, unit};
use super::layout::Link;
use super::state::LinkVectors;
use crate::simd::{Lanes, Mask, Quats, Vec3s, bundle};

/// The squared sine of the most that a bone turns in one substep.
const WIDEST_TURN: f32 = 0.5;
/// A collider's push counts as having taken at least a second over this, so that a very short step
/// does not turn it into a blow.
const FASTEST_PUSH: f32 = 480.0;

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
    /// One link in one step. Velocities are those of its end, relative to the anchor.
    pub(super) struct Bone<F> {
        /// From its start to its end as animated, and how far that has changed within the step.
        pub animated: Vec3s<F>,
        pub way: Vec3s<F>,
        pub animated_velocity: Vec3s<F>,
        pub length: F,
        pub radius: F,
        /// Its turn in a substep is
        /// `gain (velocity + first_pull r + first_push - inertia velocity of its start)`.
        pub gain: F,
        pub first_pull: F,
        pub first_push: Vec3s<F>,
        pub inertia: F,
        /// Its velocity after that is `kept mean_velocity + last_pull r + last_push`.
        pub kept: F,
        pub last_pull: F,
        pub last_push: Vec3s<F>,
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
        let per_length = length.recip();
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
        let flow = bone.animated_velocity.mul_add(damping, anchor.velocity * -drag);
        let force = Vec3s::splat(gravity) - anchor.acceleration;
        let turning = bone.way * (self.clock.per_second * tuning.implicit);
        bone.length = length;
        bone.inertia = friction.mul_add(one - last, one);
        bone.gain = substep * per_length / (bone.inertia + tuning.implicit);
        bone.first_pull = tuning.first_kick * (rate * rate);
        bone.first_push = force.mul_add(tuning.first_kick, flow.mul_add(one - last, turning));
        bone.kept = friction.neg_mul_add(last, one);
        bone.last_pull = tuning.last_kick * (rate * rate);
        bone.last_push = force.mul_add(tuning.last_kick, flow * last);
        if !settings.colliders.is_empty() {
            let axes = self.frames[link.part].axes;
            let widest = axes.x.length_squared().max(axes.y.length_squared());
            bone.radius = widest.max(axes.z.length_squared()).sqrt() * settings.radius;
        }
    }

    /// Each lane takes its own number of substeps, and then waits for the others.
    #[inline(always)]
    pub(super) fn integrate(&mut self) {
        let (mut to_go, each) = (self.clock.count, self.clock.count.recip());
        while to_go.gt(F::zero()).any() {
            let substep = Substep {
                is_due: to_go.gt(F::zero()),
                left: [to_go * each, (to_go - 1.0) * each],
                per_push: self.clock.per_substep.min(F::splat(FASTEST_PUSH)),
            };
            for capsule in &mut *self.capsules {
                capsule.move_to(substep.left[1]);
            }
            for (index, link) in self.springs.links.iter().enumerate() {
                match (link.spring, link.parent) {
                    (Some(spring), _) => self.move_bone(index, link, spring, &substep),
                    (None, Some(parent)) => self.move_offset(index, parent, &substep),
                    (None, None) => {}
                }
            }
            to_go = to_go - 1.0;
        }
    }

    #[inline(always)]
    fn move_bone(&mut self, index: usize, link: &Link, spring: usize, substep: &Substep<F>) {
        let Substep { is_due, left, per_push } = *substep;
        let (start, start_velocity) = match link.parent {
            Some(parent) => (self.bones[parent].end, self.bones[parent].mean_velocity),
            None => {
                let anchor = &self.anchors[link.chain];
                (on_the_way(anchor.place, anchor.way, left[1]), Vec3s::zero())
            }
        };
        let (bone, LinkVectors { direction, velocity, .. }) =
            (&self.bones[index], self.memory.links[index]);
        let pulled = on_the_way(bone.animated, bone.way, left[0])
            .mul_add(bone.first_pull, velocity + bone.first_push);
        let turn = start_velocity.mul_add(-bone.inertia, pulled) * bone.gain;
        let mut turn = direction.mul_add(-turn.dot(direction), turn);
        let (mut squared, widest) = (turn.length_squared(), F::splat(WIDEST_TURN));
        if squared.gt(widest).any() {
            turn = turn * (widest / squared.max(widest)).sqrt();
            squared = squared.min(widest);
        }
        let free = direction.mul_add((F::one() - squared).sqrt(), turn);
        let mut mean_velocity =
            (free - direction).mul_add(bone.length * self.clock.per_substep, start_velocity);

        let mut swung = free;
        if !self.springs.settings[spring].colliders.is_empty() {
            swung = self.collide(index, link, spring, start, free, left[1]);
            mean_velocity = (swung - free).mul_add(bone.length * per_push, mean_velocity);
        }
        let pushed = mean_velocity.mul_add(bone.kept, bone.last_push);
        let after = on_the_way(bone.animated, bone.way, left[1]).mul_add(bone.last_pull, pushed);
        let state = &mut self.memory.links[index];
        state.direction = Vec3s::select(is_due, swung, direction);
        state.velocity = Vec3s::select(is_due & self.clock.moves, after, velocity);
        let bone = &mut self.bones[index];
        bone.end = swung.mul_add(bone.length, start);
        bone.mean_velocity = mean_velocity;
    }

    /// The bone's direction once its end, and the start of each of its branches, is out of the colliders.
    #[inline(always)]
    fn collide(
        &self,
        index: usize,
        link: &Link,
        spring: usize,
        start: Vec3s<F>,
        mut direction: Vec3s<F>,
        left: F,
    ) -> Vec3s<F> {
        let (bone, colliders) = (&self.bones[index], &self.springs.settings[spring].colliders);
        let (shapes, capsules) = (&self.springs.shapes[..], &*self.capsules);
        for prong in 0..=link.prongs.len() {
            let (mut pointing, mut length) = (direction, bone.length);
            if let Some(&prong) = link.prongs.get(prong) {
                let offset = self.swung_offset(prong, index, direction, left);
                let reach = direction.mul_add(length, offset);
                (pointing, length) = (unit(reach), reach.length());
            }
            let (out, is_hit) =
                keep_out(start, pointing, length, bone.radius, colliders, shapes, capsules);
            direction = match prong < link.prongs.len() {
                true => Vec3s::select(is_hit, Quats::arc(pointing, out).rotate(direction), direction),
                false => out,
            };
        }
        direction
    }

    /// A rigid link turns with the bone that it starts at.
    #[inline(always)]
    fn move_offset(&mut self, index: usize, parent: usize, substep: &Substep<F>) {
        let direction = self.memory.links[parent].direction;
        let offset = self.swung_offset(index, parent, direction, substep.left[1]);
        let (before, Bone { end, mean_velocity, .. }) =
            (self.memory.links[index].direction, self.bones[parent]);
        self.memory.links[index].direction = Vec3s::select(substep.is_due, offset, before);
        self.bones[index].end = end + offset;
        self.bones[index].mean_velocity =
            (offset - before).mul_add(self.clock.per_substep, mean_velocity);
    }

    /// The rigid link `index`, if the bone `parent` points in `direction`.
    #[inline(always)]
    fn swung_offset(&self, index: usize, parent: usize, direction: Vec3s<F>, left: F) -> Vec3s<F> {
        let (own, bone) = (&self.bones[index], &self.bones[parent]);
        let turn = Quats::arc(unit(on_the_way(bone.animated, bone.way, left)), direction);
        turn.rotate(on_the_way(own.animated, own.way, left))
    }
}

#[derive(Clone, Copy)]
struct Substep<F: Lanes> {
    is_due: F::Mask,
    /// The share of the step that is left at its start, and at its end.
    left: [F; 2],
    per_push: F,
}
