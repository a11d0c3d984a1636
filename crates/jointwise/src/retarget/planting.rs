//! Footskate cleanup (after Kovar, Schreiner and Gleicher, 2002): where each ankle must be for
//! its foot to stay planted, and how far the hips must sink for that. All is in body space.

use glam::{DVec3, Vec3, Vec3Swizzles};

use super::contacts::{Contacts, Leg};
use super::geometry::falloff;
use super::signal::{Step, envelope, integrate};

/// In about these seconds a foot that is lifted gives up what was done to keep it planted.
pub(super) const RELEASE: f64 = 0.1;
/// How far, in legs, a foot is freely held from where its leg would put it, and how far at most.
const STRAY: [f64; 2] = [0.35, 0.55];
/// The seconds over which the hips sink and rise, and the most that they do, in legs.
const SINKING: f32 = 0.2;
const DEEPEST: f32 = 0.25;

/// Which sliding of the source's own is removed.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Lock {
    /// The tremble of a foot that stands.
    Tremble,
    /// That of any foot that is down and slower than a swing.
    Sliding,
}

pub(super) struct Planting<'a> {
    pub times: &'a [f32],
    /// The source's legs, with its floor at 0.
    pub source: &'a [[Leg; 2]],
    pub source_sole: [f32; 2],
    pub contacts: &'a Contacts,
    pub lock: Lock,
    pub is_loop: bool,
}

impl Planting<'_> {
    /// Moves each of `goals`, an ankle's place in each frame, along the ground. `feet` has the way
    /// from the ankle to the toe.
    pub(super) fn hold(&self, side: usize, goals: &mut [Vec3], feet: &[Vec3]) {
        let flat = |vector: Vec3| vector.with_y(0.0).as_dvec3();
        let step = |index: usize| {
            let (before, after) = (self.source[index][side], self.source[index + 1][side]);
            let ground = self.contacts.ground * (self.times[index + 1] - self.times[index]);
            let moves = [after.points.end - before.points.end, after.toe - before.toe];
            let rolls = [Vec3::ZERO, feet[index + 1] - feet[index]];
            let (mut sum, mut total) = (DVec3::ZERO, 1.0);
            for point in 0..2 {
                let speed = self.contacts.speeds[side][index][point];
                let locked = self.locked(speed, before.lifts(self.source_sole)[point]);
                let wanted = moves[point].lerp(ground, locked) - rolls[point];
                // The stiller a point is in the source, the more closely it is followed. Of two
                // that are locked, the one that the foot turns on wins.
                let slack = speed * (1.0 - 0.95 * locked);
                let weight = f64::from(1.5 / (slack + 0.003)).powi(2);
                sum += flat(wanted - (goals[index + 1] - goals[index])) * weight;
                total += weight;
            }
            Step { change: sum / total, weight: total }
        };
        let steps = Vec::from_iter((0..self.times.len() - 1).map(step));
        for (goal, offset) in
            goals.iter_mut().zip(integrate(self.times, &steps, RELEASE, self.is_loop))
        {
            let (excess, room) = (offset.length() - STRAY[0], STRAY[1] - STRAY[0]);
            let offset = match excess > 0.0 {
                true => offset.normalize() * (STRAY[0] + room * (excess / room).tanh()),
                false => offset,
            };
            *goal += offset.as_vec3();
        }
    }

    /// From 0 to 1, for a point of a foot that has this speed and height.
    pub(super) fn locked(&self, speed: f32, lift: f32) -> f32 {
        let trembles = falloff(0.2, 0.4, speed) * falloff(0.06, 0.15, lift);
        match self.lock {
            Lock::Tremble => trembles,
            Lock::Sliding => trembles.max(falloff(0.7, 1.1, speed) * falloff(0.02, 0.05, lift)),
        }
    }

    /// How far the hips must sink in each frame for `legs` to reach those of `goals` that are down.
    pub(super) fn sinking(&self, legs: &[[Leg; 2]], goals: &[Vec<Vec3>; 2]) -> Vec<f32> {
        let needed = |frame: usize, side: usize| {
            let (leg, source) = (legs[frame][side].points, self.source[frame][side]);
            // A knee that the source bends does not lock, since it would pop on the way there.
            let stretch = source.points.top.distance(source.points.end) / source.points.length();
            let reach = leg.length() * stretch.max(0.99);
            let way = leg.top - goals[side][frame];
            let height = (reach * reach - way.xz().length_squared()).max(0.0).sqrt();
            let is_under = falloff(0.3, 0.6, 1.0 - way.normalize_or_zero().y);
            let is_down = falloff(0.02, 0.12, source.lift(self.source_sole));
            (way.y - height - 1e-4).clamp(0.0, DEEPEST) * is_under * is_down
        };
        let mut depths = Vec::from_iter((0..legs.len()).map(|it| needed(it, 0).max(needed(it, 1))));
        envelope(self.times, &mut depths, SINKING, self.is_loop);
        depths
    }
}

/// Whether `legs` end in the pose in which they start.
pub(super) fn is_loop(legs: &[[Leg; 2]]) -> bool {
    let (first, last) = (legs[0], legs[legs.len() - 1]);
    let travel = last[0].points.top - first[0].points.top;
    let is_back = |from: Vec3, to: Vec3| (from + travel).distance(to) < 0.02;
    first
        .iter()
        .zip(last)
        .all(|(from, to)| is_back(from.points.end, to.points.end) && is_back(from.toe, to.toe))
}
