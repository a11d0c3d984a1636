//! Character files through the asset server: waiting, failing and reloading.

use bevy_asset::{AssetLoadError, LoadState};
use bevy_jointwise::Batches;
use bevy_math::Vec3;
use bevy_world_serialization::{WorldAsset, WorldAssetRoot};
use jointwise::crowd::StateDescription;

use super::*;
use crate::common::{assert_near, assert_refused};
use crate::copies::app_and_scene;
use crate::figure::MODEL;

fn failure(app: &App, handle: &Handle<CharacterAsset>) -> Option<jointwise_scene::Error> {
    let LoadState::Failed(error) = app.world().resource::<AssetServer>().load_state(handle) else {
        return None;
    };
    let AssetLoadError::AssetLoaderError(error) = &*error else { panic!("{error}") };
    error.error().downcast_ref().cloned()
}

/// Saves a file, and runs frames in which `root` is paused until its character has been replaced.
fn reload(app: &mut App, folder: &Folder, root: Entity, path: &str, bytes: impl Into<Vec<u8>>) {
    let handle = animator(app, root).character().clone();
    let present = |app: &App| {
        app.world().resource::<Assets<CharacterAsset>>().get(&handle).map(|it| it.0.clone())
    };
    let old = present(app).unwrap();
    animator(app, root).speed = 0.0;
    folder.save(path, bytes);
    wait_until(app, |app| !std::ptr::eq(present(app).unwrap().rig(), old.rig()));
    app.frames(2);
    animator(app, root).speed = 1.0;
}

#[test]
fn calls_before_the_character_and_the_scene_have_loaded_are_kept() {
    let (mut app, model) = app_and_scene();
    let scene = app.world().resource::<Assets<WorldAsset>>().reserve_handle();
    let character = app.world().resource::<Assets<CharacterAsset>>().reserve_handle();
    let (mut early, prop) = (Animator::new(character.clone()), app.spawn(Transform::IDENTITY));
    early.go_to("run", 0.0);
    early.skip(5.0 * FRAME);
    early.attach(prop, "Head");
    let root = app.spawn((WorldAssetRoot(scene.clone()), early));
    app.frames(20);

    let mut description = MODEL.describe().unwrap();
    description.states =
        vec![StateDescription::clip("idle", "Idle"), StateDescription::clip("run", "Run")];
    let made = Character::new(description).unwrap().into();
    app.world_mut().resource_mut::<Assets<CharacterAsset>>().insert(&character, made).unwrap();
    app.frames(20);
    assert_eq!(animator(&mut app, root).state(), None);

    app.world_mut().resource_mut::<Assets<WorldAsset>>().insert(&scene, model).unwrap();
    wait_until(&mut app, |app| app.world().resource::<Batches>().crowds == 1);
    let figure = Figure::find_under(&app, root);
    assert_plays(&app, &figure, "Run", 6);
    assert_near(app.position(prop), app.position(figure.joint("Head")), 1e-5);
    assert_eq!(app.refusals(), []);
}

#[test]
fn it_waits_for_a_scene_on_a_child_but_not_for_that_of_a_prop() {
    let (mut app, model) = app_and_scene();
    let [scene, never] =
        [(); 2].map(|()| app.world().resource::<Assets<WorldAsset>>().reserve_handle());
    let mut description = MODEL.describe().unwrap();
    description.states.push(StateDescription::clip("run", "Run"));
    let (mut early, prop) =
        (Animator::new(add(&mut app, description)), app.spawn(WorldAssetRoot(never)));
    early.attach(prop, "Head");
    let root = app.spawn(early);
    app.spawn((WorldAssetRoot(scene.clone()), ChildOf(root)));
    app.frames(20);
    assert_eq!(app.refusals(), []);

    app.world_mut().resource_mut::<Assets<WorldAsset>>().insert(&scene, model).unwrap();
    wait_until(&mut app, |app| app.world().resource::<Batches>().crowds == 1);
    app.frames(5);
    let figure = Figure::find_under(&app, root);
    assert_plays(&app, &figure, "Run", 6);
    assert_near(app.position(prop), app.position(figure.joint("Head")), 1e-5);
}

#[test]
fn an_error_keeps_its_file_and_line_and_a_mended_file_starts_the_animator() {
    let cases = [
        ("clip = \"Idle\"", "clip = \"Idel\"", 7, "`Idle`"),
        ("../models/figure", "../models/gone", 2, "gone.glb"),
        ("../models/figure", "../../figure", 2, "outside the folder of assets"),
    ];
    for (good, bad, line, words) in cases {
        let (mut app, folder, guard) = app_loading(&GUARD.replace(good, bad));
        let figure = spawn(&mut app, &guard);
        animator(&mut app, figure.root).trigger("greet");
        wait_until(&mut app, |app| failure(app, &guard).is_some());
        assert_eq!(failure(&app, &guard).unwrap().scene_line(), Some(line));
        assert_refused(&mut app, figure.root, words);
        app.frames(3);
        assert_eq!(app.refusals(), []);

        folder.save(GUARD_PATH, GUARD);
        wait_until(&mut app, |app| app.world().resource::<Batches>().crowds == 1);
        assert_plays(&app, &figure, "Wave", 1);
    }
}

#[test]
fn a_packed_character_is_refused_while_it_is_cut_and_then_plays() {
    let mut description = MODEL.describe().unwrap();
    description.states.push(StateDescription::clip("run", "Run"));
    let bytes = description.pack(Some(1e-6)).unwrap().bytes;
    let (mut app, folder) = app_with_files();
    folder.files.insert_asset("guard.jwc".as_ref(), bytes[..100].to_vec());
    let guard = app.world().resource::<AssetServer>().load("guard.jwc");
    let figure = spawn(&mut app, &guard);
    wait_until(&mut app, |app| {
        app.world().resource::<AssetServer>().load_state(&guard).is_failed()
    });
    assert_refused(&mut app, figure.root, "cut short");

    folder.save("guard.jwc", bytes);
    wait_until(&mut app, |app| app.world().resource::<Batches>().crowds == 1);
    app.frames(5);
    assert_plays(&app, &figure, "Run", 6);
}

#[test]
fn states_parameters_times_and_props_go_on_through_a_reload() {
    let (mut app, folder, guard) = app_with(GUARD);
    let (figure, prop) = (walker(&mut app, &guard), app.spawn(Transform::IDENTITY));
    animator(&mut app, figure.root).attach(prop, "grip");
    let edited = GUARD
        .replace("state = [", "state = [{ name = \"run\", clip = \"Run\" },")
        .replace("from = \"idle\", to = \"walk\"", "from = \"greet\", to = \"run\"")
        .replace("{ speed", "{ fear = 3, speed")
        .replace("\"LeftHand\", location = [0, -0.1, 0]", "\"Head\", location = [0, 0.3, 0]");
    reload(&mut app, &folder, figure.root, GUARD_PATH, edited);
    app.frames(5);
    assert_plays(&app, &figure, "Walk", 15);
    assert_eq!(animator(&mut app, figure.root).parameter("fear"), Some(3.0));
    let hat = app.global(figure.joint("Head")).transform_point3(Vec3::Y * 0.3);
    assert_near(app.position(prop), hat, 1e-5);

    animator(&mut app, figure.root).go_to("greet", 0.0);
    app.frames(3);
    assert_eq!(animator(&mut app, figure.root).state(), Some("run"));
    assert_eq!((app.world().resource::<Batches>().crowds, app.refusals()), (1, vec![]));
}

#[test]
fn a_changed_model_reloads_its_character() {
    let (mut app, folder, guard) = app_with(GUARD);
    let figure = walker(&mut app, &guard);
    // Two clips trade names.
    let mut bytes = std::fs::read(PATH).unwrap();
    let find = |name: &[u8]| bytes.windows(name.len()).position(|it| it == name).unwrap();
    let (walk, wave) = (find(b"\"Walk\""), find(b"\"Wave\""));
    (0..6).for_each(|at| bytes.swap(walk + at, wave + at));
    reload(&mut app, &folder, figure.root, "models/figure.glb", bytes);
    animator(&mut app, figure.root).go_to("greet", 0.0);
    app.frames(7);
    assert_plays(&app, &figure, "Walk", 7);
}

#[test]
fn a_failed_reload_leaves_the_old_character_running() {
    let (mut app, folder, guard) = app_with(GUARD);
    let figure = walker(&mut app, &guard);
    animator(&mut app, figure.root).speed = 0.0;
    folder.save(GUARD_PATH, "model = ");
    wait_until(&mut app, |app| failure(app, &guard).is_some());
    animator(&mut app, figure.root).speed = 1.0;
    let newcomer = spawn(&mut app, &guard);
    app.frames(4);
    assert_plays(&app, &figure, "Walk", 14);
    assert_plays(&app, &newcomer, "Idle", 4);
    assert_eq!(app.refusals(), []);
}
