//! The robot arms of the conformance set.

use jointwise::glam::{Quat, Vec3};
use jointwise::ik::{Chain, Report};
use jointwise::{Goal, Limit, NodeId, Poses, Transform};
use jointwise_testkit::{Random, conformance};
use serde_json::Value;

use crate::common::*;

struct Robot {
    name: String,
    arm: Arm,
    limits: Vec<(NodeId, Limit)>,
}

fn robots() -> Vec<Robot> {
    fn numbers<const N: usize>(value: &Value) -> [f32; N] {
        std::array::from_fn(|index| value[index].as_f64().unwrap() as f32)
    }
    let rest = |joint: &Value| {
        at(numbers(&joint["location"]).into(), Quat::from_array(numbers(&joint["rotation"])))
    };
    let limit = |joint: &Value| {
        let [min, max] = ["min", "max"].map(|key| joint[key].as_f64().unwrap() as f32);
        hinge(numbers(&joint["axis"]).into(), min, max)
    };
    let robot = |robot: &Value| {
        let joints = robot["joints"].as_array().unwrap();
        let rests: Vec<_> = joints.iter().chain([&robot["tip"]]).map(rest).collect();
        let arm = Arm::new(Transform::IDENTITY, &rests);
        let limits = arm.joints.iter().copied().zip(joints.iter().map(limit)).collect();
        Robot { name: robot["name"].to_string(), arm, limits }
    };
    conformance("arms")["arms"].as_array().unwrap().iter().map(robot).collect()
}

impl Robot {
    fn reachable_poses(&self, count: usize) -> Vec<Goal> {
        let (mut poses, mut random) = (Poses::new(&self.arm.rig, 1), Random::new(5));
        let goal = |_| {
            pose_within(&mut poses, 0, &self.limits, 1.0, &mut random);
            let (_, rotation, target) =
                world(&poses, 0, self.arm.tip()).to_scale_rotation_translation();
            Goal::at(target.as_vec3()).with_rotation(rotation.as_quat())
        };
        (0..count).map(goal).collect()
    }

    fn chain(&self) -> Chain {
        Chain::dls(&self.arm.rig, self.arm.root(), self.arm.tip())
            .unwrap()
            .with_limits(&self.limits)
            .unwrap()
    }

    /// The tip's place and orientation, from the joint angles alone.
    fn tip_for(&self, angles: &[f32]) -> (Vec3, Quat) {
        let (mut place, mut rotation) = (Vec3::ZERO, Quat::IDENTITY);
        for (index, &joint) in self.arm.joints.iter().enumerate() {
            let rest = self.arm.rig.rest(joint).unwrap();
            (place, rotation) = (place + rotation * rest.location, rotation * rest.rotation);
            if let Some((_, Limit::Hinge { axis, min, max, .. })) = self.limits.get(index) {
                assert!((min..=max).contains(&&angles[index]));
                rotation *= Quat::from_axis_angle(*axis, angles[index]);
            }
        }
        (place, rotation)
    }

    /// How many of `goals` the joint angles meet, to 1e-4 m and 1e-3 rad.
    fn solved(&self, chain: &Chain, goals: &[Goal]) -> usize {
        let mut poses = Poses::new(&self.arm.rig, goals.len());
        let mut reports = vec![Report::default(); goals.len()];
        let mut angles = vec![0.0; goals.len() * self.limits.len()];
        poses.run((chain.solve(goals, &mut reports), chain.angles(&mut angles))).unwrap();
        let is_solved = |&(index, angles): &(usize, &[f32])| {
            let ((place, rotation), goal) = (self.tip_for(angles), goals[index]);
            let miss = place.distance(goal.target());
            assert!((reports[index].distance() - miss).abs() < 1e-5);
            miss <= 1e-4
                && goal.rotation().is_none_or(|wanted| angle_between(wanted, rotation) <= 1e-3)
        };
        angles.chunks(self.limits.len()).enumerate().filter(is_solved).count()
    }
}

#[test]
fn restarts_solve_999_in_1000_full_poses_from_rest() {
    for robot in robots() {
        let goals = robot.reachable_poses(10_000);
        let solved = robot.solved(&robot.chain().with_restarts(30), &goals);
        println!("{}: {solved} of 10000", robot.name);
        assert!(solved >= 9_990, "{}: {solved}", robot.name);
    }
}

#[test]
fn every_level_and_method_solves_the_arms() {
    for robot in robots() {
        let poses = robot.reachable_poses(CROWD);
        let points: Vec<_> = poses.iter().map(|goal| Goal::at(goal.target())).collect();
        on_every_level(|| {
            for new in [Chain::dls, Chain::fabrik, Chain::ccd] {
                let chain = new(&robot.arm.rig, robot.arm.root(), robot.arm.tip()).unwrap();
                let chain = chain.with_limits(&robot.limits).unwrap().with_restarts(200);
                assert_eq!([&poses, &points].map(|goals| robot.solved(&chain, goals)), [CROWD; 2]);
            }
        });
    }
}

#[test]
fn most_points_need_no_restart_and_a_miss_is_reported_truly() {
    for robot in robots() {
        let points: Vec<_> =
            robot.reachable_poses(1000).iter().map(|goal| Goal::at(goal.target())).collect();
        let solved = robot.solved(&robot.chain(), &points);
        println!("{}: {solved} of 1000 points", robot.name);
        assert!(solved >= 900, "{}: {solved}", robot.name);
    }
}

#[test]
fn a_hinge_with_room_for_it_winds_past_half_a_turn() {
    let arm = Arm::straight(&[1.0]);
    let chain = Chain::dls(&arm.rig, arm.root(), arm.tip()).unwrap();
    let chain = chain.with_limits(&[(arm.root(), hinge(Vec3::Z, -360.0, 360.0))]).unwrap();
    let (mut poses, mut reports, mut angles) =
        (Poses::new(&arm.rig, 1), [Report::default()], [0.0]);
    for angle in (0..30).map(|step| step as f32 * 0.2) {
        let goals = [Goal::at(Quat::from_rotation_z(angle) * Vec3::X)];
        poses.run((chain.solve(&goals, &mut reports), chain.angles(&mut angles))).unwrap();
        assert!((angles[0] - angle).abs() < 1e-4, "{angle} {angles:?}");
    }
}

#[test]
fn an_arm_of_hinges_turns_its_elbow_to_a_pole() {
    for robot in robots().iter().filter(|robot| robot.name.contains("iiwa")) {
        let target = Vec3::new(0.55, 0.0, 0.36);
        let goals = [1.0, -1.0].map(|y| Goal::at(target).with_pole(Vec3::new(0.3, y, 1.0)));
        let (poses, reports) = Solver::Chain(robot.chain()).solve(&robot.arm, &goals);
        let sides = [0, 1].map(|index| position(&poses, index, robot.arm.joints[3]).y);
        assert!(
            reports.iter().all(Report::reached) && sides[0] > 0.1 && sides[1] < -0.1,
            "{sides:?}"
        );
    }
}
