//! Closing a loop. The gap in pose is spread evenly over the clip, which changes the speed alike at
//! both ends. The jump in speed then goes into a Hermite bump on each side of the seam.

use glam::{DAffine3, DMat3, DQuat, DVec3, DVec4, Vec3};

use super::frames::sampled;
use super::rebuilt;
use super::root::extract;
use crate::clip::{Channel, Clip, Curve, Interpolation, RigidMotion, Track};
use crate::{Error, NodeId, Rig, math};

/// The seconds on each side of the seam in which speeds are matched.
const EASE: f64 = 0.2;
/// Spans of more seconds than this get keys at `RATE` a second, but no more than `MOST_PIECES`.
const DENSE: f32 = 1.0 / 19.0;
const RATE: f32 = 30.0;
const MOST_PIECES: f32 = 64.0;
/// Hips that turn by fewer radians in a cycle go straight, and only fail to close.
const STRAIGHT: f64 = 10.0 * std::f64::consts::PI / 180.0;
/// Likewise for hips that rise or sink by less than this share of their way.
const LEVEL: f64 = 0.05;
/// As a share of a value: less is rounding.
const ROUNDING: f64 = 2e-6;

/// `clip`, changed so that it ends in the pose and at the speed with which it starts. Its travel and
/// turn over the ground stay, and so do tracks that loop already. `up` is the ground's normal in the
/// rig's space.
///
/// # Errors
/// As [`RootMotion::new`](crate::clip::RootMotion::new).
pub fn close_loop(rig: &Rig, clip: &Clip, up: Vec3) -> Result<Clip, Error> {
    let (duration, set) = (clip.duration(), extract(rig, clip, up)?.1);
    if duration == 0.0 {
        return Ok(clip.clone());
    }
    let mut travels = Vec::new();
    if let Some(set) = &set {
        for &node in &set.extractions[0].nodes {
            travels.push((node, local_travel(rig, clip, node, set.whole_loop(0), set.up)?));
        }
    }
    let closed = clip.tracks().iter().map(|track| {
        let travel = travels.iter().find(|travel| travel.0 == track.node());
        close_track(track, duration, travel.map_or(DAffine3::IDENTITY, |travel| travel.1))
    });
    let tracks = closed.collect::<Result<_, _>>()?;
    rebuilt(clip, tracks, (0.0, duration), |curve| close_curve(curve, duration))
}

/// `travel`, which is in the rig's space, in the space that the basis of `node` is in.
fn local_travel(
    rig: &Rig,
    clip: &Clip,
    node: NodeId,
    travel: RigidMotion,
    up: DVec3,
) -> Result<DAffine3, Error> {
    let basis = |node: NodeId, time: f32| -> Result<DAffine3, Error> {
        let mut basis = rig.rest(node)?;
        let channels = [Channel::Location, Channel::Rotation, Channel::Scale];
        for track in channels.iter().filter_map(|&channel| clip.track(node, channel)) {
            track.apply(time, &mut basis);
        }
        Ok(basis.to_affine().as_daffine3())
    };
    let (mut frame, mut below) = (rig.parent_inverse(node)?.as_daffine3(), node);
    while let Some(above) = rig.parent(below)? {
        frame = rig.parent_inverse(above)?.as_daffine3() * basis(above, 0.0)? * frame;
        below = above;
    }
    let undo = math::invert_affine(frame.as_affine3a()).map(|undo| undo.as_daffine3());
    let Ok(undo) = undo else { return Ok(DAffine3::IDENTITY) };
    let mut travel = DAffine3::from_rotation_translation(travel.rotation, travel.translation);
    // A root joint stays level, and its turn is meant however slight it is.
    let own_up = undo.transform_vector3(up).normalize().as_vec3();
    let tilts = clip.track(node, Channel::Rotation).is_some_and(|track| {
        let up_at =
            |&time: &f32| DQuat::from_vec4(track.value_at(time)).as_quat().inverse() * own_up;
        track.times().iter().any(|time| up_at(time).distance(up_at(&0.0)) > 1e-3)
    });
    let start = (frame * basis(node, 0.0)?).translation;
    if tilts && DQuat::from_mat3(&travel.matrix3).angle_between(DQuat::IDENTITY) < STRAIGHT {
        travel = DAffine3::from_translation(travel.transform_point3(start) - start);
    }
    let way = travel.transform_point3(start) - start;
    if tilts && way.dot(up).abs() < LEVEL * way.length() {
        travel.translation -= up * way.dot(up);
    }
    Ok(undo * travel * frame)
}

/// Differences between the values of a channel. Those of rotations are in the node's own axes.
#[derive(Clone, Copy)]
struct Space(Channel);

impl Space {
    fn between(self, from: DVec4, to: DVec4) -> DVec3 {
        if self.0 != Channel::Rotation {
            return (to - from).truncate();
        }
        let turn = DQuat::from_vec4(from).conjugate() * DQuat::from_vec4(to);
        if turn.w < 0.0 { -turn } else { turn }.to_scaled_axis()
    }

    fn moved(self, from: DVec4, by: DVec3) -> DVec4 {
        match self.0 {
            Channel::Rotation => (DQuat::from_vec4(from) * DQuat::from_scaled_axis(by)).into(),
            _ => from + by.extend(0.0),
        }
    }
}

/// `travel` takes the node from where it starts to where it should end.
fn close_track(track: &Track, duration: f32, travel: DAffine3) -> Result<Track, Error> {
    let (space, start) = (Space(track.channel()), track.value_at(0.0));
    let (goal, turn) = match track.channel() {
        Channel::Location => {
            (travel.transform_point3(start.truncate()).extend(0.0), travel.matrix3)
        }
        Channel::Rotation => {
            let turn = math::decompose(travel.as_affine3a()).transform.rotation.as_dquat();
            ((turn.normalize() * DQuat::from_vec4(start)).into(), DMat3::IDENTITY)
        }
        Channel::Scale => (start, DMat3::IDENTITY),
    };
    let steps = track.interpolation() == Interpolation::Step;
    let times = times_to_edit(track.times(), duration, !steps);
    let mut values = Vec::from_iter(times.iter().map(|&time| track.value_at(time)));
    let last = times.len() - 1;
    let gap = space.between(values[last], goal);
    let rounding = ROUNDING * start.length().max(goal.length());
    let is_closed = gap.length() <= rounding;
    if track.times().len() == 1 || (steps && is_closed) {
        return Ok(track.clone());
    }
    if steps {
        values[last] = goal;
        return sampled(track, Interpolation::Step, &times, values.into_iter());
    }
    for (value, &time) in values.iter_mut().zip(&times) {
        *value = space.moved(*value, gap * f64::from(time / duration));
    }

    let span = |key: usize| f64::from(times[key + 1]) - f64::from(times[key]);
    let speed = |key: usize| space.between(values[key], values[key + 1]) / span(key);
    let jump = turn * speed(0) - speed(last - 1);
    // Where the keys change speed as much beside the seam, the jump is only the motion's own curve.
    let beside = [1, 2, last.saturating_sub(2), last - 1].into_iter();
    let beside = beside.filter(|key| (1..last).contains(key));
    let natural = beside.map(|key| speed(key).distance(speed(key - 1))).fold(0.0, f64::max);
    let shorter = span(0).min(span(last - 1));
    if is_closed && jump.length() <= 1.5 * natural + rounding / shorter {
        return Ok(track.clone());
    }
    let longer = span(0).max(span(last - 1));
    let ease = EASE.max(3.0 * longer).min(f64::from(duration) / 2.0);
    if ease > 1.25 * longer {
        // Its slope over the span next to the seam is 1.
        let bump =
            |seconds: f64, span: f64| seconds * ((ease - seconds).max(0.0) / (ease - span)).powi(2);
        for (value, &time) in values.iter_mut().zip(&times) {
            let (since, until) = (f64::from(time), f64::from(duration) - f64::from(time));
            let after_seam = turn.transpose() * jump * bump(since, span(0));
            *value = space.moved(*value, -0.5 * (after_seam + jump * bump(until, span(last - 1))));
        }
    }
    values[last] = goal;
    sampled(track, Interpolation::Linear, &times, values.into_iter())
}

/// Morph weights and curves are closed in value.
fn close_curve(curve: &Curve, duration: f32) -> Result<Curve, Error> {
    if curve.sample(0.0).eq(curve.sample(duration)) {
        return Ok(curve.clone());
    }
    let steps = curve.interpolation() == Interpolation::Step;
    let times = times_to_edit(curve.times(), duration, !steps);
    let gaps = Vec::from_iter(curve.sample(0.0).zip(curve.sample(duration)).map(|(a, b)| a - b));
    let values = times.iter().flat_map(|&time| {
        let share = if steps { (time / duration).floor() } else { time / duration };
        curve.sample(time).zip(&gaps).map(move |(value, gap)| value + gap * share)
    });
    let how = if steps { Interpolation::Step } else { Interpolation::Linear };
    Curve::new(how, curve.width(), &times[..], Vec::from_iter(values))
}

/// The `keys` from 0 to `duration` and both those ends; if `densely`, with more in long spans.
fn times_to_edit(keys: &[f32], duration: f32, densely: bool) -> Vec<f32> {
    let inner = keys.iter().copied().filter(|&time| 0.0 < time && time < duration);
    let mut times = vec![0.0];
    for to in inner.chain([duration]) {
        let from = times[times.len() - 1];
        if densely && to - from > DENSE {
            let pieces = ((to - from) * RATE).round().min(MOST_PIECES);
            let shares = (1..pieces as u8).map(|piece| f32::from(piece) / pieces);
            times.extend(shares.map(|share| from + (to - from) * share).filter(|&time| time < to));
        }
        times.push(to);
    }
    times.dedup();
    times
}
