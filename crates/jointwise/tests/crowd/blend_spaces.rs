//! Blend spaces share one phase.

use std::f32::consts::TAU;

use jointwise::clip::Interpolation::Linear;
use jointwise::crowd::{CharacterDescription, RootMotionMode, StateDescription};
use jointwise::glam::{Vec3, vec2, vec3};
use jointwise::{Clip, Track};

use crate::animated::*;
use crate::figure::*;

fn mixed(mut figure: CharacterDescription, clips: &[(&str, f32)]) -> CharacterDescription {
    figure.states = vec![StateDescription::blend("move", "speed", clips)];
    figure
}

#[test]
fn a_walk_of_one_second_and_a_jog_of_less_share_a_cycle_of_their_mean() {
    let mut figure = fighter([]);
    figure.clips = vec![held(&figure, "walk", 1.0, Vec3::X), held(&figure, "jog", 0.8, Vec3::Y)];
    add_event(&mut figure, 0, "step", 0.5);
    add_event(&mut figure, 1, "step", 0.4);
    for steps in [1, 100] {
        let mut hero = Hero::new(mixed(figure.clone(), &[("jog", 3.0), ("walk", 1.0)]));
        hero.set("speed", 2.0);
        let events = hero.run(1.8 + 0.225, steps);
        assert_events(
            &events[1..],
            &[("step", 0.45), ("step", 0.45), ("step", 1.35), ("step", 1.35)],
        );
        assert_eq!(events[1..].iter().filter(|it| it.1.leads && it.1.weight == 0.5).count(), 2);
        assert_near(hero.gauge("gauge"), vec3(0.5, 0.5, 0.0), 1e-6);
        let times = Vec::from_iter(hero.crowd.playing(hero.id).unwrap().map(|it| it.time));
        assert!((times[0] - 0.2).abs() < 1e-5 && (times[1] - 0.25).abs() < 1e-5, "{times:?}");
    }
}

#[test]
fn two_parameters_blend_the_nearest_three_and_their_travel() {
    on_every_level(|| {
        let mut figure = mixed(fighter([]), &[("idle", 0.0), ("walk", 0.0), ("run", 0.0)]);
        figure.parameters.push(("side".into(), 0.0));
        figure.states[0].by.push("side".into());
        figure.states[0].at = vec![vec2(0.0, 0.0), vec2(1.0, 0.0), vec2(0.0, 2.0)];
        figure.root_motion = RootMotionMode::Report;
        let mut hero = Hero::new(figure);
        for (speed, side, shares) in [
            (0.25, 1.0, vec3(0.25, 0.25, 0.5)),
            (0.5, -3.0, vec3(0.5, 0.5, 0.0)),
            (0.0, 9.0, Vec3::Z),
        ] {
            hero.set("speed", speed);
            hero.set("side", side);
            hero.run(0.7, 1);
            assert_near(hero.gauge("gauge"), shares, 1e-6);
            let travel = hero.crowd.travel(hero.id).unwrap().translation;
            assert_near(travel.into(), Vec3::Z * 0.7 * (shares.y + 3.0 * shares.z), 1e-5);
        }
    });
}

/// `strides` of `seconds` each, in place. The left foot comes down at `contact`, a share of a stride.
fn gait(
    figure: &CharacterDescription,
    name: &str,
    seconds: f32,
    strides: usize,
    contact: f32,
) -> Clip {
    let keys = || (0..=40 * strides).map(|key| key as f32 / 40.0);
    let times = Vec::from_iter(keys().map(|at| at * seconds));
    let foot = |(side, lag): (&str, f32)| {
        let ankle = figure.rig.find(&format!("{side} ankle")).unwrap();
        let rest = figure.rig.rest(ankle).unwrap().location;
        let place = |at: f32| {
            let angle = TAU * (at - contact - lag);
            rest + vec3(0.0, 0.15 * (-angle.sin()).max(0.0), 0.3 * angle.cos())
        };
        Track::location(ankle, Linear, &times, &Vec::from_iter(keys().map(place))).unwrap()
    };
    Clip::new(name, [("left", 0.0), ("right", 0.5)].map(foot).into()).unwrap()
}

#[test]
fn cycles_are_aligned_by_their_feet_and_an_idle_does_not_slow_them() {
    let mut figure = fighter([]);
    figure.clips = vec![
        held(&figure, "idle", 7.0, Vec3::X),
        gait(&figure, "walk", 1.0, 1, 0.1),
        gait(&figure, "jog", 0.8, 3, 0.65),
    ];
    let figure = mixed(figure, &[("idle", 0.0), ("walk", 1.0), ("jog", 3.0)]);
    for (speed, cycle, stride) in [(2.0, 0.9, 0.6), (0.5, 1.0, 0.3), (3.0, 0.8, 0.6)] {
        let mut hero = Hero::new(figure.clone());
        hero.set("speed", speed);
        let mut at_once = hero.clone();
        let mut ahead = || {
            hero.run(cycle / 40.0, 1);
            position(&hero.crowd, hero.id, "left ankle").z
        };
        let path = Vec::from_iter((0..200).map(|_| ahead()));
        let reach = path.iter().fold(0.0, |most, it| it.abs().max(most));
        assert!((2.0 * reach - stride).abs() < 0.01, "a stride of {} at {speed}", 2.0 * reach);
        assert!(path.iter().zip(&path[40..]).all(|(a, b)| (a - b).abs() < 0.01), "at {speed}");
        at_once.run(5.0 * cycle, 1);
        assert!((position(&at_once.crowd, hero.id, "left ankle").z - path[199]).abs() < 1e-4);
    }
}

#[test]
fn a_clip_that_plays_alone_in_a_blend_space_starts_at_its_start_and_keeps_its_time() {
    let mut figure = fighter([]);
    figure.clips = vec![gait(&figure, "walk", 1.0, 1, 0.1), gait(&figure, "jog", 0.8, 2, 0.65)];
    add_event(&mut figure, 1, "top", 0.0);
    let mut hero = Hero::new(mixed(figure, &[("walk", 1.0), ("jog", 3.0)]));
    hero.set("speed", 5.0);
    assert_events(&hero.run(3.5, 33)[1..], &[("top", 0.0), ("top", 1.6), ("top", 3.2)]);
    assert!((hero.crowd.playing(hero.id).unwrap().next().unwrap().time - 0.3).abs() < 1e-5);
}

#[test]
fn a_blend_that_does_not_loop_ends_after_the_mean_of_its_clips() {
    let mut figure = fighter([]);
    figure.clips = vec![held(&figure, "jab", 0.5, Vec3::X), held(&figure, "swing", 1.5, Vec3::Y)];
    let mut figure = mixed(figure, &[("jab", 0.0), ("swing", 1.0)]);
    figure.states[0].looping = false;
    let mut hero = Hero::new(figure);
    hero.set("speed", 0.25);
    assert_events(&hero.run(2.0, 7)[1..], &[("Finished move", 0.75)]);
    assert_near(hero.gauge("chest gauge"), Vec3::X * 0.75, 1e-6);
}
