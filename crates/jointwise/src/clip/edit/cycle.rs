//! Finding a cycle, by the point-cloud distance of Kovar, Gleicher and Pighin's "Motion Graphs"
//! (2002): two frames are alike if a turn about up lays the joints and their velocities on each other.

use std::ops::Range;

use glam::{DQuat, DVec3, Vec3};

use super::frames::frame_rate;
use crate::clip::Clip;
use crate::clip::compress::Skeleton;
use crate::{Error, Rig};

/// Frames a second of the first search. Its result is refined at the clip's own rate.
const SEARCH_RATE: f64 = 30.0;
/// In seconds. The whole clip is a candidate at any length.
const SHORTEST: f64 = 0.25;
const LONGEST: f64 = 20.0;
/// Only the ends of the longest bones are compared, so that fingers do not outvote legs.
const POINTS: usize = 24;
/// A velocity counts as the way of these seconds.
const LOOK_AHEAD: f32 = 0.1;
/// The share that a turn between two frames keeps of its cost: a cycle that goes straight is better.
const TURN_COST: f32 = 0.1;
// As shares of the figure's radius.
/// No seam counts as smaller, or standing still would be the best cycle of all.
const LEAST_SEAM: f32 = 0.004;
/// A clip whose ends are this near is a loop already.
const CLOSED: f32 = 0.01;
/// A hitch is a stop at the seam: for up to these seconds, at under this share of the speed beside it.
const HITCH: f64 = 0.05;
const STOPPED: f32 = 0.01;

/// The stretch of a clip that loops best.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Cycle {
    /// From the clip's start.
    pub seconds: Range<f32>,
    /// False if the motion never comes back, as in a fall: even these ends then differ by more than
    /// the frames between them do from the first.
    pub repeats: bool,
}

/// The stretch of `clip` with the least difference in pose and speed between its ends, for how much
/// happens in between. That is all of a clip which ends as it starts, but for a frame that it has
/// twice there. `up` is the ground's normal in the rig's space; the ends may differ in place and heading.
///
/// # Errors
/// If a track is for a node that is not in `rig`, or `up` has no direction.
pub fn find_cycle(rig: &Rig, clip: &Clip, up: Vec3) -> Result<Cycle, Error> {
    let duration = f64::from(clip.duration());
    let keys = clip.tracks().iter().map(|track| track.times().len()).max().unwrap_or(0);
    let rate = frame_rate(clip).unwrap_or(SEARCH_RATE).min((4 * keys).max(2048) as f64 / duration);
    let last = (duration * rate).round() as usize;
    let time = |frame: usize| match frame == last {
        true => clip.duration(),
        false => (frame as f64 / rate) as f32,
    };
    let shortest = ((SHORTEST * rate).ceil() as usize).max(2);
    if last <= shortest || keys < 2 {
        return Ok(Cycle { seconds: 0.0..clip.duration(), repeats: true });
    }
    let clouds = Clouds::new(rig, clip, up, &Vec::from_iter((0..=last).map(time)))?;
    let radius = clouds.radius();
    if clouds.compare(0, last, clouds.width / 2).0 <= CLOSED * radius {
        // An export whose first key is at frame 1 holds that pose from frame 0.
        let step = |frame: usize| clouds.compare(frame, frame + 1, clouds.width / 2).0;
        let most = ((HITCH * rate) as usize).max(1);
        let stopped = STOPPED * step(most).min(step(last - 1 - most));
        let first_stops = (0..most).take_while(|&frame| step(frame) < stopped).count();
        let last_stops = (1..=most).take_while(|&back| step(last - back) < stopped).count();
        // A motion that stops at both ends eases there.
        let eases = first_stops > 0 && last_stops > 0;
        let (from, to) = if eases { (0, last) } else { (first_stops, last - last_stops) };
        return Ok(Cycle { seconds: time(from)..time(to), repeats: true });
    }
    let stride = (rate / SEARCH_RATE).round().max(1.0) as usize;
    let (mut best, mut cycle, mut repeats) = (f32::INFINITY, (0, last), true);
    for from in (0..last).step_by(stride) {
        let reach = if from == 0 { last } else { last.min(from + (LONGEST * rate) as usize) };
        let mut excursion = 0.0;
        for (count, to) in (from + stride..=reach).step_by(stride).enumerate() {
            let (aligned, seam) = clouds.compare(from, to, clouds.width);
            excursion += aligned;
            // Of several equally good cycles, this prefers one to two.
            let length = ((to - from) as f32).sqrt().sqrt().sqrt();
            let misfit = (seam + LEAST_SEAM * radius) * (count + 1) as f32 / excursion;
            if to - from >= shortest && length * misfit < best {
                (best, cycle, repeats) = (length * misfit, (from, to), misfit < 1.0);
            }
        }
    }
    let around = |frame: usize| frame.saturating_sub(stride - 1)..=last.min(frame + stride - 1);
    let near = around(cycle.0).flat_map(|from| around(cycle.1).map(move |to| (from, to)));
    let seam = |&(from, to): &(usize, usize)| clouds.compare(from, to, clouds.width).1;
    let near = near.filter(|&(from, to)| to >= from + shortest);
    let (from, to) = near.min_by(|a, b| seam(a).total_cmp(&seam(b))).unwrap_or(cycle);
    Ok(Cycle { seconds: time(from)..time(to), repeats })
}

/// For each frame, points about their mean and then their velocities, with y up.
struct Clouds {
    width: usize,
    vectors: Vec<Vec3>,
}

impl Clouds {
    fn new(rig: &Rig, clip: &Clip, up: Vec3, times: &[f32]) -> Result<Self, Error> {
        let up = up.as_dvec3().try_normalize().ok_or(Error::invalid("`up`", "has no direction"))?;
        let upright = DQuat::from_rotation_arc(up, DVec3::Y);
        let skeleton = Skeleton::new(rig, std::slice::from_ref(clip))?;
        let (mut pose, mut worlds) = (skeleton.rest_pose(), Vec::new());
        let (mut points, mut places) = (Vec::new(), Vec::new());
        for &time in times {
            for track in clip.tracks() {
                pose[skeleton.joint_of(track)][track.channel() as usize] = track.value_at(time);
            }
            skeleton.place(&pose, &mut worlds);
            if points.is_empty() {
                points = choose_points(&skeleton, clip, &worlds);
            }
            let place =
                |&(joint, at): &(usize, DVec3)| upright * worlds[joint].transform_point3(at);
            places.extend(points.iter().map(place));
        }
        let frame = |index: usize| &places[index * points.len()..][..points.len()];
        let mut vectors = Vec::with_capacity(2 * places.len());
        for index in 0..times.len() {
            let mean = frame(index).iter().sum::<DVec3>() / points.len() as f64;
            vectors.extend(frame(index).iter().map(|place| (place - mean).as_vec3()));
            let (before, after) = (index.saturating_sub(1), (index + 1).min(times.len() - 1));
            let share = LOOK_AHEAD / (times[after] - times[before]);
            let ways = frame(before).iter().zip(frame(after)).map(|(from, to)| to - from);
            vectors.extend(ways.map(|way| way.as_vec3() * share));
        }
        Ok(Self { width: 2 * points.len(), vectors })
    }

    /// The root mean square of the first frame's points.
    fn radius(&self) -> f32 {
        let points = &self.vectors[..self.width / 2];
        (points.iter().map(|point| point.length_squared()).sum::<f32>() / points.len() as f32)
            .sqrt()
    }

    /// The root mean square distance between the first `count` vectors of two frames: after the best
    /// turn, and with that turn's cost.
    fn compare(&self, first: usize, second: usize, count: usize) -> (f32, f32) {
        let [first, second] = [first, second].map(|at| &self.vectors[at * self.width..][..count]);
        let (mut unturned, mut cosine, mut sine) = (0.0, 0.0, 0.0);
        for (a, b) in first.iter().zip(second) {
            unturned += a.distance_squared(*b);
            cosine += a.x * b.x + a.z * b.z;
            sine += a.x * b.z - a.z * b.x;
        }
        let gain = (2.0 * (f32::hypot(cosine, sine) - cosine)).min(unturned);
        let mean = |sum: f32| (sum / count as f32).sqrt();
        (mean(unturned - gain), mean(unturned - (1.0 - TURN_COST) * gain))
    }
}

/// Each a joint that `clip` moves, and a point in its space.
fn choose_points(
    skeleton: &Skeleton,
    clip: &Clip,
    worlds: &[glam::DAffine3],
) -> Vec<(usize, DVec3)> {
    let mut is_moved = vec![false; worlds.len()];
    for track in clip.tracks().iter().filter(|track| track.times().len() > 1) {
        is_moved[skeleton.joint_of(track)] = true;
    }
    let mut bones = Vec::new();
    for (index, joint) in skeleton.joints.iter().enumerate() {
        let parent = joint.parent.filter(|&parent| is_moved[parent]);
        is_moved[index] |= parent.is_some();
        let length = |parent: usize| worlds[parent].translation.distance(worlds[index].translation);
        bones.extend(is_moved[index].then(|| (index, parent.map_or(0.0, length))));
    }
    bones.sort_by(|a, b| b.1.total_cmp(&a.1));
    bones.truncate(POINTS);
    // The places of a few joints say too little of how they are turned.
    let (is_few, longest) = (3 * bones.len() <= POINTS, bones.first().map_or(0.0, |bone| bone.1));
    let mut points = Vec::new();
    for (joint, _) in bones {
        points.push((joint, DVec3::ZERO));
        let scale = worlds[joint].matrix3.x_axis.length();
        let reach = if longest > 0.0 && scale > 0.0 { longest / scale / 2.0 } else { 1.0 };
        points.extend([DVec3::X, DVec3::Y].iter().filter(|_| is_few).map(|it| (joint, it * reach)));
    }
    points
}
