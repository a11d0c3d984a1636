//! Events fire exactly once, in order and with a weight; curves blend and drive.

use jointwise::clip::{Curve, Interpolation::Linear};
use jointwise::crowd::{
    Amount, CharacterDescription, IkDescription, LayerDescription, SocketDescription,
    StateDescription,
};
use jointwise::glam::{Vec3, vec3};
use jointwise::{Goal, Transform};
use jointwise_testkit::Random;

use crate::animated::*;
use crate::figure::*;

#[test]
fn a_loop_fires_each_event_once_at_any_step() {
    let mut figure = fighter([]);
    add_event(&mut figure, 0, "right", 0.5);
    add_event(&mut figure, 0, "left", 0.0);
    let expected = Vec::from_iter((0..20).map(|at| (["left", "right"][at % 2], at as f32 / 2.0)));
    for steps in [600, 1440, 300, 20, 4, 1] {
        assert_events(&Hero::new(figure.clone()).run(10.0, steps)[1..], &expected);
    }
}

#[test]
fn so_it_does_backward_and_under_uneven_steps() {
    let mut random = Random::new(5);
    for _ in 0..50 {
        let (mut figure, speed) =
            (fighter([]), random.range(0.3, 3.0) * [1.0, -1.0][random.below(2)]);
        let mut times = [random.range(0.01, 0.99), random.range(0.01, 0.99), 1.0];
        times.iter().for_each(|&time| add_event(&mut figure, 0, "tick", time));
        figure.states[0].speed = Amount::Fixed(speed);
        if speed < 0.0 {
            times = times.map(|time| 1.0 - time);
        }
        times.sort_by(f32::total_cmp);
        let (mut hero, mut found, mut end) = (Hero::new(figure), Vec::new(), 0.0);
        for _ in 0..30 {
            let step =
                [0.0, 1e-6, random.range(0.0, 0.05), random.range(0.0, 3.0)][random.below(4)];
            found.extend(hero.run(step, 1));
            end += step;
        }
        let all =
            (0..300).flat_map(|cycle| times.map(|it| ("tick", (cycle as f32 + it) / speed.abs())));
        assert_events(&found[1..], &Vec::from_iter(all.take_while(|it| it.1 < end)));
    }
}

#[test]
fn an_hour_in_one_step_has_all_of_its_events() {
    let mut figure = fighter([]);
    add_event(&mut figure, 0, "step", 0.25);
    let mut hero = Hero::new(figure);
    let events = hero.run(3600.0, 1);
    assert_eq!(
        (events.len(), events[3600].1.time, hero.crowd.skipped_events()),
        (3601, 3599.25, 0)
    );

    // Past the room of a step, the rest are counted.
    hero.crowd.set_speed(hero.id, BASE, 1000.0).unwrap();
    hero.crowd.advance(3600.0).unwrap();
    let (told, skipped) = (hero.crowd.events().len() as u64, hero.crowd.skipped_events());
    assert!(skipped > 0 && told + skipped == 3600 * 1001, "{told} and {skipped}");
}

#[test]
fn in_a_fade_each_clips_event_has_its_share() {
    for steps in [1, 12] {
        let mut figure = fighter([way(None, "walk", &["go"], 0.2)]);
        add_event(&mut figure, 0, "old step", 0.05);
        add_event(&mut figure, 1, "new step", 0.05);
        let mut hero = Hero::new(figure);
        hero.trigger("go");
        let events = hero.run(0.2, steps);
        assert_events(&events[2..], &[("old step", 0.05), ("new step", 0.05)]);
        for ((_, event), weight) in events[2..].iter().zip([0.75, 0.25]) {
            assert!(
                (event.weight - weight).abs() < 1e-5 && event.leads == (weight > 0.5),
                "{event:?}"
            );
        }
    }
}

#[test]
fn one_of_each_cycles_footsteps_leads_however_the_blend_changes() {
    for (rate, longest) in [(1.0, 0.03), (-1.0, 0.03), (1.0, 2.0)] {
        let (mut random, mut figure) = (Random::new(3), fighter([]));
        figure.states[0] = StateDescription::blend("move", "speed", &[("walk", 0.0), ("run", 1.0)]);
        figure.states[0].speed = Amount::Fixed(rate);
        add_event(&mut figure, 1, "step", 0.9);
        add_event(&mut figure, 2, "step", 0.1);
        let (mut hero, mut steps, mut seconds) = (Hero::new(figure), Vec::new(), 0.0);
        while seconds < 30.5 {
            hero.set("speed", random.range(-0.5, 1.5));
            let step = random.range(0.0, longest);
            steps.extend(hero.run(step, 1).into_iter().filter(|it| it.0 == "step" && it.1.leads));
            seconds += step;
        }
        let cycles =
            steps.iter().map(|it| it.1.time.round() as i32).filter(|it| (1..=30).contains(it));
        assert_eq!(Vec::from_iter(cycles), Vec::from_iter(1..=30));
    }
}

#[test]
fn a_clip_that_does_not_loop_fires_its_first_and_last_event_once() {
    for (seconds, steps) in [(1.0, 1), (1.0, 120), (0.0, 1), (0.0, 5)] {
        let mut figure = fighter([
            way(Some("idle"), "run", &["go"], 0.0),
            way(Some("run"), "walk", &["end"], 0.0),
        ]);
        figure.clips[2] = held(&figure, "run", seconds, Vec3::Z);
        add_event(&mut figure, 2, "first", 0.0);
        add_event(&mut figure, 2, "last", seconds);
        let mut hero = Hero::new(figure);
        hero.trigger("go");
        let expected = [
            ("first", 0.0),
            ("last", seconds),
            ("Finished run", seconds),
            ("Entered walk", seconds),
        ];
        assert_events(&hero.run(2.0, steps)[2..], &expected);
    }
}

#[test]
fn a_clip_that_was_stopped_at_once_tells_no_more() {
    let mut figure = fighter([]);
    add_event(&mut figure, 2, "hit", 0.5);
    let mut hero = Hero::new(figure);
    hero.crowd.play_once(hero.id, BASE, 2, 0.0).unwrap();
    hero.run(0.1, 1);
    hero.crowd.stop_once(hero.id, BASE, 0.0).unwrap();
    assert_events(&hero.run(1.0, 1), &[("Interrupted run", 0.1)]);
}

#[test]
fn a_crowds_events_are_sorted_and_the_same_on_threads() {
    let mut figure = fighter([]);
    add_event(&mut figure, 0, "step", 0.5);
    let mut crowd = crowd_of(figure);
    let ids = crowd.spawn_each(&[at(0.0, 0.0, 0.0); 5000]).unwrap();
    crowd.skip_each(&ids, &Vec::from_iter((0..5000).map(|at| (at % 97) as f32 / 97.0))).unwrap();
    crowd.despawn(ids[7]).unwrap();
    let mut alone = crowd.clone();
    alone.set_parallel(false);
    [&mut crowd, &mut alone].iter_mut().for_each(|crowd| crowd.update(2.0).unwrap());
    assert!(crowd.events() == alone.events() && crowd.events().len() == 3 * 4999);
    assert!(crowd.events().is_sorted_by_key(|event| (event.time, event.character.index())));
}

/// `walk` has a curve `grip` that falls from 1 to 0, and `run` one that stays at 0.5.
fn gripping() -> CharacterDescription {
    let mut figure = fighter([]);
    for (clip, values) in [(1, [1.0, 0.0]), (2, [0.5, 0.5])] {
        let curve = Curve::new(Linear, 1, [0.0, 1.0], values).unwrap();
        figure.clips[clip] = figure.clips[clip].clone().with_curve("grip", curve).unwrap();
    }
    figure
}

#[test]
fn a_curve_blends_with_its_clip_and_drives_a_layer() {
    let mut figure = gripping();
    figure.layers.push(LayerDescription::new("upper").with_mask("chest", 1.0));
    figure.layers[0].weight = Amount::Named("grip".into());
    figure.states.push(StateDescription::clip("hold", "idle").in_layer("upper"));
    let mut hero = Hero::new(figure);
    let grip = hero.crowd.character().curve("grip").unwrap();
    hero.go_to("walk", 0.5);
    hero.run(0.25, 1);
    assert_eq!(hero.crowd.curve(hero.id, grip), Ok(0.5 * 0.75));
    hero.run(0.5, 1);
    assert_near(hero.gauge("chest gauge"), vec3(0.25, 0.75, 0.0), 1e-6);
    hero.go_to("run", 0.25);
    hero.run(0.125, 1);
    assert_eq!(hero.crowd.curve(hero.id, grip), Ok(0.5 * 0.125 + 0.5 * 0.5));
}

#[test]
fn a_layer_may_be_driven_by_a_curve_of_its_own_clip_or_by_a_parameter() {
    for (driver, weight) in [("grip", 0.75), ("speed", 1.0)] {
        let mut figure = gripping();
        figure.layers.push(LayerDescription::new("upper"));
        figure.layers[0].weight = Amount::Named(driver.into());
        figure.states.push(StateDescription::clip("hold", "walk").in_layer("upper"));
        let mut hero = Hero::new(figure);
        hero.set("speed", 7.0);
        hero.run(0.25, 1);
        assert_near(hero.gauge("gauge"), vec3(1.0 - weight, weight, 0.0), 1e-6);
    }
}

#[test]
fn a_curve_drives_ik_toward_the_characters_own_node() {
    on_every_level(|| {
        let mut figure = gripping();
        let stock = Transform::from_location(vec3(0.3, 0.0, 0.3));
        figure.sockets.push(SocketDescription::new("stock", "chest", stock));
        figure.ik.push(IkDescription::two_bone("arm", "shoulder", "hand"));
        let mut by_hand = Hero::new(figure.clone());
        figure.ik[0].target = Some("stock".into());
        figure.ik[0].weight = Amount::Named("grip".into());
        let mut hero = Hero::new(figure);
        let arm = effector(&hero.crowd, "arm");
        assert!(hero.crowd.set_goal(hero.id, arm, Goal::at(Vec3::ONE)).is_err());
        [&mut hero, &mut by_hand].iter_mut().for_each(|it| it.go_to("walk", 0.0));
        for (step, weight) in [(0.0, 1.0), (0.25, 0.75), (0.5, 0.25)] {
            hero.run(step, 1);
            let stock = position(&hero.crowd, hero.id, "stock");
            by_hand.crowd.set_goal(hero.id, arm, Goal::at(stock).with_weight(weight)).unwrap();
            by_hand.run(step, 1);
            let hand = position(&hero.crowd, hero.id, "hand");
            assert_near(hand, position(&by_hand.crowd, hero.id, "hand"), 1e-5);
            assert_eq!(hand.distance(stock) < 1e-4, weight == 1.0);
        }
    });
}

#[test]
fn a_parameter_takes_feet_off_the_ground() {
    let mut figure = fighter([]);
    figure.ik.push(IkDescription::feet("feet", "hips", &["left ankle", "right ankle"]));
    figure.ik[0].weight = Amount::Named("speed".into());
    let mut hero = Hero::new(figure);
    let step = jointwise::crowd::GroundPlane::new(Vec3::Y * 0.2, Vec3::Y);
    let left = feet(&hero.crowd)[0];
    hero.crowd.set_ground(hero.id, left, Some(step)).unwrap();
    hero.crowd.set_foot_weight(hero.id, left, 0.5).unwrap();
    for weight in [0.0, 1.0, 0.5] {
        hero.set("speed", weight);
        hero.run(STEP, 1);
        let lift = position(&hero.crowd, hero.id, "left ankle").y - ANKLE_HEIGHT;
        assert!((lift - 0.1 * weight).abs() < 1e-4, "{lift} at {weight}");
    }
}
