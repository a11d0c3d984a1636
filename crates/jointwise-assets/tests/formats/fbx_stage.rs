//! What an FBX holds besides its skeleton: layers, visibility, cameras, lights and curve settings.

use jointwise::glam::{DVec3, Vec2, Vec3};
use jointwise_assets::{Model, Playing};
use serde_json::json;

use crate::fbx_text::{METRES_Y_UP, SECOND, array, file, lines, node, object, open, take};
use crate::support::{alone, assert_near, bake, triangles, world};

const TAKE: &str = "91 90, 92 91";

/// A triangle that faces +z, with `more` in its geometry.
fn triangle(id: u32, more: &str) -> String {
    let shape = array("Vertices", "0,0,0,1,0,0,0,1,0") + &array("PolygonVertexIndex", "0,1,-3");
    format!("Geometry: {id}, \"Geometry::\", \"Mesh\" {{\n{shape}{more}}}\n")
}

/// Number `index` of the layers of a `kind`, with a value for each corner.
fn layer(kind: &str, index: usize, values: &str) -> String {
    format!(
        "LayerElement{kind}: {index} {{\nName: \"{index}\"\nMappingInformationType: \"ByPolygonVertex\"\n\
         ReferenceInformationType: \"Direct\"\n{values}}}\n\
         Layer: {index} {{\nLayerElement: {{\nType: \"LayerElement{kind}\"\nTypedIndex: {index}\n}}\n}}\n"
    )
}

fn shown(model: &Model) -> Vec<&str> {
    model.meshes().unwrap().iter().map(|it| model.rig().name(it.node).unwrap()).collect()
}

#[test]
fn a_left_handed_file_stands_upright_with_its_faces_outward() {
    let axes = [("UpAxis", "1"), ("FrontAxis", "2"), ("CoordAxis", "0"), ("CoordAxisSign", "-1")];
    let objects = node(1, "head", &[("Lcl Translation", "1,2,3")]) + &triangle(2, "");
    let model = open(file(&(lines(&axes) + METRES_Y_UP), &objects, "1 0, 2 1"));
    assert_near(world(&model, "head", None).translation, [-1.0, 2.0, 3.0]);
    let [a, b, c] = triangles(&model)[0];
    assert_near((a + b + c) / 3.0, [-4.0 / 3.0, 7.0 / 3.0, 3.0]);
    assert_near((b - a).cross(c - a), [0.0, 0.0, 1.0]);
}

#[test]
fn a_curve_repeats_past_its_last_key_as_it_says() {
    for (mode, expected) in [("C", 2.0), ("R", 0.5), ("M", 1.5), ("A", 6.5), ("K", 6.5)] {
        let after = format!("Post-Extrapolation: {{\nType: {mode}\nRepetition: -1\n}}\nKeyTime");
        let stop = |seconds: i64| format!("\"\",{}\n", seconds * SECOND);
        let curve = take([0, 1], [0.0, 2.0]).replace("KeyTime", &after).replace(&stop(1), &stop(4));
        let links = format!("1 0, {TAKE}, 92 1 Lcl Translation, 93 92 d|Y");
        let model = open(file(METRES_Y_UP, &(node(1, "ball", &[]) + &curve), &links));
        assert_near(world(&model, "ball", Some(3.25)).translation, [0.0, expected, 0.0]);
    }
}

#[test]
fn a_fast_spin_keeps_its_direction_beside_a_curve_with_a_key_for_each_frame() {
    let join = |numbers: &mut dyn Iterator<Item = i64>| {
        Vec::from_iter(numbers.map(|it| it.to_string())).join(",")
    };
    let dense = format!(
        "AnimationCurve: 94, \"AnimCurve::\", \"\" {{\n{}{}{}{}{}}}\n",
        array("KeyTime", &join(&mut (0..=30).map(|key| key * SECOND / 30))),
        array("KeyValueFloat", &join(&mut (0..=30).map(|_| 0))),
        array("KeyAttrFlags", "4"),
        array("KeyAttrDataFloat", "0,0,0,0"),
        array("KeyAttrRefCount", "31"),
    );
    let objects = node(1, "rotor", &[]) + &take([0, 1], [0.0, 7200.0]) + &dense;
    let links = format!("1 0, {TAKE}, 92 1 Lcl Rotation, 93 92 d|Z, 94 92 d|X");
    let model = open(file(METRES_Y_UP, &objects, &links));
    assert_near(world(&model, "rotor", Some(0.0125)).x_axis, [0.0, 1.0, 0.0]);
}

#[test]
fn a_shape_of_version_7_1_follows_the_curve_on_its_mesh() {
    let shape = format!(
        "Properties70: {{\n{}}}\nShape: \"grin\" {{\n{}{}}}\n",
        lines(&[("grin", "0")]).replace("\"\", \"\"", "\"Number\", \"\""),
        array("Indexes", "0"),
        array("Vertices", "0,0,1")
    );
    let objects = node(1, "face", &[]) + &triangle(2, &shape) + &take([0, 2], [0.0, 100.0]);
    let text = file(METRES_Y_UP, &objects, &format!("1 0, 2 1, {TAKE}, 92 2 grin, 93 92 d|grin"));
    let model = open(text.replace("7400", "7100").replace("7.4", "7.1"));
    let weights = model.morph_weights(model.rig().find("face").unwrap(), &[Playing::new(0, 0.5)]);
    assert_eq!(weights, [0.25]);
}

#[test]
fn every_weight_of_a_vertex_moves_it() {
    let matrix = |name| array(name, "1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1");
    let mut objects =
        node(1, "skin", &[]) + &triangle(2, "") + &object("Deformer", 3, "", "Skin", &[]);
    let mut links = "1 0, 2 1, 3 2".to_owned();
    let weights = [0.3, 0.2, 0.15, 0.14, 0.11, 0.06, 0.04];
    for (bone, weight) in (10..).zip(weights) {
        objects += &node(bone, &format!("b{bone}"), &[("Lcl Translation", &format!("0,0,{bone}"))]);
        let body = array("Indexes", "0,1,2") + &array("Weights", &format!("{weight},1,1"));
        let (cluster, binds) = (bone + 10, matrix("Transform") + &matrix("TransformLink"));
        objects +=
            &format!("Deformer: {cluster}, \"SubDeformer::\", \"Cluster\" {{\n{body}{binds}}}\n");
        links += &format!(", {bone} 0, {cluster} 3, {bone} {cluster}");
    }
    let model = open(file(METRES_Y_UP, &objects, &links));
    let baked = bake(&alone(&model), "fbx-seven-weights");
    let depth: f64 = (10..).zip(weights).map(|(z, weight)| f64::from(z) * weight).sum();
    assert_near(baked.vertices(None, 0.0)[0].as_vec3(), [0.0, 0.0, depth as f32]);
    assert_near(triangles(&model)[0][0], [0.0, 0.0, depth as f32]);
}

#[test]
fn every_set_of_coordinates_stays_and_colours_become_linear() {
    let layers = layer("UV", 0, &array("UV", "0,0,1,0,0,1"))
        + &layer("UV", 1, &array("UV", "0.5,0.25,1,0,0,1"))
        + &layer("Color", 0, &array("Colors", &["0.5,1,0,0.5"; 3].join(",")));
    let model = open(file(METRES_Y_UP, &(node(1, "a", &[]) + &triangle(2, &layers)), "1 0, 2 1"));
    let mesh = model.meshes().unwrap().remove(0).mesh;
    assert_eq!([mesh.uvs[0], mesh.more_uvs[0][0]], [Vec2::Y, Vec2::new(0.5, 0.75)]);
    assert_near(mesh.colors[0].truncate(), [0.214_041, 1.0, 0.0]);
    assert_eq!(mesh.colors[0].w, 0.5);
    bake(&alone(&model), "fbx-layers");
}

#[test]
fn what_is_hidden_stays_hidden_and_blinks_when_it_is_keyed() {
    let objects = node(1, "ghost", &[("Visibility", "0")])
        + &node(2, "under", &[])
        + &node(3, "lamp", &[("Visibility", "1")]);
    let objects =
        objects + &triangle(4, "") + &take([0, 2], [1.0, 0.0]).replace("a: 4\n", "a: 2\n");
    let links =
        format!("1 0, 2 1, 3 0, 4 1, 4 2, 4 3, {TAKE}, 92 3 Visibility, 93 92 d|Visibility");
    let model = open(file(METRES_Y_UP, &objects, &links));
    assert_eq!((shown(&model), model.all_meshes().unwrap().len()), (vec!["lamp"], 3));
    let lamp = model.rig().find("lamp").unwrap();
    assert_eq!(
        [1.9, 2.0].map(|time| model.is_visible(lamp, &[Playing::new(0, time)])),
        [true, false]
    );
    bake(&alone(&model), "fbx-hidden");
}

#[test]
fn only_the_first_level_of_detail_shows() {
    let objects = node(1, "rock", &[]) + &object("NodeAttribute", 2, "", "LodGroup", &[]);
    let objects = objects + &node(3, "near", &[]) + &node(4, "far", &[]) + &triangle(5, "");
    assert_eq!(shown(&open(file(METRES_Y_UP, &objects, "1 0, 2 1, 3 1, 4 1, 5 3, 5 4"))), ["near"]);
}

#[test]
fn cameras_and_lights_face_as_they_did_and_follow_their_keys() {
    let lens =
        [("ApertureMode", "2"), ("FieldOfView", "40"), ("FilmWidth", "1.5"), ("FilmHeight", "1")];
    let spot = [
        ("LightType", "2"),
        ("Color", "1,0.5,0"),
        ("Intensity", "200"),
        ("OuterAngle", "60"),
        ("EnableFarAttenuation", "1"),
        ("FarAttenuationEnd", "5"),
    ];
    let objects = node(1, "eye", &[]) + &object("NodeAttribute", 2, "", "Camera", &lens);
    let objects = objects + &node(3, "lamp", &[]) + &object("NodeAttribute", 4, "", "Light", &spot);
    let links = format!("1 0, 2 1, 3 0, 4 3, {TAKE}, 92 4 Intensity, 93 92 d|Intensity");
    let model = open(file(METRES_Y_UP, &(objects + &take([0, 2], [200.0, 0.0])), &links));
    let baked = bake(&alone(&model), "fbx-camera-and-light");
    for (name, facing) in [("eye (camera)", Vec3::X), ("lamp (light)", Vec3::NEG_Y)] {
        let world = baked.worlds(None, 0.0)[baked.node(name)];
        assert_near(world.transform_vector3(DVec3::NEG_Z).as_vec3(), facing.into());
    }
    let light = &baked.json["extensions"]["KHR_lights_punctual"]["lights"][0];
    assert_eq!([&light["type"], &light["color"]], [&json!("spot"), &json!([1.0, 0.5, 0.0])]);
    assert_eq!(light["range"], 5.0);
    let angles =
        [&baked.json["cameras"][0]["perspective"]["yfov"], &light["spot"]["outerConeAngle"]];
    for (angle, degrees) in angles.into_iter().zip([40.0, 30.0]) {
        assert!((angle.as_f64().unwrap().to_degrees() - degrees).abs() < 1e-4, "{angle}");
    }
    let intensity = baked.animated(0, "/extensions/KHR_lights_punctual/lights/0/intensity", 0.5);
    assert_eq!(intensity.unwrap(), [1.5]);
}

#[test]
fn what_gltf_cannot_hold_is_named() {
    let skin = "Deformer: 3, \"Deformer::\", \"Skin\" {\nSkinningType: \"DualQuaternion\"\n}\n";
    let curve = format!(
        "Geometry: 5, \"Geometry::\", \"NurbsCurve\" {{\nOrder: 2\nDimension: 3\nForm: \"Open\"\n{}{}}}\n",
        array("Points", "0,0,0,1,1,0,0,1"),
        array("KnotVector", "0,0,1,1")
    );
    let objects = node(1, "arm", &[]) + &triangle(2, "") + skin + &node(4, "rail", &[]) + &curve;
    let model = open(file(METRES_Y_UP, &objects, "1 0, 2 1, 3 2, 4 0, 5 4"));
    assert_eq!(
        Vec::from_iter(model.warnings().iter().map(|it| it.message())),
        [
            "NURBS curves and surfaces are left out: `rail`",
            "dual-quaternion skinning becomes linear: `arm`"
        ]
    );
}

#[test]
fn a_mesh_without_faces_keeps_its_points() {
    let cloud = triangle(2, "").replace(&array("PolygonVertexIndex", "0,1,-3"), "");
    let baked = bake(
        &alone(&open(file(METRES_Y_UP, &(node(1, "a", &[]) + &cloud), "1 0, 2 1"))),
        "fbx-cloud",
    );
    assert_eq!(baked.vertices(None, 0.0), [DVec3::ZERO, DVec3::X, DVec3::Y]);
}
