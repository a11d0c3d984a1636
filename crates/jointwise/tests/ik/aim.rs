//! Aiming.

use std::f32::consts::TAU;

use jointwise::glam::{Quat, Vec3};
use jointwise::ik::{Aim, Report};
use jointwise::{Goal, Poses, Transform};
use jointwise_testkit::Random;

use crate::common::*;
use crate::motion::largest_jump;

/// Three joints up y, to a head that looks along z.
fn spine(base: Transform) -> (Arm, Aim) {
    let bone = Transform::from_location(Vec3::Y * 0.2);
    let arm = Arm::new(base, &[Transform::IDENTITY, bone, bone]);
    let aim = Aim::new(&arm.rig, arm.root(), arm.tip(), Vec3::Z).unwrap();
    (arm, aim)
}

fn solve(arm: &Arm, aim: &Aim, goals: &[Goal]) -> (Poses, Vec<Report>) {
    let mut poses = Poses::new(&arm.rig, goals.len());
    let mut reports = vec![Report::default(); goals.len()];
    poses.run(aim.solve(goals, &mut reports)).unwrap();
    (poses, reports)
}

fn angle_off(poses: &Poses, index: usize, arm: &Arm, target: Vec3) -> f32 {
    let head = world(poses, index, arm.tip());
    let (ray, toward) = (head.matrix3.z_axis, target.as_dvec3() - head.translation);
    ray.cross(toward).length().atan2(ray.dot(toward)) as f32
}

#[test]
fn the_axis_points_at_the_target_under_any_ancestor() {
    let mut random = Random::new(1);
    on_every_level(|| {
        for scale in [Vec3::ONE, Vec3::splat(1e-6), Vec3::splat(1e6), Vec3::new(-2.0, 1.0, 0.5)] {
            let (arm, aim) = spine(scaled(scale));
            let mut targets: Vec<_> =
                (0..CROWD).map(|_| random.direction() * random.range(0.1, 5.0)).collect();
            targets.extend([Vec3::new(0.0, 0.4, -3.0), Vec3::Y * 3.0, Vec3::ZERO, Vec3::Z * 1e20]);
            let goals: Vec<_> = targets.iter().map(|&target| Goal::at(target * scale)).collect();
            for aim in [aim.clone(), aim.with_up(Vec3::Y, Vec3::Y).unwrap()] {
                let (poses, reports) = solve(&arm, &aim, &goals);
                for (index, goal) in goals.iter().enumerate() {
                    let off = angle_off(&poses, index, &arm, goal.target());
                    assert!(off < 5e-5 && reports[index].reached(), "{scale} {goal:?} {off}");
                    assert_only_turned(&poses, index);
                }
            }
        }
    });
}

#[test]
fn joints_share_the_turn_by_their_stiffness() {
    let (arm, aim) = spine(Transform::IDENTITY);
    let goal = Goal::at(Vec3::new(5.0, 0.4, 0.0));
    let stiff = aim.clone().with_stiffness(arm.root(), 0.75).unwrap();
    for (aim, degrees) in [(aim, [30.0f32, 30.0, 30.0]), (stiff, [10.0, 40.0, 40.0])] {
        let expected = degrees.map(|angle| Quat::from_rotation_y(angle.to_radians()));
        assert!(largest_turn(&arm.rotations(&solve(&arm, &aim, &[goal]).0, 0), &expected) < 1e-5);
    }
}

#[test]
fn the_head_stays_level_or_leans_to_its_pole() {
    let (arm, aim) = spine(Transform::IDENTITY);
    let (goal, pole) = (Goal::at(Vec3::new(3.0, 2.0, -1.0)), Vec3::new(0.0, 1.0, 4.0));
    let (poses, _) =
        solve(&arm, &aim.with_up(Vec3::Y, Vec3::Y).unwrap(), &[goal, goal.with_pole(pole)]);
    for (index, up) in [Vec3::Y, pole - position(&poses, 1, arm.tip())].into_iter().enumerate() {
        let head = world_rotation(&poses, index, arm.tip());
        assert!((head * Vec3::X).dot(up).abs() < 1e-4 && (head * Vec3::Y).dot(up) > 0.0);
    }
}

#[test]
fn others_make_up_for_a_joint_at_its_limit_until_all_are_at_theirs() {
    let (arm, aim) = spine(Transform::IDENTITY);
    let limits: Vec<_> = arm
        .joints
        .iter()
        .copied()
        .zip([50.0, 35.0, 10.0].map(|most| cone(Vec3::Y, 0.0, most)))
        .collect();
    let toward = |degrees: f32| {
        Goal::at(Quat::from_rotation_y(degrees.to_radians()) * Vec3::new(0.0, 0.4, 4.0))
    };
    let (poses, reports) =
        solve(&arm, &aim.with_limits(&limits).unwrap(), &[toward(90.0), toward(120.0)]);
    assert!(reports[0].reached());
    assert!((reports[1].angle().to_degrees() - 25.0).abs() < 0.01, "{:?}", reports[1]);
    assert!((0..2).all(|index| {
        limits.iter().all(|&(joint, limit)| excess(&poses, index, joint, limit) < 1e-5)
    }));
}

#[test]
fn a_turret_of_two_hinges_aims_a_barrel_that_is_off_centre() {
    let rests = [Vec3::ZERO, Vec3::new(0.0, 0.5, 0.1), Vec3::new(0.2, 0.1, 0.4)]
        .map(Transform::from_location);
    let (arm, mut random) = (Arm::new(Transform::IDENTITY, &rests), Random::new(2));
    let limits =
        [(arm.root(), hinge(Vec3::Y, -180.0, 180.0)), (arm.joints[1], hinge(Vec3::X, -80.0, 80.0))];
    let aim =
        Aim::new(&arm.rig, arm.root(), arm.tip(), Vec3::Z).unwrap().with_limits(&limits).unwrap();
    let aim = aim.with_stiffness(arm.tip(), 1.0).unwrap();
    let mut goal = |_| {
        Goal::at(
            Quat::from_rotation_y(random.range(0.0, TAU))
                * Vec3::new(0.0, random.range(-3.0, 4.0), 4.0),
        )
    };
    let goals: Vec<_> = (0..CROWD).map(&mut goal).collect();
    let (poses, _) = solve(&arm, &aim, &goals);
    for (index, goal) in goals.iter().enumerate() {
        assert!(angle_off(&poses, index, &arm, goal.target()) < 1e-4, "{goal:?}");
    }
}

#[test]
fn a_head_follows_a_target_without_a_pop() {
    let (arm, aim) = spine(Transform::IDENTITY);
    let limits: Vec<_> =
        arm.joints.iter().map(|&joint| (joint, cone(Vec3::Y, 15.0, 30.0))).collect();
    let level = aim.clone().with_up(Vec3::Y, Vec3::Y).unwrap();
    for aim in [
        aim.clone(),
        level.clone(),
        aim.with_limits(&limits).unwrap(),
        level.with_limits(&limits).unwrap(),
    ] {
        let jump = largest_jump(|shares| {
            let goal = |share: &f32| {
                Goal::at(Vec3::new(
                    3.0 * (share * TAU).sin(),
                    2.0 * (share * TAU * 2.0).cos(),
                    0.5 + (share * TAU).cos().powi(2),
                ))
            };
            let (poses, _) = solve(&arm, &aim, &shares.iter().map(goal).collect::<Vec<_>>());
            (0..shares.len()).map(|index| arm.rotations(&poses, index)).collect()
        });
        assert!(jump.0 < 1e-3, "{jump:?}");
    }
}
