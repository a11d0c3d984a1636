//! Fast bodies stop at fixed shapes, and only at those that they would hit.

use jointwise::glam::Vec3;
use jointwise::physics::{Body, Shape};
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
