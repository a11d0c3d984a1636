//! Tall stacks and heavy loads stand, with no tuning.

use jointwise::glam::{Quat, Vec3};
use jointwise::physics::{Body, BodyId, MassProperties, Shape, World};
use jointwise_testkit::Random;

use crate::common::*;
use crate::scenes::*;

/// The farthest that any brick at `places` gets from its place in `seconds`.
fn worst_move(world: &mut World, size: Vec3, places: &[Vec3], seconds: usize) -> f32 {
    let add = |&place: &Vec3| world.add(brick(size).with_position(place)).unwrap();
    let bodies: Vec<BodyId> = places.iter().map(add).collect();
    let mut worst = 0f32;
    for _ in 0..seconds * 10 {
        run(world, 0.1);
        let moves = bodies.iter().zip(places);
        let moves = moves.map(|(&body, place)| world.pose(body).unwrap().position.distance(*place));
        worst = moves.fold(worst, f32::max);
    }
    worst
}

#[test]
fn a_tower_stands_even_when_it_is_crooked_and_awake() {
    on_every_level(|level| {
        for (count, size, crooked) in [(30, 0.4, 0.0), (40, 0.1, 0.02), (25, 2.0, 0.05)] {
            let (mut world, mut random) = (world_with(slab(40.0)), Random::new(count));
            world.set_sleeping(false);
            let place = |at| random.vector(-crooked, crooked).with_y(at as f32 + 0.5) * size;
            let places: Vec<_> = (0..count).map(place).collect();
            let moved = worst_move(&mut world, Vec3::splat(size), &places, 4);
            assert!(moved < 0.01, "{count} of {size} m on {level}: {moved} m");
        }
    });
}

#[test]
fn a_brick_wall_of_thirty_courses_stands_and_sleeps() {
    for (size, across) in [(Vec3::new(0.215, 0.065, 0.1), 6), (Vec3::new(0.8, 0.4, 0.4), 8)] {
        let (mut world, mut random) = (world_with(slab(40.0)), Random::new(3));
        let place = |index: usize| {
            let (course, along) = ((index / across) as f32, (index % across) as f32);
            let x = (along + course % 2.0 * 0.45) * 1.02;
            Vec3::new(x, course + 0.5, random.range(-0.01, 0.01)) * size
        };
        let places: Vec<_> = (0..30 * across).map(place).collect();
        let moved = worst_move(&mut world, size, &places, 5);
        assert!(moved < 0.015 && all_asleep(&world), "bricks of {size}: {moved} m");
    }
}

#[test]
fn a_square_pyramid_does_not_creep() {
    let mut world = world_with(slab(80.0));
    world.set_sleeping(false);
    let moved = worst_move(&mut world, Vec3::ONE, &square_pyramid(10), 3);
    assert!(moved < 0.005, "{moved} m");
}

#[test]
fn a_stack_that_leans_too_far_falls() {
    // Six boxes stand only while the centre of the top five is over the lowest.
    for (lean, stands) in [(0.15, true), (0.18, false)] {
        let mut world = world_with(slab(40.0));
        let place = |at| Vec3::new(lean * at as f32, at as f32 + 0.5, 0.0) * 0.3;
        let places: Vec<_> = (0..6).map(place).collect();
        let moved = worst_move(&mut world, Vec3::splat(0.3), &places, 3);
        assert!(if stands { moved < 0.01 } else { moved > 0.5 }, "{moved} m at a lean of {lean}");
    }
}

#[test]
fn a_heavy_box_that_is_dropped_on_a_light_one_stays_on_it() {
    on_every_level(|level| {
        for (size, ratio, height) in [(0.3, 300.0, 1.0), (0.1, 1e3, 0.5), (1.0, 1e4, 3.0)] {
            let mut world = world_with(slab(40.0));
            let light = brick(Vec3::splat(size)).with_position(Vec3::Y * size / 2.0);
            let light = world.add(light).unwrap();
            let shape = Shape::cuboid(Vec3::splat(size * 1.5)).unwrap();
            let mass = MassProperties::from_shape(&shape, 1000.0 * ratio / 3.375).unwrap();
            let place = Vec3::new(0.1, 1.75, -0.05) * size;
            let heavy =
                Body::dynamic(mass).with_shape(shape).with_rotation(Quat::from_rotation_y(0.4));
            let heavy = world.add(heavy.with_position(place + Vec3::Y * height)).unwrap();
            run(&mut world, 2.5);
            let off = world.pose(heavy).unwrap().position.distance(place) / size;
            let slid = world.pose(light).unwrap().position.distance(Vec3::Y * size / 2.0) / size;
            assert!(
                off.max(slid) < 0.02 && all_asleep(&world),
                "{ratio} on {level}: {off}, {slid}"
            );
        }
    });
}

#[test]
fn a_box_that_is_pressed_into_the_floor_stays_above_it() {
    for floor in floors() {
        let mut world = world_with(floor);
        let block = brick(Vec3::splat(0.3)).with_position(Vec3::new(0.2, 0.15, 0.1));
        let block = world.add(block).unwrap();
        let press = Body::kinematic().with_shape(Shape::cuboid(Vec3::splat(2.0)).unwrap());
        let press = world.add(press.with_position(Vec3::Y * 1.4)).unwrap();
        for speed in [-0.36, 0.0, 1.0] {
            world.set_velocity(press, Vec3::Y * speed).unwrap();
            for _ in 0..60 {
                world.step();
                let state = world.state(block).unwrap();
                assert!(state.center.y > 0.13 && state.velocity.length() < 1.0, "{state:?}");
            }
        }
    }
}

#[cfg(feature = "parallel")]
#[test]
fn one_heap_gives_the_same_bits_on_any_number_of_threads() {
    let on_threads = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            let mut world = world_with(slab(80.0));
            let shot = ball(1.0).with_restitution(0.5).with_velocity(Vec3::X * 30.0);
            world.add(shot.with_position(Vec3::new(-7.2, 5.5, 0.3))).unwrap();
            assert!(worst_move_in_steps(&mut world, 12) > 0.1);
            bits(&world)
        })
    };
    let worst = on_threads(1);
    assert!(worst == on_threads(3));

    fn worst_move_in_steps(world: &mut World, steps: usize) -> f32 {
        let places = square_pyramid(15);
        let add = |&place: &Vec3| world.add(brick(Vec3::ONE).with_position(place)).unwrap();
        let bodies: Vec<BodyId> = places.iter().map(add).collect();
        (0..steps).for_each(|_| world.step());
        let moves = bodies.iter().zip(places);
        moves
            .map(|(&body, place)| world.pose(body).unwrap().position.distance(place))
            .fold(0.0, f32::max)
    }
}

#[test]
fn tapered_cups_nest_without_sinking_in_or_gaining_energy() {
    // The outside and the inside of the rim and of the bottom, each a ring of twelve.
    let rings = [(0.2, 0.0), (0.32, 0.6), (0.3, 0.6), (0.185, 0.03)];
    let corner = |at: u32| {
        let (radius, height) = rings[at as usize / 12];
        Quat::from_rotation_y((at % 12) as f32 * 30f32.to_radians())
            * Vec3::new(radius, height, 0.0)
    };
    let points: Vec<_> = (0..48).map(corner).collect();
    let mut triangles = Vec::new();
    for at in 0..36 {
        let next = at / 12 * 12 + (at + 1) % 12;
        triangles.extend([[at, next, next + 12], [at, next + 12, at + 12]]);
    }
    triangles.extend((1..11).flat_map(|at| [[0, at + 1, at], [36, 36 + at, 37 + at]]));
    let (mut world, cup) =
        (world_with(slab(40.0)), solid(Shape::mesh(&points, &triangles).unwrap()));
    for index in 0..3 {
        let turn = Quat::from_rotation_y(0.15 * index as f32);
        world
            .add(cup.clone().with_rotation(turn).with_position(Vec3::Y * 0.3 * index as f32))
            .unwrap();
    }
    run(&mut world, 0.5);
    let landed = energy(&world);
    run(&mut world, 1.5);
    let deepest = world.contacts().map(|contact| contact.depth).fold(0.0, f32::max);
    assert!(
        energy(&world) < landed * 1.002 && deepest < 2e-3,
        "{} of {landed}, {deepest} m",
        energy(&world)
    );
    assert!(all_asleep(&world));
}
