//! Sliders, rods, ropes and springs against closed forms.

use std::f32::consts::{PI, TAU};

use jointwise::Limit;
use jointwise::glam::{Quat, Vec3};
use jointwise::physics::{BodyId, Joint, JointId, Motor, World};

use crate::common::*;

/// A body whose inertia is that of a ball of about 5 cm.
fn bob(world: &mut World, mass: f32, position: Vec3) -> BodyId {
    world.add(lump(mass, Vec3::splat(mass * 1e-3)).with_position(position)).unwrap()
}

fn travel(world: &World, joint: JointId) -> f32 {
    world.joint_state(joint).unwrap().travel
}

fn position(world: &World, body: BodyId) -> Vec3 {
    world.pose(body).unwrap().position
}

/// The times, within `seconds`, at which `value` falls through zero.
fn crossings(world: &mut World, seconds: f64, value: impl Fn(&World) -> f32) -> Vec<f32> {
    let (mut times, mut before) = (Vec::new(), value(world));
    while world.time() < seconds {
        world.step();
        let now = value(world);
        if before > 0.0 && now <= 0.0 {
            times.push((world.time() - world.timestep() * f64::from(now / (now - before))) as f32);
        }
        before = now;
    }
    times
}

/// A cart of `mass` on a rail that runs down at 30°, and holds it off its centre.
fn cart(mass: f32, options: impl Fn(Joint) -> Joint) -> (World, BodyId, JointId) {
    let (mut world, turn) = (World::new(), Quat::from_rotation_y(0.8));
    let body = lump(mass, Vec3::new(0.2, 0.3, 0.4) * mass).with_rotation(turn);
    let body = world.add(body).unwrap();
    let rail = Joint::slider(body, None, Vec3::new(0.2, 0.3, -0.4), DOWNHILL);
    let rail = world.add_joint(options(rail)).unwrap();
    (world, body, rail)
}

const DOWNHILL: Vec3 = Vec3::new(0.866_025_4, -0.5, 0.0);

#[test]
fn a_slider_runs_down_its_slope_without_turning() {
    on_every_level(|_| {
        for (friction, acceleration) in [(0.0, G / 2.0), (6.0, G / 2.0 - 2.0), (15.0, 0.0)] {
            let (mut world, body, rail) = cart(3.0, |rail| rail.with_friction(friction));
            run(&mut world, 2.0);
            let (state, expected) = (world.state(body).unwrap(), 2.0 * acceleration);
            assert!((travel(&world, rail) - expected).abs() < 1e-3 + 3e-3 * expected, "{friction}");
            assert!(state.velocity.distance(DOWNHILL * expected) < 5e-3, "{state:?}");
            assert!(state.center.reject_from(DOWNHILL).length() < 1e-3, "{state:?}");
            assert!(
                degrees_between(state.pose.rotation, Quat::from_rotation_y(0.8).as_dquat()) < 0.1
            );
        }
    });
}

#[test]
fn a_slider_stops_at_each_end_and_is_eased_into_a_range_that_it_starts_outside() {
    for mass in [0.01, 1000.0] {
        let (mut world, body, rail) = cart(mass, |rail| rail.with_range(-0.4, 1.5));
        world.set_velocity(body, DOWNHILL * -8.0).unwrap();
        let mut reached = [0f32; 2];
        for _ in 0..180 {
            world.step();
            reached = [reached[0].min(travel(&world, rail)), reached[1].max(travel(&world, rail))];
        }
        assert!((reached[0] + 0.4).abs() < 5e-3 && (reached[1] - 1.5).abs() < 5e-3, "{reached:?}");
        assert!(world.state(body).unwrap().asleep);

        world.set_range(rail, f32::NEG_INFINITY, 1.0).unwrap();
        run(&mut world, 3.0);
        assert_within(travel(&world, rail), 1.0, 1e-3);
    }
}

#[test]
fn a_linear_motor_holds_its_speed_or_its_goal_with_no_more_than_its_force() {
    on_every_level(|_| {
        // The slope pulls at 2 kg with G newtons.
        for (force, speed) in [(f32::INFINITY, -0.5), (G + 0.4, -0.2), (G - 2.0, 1.0)] {
            let motor = Motor::slide(-0.5).with_max_force(force);
            let (mut world, body, _) = cart(2.0, |rail| rail.with_motor(motor));
            run(&mut world, 1.0);
            assert_within(world.state(body).unwrap().velocity.dot(DOWNHILL), speed, 0.01);
        }
        let (mut world, _, rail) = cart(2.0, |rail| rail.with_range(-1.0, 0.0));
        run(&mut world, 1.0);
        world.set_motor(rail, Some(Motor::slide_to(-0.7, 2.0))).unwrap();
        run(&mut world, 2.0);
        assert_within(travel(&world, rail), -0.7 + G / 2.0 / (2.0 * TAU).powi(2), 2e-3);

        // With no bound on its force, it still must not drive through the stop.
        world.set_motor(rail, Some(Motor::slide(-3.0))).unwrap();
        run(&mut world, 2.0);
        assert_within(travel(&world, rail), -1.0, 2e-3);
    });
}

#[test]
fn a_bead_flies_out_along_a_spinning_rail_and_their_momentum_stays() {
    let mut world = weightless();
    let rail = world.add(lump(5.0, Vec3::splat(2.0)).with_angular_velocity(Vec3::Z * 3.0)).unwrap();
    let bead = lump(1.0, Vec3::splat(0.01)).with_position(Vec3::X * 0.2);
    let bead = bead.with_velocity(Vec3::Y * 0.6).with_angular_velocity(Vec3::Z * 3.0);
    let bead = world.add(bead).unwrap();
    let joint = world.add_joint(Joint::slider(bead, Some(rail), Vec3::X * 0.2, Vec3::X)).unwrap();
    let momentum = |world: &World| {
        let states = [rail, bead].map(|body| world.state(body).unwrap());
        states
            .iter()
            .map(|it| it.angular_momentum + it.center.cross(it.velocity) * it.mass)
            .sum::<Vec3>()
    };
    let before = (momentum(&world).z, energy(&world));
    run(&mut world, 1.5);
    assert!(travel(&world, joint) > 1.5);
    assert_within(momentum(&world).z, before.0, 5e-3);
    assert_within(energy(&world), before.1, 0.01);
}

#[test]
fn a_rod_and_a_taut_rope_swing_as_a_pendulum() {
    on_every_level(|_| {
        for (is_rope, mass) in [(false, 0.01), (true, 500.0)] {
            let (mut world, start) = (World::new(), Vec3::new(1.0, -(3f32.sqrt()), 0.0));
            let body = bob(&mut world, mass, start);
            let rod = Joint::distance(body, None, start, Vec3::ZERO);
            let rod =
                world.add_joint(if is_rope { rod.with_range(0.0, 2.0) } else { rod }).unwrap();
            let before = energy(&world);
            let times = crossings(&mut world, 10.0, |world| {
                assert_within(travel(world, rod), 2.0, 1e-3);
                position(world, body).x
            });
            // A swing of 30° takes 1.741% longer than a small one.
            assert_within((times[3] - times[0]) / 3.0, TAU * (2.0 / G).sqrt() * 1.01741, 2e-3);
            let swing = mass * G * (2.0 + start.y);
            assert!((-0.03..1e-3).contains(&((energy(&world) - before) / swing)));
        }
    });
}

#[test]
fn a_slack_rope_lets_its_load_fall_where_a_rod_holds_it_up() {
    let mut world = World::new();
    let [roped, propped] = [0; 2].map(|_| bob(&mut world, 2.0, Vec3::Y));
    let rope = Joint::distance(roped, None, Vec3::Y, Vec3::ZERO).with_range(0.0, 3.0);
    let rope = world.add_joint(rope).unwrap();
    world.add_joint(Joint::distance(propped, None, Vec3::Y, Vec3::ZERO)).unwrap();
    run(&mut world, 0.8);
    assert_within(position(&world, roped).y, 1.0 - G * 0.32, 1e-3);
    assert_eq!(world.joint_state(rope).unwrap().force, Vec3::ZERO);
    run(&mut world, 0.3);
    for _ in 0..60 {
        world.step();
        assert_within(position(&world, roped).y, -3.0, 1e-3);
    }
    assert_within(position(&world, propped).y, 1.0, 1e-3);
}

#[test]
fn a_winch_lifts_its_load_by_its_range_or_by_its_motor() {
    for by_range in [true, false] {
        let mut world = World::new();
        let load = bob(&mut world, 80.0, Vec3::NEG_Y * 5.0);
        let rope = Joint::distance(load, None, Vec3::NEG_Y * 5.0, Vec3::ZERO).with_range(0.0, 5.0);
        let rope = world.add_joint(rope).unwrap();
        run(&mut world, 1.0);
        world.set_motor(rope, (!by_range).then(|| Motor::slide(-1.5))).unwrap();
        for step in 1..=120 {
            if by_range {
                world.set_range(rope, 0.0, 5.0 - 1.5 * step as f32 / 60.0).unwrap();
            }
            world.step();
        }
        assert!((position(&world, load).y + 2.0).abs() < 0.03, "{}", position(&world, load));
        assert_within(world.joint_state(rope).unwrap().force.y, 80.0 * G, 0.02);
    }
}

#[test]
fn a_spring_has_its_frequency_and_its_decay_whatever_the_masses() {
    on_every_level(|_| {
        for (masses, hertz, ratio, is_slider) in [
            ([1.0, 1.0], 1.0, 0.0, false),
            ([0.1, 70.0], 2.5, 0.0, true),
            ([9.0, 3.0], 1.5, 0.1, false),
        ] {
            let mut world = weightless();
            world.set_sleeping(false);
            let [parent, child] =
                [0, 1].map(|end| bob(&mut world, masses[end], Vec3::X * end as f32));
            let spring = if is_slider {
                Joint::slider(child, Some(parent), Vec3::X, Vec3::X)
            } else {
                Joint::distance(child, Some(parent), Vec3::X, Vec3::ZERO)
            };
            let spring = world.add_joint(spring.with_spring(hertz, ratio)).unwrap();
            let rest = travel(&world, spring);
            world.set_velocity(child, Vec3::X).unwrap();
            let times =
                crossings(&mut world, f64::from(3.0 / hertz), |it| travel(it, spring) - rest);
            let (natural, damped) = (TAU * hertz, TAU * hertz * (1.0 - ratio * ratio).sqrt());
            assert_within(times[2] - times[0], 2.0 * TAU / damped, 5e-3);

            let [from, to] = [parent, child].map(|body| world.state(body).unwrap().velocity.x);
            let stretch = travel(&world, spring) - rest;
            let amplitude = (stretch * damped).hypot(to - from + ratio * natural * stretch);
            assert_within(amplitude, (-ratio * natural * world.time() as f32).exp(), 0.05);
        }
    });
}

#[test]
fn a_crank_drives_its_piston_along_the_closed_form() {
    on_every_level(|_| {
        let (mut world, [radius, length]) = (World::new(), [0.2, 0.7]);
        let crank = world.add(lump(4.0, Vec3::splat(0.08))).unwrap();
        let (pin, wrist) = (Vec3::X * radius, Vec3::X * (radius + length));
        let rod = lump(0.5, Vec3::new(1e-3, 0.02, 0.02)).with_position(pin.midpoint(wrist));
        let (rod, piston) = (world.add(rod).unwrap(), bob(&mut world, 2.0, wrist));
        let motor = Motor::spin(Vec3::Z * TAU);
        let axle = Joint::hinge(crank, None, Vec3::ZERO, Vec3::Z).with_motor(motor);
        // The loop has more constraints than it needs, as people build it.
        world.add_joint(axle).unwrap();
        world.add_joint(Joint::hinge(rod, Some(crank), pin, Vec3::Z)).unwrap();
        world.add_joint(Joint::hinge(piston, Some(rod), wrist, Vec3::Z)).unwrap();
        let bore = world.add_joint(Joint::slider(piston, None, wrist, Vec3::X)).unwrap();
        for _ in 0..300 {
            world.step();
            let arm = world.pose(crank).unwrap().rotation * pin;
            let expected = arm.x + (length * length - arm.y * arm.y).sqrt() - wrist.x;
            assert!((travel(&world, bore) - expected).abs() < 1e-3, "{}", world.time());
        }
        assert!(world.pose(crank).unwrap().rotation.angle_between(Quat::IDENTITY) < 0.01 * PI);
    });
}

#[cfg(feature = "contacts")]
#[test]
fn a_ball_on_a_rope_lands_on_the_post_that_it_is_tied_to() {
    for (collides, height) in [(true, 0.1), (false, -2.0)] {
        let mut world = World::new();
        let post = world.add(crate::scenes::slab(4.0)).unwrap();
        let body = world.add(ball(0.1).with_position(Vec3::Y)).unwrap();
        let rope = Joint::distance(body, Some(post), Vec3::Y, Vec3::ZERO).with_range(0.0, 2.0);
        world.add_joint(if collides { rope } else { rope.without_contacts() }).unwrap();
        run(&mut world, 2.0);
        assert_within(position(&world, body).y, height, 0.01);
    }
}

#[test]
fn an_option_that_does_not_apply_is_refused_by_name() {
    let mut world = World::new();
    let body = bob(&mut world, 1.0, Vec3::X);
    let slider = || Joint::slider(body, None, Vec3::X, Vec3::X);
    let rod = || Joint::distance(body, None, Vec3::X, Vec3::ZERO);
    let hinge = || Joint::hinge(body, None, Vec3::X, Vec3::X);
    for (joint, words) in [
        (Joint::slider(body, None, Vec3::X, Vec3::ZERO), "axis has length 0"),
        (Joint::distance(body, None, Vec3::X, Vec3::X), "must be longer than 0"),
        (Joint::distance(body, None, Vec3::X, Vec3::NAN), "anchor is not finite"),
        (rod().with_range(-2.0, -1.0), "must be longer than 0"),
        (rod().with_range(2.0, 1.0), "runs backwards"),
        (rod().with_range(f32::INFINITY, f32::INFINITY), "past the limit"),
        (rod().with_motor(Motor::slide_to(-1.0, 1.0)), "travel must be at least 0"),
        (rod().with_spring(-1.0, 0.0), "spring's frequency"),
        (rod().with_spring(1.0, 0.0).with_motor(Motor::slide(1.0)), "both a spring and a motor"),
        (slider().with_range(0.0, f32::NAN), "range is not finite"),
        (slider().with_limit(Limit::hinge(Vec3::X, 0.0, 1.0).unwrap()), "give it a range"),
        (slider().with_motor(Motor::spin(Vec3::X)), "a slider moves along a line"),
        (slider().with_motor(Motor::slide(1.0).with_max_torque(1.0)), "or a torque"),
        (slider().with_motor(Motor::slide(f32::INFINITY)), "speed is not finite"),
        (slider().with_break_force(-1.0), "force that breaks the joint must be at least 0"),
        (hinge().with_break_torque(f32::NAN), "torque that breaks the joint is not finite"),
        (hinge().with_range(0.0, 1.0), "a hinge has no travel"),
        (hinge().with_spring(1.0, 1.0), "`Motor::toward`"),
        (hinge().with_motor(Motor::slide(1.0)), "a hinge turns"),
    ] {
        let error = world.add_joint(joint).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
    // Where its anchors meet, a spring has no direction.
    world.add_joint(Joint::distance(body, None, Vec3::X, Vec3::X).with_spring(2.0, 1.0)).unwrap();
    run(&mut world, 3.0);
    assert_within(position(&world, body).y, -G / (2.0 * TAU).powi(2), 0.01);
}
