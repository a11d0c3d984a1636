//! What of a figure's motion is travel, and what stays in its pose.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use jointwise::clip::Interpolation::Linear;
use jointwise::clip::{RigidMotion, RootMotion, RootMotionSet};
use jointwise::glam::{Affine3A, Quat, Vec3, vec3};
use jointwise::{Clip, ClipSet, Layer, NodeId, Poses, Rig, Track, Transform};
use jointwise_testkit::Random;

/// A root on the ground, hips 1 m over it, two feet and a head.
fn biped() -> Rig {
    let mut rig = Rig::new();
    let mut add = |name, parent, at| rig.add(name, parent, Transform::from_location(at)).unwrap();
    let root = add("root", None, Vec3::ZERO);
    let hips = add("hips", Some(root), Vec3::Y);
    add("left", Some(hips), vec3(0.1, -1.0, 0.0));
    add("right", Some(hips), vec3(-0.1, -1.0, 0.0));
    add("head", Some(hips), Vec3::Y * 0.7);
    rig
}

fn node(name: &str) -> NodeId {
    biped().find(name).unwrap()
}

/// Keys at 30 Hz for `joint`: its offset from rest, and its rotation.
fn keys(joint: &str, seconds: f32, at: impl Fn(f32) -> (Vec3, Quat)) -> Vec<Track> {
    let times: Vec<f32> =
        (0..=(seconds * 30.0).round() as u16).map(|it| f32::from(it) / 30.0).collect();
    let rest = biped().rest(node(joint)).unwrap().location;
    let (places, turns): (Vec<_>, Vec<_>) =
        times.iter().map(|&it| (rest + at(it).0, at(it).1)).unzip();
    vec![
        Track::location(node(joint), Linear, &times, &places).unwrap(),
        Track::rotation(node(joint), Linear, &times, &turns).unwrap(),
    ]
}

fn take(joint: &str, seconds: f32, at: impl Fn(f32) -> (Vec3, Quat)) -> Clip {
    Clip::new("take", keys(joint, seconds, at)).unwrap()
}

fn yaw(degrees: f32) -> Quat {
    Quat::from_rotation_y(degrees.to_radians())
}

/// From 0 to 1, eased, between two times.
fn ease(time: f32, from: f32, to: f32) -> f32 {
    let share = ((time - from) / (to - from)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}

/// The sway, surge, bob and yaw of a stride a second, about a place and a heading.
fn striding(time: f32, place: Vec3, heading: f32) -> (Vec3, Quat) {
    let wave = |cycles: f32| (TAU * cycles * time).sin();
    let sway = vec3(0.03 * wave(1.0), 0.02 * wave(2.0), 0.01 * wave(2.0));
    (place + yaw(heading) * sway, yaw(heading + 8.0 * (TAU * time).cos()))
}

struct Parted {
    motions: RootMotionSet,
    in_place: ClipSet,
}

/// Takes `clips` apart, and checks that the parts add up to them again.
fn parted(rig: &Rig, clips: &[Clip]) -> Parted {
    let (original, mut in_place) = (ClipSet::new(rig, clips).unwrap(), clips.to_vec());
    let motions = RootMotionSet::extract(rig, &mut in_place, Vec3::Y, |_| true).unwrap().unwrap();
    let parted = Parted { motions, in_place: ClipSet::new(rig, &in_place).unwrap() };
    for (index, step) in (0..clips.len()).flat_map(|it| (0..=23).map(move |step| (it, step))) {
        let time = clips[index].duration() * step as f32 / 23.0;
        let root = parted.motions.origin(index).then(parted.travel(index, time)).to_affine();
        let [whole, rest] = [&original, &parted.in_place].map(|it| last_node(rig, it, index, time));
        assert!((root * rest).abs_diff_eq(whole, 2e-3), "clip {index} at {time}");
    }
    parted
}

fn last_node(rig: &Rig, clips: &ClipSet, clip: usize, time: f32) -> Affine3A {
    let mut poses = Poses::new(rig, 1);
    poses.run(clips.play(&[Layer::new(clip, time)])).unwrap();
    poses.world(0, rig.nodes().last().unwrap()).unwrap()
}

impl Parted {
    fn travel(&self, clip: usize, time: f32) -> RigidMotion {
        self.motions.delta([(Layer::new(clip, 0.0), time.into())])
    }

    /// The root of `clip` is within `slack` metres of `place`, and 100 times as many degrees of `heading`.
    #[track_caller]
    fn assert_at(&self, clip: usize, time: f32, place: Vec3, heading: f32, slack: f32) {
        assert_near(self.travel(clip, time), place, heading, slack);
    }
}

#[track_caller]
fn assert_near(found: RigidMotion, place: Vec3, heading: f32, slack: f32) {
    let front = found.rotation.as_quat() * Vec3::Z;
    let miss = (front - yaw(heading) * Vec3::Z).length().to_degrees();
    let reached = found.translation.as_vec3();
    assert!(reached.distance(place) <= slack && miss <= 100.0 * slack, "{reached}, {miss}° off");
}

#[test]
fn a_turn_is_made_when_the_clip_makes_it_and_keeps_its_whole_angle() {
    for (joint, degrees) in
        ["root", "hips"].into_iter().flat_map(|it| [45.0, -90.0, 270.0, 720.0].map(|by| (it, by)))
    {
        let mut tracks = keys(joint, 2.0, |time| (Vec3::ZERO, yaw(degrees * ease(time, 0.0, 0.8))));
        tracks.remove(0);
        let turn = parted(&biped(), &[Clip::new("turn", tracks).unwrap()]);
        turn.assert_at(0, 0.2, Vec3::ZERO, degrees * ease(0.2, 0.0, 0.8), 1e-3);
        turn.assert_at(0, 1.0, Vec3::ZERO, degrees, 1e-3);
        let layer = Layer::new(0, 0.0).looping().with_weight(0.25);
        assert_near(turn.motions.delta([(layer, 5.0)]), Vec3::ZERO, degrees * 0.75, 1e-3);
    }
}

#[test]
fn sway_and_yaw_stay_in_the_pose_on_a_line_and_on_an_arc() {
    let round = |time: f32| Vec3::X * 2.0 - yaw(45.0 * time) * Vec3::X * 2.0;
    let walks = parted(
        &biped(),
        &[
            take("hips", 1.0, |time| striding(time, Vec3::Z * 1.2 * time, 0.0)),
            take("hips", 1.0, |time| striding(time, round(time), 45.0 * time)),
            take("hips", 4.0, |time| {
                (Vec3::X * 0.1 * (FRAC_PI_2 * time).sin(), yaw(25.0 * (PI * time).sin()))
            }),
        ],
    );
    // At keys: between them, the arc is a chord.
    for time in [0.1, 8.0 / 30.0, 0.5, 0.8] {
        walks.assert_at(0, time, Vec3::Z * 1.2 * time, 0.0, 1e-4);
        walks.assert_at(1, time, round(time), 45.0 * time, 1e-4);
        walks.assert_at(2, 4.0 * time, Vec3::ZERO, 0.0, 1e-4);
    }
}

#[test]
fn a_corner_goes_to_the_root_without_the_sway_on_either_side() {
    let path = |time: f32| vec3((time - 3.0).max(0.0), 0.0, time.min(3.0)) * 1.2;
    let heading = |time| 90.0 * ease(time, 2.7, 3.3);
    for facing in [0.0, 130.0] {
        let clip = take("hips", 6.0, |time| {
            striding(time, vec3(7.0, 0.0, 2.0) + yaw(facing) * path(time), facing + heading(time))
        });
        let corner = parted(&biped(), &[clip]);
        for time in [0.25, 0.75, 1.25, 1.5, 1.75, 4.25, 4.5, 4.75, 5.25] {
            corner.assert_at(0, time, path(time), heading(time), 0.015);
        }
        corner.assert_at(0, 3.0, path(3.0), 45.0, 0.09);
    }
}

#[test]
fn lunges_side_steps_starts_and_stops_go_to_the_root() {
    let paths: [fn(f32) -> Vec3; 5] = [
        |time| Vec3::Z * 0.6 * ease(time, 1.0, 1.3),
        |time| Vec3::X * 0.4 * ease(time, 0.0, 3.0),
        |time| Vec3::X * 0.5 * (ease(time, 0.2, 0.6) - ease(time, 2.0, 2.6)),
        |time| Vec3::Z * 1.5 * (time - 1.0).max(0.0),
        |time| Vec3::Z * (4.0 - (2.0 - time).max(0.0).powi(2)),
    ];
    let moves = parted(&biped(), &paths.map(|path| take("hips", 3.0, |it| (path(it), yaw(0.0)))));
    for (clip, path) in paths.iter().enumerate() {
        for time in (0..=30).map(|it| it as f32 / 10.0) {
            moves.assert_at(clip, time, path(time), 0.0, 0.02);
        }
    }
}

#[test]
fn a_root_joint_is_followed_exactly_beside_clips_that_travel_on_the_hips() {
    let slalom =
        |time: f32| (vec3(0.02 * (TAU * time).sin(), 0.0, time), yaw(5.0 * (TAU * time).sin()));
    let clips = [take("root", 1.0, slalom), take("hips", 1.0, slalom)];
    assert_eq!(
        clips.each_ref().map(|it| RootMotion::travelling_node(&biped(), it)),
        [Some(node("root")), Some(node("hips"))]
    );
    let both = parted(&biped(), &clips);
    assert_eq!(both.motions.node(), node("root"));
    both.assert_at(0, 0.2, slalom(0.2).0, 5.0 * (TAU * 0.2).sin(), 1e-5);
    both.assert_at(1, 0.2, Vec3::Z * 0.2, 0.0, 1e-5);
}

#[test]
fn a_take_from_elsewhere_starts_where_the_character_is() {
    for joint in ["root", "hips"] {
        for (start, facing) in [
            (vec3(5.0, 0.0, 5.0), 90.0),
            (Vec3::X * 3.0, -30.0),
            (Vec3::X, 15.0),
            (Vec3::X * 0.2, 0.0),
            (Vec3::ZERO, 45.0),
            (Vec3::ZERO, 180.0),
        ] {
            let clip = take(joint, 1.0, |time| (start + yaw(facing) * Vec3::Z * time, yaw(facing)));
            let walk = parted(&biped(), &[clip]);
            assert_near(walk.motions.origin(0), start, facing, 1e-4);
            walk.assert_at(0, 1.0, Vec3::Z, 0.0, 1e-4);
        }
    }
}

#[test]
fn a_strafe_or_a_stance_is_not_aimed_anew() {
    for joint in ["root", "hips"] {
        let turned = |by: &dyn Fn(f32) -> f32, speed: f32| {
            let body = keys(joint, 1.0, |time| (Vec3::X * speed * time, yaw(by(time))));
            let mut head = keys("head", 1.0, |time| (Vec3::ZERO, yaw(-by(time))));
            head.extend(keys("left", 1.0, |time| (Vec3::Z * by(time) / 100.0, yaw(0.0))));
            Clip::new("turned", [body, head].concat()).unwrap()
        };
        let clips = [turned(&|_| 85.0, 2.0), turned(&|_| 40.0, 0.0), turned(&|it| 40.0 * it, 0.0)];
        let stances = parted(&biped(), &clips);
        for (clip, metres) in [2.0, 0.0, 0.0].into_iter().enumerate() {
            assert_near(stances.motions.origin(clip), Vec3::ZERO, 0.0, 1e-5);
            stances.assert_at(clip, 1.0, Vec3::X * metres, 0.0, 1e-5);
        }
    }
}

#[test]
fn nor_is_a_lunge_from_a_stance_that_turns_the_head_too() {
    let lunge = parted(&biped(), &[take("hips", 1.0, |time| (Vec3::Z * time, yaw(40.0)))]);
    assert_near(lunge.motions.origin(0), Vec3::ZERO, 0.0, 1e-5);
    lunge.assert_at(0, 1.0, Vec3::Z, 0.0, 1e-5);
}

#[test]
fn the_leap_from_a_calibration_frame_is_no_travel() {
    let start = vec3(2.0, 0.0, 3.0);
    let body = keys("hips", 2.0, |time| match time {
        0.0 => (Vec3::ZERO, yaw(0.0)),
        _ => (start + Vec3::X * (time - 1.0 / 30.0), yaw(90.0)),
    });
    let stride = |time: f32| if time == 0.0 { Vec3::ZERO } else { Vec3::Z * 0.4 };
    let foot = keys("left", 2.0, |time| (stride(time), yaw(0.0)));
    let walk = parted(&biped(), &[Clip::new("capture", [body, foot].concat()).unwrap()]);
    assert_near(walk.motions.origin(0), start, 90.0, 1e-4);
    walk.assert_at(0, 2.0, Vec3::Z * (2.0 - 1.0 / 30.0), 0.0, 1e-4);
}

#[test]
fn a_short_way_is_travel_only_if_the_feet_come_along() {
    let shift = |hips: Vec3, feet: Vec3, head: Vec3| {
        let parts = [("hips", hips), ("left", feet), ("right", feet), ("head", head)];
        let tracks = parts.map(|(joint, way)| keys(joint, 1.0, |time| (way * time, yaw(0.0))));
        Clip::new("shift", tracks.concat()).unwrap()
    };
    let clips = [
        // A step that ends in a bow, a loop that fails to close, and one that ends too high.
        shift(Vec3::Z * 0.2, Vec3::ZERO, Vec3::Z * 0.4),
        shift(Vec3::X * 0.03, Vec3::X * -0.03, Vec3::ZERO),
        shift(Vec3::Y * 0.02, Vec3::ZERO, Vec3::ZERO),
    ];
    let shifts = parted(&biped(), &clips);
    for (clip, metres) in [0.2, 0.0, 0.0].into_iter().enumerate() {
        shifts.assert_at(clip, 1.0, Vec3::Z * metres, 0.0, 1e-5);
    }
}

#[test]
fn a_heading_that_is_held_is_a_turn_and_a_blow_is_none() {
    let round_for = |seconds: f32| {
        let there_and_back = |it| ease(it, 0.5, 0.7) - ease(it, 0.7 + seconds, 0.9 + seconds);
        take("hips", 3.0, |time| (Vec3::ZERO, yaw(100.0 * there_and_back(time))))
    };
    let turns = parted(&biped(), &[round_for(1.5), round_for(0.1)]);
    turns.assert_at(0, 1.5, Vec3::ZERO, 100.0, 1e-4);
    turns.assert_at(0, 3.0, Vec3::ZERO, 0.0, 1e-4);
    turns.assert_at(1, 0.75, Vec3::ZERO, 0.0, 1e-4);
}

#[test]
fn falls_rolls_and_getting_up_neither_turn_nor_climb() {
    let lying = |share: f32| {
        let twisted = Quat::from_rotation_x(-FRAC_PI_2 * share) * yaw(50.0 * share);
        (vec3(0.0, -0.85 * share, -0.8 * share), twisted)
    };
    let axis = vec3(1.0, 0.15, 0.1).normalize();
    let tumbles = parted(
        &biped(),
        &[
            take("hips", 1.0, lying),
            take("hips", 1.0, |time| lying(1.0 - time)),
            take("hips", 1.0, |time| {
                (Vec3::Z * 3.0 * ease(time, 0.0, 1.0), Quat::from_axis_angle(axis, TAU * time))
            }),
        ],
    );
    for (clip, time) in (0..3).flat_map(|clip| [0.3, 0.5, 0.7, 1.0].map(|time| (clip, time))) {
        let travel = tumbles.motions.origin(clip).then(tumbles.travel(clip, time));
        assert_near(travel, travel.translation.as_vec3().with_y(0.0), 0.0, 1e-4);
    }
}

#[test]
fn hips_without_legs_that_move_climb_stairs_but_not_out_of_a_crouch() {
    let mut legless = biped();
    ["left", "right"].into_iter().for_each(|foot| legless.remove(node(foot)).unwrap());
    // Where each starts and ends, and its climb.
    let cases = [
        (0.0, vec3(0.0, -0.5, 0.0), 0.0),
        (-0.5, vec3(0.0, -0.5, 1.0), 0.0),
        (0.0, vec3(0.0, -0.5, 1.0), 0.0),
        (-0.5, vec3(0.0, 0.0, 1.0), 0.0),
        (0.0, vec3(0.0, 0.36, 0.6), 0.36),
        (0.0, vec3(0.0, -0.36, 0.6), -0.36),
        (0.0, vec3(0.0, 1.0, 0.0), 1.0),
    ];
    let clips = cases
        .map(|(from, to, _)| take("hips", 1.0, |it| ((Vec3::Y * from).lerp(to, it), yaw(0.0))));
    for motions in [legless, biped()].map(|rig| parted(&rig, &clips)) {
        for (clip, (_, end, climb)) in cases.into_iter().enumerate() {
            motions.assert_at(clip, 1.0, end.with_y(climb), 0.0, 1e-5);
        }
    }
}

#[test]
fn a_ledge_is_climbed_when_the_hips_rise_and_a_jump_stays_in_the_pose() {
    let ledge = |time| vec3(0.0, ease(time, 2.0, 2.5), time);
    let leap = |time: f32| (vec3(0.0, time * (1.0 - time), time), yaw(0.0));
    let motions =
        parted(&biped(), &[take("hips", 3.0, |it| (ledge(it), yaw(0.0))), take("root", 1.0, leap)]);
    for time in [1.5, 2.2, 2.6] {
        motions.assert_at(0, time, ledge(time), 0.0, 1e-3);
    }
    motions.assert_at(1, 0.5, Vec3::Z * 0.5, 0.0, 1e-5);
}

#[test]
fn a_target_that_travels_beside_the_hips_is_put_in_place_with_them() {
    let mut rig = biped();
    let target = rig.add("target", Some(node("root")), Transform::IDENTITY).unwrap();
    let mut tracks = keys("hips", 1.0, |time| (Vec3::Z * time, yaw(0.0)));
    tracks.push(Track::location(target, Linear, &[0.0, 1.0], &[Vec3::ZERO, Vec3::Z]).unwrap());
    let clip = Clip::new("walk", tracks).unwrap().with_event("step", 0.5).unwrap();
    assert_eq!(parted(&rig, std::slice::from_ref(&clip)).motions.node(), node("root"));
    let motion = RootMotion::new(&rig, &clip, node("hips"), Vec3::Y).unwrap();
    assert_eq!(motion.in_place().events(), clip.events());
}

#[test]
fn steps_of_any_size_add_up_to_one_long_step() {
    let path =
        |time: f32| (vec3(time * time, 0.1 * time, time.sin()), yaw(200.0 * ease(time, 0.2, 0.9)));
    let motions = parted(&biped(), &[take("root", 1.3, path)]).motions;
    let step = |from: f32, to: f32| {
        motions.delta([(Layer::new(0, from).looping(), f64::from(to) - f64::from(from))])
    };
    let (mut random, mut time, mut walked) = (Random::new(1), 0.0, RigidMotion::IDENTITY);
    for _ in 0..200 {
        let next = time + random.range(-1.0, 1.4).powi(3);
        walked = walked.then(step(time, next));
        time = next;
    }
    assert!(walked.to_affine().abs_diff_eq(step(0.0, time).to_affine(), 1e-5));
    let (once, twice) = (step(0.0, 1.3), step(0.0, 2.6));
    assert!(once.then(once).to_affine().abs_diff_eq(twice.to_affine(), 1e-5));
}

#[test]
fn any_clip_adds_up_again() {
    let mut random = Random::new(2);
    for _ in 0..40 {
        let (pace, spin, start) =
            (random.vector(-2.0, 2.0), random.range(-200.0, 200.0), random.vector(-3.0, 3.0));
        let (lean, joint) = (random.rotation(), ["root", "hips"][random.below(2)]);
        let seconds = [0.0, 0.04, 0.5, 3.0][random.below(4)];
        let clip = take(joint, seconds, |time| {
            (start + pace * time.sin(), yaw(spin * time) * Quat::IDENTITY.slerp(lean, time / 3.0))
        });
        parted(&biped(), &[clip]);
    }
}
