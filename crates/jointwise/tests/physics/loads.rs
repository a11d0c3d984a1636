//! The force and torque that a joint holds, against statics, and joints that break.

use jointwise::Limit;
use jointwise::glam::Vec3;
use jointwise::physics::{BodyId, Joint, JointId, Motor, World};

use crate::common::*;

type Tie = fn(BodyId) -> Joint;

fn weight(world: &mut World, mass: f32, position: Vec3) -> BodyId {
    world.add(lump(mass, Vec3::splat(mass * 0.05)).with_position(position)).unwrap()
}

#[track_caller]
fn assert_holds(world: &World, joint: JointId, force: Vec3, torque: Vec3) {
    let (state, allowed) = (world.joint_state(joint).unwrap(), 0.01 * force.length());
    let is_near =
        state.force.distance(force) <= allowed && state.torque.distance(torque) <= allowed;
    assert!(is_near, "{state:?} does not hold {force} and {torque}");
}

#[test]
fn every_kind_of_joint_reports_the_weight_that_it_holds_awake_and_asleep() {
    const ARM: Vec3 = Vec3::new(0.5, 0.0, 0.0);
    // Each is at the origin, with the place of the weight that it holds still.
    let joints: [(Vec3, Tie); 10] = [
        (Vec3::NEG_Y, |body| Joint::ball(body, None, Vec3::ZERO)),
        (ARM, |body| Joint::fixed(body, None, Vec3::ZERO)),
        (ARM, |body| Joint::hinge(body, None, Vec3::ZERO, Vec3::Y)),
        (ARM, |body| Joint::hinge(body, None, Vec3::ZERO, Vec3::Z).with_friction(1e5)),
        (ARM, |body| Joint::ball(body, None, Vec3::ZERO).with_motor(Motor::spin(Vec3::ZERO))),
        (ARM, |body| {
            let limit = Limit::hinge(Vec3::Z, 0.0, 1.0).unwrap();
            Joint::ball(body, None, Vec3::ZERO).with_limit(limit)
        }),
        (ARM, |body| Joint::slider(body, None, Vec3::ZERO, Vec3::Z)),
        (ARM, |body| Joint::slider(body, None, Vec3::ZERO, Vec3::Y).with_range(0.0, 1.0)),
        (Vec3::NEG_Y, |body| Joint::distance(body, None, Vec3::ZERO, Vec3::Y)),
        (Vec3::ZERO, |body| Joint::distance(body, None, Vec3::ZERO, Vec3::Y).with_spring(3.0, 1.0)),
    ];
    on_every_level(|_| {
        for (mass, (place, joint)) in [1.0, 1000.0].into_iter().flat_map(|m| joints.map(|j| (m, j)))
        {
            let mut world = World::new();
            let body = weight(&mut world, mass, place);
            let joint = world.add_joint(joint(body)).unwrap();
            let force = Vec3::Y * mass * G;
            for (seconds, asleep) in [(0.45, false), (2.0, true)] {
                run(&mut world, seconds);
                assert_eq!(world.state(body).unwrap().asleep, asleep);
                assert_holds(&world, joint, force, place.cross(force));
            }
            world.set_enabled(body, false).unwrap();
            assert_holds(&world, joint, Vec3::ZERO, Vec3::ZERO);
        }
    });
}

#[test]
fn each_link_of_a_chain_holds_all_that_hangs_from_it() {
    let (mut world, masses) = (World::new(), [1.0, 0.5, 2.0, 300.0]);
    let (mut parent, mut joints) = (None, Vec::new());
    for (link, mass) in masses.into_iter().enumerate() {
        let top = Vec3::NEG_Y * link as f32;
        let body = weight(&mut world, mass, top - Vec3::Y * 0.5);
        joints.push(world.add_joint(Joint::ball(body, parent, top)).unwrap());
        parent = Some(body);
    }
    run(&mut world, 2.0);
    for (link, joint) in joints.into_iter().enumerate() {
        assert_holds(&world, joint, Vec3::Y * G * masses[link..].iter().sum::<f32>(), Vec3::ZERO);
    }
}

#[test]
fn a_rope_holds_the_centripetal_force() {
    let mut world = weightless();
    let body = weight(&mut world, 3.0, Vec3::X * 2.0);
    world.set_velocity(body, Vec3::Y * 6.0).unwrap();
    let rope = Joint::distance(body, None, Vec3::X * 2.0, Vec3::ZERO).with_range(0.0, 2.0);
    let rope = world.add_joint(rope).unwrap();
    run(&mut world, 1.0);
    let inward = -world.pose_within_step(body, 0.5).unwrap().position.normalize();
    assert_holds(&world, rope, inward * 3.0 * 36.0 / 2.0, Vec3::ZERO);
}

#[test]
fn a_joint_breaks_for_good_past_either_limit_and_not_before() {
    on_every_level(|_| {
        // It holds 10 G newtons, and half as many newton-metres.
        for (force, torque, breaks) in [(10.5, 5.25, false), (9.5, 99.0, true), (99.0, 4.75, true)]
        {
            let mut world = World::new();
            let body = weight(&mut world, 10.0, Vec3::X * 0.5);
            let weld = Joint::fixed(body, None, Vec3::ZERO);
            let weld =
                world.add_joint(weld.with_break_force(force * G).with_break_torque(torque * G));
            let weld = weld.unwrap();
            world.advance(1.0).unwrap();
            assert_eq!(world.broken_joints(), &[weld][..usize::from(breaks)]);
            assert_eq!(world.joint_state(weld).unwrap().broken, breaks);
            let fall = -world.pose(body).unwrap().position.y;
            assert!((fall - if breaks { G / 2.0 } else { 0.0 }).abs() < 2e-3, "{fall}");

            // Either one is broken now, and only the one that held is reported.
            world.set_break_limits(weld, if breaks { f32::INFINITY } else { 1.0 }, 1e9).unwrap();
            world.advance(1.0).unwrap();
            assert_eq!(world.broken_joints().is_empty(), breaks);
            assert!(world.joint_state(weld).unwrap().broken);
            assert_holds(&world, weld, Vec3::ZERO, Vec3::ZERO);
            world.remove_joint(weld).unwrap();
        }
    });
}

#[test]
fn a_thread_does_not_stop_a_falling_anvil_and_only_the_weakest_link_parts() {
    let mut world = World::new();
    let [ring, anvil] =
        [(1.0, -1.0), (200.0, -1.5)].map(|(mass, y)| weight(&mut world, mass, Vec3::Y * y));
    let hook = Joint::ball(ring, None, Vec3::ZERO).with_break_force(5000.0);
    let thread =
        Joint::distance(anvil, Some(ring), Vec3::Y * -1.5, Vec3::NEG_Y).with_range(0.0, 2.0);
    let [_, thread] = [hook, thread.with_break_force(100.0)].map(|it| world.add_joint(it).unwrap());
    world.advance(1.0).unwrap();
    assert_eq!(world.broken_joints(), [thread]);
    assert_within(world.state(anvil).unwrap().velocity.y, -G, 2e-3);
    assert!(world.pose(ring).unwrap().position.distance(Vec3::NEG_Y) < 1e-3);
}

#[cfg(feature = "contacts")]
#[test]
fn bodies_whose_joint_broke_collide_again() {
    let mut world = World::new();
    let floor = world.add(crate::scenes::slab(9.0)).unwrap();
    let sign = brick(Vec3::splat(0.2)).with_position(Vec3::Y);
    let sign = world.add(sign).unwrap();
    let weld = Joint::fixed(sign, Some(floor), Vec3::Y).with_break_force(500.0);
    let weld = world.add_joint(weld).unwrap();
    run(&mut world, 1.0);
    assert!(world.state(sign).unwrap().asleep);
    world.apply_impulse(sign, Vec3::NEG_Y * 20.0, Vec3::Y).unwrap();
    run(&mut world, 2.0);
    assert!(world.joint_state(weld).unwrap().broken);
    assert_within(world.pose(sign).unwrap().position.y, 0.1, 0.01);

    world.ignore_contacts(sign, floor).unwrap();
    world.remove_joint(weld).unwrap();
    run(&mut world, 1.0);
    assert!(world.pose(sign).unwrap().position.y < -4.0);
}
