//! Gravity, forces, damping, kinematic bodies and the clock.

use jointwise::Error;
use jointwise::glam::{DQuat, Mat3, Quat, Vec3};
use jointwise::physics::{Body, BodyKind, MassProperties, Pose, World};
use jointwise_testkit::Random;

use crate::common::*;

#[test]
fn the_centre_of_mass_flies_a_parabola_wherever_the_origin_is() {
    on_every_level(|_| {
        let center = Vec3::new(0.3, -0.2, 0.5);
        let inertia = Mat3::from_diagonal(Vec3::new(3.0, 1.0, 2.5));
        let body = Body::dynamic(MassProperties::new(2.0, center, inertia).unwrap())
            .with_velocity(Vec3::new(1.0, 8.0, 0.0))
            .with_angular_velocity(Vec3::new(3.0, 4.0, 5.0));
        let mut world = World::new();
        let body = world.add(body).unwrap();
        run(&mut world, 2.0);
        let found = world.pose(body).unwrap().transform_point(center);
        assert!(found.distance(center + Vec3::new(2.0, 16.0 - 2.0 * G, 0.0)) < 1e-4, "{found}");
    });
}

#[test]
fn an_impulse_at_a_point_adds_both_momenta() {
    let mut world = weightless();
    let body = world.add(lump(2.0, Vec3::new(1.0, 4.0, 4.5)).with_position(Vec3::Y)).unwrap();
    world.apply_impulse(body, Vec3::Z * 6.0, Vec3::new(2.0, 1.0, 0.0)).unwrap();
    world.apply_angular_impulse(body, Vec3::X).unwrap();
    let state = world.state(body).unwrap();
    assert_eq!(state.velocity, Vec3::Z * 3.0);
    assert!(state.angular_momentum.distance(Vec3::new(1.0, -12.0, 0.0)) < 1e-5);
    assert!(state.angular_velocity.distance(Vec3::new(1.0, -3.0, 0.0)) < 1e-5);
    assert_within(state.energy, 9.0 + 18.5, 1e-6);
}

#[test]
fn forces_last_until_they_are_cleared() {
    let mut world = weightless();
    let body = world.add(lump(2.0, Vec3::splat(4.0))).unwrap();
    world.add_force(body, Vec3::X * 6.0, Vec3::ZERO).unwrap();
    world.add_torque(body, Vec3::Y * 2.0).unwrap();
    run(&mut world, 2.0);
    world.clear_forces(body).unwrap();
    run(&mut world, 1.0);
    let pose = world.pose(body).unwrap();
    assert_within(pose.position.x, 6.0 + 6.0, 1e-5);
    assert!(degrees_between(pose.rotation, DQuat::from_rotation_y(1.0 + 1.0)) < 1e-2);
}

#[test]
fn damping_decays_exponentially() {
    let mut world = weightless();
    let body = lump(1.0, Vec3::new(1.0, 2.0, 2.5)).with_damping(0.5, 2.0);
    let body = world.add(body.with_velocity(Vec3::X).with_angular_velocity(Vec3::Z)).unwrap();
    run(&mut world, 2.0);
    let state = world.state(body).unwrap();
    assert_within(state.velocity.x, (-1f32).exp(), 1e-4);
    assert_within(state.pose.position.x, (1.0 - (-1f32).exp()) / 0.5, 1e-4);
    assert_within(state.angular_velocity.z, (-4f32).exp(), 1e-4);
    let turned = DQuat::from_rotation_z((1.0 - (-4f64).exp()) / 2.0);
    assert!(degrees_between(state.pose.rotation, turned) < 1e-2);
}

#[test]
fn the_frame_rate_does_not_change_the_motion() {
    let drawn_at = |rate: usize| {
        let mut world = World::new();
        let body = lump(1.0, Vec3::new(1.0, 2.0, 2.5)).with_angular_velocity(Vec3::splat(7.0));
        let body = world.add(body).unwrap();
        let frame = |_| {
            world.advance(1.0 / rate as f64).unwrap();
            world.drawn_pose(body).unwrap()
        };
        (0..rate * 2).map(frame).collect::<Vec<_>>()
    };
    let (film, fast) = (drawn_at(24), drawn_at(120));
    for (frame, pose) in film.iter().enumerate() {
        let other = fast[frame * 5 + 4];
        assert!(pose.position.distance(other.position) < 1e-5);
        assert!(degrees_between(pose.rotation, other.rotation.as_dquat()) < 1e-3);
        let fallen = G / 2.0 * ((frame + 1) as f32 / 24.0).powi(2);
        assert!((pose.position.y + fallen).abs() < 5e-4, "frame {frame} lags");
    }
}

#[test]
fn drawing_follows_a_turn_of_over_half_a_circle_in_a_step() {
    let mut world = weightless();
    let body = world.add(lump(1.0, Vec3::ONE).with_angular_velocity(Vec3::Y * 240.0)).unwrap();
    world.advance(1.0 / 240.0).unwrap();
    let drawn = world.drawn_pose(body).unwrap().rotation;
    assert!(degrees_between(drawn, DQuat::from_rotation_y(1.0)) < 1e-3);
}

#[test]
fn a_body_moves_the_same_in_any_lane() {
    on_every_level(|_| {
        let mut random = Random::new(3);
        let body = |_| {
            lump(1.0, random.vector(1.0, 2.0)).with_angular_velocity(random.vector(-70.0, 70.0))
        };
        let bodies: Vec<_> = (0..19).map(body).collect();
        let flown = |bodies: &[Body]| {
            let mut world = World::new();
            for body in bodies {
                world.add(body.clone()).unwrap();
            }
            run(&mut world, 0.5);
            bits(&world)
        };
        assert_eq!(flown(&bodies), bodies.chunks(1).flat_map(flown).collect::<Vec<_>>());
    });
}

#[test]
fn a_kinematic_body_arrives_then_stands_and_can_be_let_go() {
    let mut world = World::new();
    let body = world.add(lump(1.0, Vec3::ONE).with_kind(BodyKind::Kinematic)).unwrap();
    let goal = Pose::new(Vec3::X, Quat::from_rotation_z(0.5));
    world.move_to(body, goal).unwrap();
    world.advance(0.5).unwrap();
    let mut let_go = world.clone();
    run(&mut world, 1.0);
    assert_eq!(world.pose(body).unwrap().position, goal.position);
    assert!(degrees_between(world.pose(body).unwrap().rotation, goal.rotation.as_dquat()) < 1e-4);

    let_go.set_kind(body, BodyKind::Dynamic).unwrap();
    let_go.step();
    let state = let_go.state(body).unwrap();
    assert!(state.velocity.distance(Vec3::new(2.0, -G / 60.0, 0.0)) < 1e-4);
    assert!(state.angular_velocity.distance(Vec3::Z) < 1e-4);
}

#[test]
fn a_removed_body_is_not_mistaken_for_the_next() {
    let mut world = World::new();
    let old = world.add(lump(1.0, Vec3::ONE)).unwrap();
    world.add_torque(old, Vec3::X).unwrap();
    world.remove(old).unwrap();
    let new = world.add(lump(1.0, Vec3::ONE)).unwrap();
    world.step();
    assert_eq!(old.index(), new.index());
    assert!(matches!(world.pose(old), Err(Error::StaleId { kind: "body", .. })));
    assert_eq!(world.state(new).unwrap().angular_velocity, Vec3::ZERO);
}

#[test]
fn bad_input_is_refused_and_changes_nothing() {
    let mut world = World::new();
    let plain = || lump(1.0, Vec3::ONE);
    let body = world.add(plain()).unwrap();
    let before = bits(&world);
    let zero = Quat::from_array([0.0; 4]);
    let refusals = [
        (world.add(plain().with_position(Vec3::NAN)).err(), "position is not finite"),
        (world.add(plain().with_rotation(zero)).err(), "length 0"),
        (world.add(plain().with_damping(-1.0, 0.0)).err(), "damping must be at least 0"),
        (world.add(plain().with_restitution(1.5)).err(), "restitution must be at most 1"),
        (world.add(Body::fixed().with_kind(BodyKind::Dynamic)).err(), "needs a mass"),
        (world.apply_impulse(body, Vec3::X * 1e30, Vec3::ZERO).err(), "past the limit"),
        (world.add_force(body, Vec3::INFINITY, Vec3::ZERO).err(), "force is not finite"),
        (world.add_torque(body, Vec3::X * 1e30).err(), "past the limit"),
        (world.move_to(body, Pose::IDENTITY).err(), "must be kinematic"),
        (world.set_timestep(0.0).err(), "timestep"),
        (world.set_substeps(0).err(), "substep"),
        (world.advance(-1.0).err(), "negative"),
        (world.advance(1e30).err(), "limit"),
    ];
    for (error, expected) in refusals {
        assert!(error.as_ref().is_some_and(|e| e.to_string().contains(expected)), "{error:?}");
    }
    assert_eq!((bits(&world), world.time()), (before, 0.0));
}
