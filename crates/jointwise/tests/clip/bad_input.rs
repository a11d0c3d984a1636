//! What tracks, clips and layers refuse.

use jointwise::clip::Interpolation::{Cubic, Linear};
use jointwise::glam::{Quat, Vec3};
use jointwise::{Clip, ClipSet, Error, Layer, Poses, Track, Transform};

use crate::reference::*;

#[test]
fn bad_keys_are_named() {
    let node = chain(1, 1.0).1[0];
    let two = [Vec3::ZERO; 2];
    let refusals = [
        (Track::location(node, Linear, &[], &[]), "a track needs at least one key"),
        (
            Track::location(node, Linear, &[1.0, 1.0], &two),
            "key 1 at 1 s is not later than the key before it",
        ),
        (Track::location(node, Linear, &[0.0, f32::NAN], &two), "the time of key 1 is not finite"),
        (Track::location(node, Linear, &[-1.0, 1.0], &two), "the time of key 0 is below 0"),
        (Track::scale(node, Cubic, &[0.0, 1.0], &two), "expected 6 key values, but found 2"),
        (Track::scale(node, Linear, &[0.0], &[Vec3::NAN]), "the value of key 0 is not finite"),
        (
            Track::rotation(node, Linear, &[0.0], &[Quat::from_array([0.0; 4])]),
            "key 0 is a zero quaternion",
        ),
    ];
    for (result, message) in refusals {
        assert_eq!(result.unwrap_err().to_string(), message);
    }
    let track = Track::location(node, Linear, &[0.0, 1.0], &two).unwrap();
    let error = Clip::new("Walk", vec![track.clone(), track]).unwrap_err();
    assert_eq!(error.to_string(), "the clip `Walk` has two location tracks for node 0");
}

#[test]
fn a_bad_layer_names_its_instance_and_no_pose_changes() {
    let (rig, nodes) = chain(2, 1.0);
    let set = ClipSet::new(&rig, &[ramp(&nodes, Transform::IDENTITY)]).unwrap();
    let (mut poses, good) = (Poses::new(&rig, 2), Layer::new(0, 0.5));
    let refusals = [
        (Layer::new(1, 0.0), "the clip of the layer of instance 1 is 1, in a set of 1 clips"),
        (Layer::new(0, f32::INFINITY), "the time of the layer of instance 1 is not finite"),
        (
            good.with_weight(f32::NAN),
            "the weight of the layer of instance 1 must be between 0 and 1",
        ),
    ];
    for (bad, message) in refusals {
        assert_eq!(poses.run(set.play(&[good, bad])).unwrap_err().to_string(), message);
    }
    assert!(matches!(poses.run(set.play(&[good])), Err(Error::Length { .. })));
    assert_eq!(poses.basis(0, nodes[0]), rig.rest(nodes[0]));
}
