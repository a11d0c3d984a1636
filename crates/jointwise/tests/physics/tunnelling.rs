//! Fast bodies stop at what is in their way, and only at what they would hit.

use jointwise::glam::{Quat, Vec3};
use jointwise::physics::{Body, BodyKind, Pose, Shape, World};
use jointwise_testkit::Random;

use crate::common::*;
use crate::scenes::*;

fn thin_floors() -> [Body; 2] {
    let sheet = Shape::cuboid(Vec3::new(400.0, 0.002, 400.0)).unwrap();
    [
        Body::fixed().with_shape(sheet).with_position(Vec3::NEG_Y * 0.001),
        terrain(400.0, 30, |_, _| 0.0),
    ]
}

#[test]
fn a_ball_at_200_metres_a_second_stays_above_the_floor() {
    on_every_level(|_| {
        for floor in thin_floors() {
            let mut world = world_with(floor);
            let body = ball(0.05).with_position(Vec3::Y * 5.0).with_velocity(Vec3::NEG_Y * 200.0);
            let body = world.add(body).unwrap();
            for _ in 0..30 {
                world.step();
                assert!(world.pose(body).unwrap().position.y > 0.049);
            }
        }
    });
}

#[test]
fn nothing_that_is_shot_at_a_thin_floor_gets_through() {
    let mut random = Random::new(200);
    for shot in 0..100 {
        let mut world = world_with(thin_floors()[shot % 2].clone());
        let velocity = random.vector(-60.0, 60.0).with_y(-random.range(20.0, 300.0));
        let body = solid(random_shape(shot / 2, 0.15, &mut random))
            .with_position(Vec3::Y * random.range(0.2, 6.0))
            .with_rotation(random.rotation())
            .with_velocity(velocity)
            .with_angular_velocity(random.vector(-30.0, 30.0));
        let body = world.add(body).unwrap();
        let start = energy(&world);
        for step in 0..40 {
            world.step();
            assert!(world.state(body).unwrap().center.y > 0.0, "shot {shot}, step {step}");
            assert!(energy(&world) <= start * 1.001, "shot {shot}, step {step}");
        }
    }
}

#[test]
fn a_body_that_is_struck_does_not_go_through_the_wall_behind_it() {
    for floor in thin_floors() {
        let mut world = world_with(floor);
        world.set_gravity(Vec3::ZERO).unwrap();
        let pebble = world.add(ball(0.02).with_position(Vec3::Y * 0.2)).unwrap();
        let hammer = ball(0.2).with_position(Vec3::Y * 2.0).with_velocity(Vec3::NEG_Y * 150.0);
        world.add(hammer).unwrap();
        for _ in 0..30 {
            world.step();
            assert!(world.pose(pebble).unwrap().position.y > 0.0);
        }
    }
}

#[test]
fn a_fast_ball_that_just_misses_flies_on() {
    for shape in [Shape::cuboid(Vec3::ONE), Shape::sphere(0.5), Shape::cylinder(0.5, 1.0)] {
        let mut world = weightless();
        world.add(Body::fixed().with_shape(shape.unwrap())).unwrap();
        let body =
            ball(0.1).with_position(Vec3::new(-2.5, 0.0, 0.605)).with_velocity(Vec3::X * 200.0);
        let body = world.add(body).unwrap();
        run(&mut world, 0.1);
        assert_eq!(world.state(body).unwrap().velocity, Vec3::X * 200.0);
    }
}

/// The lowest z that the shape reaches.
fn lowest(shape: &Shape, pose: Pose) -> f32 {
    use jointwise::physics::Geometry;
    let axis = (pose.rotation * Vec3::Y).z.abs();
    let depth = match shape.geometry() {
        Geometry::Sphere { radius } => radius,
        Geometry::Capsule { radius, length } => radius + axis * length / 2.0,
        Geometry::Cylinder { radius, length } => {
            radius * (1.0 - axis * axis).max(0.0).sqrt() + axis * length / 2.0
        }
        _ => shape.to_triangles().0.iter().map(|&at| -(pose.rotation * at).z).fold(0.0, f32::max),
    };
    pose.position.z - depth
}

/// One of several obstacles, whose highest z is 0.
fn obstacle(kind: usize, random: &mut Random) -> (Shape, Pose) {
    let slab = Shape::cuboid(Vec3::new(1.0, 0.05, 1.0)).unwrap();
    let (points, triangles) = slab.to_triangles();
    let (shape, rotation) = match kind % 7 {
        0 => (slab, Quat::IDENTITY),
        1 => (Shape::mesh(&points, &triangles).unwrap(), Quat::IDENTITY),
        2 => (Shape::mesh(&points, &triangles).unwrap(), random.rotation()),
        3 => (Shape::cylinder(0.03, 6.0).unwrap(), Quat::from_rotation_z(1.5)),
        _ => (random_shape(random.below(5), 0.5, random), random.rotation()),
    };
    // Seen from the other side, its highest point is its lowest.
    let behind = Quat::from_rotation_x(std::f32::consts::PI) * rotation;
    let position = Vec3::Z * lowest(&shape, Pose::new(Vec3::ZERO, behind));
    (shape, Pose::new(position, rotation))
}

#[test]
fn a_body_that_clears_an_obstacle_flies_as_if_it_were_not_there() {
    let mut random = Random::new(15);
    let mut kicked = Vec::new();
    for shot in 0..700 {
        let shape = random_shape(shot, 0.25, &mut random);
        let (speed, clearance) = (random.range(1.0, 8.0).powi(2), random.range(0.02, 0.1).powi(2));
        // A turn about z keeps the clearance.
        let spin = Vec3::Z * if shot % 3 == 0 { 0.0 } else { random.range(-40.0, 40.0) };
        let rotation = if shot % 4 == 0 { Quat::IDENTITY } else { random.rotation() };
        let height = clearance - lowest(&shape, Pose::new(Vec3::ZERO, rotation));
        let start = Vec3::new(random.range(-0.1, 0.1), random.range(1.2, 2.0), height);
        let mass = jointwise::physics::MassProperties::new(
            1.0,
            Vec3::ZERO,
            jointwise::glam::Mat3::IDENTITY * 0.01,
        );
        let body = Body::dynamic(mass.unwrap())
            .with_shape(shape)
            .with_pose(Pose::new(start, rotation))
            .with_velocity(Vec3::NEG_Y * speed)
            .with_angular_velocity(spin);
        let (mut alone, mut world) = (World::new(), World::new());
        let (shape, pose) = obstacle(shot, &mut random);
        let other = match shot % 7 {
            5 => solid(shape).with_velocity(Vec3::Y * 3.0),
            6 => Body::kinematic().with_shape(shape).with_angular_velocity(Vec3::Z * 9.0),
            _ => Body::fixed().with_shape(shape),
        };
        let ids = [&mut alone, &mut world].map(|world| world.add(body.clone()).unwrap());
        world.add(other.with_pose(pose)).unwrap();
        run(&mut alone, 0.7);
        run(&mut world, 0.7);
        let kick = world.state(ids[1]).unwrap().velocity - alone.state(ids[0]).unwrap().velocity;
        kicked.extend((kick.length() > 1e-3).then_some((shot, clearance, kick.length())));
    }
    assert_eq!(kicked, []);
}

#[test]
fn a_spinning_bar_strikes_only_the_pole_that_it_reaches() {
    for (distance, is_struck) in [(0.53, false), (0.5, true), (0.2, true)] {
        for speed in [5.0, 30.0, 80.0] {
            let mut world = weightless();
            let pole = Body::fixed().with_shape(Shape::cylinder(0.025, 2.0).unwrap());
            world.add(pole.with_position(Vec3::Z * distance)).unwrap();
            let bar = brick(Vec3::new(1.0, 0.04, 0.04)).with_angular_velocity(Vec3::Y * speed);
            let bar = world.add(bar).unwrap();
            run(&mut world, 0.5);
            let left = world.state(bar).unwrap().angular_velocity.y / speed;
            assert_eq!(left < 0.999, is_struck, "{distance} m, {speed} rad/s: {left}");
        }
    }
}

#[test]
fn a_struck_body_stays_on_its_side_of_a_wall_of_any_kind() {
    let mut random = Random::new(16);
    let sheet = Shape::cuboid(Vec3::new(0.01, 3.0, 3.0)).unwrap();
    let (points, triangles) = sheet.to_triangles();
    for shot in 0..120 {
        let mut world = weightless();
        let wall = match shot % 4 {
            0 => Body::kinematic().with_shape(sheet.clone()),
            1 => Body::kinematic().with_shape(Shape::mesh(&points, &triangles).unwrap()),
            2 => solid(sheet.clone()),
            _ => solid(sheet.clone()).with_kind(BodyKind::Kinematic).with_velocity(Vec3::NEG_X),
        };
        let wall = world.add(wall.with_position(Vec3::X * random.range(0.2, 0.5))).unwrap();
        let shape = random_shape(shot, 0.04, &mut random);
        let pebble = world.add(solid(shape).with_rotation(random.rotation())).unwrap();
        if shot % 3 == 0 {
            let thread = jointwise::physics::Joint::fixed(pebble, None, Vec3::ZERO);
            world.add_joint(thread.with_break_force(0.01)).unwrap();
        }
        let striker = ball(0.06).with_position(random.vector(-0.003, 0.003) - Vec3::X);
        world.add(striker.with_velocity(Vec3::X * random.range(30.0, 200.0))).unwrap();
        for step in 0..20 {
            world.step();
            let center = world.state(pebble).unwrap().center;
            let seen = world.pose(wall).unwrap().inverse().transform_point(center);
            if seen.abs().max_element() > 1.4 && seen.x < 0.0 {
                break;
            }
            assert!(seen.x < 0.0, "shot {shot}, step {step}: {seen}");
        }
    }
}

#[test]
fn two_fast_bodies_meet() {
    let mut random = Random::new(17);
    for shot in 0..50 {
        let mut world = weightless();
        let [left, right] = [-1.0, 1.0].map(|side| {
            let body = solid(random_shape(random.below(5), 0.1, &mut random))
                .with_position(Vec3::X * side * random.range(2.0, 6.0))
                .with_velocity(Vec3::X * -side * 150.0);
            world.add(body).unwrap()
        });
        run(&mut world, 0.1);
        let closing = world.state(left).unwrap().velocity - world.state(right).unwrap().velocity;
        assert!(closing.x < 290.0, "shot {shot}: {closing}");
    }
}

#[test]
fn a_fast_paddle_carries_what_it_meets() {
    let blade = Shape::cuboid(Vec3::new(0.01, 2.0, 2.0)).unwrap();
    for (velocity, spin) in [(Vec3::X * 120.0, Vec3::ZERO), (Vec3::ZERO, Vec3::Y * 50.0)] {
        let mut world = weightless();
        let paddle = Body::kinematic().with_shape(blade.clone()).with_velocity(velocity);
        world.add(paddle.with_angular_velocity(spin)).unwrap();
        let place = Vec3::new(0.3, 0.0, 0.5);
        let ball = world.add(ball(0.02).with_position(place)).unwrap();
        world.step();
        let expected = (velocity + spin.cross(place)).length();
        assert!(world.state(ball).unwrap().velocity.length() > 0.9 * expected);
    }
}

#[test]
fn a_squeezed_body_stays_on_its_side_of_a_mesh() {
    let mut random = Random::new(18);
    for trial in 0..20 {
        let mut world = world_with(terrain(6.0, [1, 40][trial % 2], |_, _| 0.0));
        let body = solid(random_shape(trial, 0.3, &mut random)).with_position(Vec3::Y * 0.3);
        let body = world.add(body).unwrap();
        let press = Body::kinematic().with_shape(Shape::cuboid(Vec3::new(5.0, 1.0, 5.0)).unwrap());
        let press = world.add(press.with_position(Vec3::Y * 1.2)).unwrap();
        let seconds = random.range(0.1, 1.0);
        for (speed, seconds) in [(-0.67 / seconds, seconds), (0.0, 0.5), (1.0, 1.0)] {
            world.set_velocity(press, Vec3::Y * speed).unwrap();
            for _ in 0..(seconds * 60.0) as usize {
                world.step();
                let center = world.state(body).unwrap().center;
                assert!(
                    center.y > 0.0 || center.abs().max_element() > 3.0,
                    "trial {trial}: {center}"
                );
            }
        }
    }
}
