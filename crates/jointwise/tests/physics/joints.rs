//! Joints, limits and motors against closed forms.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use jointwise::Limit;
use jointwise::glam::{DQuat, Quat, Vec3};
use jointwise::physics::{BodyId, Joint, JointId, Motor, Pose, Shape, World};
use jointwise_testkit::Random;

use crate::common::*;

/// A metre of rod that hangs from the origin, turned by `turn`.
fn rod(world: &mut World, turn: Quat) -> BodyId {
    let body =
        brick(Vec3::new(0.02, 1.0, 0.02)).with_pose(Pose::new(turn * Vec3::NEG_Y * 0.5, turn));
    world.add(body).unwrap()
}

fn turned(world: &World, joint: JointId) -> Quat {
    world.joint_state(joint).unwrap().rotation
}

#[test]
fn a_hinged_rod_has_its_period_and_keeps_swinging() {
    on_every_level(|_| {
        for amplitude in [0.05f32, 0.5] {
            let mut world = World::new();
            let body = rod(&mut world, Quat::from_rotation_z(amplitude));
            world.add_joint(Joint::hinge(body, None, Vec3::ZERO, Vec3::Z)).unwrap();
            let (mut crossings, mut before, mut widest) = (Vec::new(), 1.0, 0f32);
            for step in 0..600 {
                world.step();
                let x = world.pose(body).unwrap().position.x;
                if before > 0.0 && x <= 0.0 {
                    crossings.push((step as f32 + before / (before - x)) / 60.0);
                }
                (before, widest) = (x, if step > 480 { widest.max(x) } else { 0.0 });
            }
            let period = TAU * (2.0 / (3.0 * G)).sqrt() * (1.0 + amplitude * amplitude / 16.0);
            assert_within((crossings[5] - crossings[0]) / 5.0, period, 0.003);
            assert_within(widest, amplitude.sin() / 2.0, 0.02);
        }
    });
}

#[test]
fn a_top_on_a_pivot_precesses_at_the_closed_form_rate() {
    let (axial, spin, arm) = (0.02, 100.0, 0.1);
    let rate = G * arm / (axial * spin);
    let mut world = World::new();
    let top = lump(1.0, Vec3::new(axial, 0.012, 0.012)).with_position(Vec3::X * arm);
    let top = top
        .with_angular_velocity(Vec3::new(spin, rate, 0.0))
        .with_velocity(Vec3::NEG_Z * rate * arm);
    let top = world.add(top).unwrap();
    world.add_joint(Joint::ball(top, None, Vec3::ZERO)).unwrap();
    run(&mut world, 4.0);
    let axis = world.pose(top).unwrap().rotation * Vec3::X;
    assert!(axis.distance(Quat::from_rotation_y(rate * 4.0) * Vec3::X) < 0.02, "{axis}");
}

#[test]
fn limits_are_measured_from_the_rest_pose() {
    on_every_level(|_| {
        let mut world = weightless();
        let capsule = || solid(Shape::capsule(0.05, 0.4).unwrap());
        let upright = world.add(capsule().with_position(Vec3::NEG_Y * 0.25)).unwrap();
        let pose = Pose::new(Vec3::X * 0.25, Quat::from_rotation_z(-FRAC_PI_2));
        let level = world.add(capsule().with_pose(pose)).unwrap();
        let cone = Limit::cone(Vec3::Y, 60f32.to_radians(), [-0.3, 0.3]).unwrap();
        world.add_joint(Joint::ball(level, Some(upright), Vec3::ZERO).with_limit(cone)).unwrap();
        run(&mut world, 2.0);
        assert!(world.pose(level).unwrap().position.distance(pose.position) < 1e-5);
        assert!(
            degrees_between(world.pose(level).unwrap().rotation, pose.rotation.as_dquat()) < 1e-2
        );
        assert!(energy(&world) < 1e-9);
    });
}

#[test]
fn a_joint_that_starts_outside_its_limit_is_eased_in() {
    let mut world = weightless();
    let body = rod(&mut world, Quat::from_rotation_z(1.5));
    let joint = Joint::ball(body, None, Vec3::ZERO).with_rest(Quat::IDENTITY);
    let joint =
        world.add_joint(joint.with_limit(Limit::cone(Vec3::Y, 0.5, [0.0, 0.0]).unwrap())).unwrap();
    for _ in 0..120 {
        let before = turned(&world, joint);
        world.step();
        assert!(turned(&world, joint).angle_between(before) < 0.03);
    }
    assert_within(turned(&world, joint).angle_between(Quat::IDENTITY), 0.5, 0.02);
}

#[test]
fn a_hinge_stops_at_both_ends_of_any_range() {
    on_every_level(|_| {
        for (min, max) in [(-0.5, 1.0), (0.4, 0.9), (-1.0, 4.5), (-7.0, 8.0)] {
            let mut world = weightless();
            let body = world.add(lump(1.0, Vec3::new(1.0, 1.5, 2.0))).unwrap();
            let axis = Vec3::new(1.0, 2.0, -2.0) / 3.0;
            let joint =
                Joint::ball(body, None, Vec3::X).with_limit(Limit::hinge(axis, min, max).unwrap());
            let joint = world.add_joint(joint).unwrap();
            for (torque, end) in [(30.0, max), (-60.0, min)] {
                world.add_torque(body, axis * torque).unwrap();
                run(&mut world, 3.0);
                let expected = Quat::from_axis_angle(axis, end).as_dquat();
                assert!(degrees_between(turned(&world, joint), expected) < 0.2, "{min} to {max}");
            }
        }
    });
}

#[test]
fn a_cone_bounds_swing_and_twist_under_random_blows() {
    on_every_level(|_| {
        let (mut world, mut random) = (weightless(), Random::new(7));
        let body = rod(&mut world, Quat::IDENTITY);
        let cone = Limit::cone(Vec3::Y, 0.8, [-0.2, 0.6]).unwrap();
        let joint = world.add_joint(Joint::ball(body, None, Vec3::ZERO).with_limit(cone)).unwrap();
        let (mut widest, mut twists) = (0f32, [0f32; 2]);
        for step in 0..600 {
            if step % 20 == 0 {
                world.set_angular_velocity(body, random.vector(-12.0, 12.0)).unwrap();
            }
            world.step();
            let turn = turned(&world, joint);
            let twist = 2.0 * (turn.y / turn.w).atan();
            widest = widest.max((turn * Vec3::Y).angle_between(Vec3::Y));
            twists = [twists[0].min(twist), twists[1].max(twist)];
        }
        assert_within(widest, 0.8, 0.01);
        assert!((twists[0] + 0.2).abs() < 0.02 && (twists[1] - 0.6).abs() < 0.02, "{twists:?}");
    });
}

#[test]
fn a_fixed_joint_holds_a_beam_level() {
    on_every_level(|_| {
        let mut world = World::new();
        let body = rod(&mut world, Quat::from_rotation_z(FRAC_PI_2));
        world.add_joint(Joint::fixed(body, None, Vec3::ZERO)).unwrap();
        run(&mut world, 2.0);
        assert!(world.pose(body).unwrap().position.distance(Vec3::X * 0.5) < 1e-3);
    });
}

#[test]
fn jointed_bodies_in_flight_keep_their_momentum() {
    let mut world = weightless();
    let first = world
        .add(brick(Vec3::new(0.4, 0.1, 0.2)).with_angular_velocity(Vec3::new(5.0, 3.0, 1.0)))
        .unwrap();
    let second = world.add(ball(0.1).with_position(Vec3::X * 0.4).with_velocity(Vec3::Z)).unwrap();
    world.add_joint(Joint::hinge(second, Some(first), Vec3::X * 0.25, Vec3::Y)).unwrap();
    let momenta = |world: &World| {
        let states = [first, second].map(|body| world.state(body).unwrap());
        let linear = states.map(|state| state.velocity * state.mass);
        let angular =
            [0, 1].map(|at| states[at].angular_momentum + states[at].center.cross(linear[at]));
        [linear[0] + linear[1], angular[0] + angular[1]]
    };
    let (before, start) = (momenta(&world), energy(&world));
    run(&mut world, 5.0);
    for (now, then) in momenta(&world).into_iter().zip(before) {
        assert!(now.distance(then) < 2e-3 * then.length(), "{now} from {then}");
    }
    assert!(energy(&world) <= start);
}

#[test]
fn a_motor_is_a_critically_damped_spring() {
    on_every_level(|_| {
        let goal = Quat::from_axis_angle(Vec3::new(0.6, 0.0, 0.8), 0.5);
        let mut world = weightless();
        world.set_sleeping(false);
        let body = world
            .add(lump(3.0, Vec3::splat(0.2)).with_rotation(Quat::from_rotation_y(1.0)))
            .unwrap();
        let joint = Joint::ball(body, None, Vec3::ZERO).with_motor(Motor::toward(goal, 0.5));
        let joint = world.add_joint(joint).unwrap();
        run(&mut world, 0.5);
        let phase = PI * 0.5;
        assert_within(
            turned(&world, joint).angle_between(goal),
            0.5 * (1.0 + phase) * (-phase).exp(),
            0.02,
        );
        run(&mut world, 4.0);
        let expected = (Quat::from_rotation_y(1.0) * goal).as_dquat();
        assert!(degrees_between(world.pose(body).unwrap().rotation, expected) < 0.05);
    });
}

#[test]
fn a_motor_and_friction_give_no_more_than_their_torque() {
    on_every_level(|_| {
        let mut world = weightless();
        let body = world.add(lump(2.0, Vec3::ONE).with_position(Vec3::X)).unwrap();
        let joint = Joint::hinge(body, None, Vec3::ZERO, Vec3::Z).with_friction(1.0);
        let joint = world
            .add_joint(joint.with_motor(Motor::spin(Vec3::Z * 5.0).with_max_torque(4.0)))
            .unwrap();
        let rate = |world: &World| world.state(body).unwrap().angular_velocity.z;
        run(&mut world, 2.0);
        assert_within(rate(&world), (4.0 - 1.0) / 3.0 * 2.0, 0.01);
        world.set_motor(joint, None).unwrap();
        run(&mut world, 3.0);
        assert_within(rate(&world), 1.0, 0.02);
    });
}

#[test]
fn a_chain_holds_a_load_a_hundred_times_its_links() {
    let mut world = World::new();
    let (mut parent, mut joints) = (None, Vec::new());
    for link in 0..5 {
        let mass = if link == 4 { 100.0 } else { 1.0 };
        let top = Vec3::NEG_Y * 0.3 * link as f32;
        let body = world
            .add(lump(mass, Vec3::splat(0.01 * mass)).with_position(top - Vec3::Y * 0.15))
            .unwrap();
        joints.push(world.add_joint(Joint::ball(body, parent, top)).unwrap());
        parent = Some(body);
    }
    world.set_velocity(parent.unwrap(), Vec3::X).unwrap();
    for _ in 0..300 {
        world.step();
        for &joint in &joints {
            let [above, below] = world.joint_state(joint).unwrap().anchors;
            assert!(
                above.distance(below) < 0.01,
                "{} m at {} s",
                above.distance(below),
                world.time()
            );
        }
    }
}

#[test]
fn removing_a_joint_or_its_parent_lets_a_sleeping_body_fall() {
    for remove_parent in [false, true] {
        let mut world = World::new();
        let hook = world.add(jointwise::physics::Body::fixed()).unwrap();
        let body = rod(&mut world, Quat::IDENTITY);
        let joint = world.add_joint(Joint::ball(body, Some(hook), Vec3::ZERO)).unwrap();
        run(&mut world, 1.0);
        assert!(world.state(body).unwrap().asleep);
        if remove_parent { world.remove(hook) } else { world.remove_joint(joint) }.unwrap();
        run(&mut world, 1.0);
        assert_within(world.state(body).unwrap().velocity.y, -G, 1e-4);
        assert!(world.joint_state(joint).is_err());
    }
}

#[test]
fn a_new_limit_takes_the_place_of_the_old() {
    let mut world = World::new();
    let body = rod(&mut world, Quat::IDENTITY);
    let joint = world.add_joint(Joint::ball(body, None, Vec3::ZERO)).unwrap();
    run(&mut world, 1.0);
    world
        .set_limit(joint, Limit::hinge(Vec3::Z, 0.25, 1.0).unwrap(), Quat::from_rotation_z(0.5))
        .unwrap();
    run(&mut world, 2.0);
    assert!(
        degrees_between(world.pose(body).unwrap().rotation, DQuat::from_rotation_z(0.75)) < 0.2
    );
}

#[test]
fn bad_joints_are_refused() {
    let mut world = World::new();
    let body = rod(&mut world, Quat::IDENTITY);
    let (ball, fixed) = (Joint::ball(body, None, Vec3::ZERO), Joint::fixed(body, None, Vec3::ZERO));
    for (joint, expected) in [
        (Joint::ball(body, Some(body), Vec3::ZERO), "to itself"),
        (Joint::ball(body, None, Vec3::NAN), "anchor is not finite"),
        (Joint::hinge(body, None, Vec3::ZERO, Vec3::ZERO), "axis has length 0"),
        (ball.clone().with_friction(-1.0), "friction must be at least 0"),
        (ball.with_motor(Motor::spin(Vec3::X).with_max_torque(f32::NAN)), "torque is not finite"),
        (fixed.clone().with_motor(Motor::spin(Vec3::X)), "cannot have a motor"),
        (fixed.with_limit(Limit::hinge(Vec3::X, 0.0, 1.0).unwrap()), "cannot have a limit"),
    ] {
        let error = world.add_joint(joint).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}
