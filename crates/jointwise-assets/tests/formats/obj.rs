//! Reading OBJ and its material libraries.

use std::f32::consts::TAU;

use jointwise::glam::{Vec2, Vec3};
use jointwise_assets::{Alpha, Model};
use jointwise_testkit::Random;

use crate::support::{
    alone, as_people_save_it, bake, names, open_among, png, refused, triangles, volume,
};

const TETRAHEDRON: &str = "# é\nv 0 0 0\nv 1.0 0 0\nv 0 2 0\nv  0 0 3 # apex\nvt 0 1\nvn 0 0 1\n\
                               f 1 3 2\nf 1/1 2/1 4/1\nf 1//1 4//1 3//1\nf -3/1/1 -2/1/1 -1/1/1\n";

#[test]
fn every_form_has_its_volume() {
    let respelled = [
        TETRAHEDRON.replace("1.0", "1,0").into(),
        TETRAHEDRON.replace("f 1 3", "f 1 \\\n3").into(),
        TETRAHEDRON.replace("f 1 3", "f 1 \\\r3").into(),
    ];
    for bytes in as_people_save_it(TETRAHEDRON).into_iter().chain(respelled) {
        assert_eq!(volume("a.obj", bytes), 1.0);
    }
}

#[test]
fn a_concave_polygon_is_not_overlapped() {
    let text = "v 2 1 0\nv 1 1 0\nv 1 2 0\nv 0 2 0\nv 0 0 0\nv 2 0 0\nf 1 2 3 4 5 6\n";
    let model = Model::from_bytes("ell.obj", text).unwrap();
    assert_eq!(
        triangles(&model).iter().map(|&[a, b, c]| (b - a).cross(c - a).length()).sum::<f32>(),
        6.0
    );
    assert_eq!(names(&model), ["ell"]);
}

#[test]
fn faults_name_their_line() {
    for (from, to, line, words) in [
        ("v 0 2 0", "v 0 2", 4, "a number should follow"),
        ("v 0 2 0", "v 0 x 0", 4, "`x` is not a finite number"),
        ("f 1 3 2", "f 1 5 2", 8, "`5` is none of the 4 `v` lines"),
        ("f 1 3 2", "f 0 2 1", 8, "`0` is none"),
        ("f 1 3 2", "f 1 3", 8, "three corners"),
    ] {
        assert_eq!(
            refused(Model::from_bytes("a.obj", TETRAHEDRON.replace(from, to)), words).line(),
            Some(line)
        );
    }
}

#[test]
fn materials_come_from_the_library() {
    let folder = tempfile::tempdir().unwrap();
    let library = "newmtl red\nKd 1 0 0\nnewmtl skin\nmap_Kd skin.png\n";
    let text = TETRAHEDRON
        .replace("f 1 3", "mtllib my look.mtl\nusemtl red\nf 1 3")
        .replace("f 1/1", "usemtl skin\nf 1/1");
    for (name, bytes) in
        [("a.obj", text.into()), ("my look.mtl", library.into()), ("skin.png", png())]
    {
        std::fs::write(folder.path().join(name), bytes).unwrap();
    }
    let model = Model::open(folder.path().join("a.obj")).unwrap();
    assert_eq!(model.warnings(), []);
    let meshes = model.meshes().unwrap();
    assert_eq!(meshes[0].mesh.material.base_color.to_array(), [1.0, 0.0, 0.0, 1.0]);
    assert_eq!(*meshes[1].mesh.material.texture.as_ref().unwrap().bytes, png());
    bake(&alone(&model), "obj");
}

fn open(text: impl Into<Vec<u8>>) -> Model {
    Model::from_bytes("a.obj", text).unwrap()
}

#[test]
fn exporters_habits_leave_the_volume() {
    let (vertices, faces) = TETRAHEDRON.split_at(TETRAHEDRON.find("f 1").unwrap());
    for text in [
        TETRAHEDRON.replace("# é", r"# from C:\models\"),
        TETRAHEDRON.replace("vn 0 0 1", "vn -1.#IND00 nan -nan(ind)"),
        TETRAHEDRON.replace("vt 0 1\nvn 0 0 1\n", ""),
        TETRAHEDRON.replace("f 1 3 2", "s off\nl 1 2\nFO 1/0/0 3/0/0 2/0/0"),
        TETRAHEDRON.replace("0 2 0", "0 2 0 1.0"),
        faces.replace("-3/", "2/").replace("-2/", "3/").replace("-1/", "4/") + vertices,
    ] {
        assert_eq!(open(text.clone()).warnings(), []);
        assert_eq!(volume("a.obj", text.into()), 1.0);
    }
}

#[test]
fn lines_are_counted_past_a_continuation_and_a_slip_is_reported() {
    let text = "v 0 \\\r\n0 0\nv 1 0 0\nvv 5 5 5\nv 0 1 0\nf 1 2 3\n";
    let warning = open(text).warnings()[0].clone();
    assert_eq!(warning.line(), Some(4));
    assert!(warning.message().contains("`vv` is no statement"));
    assert_eq!(
        refused(Model::from_bytes("a.obj", text.replace("2 3", "2 4")), "`4`").line(),
        Some(6)
    );
}

#[test]
fn a_group_that_comes_again_is_one_node() {
    let faces = "g left side\nf 1 2 3\ng Box #2\nf 1 3 2\n".repeat(5000);
    let model = open("v 0 0 0\nv 1 0 0\nv 0 1 0\n".repeat(5000) + &faces);
    assert_eq!(names(&model), ["left side", "Box #2"]);
    assert_eq!(triangles(&model).len(), 10_000);
}

#[test]
fn corners_without_a_normal_or_colour_get_their_faces_and_white() {
    let model = open("v 0 0 0 1 0.5 0\nv 1 0 0 0 1 0\nv 0 1 0\nvn 2 0 0\nf 1//1 2 3");
    let mesh = model.meshes().unwrap().remove(0).mesh;
    assert_eq!(mesh.normals, [Vec3::X, Vec3::Z, Vec3::Z]);
    for (color, linear) in
        mesh.colors.iter().zip([[1.0, 0.214_041, 0.0], [0.0, 1.0, 0.0], [1.0; 3]])
    {
        assert!(color.abs_diff_eq(Vec3::from(linear).extend(1.0), 1e-6), "{color}");
    }
}

/// Triangles that overlap, or stray outside, have more area than the outline.
fn assert_tiles(outline: &[Vec2]) {
    let points: String = outline.iter().map(|p| format!("v {} 7 {}\n", p.y, p.x)).collect();
    let face: String = (1..=outline.len()).map(|corner| format!(" {corner}")).collect();
    let found = triangles(&open(format!("{points}f{face}")));
    let edges = outline.iter().zip(outline.iter().cycle().skip(1));
    let expected: f32 = edges.map(|(a, b)| a.perp_dot(*b)).sum();
    let area: f32 = found.iter().map(|&[a, b, c]| (b - a).cross(c - a).length()).sum();
    let facing: f32 = found.iter().map(|&[a, b, c]| (b - a).cross(c - a).y).sum();
    assert_eq!(found.len(), outline.len() - 2);
    assert!((area / expected.abs() - 1.0).abs() < 1e-4, "{outline:?}");
    assert!((facing / expected - 1.0).abs() < 1e-4, "{outline:?}");
}

#[test]
fn polygons_of_any_shape_are_tiled_from_any_corner_in_either_direction() {
    let grid = |points: &[[i8; 2]]| points.iter().map(|p| Vec2::from(p.map(f32::from))).collect();
    let mut outlines: Vec<Vec<Vec2>> = vec![
        // A frame, cut open to its hole, and a comb with corners in line.
        grid(&[[0, 0], [3, 0], [3, 3], [0, 3], [0, 0], [1, 1], [1, 2], [2, 2], [2, 1], [1, 1]]),
        grid(&[
            [0, 0],
            [2, 0],
            [5, 0],
            [5, 2],
            [4, 2],
            [4, 1],
            [3, 1],
            [3, 2],
            [2, 2],
            [2, 1],
            [1, 1],
            [1, 2],
            [0, 2],
            [0, 1],
        ]),
    ];
    let coil = |step: u8, radius: f32| {
        Vec2::from_angle(f32::from(step) * 0.5) * (radius + f32::from(step))
    };
    outlines
        .push((0..30).map(|n| coil(n, 9.0)).chain((0..30).rev().map(|n| coil(n, 5.0))).collect());
    let mut random = Random::new(8);
    for count in 4..24 {
        let ray = |n: u8| Vec2::from_angle(TAU * f32::from(n) / f32::from(count));
        outlines.push((0..count).map(|n| ray(n) * random.range(0.1, 1.0)).collect());
    }
    for mut outline in outlines {
        for _ in 0..outline.len() {
            outline.rotate_left(1);
            assert_tiles(&outline);
            assert_tiles(&Vec::from_iter(outline.iter().rev().copied()));
        }
    }
}

const PAINTED: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 1 1\nusemtl Material #25\nf 1 2 3\n\
                       usemtl Material #26\nf 1/1 3/1 2/1\n";

#[test]
fn libraries_are_found_as_exporters_and_people_name_them() {
    let first = "NEWMTL Material #25\r\tKd 0,5\rd -halo 0.25\rnewmtl\rKd 0 0 0\r";
    let second = "newmtl Material #25\nKd 1 0 0\nnewmtl Material #26\nKd 0 0 0\n\
                  map_Kd -clamp on -s 2 -o 0 0.5 0 my skin.png\n";
    for statement in [
        "mtllib a.mtl looks/b.mtl",
        "mtllib \"a.mtl\"\nmtllib looks\\b.mtl",
        "mtllib C:\\work\\a.mtl\nmtllib looks/B.MTL",
        "mtllib renamed.mtl\nmtllib looks/b.mtl",
    ] {
        let model = open_among(&[
            ("a.obj", format!("{statement}\n{PAINTED}").as_bytes()),
            ("a.mtl", first.as_bytes()),
            ("looks/b.mtl", second.as_bytes()),
            ("looks/my skin.png", &png()),
        ]);
        assert_eq!(model.warnings(), [], "{statement}");
        let [glass, skin] = [0, 1].map(|part| model.meshes().unwrap().remove(part).mesh);
        assert_eq!(glass.material.base_color.to_array(), [0.5, 0.5, 0.5, 0.25]);
        assert_eq!(glass.material.alpha, Alpha::Blend);
        assert_eq!(*skin.material.texture.as_ref().unwrap().bytes, png());
        assert_eq!((skin.material.base_color.x, skin.uvs[0]), (1.0, Vec2::new(2.0, -0.5)));
    }
}

#[test]
fn a_broken_library_warns_with_its_line() {
    let text = format!("mtllib a.mtl\n{PAINTED}");
    let library = b"newmtl Material #26\nKd red\nmap_Kd gone.png\n";
    let model = open_among(&[("a.obj", text.as_bytes()), ("a.mtl", library)]);
    let [color, material, texture] = model.warnings() else { panic!("{:?}", model.warnings()) };
    assert!(color.file().unwrap().ends_with("a.mtl") && color.line() == Some(2));
    assert!(material.message().contains("no library has the material `Material #25`"));
    assert!(texture.message().contains("`gone.png` is missing"));
}
