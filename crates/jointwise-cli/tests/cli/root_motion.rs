//! Root motion from clip to clip: in a scene's plays and in a character's states, on a root joint and
//! on hips, in metres with y up and in centimetres with z up.

use jointwise::Transform;
use jointwise::clip::Interpolation;
use jointwise::glam::{Quat, Vec3, vec3};
use jointwise_assets::{GltfBuilder, Keys};

use crate::support::Folder;

/// A time, the way from rest in metres, and a heading in degrees.
type Key = (f32, Vec3, f32);
/// A clip, when it starts, the seconds of its fade, and whether it loops.
type Cue = (&'static str, f32, f32, bool);

const WALK: (&str, &[Key]) = ("walk", &[(0.0, Vec3::ZERO, 0.0), (1.0, Vec3::Z, 0.0)]);

fn yaw(degrees: f32) -> Quat {
    Quat::from_rotation_y(degrees.to_radians())
}

/// A `root` with `hips` 1 m over it, which carry two feet and a `nose` 1 m ahead. `clips` move `joint`.
fn figure(armature: Transform, joint: &str, clips: &[(&str, &[Key])]) -> Vec<u8> {
    let back = armature.rotation.conjugate();
    let local = |place: Vec3| back * place / armature.scale;
    let mut gltf = GltfBuilder::new();
    let top = gltf.add_node("armature", None, armature);
    let mut add =
        |name, parent, at| gltf.add_node(name, Some(parent), Transform::from_location(local(at)));
    let root = add("root", top, Vec3::ZERO);
    let hips = add("hips", root, Vec3::Y);
    add("left", hips, vec3(0.1, -1.0, 0.0));
    add("right", hips, vec3(-0.1, -1.0, 0.0));
    add("nose", hips, vec3(0.0, 0.5, 1.0));
    let (node, rest) = if joint == "root" { (root, Vec3::ZERO) } else { (hips, Vec3::Y) };
    for &(name, keys) in clips {
        let clip = gltf.add_animation(name);
        let times = gltf.add_times(keys.iter().map(|key| key.0).collect()).unwrap();
        let places = Keys::Location(keys.iter().map(|key| local(rest + key.1)).collect());
        let turns = keys.iter().map(|key| back * yaw(key.2) * armature.rotation);
        for keys in [places, Keys::Rotation(turns.collect())] {
            gltf.add_channel(clip, node, times, Interpolation::Linear, keys).unwrap();
        }
    }
    gltf.to_bytes().unwrap()
}

fn by_plays(cues: &[Cue]) -> String {
    let plays = cues.iter().map(|(clip, time, fade, loops)| {
        format!("{{ model = 'a', clip = '{clip}', time = {time}, fade = {fade}, loop = {loops} }}")
    });
    let model = "model = [{ name = 'a', file = 'figure.glb', root_motion = true }]";
    format!("{model}\nplay = [{}]", Vec::from_iter(plays).join(", "))
}

/// Writes the character, and gives the scene that triggers its states.
fn by_states(folder: &Folder, cues: &[Cue]) -> String {
    let names = Vec::from_iter(cues.iter().map(|cue| format!("to_{}", cue.0)));
    let mut character = format!("model = 'figure.glb'\nroot_motion = true\ntriggers = {names:?}\n");
    let mut scene = String::from("model = [{ name = 'a', file = 'a.character.toml' }]\n");
    for (clip, time, fade, loops) in cues {
        character += &format!("[[state]]\nname = '{clip}'\nclip = '{clip}'\nloop = {loops}\n");
        character +=
            &format!("[[transition]]\nto = '{clip}'\nwhen = 'to_{clip}'\nduration = {fade}\n");
        if *time > 0.0 {
            scene += &format!(
                "[[event]]\nop = 'trigger'\nnode = 'a'\nname = 'to_{clip}'\ntime = {time}\n"
            );
        }
    }
    folder.write("a.character.toml", character);
    scene
}

/// After `cues`, the hips have gone the way and have the heading of `expected`, at its time.
#[track_caller]
fn assert_reaches(joints: &[&str], clips: &[(&str, &[Key])], cues: &[Cue], expected: Key) {
    let exported = Transform {
        rotation: Quat::from_rotation_x(-90f32.to_radians()),
        scale: Vec3::splat(0.01),
        location: Vec3::ZERO,
    };
    let (folder, (time, way, heading)) = (Folder::new(), expected);
    for (joint, armature) in
        joints.iter().flat_map(|it| [(it, Transform::IDENTITY), (it, exported)])
    {
        folder.write("figure.glb", figure(armature, joint, clips));
        for scene in [by_plays(cues), by_states(&folder, cues)] {
            let tree = folder.inspect(&format!("duration = 9\nfps = 7\n{scene}"), time.into());
            let [hips, nose] = ["hips", "nose"].map(|name| tree.position(name).as_vec3());
            let front = (nose - hips).with_y(0.0);
            assert!(
                hips.abs_diff_eq(Vec3::Y + way, 1e-3)
                    && front.abs_diff_eq(yaw(heading) * Vec3::Z, 1e-3),
                "on `{joint}` at scale {}, the hips are at {hips} and face {front}:\n{scene}",
                armature.scale.x
            );
        }
    }
}

const BOTH: &[&str] = &["root", "hips"];

#[test]
fn a_walk_keeps_the_heading_of_a_corner_that_it_cuts_short() {
    for degrees in [70.0, -135.0] {
        let ahead = yaw(degrees) * Vec3::Z;
        let corner =
            [(0.0, Vec3::ZERO, 0.0), (0.4, Vec3::ZERO, degrees), (2.4, ahead * 2.0, degrees)];
        let cues = [("corner", 0.0, 0.0, false), ("walk", 0.9, 0.25, true)];
        assert_reaches(BOTH, &[WALK, ("corner", &corner)], &cues, (3.4, ahead * 3.0, degrees));
    }
}

#[test]
fn a_turn_on_the_spot_counts_past_half_a_turn_and_from_loop_to_loop() {
    for degrees in [200.0, -400.0] {
        let turn = [0.0, 0.25, 0.5, 0.75, 1.0].map(|time| (time, Vec3::ZERO, degrees * time));
        for (loops, turns) in [(false, 1.0), (true, 2.75)] {
            let cues = [("turn", 0.0, 0.0, loops), ("walk", 2.75, 0.0, true)];
            let end = (4.75, yaw(degrees * turns) * Vec3::Z * 2.0, degrees * turns);
            assert_reaches(BOTH, &[WALK, ("turn", &turn)], &cues, end);
        }
    }
}

#[test]
fn a_crouch_stays_in_the_pose() {
    let low = Vec3::Y * -0.35;
    let crouch = [(0.0, Vec3::ZERO, 0.0), (0.5, low, 0.0)];
    let sneak = [(0.0, low, 0.0), (1.0, low + Vec3::Z, 0.0)];
    let clips = [WALK, ("crouch", &crouch), ("sneak", &sneak)];
    let cues = [("crouch", 0.0, 0.0, false), ("sneak", 1.0, 0.0, true), ("walk", 3.0, 0.4, true)];
    assert_reaches(&["hips"], &clips, &cues, (2.5, low + Vec3::Z * 1.5, 0.0));
    assert_reaches(&["hips"], &clips, &cues, (4.5, Vec3::Z * 3.5, 0.0));
}

#[test]
fn stairs_lead_to_higher_ground() {
    let stairs = [(0.0, Vec3::ZERO, 0.0), (1.0, vec3(0.0, 0.36, 0.6), 0.0)];
    let cues = [("stairs", 0.0, 0.0, true), ("walk", 2.5, 0.0, true)];
    assert_reaches(BOTH, &[WALK, ("stairs", &stairs)], &cues, (3.5, vec3(0.0, 0.9, 2.5), 0.0));
}

#[test]
fn a_take_from_elsewhere_goes_on_from_where_the_figure_is() {
    for (start, degrees, fade) in [(vec3(-4.0, 0.0, 6.0), 140.0, 0.0), (Vec3::X, -40.0, 0.3)] {
        let take = [(0.0, start, degrees), (2.0, start + yaw(degrees) * Vec3::Z * 2.0, degrees)];
        let cues = [("walk", 0.0, 0.0, true), ("take", 1.5, fade, true)];
        for time in [1.6, 6.0] {
            assert_reaches(BOTH, &[WALK, ("take", &take)], &cues, (time, Vec3::Z * time, 0.0));
        }
    }
}

#[test]
fn a_models_first_clip_starts_where_its_file_has_it_and_may_play_backward() {
    let take = [(0.0, Vec3::X * 5.0, 90.0), (1.0, Vec3::X * 6.0, 90.0)];
    let folder = Folder::new();
    for joint in BOTH {
        folder.write("figure.glb", figure(Transform::IDENTITY, joint, &[("take", &take)]));
        for (keys, x) in [("", 7.5), ("speed = -2", 0.0), ("offset = 0.25\nloop = false", 6.0)] {
            let model = "[[model]]\nfile = 'figure.glb'\nclip = 'take'\nroot_motion = true";
            folder.inspect(&format!("{model}\n{keys}"), 2.5).assert_at("nose", [x + 1.0, 1.5, 0.0]);
        }
    }
}
