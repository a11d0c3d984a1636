//! Wide hips on short legs cannot turn as the source's do while the feet stay down. So the pelvis
//! gives way, by damped least squares on the directions of the legs. All is in body space.

use glam::{Mat3, Vec3};

use super::contacts::Leg;
use super::landmarks::waist;
use crate::math::invert;

/// What a move of one leg's length and a turn of one radian cost, against a leg that is one radian off.
const STIFFNESS: [f32; 2] = [0.6, 0.2];
const MOST_TURN: f32 = 0.6;
const ROUNDS: usize = 4;

/// The move, and the turn about the waist as a scaled axis, after which `legs` bend least to reach
/// `goals`. Each of `weights` says how firmly that foot is down.
pub(super) fn give(legs: &[Leg; 2], goals: [Vec3; 2], weights: [f32; 2]) -> [Vec3; 2] {
    let terms = [0, 1].map(|side| {
        let points = legs[side].points;
        let (along, arm) = (points.end - points.top, points.top - waist(legs));
        // A straight knee bends far for a little change in length.
        let bend = (1.0 - along.length_squared() / points.length().powi(2).max(1e-9)).max(0.07);
        let along = along.normalize_or_zero();
        let outer = Mat3::from_cols(along * along.x, along * along.y, along * along.z);
        let metric = (Mat3::IDENTITY + outer * (bend.recip() - 1.0)) * weights[side];
        let lever = Mat3::from_cols(Vec3::X.cross(arm), Vec3::Y.cross(arm), Vec3::Z.cross(arm));
        (metric, [Mat3::IDENTITY, lever], goals[side] - points.end)
    });
    // Block Gauss-Seidel. Each block is positive definite by its stiffness.
    let inverses = [0, 1].map(|block| {
        let normal =
            terms.iter().map(|(metric, by, _)| by[block].transpose() * *metric * by[block]);
        invert(normal.sum::<Mat3>() + Mat3::IDENTITY * STIFFNESS[block]).unwrap_or(Mat3::ZERO)
    });
    let mut given = [Vec3::ZERO; 2];
    for block in [0, 1].into_iter().cycle().take(2 * ROUNDS) {
        let pulls = terms.iter().map(|(metric, by, miss)| {
            by[block].transpose() * (*metric * (miss - by[1 - block] * given[1 - block]))
        });
        given[block] = inverses[block] * pulls.sum::<Vec3>();
    }
    [given[0], given[1].clamp_length_max(MOST_TURN)]
}
