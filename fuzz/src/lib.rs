//! What the fuzz targets do with an input. An error is a fine outcome; a panic, a hang, runaway
//! memory or a written file that does not read back is not.

mod mutate;

use jointwise::{ClipSet, Layer, Poses};
use jointwise_assets::{Error, GltfBuilder, Model, Playing};

pub use mutate::mutate;

/// Poses and decodes a model if it has opened, then merges two copies and reads them back.
pub fn use_model(opened: Result<Model, Error>) {
    let Ok(model) = opened.map_err(|error| error.to_string()) else { return };
    _ = model.meshes_at_rest();
    _ = model.describe();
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
