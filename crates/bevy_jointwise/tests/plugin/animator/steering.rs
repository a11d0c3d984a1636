//! The example's hero, under simulated key presses.

#[path = "../../../../../examples/bevy/src/hero.rs"]
mod hero;

use bevy_app::Update;
use bevy_input::ButtonInput;
use bevy_input::keyboard::KeyCode::{self, *};
use bevy_jointwise::AnimatorMessage;
use bevy_math::Vec3;

use super::*;
use crate::common::{assert_near, messages};

/// Holds `keys` for `frames`, and gives the names of the clips' events.
fn hold(app: &mut App, keys: &[KeyCode], frames: usize) -> Vec<String> {
    let mut input = ButtonInput::default();
    keys.iter().for_each(|&key| input.press(key));
    app.insert_resource(input);
    let mut all = messages::<AnimatorMessage>(app, 1);
    app.world_mut().resource_mut::<ButtonInput<KeyCode>>().clear();
    all.extend(messages(app, frames - 1));
    all.into_iter().filter(|it| it.is_marker(&it.name) && it.leads).map(|it| it.name).collect()
}

#[test]
fn the_keyboard_walks_runs_turns_attacks_and_waves() {
    let file = include_str!("../../../../../examples/hero.character.toml");
    let (mut app, _, character) = app_with(&file.replace("\"models/", "\"../models/"));
    let figure = spawn(&mut app, &character);
    app.insert(figure.root, hero::Hero);
    app.add_systems(Update, hero::steer);
    // Once it is up to speed.
    let one_second = |app: &mut App, keys: &[KeyCode]| {
        hold(app, keys, 60);
        let start = app.position(figure.root);
        let events = hold(app, keys, 60);
        (app.position(figure.root) - start, events)
    };
    let (walked, events) = one_second(&mut app, &[KeyW]);
    assert_near(walked, Vec3::Z * 1.2, 0.03);
    assert_eq!(events, ["step", "step"]);
    assert_near(one_second(&mut app, &[KeyW, ShiftLeft]).0, Vec3::Z * 3.0, 0.1);

    hold(&mut app, &[KeyW, KeyA], 30);
    let (sin, cos) = 1.5_f32.sin_cos();
    assert_near(one_second(&mut app, &[KeyW]).0, Vec3::new(sin, 0.0, cos) * 1.2, 0.03);

    // It sways as it stands, and is back after the four seconds of that clip.
    hold(&mut app, &[], 60);
    let stopped = app.position(figure.root);
    hold(&mut app, &[], 240);
    assert_near(app.position(figure.root), stopped, 1e-3);

    assert_eq!(hold(&mut app, &[Space], 120), ["hit"]);
    assert_eq!(animator(&mut app, figure.root).state(), Some("move"));
    hold(&mut app, &[KeyE], 50);
    assert!(app.position(figure.joint("RightHand")).y > app.position(figure.joint("Neck")).y);
    assert_eq!(app.refusals(), []);
}
