//! What every solver of one chain does.

use jointwise::glam::{Affine3A, Mat3, Quat, Vec3};
use jointwise::ik::{Chain, Outcome, Report};
use jointwise::{Goal, Poses, Transform};
use jointwise_testkit::Random;

use crate::common::*;

fn ancestors() -> Vec<Transform> {
    let scales = [
        Vec3::splat(1e-6),
        Vec3::splat(0.1),
        Vec3::splat(1e6),
        Vec3::new(-1.0, 1.0, 1.0),
        Vec3::new(3.0, 0.5, -1.0),
    ];
    let rotation = Quat::from_rotation_y(0.7) * Quat::from_rotation_x(0.2);
    scales.map(|scale| Transform { location: scale * 0.5, rotation, scale }).to_vec()
}

/// The targets lie as near to the root as the first of `distances`, and as far as the second.
fn targets(seed: u64, [near, far]: [f32; 2]) -> Vec<Vec3> {
    let mut random = Random::new(seed);
    (0..CROWD).map(|_| random.direction() * random.range(near, far)).collect()
}

fn goals(targets: &[Vec3]) -> Vec<Goal> {
    targets.iter().map(|&target| Goal::at(target)).collect()
}

#[test]
fn joint_angles_do_not_depend_on_what_lies_above_the_chain() {
    let (targets, pole) = (targets(1, [0.3, 1.95]), Vec3::new(0.1, 3.0, 0.2));
    let inverse = Affine3A::from_mat3_translation(
        Mat3::from_cols_array(&[1.0, 0.3, 0.0, 0.0, 2.0, 0.0, 0.1, 0.0, 0.7]),
        Vec3::ONE,
    );
    on_every_level(|| {
        for (kind, bones) in Kind::with_bones() {
            let plain = Arm::bent(Transform::IDENTITY, bones, 0.2);
            let plain_goals: Vec<_> =
                goals(&targets).iter().map(|goal| goal.with_pole(pole)).collect();
            let (expected, _) = kind.solver(&plain, &[]).solve(&plain, &plain_goals);
            for base in ancestors() {
                let mut arm = Arm::bent(base, bones, 0.2);
                arm.rig.set_parent_inverse(arm.root(), inverse).unwrap();
                let frame = base.to_affine() * inverse;
                let goal = |&target| {
                    Goal::at(frame.transform_point3(target)).with_pole(frame.transform_point3(pole))
                };
                let goals: Vec<_> = targets.iter().map(goal).collect();
                let (poses, reports) = kind.solver(&arm, &[]).solve(&arm, &goals);
                for (index, goal) in goals.iter().enumerate() {
                    let miss = position(&poses, index, arm.tip()).distance(goal.target());
                    assert!(
                        miss < 1e-4 * base.scale.abs().max_element(),
                        "{kind:?} {base:?} {miss}"
                    );
                    assert!(reports[index].reached(), "{kind:?} {base:?} {:?}", reports[index]);
                    let turn = largest_turn(
                        &arm.rotations(&poses, index),
                        &plain.rotations(&expected, index),
                    );
                    assert!(turn < 5e-3, "{kind:?} {base:?} {turn}");
                    assert_only_turned(&poses, index);
                }
            }
        }
    });
}

#[test]
fn joints_inside_a_chain_may_have_scales_and_parent_inverses() {
    let mut random = Random::new(2);
    for (kind, bones) in Kind::with_bones() {
        for scale in [Vec3::splat(0.5), Vec3::new(1.0, -1.0, 1.0), Vec3::new(1.5, 0.8, 1.0)] {
            let mut arm = Arm::bent(Transform::IDENTITY, bones, 0.5);
            for &joint in &arm.joints[..2] {
                arm.rig
                    .set_rest(joint, Transform { scale, ..arm.rig.rest(joint).unwrap() })
                    .unwrap();
            }
            let inverse =
                Affine3A::from_rotation_translation(Quat::from_rotation_x(0.4), Vec3::Y * 0.2);
            arm.rig.set_parent_inverse(arm.joints[1], inverse).unwrap();
            arm.rig.set_parent_inverse(arm.tip(), inverse).unwrap();
            let reach = position(&Poses::new(&arm.rig, 1), 0, arm.tip()).length();
            let targets = targets(random.bits(), [0.7 * reach, reach]);
            let (poses, _) = kind.solver(&arm, &[]).solve(&arm, &goals(&targets));
            for (index, &target) in targets.iter().enumerate() {
                let miss = position(&poses, index, arm.tip()).distance(target);
                assert!(miss < 1e-4, "{kind:?} {bones:?} {scale} {miss}");
                assert_only_turned(&poses, index);
            }
        }
    }
}

#[test]
fn a_dead_straight_limb_reaches_along_its_line_behind_itself_and_to_its_root() {
    on_every_level(|| {
        for (kind, bones) in Kind::with_bones() {
            let arm = Arm::straight(bones);
            let hinges: Vec<_> = arm.joints[..bones.len()]
                .iter()
                .map(|&joint| (joint, hinge(Vec3::Z, -180.0, 180.0)))
                .collect();
            let targets =
                [2.0, 1.999, 1.5, 1.0, 0.5, 1e-4, 0.0, -0.5, -1.0, -1.9, -2.0].map(|x| Vec3::X * x);
            for (limits, pole) in
                [(&[][..], None), (&[], Some(Vec3::Y)), (&[], Some(Vec3::X)), (&hinges, None)]
            {
                let goal = |target| pole.into_iter().fold(Goal::at(target), Goal::with_pole);
                let (poses, _) = kind.solver(&arm, limits).solve(&arm, &targets.map(goal));
                for (index, &target) in targets.iter().enumerate() {
                    let miss = position(&poses, index, arm.tip()).distance(target);
                    assert!(
                        miss < 1e-4,
                        "{kind:?} {bones:?} {target} {pole:?} {} {miss}",
                        limits.len()
                    );
                    assert_only_turned(&poses, index);
                }
            }
        }
    });
}

#[test]
fn a_limb_stretches_toward_a_target_out_of_reach_and_says_how_far_it_is() {
    let mut targets = targets(3, [2.01, 6.0]);
    targets.extend([Vec3::X * 5.0, Vec3::X * -5.0, Vec3::Y * 1e4, Vec3::splat(1e30)]);
    on_every_level(|| {
        for ((kind, bones), bend) in Kind::with_bones().flat_map(|case| [(case, 0.0), (case, 0.6)])
        {
            let arm = Arm::bent(Transform::IDENTITY, bones, bend);
            let (poses, reports) = kind.solver(&arm, &[]).solve(&arm, &goals(&targets));
            for (index, target) in targets.iter().map(|target| target.as_dvec3()).enumerate() {
                let off = position(&poses, index, arm.tip())
                    .as_dvec3()
                    .distance(target.normalize() * 2.0);
                assert!(off < 3e-4, "{kind:?} {bones:?} {bend} {target} {off}");
                assert_eq!(reports[index].outcome(), Outcome::Short);
                assert!(
                    (f64::from(reports[index].distance()) + 2.0 - target.length()).abs()
                        < 1e-4 * target.length()
                );
            }
        }
    });
}

#[test]
fn the_bend_points_at_the_pole() {
    let mut random = Random::new(4);
    for ((kind, bones), bend) in Kind::with_bones().flat_map(|case| [(case, 0.0), (case, -0.3)]) {
        let arm = Arm::bent(Transform::IDENTITY, bones, bend);
        let goals: Vec<_> = goals(&targets(5, [0.8, 1.9]))
            .iter()
            .map(|goal| goal.with_pole(random.direction() * 4.0))
            .collect();
        let (poses, reports) = kind.solver(&arm, &[]).solve(&arm, &goals);
        for (index, goal) in goals.iter().enumerate() {
            let side = |point: Vec3| point.reject_from(goal.target()).normalize();
            let elbow = position(&poses, index, arm.joints[bones.len() / 2]);
            assert!(reports[index].reached());
            assert!(
                side(elbow).distance(side(goal.pole().unwrap())) < 5e-3,
                "{kind:?} {bones:?} {bend}"
            );
        }
    }
}

#[test]
fn a_tip_takes_the_orientation_of_a_sibling_under_any_ancestor() {
    let mut random = Random::new(6);
    for (kind, bones) in Kind::with_bones() {
        for (base, limited) in
            ancestors().into_iter().flat_map(|base| [(base, false), (base, true)])
        {
            let arm = Arm::bent(base, bones, 0.3);
            let limits = [(arm.tip(), cone(Vec3::X, 179.0, 180.0))];
            let pose = |target| base.to_affine() * at(target, random.rotation()).to_affine();
            let wanted: Vec<Affine3A> = targets(7, [0.5, 1.9]).into_iter().map(pose).collect();
            let goal = |pose: &Affine3A| {
                Goal::at(pose.translation.into()).with_rotation_of(pose.matrix3.into())
            };
            let goals: Vec<_> = wanted.iter().map(goal).collect();
            let (poses, reports) =
                kind.solver(&arm, &limits[..usize::from(limited)]).solve(&arm, &goals);
            let near = f64::from(base.scale.abs().max_element()) * 2e-4;
            let matches = |&index: &usize| {
                world(&poses, index, arm.tip()).abs_diff_eq(wanted[index].as_daffine3(), near)
            };
            let (matched, missed): (Vec<_>, Vec<_>) = (0..CROWD).partition(matches);
            // The limit leaves out a sliver of all orientations.
            assert!(missed.len() <= usize::from(limited), "{kind:?} {base:?} {limited} {missed:?}");
            assert!(matched.iter().all(|&index| reports[index].angle() < 3e-4));
        }
    }
}

#[test]
fn limits_hold_and_the_limb_still_reaches() {
    let mut random = Random::new(8);
    for (kind, bones) in Kind::with_bones() {
        let arm = Arm::straight(bones);
        let limit = |index: usize| {
            if index % 2 == 1 { hinge(Vec3::Y, 5.0, 130.0) } else { cone(Vec3::X, 70.0, 40.0) }
        };
        let limits: Vec<_> =
            (0..bones.len()).map(|index| (arm.joints[index], limit(index))).collect();
        let mut legal = Poses::new(&arm.rig, 300);
        (0..300).for_each(|index| pose_within(&mut legal, index, &limits, 0.95, &mut random));
        let reachable = (0..300).map(|index| Goal::at(position(&legal, index, arm.tip())));
        let wild =
            (0..300).map(|_| Goal::at(random.vector(-2.0, 2.0)).with_pole(random.direction()));
        let goals: Vec<_> = reachable.chain(wild).collect();
        let (poses, reports) = kind.solver(&arm, &limits).solve(&arm, &goals);
        let reached = reports[..300].iter().filter(|report| report.reached()).count();
        assert!(reached >= 297, "{kind:?} {bones:?} {reached}");
        for (index, goal) in goals.iter().enumerate() {
            assert!(
                limits.iter().all(|&(joint, limit)| excess(&poses, index, joint, limit) < 1e-5)
            );
            let distance = position(&poses, index, arm.tip()).distance(goal.target());
            assert!((reports[index].distance() - distance).abs() < 1e-5);
        }
    }
}

#[test]
fn weight_blends_from_the_incoming_pose_and_stays_within_limits() {
    for (kind, bones) in Kind::with_bones() {
        let arm = Arm::bent(Transform::IDENTITY, bones, 0.3);
        let goals =
            [0.0, 0.5, 1.0].map(|weight| Goal::at(Vec3::new(0.5, 0.9, 0.4)).with_weight(weight));
        let (poses, reports) = kind.solver(&arm, &[]).solve(&arm, &goals);
        let [none, half, full] = [0, 1, 2].map(|index| arm.rotations(&poses, index));
        assert_eq!(none, arm.rotations(&Poses::new(&arm.rig, 1), 0));
        assert!(
            (0..none.len()).all(|at| angle_between(none[at].slerp(full[at], 0.5), half[at]) < 1e-3)
        );
        let outcomes: Vec<_> = reports.iter().map(Report::outcome).collect();
        assert_eq!(outcomes, [Outcome::Idle, Outcome::Short, Outcome::Reached]);
        assert!(reports[1].position().distance(position(&poses, 1, arm.tip())) < 1e-5);
    }
    // The short way from 0 to 250° would pass through the angles that the hinge forbids.
    let arm = Arm::straight(&[1.0]);
    let chain = Chain::dls(&arm.rig, arm.root(), arm.tip()).unwrap().with_restarts(20);
    let chain = chain.with_limits(&[(arm.root(), hinge(Vec3::Z, 0.0, 260.0))]).unwrap();
    let goal = Goal::at(Quat::from_rotation_z(250f32.to_radians()) * Vec3::X).with_weight(0.5);
    let (poses, _) = Solver::Chain(chain).solve(&arm, &[goal]);
    assert!(
        angle_between(arm.rotations(&poses, 0)[0], Quat::from_rotation_z(125f32.to_radians()))
            < 1e-4
    );
}

#[test]
fn stiff_joints_turn_less_and_spare_freedom_stays_near_the_pose() {
    let arm = Arm::bent(Transform::IDENTITY, &[0.4; 5], 0.4);
    let rest = Poses::new(&arm.rig, 1);
    let goal = Goal::at(position(&rest, 0, arm.tip()) + Vec3::new(0.05, -0.1, 0.1));
    let turns = |stiffness| {
        let chain = Chain::dls(&arm.rig, arm.root(), arm.tip()).unwrap();
        let (poses, reports) = Solver::Chain(chain.with_stiffness(arm.root(), stiffness).unwrap())
            .solve(&arm, &[goal]);
        assert!(reports[0].reached());
        let (before, after) = (arm.rotations(&rest, 0), arm.rotations(&poses, 0));
        (angle_between(before[0], after[0]), largest_turn(&before, &after))
    };
    let (loose, stiff, locked) = (turns(0.0), turns(0.9), turns(1.0));
    assert!(loose.1 < 0.1, "a move of 0.15 at a lever of 1.7 needs no more: {loose:?}");
    assert!(stiff.0 < loose.0 * 0.5 && locked.0 == 0.0, "{loose:?} {stiff:?} {locked:?}");
}
