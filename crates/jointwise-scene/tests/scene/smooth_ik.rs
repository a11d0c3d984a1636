//! IK in a scene goes on from frame to frame, and plans its way round limits.

use jointwise::glam::{DMat4, Mat4};
use jointwise_scene::Scene;
use jointwise_testkit::{Gltf, Random, reference_model, test_with_models};

use crate::support::open;

/// A chain of hinges `j0`, `j1`..., and a twin `t0`, `t1`... whose legal motion carries the target.
fn twins(seed: u64, bones: usize, solver: &str) -> Scene {
    let (mut random, mut text) = (Random::new(seed), "duration = 4\n".to_owned());
    for joint in 0..=bones {
        let length = random.range(0.2, 0.5);
        for chain in ["j", "t"] {
            text += &format!("[[node]]\nname = '{chain}{joint}'\n");
            if joint > 0 {
                text += &format!("parent = '{chain}{}'\nlocation = [0, {length}, 0]\n", joint - 1);
            }
        }
    }
    for joint in 0..bones {
        let axis = ["[1, 0, 0]", "[0, 1, 0]", "[0, 0, 1]"][random.below(3)];
        let (min, max) = (random.range(-110.0, -20.0), random.range(40.0, 110.0));
        text += &format!("[[limit]]\nnode = 'j{joint}'\n");
        text += &format!("hinge = {{ axis = {axis}, min = {min}, max = {max} }}\n");
        for time in [0, 2, 4] {
            let angle = random.range(min, max) * 0.8;
            text += &format!("[[key]]\nnode = 't{joint}'\ntime = {time}\n");
            text += &format!("rotation = {{ axis = {axis}, angle = {angle} }}\n");
            text += "interpolation = 'smooth'\n";
        }
    }
    let goal = format!("tip = 'j{bones}'\ntarget = 't{bones}'");
    text += &format!("[[ik]]\nsolver = '{solver}'\nroot = 'j0'\n");
    text += &match solver {
        "full_body" => format!("travel = 0\n[[ik.goals]]\n{goal}"),
        _ => goal,
    };
    open(&text).unwrap()
}

/// The baked motion, with the most degrees that a node turns in a frame.
fn baked(scene: &Scene) -> (Gltf, f64) {
    let gltf = Gltf::from_bytes(&scene.bake().unwrap().to_bytes().unwrap());
    let frames = Vec::from_iter(gltf.key_times(0).iter().map(|&time| gltf.locals(Some(0), time)));
    let rotation = |local: &DMat4| local.to_scale_rotation_translation().1;
    let pairs = frames.windows(2).flat_map(|pair| pair[0].iter().zip(&pair[1]));
    let fastest = pairs.map(|(a, b)| rotation(a).angle_between(rotation(b))).fold(0.0, f64::max);
    (gltf, fastest.to_degrees())
}

fn assert_follows(scene: &Scene, bones: usize, case: &str) {
    let (gltf, fastest) = baked(scene);
    assert!(fastest < 15.0, "{case}: {fastest}");
    let [tip, target] = ["j", "t"].map(|chain| gltf.node(&format!("{chain}{bones}")));
    for frame in 0..=240 {
        let worlds = gltf.worlds(Some(0), f64::from(frame) / 60.0);
        let miss = worlds[tip].w_axis.distance(worlds[target].w_axis);
        assert!(miss < 5e-3, "{case}, frame {frame}: {miss}");
    }
}

#[test]
fn every_solver_follows_a_twin_without_a_jump() {
    for seed in 0..50 {
        let solver = ["two_bone", "dls", "fabrik", "ccd", "full_body"][seed as usize % 5];
        let bones = if solver == "two_bone" { 2 } else { 3 + seed as usize % 4 };
        assert_follows(&twins(seed, bones, solver), bones, &format!("{solver} {seed}"));
    }
}

#[test]
fn a_seek_in_any_order_shows_the_baked_frame() {
    for seed in 0..12 {
        let mut scene = twins(seed, 4, "dls");
        let (gltf, _) = baked(&scene);
        for frame in [200, 0, 77, 78, 240, 130] {
            let time = f64::from(frame) / 60.0;
            scene.seek(time - 0.004).unwrap();
            scene.seek(time).unwrap();
            let tips = (gltf.worlds(Some(0), time), scene.worlds().unwrap());
            for (name, world) in scene.node_names().iter().zip(tips.1) {
                let world = Mat4::from(world).as_dmat4();
                assert!(tips.0[gltf.node(name)].abs_diff_eq(world, 1e-4), "{seed} {name} {frame}");
            }
        }
    }
}

#[test]
fn a_time_that_no_bake_could_reach_is_solved_by_itself() {
    twins(1, 4, "dls").seek(1e9).unwrap();
}

#[test_with_models]
fn the_reported_cases_come_right() {
    let case = |name| Scene::open(reference_model(&format!("../cases/{name}/scene.toml"))).unwrap();
    for (name, bones) in [("dls-jump", 7), ("fabrik-jump", 5), ("full-body-miss", 7)] {
        assert_follows(&case(name), bones, name);
    }
    assert!(baked(&case("look-behind")).1 < 15.0);
    let (leg, _) = baked(&case("vrm0-faces-back"));
    assert!((leg.worlds(Some(0), 0.0)[leg.node("Knee")].w_axis.z + 0.265).abs() < 1e-3);
}
