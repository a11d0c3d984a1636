//! `[[key]]`.

use crate::support::{Folder, assert_refused, inspect};

const ARM: &str =
    r#"node = [{ name = "arm" }, { name = "tip", parent = "arm", location = [1, 0, 0] }]"#;

#[test]
fn each_interpolation_has_its_curve_and_holds_at_both_ends() {
    for (interpolation, quarter) in [("linear", 2.0), ("step", 0.0), ("smooth", 1.25)] {
        let scene = format!(
            r#"{ARM}
            key = [{{ node = "arm", time = 3, location = [8, 0, 0] }},
                   {{ node = "arm", time = 1, location = [0, 0, 0], interpolation = "{interpolation}" }}]"#
        );
        for (time, x) in [(0.0, 0.0), (1.5, quarter), (3.0, 8.0), (100.0, 8.0)] {
            inspect(&scene, time).assert_at("arm", [x, 0.0, 0.0]);
        }
    }
}

#[test]
fn angles_keep_their_whole_turns_also_in_a_bake() {
    for (from, to) in [
        ("euler = [0, 0, 0]", "euler = [0, 720, 0]"),
        ("axis = [0, 1, 0], angle = 0", "axis = [0, 5, 0], angle = 720"),
        ("axis = [0, 1, 0], angle = 0", "axis = [0, -1, 0], angle = -720"),
    ] {
        let scene = format!(
            r#"{ARM}
            key = [{{ node = "arm", rotation = {{ {from} }} }},
                   {{ node = "arm", time = 4, rotation = {{ {to} }} }}]"#
        );
        let folder = Folder::new();
        let tree = folder.inspect(&scene, 2.5);
        tree.assert_at("tip", [0.0, 0.0, -1.0]);
        tree.assert_baked(&folder.bake("turns", &scene).0, 2.5, 1e-5);
    }
}

#[test]
fn quaternions_take_the_shorter_arc_at_an_even_pace() {
    let scene = format!(
        r#"{ARM}
        key = [{{ node = "arm", rotation = {{ quaternion = [0, 0, 0, 2] }} }},
               {{ node = "arm", time = 3, rotation = {{ quaternion = [0, 0, -1, -1] }} }}]"#
    );
    inspect(&scene, 1.0).assert_at("tip", [0.75f64.sqrt(), 0.5, 0.0]);
}

#[test]
fn tracks_are_separate_and_override_clips_and_events() {
    let scene = r#"
        model = [{ name = "p", file = "puppet.glb", clip = "Veer" }]
        key = [{ node = "hips", time = 9, location = [5, 0, 0] }]
        event = [{ time = 0.25, op = "set", node = "hips", location = [7, 7, 7], scale = 2 }]"#;
    inspect(scene, 0.25).assert_at("arm", [5.0, 2.0, 0.0]);
    inspect(scene, 0.5).assert_at("hand", [5.0 + 2f64.sqrt(), 2.0, -(2f64.sqrt())]);
}

#[test]
fn a_track_has_one_form_and_one_key_at_a_time() {
    let keys = |a, b| format!("{ARM}\nkey = [{{ node = 'arm', {a} }},\n{{ node = 'arm', {b} }}]");
    let euler = "rotation = { euler = [0, 0, 0] }";
    assert_refused(
        &keys(euler, "time = 1, rotation = { quaternion = [0, 0, 0, 1] }"),
        &[":3:", "one form"],
    );
    assert_refused(
        &keys(euler, "time = 1, rotation = { euler = [0, 0, 0], order = 'zyx' }"),
        &["ZYX"],
    );
    assert_refused(&keys(euler, euler), &[":3:", "already has a rotation key at 0 s"]);
    assert_refused(&keys(euler, "time = 1"), &["needs a `location`"]);
}

#[test]
fn a_step_is_as_sharp_in_a_bake_as_in_the_scene() {
    let event = "event = [{ time = 0.7, op = 'set', node = 'tip', location = [2, 0, 0] }]";
    for (time, more) in [(0.5, ""), (0.3, ""), (0.437, ""), (0.7, event)] {
        let scene = format!(
            "duration = 1\nfps = 10\n{ARM}\n{more}
            key = [{{ node = 'arm', location = [0, 0, 0] }},
                   {{ node = 'arm', time = 0.2, location = [0, 1, 0], scale = 1, interpolation = 'step' }},
                   {{ node = 'arm', time = {time}, location = [0, 9, 0], scale = 3 }},
                   {{ node = 'arm', time = 1, location = [0, 9, 1] }}]"
        );
        let folder = Folder::new();
        let (gltf, report) = folder.bake("step", &scene);
        assert_eq!(report["frames"], 11);
        for (time, height) in [(0.1, 0.5), (time - 1e-6, 1.0), (time, 9.0), (time + 0.02, 9.0)] {
            let tree = folder.inspect(&scene, time);
            assert_eq!(tree.position("tip").y, height);
            tree.assert_baked(&gltf, time, 1e-5);
        }
    }
}
