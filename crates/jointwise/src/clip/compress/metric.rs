//! The error of a clip in model space: how far any point of a joint's shell is from where it should be.

use glam::{DAffine3, DMat3};

use super::skeleton::{Basis, Skeleton, stretch, widened};
use super::tolerance::Tolerance;
use crate::clip::{Channel, Clip, ClipSet, Layer, Track};
use crate::{Error, Poses};

/// A clip is measured on at most this many joints for each of its keys, and `SPARE_JOINTS` more.
const JOINTS_PER_KEY: usize = 64;
const SPARE_JOINTS: usize = 1 << 18;
/// Keys that are more seconds apart than this are also measured at three times between them.
const SPARSE: f32 = 1.0 / 20.0;

/// The times at which a clip is measured.
pub(in crate::clip) struct Frames {
    pub times: Vec<f32>,
    /// Whether those are the times of all keys. If each of many tracks has its own, placing every
    /// joint at all of them would take quadratic time, and they are a sample.
    pub are_all: bool,
}

impl Frames {
    pub(in crate::clip) fn new(clip: &Clip, skeleton: &Skeleton) -> Self {
        let mut times = vec![0.0, clip.duration()];
        for same in clip.tracks().chunk_by(|a, b| a.times() == b.times()) {
            times.extend(
                same[0].times().iter().filter(|&&time| 0.0 < time && time < clip.duration()),
            );
        }
        times.sort_by(f32::total_cmp);
        times.dedup();
        let keys: usize = clip.tracks().iter().map(|track| track.times().len()).sum();
        let most = keys.saturating_mul(JOINTS_PER_KEY).saturating_add(SPARE_JOINTS);
        let every = times.len().div_ceil((most / skeleton.joints.len().max(1)).max(2));
        Self { times: times.into_iter().step_by(every).collect(), are_all: every == 1 }
    }

    /// The times, with more where keys are sparse: a limb may stretch out only between two of them.
    pub(in crate::clip) fn filled_in(&self) -> Vec<f32> {
        let mut times = self.times[..1].to_vec();
        for &[start, end] in self.times.array_windows() {
            if end - start > SPARSE {
                times.extend([0.25, 0.5, 0.75].map(|share| start + (end - start) * share));
            }
            times.push(end);
        }
        times
    }
}

/// For each joint, the worst distance between what `tracks` and `others` make of it at `times`.
pub(in crate::clip) fn between<'a>(
    tolerance: &Tolerance,
    times: &[f32],
    tracks: &[Track],
    others: impl Iterator<Item = &'a Track>,
) -> Vec<f64> {
    let mut comparison = Comparison::new(tolerance, tracks);
    let mut other = Playhead::new(&tolerance.skeleton, others);
    for &time in times {
        comparison.add(time, other.pose_at(time));
    }
    comparison.errors
}

/// The worst distance between what `tracks` make of any joint and what `set` plays as `clip`.
pub(super) fn as_played(
    tolerance: &Tolerance,
    times: &[f32],
    tracks: &[Track],
    (set, clip): (&ClipSet, usize),
    poses: &mut Poses,
) -> Result<f64, Error> {
    let mut comparison = Comparison::new(tolerance, tracks);
    let mut pose = tolerance.skeleton.rest_pose();
    for times in times.chunks(poses.len()) {
        let layer = |instance: usize| Layer::new(clip, times[instance.min(times.len() - 1)]);
        poses.run(set.play(&Vec::from_iter((0..poses.len()).map(layer))))?;
        for (instance, &time) in times.iter().enumerate() {
            for (basis, joint) in pose.iter_mut().zip(&tolerance.skeleton.joints) {
                *basis = widened(&poses.basis(instance, joint.node)?);
            }
            comparison.add(time, &pose);
        }
    }
    Ok(comparison.errors.into_iter().fold(0.0, f64::max))
}

/// Gathers how far poses are from those of some tracks.
struct Comparison<'a> {
    tolerance: &'a Tolerance,
    truth: Playhead<'a>,
    worlds: [Vec<DAffine3>; 2],
    /// By joint.
    errors: Vec<f64>,
}

impl<'a> Comparison<'a> {
    fn new(tolerance: &'a Tolerance, tracks: &'a [Track]) -> Self {
        let truth = Playhead::new(&tolerance.skeleton, tracks.iter());
        Self {
            tolerance,
            truth,
            worlds: Default::default(),
            errors: vec![0.0; tolerance.shells.len()],
        }
    }

    fn add(&mut self, time: f32, pose: &[Basis]) {
        let Tolerance { skeleton, shells, .. } = self.tolerance;
        let [right, found] = &mut self.worlds;
        skeleton.place(self.truth.pose_at(time), right);
        skeleton.place(pose, found);
        for (joint, worst) in self.errors.iter_mut().enumerate() {
            let (right, found) = (&right[joint], &found[joint]);
            let of_shell = shells[joint] * difference_stretch(right, found);
            *worst = worst.max(right.translation.distance(found.translation) + of_shell);
        }
    }
}

/// The lesser of two bounds. The first is exact for a change of scale, and the second for a turn,
/// whose two singular values are equal.
#[inline(always)]
fn difference_stretch(a: &DAffine3, b: &DAffine3) -> f64 {
    let difference = a.matrix3 - b.matrix3;
    let square = difference.transpose() * difference;
    // Wolkowicz and Styan's bound on the largest eigenvalue, from the mean and the spread of all.
    let mean = (square.x_axis.x + square.y_axis.y + square.z_axis.z) / 3.0;
    let spread = square - DMat3::IDENTITY * mean;
    let variance = (spread.x_axis.length_squared()
        + spread.y_axis.length_squared()
        + spread.z_axis.length_squared())
        / 3.0;
    (mean + (2.0 * variance).sqrt()).sqrt().min(stretch(&difference))
}

/// Poses of some tracks at rising times.
struct Playhead<'a> {
    /// Each with its joint, and how many of its keys lie behind.
    tracks: Vec<(&'a Track, usize, usize)>,
    pose: Vec<Basis>,
}

impl<'a> Playhead<'a> {
    fn new(skeleton: &Skeleton, tracks: impl Iterator<Item = &'a Track>) -> Self {
        let mut playhead = Self { tracks: Vec::new(), pose: skeleton.rest_pose() };
        for [_, rotation, _] in &mut playhead.pose {
            *rotation = rotation.normalize();
        }
        for track in tracks {
            let joint = skeleton.joint_of(track);
            playhead.pose[joint][track.channel() as usize] = track.value_at(0.0);
            if track.times().len() > 1 {
                playhead.tracks.push((track, joint, 0));
            }
        }
        playhead
    }

    fn pose_at(&mut self, time: f32) -> &[Basis] {
        for (track, joint, passed) in &mut self.tracks {
            let times = track.times();
            while times.get(*passed).is_some_and(|&key| key < time) {
                *passed += 1;
            }
            let value = if times.get(*passed) == Some(&time) {
                track.values()[track.interpolation().value_index(*passed)].as_dvec4()
            } else {
                track.value_at(time)
            };
            self.pose[*joint][track.channel() as usize] = match track.channel() {
                Channel::Rotation => value.normalize(),
                // Far from the origin, the nearest `f32` is the best that anything can play.
                Channel::Location | Channel::Scale => value.as_vec4().as_dvec4(),
            };
        }
        &self.pose
    }
}
