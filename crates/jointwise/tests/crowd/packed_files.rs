//! A `.jwc` that is not as it was written is refused, or plays without harm.

use jointwise::crowd::{CharacterDescription, LayerDescription};
use jointwise::glam::Vec3;
use jointwise::{Character, Crowd, Error, FileFault, Goal, Layer, Transform};
use jointwise_testkit::{Random, jwc};

use crate::figure::*;
use crate::packing::{TOLERANCE, everything};

fn file() -> Vec<u8> {
    everything().pack(Some(TOLERANCE)).unwrap().bytes
}

#[track_caller]
fn assert_fault(bytes: &[u8], expected: FileFault, words: &str) {
    let error = Character::from_bytes(bytes).expect_err("it is refused");
    assert!(matches!(error, Error::BadFile { fault, .. } if fault == expected), "{error}");
    assert!(error.to_string().contains(words), "{error}");
    assert_eq!(CharacterDescription::from_bytes(bytes).unwrap_err(), error);
}

#[test]
fn the_envelope_is_as_the_manual_states_it() {
    let file = file();
    assert_eq!(jwc::crc32(b"123456789"), 0xCBF4_3926);
    assert_eq!(jwc::join(&jwc::sections(&file)), file);
}

#[test]
fn every_cut_and_every_changed_byte_is_told_for_what_it_is() {
    let file = file();
    for length in 1..file.len() {
        assert_fault(&file[..length], FileFault::Cut, "cut short");
    }
    for at in 0..file.len() {
        let mut changed = file.clone();
        changed[at] ^= 2 << (at % 7);
        match at {
            1..4 => assert_fault(&changed, FileFault::Foreign, "not a packed character"),
            8..12 => assert_fault(&changed, FileFault::Newer, "newer"),
            _ => assert_fault(&changed, FileFault::Damaged, "damaged"),
        }
    }
    assert_fault(&[&file[..], b"\n"].concat(), FileFault::Damaged, "should hold");
    assert_fault(&[&file[..4], &file[5..]].concat(), FileFault::Damaged, "for text");
    assert_fault(b"", FileFault::Foreign, "empty");
    assert_fault(b"glTF\x02\0\0\0", FileFault::Foreign, "a glTF model");
}

#[test]
fn sections_may_come_in_any_order_but_none_is_passed_over() {
    let mut sections = jwc::sections(&file());
    sections.reverse();
    assert_eq!(Character::from_bytes(&jwc::join(&sections)).unwrap().clips().len(), 6);
    let with = |more| jwc::join(&[&sections[..], &[more]].concat());
    assert_fault(&with((*b"SPR\x1b", vec![0])), FileFault::Newer, r"a section `SPR\x1b`");
    assert_fault(&with(sections[0].clone()), FileFault::Damaged, "two sections");
    for tag in [b"NODE", b"CLIP", b"GAIT", b"PARM"] {
        let others = Vec::from_iter(sections.iter().filter(|it| it.0 != *tag).cloned());
        assert_fault(&jwc::join(&others), FileFault::Damaged, "");
    }
}

#[test]
fn a_false_count_is_refused_before_it_is_believed() {
    let sections = jwc::sections(&file());
    for index in 0..sections.len() {
        let mut false_ones = sections.clone();
        false_ones[index].1 = vec![0xff, 0xff, 0xff, 0xff, 0x07];
        let file = jwc::join(&false_ones);
        let memory = allocation_counter::measure(|| assert_fault(&file, FileFault::Damaged, ""));
        assert!(memory.bytes_max < 1 << 20);
    }
}

#[test]
fn a_small_file_cannot_ask_for_much_memory_and_packing_writes_none_that_does() {
    let mut figure = bare();
    // Each layer may come to hold something for each node.
    figure.layers = Vec::from_iter((0..1000).map(|it| LayerDescription::new(&it.to_string())));
    for _ in 0..5000 {
        figure.rig.add("", None, Transform::IDENTITY).unwrap();
    }
    let mut sections = jwc::sections(&figure.pack(None).unwrap().bytes);
    assert!(Character::from_bytes(&jwc::join(&sections)).is_ok());
    sections.retain(|it| it.0 != *b"FILL");
    let error = Character::from_bytes(&jwc::join(&sections)).unwrap_err();
    assert!(matches!(error, Error::TooMany { limit: 1024, .. }), "{error}");
}

/// Runs its states, and then each of its clips, with goals for all its solvers.
fn play(character: &Character) {
    let mut crowd = Crowd::new(character);
    let id = crowd.spawn(at(1.0, 0.0, 0.0)).unwrap();
    for effector in ["arm", "gaze", "body"].into_iter().flat_map(|it| character.effectors(it)) {
        // It may have become a foot, which takes no goal.
        _ = crowd.set_goal(id, effector, Goal::at(Vec3::ONE));
    }
    for step in 0..6 + character.clips().len() {
        for parameter in character.parameters() {
            crowd.set_parameter(id, parameter, 0.6 * step as f32).unwrap();
        }
        if let Some(clip) = step.checked_sub(6) {
            crowd.play(id, BASE, Layer::new(clip, 0.0).looping()).unwrap();
        }
        crowd.update([0.3, 0.02, 70.0][step % 3]).unwrap();
        let (skin, morphs) = (crowd.skin_matrices(id).unwrap(), crowd.all_morph_weights());
        assert!(skin.as_flattened().iter().chain(morphs).all(|number| number.is_finite()));
    }
}

#[test]
fn damage_behind_a_right_checksum_is_refused_or_harmless() {
    let (file, mut played) = (file(), 0);
    for seed in 0..1000 {
        let damaged = jwc::damaged(&file, &mut Random::new(seed));
        let outcome = std::panic::catch_unwind(|| {
            _ = CharacterDescription::from_bytes(&damaged);
            Character::from_bytes(&damaged).map(|character| play(&character))
        });
        played += usize::from(outcome.unwrap_or_else(|_| panic!("seed {seed}")).is_ok());
    }
    assert!((100..900).contains(&played), "{played}");
}
