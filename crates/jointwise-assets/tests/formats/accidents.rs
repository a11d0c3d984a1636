//! Broken files, false claims, and files that a model may not read.

use std::fs;

use jointwise_assets::{ErrorKind, GltfBuilder, Model, OpenOptions, limits};
use serde_json::{Value, json};

use crate::support::{Draft, alone, png, refused};

#[test]
fn the_usual_accidents_are_named() {
    let glb = alone(&Draft::triangle().open().unwrap()).to_bytes().unwrap();
    let lfs = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 5\n";
    for (name, bytes, words) in [
        ("a.glb", &lfs[..], "Git LFS pointer"),
        ("a.glb", &glb[..glb.len() - 1], "cut short"),
        ("a.glb", b"", "empty"),
        ("a.glb", b"\n<!DOCTYPE html><html>", "web page"),
        ("a.fbx", b"PK\x03\x04", "ZIP"),
        ("a.fbx", &glb, "rename it to `.glb`"),
        ("a.glb", b"HIERARCHY\nROOT a", "which is BVH"),
        ("a.glb", b"glTF\x01\0\0\0\x0c\0\0\0", "version 1"),
        ("a.gltf", br#"{"asset": {"version": "1.0"}, "nodes": {}}"#, "version 1.0"),
        ("a.gltf", br#"{"name": "package"}"#, "not a glTF"),
        ("a.txt", b"hello", "known format"),
    ] {
        assert_eq!(refused(Model::from_bytes(name, bytes), words).file().unwrap(), name);
    }
    assert_eq!(Model::from_bytes("a.vrm", glb.clone()).unwrap().warnings(), []);
    assert!(
        Model::from_bytes("a.gltf", glb).unwrap().warnings()[0]
            .message()
            .contains("does not match")
    );
}

#[test]
fn an_error_shows_file_line_text_cause_and_nearest_name() {
    let mut draft = Draft::triangle();
    draft.json["accessors"][0]["type"] = "VCE3".into();
    let line = draft.text().lines().position(|line| line.contains("VCE3")).unwrap() + 1;
    let expected = format!(
        "draft.gltf:{line}:15: accessors[0].type: `VCE3` is none of SCALAR, VEC2, VEC3, VEC4, MAT2, MAT3, MAT4\n  \
         |       \"type\": \"VCE3\",\n  |               ^\n  help: did you mean `VEC3`?"
    );
    assert_eq!(draft.open().unwrap_err().to_string(), expected);
    let error =
        refused(Model::from_bytes("a.gltf", "{\n \"asset\": {},\n oops\n}"), "invalid JSON");
    assert_eq!((error.line(), error.column(), error.text()), (Some(3), Some(2), Some(" oops")));
}

#[test]
fn each_broken_rule_is_refused_at_its_place() {
    let mut sound = Draft::triangle();
    sound.animate(
        json!({"node": 0, "path": "translation"}),
        "LINEAR",
        &[0.0, 1.0, 2.0],
        "VEC3",
        &[0.0; 9],
    );
    let backwards = sound.floats("SCALAR", &[0.0, 2.0, 1.0]);
    let not_a_number = sound.floats("VEC3", &[f32::NAN; 9]);
    let twice = vec![sound.json["animations"][0]["channels"][0].clone(); 2];
    let cases: [(&str, &str, Value, &str); 18] = [
        ("", "extensionsRequired", json!(["ACME_magic"]), "required extension `ACME_magic`"),
        ("", "nodes", json!([{"children": [1]}, {"children": [0]}]), "cycle"),
        (
            "",
            "nodes",
            json!([{"children": [2]}, {"children": [2]}, {}]),
            "already a child of node 0",
        ),
        ("", "materials", json!([{"normalTexture": {"index": 4}}]), "no texture 4"),
        ("/nodes/0", "mesh", json!(1), "nodes[0].mesh: 1 is out of range"),
        ("/nodes/0", "rotation", json!([0, 0, 0, 0]), "no rotation"),
        ("/nodes/0", "scale", json!([1, 1e39, 1]), "scale[1]: is too large"),
        (
            "/nodes/0",
            "matrix",
            json!([1, 0, 0, 5, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]),
            "column by column",
        ),
        ("/meshes/0/primitives/0/attributes", "POSITION", json!(99), "99 is out of range"),
        ("/meshes/0/primitives/0/attributes", "NORMAL", json!(1), "SCALAR, but VEC3"),
        ("/accessors/0", "count", json!(2), "no whole number of triangles"),
        ("/accessors/0", "count", json!(4_000_000_000u32), "claims 4000000000 elements"),
        (
            "/accessors",
            "0",
            json!({"componentType": 5126, "count": 1e9, "type": "VEC3"}),
            "no data for them",
        ),
        ("/bufferViews/0", "byteLength", json!(1 << 30), "its buffer holds"),
        ("/accessors/2", "count", json!(2), "has 2 values, but its 3 keys need 3"),
        ("/animations/0/samplers/0", "input", json!(backwards), "key 2 at 1 s is not later"),
        ("/animations/0/samplers/0", "output", json!(not_a_number), "not finite"),
        ("/animations/0", "channels", json!(twice), "same target"),
    ];
    for (owner, key, value, words) in cases {
        let mut draft = sound.clone();
        let owner = draft.json.pointer_mut(owner).unwrap();
        *if owner.is_array() { &mut owner[0] } else { &mut owner[key] } = value;
        assert!(
            refused(
                draft.open().and_then(|model| GltfBuilder::new().add_model(&model, None)),
                words
            )
            .line()
            .is_some(),
            "{words}"
        );
    }
}

#[test]
fn limits_are_refused() {
    let nodes = vec!["{}"; limits::NODES + 1].join(",");
    let text = format!(r#"{{"asset":{{"version":"2.0"}},"nodes":[{nodes}]}}"#);
    assert_eq!(
        refused(Model::from_bytes("a.gltf", text), "1000001 nodes").kind(),
        ErrorKind::Limit
    );

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("huge.glb");
    fs::File::create(&path).unwrap().set_len(limits::FILE_BYTES + 1).unwrap();
    assert_eq!(refused(Model::open(&path), "2 GiB").kind(), ErrorKind::Limit);

    let mut shared_keys = Draft::new(json!({"nodes": [{}]}));
    let times: Vec<f32> = (0..50_000).map(|key| key as f32).collect();
    shared_keys.animate(
        json!({"node": 0, "path": "scale"}),
        "STEP",
        &times,
        "VEC3",
        &times.repeat(3),
    );
    shared_keys.json["animations"] = json!(vec![shared_keys.json["animations"][0].clone(); 3000]);
    refused(shared_keys.open(), "the animations unpack to");

    let mut overlapping = Draft::new(json!({}));
    overlapping.view(&vec![0; 1 << 20]);
    overlapping.json["bufferViews"] = json!(vec![overlapping.json["bufferViews"][0].clone(); 2049]);
    refused(alone(&overlapping.open().unwrap()).to_bytes(), "the output would hold");
}

/// A folder `model` beside a file `secret.bin`, which would fit as the model's buffer.
struct Neighbours(tempfile::TempDir);

impl Neighbours {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir_all(folder.path().join("model/my data")).unwrap();
        for name in ["secret.bin", "model/my data/é 100%.bin"] {
            fs::write(folder.path().join(name), Draft::triangle().buffer).unwrap();
        }
        Self(folder)
    }

    fn open(&self, text: String, outside: bool) -> Result<Model, jointwise_assets::Error> {
        let path = self.0.path().join("model/a.gltf");
        fs::write(&path, text).unwrap();
        Model::open_with(path, &OpenOptions::new().allow_outside_files(outside))
    }
}

#[test]
fn uris_are_read_as_people_write_them() {
    let files = Neighbours::new();
    for uri in [
        "my data/é 100%.bin",
        "my%20data/%C3%A9%20100%25.bin",
        r".\my data\é 100%.bin",
        "My Data/É 100%.BIN",
    ] {
        assert_eq!(files.open(Draft::triangle().text_with(uri), false).unwrap().sources().len(), 2);
    }
    refused(files.open(Draft::triangle().text_with("gone.bin"), false), "`gone.bin` is missing");
    fs::write(files.0.path().join("model/short.bin"), [0; 8]).unwrap();
    refused(files.open(Draft::triangle().text_with("short.bin"), false), "`short.bin` holds 8");
    fs::File::create(files.0.path().join("model/half.bin")).unwrap().set_len(1 << 30).unwrap();
    let text = Draft::triangle().text_with("half.bin").replace(": 36,", ": 2e9,");
    refused(files.open(text, false), "`half.bin` holds 1073741824");
}

#[test]
fn files_outside_the_folder_need_the_option() {
    let files = Neighbours::new();
    let secret = files.0.path().join("secret.bin");
    let mut uris =
        ["../secret.bin", r"..\secret.bin", "%2e%2e%2fsecret.bin", "my data/../../secret.bin"]
            .map(String::from)
            .to_vec();
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&secret, files.0.path().join("model/link.bin")).unwrap();
        std::os::unix::fs::symlink("..", files.0.path().join("model/up")).unwrap();
        uris.extend([
            "link.bin".into(),
            "UP/secret.bin".into(),
            format!("file://{}", secret.display()),
        ]);
    }
    for uri in uris.iter().chain([&secret.display().to_string()]) {
        let text = Draft::triangle().text_with(uri);
        assert_eq!(
            refused(files.open(text.clone(), false), "outside").kind(),
            ErrorKind::Forbidden
        );
        files.open(text, true).unwrap();
    }
    let mut draft = Draft::triangle();
    draft.push("images", json!({"uri": "../secret.bin"}));
    refused(files.open(draft.text(), false), "outside");
}

#[cfg(unix)]
#[test]
fn an_address_is_refused_without_a_connection() {
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let address = server.local_addr().unwrap();
    for uri in [format!("http://{address}/a.bin"), format!("//{address}/a.bin")] {
        refused(
            Neighbours::new().open(Draft::triangle().text_with(&uri), true),
            "network is never used",
        );
    }
    assert!(server.accept().is_err());
}

#[test]
fn a_lost_image_warns_on_opening_and_stops_a_bake() {
    let (files, mut draft) = (Neighbours::new(), Draft::triangle());
    draft.push("images", json!({"uri": "skin.png"}));
    let bake = |model: Model| GltfBuilder::new().add_model(&model, None);
    let model = files.open(draft.text(), false).unwrap();
    assert_eq!(model.warnings().len(), 1);
    refused(bake(model), "`skin.png` is missing");
    fs::write(files.0.path().join("model/skin.png"), "private notes").unwrap();
    refused(bake(files.open(draft.text(), false).unwrap()), "not an image");
    fs::write(files.0.path().join("model/skin.png"), png()).unwrap();
    bake(files.open(draft.text(), false).unwrap()).unwrap();
}
