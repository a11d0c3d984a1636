//! Root motion, against distances in closed form.

use jointwise::clip::Interpolation::Linear;
use jointwise::crowd::{LayerDescription, RootMotionMode};
use jointwise::glam::{Affine3A, Quat, Vec3, vec3};
use jointwise::{CharacterId, Clip, Crowd, Layer, Track};

use crate::figure::*;

fn walker(mode: RootMotionMode, root: Affine3A, clip: Layer) -> (Crowd, CharacterId) {
    let mut figure = bare();
    figure.root_motion = mode;
    figure.layers.push(LayerDescription::new("upper").with_mask("chest", 1.0));
    figure.layers.push(LayerDescription::new("whole"));
    let mut crowd = crowd_of(figure);
    let id = crowd.spawn(root).unwrap();
    crowd.play(id, BASE, clip).unwrap();
    (crowd, id)
}

fn root_after(crowd: &mut Crowd, id: CharacterId, seconds: f32, frames: usize) -> Vec3 {
    (0..frames).for_each(|_| crowd.update(seconds / frames as f32).unwrap());
    crowd.root(id).unwrap().translation.into()
}

#[test]
fn travel_adds_up_over_loops_in_the_roots_frame() {
    let turn = Quat::from_rotation_y(std::f32::consts::FRAC_PI_2);
    let root = Affine3A::from_scale_rotation_translation(Vec3::splat(2.0), turn, Vec3::Z);
    let (mut crowd, id) = walker(RootMotionMode::Move, root, WALK);
    assert_near(root_after(&mut crowd, id, 10.5, 630), vec3(21.0, 0.0, 1.0), 1e-4);
    assert_near(position(&crowd, id, "hips"), vec3(21.0, 1.8, 1.0), 1e-4);

    crowd.teleport(id, at(0.0, 0.0, 0.0)).unwrap();
    crowd.set_speed(id, BASE, -0.5).unwrap();
    assert_near(root_after(&mut crowd, id, 7.0, 1), vec3(0.0, 0.0, -3.5), 1e-5);
}

#[test]
fn small_steps_far_from_the_origin_are_not_lost() {
    let (mut crowd, id) = walker(RootMotionMode::Move, at(0.0, 0.0, 20_000.0), WALK);
    crowd.set_speed(id, BASE, 0.03).unwrap();
    assert_near(root_after(&mut crowd, id, 10.0, 600), vec3(0.0, 0.0, 20_000.3), 2e-3);
}

#[test]
fn a_clip_that_does_not_loop_stops_at_both_ends() {
    let (mut crowd, id) = walker(RootMotionMode::Move, at(0.0, 0.0, 0.0), Layer::new(2, 0.0));
    assert_near(root_after(&mut crowd, id, 2.0, 77), Vec3::Z * 3.0, 1e-4);
    crowd.set_speed(id, BASE, -1.0).unwrap();
    assert_near(root_after(&mut crowd, id, 0.5, 2), Vec3::Z * 1.5, 1e-4);
    assert_near(root_after(&mut crowd, id, 2.0, 77), Vec3::ZERO, 1e-4);
}

#[test]
fn a_fade_goes_as_far_at_any_frame_rate() {
    for frames in [1, 2, 3, 7, 30, 144] {
        let (mut crowd, id) = walker(RootMotionMode::Move, at(0.0, 0.0, 0.0), WALK);
        crowd.fade_to(id, BASE, RUN, 0.5).unwrap();
        assert_near(root_after(&mut crowd, id, 1.0, frames), Vec3::Z * (1.0 + 1.5), 1e-4);
    }
}

#[test]
fn so_does_one_that_was_interrupted() {
    let distance = |frames| {
        let (mut crowd, id) = walker(RootMotionMode::Move, at(0.0, 0.0, 0.0), WALK);
        crowd.fade_to(id, BASE, RUN, 1.0).unwrap();
        crowd.update(0.25).unwrap();
        crowd.fade_to(id, BASE, IDLE, 0.625).unwrap();
        root_after(&mut crowd, id, 1.0, frames)
    };
    // From 1 to 1.5 m/s in 0.25 s; evenly to rest in 0.625 s.
    for frames in [1, 3, 144] {
        assert_near(distance(frames), Vec3::Z * (0.3125 + 0.46875), 1e-4);
    }
}

#[test]
fn the_root_climbs_with_the_feet_and_not_with_a_change_of_posture() {
    // The hips' rise, their pitch at each end, and the root's climb. Standing, the ankles are 0.8
    // under the hips; lying, the knees are 0.2 under them.
    const LYING: f32 = std::f32::consts::FRAC_PI_2;
    let cases = [
        ("a fall", -0.65, [0.0, LYING], 0.0),
        ("getting up", 0.6, [LYING, 0.0], 0.0),
        ("a slight bow", -0.02, [0.0, 0.3], 0.0),
        ("a gentle ramp", 0.03, [0.0, 0.0], 0.03),
        ("a stair", 0.2, [0.0, 0.0], 0.2),
        ("a drop", -2.0, [0.0, 0.0], -2.0),
        ("a fall from a ledge", -2.6, [0.0, LYING], -2.0),
    ];
    for (name, rise, pitches, climb) in cases {
        let mut figure = bare();
        let hips = figure.rig.find("hips").unwrap();
        let path = [Vec3::Y * 0.9, vec3(0.0, 0.9 + rise, 1.0)];
        let pitches = pitches.map(Quat::from_rotation_x);
        let tracks = vec![
            Track::location(hips, Linear, &[0.0, 1.0], &path).unwrap(),
            Track::rotation(hips, Linear, &[0.0, 1.0], &pitches).unwrap(),
        ];
        figure.clips.push(Clip::new(name, tracks).unwrap());
        figure.root_motion = RootMotionMode::Move;
        let mut crowd = crowd_of(figure);
        let id = crowd.spawn(Affine3A::IDENTITY).unwrap();
        crowd.play(id, BASE, Layer::new(3, 0.0)).unwrap();
        assert_near(root_after(&mut crowd, id, 1.0, 8), vec3(0.0, climb, 1.0), 1e-5);
        assert_near(position(&crowd, id, "hips"), path[1], 1e-5);
        crowd.play(id, BASE, IDLE).unwrap();
        crowd.update(STEP).unwrap();
        assert_near(position(&crowd, id, "hips"), vec3(0.0, 0.9 + climb, 1.0), 1e-5);
    }
}

#[test]
fn a_run_that_ends_in_the_air_does_not_take_off() {
    let mut figure = bare();
    let [hips, knee] = ["hips", "left knee"].map(|name| figure.rig.find(name).unwrap());
    let bounds = [vec3(0.0, 0.9, 0.0), vec3(0.0, 0.9, 1.5), vec3(0.0, 1.1, 2.0)];
    let bends = [0.0, 0.5].map(Quat::from_rotation_x);
    let tracks = vec![
        Track::location(hips, Linear, &[0.0, 0.75, 1.0], &bounds).unwrap(),
        Track::rotation(knee, Linear, &[0.75, 1.0], &bends).unwrap(),
    ];
    figure.clips.push(Clip::new("bound", tracks).unwrap());
    figure.root_motion = RootMotionMode::Move;
    let mut crowd = crowd_of(figure);
    let id = crowd.spawn(Affine3A::IDENTITY).unwrap();
    crowd.play(id, BASE, Layer::new(3, 0.0).looping()).unwrap();
    assert_near(root_after(&mut crowd, id, 30.0, 60), Vec3::Z * 60.0, 1e-4);
}

#[test]
fn a_layer_drives_by_its_weight_unless_its_mask_hides_the_hips() {
    for (layer, metres) in [("upper", 1.0), ("whole", 1.5)] {
        let (mut crowd, id) = walker(RootMotionMode::Move, at(0.0, 0.0, 0.0), WALK);
        let layer = crowd.character().layer(layer).unwrap();
        crowd.play(id, layer, RUN).unwrap();
        crowd.set_weight(id, layer, 0.25).unwrap();
        assert_near(root_after(&mut crowd, id, 1.0, 10), Vec3::Z * metres, 1e-5);
    }
}

#[test]
fn reported_travel_is_the_games_to_apply() {
    let (mut crowd, id) = walker(RootMotionMode::Report, at(0.0, 0.0, 0.0), RUN);
    assert_eq!(root_after(&mut crowd, id, 0.25, 1), Vec3::ZERO);
    assert!(crowd.travel(id).unwrap().abs_diff_eq(at(0.0, 0.0, 0.75), 1e-6));
    assert_near(position(&crowd, id, "hips"), Vec3::Y * 0.9, 1e-6);
}
