//! Which joints a crowd's clips move, and clips that cannot be played.

use std::path::Path;

use bevy_animation::prelude::*;
use bevy_animation::{AnimatedBy, AnimationTargetId, animated_field};
use bevy_app::App;
use bevy_asset::{Assets, Handle};
use bevy_ecs::prelude::*;
use bevy_jointwise::{Batches, CrowdMember, CrowdPlayback, IkGoal, Layer};
use bevy_math::Vec3;
use bevy_transform::prelude::*;
use bevy_world_serialization::{WorldAsset, WorldAssetRoot};

use crate::common::{FRAME, Inspect, app, assert_near, assert_refused, assert_same, stretched};
use crate::copies::app_and_scene;
use crate::crowd::crowd;
use crate::figure::{Figure, bevy_clip, clip_index, load_clips};
use crate::files::{app_with_files, load, wait_for, wait_until};

/// As Bevy's loader leaves a model that has no clips.
fn strip_targets(app: &mut App, figure: &Figure) {
    for &node in &figure.nodes {
        app.world_mut().entity_mut(node).remove::<(AnimationTargetId, AnimatedBy)>();
    }
}

/// A clip of some other model.
fn foreign_clip(app: &mut App) -> Handle<AnimationClip> {
    let keys = AnimatableKeyframeCurve::new([(0.0, Vec3::ZERO), (1.0, Vec3::X)]).unwrap();
    let curve = AnimatableCurve::new(animated_field!(Transform::translation), keys);
    let mut clip = AnimationClip::default();
    clip.add_curve_to_target(AnimationTargetId::from_iter(["Fox", "Tail"]), curve);
    app.world_mut().resource_mut::<Assets<AnimationClip>>().add(clip)
}

fn paused(clip: usize, time: f32) -> CrowdPlayback {
    let mut playback = CrowdPlayback::new(Layer::new(clip, time));
    playback.speed = 0.0;
    playback
}

#[test]
fn a_model_without_clips_of_its_own_plays_by_name_path() {
    let (mut app, run) = (app(), clip_index("Run"));
    let member = CrowdMember::new(load_clips(&mut app));
    let figures = [Transform::IDENTITY, stretched()].map(|place| Figure::spawn(&mut app, place));
    for figure in &figures {
        strip_targets(&mut app, figure);
        let playback = CrowdPlayback::new(Layer::new(run, 0.0));
        app.insert(figure.root, (Name::new("Not in the path"), member.clone(), playback));
    }
    // A joint's name at another place in the tree is no joint.
    let decoy = (Name::new("Head"), Transform::IDENTITY, ChildOf(figures[0].joint("LeftHand")));
    let decoy = app.spawn(decoy);
    app.frames(9);
    for figure in &figures {
        figure.assert_plays(&app, run, 9.0 * FRAME);
    }
    assert_same(app.global(decoy), app.global(figures[0].joint("LeftHand")));
    assert_eq!((app.world().resource::<Batches>().crowds, app.refusals()), (1, vec![]));

    let step = Vec3::new(0.1, 0.35, 0.2);
    app.insert(figures[0].joint("LeftFoot"), IkGoal::two_bone(step));
    app.update();
    assert_near(app.position(figures[0].joint("LeftFoot")), step, 1e-4);
}

#[test]
fn a_model_is_bound_by_name_path_beside_or_above_entities_that_have_ids() {
    let (mut app, run) = (app(), clip_index("Run"));
    let clips = [load_clips(&mut app).swap_remove(run), foreign_clip(&mut app)];
    let [owner, carrier, rider] = [0; 3].map(|_| Figure::spawn(&mut app, Transform::IDENTITY));
    let tail = (Transform::IDENTITY, AnimationTargetId::from_iter(["Fox", "Tail"]));
    app.spawn((tail, ChildOf(owner.root)));
    app.insert(owner.root, CrowdMember::new(clips.clone()));
    app.insert(rider.root, ChildOf(carrier.joint("Head")));
    app.insert(carrier.root, CrowdMember::new([clips[0].clone()]));
    for figure in [&owner, &carrier] {
        strip_targets(&mut app, figure);
    }
    app.frames(9);
    for figure in [&owner, &carrier] {
        figure.assert_plays(&app, run, 9.0 * FRAME);
    }
    assert_eq!(app.refusals(), []);
}

#[test]
fn a_prop_with_the_path_of_a_joint_is_none() {
    let mut app = app();
    let figures = crowd(&mut app, 3);
    strip_targets(&mut app, &figures[1]);
    strip_targets(&mut app, &figures[2]);
    let props = [figures[0].root, figures[1].joint("LeftHand")].map(|parent| {
        (app.spawn((Name::new("Hips"), Transform::IDENTITY, ChildOf(parent))), parent)
    });
    app.frames(3);
    for (prop, parent) in props {
        assert_same(app.global(prop), app.global(parent));
    }
    assert_eq!(app.world().resource::<Batches>().crowds, 2);
}

#[cfg(feature = "physics")]
#[test]
fn joints_that_are_bound_by_name_path_fall_as_a_ragdoll_or_a_body() {
    use bevy_jointwise::{Ragdoll, RigidBody};

    let mut app = app();
    let figures = crowd(&mut app, 2);
    for figure in &figures {
        strip_targets(&mut app, figure);
        app.insert(figure.root, paused(0, 0.0));
    }
    app.update();
    let falling = [figures[0].joint("Hips"), figures[1].joint("Head")];
    let heights = falling.map(|joint| app.position(joint).y);
    app.insert(figures[0].root, Ragdoll::new(70.0).activated());
    app.update();
    app.insert(falling[1], RigidBody(crate::bodies::ball()));
    app.frames(60);
    for (joint, height) in falling.into_iter().zip(heights) {
        let fallen = height - app.position(joint).y;
        assert!((fallen - 4.905).abs() < 0.05, "it fell by {fallen}");
    }
    assert_eq!(app.refusals(), []);
}

#[test]
fn a_clip_that_was_removed_is_refused_and_plays_once_it_is_back() {
    let (mut app, walk, wave) = (app(), clip_index("Walk"), clip_index("Wave"));
    let (clips, figure) = (load_clips(&mut app), Figure::spawn(&mut app, Transform::IDENTITY));
    app.insert(figure.root, CrowdMember::new(clips.clone()));
    app.update();
    app.world_mut().resource_mut::<Assets<AnimationClip>>().remove(&clips[wave]);
    app.frames(2);
    app.spawn((Transform::IDENTITY, ChildOf(figure.joint("Head"))));
    app.insert(figure.root, paused(walk, 0.25));
    app.update();
    assert_refused(&mut app, figure.root, "removed from the assets");
    figure.assert_plays(&app, walk, 0.25);

    let mut assets = app.world_mut().resource_mut::<Assets<AnimationClip>>();
    assets.insert(&clips[wave], bevy_clip(wave)).unwrap();
    app.insert(figure.root, paused(wave, 0.5));
    app.frames(2);
    figure.assert_plays(&app, wave, 0.5);
}

#[test]
fn a_clip_that_matches_no_joint_is_refused_once_and_the_others_play() {
    let (mut app, walk) = (app(), clip_index("Walk"));
    let clips = [load_clips(&mut app).swap_remove(walk), foreign_clip(&mut app)];
    let figure = Figure::spawn(&mut app, Transform::IDENTITY);
    app.insert(figure.root, CrowdMember::new(clips));
    app.update();
    assert_refused(&mut app, figure.root, "clip 1 animates no entity");
    app.frames(2);
    figure.assert_plays(&app, walk, 3.0 * FRAME);
    assert_eq!(app.refusals(), []);
}

#[test]
fn a_model_that_no_clip_matches_is_refused_when_it_arrives() {
    for has_targets in [true, false] {
        let mut app = app();
        let member = CrowdMember::new([foreign_clip(&mut app)]);
        let root = app.spawn((Transform::IDENTITY, member));
        app.spawn((Name::new("Label"), Transform::IDENTITY, ChildOf(root)));
        app.frames(2);
        assert_eq!(app.refusals(), []);
        let figure = Figure::spawn_under(&mut app, root);
        if !has_targets {
            strip_targets(&mut app, &figure);
        }
        app.update();
        assert_refused(&mut app, root, "clip 0 animates no entity");
    }
}

#[test]
fn a_prop_that_is_there_before_the_scene_is_not_taken_for_it() {
    let ((mut app, model), walk) = (app_and_scene(), clip_index("Walk"));
    let clips = [load_clips(&mut app).swap_remove(walk), foreign_clip(&mut app)];
    let scene = app.world().resource::<Assets<WorldAsset>>().reserve_handle();
    let root = app.spawn((WorldAssetRoot(scene.clone()), CrowdMember::new(clips), paused(0, 0.25)));
    let sword = app.spawn((Name::new("Sword"), Transform::IDENTITY, ChildOf(root)));
    app.spawn((Name::new("Blade"), Transform::IDENTITY, ChildOf(sword)));
    app.frames(2);
    assert_eq!(app.refusals(), []);

    let mut assets = app.world_mut().resource_mut::<Assets<WorldAsset>>();
    assets.insert(&scene, model).unwrap();
    app.frames(2);
    assert_refused(&mut app, root, "clip 1 animates no entity");
    Figure::find_under(&app, root).assert_plays(&app, walk, 0.25);
}

#[test]
fn a_clip_that_fails_to_load_is_refused_with_its_cause_and_the_others_play() {
    let cases = [
        ("missing.clips#Walk", "missing.clips"),
        ("damaged.clips#Walk", "it is damaged"),
        ("figure.clips#Swim", "labeled asset 'Swim'"),
        ("figure.clips", "figure.clips"),
    ];
    for (path, cause) in cases {
        let (mut app, folder) = app_with_files();
        folder.files.insert_asset(Path::new("damaged.clips"), vec![0xff]);
        let good = load(&app, "figure.clips#Run");
        wait_for(&mut app, &good);
        let figure = Figure::spawn(&mut app, Transform::IDENTITY);
        let member = CrowdMember::new([good, load(&app, path)]);
        app.insert(figure.root, (member, paused(0, 0.25)));
        wait_until(&mut app, |app| app.world().resource::<Batches>().crowds == 1);
        let refusals = app.refusals();
        let [(entity, reason)] = &refusals[..] else { panic!("{path}: {refusals:?}") };
        assert_eq!(*entity, figure.root);
        assert!(reason.starts_with("clip 1 did not load") && reason.contains(cause), "{reason}");
        figure.assert_plays(&app, clip_index("Run"), 0.25);

        app.insert(figure.root, paused(1, 0.25));
        let resting = Figure::spawn(&mut app, Transform::IDENTITY);
        app.update();
        assert_same(app.global(figure.joint("LeftHand")), app.global(resting.joint("LeftHand")));
        assert_eq!(app.refusals(), []);
    }
}

#[test]
fn a_failed_clip_is_refused_without_a_model_and_plays_once_it_is_loaded_again() {
    let (mut app, folder) = app_with_files();
    let clip = load(&app, "late.clips#Wave");
    wait_for(&mut app, &clip);
    let root = app.spawn((Transform::IDENTITY, CrowdMember::new([clip.clone()]), paused(0, 0.5)));
    app.update();
    assert_refused(&mut app, root, "clip 0 did not load");

    let figure = Figure::spawn_under(&mut app, root);
    app.update();
    folder.files.insert_asset_text(Path::new("late.clips"), "Wave");
    assert_eq!(load(&app, "late.clips#Wave"), clip);
    wait_until(&mut app, |app| app.world().resource::<Batches>().crowds == 1);
    figure.assert_plays(&app, clip_index("Wave"), 0.5);
}
