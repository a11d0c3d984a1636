//! `Animator`: a character file that runs on a model's entities.

mod calls;
mod company;
mod ground;
mod loading;
mod model;
mod springs;
mod steering;

use bevy_app::App;
use bevy_asset::{AssetServer, Assets, Handle};
use bevy_ecs::prelude::*;
use bevy_jointwise::{Animator, CharacterAsset};
use bevy_transform::prelude::*;
use jointwise::Character;
use jointwise::crowd::CharacterDescription;

use crate::common::{FRAME, Inspect};
use crate::figure::{Figure, PATH, clip_index};
use crate::files::{Folder, app_with_files, wait_until};

/// It cuts from state to state, so that its pose is always one clip's.
const GUARD: &str = r#"version = 1
model = "../models/figure.glb"
parameters = { speed = 0.25 }
triggers = ["greet"]
clip = [{ name = "Walk", events = { step = [0.26, 0.76] }, curves = { effort = [[0, 0], [1, 2]] } }]
state = [
    { name = "idle", clip = "Idle" },
    { name = "walk", clip = "Walk" },
    { name = "greet", clip = "Wave", loop = false },
]
transition = [
    { from = "idle", to = "walk", when = "speed > 1", duration = 0 },
    { to = "greet", when = "greet", duration = 0 },
]
ik = [
    { name = "feet", root = "Hips", tips = ["LeftFoot", "RightFoot"] },
    { name = "reach", root = "RightArm", tip = "RightHand" },
]
node = [{ name = "grip", parent = "LeftHand", location = [0, -0.1, 0] }]
"#;
const GUARD_PATH: &str = "people/guard.character.toml";

/// An app whose assets are the figure and `text`, which it has begun to load.
fn app_loading(text: &str) -> (App, Folder, Handle<CharacterAsset>) {
    let (app, folder) = app_with_files();
    folder.files.insert_asset("models/figure.glb".as_ref(), std::fs::read(PATH).unwrap());
    folder.files.insert_asset_text(GUARD_PATH.as_ref(), text);
    let handle = app.world().resource::<AssetServer>().load(GUARD_PATH);
    (app, folder, handle)
}

fn app_with(text: &str) -> (App, Folder, Handle<CharacterAsset>) {
    let (mut app, folder, handle) = app_loading(text);
    wait_until(&mut app, |app| {
        let state = app.world().resource::<AssetServer>().load_state(&handle);
        assert!(!state.is_failed(), "{state:?}");
        state.is_loaded()
    });
    (app, folder, handle)
}

fn add(app: &mut App, description: CharacterDescription) -> Handle<CharacterAsset> {
    let mut assets = app.world_mut().resource_mut::<Assets<CharacterAsset>>();
    assets.add(Character::new(description).unwrap())
}

fn spawn(app: &mut App, handle: &Handle<CharacterAsset>) -> Figure {
    let figure = Figure::spawn(app, Transform::from_xyz(2.0, 0.0, 1.0));
    app.insert(figure.root, Animator::new(handle.clone()));
    figure
}

/// A guard that has walked for ten frames.
fn walker(app: &mut App, handle: &Handle<CharacterAsset>) -> Figure {
    let figure = spawn(app, handle);
    animator(app, figure.root).set_parameter("speed", 2.0);
    app.frames(10);
    figure
}

fn animator(app: &mut App, entity: Entity) -> Mut<'_, Animator> {
    app.world_mut().get_mut(entity).unwrap()
}

#[track_caller]
fn assert_plays(app: &App, figure: &Figure, clip: &str, frames: usize) {
    figure.assert_plays(app, clip_index(clip), frames as f32 * FRAME);
}
