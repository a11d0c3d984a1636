//! The `retarget` command: names, maps and outputs. The core's tests judge the motion.

use jointwise_assets::Model;
use jointwise_testkit::{reference_model, test_with_models};
use serde_json::json;

use super::bvh::Bvh;
use super::keys::assert_kept;
use super::*;

/// It also holds the figure's punch as `jab.bvh`, in centimetres.
fn with_motion() -> Folder {
    let folder = folder();
    folder.json(&words("clip figure.glb --clip Punch --scale 100 -o jab.bvh"));
    folder
}

#[test]
fn the_character_stays_whole_and_gains_the_clips_under_free_names() {
    let (folder, old) = (with_motion(), figure());
    for (file, name) in [("Sprint", "mixamo.com"), ("Dash", "Armature|Take 001"), ("any", "Run")] {
        let output = format!("{file}.glb");
        folder.json(&["clip", "figure.glb", "--clip", "Run", "--name", name, "-o", &output]);
    }
    let call = "retarget figure.glb jab.bvh Sprint.glb Dash.glb any.glb jab.bvh";
    let (new, report) = written(&folder, "gained", call);
    assert_kept(&new, &old);
    let added = ["jab", "Sprint", "Dash", "Run#2", "jab#2"];
    assert_eq!(clip_names(&new), [clip_names(&old), added.into()].concat());
    assert_eq!(names(report["clips"].as_array().unwrap()), added);
    assert_eq!(report["map"]["jab.bvh"]["LeftForeArm"], "LeftForeArm");
    for time in times(0.8, 8) {
        let truth = old.vertices(Some(clip(&old, "Punch")), time);
        assert!(apart(&new.vertices(Some(clip(&new, "jab")), time), &truth) < 0.01);
    }
}

#[test]
fn clip_options_and_every_output_work_as_for_clip() {
    let folder = with_motion();
    let options = "--range 0.2..0.6 --name Left --mirror --fps 30";
    let new = written(&folder, "edited", &format!("retarget figure.glb jab.bvh {options}")).0;
    let truth = written(&folder, "own", &format!("clip figure.glb --clip Punch {options}")).0;
    let left = clip(&new, "Left");
    assert_eq!(new.key_times(left), truth.key_times(0));
    assert!(apart(&places(&new, left, 0.2), &places(&truth, 0, 0.2)) < 0.01);

    folder.json(&words(&format!("retarget figure.glb jab.bvh {options} -o left.bvh")));
    Bvh::open(&folder, "left.bvh", false).assert_plays(&new, left, 1e-5);

    folder.write("bad.fbx", "not a model");
    assert_refused(&folder, "retarget figure.glb jab.bvh bad.fbx -o out.glb", 1, "bad.fbx");
    assert_refused(
        &folder,
        "retarget figure.glb bad.fbx jab.bvh -o out",
        1,
        "1 of 2 inputs failed",
    );
    assert_eq!(clip_names(&Gltf::open(folder.path("out/jab.glb"))).last(), Some(&"jab"));
    let chosen = folder.json(&words("retarget figure.glb jab.bvh figure.glb --clip Wave -o a.glb"));
    assert_eq!(chosen["clips"], json!([{"name": "Wave#2", "duration": 2.0}]));
    assert_refused(&folder, "retarget figure.glb jab.bvh a.glb --clip Hop -o out.glb", 1, "`Hop`");
}

#[test]
fn a_written_map_gives_the_same_result_and_can_be_edited() {
    let folder = with_motion();
    let call = "retarget figure.glb jab.bvh";
    let (first, report) = written(&folder, "mapped", &format!("{call} --write-map map.toml"));
    let (second, again) = written(&folder, "remapped", &format!("{call} --map map.toml"));
    assert_eq!(report["map"], again["map"]);
    assert_kept(&second, &first);

    let text = std::fs::read_to_string(folder.path("map.toml")).unwrap();
    folder.write("map.toml", text.replace(r#""Head" = "Head""#, r#""Head" = """#));
    let (stiff, report) = written(&folder, "stiff", &format!("{call} --map map.toml"));
    assert!(report["map"]["jab.bvh"].get("Head").is_none());
    let head = |gltf: &Gltf, clip| gltf.locals(clip, 0.35)[gltf.node("Head")];
    let jab = Some(clip(&first, "jab"));
    assert!(head(&stiff, jab).abs_diff_eq(head(&stiff, None), 1e-5));
    assert!(!head(&first, jab).abs_diff_eq(head(&first, None), 0.1));
}

#[test]
fn a_motion_that_does_not_fit_is_an_error_with_a_map_to_complete() {
    let folder = folder();
    let call = "retarget figure.glb puppet.glb -o out.glb --write-map guess.toml";
    assert_refused(&folder, call, 1, "--map FILE");
    let guess = std::fs::read_to_string(folder.path("guess.toml")).unwrap();
    assert!(guess.contains("\"LeftForeArm\" = "), "{guess}");

    // The puppet again, under other names.
    let puppet = Model::open(folder.path("puppet.glb")).unwrap();
    let renamed = puppet.rig().nodes().map(|node| (node, format!("b\"{}", node.index())));
    let other = puppet.with_names(&Vec::from_iter(renamed)).unwrap().with_clips(&[]).unwrap();
    other.to_builder().unwrap().save(folder.path("other.glb")).unwrap();
    let call = "retarget other.glb puppet.glb --clip Lift";
    assert_refused(&folder, &format!("{call} -o out.glb --write-map map.toml"), 1, "`arm`");
    let mut map = std::fs::read_to_string(folder.path("map.toml")).unwrap();
    for node in puppet.rig().nodes() {
        let (ours, theirs) =
            (format!(r#""b\"{}""#, node.index()), puppet.rig().name(node).unwrap());
        map = map.replace(&format!("# {ours} = \"\""), &format!("{ours} = '{theirs}'"));
    }
    folder.write("map.toml", map);
    let new = written(&folder, "by-map", &format!("{call} --map map.toml")).0;
    let truth = places(&Gltf::open(folder.path("puppet.glb")), 2, 1.0);
    assert!(apart(&places(&new, 0, 1.0), &truth) < 1e-5);
}

#[test]
fn a_mistake_in_a_map_is_shown_at_its_place() {
    let folder = with_motion();
    for (line, place, cause) in [
        ("Haed = 'Head'", "2:1", "did you mean `Head`?"),
        ("Head = 'Haed'", "2:8", "the motion has no node called `Haed`"),
        ("Head = 3", "2:1", "is not given a joint's name"),
        ("Head = Head", "2:8", "with both in quotes"),
        ("'x:Neck' = 'Head'", "2:1", "`Neck` is mapped twice"),
    ] {
        folder.write("map.toml", format!("Neck = 'Neck'\n{line}\n"));
        let call = "retarget figure.glb jab.bvh -o out.glb --map map.toml";
        assert_refused(&folder, call, 1, cause);
        assert_refused(&folder, call, 1, &format!("map.toml:{place}"));
    }
}

#[test]
fn character_files_and_scenes_take_the_same_options_and_maps() {
    let folder = with_motion();
    folder.write("map.toml", "Head = ''");
    let options =
        "--map map.toml --range 8f..24f --mirror --in-place --lock-feet --fps 30 --reduce 0.001";
    let truth = written(&folder, "as-table", &format!("retarget figure.glb jab.bvh {options}")).0;
    let table =
        "name = 'Left'\nfile = 'jab.bvh'\nmap = 'map.toml'\nrange = '8f..24f'\nmirror = true
        in_place = true\nlock_feet = true\nfps = 30\nreduce = 0.001";
    let state = "[[state]]\nname = 'jab'\nclip = 'Left'\nloop = false";
    folder.write("a.character.toml", format!("model = 'figure.glb'\n[[clip]]\n{table}\n{state}"));
    let whole = written(&folder, "as-play", "retarget figure.glb jab.bvh --map map.toml").0;
    let play = "model = [{ file = 'figure.glb' }]
        play = [{ model = 'figure', file = 'jab.bvh', map = 'map.toml' }]";
    let character = "model = [{ file = 'a.character.toml' }]";
    for (scene, truth) in [(character, truth), (play, whole)] {
        let (tree, worlds) =
            (folder.inspect(scene, 0.2), truth.worlds(Some(clip(&truth, "jab")), 0.2));
        for name in ["Head", "LeftHand", "RightHand", "LeftToe"] {
            let found = tree.world(name);
            assert!(found.abs_diff_eq(worlds[truth.node(name)], 1e-3), "{name} in {scene}");
        }
    }
}

#[test]
fn an_empty_take_before_the_motion_is_passed_over_everywhere() {
    let (folder, old) = (folder(), figure());
    let model = Model::open(folder.path("figure.glb")).unwrap();
    let punch = model.clips()[clip(&old, "Punch")].clone();
    let still = jointwise::clip::edit::cut(&punch, 0.0..0.0).unwrap().with_name("Take 001");
    let takes = [still, punch.with_name("mixamo.com")].map(jointwise_assets::NewClip::new);
    model.with_clips(&takes).unwrap().to_builder().unwrap().save(folder.path("jab.glb")).unwrap();

    let report = written(&folder, "one-take", "retarget figure.glb jab.glb").1;
    assert_eq!(names(report["clips"].as_array().unwrap()), ["jab"]);
    let tables =
        "clip = [{ name = 'Jab', file = 'jab.glb' }]\nstate = [{ name = 'jab', clip = 'Jab' }]";
    folder.write("a.character.toml", format!("model = 'figure.glb'\n{tables}"));
    let play = "model = [{ file = 'figure.glb' }]\nplay = [{ model = 'figure', file = 'jab.glb' }]";
    let truth = old.worlds(Some(clip(&old, "Punch")), 0.35)[old.node("RightHand")];
    for scene in [play, "model = [{ file = 'a.character.toml' }]"] {
        assert!(folder.inspect(scene, 0.35).world("RightHand").abs_diff_eq(truth, 1e-3), "{scene}");
    }
}

#[test]
fn a_map_that_is_written_for_one_export_serves_another() {
    let folder = with_motion();
    let model = Model::open(folder.path("figure.glb")).unwrap();
    let held = model.with_node_above(model.rig().find("Hips").unwrap(), "Armature").unwrap();
    held.to_builder().unwrap().save(folder.path("held.glb")).unwrap();
    folder.json(&words("retarget held.glb held.glb --clip Punch -o a.glb --write-map map.toml"));
    let report = folder.json(&words("retarget held.glb jab.bvh -o b.glb --map map.toml"));
    assert_eq!(report["map"]["jab.bvh"]["Hips"], "Hips");
}

#[test_with_models]
fn a_textured_character_and_an_fbx_one_take_motions_of_every_format() {
    let folder = Folder::new();
    for name in ["CesiumMan.glb", "humanoid/humanoid.fbx", "bvh/dab.bvh"] {
        let path = reference_model(name);
        std::fs::copy(&path, folder.path(path.file_name().unwrap().to_str().unwrap())).unwrap();
    }
    let man = written(&folder, "man", "retarget CesiumMan.glb humanoid.fbx dab.bvh --range ..1").0;
    assert_kept(&man, &Gltf::open(folder.path("CesiumMan.glb")));
    assert_eq!(names(&man.list("animations")[1..]), ["Armature|Walk", "dab"]);
    let call = "retarget humanoid.fbx CesiumMan.glb --loop --in-place";
    let (new, report) = written(&folder, "of-fbx", call);
    assert_kept(&new, &written(&folder, "fbx-alone", "clip humanoid.fbx").0);
    assert_eq!(report["clips"][0]["name"], "CesiumMan");
}
