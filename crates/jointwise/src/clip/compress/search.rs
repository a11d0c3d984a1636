//! Bit allocation for one clip: how much of the tolerance each of its tracks gets.
//!
//! Errors along a chain are independent, so their squares add. Each track takes an even share of
//! what its ancestors left, among the tracks from it down. Then the result is measured, and the
//! ancestors of any joint that is too far off are made finer, until none is.

use super::fit::{Fitted, Source};
use super::levers::levers;
use super::metric::{self, Frames};
use super::skeleton::Skeleton;
use super::tolerance::Tolerance;
use crate::clip::Clip;

/// The share of a track that all but stands still, where a moving one has 1.
const STILL_SHARE: f64 = 0.01;
/// After this many rounds, the tracks that are still at fault are stored exactly.
const ROUNDS: i32 = 12;

/// A clip's tracks as they are stored.
pub(super) struct Solution {
    pub tracks: Vec<Fitted>,
    /// The worst distance at the frames if those are all, and otherwise a bound on it at any time.
    pub error: f64,
}

/// Compresses `clip` until no shell is further off than `goal`.
pub(super) fn solve(tolerance: &Tolerance, clip: &Clip, frames: &Frames, goal: f64) -> Solution {
    let skeleton = &tolerance.skeleton;
    let joints: Vec<_> = clip.tracks().iter().map(|track| skeleton.joint_of(track)).collect();
    let source = |track| {
        let rest = skeleton.joints[skeleton.joint_of(track)].rest;
        Source::new(track, rest[track.channel() as usize].as_vec4())
    };
    let sources: Vec<Source> = clip.tracks().iter().map(source).collect();
    let levers = levers(tolerance, clip.tracks());
    let weight = |(source, lever): (&Source, &f64)| {
        if source.when_still * lever <= STILL_SHARE * goal { STILL_SHARE } else { 1.0 }
    };
    let weights: Vec<_> = sources.iter().zip(&levers).map(weight).collect();
    let shares = shares(skeleton, &joints, &weights);
    let mut allowed: Vec<_> =
        shares.iter().zip(&levers).map(|(share, lever)| goal * share.sqrt() / lever).collect();
    let mut tracks: Vec<_> = sources.iter().zip(&allowed).map(|(it, &most)| it.fit(most)).collect();
    let (times, mut round) = (frames.filled_in(), 0);
    loop {
        let mut errors = if frames.are_all {
            metric::between(tolerance, &times, clip.tracks(), tracks.iter().map(|it| &it.track))
        } else {
            bounds(
                skeleton,
                &joints,
                tracks.iter().zip(&levers).map(|(it, lever)| it.error * lever),
            )
        };
        for (index, joint) in skeleton.joints.iter().enumerate().rev() {
            if let Some(parent) = joint.parent {
                errors[parent] = errors[parent].max(errors[index]);
            }
        }
        round += 1;
        let mut is_done = true;
        for (at, &joint) in joints.iter().enumerate() {
            if errors[joint] > goal && allowed[at] > 0.0 {
                let margin = f64::from((ROUNDS - round).max(0)) / f64::from(ROUNDS);
                allowed[at] *= margin * goal / errors[joint];
                if tracks[at].error > allowed[at] || allowed[at] == 0.0 {
                    tracks[at] = sources[at].fit(allowed[at]);
                }
                is_done = false;
            }
        }
        if is_done {
            return Solution { tracks, error: errors.into_iter().fold(0.0, f64::max) };
        }
    }
}

/// For each track its share of the squared tolerance. Along any chain, they add up to at most 1.
fn shares(skeleton: &Skeleton, joints: &[usize], weights: &[f64]) -> Vec<f64> {
    let mut own = vec![0.0; skeleton.joints.len()];
    for (&joint, weight) in joints.iter().zip(weights) {
        own[joint] += weight;
    }
    let mut below = vec![0.0; own.len()];
    for (index, joint) in skeleton.joints.iter().enumerate().rev() {
        if let Some(parent) = joint.parent {
            below[parent] += below[index] + own[index];
        }
    }
    // What each unit of weight gets at a joint, and what the joint leaves to each child.
    let (mut each, mut left) = (Vec::new(), Vec::new());
    for (index, joint) in skeleton.joints.iter().enumerate() {
        let given = joint.parent.map_or(1.0, |parent| left[parent]);
        each.push(given / (own[index] + below[index]).max(STILL_SHARE));
        left.push(each[index] * below[index]);
    }
    joints.iter().zip(weights).map(|(&joint, weight)| each[joint] * weight).collect()
}

/// For each joint, the sum of the `distances` of its own tracks and its ancestors'.
fn bounds(skeleton: &Skeleton, joints: &[usize], distances: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut sums = vec![0.0; skeleton.joints.len()];
    for (&joint, distance) in joints.iter().zip(distances) {
        sums[joint] += distance;
    }
    for (index, joint) in skeleton.joints.iter().enumerate() {
        sums[index] += joint.parent.map_or(0.0, |parent| sums[parent]);
    }
    sums
}
