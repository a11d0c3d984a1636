//! Files that are refused before they are read. Each is padded with a hole, to be large.

use std::io::Write;

use jointwise_assets::{Error, ErrorKind, Model, limits};

use crate::support::refused;

const PADDED: u32 = 64 << 20;
const TOO_MANY: usize = limits::NODES + 1;

fn open_padded(name: &str, start: impl AsRef<[u8]>) -> Result<Model, Error> {
    let folder = tempfile::tempdir().unwrap();
    let mut file = std::fs::File::create(folder.path().join(name)).unwrap();
    file.write_all(start.as_ref()).unwrap();
    file.set_len(PADDED.into()).unwrap();
    Model::open(folder.path().join(name))
}

fn glb(length: u32, json: u32) -> Vec<u8> {
    [*b"glTF", 2u32.to_le_bytes(), length.to_le_bytes(), json.to_le_bytes(), *b"JSON"].concat()
}

#[test]
fn a_false_header_is_refused() {
    let bvh = "HIERARCHY\nROOT a\n{\nCHANNELS 6\n}\nMOTION\nFrames: ";
    for (name, start, words) in [
        ("a.glb", glb(2_000_000_000, 4), "header claims 2000000000 bytes"),
        ("a.glb", glb(PADDED, PADDED), "chunk at byte 12 claims"),
        ("a.stl", [&[0; 80][..], &[0xff; 4]].concat(), "claims 4294967295 triangles"),
        ("a.bvh", format!("{bvh}100000001\n").into(), "100000001 node-frames"),
        ("a.bvh", format!("{bvh}90000000\n").into(), "claims 90000000 frames of 6 values"),
        ("a.fbx", b"PK\x03\x04".into(), "ZIP"),
    ] {
        assert_eq!(refused(open_padded(name, start), words).line(), None);
    }
}

#[track_caller]
fn assert_too_many(result: Result<Model, Error>) {
    assert_eq!(refused(result, "nodes, more than the limit").kind(), ErrorKind::Limit);
}

#[test]
fn too_many_nodes_are_refused_in_gltf_bvh_and_obj() {
    let json = format!(r#"{{"a":"\"nodes[","nodes":[{}{{}}]}}"#, "{},".repeat(limits::NODES));
    assert_too_many(open_padded("a.glb", [glb(PADDED, PADDED / 2), json.clone().into()].concat()));
    assert_too_many(open_padded("a.gltf", json));
    assert_too_many(open_padded("a.bvh", "HIERARCHY\n".to_owned() + &"ROOT\n".repeat(TOO_MANY)));
    let objects: String = (0..TOO_MANY).map(|name| format!("o {name}\nf 1\n")).collect();
    assert_too_many(open_padded("a.obj", objects));
}

#[test]
fn a_large_gltf_may_have_as_many_other_things() {
    let list = format!("[{}0]", "[],".repeat(TOO_MANY));
    let json = format!(r#"{{"extras":{{"nodes":{list}}},"nodes":[{{"extras":{list}}}]"#);
    let mut start = glb(PADDED, json.len() as u32);
    start.extend(json.bytes().chain(*b"\xff\xff\xff\xffBIN\0"));
    refused(open_padded("a.glb", start), "claims 4294967295 bytes");
}

#[cfg(feature = "fbx")]
#[test]
fn too_many_nodes_are_refused_in_fbx() {
    let text = "; FBX 7.4.0\nObjects: {".to_owned() + &"Model: {}".repeat(TOO_MANY);
    assert_too_many(Model::from_bytes("a.fbx", text));

    let mut bytes = [b"Kaydara FBX Binary  \0\x1a\0", &7400u32.to_le_bytes()[..]].concat();
    let mut add = |name: &str, end: usize| {
        bytes.extend((end as u32).to_le_bytes().into_iter().chain([0; 8]));
        bytes.extend([name.len() as u8].into_iter().chain(name.bytes()));
    };
    add("Objects", 47 + 18 * TOO_MANY);
    (1..=TOO_MANY).for_each(|count| add("Model", 47 + 18 * count));
    assert_too_many(open_padded("a.fbx", bytes));
}
