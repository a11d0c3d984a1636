//! `clip::edit`, against the reference's values.

use jointwise::clip::Interpolation::{self, Cubic, Linear, Step};
use jointwise::clip::{Channel, Curve, edit};
use jointwise::glam::{DAffine3, DMat3, DQuat, DVec3, Quat, Vec3};
use jointwise::{Clip, NodeId, Rig, Track, Transform};
use jointwise_testkit::Random;

use crate::reference::{chain, chain_worlds, random_clip, value};

const KINDS: [Interpolation; 3] = [Step, Linear, Cubic];

/// The furthest that a joint of a chain is apart in two clips, each at its own time.
fn apart(rig: &Rig, first: (&Clip, f32), second: (&Clip, f32)) -> f64 {
    let [first, second] = [first, second].map(|(clip, time)| chain_worlds(rig, clip, time));
    first.iter().zip(second).map(|(a, b)| a.translation.distance(b.translation)).fold(0.0, f64::max)
}

/// A rotation key for each of `frames` at 30 a second, and for the one after.
fn turning(node: NodeId, frames: u16, at: impl FnMut(u16) -> Quat) -> Track {
    let times = Vec::from_iter((0..=frames).map(|frame| f32::from(frame) / 30.0));
    Track::rotation(node, Linear, &times, &Vec::from_iter((0..=frames).map(at))).unwrap()
}

fn clip_of(tracks: impl IntoIterator<Item = Track>) -> Clip {
    Clip::new("clip", tracks.into_iter().collect()).unwrap()
}

#[test]
fn a_cut_plays_as_that_stretch_did() {
    let ((rig, nodes), mut random) = (chain(4, 0.3), Random::new(1));
    for round in 0..90 {
        let kind = KINDS[round % 3];
        let clip = random_clip(&mut random, &nodes, 0.3, &[kind]);
        let from = random.range(0.0, clip.duration());
        let to = random.range(from, clip.duration() + 0.2);
        let cut = edit::cut(&clip, from..to).unwrap();
        assert_eq!(cut.duration(), to - from);
        for _ in 0..20 {
            let time = random.range(0.0, to - from);
            let error = apart(&rig, (&cut, time), (&clip, from + time));
            // A rotation's spline is followed in pieces.
            assert!(error < if kind == Cubic { 5e-3 } else { 1e-4 }, "{error} in round {round}");
        }
    }
}

#[test]
fn a_cut_takes_its_events_curves_and_morph_weights_along() {
    let ramp = Curve::new(Linear, 1, [0.0, 4.0], [0.0, 1.0]).unwrap();
    let clip = clip_of([]).with_morphs(chain(1, 1.0).1[0], 0, ramp.clone()).unwrap();
    let clip = clip.with_curve("grip", ramp).unwrap().with_event("early", 0.5).unwrap();
    let cut = edit::cut(&clip.with_event("step", 1.5).unwrap(), 1.0..3.0).unwrap();
    assert_eq!(cut.events(), [("step".into(), 0.5)]);
    for curve in [&cut.curves()[0].1, &cut.morphs()[0].curve] {
        assert_eq!((curve.times(), curve.values()), (&[0.0, 2.0][..], &[0.25, 0.75][..]));
    }
}

#[test]
fn resampled_keys_lie_on_the_curves_and_show_their_rate() {
    let ((rig, nodes), mut random) = (chain(3, 0.3), Random::new(2));
    for rate in [24.0, 29.97, 30.0, 60.0, 120.0] {
        let clip = random_clip(&mut random, &nodes, 0.3, &KINDS);
        let dense = edit::resample(&clip, rate).unwrap();
        assert_eq!(dense.duration(), clip.duration());
        assert!((edit::frame_rate(&dense).unwrap() / rate - 1.0).abs() < 1e-4);
        for &time in dense.tracks()[0].times() {
            assert!(apart(&rig, (&dense, time), (&clip, time)) < 1e-5);
        }
    }
}

#[test]
fn reducing_keeps_any_clip_within_the_distance() {
    let ((rig, nodes), mut random) = (chain(5, 0.3), Random::new(3));
    let keys = |clip: &Clip| clip.tracks().iter().map(|it| it.times().len()).sum::<usize>();
    for round in 0..12 {
        let mut clip = random_clip(&mut random, &nodes, 0.3, &KINDS);
        if round % 2 == 0 {
            clip = edit::resample(&clip, 60.0).unwrap();
        }
        let distance = [1e-4, 1e-3, 0.02][round % 3];
        let reduced = edit::reduce(&rig, &clip, distance).unwrap();
        assert_eq!(reduced.duration(), clip.duration());
        assert!(round % 2 == 1 || 2 * keys(&reduced) < keys(&clip));
        for _ in 0..200 {
            let time = random.range(0.0, clip.duration());
            assert!(apart(&rig, (&reduced, time), (&clip, time)) <= f64::from(distance));
        }
    }
}

#[test]
fn small_errors_of_many_tracks_do_not_add_up_at_the_tip() {
    let (rig, nodes) = chain(11, 0.1);
    let wobble =
        |frame| Quat::from_rotation_z(0.05f32.to_radians() * (f32::from(frame) * 0.4).sin());
    let clip = clip_of(nodes[..10].iter().map(|&node| turning(node, 60, wobble)));
    // No keys at all would be too few.
    assert!(apart(&rig, (&clip, 0.0), (&clip, 4.0 / 30.0)) > 4e-3);
    let reduced = edit::reduce(&rig, &clip, 1e-3).unwrap();
    assert!(reduced.tracks().iter().all(|track| track.times().len() < 40));
    for time in (0..=480u16).map(|step| f32::from(step) / 240.0) {
        assert!(apart(&rig, (&reduced, time), (&clip, time)) <= 1e-3);
    }
}

#[test]
fn a_dropped_key_reverses_no_turn() {
    let (rig, nodes) = chain(2, 1.0);
    let turns = [0f32, 120.0, 240.0].map(|degrees| Quat::from_rotation_z(degrees.to_radians()));
    let clip = clip_of(Track::rotation(nodes[0], Linear, &[0.0, 1.0, 2.0], &turns));
    for clip in [edit::resample(&clip, 30.0).unwrap(), clip] {
        let reduced = edit::reduce(&rig, &clip, 0.01).unwrap();
        let middle = DQuat::from_vec4(value(&reduced.tracks()[0], 1.0));
        assert!(middle.angle_between(turns[1].as_dquat()) < 2e-3);
    }
}

#[test]
fn a_held_pose_stays_still_without_its_equal_keys() {
    let (rig, nodes) = chain(2, 1.0);
    // It eases into the hold, so the keys before that are nearly the same.
    let angle = |frame: u16| match f32::from(frame) {
        frame @ ..60.0 => (1.0 - frame / 60.0).powi(3),
        frame => ((frame - 70.0).max(0.0) / 30.0).powi(3),
    };
    let clip = clip_of([turning(nodes[0], 100, |frame| Quat::from_rotation_z(angle(frame)))]);
    let reduced = edit::reduce(&rig, &clip, 0.01).unwrap();
    assert!(reduced.tracks()[0].times().len() < 30);
    for frame in 60..=70u16 {
        assert!(apart(&rig, (&reduced, f32::from(frame) / 30.0), (&clip, 2.0)) < 1e-12);
    }
}

#[test]
fn a_cycle_is_found_between_other_motion_and_closed_in_pose_and_speed() {
    let (rig, nodes) = chain(5, 0.3);
    // A period of 37 frames that grows a little, after a start that never comes back.
    let swing = |joint: usize| {
        move |frame: u16| {
            let (frame, lag) = (f32::from(frame), joint as f32);
            let phase = std::f32::consts::TAU * frame / 37.0 + lag;
            let start = (1.0 - frame / 25.0).max(0.0).powi(2);
            Quat::from_rotation_x((0.5 + frame / 1500.0) * phase.sin() + start)
        }
    };
    let take = clip_of((1..4).map(|joint| turning(nodes[joint], 120, swing(joint))));
    let cycle = edit::find_cycle(&rig, &take, Vec3::Y).unwrap();
    assert!(cycle.repeats);
    let cycle = cycle.seconds;
    assert!(
        cycle.start > 0.6 && ((cycle.end - cycle.start) * 30.0 - 37.0).abs() < 0.01,
        "{cycle:?}"
    );

    let open = edit::cut(&take, cycle).unwrap();
    let (closed, end) = (edit::close_loop(&rig, &open, Vec3::Y).unwrap(), open.duration());
    assert!(apart(&rig, (&open, 0.0), (&open, end)) > 5e-3);
    assert!(apart(&rig, (&closed, 0.0), (&closed, end)) < 1e-6);
    for track in closed.tracks() {
        let angle = |time: f32| DQuat::from_vec4(value(track, time.into())).to_scaled_axis().x;
        let step = 1.0 / 30.0;
        assert!((angle(step) - angle(0.0) - (angle(end) - angle(end - step))).abs() < 1e-4);
    }
    assert!(
        (0..37u16)
            .map(|it| f32::from(it) / 30.0)
            .all(|time| { apart(&rig, (&closed, time), (&open, time)) < 0.06 })
    );
    assert_eq!(edit::find_cycle(&rig, &closed, Vec3::Y).unwrap().seconds, 0.0..end);
    assert_eq!(edit::close_loop(&rig, &closed, Vec3::Y).unwrap(), closed);
}

#[test]
fn a_frame_that_a_loop_has_twice_is_dropped_and_a_fall_is_no_cycle() {
    let (rig, nodes) = chain(3, 0.3);
    for (first, last) in [(1, 31), (0, 30)] {
        let phase = |frame: u16| std::f32::consts::TAU * f32::from(frame.clamp(first, last)) / 30.0;
        let walk = turning(nodes[1], 31, |frame| Quat::from_rotation_x(0.5 * phase(frame).sin()));
        let walk = clip_of([walk]);
        for walk in [edit::resample(&walk, 120.0).unwrap(), walk] {
            let cycle = edit::find_cycle(&rig, &walk, Vec3::Y).unwrap().seconds;
            let frames = [cycle.start, cycle.end].map(|time| (120.0 * time).round() as u16);
            assert_eq!(frames, [4 * first, 4 * last]);
        }
    }
    let fall = turning(nodes[1], 60, |frame| Quat::from_rotation_x(f32::from(frame) / 40.0));
    assert!(!edit::find_cycle(&rig, &clip_of([fall]), Vec3::Y).unwrap().repeats);
}

#[test]
fn a_mirrored_clip_is_the_mirror_image_whatever_the_joints_axes() {
    let mut random = Random::new(4);
    let flip = DAffine3::from_mat3(DMat3::from_diagonal(DVec3::new(-1.0, 1.0, 1.0)));
    for _ in 0..20 {
        // A trunk and two arms of three joints, which rest in symmetric places.
        let mut rig = Rig::new();
        let mut add = |rig: &mut Rig, above: Option<(NodeId, DAffine3)>, place: DVec3| {
            let world = DAffine3::from_rotation_translation(random.rotation().as_dquat(), place);
            let local = above.map_or(world, |above| above.1.inverse() * world);
            let (_, rotation, location) = local.as_affine3a().to_scale_rotation_translation();
            let rest = Transform { location, rotation, scale: Vec3::ONE };
            (rig.add(&format!("j{}", rig.len()), above.map(|it| it.0), rest).unwrap(), world)
        };
        let trunk = add(&mut rig, None, DVec3::Y);
        let [left, right] = [1.0, -1.0].map(|side| {
            let mut last = trunk;
            [(0.2, 1.4, 0.0), (0.5, 1.3, -0.1), (0.7, 1.2, 0.1)].map(|(x, y, z)| {
                last = add(&mut rig, Some(last), DVec3::new(side * x, y, z));
                last
            })
        });
        let nodes = Vec::from_iter(rig.nodes());
        let clip = random_clip(&mut random, &nodes, 0.3, &KINDS);
        let unscaled = clip.tracks().iter().filter(|track| track.channel() != Channel::Scale);
        let clip = clip_of(unscaled.cloned());
        let pairs = Vec::from_iter(left.iter().zip(&right).map(|(a, b)| (a.0, b.0)));
        let mirrored = edit::mirror(&rig, &clip, &pairs, Vec3::X, Vec3::ZERO).unwrap();

        // What a joint does to the skin that it carries.
        let skinning = |clip: &Clip, time: f32, (node, rest): (NodeId, DAffine3)| {
            let local = |node: NodeId| {
                let mut basis = rig.rest(node).unwrap();
                let own = clip.tracks().iter().filter(|track| track.node() == node);
                own.for_each(|track| track.apply(time, &mut basis));
                basis.to_affine().as_daffine3()
            };
            let upward = std::iter::successors(Some(node), |&it| rig.parent(it).unwrap());
            upward.fold(rest.inverse(), |below, node| local(node) * below)
        };
        let time = random.range(0.0, clip.duration());
        let partners = left.into_iter().zip(right).flat_map(|(a, b)| [(a, b), (b, a)]);
        for (own, other) in partners.chain([(trunk, trunk)]) {
            let image = flip * skinning(&clip, time, other) * flip;
            assert!(skinning(&mirrored, time, own).abs_diff_eq(image, 1e-4));
        }
    }
}

#[test]
fn edits_refuse_what_has_no_answer() {
    let (rig, nodes) = chain(2, 1.0);
    let clip = clip_of([turning(nodes[0], 30, |it| Quat::from_rotation_x(f32::from(it)))]);
    for (from, to) in [(-1.0, 1.0), (1.0, 0.5), (0.0, f32::INFINITY), (f32::NAN, 1.0)] {
        assert!(edit::cut(&clip, from..to).is_err());
    }
    assert!([0.0, f64::NAN, 1e12].iter().all(|&rate| edit::resample(&clip, rate).is_err()));
    assert!([0.0, f32::NAN].iter().all(|&length| edit::reduce(&rig, &clip, length).is_err()));
    assert!(edit::reduce(&Rig::new(), &clip, 1.0).is_err());
    assert!(edit::find_cycle(&rig, &clip, Vec3::ZERO).is_err());
    assert!(edit::mirror(&rig, &clip, &[], Vec3::ZERO, Vec3::ZERO).is_err());
    let twice = [(nodes[0], nodes[1]), (nodes[1], nodes[0])];
    assert!(edit::mirror(&rig, &clip, &twice, Vec3::X, Vec3::ZERO).is_err());
}
