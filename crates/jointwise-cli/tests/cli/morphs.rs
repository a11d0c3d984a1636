//! Additive references, and morph weights and pointers under layers.

use jointwise::Transform;
use jointwise::clip::Interpolation;
use jointwise::glam::{Quat, Vec3};
use jointwise_assets::{GltfBuilder, Keys, Mesh, MorphTarget};
use jointwise_testkit::Gltf;
use serde_json::json;

use crate::support::{Folder, assert_refused};

/// `head` and `belly` under `body`, each with a mesh whose targets are `names`. The first target
/// rests at 0.1. Clips last a second, and go from the first weights to the second on both meshes.
fn creature(names: [&str; 2], clips: &[(&str, [[f32; 2]; 2])]) -> Vec<u8> {
    let mut gltf = GltfBuilder::new();
    let body = gltf.add_node("body", None, Transform::IDENTITY);
    let mut mesh = Mesh::new(vec![Vec3::ZERO, Vec3::X, Vec3::Y], vec![[0, 1, 2]]);
    for (name, weight) in names.into_iter().zip([0.1, 0.0]) {
        let mut target = MorphTarget::default();
        (target.name, target.weight, target.positions) = (name.into(), weight, vec![Vec3::Z; 3]);
        mesh.morph_targets.push(target);
    }
    let mesh = gltf.add_mesh(vec![mesh]).unwrap();
    let parts = ["head", "belly"].map(|name| gltf.add_node(name, Some(body), Transform::IDENTITY));
    parts.iter().for_each(|&part| gltf.set_mesh(part, mesh));
    for (name, keys) in clips {
        let (clip, times) = (gltf.add_animation(*name), gltf.add_times(vec![0.0, 1.0]).unwrap());
        for part in parts {
            let keys = Keys::Weights(keys.concat());
            gltf.add_channel(clip, part, times, Interpolation::Linear, keys).unwrap();
        }
    }
    gltf.to_bytes().unwrap()
}

fn folder() -> Folder {
    let folder = Folder::new();
    let clips = [("Calm", [[0.3, 0.2]; 2]), ("Grin", [[0.2, 0.0], [1.0, 0.4]])];
    folder.write("creature.glb", creature(["smile", "puff"], &clips));
    folder
}

/// Asserts that `inspect` and the bake both give the head and the belly these weights at 0.5 s.
#[track_caller]
fn assert_weights(folder: &Folder, file: &str, play: &str, expected: [[f64; 2]; 2]) {
    let scene = format!(
        "duration = 1\nmodel = [{{ name = 'c', {file} }}]\nplay = [{{ model = 'c', {play} }}]"
    );
    let (tree, (gltf, _)) = (folder.inspect(&scene, 0.5), folder.bake("morph-layers", &scene));
    for (name, expected) in ["head", "belly"].into_iter().zip(expected) {
        let shown = serde_json::from_value(tree.node(name)["morph_weights"].clone()).unwrap();
        let baked = gltf.animated(0, &format!("/nodes/{}/weights", gltf.node(name)), 0.5).unwrap();
        for found in [shown, baked] {
            let is_near = found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5);
            assert!(is_near && found.len() == 2, "{play}: {name} has {found:?}, not {expected:?}");
        }
    }
}

const CALM: &str = "file = 'creature.glb', clip = 'Calm'";

#[test]
fn morph_weights_follow_references_masks_and_weights() {
    let folder = folder();
    for (play, expected) in [
        ("additive = true", [[0.7, 0.4]; 2]),
        ("additive = true, reference = 'rest'", [[0.8, 0.4]; 2]),
        ("additive = true, reference = 'Calm', weight = 0.5", [[0.45, 0.2]; 2]),
        ("additive = true, mask = 'belly'", [[0.3, 0.2], [0.7, 0.4]]),
        ("mask = 'head'", [[0.6, 0.2], [0.3, 0.2]]),
        ("fade = 1", [[0.45, 0.2]; 2]),
    ] {
        assert_weights(&folder, CALM, &format!("clip = 'Grin', {play}"), expected);
    }
    let held = "clip = 'Grin', additive = true, loop = false, speed = 4";
    assert_weights(&folder, CALM, held, [[1.1, 0.6]; 2]);
}

#[test]
fn morphs_from_another_file_go_by_name_or_else_by_order() {
    let folder = folder();
    for (names, expected) in
        [(["puff", "smile"], [0.25, 0.5]), (["", ""], [0.5, 0.25]), (["puff", "wink"], [0.1, 0.5])]
    {
        folder.write("lines.glb", creature(names, &[("Talk", [[0.0; 2], [1.0, 0.5]])]));
        assert_weights(&folder, CALM, "file = 'lines.glb'", [expected; 2]);
    }
    folder.write("lines.glb", creature(["a", "b"], &[("Talk", [[0.0; 2], [1.0, 0.5]])]));
    let error = folder.refusal(&["inspect", "scene.toml"], 1);
    assert!(error.contains("has none of the morph targets that `Talk` moves"), "{error}");
}

#[test]
fn a_play_adds_to_the_morphs_of_a_character() {
    let folder = folder();
    folder.write(
        "c.character.toml",
        "model = 'creature.glb'\nstate = [{ name = 's', clip = 'Grin' }]",
    );
    let play = "clip = 'Calm', additive = true, reference = 'rest', mask = 'head'";
    assert_weights(&folder, "file = 'c.character.toml'", play, [[0.8, 0.4], [0.6, 0.2]]);
}

#[test]
fn a_character_takes_the_only_clip_of_another_file_under_any_name() {
    let folder = folder();
    folder.write("lines.glb", creature(["smile", "puff"], &[("Talk", [[0.0; 2], [1.0, 0.5]])]));
    let character = "model = 'creature.glb'\nclip = [{ name = 'Line', file = 'lines.glb' }]\n\
                     state = [{ name = 's', clip = 'Line' }]";
    folder.write("c.character.toml", character);
    let play = "clip = 'Calm', mask = 'belly'";
    assert_weights(&folder, "file = 'c.character.toml'", play, [[0.5, 0.25], [0.3, 0.2]]);
}

#[test]
fn a_mask_reaches_visibility_and_the_materials_of_its_nodes() {
    let folder = Folder::new();
    let floats = [0.0f32, 0.25, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0];
    folder.write("lamps.bin", [&floats.map(f32::to_le_bytes).concat()[..], &[0; 4]].concat());
    let pointers = [0, 1].into_iter().flat_map(|lamp| {
        let visible = format!("/nodes/{lamp}/extensions/KHR_node_visibility/visible");
        [(0, format!("/materials/{lamp}/pbrMetallicRoughness/roughnessFactor")), (1, visible)]
    });
    let channels = pointers.map(|(sampler, pointer)| {
        let extensions = json!({"KHR_animation_pointer": {"pointer": pointer}});
        json!({"sampler": sampler, "target": {"path": "pointer", "extensions": extensions}})
    });
    let lamps = [(0, "left"), (1, "right")].map(|(mesh, name)| {
        json!({"name": name, "mesh": mesh, "extensions": {"KHR_node_visibility": {"visible": true}}})
    });
    let model = json!({
        "asset": {"version": "2.0"},
        "extensionsUsed": ["KHR_animation_pointer", "KHR_node_visibility"],
        "scenes": [{"nodes": [0, 1]}],
        "nodes": lamps,
        "meshes": ([0, 1].map(|material| json!({"primitives": [{"attributes": {"POSITION": 2}, "material": material}]}))),
        "materials": [{"pbrMetallicRoughness": {}}, {"pbrMetallicRoughness": {}}],
        "buffers": [{"uri": "lamps.bin", "byteLength": 48}],
        "bufferViews": ([(0, 4), (4, 4), (8, 36), (44, 1)].map(|(at, bytes)| json!({"buffer": 0, "byteOffset": at, "byteLength": bytes}))),
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 1, "type": "SCALAR", "min": [0], "max": [0]},
            {"bufferView": 1, "componentType": 5126, "count": 1, "type": "SCALAR"},
            {"bufferView": 2, "componentType": 5126, "count": 3, "type": "VEC3", "min": [0, 0, 0], "max": [1, 1, 0]},
            {"bufferView": 3, "componentType": 5121, "count": 1, "type": "SCALAR"},
        ],
        "animations": [{
            "name": "Off",
            "samplers": [{"input": 0, "output": 1}, {"input": 0, "output": 3, "interpolation": "STEP"}],
            "channels": Vec::from_iter(channels),
        }],
    });
    folder.write("lamps.gltf", model.to_string());
    let character = "model = 'lamps.gltf'\nlayer = [{ name = 'l', mask = 'right' }]\n\
                     state = [{ name = 's', layer = 'l', clip = 'Off' }]";
    folder.write("lamps.character.toml", character);
    for tables in [
        "model = [{ file = 'lamps.gltf' }]\nplay = [{ model = 'lamps', clip = 'Off', mask = 'right' }]",
        "model = [{ file = 'lamps.character.toml' }]",
    ] {
        let (gltf, _) = folder.bake("masked-pointers", &format!("duration = 1\n{tables}"));
        let of_lamp = |gltf: &Gltf, lamp: usize| {
            let roughness = format!("/materials/{lamp}/pbrMetallicRoughness/roughnessFactor");
            let visible = format!("/nodes/{lamp}/extensions/KHR_node_visibility/visible");
            [roughness, visible].map(|pointer| gltf.animated(0, &pointer, 0.5).unwrap()[0])
        };
        assert_eq!([of_lamp(&gltf, 0), of_lamp(&gltf, 1)], [[1.0, 1.0], [0.25, 0.0]], "{tables}");
    }
}

#[test]
fn an_additive_pose_counts_from_its_reference() {
    let (folder, mut gltf) = (Folder::new(), GltfBuilder::new());
    let turn = |degrees: f32| Quat::from_rotation_z(degrees.to_radians());
    let spine =
        gltf.add_node("spine", None, Transform { rotation: turn(5.0), ..Transform::IDENTITY });
    for (name, degrees) in [("Stand", 15.0), ("Lean", 35.0), ("Ready", 25.0)] {
        let (clip, times) = (gltf.add_animation(name), gltf.add_times(vec![0.0, 0.1]).unwrap());
        let keys = Keys::Rotation(vec![turn(degrees); 2]);
        gltf.add_channel(clip, spine, times, Interpolation::Linear, keys).unwrap();
    }
    let bytes = gltf.to_bytes().unwrap();
    ["a.glb", "b.glb"].iter().for_each(|name| folder.write(name, &bytes));
    for (keys, expected) in [
        ("weight = 1", 15.0),
        ("reference = 'rest'", 45.0),
        ("reference = 'Ready'", 25.0),
        ("reference = 'Ready', file = 'b.glb', weight = 0.5", 20.0),
    ] {
        let scene = format!(
            "model = [{{ file = 'a.glb', clip = 'Stand' }}]\n\
             play = [{{ model = 'a', clip = 'Lean', additive = true, loop = false, {keys} }}]"
        );
        let axis = folder.inspect(&scene, 2.0).world("spine").x_axis;
        let found = axis.y.atan2(axis.x).to_degrees();
        assert!((found - expected).abs() < 0.01, "{keys}: {found}°");
    }
}

#[test]
fn a_wrong_reference_is_refused() {
    let play = "[[model]]\nfile = 'puppet.glb'\n[[play]]\nmodel = 'puppet'\nclip = 'Lift'\n";
    assert_refused(&format!("{play}reference = 'rest'"), &[":6:", "add `additive = true`"]);
    assert_refused(&format!("{play}additive = true\nreference = 'rset'"), &[":7:", "`rest`?"]);
}
