//! The materials of an FBX, with their maps and their keys.

use jointwise_assets::{Alpha, Model};

use crate::fbx_text::{METRES_Y_UP, QUAD, file, lines, node, object, open, take};
use crate::support::{PNG, alone, assert_near, bake};

/// Texture `id`, with its image as `id + 1`.
fn texture(id: u32, properties: &[(&str, &str)]) -> String {
    let (properties, image) = (lines(properties), id + 1);
    format!(
        "Texture: {id}, \"Texture::t\", \"\" {{\nProperties70: {{\n{properties}}}\nRelativeFilename: \"t.png\"\n}}\n\
         Video: {image}, \"Video::t\", \"Clip\" {{\nContent: , \"{PNG}\"\n}}\n"
    )
}

/// The quad, whose material 3 has these `properties` too.
fn painted(properties: &[(&str, &str)], objects: &str, links: &str) -> Model {
    let quad = QUAD.replace("P: \"DiffuseColor\"", &(lines(properties) + "P: \"DiffuseColor\""));
    open(file(
        METRES_Y_UP,
        &(node(1, "pane", &[]) + &quad + objects),
        &format!("1 0, 2 1, 3 1, {links}"),
    ))
}

#[test]
fn glass_is_transparent_and_maps_are_kept() {
    let glass = [
        ("TransparentColor", "0.75,0.75,0.75"),
        ("TransparencyFactor", "1"),
        ("EmissiveColor", "1,1,1"),
    ];
    let model = painted(&glass, &texture(4, &[]), "5 4, 4 3 NormalMap, 4 3 EmissiveColor");
    let mesh = model.meshes().unwrap().remove(0).mesh;
    assert_eq!((mesh.material.alpha, mesh.material.base_color.w), (Alpha::Blend, 0.25));
    let baked = bake(&alone(&model), "fbx-glass");
    for map in ["normalTexture", "emissiveTexture"] {
        assert_eq!(baked.json["materials"][0][map]["index"], 0, "{map}");
    }
    assert_eq!(model.warnings(), []);
}

#[test]
fn a_map_may_be_swapped_or_mirrored() {
    // The quad's second corner is at (1, 0), and glTF's v runs down.
    for (property, uv) in
        [(("UVSwap", "1"), [0.0, 0.0, 0.0]), (("Rotation", "0,180,0"), [-1.0, 1.0, 0.0])]
    {
        let model = painted(&[], &texture(4, &[property]), "5 4, 4 3 DiffuseColor");
        assert_near(model.meshes().unwrap()[0].mesh.uvs[1].extend(0.0), uv);
    }
}

#[test]
fn a_keyed_glow_keeps_its_colour_at_any_strength() {
    let glow = [("EmissiveColor", "1,0.5,0"), ("EmissiveFactor", "4")];
    let links = "91 90, 92 91, 92 3 EmissiveFactor, 93 92 d|EmissiveFactor";
    let baked = bake(&alone(&painted(&glow, &take([0, 2], [4.0, 0.0]), links)), "fbx-glow");
    for (time, expected) in [(0.0, 4.0), (1.0, 2.0), (1.75, 0.5)] {
        let at = |path: &str| baked.animated(0, &format!("/materials/0/{path}"), time).unwrap();
        let strength = at("extensions/KHR_materials_emissive_strength/emissiveStrength")[0];
        let color = at("emissiveFactor");
        assert_near(
            [0, 1, 2].map(|it| (color[it] * strength) as f32),
            [expected, expected / 2.0, 0.0],
        );
    }
}

#[test]
fn beside_a_map_a_factor_plays_and_what_cannot_is_named() {
    let keyed = |name: &str| {
        let links = format!(
            "5 4, 4 3 DiffuseColor, 4 3 TransparentColor, 91 90, 92 91, 92 3 {name}, 93 92 d|{name}"
        );
        painted(&[(name, "0.5")], &(texture(4, &[]) + &take([0, 2], [1.0, 0.0])), &links)
    };
    let dimming = keyed("DiffuseFactor");
    assert_eq!(dimming.meshes().unwrap()[0].mesh.material.base_color.x, 0.5);
    let color = bake(&alone(&dimming), "fbx-dimming").animated(
        0,
        "/materials/0/pbrMetallicRoughness/baseColorFactor",
        0.5,
    );
    assert_eq!(color.unwrap(), [0.75, 0.75, 0.75, 1.0]);
    assert!(
        keyed("TransparencyFactor").warnings()[0].message().contains("paint.TransparencyFactor")
    );
}

#[test]
fn blenders_own_units_for_a_map_and_a_flat_camera_are_read() {
    let map = texture(4, &[("Rotation", "0,0,-0.3"), ("Scaling", "0.5,0.25,1")]);
    let lens = [
        ("CameraProjectionType", "1"),
        ("OrthoZoom", "9"),
        ("FilmWidth", "1"),
        ("FilmHeight", "1"),
    ];
    let camera = node(7, "eye", &[]) + &object("NodeAttribute", 6, "", "Camera", &lens);
    let text = file(
        "",
        &(node(1, "a", &[]) + QUAD + &map + &camera),
        "1 0, 2 1, 3 1, 5 4, 4 3 DiffuseColor, 7 0, 6 7",
    );
    let model = open(
        text.replace("7400\n", "7400\nCreator: \"Blender (stable FBX IO) - 4.2.0 - 5.12.3\"\n"),
    );
    let (sin, cos) = 0.3f32.sin_cos();
    assert_near(
        model.meshes().unwrap()[0].mesh.uvs[1].extend(0.0),
        [2.0 * cos, 1.0 - 2.0 * sin, 0.0],
    );
    assert_eq!(bake(&alone(&model), "fbx-blender").json["cameras"][0]["orthographic"]["xmag"], 4.5);
}
