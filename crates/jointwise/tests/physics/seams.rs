//! Ground that is made of many shapes acts as if it were one.

use jointwise::glam::{Quat, Vec2, Vec3};
use jointwise::physics::{Body, BodyKind, Pose, Shape, World};
use jointwise_testkit::Random;

use crate::common::*;
use crate::scenes::*;

const GROUNDS: usize = 8;
const TILE: Vec3 = Vec3::new(0.7, 0.2, 0.9);
const FRICTION: f32 = 0.05;

/// The plane y = 0 from x = -1 to 20, in two rows of tiles that meet at z = 0.
fn tiled(kind: usize) -> World {
    let cuboid = Shape::cuboid(TILE).unwrap();
    let (points, triangles) = cuboid.to_triangles();
    let top: Vec<_> = triangles
        .iter()
        .copied()
        .filter(|it| it.iter().all(|&at| points[at as usize].y > 0.0))
        .collect();
    let tile = match kind {
        1 => Shape::convex_hull(&points).unwrap(),
        2 => Shape::mesh(&points, &triangles).unwrap(),
        3 => Shape::mesh(&points, &top).unwrap(),
        4 => Shape::height_field(&[0.1; 9], 3, Vec2::new(TILE.x, TILE.z) / 2.0).unwrap(),
        _ => cuboid,
    };
    let place =
        |index: usize| Vec3::new((index / 2) as f32 - 1.0, -0.5, (index % 2) as f32 - 0.5) * TILE;
    let mut parts: Vec<_> =
        (0..60).map(|index| (tile.clone(), Pose::new(place(index), Quat::IDENTITY))).collect();
    match kind {
        5 => parts = vec![(Shape::compound(&parts).unwrap(), Pose::IDENTITY)],
        6 => {
            parts = vec![(
                Shape::height_field(&[0.0; 1800], 200, Vec2::splat(0.25)).unwrap(),
                Pose::IDENTITY,
            )]
        }
        _ => {}
    }
    let mut world = World::new();
    for (shape, pose) in parts {
        let body = if kind == 7 { Body::kinematic() } else { Body::fixed() };
        world.add(body.with_shape(shape).with_pose(pose).with_friction(FRICTION)).unwrap();
    }
    world
}

/// A body that lies at rest on the plane y = 0.
fn traveller(kind: usize, size: f32) -> Body {
    let across = Quat::from_rotation_x(std::f32::consts::FRAC_PI_2);
    let along = Quat::from_rotation_z(std::f32::consts::FRAC_PI_2);
    let (shape, rotation) = match kind % 8 {
        0 => (Shape::sphere(size), Quat::IDENTITY),
        1 => (Shape::cuboid(Vec3::splat(2.0 * size)), Quat::IDENTITY),
        2 => (Shape::cuboid(Vec3::new(3.0, 2.0, 4.0) * size), Quat::from_rotation_y(0.6)),
        3 => (Shape::capsule(size, 3.0 * size), across),
        4 => (Shape::capsule(size, 3.0 * size), along),
        5 => (Shape::cylinder(size, 3.0 * size), across),
        6 => (Shape::cylinder(1.5 * size, 2.0 * size), Quat::IDENTITY),
        _ => (Ok(cube_hull(2.0 * size)), Quat::from_rotation_y(0.2)),
    };
    solid(shape.unwrap()).with_pose(Pose::new(Vec3::Y * size, rotation)).with_friction(FRICTION)
}

/// The most that it rises above its path on one slab, and its error in velocity along the ground at the end.
fn against_a_slab(mut world: World, body: Body, steps: usize) -> (f32, f32) {
    let mut whole = world_with(slab(60.0).with_friction(FRICTION));
    let ids = [&mut world, &mut whole].map(|world| world.add(body.clone()).unwrap());
    let (mut hop, mut error) = (0f32, 0.0);
    for _ in 0..steps {
        world.step();
        whole.step();
        let (found, expected) = (world.state(ids[0]).unwrap(), whole.state(ids[1]).unwrap());
        hop = hop.max((found.center.y - expected.center.y).abs());
        error = (found.velocity - expected.velocity).with_y(0.0).length();
    }
    (hop, error)
}

#[test]
fn what_slides_or_rolls_over_tiles_neither_hops_nor_slows() {
    let mut random = Random::new(19);
    let mut caught = Vec::new();
    for trial in 0..GROUNDS * 8 * 3 {
        let (size, speed) = (random.range(0.02, 0.15), random.range(0.9, 5.0).powi(2));
        let start = Vec3::new(random.range(0.0, 0.3), size, random.range(-0.3, 0.3));
        let body = traveller(trial / GROUNDS, size)
            .with_position(start)
            .with_velocity(Vec3::new(speed, 0.0, -start.z));
        let (hop, error) = against_a_slab(tiled(trial % GROUNDS), body, 45);
        caught.extend((hop > 1e-3 || error > 0.02).then_some((
            trial % GROUNDS,
            trial / GROUNDS % 8,
            speed,
            hop,
            error,
        )));
    }
    assert_eq!(caught, []);
}

#[test]
fn what_lands_near_a_seam_goes_on() {
    let mut random = Random::new(20);
    let mut caught = Vec::new();
    for trial in 0..GROUNDS * 30 {
        let velocity = Vec3::new(random.range(3.0, 25.0), -random.range(1.0, 15.0), 0.0);
        let size = random.range(0.03, 0.1);
        let kind = trial / GROUNDS % 2;
        let start = Vec3::new(random.range(0.0, 0.7), 0.3, random.range(-0.3, 0.3));
        let body = traveller(kind, size).with_position(start).with_velocity(velocity);
        let (hop, error) = against_a_slab(tiled(trial % GROUNDS), body, 15);
        caught.extend((hop > 0.01 || error > 0.2).then_some((
            trial % GROUNDS,
            kind,
            velocity,
            hop,
            error,
        )));
    }
    assert_eq!(caught, []);
}

#[test]
fn a_step_of_three_millimetres_stops_a_box() {
    for kind in 0..GROUNDS {
        let mut world = tiled(kind);
        let kerb = Body::fixed().with_shape(Shape::cuboid(Vec3::new(1.0, 0.2, 1.0)).unwrap());
        world.add(kerb.with_position(Vec3::new(1.3, -0.097, 0.0))).unwrap();
        let body = world.add(traveller(2, 0.1).with_velocity(Vec3::X)).unwrap();
        run(&mut world, 1.5);
        assert!(world.pose(body).unwrap().position.x < 0.7, "ground {kind}");
    }
}

#[test]
fn a_wall_of_blocks_lets_a_body_slide_along_it() {
    for kind in [BodyKind::Fixed, BodyKind::Dynamic] {
        for shape in 0..2 {
            let mut world = world_with(slab(60.0).with_friction(1.0));
            for index in 0..12 {
                let block = brick(Vec3::ONE).with_kind(kind).with_friction(0.0);
                world.add(block.with_position(Vec3::new(index as f32, 0.5, -0.5))).unwrap();
            }
            run(&mut world, 0.2);
            let body = traveller(shape, 0.1).with_position(Vec3::new(0.0, 0.5, 0.1));
            let body = world.add(body.with_friction(0.0).with_velocity(Vec3::X * 6.0)).unwrap();
            let mass = world.state(body).unwrap().mass;
            let center = world.state(body).unwrap().center;
            world.add_force(body, Vec3::new(0.0, G, -G) * mass, center).unwrap();
            run(&mut world, 1.5);
            let velocity = world.state(body).unwrap().velocity;
            assert!(velocity.distance(Vec3::X * 6.0) < 0.03, "{kind:?}, {shape}: {velocity}");
        }
    }
}

#[test]
fn a_ball_still_rolls_off_a_real_edge() {
    let mut world = tiled(0);
    let ball = world.add(ball(0.05).with_position(Vec3::new(0.0, 0.05, TILE.z + 0.004))).unwrap();
    run(&mut world, 1.5);
    assert!(world.pose(ball).unwrap().position.y < -0.5);
}
