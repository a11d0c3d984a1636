//! Small worlds and measurements that the tests share.

use jointwise::SimdLevel;
use jointwise::glam::{DQuat, Mat3, Quat, Vec3};
use jointwise::physics::{Body, MassProperties, Shape, World};

pub const G: f32 = 9.81;

pub fn on_every_level(test: impl Fn(SimdLevel)) {
    for level in SimdLevel::available() {
        level.scope(|| test(level));
    }
}

pub fn weightless() -> World {
    let mut world = World::new();
    world.set_gravity(Vec3::ZERO).unwrap();
    world
}

/// A body without a shape.
pub fn lump(mass: f32, moments: Vec3) -> Body {
    Body::dynamic(MassProperties::new(mass, Vec3::ZERO, Mat3::from_diagonal(moments)).unwrap())
}

pub fn run(world: &mut World, seconds: f32) {
    for _ in 0..(f64::from(seconds) / world.timestep()).round() as usize {
        world.step();
    }
}

pub fn degrees_between(found: Quat, expected: DQuat) -> f64 {
    let turn = found.as_dquat() * expected.conjugate();
    2.0 * turn.xyz().length().atan2(turn.w.abs()).to_degrees()
}

#[track_caller]
pub fn assert_within(found: f32, expected: f32, share: f32) {
    assert!((found / expected - 1.0).abs() <= share, "{found} is not within {share} of {expected}");
}

/// Every number that says how the bodies move.
pub fn bits(world: &World) -> Vec<u32> {
    let numbers = world.bodies().flat_map(|body| {
        let state = world.state(body).unwrap();
        let vectors = [state.pose.position, state.velocity, state.angular_momentum];
        vectors.into_iter().flat_map(|v| v.to_array()).chain(state.pose.rotation.to_array())
    });
    numbers.map(f32::to_bits).collect()
}

/// A body of water's density.
pub fn solid(shape: Shape) -> Body {
    Body::dynamic(MassProperties::from_shape(&shape, 1000.0).unwrap()).with_shape(shape)
}

pub fn ball(radius: f32) -> Body {
    solid(Shape::sphere(radius).unwrap())
}

pub fn brick(size: Vec3) -> Body {
    solid(Shape::cuboid(size).unwrap())
}

/// Kinetic and potential, with the potential counted from the origin.
pub fn energy(world: &World) -> f32 {
    let states = world.bodies().map(|body| world.state(body).unwrap());
    states.map(|state| state.energy - state.mass * world.gravity().dot(state.center)).sum()
}
