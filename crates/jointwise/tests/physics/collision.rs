//! Manifolds of compounds and height fields, growing shapes, sensors and the limit on contacts.

use jointwise::Error;
use jointwise::glam::{Quat, Vec2, Vec3};
use jointwise::physics::{Body, Pose, Shape, World};
use jointwise_testkit::Random;

use crate::common::*;
use crate::props::{Prop, profile};
use crate::scenes::*;

fn at(x: f32, y: f32, z: f32) -> Pose {
    Pose::new(Vec3::new(x, y, z), Quat::IDENTITY)
}

/// A top on four legs, whose feet are at y = 0 and whose top is at 0.55.
fn table() -> Shape {
    let leg = Shape::cuboid(Vec3::new(0.05, 0.5, 0.05)).unwrap();
    let mut parts = vec![(Shape::cuboid(Vec3::new(1.0, 0.05, 0.8)).unwrap(), at(0.0, 0.525, 0.0))];
    for (x, z) in [(0.4, 0.3), (0.4, -0.3), (-0.4, 0.3), (-0.4, -0.3)] {
        parts.push((leg.clone(), at(x, 0.25, z)));
    }
    Shape::compound(&parts).unwrap()
}

fn field(size: f32, columns: usize, height: impl Fn(f32, f32) -> f32) -> Shape {
    let spacing = size / (columns - 1) as f32;
    let along = |index: usize| index as f32 * spacing - size / 2.0;
    let heights: Vec<_> =
        (0..columns * columns).map(|at| height(along(at % columns), along(at / columns))).collect();
    Shape::height_field(&heights, columns, Vec2::splat(spacing)).unwrap()
}

#[test]
fn what_is_dropped_flat_lands_where_it_fell() {
    let mut random = Random::new(21);
    let ring =
        |index: usize| Quat::from_rotation_y(index as f32 * std::f32::consts::FRAC_PI_3) * Vec3::X;
    let prism: Vec<_> =
        (0..12).map(|index| (ring(index) * 0.3).with_y([-0.1, 0.1][index / 6])).collect();
    let shapes = [
        Shape::cuboid(Vec3::splat(0.4)).unwrap(),
        Shape::cylinder(0.2, 0.3).unwrap(),
        Shape::convex_hull(&prism).unwrap(),
        table(),
    ];
    let grounds = [
        slab(40.0),
        terrain(8.0, 1, |_, _| 0.0),
        terrain(8.0, 60, |_, _| 0.0),
        Body::fixed().with_shape(field(8.0, 50, |_, _| 0.0)),
    ];
    let mut strayed = Vec::new();
    for trial in 0..48 {
        let mut world = world_with(grounds[trial % 4].clone());
        let start = random.vector(-0.2, 0.2).with_y(random.range(0.5, 4.0));
        let rotation = Quat::from_rotation_y(random.range(0.0, 6.0));
        let body = world
            .add(solid(shapes[trial / 4 % 4].clone()).with_pose(Pose::new(start, rotation)))
            .unwrap();
        run(&mut world, 2.0);
        let end = world.pose(body).unwrap();
        let (aside, turn) = (
            (end.position - start).with_y(0.0).length(),
            degrees_between(end.rotation, rotation.as_dquat()),
        );
        strayed.extend((aside > 1e-3 || turn > 0.2).then_some((
            trial % 4,
            trial / 4 % 4,
            aside,
            turn,
        )));
    }
    assert_eq!(strayed, []);
}

#[test]
fn tables_stack_and_a_ball_rolls_between_their_legs() {
    for floor in floors() {
        let mut world = world_with(floor);
        let tables =
            [0.01, 0.6, 1.2].map(|y| world.add(solid(table()).with_position(Vec3::Y * y)).unwrap());
        let rolling =
            ball(0.1).with_position(Vec3::new(-2.0, 0.1, 0.0)).with_velocity(Vec3::X * 2.0);
        let rolling = world.add(rolling.with_angular_velocity(Vec3::NEG_Z * 20.0)).unwrap();
        run(&mut world, 2.0);
        assert_within(world.pose(rolling).unwrap().position.x, 2.0, 0.01);
        for (level, table) in tables.into_iter().enumerate() {
            let state = world.state(table).unwrap();
            assert!(
                state.pose.position.distance(Vec3::Y * 0.55 * level as f32) < 5e-3,
                "{state:?}"
            );
            assert!(state.asleep);
        }
    }
}

#[test]
fn a_dynamic_mesh_holds_what_is_dropped_into_it() {
    // A tub with walls of 1 cm, whose floor is at y = 0.01 inside.
    let outline = [[0.0, 0.0], [0.15, 0.0], [0.2, 0.3], [0.19, 0.3], [0.14, 0.01], [0.0, 0.01]];
    let tub = Prop::lathe(&profile(&outline), 20).shape();
    for (floor, load) in floors().into_iter().zip([ball(0.04), brick(Vec3::splat(0.08))]) {
        let mut world = world_with(floor);
        let tub = world.add(solid(tub.clone()).with_position(Vec3::Y * 0.05)).unwrap();
        let load = world.add(load.with_position(Vec3::new(0.03, 2.0, 0.0))).unwrap();
        run(&mut world, 3.0);
        assert!(world.pose(tub).unwrap().position.length() < 3e-3);
        let center = world.pose(load).unwrap().position;
        assert!((center.y - 0.05).abs() < 3e-3 && center.length() < 0.13, "{center}");
    }
}

#[test]
fn a_hundred_thousand_cubes_that_touch_are_within_the_limit() {
    let mut world = weightless();
    let cube = brick(Vec3::ONE);
    for index in 0..100_000 {
        let cell =
            Vec3::new((index % 100) as f32, (index / 10_000) as f32, (index / 100 % 100) as f32);
        world.add(cube.clone().with_position(cell * Vec3::new(1.01, 1.01, 1.2))).unwrap();
    }
    world.try_step().unwrap();
}

#[test]
fn no_size_or_speed_breaks_a_step() {
    let mut random = Random::new(23);
    for trial in 0..150 {
        let scale = 10f32.powf(random.range(-3.0, 4.0));
        let ground = match trial % 3 {
            0 => field(8.0, 9, |x, z| 0.3 * (x + z).sin()),
            1 => table(),
            _ => Prop::lathe(&profile(&[[0.0, -1.0], [2.0, 0.0], [0.0, 0.2]]), 7).shape(),
        };
        let ground = ground.scaled(Vec3::splat(scale)).unwrap();
        let mut world = world_with(Body::kinematic().with_shape(ground.clone()));
        world.add(Body::fixed().with_shape(ground).with_sensor()).unwrap();
        for kind in 0..6 {
            let size = scale * 10f32.powf(random.range(-1.5, 0.5));
            let shape = match kind {
                5 => table().scaled(Vec3::splat(size)).unwrap(),
                _ => random_shape(kind, size, &mut random),
            };
            let body = solid(shape)
                .with_position(random.vector(-1.0, 1.0) * scale * (trial % 2) as f32)
                .with_velocity(random.direction() * scale * 10f32.powf(random.range(-2.0, 4.0)))
                .with_angular_velocity(random.direction() * 10f32.powf(random.range(-2.0, 3.0)));
            world.add(body).unwrap();
        }
        for _ in 0..5 {
            world.try_step().unwrap();
        }
        assert!(
            bits(&world).into_iter().all(|bits| f32::from_bits(bits).is_finite()),
            "trial {trial}"
        );
    }
}

#[test]
fn a_ring_falls_down_a_pole() {
    let bead = Shape::sphere(0.03).unwrap();
    let place = |index: usize| {
        Pose::new(Quat::from_rotation_y(index as f32 * 0.2) * Vec3::X * 0.2, Quat::IDENTITY)
    };
    let ring = Shape::compound(&Vec::from_iter((0..31).map(|index| (bead.clone(), place(index)))))
        .unwrap();
    let mut world = world_with(slab(10.0));
    world.add(Body::fixed().with_shape(Shape::cylinder(0.1, 2.0).unwrap())).unwrap();
    let ring = world.add(solid(ring).with_position(Vec3::Y * 6.0)).unwrap();
    run(&mut world, 3.0);
    assert!(world.pose(ring).unwrap().position.distance(Vec3::Y * 0.03) < 0.02);
}

#[test]
fn bodies_come_to_lie_on_hills_and_not_in_them() {
    let mut random = Random::new(22);
    let hills =
        field(12.0, 49, |x, z| 0.2 * (2.0 * x).sin() * (1.7 * z).cos() + 0.05 * (x * x + z * z));
    let mut world = world_with(Body::fixed().with_shape(hills.clone()));
    let mut bodies = drop_pile(&mut world, 24, 0.3, &mut random);
    bodies.push(world.add(solid(table()).with_position(Vec3::new(-2.0, 3.0, 1.0))).unwrap());
    run(&mut world, 5.0);
    for body in bodies {
        let center = world.state(body).unwrap().center;
        let below = hills.cast_ray(center, Vec3::NEG_Y, 2.0).unwrap();
        assert!(below.is_some_and(|hit| hit.distance > 0.02), "{center}");
    }
    assert!(world.contacts().all(|contact| contact.depth < 5e-3));
}

#[test]
fn a_crate_rides_up_a_growing_pillar() {
    let pillar = |height: f32| Shape::cuboid(Vec3::new(2.0, height, 2.0)).unwrap();
    let mut world = World::new();
    let base = world.add(Body::kinematic().with_shape(pillar(2.0))).unwrap();
    let load = world.add(brick(Vec3::splat(0.2)).with_position(Vec3::new(0.3, 1.1, 0.0))).unwrap();
    run(&mut world, 1.0);
    for step in 1..=90 {
        let top = 1.0 + 0.7 * step as f32 / 60.0;
        world.grow_to(base, pillar(2.0 * top), Pose::IDENTITY).unwrap();
        world.step();
        let state = world.state(load).unwrap();
        assert!((state.center.y - 0.1 - top).abs() < 5e-3, "step {step}: {state:?}");
        assert!(step < 10 || (state.velocity.y - 0.7).abs() < 0.02, "step {step}: {state:?}");
    }
}

#[test]
fn a_thin_sensor_reports_a_bullet_for_one_step_and_leaves_it_alone() {
    let sheet = Shape::cuboid(Vec3::new(0.002, 1.0, 1.0)).unwrap();
    for (offset, is_crossed) in [(0.0, true), (0.505, true), (0.515, false)] {
        for bullet in [ball(0.01), Body::kinematic().with_shape(Shape::sphere(0.01).unwrap())] {
            let mut world = weightless();
            let gate = world.add(Body::fixed().with_shape(sheet.clone()).with_sensor()).unwrap();
            let bullet =
                bullet.with_position(Vec3::new(-7.0, offset, 0.0)).with_velocity(Vec3::X * 300.0);
            let bullet = world.add(bullet).unwrap();
            let seen = [(); 3].map(|()| {
                world.step();
                world.sensed_by(gate).count() == 1
            });
            assert_eq!(seen, [false, is_crossed, false]);
            assert_eq!(world.state(bullet).unwrap().velocity, Vec3::X * 300.0);
        }
    }
}

#[test]
fn bodies_in_one_spot_are_refused_until_they_are_taken_away() {
    // The first count passes the limit on contacts, and the others that on pairs.
    for count in [1_000, 5_000, 100_000] {
        let mut world = world_with(slab(40.0));
        let bystander = ball(0.1).with_position(Vec3::new(9.0, 0.1, 0.0)).with_velocity(Vec3::X);
        world.add(bystander).unwrap();
        run(&mut world, 0.2);
        let mut calm = world.clone();
        let body = ball(0.2).with_position(Vec3::Y * 3.0);
        let crowd = Vec::from_iter((0..count).map(|_| world.add(body.clone()).unwrap()));
        let (before, time) = (bits(&world), world.time());
        let error = world.try_step().unwrap_err();
        assert!(error.to_string().contains("start inside each other"), "{error}");
        let Error::TooManyContacts { bodies, .. } = error else { panic!("{error}") };
        assert!(bodies[0] != bodies[1] && bodies.iter().all(|body| crowd.contains(body)));
        assert!(bits(&world) == before && world.time() == time);
        crowd.into_iter().for_each(|body| world.remove(body).unwrap());
        run(&mut world, 0.2);
        run(&mut calm, 0.2);
        assert_eq!(bits(&world), bits(&calm));
    }
}

#[test]
fn a_body_on_too_many_triangles_is_refused_by_name() {
    let mut world = World::new();
    let ground = world.add(Body::fixed().with_shape(field(10.0, 1200, |_, _| 0.0))).unwrap();
    world.add(ball(0.05).with_position(Vec3::new(4.9, 0.05, 0.0))).unwrap();
    world.try_step().unwrap();
    let lid = world.add(brick(Vec3::new(9.0, 0.2, 9.0)).with_position(Vec3::Y * 0.1)).unwrap();
    let error = world.try_step().unwrap_err();
    assert!(
        matches!(error, Error::TooManyContacts { bodies, inside: false, .. } if bodies == [ground, lid])
    );
}
