//! Models passed through the builder: alone, copied and merged.

use jointwise::Transform;
use jointwise::clip::Interpolation;
use jointwise::glam::{DVec3, Vec3};
use jointwise_assets::{GltfBuilder, Keys, Playing};
use serde_json::{Value, json};

use crate::support::{Draft, PNG, alone, bake, png, pointer};

const ROUGHNESS: &str = "/materials/0/pbrMetallicRoughness/roughnessFactor";

/// A model with one of everything, each named `name`.
fn furnished(name: &str) -> Draft {
    let mut draft = Draft::triangle();
    let uvs = draft.floats("VEC2", &[0.0; 6]);
    let joints = draft.view(&[0; 12]);
    let joints = draft.push(
        "accessors",
        json!({"bufferView": joints, "componentType": 5121, "count": 3, "type": "VEC4"}),
    );
    let weights = draft.floats("VEC4", &[1.0, 0.0, 0.0, 0.0].repeat(3));
    let rest = json!({
        "asset": {"version": "2.0", "copyright": name},
        "extras": {"author": name},
        "extensionsUsed": ["KHR_lights_punctual", "KHR_materials_clearcoat", "KHR_materials_variants", "KHR_animation_pointer"],
        "extensions": {
            "KHR_lights_punctual": {"lights": [{"name": name, "type": "point"}]},
            "KHR_materials_variants": {"variants": [{"name": name}]},
        },
        "scenes": [{"nodes": [0, 1]}],
        "nodes": [
            {"name": "tri", "mesh": 0, "skin": 0},
            {"name": "hip", "children": [2], "camera": 0, "extensions": {"KHR_lights_punctual": {"light": 0}}},
            {"name": "bone"},
        ],
        "skins": [{"name": name, "joints": [2], "skeleton": 1}],
        "cameras": [{"name": name, "type": "perspective", "perspective": {"yfov": 1, "znear": 1}}],
        "images": [{"name": name, "uri": format!("data:image/png;base64,{PNG}")}],
        "samplers": [{"name": name}],
        "textures": [{"name": name, "source": 0, "sampler": 0}],
        "materials": [{
            "name": name,
            "pbrMetallicRoughness": {"roughnessFactor": 0.5},
            "extensions": {"KHR_materials_clearcoat": {"clearcoatTexture": {"index": 0}}},
        }],
        "meshes": [{"name": name, "primitives": [{
            "attributes": {"POSITION": 0, "TEXCOORD_0": uvs, "JOINTS_0": joints, "WEIGHTS_0": weights},
            "targets": [{"POSITION": 0}],
            "material": 0,
            "extensions": {"KHR_materials_variants": {"mappings": [{"material": 0, "variants": [0]}]}},
        }]}],
    });
    draft.json.as_object_mut().unwrap().extend(rest.as_object().unwrap().clone());
    let pointer = pointer(ROUGHNESS);
    draft.animate(
        json!({"node": 2, "path": "translation"}),
        "LINEAR",
        &[0.0, 1.0],
        "VEC3",
        &[0.0, 0.0, 0.0, 0.0, 0.0, 2.0],
    );
    draft.animate(
        json!({"node": 0, "path": "weights"}),
        "LINEAR",
        &[0.0, 1.0],
        "SCALAR",
        &[0.0, 1.0],
    );
    draft.animate(pointer, "LINEAR", &[0.0, 1.0], "SCALAR", &[1.0, 0.0]);
    draft
}

#[test]
fn extras_and_unknown_extensions_survive_on_every_kind_of_object() {
    let lists = [
        "accessors",
        "animations",
        "bufferViews",
        "cameras",
        "images",
        "materials",
        "meshes",
        "nodes",
        "samplers",
        "scenes",
        "skins",
        "textures",
    ];
    let inner = [
        "",
        "/asset",
        "/meshes/0/primitives/0",
        "/animations/0/channels/0",
        "/animations/0/channels/0/target",
        "/animations/0/samplers/0",
        "/cameras/0/perspective",
    ];
    let places: Vec<String> =
        lists.map(|list| format!("/{list}/0")).into_iter().chain(inner.map(String::from)).collect();
    let mut draft = furnished("a");
    draft.push("extensionsUsed", "ACME_tag".into());
    for place in &places {
        let object = draft.json.pointer_mut(place).unwrap();
        (object["extras"], object["extensions"]["ACME_tag"]) =
            (json!({"of": place}), json!({"of": place, "node": 2}));
    }
    // What is added first must not shift the model's indices, which an unknown extension may hold.
    let mut builder = GltfBuilder::new();
    let holder = builder.add_node("holder", None, Transform::IDENTITY);
    let placement = builder.add_model(&draft.open().unwrap(), Some(holder)).unwrap();
    builder.keep_clips(&placement, &[0, 1, 2]).unwrap();
    let baked = bake(&builder, "tagged");
    assert_eq!(baked.node("bone"), 2);
    for place in &places {
        let object = baked.json.pointer(place).unwrap();
        assert_eq!([&object["extras"]["of"], &object["extensions"]["ACME_tag"]["of"]], [place; 2]);
    }
}

#[test]
fn merged_models_point_at_their_own_things_and_copies_share_them() {
    let [a, b] = ["a", "b"].map(|name| furnished(name).open().unwrap());
    let mut builder = GltfBuilder::new();
    for model in [&a, &b, &b.clone()] {
        builder.add_model(model, None).unwrap();
    }
    let baked = bake(&builder, "merged");
    assert_eq!(
        ["meshes", "images", "materials", "skins"].map(|list| baked.list(list).len()),
        [2, 2, 2, 3]
    );
    let follow =
        |list: &str, index: &Value| baked.json.pointer(&format!("/{list}/{index}")).unwrap();
    for (copy, name) in ["a", "b", "b"].into_iter().enumerate() {
        let (tri, hip) = (&baked.json["nodes"][3 * copy], &baked.json["nodes"][3 * copy + 1]);
        let primitive = &follow("meshes", &tri["mesh"])["primitives"][0];
        let mapping = &primitive["extensions"]["KHR_materials_variants"]["mappings"][0];
        let coat =
            &follow("materials", &primitive["material"])["extensions"]["KHR_materials_clearcoat"];
        let texture = follow("textures", &coat["clearcoatTexture"]["index"]);
        for thing in [
            follow("images", &texture["source"]),
            follow("samplers", &texture["sampler"]),
            follow("materials", &mapping["material"]),
            follow("extensions/KHR_materials_variants/variants", &mapping["variants"][0]),
            follow(
                "extensions/KHR_lights_punctual/lights",
                &hip["extensions"]["KHR_lights_punctual"]["light"],
            ),
            follow("cameras", &hip["camera"]),
        ] {
            assert_eq!(thing["name"], name);
        }
        assert_eq!(
            *follow("skins", &tri["skin"]),
            json!({"name": name, "joints": [3 * copy + 2], "skeleton": 3 * copy + 1})
        );
    }
    assert_eq!(baked.json["asset"]["copyright"], "a; b");
    assert_eq!(
        baked.json["extras"],
        json!({"author": "a", "merged": [{"extras": {"author": "b"}}]})
    );
}

#[test]
fn kept_clips_come_behind_the_bake_and_follow_moved_nodes() {
    let (model, mut builder) = (furnished("a").open().unwrap(), GltfBuilder::new());
    let placement = builder.add_model(&model, None).unwrap();
    builder.keep_clips(&placement, &[2, 0]).unwrap();
    let bone = placement.node(model.rig().find("bone").unwrap());
    let inserted = builder.add_node("inserted", None, Transform::from_location(Vec3::X));
    builder.set_parent(bone, Some(inserted));
    let (animation, times) = (builder.add_animation("bake"), builder.add_times(vec![0.0]).unwrap());
    builder
        .add_channel(animation, bone, times, Interpolation::Step, Keys::Scale(vec![Vec3::ONE]))
        .unwrap();
    let baked = bake(&builder, "inserted");
    assert_eq!(
        baked.list("animations").iter().map(|a| &a["name"]).collect::<Vec<_>>(),
        ["bake", "clip2", "clip0"]
    );
    assert_eq!(baked.vertices(Some(2), 0.5)[0], DVec3::new(1.0, 0.0, 1.0));
    assert_eq!(baked.json["skins"][0].get("skeleton"), None);
}

#[test]
fn morphs_and_pointers_are_carried_at_each_copys_time() {
    let [first, second] = ["a", "b"].map(|name| furnished(name).open().unwrap());
    let mut builder = GltfBuilder::new();
    builder.add_model(&first, None).unwrap();
    let (animation, times) =
        (builder.add_animation("bake"), builder.add_times(vec![0.0, 1.0]).unwrap());
    for speed in [0.25, 0.75] {
        let placement = builder.add_model(&second, None).unwrap();
        let playing = |key: usize| {
            vec![
                Playing::new(1, key as f32 * speed),
                Playing::new(2, speed).with_weight(key as f32),
            ]
        };
        builder.carry_channels(animation, &placement, times, playing).unwrap();
    }
    let baked = bake(&builder, "carried");
    let at = |pointer: &str, time| baked.animated(0, pointer, time).unwrap()[0];
    assert_eq!([at("/nodes/3/weights", 1.0), at("/nodes/6/weights", 1.0)], [0.25, 0.75]);
    assert_eq!([0.0, 1.0].map(|time| at(&ROUGHNESS.replace("/0/", "/1/"), time)), [0.5, 0.75]);
}

#[test]
fn each_copy_animates_a_material_of_its_own() {
    let (model, mut builder) = (furnished("a").open().unwrap(), GltfBuilder::new());
    let (animation, times) = (builder.add_animation("bake"), builder.add_times(vec![0.0]).unwrap());
    for time in [0.0, 0.5, 1.0] {
        let copy = builder.add_model(&model, None).unwrap();
        builder.carry_channels(animation, &copy, times, |_| vec![Playing::new(2, time)]).unwrap();
    }
    let baked = bake(&builder, "own-materials");
    let meshes = baked.list("nodes").iter().filter_map(|node| node["mesh"].as_u64());
    let roughness = meshes.map(|mesh| {
        let material = &baked.json["meshes"][mesh as usize]["primitives"][0]["material"];
        baked.animated(0, &ROUGHNESS.replace('0', &material.to_string()), 0.0).unwrap()[0]
    });
    assert_eq!(Vec::from_iter(roughness), [1.0, 0.5, 0.0]);
}

#[test]
fn a_bare_index_under_a_textures_name_is_not_left_to_point_astray() {
    let mut draft = furnished("a");
    draft.push("extensionsUsed", "ACME_fur".into());
    draft.json["materials"][0]["extensions"]["ACME_fur"] = json!({"furTexture": 0});
    let mut builder = alone(&furnished("b").open().unwrap());
    builder.add_model(&draft.open().unwrap(), None).unwrap();
    assert!(builder.warnings()[0].message().ends_with("ACME_fur"));
    assert!(!bake(&builder, "fur").json.to_string().contains("furTexture"));
}

#[test]
fn what_the_default_scene_does_not_show_stays_out_of_sight() {
    let mut draft = Draft::triangle();
    draft.push("nodes", json!({"name": "spare", "mesh": 0}));
    draft.push("scenes", json!({"nodes": [1]}));
    let model = draft.open().unwrap();
    assert_eq!(bake(&alone(&model), "scenes").json["scenes"], draft.json["scenes"]);
    let mut builder = GltfBuilder::new();
    let holder = builder.add_node("holder", None, Transform::IDENTITY);
    builder.add_model(&model, Some(holder)).unwrap();
    let baked = bake(&builder, "scenes-held");
    let [holder, tri, spare] = ["holder", "tri", "spare"].map(|name| baked.node(name));
    assert_eq!(baked.json["scenes"], json!([{"nodes": [holder]}, {"nodes": [spare]}]));
    assert_eq!(baked.json["nodes"][holder]["children"], json!([tri]));
    assert_eq!(baked.json["nodes"][spare]["mesh"], 0);
}

#[test]
fn loosely_written_words_are_baked_as_the_specification_spells_them() {
    let mut draft = furnished("a");
    draft.json["images"][0] = json!({"bufferView": draft.view(&png()), "mimeType": "image/jpg"});
    draft.json["accessors"][0]["type"] = "vec3".into();
    draft.json["materials"][0]["alphaMode"] = "Blend".into();
    let baked = bake(&alone(&draft.open().unwrap()), "respelled").json;
    let words = [
        &baked["images"][0]["mimeType"],
        &baked["accessors"][0]["type"],
        &baked["materials"][0]["alphaMode"],
    ];
    assert_eq!(words, ["image/png", "VEC3", "BLEND"]);
}

#[test]
fn a_pointer_without_an_index_is_carried_once_for_all_models() {
    for pointer in ["/extras/glow", "/nodes/x/scale", "/nodes/00/scale"] {
        let mut draft = Draft::triangle();
        let target = json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}});
        draft.animate(target, "LINEAR", &[0.0], "SCALAR", &[1.0]);
        let (first, second, mut builder) =
            (draft.open().unwrap(), draft.open().unwrap(), GltfBuilder::new());
        let (animation, times) =
            (builder.add_animation("bake"), builder.add_times(vec![0.0]).unwrap());
        for model in [&first, &first, &second] {
            let placement = builder.add_model(model, None).unwrap();
            builder
                .carry_channels(animation, &placement, times, |_| vec![Playing::new(0, 0.0)])
                .unwrap();
        }
        let baked = jointwise_testkit::Gltf::from_bytes(&builder.to_bytes().unwrap());
        assert_eq!(
            baked.json["animations"][0]["channels"].as_array().unwrap().len(),
            1,
            "{pointer}"
        );
    }
}

#[test]
fn an_unknown_extension_is_dropped_by_name_where_its_indices_move() {
    let mut draft = furnished("a");
    draft.json["nodes"][0]["extensions"]["ACME_rope"] = json!({"tiedTo": 2});
    draft.push("extensionsUsed", "ACME_rope".into());
    let (plain, roped) = (furnished("b").open().unwrap(), draft.open().unwrap());
    for (models, count, ropes) in [
        (vec![&roped, &plain, &plain], 0, 1),
        (vec![&plain, &roped], 1, 0),
        (vec![&roped, &roped, &roped], 1, 1),
    ] {
        let mut builder = GltfBuilder::new();
        models.into_iter().for_each(|model| _ = builder.add_model(model, None).unwrap());
        let warnings = builder.warnings();
        assert_eq!(warnings.len(), count);
        assert!(warnings.iter().all(|warning| warning.message().ends_with(": ACME_rope")));
        let baked = jointwise_testkit::Gltf::from_bytes(&builder.to_bytes().unwrap());
        assert_eq!(baked.json.to_string().matches("tiedTo").count(), ropes);
    }
}
