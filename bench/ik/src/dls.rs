//! Arms of seven limited hinges, to within 1 mm of a point. Each solve starts from a bent pose that
//! is within half a radian, at every joint, of one that reaches. Both sides' times include going
//! back to that pose.

use std::hint::black_box;

use harness::{Row, thread_ns};
use jointwise::glam::{Quat, Vec3};
use jointwise::ik::{Chain, Report};
use jointwise::rig::rest_of;
use jointwise::{Goal, Limit, NodeId, Poses, Rig, Transform};
use jointwise_testkit::Random;
use k::InverseKinematicsSolver;

use crate::PROBLEMS;

const ROUNDS: usize = 60;
const NEAR: f32 = 1e-3;
/// How far each hinge may turn either way from straight.
const RANGE: f32 = 2.5;
/// Each hinge's height over the last, its axis, and its angle at the start.
const HINGES: [(f32, Vec3, f32); 7] = [
    (0.15, Vec3::Y, 0.0),
    (0.2, Vec3::X, 0.5),
    (0.2, Vec3::Y, 0.0),
    (0.2, Vec3::X, 1.2),
    (0.2, Vec3::Y, 0.0),
    (0.2, Vec3::X, 0.6),
    (0.08, Vec3::Y, 0.0),
];
const TOOL: f32 = 0.1;

fn tip_at(angles: &[f32]) -> Vec3 {
    let joints = HINGES.iter().zip(angles).rev();
    joints.fold(Vec3::Y * TOOL, |tip, (&(height, axis, _), &angle)| {
        Vec3::Y * height + Quat::from_axis_angle(axis, angle) * tip
    })
}

fn our_arm() -> (Rig, Vec<NodeId>, Chain) {
    let (mut rig, mut joints, mut limits) = (Rig::new(), Vec::new(), Vec::new());
    for (height, axis, start) in HINGES {
        let rest = Transform {
            rotation: Quat::from_axis_angle(axis, start),
            ..Transform::from_location(Vec3::Y * height)
        };
        let joint = rig.add("", joints.last().copied(), rest).unwrap();
        joints.push(joint);
        limits.push((joint, Limit::hinge(axis, -RANGE - start, RANGE - start).unwrap()));
    }
    let tool =
        rig.add("", joints.last().copied(), Transform::from_location(Vec3::Y * TOOL)).unwrap();
    let chain = Chain::dls(&rig, joints[0], tool).unwrap().with_limits(&limits).unwrap();
    (rig, joints, chain.with_tolerance(NEAR, NEAR).unwrap())
}

fn their_arm() -> k::SerialChain<f32> {
    let up = |height| k::NodeBuilder::new().translation(k::Translation3::new(0.0, height, 0.0));
    let hinge = |(height, axis, _): (f32, Vec3, f32)| {
        let axis = k::nalgebra::Unit::new_normalize(k::Vector3::new(axis.x, axis.y, axis.z));
        up(height)
            .joint_type(k::JointType::Rotational { axis })
            .limits(Some((-RANGE..=RANGE).into()))
            .into_node()
    };
    let nodes: Vec<k::Node<f32>> =
        HINGES.map(hinge).into_iter().chain([up(TOOL).into_node()]).collect();
    nodes.windows(2).for_each(|pair| pair[1].set_parent(&pair[0]));
    k::SerialChain::from_end(&nodes[HINGES.len()])
}

pub fn race_k() {
    let (starts, mut random) = (HINGES.map(|hinge| hinge.2), Random::new(1));
    let mut target = |_| tip_at(&starts.map(|start| start + random.range(-0.5, 0.5)));
    let targets: Vec<Vec3> = (0..PROBLEMS).map(&mut target).collect();

    // Whole steps converge fastest; k's default is half steps.
    let (arm, solver) = (their_arm(), k::JacobianIkSolver::new(NEAR, NEAR, 1.0, 10));
    let place_only = k::Constraints {
        rotation_x: false,
        rotation_y: false,
        rotation_z: false,
        ..Default::default()
    };
    let mut theirs = vec![[0.0; 7]; PROBLEMS];
    let mut peer = || {
        for (target, angles) in black_box(&targets).iter().zip(&mut theirs) {
            arm.set_joint_positions_unchecked(&starts);
            let target = k::Isometry3::translation(target.x, target.y, target.z);
            // A miss leaves the start, and is counted below.
            let _ = solver.solve_with_constraints(&arm, &target, &place_only);
            angles.copy_from_slice(&arm.joint_positions());
        }
    };

    let (rig, joints, chain) = our_arm();
    let goals: Vec<Goal> = targets.iter().map(|&target| Goal::at(target)).collect();
    let (mut poses, mut reports) = (Poses::new(&rig, PROBLEMS), vec![Report::default(); PROBLEMS]);
    poses.set_parallel(false);
    let (mut their_best, mut our_best) = (f64::MAX, f64::MAX);
    for _ in 0..ROUNDS {
        their_best = their_best.min(thread_ns(&mut peer));
        for _ in 0..8 {
            let stages = (rest_of(&joints), chain.solve(black_box(&goals), &mut reports));
            our_best = our_best.min(thread_ns(|| poses.run(stages).unwrap()));
        }
    }

    let mut ours_found = vec![[0.0; 7]; PROBLEMS];
    poses.run(chain.angles(ours_found.as_flattened_mut())).unwrap();
    ours_found
        .iter_mut()
        .for_each(|angles| *angles = std::array::from_fn(|at| angles[at] + starts[at]));
    let solved = |found: &[[f32; 7]]| {
        found
            .iter()
            .zip(&targets)
            .filter(|(angles, target)| tip_at(*angles).distance(**target) <= NEAR * 1.001)
            .count()
    };
    assert_eq!(solved(&ours_found), PROBLEMS);
    let name = format!("k, which solves {} of the {PROBLEMS} that we do", solved(&theirs));
    Row::report("dls", &name, their_best / PROBLEMS as f64, our_best / PROBLEMS as f64);
}
