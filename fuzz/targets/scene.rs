#![no_main]

use jointwise_assets::Model;
use jointwise_scene::{Scene, SceneOptions};

/// Scenes with more node-frames are lawful but slow, so they are only set up.
const QUICK: f64 = 20_000.0;

const FIGURE: &[u8] = include_bytes!("../../examples/models/figure.glb");
const HERO: &[u8] = include_bytes!("../../examples/hero.character.toml");

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| play_scene(bytes));
libfuzzer_sys::fuzz_mutator!(|bytes: &mut [u8], size: usize, limit: usize, seed: u32| {
    jointwise_fuzz::mutate(bytes, size, limit, seed)
});

/// Seeks and bakes a scene, whose only models can be the example figure and its character.
fn play_scene(bytes: &[u8]) {
    if has_large_count(&String::from_utf8_lossy(bytes)) {
        return;
    }
    let options = SceneOptions::new().resolver(|path| match path {
        "models/figure.glb" | "puppet.glb" => Ok(FIGURE.to_vec()),
        "hero.character.toml" => Ok(HERO.to_vec()),
        _ => Err(std::io::ErrorKind::NotFound.into()),
    });
    let Ok(mut scene) = Scene::from_bytes("scene.toml", bytes, &options) else { return };
    // Physics steps by the second, whatever the frame rate.
    let steps = (scene.duration() + 1.0 / scene.fps()) * scene.fps().max(60.0);
    if steps * (scene.node_names().len() + 20) as f64 > QUICK {
        return;
    }
    for share in [0.7, 0.2] {
        _ = scene.seek(share * scene.duration()).and_then(|()| scene.inspect());
    }
    if let Ok(baked) = scene.bake().and_then(|bake| bake.to_bytes()) {
        Model::from_bytes("baked.glb", baked).expect("what was baked reads back");
    }
}

/// A large crowd is lawful, but slow even to set up.
fn has_large_count(text: &str) -> bool {
    text.split("count").skip(1).any(|rest| {
        let mut words =
            rest.split([' ', '=', ',', '}', '\n', '\r']).filter(|word| !word.is_empty());
        let count = words.next().and_then(|word| word.replace('_', "").parse::<f64>().ok());
        count.is_some_and(|count| count > 30.0)
    })
}
