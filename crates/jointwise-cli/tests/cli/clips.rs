//! `[[model]]` clips, `[[play]]` and root motion.

use jointwise::Transform;
use jointwise_assets::GltfBuilder;

use crate::support::{Folder, assert_refused, inspect};

fn puppet(keys: &str, plays: &str) -> String {
    format!(
        "play = [{plays}]\n[[model]]\nname = 'p'\nfile = 'puppet.glb'\n{}",
        keys.replace("; ", "\n")
    )
}

#[test]
fn a_scenes_clip_loops_with_its_speed_and_offset() {
    inspect(&puppet("", ""), 0.5).assert_at("hips", [0.0; 3]);
    inspect(&puppet("clip = 'Walk'", ""), 1000.25).assert_at("hips", [0.0, 0.0, 0.25]);
    inspect(&puppet("clip = 'Walk'; speed = 2; offset = 0.1", ""), 0.6)
        .assert_at("hips", [0.0, 0.0, 0.3]);
    inspect(&puppet("clip = 'Walk'; speed = -1", ""), 0.25).assert_at("hips", [0.0, 0.0, 0.75]);
}

#[test]
fn a_model_alone_holds_its_clip_or_rests() {
    let folder = Folder::new();
    let at = |args: &[&str]| {
        crate::support::Tree(folder.json(&[&["inspect", "puppet.glb"], args].concat()))
    };
    at(&["--at", "0.5"]).assert_at("hips", [0.0; 3]);
    at(&["--at", "7.5", "--clip", "Walk"]).assert_at("hips", [0.0, 0.0, 1.0]);
    at(&["--at", "-0.5", "--clip", "Walk"]).assert_at("hips", [0.0; 3]);
    assert_eq!(at(&[]).names(), ["hips", "arm", "hand", "tail"]);
    assert!(at(&[]).node("hips")["parent"].is_null());
    assert_eq!(at(&[]).0["clips"][1], serde_json::json!({"name": "Run", "duration": 0.5}));
}

#[test]
fn a_play_fades_in_from_its_start_and_what_it_lacks_fades_to_rest() {
    let scene = puppet("clip = 'Walk'", "{ model = 'p', clip = 'Lift', time = 1, fade = 1 }");
    inspect(&scene, 0.5).assert_at("tail", [0.0, 0.0, -0.5]);
    inspect(&scene, 1.5).assert_at("tail", [0.0, 0.25, -0.75]);
    inspect(&scene, 2.5).assert_at("tail", [0.0, 1.5, -1.0]);
    inspect(&scene, 3.5).assert_at("tail", [0.0, 0.5, -1.0]);
}

#[test]
fn a_play_takes_weight_mask_loop_and_speed() {
    let at = |keys, time| {
        inspect(
            &puppet("clip = 'Walk'", &format!("{{ model = 'p', clip = 'Lift', {keys} }}")),
            time,
        )
    };
    at("weight = 0.25", 0.8).assert_at("tail", [0.0, 0.2, -0.4]);
    at("loop = false", 9.0).assert_at("hand", [0.0, 2.0, 0.0]);
    at("loop = false, speed = -1", 0.5).assert_at("tail", [0.0, 1.5, -1.0]);
    at("speed = 4", 0.25).assert_at("tail", [0.0, 1.0, -1.0]);
    let masked = at("mask = 'arm', loop = false", 2.5);
    masked.assert_at("hand", [0.0, 2.0, 0.5]);
    masked.assert_at("tail", [0.0, 0.0, -0.5]);
}

#[test]
fn an_additive_play_adds_its_change_once_in_every_frame() {
    let play = "{ model = 'p', clip = 'Lift', additive = true, weight = 0.5 }";
    for (keys, z) in [("clip = 'Walk'", -0.5), ("", -1.0)] {
        let (folder, scene) = (Folder::new(), puppet(keys, play));
        let tree = folder.inspect(&scene, 1.5);
        tree.assert_at("tail", [0.0, 0.75, z]);
        tree.assert_baked(&folder.bake("additive", &scene).0, 1.5, 1e-5);
    }
}

#[test]
fn a_clip_from_another_file_moves_the_joints_of_the_same_names() {
    let folder = Folder::new();
    for (file, names) in [("other.glb", ["tail", "extra", "arm"]), ("alien.glb", ["a", "b", "c"])] {
        let mut gltf = GltfBuilder::new();
        names.iter().for_each(|&name| _ = gltf.add_node(name, None, Transform::IDENTITY));
        folder.write(file, gltf.to_bytes().unwrap());
    }
    let scene = "model = [{ file = 'other.glb' }]\nplay = [{ model = 'other', file = 'puppet.glb', clip = 'Lift' }]";
    let tree = folder.inspect(scene, 1.0);
    tree.assert_at("tail", [0.0, 1.0, -1.0]);
    tree.assert_at("extra", [0.0; 3]);
    folder.write("scene.toml", scene.replace("other", "alien"));
    assert!(folder.refusal(&["inspect", "scene.toml"], 1).contains("joints of the same names"));
}

#[test]
fn root_motion_adds_up_in_the_models_frame() {
    let walk =
        |keys: &str, time| inspect(&puppet(&format!("root_motion = true; {keys}"), ""), time);
    walk("clip = 'Walk'", 2.5).assert_at("hips", [0.0, 0.0, 2.5]);
    walk("clip = 'Walk'; offset = 0.5; speed = 2", 3.0).assert_at("hips", [0.0, 0.0, 6.5]);
    walk("clip = 'Walk'; speed = -1", 2.5).assert_at("hips", [0.0, 0.0, -2.5]);
    walk("clip = 'Walk'; scale = 2; rotation = { euler = [0, 90, 0] }", 2.5)
        .assert_at("hips", [5.0, 0.0, 0.0]);
    walk("clip = 'Veer'", 2.0).assert_at("hips", [1.0, 0.0, 1.0]);
    walk("clip = 'Veer'", 4.0).assert_at("hand", [1.0, 1.0, 0.0]);
    walk("clip = 'Lift'", 1.0).assert_at("tail", [0.0, 1.0, -1.0]);
}

#[test]
fn root_motion_goes_on_through_a_fade_at_any_frame_rate() {
    let scene = puppet(
        "clip = 'Walk'; root_motion = true",
        "{ model = 'p', clip = 'Run', time = 1.5, fade = 1 }",
    );
    let folder = Folder::new();
    // 1.5 s at 1 m/s, 1 s rising evenly to 4 m/s, and 0.5 s at that.
    let tree = folder.inspect(&scene, 3.0);
    tree.assert_at("hips", [0.0, 0.0, 6.0]);
    for fps in [7, 60] {
        tree.assert_baked(
            &folder.bake("travel", &format!("duration = 3\nfps = {fps}\n{scene}")).0,
            3.0,
            1e-5,
        );
    }
}

#[test]
fn what_an_event_sets_stands_until_a_clip_moves_that_part() {
    let scene = puppet("clip = 'Walk'", "{ model = 'p', clip = 'Lift', time = 2 }");
    let scene = format!("event = [{{ op = 'set', node = 'tail', location = [3, 0, 0] }}]\n{scene}");
    inspect(&scene, 1.5).assert_at("tail", [3.0, 0.0, 0.5]);
    inspect(&scene, 3.0).assert_at("tail", [0.0, 1.0, -1.0]);
}

#[test]
fn unknown_clips_models_and_masks_suggest_the_nearest() {
    assert_refused(
        &puppet("clip = 'walk'", ""),
        &["scene.toml:5:", "`walk`", "did you mean `Walk`?"],
    );
    assert_refused(&puppet("", "{ model = 'q', clip = 'Walk' }"), &["no model called `q`", "`p`"]);
    assert_refused(
        &puppet("", "{ model = 'p', clip = 'Walk', mask = 'amr' }"),
        &["did you mean `arm`?"],
    );
    assert_refused(&puppet("", "{ model = 'p', clip = 'Walk', weight = 2 }"), &["from 0 to 1"]);
}

#[test]
fn a_models_own_clip_may_play_once() {
    let model =
        |keys| format!("model = [{{ file = 'puppet.glb', clip = 'Walk', loop = false{keys} }}]");
    inspect(&model(""), 2.5).assert_at("hips", [0.0, 0.0, 1.0]);
    inspect(&model(", root_motion = true"), 2.5).assert_at("hips", [0.0, 0.0, 1.0]);
    inspect(&model(", speed = -1"), 0.25).assert_at("hips", [0.0, 0.0, 0.75]);
}
