//! Sensitivities: how far an error in one track can move anything, in any pose.
//!
//! They take each chain as stretched out, and each joint as at least as large as at rest. So they
//! also hold where a clip is blended with, or added to, one that holds the limbs another way.

use super::skeleton::stretch;
use super::tolerance::Tolerance;
use crate::clip::{Channel, Track};

/// For each of `tracks`, the distance in model space for an [error](super::fit::Source) of 1.
pub(in crate::clip) fn levers(tolerance: &Tolerance, tracks: &[Track]) -> Vec<f64> {
    let Tolerance { skeleton, shown, shells, .. } = tolerance;
    let joints = &skeleton.joints;
    // The furthest that a joint is from its parent, in that one's space, and its largest scale.
    let offset = |joint: usize, location: glam::DVec4| {
        let location = location.truncate();
        joints[joint].inverse.map_or(location, |it| it.transform_point3(location)).length()
    };
    let mut offsets: Vec<_> = shown.iter().enumerate().map(|(at, it)| offset(at, it[0])).collect();
    let mut scales: Vec<_> = shown.iter().map(|basis| basis[2].abs().max_element()).collect();
    for track in tracks {
        let (joint, points) = (skeleton.joint_of(track), track.control_points());
        match track.channel() {
            Channel::Location => {
                offsets[joint] = points.map(|it| offset(joint, it)).fold(offsets[joint], f64::max);
            }
            Channel::Scale => {
                scales[joint] =
                    points.map(|it| it.abs().max_element()).fold(scales[joint], f64::max);
            }
            Channel::Rotation => {}
        }
    }
    let own = |joint: usize| joints[joint].inverse.map_or(1.0, |it| stretch(&it.matrix3));
    // The most that the matrices above a joint's basis lengthen a vector.
    let mut above = Vec::with_capacity(joints.len());
    for (index, joint) in joints.iter().enumerate() {
        above.push(own(index) * joint.parent.map_or(1.0, |parent| above[parent] * scales[parent]));
    }
    // The furthest that a point of a shell under a joint can be from it, in its own space.
    let mut reaches = shells.clone();
    for (index, joint) in joints.iter().enumerate().rev() {
        if let Some(parent) = joint.parent {
            let reach = offsets[index] + own(index) * scales[index] * reaches[index];
            reaches[parent] = reaches[parent].max(reach);
        }
    }
    let lever = |track: &Track| {
        let joint = skeleton.joint_of(track);
        let lever = match track.channel() {
            Channel::Location => above[joint],
            Channel::Rotation | Channel::Scale => above[joint] * scales[joint] * reaches[joint],
        };
        // A product that overflowed keeps its track exact.
        if lever.is_nan() { f64::MAX } else { lever.clamp(f64::MIN_POSITIVE, f64::MAX) }
    };
    tracks.iter().map(lever).collect()
}
