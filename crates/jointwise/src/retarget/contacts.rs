//! Where the source's feet are against its floor, and when they stand still. All is in body space.

use glam::{Quat, Vec3};

use super::limb::Points;
use super::signal::{quantile, velocities};

/// A foot that moves less than this, in legs a second, shows where the floor is.
const STILL: f32 = 0.2;

/// One leg in one frame.
#[derive(Debug, Clone, Copy)]
pub(super) struct Leg {
    pub points: Points,
    pub toe: Vec3,
    /// The turn of its foot from the T-pose.
    pub foot: Quat,
}

impl Leg {
    pub(super) fn moved(self, by: Vec3) -> Self {
        Self { points: self.points.moved(by), toe: self.toe + by, ..self }
    }

    /// How high its heel and its toe are, where a flat foot has its joints as high as `sole` says.
    pub(super) fn lifts(&self, sole: [f32; 2]) -> [f32; 2] {
        [self.points.end.y - sole[0], self.toe.y - sole[1]]
    }

    pub(super) fn lift(&self, sole: [f32; 2]) -> f32 {
        let [heel, toe] = self.lifts(sole);
        heel.min(toe)
    }
}

pub(super) struct Contacts {
    /// How the ground moves: backward, under a clip that walks in place.
    pub ground: Vec3,
    /// For each foot and each step between frames, of its ankle and its toe against the ground.
    pub speeds: [Vec<[f32; 2]>; 2],
    /// The height on which the feet stand, and whether they are ever still there.
    pub level: f32,
    pub stands: bool,
}

impl Contacts {
    pub(super) fn new(times: &[f32], legs: &[[Leg; 2]], sole: [f32; 2]) -> Self {
        let of = |point: &dyn Fn(&[Leg; 2]) -> Vec3| {
            velocities(times, &Vec::from_iter(legs.iter().map(point)))
        };
        let feet = [0, 1].map(|side| [of(&|it| it[side].points.end), of(&|it| it[side].toe)]);
        let lift = |frame: usize, side: usize| legs[frame][side].lift(sole);
        let lowest = (0..legs.len()).map(|frame| lift(frame, 0).min(lift(frame, 1)));
        let low = quantile(lowest, 0.05).unwrap_or(0.0);
        let steps = || (0..times.len() - 1).flat_map(|step| [(step, 0), (step, 1)]);

        let down = || steps().filter(|&(step, side)| lift(step, side) < low + 0.03);
        let median =
            |axis: usize| quantile(down().map(|(step, side)| feet[side][1][step][axis]), 0.5);
        let belt = Vec3::new(median(0).unwrap_or(0.0), 0.0, median(2).unwrap_or(0.0));
        let travel = legs[legs.len() - 1][0].points.top - legs[0][0].points.top;
        let is_in_place =
            travel.length() < 0.1 * belt.length() * (times[times.len() - 1] - times[0]);
        let ground = if is_in_place && belt.length() > STILL { belt } else { Vec3::ZERO };

        let speeds = feet.map(|[ankle, toe]| {
            Vec::from_iter(
                ankle.iter().zip(&toe).map(|(a, b)| [a.distance(ground), b.distance(ground)]),
            )
        });
        let is_still =
            |&(step, side): &(usize, usize)| speeds[side][step].iter().any(|&it| it < STILL);
        let still = || steps().filter(is_still).map(|(step, side)| lift(step, side));
        // Of several levels, as on stairs, the lowest is the floor.
        let bottom = quantile(still(), 0.02).filter(|&bottom| bottom < low + 0.1);
        let level =
            bottom.and_then(|bottom| quantile(still().filter(|&it| it < bottom + 0.08), 0.5));
        Self { ground, speeds, level: level.unwrap_or(low), stands: level.is_some() }
    }
}
