//! Many bodies at once: nothing gains energy, sinks, comes apart or keeps twitching.

use jointwise::Limit;
use jointwise::glam::{Quat, Vec3};
use jointwise::physics::{Body, Joint, MassProperties, Pose, Shape, World};
use jointwise_testkit::Random;

use crate::common::*;
use crate::scenes::*;

/// Steps for `seconds`, and gives the most that the energy rose above its lowest so far, as a share
/// of what it began with. It must never pass that.
fn worst_rise(world: &mut World, seconds: usize, mut each_step: impl FnMut(&World)) -> f32 {
    let start = energy(world);
    let (mut lowest, mut worst) = (start, 0f32);
    for step in 0..seconds * 60 {
        world.step();
        let now = energy(world);
        assert!(now <= start * 1.0001, "step {step}: {now} J of {start}");
        (lowest, worst) = (lowest.min(now), worst.max(now - lowest));
        each_step(world);
    }
    worst / start
}

#[test]
fn random_piles_never_gain_energy() {
    on_every_level(|level| {
        for seed in 0..6 {
            let size = [0.3, 0.05, 2.0][seed % 3];
            let bowl = terrain(size * 60.0, 12, |x, z| (x * x + z * z) / (size * 40.0));
            let mut world = world_with(if seed < 3 { slab(size * 400.0) } else { bowl });
            let bodies = drop_pile(&mut world, 27, size, &mut Random::new(seed as u64));
            let rise = worst_rise(&mut world, 4, |world| {
                assert!(bodies.iter().all(|&body| world.state(body).unwrap().center.y > 0.0));
            });
            assert!(rise < 0.005, "seed {seed} on {level}: energy rose by {rise}");
        }
    });
}

#[test]
fn ragdolls_hold_together_and_come_to_rest() {
    on_every_level(|level| {
        for seed in 0..12 {
            let mut random = Random::new(seed);
            let mut world = world_with(floors()[seed as usize % 2].clone());
            let turn = if seed % 4 < 2 { random.rotation() } else { Quat::from_rotation_x(0.05) };
            let pose = Pose::new(Vec3::Y * random.range(1.05, 2.0) - turn * Vec3::Y, turn);
            let tip = [1.0, 0.3, 0.05][seed as usize % 3];
            let joints = ragdoll(&mut world, pose, random.vector(-2.0, 2.0), tip);
            let (mut widest, mut deepest) = (0f32, 0f32);
            let rise = worst_rise(&mut world, 6, |world| {
                widest = widest.max(stretch(world, &joints));
                let on_floor = world.contacts().filter(|contact| contact.bodies[0].index() == 0);
                deepest = on_floor.map(|contact| contact.depth).fold(deepest, f32::max);
            });
            assert!(
                widest < 0.01 && deepest < 0.01,
                "seed {seed}: {widest} m apart, {deepest} m deep"
            );
            assert!(rise < 0.005, "seed {seed} on {level}: energy rose by {rise}");
            assert!(all_asleep(&world), "seed {seed} on {level} is still awake");
        }
    });
}

#[test]
fn a_ragdoll_that_starts_in_the_floor_is_not_thrown_out() {
    let mut world = world_with(slab(40.0));
    ragdoll(&mut world, Pose::new(Vec3::NEG_Y * 0.04, Quat::IDENTITY), Vec3::ZERO, 1.0);
    let hips = world.bodies().nth(1).unwrap();
    for _ in 0..30 {
        world.step();
        assert!(
            world.state(hips).unwrap().velocity.y < 0.5,
            "{:?}",
            world.state(hips).unwrap().velocity
        );
    }
}

/// A body of 0.33 kg with four tips of 0.9 g, a metre up. Each tip runs `along` from its joint.
fn drop_with_tips(turn: Quat, along: Vec3, dress: impl Fn(Joint, Vec3) -> Joint) -> World {
    let (mut world, pose) = (world_with(slab(40.0)), Pose::new(Vec3::Y, turn));
    let shape = Shape::cuboid(Vec3::new(0.12, 0.06, 0.06)).unwrap();
    let mass = MassProperties::from_shape(&shape, 1.0).unwrap().with_mass(0.33).unwrap();
    let trunk = world.add(Body::dynamic(mass).with_shape(shape).with_pose(pose)).unwrap();
    let joints = [(1.0, 1.0), (1.0, -1.0), (-1.0, 1.0), (-1.0, -1.0)].map(|(x, z)| {
        let (from, along) = (Vec3::new(x * 0.06, -0.02, z * 0.03), along * Vec3::new(x, 1.0, z));
        let tip = limb(from, from + along, 0.006, 0.0009);
        let tip =
            world.add(tip.with_pose(pose * Pose::new(from + along / 2.0, Quat::IDENTITY))).unwrap();
        world
            .add_joint(dress(Joint::ball(tip, Some(trunk), pose.transform_point(from)), along))
            .unwrap()
    });
    worst_rise(&mut world, 6, |world| assert!(stretch(world, &joints) < 0.01));
    world
}

#[test]
fn a_heavy_body_with_loose_light_tips_gains_no_energy_and_comes_to_rest() {
    on_every_level(|level| {
        for seed in 0..3 {
            let turn = Quat::from_scaled_axis(Random::new(seed).vector(-0.2, 0.2));
            let world = drop_with_tips(turn, Vec3::new(0.0, -0.02, 0.04), |joint, _| joint);
            assert!(all_asleep(&world), "seed {seed} on {level}");
        }
    });
}

#[test]
fn a_heavy_body_that_lands_on_stiff_light_tips_gains_no_energy_and_comes_to_rest() {
    for seed in 0..40 {
        let turn = if seed == 0 { Quat::IDENTITY } else { Random::new(seed).rotation() };
        let world = drop_with_tips(turn, Vec3::new(0.0, -0.04, 0.02), |joint, along| {
            joint.with_limit(Limit::cone(along, 0.6, [-0.3, 0.3]).unwrap()).with_friction(0.002)
        });
        assert!(all_asleep(&world), "seed {seed}");
    }
}

#[test]
fn a_tray_carries_more_bodies_than_there_are_colours() {
    let mut world = world_with(slab(40.0));
    world.add(brick(Vec3::new(3.0, 0.2, 3.0)).with_position(Vec3::Y * 0.1)).unwrap();
    let place = |index: usize| {
        Vec3::new((index % 10) as f32 * 0.25 - 1.1, 0.3, (index / 10) as f32 * 0.25 - 1.1)
    };
    let add = |index| world.add(brick(Vec3::splat(0.2)).with_position(place(index))).unwrap();
    let boxes: Vec<_> = (0..100).map(add).collect();
    run(&mut world, 1.5);
    assert!(all_asleep(&world));
    for (index, &body) in boxes.iter().enumerate() {
        assert!(world.pose(body).unwrap().position.distance(place(index)) < 2e-3);
    }
}

#[test]
fn a_bin_full_of_boxes_falls_asleep() {
    let (mut world, mut random) = (world_with(slab(40.0)), Random::new(1));
    for side in [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z] {
        let wall = Body::fixed().with_shape(Shape::cuboid(Vec3::splat(12.0)).unwrap());
        world.add(wall.with_position(side * 6.8)).unwrap();
    }
    for index in 0..90 {
        let cell = Vec3::new(
            (index % 3) as f32 - 1.0,
            (index / 9) as f32 + 1.0,
            (index / 3 % 3) as f32 - 1.0,
        );
        let body = brick(random.vector(0.15, 0.28)).with_rotation(random.rotation());
        world.add(body.with_position(cell * 0.5)).unwrap();
    }
    assert!(worst_rise(&mut world, 7, |_| ()) < 0.005);
    assert!(world.bodies().skip(5).all(|body| world.state(body).unwrap().asleep));
}
