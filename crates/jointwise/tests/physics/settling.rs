//! What brings bodies to rest, and what must not.

use jointwise::glam::{Quat, Vec3};
use jointwise::physics::{Body, Joint, MassProperties, Motor, Shape, World};

use crate::common::*;
use crate::scenes::*;

#[test]
fn a_heavy_box_comes_to_rest_on_a_light_one() {
    for size in [0.05, 0.3, 1.0] {
        for ratio in [20.0, 100.0, 365.0] {
            let mut world = world_with(slab(40.0));
            world.add(brick(Vec3::splat(size)).with_position(Vec3::Y * size / 2.0)).unwrap();
            let shape = Shape::cuboid(Vec3::splat(size)).unwrap();
            let mass = MassProperties::from_shape(&shape, 1000.0 * ratio).unwrap();
            let place = Vec3::new(0.1, 1.5, 0.0) * size;
            let top =
                world.add(Body::dynamic(mass).with_shape(shape).with_position(place)).unwrap();
            run(&mut world, 6.0);
            let moved = world.pose(top).unwrap().position.distance(place) / size;
            assert!(all_asleep(&world) && moved < 0.1, "{size} m at {ratio} to 1: moved {moved}");
        }
    }
}

/// With a torque μ N r, the deceleration is μ g / (1 + I / m r²).
#[test]
fn rolling_resistance_slows_a_ball_and_a_cylinder_at_their_rates() {
    on_every_level(|level| {
        for (radius, coefficient) in [(0.1, 0.02), (0.1, 0.1), (0.6, 0.05)] {
            let roller = solid(Shape::cylinder(radius, 0.3).unwrap())
                .with_rotation(Quat::from_rotation_x(std::f32::consts::FRAC_PI_2));
            for (body, share) in [(ball(radius), 5.0 / 7.0), (roller, 2.0 / 3.0)] {
                let mut world = world_with(slab(40.0));
                let body = rolling(body, radius).with_rolling_resistance(coefficient);
                let body = world.add(body).unwrap();
                run(&mut world, 1.0);
                let slowing = share * coefficient * G;
                assert_within(1.0 - world.state(body).unwrap().velocity.x, slowing, 0.02);
                run(&mut world, 1.0 / slowing + 1.0);
                assert!(all_asleep(&world), "{level}");
                assert_within(world.pose(body).unwrap().position.x, 0.5 / slowing, 0.02);
            }
        }
    });
}

/// On the floor, at 1 m/s along x.
fn rolling(body: Body, radius: f32) -> Body {
    let spin = Vec3::NEG_Z / radius;
    body.with_position(Vec3::Y * radius).with_velocity(Vec3::X).with_angular_velocity(spin)
}

#[test]
fn a_ball_joint_gives_no_rolling_resistance() {
    on_every_level(|_| {
        let (mut world, center) = (world_with(slab(40.0)), Vec3::Y * 0.1);
        let body = world.add(rolling(ball(0.1), 0.1)).unwrap();
        let rider = lump(0.001, Vec3::splat(1e-6)).with_velocity(Vec3::X);
        let rider = world.add(rider.with_position(center)).unwrap();
        world.add_joint(Joint::ball(rider, Some(body), center)).unwrap();
        run(&mut world, 1.0);
        assert_within(world.state(body).unwrap().velocity.x, 1.0, 0.01);
    });
}

#[test]
fn a_bad_rolling_resistance_is_refused() {
    for coefficient in [-0.1, f32::NAN, f32::INFINITY] {
        let error = World::new().add(ball(0.1).with_rolling_resistance(coefficient)).unwrap_err();
        assert!(error.to_string().starts_with("the rolling resistance"), "{error}");
    }
}

#[test]
fn a_slow_ball_joint_sleeps_only_if_friction_alone_acts_on_it() {
    let is_asleep = |dress: fn(Joint) -> Joint| {
        let mut world = World::new();
        let body = world.add(ball(0.1).with_angular_velocity(Vec3::Y * 0.1)).unwrap();
        world.add_joint(dress(Joint::ball(body, None, Vec3::ZERO))).unwrap();
        run(&mut world, 1.0);
        world.state(body).unwrap().asleep
    };
    assert!(is_asleep(|joint| joint.with_friction(1e-4)));
    assert!(!is_asleep(|joint| joint));
    let driven = |joint: Joint| {
        joint.with_friction(1e-4).with_motor(Motor::toward(Quat::from_rotation_y(1.0), 0.05))
    };
    assert!(!is_asleep(driven));
}

#[test]
fn a_hull_that_rocks_off_a_small_face_keeps_its_corners_out_of_the_floor() {
    // A boat: a narrow keel, ends that stand 5 mm above it, and a deck.
    let ribs = [(0.004, 0.0), (0.05, 0.005), (0.05, 0.03)];
    let rib = |(x, y): (f32, f32)| {
        [(x, 0.02), (x, -0.02), (-x, 0.02), (-x, -0.02)].map(|(x, z)| Vec3::new(x, y, z))
    };
    let corners: Vec<_> = ribs.into_iter().flat_map(rib).collect();
    for floor in floors() {
        let mut world = world_with(floor);
        let boat = solid(Shape::convex_hull(&corners).unwrap());
        let boat = world.add(boat.with_angular_velocity(Vec3::Z * 30.0)).unwrap();
        for step in 0..10 {
            world.step();
            let pose = world.pose(boat).unwrap();
            let lowest = corners.iter().map(|&at| pose.transform_point(at).y).fold(0.0, f32::min);
            assert!(lowest > -1e-3, "a corner is at {lowest} after step {step}");
        }
    }
}

#[test]
fn balls_that_start_inside_each_other_are_eased_apart_where_nothing_presses_them() {
    on_every_level(|_| {
        for mut world in [weightless(), World::new()] {
            let balls =
                [0.0, 0.6].map(|x| world.add(ball(0.5).with_position(Vec3::X * x)).unwrap());
            run(&mut world, 3.0);
            let [first, second] = balls.map(|ball| world.state(ball).unwrap());
            assert_within(first.center.distance(second.center), 1.0, 0.002);
            assert!(first.velocity.distance(second.velocity) < 1e-3);
        }
    });
}

#[test]
fn a_bouncy_body_that_a_force_presses_comes_to_rest_on_the_surface() {
    for gravity in [Vec3::ZERO, Vec3::X * 0.01] {
        let mut world = world_with(slab(40.0).with_restitution(0.5));
        world.set_gravity(gravity).unwrap();
        let body = brick(Vec3::splat(0.2)).with_restitution(0.5).with_position(Vec3::Y * 0.5);
        let body = world.add(body).unwrap();
        world.add_force(body, Vec3::NEG_Y * 8.0 * G, Vec3::Y * 0.5).unwrap();
        run(&mut world, 3.0);
        let state = world.state(body).unwrap();
        assert!((state.center.y - 0.1).abs() < 5e-4 && state.velocity.length() < 1e-3, "{state:?}");
    }
}
