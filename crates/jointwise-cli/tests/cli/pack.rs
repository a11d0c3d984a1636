//! `jointwise pack`, and a `.jwc` as a model.

use std::fs;

use jointwise::clip::Interpolation::Linear;
use jointwise::crowd::CharacterDescription;
use jointwise::glam::{Affine3A, Quat, Vec3};
use jointwise::{Character, Clip, Rig, Track, Transform};
use jointwise_assets::{GltfBuilder, Keys, Model};
use jointwise_testkit::{Gltf, Random, jwc, reference_model, test_with_models};

use crate::support::{Folder, Tree, project};

fn text(path: std::path::PathBuf) -> String {
    path.to_str().unwrap().into()
}

/// Asserts that `inspect` shows clip number `clip` of `out.jwc` as `source` has it, at some keys.
#[track_caller]
fn assert_plays_as(folder: &Folder, source: &Gltf, clip: usize, tolerance: f64) {
    let name = source.list("animations")[clip]["name"].as_str().unwrap();
    let times = source.key_times(clip);
    for time in [times[times.len() / 2], times[times.len() - 1]] {
        let args = ["inspect", "out.jwc", "--clip", name, "--at", &time.to_string()];
        let tree = Tree(folder.json(&args));
        for (node, world) in source.list("nodes").iter().zip(source.worlds(Some(clip), time)) {
            let node = node["name"].as_str().unwrap();
            let off = tree.position(node).distance(world.w_axis.truncate());
            assert!(off <= tolerance, "`{node}` is off by {off} in `{name}` at {time} s");
        }
    }
}

#[test]
fn a_packed_model_has_its_nodes_and_clips_and_a_true_report() {
    let (folder, source) = (Folder::new(), text(project("examples/models/figure.glb")));
    let report = folder.json(&["pack", &source, "-o", "out.jwc", "--tolerance", "0.001"]);
    let bytes = fs::read(folder.path("out.jwc")).unwrap();
    assert_eq!((&report["bytes"], &report["tolerance"]), (&bytes.len().into(), &0.001.into()));
    assert!(report["warnings"].as_array().unwrap().is_empty() && report.get("error").is_none());
    let [mut model, mut packed] = [&source[..], "out.jwc"].map(|it| folder.inspect_file(it, 0.0).0);
    // It has no meshes, so its size is that of its joints.
    let [own, whole] = [&mut packed, &mut model].map(|it| it["file"].take());
    assert_eq!((packed, &own["fps"]), (model, &whole["fps"]));
    assert!((1.5..whole["size"][1].as_f64().unwrap()).contains(&own["size"][1].as_f64().unwrap()));

    let (gltf, clips) = (Gltf::open(&source), report["clips"].as_array().unwrap());
    assert_eq!(clips.len(), gltf.list("animations").len());
    for (index, clip) in clips.iter().enumerate() {
        assert_eq!(clip["name"], gltf.list("animations")[index]["name"]);
        assert!((clip["duration"].as_f64().unwrap() - gltf.duration(index)).abs() < 1e-6);
        assert!(clip["error"].as_f64().unwrap() <= 0.001 && clip["sampled_bytes"].is_u64());
        assert_plays_as(&folder, &gltf, index, 0.001);
    }
    let stored: u64 = clips.iter().map(|clip| clip["bytes"].as_u64().unwrap()).sum();
    assert!(stored < bytes.len() as u64);

    let environment = [("RAYON_NUM_THREADS", "1")];
    let args = ["pack", &source, "-o", "again.jwc", "--tolerance", "0.001"];
    let output = folder.run_with(&environment, &args);
    assert!(output.stdout.starts_with(b"Packed ") && output.stderr.is_empty());
    assert!(fs::read(folder.path("again.jwc")).unwrap() == bytes);
}

#[test]
fn a_packed_character_keeps_its_states_and_shows_its_travel() {
    let (folder, source) = (Folder::new(), text(project("examples/hero.character.toml")));
    let report = folder.json(&["pack", &source, "-o", "out.jwc"]);
    let hero = Character::from_bytes(&fs::read(folder.path("out.jwc")).unwrap()).unwrap();
    assert!(hero.state("attack").is_some() && hero.effector("look").is_some());
    let gltf = Gltf::open(project("examples/models/figure.glb"));
    for clip in 0..gltf.list("animations").len() {
        assert_plays_as(&folder, &gltf, clip, report["tolerance"].as_f64().unwrap());
    }
    assert_eq!(folder.inspect_file("out.jwc", 0.0).node("grip")["parent"], "RightHand");

    let scene = "duration = 1\n[[model]]\nfile = 'out.jwc'\nclip = 'WalkAhead'";
    let (baked, report) = folder.bake("packed-in-a-scene", scene);
    folder.inspect(scene, 0.5).assert_baked(&baked, 0.5, 1e-5);
    assert_eq!(report["events"][1]["name"], "step");
    let (baked, _) = folder.bake_file("packed", &["out.jwc"]);
    assert_eq!(baked.list("animations").len(), hero.clips().len());
    assert!(folder.run(&["view", "out.jwc", "-o", "out.html"]).status.success());
    assert!(folder.page("out.html").contains("RunAhead"));
}

#[test]
fn parent_inverses_and_clips_without_tracks_show_too() {
    let (folder, mut rig) = (Folder::new(), Rig::new());
    let shear = Affine3A::from_cols_array(&[1., 0., 0., 0.5, 1., 0., 0., 0., 1., 0., 0., 2.]);
    let arm = rig.add("arm", None, Transform::IDENTITY).unwrap();
    let hand = rig.add("hand", Some(arm), Transform::from_location(Vec3::X)).unwrap();
    [arm, hand].into_iter().for_each(|node| rig.set_parent_inverse(node, shear).unwrap());
    let turn = [Quat::IDENTITY, Quat::from_rotation_z(90f32.to_radians())];
    let lift = Clip::new("Lift", vec![Track::rotation(arm, Linear, &[0.0, 1.0], &turn).unwrap()]);
    let pause = Clip::new("Pause", Vec::new()).unwrap().with_duration(2.5);
    let description = CharacterDescription::new(rig, vec![pause.unwrap(), lift.unwrap()]);
    folder.write("out.jwc", description.pack(Some(1e-5)).unwrap().bytes);
    let tree = Tree(folder.json(&["inspect", "out.jwc", "--clip", "Lift", "--at", "1"]));
    tree.assert_at("hand", [0.5, 1.0, 4.0]);
    assert_eq!(tree.0["clips"][0]["duration"], 2.5);
}

#[test]
fn a_bad_file_is_named_with_its_fault() {
    let folder = Folder::new();
    folder.json(&["pack", "puppet.glb", "-o", "good.jwc"]);
    let good = fs::read(folder.path("good.jwc")).unwrap();
    let changed = |at: usize| [&good[..at], &[good[at] ^ 2], &good[at + 1..]].concat();
    let later = jwc::join(&[jwc::sections(&good), vec![(*b"NEXT", vec![1])]].concat());
    for (bytes, words) in [
        (good[..good.len() / 2].to_vec(), "cut short"),
        (good[..5].to_vec(), "cut short"),
        (changed(good.len() / 2), "damaged"),
        (changed(8), "newer"),
        (later, "newer"),
        (b"Dear reader".to_vec(), "not a packed character"),
        (crate::support::puppet(), "binary glTF"),
        (Vec::new(), "empty"),
    ] {
        folder.write("bad.jwc", bytes);
        for args in [&["inspect", "bad.jwc", "--json"][..], &["view", "bad.jwc", "-o", "a.html"]] {
            let error = folder.refusal(args, 1);
            assert!(error.contains("bad.jwc") && error.contains(words), "{error}");
        }
    }
}

#[test]
fn damage_behind_a_right_checksum_gives_a_model_or_an_error() {
    let kept = fs::read(project("crates/jointwise/tests/stored/jwc-1/everything.jwc")).unwrap();
    let opens = |&seed: &u64| {
        let damaged = jwc::damaged(&kept, &mut Random::new(seed));
        Model::from_bytes("a.jwc", damaged).and_then(|model| model.describe()).is_ok()
    };
    assert!((30..270).contains(&(0..300).filter(opens).count()));
}

#[test]
fn a_default_tolerance_that_32_bits_cannot_keep_is_warned_of() {
    let (folder, mut gltf) = (Folder::new(), GltfBuilder::new());
    let sun = gltf.add_node("sun", None, Transform::IDENTITY);
    let ship = gltf.add_node("ship", Some(sun), Transform::from_location(Vec3::Y));
    let (clip, times) = (gltf.add_animation("Drift"), gltf.add_times(vec![0.0, 1.3]).unwrap());
    let keys = Keys::Location(vec![Vec3::ZERO, Vec3::X * 1e6]);
    gltf.add_channel(clip, ship, times, Linear, keys).unwrap();
    let times = gltf.add_times(vec![0.0, 1.0, 2.0]).unwrap();
    let keys = Keys::Rotation([0.0, 1.0, 0.2].map(Quat::from_rotation_z).into());
    gltf.add_channel(clip, sun, times, Linear, keys).unwrap();
    folder.write("far.glb", gltf.to_bytes().unwrap());
    let report = folder.json(&["pack", "far.glb", "-o", "out.jwc"]);
    assert!(report["worst_error"].as_f64() > report["tolerance"].as_f64(), "{report}");
    assert!(report["warnings"][0]["message"].as_str().unwrap().contains("`Drift` plays up to"));
}

#[test]
fn a_wrong_call_writes_nothing() {
    let folder = Folder::new();
    folder.write("scene.toml", "[[node]]\nname = 'a'");
    folder.write("notes", "theirs");
    folder.write("a.character.toml", "version = 1\nmodel = 'model'");
    folder.write(
        "b.character.toml",
        "version = 1\nmodel = 'puppet.glb'\nstate = [{ name = 'a', clip = 'Wlak' }]",
    );
    folder.write("model", crate::support::puppet());
    folder.json(&["pack", "puppet.glb", "-o", "good.jwc"]);
    for (tolerance, words) in [
        ("0", "above 0"),
        ("-1", "above 0"),
        ("1e-60", "above 0"),
        ("nan", "finite"),
        ("0.5mm", "0.0005 if those are metres"),
    ] {
        let args = ["pack", "puppet.glb", "-o", "out.jwc", "--tolerance", tolerance, "--json"];
        assert!(folder.refusal(&args, 2).contains(words));
    }
    for (input, output, words) in [
        ("scene.toml", "out.jwc", "a scene cannot be packed"),
        ("good.jwc", "out.jwc", "packed already"),
        ("b.character.toml", "out.jwc", "b.character.toml:3"),
        ("gone.glb", "out.jwc", "gone.glb"),
        ("puppet.glb", "puppet.glb", "overwrite the input"),
        ("a.character.toml", "model", "would overwrite"),
        ("puppet.glb", "out.glb", "would not be a `.glb` file"),
        ("puppet.glb", "notes", "not a packed character"),
    ] {
        let error = folder.refusal(&["pack", input, "-o", output], 1);
        assert!(error.contains(words), "{error}");
    }
    assert!(folder.refusal(&["bake", "puppet.glb", "-o", "good.jwc"], 1).contains("`.jwc`"));
    assert_eq!(fs::read_dir(folder.path(".")).unwrap().count(), 7);
}

/// ACL takes 5,547 bytes for each of the Knight's clips, and 90,947 for the dance.
#[test_with_models]
fn whole_files_are_near_the_size_of_acl() {
    let folder = Folder::new();
    for (model, tolerance, acl) in
        [("bvh/jesse_dance.bvh", "0.05", 90_947.0), ("Knight.glb", "0.0005", 76.0 * 5547.0)]
    {
        let source = text(reference_model(model));
        let report = folder.json(&["pack", &source, "-o", "out.jwc", "--tolerance", tolerance]);
        assert!(report["bytes"].as_f64().unwrap() <= 1.25 * acl, "{}", report["bytes"]);
    }
    let knight = Gltf::open(reference_model("Knight.glb"));
    (0..76).step_by(15).for_each(|clip| assert_plays_as(&folder, &knight, clip, 0.0005));
}
