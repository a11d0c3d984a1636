//! How a foot of another size turns while it is near the floor. All is in body space.

use glam::{DVec3, Quat, Vec3};

use super::contacts::Leg;
use super::geometry::{falloff, roll, swing};
use super::planting::{Planting, RELEASE};
use super::signal::{Step, integrate};

/// The tilts, in radians, that a long foot makes less of. Beyond that it follows the source.
const TILT: f32 = 0.4;
/// The length of the toes, as a share of the way from the ankle to them.
const TOES: f32 = 0.6;

/// The turn of the foot on `side` in each frame. One that is longer than the source's would scrape
/// the floor with its heel or its toe, so it tilts and swivels less.
pub(super) fn steady(planting: &Planting, side: usize, own: &[[Leg; 2]]) -> Vec<Quat> {
    let size = |leg: &Leg| leg.toe.distance(leg.points.end);
    let excess = 1.0 - (size(&planting.source[0][side]) / size(&own[0][side]).max(1e-6)).min(1.0);
    let step = |index: usize| {
        let [before, after] = [index, index + 1].map(|it| own[it][side].foot * Vec3::X);
        let [heel, toe] = planting.contacts.speeds[side][index];
        let lift = planting.source[index][side].lift(planting.source_sole);
        let locked = planting.locked(heel.max(toe), lift) * falloff(0.5, 0.9, before.y.abs());
        let swivel = roll(Vec3::Y, before, after) * locked;
        Step { change: DVec3::NEG_Y * f64::from(swivel), weight: f64::from(1.0 + 300.0 * locked) }
    };
    let steps = Vec::from_iter((0..own.len() - 1).map(step));
    let swivels = integrate(planting.times, &steps, RELEASE, planting.is_loop);
    let turn = |(frame, swivel): (usize, DVec3)| {
        let lift = planting.source[frame][side].lift(planting.source_sole);
        let up = own[frame][side].foot * Vec3::Y;
        let (axis, tilt) = swing(up, Vec3::Y).to_axis_angle();
        let less = TILT * (tilt / TILT).tanh() * falloff(1.5, 2.5, tilt) * falloff(0.1, 0.4, lift);
        Quat::from_rotation_y(swivel.y as f32) * Quat::from_axis_angle(axis, less * excess)
    };
    swivels.into_iter().enumerate().map(turn).collect()
}

/// What bends toes up that would go through the floor. They are turned by `toes` from the T-pose,
/// and their joint is `lift` over its height on a flat foot.
pub(super) fn bend_toes(leg: &Leg, toes: Quat, lift: f32) -> Quat {
    let length = TOES * leg.toe.distance(leg.points.end).max(1e-6);
    let (ahead, up) = (toes * Vec3::Z, toes * Vec3::Y);
    let pitch = (-ahead.y).atan2(up.y);
    // A foot on its side or on its instep has nothing to bend.
    let share = falloff(1.3, 1.9, pitch) * falloff(0.5, 0.9, (toes * Vec3::X).y.abs());
    Quat::from_axis_angle(toes * Vec3::X, -(pitch - lift.max(0.0) / length).max(0.0) * share)
}
