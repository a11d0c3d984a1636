//! Seeded games that make any call at any time, and what must hold through all of them.

use std::collections::HashMap;

use jointwise::clip::{Curve, Interpolation::Linear};
use jointwise::crowd::{
    Amount, CharacterDescription, Event, EventKind, LayerDescription, LayerId, LodDescription,
    RootMotionMode, StateDescription, StateId,
};
use jointwise::glam::{Vec3, vec2};
use jointwise::{Character, CharacterId, Crowd, Layer};
use jointwise_testkit::Random;

use crate::animated::*;
use crate::figure::*;

/// Every kind of state and layer. `flipped` lists the same things in another order.
fn actor(flipped: bool) -> Character {
    Character::new(description(flipped)).unwrap()
}

fn description(flipped: bool) -> CharacterDescription {
    let mut figure = full();
    figure.root_motion = RootMotionMode::Move;
    figure.parameters = ["speed", "side", "rate"].map(|name| (name.into(), 1.0)).into();
    figure.triggers = vec!["attack".into(), "go".into()];
    figure.clips.extend([held(&figure, "jab", 0.37, Vec3::X), held(&figure, "pose", 0.0, Vec3::Y)]);
    for (clip, times) in [[0.0, 0.31], [0.13, 0.63], [0.47, 1.0], [0.0, 0.37]].iter().enumerate() {
        add_event(&mut figure, clip, "first", times[0]);
        add_event(&mut figure, clip, "second", times[1]);
    }
    let grip = Curve::new(Linear, 1, [0.0, 1.0], [1.0, 0.2]).unwrap();
    figure.clips[1] = figure.clips[1].clone().with_curve("grip", grip).unwrap();
    figure.layers[0].model_space = true;
    figure.layers[1].weight = Amount::Named("grip".into());
    figure.layers.push(LayerDescription::new("whole"));

    let gaits = [("idle", 0.0), ("walk", 1.0), ("run", 3.0)];
    let mut strafe = StateDescription::blend("strafe", "speed", &gaits);
    strafe.by.push("side".into());
    strafe.at[2] = vec2(0.0, 2.0);
    let mut rewind = StateDescription::clip("rewind", "walk").once();
    rewind.speed = Amount::Named("rate".into());
    let mut point = StateDescription::clip("point", "run").once().in_layer("upper");
    point.mask.push(("shoulder".into(), 1.0));
    figure.states = vec![
        StateDescription::blend("move", "speed", &gaits),
        StateDescription::new("none").in_layer("upper"),
        StateDescription::clip("breathe", "idle").in_layer("breath"),
        strafe,
        rewind,
        point,
        StateDescription::clip("rest", "idle"),
        StateDescription::clip("jab", "jab").once(),
        StateDescription::clip("pose", "pose").once(),
        StateDescription::blend("leap", "speed", &[("jab", 0.0), ("run", 2.0)]).once(),
        StateDescription::clip("guard", "jab").in_layer("upper"),
    ];
    figure.transitions = vec![
        way(None, "jab", &["attack"], 0.11),
        way(Some("jab"), "jab", &["attack", "phase > 0.5"], 0.07),
        way(Some("jab"), "move", &["end"], 0.23),
        way(Some("move"), "strafe", &["side > 1.5"], 0.29),
        way(Some("strafe"), "leap", &["go"], 0.0),
        way(Some("strafe"), "rest", &["end", "side < 0.5"], 0.41),
        way(Some("leap"), "rewind", &["phase > 0.83"], 0.31),
        way(Some("rewind"), "pose", &["end"], 0.19),
        way(Some("pose"), "rest", &["end"], 0.53),
        way(Some("rest"), "move", &["phase > 0.71"], 0.17),
        way(None, "point", &["go"], 0.13),
        way(Some("point"), "none", &["end"], 0.43),
    ];
    if flipped {
        figure.states[3..].reverse();
        figure.parameters.reverse();
        figure.triggers.reverse();
    }
    figure
}

fn pick<T>(random: &mut Random, all: impl IntoIterator<Item = T>) -> T {
    let mut all = Vec::from_iter(all);
    all.swap_remove(random.below(all.len()))
}

/// Makes the call that `seed` stands for. Gives the layer, if it began a clip that must end.
fn call(crowd: &mut Crowd, id: CharacterId, seed: u64, is_wild: bool) -> Option<LayerId> {
    let (character, random) = (crowd.character().clone(), &mut Random::new(seed));
    let (layer, clip) = (pick(random, character.layers()), random.below(character.clips().len()));
    let (seconds, number) = (random.range(0.05, 0.6), random.range(-1.0, 3.0));
    let mut either = |tame, wild: &[f32]| match is_wild && random.chance(0.3) {
        true => wild[random.below(wild.len())],
        false => tame,
    };
    let fade = either(seconds, &[0.0, 0.0, 1e-30, 1e-6, 1e9]);
    let value = either(number, &[0.0, -0.0, 1e-42, f32::MAX, f32::MIN]);
    let rate = either(number, &[0.0, -0.0, 1e-42, 30.0, -30.0]);
    let kind = random.below(if is_wild { 16 } else { 13 });
    let result = match kind {
        0 | 1 => {
            let parameter = character.parameter(pick(random, ["speed", "side"])).unwrap();
            crowd.set_parameter(id, parameter, value)
        }
        2 => crowd.set_parameter(id, character.parameter("rate").unwrap(), rate),
        3 | 4 => crowd.trigger(id, pick(random, character.triggers())),
        5 | 6 => {
            let state = pick(random, character.states());
            // Whether that is a repetition depends on the steps since the last.
            let is_there = character.layers().any(|it| crowd.state(id, it) == Ok(Some(state)));
            if is_there && !is_wild { Ok(()) } else { crowd.go_to(id, state, fade) }
        }
        7 => crowd.play_once(id, layer, clip, fade),
        8 => crowd.play(id, layer, Layer::new(clip, number)),
        9 => crowd.stop_once(id, layer, pick(random, [0.0, fade])),
        10 => crowd.set_speed(id, layer, rate),
        11 => crowd.skip(id, number),
        12 => crowd.set_phase(id, layer, seconds),
        13 => crowd.fade_to(id, layer, Layer::new(clip, 0.0).looping(), fade),
        14 => crowd.set_time_scale(id, rate.abs()),
        _ => crowd.teleport(id, at(number, 0.0, 0.0)),
    };
    result.unwrap();
    matches!(kind, 7 | 8).then_some(layer)
}

/// What has begun in one character, and is yet to be told of as finished or interrupted.
#[derive(Default)]
struct Unended {
    states: HashMap<LayerId, String>,
    clips: HashMap<LayerId, usize>,
}

impl Unended {
    fn hear(&mut self, event: &Event, character: &Character) {
        let name = |state: StateId| character.state_name(state).unwrap().to_owned();
        match (event.kind, event.state.map(name)) {
            (EventKind::Marker(_), _) => {}
            (EventKind::Entered, Some(state)) => {
                assert_eq!(self.states.get(&event.layer), None, "{event:?}");
                if ["rewind", "point", "jab", "pose", "leap"].contains(&&*state) {
                    self.states.insert(event.layer, state);
                }
            }
            (_, state @ Some(_)) => assert_eq!(self.states.remove(&event.layer), state),
            (_, None) => *self.clips.get_mut(&event.layer).filter(|it| **it > 0).unwrap() -= 1,
        }
    }
}

fn events_of(crowd: &Crowd, id: CharacterId) -> Vec<Event> {
    crowd.events().iter().copied().filter(|event| event.character == id).collect()
}

#[track_caller]
fn assert_sound(crowd: &Crowd, id: CharacterId, step: f32) {
    let explained = || crowd.explain(id).unwrap();
    assert!(crowd.skin_matrices(id).unwrap().as_flattened().iter().all(|it| it.is_finite()));
    for event in events_of(crowd, id) {
        assert!((0.0..=step).contains(&event.time), "{event:?} in {step} s\n{}", explained());
        assert!((0.0..=1.001).contains(&event.weight), "{event:?}");
    }
    let base = crowd.playing(id).unwrap().filter(|it| it.layer == BASE);
    let total: f32 = base.map(|it| it.weight).sum();
    assert!((total - 1.0).abs() < 2e-3, "{total} in all\n{}", explained());
    for playing in crowd.playing(id).unwrap() {
        let duration =
            playing.clip.map_or(0.0, |it| crowd.character().clips().duration(it).unwrap());
        assert!((0.0..=duration).contains(&playing.time), "{playing:?}");
        assert!((0.0..=1.0).contains(&playing.phase), "{playing:?}");
    }
    let [least, greatest] = crowd.bounds(id).unwrap();
    let hand = position(crowd, id, "hand");
    assert_near(hand.clamp(least, greatest), hand, 1e-5 * (1.0 + hand.length()));
}

#[test]
fn whatever_is_called_all_stays_sound_and_ends_once_and_the_others_change_no_bit() {
    let characters = [false, true].map(actor);
    for seed in 0..12 {
        let (mut random, mut crowd) = (Random::new(seed), Crowd::new(&characters[0]));
        crowd.keep_bounds(true);
        let mut alone = crowd.clone();
        let mut ids = crowd.spawn_each(&[at(0.0, 0.0, 0.0); 19]).unwrap();
        let (watched, twin) = (ids[18], alone.spawn(at(0.0, 0.0, 0.0)).unwrap());
        let mut unended = HashMap::<CharacterId, Unended>::new();
        for frame in 0..=300 {
            for &id in &ids {
                while random.chance(0.35) {
                    let seed = random.bits();
                    if let Some(layer) = call(&mut crowd, id, seed, true) {
                        *unended.entry(id).or_default().clips.entry(layer).or_default() += 1;
                    }
                    if id == watched {
                        call(&mut alone, twin, seed, true);
                    }
                }
            }
            match random.below(20) {
                0 => {
                    let character = pick(&mut random, &characters);
                    crowd.set_character(character);
                    alone.set_character(character);
                }
                1 => {
                    let index = random.below(18);
                    crowd.despawn(ids[index]).unwrap();
                    ids[index] = crowd.spawn(at(1.0, 0.0, 0.0)).unwrap();
                }
                2 => crowd = crowd.clone(),
                _ => {}
            }
            if frame == 300 {
                ids.iter().for_each(|&id| end_everything(&mut crowd, id));
                end_everything(&mut alone, twin);
            }
            let long = random.range(0.0, 2.0);
            let step = pick(&mut random, [0.0, 1e-7, STEP, STEP, STEP, STEP, 0.1, long]);
            crowd.update(step).unwrap();
            alone.update(step).unwrap();

            for &id in &ids {
                assert_sound(&crowd, id, step);
                for event in events_of(&crowd, id) {
                    unended.entry(id).or_default().hear(&event, crowd.character());
                }
            }
            let [ours, theirs] = [(&crowd, watched), (&alone, twin)].map(|(crowd, id)| {
                let events = events_of(crowd, id).into_iter().map(|it| (it.kind, it.time));
                (bits(crowd.skin_matrices(id).unwrap()), Vec::from_iter(events))
            });
            assert!(ours == theirs, "seed {seed}, frame {frame}");
        }
        for id in ids {
            assert!(unended[&id].states.is_empty());
            assert!(unended[&id].clips.values().all(|&count| count == 0));
        }
    }
}

fn end_everything(crowd: &mut Crowd, id: CharacterId) {
    for layer in crowd.character().layers() {
        crowd.stop_once(id, layer, 0.1).unwrap();
        crowd.play(id, layer, IDLE).unwrap();
    }
}

#[test]
fn one_long_step_does_what_many_short_ones_do() {
    let character = actor(false);
    for seed in 0..40 {
        let (mut random, mut coarse) = (Random::new(seed), Crowd::new(&character));
        let id = coarse.spawn(at(0.0, 0.0, 0.0)).unwrap();
        let mut fine = coarse.clone();
        for round in 0..40 {
            for _ in 0..random.below(4) {
                let seed = random.bits();
                for crowd in [&mut coarse, &mut fine] {
                    call(crowd, id, seed, false);
                }
            }
            let longest = pick(&mut random, [0.1, 0.5, 3.0]);
            let seconds = random.range(0.02, longest);
            let [ours, theirs] = [(&mut coarse, 1), (&mut fine, 64)].map(|(crowd, steps)| {
                crowd.set_root(id, at(0.0, 0.0, 0.0)).unwrap();
                events_within(crowd, id, seconds, steps)
            });
            let place = format!("seed {seed}, round {round}\n{}", coarse.explain(id).unwrap());
            let is_alike =
                |(a, b): (&(String, f32), &(String, f32))| a.0 == b.0 && (a.1 - b.1).abs() < 1e-3;
            let are_alike = ours.len() == theirs.len() && ours.iter().zip(&theirs).all(is_alike);
            assert!(are_alike, "{place}{ours:#?}\n{theirs:#?}");
            for name in ["gauge", "chest gauge", "hand"] {
                let [ours, theirs] = [&coarse, &fine].map(|it| position(it, id, name));
                assert!(ours.distance(theirs) < 0.02, "{place}{name}: {ours}, {theirs}");
            }
        }
    }
}

/// Each event in words with its time, sorted by the words: rounding may swap those of one instant.
fn events_within(
    crowd: &mut Crowd,
    id: CharacterId,
    seconds: f32,
    steps: usize,
) -> Vec<(String, f32)> {
    let (step, mut all) = (seconds / steps as f32, Vec::new());
    for before in 0..steps {
        crowd.update(step).unwrap();
        for Event { layer, kind, state, clip, transition, time, .. } in events_of(crowd, id) {
            let words = format!("{:?}", (layer, kind, state, clip, transition));
            all.push((words, before as f32 * step + time));
        }
    }
    all.sort_by(|a, b| a.0.cmp(&b.0));
    all
}

/// A character never coasts while a trigger is set, even one that nothing uses.
#[test]
fn coasting_and_levels_of_detail_change_no_event_root_or_pose() {
    for seed in 0..40 {
        let (mut figure, mut random) = (description(false), Random::new(seed));
        figure.root_motion = [RootMotionMode::Move, RootMotionMode::Report][seed as usize % 2];
        figure.triggers.push("unused".into());
        figure.lods = vec![LodDescription::every(1)];
        figure.ik.clear();
        let mut crowd = crowd_of(figure);
        let unused = crowd.character().trigger("unused").unwrap();
        let id = crowd.spawn(at(0.0, 0.0, 0.0)).unwrap();
        let mut twin = crowd.clone();
        for frame in 0..600 {
            if random.chance(0.03) {
                let seed = random.below(1 << 30) as u64;
                for crowd in [&mut crowd, &mut twin] {
                    call(crowd, id, seed, false);
                }
            }
            crowd.set_lod(id, frame / 7 % 2).unwrap();
            twin.trigger(id, unused).unwrap();
            let step = random.range(0.005, 0.035);
            crowd.update(step).unwrap();
            twin.update(step).unwrap();
            let told = |it: &Event| (it.kind, it.layer, it.state, it.clip);
            let [own, other] =
                [&crowd, &twin].map(|it| Vec::from_iter(it.events().iter().map(told)));
            assert_eq!(own, other, "seed {seed}, frame {frame}");
            let [own, other] = [&crowd, &twin].map(|it| it.travel(id).unwrap());
            assert!(own.abs_diff_eq(other, 1e-5), "seed {seed}, frame {frame}");
            let [own, other] =
                [&crowd, &twin].map(|it| it.skin_matrices(id).unwrap().as_flattened());
            let is_alike = own.iter().zip(other).all(|(a, b)| (a - b).abs() < 1e-3);
            assert!(is_alike, "seed {seed}, frame {frame}");
        }
    }
}
