//! Packed clips follow the exact curves.

use jointwise::clip::Interpolation::{self, Cubic, Linear, Step};
use jointwise::glam::{Quat, Vec3};
use jointwise::{Clip, ClipSet, Layer, NodeId, Poses, Rig, Track, Transform};
use jointwise_testkit::Random;

use crate::reference::*;

/// The worst distance of a joint from where it should be, as a share of the chain's length.
fn worst_miss(rig: &Rig, clips: &[Clip], set: &ClipSet, layers: &[Layer], length: f32) -> f64 {
    let mut poses = Poses::new(rig, layers.len());
    poses.run(set.play(layers)).unwrap();
    let mut worst = 0.0_f64;
    for (instance, layer) in layers.iter().enumerate() {
        for (node, exact) in rig.nodes().zip(chain_worlds(rig, &clips[layer.clip], layer.time)) {
            let miss = poses
                .world(instance, node)
                .unwrap()
                .translation
                .as_dvec3()
                .distance(exact.translation);
            assert!(miss.is_finite());
            worst = worst.max(miss / f64::from(length));
        }
    }
    worst
}

fn check_random_clips(kinds: &[Interpolation], bone: f32, tolerance: f64) {
    let (mut random, (rig, nodes)) = (Random::new(31), chain(12, bone));
    let clips: Vec<_> = (0..3).map(|_| random_clip(&mut random, &nodes, bone, kinds)).collect();
    let set = ClipSet::new(&rig, &clips).unwrap();
    let mut layers: Vec<_> =
        (0..150).map(|index| Layer::new(index % 3, random.range(-0.2, 3.0))).collect();
    // On keys and just before them, where a step must not come early or late.
    for &time in clips[0].tracks().iter().take(8).flat_map(Track::times) {
        layers.extend([Layer::new(0, time), Layer::new(0, time.next_down())]);
    }
    on_every_level(|| {
        for count in [1, 3, layers.len() - 1 + layers.len() % 2] {
            let miss = worst_miss(&rig, &clips, &set, &layers[..count], 12.0 * bone);
            assert!(miss < tolerance, "{miss} with {count} characters");
        }
    });
}

#[test]
fn step_and_linear_tracks_are_exact_at_any_size() {
    for bone in [1e-4, 1.0, 1e4] {
        check_random_clips(&[Step, Linear, Linear], bone, 1e-5);
    }
}

#[test]
fn cubic_tracks_stay_within_the_stated_bound_at_any_size() {
    for bone in [1e-4, 1e4] {
        check_random_clips(&[Cubic, Cubic, Linear, Step], bone, 2e-4);
    }
}

#[test]
fn a_clip_too_ragged_to_pack_plays_exactly_beside_one_that_is_packed() {
    let (mut random, (rig, nodes)) = (Random::new(32), chain(150, 1.0));
    let mut ragged = |&node: &NodeId| {
        let times: Vec<f32> = (0..200).map(|key| key as f32 + random.range(0.0, 0.9)).collect();
        let turns: Vec<_> =
            times.iter().map(|_| Quat::from_scaled_axis(random.vector(-0.1, 0.1))).collect();
        Track::rotation(node, Linear, &times, &turns).unwrap()
    };
    let ragged = Clip::new("ragged", nodes.iter().map(&mut ragged).collect()).unwrap();
    let bend = Transform {
        rotation: Quat::from_rotation_x(0.1),
        location: Vec3::Y,
        ..Transform::IDENTITY
    };
    let clips = [ragged, ramp(&nodes, bend)];
    let set = ClipSet::new(&rig, &clips).unwrap();
    // The ragged one keeps its keys, of 20 bytes each; rows would take 72 MB.
    assert!(set.clip_bytes(0).unwrap() < 150 * 200 * 21 && set.clip_bytes(1).unwrap() < 20_000);
    let layers: Vec<_> =
        (0..19).map(|index| Layer::new(index % 2, 0.4 + 9.7 * (index / 2) as f32)).collect();
    on_every_level(|| assert!(worst_miss(&rig, &clips, &set, &layers, 150.0) < 2e-5));
}

fn basis_at(track: impl Fn(NodeId) -> Track, layer: Layer) -> Transform {
    let (rig, nodes) = chain(1, 1.0);
    let set = ClipSet::new(&rig, &[Clip::new("", vec![track(nodes[0])]).unwrap()]).unwrap();
    let mut poses = Poses::new(&rig, 1);
    poses.run(set.play(&[layer])).unwrap();
    poses.basis(0, nodes[0]).unwrap()
}

#[test]
fn cubic_tangents_are_not_read_as_values() {
    let values = [Vec3::ZERO, Vec3::ONE, Vec3::ONE, Vec3::ZERO, Vec3::ONE, Vec3::ZERO];
    let track = |node| Track::scale(node, Cubic, &[0.0, 2.0], &values).unwrap();
    for (time, scale) in [(0.0, 1.0), (1.0, 1.25), (2.0, 1.0)] {
        assert!((basis_at(track, Layer::new(0, time)).scale.x - scale).abs() < 1e-6);
    }
}

#[test]
fn keys_of_opposite_sign_take_the_shorter_arc() {
    let keys = [Quat::IDENTITY, -Quat::from_rotation_y(3.0)];
    let track = |node| Track::rotation(node, Linear, &[0.0, 1.0], &keys).unwrap();
    let found = basis_at(track, Layer::new(0, 0.3)).rotation;
    assert!((found * Vec3::X).abs_diff_eq(Quat::from_rotation_y(0.9) * Vec3::X, 2e-6));
}

#[test]
fn looping_wraps_both_ways_and_holding_stays_at_the_ends() {
    let track =
        |node| Track::location(node, Linear, &[0.0, 2.0], &[Vec3::ZERO, Vec3::X * 2.0]).unwrap();
    for (time, looped, held) in [(-0.5, 1.5, 0.0), (2.0, 0.0, 2.0), (1000.25, 0.25, 2.0)] {
        assert_eq!(basis_at(track, Layer::new(0, time).looping()).location.x, looped);
        assert_eq!(basis_at(track, Layer::new(0, time)).location.x, held);
    }
    assert!(basis_at(track, Layer::new(0, f32::MAX).looping()).is_finite());
}

#[test]
fn a_clip_of_no_length_is_a_pose_and_may_hide_a_node() {
    let track = |node| Track::scale(node, Linear, &[0.0], &[Vec3::ZERO]).unwrap();
    let hidden = basis_at(track, Layer::new(0, 3.0).looping());
    assert_eq!(hidden, Transform { scale: Vec3::ZERO, ..Transform::from_location(Vec3::Y) });
}

#[test]
fn a_spline_through_the_zero_quaternion_stays_a_rotation() {
    let zero = Quat::from_array([0.0; 4]);
    let values = [zero, Quat::IDENTITY, zero, zero, -Quat::IDENTITY, zero];
    let track = |node| Track::rotation(node, Cubic, &[0.0, 1.0], &values).unwrap();
    assert!((basis_at(track, Layer::new(0, 0.5)).rotation.w.abs() - 1.0).abs() < 1e-6);
}
