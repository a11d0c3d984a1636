//! Velocity Verlet with each bone's length as a constraint (RATTLE; Andersen 1983), from the top of a
//! chain down. A bone follows the one above it, and does not pull back.
//!
//! ```text
//! a = k r + g - c (v - u) - drag (v + anchor's velocity) + tension
//! k = ω²,   c = 2 ζ √(ω² + |g| / length)
//! ```
//!
//! This moves the bob of the bone's [pendulum](super::pendulums), which has that `length`. Here `r` is
//! the pendulum as animated, `g` gravity and wind, and `v` and `u` the velocities of its swung and its
//! animated bob. For a relative spring, the animated one hangs from the swung bone above it.
//! A wide bend is also [braked](Work::braked).
//! A spring or a damper too stiff for the substep goes over to implicit Euler, so none is unstable.

use std::f32::consts::TAU;

use super::collide::keep_out;
use super::kernel::{TINY, Work, on_the_way, unit};
use super::layout::Link;
use super::prepare::Bone;
use super::state::LinkVectors;
use crate::simd::{Lanes, Mask, Quats, Vec3s};

/// The squared sine of the most that a bone turns in one substep.
const WIDEST_TURN: f32 = 0.5;
/// A collider's push counts as having taken at least a second over this, so that a very short step
/// does not turn it into a blow.
const FASTEST_PUSH: f32 = 480.0;
/// The cosine of the bend from the animated direction past which a bone is braked.
const FREE_BEND: f32 = 0.5;
/// The brake's friction in multiples of ω, for each unit that the cosine has fallen below that.
const BRAKE: f32 = 60.0;

impl<F: Lanes> Work<'_, F> {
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
        let [first_kick, last_kick] = self.kicks(index, link, start_velocity, left);
        let (bone, LinkVectors { direction, velocity, .. }) =
            (&self.bones[index], self.memory.links[index]);
        let turn = start_velocity.mul_add(-bone.inertia, velocity + first_kick) * bone.gain;
        let mut turn = direction.mul_add(-turn.dot(direction), turn);
        let settings = &self.springs.settings[spring];
        if !settings.relative {
            turn = self.braked(bone, TAU * settings.frequency, direction, turn, left);
        }
        let (mut squared, widest) = (turn.length_squared(), F::splat(WIDEST_TURN));
        if squared.gt(widest).any() {
            turn = turn * (widest / squared.max(widest)).sqrt();
            squared = squared.min(widest);
        }
        let free = direction.mul_add((F::one() - squared).sqrt(), turn);

        let (mut swung, mut shared) = (free, start_velocity);
        if !settings.colliders.is_empty() {
            swung = self.collide(index, link, spring, start, free, left[1]);
            // A chain gives way to a push, so the bob gains no more speed than the bone's end.
            shared = (swung - free).mul_add(bone.length * per_push, shared);
        }
        let mean_velocity = (free - direction).mul_add(bone.end_speed, shared);
        let of_bob = (free - direction).mul_add(bone.bob_speed, shared);
        let after = of_bob.mul_add(bone.kept, last_kick);
        let state = &mut self.memory.links[index];
        state.direction = Vec3s::select(is_due, swung, direction);
        state.velocity = Vec3s::select(is_due & self.clock.moves, after, velocity);
        let bone = &mut self.bones[index];
        bone.end = swung.mul_add(bone.length, start);
        bone.mean_velocity = mean_velocity;
    }

    /// A spring's torque fades past a right angle, so a jolt would fold a short bone over, where its twist
    /// flips. This slows a `turn` that widens a wide bend. It moves no point of rest, and lets go
    /// where gravity outweighs the spring, whose ω is `rate`.
    #[inline(always)]
    fn braked(
        &self,
        bone: &Bone<F>,
        rate: f32,
        direction: Vec3s<F>,
        turn: Vec3s<F>,
        left: [F; 2],
    ) -> Vec3s<F> {
        let animated = on_the_way(bone.animated, bone.way, left[0]);
        let is_bent = direction.dot(animated).lt(bone.length * FREE_BEND);
        if !is_bent.any() {
            return turn;
        }
        let (from, to) = (unit(animated), unit(on_the_way(bone.animated, bone.way, left[1])));
        let cos = direction.dot(from);
        let back = direction.mul_add(-cos, from);
        let widening = (direction.dot(from - to) - turn.dot(from)).max(F::zero());
        let share = F::splat(rate * rate) / bone.natural.mul_add(bone.natural, F::splat(TINY));
        let excess = (F::splat(FREE_BEND) - cos).max(F::zero());
        let friction = excess * share * share * self.clock.substep * (BRAKE * rate);
        let undone = widening * friction / ((friction + 1.0) * (back.length_squared() + 1e-3));
        Vec3s::select(is_bent, back.mul_add(undone, turn), turn)
    }

    /// The velocity that forces add at the start of a substep, and at its end.
    #[inline(always)]
    fn kicks(
        &mut self,
        index: usize,
        link: &Link,
        start_velocity: Vec3s<F>,
        left: [F; 2],
    ) -> [Vec3s<F>; 2] {
        let Bone { animated, way, mut first_push, mut last_push, .. } = self.bones[index];
        let (first, last);
        if let Some(leader) = link.leader {
            last = self.turned_with(index, leader, self.memory.links[leader].direction, left[1]);
            let bone = &mut self.bones[index];
            first = std::mem::replace(&mut bone.rest, last);
            let flow = (last - first).mul_add(self.clock.per_substep, start_velocity);
            first_push = flow.mul_add(bone.follows[0], first_push);
            last_push = flow.mul_add(bone.follows[1], last_push);
        } else {
            (first, last) =
                (on_the_way(animated, way, left[0]), on_the_way(animated, way, left[1]));
        }
        let bone = &self.bones[index];
        [first.mul_add(bone.first_pull, first_push), last.mul_add(bone.last_pull, last_push)]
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
                let offset = self.turned_with(prong, index, direction, left);
                let reach = direction.mul_add(length, offset);
                (pointing, length) = (unit(reach), reach.length());
            }
            let (out, is_hit) =
                keep_out(start, pointing, length, bone.radius, colliders, shapes, capsules);
            direction = match prong < link.prongs.len() {
                true => {
                    Vec3s::select(is_hit, Quats::arc(pointing, out).rotate(direction), direction)
                }
                false => out,
            };
        }
        direction
    }

    /// A rigid link turns with the bone that it starts at.
    #[inline(always)]
    fn move_offset(&mut self, index: usize, parent: usize, substep: &Substep<F>) {
        let direction = self.memory.links[parent].direction;
        let offset = self.turned_with(index, parent, direction, substep.left[1]);
        let (before, Bone { end, mean_velocity, .. }) =
            (self.memory.links[index].direction, self.bones[parent]);
        self.memory.links[index].direction = Vec3s::select(substep.is_due, offset, before);
        self.bones[index].end = end + offset;
        self.bones[index].mean_velocity =
            (offset - before).mul_add(self.clock.per_substep, mean_velocity);
    }

    /// The animated link `index`, turned as the bone `parent` is if that points in `direction`.
    #[inline(always)]
    pub(super) fn turned_with(
        &self,
        index: usize,
        parent: usize,
        direction: Vec3s<F>,
        left: F,
    ) -> Vec3s<F> {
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
