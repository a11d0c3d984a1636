//! Landings, slides and rebounds against closed forms.

use jointwise::glam::{Quat, Vec3};
use jointwise::physics::{Body, BodyId, Joint, Shape, World};
use jointwise_testkit::Random;

use crate::common::*;
use crate::scenes::*;

#[test]
fn a_box_that_drops_flat_lands_where_it_fell() {
    on_every_level(|level| {
        for size in
            [Vec3::ONE, Vec3::splat(0.1), Vec3::new(0.6, 0.05, 0.3), Vec3::new(0.2, 0.9, 0.2)]
        {
            for (height, restitution) in [(0.5, 0.0), (10.0, 0.0), (3.0, 0.6)] {
                let mut world = world_with(slab(40.0).with_restitution(restitution));
                let body = brick(size)
                    .with_restitution(restitution)
                    .with_rotation(Quat::from_rotation_y(0.3));
                let body =
                    world.add(body.with_position(Vec3::Y * (height + size.y / 2.0))).unwrap();
                run(&mut world, 4.0);
                let aside = world.pose(body).unwrap().position.distance(Vec3::Y * size.y / 2.0);
                assert!(
                    aside < 1e-3,
                    "{size} from {height} m at {restitution} on {level}: {aside} m"
                );
            }
        }
    });
}

#[test]
fn a_box_that_drops_flat_on_two_tiles_gets_no_spin() {
    for (offset, restitution) in [(0.0, 0.0), (0.17, 0.0), (0.05, 0.7), (0.19, 0.7)] {
        let mut world = World::new();
        for x in [-1.0, 1.0] {
            let tile = Body::fixed().with_shape(Shape::cuboid(Vec3::splat(2.0)).unwrap());
            world
                .add(tile.with_restitution(restitution).with_position(Vec3::new(x, -1.0, 0.0)))
                .unwrap();
        }
        let body = brick(Vec3::splat(0.4)).with_restitution(restitution);
        let body = world.add(body.with_position(Vec3::new(offset, 2.0, 0.0))).unwrap();
        run(&mut world, 0.8);
        let state = world.state(body).unwrap();
        let (aside, spin) = (state.center.x - offset, state.angular_velocity.length());
        assert!(
            aside.abs() < 2e-3 && spin < 0.1,
            "{offset}, {restitution}: {aside} m, {spin} rad/s"
        );
    }
}

#[test]
fn a_ball_that_strikes_two_at_once_sends_them_off_alike() {
    let mut world = weightless();
    let mut add = |place, speed| {
        let body = ball(0.1).with_restitution(1.0).with_friction(0.0).with_position(place);
        world.add(body.with_velocity(Vec3::X * speed)).unwrap()
    };
    let balls = [add(Vec3::NEG_X, 5.0), add(Vec3::Z * 0.1, 0.0), add(Vec3::Z * -0.1, 0.0)];
    run(&mut world, 0.3);
    // With momentum and energy kept at 30°, the first comes back at a fifth of its speed.
    let beside = 3f32.sqrt();
    let expected = [Vec3::NEG_X, Vec3::new(3.0, 0.0, beside), Vec3::new(3.0, 0.0, -beside)];
    for (ball, expected) in balls.into_iter().zip(expected) {
        let velocity = world.state(ball).unwrap().velocity;
        assert!(velocity.distance(expected) < 0.1, "{velocity}");
    }
}

#[test]
fn a_slide_ends_where_friction_says_to_the_millimetre() {
    on_every_level(|_| {
        for speed in [1.0, 5.0, 9.0] {
            let mut world = world_with(slab(40.0));
            let body = brick(Vec3::new(0.5, 0.2, 0.4)).with_position(Vec3::Y * 0.1);
            let body = world.add(body.with_velocity(Vec3::X * speed)).unwrap();
            run(&mut world, 2.5);
            let short = speed * speed / G - world.pose(body).unwrap().position.x;
            assert!(short.abs() < 1e-3, "{short} m short from {speed} m/s");
        }
    });
}

#[test]
fn a_landing_takes_as_much_sideways_speed_as_friction_allows() {
    // Friction takes μ times the speed of the fall, and then μ g each second.
    for (sideways, left) in [(1.0, 0.0), (4.0, 4.0 - 0.5 * (5.0 + G * 0.1))] {
        let mut world = world_with(slab(40.0));
        let body = brick(Vec3::new(0.6, 0.2, 0.6)).with_position(Vec3::Y * 0.13);
        let body = world.add(body.with_velocity(Vec3::new(sideways, -5.0, 0.0))).unwrap();
        run(&mut world, 0.1);
        let velocity = world.state(body).unwrap().velocity;
        assert!(velocity.distance(Vec3::X * left) < 0.02, "{velocity}");
    }
}

#[test]
fn a_disc_that_slides_and_spins_stops_both_at_once() {
    let mut world = world_with(slab(40.0));
    let disc = solid(Shape::cylinder(0.3, 0.05).unwrap()).with_position(Vec3::Y * 0.025);
    let disc =
        world.add(disc.with_velocity(Vec3::X * 2.0).with_angular_velocity(Vec3::Y * 15.0)).unwrap();
    let mut ends = [0; 2];
    for step in 0..120 {
        world.step();
        let state = world.state(disc).unwrap();
        for (end, speed) in ends.iter_mut().zip([state.velocity, state.angular_velocity * 0.3]) {
            *end = if speed.length() > 1e-3 { step } else { *end };
        }
    }
    assert!(ends[0] > 30 && ends[1] - ends[0] <= 1, "{ends:?}");
}

#[test]
fn elastic_bodies_keep_their_energy_as_they_tumble() {
    on_every_level(|level| {
        for seed in 0..10 {
            let mut random = Random::new(seed);
            let mut world = world_with(slab(400.0).with_restitution(1.0).with_friction(0.0));
            let body = solid(random_shape(seed as usize, 0.6, &mut random)).with_restitution(1.0);
            let body = body.with_friction(0.0).with_rotation(random.rotation());
            world.add(body.with_position(Vec3::Y * 2.5)).unwrap();
            let start = energy(&world);
            for _ in 0..600 {
                world.step();
                assert!(
                    energy(&world) < start * 1.002,
                    "seed {seed} on {level}: {}",
                    energy(&world) / start
                );
            }
            assert!(
                energy(&world) > start * 0.85,
                "seed {seed} on {level}: {}",
                energy(&world) / start
            );
        }
    });
}

/// A row of `count` elastic balls, of which the first `thrown` come at `speed`.
fn cradle(world: &mut World, count: usize, thrown: usize, gap: f32, speed: f32) -> Vec<BodyId> {
    let add = |index: usize| {
        let (back, speed) = if index < thrown { (0.043, speed) } else { (0.0, 0.0) };
        let body =
            ball(0.04).with_restitution(1.0).with_friction(0.0).with_velocity(Vec3::X * speed);
        world.add(body.with_position(Vec3::X * (index as f32 * (0.08 + gap) - back))).unwrap()
    };
    (0..count).map(add).collect()
}

#[test]
fn a_blow_runs_through_a_row_of_balls() {
    on_every_level(|level| {
        for (count, thrown, gap, speed) in [(5, 1, 1e-3, 1.0), (9, 1, 0.0, 0.3), (6, 2, 1e-4, 12.0)]
        {
            let mut world = weightless();
            let balls = cradle(&mut world, count, thrown, gap, speed);
            run(&mut world, 0.5);
            for (index, ball) in balls.into_iter().enumerate() {
                let share = world.state(ball).unwrap().velocity.x / speed;
                let expected = f32::from(u8::from(index >= count - thrown));
                assert!(
                    (share - expected).abs() < 0.01,
                    "ball {index} of {count} on {level}: {share}"
                );
            }
        }
    });
}

#[test]
fn a_cradle_on_strings_hands_its_swing_on() {
    let mut world = World::new();
    let balls = cradle(&mut world, 5, 0, 2e-4, 0.0);
    for &ball in &balls {
        let pivot = world.pose(ball).unwrap().position + Vec3::Y * 0.5;
        world.add_joint(Joint::ball(ball, None, pivot)).unwrap();
    }
    world.set_velocity(balls[0], Vec3::X * -0.25).unwrap();
    world.set_angular_velocity(balls[0], Vec3::Z * -0.5).unwrap();
    let first = world.state(balls[0]).unwrap().energy;
    run(&mut world, 0.75);
    for (index, &ball) in balls.iter().enumerate() {
        let share = world.state(ball).unwrap().energy / first;
        assert!(if index == 4 { share > 0.9 } else { share < 0.002 }, "ball {index}: {share}");
    }
}

#[test]
fn a_ball_rebounds_from_a_crate_that_stands_on_the_floor() {
    let mut world = world_with(slab(40.0));
    world.add(brick(Vec3::new(0.8, 0.3, 0.8)).with_position(Vec3::Y * 0.15)).unwrap();
    let body = world.add(ball(0.1).with_restitution(1.0).with_position(Vec3::Y * 2.4)).unwrap();
    run(&mut world, 0.7);
    let state = world.state(body).unwrap();
    assert_within(state.center.y - 0.4 + state.velocity.y.powi(2) / (2.0 * G), 0.5, 0.1);
}

#[test]
fn a_crate_keeps_its_place_on_a_turntable() {
    let mut world = World::new();
    let table = Body::kinematic().with_shape(Shape::cylinder(3.0, 0.2).unwrap());
    let table = world.add(table.with_angular_velocity(Vec3::Y * 1.2)).unwrap();
    let load = world.add(brick(Vec3::splat(0.3)).with_position(Vec3::new(1.5, 0.25, 0.0))).unwrap();
    let place =
        |world: &World| (world.pose(table).unwrap().inverse() * world.pose(load).unwrap()).position;
    run(&mut world, 2.0);
    let start = place(&world);
    run(&mut world, 60.0);
    assert!(place(&world).distance(start) < 2e-3, "{} from {start}", place(&world));
}

#[test]
fn a_ball_does_not_fall_asleep_where_it_turns_back() {
    for degrees in [0.05f32, 0.3, 1.0] {
        let (tilt, slowing) = (
            Quat::from_rotation_z(degrees.to_radians()),
            5.0 / 7.0 * G * degrees.to_radians().sin(),
        );
        let mut world = world_with(slab(100.0).with_rotation(tilt));
        let speed = slowing * 3.0;
        let body =
            ball(0.4).with_position(tilt * Vec3::Y * 0.4).with_velocity(tilt * Vec3::X * speed);
        let body = world.add(body.with_angular_velocity(Vec3::NEG_Z * speed / 0.4)).unwrap();
        run(&mut world, 12.0);
        let along = (tilt.conjugate() * world.pose(body).unwrap().position).x;
        assert_within(along, speed * 12.0 - slowing * 72.0, 0.01);
    }
}

#[test]
fn the_tip_of_a_tilted_pole_rebounds_by_its_restitution_though_it_sticks() {
    for restitution in [0.3, 0.5] {
        let mut world = world_with(slab(40.0).with_restitution(restitution).with_friction(1.0));
        world.set_gravity(Vec3::ZERO).unwrap();
        let turn = Quat::from_rotation_z(0.5);
        let pole = solid(Shape::capsule(0.02, 1.0).unwrap())
            .with_restitution(restitution)
            .with_friction(1.0);
        let pole = pole.with_rotation(turn).with_position(turn * Vec3::Y * 0.5 + Vec3::Y * 0.095);
        let pole = world.add(pole.with_velocity(Vec3::NEG_Y * 5.0)).unwrap();
        world.step();
        let state = world.state(pole).unwrap();
        let arm = state.pose.rotation * Vec3::NEG_Y * 0.5 - Vec3::Y * 0.02;
        let tip = state.velocity + state.angular_velocity.cross(arm);
        assert!(tip.distance(Vec3::Y * 5.0 * restitution) < 0.3, "{tip} at {restitution}");
    }
}

#[test]
fn a_small_ball_slides_off_a_fast_paddle() {
    // A bead on a rod that turns at ω leaves its end at under √2 times the end's speed.
    for (radius, rate) in [(0.02, 14.0), (0.01, 7.0), (0.02, 25.0)] {
        let mut world = weightless();
        let paddle =
            Body::kinematic().with_shape(Shape::cuboid(Vec3::new(2.0, 0.5, 0.02)).unwrap());
        world.add(paddle.with_angular_velocity(Vec3::Y * rate)).unwrap();
        let body = world.add(ball(radius).with_position(Vec3::new(0.6, 0.0, -0.3))).unwrap();
        run(&mut world, 1.0);
        let state = world.state(body).unwrap();
        let share = state.velocity.length() / rate;
        assert!(
            state.center.length() > 2.0 && (0.6..1.45).contains(&share),
            "{rate} rad/s: {share}"
        );
    }
}
