//! Sensors, groups and ignored pairs in scenes.

use serde_json::{Value, json};

use crate::contacts::{G, body, floor};
use crate::support::{Folder, assert_refused, inspect, project};

/// A sensor from y = -3 to y = -1, with more keys.
fn gate(keys: &str) -> String {
    body(
        "gate",
        "{ box = [4, 2, 4] }",
        [0.0, -2.0, 0.0],
        &format!("kind = 'fixed'\nsensor = true\n{keys}"),
    )
}

fn ball(name: &str, location: [f64; 3], keys: &str) -> String {
    body(name, "{ sphere = 0.25 }", location, keys)
}

fn events(scene: &str) -> Vec<Value> {
    let (_, report) = Folder::new().bake("sensor", &format!("duration = 2\n{scene}"));
    report["events"].as_array().unwrap().clone()
}

fn told(scene: &str) -> Vec<String> {
    let words =
        |event: &Value| ["other", "name", "node"].map(|key| event[key].as_str().unwrap()).join(" ");
    events(scene).iter().map(words).collect()
}

#[test]
fn a_ball_falls_freely_through_a_sensor_which_tells_when() {
    let scene = gate("") + &ball("ball", [0.0; 3], "");
    assert!((inspect(&scene, 1.0).position("ball").y + G / 2.0).abs() < 1e-4);
    let found = events(&scene);
    assert_eq!(found.len(), 2);
    for (event, (name, fall)) in found.iter().zip([("enter", 0.75), ("leave", 3.25)]) {
        let time = ((2.0 * fall / G).sqrt() * 120.0).ceil() / 120.0;
        let expected = json!({"node": "gate", "name": name, "time": time, "weight": 1.0, "other": "ball", "clip": null});
        assert_eq!(*event, expected);
    }
    for fps in [1, 144] {
        assert_eq!(events(&format!("fps = {fps}\n{scene}")), found);
    }
    let folder = Folder::new();
    folder.write("scene.toml", scene);
    let text = String::from_utf8(folder.run(&["bake", "scene.toml", "-o", "out.glb"]).stdout);
    assert!(
        text.unwrap().contains("0.392 s: `ball` enters `gate`\n  0.817 s: `ball` leaves `gate`")
    );
}

#[test]
fn a_body_that_is_resized_stays_inside_and_one_that_vanishes_leaves() {
    let resized = ball("ball", [0.0, -2.0, 0.0], "")
        + "[[event]]\ntime = 1\nop = 'set'\nnode = 'ball'\nscale = 2\n";
    assert_eq!(told(&format!("gravity = [0, 0, 0]\n{}{resized}", gate(""))), ["ball enter gate"]);
    let vanishing = ball("ball", [0.0, -2.0, 0.0], "kind = 'kinematic'")
        + "[[key]]\nnode = 'ball'\nscale = 1\n[[key]]\nnode = 'ball'\ntime = 1\nscale = 0";
    assert_eq!(told(&(gate("") + &vanishing)), ["ball enter gate", "ball leave gate"]);
}

#[test]
fn a_sensor_on_an_animated_node_finds_a_sleeping_body() {
    let scene = floor("groups = ['ground']")
        + &ball("coin", [5.0, 0.25, 0.0], "")
        + &ball("hand", [0.0; 3], "kind = 'kinematic'\nsensor = true\ncollides_with = ['default']")
        + "[[key]]\nnode = 'hand'\ntime = 1\nlocation = [0, 0.2, 0]
           [[key]]\nnode = 'hand'\ntime = 2\nlocation = [10, 0.2, 0]";
    assert_eq!(told(&scene), ["coin enter hand", "coin leave hand"]);
    inspect(&scene, 2.0).assert_at("coin", inspect(&scene, 1.0).position("coin").into());
}

#[test]
fn groups_and_ignored_pairs_choose_what_collides() {
    for (floor_keys, ball_keys, lands) in [
        ("", "groups = ['ghost']", true),
        ("collides_with = ['default']", "groups = ['ghost']", false),
        ("collides_with = ['default']", "groups = ['ghost', 'default']", true),
        ("groups = ['ground']", "collides_with = ['default']", false),
        ("groups = ['ground']", "collides_with = ['ground']", true),
        ("", "collides_with = []", false),
        ("", "ignore = ['floor']", false),
        ("ignore = ['ball']", "", false),
    ] {
        let scene = floor(floor_keys)
            + &ball("ball", [0.0, 1.0, 0.0], ball_keys)
            + "[[event]]\ntime = 0.1\nop = 'set'\nnode = 'ball'\nscale = 1.5";
        assert_eq!(
            inspect(&scene, 1.5).position("ball").y > 0.0,
            lands,
            "{floor_keys}; {ball_keys}"
        );
    }
}

#[test]
fn a_ragdoll_has_groups_is_ignored_whole_and_is_sensed_by_its_bones() {
    let file = project("examples/models/figure.glb");
    let figure = format!(
        "[[model]]\nfile = '{}'\n[[ragdoll]]\nmodel = 'figure'\ntime = 0.1\n",
        file.display()
    );
    for (floor_keys, ragdoll_keys, lands) in [
        ("collides_with = ['default']", "", true),
        ("collides_with = ['default']", "groups = ['ghost']", false),
        ("ignore = ['figure']", "", false),
    ] {
        let hips = inspect(&(floor(floor_keys) + &figure + ragdoll_keys), 1.0).position("Hips");
        assert_eq!(hips.y > 0.0, lands, "{floor_keys}; {ragdoll_keys}");
    }
    let sensed = told(&(gate("") + &figure));
    assert!(sensed[0].contains("Foot enter") || sensed[0].contains("Toe"), "{sensed:?}");
    assert_eq!(sensed.last().unwrap(), "Head leave gate");
}

#[test]
fn bad_filters_and_sensors_are_refused_or_warned_of() {
    let many = format!("groups = {:?}", Vec::from_iter((0..32).map(|group| format!("g{group}"))));
    for (keys, words) in [
        (
            "groups = ['debris']\ncollides_with = ['debri']",
            &["did you mean `debris`", "toml:8"][..],
        ),
        (&many, &["limit of 32 groups"]),
        ("ignore = ['ball']", &["with itself"]),
        ("ignore = ['n']\n[[node]]\nname = 'n'", &["`n` is not one", "toml:7"]),
        ("sensor = true\nshapes = []", &["no shape to sense with"]),
    ] {
        assert_refused(&ball("ball", [0.0; 3], keys), words);
    }
    let folder = Folder::new();
    assert!(folder.warnings(&ball("ball", [0.0; 3], "sensor = true")).contains("dynamic sensor"));
    assert!(folder.warnings(&gate("friction = 1")).contains("is a sensor, so it ignores this"));
}
