//! One body, rigged twice: a retargeted clip has an exact answer.

use std::f32::consts::FRAC_PI_2;

use jointwise::glam::{Affine3A, Quat, Vec3};
use jointwise_testkit::Random;

use crate::body::{Body, Export, Pose, Style, assert_near, at, flailing, frames};

/// Any rest pose of the arms from a T to hanging, with bent elbows and spread legs on flat feet.
fn random_style(random: &mut Random) -> Style<'static> {
    let spread = random.range(0.0, 10.0);
    let rest = Pose::default()
        .both("Arm", Vec3::Z, random.range(-80.0, 0.0))
        .both("ForeArm", Vec3::Y, random.range(-40.0, 0.0))
        .both("UpLeg", Vec3::Z, spread)
        .both("Foot", Vec3::Z, -spread);
    let turn = Quat::from_rotation_x(if random.chance(0.3) { FRAC_PI_2 } else { 0.0 })
        * Quat::from_rotation_y(FRAC_PI_2 * random.below(4) as f32);
    let scale = Vec3::splat([0.01, 0.5, 1.0, 100.0][random.below(4)]);
    let placing = Affine3A::from_scale_rotation_translation(scale, turn, Vec3::ZERO);
    Style { rest, placing, axes: Some(random.bits()), ..Style::default() }
}

/// Joints are within 2 mm, and skin at 0.1 m from them within 5 mm.
#[track_caller]
fn assert_copies(target: &Export, source: &Export, random: &mut Random, case: &str) {
    let motion = flailing(random);
    for (found, time) in target.copying(source, &motion).iter().zip(frames()) {
        for (role, truth) in target.body.worlds(&motion(time)) {
            let what = format!("{case}: {role} at {time}");
            assert_near(at(found, &role), truth.translation.into(), 2e-3, &what);
            for skin in Vec3::AXES.map(|axis| 0.1 * axis) {
                let moved = found[&role].transform_point3(skin);
                assert_near(moved, truth.transform_point3(skin), 5e-3, &what);
            }
        }
    }
}

#[test]
fn rest_pose_axes_unit_up_and_facing_make_no_difference() {
    for seed in 0..24 {
        let random = &mut Random::new(seed);
        let [source, target] = [(); 2].map(|()| {
            let body = Body::usual().with_fingers([0, 3, 4][random.below(3)]);
            let body = if random.chance(0.5) { body.with_twist_bones() } else { body };
            Export::new(body, &random_style(random))
        });
        assert_copies(&target, &source, random, &format!("seed {seed}"));
    }
}

#[test]
fn a_twin_whose_names_are_numbers_is_found_by_its_form() {
    for seed in 0..24 {
        let random = &mut Random::new(seed);
        let body = Body::usual().with_fingers([0, 3][random.below(2)]);
        let body = if random.chance(0.5) { body.with_twist_bones() } else { body };
        let name = |role: &str| format!("joint{}", body.index(role) * 37 % 101);
        let target = Export::new(body.clone(), &Style { name: &name, ..random_style(random) });
        assert_copies(&target, &Export::plain(Body::usual()), random, &format!("seed {seed}"));
    }
}

#[test]
fn a_spine_with_more_joints_bends_as_the_source_does() {
    let long = Body::usual().split("Spine1", "SpineA").split("Spine2", "SpineB");
    let target = Export::plain(long.split("Head", "Neck1"));
    assert_copies(&target, &Export::plain(Body::usual()), &mut Random::new(1), "a long spine");
}

#[test]
fn a_capture_whose_rest_is_no_pose_is_read_from_its_motion() {
    // As in a BVH whose bones all lie along one axis.
    let rest = Pose::default().both("Shoulder", Vec3::Z, 90.0).both("UpLeg", Vec3::X, 180.0);
    let source = Export::new(Body::usual(), &Style { rest, ..Style::default() });
    let motion = |time: f32| {
        Pose::planted(&source.body, Vec3::new(0.0, -0.05 - 0.2 * time, 0.0))
            .both("Arm", Vec3::Z, -70.0 * time)
            .both("ForeArm", Vec3::Y, -50.0)
    };
    let target = Export::plain(Body::usual());
    for (found, time) in target.copying(&source, motion).iter().zip(frames()) {
        for (role, truth) in target.body.worlds(&motion(time)) {
            assert_near(at(found, &role), truth.translation.into(), 0.01, &role);
        }
    }
}

#[test]
fn legs_that_rest_turned_out_are_turned_back_whole() {
    let rest = Pose::default().both("UpLeg", Vec3::Y, 30.0);
    let target = Export::new(Body::usual(), &Style { rest, axes: Some(3), ..Style::default() });
    assert_copies(&target, &Export::plain(Body::usual()), &mut Random::new(1), "turned out");
}

#[test]
fn a_rest_in_mid_stride_leaves_the_head_upright_whatever_its_axes() {
    let turns = [("LeftUpLeg", -0.5), ("RightUpLeg", 0.35), ("RightLeg", 0.6)];
    let turns = turns.map(|(role, angle)| (role.into(), Quat::from_rotation_x(angle)));
    let rest = Pose { turns: turns.into(), ..Pose::default() };
    for seed in 0..24 {
        let style = Style { rest: rest.clone(), axes: Some(seed), ..Style::default() };
        let target = Export::new(Body::usual(), &style);
        let found = &target.copying(&Export::plain(Body::usual()), |_| Pose::default())[0];
        for role in ["Hips", "Neck", "Head"] {
            assert_near(found[role].transform_vector3(Vec3::Y), Vec3::Y, 0.01, role);
        }
    }
}
