//! Solvers that remember the last frame: they follow a motion without a jump, and do not drift.

use std::f32::consts::TAU;

use jointwise::glam::{Quat, Vec3};
use jointwise::ik::SolverKind::{self, Aim, Ccd, Dls, Fabrik, FullBody, TwoBone};
use jointwise::ik::{Memory, Outcome, Report, Solver, SolverDescription, Targets};
use jointwise::{Goal, Limit, NodeId, Poses, Transform};

use crate::common::{
    Arm, CROWD, angle_between, at, cone, hinge, largest_turn, on_every_level, position,
    world_rotation,
};
use crate::twins::{Joints, STEP, Twin, Wish};

const KINDS: [SolverKind; 5] = [TwoBone, Dls, Fabrik, Ccd, FullBody];

fn twin(kind: SolverKind, seed: u64, joints: Joints) -> Twin {
    Twin::new(seed, if kind == TwoBone { 2 } else { 3 + seed as usize % 5 }, joints)
}

/// Characters of one arm, with their memory.
struct Stage {
    arm: Arm,
    solver: Solver,
    poses: Poses,
    memory: Vec<Memory>,
    step: f32,
}

impl Stage {
    fn new(arm: &Arm, solver: Solver, count: usize) -> Self {
        let memory = vec![Memory::default(); solver.memory_len() * count];
        Self { arm: arm.clone(), solver, poses: Poses::new(&arm.rig, count), memory, step: STEP }
    }

    fn of(
        arm: &Arm,
        kind: SolverKind,
        limits: &[(NodeId, Limit)],
        edit: impl Fn(&mut SolverDescription),
    ) -> Self {
        let mut description = SolverDescription::new(kind, arm.root(), vec![arm.tip()]);
        edit(&mut description);
        Self::new(arm, Solver::new(&arm.rig, &description, limits).unwrap(), 1)
    }

    /// Over the poses as they stand.
    fn solve(&mut self, goals: &[Goal]) -> Vec<Report> {
        let mut reports = vec![Report::default(); goals.len()];
        let targets = Targets::Moving { goals, elapsed: self.step, memory: &mut self.memory };
        self.poses.run(self.solver.solve(targets, &mut reports)).unwrap();
        reports
    }

    fn rest(&mut self) -> &mut Self {
        self.poses.run(jointwise::rig::rest()).unwrap();
        self
    }

    fn rotations(&self) -> Vec<Quat> {
        self.arm.rotations(&self.poses, 0)
    }

    /// What a solve without memory makes of the poses as they stand.
    fn cold(&self, goal: Goal) -> Vec<Quat> {
        let mut poses = self.poses.clone();
        poses.run(self.solver.solve(Targets::Goals(&[goal]), &mut [Report::default()])).unwrap();
        self.arm.rotations(&poses, 0)
    }

    /// Each frame's largest turn, in degrees, and its report.
    fn play(&mut self, targets: impl Iterator<Item = Vec3>) -> Vec<(f32, Report)> {
        let mut last = Vec::new();
        let frame = |target| {
            let report = self.rest().solve(&[Goal::at(target)])[0];
            let before = std::mem::replace(&mut last, self.rotations());
            (largest_turn(&before, &last).to_degrees(), report)
        };
        targets.map(frame).collect()
    }
}

fn fastest(frames: &[(f32, Report)]) -> f32 {
    frames.iter().map(|frame| frame.0).fold(0.0, f32::max)
}

#[test]
fn with_a_plan_every_solver_follows_every_legal_motion() {
    for kind in KINDS {
        for joints in [Joints::Free, Joints::Cones, Joints::Mixed, Joints::Askew, Joints::Hinges] {
            let seeds = match joints {
                Joints::Askew if kind == TwoBone => 150,
                Joints::Hinges => 40,
                _ => 15,
            };
            for seed in 0..seeds {
                let twin = twin(kind, seed, joints);
                let solver = twin.solver(kind, 0);
                let worst = twin.follow(&solver, twin.plan(&solver).as_ref());
                assert!(
                    worst.miss < 5e-3 && worst.turn < 15.0,
                    "{kind:?} {joints:?} {seed} {worst:?}"
                );
            }
        }
    }
}

#[test]
fn so_they_do_where_it_is_fast_and_runs_from_stop_to_stop() {
    let mut failures = Vec::new();
    for kind in KINDS {
        for seed in 0..30 {
            let twin = Twin::lively(seed, if kind == TwoBone { 2 } else { 3 + seed as usize % 4 });
            let solver = twin.solver(kind, 0);
            let worst = twin.follow(&solver, twin.plan(&solver).as_ref());
            if !(worst.miss < 5e-3 && worst.turn < 15.0) {
                failures.push((kind, seed, worst));
            }
        }
    }
    assert!(failures.is_empty(), "{failures:?}");
}

#[test]
fn so_they_do_with_an_orientation_a_pole_two_tips_or_an_aim() {
    let wishes =
        [(Ccd, Wish::Pose), (Dls, Wish::Pole), (FullBody, Wish::TwoPoints), (Aim, Wish::Sight)];
    let mut failures = Vec::new();
    for (kind, wish) in wishes {
        for seed in 300..315 {
            let twin = twin(kind, seed, Joints::Hinges).wishing(wish);
            let solver = twin.solver(kind, 0);
            let worst = twin.follow(&solver, twin.plan(&solver).as_ref());
            if !(worst.miss < 5e-3 && worst.turn < 15.0) {
                failures.push((wish, seed, worst));
            }
        }
    }
    assert!(failures.is_empty(), "{failures:?}");
}

#[test]
fn nor_does_a_free_chain_spin_a_tip_that_holds_an_orientation() {
    let mut spun_without_a_plan = 0;
    for seed in 0..40 {
        let twin = twin(FullBody, seed, Joints::Free).wishing(Wish::Pose);
        let solver = twin.solver(FullBody, 0);
        spun_without_a_plan += usize::from(twin.follow(&solver, None).turn > 15.0);
        let worst = twin.follow(&solver, twin.plan(&solver).as_ref());
        assert!(worst.miss < 5e-3 && worst.turn < 15.0, "{seed} {worst:?}");
    }
    assert!(spun_without_a_plan > 0);
}

#[test]
fn without_one_no_joint_jumps_and_only_hinges_ever_trap_a_chain() {
    on_every_level(|| {
        for kind in KINDS {
            for (joints, most_lost) in [(Joints::Free, 0), (Joints::Cones, 0), (Joints::Hinges, 3)]
            {
                let is_lost = |&seed: &u64| {
                    let twin = twin(kind, seed, joints);
                    let worst = twin.follow(&twin.solver(kind, 0), None);
                    assert!(worst.turn < 15.0, "{kind:?} {joints:?} {seed} {worst:?}");
                    worst.miss > 5e-3
                };
                let lost = Vec::from_iter((100..115).filter(is_lost));
                println!("{kind:?} {joints:?}: lost {} of 15", lost.len());
                assert!(lost.len() <= most_lost, "{kind:?} {joints:?} {lost:?}");
            }
        }
    });
}

#[test]
fn restarts_do_not_jump() {
    for seed in 200..230 {
        let twin = twin(Dls, seed, Joints::Hinges);
        let solver = twin.solver(Dls, 20);
        let worst = twin.follow(&solver, twin.plan(&solver).as_ref());
        assert!(worst.miss < 5e-3 && worst.turn < 15.0, "{seed} {worst:?}");
    }
}

#[test]
fn a_character_moves_alike_alone_and_in_any_lane_beside_bad_goals() {
    on_every_level(|| {
        for kind in [TwoBone, Dls, Fabrik, FullBody, Aim] {
            let twin = twin(kind, 3, Joints::Hinges);
            let stage = |count| Stage::new(&twin.arm, twin.solver(kind, 0), count);
            let (mut crowd, mut alone) = (stage(CROWD), stage(1));
            for frame in 0..80 {
                let goal = |index: usize| match index % 5 {
                    0 => Goal::at(Vec3::NAN),
                    _ => Goal::at(twin.target(frame * 2 + index) * Vec3::new(1.0, 0.6, -1.0)),
                };
                crowd.rest().solve(&Vec::from_iter((0..CROWD).map(goal)));
                alone.rest().solve(&[goal(21)]);
                assert_eq!(twin.arm.rotations(&crowd.poses, 21), alone.rotations(), "{kind:?}");
            }
        }
    });
}

#[test]
fn a_bad_goal_leaves_the_clip_and_the_memory_as_they_were() {
    for kind in KINDS.into_iter().chain([Aim]) {
        let twin = twin(kind, 1, Joints::Hinges);
        let mut stage = Stage::new(&twin.arm, twin.solver(kind, 0), 1);
        stage.play((0..100).map(|frame| twin.target(frame)));
        let (memory, clip) = (stage.memory.clone(), stage.rest().rotations());
        assert_eq!(stage.solve(&[Goal::at(Vec3::NAN)])[0].outcome(), Outcome::BadGoal);
        assert_eq!((&stage.memory, stage.rotations()), (&memory, clip));

        stage.rest().solve(&[Goal::at(Vec3::splat(3e38))]);
        assert!(stage.rotations().iter().all(|rotation| rotation.is_normalized()), "{kind:?}");
        stage.step = f32::NAN;
        let targets = Targets::Moving {
            goals: &[Goal::NONE],
            elapsed: stage.step,
            memory: &mut stage.memory,
        };
        assert!(stage.poses.run(stage.solver.solve(targets, &mut [Report::default()])).is_err());
    }
}

#[test]
fn the_clip_shows_through_and_nothing_drifts() {
    for kind in KINDS {
        let bones: &[f32] = if kind == TwoBone { &[1.0; 2] } else { &[0.5; 4] };
        let arm = Arm::bent(Transform::IDENTITY, bones, 0.4);
        let mut stage = Stage::of(&arm, kind, &[], |it| it.travel = Some(0.0));
        let mut fastest = 0f32;
        for frame in 0..1200 {
            // The clip rolls the limb to and fro. The target passes right behind it, again and again.
            let time = frame as f32 * STEP;
            let rotation = Quat::from_rotation_x((time * 3.0).sin() * 0.5);
            let before = stage.rotations();
            let basis = Transform { rotation, ..Transform::IDENTITY };
            stage.rest().poses.set_basis(0, arm.root(), basis).unwrap();
            let round = Quat::from_rotation_z((time / 3.0).min(6.0) * TAU);
            let goal = Goal::at(round * Vec3::new(1.3, 0.5, 0.0));
            let cold = stage.cold(goal);
            assert!(stage.solve(&[goal])[0].distance() < 5e-3, "{kind:?} {frame}");
            if frame > 0 {
                fastest = fastest.max(largest_turn(&before, &stage.rotations()).to_degrees());
            }
            if frame >= 1110 {
                assert!(largest_turn(&cold, &stage.rotations()) < 1e-5, "{kind:?} {frame}");
            }
        }
        assert!(fastest < 15.0, "{kind:?} {fastest}");
    }
}

#[test]
fn a_goal_that_jumps_or_comes_back_is_met_at_once() {
    for kind in KINDS.into_iter().chain([Aim]) {
        let arm = Arm::bent(Transform::IDENTITY, &[1.0, 1.0], 0.4);
        let mut stage = Stage::of(&arm, kind, &[], |_| {});
        let [here, there] = [Vec3::new(1.0, 1.0, 0.0), Vec3::new(0.2, -1.0, 1.0)].map(Goal::at);
        for goal in [here, here, there, there, Goal::NONE, here] {
            let cold = stage.rest().cold(goal);
            stage.solve(&[goal]);
            assert!(largest_turn(&cold, &stage.rotations()) < 1e-5, "{kind:?} {goal:?}");
        }
    }
}

/// A spine up y, of `joints` in one place.
fn neck(joints: usize) -> Arm {
    Arm::new(Transform::IDENTITY, &vec![Transform::IDENTITY; joints])
}

#[test]
fn a_head_turns_round_at_a_bounded_speed_when_its_target_passes_behind() {
    for (joints, swing) in [(1, Some(70.0)), (3, Some(40.0)), (1, None), (3, None)] {
        for (up, easing, fps) in
            [(Vec3::Y, 0.0, 60), (Vec3::ZERO, 0.0, 60), (Vec3::Y, 0.3, 60), (Vec3::Y, 0.0, 240)]
        {
            let arm = neck(joints);
            let limit = |&joint: &NodeId| Some((joint, cone(Vec3::Z, swing?, 180.0)));
            let limits = Vec::from_iter(arm.joints.iter().filter_map(limit));
            let mut stage = Stage::of(&arm, Aim, &limits, |it| (it.up, it.easing) = (up, easing));
            stage.step = 1.0 / fps as f32;
            let angle = |frame| frame as f32 / (6 * fps) as f32 * TAU;
            let target = |frame| Quat::from_rotation_y(angle(frame)) * Vec3::new(0.0, 0.1, 3.0);
            let frames = stage.play((0..=6 * fps).map(target));
            let case = format!("{joints} {swing:?} {up} {easing} {fps}");
            assert!(fastest(&frames) < 15.0 * 60.0 / fps as f32, "{case}: {}", fastest(&frames));
            let mut ahead = frames[..fps].iter().chain(&frames[5 * fps..]);
            assert!(ahead.all(|frame| frame.1.angle() < 1e-3), "{case}");
            assert!(largest_turn(&stage.rotations(), &[Quat::IDENTITY; 3]) < 0.04, "{case}");
        }
    }
}

#[test]
fn easing_spreads_a_change_of_target_over_its_time() {
    let mut stage = Stage::of(&neck(2), Aim, &[], |it| it.easing = 0.5);
    let frames = stage.play((0..60).map(|frame| if frame < 10 { Vec3::Z } else { Vec3::X }));
    let left = |frame: usize| frames[frame].1.angle().to_degrees();
    assert!(left(9) < 0.01 && left(10) > 89.0 && (left(24) - 45.0).abs() < 3.0, "{}", left(24));
    assert!(left(36) > 0.1 && left(40) < 0.01 && fastest(&frames) < 2.5);
}

#[test]
fn a_chest_stays_calm_as_its_target_comes_nearer_than_the_muzzle() {
    let rests =
        [Vec3::ZERO, Vec3::new(0.15, 0.1, 0.3), Vec3::Z * 0.6].map(Transform::from_location);
    let arm = Arm::new(Transform::IDENTITY, &rests);
    for stiffness in [1.0, 0.0] {
        let stiff = vec![(arm.joints[1], stiffness), (arm.tip(), stiffness)];
        let mut stage = Stage::of(&arm, Aim, &[], |it| it.stiffness = stiff.clone());
        let (way, mut last) = (Vec3::new(0.5, 0.2, 1.0).normalize(), None);
        for frame in 0..160 {
            let goal = Goal::at(way * (2.0 - frame as f32 * 0.01));
            let cold = stage.rest().cold(goal)[0];
            stage.solve(&[goal]);
            let chest = [cold, stage.rotations()[0]];
            for (now, before) in chest.into_iter().zip(last.replace(chest).unwrap_or(chest)) {
                assert!(angle_between(now, before).to_degrees() < 3.0, "{stiffness} {frame}");
            }
            let barrel = world_rotation(&stage.poses, 0, arm.tip()) * Vec3::Z;
            let aside = (goal.target() - position(&stage.poses, 0, arm.tip())).cross(barrel);
            assert!(stiffness == 0.0 || aside.length() < 5e-3, "{frame} {aside}");
        }
    }
}

#[test]
fn a_knee_that_leaves_full_stretch_does_not_pop() {
    let arm = Arm::straight(&[0.45, 0.45]);
    for limits in [vec![], vec![(arm.joints[1], hinge(Vec3::Z, 0.0, 150.0))]] {
        let mut stage = Stage::of(&arm, TwoBone, &limits, |_| {});
        let frames = stage.play((0..40).map(|frame| Vec3::X * (1.0 - frame as f32 * 0.0166)));
        assert!(fastest(&frames) < 15.0 && frames[12..].iter().all(|frame| frame.1.reached()));
        assert!(stage.rotations()[1].to_scaled_axis().z > 1.0);
    }
}

#[test]
fn a_hand_stays_on_its_goal_as_the_clip_bends_the_elbow_the_other_way() {
    let arm = Arm::straight(&[0.3, 0.3]);
    let mut stage = Stage::of(&arm, TwoBone, &[], |_| {});
    let (goal, mut cold) = (Goal::at(Vec3::new(0.45, 0.1, 0.0)), Vec::new());
    for frame in 0..150 {
        let rotation = Quat::from_rotation_z((0.305 - frame as f32 * 0.01).max(-0.3));
        let before = stage.rotations();
        stage.rest().poses.set_basis(0, arm.joints[1], at(Vec3::X * 0.3, rotation)).unwrap();
        cold = stage.cold(goal);
        assert!(stage.solve(&[goal])[0].distance() < 1e-3, "{frame}");
        assert!(frame == 0 || largest_turn(&before, &stage.rotations()).to_degrees() < 15.0);
    }
    assert!(largest_turn(&cold, &stage.rotations()) < 1e-5);
}

#[test]
fn a_straight_leg_bends_toward_its_toes() {
    for front in [Vec3::Z, Vec3::NEG_Z, Vec3::X, Vec3::NEG_X] {
        let down = Transform::from_location(Vec3::Y * -0.4);
        let mut leg = Arm::new(Transform::IDENTITY, &[Transform::IDENTITY, down, down]);
        let toe = Transform::from_location(front * 0.15 - Vec3::Y * 0.1);
        leg.rig.add("toe", Some(leg.tip()), toe).unwrap();
        for kind in KINDS {
            let mut stage = Stage::of(&leg, kind, &[], |it| it.travel = Some(0.0));
            stage.solve(&[Goal::at(Vec3::Y * -0.6)]);
            let knee = position(&stage.poses, 0, leg.joints[1]);
            assert!(
                knee.distance(front * 0.07f32.sqrt() - Vec3::Y * 0.3) < 1e-3,
                "{kind:?} {knee}"
            );
        }
    }
}
