//! A character in a scene: its parameters, root motion and sockets, and what plays on top of it.

use jointwise::glam::DVec3;

use crate::physics::vector;
use crate::support::{Folder, project};

/// With `hero.character.toml`, a puppet that has these `keys` and walks at its `pace`, in m/s.
fn walker(keys: &str) -> Folder {
    let folder = Folder::new();
    let tables = "model = 'puppet.glb'\nparameters = { pace = 1 }\ntriggers = ['veer']\n\
        state = [{ name = 'walk', clip = 'Walk', speed = 'pace' }, { name = 'veer', clip = 'Veer', loop = false }]\n\
        transition = [{ to = 'veer', when = 'veer', duration = 0 }, { from = 'veer', to = 'walk', when = 'end', duration = 0 }]\n\
        node = [{ name = 'grip', parent = 'hand', location = [0, 0.5, 0] }]";
    folder.write("hero.character.toml", format!("{keys}\n{tables}"));
    folder
}

const TRAVELS: &str = "root_motion = true";

fn scene(model: &str, tables: &str) -> String {
    format!("duration = 3\n{tables}\n[[model]]\nfile = 'hero.character.toml'\n{model}")
}

#[test]
fn the_scene_and_the_file_decide_on_root_motion() {
    for (file, model, top, hips) in [
        (TRAVELS, "", 2.5, 2.5),
        (TRAVELS, "speed = 0.5", 1.25, 1.25),
        (TRAVELS, "root_motion = false", 0.0, 0.0),
        ("root_motion = 'report'", "", 0.0, 0.0),
        ("root_motion = 'report'", TRAVELS, 2.5, 2.5),
        ("", "", 0.0, 0.5),
        ("", "offset = -0.25", 0.0, 0.25),
        ("", TRAVELS, 2.5, 2.5),
    ] {
        let (folder, scene) = (walker(file), scene(model, ""));
        let tree = folder.inspect(&scene, 2.5);
        tree.assert_at("hero", [0.0, 0.0, top]);
        tree.assert_at("hips", [0.0, 0.0, hips]);
        tree.assert_baked(&folder.bake("character", &scene).0, 2.5, 1e-5);
    }
}

#[test]
fn it_travels_in_the_frame_of_its_model() {
    let (folder, veer) =
        (walker(TRAVELS), "event = [{ op = 'trigger', node = 'hero', name = 'veer' }]");
    // Veer goes 1 m along z and ends facing +x.
    for (model, expected) in [
        ("location = [5, 0, 0]", [7.0, 0.0, 1.0]),
        ("scale = 2\nrotation = { euler = [0, 90, 0] }", [2.0, 0.0, -4.0]),
        ("scale = [-1, 1, 1]", [-2.0, 0.0, 1.0]),
    ] {
        let tree = folder.inspect(&scene(model, veer), 3.0);
        tree.assert_at("hips", expected);
        let behind = folder.inspect(&scene(model, veer), 2.0).position("hips");
        assert!(tree.position("tail").distance(behind) < 1e-4, "{model} does not face its way");
    }
}

#[test]
fn it_goes_on_from_where_an_event_puts_it() {
    let events = "node = [{ name = 'deck', location = [0, 3, 0] }]\nevent = [\n\
        { op = 'set', node = 'hero', location = [4, 0, 0], time = 1.51 },\n\
        { op = 'parent', node = 'hero', parent = 'deck', mode = 'keep_transform', time = 2.01 }]";
    let (folder, scene) = (walker(TRAVELS), scene("", events));
    let tree = folder.inspect(&scene, 3.0);
    tree.assert_at("hips", [4.0, 0.0, 1.49]);
    tree.assert_baked(&folder.bake("character", &scene).0, 3.0, 1e-5);
}

#[test]
fn a_set_rotation_turns_it_where_it_stands() {
    let turn =
        "event = [{ op = 'set', node = 'hero', rotation = { euler = [0, 90, 0] }, time = 2 }]";
    walker(TRAVELS).inspect(&scene("", turn), 3.0).assert_at("hips", [1.0, 0.0, 2.0]);
}

#[test]
fn parameters_are_tracks_for_all_copies_or_for_one() {
    let folder = walker(TRAVELS);
    // The way by 1 s is the integral of the pace, which goes from 0 to 4 by 2 s, or steps at 0.71 s.
    for (way, end, metres) in [("linear", 2.0, 1.0), ("smooth", 2.0, 0.75), ("step", 0.71, 1.16)] {
        let keys = format!(
            "key = [{{ node = 'hero', parameters = {{ pace = 0 }}, interpolation = '{way}' }},\n\
             {{ node = 'hero', time = {end}, parameters = {{ pace = 4 }} }},\n\
             {{ node = 'hero.17', parameters = {{ pace = 3 }}, location = [0, 9, 0] }}]"
        );
        let tree = folder.inspect(&scene("count = 20\nspacing = 0", &keys), 1.0);
        tree.assert_at("hero.0/hips", [0.0, 0.0, metres]);
        tree.assert_at("hero.19/hips", [0.0, 0.0, metres]);
        tree.assert_at("hero.17/hips", [0.0, 9.0, 3.0]);
    }
}

#[test]
fn a_play_hides_the_pose_and_the_travel_under_it() {
    let folder = walker(TRAVELS);
    for (play, metres, tail) in [
        ("clip = 'Lift', fade = 0.5", 1.25, 1.0),
        ("clip = 'Lift', mask = 'tail'", 2.0, 1.0),
        ("clip = 'Lift', additive = true, weight = 0.5", 2.0, 0.5),
        ("clip = 'Run'", 5.0, 0.0),
    ] {
        let tree = folder
            .inspect(&scene("", &format!("play = [{{ model = 'hero', time = 1, {play} }}]")), 2.0);
        tree.assert_at("tail", [0.0, tail, metres - 1.0]);
    }
    let in_place = walker("");
    let tree = in_place.inspect(&scene("", "play = [{ model = 'hero', clip = 'Lift' }]"), 0.5);
    tree.assert_at("hips", [0.0; 3]);
}

#[test]
fn sockets_carry_props_and_bodies_leave_them_at_their_speed() {
    let tables = "gravity = [0, 0, 0]\n\
        node = [{ name = 'sword', parent = 'hero/grip' }, { name = 'cup', location = [9, 0, 0] }]\n\
        event = [{ op = 'parent', node = 'cup', parent = 'other/grip', time = 0.505 }]\n\
        body = [{ node = 'sword', time = 1.503 }]\n\
        [[model]]\nname = 'other'\nfile = 'hero.character.toml'";
    let (folder, scene) = (walker(TRAVELS), scene("speed = 2", tables));
    let tree = folder.inspect(&scene, 2.0);
    tree.assert_at("hero/grip", [1.0, 1.5, 4.0]);
    tree.assert_at("cup", [9.0, 0.0, 1.495]);
    assert!(vector(&tree.node("sword")["body"]["velocity"]).abs_diff_eq(DVec3::Z * 2.0, 1e-3));
    tree.assert_baked(&folder.bake("character", &scene).0, 2.0, 1e-5);
}

#[test]
fn its_own_ik_runs_under_the_scenes() {
    let folder = Folder::new();
    let character = "model = 'puppet.glb'\nroot_motion = true\n\
        clip = [{ name = 'Walk', curves = { hold = [[0, 1], [0.4, 1], [0.6, 0]] } }]\n\
        state = [{ name = 'walk', clip = 'Walk' }]\n\
        node = [{ name = 'mark', parent = 'hips', location = [0, 5, 0] }]\n\
        ik = [{ solver = 'aim', tip = 'arm', axis = [1, 0, 0], target = 'mark', weight = 'hold' }]";
    folder.write("hero.character.toml", character);
    folder.inspect(&scene("", ""), 1.25).assert_at("hand", [0.0, 2.0, 1.25]);
    folder.inspect(&scene("", ""), 1.75).assert_at("hand", [1.0, 1.0, 1.75]);
    let aim = "ik = [{ solver = 'aim', tip = 'arm', axis = [1, 0, 0], target = [0, 1, 9] }]";
    folder.inspect(&scene("", aim), 1.25).assert_at("hand", [0.0, 1.0, 2.25]);
}

#[test]
fn wrong_cues_are_errors_at_their_line() {
    let folder = walker("");
    for (tables, line, words) in [
        ("[[key]]\nnode = 'hero'\nparameters = { paec = 2 }", 4, "did you mean `pace`?"),
        ("[[key]]\nnode = 'hips'\nparameters = { pace = 2 }", 3, "did you mean its model, `hero`?"),
        ("[[key]]\nnode = 'hero'\nparameters = {}", 4, "names no parameter"),
        ("[[event]]\nop = 'trigger'\nnode = 'hero'\nname = 'vear'", 5, "did you mean `veer`?"),
        ("[[event]]\nop = 'trigger'\nnode = 'hero'", 3, "needs a `name`"),
        ("[[event]]\nop = 'set'\nnode = 'hero'\nname = 'veer'", 5, "`op = \"trigger\"`"),
        ("[[node]]\nname = 'n'\n[[event]]\nop = 'trigger'\nnode = 'n'", 6, "is not a character"),
        ("[[model]]\nname = 'b'\nfile = 'hero.character.toml'\nspeed = -1", 5, "only run forwards"),
        ("[[model]]\nname = 'b'\nfile = 'hero.character.toml'\noffset = -2e6", 5, "±1,000,000 s"),
        (
            "[[model]]\nname = 'b'\nfile = 'hero.character.toml'\ncount = 3\nstagger = 6e5",
            6,
            "1.2e6 s",
        ),
        (
            "key = [{ node = 'hero', parameters = { pace = 1 } },\n{ node = 'hero', parameters = { pace = 2 } }]",
            3,
            "already has a `pace` key",
        ),
    ] {
        folder.write("scene.toml", scene("", tables));
        let error = folder.refusal(&["inspect", "scene.toml"], 1);
        assert!(error.contains(&format!("scene.toml:{line}:")) && error.contains(words), "{error}");
    }
    folder.write("scene.toml", scene("count = 1000", ""));
    for (far, limit) in [("1e9", "100,000 s"), ("1e4", "steps")] {
        assert!(folder.refusal(&["inspect", "scene.toml", "--at", far], 1).contains(limit));
    }
}

#[test]
fn the_example_hero_walks_waves_runs_and_punches() {
    let (folder, path) = (Folder::new(), project("examples/hero.toml"));
    let path = path.to_str().unwrap();
    let states = |time| {
        let layers = folder.inspect_file(path, time).0["characters"][0]["layers"].take();
        [0, 1].map(|layer| layers[layer]["state"].as_str().unwrap().to_owned()).join(" ")
    };
    let expected = ["move follow", "move wave", "attack follow", "move follow"];
    assert_eq!([1.0, 2.5, 8.3, 10.0].map(states), expected);
    let place = |time| folder.inspect_file(path, time).position("hero").z;
    assert!(
        (place(4.0) - place(2.0) - 2.4).abs() < 1e-3
            && (place(6.0) - place(5.0) - 3.0).abs() < 1e-3
    );
    let (_, report) = folder.bake_file("hero", &[path]);
    let hits = report["events"].as_array().unwrap().iter().filter(|event| event["name"] == "hit");
    assert_eq!(Vec::from_iter(hits.map(|hit| &hit["time"])), [8.36]);
}
