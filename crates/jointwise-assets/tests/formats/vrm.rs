//! VRM avatars: as UniVRM wrote them, and merged.

use jointwise_assets::{GltfBuilder, Model};
use jointwise_testkit::Gltf;
use serde_json::{Value, json};

use crate::support::{Draft, alone, bake};

fn avatar(extensions: Value) -> Draft {
    let mut draft = Draft::triangle();
    draft.json["nodes"] =
        json!([{"name": "body", "mesh": 0}, {"name": "hips", "children": [2]}, {"name": "tail"}]);
    draft.json["scenes"][0]["nodes"] = json!([0, 1]);
    draft.json["extensionsUsed"] = extensions.as_object().unwrap().keys().cloned().collect();
    draft.json["extensions"] = extensions;
    draft
}

/// A prop, and then two copies of `avatar`, whose nodes are 1 to 3 and 4 to 6.
fn merged(avatar: &Draft, name: &str) -> Gltf {
    let (prop, avatar) = (Draft::triangle().open().unwrap(), avatar.open().unwrap());
    let mut builder = GltfBuilder::new();
    [&prop, &avatar, &avatar]
        .into_iter()
        .for_each(|model| _ = builder.add_model(model, None).unwrap());
    let [warning] = &builder.warnings()[..] else { panic!("{:?}", builder.warnings()) };
    assert!(warning.message().contains(name));
    bake(&builder, name)
}

#[test]
fn version_1_points_at_its_own_nodes_after_a_merge() {
    let draft = avatar(json!({
        "VRMC_vrm": {
            "humanoid": {"humanBones": {"hips": {"node": 1}}},
            "expressions": {"preset": {"happy": {"morphTargetBinds": [{"node": 0, "index": 0}]}}},
        },
        "VRMC_springBone": {
            "colliders": [{"node": 1}],
            "colliderGroups": [{"colliders": [0]}],
            "springs": [{"joints": [{"node": 2}], "center": 1, "colliderGroups": [0]}],
        },
    }));
    let json = merged(&draft, "VRMC_vrm").json;
    let (vrm, springs) = (&json["extensions"]["VRMC_vrm"], &json["extensions"]["VRMC_springBone"]);
    assert_eq!(vrm["humanoid"]["humanBones"]["hips"]["node"], 2);
    assert_eq!(
        vrm["expressions"]["preset"]["happy"]["morphTargetBinds"][0],
        json!({"node": 1, "index": 0})
    );
    assert_eq!(springs["colliders"], json!([{"node": 2}, {"node": 5}]));
    assert_eq!(springs["colliderGroups"][1], json!({"colliders": [1]}));
    assert_eq!(
        springs["springs"][1],
        json!({"joints": [{"node": 6}], "center": 5, "colliderGroups": [1]})
    );
    let second = &json["extras"]["merged"][0]["extensions"]["VRMC_vrm"];
    assert_eq!(second["humanoid"]["humanBones"]["hips"]["node"], 5);
}

#[test]
fn version_0_points_at_its_own_nodes_and_meshes_after_a_merge() {
    let draft = avatar(json!({"VRM": {
        "humanoid": {"humanBones": [{"bone": "hips", "node": 1}]},
        "firstPerson": {"firstPersonBone": -1, "meshAnnotations": [{"mesh": 0}]},
        "secondaryAnimation": {"boneGroups": [{"bones": [2], "center": -1}]},
    }}));
    let vrm = merged(&draft, "VRM").json["extensions"]["VRM"].take();
    assert_eq!(vrm["humanoid"]["humanBones"][0]["node"], 2);
    assert_eq!(
        vrm["firstPerson"],
        json!({"firstPersonBone": -1, "meshAnnotations": [{"mesh": 1}]})
    );
    let groups = json!([{"bones": [3], "center": -1}, {"bones": [6], "center": -1}]);
    assert_eq!(vrm["secondaryAnimation"]["boneGroups"], groups);
}

#[test]
fn the_slips_of_old_exporters_open_with_a_warning_and_are_not_written_back() {
    let mut draft = avatar(json!({"VRM": {"specVersion": "0.0"}}));
    let part = &mut draft.json["meshes"][0]["primitives"][0];
    part["targets"] = json!([{"POSITION": 0, "NORMAL": -1, "extra": {"name": "smile"}}]);
    part["material"] = json!(-1);
    let model: Model = draft.open().unwrap();
    assert_eq!(model.warnings().len(), 1);
    let part = bake(&alone(&model), "old-vrm").json["meshes"][0]["primitives"][0].take();
    assert_eq!((&part["targets"], part.get("material")), (&json!([{"POSITION": 0}]), None));
}
