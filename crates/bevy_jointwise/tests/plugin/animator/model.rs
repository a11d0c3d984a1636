//! What an animator does to its entities: binding, root motion and morph weights.

use std::f32::consts::{FRAC_PI_2, PI};

use bevy_jointwise::ToBevy;
use bevy_math::{Quat, Vec3};
use bevy_mesh::morph::MorphWeights;
use jointwise::clip::{Curve, Interpolation::Linear};
use jointwise::crowd::{RootMotionMode, StateDescription};
use jointwise::{Clip, Rig, Track, glam};

use super::*;
use crate::common::{app, assert_near, assert_refused, assert_same};

/// A body that goes round a quarter of a circle of 1 m in a second, turning left.
fn circler(mode: RootMotionMode) -> CharacterDescription {
    let mut rig = Rig::new();
    let body = rig.add("body", None, jointwise::Transform::IDENTITY).unwrap();
    let times = Vec::from_iter((0..=60).map(|key| key as f32 / 60.0));
    let turns = Vec::from_iter(times.iter().map(|it| glam::Quat::from_rotation_y(it * FRAC_PI_2)));
    let path = Vec::from_iter(turns.iter().map(|&turn| glam::Vec3::X - turn * glam::Vec3::X));
    let tracks = [
        Track::location(body, Linear, &times, &path),
        Track::rotation(body, Linear, &times, &turns),
    ];
    let clip = Clip::new("circle", tracks.map(Result::unwrap).into()).unwrap();
    let mut description = CharacterDescription::new(rig, vec![clip]);
    description.states.push(StateDescription::clip("circle", "circle"));
    description.root_motion = mode;
    description
}

#[test]
fn root_motion_moves_the_entity_however_it_and_its_model_are_placed() {
    let turned = Transform::from_xyz(0.3, 0.0, 0.1).with_rotation(Quat::from_rotation_y(PI));
    let placements = [
        (Transform::IDENTITY, Transform::IDENTITY),
        (Transform::from_xyz(5.0, 1.0, 0.0).with_scale(Vec3::new(-2.0, 2.0, 2.0)), turned),
        (turned, turned.with_scale(Vec3::splat(0.5))),
    ];
    for mode in [RootMotionMode::Move, RootMotionMode::Report] {
        for (outer, inner) in placements {
            let mut app = app();
            let character = add(&mut app, circler(mode));
            let root = app.spawn((outer, Animator::new(character)));
            let scene = app.spawn((inner, ChildOf(root)));
            let body = app.spawn((Name::new("body"), Transform::IDENTITY, ChildOf(scene)));
            let mut reported = outer.compute_affine();
            for _ in 0..120 {
                app.update();
                reported *= animator(&mut app, root).travel().compute_affine();
            }
            let half = Transform::from_xyz(2.0, 0.0, 0.0).with_rotation(Quat::from_rotation_y(PI));
            let expected = outer.compute_affine() * inner.compute_affine() * half.compute_affine();
            assert_same(reported * inner.compute_affine(), expected);
            match mode {
                RootMotionMode::Move => assert_same(app.global(body), expected),
                _ => assert_eq!(*app.edit(root), outer),
            }
        }
    }
}

#[test]
fn without_a_model_it_runs_all_the_same() {
    let mut app = app();
    let character = add(&mut app, circler(RootMotionMode::Move));
    let root = app.spawn(Animator::new(character));
    app.frames(60);
    assert_near(app.position(root), Vec3::new(1.0, 0.0, 1.0), 1e-4);
    assert_eq!(app.refusals(), []);

    Figure::spawn_under(&mut app, root);
    app.update();
    assert_refused(&mut app, root, "is not its character's");
}

#[test]
fn nodes_with_one_name_or_none_find_their_entities() {
    let (mut app, mut rig, mut tracks) = (app(), Rig::new(), Vec::new());
    let top = rig.add("node0", None, jointwise::Transform::IDENTITY).unwrap();
    let root = app.spawn(Transform::IDENTITY);
    let holder = app.spawn((Name::new("GltfNode0"), Transform::IDENTITY, ChildOf(root)));
    let names = [("wheel", "wheel"), ("wheel#2", "wheel"), ("node3", "GltfNode3")];
    let place = |index: usize| jointwise::Transform::from_location(glam::Vec3::X * index as f32);
    for (index, (name, _)) in names.into_iter().enumerate() {
        let node = rig.add(name, Some(top), place(index)).unwrap();
        tracks
            .push(Track::location(node, Linear, &[0.0], &[glam::Vec3::Y * index as f32]).unwrap());
    }
    let entities = [2, 1, 0].map(|index| {
        (index, app.spawn((Name::new(names[index].1), place(index).to_bevy(), ChildOf(holder))))
    });
    let mut description = CharacterDescription::new(rig, vec![Clip::new("up", tracks).unwrap()]);
    description.states.push(StateDescription::clip("up", "up"));
    let character = add(&mut app, description);
    app.insert(root, Animator::new(character));
    app.update();
    for (index, entity) in entities {
        assert_eq!(app.position(entity), Vec3::Y * index as f32);
    }
}

#[test]
fn morph_weights_that_a_clip_animates_are_set_and_the_others_are_the_games() {
    let (mut app, mut rig) = (app(), Rig::new());
    let [hat, face] = ["hat", "face"].map(|it| rig.add(it, None, Default::default()).unwrap());
    let smile = Curve::new(Linear, 1, [0.0, 1.0], [0.0, 1.0]).unwrap();
    let clip = Clip::new("smile", Vec::new()).unwrap().with_morphs(face, 1, smile).unwrap();
    let mut description = CharacterDescription::new(rig, vec![clip]);
    description.morphs = vec![(hat, vec![0.0]), (face, vec![0.0; 3])];
    description.states.push(StateDescription::clip("smile", "smile"));
    let character = add(&mut app, description);
    let root = app.spawn(Animator::new(character));
    let weights = MorphWeights::new(vec![0.7; 3], None).unwrap();
    let face = app.spawn((Name::new("face"), Transform::IDENTITY, weights, ChildOf(root)));
    app.frames(15);
    let weights = app.world().get::<MorphWeights>(face).unwrap().weights();
    assert_near(Vec3::from_slice(weights), Vec3::new(0.7, 0.25, 0.7), 1e-5);
}
