//! A `.jwc` that version 1 of the format really wrote, with every section but those of springs. It never changes.
//!
//! It is `everything()` as that then was, at a tolerance of 0.0005, with 8 bytes of padding. The story
//! beside it was told by the unpacked character.

use jointwise::crowd::{CharacterDescription, EventKind, Exposed};
use jointwise::glam::Vec3;
use jointwise::{Character, Crowd, Limit, Transform};
use jointwise_testkit::jwc;

use crate::figure::*;
use crate::packing::{TOLERANCE, steer};

const FILE: &[u8] = include_bytes!("../stored/jwc-1/everything.jwc");
const STORY: &str = include_str!("../stored/jwc-1/everything.txt");

/// Events, and at times the root, some joints before IK, and the morph weights.
fn story(character: &Character) -> String {
    let (mut crowd, mut lines) = (Crowd::new(character), Vec::new());
    let id = crowd.spawn(at(0.0, 0.0, 0.0)).unwrap();
    let numbers = |all: &[f32]| Vec::from_iter(all.iter().map(|it| format!("{it:.4}"))).join(" ");
    for step in 0..80 {
        steer(&mut crowd, id, step);
        crowd.animate(0.06).unwrap();
        for event in crowd.events() {
            let state = event.state.and_then(|state| character.state_name(state)).unwrap();
            let what = match event.kind {
                EventKind::Marker(name) => character.event_name(name).unwrap().into(),
                kind => format!("{kind:?}"),
            };
            lines.push(format!(
                "{step}: {what} in {state} {}",
                numbers(&[event.time, event.weight])
            ));
        }
        if step % 7 == 0 {
            let root = crowd.root(id).unwrap();
            lines.push(format!("{step}: root {}", numbers(&root.to_cols_array()[6..])));
            for name in ["left ankle", "right knee", "grip", "cape ü", "gauge"] {
                let place = position(&crowd, id, name).to_array();
                lines.push(format!("{step}: {name} {}", numbers(&place)));
            }
            lines.push(format!("{step}: morphs {}", numbers(crowd.all_morph_weights())));
        }
    }
    lines.join("\n") + "\n"
}

#[test]
fn it_plays_as_its_source_did() {
    let character = Character::from_bytes(FILE).unwrap();
    on_every_level(|| {
        let found = story(&character);
        assert_eq!(found.lines().count(), STORY.lines().count());
        for (found, expected) in found.lines().zip(STORY.lines()) {
            let is_alike = |(a, b): (&str, &str)| match (a.parse::<f32>(), b.parse::<f32>()) {
                (Ok(a), Ok(b)) => (a - b).abs() <= 3.0 * TOLERANCE,
                _ => a == b,
            };
            let [a, b] = [found, expected].map(|line| line.split(' '));
            assert!(
                a.clone().count() == b.clone().count() && a.zip(b).all(is_alike),
                "{found} is not {expected}"
            );
        }
    });
}

#[test]
fn what_the_story_does_not_show_is_there_too() {
    assert_eq!(jwc::sections(FILE).len(), 20);
    let kept = CharacterDescription::from_bytes(FILE).unwrap();
    let joints = kept.skins[0].joints().len();
    assert_eq!(kept.skins[0].inverse_binds(), Vec::from_iter((0..joints).map(inverse_bind)));
    let CharacterDescription { ik, limits, lods, boxes, exposed, morph_joints, .. } = &kept;
    let (reach, body) = (&ik[3].solver, &ik[4].solver);
    assert_eq!((reach.soft, reach.tolerance, reach.iterations), (0.05, Some(0.002), Some(7)));
    assert_eq!((reach.restarts, reach.seed, reach.stiffness[0].1), (1, u64::MAX - 5, 0.8));
    assert_eq!((ik[3].target.as_deref(), ik[3].pole.as_deref()), (Some("cape ü"), Some("gauge")));
    assert_eq!((&body.priorities[..], body.travel), (&[2.0, 0.5][..], Some(0.25)));
    assert_eq!((ik[1].solver.lock, ik[1].solver.lean), (0.1, Some(0.3)));
    let kinds = Vec::from_iter(ik.iter().map(|it| it.solver.kind));
    assert_eq!(format!("{kinds:?}"), "[TwoBone, Feet, Aim, Dls, FullBody]");
    assert_eq!(limits[0].1, Limit::hinge(Vec3::Y, -2.0, 0.1).unwrap());
    assert_eq!(limits[1].1, Limit::cone(Vec3::Y, 0.7, [-1.0, 0.9]).unwrap());
    assert_eq!((lods[1].every, lods[1].ik, &lods[1].without[0][..]), (4, false, "shoulder"));
    assert_eq!(boxes[0].1, [Vec3::splat(-0.1), Vec3::splat(0.2)]);
    assert_eq!(*exposed, Exposed::Named(vec!["grip".into(), "head".into()]));
    assert_eq!(morph_joints[..], [kept.rig.find("neck"), None, None]);
    // The bend, with its travel put back: from 0.8 m aside, 1 m along a chord at 0.4 radians.
    let (hips, mut basis) = (kept.rig.find("hips").unwrap(), Transform::IDENTITY);
    for track in kept.clips[3].tracks().iter().filter(|track| track.node() == hips) {
        track.apply(1.1, &mut basis);
    }
    assert_near(basis.location, Vec3::new(0.8 + 0.4f32.sin(), 0.92, 0.4f32.cos()), TOLERANCE);
}
