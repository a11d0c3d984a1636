//! What only the two-bone solver does. `chains` holds what all chain solvers do.

use std::f32::consts::FRAC_PI_2;

use jointwise::glam::{Quat, Vec3};
use jointwise::ik::{Report, TwoBone};
use jointwise::{Goal, Limit, NodeId, Poses, Transform};
use jointwise_testkit::Random;

use crate::common::*;
use crate::motion::largest_jump;

fn limb(arm: &Arm) -> TwoBone {
    TwoBone::new(&arm.rig, arm.root(), arm.tip()).unwrap()
}

fn solve(arm: &Arm, limb: &TwoBone, goals: &[Goal]) -> (Poses, Vec<Report>) {
    let mut poses = Poses::new(&arm.rig, goals.len());
    let mut reports = vec![Report::default(); goals.len()];
    poses.run(limb.solve(goals, &mut reports)).unwrap();
    (poses, reports)
}

fn random_goals(seed: u64, near: f32, far: f32) -> Vec<Goal> {
    let mut random = Random::new(seed);
    let mut goal = |_| {
        Goal::at(random.direction() * random.range(near, far)).with_pole(random.direction() * 3.0)
    };
    (0..CROWD).map(&mut goal).collect()
}

#[test]
fn the_elbow_lies_where_the_cosine_law_puts_it() {
    on_every_level(|| {
        let (arm, goals) =
            (Arm::bent(Transform::IDENTITY, &[1.0, 0.7], 0.4), random_goals(1, 0.35, 1.65));
        let (poses, reports) = solve(&arm, &limb(&arm), &goals);
        for (index, goal) in goals.iter().enumerate() {
            let (toward, distance) = goal.target().normalize_and_length();
            let along = (1.0 - 0.49 + distance * distance) / (2.0 * distance);
            let side = goal.pole().unwrap().reject_from(toward).normalize();
            let elbow = toward * along + side * (1.0 - along * along).sqrt();
            assert!(position(&poses, index, arm.joints[1]).distance(elbow) < 1e-5);
            assert!(position(&poses, index, arm.tip()).distance(goal.target()) < 1e-5);
            assert!(reports[index].reached());
            let bend = arm.rotations(&poses, index)[1];
            assert!(bend.x.abs() + bend.y.abs() < 1e-6 && bend.z * bend.w > 0.0, "{bend}");
        }
    });
}

#[test]
fn a_limb_reaches_from_any_pose_at_any_size_however_slightly_it_is_bent() {
    let mut random = Random::new(5);
    for size in [1e-6, 1.0, 1e6] {
        let arm = Arm::straight(&[0.6 * size, 0.4 * size]);
        let (mut start, mut goals) = (Vec::new(), Vec::new());
        for _ in 0..1001 {
            let bend = Quat::from_rotation_z(10f32.powf(random.range(-3.0, 0.45)));
            start.push([random.rotation(), bend * Quat::from_rotation_x(random.range(-1.0, 1.0))]);
            let pole = random.direction() * size * 10f32.powf(random.range(-2.0, 6.0));
            goals.push(
                Goal::at(random.direction() * random.range(0.21, 1.5) * size).with_pole(pole),
            );
        }
        on_every_level(|| {
            let mut poses = Poses::new(&arm.rig, goals.len());
            for (index, rotations) in start.iter().enumerate() {
                for (&joint, &rotation) in arm.joints.iter().zip(rotations) {
                    let basis = Transform { rotation, ..poses.basis(index, joint).unwrap() };
                    poses.set_basis(index, joint, basis).unwrap();
                }
            }
            let mut reports = vec![Report::default(); goals.len()];
            poses.run(limb(&arm).solve(&goals, &mut reports)).unwrap();
            for (index, (goal, report)) in goals.iter().zip(&reports).enumerate() {
                let (target, tip) =
                    (goal.target() / size, position(&poses, index, arm.tip()) / size);
                assert!(tip.distance(target.clamp_length_max(1.0)) < 3e-5, "{goal:?} {tip}");
                assert!(tip.distance(report.position() / size) < 3e-5, "{goal:?} {report:?}");
                assert!((tip.distance(target) - report.distance() / size).abs() < 3e-5);
                assert_eq!(report.reached(), target.length() < 1.0001, "{goal:?} {report:?}");
                let plane = target.cross(goal.pole().unwrap().normalize()).normalize();
                assert!((position(&poses, index, arm.joints[1]) / size).dot(plane).abs() < 1e-4);
            }
        });
    }
}

#[test]
fn a_goal_keeps_its_weight_and_its_rotation_in_either_order() {
    let (plain, turn) = (Goal::at(Vec3::X), Quat::from_xyzw(0.0, 1.0, 0.0, 0.0));
    for (given, weight) in [(-1.0, 0.0), (-0.0, 0.0), (0.0, 0.0), (0.25, 0.25), (2.0, 1.0)] {
        let goal = plain.with_rotation(turn).with_weight(given);
        assert_eq!((goal.weight(), goal.rotation()), (weight, Some(turn)));
        assert_eq!(plain.with_weight(given).with_rotation(turn).rotation(), Some(turn));
        assert_eq!(plain.with_weight(given).rotation(), None);
    }
}

#[test]
fn a_mirrored_arm_bends_toward_its_pole() {
    let arm = Arm::bent(scaled(Vec3::new(-1.0, 1.0, 1.0)), &[1.0, 1.0], 0.0);
    let goal = Goal::at(Vec3::new(-1.5, 0.0, 0.0)).with_pole(Vec3::Y);
    let (poses, reports) = solve(&arm, &limb(&arm), &[goal]);
    assert!(reports[0].reached());
    assert!(position(&poses, 0, arm.joints[1]).distance(Vec3::new(-0.75, 0.661438, 0.0)) < 1e-5);
}

#[test]
fn twist_turns_the_elbow_about_the_line_to_the_target() {
    let arm = Arm::straight(&[1.0, 1.0]);
    let goal = Goal::at(Vec3::X * 1.2).with_pole(Vec3::Y);
    let (poses, _) = solve(&arm, &limb(&arm), &[goal.with_twist(FRAC_PI_2), goal]);
    assert!(position(&poses, 0, arm.joints[1]).distance(Vec3::new(0.6, 0.0, 0.8)) < 1e-5);
    assert!(position(&poses, 1, arm.joints[1]).distance(Vec3::new(0.6, 0.8, 0.0)) < 1e-5);
}

#[test]
fn twist_bones_keep_their_rotations_and_the_knee_is_found() {
    let twist = |length| at(Vec3::X * length, Quat::from_rotation_x(0.6));
    let knee = at(Vec3::X * 0.5, Quat::from_rotation_z(0.2));
    let rests = [Transform::IDENTITY, twist(0.5), knee, twist(0.3), twist(0.6)];
    let arm = Arm::new(Transform::IDENTITY, &rests);
    assert_eq!(limb(&arm).joints(), [arm.root(), arm.joints[2], arm.tip()]);
    on_every_level(|| {
        let goals = random_goals(2, 0.2, 1.85);
        let (poses, _) = solve(&arm, &limb(&arm), &goals);
        for (index, goal) in goals.iter().enumerate() {
            assert!(position(&poses, index, arm.tip()).distance(goal.target()) < 1e-5);
            for joint in [1, 3, 4].map(|joint| arm.joints[joint]) {
                assert_eq!(poses.basis(index, joint).unwrap(), arm.rig.rest(joint).unwrap());
            }
        }
    });
}

#[test]
fn a_hinge_says_which_way_a_straight_knee_bends() {
    let arm = Arm::straight(&[1.0, 1.0]);
    for limit in
        [hinge(Vec3::Y, 0.0, 150.0), hinge(Vec3::Z, -150.0, 5.0), hinge(Vec3::Y, 10.0, 150.0)]
    {
        let limb = limb(&arm).with_limits(&[(arm.joints[1], limit)]).unwrap();
        let goals = random_goals(3, 0.6, 1.95);
        let (poses, reports) = solve(&arm, &limb, &goals);
        for (index, goal) in goals.iter().enumerate() {
            assert!(reports[index].reached(), "{:?}", reports[index]);
            assert!(excess(&poses, index, arm.joints[1], limit) < 1e-5);
            let side = goal.pole().unwrap().reject_from(goal.target()).normalize();
            let knee = position(&poses, index, arm.joints[1]).reject_from(goal.target());
            assert!(knee.normalize().distance(side) < 1e-4);
        }
    }
}

/// Bones along y, on a root that is a hinge about z and an elbow that bends both ways.
fn two_hinges(bones: [f32; 2], [min, max]: [f32; 2], elbow: Vec3) -> (Arm, [(NodeId, Limit); 2]) {
    let rests = [0.0, bones[0], bones[1]].map(|length| at(Vec3::Y * length, Quat::IDENTITY));
    let arm = Arm::new(Transform::IDENTITY, &rests);
    let limits =
        [(arm.root(), hinge(Vec3::Z, min, max)), (arm.joints[1], hinge(elbow, -170.0, 170.0))];
    (arm, limits)
}

#[test]
fn a_limb_of_two_hinges_bends_to_the_side_that_reaches() {
    let mut random = Random::new(4);
    let mut cases =
        vec![([0.21, 0.46], [-90.0, 90.0], Vec3::X), ([0.37, 0.23], [-150.0, -5.0], Vec3::Z)];
    for _ in 0..30 {
        let bones = [random.range(0.2, 0.5), random.range(0.2, 0.5)];
        let range = [random.range(-170.0, -10.0), random.range(-5.0, 170.0)];
        let askew = Vec3::new(1.0, random.range(-0.5, 0.5), random.range(-2.0, 2.0)).normalize();
        cases.push((bones, range, [Vec3::X, Vec3::Z, askew][random.below(3)]));
    }
    for (bones, range, elbow) in cases {
        let (arm, limits) = two_hinges(bones, range, elbow);
        let limb = limb(&arm).with_limits(&limits).unwrap();
        let mut posed = Poses::new(&arm.rig, CROWD);
        (0..CROWD).for_each(|index| pose_within(&mut posed, index, &limits, 1.0, &mut random));
        let goals: Vec<_> =
            (0..CROWD).map(|index| Goal::at(position(&posed, index, arm.tip()))).collect();
        on_every_level(|| {
            let (poses, reports) = solve(&arm, &limb, &goals);
            for (index, goal) in goals.iter().enumerate() {
                let miss = position(&poses, index, arm.tip()).distance(goal.target());
                assert!(miss < 1e-4 && reports[index].reached(), "{limits:?} {goal:?} {miss}");
                for (joint, limit) in limits {
                    assert!(excess(&poses, index, joint, limit) < 1e-5);
                }
            }
        });
    }
}

#[test]
fn a_limb_of_two_hinges_follows_a_target_without_a_pop() {
    // Through straight to the other side; and out of reach and back, in its plane and beside it.
    let across = |share: f32| {
        let lower = Quat::from_rotation_x(share * 3.0 - 1.5) * Vec3::Y * 0.4;
        Quat::from_rotation_z(share - 0.3) * (Vec3::Y * 0.3 + lower)
    };
    let within = |share: f32| {
        Quat::from_rotation_z(share - 0.5) * Vec3::Y * (0.6 + 0.2 * (share * 9.0).sin())
    };
    let beside = |share: f32| within(share) + Vec3::Z * 0.1;
    let paths: [(Vec3, &dyn Fn(f32) -> Vec3); 3] =
        [(Vec3::X, &across), (Vec3::Z, &within), (Vec3::Z, &beside)];
    for (index, (elbow, path)) in paths.into_iter().enumerate() {
        let (arm, limits) = two_hinges([0.3, 0.4], [-120.0, 120.0], elbow);
        let limb = limb(&arm).with_limits(&limits).unwrap();
        let jump = largest_jump(|shares| {
            let goals: Vec<_> = shares.iter().map(|&share| Goal::at(path(share))).collect();
            let (poses, _) = solve(&arm, &limb, &goals);
            (0..shares.len()).map(|index| arm.rotations(&poses, index)).collect()
        });
        assert!(jump.0 < 0.02, "path {index}: {jump:?}");
    }
}

#[test]
fn a_soft_knee_does_not_snap_straight() {
    let arm = Arm::straight(&[1.0, 1.0]);
    let goals: Vec<_> =
        (0..1500).map(|step| Goal::at(Vec3::X * (1.5 + step as f32 * 1e-3))).collect();
    let fastest = |limb: &TwoBone| {
        let (poses, reports) = solve(&arm, limb, &goals);
        assert!(reports[..290].iter().all(Report::reached));
        assert!(position(&poses, 1499, arm.tip()).x > 1.99);
        let turn = |at| largest_turn(&arm.rotations(&poses, at), &arm.rotations(&poses, at - 1));
        (1..goals.len()).map(turn).fold(0.0, f32::max)
    };
    assert!(fastest(&limb(&arm)) > 0.05);
    assert!(fastest(&limb(&arm).with_soft(0.1).unwrap()) < 0.003);
}

#[test]
fn limbs_that_cannot_be_solved_are_refused_by_name() {
    let arm = Arm::straight(&[1.0, 0.0]);
    let refusal = |root, tip| TwoBone::new(&arm.rig, root, tip).unwrap_err().to_string();
    assert!(refusal(arm.root(), arm.tip()).contains("has a bone with no length"));
    assert!(refusal(arm.root(), arm.joints[1]).contains("needs a joint in between"));
    assert_eq!(
        refusal(arm.root(), arm.base),
        "the tip `base` does not lie under the root `joint0`"
    );
    assert!(limb(&Arm::straight(&[1.0, 1.0])).with_soft(f32::NAN).is_err());
}
