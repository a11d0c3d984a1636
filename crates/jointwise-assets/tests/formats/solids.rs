//! Reading OBJ and STL.

use jointwise::glam::Vec3;
use jointwise_assets::Model;

use crate::support::{alone, as_people_save_it, bake, refused};

const CORNERS: [[f32; 3]; 4] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 2.0, 0.0], [0.0, 0.0, 3.0]];
const FACES: [[usize; 3]; 4] = [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]];

fn triangles(model: &Model) -> Vec<[Vec3; 3]> {
    let meshes = model.meshes_at_rest().unwrap().into_iter().map(|instance| instance.mesh);
    meshes
        .flat_map(|mesh| {
            mesh.triangles.clone().into_iter().map(move |t| t.map(|n| mesh.positions[n as usize]))
        })
        .collect()
}

fn volume(name: &str, bytes: Vec<u8>) -> f32 {
    triangles(&Model::from_bytes(name, bytes).unwrap())
        .iter()
        .map(|[a, b, c]| a.cross(*b).dot(*c))
        .sum::<f32>()
        / 6.0
}

fn text_stl() -> String {
    let vertex =
        |n: usize| format!("  vertex {} {} {}\n", CORNERS[n][0], CORNERS[n][1], CORNERS[n][2]);
    let facet = |face: [usize; 3]| {
        format!(
            "facet normal nan 0 0\n outer loop\n{} endloop\nendfacet\n",
            face.map(vertex).concat()
        )
    };
    format!("solid pièce 1\n{}endsolid pièce 1\n", FACES.map(facet).concat())
}

fn binary_stl() -> Vec<u8> {
    let mut bytes = format!("{:80}\x04\0\0\0", "solid, says this binary header").into_bytes();
    for face in FACES {
        let corners = face.map(|n| CORNERS[n]).into_iter().flatten().flat_map(f32::to_le_bytes);
        bytes.extend([0; 12].into_iter().chain(corners).chain([0; 2]));
    }
    bytes
}

#[test]
fn stl_in_every_form_has_its_volume() {
    let padded = [binary_stl(), vec![0; 7]].concat();
    for bytes in as_people_save_it(&text_stl()).into_iter().chain([
        text_stl().to_uppercase().into(),
        binary_stl(),
        padded,
    ]) {
        assert_eq!(volume("a.STL", bytes), 1.0);
    }
    assert_eq!(volume("two solids.stl", text_stl().repeat(2).into()), 2.0);
    bake(&alone(&Model::from_bytes("a.stl", binary_stl()).unwrap()), "stl");
}

#[test]
fn text_far_from_the_origin_keeps_its_digits() {
    let corners = ["10000.01 0 0", "10000.02 0 0", "10000.01 0.03 0"];
    let stl = format!(
        "solid\nfacet outer loop vertex {} endloop endfacet endsolid",
        corners.join(" vertex ")
    );
    let obj = format!("v {}\nf 1 2 3", corners.join("\nv "));
    for (name, text) in
        [("a.stl", stl), ("a.obj", obj)].into_iter().take(1 + usize::from(cfg!(feature = "fbx")))
    {
        let placed =
            bake(&alone(&Model::from_bytes(name, text).unwrap()), "far").vertices(None, 0.0);
        assert!(
            (placed[0].x - 10_000.01).abs() < 1e-9 && (placed[1].x - 10_000.02).abs() < 1e-9,
            "{placed:?}"
        );
    }
}

#[test]
fn a_broken_stl_is_refused() {
    let open = |bytes: &[u8]| Model::from_bytes("a.stl", bytes);
    let mut boastful = binary_stl();
    boastful[80..84].fill(0xff);
    refused(open(&boastful), "claims 4294967295 triangles");
    refused(open(&binary_stl()[..200]), "cut short");
    refused(open(text_stl().split("endsolid").next().unwrap().as_bytes()), "cut short");
    assert_eq!(
        refused(open(text_stl().replace("0 2 0", "0 inf 0").as_bytes()), "`inf`").line(),
        Some(5)
    );
}

#[cfg(feature = "fbx")]
mod obj {
    use super::*;
    use crate::support::{names, png};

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
}
