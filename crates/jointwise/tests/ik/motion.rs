//! Joints move continuously with the goal, and not at all without it.

use std::f32::consts::TAU;

use jointwise::glam::{Quat, Vec3};
use jointwise::{Goal, Limit, NodeId, Poses, Transform};
use jointwise_testkit::Random;

use crate::common::*;

/// The largest jump in the rotations along a path, which is 0 for a continuous one.
///
/// It halves the stretch over which joints turn most, again and again: a steep but continuous
/// motion, such as a knee's near full reach, shrinks with the stretch, and a jump does not.
pub fn largest_jump(rotations_along: impl Fn(&[f32]) -> Vec<Vec<Quat>>) -> (f32, f32) {
    let (mut start, mut length, mut jump) = (0.0, 1.0, 0.0);
    for steps in [256, 32, 32] {
        let shares: Vec<f32> =
            (0..=steps).map(|step| start + length * step as f32 / steps as f32).collect();
        let poses = rotations_along(&shares);
        let turns = poses.windows(2).map(|pair| largest_turn(&pair[0], &pair[1]));
        let (step, turn) = turns.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
        (start, length, jump) = (shares[step], length / steps as f32, turn);
    }
    (jump, start)
}

fn limits_of(arm: &Arm) -> Vec<(NodeId, Limit)> {
    let limit = |index: usize| {
        if index % 2 == 1 { hinge(Vec3::Z, 0.0, 140.0) } else { cone(Vec3::X, 80.0, 60.0) }
    };
    (0..arm.joints.len() - 1).map(|index| (arm.joints[index], limit(index))).collect()
}

/// For each solver, straight and bent, free and limited.
fn assert_continuous(paths: usize, goal_on_path: impl Fn(&mut Random, f32) -> Goal) {
    let mut jumps = Vec::new();
    for (kind, bones) in Kind::with_bones() {
        for (bend, limited) in [(0.0, false), (0.3, false), (0.0, true)] {
            let arm = Arm::bent(Transform::IDENTITY, bones, bend);
            let solver = kind.solver(&arm, &if limited { limits_of(&arm) } else { Vec::new() });
            // Further paths lead a limited limb round a limit, where it has to change sides.
            for path in 0..paths as u64 * if limited { 1 } else { 9 } {
                let jump = largest_jump(|shares| {
                    let goal = |&share: &f32| goal_on_path(&mut Random::new(path), share);
                    let (poses, _) =
                        solver.solve(&arm, &shares.iter().map(goal).collect::<Vec<_>>());
                    (0..shares.len()).map(|index| arm.rotations(&poses, index)).collect()
                });
                if jump.0 > 0.02 {
                    jumps.push(format!(
                        "{kind:?} {} bent {bend} limited {limited} path {path}: {jump:?}",
                        bones.len()
                    ));
                }
            }
        }
    }
    assert!(jumps.is_empty(), "{jumps:#?}");
}

/// Goes out of reach and back twice, while it circles the limb's line.
fn wandering(random: &mut Random, share: f32) -> Vec3 {
    let angle = share * TAU + random.range(0.0, TAU);
    let (middle, radius) = (Vec3::X + random.vector(-0.3, 0.3), random.range(0.2, 0.9));
    let direction = middle + Vec3::new(0.0, angle.cos(), angle.sin()) * radius;
    direction.normalize() * (1.7 + 0.7 * (angle * 2.0).sin())
}

#[test]
fn a_target_passes_through_full_reach_and_back_without_a_pop() {
    assert_continuous(4, |random, share| Goal::at(wandering(random, share)));
    assert_continuous(4, |random, share| {
        Goal::at(wandering(random, share)).with_pole(Vec3::new(-2.0, -3.0, 0.0))
    });
}

#[test]
fn a_target_crosses_the_line_of_a_straight_limb_without_a_pop() {
    assert_continuous(3, |random, share| {
        let across = [Vec3::Y, Vec3::Z, Vec3::X][random.below(3)];
        Goal::at(Vec3::X * random.range(1.3, 1.8) + across * (share * 1.4 - 0.7))
    });
}

#[test]
fn a_pole_circles_the_limb_without_a_pop() {
    for (kind, bones) in Kind::with_bones() {
        let arm = Arm::straight(bones);
        let solver = kind.solver(&arm, &[]);
        for target in [Vec3::new(1.2, 0.3, 0.0), Vec3::X * 3.0] {
            let jump = largest_jump(|shares| {
                let goal = |share: &f32| {
                    Goal::at(target).with_pole(Quat::from_rotation_x(share * TAU) * Vec3::Y)
                };
                let (poses, _) = solver.solve(&arm, &shares.iter().map(goal).collect::<Vec<_>>());
                (0..shares.len()).map(|index| arm.rotations(&poses, index)).collect()
            });
            assert!(jump.0 < 0.01, "{kind:?} {bones:?} {target} {jump:?}");
        }
    }
}

#[test]
fn a_goal_fades_in_without_a_pop() {
    assert_continuous(2, |random, share| Goal::at(wandering(random, 0.0)).with_weight(share));
}

#[test]
fn a_still_target_gives_a_still_pose_even_when_solved_over_its_own_result() {
    let mut random = Random::new(1);
    for (kind, bones) in Kind::with_bones() {
        let arm = Arm::bent(Transform::IDENTITY, bones, 0.2);
        for limits in [Vec::new(), limits_of(&arm)] {
            let solver = kind.solver(&arm, &limits);
            let goals: Vec<_> = (0..CROWD).map(|_| Goal::at(wandering(&mut random, 0.0))).collect();
            let (first, reports) = solver.solve(&arm, &goals);
            let mut poses: Poses = first.clone();
            (0..5).for_each(|_| drop(solver.run(&mut poses, &goals)));
            // Sweeps stir a chain that its limits keep from the goal.
            let is_settled = |&index: &usize| {
                reports[index].reached()
                    || limits.is_empty()
                    || matches!(kind, Kind::TwoBone | Kind::Dls)
            };
            for index in (0..CROWD).filter(is_settled) {
                let turn =
                    largest_turn(&arm.rotations(&first, index), &arm.rotations(&poses, index));
                assert!(
                    turn < 5e-3,
                    "{kind:?} {bones:?} {} {:?} {turn}",
                    limits.len(),
                    goals[index]
                );
            }
        }
    }
}

#[test]
fn a_goal_at_the_tip_leaves_the_pose_alone() {
    let mut random = Random::new(2);
    for (kind, bones) in Kind::with_bones() {
        let arm = Arm::bent(Transform::IDENTITY, bones, 0.2);
        let loose: Vec<_> = arm
            .joints
            .iter()
            .map(|&joint| (joint, hinge(random.direction(), 20.0, 90.0)))
            .collect();
        let mut poses = Poses::new(&arm.rig, CROWD);
        (0..CROWD).for_each(|index| pose_within(&mut poses, index, &loose, 1.0, &mut random));
        let before = poses.clone();
        let goals: Vec<_> =
            (0..CROWD).map(|index| Goal::at(position(&poses, index, arm.tip()))).collect();
        kind.solver(&arm, &[]).run(&mut poses, &goals);
        for index in 0..CROWD {
            let turn = largest_turn(&arm.rotations(&before, index), &arm.rotations(&poses, index));
            assert!(turn < 1e-4, "{kind:?} {bones:?} {turn}");
        }
    }
}
