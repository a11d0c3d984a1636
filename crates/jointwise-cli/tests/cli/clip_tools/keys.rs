//! Choosing, cutting, resampling and reducing clips.

use jointwise_testkit::{Gltf, reference_model, test_with_models};
use serde_json::{Value, json};

use super::*;
use crate::support::difference;

/// Each channel's target and interpolation, with the numbers of its keys.
fn channels(gltf: &Gltf, clip: usize) -> Vec<(Value, [Vec<f64>; 2])> {
    let animation = &gltf.list("animations")[clip];
    let read = |channel: &Value| {
        let sampler = &animation["samplers"][channel["sampler"].as_u64().unwrap() as usize];
        let how = sampler["interpolation"].as_str().unwrap_or("LINEAR");
        (json!([channel["target"], how]), ["input", "output"].map(|it| gltf.accessor(&sampler[it])))
    };
    animation["channels"].as_array().unwrap().iter().map(read).collect()
}

#[track_caller]
pub fn assert_kept(new: &Gltf, old: &Gltf) {
    // A rest pose is held in 32-bit numbers.
    let mut locals = new.locals(None, 0.0).into_iter().zip(old.locals(None, 0.0));
    assert!(locals.all(|(new, old)| difference(new, old) < 3e-7));
    let vertices = old.vertices(None, 0.0);
    let size = vertices.iter().map(|it| it.length()).fold(0.0, f64::max);
    assert!(apart(&new.vertices(None, 0.0), &vertices) < 1e-6 * size);
    for key in ["materials", "textures", "extensions", "extensionsUsed", "extras"] {
        assert_eq!(new.json[key], old.json[key], "{key}");
    }
    for clip in 0..old.list("animations").len() {
        assert_eq!(channels(new, clip), channels(old, clip));
    }
}

#[test]
fn with_no_option_no_key_changes() {
    let (new, report) = written(&folder(), "plain", "clip figure.glb");
    assert_kept(&new, &figure());
    assert_eq!(names(report["clips"].as_array().unwrap()), clip_names(&figure()));
    assert_eq!(report["clips"][0], json!({"name": "Idle", "duration": 4.0}));
    assert_eq!(report["warnings"], json!([]));
}

#[test_with_models]
fn other_peoples_models_keep_their_keys_and_are_cut_and_reduced_truly() {
    let folder = Folder::new();
    for name in ["Fox", "CesiumMan", "InterpolationTest", "AnimatedMorphCube"] {
        let old = Gltf::open(reference_model(&format!("{name}.glb")));
        std::fs::copy(reference_model(&format!("{name}.glb")), folder.path("in.glb")).unwrap();
        assert_kept(&written(&folder, name, "clip in.glb").0, &old);
        let call = "clip in.glb --range 0.21..0.69 --reduce 0.002";
        let new = written(&folder, &format!("{name}-cut"), call).0;
        for (clip, time) in (0..old.list("animations").len())
            .flat_map(|clip| times(0.48, 23).map(move |time| (clip, time)))
        {
            assert!(apart(&places(&new, clip, time), &places(&old, clip, time + 0.21)) <= 0.002);
            let weights = |gltf: &Gltf, time| gltf.animated(clip, "/nodes/0/weights", time);
            let (found, truth) = (weights(&new, time), weights(&old, time + 0.21));
            assert_eq!(found.is_some(), truth.is_some());
            assert!(
                found
                    .iter()
                    .flatten()
                    .zip(truth.iter().flatten())
                    .all(|(a, b)| (a - b).abs() < 2e-4)
            );
        }
    }
}

#[test]
fn clips_are_chosen_and_renamed() {
    let (folder, old) = (folder(), figure());
    let two = written(&folder, "two", "clip figure.glb --clip Run --clip Idle --clip Run").0;
    assert_eq!(clip_names(&two), ["Run", "Idle"]);
    let one = written(&folder, "renamed", "clip figure.glb --clip Wave --name Hello").0;
    assert_eq!(clip_names(&one), ["Hello"]);
    assert_eq!(channels(&one, 0), channels(&old, clip(&old, "Wave")));
}

#[test]
fn ranges_in_seconds_or_frames_split_a_take() {
    let (folder, old) = (folder(), figure());
    // The punch has 40 frames a second.
    let call =
        "clip figure.glb --clip Punch --range Wind=..0.21 --range Hit=10f..20f --range Back=0.5..";
    let (new, report) = written(&folder, "split", call);
    assert_eq!(clip_names(&new), ["Wind", "Hit", "Back"]);
    for (at, (from, seconds)) in [(0.0, 0.21), (0.25, 0.25), (0.5, 0.3)].into_iter().enumerate() {
        assert!((new.duration(at) - seconds).abs() < 1e-6 && new.key_times(at)[0] == 0.0);
        assert!((report["clips"][at]["duration"].as_f64().unwrap() - seconds).abs() < 1e-6);
        for time in times(seconds, 13) {
            let truth = places(&old, clip(&old, "Punch"), from + time);
            assert!(apart(&places(&new, at, time), &truth) < 1e-5);
        }
    }
    let (long, report) = written(&folder, "long", "clip puppet.glb --clip Walk --range 0.5..9");
    assert_eq!(long.duration(0), 0.5);
    assert!(report["warnings"][0]["message"].as_str().unwrap().contains("ends at 1.000 s"));
}

#[test]
fn keys_are_resampled_and_reduced() {
    let (folder, old) = (folder(), figure());
    let dense = written(&folder, "dense", "clip figure.glb --fps 120").0;
    let sparse = written(&folder, "sparse", "clip dense.glb --reduce 0.002").0;
    for clip in 0..old.list("animations").len() {
        for (frame, time) in dense.key_times(clip).into_iter().enumerate() {
            assert!((time - frame as f64 / 120.0).abs() < 1e-6);
            assert!(apart(&places(&dense, clip, time), &places(&old, clip, time)) < 1e-5);
        }
        assert_eq!(sparse.duration(clip), old.duration(clip));
        for time in times(old.duration(clip), 67) {
            assert!(apart(&places(&sparse, clip, time), &places(&dense, clip, time)) <= 0.002);
        }
    }
    let keys = |gltf: &Gltf| channels(gltf, 1).iter().map(|it| it.1[0].len()).sum::<usize>();
    assert!(4 * keys(&sparse) < keys(&dense));
    let bytes = |name| folder.path(name).metadata().unwrap().len();
    assert!(bytes("sparse.glb") < bytes("dense.glb") - 200_000);
    assert_eq!(folder.json(&["inspect", "dense.glb"])["file"]["fps"], 120.0);
}

#[test]
fn options_that_cannot_hold_are_refused() {
    let folder = folder();
    for (options, status, cause) in [
        ("--clip Wakl", 1, "did you mean `Walk`?"),
        ("--name One", 1, "choose one with `--clip`"),
        ("--clip Walk --range 3..4", 1, "`Walk` ends at 1.000 s, frame 40"),
        ("--clip Walk --range 0.9..4f", 1, "is empty"),
        ("--root Hisp", 1, "did you mean `Hips`?"),
        ("--clip WalkAhead --root LeftHand", 1, "is not above `Hips`"),
        ("--remove Tail", 1, "no node called `Tail`"),
        ("--fps 1e9", 1, "frames"),
        ("--range 2..1", 2, "must end after it starts"),
        ("--range -1..1", 2, "negative"),
        ("--range 1-2", 2, "FROM..TO"),
        ("--range 0..1 --range 1..2", 2, "needs a name"),
        ("--range A=0..1 --range A=1..2", 2, "two ranges are called `A`"),
        ("--in-place --root Hips", 2, "cannot be used with"),
        ("--fps 0", 2, "--fps"),
        ("--reduce nan", 2, "--reduce"),
        ("--scale -1", 2, "--scale"),
        ("--up x", 2, "--up"),
    ] {
        assert_refused(&folder, &format!("clip figure.glb -o out.glb {options}"), status, cause);
    }
    assert_refused(&folder, "clip puppet.glb -o out.glb --range 1f..2f", 1, "has no frames");
    assert_refused(&folder, "clip puppet.glb -o out.glb --lock-feet", 1, "no feet to lock");
}
