//! Sensors (triggers): overlap tests at the end of a step, and a sweep for what passed right through.

use std::ops::ControlFlow;

use glam::Vec3A;

use super::Collision;
use super::collider::Collider;
use super::continuous::PastStep;
use super::convex::Convex;
use super::pieces::for_each_pair;
use super::separating_axes;
use super::sweep::Separation;
use crate::physics::state::{Motion, State};
use crate::physics::threads;

/// Pairs in one thread's task.
const TASK: usize = 256;
/// Marks a pair that was found apart.
const APART: [u32; 2] = [u32::MAX; 2];

impl Collision {
    /// Cuts `sensed`, the pairs that the narrow phase passed over, down to those that overlap.
    pub(super) fn sense(&mut self, state: &State) {
        let mut pairs = std::mem::take(&mut self.sensed);
        let neighbours = self.neighbours(&state.bodies);
        // A body that has left its fat bounds may have reached a sensor that it had no pair with.
        for &body in &self.escaped {
            let bounds = state.pair_cache.proxies[body as usize].bounds;
            let others = neighbours.sensed_with(body, bounds);
            pairs.extend(others.map(|other| [body.min(other), body.max(other)]));
        }
        if !self.escaped.is_empty() {
            pairs.sort_unstable();
            pairs.dedup();
        }
        threads::for_each_chunk(&mut pairs, TASK, |_, pairs| {
            for pair in pairs {
                let mut bodies = *pair;
                if neighbours.collider(bodies[0]).outer_radius
                    < neighbours.collider(bodies[1]).outer_radius
                {
                    bodies.reverse();
                }
                let colliders = bodies.map(|body| neighbours.collider(body));
                let motions = bodies.map(|body| &state.motions[body as usize]);
                if !overlap(colliders) && !passed_through(colliders, motions) {
                    *pair = APART;
                }
            }
        });
        pairs.retain(|pair| *pair != APART);
        self.sensed = pairs;
    }
}

/// Whether two colliders share a point now.
pub(super) fn overlap(colliders: [&Collider; 2]) -> bool {
    let [first, second] = colliders;
    if !first.bounds.meets(second.bounds.low.into(), second.bounds.high.into()) {
        return false;
    }
    let placed = colliders.map(|collider| collider.placed(second.center));
    let test = |a: &Convex, b: &Convex| match separation(a, b, second.outer_radius) {
        Some(_) => ControlFlow::Continue(()),
        None => ControlFlow::Break(()),
    };
    for_each_pair(placed, &first.box_around(&placed[0]), 0.0, Vec3A::ZERO, test).is_break()
}

/// Whether they began the last step apart, and touched in it.
fn passed_through(colliders: [&Collider; 2], motions: [&Motion; 2]) -> bool {
    let size = colliders[1].inner_radius.max(0.1 * colliders[1].outer_radius);
    let step = PastStep::new(colliders, motions, size);
    if step.sweep.shift == Vec3A::ZERO && step.turning == 0.0 {
        return false;
    }
    let mut touched = false;
    let began_apart = step.for_each_pair(|first, second| {
        let Some(apart) = separation(first, second, size) else { return ControlFlow::Break(()) };
        // A body that lay against the sensor, and slides along it, has not gone in.
        touched = touched
            || apart.gap > step.sweep.tolerance
                && step.sweep.time_of_impact([first, second], apart, size).is_some_and(|hit| {
                    step.sweep.closing(hit.normal) * (1.0 - hit.share) + step.turning > 0.01 * size
                });
        ControlFlow::Continue(())
    });
    touched && began_apart.is_continue()
}

/// At the start of a sweep, unless the pieces touch.
pub(super) fn separation(first: &Convex, second: &Convex, size: f32) -> Option<Separation> {
    let guess = (second.center - first.center).normalize_or(Vec3A::Y);
    let (normal, gap) = separating_axes::apart(first, second, guess, size)?;
    Some(Separation { share: 0.0, normal, gap })
}
