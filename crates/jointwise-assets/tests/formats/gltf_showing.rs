//! What a glTF shows, and when: visibility, instances, and the values outside a clip.

use jointwise_assets::{GltfBuilder, Playing};
use serde_json::{Value, json};

use crate::support::{Draft, alone, assert_near, bake, pointer, refused, triangles, world};

#[test]
fn each_instance_counts_and_a_hidden_mesh_does_not() {
    let mut draft = Draft::triangle();
    let places = draft.floats("VEC3", &[0.0, 0.0, 2.0, 0.0, 0.0, 5.0]);
    draft.json["extensionsUsed"] = json!(["EXT_mesh_gpu_instancing", "KHR_node_visibility"]);
    draft.json["scenes"][0]["nodes"] = json!([0, 1]);
    draft.json["nodes"] = json!([
        {"mesh": 0, "translation": [1, 0, 0], "extensions": {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": places}}}},
        {"children": [2], "extensions": {"KHR_node_visibility": {"visible": false}}},
        {"mesh": 0},
    ]);
    let corners = triangles(&draft.open().unwrap()).into_iter().map(|it| it[0].to_array());
    assert_eq!(Vec::from_iter(corners), [[1.0, 0.0, 2.0], [1.0, 0.0, 5.0]]);
}

#[test]
fn while_no_clip_plays_a_value_is_the_files_own_or_the_default() {
    const ROUGHNESS: &str = "/materials/0/pbrMetallicRoughness/roughnessFactor";
    for (surface, rest) in [(json!({"roughnessFactor": 0.5}), 0.5), (json!({}), 1.0)] {
        let mut draft = Draft::triangle();
        draft.push("extensionsUsed", "KHR_animation_pointer".into());
        draft.push("materials", json!({"pbrMetallicRoughness": surface}));
        draft.animate(pointer(ROUGHNESS), "LINEAR", &[0.0], "SCALAR", &[0.25]);
        let mut builder = GltfBuilder::new();
        let copy = builder.add_model(&draft.open().unwrap(), None).unwrap();
        let (animation, times) =
            (builder.add_animation("a"), builder.add_times(vec![0.0, 1.0]).unwrap());
        builder
            .carry_channels(animation, &copy, times, |key| vec![Playing::new(0, 0.0); key])
            .unwrap();
        let baked = bake(&builder, "pointer-at-rest");
        assert_eq!(
            [0.0, 1.0].map(|time| baked.animated(0, ROUGHNESS, time).unwrap()[0]),
            [rest, 0.25]
        );
    }
}

#[test]
fn a_pointer_to_one_weight_and_a_channel_of_all_are_one_target() {
    let mut draft = Draft::triangle();
    draft.push("extensionsUsed", "KHR_animation_pointer".into());
    draft.json["meshes"][0]["primitives"][0]["targets"] = json!([{"POSITION": 0}, {"POSITION": 0}]);
    draft.animate(json!({"node": 0, "path": "weights"}), "LINEAR", &[0.0], "SCALAR", &[0.5, 0.0]);
    draft.animate(pointer("/nodes/0/weights/1"), "LINEAR", &[0.0], "SCALAR", &[0.75]);
    let mut builder = GltfBuilder::new();
    let copy = builder.add_model(&draft.open().unwrap(), None).unwrap();
    let (animation, times) =
        (builder.add_animation("a"), builder.add_times(vec![0.0, 1.0]).unwrap());
    builder.carry_channels(animation, &copy, times, |key| vec![Playing::new(key, 0.0)]).unwrap();
    let baked = bake(&builder, "one-weight");
    assert_eq!(baked.json["animations"][0]["channels"].as_array().map(Vec::len), Some(1));
    let weights = [0.0, 1.0].map(|time| baked.animated(0, "/nodes/0/weights", time).unwrap());
    assert_eq!(weights, [[0.5, 0.0], [0.0, 0.75]]);
}

#[test]
fn keys_before_zero_are_cut_off_with_a_warning() {
    let mut draft = Draft::triangle();
    let target = json!({"node": 0, "path": "translation"});
    draft.animate(target, "LINEAR", &[-1.0, 3.0], "VEC3", &[0.0, 0.0, 0.0, 8.0, 0.0, 0.0]);
    let model = draft.open().unwrap();
    assert!(model.warnings()[0].message().contains("a key at -1 s"));
    assert_near(world(&model, "tri", Some(1.0)).translation, [4.0, 0.0, 0.0]);
    let baked = bake(&alone(&model), "before-zero");
    assert_eq!((baked.key_times(0), baked.worlds(Some(0), 0.0)[0].w_axis.x), (vec![0.0, 3.0], 2.0));
}

#[test]
fn a_required_extension_is_known_by_its_whole_name() {
    for name in ["KHR_node_dreams", "KHR_materials_dreams", "EXT_texture_dreams"] {
        let mut draft = Draft::triangle();
        draft.json["extensionsRequired"] = Value::from([name]);
        refused(draft.open(), name);
    }
}
