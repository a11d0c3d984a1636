//! States and events, from a character file through a scene.

use jointwise::Transform;
use jointwise::clip::Interpolation;
use jointwise::glam::{Quat, Vec3};
use jointwise_assets::{GltfBuilder, Keys};
use jointwise_testkit::{Gltf, reference_model, test_with_models};
use serde_json::{Value, json};

use crate::support::{Folder, Tree};

/// `hips`, with `chest` above it, and `head` and `arm` on that. Turns are about y, and held.
///
/// | Clip | Seconds | Does |
/// |---|---|---|
/// | Walk | 1 | `hips` go 1 m along z |
/// | Jog | 0.8 | `hips` go 2 m along z |
/// | Strafe | 1 | `hips` at 70° |
/// | Stab | 0.5 | `hips` at 0°, and `chest` at 10° |
/// | Look | 1 | `head` at 40°, and `arm` at 30° |
/// | Reach | 1 | `arm` at 30° |
fn actor() -> Vec<u8> {
    let mut gltf = GltfBuilder::new();
    let above = Transform::from_location(Vec3::Y);
    let hips = gltf.add_node("hips", None, Transform::IDENTITY);
    let chest = gltf.add_node("chest", Some(hips), above);
    let [head, arm] = ["head", "arm"].map(|name| gltf.add_node(name, Some(chest), above));
    let go = |metres: f32| Keys::Location(vec![Vec3::ZERO, Vec3::Z * metres]);
    let hold = |degrees: f32| Keys::Rotation(vec![Quat::from_rotation_y(degrees.to_radians()); 2]);
    for (name, seconds, tracks) in [
        ("Walk", 1.0, vec![(hips, go(1.0))]),
        ("Jog", 0.8, vec![(hips, go(2.0))]),
        ("Strafe", 1.0, vec![(hips, hold(70.0))]),
        ("Stab", 0.5, vec![(hips, hold(0.0)), (chest, hold(10.0))]),
        ("Look", 1.0, vec![(head, hold(40.0)), (arm, hold(30.0))]),
        ("Reach", 1.0, vec![(arm, hold(30.0))]),
    ] {
        let (clip, times) = (gltf.add_animation(name), gltf.add_times(vec![0.0, seconds]).unwrap());
        for (node, keys) in tracks {
            gltf.add_channel(clip, node, times, Interpolation::Linear, keys).unwrap();
        }
    }
    gltf.to_bytes().unwrap()
}

/// With `a.character.toml`, which has these `tables` and the trigger `go`.
fn cast(tables: &str) -> Folder {
    let folder = Folder::new();
    folder.write("actor.glb", actor());
    folder.write("a.character.toml", format!("model = 'actor.glb'\ntriggers = ['go']\n{tables}"));
    folder
}

const MODEL: &str = "model = [{ file = 'a.character.toml' }]";

fn go_at(time: f64) -> String {
    format!("{MODEL}\nevent = [{{ op = 'trigger', node = 'a', name = 'go', time = {time} }}]")
}

/// The name, time and weight of each event of a bake.
fn events(folder: &Folder, scene: &str) -> Vec<(String, f64, f64)> {
    let (_, report) = folder.bake("states", scene);
    let number = |event: &Value, key: &str| event[key].as_f64().unwrap();
    let read = |it: &Value| {
        (it["name"].as_str().unwrap().into(), number(it, "time"), number(it, "weight"))
    };
    report["events"].as_array().unwrap().iter().map(read).collect()
}

fn heading(tree: &Tree, node: &str) -> f64 {
    let front = tree.world(node).z_axis;
    front.x.atan2(front.z).to_degrees()
}

#[test]
fn each_event_of_a_loop_fires_once_at_any_frame_rate() {
    let folder = cast(
        "clip = [{ name = 'Walk', events = { left = 0, right = 0.5 } }]\n\
         state = [{ name = 'walk', clip = 'Walk' }]",
    );
    let expected = (0..20).map(|step| (["left", "right"][step % 2].into(), step as f64 / 2.0, 1.0));
    let expected = Vec::from_iter(expected);
    // The last is played by a strip, which hides the state.
    for model in [MODEL, "model = [{ file = 'a.character.toml', clip = 'Walk' }]"] {
        for fps in [60.0, 2.0, 0.4, 0.37] {
            assert_eq!(events(&folder, &format!("duration = 10\nfps = {fps}\n{model}")), expected);
        }
    }
}

#[test]
fn a_clip_that_ends_with_the_scene_fires_its_last_event() {
    for (clip, seconds) in [("Walk", 1.0), ("Jog", 0.8)] {
        let folder = cast(&format!(
            "clip = [{{ name = '{clip}', events = {{ done = {seconds} }} }}]\n\
             state = [{{ name = 'once', clip = '{clip}', loop = false }}]"
        ));
        let by_strip =
            format!("model = [{{ file = 'a.character.toml', clip = '{clip}', loop = false }}]");
        for model in [MODEL, &by_strip] {
            for duration in [String::new(), format!("duration = {seconds}"), "duration = 3".into()]
            {
                let found = events(&folder, &format!("{duration}\n{model}"));
                assert_eq!(found, [("done".into(), seconds, 1.0)], "{duration} {model}");
            }
        }
    }
}

#[test]
fn events_follow_each_copys_clock() {
    let folder = cast(
        "clip = [{ name = 'Jog', events = { step = 0 } }]\nstate = [{ name = 'jog', clip = 'Jog' }]",
    );
    let model = "file = 'a.character.toml', count = 2, offset = 0.2, stagger = 0.2, speed = 2";
    for clip in ["", ", clip = 'Jog'"] {
        let (_, report) =
            folder.bake("states", &format!("duration = 1\nmodel = [{{ {model}{clip} }}]"));
        let expected = [("a.1", 0.2), ("a.0", 0.3), ("a.1", 0.6), ("a.0", 0.7)].map(|(node, time)| {
            json!({"node": node, "name": "step", "time": time, "weight": 1.0, "other": null, "clip": "Jog"})
        });
        assert_eq!(report["events"], json!(expected));
    }
}

#[test]
fn footsteps_in_a_fade_share_their_weight() {
    let folder = cast(
        "clip = [{ name = 'Walk', events = { old = 0.45 } }, { name = 'Jog', events = { new = 0.05 } }]\n\
         state = [{ name = 'walk', clip = 'Walk' }, { name = 'jog', clip = 'Jog', loop = false }]\n\
         transition = [{ to = 'jog', when = 'go' }]",
    );
    let by_strip =
        format!("{MODEL}\nplay = [{{ model = 'a', clip = 'Jog', time = 0.4, fade = 0.2 }}]");
    for scene in [go_at(0.4), by_strip] {
        let mut found = events(&folder, &format!("duration = 1\n{scene}"));
        found.sort_by(|a, b| a.0.cmp(&b.0));
        assert_eq!(found.len(), 2, "{found:?}");
        for (found, (name, weight)) in found.iter().zip([("new", 0.25), ("old", 0.75)]) {
            assert_eq!((found.0.as_str(), found.1), (name, 0.45));
            assert!((found.2 - weight).abs() < 1e-4, "{found:?}");
        }
    }
}

#[test]
fn the_head_fades_out_with_the_state_that_had_it() {
    for smaller in ["clip = 'Reach'", "clip = 'Look', mask = 'arm'"] {
        let folder = cast(&format!(
            "layer = [{{ name = 'up', mask = 'chest' }}]\n\
             state = [{{ name = 'all', layer = 'up', clip = 'Look' }}, {{ name = 'arm', layer = 'up', {smaller} }}]\n\
             transition = [{{ to = 'arm', when = 'go', duration = 1 }}]"
        ));
        for (time, head) in [(0.0, 40.0), (0.5, 20.0), (0.999, 0.0), (1.001, 0.0)] {
            let tree = folder.inspect(&go_at(0.0), time);
            assert!((heading(&tree, "head") - head).abs() < 0.05, "{smaller} at {time} s");
            assert!((heading(&tree, "arm") - 30.0).abs() < 0.01, "{smaller} at {time} s");
        }
    }
}

#[test]
fn cycles_of_unequal_length_share_one_phase() {
    let folder = cast(
        "parameters = { speed = 1.5 }\nclip = [{ name = 'Walk', events = { lap = 0 } }]\n\
         state = [{ name = 'move', clips = ['Walk', 'Jog'], by = 'speed', at = [1, 2] }]",
    );
    let laps = events(&folder, &format!("duration = 2.7\n{MODEL}"));
    assert_eq!(laps, [0.0, 0.9, 1.8].map(|time| ("lap".into(), time, 0.5)));
    let tree = folder.inspect(MODEL, 1.35);
    let playing = tree.0["characters"][0]["layers"][0]["playing"].as_array().unwrap();
    let times = playing.iter().map(|clip| (clip["time"].as_f64().unwrap() * 1e4).round() / 1e4);
    assert_eq!(Vec::from_iter(times), [0.5, 0.4]);
}

#[test]
fn a_layer_in_model_space_points_as_its_clip_does() {
    for (space, expected) in [("", 80.0), (", space = 'model'", 10.0)] {
        let folder = cast(&format!(
            "layer = [{{ name = 'up', mask = 'chest'{space} }}]\n\
             state = [{{ name = 'strafe', clip = 'Strafe' }}, {{ name = 'stab', layer = 'up', clip = 'Stab' }}]"
        ));
        assert!((heading(&folder.inspect(MODEL, 0.2), "chest") - expected).abs() < 0.01);
    }
}

#[test_with_models]
fn the_knight_stabs_ahead_while_it_strafes() {
    let (folder, file) = (Folder::new(), reference_model("Knight.glb"));
    let (knight, [strafe, stab]) =
        (Gltf::open(&file), ["Running_Strafe_Right", "1H_Melee_Attack_Stab"]);
    // The degrees between a node's rotation and that which it has in one clip alone.
    let astray = |tree: &Tree, node: &str, clip: &str, time: f64| {
        let clip = knight.list("animations").iter().position(|it| it["name"] == clip);
        let alone = knight.worlds(clip, time % knight.duration(clip.unwrap()))[knight.node(node)];
        let [found, alone] =
            [tree.world(node), alone].map(|it| it.to_scale_rotation_translation().1);
        found.normalize().angle_between(alone.normalize()).to_degrees()
    };
    let layered = |mask: &str, space: &str, time| {
        let character = format!(
            "model = {file:?}\nlayer = [{{ name = 'up', mask = '{mask}', space = '{space}' }}]\n\
             state = [{{ name = 'run', clip = '{strafe}' }}, {{ name = 'stab', layer = 'up', clip = '{stab}' }}]"
        );
        folder.write("a.character.toml", character);
        folder.inspect(MODEL, time)
    };
    for (mask, time) in [("spine", 0.1), ("spine", 0.5), ("chest", 1.1)] {
        let tree = layered(mask, "model", time);
        for (node, clip) in
            [("chest", stab), ("hand.r", stab), ("hips", strafe), ("foot.l", strafe)]
        {
            let degrees = astray(&tree, node, clip, time);
            assert!(degrees < 0.1, "`{node}` is {degrees}° off at {time} s");
        }
    }
    assert!(astray(&layered("spine", "local", 0.5), "chest", stab, 0.5) > 45.0);
}

const STAB: &str = "parameters = { speed = 0 }\n\
    state = [{ name = 'walk', clip = 'Walk' }, { name = 'stab', clip = 'Stab', loop = false }]\n\
    transition = [{ to = 'stab', when = ['go', 'speed < 2'] }, { from = 'stab', to = 'walk', when = 'end' }]";

#[test]
fn inspect_tells_the_states_and_why() {
    let folder = cast(STAB);
    let layer = |time| folder.inspect(&go_at(0.25), time).0["characters"][0]["layers"][0].take();
    assert_eq!(
        (&layer(0.2)["state"], &layer(0.2)["last_transition"]),
        (&json!("walk"), &json!(null))
    );
    assert_eq!(layer(0.25)["state"], "stab");
    let back = &layer(2.0)["last_transition"];
    assert_eq!(*back, json!({"from": "stab", "to": "walk", "reason": "end", "time": 0.75}));
    let words =
        String::from_utf8(folder.run(&["inspect", "scene.toml", "--at", "0.3"]).stdout).unwrap();
    for line in
        ["speed = 0", "base: stab, from walk at 0.250 s when go", "Walk at 0.300 s", "weight 0.84"]
    {
        assert!(words.contains(line), "no `{line}` in:\n{words}");
    }
}

#[test]
fn a_scene_lasts_until_its_character_can_have_played_its_last_cue() {
    let folder = cast(STAB);
    assert_eq!(folder.bake("states", &go_at(2.0)).1["frames"], 193);
    assert_eq!(folder.bake_file("states", &["a.character.toml"]).1["frames"], 73);
}

#[test]
fn a_ring_of_instant_transitions_lets_an_hour_pass() {
    let folder = cast(
        "parameters = { on = 1 }\nlayer = [{ name = 'ring', mask = 'arm' }]\n\
         clip = [{ name = 'Walk', events = { step = [0, 0.5] } }]\n\
         state = [{ name = 'walk', clip = 'Walk' }, { name = 'a', layer = 'ring' }, { name = 'b', layer = 'ring' }]\n\
         transition = [{ to = 'a', when = 'on > 0', duration = 0 }, { to = 'b', when = 'on > 0', duration = 0 }]",
    );
    let found = events(&folder, &format!("duration = 3600\nfps = 0.01\n{MODEL}"));
    assert!(found.iter().map(|event| event.1).eq((0..7200).map(|step| f64::from(step) / 2.0)));
}

#[test]
fn each_trigger_acts_on_its_own_copy_at_its_own_time() {
    let folder = cast(STAB);
    let time = |copy: usize| 0.4 * (copy as f64 + 0.37) / 100.0;
    let trigger = |copy| {
        format!(
            "[[event]]\nop = 'trigger'\nname = 'go'\nnode = 'a.{copy}'\ntime = {}\n",
            time(copy)
        )
    };
    let triggers: String = (0..100).map(trigger).collect();
    let tree = folder
        .inspect(&format!("[[model]]\nfile = 'a.character.toml'\ncount = 100\n{triggers}"), 0.45);
    for (copy, character) in tree.0["characters"].as_array().unwrap().iter().enumerate() {
        let playing = character["layers"][0]["playing"].as_array().unwrap();
        let stab = playing.iter().find(|clip| clip["clip"] == "Stab").unwrap();
        assert!((stab["time"].as_f64().unwrap() - (0.45 - time(copy))).abs() < 1e-6, "copy {copy}");
    }
}
