//! Sliders, rods, ropes and springs in scenes, their loads and their breaking, against closed forms.

use std::f64::consts::{PI, TAU};

use jointwise::glam::DVec3;
use serde_json::{Value, json};

use crate::contacts::{G, assert_within, body, floor, path};
use crate::physics::{assert_body, vector};
use crate::support::{Folder, Tree, assert_refused, inspect, project};

/// A ball of 10 kg at the origin, with more keys for its body, and a joint to the world.
fn hung(body_keys: &str, joint: &str) -> String {
    body("it", "{ sphere = 0.1 }", [0.0; 3], &format!("mass = 10\n{body_keys}"))
        + &format!("[[joint]]\nbodies = ['it']\n{joint}\n")
}

const TO_CEILING: &str = "kind = 'distance'\nother_anchor = [0, 1, 0]";

#[track_caller]
fn assert_near(found: DVec3, expected: [f64; 3], tolerance: f64) {
    assert!(found.distance(expected.into()) <= tolerance, "{found}, not {expected:?}");
}

fn joint(tree: &Tree) -> &Value {
    &tree.0["joints"][0]
}

#[test]
fn a_slider_runs_down_its_axis_to_its_stop_and_holds_the_rest_of_the_weight() {
    let scene = hung("", "kind = 'slider'\naxis = [4, -3, 0]\nmin = -1\nmax = 2");
    let (sliding, travel) = (inspect(&scene, 0.5), 0.6 * G * 0.125);
    assert_near(sliding.position("it"), [0.8 * travel, -0.6 * travel, 0.0], 2e-3);
    assert_within(joint(&sliding)["travel"].as_f64().unwrap(), travel, 3e-3);
    assert_near(vector(&joint(&sliding)["force"]), [4.8 * G, 6.4 * G, 0.0], 0.5);
    let stopped = inspect(&scene, 3.0);
    assert_near(stopped.position("it"), [1.6, -1.2, 0.0], 2e-3);
    assert_near(vector(&joint(&stopped)["force"]), [0.0, 10.0 * G, 0.0], 0.5);
}

#[test]
fn a_sliders_motor_holds_its_speed_or_gives_all_its_force() {
    for (keys, speed) in [("", 0.5), ("force = 200", 0.5), ("force = 60", 6.0 - G)] {
        let tree = inspect(&hung("", &format!("kind = 'slider'\nspeed = 0.5\n{keys}")), 1.0);
        assert_body(&tree, "it", "velocity", [0.0, speed, 0.0], 0.01);
    }
}

#[test]
fn a_slider_keeps_its_range_when_its_body_is_resized_or_its_rail_is_gone_for_a_while() {
    let scale = |node: &str, time: f64, scale: f64| {
        format!("[[event]]\ntime = {time}\nop = 'set'\nnode = '{node}'\nscale = {scale}\n")
    };
    let slider = hung("", "kind = 'slider'\nmin = -1").replace("['it']", "['it', 'rail']")
        + &body("rail", "{ sphere = 0.1 }", [5.0, 0.0, 0.0], "kind = 'kinematic'");
    for events in [scale("it", 0.3, 2.0), scale("rail", 0.2, 0.0) + &scale("rail", 0.3, 1.0)] {
        let tree = inspect(&(slider.clone() + &events), 2.0);
        assert_near(tree.position("it"), [0.0, -1.0, 0.0], 2e-3);
        assert_within(joint(&tree)["travel"].as_f64().unwrap(), -1.0, 2e-3);
    }
}

#[test]
fn a_rod_swings_with_a_pendulums_period_and_also_pushes() {
    let scene = "duration = 5\n".to_owned() + &hung("velocity = [0.1, 0, 0]", TO_CEILING);
    let path = path(&Folder::new().bake("rod", &scene).0, "it");
    assert!(path.iter().all(|(_, at)| (at.distance(DVec3::Y) - 1.0).abs() < 1e-3));
    let rising = path.windows(2).filter(|pair| pair[0].1.x < 0.0 && pair[1].1.x >= 0.0);
    let crossings: Vec<_> =
        rising.map(|pair| pair[0].0 + pair[0].1.x / (pair[0].1.x - pair[1].1.x) / 60.0).collect();
    assert_within(crossings[1] - crossings[0], TAU / G.sqrt(), 3e-3);
    let propped = inspect(&hung("", "kind = 'distance'\nother_anchor = [0, -1, 0]"), 0.5);
    assert_near(propped.position("it"), [0.0; 3], 1e-3);
    let long = inspect(&hung("", &format!("{TO_CEILING}\nlength = 1.2")), 2.0);
    assert_near(long.position("it"), [0.0, -0.2, 0.0], 1e-3);
}

#[test]
fn a_rope_is_slack_until_it_is_taut() {
    for range in ["max = 2", "min = 0\nmax = 2"] {
        let scene = hung("", &format!("{TO_CEILING}\n{range}"));
        let falling = inspect(&scene, 0.4);
        assert_near(falling.position("it"), [0.0, -0.08 * G, 0.0], 1e-3);
        assert_near(vector(&joint(&falling)["force"]), [0.0; 3], 1e-3);
        let taut = inspect(&scene, 2.0);
        assert_near(taut.position("it"), [0.0, -1.0, 0.0], 2e-3);
        assert_near(vector(&joint(&taut)["force"]), [0.0, 10.0 * G, 0.0], 0.5);
    }
}

#[test]
fn a_spring_has_its_frequency_and_its_damping() {
    let sag = G / (TAU * TAU);
    for kind in [TO_CEILING, "kind = 'slider'"] {
        let height = |keys: &str, time| {
            inspect(&hung("", &format!("{kind}\nfrequency = 1\n{keys}")), time).position("it").y
        };
        assert_within(height("", 1.5), -2.0 * sag, 0.02);
        let (ratio, ringing) = (0.2, 0.96f64.sqrt());
        let overshoot = (-PI * ratio / ringing).exp();
        assert_within(height("damping = 0.2", 0.5 / ringing), -(1.0 + overshoot) * sag, 0.02);
        assert_within(height("damping = 1", 4.0), -sag, 0.01);
    }
}

#[test]
fn a_distance_joint_runs_between_the_origins_and_lets_its_bodies_collide() {
    let tied = |keys: &str| {
        floor("")
            + &body("it", "{ sphere = 0.1 }", [0.0, 0.5, 0.0], "")
            + &format!("[[joint]]\nbodies = ['it', 'floor']\nkind = 'distance'\nmax = 2\n{keys}")
    };
    assert_near(inspect(&tied(""), 2.0).position("it"), [0.0, 0.1, 0.0], 2e-3);
    assert_near(inspect(&tied("collide = false"), 2.0).position("it"), [0.0, -2.5, 0.0], 3e-3);
}

#[test]
fn every_copy_hangs_from_its_own_point() {
    let scene = "model = [{ name = 'p', file = 'puppet.glb', count = 4, spacing = 5 }]
        body = [{ node = 'p', mass = 2, shapes = [] }]
        joint = [{ bodies = ['p'], kind = 'distance', other_anchor = [0, 1, 0], max = 1.5 }]";
    let tree = inspect(scene, 2.0);
    assert_near(tree.position("p.3"), [5.0, -0.5, 5.0], 2e-3);
    assert_eq!(tree.0["joints"][3]["node"], "p.3");
}

#[test]
fn a_bracket_holds_the_weight_and_its_moment_between_steps_too() {
    let scene = hung("", "kind = 'fixed'\nanchor = [-0.5, 0, 0]");
    for time in [0.25, 0.250_002, 3.0] {
        let tree = inspect(&scene, time);
        assert_near(vector(&joint(&tree)["force"]), [0.0, 10.0 * G, 0.0], 0.5);
        assert_near(vector(&joint(&tree)["torque"]), [0.0, 0.0, 5.0 * G], 0.5);
    }
    let folder = Folder::new();
    let loads = &folder.bake("bracket", &scene).1["joints"][0];
    assert_within(loads["peak_force"].as_f64().unwrap(), 10.0 * G, 0.1);
    let text = String::from_utf8(folder.run(&["inspect", "scene.toml", "--at", "1"]).stdout);
    assert!(text.unwrap().contains("fixed of `it` to the world  holds (0, 98."));
}

#[test]
fn a_joint_breaks_only_past_its_limit() {
    let bracket = "kind = 'fixed'\nanchor = [-0.5, 0, 0]";
    for (keys, breaks) in [
        (format!("{TO_CEILING}\nbreak_force = 110"), false),
        (format!("{TO_CEILING}\nbreak_force = 90"), true),
        (format!("{bracket}\nbreak_torque = 55"), false),
        (format!("{bracket}\nbreak_torque = 45"), true),
    ] {
        let tree = inspect(&hung("", &keys), 1.0);
        assert_eq!(
            (tree.position("it").y < -4.0, &joint(&tree)["broken"]),
            (breaks, &json!(breaks))
        );
    }
}

#[test]
fn a_break_is_reported_once_at_any_frame_rate_and_is_for_good() {
    let scene = hung("", &format!("{TO_CEILING}\nbreak_force = 500"))
        + "[[event]]\ntime = 0.5\nop = 'impulse'\nnode = 'it'\nimpulse = [0, -20, 0]
           [[event]]\ntime = 0.8\nop = 'set'\nnode = 'it'\nscale = 2";
    let (folder, time) = (Folder::new(), 61.0 / 120.0);
    for fps in [7, 60, 1000] {
        let report = folder.bake("break", &format!("duration = 1.5\nfps = {fps}\n{scene}")).1;
        let event = json!({"node": "it", "name": "break", "time": time, "weight": 1.0, "other": null, "clip": null});
        assert_eq!(
            (&report["events"], &report["joints"][0]["broke_at"]),
            (&json!([event]), &json!(time))
        );
    }
    assert!(folder.inspect_file("scene.toml", 1.5).position("it").y < -4.5);
    let text = String::from_utf8(folder.run(&["bake", "scene.toml", "-o", "out.glb"]).stdout);
    assert!(text.unwrap().contains("0.508 s: the joint of `it` to the world breaks"));
}

#[test]
fn keys_that_do_not_apply_are_refused_at_their_line() {
    for (keys, words) in [
        ("kind = 'slidr'", &["did you mean `slider`"][..]),
        ("kind = 'slider'\ntorque = 1", &["takes no `torque`", "bounded by `force`", "toml:12"]),
        ("kind = 'hinge'\nforce = 1", &["takes no `force`", "bounded by `torque`"]),
        ("kind = 'slider'\nforce = 1", &["needs a `speed`"]),
        ("kind = 'slider'\nmin = 2\nmax = 1", &["backwards", "toml:12"]),
        ("kind = 'slider'\nspeed = 1\nfrequency = 1", &["not both"]),
        ("other_anchor = [0, 1, 0]", &["a ball joint takes no", "`kind = \"distance\"`"]),
        ("kind = 'hinge'\nfrequency = 1", &["takes no `frequency`"]),
        ("kind = 'distance'", &["needs an `other_anchor`"]),
        ("kind = 'distance'\nother_anchor = [0, 0, 0]", &["longer than 0", "toml:10"]),
        ("break_force = 0", &["`break_force` must be above 0"]),
        ("brake_force = 1", &["did you mean `break_force`"]),
    ] {
        assert_refused(&hung("", keys), words);
    }
    for (keys, word) in [
        ("axis = [1, 0, 0]", "takes no `axis`"),
        ("break_torque = 1", "use `break_force`"),
        ("damping = 1", "needs a `frequency`"),
        ("frequency = 0", "`frequency` must be above 0"),
        ("min = -1", "`min` cannot be negative"),
        ("length = 1\nmax = 2", "a rope's is its `max`"),
    ] {
        assert_refused(&hung("", &format!("{TO_CEILING}\n{keys}")), &[word, "toml:13"]);
    }
}

#[test]
fn the_examples_piston_is_where_its_crank_puts_it() {
    let file = project("examples/slider-crank.toml");
    let (baked, _) = Folder::new().bake_file("slider-crank", &[file.to_str().unwrap()]);
    for (time, at) in path(&baked, "piston") {
        let pin = 0.3 * baked.worlds(Some(0), time)[baked.node("crank")].x_axis;
        assert_near(at, [pin.x + (1.0 - pin.y * pin.y).sqrt(), 0.6, 0.0], 5e-4);
        assert_near(pin.truncate() / 0.3, [(PI * time).cos(), (PI * time).sin(), 0.0], 0.03);
    }
}

#[test]
fn the_examples_bridge_carries_its_planks_and_the_barrel_but_not_the_boulder() {
    let (folder, file) = (Folder::new(), project("examples/rope-bridge.toml"));
    let (_, report) = folder.bake_file("rope-bridge", &[file.to_str().unwrap()]);
    let events = report["events"].as_array().unwrap();
    let told = |event: &Value| json!([event["name"], event["node"], event["other"]]);
    let broken = json!(["break", "plank6", "plank5"]);
    let expected = [json!(["enter", "goal", "barrel"]), broken.clone(), broken];
    assert_eq!(Vec::from_iter(events.iter().map(told)), expected);
    assert!(events[1]["time"].as_f64().unwrap() > 4.5);

    // Left alone, it is a funicular polygon: every rope has the same level pull, and the forces
    // and the moments about the near bank balance.
    let text = std::fs::read_to_string(file).unwrap().replace("time = ", "time = 9");
    let tree = folder.inspect(&text.replace("mass = 10", "mass = 10, linear_damping = 1"), 6.0);
    let pull = |gap: usize| 2.0 * vector(&tree.0["joints"][2 * gap]["force"]);
    let planks = (1..=9).map(|plank| tree.position(&format!("plank{plank}")));
    let moment: f64 = planks.map(|at| 10.0 * G * (at.x + 2.4)).sum();
    assert_near(pull(0) + pull(9), [0.0, 90.0 * G, 0.0], 4.0);
    assert_within(4.8 * pull(9).y + 0.5 * pull(9).x, moment, 5e-3);
    (0..9).for_each(|gap| assert_within(-pull(gap).x, pull(9).x, 5e-3));
    assert_near(
        tree.position("plank5"),
        folder.inspect(&text, 0.0).position("plank5").into(),
        0.01,
    );
}
