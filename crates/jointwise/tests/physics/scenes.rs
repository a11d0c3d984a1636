//! Floors, piles and ragdolls for the tests of contacts.

use jointwise::Limit;
use jointwise::glam::{Quat, Vec3};
use jointwise::physics::{Body, BodyId, Joint, JointId, MassProperties, Pose, Shape, World};
use jointwise_testkit::Random;

use crate::common::*;

/// A box whose top is the plane y = 0.
pub fn slab(size: f32) -> Body {
    let shape = Shape::cuboid(Vec3::new(size, size / 40.0, size)).unwrap();
    Body::fixed().with_shape_at(shape, Pose::new(Vec3::NEG_Y * size / 80.0, Quat::IDENTITY))
}

/// A mesh of `cells` by `cells` squares about the origin, at the height that `height` gives.
pub fn terrain(size: f32, cells: u32, height: impl Fn(f32, f32) -> f32) -> Body {
    let along = |index: u32| (index as f32 / cells as f32 - 0.5) * size;
    let row = cells + 1;
    let places = (0..row * row).map(|index| (along(index % row), along(index / row)));
    let points: Vec<_> = places.map(|(x, z)| Vec3::new(x, height(x, z), z)).collect();
    let corners = (0..cells * cells).map(|cell| cell / cells * row + cell % cells);
    let halves = |at| [[at, at + row, at + 1], [at + 1, at + row, at + row + 1]];
    Body::fixed()
        .with_shape(Shape::mesh(&points, &corners.flat_map(halves).collect::<Vec<_>>()).unwrap())
}

/// The plane y = 0, as a box and as a mesh.
pub fn floors() -> [Body; 2] {
    [slab(40.0), terrain(40.0, 50, |_, _| 0.0)]
}

pub fn world_with(floor: Body) -> World {
    let mut world = World::new();
    world.add(floor).unwrap();
    world
}

pub fn cube_hull(size: f32) -> Shape {
    Shape::convex_hull(&Shape::cuboid(Vec3::splat(size)).unwrap().to_triangles().0).unwrap()
}

/// One of the five convex kinds, which fits in a ball of radius `size`.
pub fn random_shape(kind: usize, size: f32, random: &mut Random) -> Shape {
    let mut length = || random.range(0.3, 0.55) * size;
    match kind % 5 {
        0 => Shape::sphere(length()),
        1 => Shape::capsule(length() * 0.8, length() * 2.0),
        2 => Shape::cuboid(Vec3::new(length(), length(), length()) * 2.0),
        3 => Shape::cylinder(length(), length() * 2.0),
        _ => Shape::convex_hull(
            &(0..14).map(|_| random.direction() * size * 0.8).collect::<Vec<_>>(),
        ),
    }
    .unwrap()
}

/// Drops `count` bodies of every kind, in columns that do not overlap.
pub fn drop_pile(world: &mut World, count: usize, size: f32, random: &mut Random) -> Vec<BodyId> {
    let add = |index: usize| {
        let cell = Vec3::new((index % 2) as f32, (index / 4) as f32 + 1.0, (index / 2 % 2) as f32);
        let body = solid(random_shape(random.below(5), size, random))
            .with_position((cell * 2.3 + random.vector(-0.1, 0.1)) * size)
            .with_rotation(random.rotation())
            .with_angular_velocity(random.vector(-3.0, 3.0))
            .with_friction(random.range(0.1, 1.0))
            .with_restitution(if random.chance(0.3) { random.range(0.0, 0.8) } else { 0.0 });
        world.add(body).unwrap()
    };
    (0..count).map(add).collect()
}

/// A capsule from `from` to `to`, in a body whose axes are the world's.
pub fn limb(from: Vec3, to: Vec3, radius: f32, mass: f32) -> Body {
    let shape = Shape::capsule(radius, from.distance(to)).unwrap();
    let turn = Quat::from_rotation_arc(Vec3::Y, (to - from).normalize());
    let mass = MassProperties::from_shape(&shape, 1.0).unwrap().with_mass(mass).unwrap();
    Body::dynamic(mass.rotated(turn).unwrap())
        .with_shape_at(shape, Pose::new(Vec3::ZERO, turn))
        .with_position((from + to) / 2.0)
        .with_rolling_resistance(0.05)
}

/// A figure of fifteen parts, whose hands and feet weigh `tip` kilograms.
pub fn ragdoll(world: &mut World, pose: Pose, velocity: Vec3, tip: f32) -> Vec<JointId> {
    let mut joints = Vec::new();
    let mut part = |parent: Option<(BodyId, Limit)>, from: Vec3, to: Vec3, radius, mass: f32| {
        let body = limb(from, to, radius, mass).with_velocity(velocity);
        let body =
            world.add(body.with_pose(pose * Pose::new((from + to) / 2.0, Quat::IDENTITY))).unwrap();
        if let Some((parent, limit)) = parent {
            let joint = Joint::ball(body, Some(parent), pose.transform_point(from));
            joints
                .push(world.add_joint(joint.with_limit(limit).with_friction(0.1 * mass)).unwrap());
        }
        body
    };
    let cone = |axis, swing| Limit::cone(axis, swing, [-0.5, 0.5]).unwrap();
    let hinge = |axis| Limit::hinge(axis, 0.0, 2.4).unwrap();
    let up = |height| Vec3::Y * height;
    let hips = part(None, up(0.98), up(1.1), 0.12, 15.0);
    let chest = part(Some((hips, cone(Vec3::Y, 0.5))), up(1.2), up(1.38), 0.13, 20.0);
    part(Some((chest, cone(Vec3::Y, 0.7))), up(1.58), up(1.68), 0.09, 5.0);
    for side in [1.0, -1.0] {
        let (arm, leg) =
            (|x: f32| Vec3::new(x * side, 1.42, 0.0), |y| Vec3::new(0.1 * side, y, 0.0));
        let upper = part(Some((chest, cone(Vec3::X, 1.4))), arm(0.2), arm(0.48), 0.045, 2.0);
        let lower = part(Some((upper, hinge(up(-side)))), arm(0.48), arm(0.73), 0.04, 1.2);
        part(Some((lower, cone(Vec3::X, 0.8))), arm(0.73), arm(0.85), 0.03, tip);
        let thigh = part(Some((hips, cone(Vec3::Y, 1.1))), leg(0.92), leg(0.5), 0.07, 8.0);
        let shin = part(Some((thigh, hinge(Vec3::X))), leg(0.5), leg(0.08), 0.05, 3.5);
        part(
            Some((shin, cone(Vec3::Z, 0.6))),
            leg(0.08),
            Vec3::new(0.1 * side, 0.04, 0.16),
            0.04,
            tip,
        );
    }
    joints
}

pub fn stretch(world: &World, joints: &[JointId]) -> f32 {
    let anchors = joints.iter().map(|&joint| world.joint_state(joint).unwrap().anchors);
    anchors.map(|[parent, child]| parent.distance(child)).fold(0.0, f32::max)
}

pub fn all_asleep(world: &World) -> bool {
    world.bodies().skip(1).all(|body| world.state(body).unwrap().asleep)
}

/// The places of metre cubes, 1.05 m apart, in a pyramid of `layers`.
pub fn square_pyramid(layers: usize) -> Vec<Vec3> {
    let layer = move |layer: usize| {
        let side = layers - layer;
        let along = move |at: usize| (at as f32 - (side - 1) as f32 / 2.0) * 1.05;
        (0..side * side)
            .map(move |at| Vec3::new(along(at % side), layer as f32 + 0.5, along(at / side)))
    };
    (0..layers).flat_map(layer).collect()
}
