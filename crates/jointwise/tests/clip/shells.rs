//! How far a set plays from its source, on a shell round each joint, by forward kinematics in f64.

use jointwise::clip::Channel;
use jointwise::glam::{DAffine3, DQuat, DVec3};
use jointwise::{Clip, ClipSet, Layer, NodeId, Poses, Rig, Track, Transform};

use crate::reference::value;

/// The world matrices, by index, of the bases that `clip` gives at `time`, or else `basis_of`.
fn worlds(
    rig: &Rig,
    clip: Option<(&Clip, f32)>,
    basis_of: impl Fn(NodeId) -> Transform,
) -> Vec<DAffine3> {
    let parts = |node| {
        let basis = basis_of(node);
        (basis.scale.as_dvec3(), basis.rotation.as_dquat(), basis.location.as_dvec3())
    };
    let mut nodes: Vec<_> = rig.nodes().collect();
    nodes.sort();
    let mut bases: Vec<_> = nodes.into_iter().map(parts).collect();
    if let Some((clip, time)) = clip {
        for track in clip.tracks() {
            let (basis, value) = (&mut bases[track.node().index()], value(track, time.into()));
            match track.channel() {
                Channel::Location => basis.2 = value.truncate(),
                Channel::Rotation => basis.1 = DQuat::from_vec4(value.normalize()),
                Channel::Scale => basis.0 = value.truncate(),
            }
        }
    }
    let mut worlds = vec![DAffine3::IDENTITY; bases.len()];
    for node in rig.nodes() {
        let (scale, rotation, location) = bases[node.index()];
        let parent = rig.parent(node).unwrap().map_or(DAffine3::IDENTITY, |it| worlds[it.index()]);
        worlds[node.index()] = parent
            * rig.parent_inverse(node).unwrap().as_daffine3()
            * DAffine3::from_scale_rotation_translation(scale, rotation, location);
    }
    worlds
}

pub fn played(rig: &Rig, set: &ClipSet, clip: usize, time: f32) -> Poses {
    let mut poses = Poses::new(rig, 1);
    poses.run(set.play(&[Layer::new(clip, time)])).unwrap();
    poses
}

pub fn placed(poses: &Poses) -> Vec<DAffine3> {
    worlds(poses.rig(), None, |node| poses.basis(0, node).unwrap())
}

/// For each joint, the radius in its own space that is a sixteenth of the rig's size at rest.
pub fn shells(rig: &Rig) -> Vec<f64> {
    let rest = placed(&Poses::new(rig, 1));
    let low = rest.iter().fold(DVec3::MAX, |low, world| low.min(world.translation));
    let high = rest.iter().fold(DVec3::MIN, |high, world| high.max(world.translation));
    let scale =
        |world: &DAffine3| (0..3).map(|axis| world.matrix3.col(axis).length()).fold(0.0, f64::max);
    rest.iter().map(|world| (high - low).max_element() / 16.0 / scale(world)).collect()
}

/// The furthest that a joint, or one of 26 points of its shell, is from its twin.
pub fn distance(shells: &[f64], right: &[DAffine3], found: &[DAffine3]) -> f64 {
    let mut worst: f64 = 0.0;
    for ((radius, right), found) in shells.iter().zip(right).zip(found) {
        for at in 0..27 {
            let direction =
                DVec3::from([at % 3, at / 3 % 3, at / 9].map(|part| f64::from(part - 1)));
            let point = direction.normalize_or_zero() * *radius;
            let distance = right.transform_point3(point).distance(found.transform_point3(point));
            assert!(distance.is_finite());
            worst = worst.max(distance);
        }
    }
    worst
}

pub fn key_times(clip: &Clip) -> Vec<f32> {
    let mut times: Vec<f32> = clip.tracks().iter().flat_map(Track::times).copied().collect();
    times.sort_by(f32::total_cmp);
    times.dedup();
    times
}

pub fn error_at(rig: &Rig, set: &ClipSet, (index, clip): (usize, &Clip), times: &[f32]) -> f64 {
    let shells = shells(rig);
    let at = |&time: &f32| {
        let right = worlds(rig, Some((clip, time)), |node| rig.rest(node).unwrap());
        distance(&shells, &right, &placed(&played(rig, set, index, time)))
    };
    times.iter().map(at).fold(0.0, f64::max)
}

/// Packs `clips`, and checks them at every key.
pub fn checked(rig: &Rig, clips: &[Clip], tolerance: f32) -> ClipSet {
    let set = ClipSet::with_tolerance(rig, clips, tolerance).unwrap();
    for (index, clip) in clips.iter().enumerate() {
        assert_eq!(set.duration(index), Some(clip.duration()));
        let error = error_at(rig, &set, (index, clip), &key_times(clip));
        assert!(error <= f64::from(tolerance), "{error} of {tolerance}");
    }
    set
}
