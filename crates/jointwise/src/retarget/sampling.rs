//! A clip's poses in model space, and the times at which they are taken.

use glam::{Affine3A, Quat, Vec3};

use super::Skeleton;
use super::skeleton::{Joint, Pose};
use crate::clip::{Channel, Interpolation};
use crate::{Clip, Error, Track, Transform};

/// Keys that are further apart than this, in seconds, get samples between them.
const SPARSE: f32 = 1.0 / 23.0;
const SAMPLE_RATE: f32 = 60.0;
const MOST_BETWEEN_KEYS: f32 = 240.0;
/// Keys of different tracks that are closer than this, in seconds, share a sample.
const SAME_TIME: f32 = 1.0 / 1000.0;
/// Fewer joints than this may well be keyed onto their parents.
const FEWEST_COLLAPSED: usize = 8;
/// Samples times joints.
const MOST_KEYS: usize = 1 << 26;

pub(super) struct Sampler<'a> {
    skeleton: &'a Skeleton,
    /// By joint, those that vary.
    tracks: Vec<[Option<&'a Track>; 3]>,
    /// By joint, what its location keys count from.
    origins: Vec<Vec3>,
    pub bases: Vec<Transform>,
    pub worlds: Pose,
}

impl<'a> Sampler<'a> {
    pub(super) fn new(skeleton: &'a Skeleton, clip: &'a Clip) -> Self {
        let are_offsets = collapses(skeleton, clip);
        let (mut tracks, mut origins, mut bases) = (Vec::new(), Vec::new(), Vec::new());
        for joint in &skeleton.joints {
            let own = [Channel::Location, Channel::Rotation, Channel::Scale]
                .map(|channel| clip.track(joint.node, channel));
            let origin = if are_offsets { joint.basis.location } else { Vec3::ZERO };
            let mut basis = joint.basis;
            own.iter().flatten().for_each(|track| apply(track, 0, 0.0, origin, &mut basis));
            tracks.push(own.map(|track| track.filter(|it| varies(it))));
            origins.push(origin);
            bases.push(basis);
        }
        Self { skeleton, tracks, origins, bases, worlds: skeleton.rest.clone() }
    }

    /// The pose at `time`, under `root`. Where that is the time of key number `key`, no search is
    /// needed.
    pub(super) fn pose(&mut self, root: Affine3A, key: usize, time: f32) -> &[Affine3A] {
        for (index, joint) in self.skeleton.joints.iter().enumerate() {
            let basis = &mut self.bases[index];
            for track in self.tracks[index].iter().flatten() {
                apply(track, key, time, self.origins[index], basis);
            }
            // A joint that is scaled away still has a rotation to pass on.
            if basis.scale.abs().min_element() < 1e-4 * joint.basis.scale.abs().min_element() {
                basis.scale = joint.basis.scale;
            }
            let above = joint.parent.map_or(root, |parent| self.worlds[parent]);
            self.worlds[index] = above * (joint.parent_inverse * basis.to_affine());
        }
        &self.worlds
    }
}

/// Whether `clip`'s location keys take most bones' lengths away. MakeHuman writes such keys, and
/// means them as offsets from the rest.
fn collapses(skeleton: &Skeleton, clip: &Clip) -> bool {
    let bones = skeleton.joints.iter().filter(|it| it.parent.is_some());
    let bones = Vec::from_iter(bones.filter(|it| it.basis.location != Vec3::ZERO));
    let is_lost = |joint: &&&Joint| {
        let small = 0.01 * f64::from(joint.basis.location.length());
        clip.track(joint.node, Channel::Location)
            .is_some_and(|track| track.control_points().all(|key| key.truncate().length() < small))
    };
    let lost = bones.iter().filter(is_lost).count();
    lost >= FEWEST_COLLAPSED && 2 * lost > bones.len()
}

fn apply(track: &Track, key: usize, time: f32, origin: Vec3, basis: &mut Transform) {
    let is_on_key =
        track.times().get(key) == Some(&time) && track.interpolation() != Interpolation::Cubic;
    match (track.channel(), is_on_key.then(|| track.values()[key])) {
        (Channel::Location, Some(value)) => basis.location = value.truncate(),
        (Channel::Scale, Some(value)) => basis.scale = value.truncate(),
        // One step of Newton's method makes a key that is nearly of unit length so.
        (Channel::Rotation, Some(value)) if value.is_normalized() => {
            basis.rotation = Quat::from_vec4(value * (1.5 - 0.5 * value.length_squared()));
        }
        _ => track.apply(time, basis),
    }
    if track.channel() == Channel::Location {
        basis.location += origin;
    }
}

/// Whether `track` changes over time.
pub(super) fn varies(track: &Track) -> bool {
    if track.interpolation() != Interpolation::Cubic {
        return track.values().array_windows().any(|[from, to]| from != to);
    }
    let first = track.control_points().next();
    track.control_points().any(|point| Some(point) != first)
}

/// The clip's own key times, with more where those are sparse, for a result of `joints` joints.
pub(super) fn sample_times(clip: &Clip, joints: usize) -> Result<Vec<f32>, Error> {
    let (mut keys, mut steps) = (vec![0.0, clip.duration()], Vec::new());
    let mut last: &[f32] = &[];
    for track in clip.tracks().iter().filter(|track| varies(track)) {
        if track.interpolation() == Interpolation::Step {
            let changes = track.values().array_windows().zip(&track.times()[1..]);
            let times = changes.filter(|([from, to], _)| from != to).map(|(_, &time)| time);
            steps.extend(times.flat_map(|time| [time.next_down(), time]));
        } else if track.times() != last {
            last = track.times();
            keys.extend(last);
        }
    }
    keys.retain(|&time| time <= clip.duration());
    keys.sort_by(f32::total_cmp);
    keys.dedup_by(|later, earlier| *later - *earlier < SAME_TIME && *later < clip.duration());
    let most = MOST_KEYS / joints.max(1);
    let mut times = steps;
    for &[from, to] in keys.array_windows() {
        let pieces = if to - from > SPARSE { ((to - from) * SAMPLE_RATE).round() } else { 1.0 };
        let pieces = pieces.min(MOST_BETWEEN_KEYS);
        times.extend((0..pieces as u16).map(|it| from + (to - from) * (f32::from(it) / pieces)));
        if times.len() > most {
            return Err(Error::TooMany { what: "keys in a retargeted clip", limit: MOST_KEYS });
        }
    }
    times.push(clip.duration());
    times.retain(|time| (0.0..=clip.duration()).contains(time));
    times.sort_by(f32::total_cmp);
    times.dedup();
    Ok(times)
}
