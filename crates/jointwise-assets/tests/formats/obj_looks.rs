//! The colours, maps and transparency of an OBJ.

use jointwise::glam::Vec4;
use jointwise_assets::{Alpha, Image, Model};

use crate::support::{alone, assert_near, bake, open_among, png};

const PAINTED: &[u8] =
    b"mtllib a.mtl\nusemtl m\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n";

/// One pixel, which the format stores as blue, green, red and alpha.
fn tga([red, green, blue, alpha]: [u8; 4]) -> Vec<u8> {
    vec![0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0, 32, 8, blue, green, red, alpha]
}

fn bmp([red, green, blue]: [u8; 3]) -> Vec<u8> {
    let header = [58, 0, 54, 40, 1, 1, 24 << 16 | 1, 0, 4, 0, 0, 0, 0].map(u32::to_le_bytes);
    [b"BM", header.as_flattened(), &[blue, green, red, 0]].concat()
}

fn pixel(bytes: &[u8]) -> [u8; 4] {
    assert_eq!(Image::new(bytes).unwrap().mime_type, "image/png");
    image::load_from_memory(bytes).unwrap().to_rgba8()[(0, 0)].0
}

fn painted(library: &str) -> Model {
    open_among(&[
        ("a.obj", PAINTED),
        ("a.mtl", format!("newmtl m\n{library}").as_bytes()),
        ("white.png", &png()),
        ("rust.tga", &tga([200, 80, 10, 255])),
        ("flat.bmp", &bmp([128, 128, 255])),
        ("dark.bmp", &bmp([64; 3])),
        ("light.bmp", &bmp([192; 3])),
    ])
}

#[test]
fn each_way_to_say_transparent_gives_an_alpha() {
    for (library, alpha) in
        [("d 0.25", 0.25), ("Tr 0.25", 0.75), ("Tr 0.1\nd 0.25", 0.25), ("Tr 0", 1.0)]
    {
        let mesh = painted(library).meshes().unwrap().remove(0).mesh;
        let mode = if alpha < 1.0 { Alpha::Blend } else { Alpha::Opaque };
        assert_eq!((mesh.material.base_color.w, mesh.material.alpha), (alpha, mode), "{library}");
    }
}

#[test]
fn maps_are_converted_and_packed_as_gltf_wants_them() {
    let model = painted(
        "map_Kd rust.tga\nmap_d dark.bmp\nnorm flat.bmp\nmap_Pr dark.bmp\nmap_Pm light.bmp\nmap_Ke white.png",
    );
    assert_eq!(model.warnings(), []);
    let baked = bake(&alone(&model), "obj-maps");
    let map = |place: &str| {
        let texture = baked.json["materials"][0].pointer(place).unwrap()["index"].as_u64().unwrap();
        let source = baked.json["textures"][texture as usize]["source"].as_u64().unwrap();
        pixel(baked.view(&baked.json["images"][source as usize]["bufferView"]))
    };
    assert_eq!(map("/pbrMetallicRoughness/baseColorTexture"), [200, 80, 10, 64]);
    assert_eq!(map("/pbrMetallicRoughness/metallicRoughnessTexture")[1..3], [64, 192]);
    assert_eq!(map("/normalTexture"), [128, 128, 255, 255]);
    assert_eq!(map("/emissiveTexture"), [255; 4]);
    assert_eq!(baked.json["materials"][0]["alphaMode"], "BLEND");
}

#[test]
fn the_whole_file_says_whether_colours_count_to_255() {
    let colors = |text: &str| -> Vec<Vec4> {
        let model = Model::from_bytes("a.obj", format!("{text}\nf 1 2 3")).unwrap();
        model.meshes().unwrap()[0].mesh.colors.clone()
    };
    let bytes = colors("v 0 0 0 255 255 255\nv 1 0 0 1 1 1\nv 0 1 0 0 0 0");
    assert_near(bytes[0].truncate(), [1.0; 3]);
    assert_near(bytes[1].truncate(), [1.0 / 255.0 / 12.92; 3]);
    assert_eq!(colors("v 0 0 0 0 0 0\nv 1 0 0 1 1 1\nv 0 1 0 0 0 0")[1], Vec4::ONE);
    let painted = colors("v 0 0 0\nv 1 0 0\nv 0 1 0\n#MRGB ffff0000ff00ff00ff0000ff");
    assert_near(painted[2].truncate(), [0.0, 0.0, 1.0]);
}

#[test]
fn lines_and_points_are_kept() {
    let model =
        Model::from_bytes("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\nl 1 2 3\np 3").unwrap();
    let baked = bake(&alone(&model), "obj-lines");
    let parts = baked.json["meshes"][0]["primitives"].as_array().unwrap().iter();
    let parts =
        parts.map(|it| (it["mode"].as_u64().unwrap_or(4), baked.accessor(&it["indices"]).len()));
    assert_eq!(Vec::from_iter(parts), [(4, 3), (1, 4), (0, 1)]);
}

#[test]
fn glass_refracts_and_bright_colours_stay_bright() {
    let glass =
        bake(&alone(&painted("d 1\nTf 0.25 1 0.25\nillum 7")), "obj-glass").json["materials"][0]
            .take();
    assert_eq!(glass["extensions"]["KHR_materials_transmission"]["transmissionFactor"], 1.0);
    assert_eq!(
        glass["pbrMetallicRoughness"]["baseColorFactor"],
        serde_json::json!([0.25, 1.0, 0.25, 1.0])
    );
    for (color, expected) in [("2 1 0", [1.0, 1.0, 0.0]), ("255 51 0", [1.0, 0.2, 0.0])] {
        let mesh = painted(&format!("Kd {color}")).meshes().unwrap().remove(0).mesh;
        assert_near(mesh.material.base_color.truncate(), expected);
    }
}

#[test]
fn a_chosen_channel_moves_to_where_gltf_reads_it() {
    let baked = bake(&alone(&painted("map_ao -imfchan g rust.tga")), "obj-channel");
    assert_eq!(pixel(baked.view(&baked.json["images"][0]["bufferView"]))[0], 80);
}

#[test]
fn what_a_material_loses_is_named() {
    for (library, words) in [
        ("map_Kd -s 8 8 rust.tga\nmap_d dark.bmp", "opacity map lies as the colour map"),
        ("map_Kd -mm 0.2 0.5 rust.tga", "`-mm` in `map_kd`"),
        ("disp dark.bmp", "`disp`"),
        ("aniso 0.5", "`aniso`"),
    ] {
        let model = painted(library);
        let [warning] = model.warnings() else { panic!("{library}: {:?}", model.warnings()) };
        assert!(warning.message().contains(words), "{warning}");
    }
}
