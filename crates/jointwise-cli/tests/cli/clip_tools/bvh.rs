//! BVH as an output, read by a plain evaluator of its own.

use jointwise::glam::{DAffine3, DQuat};
use jointwise_testkit::{reference_model, test_with_models};

use super::*;

pub struct Bvh {
    pub names: Vec<String>,
    pub frame_time: f64,
    /// For each frame, each joint's place in the world.
    pub frames: Vec<Vec<DVec3>>,
}

impl Bvh {
    /// Readers differ in whether a position channel `adds` to its joint's offset, or replaces it.
    pub fn open(folder: &Folder, name: &str, adds: bool) -> Self {
        let text = std::fs::read_to_string(folder.path(name)).unwrap();
        let (head, motion) = text.split_once("MOTION").unwrap();
        let words = Vec::from_iter(head.split_whitespace());
        let (mut names, mut joints, mut open) = (Vec::new(), Vec::new(), Vec::new());
        let number = |word: &str| word.parse::<f64>().unwrap();
        for (at, &word) in words.iter().enumerate() {
            match word {
                "ROOT" | "JOINT" => {
                    let offset = DVec3::from([4, 5, 6].map(|it| number(words[at + it])));
                    let channels = &words[at + 9..][..number(words[at + 8]) as usize];
                    joints.push((open.last().copied(), offset, channels));
                    names.push(words[at + 1].to_owned());
                }
                "{" => open.push(joints.len() - 1),
                "}" => _ = open.pop().unwrap(),
                _ => {}
            }
        }
        let motion = Vec::from_iter(motion.split_whitespace());
        let mut numbers = motion[5..].iter().map(|it| number(it));
        let frame = |_| {
            let mut worlds: Vec<DAffine3> = Vec::new();
            for &(parent, mut place, channels) in &joints {
                let mut turn = DQuat::IDENTITY;
                for channel in channels {
                    let axis = usize::from(channel.as_bytes()[0] - b'X');
                    let value = numbers.next().unwrap();
                    match &channel[1..] {
                        "position" => place[axis] = value + if adds { place[axis] } else { 0.0 },
                        _ => turn *= DQuat::from_axis_angle(DVec3::AXES[axis], value.to_radians()),
                    }
                }
                let above = parent.map_or(DAffine3::IDENTITY, |parent: usize| worlds[parent]);
                worlds.push(above * DAffine3::from_rotation_translation(turn, place));
            }
            worlds.iter().map(|world| world.translation).collect()
        };
        let frames = (0..number(motion[1]) as usize).map(frame).collect();
        assert!(open.is_empty() && numbers.next().is_none());
        Self { names, frame_time: number(motion[4]), frames }
    }

    #[track_caller]
    pub fn assert_plays(&self, gltf: &Gltf, clip: usize, tolerance: f64) {
        let seconds = (self.frames.len() - 1) as f64 * self.frame_time;
        assert!((seconds - gltf.duration(clip)).abs() < 1e-4);
        for (frame, found) in self.frames.iter().enumerate() {
            let all = places(gltf, clip, frame as f64 * self.frame_time);
            let truth = Vec::from_iter(self.names.iter().map(|name| all[gltf.node(name)]));
            assert!(apart(found, &truth) < tolerance, "{} in {frame}", apart(found, &truth));
        }
    }
}

#[test]
fn every_joint_is_where_the_clip_has_it_for_both_kinds_of_reader() {
    let (folder, old) = (folder(), figure());
    for (name, options, frames) in [("RunAhead", "", 43), ("Punch", " --fps 25", 21)] {
        folder.json(&words(&format!("clip figure.glb --clip {name} -o out.bvh{options}")));
        for adds in [false, true] {
            let bvh = Bvh::open(&folder, "out.bvh", adds);
            assert_eq!((bvh.names.len(), bvh.frames.len()), (21, frames));
            bvh.assert_plays(&old, clip(&old, name), 1e-5);
        }
    }
    assert_refused(&folder, "clip figure.glb -o all.bvh", 1, "a BVH file holds one clip");
}

#[test]
fn several_clips_get_a_file_each_in_a_folder() {
    let (folder, old) = (folder(), figure());
    let ranges = "--range ../In=..0.4 --range ..|in=0.4.. --range All=..";
    let report =
        folder.json(&words(&format!("clip figure.glb --clip Punch {ranges} --format bvh -o out")));
    assert!(report["files"][0]["output"].as_str().unwrap().ends_with("figure"));
    assert_eq!(folder.path("out").read_dir().unwrap().count(), 1);
    let open = |name| Bvh::open(&folder, &format!("out/figure/{name}.bvh"), false);
    let [first, second, all] = ["_In", "_in-2", "All"].map(open);
    all.assert_plays(&old, clip(&old, "Punch"), 1e-5);
    let joined = [&first.frames[..], &second.frames[1..]].concat();
    assert_eq!(joined.len(), all.frames.len());
    assert!(apart(&joined.concat(), &all.frames.concat()) < 1e-5);
}

#[test]
fn a_joint_that_slides_gets_position_channels() {
    let folder = folder();
    folder.json(&words("clip figure.glb --clip Walk --remove Body -o first.bvh"));
    folder.json(&words("clip first.bvh -o second.bvh"));
    let [first, second] = ["first.bvh", "second.bvh"].map(|it| Bvh::open(&folder, it, false));
    assert_eq!((&first.names, first.frame_time), (&second.names, second.frame_time));
    assert!(apart(&first.frames.concat(), &second.frames.concat()) < 1e-5);

    folder.json(&words("clip puppet.glb --clip Lift -o lift.bvh"));
    let puppet = Gltf::open(folder.path("puppet.glb"));
    Bvh::open(&folder, "lift.bvh", false).assert_plays(&puppet, clip(&puppet, "Lift"), 1e-5);
}

#[test_with_models]
fn other_peoples_motions_come_through() {
    let folder = Folder::new();
    std::fs::copy(reference_model("bvh/dab.bvh"), folder.path("dab.bvh")).unwrap();
    folder.json(&words("clip dab.bvh --range 100f..130f -o out.bvh"));
    let [old, new] = ["dab.bvh", "out.bvh"].map(|it| Bvh::open(&folder, it, false));
    assert_eq!((&old.names, new.frames.len()), (&new.names, 31));
    assert!(apart(&new.frames.concat(), &old.frames[100..].concat()) < 1e-3);

    for (name, file) in [("cesium", "CesiumMan.glb"), ("fbx", "humanoid/humanoid.fbx")] {
        std::fs::copy(reference_model(file), folder.path(name)).unwrap();
        folder.json(&["clip", name, "-o", "out.bvh"]);
        let gltf = written(&folder, &format!("bvh-{name}"), &format!("clip {name}")).0;
        Bvh::open(&folder, "out.bvh", false).assert_plays(&gltf, 0, 1e-4);
    }
}
