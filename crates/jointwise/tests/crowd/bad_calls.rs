//! Refused calls to the state machine: in which words, and that they change nothing.

use jointwise::crowd::{LayerDescription, RootMotionMode, StateDescription};
use jointwise::{Character, CharacterId, Crowd, Error};

use crate::animated::*;
use crate::bad_input::assert_says;
use crate::figure::*;

const NOT_FINITE: [f32; 3] = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY];

/// In the middle of a fade, and of a clip that plays once. The last id is stale.
fn busy() -> (Crowd, [CharacterId; 3]) {
    let mut figure = fighter([way(None, "run", &["attack"], 0.5), way(None, "walk", &["go"], 0.5)]);
    figure.root_motion = RootMotionMode::Move;
    add_event(&mut figure, 2, "hit", 0.5);
    let mut crowd = crowd_of(figure);
    let ids: [_; 3] = crowd.spawn_each(&[at(0.0, 0.0, 0.0); 3]).unwrap().try_into().unwrap();
    crowd.trigger_each(&ids, crowd.character().trigger("attack").unwrap()).unwrap();
    crowd.play_each_once(&ids, BASE, &[1; 3], 0.3).unwrap();
    crowd.update(0.1).unwrap();
    crowd.despawn(ids[2]).unwrap();
    // A newcomer has its place.
    crowd.spawn(at(0.0, 0.0, 0.0)).unwrap();
    (crowd, ids)
}

#[track_caller]
fn assert_same_future(mut crowd: Crowd, mut twin: Crowd) {
    for step in [0.0, 0.1, 1.0] {
        crowd.update(step).unwrap();
        twin.update(step).unwrap();
        assert_eq!(crowd.events(), twin.events());
        for id in twin.ids() {
            assert_eq!((crowd.explain(id), crowd.root(id)), (twin.explain(id), twin.root(id)));
            assert_eq!(position(&crowd, id, "gauge"), position(&twin, id, "gauge"));
        }
    }
}

#[test]
fn a_value_out_of_range_is_refused() {
    let (mut crowd, [id, ..]) = busy();
    let (twin, character) = (crowd.clone(), crowd.character().clone());
    let (speed, walk) = (character.parameter("speed").unwrap(), character.state("walk").unwrap());
    let bad = |others: [f32; 2]| NOT_FINITE.into_iter().chain(others);
    for value in NOT_FINITE {
        assert_says(
            crowd.set_parameter(id, speed, value),
            "`speed` of character 0v1 is not finite",
        );
    }
    for fade in bad([-1e-30, f32::MIN]) {
        let words = "the fade of the layer `base` of character 0v1";
        assert_says(crowd.go_to(id, walk, fade), words);
        assert_says(crowd.play_once(id, BASE, 0, fade), words);
        assert_says(crowd.stop_once(id, BASE, fade), words);
    }
    for clip in [3, usize::MAX] {
        assert_says(crowd.play_once(id, BASE, clip, 0.1), "in a set of 3 clips");
    }
    for seconds in bad([-2e6, 2e6]) {
        assert_says(crowd.skip(id, seconds), "the skip of character 0v1 must be from -1e6 to 1e6");
    }
    for phase in bad([-0.01, 1.01]) {
        assert_says(crowd.set_phase(id, BASE, phase), "the phase of the layer `base`");
    }
    for value in bad([-1e-30, 2e6]) {
        assert_says(crowd.set_time_scale(id, value), "the time scale of character 0v1");
        assert_says(crowd.advance(value), "the time step");
    }
    assert_eq!(crowd.events(), twin.events());
    assert_same_future(crowd, twin);
}

#[test]
fn an_id_that_is_stale_or_that_the_character_lacks_is_refused() {
    let (mut crowd, [id, _, gone]) = busy();
    let (twin, own) = (crowd.clone(), crowd.character().clone());
    let mut larger = fighter([]);
    larger.parameters.push(("side".into(), 0.0));
    larger.triggers.push("jump".into());
    larger.layers.push(LayerDescription::new("upper"));
    larger.states.push(StateDescription::new("fly"));
    let curve = jointwise::clip::Curve::new(Default::default(), 1, [0.0], [1.0]).unwrap();
    larger.clips[0] = larger.clips[0].clone().with_curve("grip", curve).unwrap();
    let larger = Character::new(larger).unwrap();
    let grip = larger.curve("grip").unwrap();

    let mut calls = |id, character: &Character| {
        let (parameter, layer) =
            (character.parameters().last().unwrap(), character.layers().last().unwrap());
        [
            ("parameter", crowd.set_parameter(id, parameter, 1.0)),
            ("parameter", crowd.parameter(id, parameter).map(drop)),
            ("trigger", crowd.trigger(id, character.triggers().last().unwrap())),
            ("state", crowd.go_to(id, character.states().last().unwrap(), 0.1)),
            ("curve", crowd.curve(id, grip).map(drop)),
            ("layer", crowd.play_once(id, layer, 0, 0.1)),
            ("layer", crowd.stop_once(id, layer, 0.1)),
            ("layer", crowd.set_phase(id, layer, 0.5)),
            ("layer", crowd.state(id, layer).map(drop)),
            ("layer", crowd.phase(id, layer).map(drop)),
            ("layer", crowd.last_transition(id, layer).map(drop)),
        ]
    };
    for (kind, result) in calls(id, &larger) {
        assert_says(result, &format!("the {kind} id"));
    }
    let stale = [gone, CharacterId::from_bits(0), CharacterId::from_bits(u64::MAX)];
    for (_, result) in stale.into_iter().flat_map(|id| calls(id, &own)) {
        assert_says(result, "the character id is stale");
    }
    for id in stale {
        for result in [
            crowd.skip(id, 1.0),
            crowd.set_time_scale(id, 0.0),
            crowd.playing(id).map(drop),
            crowd.explain(id).map(drop),
            crowd.morph_weights(id).map(drop),
        ] {
            assert_says(result, "the character id is stale");
        }
    }
    assert_same_future(crowd, twin);
}

#[test]
fn a_bulk_call_needs_a_value_for_each_id_and_carries_out_the_good_entries() {
    type Bulk = fn(&mut Crowd, &[CharacterId], &[f32]) -> Result<(), Error>;
    /// NaN stands for a clip that there is not.
    fn index(value: &f32) -> usize {
        if value.is_nan() { 9 } else { 1 }
    }
    let calls: [Bulk; 5] = [
        |it, ids, values| {
            it.set_parameters(ids, it.character().parameter("speed").unwrap(), values)
        },
        |it, ids, values| it.skip_each(ids, values),
        |it, ids, values| it.set_phases(ids, BASE, values),
        |it, ids, values| it.set_time_scales(ids, values),
        |it, ids, values| {
            it.play_each_once(ids, BASE, &Vec::from_iter(values.iter().map(index)), 0.1)
        },
    ];
    for call in calls {
        let (mut crowd, [first, second, gone]) = busy();
        let mut twin = crowd.clone();
        assert_says(call(&mut crowd, &[first, second], &[0.25]), "expected 2");
        assert_says(call(&mut crowd, &[], &[0.25]), "expected 0");
        let error = call(&mut crowd, &[first, gone, second], &[f32::NAN, 0.5, 0.5]).unwrap_err();
        assert!(matches!(error, Error::Entries { refused, .. } if refused == [0, 1]));
        call(&mut twin, &[second], &[0.5]).unwrap();
        assert_same_future(crowd, twin);
    }

    let (mut crowd, [first, second, gone]) = busy();
    let (mut twin, character) = (crowd.clone(), crowd.character().clone());
    let (go, idle) = (character.trigger("go").unwrap(), character.state("idle").unwrap());
    assert_says(crowd.go_each_to(&[first, second], &[idle], 0.1), "expected 2 states");
    for result in [
        crowd.go_each_to(&[gone, first], &[idle; 2], 0.1),
        crowd.trigger_each(&[gone, second], go),
        crowd.stop_each_once(&[gone, second], BASE, 0.1),
    ] {
        assert!(matches!(result, Err(Error::Entries { refused, .. }) if refused == [0]));
    }
    twin.go_to(first, idle, 0.1).unwrap();
    twin.trigger(second, go).unwrap();
    twin.stop_once(second, BASE, 0.1).unwrap();
    assert_same_future(crowd, twin);
}
