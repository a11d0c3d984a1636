//! Retargeting between other people's characters and captures, read back by the f64 evaluator.

use std::path::{Path, PathBuf};

use jointwise::glam::{DMat4, DQuat, DVec3, Vec3Swizzles};
use jointwise_testkit::{Gltf, reference_model, test_with_models};
use serde_json::Value;

use crate::support::Folder;

fn character(name: &str) -> PathBuf {
    reference_model(&format!("../characters/{name}"))
}

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

/// Runs a command that writes `out.glb`, and gives that with the place of its clip `name`.
fn written(folder: &Folder, args: &[&str], name: &str) -> (Gltf, usize) {
    folder.json(&[args, &["-o", "out.glb"]].concat());
    let gltf = Gltf::open(folder.path("out.glb"));
    let index = animation(&gltf, name);
    (gltf, index)
}

fn animation(gltf: &Gltf, name: &str) -> usize {
    gltf.list("animations").iter().position(|it| it["name"] == name).unwrap()
}

#[test_with_models]
fn the_mannequins_twins_take_its_clips_exactly() {
    let (folder, source) = (Folder::new(), character("mannequin.glb"));
    let twins = std::fs::read(character("twins/twins.json")).unwrap();
    let (twins, mannequin) =
        (serde_json::from_slice::<Value>(&twins).unwrap(), Gltf::open(&source));
    for (file, twin) in twins.as_object().unwrap() {
        let placing: [[f64; 4]; 4] = serde_json::from_value(twin["placing"].clone()).unwrap();
        let placing = DMat4::from_cols_array_2d(&placing).transpose();
        let target = character(&format!("twins/{file}"));
        let args = ["retarget", text(&target), text(&source), "--clip", "Roll"];
        let (result, clip) = written(&folder, &args, "Roll");
        for time in [0.2, 0.6, 1.0] {
            let exact = Some(animation(&mannequin, "Roll"));
            let (truth, found) = (mannequin.worlds(exact, time), result.worlds(Some(clip), time));
            for (own, name) in twin["names"].as_object().unwrap() {
                let wanted = (placing * truth[mannequin.node(own)]).w_axis;
                let miss = wanted.distance(found[result.node(name.as_str().unwrap())].w_axis);
                assert!(miss < 1e-3, "{file}: {name} is {miss} m off");
            }
            // A mesh that was bound again in another pose differs where joints share it.
            let [skin, own] = [(&mannequin, exact), (&result, Some(clip))]
                .map(|(it, clip)| it.vertices(clip, time));
            let is_near =
                |(it, own): &(&DVec3, DVec3)| placing.transform_point3(**it).distance(*own) < 2e-3;
            assert!(10 * skin.iter().zip(own).filter(is_near).count() > 9 * skin.len(), "{file}");
        }
    }
}

/// Shoulder, elbow, wrist, hip, knee, ankle and toe, and what `%` stands for on the two sides.
type Names = (&'static str, [&'static str; 2]);
const MIXAMO: Names = ("%Arm %ForeArm %Hand %UpLeg %Leg %Foot %ToeBase", ["Left", "Right"]);
const UNREAL: Names = ("upperarm_% lowerarm_% hand_% thigh_% calf_% foot_% ball_%", ["l", "r"]);
const KNIGHT: Names =
    ("upperarm.% lowerarm.% wrist.% upperleg.% lowerleg.% foot.% toes.%", ["l", "r"]);
const RIGIFY: Names = (
    "DEF-upper_arm.% DEF-forearm.% DEF-hand.% DEF-thigh.% DEF-shin.% DEF-foot.% DEF-toe.%",
    ["L", "R"],
);
const RATE: f64 = 20.0;

/// For each frame and side, the places of the joints of `names`, in legs and turned by `up`.
fn limbs((gltf, clip): (Gltf, usize), (names, sides): Names, up: DQuat) -> Vec<[Vec<DVec3>; 2]> {
    let joints = sides.map(|side| names.replace('%', side));
    let joints = joints.map(|names| Vec::from_iter(names.split(' ').map(|it| gltf.node(it))));
    let frame = |frame: u32| {
        let worlds = gltf.worlds(Some(clip), f64::from(frame) / RATE);
        let place = |&joint: &usize| worlds[joint].w_axis.truncate();
        let [hip, knee, ankle] = [3, 4, 5].map(|it| place(&joints[0][it]));
        let leg = hip.distance(knee) + knee.distance(ankle);
        joints.each_ref().map(|side| side.iter().map(|it| up * place(it) / leg).collect())
    };
    (0..(gltf.duration(clip) * RATE) as u32).map(frame).collect()
}

fn assert_plays_on_four_bodies(motion: &[&str], name: &str, names: Names, up: DQuat) {
    let folder = Folder::new();
    let source = limbs(written(&folder, &[&["clip"], motion].concat(), name), names, up);
    let bodies = [
        (character("zombie.glb"), UNREAL),
        (character("bunny.glb"), UNREAL),
        (reference_model("Knight.glb"), KNIGHT),
        (reference_model("humanoid/humanoid.fbx"), MIXAMO),
    ];
    for (body, names) in bodies {
        let args = [&["retarget", text(&body)], motion].concat();
        let result = limbs(written(&folder, &args, name), names, DQuat::IDENTITY);
        for (own, wanted) in result.iter().flatten().zip(source.iter().flatten()) {
            for top in [0, 1, 3, 4] {
                let [own, wanted] = [own, wanted].map(|it| it[top + 1] - it[top]);
                let angle = own.angle_between(wanted).to_degrees();
                assert!(angle < 20.0, "{body:?}: bone {top} is {angle}° off");
            }
        }
        let feet = [(0, 5), (0, 6), (1, 5), (1, 6)];
        let steps = (1..source.len()).flat_map(|frame| feet.map(|foot| (frame, foot)));
        let speed = |of: &[[Vec<DVec3>; 2]], (frame, (side, joint)): (usize, (usize, usize))| {
            (of[frame][side][joint] - of[frame - 1][side][joint]) * RATE
        };
        let planted = Vec::from_iter(steps.filter(|&step| speed(&source, step).length() < 0.1));
        let slide = planted.iter().map(|&step| speed(&result, step).xz().length()).sum::<f64>();
        assert!(planted.len() > 20 && slide < 0.06 * planted.len() as f64, "{body:?}: {slide}");
        let mut toes = Vec::from_iter(result.iter().map(|it| it[0][6].y.min(it[1][6].y)));
        toes.sort_by(f64::total_cmp);
        assert!(toes[0] > -0.02 && toes[toes.len() / 4] < 0.08, "{body:?}: off the floor");
    }
}

#[test_with_models]
fn a_capture_from_video_plays_on_unlike_bodies() {
    let file = reference_model("bvh/jesse_dance.bvh");
    assert_plays_on_four_bodies(&[text(&file)], "jesse_dance", MIXAMO, DQuat::IDENTITY);
}

#[test_with_models]
fn a_capture_with_z_up_plays_on_unlike_bodies() {
    let (file, up) = (reference_model("bvh/dab.bvh"), DQuat::from_rotation_arc(DVec3::Z, DVec3::Y));
    assert_plays_on_four_bodies(&[text(&file)], "dab", MIXAMO, up);
}

#[test_with_models]
fn a_sword_attack_plays_on_unlike_bodies() {
    let file = character("mannequin.glb");
    let motion = [text(&file), "--clip", "Sword_Attack"];
    assert_plays_on_four_bodies(&motion, "Sword_Attack", RIGIFY, DQuat::IDENTITY);
}

#[test_with_models]
fn a_fox_and_a_human_take_no_clips_from_each_other() {
    let (folder, human) = (Folder::new(), character("mannequin.glb"));
    for fox in [character("fox.glb"), reference_model("Fox.glb")] {
        for [to, from] in [[&fox, &human], [&human, &fox]] {
            let error = folder.refusal(&["retarget", text(to), text(from), "-o", "out.glb"], 1);
            assert!(
                ["no humanoid", "DEF-", "--map"].iter().all(|it| error.contains(it)),
                "{error}"
            );
        }
    }
}

#[test_with_models]
fn a_clip_file_that_rests_in_its_pose_leaves_the_figure_standing() {
    let scene = reference_model("../cases/posed-clip-file/scene.toml");
    let tree = Folder::new().inspect_file(text(&scene), 0.0);
    for (joint, height) in [("Hips", 0.99), ("Head", 1.59)] {
        let name = tree.names().into_iter().find(|name| name.ends_with(joint)).unwrap();
        assert!((tree.position(name).y - height).abs() < 0.01, "{}", tree.position(name));
    }
}
