//! Reading STL.

use jointwise_assets::Model;

use crate::support::{alone, as_people_save_it, bake, refused, volume};

const CORNERS: [[f32; 3]; 4] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 2.0, 0.0], [0.0, 0.0, 3.0]];
const FACES: [[usize; 3]; 4] = [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]];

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
fn text_in_the_dialects_of_cad_programs_has_its_volume() {
    for (from, to) in [
        ("solid pièce 1\nfacet", "solid_1\n color 0.8 0.8 0.8\nfacet"),
        ("solid pièce 1\nfacet", "# exported on Monday\nsolid\nfacet"),
        ("end", "end "),
        ("outer loop", "outerloop"),
        ("nan 0 0", "-1.#IND00 -nan(ind) 0"),
        ("nan 0 0", ""),
    ] {
        assert_eq!(volume("a.stl", text_stl().replace(from, to).into()), 1.0, "{to}");
    }
}

#[test]
fn a_binary_count_of_zero_means_all_and_one_too_low_is_reported() {
    let mut bytes = binary_stl();
    bytes[80] = 0;
    assert_eq!(volume("a.stl", bytes.clone()), 1.0);
    bytes[80] = 3;
    let model = Model::from_bytes("a.stl", bytes).unwrap();
    assert!(model.warnings()[0].message().contains("claims 3 triangles, but holds 4"));
}

#[test]
fn text_far_from_the_origin_keeps_its_digits() {
    let corners = ["10000.01 0 0", "10000.02 0 0", "10000.01 0.03 0"];
    let stl = format!(
        "solid\nfacet outer loop vertex {} endloop endfacet endsolid",
        corners.join(" vertex ")
    );
    let obj = format!("v {}\nf 1 2 3", corners.join("\nv "));
    for (name, text) in [("a.stl", stl), ("a.obj", obj)] {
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

#[test]
fn a_facets_last_two_bytes_may_count_more_bytes_that_follow_it() {
    let plain = binary_stl();
    let padded = plain[84..].chunks(50).flat_map(|facet| [&facet[..48], &[4, 0], b"note"].concat());
    assert_eq!(volume("a.stl", plain[..84].iter().copied().chain(padded).collect()), 1.0);
}
