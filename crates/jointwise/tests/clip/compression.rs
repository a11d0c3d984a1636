//! Clips packed to a tolerance, against forward kinematics in f64.

use std::f32::consts::TAU;

use jointwise::clip::Channel;
use jointwise::clip::Interpolation::{self, Cubic, Linear, Step};
use jointwise::glam::{Affine3A, Quat, Vec3};
use jointwise::{Clip, ClipSet, Layer, NodeId, Rig, Track, Transform};
use jointwise_testkit::Random;

use crate::reference::{chain, on_every_level, random_clip};
use crate::shells::{checked, distance, error_at, key_times, placed, played, shells};

fn clip_of(tracks: impl IntoIterator<Item = Result<Track, jointwise::Error>>) -> Clip {
    Clip::new("clip", tracks.into_iter().map(Result::unwrap).collect()).unwrap()
}

fn frames(count: usize) -> Vec<f32> {
    (0..count).map(|frame| frame as f32 / 30.0).collect()
}

/// Branches under a root of that `scale`, with parent inverses, and mirrored and uneven scales.
fn random_rig(random: &mut Random, scale: f32) -> (Rig, Vec<NodeId>) {
    let mut rig = Rig::new();
    let root = Transform { scale: Vec3::splat(scale), ..Transform::IDENTITY };
    let mut nodes = vec![rig.add("root", None, root).unwrap()];
    for _ in 0..4 + random.below(12) {
        let mut rest = Transform::from_location(random.direction() * 0.3 / scale);
        rest.rotation = random.rotation();
        if random.chance(0.3) {
            rest.scale =
                random.vector(0.6, 1.6) * Vec3::new([1.0, -1.0][random.below(2)], 1.0, 1.0);
        }
        let parent = nodes[nodes.len() - 1 - random.below(nodes.len().min(3))];
        nodes.push(rig.add("bone", Some(parent), rest).unwrap());
        if random.chance(0.3) {
            let inverse = Affine3A::from_scale(random.vector(0.6, 1.6))
                * Affine3A::from_rotation_translation(random.rotation(), rest.location);
            rig.set_parent_inverse(nodes[nodes.len() - 1], inverse).unwrap();
        }
    }
    (rig, nodes)
}

/// Every joint sways round its rest pose, and some also slide and swell.
fn swaying(random: &mut Random, rig: &Rig, times: &[f32]) -> Clip {
    let mut tracks = Vec::new();
    for node in rig.nodes() {
        let (rest, rates) = (rig.rest(node).unwrap(), random.vector(0.5, 9.0));
        let (phases, size) = (random.vector(0.0, TAU), random.range(0.0, 1.0).powi(3));
        let waves = || times.iter().map(|&time| (rates * time + phases).map(f32::sin) * size);
        let turns =
            Vec::from_iter(waves().map(|wave| rest.rotation * Quat::from_scaled_axis(wave)));
        tracks.push(Track::rotation(node, Linear, times, &turns));
        if random.chance(0.3) {
            let places = waves().map(|wave| rest.location + wave * 0.3 * rest.location.length());
            tracks.push(Track::location(node, Linear, times, &Vec::from_iter(places)));
        }
        if random.chance(0.2) {
            let scales = waves().map(|wave| rest.scale * (1.0 + 0.3 * wave));
            tracks.push(Track::scale(node, Linear, times, &Vec::from_iter(scales)));
        }
    }
    clip_of(tracks)
}

#[test]
fn every_shell_is_within_the_tolerance_at_every_key_and_close_between_keys() {
    on_every_level(|| {
        let mut random = Random::new(1);
        for round in 0..12 {
            let (rig, _) = random_rig(&mut random, [1.0, 0.01, 40.0][round % 3]);
            let sparse = Vec::from_iter(frames(5).iter().map(|time| time * 15.0));
            let clips =
                [swaying(&mut random, &rig, &frames(24)), swaying(&mut random, &rig, &sparse)];
            let tolerance = [5e-4, 2e-5, 1e-2, 1e-4][round % 4];
            let set = checked(&rig, &clips, tolerance);
            for (index, clip) in clips.iter().enumerate() {
                let times = [(); 12].map(|()| random.range(0.0, clip.duration()));
                let error = error_at(&rig, &set, (index, clip), &times);
                assert!(error <= 1.25 * f64::from(tolerance), "{error} of {tolerance}");
            }
        }
    });
}

#[test]
fn steps_splines_and_keys_at_any_times_are_within_the_tolerance() {
    let mut random = Random::new(2);
    for round in 0..40 {
        let (rig, nodes) = random_rig(&mut random, 1.0);
        let kinds = [&[Linear][..], &[Step], &[Cubic], &[Linear, Step, Cubic]][round % 4];
        let clips = [(); 2].map(|()| random_clip(&mut random, &nodes, 0.3, kinds));
        checked(&rig, &clips, [5e-4, 2e-5, 1e-2][round % 3]);
    }
}

#[test]
fn a_long_chain_whose_tracks_all_have_their_own_times_is_within_the_tolerance() {
    let (rig, nodes) = chain(300, 0.01);
    let mut random = Random::new(3);
    let clips = [clip_of(nodes.iter().map(|&node| {
        let times = [0.0, 1.0, 2.0, 3.0].map(|second| second + random.range(0.0, 0.9));
        let turns = times.map(|_| Quat::from_scaled_axis(random.vector(-0.05, 0.05)));
        Track::rotation(node, Linear, &times, &turns)
    }))];
    let set = ClipSet::with_tolerance(&rig, &clips, 5e-4).unwrap();
    let times = Vec::from_iter(key_times(&clips[0]).into_iter().step_by(29));
    assert!(error_at(&rig, &set, (0, &clips[0]), &times) <= 5e-4);
}

#[test]
fn small_errors_do_not_add_up_at_the_tip() {
    let (rig, nodes) = chain(11, 0.1);
    let times = frames(60);
    let wobble = |time: &f32| Quat::from_rotation_z(0.05f32.to_radians() * (TAU * time).sin());
    let turns = Vec::from_iter(times.iter().map(wobble));
    checked(
        &rig,
        &[clip_of(nodes.iter().map(|&node| Track::rotation(node, Linear, &times, &turns)))],
        1e-3,
    );
}

#[test]
fn a_finger_that_moves_alone_keeps_the_shells_of_its_figure() {
    let (mut rig, nodes) = chain(9, 0.2);
    let tip = rig.add("tip", Some(nodes[8]), Transform::from_location(Vec3::Y * 0.01)).unwrap();
    let mut tracks = swaying(&mut Random::new(7), &rig, &frames(60)).tracks().to_vec();
    tracks.retain(|track| [nodes[8], tip].contains(&track.node()));
    checked(&rig, &[clip_of(tracks.into_iter().map(Ok))], 5e-4);
}

#[test]
fn a_turn_keeps_its_direction() {
    let (rig, nodes) = chain(2, 1.0);
    for (degrees, axis) in
        [(120.0f32, Vec3::X), (179.999, Vec3::Z), (179.999, Vec3::new(0.6, 0.0, 0.8))]
    {
        let turned = |seconds: f32| Quat::from_axis_angle(axis, (degrees * seconds).to_radians());
        let times = [0.0, 1.0, 2.0];
        let set = checked(
            &rig,
            &[clip_of([Track::rotation(nodes[0], Linear, &times, &times.map(turned))])],
            1e-3,
        );
        for time in [0.5, 1.0, 1.5] {
            let found = played(&rig, &set, 0, time).basis(0, nodes[0]).unwrap().rotation;
            assert!((found * Vec3::Y).distance(turned(time) * Vec3::Y) <= 1e-3);
        }
    }
}

/// Tracks for all channels of `nodes`, each a function of the `progress` at a frame.
fn following(nodes: &[NodeId], kind: Interpolation, progress: &[f32]) -> Clip {
    fn keys<T: Copy>(kind: Interpolation, flat: T, values: impl Iterator<Item = T>) -> Vec<T> {
        values.flat_map(|it| if kind == Cubic { vec![flat, it, flat] } else { vec![it] }).collect()
    }
    let times = frames(progress.len());
    let vectors =
        || progress.iter().map(|&it| Vec3::new(0.31 + it, it * it, (3.0 * it).sin() - 0.2));
    let turns = keys(kind, Quat::from_array([0.0; 4]), vectors().map(Quat::from_scaled_axis));
    let places = keys(kind, Vec3::ZERO, vectors().map(|it| it * 0.1));
    let scales = keys(kind, Vec3::ZERO, vectors().map(|it| 1.0 + it * 0.1));
    clip_of(nodes.iter().flat_map(|&node| {
        [
            Track::location(node, kind, &times, &places),
            Track::rotation(node, kind, &times, &turns),
            Track::scale(node, kind, &times, &scales),
        ]
    }))
}

#[test]
fn a_held_pose_is_held_to_the_bit() {
    let (rig, nodes) = chain(4, 0.2);
    let progress = (0..90).map(|frame: i32| (frame.min(60) + (frame - 70).max(0)) as f32 / 60.0);
    for kind in [Linear, Step, Cubic] {
        let set =
            checked(&rig, &[following(&nodes, kind, &Vec::from_iter(progress.clone()))], 1e-3);
        let pose = |frame: usize| placed(&played(&rig, &set, 0, frames(90)[frame]));
        assert!((61..=70).all(|frame| pose(frame) == pose(60)));
        assert_ne!(pose(59), pose(60));
    }
}

#[test]
fn a_loop_still_closes() {
    let (rig, nodes) = chain(4, 0.2);
    let progress = Vec::from_iter((0..=37).map(|frame| (TAU * (frame % 37) as f32 / 37.0).sin()));
    for kind in [Linear, Step, Cubic] {
        let clips = [following(&nodes, kind, &progress)];
        let set = checked(&rig, &clips, 1e-3);
        let pose = |time| placed(&played(&rig, &set, 0, time));
        assert_eq!(pose(0.0), pose(clips[0].duration()));
    }
}

#[test]
fn a_step_comes_at_its_exact_time_and_a_scale_of_zero_stays_zero() {
    let (mut rig, nodes) = chain(3, 0.5);
    rig.set_rest(nodes[1], Transform { scale: Vec3::ZERO, ..rig.rest(nodes[1]).unwrap() }).unwrap();
    let times = [0.0, 0.123_456_7, 0.9, 1.000_000_1];
    let scales = [0.0, 1.0, 0.0, 0.7].map(Vec3::splat);
    let clip = clip_of([Track::scale(nodes[1], Step, &times, &scales)]);
    let set = ClipSet::with_tolerance(&rig, &[clip], 1e-3).unwrap();
    let scale = |time| played(&rig, &set, 0, time).basis(0, nodes[1]).unwrap().scale;
    for key in 1..4 {
        assert_eq!(scale(times[key].next_down()), scale(times[key - 1]));
        assert!(scale(times[key]).abs_diff_eq(scales[key], 1e-3));
    }
    assert_eq!([scale(0.0), scale(0.9)], [Vec3::ZERO; 2]);
}

#[test]
fn a_track_at_rest_still_covers_the_layer_under_it_and_no_track_does_not() {
    let (rig, nodes) = chain(2, 0.5);
    let to = |node, place| Track::location(node, Linear, &[0.0, 1.0], &[place; 2]);
    let clips = [
        clip_of([to(nodes[0], Vec3::X), to(nodes[1], Vec3::Z)]),
        clip_of([to(nodes[0], Vec3::Y * 0.5)]),
    ];
    let pose = |set: &ClipSet| {
        let mut poses = played(&rig, set, 0, 0.5);
        poses.run(set.blend(&[Layer::new(1, 0.5)])).unwrap();
        placed(&poses)
    };
    assert_eq!(pose(&checked(&rig, &clips, 1e-3)), pose(&ClipSet::new(&rig, &clips).unwrap()));
}

#[test]
fn blends_and_additive_layers_stay_close() {
    let mut random = Random::new(4);
    for _ in 0..12 {
        let (rig, _) = random_rig(&mut random, 1.0);
        let clips = [(); 2].map(|()| swaying(&mut random, &rig, &frames(30)));
        let sets = [ClipSet::new(&rig, &clips).unwrap(), checked(&rig, &clips, 5e-4)];
        for _ in 0..20 {
            let (time, upper) = (random.range(0.0, 1.0), Layer::new(1, random.range(0.0, 1.0)));
            let weight = random.range(0.0, 1.0);
            let error = |adds: bool| {
                let [right, found] = sets.each_ref().map(|set| {
                    let (mut poses, layers) =
                        (played(&rig, set, 0, time), [upper.with_weight(weight)]);
                    poses
                        .run(if adds { set.additive(&layers) } else { set.blend(&layers) })
                        .unwrap();
                    placed(&poses)
                });
                distance(&shells(&rig), &right, &found)
            };
            assert!(
                error(false) <= 5e-4 && error(true) <= 1e-3,
                "{} {}",
                error(false),
                error(true)
            );
        }
    }
}

#[test]
fn a_root_may_travel_far() {
    let (rig, nodes) = chain(5, 0.3);
    let times = frames(300);
    for far in [100.0, 1e4, 1e7] {
        let place =
            |&time: &f32| Vec3::new(far * time / 10.0, 1.0 + 0.05 * (9.0 * time).sin(), 0.0);
        let mut tracks = swaying(&mut Random::new(5), &rig, &times).tracks().to_vec();
        tracks.retain(|track| (track.node(), track.channel()) != (nodes[0], Channel::Location));
        let travel =
            Track::location(nodes[0], Linear, &times, &Vec::from_iter(times.iter().map(place)));
        checked(&rig, &[clip_of(tracks.into_iter().map(Ok).chain([travel]))], 5e-4);
    }
}

#[test]
fn any_tolerance_is_met_or_refused() {
    let (rig, _) = chain(6, 0.2);
    let clips = [swaying(&mut Random::new(6), &rig, &frames(40))];
    for tolerance in [1e-6, 1e-5, 1.0, 1e9, f32::MAX] {
        checked(&rig, &clips, tolerance);
    }
    let refusal =
        |tolerance| ClipSet::with_tolerance(&rig, &clips, tolerance).unwrap_err().to_string();
    for tolerance in [1e-10, f32::MIN_POSITIVE, 1e-44] {
        assert!(
            refusal(tolerance)
                .contains("too fine for 32-bit numbers: with exact keys, the clip `clip`")
        );
    }
    for tolerance in [0.0, -1.0, f32::NAN, f32::INFINITY] {
        assert_eq!(refusal(tolerance), "the tolerance must be finite, and above 0");
    }
}

#[test]
fn single_keys_and_empty_clips_pack() {
    assert!(ClipSet::with_tolerance(&Rig::new(), &[], 1e-3).unwrap().is_empty());
    assert_eq!(ClipSet::with_tolerance(&Rig::new(), &[clip_of([])], 1e-3).unwrap().len(), 1);
    let (rig, nodes) = chain(3, 0.5);
    let pose =
        clip_of([Track::rotation(nodes[0], Linear, &[2.5], &[Quat::from_rotation_x(1.0) * 3.0])]);
    checked(&rig, &[clip_of([]).with_duration(3.0).unwrap(), pose.clone()], 1e-3);
    assert!(ClipSet::with_tolerance(&Rig::new(), &[pose], 1e-3).is_err());
}
