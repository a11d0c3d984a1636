//! What a release promises: every example plays as it did, and the schema is the file's.
//!
//! After a deliberate change, run these tests with `JOINTWISE_ACCEPT=1` and review the difference.

use std::path::{Path, PathBuf};

use jointwise::glam::{DMat4, DVec3};
use serde_json::{Value, json};

use crate::support::{Folder, difference, matrix, project};

fn accepting() -> bool {
    std::env::var_os("JOINTWISE_ACCEPT").is_some()
}

fn scenes_in(folder: &str) -> Vec<PathBuf> {
    let paths = project(folder).read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "toml")).collect()
}

fn stem(path: &Path) -> &str {
    path.file_stem().unwrap().to_str().unwrap()
}

#[test]
fn every_example_bakes_without_a_warning_to_what_inspect_shows() {
    let (folder, examples) = (Folder::new(), scenes_in("examples"));
    assert!(!examples.is_empty());
    for path in examples {
        let (gltf, _) = folder.bake_file(stem(&path), &[path.to_str().unwrap()]);
        let output = folder.run(&["inspect", path.to_str().unwrap()]);
        assert_eq!(String::from_utf8_lossy(&output.stderr), "");
        folder.inspect_file(path.to_str().unwrap(), 1.0).assert_baked(&gltf, 1.0, 1e-4);
    }
}

#[test]
fn the_cranes_hook_is_where_blenders_rule_puts_it() {
    let (gltf, report) =
        Folder::new().bake_file("crane", &[project("examples/crane.toml").to_str().unwrap()]);
    let (pivot, degrees) = (DMat4::from_translation(DVec3::Y * 6.9), f64::to_radians);
    let stretch = |length| DMat4::from_scale(DVec3::new(length, 1.0, 1.0));
    let boom = pivot
        * DMat4::from_rotation_y(degrees(-150.0))
        * DMat4::from_rotation_z(degrees(-15.0))
        * stretch(6.0);
    let basis =
        DMat4::from_translation(DVec3::new(4.0, 6.75, 0.0)) * DMat4::from_rotation_z(degrees(10.0));
    let expected = boom * (pivot * stretch(4.0)).inverse() * basis;
    assert!(difference(gltf.worlds(Some(0), 6.0)[gltf.node("hook")], expected) < 1e-6);
    assert_eq!(report["extra_nodes"], 2, "for the hook and the crate");
    assert_eq!(gltf.parent(gltf.node("cable")), Some(gltf.node("hook")));
}

#[test]
fn the_cup_goes_from_hand_to_hand_without_a_jump() {
    let (gltf, _) =
        Folder::new().bake_file("handover", &[project("examples/handover.toml").to_str().unwrap()]);
    let world = |name, time| gltf.worlds(Some(0), time)[gltf.node(name)];
    for (hand, from, to) in [("RightHand", 1.0, 3.0), ("LeftHand", 3.0, 5.0)] {
        let grip = |time| world(hand, time).inverse() * world("cup", time);
        assert!(grip(from).w_axis.truncate().length() < 0.12);
        assert!(
            (0..=99).all(|step| difference(
                grip(from + (to - from) * f64::from(step) / 99.0),
                grip(from)
            ) < 1e-3)
        );
    }
    for time in [1.0, 3.0, 5.0] {
        assert!(difference(world("cup", time - 1e-4), world("cup", time + 1e-4)) < 1e-4);
    }
    assert!(world("cup", 6.0).w_axis.truncate().distance(DVec3::new(0.245, 1.06, 0.42)) < 1e-3);
}

/// One line for each time and node, so that a difference reads well.
fn poses(folder: &Folder, scene: &Path) -> Vec<Value> {
    let lines = [0.0, 0.7, 1.6].into_iter().flat_map(|time| {
        let tree = folder.inspect(&std::fs::read_to_string(scene).unwrap(), time);
        let lines = tree.nodes().iter().map(|node| {
            let rows = matrix(&node["world"]).transpose().to_cols_array();
            let rounded: Vec<_> =
                rows[..12].iter().map(|entry| (entry * 1e4).round() / 1e4 + 0.0).collect();
            json!([time, node["name"], node["parent"], rounded])
        });
        lines.collect::<Vec<_>>()
    });
    lines.collect()
}

fn world(line: &Value) -> DMat4 {
    let rows: Vec<f64> = serde_json::from_value(line[3].clone()).unwrap();
    DMat4::from_cols_slice(&[&rows[..], &[0.0, 0.0, 0.0, 1.0]].concat())
}

#[test]
fn kept_scenes_have_their_expected_poses() {
    let (folder, scenes) = (Folder::new(), scenes_in("crates/jointwise-cli/tests/scenes"));
    assert!(!scenes.is_empty());
    for scene in scenes {
        let (found, path) = (poses(&folder, &scene), scene.with_extension("jsonl"));
        if accepting() {
            std::fs::write(&path, found.iter().map(|line| format!("{line}\n")).collect::<String>())
                .unwrap();
        }
        let text = std::fs::read_to_string(&path).unwrap();
        let expected: Vec<Value> =
            text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        assert_eq!(found.len(), expected.len(), "{}", stem(&scene));
        for (found, expected) in found.iter().zip(&expected) {
            let is_same = (0..3).all(|field| found[field] == expected[field])
                && difference(world(found), world(expected)) < 1e-3;
            assert!(is_same, "{}:\n   found {found}\nexpected {expected}", stem(&scene));
        }
    }
}

#[test]
fn the_published_schema_is_the_one_that_the_types_give() {
    for kind in ["scene", "character"] {
        let schema = Folder::new().run(&["schema", kind]).stdout;
        let path = project(&format!("docs/{kind}.schema.json"));
        if accepting() {
            std::fs::write(&path, &schema).unwrap();
        }
        let parse = |bytes: &[u8]| serde_json::from_slice::<Value>(bytes).unwrap();
        assert!(
            parse(&schema) == parse(&std::fs::read(path).unwrap()),
            "run with JOINTWISE_ACCEPT=1"
        );
    }
}

#[test]
fn the_schema_of_every_file_holds_that_of_each() {
    /// With each reference replaced by what it points to.
    fn inlined(part: &Value, root: &Value) -> Value {
        match part {
            Value::Object(_) if part["$ref"].is_string() => {
                inlined(root.pointer(&part["$ref"].as_str().unwrap()[1..]).unwrap(), root)
            }
            Value::Object(parts) => (parts.iter())
                .filter(|(key, _)| !["definitions", "$schema"].contains(&key.as_str()))
                .map(|(key, part)| (key.clone(), inlined(part, root)))
                .collect(),
            Value::Array(parts) => parts.iter().map(|part| inlined(part, root)).collect(),
            other => other.clone(),
        }
    }
    let [both, scene, character] =
        [&["schema"][..], &["schema", "scene"], &["schema", "character"]].map(|args| {
            let schema = serde_json::from_slice(&Folder::new().run(args).stdout).unwrap();
            inlined(&schema, &schema)
        });
    assert!(both["then"] == character && both["else"] == scene);
    for (key, own) in [scene, character].iter().flat_map(|it| it["properties"].as_object().unwrap())
    {
        let shared = &both["properties"][key];
        assert!(shared == own || shared["anyOf"].as_array().unwrap().contains(own), "{key}");
    }
}

#[test]
fn the_manual_has_every_key_and_word_and_its_scenes_play() {
    let manual = std::fs::read_to_string(project("docs/scene-file.md")).unwrap();
    assert_has_every_key(&manual, "scene");
    let folder = Folder::new();
    for block in manual.split("```toml").skip(1) {
        let models = format!("'{}/", project("examples/models").display());
        let scene = block.split("```").next().unwrap().replace('"', "'");
        let hero = format!("'{}'", project("examples/hero.character.toml").display());
        folder.inspect(
            &scene.replace("'models/", &models).replace("'hero.character.toml'", &hero),
            1.0,
        );
    }
}

/// The examples of its page add up to one character.
#[test]
fn so_does_that_of_the_character_file() {
    let [manual, shared] = ["docs/character-file.md", "docs/scene-file.md"]
        .map(|page| std::fs::read_to_string(project(page)).unwrap());
    assert_has_every_key(&(shared + &manual), "character");
    let blocks = manual.split("```toml").skip(1).map(|block| block.split("```").next().unwrap());
    let text = blocks.collect::<String>().replace('"', "'");
    let (folder, models) = (Folder::new(), format!("'{}/", project("examples/models").display()));
    folder.write("hero.character.toml", text.replace("'models/", &models));
    assert_eq!(folder.json(&["inspect", "hero.character.toml"])["warnings"], json!([]));
}

#[test]
fn the_tutorials_hero_attacks_when_it_says() {
    let page = std::fs::read_to_string(project("docs/animator.md")).unwrap();
    let blocks = page.split("```toml").skip(1).map(|block| block.split("```").next().unwrap());
    let (folder, models) = (Folder::new(), format!("'{}/", project("examples/models").display()));
    for (name, text) in ["hero.character.toml", "try.toml"].into_iter().zip(blocks) {
        folder.write(name, text.replace('"', "'").replace("'models/", &models));
    }
    let report = folder.json(&["bake", "try.toml", "-o", "try.glb"]);
    assert_eq!(report["warnings"], json!([]));
    let [hit] = &report["events"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!(hit["name"], "hit");
    assert!((hit["time"].as_f64().unwrap() - 3.36).abs() < 1e-5);
}

fn assert_has_every_key(manual: &str, kind: &str) {
    let schema = Folder::new().run(&["schema", kind]).stdout;
    let mut pending = vec![serde_json::from_slice::<Value>(&schema).unwrap()];
    while let Some(schema) = pending.pop() {
        let keys = schema["properties"]
            .as_object()
            .into_iter()
            .flat_map(|keys| keys.keys().map(String::as_str));
        for word in
            keys.chain(schema["enum"].as_array().into_iter().flatten().filter_map(Value::as_str))
        {
            let spellings = [
                format!("`{word}`"),
                format!("`\"{word}\"`"),
                format!("[[{word}]]"),
                format!("{word} = "),
            ];
            assert!(
                spellings.iter().any(|spelling| manual.contains(spelling)),
                "no `{word}` in the manual"
            );
        }
        pending.extend(schema.as_object().into_iter().flat_map(|parts| parts.values().cloned()));
    }
}

#[test]
fn completions_know_the_commands_and_their_options() {
    for shell in ["bash", "zsh", "fish", "PowerShell", "elvish"] {
        let script = String::from_utf8(Folder::new().run(&["completions", shell]).stdout).unwrap();
        assert!(script.contains("inspect") && script.contains("allow-outside-files"), "{shell}");
    }
}
