//! Real models, from the reference data.

use std::path::{Path, PathBuf};

use jointwise::glam::DVec3;
use jointwise_testkit::{Gltf, reference_model, test_with_models};

use crate::support::{Folder, Tree, difference};

fn models_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let paths = entries.flat_map(|path| if path.is_dir() { models_in(&path) } else { vec![path] });
    paths
        .filter(|path| {
            ["glb", "gltf", "fbx", "bvh"].iter().any(|kind| path.extension().unwrap() == *kind)
        })
        .collect()
}

#[test_with_models]
fn every_model_inspects_and_bakes_to_the_same_poses() {
    let root = reference_model("");
    let (folder, models) = (Folder::new(), models_in(&root));
    assert!(models.len() >= 25);
    for path in models {
        let name =
            path.strip_prefix(&root).unwrap().to_str().unwrap().replace(['/', '\\', '.'], "-");
        let path = path.to_str().unwrap();
        let clips = folder.json(&["inspect", path])["clips"].take();
        let (gltf, report) = folder.bake_file(&name, &[path]);
        assert_eq!(gltf.list("animations").len(), clips.as_array().unwrap().len(), "{name}");
        let time = (report["frames"].as_u64().unwrap() / 2) as f64 / 60.0;
        let (at, mut args) = (time.to_string(), vec!["inspect", path, "--at"]);
        args.push(&at);
        args.extend(clips[0]["name"].as_str().into_iter().flat_map(|clip| ["--clip", clip]));
        Tree(folder.json(&args)).assert_baked(&gltf, time, 1e-4);
    }
}

#[test_with_models]
fn a_scaled_crowd_shares_its_data_and_is_skinned_as_the_original() {
    let fox = reference_model("Fox.glb");
    let scene = format!(
        "[[model]]\nname = 'fox'\nfile = {fox:?}\nclip = 'Walk'\nscale = 0.01\ncount = 3\nspacing = 0"
    );
    let (gltf, original) = (Folder::new().bake("foxes", &scene).0, Gltf::open(&fox));
    for list in ["meshes", "images", "materials"] {
        assert_eq!(gltf.list(list).len(), original.list(list).len());
    }
    let (found, expected) = (gltf.vertices(Some(0), 0.25), original.vertices(Some(1), 0.25));
    assert_eq!(found.len(), 3 * expected.len());
    assert!(
        found
            .iter()
            .zip(expected.iter().cycle())
            .all(|(found, expected)| found.distance(expected * 0.01) < 1e-5)
    );
}

#[test_with_models]
fn a_joint_that_leaves_its_skeleton_still_bends_the_skin() {
    let fox = reference_model("Fox.glb");
    let scene = format!(
        "model = [{{ name = 'fox', file = {fox:?}, clip = 'Walk' }}]
        node = [{{ name = 'post', scale = [1, 2, 3], rotation = {{ euler = [10, 20, 30] }} }}]
        event = [{{ time = 0.3, op = 'parent', node = 'b_Tail01_012', parent = 'post' }}]"
    );
    let (folder, original) = (Folder::new(), Gltf::open(&fox));
    let (gltf, _) = folder.bake("tail", &scene);
    let vertices = gltf.vertices(Some(0), 0.25).into_iter().zip(original.vertices(Some(1), 0.25));
    assert!(vertices.into_iter().all(|(found, expected)| found.distance(expected) < 1e-3));
    folder.inspect(&scene, 0.5).assert_baked(&gltf, 0.5, 1e-4);
    let head = |gltf: &Gltf, clip| gltf.worlds(Some(clip), 0.5)[gltf.node("b_Head_05")];
    assert!(difference(head(&gltf, 0), head(&original, 1)) < 1e-4);
}

#[test_with_models]
fn morph_weights_follow_the_scenes_clock() {
    let cube = reference_model("AnimatedMorphCube.glb");
    let original = Gltf::open(&cube);
    let (clip, length) = (&original.list("animations")[0]["name"], original.duration(0));
    let scene = format!(
        "duration = 4\nmodel = [{{ file = {cube:?}, name = 'm', clip = {clip}, speed = 2 }}]"
    );
    let (gltf, _) = Folder::new().bake("morph", &scene);
    for time in [0.5, 1.5, 3.0] {
        let found = gltf.animated(0, "/nodes/0/weights", time).unwrap();
        let expected = original.animated(0, "/nodes/0/weights", 2.0 * time % length).unwrap();
        assert!(expected.iter().any(|&weight| weight > 0.01));
        assert!(
            found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-4),
            "{found:?} {expected:?}"
        );
    }
}

#[test_with_models]
fn one_skeleton_borrows_its_walk_across_three_formats() {
    let root = reference_model("humanoid");
    let (folder, original) = (Folder::new(), Gltf::open(root.join("humanoid.glb")));
    let joints = original.list("skins")[0]["joints"].as_array().unwrap();
    let joints: Vec<_> = joints.iter().map(|joint| joint.as_u64().unwrap() as usize).collect();
    let play = |model: &str, source: &str| {
        let [model, source] =
            [model, source].map(|kind| root.join("humanoid").with_extension(kind));
        let scene = format!(
            "model = [{{ name = 'h', file = {model:?} }}]\nplay = [{{ model = 'h', file = {source:?} }}]"
        );
        folder.inspect(&scene, 0.25)
    };
    for (model, source) in
        [("glb", "fbx"), ("glb", "bvh"), ("fbx", "bvh"), ("fbx", "glb"), ("glb", "glb")]
    {
        let (retargeted, own) = (play(model, source), play(source, source));
        for &joint in &joints {
            let name = original.list("nodes")[joint]["name"].as_str().unwrap();
            let at = own.position(name);
            let expected = if source == "bvh" { DVec3::new(at.x, at.z, -at.y) } else { at };
            let miss = retargeted.position(name).distance(expected);
            assert!(miss < 1e-3, "{name} of the {model} is {miss} m from the {source}");
        }
    }
}

#[test_with_models]
fn the_fox_walks_with_one_paw_pinned() {
    let fox = reference_model("Fox.glb");
    let (original, point) = (Gltf::open(&fox), DVec3::new(7.0, 18.0, -34.0));
    let scene = format!(
        "[[model]]\nname = 'fox'\nfile = {fox:?}\nclip = 'Walk'\n[[ik]]\nsolver = 'two_bone'\n\
         root = 'b_LeftLeg01_015'\ntip = 'b_LeftFoot01_017'\ntarget = {point}"
    );
    let (gltf, report) = Folder::new().bake("fox-pinned", &scene);
    assert_eq!(report["frames"], 44);
    assert_eq!(report["simd"], jointwise::SimdLevel::active().name());
    assert_eq!(report["ik"][0]["tip"], "b_LeftFoot01_017");
    assert!(report["ik"][0]["error"].as_f64().unwrap() < 0.005);
    for time in (0..44).map(|frame| f64::from(frame) / 60.0) {
        let paw = gltf.worlds(Some(0), time)[gltf.node("b_LeftFoot01_017")].w_axis.truncate();
        assert!(paw.distance(point) < 0.005, "the paw is at {paw} at {time} s");
        let (found, clip) =
            (gltf.locals(Some(0), time), original.locals(Some(1), time % original.duration(1)));
        for (index, node) in original.list("nodes").iter().enumerate() {
            let (found, clip) = (found[index], clip[index]);
            if ["b_LeftLeg01_015", "b_LeftLeg02_016"].iter().any(|&name| node["name"] == name) {
                assert!(found.w_axis.distance(clip.w_axis) < 1e-4, "a bone changed its length");
                assert!((0..3).all(|axis| (found.col(axis).length() - 1.0).abs() < 1e-5));
            } else {
                assert!(
                    found.abs_diff_eq(clip, 1e-4),
                    "{} left the clip at {time} s",
                    node["name"]
                );
            }
        }
    }
}

#[test]
fn copies_of_a_model_with_an_unknown_extension_give_a_warning() {
    let folder = Folder::new();
    let model = r#"{"asset":{"version":"2.0"},"extensionsUsed":["ACME_rope"],
        "nodes":[{"extensions":{"ACME_rope":{"tiedTo":0}}}]}"#;
    folder.write("roped.gltf", model);
    for (count, warns) in [(1, false), (2, true)] {
        folder.write(
            "a.toml",
            format!("[[model]]\nname = 'a'\nfile = 'roped.gltf'\ncount = {count}"),
        );
        let output = folder.run(&["bake", "a.toml", "-o", "a.glb"]);
        assert!(output.status.success());
        assert_eq!(String::from_utf8_lossy(&output.stderr).contains("ACME_rope"), warns);
    }
}
