//! Goals and limits, over Bevy's animation and over a crowd's.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_jointwise::{
    Batches, IkGoal, IkReport, IkSolver, JointLimit, Limit, Parenting, ParentingCommands,
};
use bevy_math::{Isometry3d, Quat, Vec3};
use bevy_transform::prelude::*;
use jointwise::ik::Outcome;

use crate::common::{Inspect, app, assert_near, assert_refused, assert_same, stretched};
use crate::crowd::crowd;
use crate::figure::{Figure, clip_index, load_clips, true_world};

/// A foot can reach it from anywhere in a stride.
const STEP: Vec3 = Vec3::new(0.1, 0.35, 0.2);

fn report(app: &App, tip: Entity) -> &IkReport {
    app.world().get(tip).unwrap()
}

fn goal(app: &mut App, tip: Entity) -> Mut<'_, IkGoal> {
    app.world_mut().get_mut(tip).unwrap()
}

fn ik_batches(app: &App) -> usize {
    app.world().resource::<Batches>().ik
}

fn walker(app: &mut App, place: Transform) -> Figure {
    let (figure, clips) = (Figure::spawn(app, place), load_clips(app));
    figure.play(app, &clips[clip_index("Walk")]);
    figure
}

/// Root first, along x.
fn chain<const N: usize>(app: &mut App, at: Vec3) -> [Entity; N] {
    let joints = [(); N].map(|()| app.spawn(Transform::from_xyz(1.0, 0.0, 0.0)));
    app.edit(joints[0]).translation = at;
    joints.windows(2).for_each(|pair| app.insert(pair[1], ChildOf(pair[0])));
    joints
}

#[test]
fn a_skeleton_plays_a_clip_while_ik_pins_its_foot() {
    let (mut app, walk) = (app(), clip_index("Walk"));
    let figure = walker(&mut app, Transform::IDENTITY);
    let foot = figure.joint("LeftFoot");
    app.insert(foot, IkGoal::two_bone(STEP).with_pole(Vec3::new(0.1, 0.6, 3.0)));
    // Bevy's player needs a frame to prepare its graph.
    app.update();
    for _ in 0..60 {
        app.update();
        assert_near(app.position(foot), STEP, 1e-4);
        assert!(report(&app, foot).reached() && app.position(figure.joint("LeftLeg")).z > STEP.z);
        let free = true_world("RightFoot", walk, figure.time(&app));
        assert_same(app.global(figure.joint("RightFoot")), free);
    }
    app.command(foot, |it| _ = it.remove::<IkGoal>());
    app.frames(5);
    figure.assert_plays(&app, walk, figure.time(&app));
}

#[test]
fn characters_that_share_a_skeleton_share_a_batch_whoever_animates_them() {
    let mut app = app();
    let mut figures = crowd(&mut app, 4);
    figures
        .extend([stretched(), Transform::from_xyz(0.0, 3.0, 9.0)].map(|it| walker(&mut app, it)));
    figures.extend((0..5).map(|z| walker(&mut app, Transform::from_xyz(0.0, 0.0, z as f32))));
    for figure in &figures {
        let step = app.spawn((Transform::from_translation(STEP), ChildOf(figure.root)));
        app.insert(figure.joint("LeftFoot"), IkGoal::two_bone(step));
    }
    while let Some(last) = figures.pop() {
        app.edit(last.root).translation.x += 1.0;
        app.update();
        for figure in figures.iter().chain([&last]) {
            let step = app.global(figure.root).transform_point3(STEP);
            assert_near(app.position(figure.joint("LeftFoot")), step, 1e-4);
        }
        assert_eq!(ik_batches(&app), 1);
        app.world_mut().despawn(last.root);
    }
    app.update();
    assert_eq!((ik_batches(&app), app.refusals()), (0, vec![]));
}

#[test]
fn every_chain_solver_reaches_under_a_stretched_parent_with_an_inverse() {
    let mut app = app();
    let parent = app.spawn(stretched());
    let arms = [IkSolver::Dls, IkSolver::Fabrik, IkSolver::Ccd, IkSolver::TwoBone { soft: 0.1 }]
        .map(|solver| {
            let [root, .., tip] = chain::<5>(&mut app, Vec3::ZERO);
            app.command(root, |it| _ = it.parent_to(parent, Parenting::Inverse));
            app.insert(tip, IkGoal::from_root(solver, root, Vec3::new(1.0, 2.0, 0.5)));
            tip
        });
    app.edit(parent).scale.x = 4.0;
    app.update();
    arms.iter().for_each(|&tip| assert_near(app.position(tip), Vec3::new(1.0, 2.0, 0.5), 2e-3));
}

#[test]
fn half_a_weight_does_not_creep_on_joints_that_no_clip_moves() {
    let mut app = app();
    let [root, _, tip] = chain(&mut app, Vec3::ZERO);
    app.insert(tip, IkGoal::two_bone(Vec3::Y * 1.5).with_weight(0.5));
    app.update();
    let halfway = app.position(tip);
    assert!(halfway.distance(Vec3::Y * 1.5) > 0.5 && halfway.distance(Vec3::X * 2.0) > 0.5);
    app.frames(20);
    assert_eq!(app.position(tip), halfway);

    goal(&mut app, tip).weight = 0.0;
    app.update();
    assert_eq!((app.position(tip), report(&app, tip).outcome()), (Vec3::X * 2.0, Outcome::Idle));
    goal(&mut app, tip).weight = 1.0;
    app.update();
    goal(&mut app, tip).weight = 0.0;
    app.edit(root).rotation = Quat::from_rotation_y(std::f32::consts::PI);
    app.update();
    assert_near(app.position(tip), Vec3::X * -2.0, 1e-5);
}

#[test]
fn a_limit_is_measured_from_rest_even_if_it_is_added_in_mid_stride() {
    let mut app = app();
    let figure = walker(&mut app, Transform::IDENTITY);
    let (knee, foot) = (figure.joint("LeftLeg"), figure.joint("LeftFoot"));
    let rest = app.edit(knee).rotation;
    app.frames(44);
    assert!(app.edit(knee).rotation.angle_between(rest) > 0.3);
    app.insert(knee, JointLimit(Limit::hinge([1.0, 0.0, 0.0].into(), 0.0, 0.5).unwrap()));
    app.insert(foot, IkGoal::two_bone(Vec3::new(0.1, 0.7, 0.0)));
    app.update();
    assert!(app.edit(knee).rotation.abs_diff_eq(rest * Quat::from_rotation_x(0.5), 1e-4));
    let miss = app.position(foot).distance(Vec3::new(0.1, 0.7, 0.0));
    assert_eq!(report(&app, foot).outcome(), Outcome::Short);
    assert!(miss > 0.3 && (report(&app, foot).distance() - miss).abs() < 1e-4);
}

#[test]
fn an_arm_is_solved_after_the_spine_above_it_and_after_a_lower_order() {
    let mut app = app();
    let figure = walker(&mut app, Transform::IDENTITY);
    let [left, right, head] = ["LeftHand", "RightHand", "Head"].map(|name| figure.joint(name));
    let (hold, sight) = (Vec3::new(0.0, 1.25, 0.3), Vec3::new(2.0, 1.5, 3.0));
    let pose = Isometry3d::new(hold, Quat::from_rotation_x(0.4));
    let grip = app.spawn((Transform::from_xyz(0.1, 0.0, 0.0), ChildOf(right)));
    app.insert(left, IkGoal::two_bone(grip).with_order(1));
    app.insert(right, IkGoal::two_bone(pose).matching_rotation());
    app.insert(head, IkGoal::new(IkSolver::Aim { axis: Vec3::Z }, 3, sight));
    app.frames(3);
    assert_same(app.global(right), pose.into());
    assert_near(app.position(left), hold + Vec3::X * 0.1, 1e-4);
    assert_near(app.global(head).z_axis.into(), (sight - app.position(head)).normalize(), 1e-3);
}

#[test]
fn full_body_goals_with_one_root_are_met_together() {
    let mut app = app();
    let figures = [(); 3].map(|()| Figure::spawn(&mut app, Transform::IDENTITY));
    app.update();
    let [left, right] = ["LeftFoot", "RightFoot"].map(|it| app.position(figures[0].joint(it)));
    let mut goals =
        [("LeftFoot", left), ("RightFoot", right), ("LeftHand", Vec3::new(0.3, 0.5, 0.6))];
    for figure in &figures {
        goals.rotate_left(1);
        for (tip, target) in goals {
            app.insert(
                figure.joint(tip),
                IkGoal::from_root(IkSolver::FullBody, figure.joint("Hips"), target),
            );
        }
    }
    app.update();
    for figure in &figures {
        goals
            .iter()
            .for_each(|(tip, target)| assert_near(app.position(figure.joint(tip)), *target, 0.01));
    }
    assert_eq!(ik_batches(&app), 1);
}

#[test]
fn feet_stand_on_their_grounds_and_lower_the_pelvis() {
    let mut app = app();
    let figure = Figure::spawn(&mut app, Transform::IDENTITY);
    let (hips, feet) = (figure.joint("Hips"), ["LeftFoot", "RightFoot"].map(|it| figure.joint(it)));
    app.update();
    let (ankle, pelvis) = (app.position(feet[0]).y, app.position(hips).y);
    let heights = [0.1, -0.15];
    for (foot, height) in feet.into_iter().zip(heights) {
        app.insert(
            foot,
            IkGoal::from_root(
                IkSolver::Foot { lock: 0.0, easing: 0.1 },
                hips,
                Vec3::new(5.0, height, 5.0),
            ),
        );
    }
    app.frames(90);
    for (foot, height) in feet.into_iter().zip(heights) {
        assert!((app.position(foot).y - ankle - height).abs() < 1e-3, "{}", app.position(foot));
    }
    assert!(app.position(hips).y < pelvis - 0.1);
}

#[test]
fn locked_feet_ride_a_deck_that_gives_its_velocity() {
    let mut app = app();
    let figure = Figure::spawn(&mut app, Transform::IDENTITY);
    let (hips, feet) = (figure.joint("Hips"), ["LeftFoot", "RightFoot"].map(|it| figure.joint(it)));
    for foot in feet {
        let locked = IkSolver::Foot { lock: 0.2, easing: 0.0 };
        let mut goal = IkGoal::from_root(locked, hips, Vec3::ZERO);
        goal.ground_velocity = Vec3::Z;
        app.insert(foot, goal);
    }
    app.frames(2);
    let start = app.position(feet[0]);
    for _ in 0..60 {
        app.edit(figure.root).translation.z += crate::common::FRAME;
        app.update();
    }
    assert_near(app.position(feet[0]) - start, app.position(figure.root), 1e-3);
}

#[test]
fn a_bad_goal_is_refused_alone_and_leaves_the_pose() {
    let mut app = app();
    let [[root, middle, tip], [.., good]] =
        [Vec3::ZERO, Vec3::Z].map(|at| chain::<3>(&mut app, at));
    let gone = app.spawn(Transform::IDENTITY);
    app.world_mut().despawn(gone);
    app.insert(good, IkGoal::two_bone(Vec3::ONE));
    let cases = [
        (IkGoal::two_bone(Vec3::NAN), "not finite"),
        (IkGoal::two_bone(Vec3::Y).with_weight(f32::NAN), "not finite"),
        (IkGoal::two_bone(gone), "does not exist"),
        (IkGoal::two_bone(Vec3::Y).with_pole(gone), "does not exist"),
        (IkGoal::new(IkSolver::Dls, 3, Vec3::Y), "more bones"),
        (IkGoal::from_root(IkSolver::Dls, good, Vec3::Y), "not above"),
        (IkGoal::from_root(IkSolver::TwoBone { soft: 0.0 }, middle, Vec3::Y), "in between"),
        (IkGoal::new(IkSolver::TwoBone { soft: f32::NAN }, 2, Vec3::Y), "soft"),
    ];
    for (bad, words) in cases {
        app.insert(tip, bad);
        app.update();
        assert_refused(&mut app, tip, words);
        assert_eq!((app.position(tip), report(&app, tip).reached()), (Vec3::X * 2.0, false));
        assert_near(app.position(good), Vec3::ONE, 1e-4);
    }
    app.insert(tip, IkGoal::two_bone(Vec3::Y));
    app.update();
    assert_eq!(ik_batches(&app), 1);
    app.command(middle, |it| _ = it.remove::<ChildOf>());
    app.world_mut().despawn(root);
    app.update();
    assert_refused(&mut app, tip, "more bones");
}

#[test]
fn a_limb_does_not_flip_as_its_target_passes_behind_it() {
    let mut app = app();
    let [root, _, tip] = chain(&mut app, Vec3::ZERO);
    app.insert(tip, IkGoal::two_bone(Vec3::X * 1.5));
    let mut last = None;
    for degrees in (0..270).step_by(3) {
        let target =
            Quat::from_rotation_y((degrees as f32).to_radians()) * Vec3::new(1.5, 0.01, 0.0);
        goal(&mut app, tip).target = target.into();
        app.update();
        assert_near(app.position(tip), target, 5e-3);
        let rotation = app.world().get::<GlobalTransform>(root).unwrap().rotation();
        let turn = rotation.angle_between(last.replace(rotation).unwrap_or(rotation));
        assert!(turn.to_degrees() < 15.0, "{degrees}: {turn}");
    }
}
