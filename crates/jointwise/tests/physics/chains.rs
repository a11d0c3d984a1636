//! Jointed bodies keep their energy, and stay closed under any load.

use jointwise::Limit;
use jointwise::glam::{Quat, Vec3};
use jointwise::physics::{
    Body, BodyId, BodyKind, Joint, JointId, MassProperties, Motor, Pose, Shape, World,
};
use jointwise_testkit::Random;

use crate::common::*;
use crate::scenes::*;

fn weighing(size: Vec3, mass: f32) -> Body {
    let shape = Shape::cuboid(size).unwrap();
    let mass = MassProperties::from_shape(&shape, 1.0).unwrap().with_mass(mass).unwrap();
    Body::dynamic(mass).with_shape(shape)
}

/// Links of `size` from the origin along x, with a joint from `tie` before each.
fn chain(
    world: &mut World,
    size: Vec3,
    masses: &[f32],
    tie: impl Fn(BodyId, Option<BodyId>, Vec3) -> Joint,
) -> Vec<JointId> {
    let mut parent = None;
    let add = |(index, &mass): (usize, &f32)| {
        let start = Vec3::X * size.x * index as f32;
        let link = weighing(size * Vec3::new(0.96, 1.0, 1.0), mass);
        let link = world.add(link.with_position(start + Vec3::X * size.x / 2.0)).unwrap();
        world.add_joint(tie(link, parent.replace(link), start)).unwrap()
    };
    masses.iter().enumerate().map(add).collect()
}

#[test]
fn a_whirled_ball_keeps_its_speed() {
    on_every_level(|level| {
        for (radius, rate) in [(0.5, 31.4), (0.1, 10.0), (2.0, 60.0)] {
            let mut world = weightless();
            let body =
                ball(0.05).with_position(Vec3::X * radius).with_velocity(Vec3::Y * radius * rate);
            let body = world.add(body.with_angular_velocity(Vec3::Z * rate)).unwrap();
            world.add_joint(Joint::hinge(body, None, Vec3::ZERO, Vec3::Z)).unwrap();
            run(&mut world, 10.0);
            let share = world.state(body).unwrap().angular_velocity.z / rate;
            assert!((share - 1.0).abs() < 0.005, "{rate} rad/s on {level}: {share}");
        }
    });
}

#[test]
fn pendulums_keep_their_energy() {
    on_every_level(|level| {
        // The last two also spin, or have several links.
        for (length, links, spin) in
            [(0.05, 1, 0.0), (0.2, 1, 0.0), (1.0, 1, 0.0), (0.4, 1, 9.0), (0.5, 2, 0.0)]
        {
            let mut world = World::new();
            chain(&mut world, Vec3::new(1.0, 0.2, 0.4) * length, &[1.0; 2][..links], Joint::ball);
            let first = world.bodies().next().unwrap();
            world.set_angular_velocity(first, Vec3::X * spin).unwrap();
            let (start, swing) = (energy(&world), G * length * (links * links) as f32 / 2.0);
            for _ in 0..600 {
                world.step();
                let change = (energy(&world) - start) / swing;
                assert!(
                    (-0.02..0.004).contains(&change),
                    "{links} of {length} m on {level}: {change} at {}",
                    world.time()
                );
            }
        }
    });
}

#[test]
fn welded_bodies_tumble_as_one() {
    let mut world = weightless();
    let turning = Vec3::new(3.0, 6.0, 2.0);
    let [first, second] = [(Vec3::new(0.5, 0.1, 0.2), -0.25), (Vec3::new(0.1, 0.6, 0.1), 0.05)]
        .map(|(size, x)| {
            let body =
                brick(size).with_position(Vec3::X * x).with_velocity(turning.cross(Vec3::X * x));
            world.add(body.with_angular_velocity(turning)).unwrap()
        });
    world.add_joint(Joint::fixed(second, Some(first), Vec3::ZERO)).unwrap();
    let start = energy(&world);
    run(&mut world, 10.0);
    assert_within(energy(&world), start, 0.02);
}

#[test]
fn a_welded_beam_stands_straight_and_still() {
    on_every_level(|level| {
        for masses in [&[1.0; 5][..], &[1.0; 20], &[0.1, 0.1, 0.1, 50.0]] {
            let mut world = World::new();
            world.set_sleeping(false);
            chain(&mut world, Vec3::new(0.5, 0.1, 0.1), masses, Joint::fixed);
            let tip = world.bodies().last().unwrap();
            for _ in 0..120 {
                world.step();
                let sag = world.pose(tip).unwrap().position.y;
                assert!((-1e-3..1e-5).contains(&sag), "{} links on {level}: {sag} m", masses.len());
            }
            assert!(world.state(tip).unwrap().velocity.length() < 1e-4);
        }
    });
}

#[test]
fn a_taut_bridge_carries_a_crate_that_drops_on_it() {
    for (planks, plank, load) in
        [(30, 10.0, 100.0), (12, 1.0, 500.0), (50, 4.0, 20.0), (16, 5.0, 0.5)]
    {
        let mut world = World::new();
        let hinge = |child, parent, anchor| Joint::hinge(child, parent, anchor, Vec3::Z);
        let mut joints = chain(&mut world, Vec3::new(0.5, 0.05, 1.5), &vec![plank; planks], hinge);
        let (last, span) = (world.bodies().last().unwrap(), planks as f32 * 0.5);
        joints.push(world.add_joint(hinge(last, None, Vec3::X * span)).unwrap());
        let load = weighing(Vec3::ONE, load).with_position(Vec3::new(span * 0.45, 1.5, 0.0));
        let (load, start) = (world.add(load).unwrap(), energy(&world));
        for _ in 0..300 {
            world.step();
            let open = stretch(&world, &joints);
            assert!(
                energy(&world) <= start * 1.001 && open < 2e-3,
                "{planks} planks: {open} m, {}",
                energy(&world) / start
            );
        }
        let state = world.state(load).unwrap();
        assert!(
            state.asleep && (0.2..0.53).contains(&state.center.y),
            "{planks} planks: {state:?}"
        );
    }
}

#[test]
fn a_light_chain_swings_a_wrecking_ball() {
    for (links, ratio) in [(10, 1e3), (25, 1e2), (6, 1e5)] {
        let mut world = World::new();
        let mut masses = vec![0.1; links];
        masses.push(0.1 * ratio);
        let joints = chain(&mut world, Vec3::new(0.2, 0.04, 0.04), &masses, Joint::ball);
        let (ball, length) = (world.bodies().last().unwrap(), 0.2 * (links as f32 + 0.5));
        let mut farthest = 0f32;
        for _ in 0..180 {
            world.step();
            let open = stretch(&world, &joints);
            assert!(
                open < 4e-3 && energy(&world) < 1e-3 * ratio,
                "{links} links: {open} m, {} J at {}",
                energy(&world),
                world.time()
            );
            let center = world.pose(ball).unwrap().position;
            farthest =
                if center.x < 0.0 { farthest.max(1.0 + center.y / length) } else { farthest };
        }
        assert!(farthest > 0.9, "{links} links rise to {farthest} of their height");
    }
}

#[test]
fn a_motor_with_no_bound_stops_at_a_limit_or_a_wall() {
    on_every_level(|level| {
        for has_wall in [false, true] {
            let mut world = World::new();
            let joints =
                chain(&mut world, Vec3::new(1.0, 0.05, 0.05), &[2.0], |child, parent, anchor| {
                    let limit =
                        Limit::hinge(Vec3::Z, -0.8, if has_wall { 3.0 } else { 0.6 }).unwrap();
                    Joint::ball(child, parent, anchor)
                        .with_limit(limit)
                        .with_motor(Motor::spin(Vec3::Z * 3.0))
                });
            // The arm's upper corner meets this at 0.6 radians.
            let height = 0.98 * 0.6f32.sin() + 0.025 * 0.6f32.cos();
            let wall = Body::fixed().with_shape(Shape::cuboid(Vec3::new(4.0, 1.0, 4.0)).unwrap());
            has_wall.then(|| world.add(wall.with_position(Vec3::Y * (height + 0.5))).unwrap());
            run(&mut world, 0.3);
            for _ in 0..120 {
                world.step();
                let angle = world.joint_state(joints[0]).unwrap().rotation.to_scaled_axis().z;
                let open = stretch(&world, &joints);
                assert!(
                    (angle - 0.6).abs() < 5e-3 && open < 2e-3,
                    "{has_wall} on {level}: {angle}, {open} m"
                );
            }
        }
    });
}

#[test]
fn random_heaps_and_chains_gain_nothing_and_stay_closed_and_above_the_floor() {
    on_every_level(|level| {
        for seed in 0..24 {
            let mut random = Random::new(seed);
            let mut world = world_with(floors()[seed as usize % 2].clone());
            let (joints, size) = random_wreck(&mut world, &mut random);
            let start = energy(&world);
            let (mut lowest, mut rise, mut open, mut low) = (start, 0f32, 0f32, 1f32);
            for _ in 0..150 {
                world.step();
                lowest = lowest.min(energy(&world));
                rise = rise.max((energy(&world) - lowest) / start);
                open = open.max(stretch(&world, &joints) / size);
                low = world
                    .bodies()
                    .skip(1)
                    .map(|body| world.state(body).unwrap().center.y)
                    .fold(low, f32::min);
            }
            assert!(
                rise < 0.005 && open < 0.03 && low > 0.0,
                "seed {seed} on {level}: energy rose by {rise}, a joint opened by {open}, a body sank to {low}"
            );
        }
    });
}

/// Loose bodies and chains of every kind of joint, with masses up to 10,000 to 1. Gives the joints
/// and the length of a link.
fn random_wreck(world: &mut World, random: &mut Random) -> (Vec<JointId>, f32) {
    let (size, spread) = (random.range(0.15, 0.8), random.range(0.0, 2.0));
    let mut joints = Vec::new();
    for layer in 0..2 + random.below(3) {
        let along = Vec3::AXES[layer % 2 * 2] * size;
        let (count, tied, hung) = (3 + random.below(6), random.chance(0.7), random.chance(0.3));
        let start = Vec3::Y * size * (1.0 + 1.5 * layer as f32) - along * count as f32 / 2.0;
        let mut parent = None;
        for index in 0..count {
            let shape = random_shape(random.below(5), size * 0.45, random);
            let density = 1000.0 * 10f32.powf(random.range(-spread, spread));
            let body = Body::dynamic(MassProperties::from_shape(&shape, density).unwrap())
                .with_shape(shape)
                .with_position(start + along * index as f32)
                .with_rotation(random.rotation())
                .with_friction(random.range(0.0, 1.0))
                .with_restitution(if random.chance(0.3) { random.range(0.0, 1.0) } else { 0.0 });
            let (body, anchor) = (world.add(body).unwrap(), start + along * (index as f32 - 0.5));
            let (parent, axis) = (parent.replace(body), random.direction());
            let joint = match random.below(5) {
                0 => Joint::fixed(body, parent, anchor),
                1 => Joint::hinge(body, parent, anchor, axis),
                2 => Joint::ball(body, parent, anchor)
                    .with_limit(Limit::cone(axis, 0.7, [-0.4, 0.4]).unwrap()),
                3 => Joint::ball(body, parent, anchor)
                    .with_limit(Limit::hinge(axis, -1.0, 0.5).unwrap()),
                _ => Joint::ball(body, parent, anchor),
            };
            if tied && (hung || parent.is_some()) {
                joints.push(world.add_joint(joint).unwrap());
            }
        }
    }
    (joints, size)
}

#[test]
fn ends_that_were_parted_are_drawn_together_calmly() {
    for (distance, turn) in [(1.0, 0.0), (20.0, 2.5)] {
        let mut world = World::new();
        let joints = chain(&mut world, Vec3::new(0.6, 0.1, 0.1), &[100.0, 1.0], Joint::fixed);
        let tip = world.bodies().last().unwrap();
        let away = Pose::new(Vec3::new(0.9, -distance, 0.0), Quat::from_rotation_y(turn));
        world.set_pose(tip, away).unwrap();
        for _ in 0..120 {
            world.step();
            assert!(world.state(tip).unwrap().velocity.length() < 1.0);
        }
        assert!(stretch(&world, &joints) < 5e-4);
        assert!(world.pose(tip).unwrap().rotation.angle_between(Quat::IDENTITY) < 2e-3);
    }
}

#[test]
fn constraints_that_contradict_each_other_leave_every_number_finite() {
    for seed in 0..6 {
        let (mut world, mut random) = (world_with(slab(40.0)), Random::new(seed));
        let mut bodies = Vec::new();
        for index in 0..5 {
            let body = weighing(random.vector(0.1, 1.0), 10f32.powf(random.range(-3.0, 4.0)));
            let body = body
                .with_position(random.vector(-0.5, 0.5))
                .with_velocity(random.vector(-5.0, 5.0));
            bodies.push(
                world
                    .add(if index == 0 { body.with_kind(BodyKind::Kinematic) } else { body })
                    .unwrap(),
            );
        }
        for index in 0..8 {
            let (child, parent) =
                (bodies[index % 5], (index < 7).then(|| bodies[(index + 1 + index / 5) % 5]));
            let (anchor, axis) = (random.vector(-1.0, 1.0), random.direction());
            let joint = match random.below(4) {
                0 => Joint::fixed(child, parent, anchor),
                1 => Joint::hinge(child, parent, anchor, axis).with_motor(Motor::spin(axis * 9.0)),
                2 => Joint::slider(child, parent, anchor, axis).with_motor(Motor::slide(2.0)),
                _ => Joint::distance(child, parent, anchor, -anchor).with_spring(90.0, 0.0),
            };
            world.add_joint(joint).unwrap();
        }
        run(&mut world, 0.5);
        assert!(
            bits(&world).into_iter().all(|bits| f32::from_bits(bits).abs() < 1e9),
            "seed {seed}"
        );
    }
}

#[test]
fn a_joint_follows_its_body_from_no_mass_to_dynamic_and_back() {
    let mut world = World::new();
    let body = world.add(Body::kinematic().with_position(Vec3::X)).unwrap();
    let joint = world.add_joint(Joint::ball(body, None, Vec3::ZERO)).unwrap();
    world
        .set_mass(body, MassProperties::from_shape(&Shape::sphere(0.01).unwrap(), 1e6).unwrap())
        .unwrap();
    world.set_kind(body, BodyKind::Dynamic).unwrap();
    // A quarter of the period of a pendulum that is let go level.
    run(&mut world, 0.592);
    let state = world.state(body).unwrap();
    assert_within(state.velocity.length(), (2.0 * G).sqrt(), 0.01);
    assert_within(world.joint_state(joint).unwrap().force.length(), 3.0 * state.mass * G, 0.01);
    world.set_kind(body, BodyKind::Kinematic).unwrap();
    assert_eq!(world.joint_state(joint).unwrap().force, Vec3::ZERO);
}

#[test]
fn a_chain_that_hangs_at_rest_holds_its_weight_from_the_first_step() {
    for links in [3, 10, 30] {
        let mut world = World::new();
        world.set_gravity(Vec3::X * G).unwrap();
        let weight = links as f32 * G;
        let tie = |child, parent, anchor| {
            Joint::ball(child, parent, anchor).with_break_force(weight * 1.03)
        };
        let joints = chain(&mut world, Vec3::new(0.2, 0.05, 0.05), &vec![1.0; links], tie);
        for _ in 0..40 {
            world.step();
            assert_within(-world.joint_state(joints[0]).unwrap().force.x, weight, 0.01);
        }
    }
}
