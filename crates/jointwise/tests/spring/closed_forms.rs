//! Frequency, damping, gravity and drag are what they say.

use std::f64::consts::TAU;

use jointwise::glam::{Affine3A, DVec3, Quat, Vec3};
use jointwise::spring::Spring;

use crate::common::{Subject, along_x, chain, frames};
use crate::levels::on_every_level;

const HANGING: Vec3 = Vec3::new(0.0, -0.5, 0.0);

/// How far the tip trails a root that sets off at 1 cm/s, against `y'' + 2ζω y' + ω² y = 0`.
fn check_oscillator(mut subject: Subject, rate: f64, damping: f64, fps: f64, share: f64) {
    let (speed, times) = (0.01, frames(fps, 2.0));
    let tips = subject.follow(&times, |time| along_x(speed * time));
    let (root, mut peak, mut worst) =
        ((damping * damping - 1.0).abs().sqrt() * rate, 0.0f64, 0.0f64);
    for (tip, time) in tips.into_iter().zip(times) {
        let wave = match damping {
            ..1.0 => (root * time).sin() / root,
            1.0 => time,
            _ => (root * time).sinh() / root,
        };
        let expected = -speed * (-damping * rate * time).exp() * wave;
        peak = peak.max(expected.abs());
        worst = worst.max((f64::from(tip.x) - speed * time - expected).abs());
    }
    assert!(worst < share * peak, "{rate} rad/s, {damping}, {fps} fps: {}", worst / peak);
}

#[test]
fn a_bone_is_a_damped_oscillator() {
    on_every_level(|| {
        for (frequency, damping) in
            [(2.0, 0.5), (1.0, 0.0), (5.0, 0.0), (3.0, 0.1), (2.0, 1.0), (1.0, 3.0)]
        {
            for fps in [24.0, 60.0, 144.0] {
                let tune = |it: &mut Spring| (it.frequency, it.damping) = (frequency, damping);
                let rate = TAU * f64::from(frequency);
                check_oscillator(Subject::chain(1, HANGING, tune), rate, damping.into(), fps, 0.02);
            }
        }
    });
}

#[test]
fn without_a_spring_it_is_a_pendulum_that_damping_still_calms() {
    for (gravity, damping) in [(1.0, 0.0), (0.25, 0.0), (1.0, 0.5)] {
        let tune =
            |it: &mut Spring| (it.frequency, it.damping, it.gravity) = (0.0, damping, gravity);
        let rate = (9.81 * f64::from(gravity) / 0.5).sqrt();
        check_oscillator(Subject::chain(1, HANGING, tune), rate, damping.into(), 60.0, 0.005);
    }
}

#[test]
fn level_bones_sag_until_the_spring_holds_their_weight() {
    on_every_level(|| {
        for (frequency, gravity) in [(2.0, 1.0), (1.0, 0.3), (2.0, -1.0), (15.0, 9.0), (60.0, 99.0)]
        {
            let tune = |it: &mut Spring| (it.frequency, it.gravity) = (frequency, gravity);
            let mut subject = Subject::chain(3, Vec3::X * 0.2, tune);
            let tip = *subject.follow(&frames(30.0, 8.0), |_| Affine3A::IDENTITY).last().unwrap();
            let sag = 9.81 * gravity / (std::f32::consts::TAU * frequency).powi(2);
            let bones = [0.6, 0.5, 0.4].map(|pendulum| Vec3::new(pendulum, -sag, 0.0).normalize());
            let expected = bones.into_iter().sum::<Vec3>() * 0.2;
            assert!(tip.distance(expected) < 2e-5, "{frequency} Hz: {tip}, not {expected}");
        }
    });
}

#[test]
fn at_an_even_speed_only_drag_and_wind_bend_it() {
    let stiffness = (std::f32::consts::TAU * 2.0).powi(2);
    for (drag, wind) in [(0.0, 0.0), (10.0, 0.0), (0.0, 20.0), (10.0, 30.0)] {
        let tune = |it: &mut Spring| (it.drag, it.wind) = (drag, Vec3::X * wind);
        let mut subject = Subject::chain(1, HANGING, tune);
        let tips = subject.follow(&frames(60.0, 4.0), |time| along_x(3.0 * time));
        let expected = (HANGING + Vec3::X * (wind - 3.0 * drag) / stiffness).normalize() * 0.5;
        assert!((tips[240] - Vec3::X * 12.0).distance(expected) < 3e-4, "{drag}, {wind}");
    }
}

#[test]
fn the_motion_of_its_centre_swings_nothing() {
    let (mut rig, nodes) = chain(3, Vec3::X * 0.1);
    let seat = rig.add("seat", None, Default::default()).unwrap();
    rig.set_parent(nodes[0], Some(seat)).unwrap();
    let mut spring = Spring::new(nodes[0]);
    spring.center = Some(seat);
    let [mut still, mut tossed] = [(); 2].map(|()| Subject::new(&rig, &[spring.clone()], &[]));
    let mut widest = 0.0f32;
    for time in frames(60.0, 1.0).into_iter().map(|time| time as f32) {
        let toss = Affine3A::from_rotation_translation(
            Quat::from_rotation_y((9.0 * time).sin()),
            Vec3::new((7.0 * time).cos(), time * time, 0.0),
        );
        for (subject, root) in [(&mut still, Affine3A::IDENTITY), (&mut tossed, toss)] {
            let nod = Affine3A::from_translation(Vec3::Y * 0.15 * (12.0 * time).sin());
            subject.poses.set_parent_inverse(0, nodes[0], nod).unwrap();
            subject.step(root, 1.0 / 60.0);
        }
        widest = widest.max(still.rotations()[1].z.abs());
        assert!(toss.transform_point3(still.tip()).distance(tossed.tip()) < 1e-4);
    }
    assert!(widest > 0.05, "{widest}");
}

#[test]
fn a_very_stiff_or_very_damped_chain_keeps_to_its_animation() {
    for (frequency, damping) in [(500.0, 0.0), (1e9, 0.5), (2.0, 1e4), (1e9, 1e9)] {
        let tune = |it: &mut Spring| (it.frequency, it.damping) = (frequency, damping);
        let path = |time: f64| {
            along_x((3.0 * time).sin()) * Affine3A::from_rotation_z((4.0 * time).sin() as f32)
        };
        let times = frames(60.0, 1.0);
        let tips = Subject::chain(5, Vec3::NEG_Y * 0.1, tune).follow(&times, path);
        for (tip, time) in tips.into_iter().zip(times) {
            let apart = tip.distance(path(time).transform_point3(HANGING));
            assert!(apart < 2e-3, "{frequency} Hz, {damping}: {apart} m at {time} s");
        }
    }
}

/// The stated equations of three bones that hang from `place`, by Runge and Kutta, in `f64`. The state
/// is each bone and its rate of change. Their pendulums are 3, 2.5 and 2 times as long as they are.
fn reference(seconds: f64, acceleration: impl Fn(f64) -> DVec3) -> Vec<DVec3> {
    type State = [[DVec3; 2]; 3];
    let (rest, gravity) = (DVec3::new(0.06, -0.08, 0.0), DVec3::NEG_Y * 9.81 * 0.5);
    let stiffness = (TAU * 2.0).powi(2);
    let slope = |state: State, time: f64| -> State {
        let (mut start, mut velocity) = (acceleration(time), DVec3::ZERO);
        std::array::from_fn(|index| {
            let ([bone, rate], lever) = (state[index], [3.0, 2.5, 2.0][index]);
            let friction = 2.0 * 0.5 * (stiffness + gravity.length() / (0.1 * lever)).sqrt();
            let free = rest * stiffness - rate * friction
                + (gravity - velocity * friction - start) / lever;
            let held = free - bone * (free.dot(bone) + rate.length_squared()) / 0.01;
            start += held;
            velocity += rate;
            [rate, held]
        })
    };
    let ahead = |state: State, slope: State, by: f64| -> State {
        std::array::from_fn(|bone| [0, 1].map(|part| state[bone][part] + slope[bone][part] * by))
    };
    let (mut state, step, mut tips) = ([[rest, DVec3::ZERO]; 3], 1.0 / 2400.0, Vec::new());
    for time in frames(2400.0, seconds) {
        tips.push(state.iter().map(|bone| bone[0]).sum());
        let first = slope(state, time);
        let second = slope(ahead(state, first, step / 2.0), time + step / 2.0);
        let third = slope(ahead(state, second, step / 2.0), time + step / 2.0);
        let fourth = slope(ahead(state, third, step), time + step);
        for (slope, share) in [(first, 1.0), (second, 2.0), (third, 2.0), (fourth, 1.0)] {
            state = ahead(state, slope, step * share / 6.0);
        }
    }
    tips
}

#[test]
fn wide_swings_of_a_chain_follow_the_equations() {
    let (sizes, rates) = (DVec3::new(0.4, 0.1, 0.2), DVec3::new(7.0, 11.0, 9.0));
    let cosines = |time: f64| (rates * time).map(f64::cos);
    let expected = reference(2.0, |time| sizes * rates * rates * cosines(time));
    let place = |time| (sizes * (1.0 - cosines(time))).as_vec3();
    on_every_level(|| {
        for (fps, within) in [(60, 1.5e-3), (240, 3e-4)] {
            let mut subject = Subject::chain(3, Vec3::new(0.06, -0.08, 0.0), |it| it.gravity = 0.5);
            let times = frames(fps as f64, 2.0);
            let tips = subject.follow(&times, |time| Affine3A::from_translation(place(time)));
            for (frame, (tip, time)) in tips.into_iter().zip(times).enumerate() {
                let apart = (tip - place(time)).as_dvec3().distance(expected[frame * 2400 / fps]);
                assert!(apart < within, "{apart} m at {time} s, {fps} fps");
            }
        }
    });
    assert!(expected.iter().any(|tip| tip.distance(expected[0]) > 0.2));
}
