//! Seeded scenes with shear, mirrors, keys and changes of parent, baked and read back.

use std::fmt::Write;

use jointwise::glam::{DMat4, Mat4};
use jointwise_assets::Model;
use jointwise_cli::file::SceneFile;
use jointwise_cli::player::Player;
use jointwise_cli::scene::Files;
use jointwise_testkit::{Gltf, Random};

use crate::support::{baked, difference, puppet};

const SECONDS: f64 = 1.5;

fn parts(random: &mut Random, signs: [f32; 3]) -> [String; 3] {
    let scale = match random.below(4) {
        0 => [1.0; 3],
        1 => [random.range(0.5, 2.0), 1.0, 1.0],
        _ => random.vector(0.5, 2.0).to_array(),
    };
    [
        format!("location = {:?}", random.vector(-2.0, 2.0).to_array()),
        format!("rotation = {{ euler = {:?} }}", random.vector(-90.0, 90.0).to_array()),
        format!("scale = {:?}", [0, 1, 2].map(|axis| scale[axis] * signs[axis])),
    ]
}

/// Every track is one straight segment, and no event moves anything, so motion is smooth but for
/// its kinks at events. Parents come earlier in `names`, so there is no cycle.
fn scene(seed: u64, fps: usize) -> String {
    let random = &mut Random::new(seed);
    let mut text = format!("duration = {SECONDS}\nfps = {fps}\n");
    let names = ["a", "b", "p", "hips", "arm", "hand", "c", "d", "e"];
    for (index, name) in names.into_iter().enumerate() {
        if !["hips", "arm", "hand"].contains(&name) {
            let signs = [(); 3].map(|()| if random.chance(0.2) { -1.0 } else { 1.0 });
            let table = if name == "p" {
                "[[model]]\nfile = 'puppet.glb'\nclip = 'Lift'"
            } else {
                "[[node]]"
            };
            writeln!(text, "{table}\nname = '{name}'\n{}", parts(random, signs).join("\n"))
                .unwrap();
            if index > 0 && random.chance(0.7) {
                writeln!(text, "parent = '{}'", names[random.below(index)]).unwrap();
            }
            for (from, to) in parts(random, signs).iter().zip(parts(random, signs)) {
                if random.chance(0.5) {
                    let key = format!("[[key]]\nnode = '{name}'");
                    writeln!(text, "{key}\n{from}\n{key}\ntime = {SECONDS}\n{to}").unwrap();
                }
            }
        }
        for _ in 0..random.below(3).min(index) {
            let time = [0.0, 0.1, 0.7, random.range(0.0, 1.5)][random.below(4)];
            let op = match random.chance(0.75) {
                true => format!("op = 'parent'\nparent = '{}'", names[random.below(index)]),
                false => "op = 'unparent'".into(),
            };
            writeln!(text, "[[event]]\ntime = {time}\nnode = '{name}'\n{op}").unwrap();
        }
    }
    text
}

fn player(scene: &str) -> Player {
    let model = Model::from_bytes("puppet.glb", puppet()).unwrap();
    Player::new(&SceneFile::parse(scene).unwrap(), &mut Files::in_memory([("puppet.glb", model)]))
        .unwrap()
}

fn bake(scene: &str) -> Vec<u8> {
    jointwise_cli::bake::bake(&mut player(scene), drop).unwrap().gltf.to_bytes().unwrap()
}

/// The worst difference between the scene and its bake at the rising `times`.
fn worst_error(scene: &str, gltf: &Gltf, times: impl Iterator<Item = f64>) -> f64 {
    let (mut player, mut worst) = (player(scene), 0.0f64);
    let nodes: Vec<_> =
        player.scene.nodes().map(|node| (node, gltf.node(player.scene.label(node)))).collect();
    for time in times {
        player.seek(time).unwrap();
        let worlds = gltf.worlds(Some(0), time);
        for &(node, index) in &nodes {
            let truth: DMat4 = Mat4::from(player.scene.world(node).unwrap()).as_dmat4();
            worst = worst.max(difference(worlds[index], truth));
        }
    }
    worst
}

#[test]
fn bakes_are_exact_at_frames_and_close_between_them() {
    for seed in 0..40 {
        let scene = scene(seed, 30);
        let bytes = bake(&scene);
        std::fs::write(baked(&format!("random-{}", seed % 8)), &bytes).unwrap();
        let gltf = Gltf::from_bytes(&bytes);
        let at_frames = worst_error(&scene, &gltf, (0..=45).map(|frame| f64::from(frame) / 30.0));
        assert!(at_frames < 1e-4, "seed {seed} is off by {at_frames} at a frame");
        // Halfway between all keys, which takes in the instant of each hand-over.
        let keys = gltf.key_times(0);
        let between =
            worst_error(&scene, &gltf, keys.windows(2).map(|pair| pair[0].midpoint(pair[1])));
        assert!(between < 1e-2, "seed {seed} is off by {between} between frames");
    }
}

/// A factor that swaps or swings would leave an error that shrinks only as the step does.
#[test]
fn the_error_between_frames_falls_with_the_square_of_the_step() {
    for seed in 100..116 {
        let [coarse, fine] = [20, 80].map(|fps| {
            let scene = scene(seed, fps);
            let times = (0..fps * 3 / 2).map(|frame| (frame as f64 + 0.5) / fps as f64);
            worst_error(&scene, &Gltf::from_bytes(&bake(&scene)), times)
        });
        assert!(fine < coarse / 8.0 + 5e-5, "seed {seed}: {coarse} at 20 fps, {fine} at 80");
    }
}
