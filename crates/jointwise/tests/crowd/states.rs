//! States and transitions. The gauge's location is the shares of idle, walk and run in the pose.

use jointwise::clip::Playback;
use jointwise::crowd::{Amount, LayerDescription, RootMotionMode, StateDescription};
use jointwise::glam::{Vec3, vec3};
use jointwise::{Character, Layer};
use jointwise_testkit::Random;

use crate::animated::*;
use crate::figure::*;

#[test]
fn a_transition_eases_from_the_step_in_which_it_holds() {
    on_every_level(|| {
        let mut hero = Hero::new(fighter([way(Some("idle"), "walk", &["speed > 2"], 0.4)]));
        hero.set("speed", 2.0);
        hero.run(1.0, 3);
        assert_eq!((hero.state(), hero.gauge("gauge")), ("idle", Vec3::X));
        hero.set("speed", 2.3);
        for share in [0.15625, 0.5, 0.84375, 1.0] {
            hero.run(0.1, 1);
            assert_near(hero.gauge("gauge"), vec3(1.0 - share, share, 0.0), 1e-6);
        }
        let last = hero.crowd.last_transition(hero.id, BASE).unwrap().unwrap();
        assert_eq!((last.reason, last.transition), ("speed > 2", Some(0)));
        assert!((last.seconds_ago - 0.4).abs() < 1e-6);
        let lines = "`speed` = 2.3\nlayer `base`\n  `walk`: `walk` at 0.40 s, weight 1.00\n  \
                     from `idle` to `walk` on `speed > 2`, 0.40 s ago\n";
        assert_eq!(hero.crowd.explain(hero.id).unwrap(), lines);
    });
}

#[test]
fn however_deeply_transitions_are_interrupted_neither_pose_nor_speed_jumps() {
    const TICK: f32 = 5e-4;
    let (mut random, mut figure) = (Random::new(17), bare());
    figure.clips =
        (0..9).map(|at| held(&figure, &format!("{at}"), 1.0, random.vector(0.0, 1.0))).collect();
    for at in 0..9 {
        let state = StateDescription::clip(&format!("{at}"), &format!("{at}"));
        figure.triggers.push(state.name.clone());
        figure.transitions.push(way(None, &state.name, &[&state.name], random.range(0.2, 0.5)));
        figure.states.push(if at % 2 == 0 { state } else { state.once() });
    }
    let (mut hero, mut deepest) = (Hero::new(figure.clone()), 0);
    hero.run(0.0, 1);
    let (mut last, mut pace) = (hero.gauge("gauge"), Vec3::ZERO);
    for _ in 0..300 {
        hero.trigger(&format!("{}", random.below(9)));
        for _ in 0..[5, 40, 200, 600][random.below(4)] {
            hero.run(TICK, 1);
            let now = (hero.gauge("gauge") - last) / TICK;
            // An even fade of 0.2 s would change the speed by up to 5 at once.
            assert!(now.abs().max_element() < 12.0 && now.distance(pace) < 0.5, "{pace} to {now}");
            (last, pace) = (hero.gauge("gauge"), now);
        }
        let weights = Vec::from_iter(hero.crowd.playing(hero.id).unwrap().map(|it| it.weight));
        assert!((weights.iter().sum::<f32>() - 1.0).abs() < 1e-3, "{weights:?}");
        deepest = deepest.max(weights.len());
    }
    assert_eq!(deepest, 5, "four that show, and one that waits");
    hero.run(0.7, 1);
    let arrived = &figure.clips[hero.state().parse::<usize>().unwrap()];
    assert_eq!(hero.gauge("gauge"), arrived.tracks()[0].values()[0].truncate());
}

#[test]
fn transitions_on_the_end_and_the_phase_happen_on_time_at_any_frame_rate() {
    let mut figure = fighter([
        way(Some("idle"), "run", &["phase > 0.6"], 0.1),
        way(Some("run"), "walk", &["end"], 0.3),
        way(Some("walk"), "idle", &["end", "speed < 1"], 0.0),
    ]);
    figure.root_motion = RootMotionMode::Move;
    for steps in [1, 2, 7, 30, 500] {
        let mut hero = Hero::new(figure.clone());
        let expected = [
            ("Entered idle", 0.0),
            ("Entered run", 0.6),
            ("Finished run", 1.6),
            ("Entered walk", 1.6),
            ("Entered idle", 2.6),
        ];
        assert_events(&hero.run(3.0, steps), &expected);
        // Each fade costs half of its seconds.
        let metres = 3.0 * (1.0 - 0.05) + (1.0 - 0.15);
        assert_near(hero.crowd.root(hero.id).unwrap().translation.into(), Vec3::Z * metres, 1e-4);
    }
}

#[test]
fn a_loop_waits_for_its_next_end_or_its_window() {
    for (when, time) in
        [(&["end"][..], 2.0), (&["phase > 0.2", "phase < 0.4"], 2.2), (&["phase >= 0.3"], 1.5)]
    {
        let when = [when, &["speed == 1"]].concat();
        let mut hero = Hero::new(fighter([way(None, "walk", &when, 0.0)]));
        hero.run(1.5, 4);
        hero.set("speed", 1.0);
        assert_events(&hero.run(2.0, 3), &[("Entered walk", time)]);
    }
}

#[test]
fn a_trigger_is_used_once_and_lasts_a_moment() {
    let figure = fighter([
        way(Some("idle"), "run", &["attack"], 0.0),
        way(Some("run"), "walk", &["attack", "phase > 0.5"], 0.0),
    ]);
    for (wait, steps, state) in
        [(0.0, 1, "run"), (0.3, 1, "run"), (0.3, 60, "run"), (0.4, 1, "walk"), (0.4, 60, "walk")]
    {
        let mut hero = Hero::new(figure.clone());
        hero.trigger("attack");
        hero.run(wait, 1);
        if wait > 0.0 {
            hero.trigger("attack");
        }
        hero.run(1.0, steps);
        assert_eq!(hero.state(), state, "after {wait} s");
    }
}

#[test]
fn the_first_transition_that_holds_is_taken_and_naming_its_own_state_restarts_it() {
    let mut hero = Hero::new(fighter([
        way(None, "run", &["attack"], 0.1),
        way(Some("idle"), "walk", &["attack"], 0.1),
        way(Some("run"), "run", &["go"], 0.1),
    ]));
    hero.trigger("attack");
    assert_events(&hero.run(0.5, 5), &[("Entered idle", 0.0), ("Entered run", 0.0)]);
    hero.trigger("attack");
    assert_events(&hero.run(0.25, 5), &[]);
    hero.trigger("go");
    assert_events(&hero.run(0.25, 5), &[("Interrupted run", 0.75), ("Entered run", 0.75)]);
    assert!((hero.crowd.phase(hero.id, BASE).unwrap() - 0.25).abs() < 1e-6);
}

#[test]
fn several_layers_see_one_trigger_and_an_empty_state_shows_those_under_it() {
    let mut figure = fighter([
        way(None, "walk", &["go"], 0.0),
        way(None, "strike", &["go"], 0.0),
        way(Some("strike"), "none", &["end"], 0.5),
    ]);
    figure.layers.push(LayerDescription::new("upper").with_mask("chest", 1.0));
    figure.states.push(StateDescription::new("none").in_layer("upper"));
    figure.states.push(StateDescription::clip("strike", "run").once().in_layer("upper"));
    let mut hero = Hero::new(figure);
    hero.run(0.5, 1);
    assert_eq!(hero.gauge("chest gauge"), Vec3::X);
    hero.trigger("go");
    hero.run(1.25, 1);
    assert_eq!(hero.gauge("gauge"), Vec3::Y);
    assert_near(hero.gauge("chest gauge"), vec3(0.0, 0.5, 0.5), 1e-6);
}

#[test]
fn a_states_speed_may_be_a_parameter_and_below_zero_it_starts_at_its_end() {
    let mut figure =
        fighter([way(Some("idle"), "run", &["go"], 0.0), way(Some("run"), "walk", &["end"], 0.0)]);
    figure.states[2].speed = Amount::Named("speed".into());
    let mut hero = Hero::new(figure);
    hero.set("speed", -2.0);
    hero.trigger("go");
    hero.run(0.125, 1);
    assert_eq!(position(&hero.crowd, hero.id, "hips").z, 2.25);
    assert_events(&hero.run(1.0, 1), &[("Finished run", 0.5), ("Entered walk", 0.5)]);
}

#[test]
fn so_it_does_in_a_layer_that_plays_backward_and_at_a_speed_of_minus_zero_it_stands() {
    let mut figure = fighter([]);
    figure.states[2].speed = Amount::Named("speed".into());
    for (own, layer, ends) in
        [(2.0, -1.0, true), (-2.0, -1.0, true), (-0.0, 1.0, false), (0.0, -1.0, false)]
    {
        let mut hero = Hero::new(figure.clone());
        hero.set("speed", own);
        hero.crowd.set_speed(hero.id, BASE, layer).unwrap();
        hero.go_to("run", 0.0);
        assert_events(&hero.run(1.0, 1)[2..], &[("Finished run", 0.5)][..ends.into()]);
    }
}

#[test]
fn a_state_decides_whether_it_moves_the_root() {
    for (mode, own, metres) in
        [(RootMotionMode::Move, false, [0.0, 3.0]), (RootMotionMode::Off, true, [0.5, 0.5])]
    {
        let mut figure = fighter([]);
        figure.root_motion = mode;
        figure.states[1].root_motion = Some(own);
        let mut hero = Hero::new(figure);
        hero.go_to("walk", 0.0);
        hero.run(0.5, 3);
        assert_near(position(&hero.crowd, hero.id, "hips"), vec3(0.0, 0.9, metres[0]), 1e-5);
        hero.go_to("run", 0.0);
        hero.run(1.0, 3);
        assert!((hero.crowd.root(hero.id).unwrap().translation.z - metres[1]).abs() < 1e-5);
    }
}

#[test]
fn a_clip_that_is_only_added_keeps_its_travel_in_the_pose() {
    let mut figure = fighter([]);
    figure.root_motion = RootMotionMode::Move;
    figure.layers.push(LayerDescription::new("lean").additive());
    figure.states[1].layer = Some("lean".into());
    let mut hero = Hero::new(figure);
    hero.run(0.25, 1);
    assert_eq!(hero.crowd.root(hero.id), Ok(at(0.0, 0.0, 0.0)));
    assert_near(position(&hero.crowd, hero.id, "hips"), vec3(0.0, 0.9, 0.25), 1e-6);
}

#[test]
fn going_to_a_state_in_every_frame_is_going_once() {
    let mut hero = Hero::new(fighter([]));
    let mut events = Vec::new();
    for _ in 0..90 {
        hero.go_to("run", 0.2);
        events.extend(hero.run(STEP, 1));
    }
    assert_events(&events, &[("Entered idle", 0.0), ("Entered run", 0.0), ("Finished run", 1.0)]);
    assert_eq!(hero.crowd.last_transition(hero.id, BASE).unwrap().unwrap().reason, "go_to");
}

#[test]
fn a_clip_that_plays_once_covers_the_states_which_go_on() {
    for steps in [1, 9] {
        let mut figure = fighter([way(None, "walk", &["go"], 0.0)]);
        add_event(&mut figure, 2, "last", 1.0);
        let mut hero = Hero::new(figure);
        hero.crowd.play_once(hero.id, BASE, 2, 0.2).unwrap();
        hero.run(0.1, steps);
        assert_near(hero.gauge("gauge"), vec3(0.5, 0.0, 0.5), 1e-6);
        hero.run(0.4, steps);
        hero.trigger("go");
        hero.run(0.4, steps);
        assert_near(hero.gauge("gauge"), vec3(0.0, 0.5, 0.5), 1e-5);
        assert_events(&hero.run(0.3, steps), &[("last", 1.0), ("Finished run", 1.0)]);
        assert_eq!(hero.gauge("gauge"), Vec3::Y);

        hero.crowd.play_once(hero.id, BASE, 2, 0.0).unwrap();
        hero.run(0.3, steps);
        hero.crowd.play_once(hero.id, BASE, 0, 0.1).unwrap();
        assert_events(&hero.run(0.5, steps), &[("Interrupted run", 1.5)]);
        hero.crowd.stop_once(hero.id, BASE, 0.1).unwrap();
        assert_events(&hero.run(1.0, steps), &[("Interrupted idle", 2.0)]);
        hero.crowd.play_once(hero.id, BASE, 2, 0.0).unwrap();
        assert_events(&hero.run(1.5, steps), &[("last", 4.0), ("Finished run", 4.0)]);
        assert_eq!(hero.gauge("gauge"), Vec3::Y);
    }
}

#[test]
fn a_games_own_playback_interrupts_a_state() {
    let mut hero = Hero::new(fighter([]));
    hero.go_to("run", 0.0);
    hero.run(0.5, 1);
    for _ in 0..2 {
        hero.crowd.set_playback(hero.id, BASE, Playback::new(Layer::new(1, 0.0))).unwrap();
    }
    assert_events(&hero.run(2.0, 1), &[("Interrupted run", 0.5)]);
}

#[test]
fn a_time_scale_slows_one_characters_clips_and_fades() {
    let mut hero = Hero::new(fighter([way(None, "run", &["go"], 0.5)]));
    hero.trigger("go");
    hero.crowd.set_time_scale(hero.id, 0.25).unwrap();
    hero.run(1.0, 2);
    assert_near(hero.gauge("gauge"), vec3(0.5, 0.0, 0.5), 1e-6);
    assert_events(&hero.run(4.0, 1), &[("Finished run", 4.0)]);
}

#[test]
fn no_ring_of_transitions_and_no_long_step_hangs() {
    for (seconds, when) in
        [(1.0, "speed < 1"), (0.0, "end"), (1e-30, "end"), (1e-5, "end"), (1.0, "phase > 0")]
    {
        let mut figure = fighter(
            ["idle", "walk", "run"]
                .iter()
                .zip(["walk", "run", "idle"])
                .map(|(from, to)| way(Some(from), to, &[when], 0.0)),
        );
        figure.transitions[1].duration = 1e-20;
        figure.clips =
            ["idle", "walk", "run"].map(|name| held(&figure, name, seconds, Vec3::ONE)).into();
        figure.root_motion = RootMotionMode::Move;
        add_event(&mut figure, 0, "tick", 0.0);
        let mut crowd = crowd_of(figure);
        let ids = crowd.spawn_each(&[at(0.0, 0.0, 0.0); 4]).unwrap();
        crowd.set_speed(ids[1], BASE, -1e6).unwrap();
        crowd.play(ids[2], BASE, Layer::new(0, 1e30).looping()).unwrap();
        for step in [0.0, STEP, 3600.0] {
            crowd.update(step).unwrap();
            assert!(crowd.events().len() <= 1 << 22);
            assert!(ids.iter().all(|&id| position(&crowd, id, "gauge").is_finite()));
        }
    }
}

#[test]
fn a_description_with_a_wrong_name_says_where() {
    type Change = fn(&mut jointwise::crowd::CharacterDescription);
    let cases: [(Change, &str, &str); 9] = [
        (
            |it| it.transitions.push(way(None, "fly", &[], 0.0)),
            "transition 0",
            "`fly` is not the name of any state",
        ),
        (
            |it| it.transitions.push(way(None, "run", &["sped > 1"], 0.0)),
            "transition 0",
            "any parameter",
        ),
        (
            |it| it.transitions.push(way(None, "run", &["speed"], 0.0)),
            "transition 0",
            "any trigger",
        ),
        (|it| it.transitions.push(way(None, "run", &["go"], -1.0)), "transition 0", "the duration"),
        (
            |it| it.transitions.push(way(None, "run", &["phase > 0.6", "phase < 0.5"], 0.0)),
            "transition 0",
            "never hold",
        ),
        (|it| it.states.push(StateDescription::clip("fly", "Fly")), "the state `fly`", "any clip"),
        (|it| it.states.push(StateDescription::new("run")), "`run`", "several states"),
        (
            |it| {
                it.states.push(StateDescription::blend(
                    "go",
                    "speed",
                    &[("idle", 1.0), ("run", 1.0)],
                ))
            },
            "the state `go`",
            "two clips at 1",
        ),
        (|it| it.triggers.push("speed".into()), "`speed`", "several parameters"),
    ];
    for (change, place, cause) in cases {
        let mut figure = fighter([]);
        change(&mut figure);
        let message = Character::new(figure).unwrap_err().to_string();
        assert!(message.contains(place) && message.contains(cause), "{message}");
    }
}
