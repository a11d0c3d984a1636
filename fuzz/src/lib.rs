//! What the fuzz targets do with an input. An error is a fine outcome; a panic, a hang, runaway
//! memory or a written file that does not read back is not.

mod mutate;

use std::sync::LazyLock;

use jointwise::{ClipSet, Layer, Poses};
use jointwise_assets::{Error, GltfBuilder, Model, Playing, decode_text};
use jointwise_cli::{bake, file::SceneFile, player::Player, scene::Files};

pub use mutate::mutate;

/// Scenes with more node-frames are lawful but slow, so they are only set up.
const QUICK: usize = 20_000;

static FIGURE: LazyLock<Model> = LazyLock::new(|| {
    let bytes = include_bytes!("../../examples/models/figure.glb");
    Model::from_bytes("figure.glb", bytes).expect("the example character")
});

/// Opens, poses and decodes a model, then merges two copies and reads them back.
pub fn use_model(name: &str, bytes: &[u8]) {
    let Ok(model) = Model::from_bytes(name, bytes).map_err(|error| error.to_string()) else {
        return;
    };
    _ = model.meshes_at_rest();
    if let Ok(clips) = ClipSet::new(model.rig(), model.clips()) {
        let mut poses = Poses::new(model.rig(), 1);
        (0..model.clips().len().min(4))
            .for_each(|clip| _ = poses.run(clips.play(&[Layer::new(clip, 0.3)])));
    }
    if let Ok(merged) = merge_twice(&model) {
        let again = Model::from_bytes("merged.glb", merged).expect("what was written reads back");
        assert!(again.rig().len() >= 2 * model.rig().len());
    }
}

fn merge_twice(model: &Model) -> Result<Vec<u8>, Error> {
    let mut builder = GltfBuilder::new();
    let (animation, times) = (builder.add_animation("bake"), builder.add_times(vec![0.0, 1.0])?);
    let clips = Vec::from_iter(0..model.clips().len());
    for _ in 0..2 {
        let placement = builder.add_model(model, None)?;
        builder.keep_clips(&placement, &clips)?;
        let playing =
            |key| clips.iter().map(|&clip| Playing::new(clip, key as f32 * 0.3)).collect();
        builder.carry_channels(animation, &placement, times, playing)?;
    }
    builder.to_bytes()
}

/// Plays and bakes a scene, whose only model can be the example character.
pub fn play_scene(bytes: &[u8]) {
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
