//! Joints as components, against closed forms.

use std::f32::consts::TAU;

use bevy_app::App;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_jointwise::{
    JointBroken, JointMotor, JointReport, Limit, PhysicsJoint, RigidBody, ToBevy,
};
use bevy_math::{Quat, Vec3};
use bevy_transform::prelude::*;
use jointwise::physics::{Body, Joint, MassProperties, Shape};

use crate::bodies::{physics, state};
use crate::common::{Inspect, app, assert_near, assert_refused, messages};

const WEIGHT: f32 = 98.1;

/// Of 10 kg.
fn bob() -> RigidBody {
    let shape = Shape::sphere(0.1).unwrap();
    let mass = MassProperties::from_shape(&shape, 1.0).unwrap().with_mass(10.0).unwrap();
    RigidBody(Body::dynamic(mass).with_shape(shape))
}

/// A bob at `place`, and the entity of its joint.
fn hung(place: Transform, joint: impl FnOnce(Entity) -> PhysicsJoint) -> (App, Entity, Entity) {
    let mut app = app();
    let body = app.spawn((place, bob()));
    let joint = app.spawn(joint(body));
    (app, body, joint)
}

fn rod(body: Entity) -> PhysicsJoint {
    PhysicsJoint::distance(body, None, Vec3::ZERO, Vec3::Y)
}

fn report(app: &App, joint: Entity) -> JointReport {
    *app.world().get(joint).unwrap()
}

fn edit(app: &mut App, joint: Entity) -> Mut<'_, PhysicsJoint> {
    app.world_mut().get_mut(joint).unwrap()
}

#[test]
fn a_slider_runs_along_its_entitys_axis_and_its_motor_brings_it_back() {
    let turned = Transform::from_rotation(Quat::from_rotation_z(-30f32.to_radians()));
    let slider = |body| PhysicsJoint::slider(body, None, Vec3::ZERO, Vec3::X).with_range(0.0, 1.0);
    let (mut app, body, joint) = hung(turned, slider);
    app.frames(30);
    assert_near(app.position(body), turned.local_x() * 4.905 / 8.0, 3e-3);
    app.frames(60);
    assert!((report(&app, joint).travel - 1.0).abs() < 2e-3);
    assert_near(report(&app, joint).force, Vec3::Y * WEIGHT, 0.5);
    edit(&mut app, joint).motor = Some(JointMotor::Speed { speed: -0.5, most: f32::INFINITY });
    app.frames(60);
    assert_near(app.position(body), turned.local_x() * 0.5, 0.01);
    assert_eq!(app.refusals(), []);
}

#[test]
fn a_rod_becomes_a_rope_and_then_a_spring() {
    let (mut app, body, joint) = hung(Transform::IDENTITY, rod);
    app.frames(60);
    assert_near(app.position(body), Vec3::ZERO, 1e-3);
    assert_near(report(&app, joint).force, Vec3::Y * WEIGHT, 0.5);
    edit(&mut app, joint).range = Some([0.0, 2.0]);
    app.frames(90);
    assert_near(app.position(body), Vec3::NEG_Y, 2e-3);
    let spring = JointMotor::Spring { target: 1.0, hertz: 1.0, damping_ratio: 1.0 };
    edit(&mut app, joint).motor = Some(spring);
    app.frames(180);
    assert_near(app.position(body), Vec3::NEG_Y * 9.81 / (TAU * TAU), 5e-3);
}

#[test]
fn anchors_take_their_entities_scales() {
    let mut app = app();
    let beam = Transform::from_xyz(0.0, 5.0, 0.0).with_scale(Vec3::splat(3.0));
    let beam = app.spawn((beam, RigidBody(Body::fixed())));
    let body = app.spawn((Transform::from_xyz(3.0, 2.0, 0.0).with_scale(Vec3::splat(2.0)), bob()));
    app.insert(body, PhysicsJoint::distance(body, Some(beam), Vec3::Y * 0.5, Vec3::X));
    app.frames(60);
    assert!((report(&app, body).travel - 2.0).abs() < 1e-3);
    assert_near(app.position(body), Vec3::new(3.0, 2.0, 0.0), 1e-3);
}

#[test]
fn a_hinge_is_driven_to_its_stop_and_on_when_that_is_lifted() {
    let motor = JointMotor::Speed { speed: 1.0, most: 500.0 };
    let hinge = |body| PhysicsJoint::hinge(body, None, Vec3::NEG_X, Vec3::Z).with_motor(motor);
    let (mut app, body, joint) =
        hung(Transform::from_xyz(1.0, 0.0, 0.0), |it| hinge(it).with_range(-0.1, 0.5));
    app.frames(60);
    assert_near(app.position(body), Quat::from_rotation_z(0.5) * Vec3::X, 5e-3);
    assert_near(report(&app, joint).torque, Vec3::Z * WEIGHT * 0.5f32.cos(), 1.0);
    edit(&mut app, joint).range = None;
    app.frames(240);
    assert_near(app.position(body), Quat::from_rotation_z(4.5) * Vec3::X, 0.03);
}

#[test]
fn a_ball_joint_swings_no_farther_than_its_cone() {
    let cone = Limit::cone([1.0, 0.0, 0.0].into(), 0.4, [-0.1, 0.1]).unwrap();
    let ball = |body| PhysicsJoint::ball(body, None, Vec3::NEG_X).with_limit(cone);
    let (mut app, body, _) = hung(Transform::from_xyz(1.0, 0.0, 0.0), ball);
    app.frames(120);
    assert_near(app.position(body), Quat::from_rotation_z(-0.4) * Vec3::X, 0.01);
}

#[test]
fn a_joint_breaks_once_and_holds_again_when_it_is_inserted_again() {
    let weld = |body| PhysicsJoint::fixed(body, None, Vec3::X * 0.5).with_break_torque(60.0);
    let (mut app, body, joint) = hung(Transform::IDENTITY, weld);
    assert_eq!(messages::<JointBroken>(&mut app, 60), []);
    edit(&mut app, joint).break_torque = 40.0;
    let broken = messages::<JointBroken>(&mut app, 30);
    assert_eq!(Vec::from_iter(broken.iter().map(|it| it.entity)), [Some(joint)]);
    assert_eq!(physics(&mut app).joint(joint), Some(broken[0].joint));

    edit(&mut app, joint).break_torque = f32::INFINITY;
    app.insert(body, bob());
    app.frames(30);
    assert!(report(&app, joint).broken && state(&mut app, body).velocity.y < -4.8);
    app.insert(body, bob());
    app.insert(joint, weld(body));
    app.frames(30);
    assert!(!report(&app, joint).broken);
    assert_near(state(&mut app, body).velocity.to_bevy(), Vec3::ZERO, 0.01);
}

#[test]
fn a_joint_of_the_apps_own_also_tells_when_it_breaks() {
    let mut app = app();
    let entity = app.spawn(bob());
    app.update();
    let body = physics(&mut app).body(entity).unwrap();
    let joint = Joint::ball(body, None, [0.0; 3].into()).with_break_force(50.0);
    let joint = physics(&mut app).add_joint(joint).unwrap();
    let broken = messages::<JointBroken>(&mut app, 10);
    assert_eq!(Vec::from_iter(broken.iter().map(|it| (it.entity, it.joint))), [(None, joint)]);
}

#[test]
fn a_joint_lets_go_when_it_is_removed_despawned_or_disabled() {
    let ways: [fn(&mut EntityCommands); 3] =
        [|it| _ = it.remove::<PhysicsJoint>(), |it| it.despawn(), |it| _ = it.insert(Disabled)];
    for way in ways {
        let (mut app, body, joint) = hung(Transform::IDENTITY, rod);
        app.frames(10);
        app.command(joint, way);
        app.frames(60);
        assert_near(app.position(body), Vec3::NEG_Y * 4.905, 0.01);
        assert_eq!((physics(&mut app).joint(joint), app.refusals()), (None, vec![]));
    }
}

#[test]
fn a_cloned_tree_is_joined_within_itself() {
    let mut app = app();
    let top = app.spawn(RigidBody(Body::fixed()));
    let body = app.spawn((Transform::from_xyz(0.0, -1.0, 0.0), bob(), ChildOf(top)));
    app.insert(top, PhysicsJoint::distance(body, Some(top), Vec3::ZERO, Vec3::ZERO));
    let copy = app.world_mut().entity_mut(top).clone_and_spawn_with_opt_out(|cloner| {
        cloner.linked_cloning(true);
    });
    app.edit(copy).translation.x = 4.0;
    app.frames(60);
    let copied = app.world().get::<Children>(copy).unwrap()[0];
    assert_eq!(edit(&mut app, copy).bodies(), (copied, Some(copy)));
    assert_near(app.position(copied), Vec3::new(4.0, -1.0, 0.0), 1e-3);
}

#[test]
fn a_bad_joint_is_refused_and_holds_nothing() {
    type Build = fn(Entity, Entity) -> PhysicsJoint;
    let cases: [(Build, &str); 6] = [
        (|body, bare| PhysicsJoint::ball(body, Some(bare), Vec3::ZERO), "no `RigidBody`"),
        (|body, _| PhysicsJoint::ball(body, Some(body), Vec3::ZERO), "itself"),
        (|body, _| PhysicsJoint::slider(body, None, Vec3::ZERO, Vec3::ZERO), "axis"),
        (|body, _| PhysicsJoint::ball(body, None, Vec3::ZERO).with_range(0.0, 1.0), "no range"),
        (|body, _| rod(body).with_range(2.0, 1.0), "backwards"),
        (|body, _| rod(body).with_break_force(f32::NAN), "breaks"),
    ];
    for (joint, words) in cases {
        let mut app = app();
        let (body, bare) = (app.spawn(bob()), app.spawn(Transform::IDENTITY));
        let joint = app.spawn(joint(body, bare));
        app.frames(60);
        assert_refused(&mut app, joint, words);
        assert_near(app.position(body), Vec3::NEG_Y * 4.905, 0.01);
    }
}
