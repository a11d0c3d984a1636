//! `jointwise mass`.

use jointwise::Transform;
use jointwise::glam::{DMat3, DQuat, DVec3, Quat, Vec3};
use jointwise::physics::Shape;
use jointwise_assets::{GltfBuilder, Mesh};
use serde_json::Value;

use crate::physics::{tensor, vector};
use crate::support::Folder;

const SIDES: Vec3 = Vec3::new(0.02, 0.04, 0.06);

fn facets() -> Vec<[Vec3; 3]> {
    let (points, triangles) = Shape::cuboid(SIDES).unwrap().to_triangles();
    triangles.iter().map(|face| face.map(|corner| points[corner as usize])).collect()
}

/// Every facet has vertices of its own.
fn obj(facets: &[[Vec3; 3]]) -> String {
    let vertex = |p: &Vec3| format!("v {} {} {}\n", p.x, p.y, p.z);
    facets
        .iter()
        .map(|facet| facet.iter().map(vertex).collect::<String>() + "f -3 -2 -1\n")
        .collect()
}

fn stl(facets: &[[Vec3; 3]]) -> String {
    let vertex = |p: &Vec3| format!("vertex {} {} {}\n", p.x, p.y, p.z);
    let facet = |facet: &[Vec3; 3]| {
        let vertices: String = facet.iter().map(vertex).collect();
        format!("facet normal 0 0 0\nouter loop\n{vertices}endloop\nendfacet\n")
    };
    format!("solid box\n{}endsolid box\n", facets.iter().map(facet).collect::<String>())
}

#[track_caller]
fn assert_box(report: &Value, sides: DVec3, density: f64, turn: DQuat, center: DVec3) {
    let (volume, squares) = (sides.element_product(), sides * sides);
    let moments = (squares.element_sum() - squares) * (volume * density / 12.0);
    let turned = |turn, moments| {
        DMat3::from_quat(turn) * DMat3::from_diagonal(moments) * DMat3::from_quat(turn).transpose()
    };
    assert!((report["volume"].as_f64().unwrap() / volume - 1.0).abs() < 1e-5, "{report}");
    assert!((report["mass"].as_f64().unwrap() / (volume * density) - 1.0).abs() < 1e-5);
    assert!(vector(&report["center"]).distance(center) < 1e-6 * (sides + center.abs()).length());
    let (expected, slack) = (turned(turn, moments), 1e-5 * moments.max_element());
    assert!(tensor(&report["inertia"]).abs_diff_eq(expected, slack), "{report}");
    let axes = DQuat::from_array(serde_json::from_value(report["axes"].clone()).unwrap());
    assert!(turned(axes, vector(&report["moments"])).abs_diff_eq(expected, slack), "{report}");
}

#[test]
fn split_vertices_are_welded_in_obj_and_stl() {
    let (folder, turn) = (Folder::new(), Quat::from_scaled_axis(Vec3::new(0.3, 1.0, -0.7)));
    let facets: Vec<_> = facets().iter().map(|facet| facet.map(|point| turn * point)).collect();
    folder.write("box.obj", obj(&facets));
    folder.write("box.stl", stl(&facets));
    for file in ["box.obj", "box.stl"] {
        assert_box(&folder.json(&["mass", file]), SIDES.into(), 1e3, turn.as_dquat(), DVec3::ZERO);
        let report = folder.json(&["mass", file, "--density", "7800", "--scale", "1000"]);
        assert_box(&report, SIDES.as_dvec3() * 1e3, 7800.0, turn.as_dquat(), DVec3::ZERO);
    }
    let text = String::from_utf8(folder.run(&["mass", "box.obj"]).stdout).unwrap();
    assert!(
        text.lines().any(|line| line.starts_with("mass") && line.ends_with("0.048  kg")),
        "{text}"
    );
}

#[test]
fn node_transforms_apply_even_far_from_the_origin() {
    let (location, rotation) = (Vec3::new(1e4, 0.0, -5e3), Quat::from_rotation_y(0.6));
    let scale = Vec3::new(-2.0, 1.0, 0.5);
    let mut gltf = GltfBuilder::new();
    let parent = gltf.add_node("far", None, Transform { location, rotation, scale: Vec3::ONE });
    let node = gltf.add_node("box", Some(parent), Transform { scale, ..Transform::IDENTITY });
    let (points, triangles) = Shape::cuboid(SIDES).unwrap().to_triangles();
    let mesh = gltf.add_mesh(vec![Mesh::new(points, triangles)]).unwrap();
    gltf.set_mesh(node, mesh);
    let folder = Folder::new();
    folder.write("box.glb", gltf.to_bytes().unwrap());
    let (report, sides) = (folder.json(&["mass", "box.glb"]), SIDES * scale.abs());
    assert_box(&report, sides.into(), 1e3, rotation.as_dquat(), location.into());
}

#[test]
fn an_open_mesh_is_refused_with_the_place_and_the_hull_weighs_it() {
    let folder = Folder::new();
    folder.write("open.obj", obj(&facets()[2..]));
    let error = folder.refusal(&["mass", "open.obj", "--json"], 1);
    assert!(
        ["open.obj", "is open", "[-0.01, ", "--hull"].iter().all(|w| error.contains(w)),
        "{error}"
    );
    let report = folder.json(&["mass", "open.obj", "--hull"]);
    assert_box(&report, SIDES.into(), 1e3, DQuat::IDENTITY, DVec3::ZERO);
}

#[test]
fn what_cannot_be_weighed_is_refused() {
    let folder = Folder::new();
    assert!(folder.refusal(&["mass", "puppet.glb"], 1).contains("no mesh"));
    assert!(folder.refusal(&["mass", "scene.toml"], 1).contains("not a scene"));
    for [flag, value] in [["--density", "0"], ["--density", "-5"], ["--scale", "nan"]] {
        assert!(folder.refusal(&["mass", "puppet.glb", flag, value], 2).contains(flag));
    }
    folder.refusal(&["mass", "puppet.glb", "--mass", "2", "--density", "3"], 2);
}

fn text(folder: &Folder, args: &[&str]) -> String {
    String::from_utf8(folder.run(args).stdout).unwrap()
}

#[test]
fn a_pinhole_and_a_flipped_triangle_change_nothing() {
    let mut facets = facets();
    let [a, b, c] = facets.pop().unwrap();
    let [x, y, z] = [a, b, c].map(|corner| ((a + b + c) / 3.0).lerp(corner, 0.01));
    facets.extend([[a, b, x], [b, y, x], [b, c, y], [c, z, y], [c, a, z], [a, x, z]]);
    facets[0].reverse();
    let folder = Folder::new();
    folder.write("box.stl", stl(&facets));
    assert_box(&folder.json(&["mass", "box.stl"]), SIDES.into(), 1e3, DQuat::IDENTITY, DVec3::ZERO);
}

#[test]
fn parts_have_rows_and_what_they_share_counts_once() {
    let moved: Vec<_> = facets().iter().map(|it| it.map(|point| point + Vec3::X * 0.01)).collect();
    let folder = Folder::new();
    folder.write("pair.obj", format!("o left\n{}o right\n{}", obj(&facets()), obj(&moved)));
    let (report, sides) = (folder.json(&["mass", "pair.obj"]), DVec3::new(0.03, 0.04, 0.06));
    assert_box(&report, sides, 1e3, DQuat::IDENTITY, DVec3::X * 0.005);
    assert!(vector(&report["size"]).abs_diff_eq(sides, 1e-7));
    let parts = report["parts"].as_array().unwrap();
    assert_eq!(Vec::from_iter(parts.iter().map(|part| &part["name"])), ["left", "right"]);
    assert!(parts.iter().all(|part| (part["mass"].as_f64().unwrap() - 0.048).abs() < 1e-7));
}

#[test]
fn a_known_mass_gives_the_density_and_robot_formats_have_no_noise() {
    let folder = Folder::new();
    folder.write("box.stl", stl(&facets()));
    let report = folder.json(&["mass", "box.stl", "--mass", "12"]);
    assert_box(&report, SIDES.into(), 12.0 / 48e-6, DQuat::IDENTITY, DVec3::ZERO);
    let [urdf, mjcf] = ["urdf", "mjcf"]
        .map(|format| text(&folder, &["mass", "box.stl", "--mass", "12", "--format", format]));
    for words in [
        r#"xyz="0 0 0""#,
        r#"<mass value="12"/>"#,
        r#"ixx="0.0052" ixy="0" ixz="0" iyy="0.004" iyz="0" izz="0.002""#,
    ] {
        assert!(urdf.contains(words), "{urdf}");
    }
    for words in [r#"<inertial pos="0 0 0" mass="12""#, r#"fullinertia="0.0052 0.004 0.002 0 0 0""#]
    {
        assert!(mjcf.contains(words), "{mjcf}");
    }
}

#[test]
fn a_part_in_millimetres_is_told_its_scale() {
    let folder = Folder::new();
    folder.write(
        "box.stl",
        stl(&Vec::from_iter(facets().iter().map(|it| it.map(|point| point * 1e3)))),
    );
    let warning = folder.json(&["mass", "box.stl"])["warnings"][0].to_string();
    assert!(warning.contains("20 by 40 by 60 m") && warning.contains("--scale 0.001"), "{warning}");
    assert_eq!(
        folder.json(&["mass", "box.stl", "--scale", "0.001"])["warnings"],
        Value::Array(vec![])
    );
}

#[test]
fn a_mesh_that_is_placed_very_often_is_weighed_once_and_never_as_nothing() {
    let (points, triangles) = Shape::cuboid(SIDES).unwrap().to_triangles();
    let mut gltf = GltfBuilder::new();
    // Slivers along one edge, which add triangles and no volume.
    let slivers = std::iter::repeat_n([0, 0, 1], 20_000);
    let mesh = Mesh::new(points, triangles.into_iter().chain(slivers).collect());
    let mesh = gltf.add_mesh(vec![mesh]).unwrap();
    for copy in 0..3_000 {
        let node =
            gltf.add_node("brick", None, Transform::from_location(Vec3::X * copy as f32 / 32.0));
        gltf.set_mesh(node, mesh);
    }
    let folder = Folder::new();
    folder.write("wall.glb", gltf.to_bytes().unwrap());
    for (options, length) in [(&[][..], 3_000.0 * 0.02), (&["--hull"], 2_999.0 / 32.0 + 0.02)] {
        let volume = folder.json(&[&["mass", "wall.glb"], options].concat())["volume"].take();
        assert!((volume.as_f64().unwrap() / (length * 0.04 * 0.06) - 1.0).abs() < 1e-5, "{volume}");
    }
    folder.write("a.toml", "[[model]]\nfile = 'wall.glb'\n[[body]]\nnode = 'wall'");
    assert!(folder.refusal(&["inspect", "a.toml"], 1).contains("limit of 20,000,000"));
}
