//! Reading glTF.

use jointwise::glam::{Mat4, Vec2, Vec3};
use jointwise_assets::{Model, Playing};
use serde_json::json;

use crate::support::{Draft, PNG, alone, as_people_save_it, assert_near, bake, names, world};

#[test]
fn unnamed_and_repeated_names_become_unique() {
    let nodes =
        json!([{"name": "a"}, {}, {"name": "a"}, {"name": "a#2"}, {"name": ""}, {"name": "node1"}]);
    let mut draft = Draft::new(json!({"nodes": nodes}));
    draft.animate(json!({"node": 0, "path": "scale"}), "STEP", &[0.0], "VEC3", &[1.0; 3]);
    let model = draft.open().unwrap();
    assert_eq!(names(&model), ["a", "node1#2", "a#3", "a#2", "node4", "node1"]);
    assert_eq!(model.clips()[0].name(), "clip0");
}

#[test]
fn cubic_tangents_are_not_read_as_values() {
    let mut draft = Draft::new(json!({"nodes": [{"name": "n"}]}));
    let values = [0.0, 1.0, 1.0, 0.0, 1.0, 0.0].map(|value| [value; 3]);
    draft.animate(
        json!({"node": 0, "path": "scale"}),
        "CUBICSPLINE",
        &[0.0, 2.0],
        "VEC3",
        values.as_flattened(),
    );
    let model = draft.open().unwrap();
    let baked = bake(&alone(&model), "cubic");
    for (time, scale) in [(0.0, 1.0), (1.0, 1.25), (2.0, 1.0)] {
        assert_near(world(&model, "n", Some(time)).x_axis, [scale, 0.0, 0.0]);
        assert_eq!(baked.worlds(Some(0), time.into())[0].x_axis.x, f64::from(scale));
    }
}

#[test]
fn matrices_keep_their_mirror_and_shear() {
    let mirror = [-2.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, -1.0, 0.0, 0.0, 1.0, 2.0, 3.0, 1.0];
    let shear = [1.0, 0.0, 0.0, 0.0, 0.5, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 4.0, 0.0, 0.0, 1.0];
    let nodes =
        json!([{"name": "b", "matrix": mirror}, {"name": "a", "matrix": shear, "children": [0]}]);
    let model = Draft::new(json!({"nodes": nodes})).open().unwrap();
    let expected = Mat4::from_cols_array(&shear) * Mat4::from_cols_array(&mirror);
    assert!(Mat4::from(world(&model, "b", None)).abs_diff_eq(expected, 1e-6));
}

#[test]
fn sparse_values_replace_zeros_and_integers_are_normalised() {
    let mut draft = Draft::triangle();
    let (indices, values) = (draft.view(&[1, 2]), draft.view(&[127, 0, 0, 0, 0x80, 0]));
    draft.json["accessors"][0] = json!({
        "componentType": 5120, "normalized": true, "count": 3.0, "type": "vec3",
        "sparse": {"count": 2, "indices": {"bufferView": indices, "componentType": 5121}, "values": {"bufferView": values}},
    });
    assert_eq!(
        draft.open().unwrap().meshes().unwrap()[0].mesh.positions,
        [Vec3::ZERO, Vec3::X, -Vec3::Y]
    );
}

#[test]
fn strips_and_fans_become_triangles_and_lines_are_left_out() {
    let mut draft = Draft::triangle();
    let five = draft.floats("VEC3", &[0.0; 15]);
    let primitives = [5, 6, 1].map(|mode| json!({"mode": mode, "attributes": {"POSITION": five}}));
    draft.json["meshes"][0]["primitives"] = json!(primitives);
    let meshes = draft.open().unwrap().meshes().unwrap();
    let triangles: Vec<_> = meshes.iter().map(|instance| instance.mesh.triangles.clone()).collect();
    assert_eq!(triangles, [[[0, 1, 2], [1, 3, 2], [2, 3, 4]], [[1, 2, 0], [2, 3, 0], [3, 4, 0]]]);
}

#[test]
fn a_mesh_at_rest_is_morphed_placed_and_rewound() {
    let mut draft = Draft::triangle();
    let lift = draft.floats("VEC3", &[0.0, 0.0, 2.0].repeat(3));
    draft.json["meshes"][0]["primitives"][0]["targets"] = json!([{"POSITION": lift}]);
    draft.json["nodes"] = json!([{"mesh": 0, "scale": [-3, 1, 1], "weights": [0.25]}, {"mesh": 0}]);
    let meshes = draft.open().unwrap().meshes_at_rest().unwrap();
    assert_eq!(meshes.len(), 1, "the second node is in no scene");
    assert_near(meshes[0].mesh.positions[1], [-3.0, 0.0, 0.5]);
    assert_eq!(meshes[0].mesh.triangles, [[0, 2, 1]]);
}

#[test]
fn texture_coordinates_go_through_the_texture_transform() {
    let mut draft = Draft::triangle();
    let uvs = draft.floats("VEC2", &[0.0, 0.0, 1.0, 0.0, 0.0, 1.0]);
    draft.json["meshes"][0]["primitives"][0] =
        json!({"attributes": {"POSITION": 0, "TEXCOORD_1": uvs}, "material": 0});
    draft.push("images", json!({"uri": format!("data:image/png;base64,{PNG}")}));
    draft.push("textures", json!({"source": 0}));
    // The extension's own example: the lower left quarter, turned a quarter.
    let transform =
        json!({"offset": [0, 1], "rotation": std::f64::consts::FRAC_PI_2, "scale": [0.5, 0.5]});
    let texture =
        json!({"index": 0, "texCoord": 1, "extensions": {"KHR_texture_transform": transform}});
    draft.push("materials", json!({"pbrMetallicRoughness": {"baseColorTexture": texture}}));
    let mesh = draft.open().unwrap().meshes().unwrap().remove(0).mesh;
    assert_eq!(mesh.material.texture.as_ref().unwrap().mime_type, "image/png");
    assert!(
        mesh.uvs[1].abs_diff_eq(Vec2::new(0.0, 0.5), 1e-6)
            && mesh.uvs[2].abs_diff_eq(Vec2::new(0.5, 1.0), 1e-6)
    );
}

#[test]
fn a_pointer_to_a_transform_plays_and_bakes_as_a_plain_channel() {
    let used = ["KHR_animation_pointer"];
    let mut draft = Draft::new(
        json!({"nodes": [{"name": "n"}], "extensionsUsed": used, "extensionsRequired": used}),
    );
    let target =
        json!({"path": "pointer", "extensions": {used[0]: {"pointer": "/nodes/0/translation"}}});
    draft.animate(target, "LINEAR", &[0.0, 1.0], "VEC3", &[0.0, 0.0, 0.0, 4.0, 0.0, 0.0]);
    let model = draft.open().unwrap();
    assert_near(world(&model, "n", Some(0.25)).translation, [1.0, 0.0, 0.0]);
    let baked = bake(&alone(&model), "pointer");
    assert_eq!(
        baked.json["animations"][0]["channels"][0]["target"],
        json!({"path": "translation", "node": 0})
    );
}

#[test]
fn morph_weights_follow_their_curve_and_blend_over_rest() {
    let mut draft = Draft::triangle();
    draft.json["meshes"][0]["primitives"][0]["targets"] = json!([{"POSITION": 0}]);
    draft.json["meshes"][0]["weights"] = json!([0.5]);
    let values = [0.0, 1.0, 1.0, -0.5, 1.0, 0.0];
    draft.animate(
        json!({"node": 0, "path": "weights"}),
        "CUBICSPLINE",
        &[0.0, 2.0],
        "SCALAR",
        &values,
    );
    let model = draft.open().unwrap();
    let weights =
        |playing: &[Playing]| model.morph_weights(model.rig().find("tri").unwrap(), playing);
    assert_eq!(model.clips()[0].duration(), 2.0);
    assert_eq!([weights(&[]), weights(&[Playing::new(0, 1.0)])], [[0.5], [1.375]]);
    assert_eq!(weights(&[Playing::new(0, 9.0).with_weight(0.5)]), [0.75]);
}

#[test]
fn text_as_people_save_it_gives_the_same_bake() {
    let mut draft = Draft::triangle();
    draft.json["nodes"][0]["name"] = "Épaule gauche".into();
    let clean = alone(&draft.open().unwrap()).to_bytes().unwrap();
    for bytes in as_people_save_it(&draft.text()) {
        assert_eq!(
            alone(&Model::from_bytes("A B.GLTF", bytes).unwrap()).to_bytes().unwrap(),
            clean
        );
    }
}

#[test]
fn a_deep_chain_needs_no_stack() {
    let count = 30_000;
    let nodes: Vec<_> = (1..count)
        .map(|n| format!(r#"{{"children":[{}],"translation":[1,0,0]}}"#, n - 1))
        .collect();
    let text = format!(r#"{{"asset":{{"version":"2.0"}},"nodes":[{{}},{}]}}"#, nodes.join(","));
    let model = Model::from_bytes("deep.gltf", text).unwrap();
    let again = Model::from_bytes("deep.glb", alone(&model).to_bytes().unwrap()).unwrap();
    assert_eq!(world(&again, "node0", None).translation.x, (count - 1) as f32);
}
