//! Reading FBX.

use jointwise::glam::{DAffine3, DMat3, DMat4, DVec3, Vec2};
use jointwise_assets::{Model, Playing};
use jointwise_testkit::{Gltf, reference_model, test_with_models};

use crate::fbx_text::{METRES_Y_UP, QUAD, file, node, open, take};
use crate::support::{
    PNG, alone, as_people_save_it, assert_near, bake, png, posed, refused, widen, world,
};

fn spinning(seconds: [i64; 2], degrees: f32) -> String {
    let objects = node(1, "roue é", &[]) + &take(seconds, [0.0, degrees]);
    file(METRES_Y_UP, &objects, "1 0, 91 90, 92 91, 92 1 Lcl Rotation, 93 92 d|Z")
}

#[test]
fn euler_keys_keep_all_their_turns() {
    for (seconds, degrees) in [([0, 4], 720.0), ([2, 6], 720.0), ([-1, 3], 64.0 * 360.0)] {
        let model = open(spinning(seconds, degrees));
        assert_eq!((model.clips()[0].name(), model.clips()[0].duration()), ("Spin", 4.0));
        let baked = bake(&alone(&model), "turns");
        for time in [0.5, 0.013, 1.71, 3.9] {
            let (sin, cos) = (f64::from(degrees) * time / 4.0).to_radians().sin_cos();
            assert_near(
                baked.worlds(Some(0), time)[0].x_axis.truncate().as_vec3(),
                [cos as f32, sin as f32, 0.0],
            );
        }
    }
    assert_near(world(&open(spinning([0, 4], 720.0)), "roue é", Some(0.5)).x_axis, [0.0, 1.0, 0.0]);
}

#[test]
fn pre_and_post_rotation_ignore_the_rotation_order() {
    for (property, place) in [("PreRotation", [0.0, 0.0, 1.0]), ("PostRotation", [1.0, 0.0, 0.0])] {
        let parent = node(
            1,
            "parent",
            &[("RotationOrder", "5"), ("RotationActive", "1"), (property, "90,0,90")],
        );
        let objects = parent + &node(2, "child", &[("Lcl Translation", "0,1,0")]);
        assert_near(
            world(&open(file(METRES_Y_UP, &objects, "1 0, 2 1")), "child", None).translation,
            place,
        );
    }
}

#[test]
fn centimetres_and_z_up_become_metres_and_y_up() {
    let axes = [
        ("UpAxis", 2),
        ("UpAxisSign", 1),
        ("FrontAxis", 1),
        ("FrontAxisSign", -1),
        ("CoordAxis", 0),
        ("CoordAxisSign", 1),
        ("UnitScaleFactor", 1),
    ];
    let settings = axes
        .map(|(key, value)| format!("P: \"{key}\", \"int\", \"Integer\", \"\",{value}\n"))
        .concat();
    let model = open(file(&settings, &node(1, "n", &[("Lcl Translation", "100,200,300")]), "1 0"));
    assert_near(world(&model, "n", None).translation, [1.0, 3.0, -2.0]);
    assert_near(world(&model, "n", None).x_axis, [1.0, 0.0, 0.0]);
}

#[test]
fn each_mode_of_inheriting_scale_holds_while_the_scale_is_animated() {
    // The child is turned a quarter about z, under a parent that is stretched threefold along x.
    for (mode, x_axis, y_axis) in [("0", 3.0, -1.0), ("1", 1.0, -3.0), ("2", 1.0, -1.0)] {
        let child = node(
            2,
            "child",
            &[("InheritType", mode), ("Lcl Translation", "1,0,0"), ("Lcl Rotation", "0,0,90")],
        );
        let objects =
            node(1, "parent", &[("InheritType", "1")]) + &child + &take([0, 2], [1.0, 5.0]);
        let objects = objects.replace("CurveNode::R\", \"\" {\n", "CurveNode::S\", \"\" {\nProperties70: {\nP: \"d|Y\", \"Number\", \"\", \"A\",1\nP: \"d|Z\", \"Number\", \"\", \"A\",1\n}\n");
        let model = open(file(
            METRES_Y_UP,
            &objects,
            "1 0, 2 1, 91 90, 92 91, 92 1 Lcl Scaling, 93 92 d|X",
        ));
        let child = world(&model, "child", Some(1.0));
        assert_near(child.translation, [3.0, 0.0, 0.0]);
        assert_near(child.x_axis, [0.0, x_axis, 0.0]);
        assert_near(child.y_axis, [y_axis, 0.0, 0.0]);
    }
}

#[test_with_models]
fn a_pivot_swings_the_origin_along_an_arc() {
    let path = reference_model("fbx/maya_anim_pivot_rotate_7700_ascii.fbx");
    let model = Model::open(path).unwrap();
    for time in [0.03, 0.125, 0.25] {
        let place = world(&model, "pCube1", Some(time)).translation * 100.0;
        let height = 0.5 - 0.5 * (time * 4.0 * std::f32::consts::PI).cos();
        assert!(
            (place.y - height).abs() < 1e-3
                && (place.distance([0.0, 0.5, 0.0].into()) - 0.5).abs() < 1e-3,
            "{place}"
        );
    }
}

fn textured(texture: &str, video: &str) -> String {
    let objects = format!(
        "{}{QUAD}Texture: 4, \"Texture::skin\", \"\" {{\nRelativeFilename: \"{texture}\"\n}}\nVideo: 5, \"Video::skin\", \"Clip\" {{\n{video}\n}}\n",
        node(1, "quad", &[("GeometricTranslation", "0,0,7")])
    );
    file(METRES_Y_UP, &objects, "1 0, 2 1, 3 1, 4 3 DiffuseColor, 5 4")
}

#[test]
fn textures_come_from_the_file_or_from_beside_it() {
    let embedded = open(textured("skin.png", &format!("Content: , \"{PNG}\"")));
    let mesh = embedded.meshes_at_rest().unwrap().remove(0).mesh;
    assert_eq!(*mesh.material.texture.as_ref().unwrap().bytes, png());
    assert_eq!(
        (mesh.triangles.len(), mesh.positions[0].to_array(), mesh.uvs[0]),
        (2, [0.0, 0.0, 7.0], Vec2::Y)
    );
    bake(&alone(&embedded), "fbx-textured");

    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("model")).unwrap();
    std::fs::write(folder.path().join("model/a.fbx"), textured(r"..\skin.png", "")).unwrap();
    for (place, found) in [("skin.png", false), ("model/skin.png", true)] {
        std::fs::write(folder.path().join(place), png()).unwrap();
        let model = Model::open(folder.path().join("model/a.fbx")).unwrap();
        let material = &model.meshes().unwrap()[0].mesh.material;
        assert_eq!((material.texture.is_some(), model.warnings().is_empty()), (found, found));
        assert_eq!(material.base_color.y, if found { 1.0 } else { 0.5 });
    }
}

#[test]
fn blend_shapes_become_morph_targets() {
    let shape = "Deformer: 6, \"Deformer::\", \"BlendShape\" {\n}\nDeformer: 7, \"SubDeformer::smile\", \"BlendShapeChannel\" {\n\
                 DeformPercent: 25\nFullWeights: *1 { a: 100 }\n}\n\
                 Geometry: 8, \"Geometry::smile\", \"Shape\" {\nIndexes: *1 { a: 0 }\nVertices: *3 { a: 0,0,4 }\n}\n";
    let objects = node(1, "quad", &[]) + QUAD + shape + &take([0, 2], [0.0, 100.0]);
    let model = open(file(
        METRES_Y_UP,
        &objects,
        "1 0, 2 1, 6 2, 7 6, 8 7, 91 90, 92 91, 92 7 DeformPercent, 93 92 d|DeformPercent",
    ));
    assert_near(model.meshes_at_rest().unwrap()[0].mesh.positions[0], [0.0, 0.0, 1.0]);
    assert_eq!(
        model.morph_weights(model.rig().find("quad").unwrap(), &[Playing::new(0, 1.5)]),
        [0.75]
    );
    bake(&alone(&model), "fbx-morph");

    let early = objects.replace("a: 100", "a: 50");
    let model = open(file(METRES_Y_UP, &early, "1 0, 2 1, 6 2, 7 6, 8 7"));
    assert_near(model.meshes_at_rest().unwrap()[0].mesh.positions[0], [0.0, 0.0, 2.0]);

    let halfway = "Geometry: 9, \"Geometry::half\", \"Shape\" {\nIndexes: *1 { a: 0 }\nVertices: *3 { a: 6,0,0 }\n}\n";
    let objects = objects.replace("*1 { a: 100 }", "*2 { a: 50,100 }") + halfway;
    let links =
        "1 0, 2 1, 6 2, 7 6, 9 7, 8 7, 91 90, 92 91, 92 7 DeformPercent, 93 92 d|DeformPercent";
    let model = open(file(METRES_Y_UP, &objects, links));
    assert_near(model.meshes_at_rest().unwrap()[0].mesh.positions[0], [3.0, 0.0, 0.0]);
    let weights = model.morph_weights(model.rig().find("quad").unwrap(), &[Playing::new(0, 1.75)]);
    assert_eq!(weights, [0.25, 0.75]);
}

#[test]
fn a_skin_may_be_bound_to_the_scenes_root() {
    let matrix = |x: u8| format!("*16 {{ a: 1,0,0,0,0,1,0,0,0,0,1,0,{x},0,0,1 }}");
    let skin = format!(
        "Deformer: 6, \"Deformer::\", \"Skin\" {{\n}}\nDeformer: 7, \"SubDeformer::\", \"Cluster\" {{\n\
         Indexes: *1 {{ a: 0 }}\nWeights: *1 {{ a: 1 }}\nTransform: {}\nTransformLink: {}\n}}\n",
        matrix(5),
        matrix(0)
    );
    let objects = node(1, "quad", &[("Lcl Translation", "0,0,9")]) + QUAD + &skin;
    let model = open(file(METRES_Y_UP, &objects, "1 0, 2 1, 6 2, 7 6, 0 7"));
    assert_near(model.meshes_at_rest().unwrap()[0].mesh.positions[0], [5.0, 0.0, 0.0]);
}

#[test]
fn text_of_version_5_needs_no_connections() {
    let text = "; FBX 5.8.0 project file\nFBXHeaderExtension: {\nFBXVersion: 5800\n}\n\
                Model: \"Model::old\" {\nType: \"Null\"\n}\n";
    assert!(open(text).rig().find("old").is_some());
}

#[test]
fn takes_that_share_a_curve_past_the_limit_are_refused() {
    let keys = 20_000;
    let times: Vec<_> = (0..keys).map(|key| key.to_string()).collect();
    let numbers = format!("*{keys} {{\na: {}\n", times.join(","));
    let mut objects = (take([0, 0], [0.0, 0.0]).replace("*2 {\na: 0,0\n", &numbers))
        .replace("a: 2\n", &format!("a: {keys}\n"));
    let mut links = "1 0, 91 90, 92 91, 92 1 Lcl Rotation, 93 92 d|Z".to_owned();
    objects += &node(1, "n", &[]);
    for id in 100..5100 {
        objects += &format!("AnimationStack: {id}, \"AnimStack::\", \"\" {{\n}}\n");
        links += &format!(", 91 {id}");
    }
    refused(Model::from_bytes("a.fbx", file("", &objects, &links)), "100020000 node-frames");
}

#[test]
fn text_as_people_save_it_gives_the_same_bake() {
    let text = spinning([0, 1], 90.0);
    for bytes in as_people_save_it(&text) {
        assert_eq!(alone(&open(bytes)).to_bytes(), alone(&open(text.clone())).to_bytes());
    }
}

#[test]
fn a_fault_in_the_text_names_its_line() {
    let text = textured("", "");
    let line = text.lines().position(|line| line.starts_with("Vertices")).unwrap() + 1;
    for (from, to) in
        [("a: 0,0,0,1,", "a: 0,0,0,1.2.3,"), ("*12", "*2000000000"), ("a: 0,0,0,1,0,0,", "a: ")]
    {
        assert_eq!(
            refused(Model::from_bytes("a.fbx", text.replace(from, to)), "a.fbx:").line(),
            Some(line),
            "{to}"
        );
    }
}

/// ufbx evaluates the file as it is, with FBX's own rules of inheritance and no sampling.
#[test_with_models]
fn joints_and_skinned_vertices_follow_the_unconverted_file_in_every_take() {
    let folder = reference_model("fbx");
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let model = Model::open(&path).unwrap();
        let baked = Gltf::from_bytes(&alone(&model).to_bytes().unwrap());
        let target_axes = ufbx::CoordinateAxes::right_handed_y_up();
        let options = ufbx::LoadOpts { target_axes, target_unit_meters: 1.0, ..Default::default() };
        let scene = ufbx::load_memory(&std::fs::read(&path).unwrap(), options).unwrap();
        let point = |v: ufbx::Vec3| DVec3::new(v.x, v.y, v.z);
        for (clip, ours) in model.clips().iter().enumerate() {
            let take =
                scene.anim_stacks.iter().find(|take| take.element.name == ours.name()).unwrap();
            for frame in [0.0, 3.0, 7.0, 16.0] {
                let time = frame / scene.settings.frames_per_second;
                let options = ufbx::EvaluateOpts { evaluate_skinning: true, ..Default::default() };
                let truth = ufbx::evaluate_scene(
                    &scene,
                    &take.anim,
                    (take.time_begin + time).min(take.time_end),
                    options,
                )
                .unwrap();
                let vertices = baked.vertices(Some(clip), time);
                let size =
                    vertices.iter().map(|vertex| vertex.distance(vertices[0])).fold(0.0, f64::max);
                let mut poses = posed(&model, clip, &[time as f32]);
                for node in truth.nodes.iter().filter(|node| !node.is_root) {
                    let ours: DMat4 = widen(
                        poses.world(0, model.rig().find(&node.element.name).unwrap()).unwrap(),
                    );
                    let place =
                        format!("{path:?} `{}` in take {clip}, frame {frame}", node.element.name);
                    let m = &node.node_to_world;
                    let columns = [
                        m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22, m.m03,
                        m.m13, m.m23,
                    ];
                    let theirs = DMat4::from(DAffine3::from_cols_array(&columns));
                    assert!(
                        ours.w_axis.distance(theirs.w_axis) < 3e-4 * size,
                        "{place}: {ours} is not {theirs}"
                    );
                    // Where the unit goes is a choice, so axes are compared up to a common scale.
                    let axes = |m: DMat4| DMat3::from_mat4(m) / m.x_axis.length();
                    assert!(
                        axes(ours).abs_diff_eq(axes(theirs), 1e-3),
                        "{place}: {ours} is not {theirs}"
                    );
                    for (mesh, &vertex) in node
                        .mesh
                        .iter()
                        .flat_map(|m| m.skinned_position.values.iter().map(move |v| (m, v)))
                    {
                        let placed = ufbx::transform_position(&node.geometry_to_world, vertex);
                        let theirs = point(if mesh.skinned_is_local { placed } else { vertex });
                        let gap = vertices
                            .iter()
                            .map(|ours| ours.distance(theirs))
                            .fold(f64::MAX, f64::min)
                            / size;
                        assert!(gap < 3e-4, "{place}: a vertex is {gap} off");
                    }
                }
            }
        }
    }
}
