//! What a baked file holds.

use jointwise::glam::DVec3;
use jointwise_testkit::Gltf;

use crate::support::{Folder, difference};

fn names<'a>(gltf: &'a Gltf, list: &str) -> Vec<&'a str> {
    gltf.list(list).iter().map(|item| item["name"].as_str().unwrap()).collect()
}

#[test]
fn frames_run_from_zero_to_the_ceiling_of_the_duration() {
    let (node, model) =
        ("node = [{ name = 'a' }]", "model = [{ file = 'puppet.glb', clip = 'Run' }]");
    for (scene, fps, last) in [
        (node.to_owned(), 60.0, 0),
        (format!("duration = 1.1\n{node}"), 60.0, 66),
        (format!("duration = 1\nfps = 29.97\n{node}"), 29.97, 30),
        (format!("{node}\nkey = [{{ node = 'a', time = 0.51, scale = 2 }}]"), 60.0, 31),
        (model.to_owned(), 60.0, 30),
        (
            format!("{model}\nplay = [{{ model = 'puppet', clip = 'Lift', time = 1, speed = 2 }}]"),
            60.0,
            120,
        ),
    ] {
        let (gltf, report) = Folder::new().bake("frames", &scene);
        let expected: Vec<_> =
            (0..=last).map(|frame| f64::from((f64::from(frame) / fps) as f32)).collect();
        assert_eq!(gltf.key_times(0), expected, "{scene}");
        assert_eq!(report["frames"], last + 1);
        assert!(report["seconds"].as_f64() > Some(0.0) && report["simd"].is_string());
        assert!(report["ik"].is_array() && report["bodies"].is_array());
    }
}

#[test]
fn a_model_alone_keeps_all_its_clips_with_the_chosen_one_in_front() {
    let folder = Folder::new();
    let original = Gltf::open(folder.path("puppet.glb"));
    assert_eq!(
        names(&folder.bake_file("alone", &["puppet.glb"]).0, "animations"),
        names(&original, "animations")
    );
    let (gltf, report) = folder.bake_file("alone", &["puppet.glb", "--clip", "Lift"]);
    assert_eq!(names(&gltf, "animations"), ["Lift", "Walk", "Run", "Veer"]);
    assert_eq!(names(&gltf, "nodes"), names(&original, "nodes"));
    assert_eq!(report["frames"], 121);
    for (new, old) in [2, 0, 1, 3].into_iter().enumerate() {
        for (found, expected) in
            gltf.worlds(Some(new), 0.31).iter().zip(original.worlds(Some(old), 0.31))
        {
            assert!(difference(*found, expected) < 1e-5);
        }
    }
}

#[test]
fn a_jump_stays_a_jump_on_a_frame_or_between_two() {
    for time in [0.1, 0.7, 0.5, 0.123, 0.333_333_33, 0.333_333_34] {
        let scene = format!(
            "duration = 1\nnode = [{{ name = 'a' }}]\nevent = [{{ time = {time}, op = 'set', node = 'a', location = [9, 0, 0] }}]"
        );
        let (gltf, _) = Folder::new().bake("jump", &scene);
        let x = |time| gltf.worlds(Some(0), time)[0].w_axis.x;
        assert_eq!([x(time - 1e-6), x(time + 1e-6)], [0.0, 9.0]);
        assert!(time > 0.333 && time < 0.334 || x(time) == 9.0);
    }
}

#[test]
fn only_shear_takes_an_extra_node_and_its_name_is_new() {
    let scene = |scale| {
        format!(
            "node = [{{ name = 'boom', scale = {scale}, rotation = {{ euler = [10, 20, 30] }} }}, {{ name = 'hook' }},
                     {{ name = 'hook.frame', parent = 'hook' }}]
            event = [{{ op = 'parent', node = 'hook', parent = 'boom', mode = 'inverse' }}]
            key = [{{ node = 'hook', rotation = {{ euler = [0, 0, 0] }}, scale = 1 }},
                   {{ node = 'hook', time = 1, rotation = {{ euler = [0, 0, 400] }}, scale = [-1, 0, 1] }}]"
        )
    };
    let folder = Folder::new();
    for (scale, extra) in [("-2", None), ("[3, 1, 1]", Some("hook.frame#2"))] {
        let (gltf, _) = folder.bake("extra", &scene(scale));
        assert_eq!(names(&gltf, "nodes")[3..], *extra.as_slice());
        assert_eq!(gltf.parent(gltf.node(extra.unwrap_or("hook"))), Some(gltf.node("boom")));
        for time in [0.0, 0.123, 0.5, 0.505, 1.0] {
            folder.inspect(&scene(scale), time).assert_baked(&gltf, time, 1e-5);
        }
    }
}

#[test]
fn a_carried_node_may_be_flattened_hidden_and_shown_again() {
    let scene = "fps = 10
        node = [{ name = 'hand', rotation = { euler = [10, 20, 30] } }, { name = 'cup', location = [1, 2, 3] }]
        event = [{ time = 0.2, op = 'parent', node = 'cup', parent = 'hand' }]
        key = [{ node = 'hand', time = 0.3, scale = 1 }, { node = 'hand', time = 0.5, scale = [1, 0, 2] },
               { node = 'hand', time = 0.7, scale = 0 }, { node = 'hand', time = 1, scale = [-1, 2, 1] }]";
    let folder = Folder::new();
    let (gltf, _) = folder.bake("hidden", scene);
    for step in 0..=20 {
        let time = f64::from(step) / 20.0;
        folder.inspect(scene, time).assert_baked(&gltf, time, 1e-4);
    }
}

#[test]
fn shapes_become_meshes_of_their_size_and_equal_ones_share() {
    let folder = Folder::new();
    for (shape, half) in [
        ("box = [1, 2, 4]", [0.5, 1.0, 2.0]),
        ("sphere = 2", [2.0; 3]),
        ("capsule = [0.5, 2]", [0.5, 1.5, 0.5]),
        ("cylinder = [0.5, 2]", [0.5, 1.0, 0.5]),
        ("mesh = 'box.glb'", [0.5, 1.0, 2.0]),
    ] {
        let node = |name| format!("{{ name = '{name}', scale = 2, shape = {{ {shape} }} }}");
        let (gltf, _) = folder.bake(&shape[..3], &format!("node = [{}, {}]", node("a"), node("b")));
        assert_eq!(gltf.list("meshes").len(), 1);
        let corner = gltf.vertices(None, 0.0).into_iter().fold(DVec3::ZERO, DVec3::max);
        let scale = if shape.starts_with("mesh") { 4.0 } else { 2.0 };
        assert!(corner.abs_diff_eq(DVec3::from(half) * scale, 1e-5), "{shape}: {corner}");
        std::fs::copy(crate::support::baked("box"), folder.path("box.glb")).unwrap();
    }
}

#[test]
fn what_solvers_write_is_baked_even_where_they_start_late_and_shear() {
    let figure = crate::support::project("examples/models/figure.glb");
    let scene = format!(
        "duration = 0.6\nfps = 10
        model = [{{ name = 'hero', file = {figure:?}, clip = 'Walk', scale = [1.5, 1, 0.7] }},
                 {{ name = 'p', file = 'puppet.glb' }}]
        ik = [{{ solver = 'aim', root = 'arm', tip = 'arm', target = [3, 2, 1], start = 0.25, end = 0.55 }}]
        ragdoll = [{{ model = 'hero', time = 0.3, strength = 0.1 }}]"
    );
    let folder = Folder::new();
    let (gltf, report) = folder.bake("solvers", &scene);
    assert!(report["extra_nodes"].as_u64() > Some(0));
    for time in [0.2, 0.4, 0.6] {
        folder.inspect(&scene, time).assert_baked(&gltf, time, 1e-4);
    }
}

#[test]
fn the_command_line_sets_the_frame_rate_and_the_name() {
    let folder = Folder::new();
    folder.write(
        "scene.toml",
        "fps = 1e9\nduration = 2\nmodel = [{ file = 'puppet.glb', clip = 'Lift' }]",
    );
    for (args, names, keys) in [
        (&["scene.toml", "--fps", "10", "--name", "Hoist"][..], &["Hoist"][..], 21),
        (&["puppet.glb", "--clip", "Lift", "--fps", "24"], &["Lift"], 49),
        (
            &["puppet.glb", "--clip", "Lift", "--name", "Hoist"],
            &["Hoist", "Walk", "Run", "Veer"],
            2,
        ),
    ] {
        let (gltf, _) = folder.bake_file("named", args);
        let found = gltf.list("animations").iter().map(|animation| &animation["name"]);
        assert_eq!(Vec::from_iter(found), names);
        assert_eq!((gltf.key_times(0).len(), gltf.duration(0)), (keys, 2.0));
    }
    folder.refusal(&["bake", "scene.toml", "-o", "out.glb", "--fps", "0"], 2);
}
