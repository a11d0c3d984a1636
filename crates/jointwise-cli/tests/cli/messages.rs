//! What the command says about slips, and how names reach the terminal.

use crate::support::{Folder, assert_refused};

#[test]
fn slips_in_a_scene_are_named_by_their_cause() {
    for (scene, words) in [
        ("[[model]]\nname = 'a'\nfile = \"models\\figure.glb\"", "backslash"),
        ("[[model]]\nname = 'a'\nfile = \"models\\walk.glb\"", "backslash"),
        ("duration = 3s", "unit"),
        ("duration = 1,5", "1.5"),
        ("duration = .5", "0.5"),
        ("[[node]]\nname = 'a'\nduration = 3", "above"),
    ] {
        assert_refused(scene, &["scene.toml", words]);
    }
}

#[test]
fn a_name_opens_in_either_unicode_form() {
    let forms = ["caf\u{e9}.obj", "cafe\u{301}.obj"];
    for [stored, typed] in [forms, [forms[1], forms[0]]] {
        let folder = Folder::new();
        folder.write(stored, "o cup\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3");
        assert_eq!(folder.inspect_file(typed, 0.0).names(), ["cup"]);
        let scene = format!("[[model]]\nname = 'a'\nfile = '{typed}'");
        assert_eq!(folder.inspect(&scene, 0.0).nodes().len(), 2);
    }
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let folder = Folder::new();
    let name = "a\u{1b}[2J\u{202e}b";
    let tetrahedron = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4";
    folder.write("a.obj", format!("mtllib {name}.mtl\no {name}\n{tetrahedron}"));
    for call in [
        &["inspect", "a.obj"][..],
        &["mass", "a.obj"],
        &["inspect", &format!("{name}.glb")],
        &["inspect", "puppet.glb", "--clip", name],
        &["inspect", "a.obj", "--json"],
    ] {
        let output = folder.run(call);
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(
            text.contains("202e") && !text.contains(['\u{1b}', '\u{202e}']),
            "{call:?}: {text:?}"
        );
    }
}

#[test]
fn with_json_warnings_and_errors_are_json() {
    let folder = Folder::new();
    folder.write("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\nmtllib gone.mtl");
    folder.write("b.toml", "fps = 30\nduration = 'long'");
    for call in [&["inspect", "a.obj"][..], &["bake", "a.obj", "-o", "a.glb"]] {
        let warning = folder.json(call)["warnings"][0].take();
        assert!(warning["file"] == "a.obj" && warning["message"].to_string().contains("gone.mtl"));
    }
    let failure: serde_json::Value =
        serde_json::from_slice(&folder.run(&["inspect", "b.toml", "--json"]).stdout).unwrap();
    assert!(failure["error"]["file"] == "b.toml" && failure["error"]["line"] == 2, "{failure}");
    folder.refusal(&["inspect", "--json"], 2);
}

#[test]
fn text_that_is_not_unicode_is_named_with_its_line() {
    let folder = Folder::new();
    folder.write("a.toml", b"[[node]]\nname = 'T\xeate'");
    let warning = folder.json(&["inspect", "a.toml"])["warnings"][0].take();
    assert!(warning["line"] == 2 && warning["message"].to_string().contains("UTF-8"), "{warning}");
}
