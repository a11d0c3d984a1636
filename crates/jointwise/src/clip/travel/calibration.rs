//! Finds the calibration frame with which many captures open: a T-pose that faces the front, wherever
//! the actor stands and faces in the next frame. The leap from it is no travel.

use glam::{Affine3A, DVec3};

use super::figure::{Figure, position};
use super::heading::rotation;
use super::lineage::{DENSE, tracks};
use crate::clip::curves::Clip;

// Lengths are shares of the mean distance from the joint to those that it carries.
/// The limbs change their pose by more than this in the leap.
const SNAP: f64 = 0.1;
/// The joint goes further than this, or turns by more radians.
const LEAP: f64 = 0.35;
/// The leap is this many times as large as what happens in the frame after it.
const SUDDEN: f64 = 8.0;

/// The time of the second key of `joint` if the first is a calibration frame, and otherwise 0.
pub(super) fn start_of_motion(figure: &Figure<'_>, clip: &Clip, joint: usize) -> f32 {
    let seconds = tracks(clip, figure.joints[joint].node).filter_map(|it| it.times().get(1));
    let Some(frame) = seconds.copied().reduce(f32::min).filter(|&it| it <= DENSE) else {
        return 0.0;
    };
    let poses = [0.0, frame, 2.0 * frame].map(|time| figure.pose(clip, time));
    let poses = poses.each_ref().map(|pose| &pose[figure.subtree(joint)]);
    let size = limbs(poses[1]).map(DVec3::length).sum::<f64>() / poses[1].len() as f64;
    let [leap, next] = [0, 1].map(|at| {
        let (from, to) = (poses[at], poses[at + 1]);
        let bend: f64 = limbs(from).zip(limbs(to)).map(|(from, to)| from.distance(to)).sum();
        let way = position(from[0]).distance(position(to[0])) / size;
        let turn = rotation(from[0]).angle_between(rotation(to[0]));
        (bend / from.len() as f64 / size, way.max(turn))
    });
    let is_calibration = leap.0 > SNAP && leap.1 > LEAP.max(SUDDEN * next.1);
    if is_calibration { frame } else { 0.0 }
}

/// Where the joints of `pose` are, as its first sees them.
fn limbs(pose: &[Affine3A]) -> impl Iterator<Item = DVec3> {
    let (back, origin) = (rotation(pose[0]).conjugate(), position(pose[0]));
    pose.iter().map(move |&world| back * (position(world) - origin))
}
