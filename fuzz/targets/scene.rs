#![no_main]

use std::sync::LazyLock;

use jointwise_assets::{Model, decode_text};
use jointwise_cli::{bake, file::SceneFile, player::Player, scene::Files};

/// Scenes with more node-frames are lawful but slow, so they are only set up.
const QUICK: usize = 20_000;

static FIGURE: LazyLock<Model> = LazyLock::new(|| {
    let bytes = include_bytes!("../../examples/models/figure.glb");
    Model::from_bytes("figure.glb", bytes).expect("the example character")
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| play_scene(bytes));
libfuzzer_sys::fuzz_mutator!(|bytes: &mut [u8], size: usize, limit: usize, seed: u32| {
    jointwise_fuzz::mutate(bytes, size, limit, seed)
});

/// Plays and bakes a scene, whose only model can be the example character.
fn play_scene(bytes: &[u8]) {
    let Ok(text) = decode_text(bytes.to_vec()) else { return };
    let Ok(file) = SceneFile::parse(&text) else { return };
    if file.model.iter().any(|model| model.count.is_some_and(|count| count.0 > 30)) {
        return;
    }
    let mut files =
        Files::in_memory(["models/figure.glb", "puppet.glb"].map(|name| (name, FIGURE.clone())));
    let Ok(mut player) = Player::new(&file, &mut files) else { return };
    // Physics steps by the second, whatever the frame rate.
    let steps = |frames: usize| (frames as f64 * (60.0 / player.fps()).max(1.0)) as usize;
    if !player
        .frames()
        .is_ok_and(|frames| steps(frames).saturating_mul(player.scene.node_count() + 20) <= QUICK)
    {
        return;
    }
    if let Ok(Ok(baked)) = bake::bake(&mut player, |_| {}).map(|baked| baked.gltf.to_bytes()) {
        Model::from_bytes("baked.glb", baked).expect("what was baked reads back");
    }
}
