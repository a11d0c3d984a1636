//! What a model's description says of its meshes: morph weights, and the boxes that bound them.

use jointwise::glam::{BVec3, DVec3, Vec3};
use jointwise_assets::Model;
use jointwise_testkit::{Gltf, reference_model, test_with_models};
use serde_json::json;

use crate::support::{Draft, pointer, refused};

/// Against the f64 evaluator's vertices, in poses of every clip. `slack` is how many times their
/// diagonal that of the boxes may be.
fn assert_boxes_hold_every_vertex(model: &Model, slack: f64) {
    let (gltf, boxes) = (Gltf::open(&model.sources()[0]), model.describe().unwrap().boxes);
    for (index, clip) in model.clips().iter().enumerate() {
        let time = 0.37 * f64::from(clip.duration());
        let worlds = gltf.worlds(Some(index), time);
        let corners = boxes.iter().flat_map(|&(node, [low, high])| {
            let world = worlds[model.file_index(node).unwrap()];
            (0..8).map(move |bits| {
                let side = BVec3::new(bits & 1 > 0, bits & 2 > 0, bits & 4 > 0);
                world.transform_point3(Vec3::select(side, high, low).as_dvec3())
            })
        });
        let around = |points: &[DVec3]| {
            [DVec3::min, DVec3::max].map(|pick| points.iter().copied().reduce(pick).unwrap())
        };
        let [low, high] = around(&Vec::from_iter(corners));
        let [least, most] = around(&gltf.vertices(Some(index), time));
        let size = least.distance(most);
        assert!((least - low).min(high - most).min_element() > -1e-5 * size, "{}", clip.name());
        assert!(
            low.distance(high) < slack * size,
            "{}: {}",
            clip.name(),
            low.distance(high) / size
        );
    }
}

#[test]
fn the_figures_boxes_hold_it_closely() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/models/figure.glb");
    assert_boxes_hold_every_vertex(&Model::open(path).unwrap(), 1.2);
}

#[test_with_models]
fn so_do_those_of_models_with_and_without_skins() {
    for name in ["Knight.glb", "Fox.glb", "CesiumMan.glb", "RiggedFigure.glb", "BoxAnimated.glb"] {
        assert_boxes_hold_every_vertex(&Model::open(reference_model(name)).unwrap(), 1.7);
    }
}

/// The first target lifts the last corner along z, and the second draws the first back along x.
fn morphing_triangle() -> Draft {
    let mut draft = Draft::triangle();
    let lift = draft.floats("VEC3", &[0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 2.0]);
    let draw = draft.floats("VEC3", &[-3.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
    let mesh = &mut draft.json["meshes"][0];
    mesh["primitives"][0]["targets"] = json!([{"POSITION": lift}, {"POSITION": draw}]);
    mesh["weights"] = json!([0.25, 0]);
    draft
}

#[test]
fn clips_carry_their_morph_weights_and_boxes_reach_as_far_as_those() {
    let mut draft = morphing_triangle();
    let only_box = |draft: &Draft| draft.open().unwrap().describe().unwrap().boxes[0].1;
    assert_eq!(only_box(&draft), [Vec3::new(-3.0, 0.0, 0.0), Vec3::new(1.0, 1.0, 2.0)]);

    let all = json!({"node": 0, "path": "weights"});
    draft.animate(all, "LINEAR", &[0.0, 2.0], "SCALAR", &[0.0, 1.0, -0.5, 0.0]);
    draft.animate(pointer("/nodes/0/weights/1"), "STEP", &[0.0], "SCALAR", &[2.0]);
    assert_eq!(only_box(&draft), [Vec3::new(-6.0, 0.0, -1.0), Vec3::new(1.0, 1.0, 2.0)]);
    let description = draft.open().unwrap().describe().unwrap();
    let tri = description.rig.find("tri").unwrap();
    assert_eq!(description.morphs, [(tri, vec![0.25, 0.0])]);
    assert_eq!(description.morph_joints, [None, None]);
    let tracks = description.clips.iter().flat_map(|clip| clip.morphs());
    let sampled = tracks.map(|it| (it.node, it.first_target, Vec::from_iter(it.curve.sample(1.0))));
    assert_eq!(Vec::from_iter(sampled), [(tri, 0, vec![-0.25, 0.5]), (tri, 1, vec![2.0])]);
}

#[test]
fn a_box_holds_the_overshoot_of_a_cubic_weight() {
    let mut draft = morphing_triangle();
    // From 1 to 1, leaving at a slope of 4: it peaks at 1 + 16/27.
    let keys = [0.0, 1.0, 4.0, 0.0, 1.0, 0.0];
    draft.animate(pointer("/nodes/0/weights/0"), "CUBICSPLINE", &[0.0, 1.0], "SCALAR", &keys);
    let height = draft.open().unwrap().describe().unwrap().boxes[0].1[1].z;
    assert!((2.0 * (1.0 + 16.0 / 27.0)..5.0).contains(&height), "{height}");
}

#[test]
fn a_joint_carries_its_vertices_and_the_morph_targets_that_move_them() {
    let mut draft = morphing_triangle();
    let view = draft.view(&[0, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0]);
    let joints = json!({"bufferView": view, "componentType": 5121, "count": 3, "type": "VEC4"});
    let joints = draft.push("accessors", joints);
    let weights = [1.0, 0.0, 0.0, 0.0, 0.99, 0.01, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0];
    let weights = draft.floats("VEC4", &weights);
    let attributes = &mut draft.json["meshes"][0]["primitives"][0]["attributes"];
    (attributes["JOINTS_0"], attributes["WEIGHTS_0"]) = (joints.into(), weights.into());
    let ends = ["hip", "head", "idle"].map(|name| draft.push("nodes", json!({"name": name})));
    draft.json["nodes"][0]["skin"] = draft.push("skins", json!({"joints": ends})).into();
    draft.json["scenes"][0]["nodes"] = json!([0, 1, 2, 3]);

    let model = draft.open().unwrap();
    let description = model.describe().unwrap();
    let [hip, head] = ["hip", "head"].map(|name| model.rig().find(name).unwrap());
    let expected =
        [(hip, [Vec3::X * -3.0, Vec3::X]), (head, [Vec3::ZERO, Vec3::new(1.0, 1.0, 2.0)])];
    assert_eq!(description.boxes, expected);
    assert_eq!(description.morph_joints, [Some(head), Some(hip)]);
    assert_eq!(model.morph_joints().unwrap(), description.morph_joints);
}

#[test]
fn a_damaged_mesh_is_an_error_and_not_a_missing_box() {
    let mut draft = Draft::triangle();
    let normals = draft.floats("VEC3", &[0.0, 0.0, 1.0]);
    draft.json["meshes"][0]["primitives"][0]["attributes"]["NORMAL"] = normals.into();
    refused(draft.open().unwrap().describe(), "there are 3 positions");
}
