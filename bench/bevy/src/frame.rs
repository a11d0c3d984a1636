//! The whole frame: sample each character's own clip at its own time, propagate, write matrices.
//! Times are nanoseconds a joint.

use bench_crowd::{CLIP_SECONDS, Humanoid, JOINTS};
use bevy_jointwise::ToBevy;
use bevy_math::{Affine3A, Mat4};
use harness::{Row, race, wanted};
use jointwise::{ClipSet, Layer, Poses, Skin};

use crate::assert_same;
use crate::characters::{Characters, FRAME_SECONDS};

/// The core by itself.
pub const CORE_ROW: &str = "frame-bevy";
/// The plugin's crowd in an app, where the matrices are the joints' `GlobalTransform`s.
pub const PLUGIN_ROW: &str = "frame-bevy-plugin";
const CHARACTERS: usize = 2000;

pub fn compare() {
    let (humanoid, mut layers) = (Humanoid::default(), Humanoid::layers(CHARACTERS, 4));
    let mut bevy = Characters::animated_by_bevy(&humanoid, &layers);
    let mut plugin = Characters::animated_by_the_plugin(&humanoid, &layers);
    let clips = ClipSet::new(&humanoid.rig, &humanoid.clips).unwrap();
    let (mut poses, skin) =
        (Poses::new(&humanoid.rig, CHARACTERS), Skin::unbound(&humanoid.joints));
    let mut matrices = vec![[0.0; 12]; CHARACTERS * JOINTS];
    let mut play = |layers: &[Layer], matrices: &mut [[f32; 12]]| {
        poses.run((clips.play(layers), skin.write(matrices))).unwrap();
    };

    let [peer_ns, plugin_ns, core_ns] =
        race([&mut || bevy.app.update(), &mut || plugin.app.update(), &mut || {
            for layer in &mut layers {
                layer.time +=
                    FRAME_SECONDS - if layer.time > CLIP_SECONDS { CLIP_SECONDS } else { 0.0 };
            }
            play(&layers, &mut matrices);
        }]);

    // Each has played its own number of frames, so the core is checked against each at its times.
    for crowd in [&bevy, &plugin] {
        layers.iter_mut().enumerate().for_each(|(index, layer)| layer.time = crowd.time(index));
        play(&layers, &mut matrices);
        let worlds = (0..CHARACTERS).flat_map(|character| crowd.worlds(character));
        worlds.zip(&matrices).for_each(|(world, rows)| assert_same(world, from_rows(rows)));
        let exact = humanoid.exact_worlds(layers[0]);
        crowd.worlds(0).zip(exact).for_each(|(world, exact)| assert_same(world, exact.to_bevy()));
    }
    let joints = (CHARACTERS * JOINTS) as f64;
    for (row, ours_ns) in [(CORE_ROW, core_ns), (PLUGIN_ROW, plugin_ns)] {
        if wanted(row) {
            Row::report(
                row,
                "bevy_animation and bevy_transform",
                peer_ns / joints,
                ours_ns / joints,
            );
        }
    }
}

fn from_rows(rows: &[f32; 12]) -> Affine3A {
    Affine3A::from_mat4(
        Mat4::from_cols_slice(&[&rows[..], &[0.0, 0.0, 0.0, 1.0]].concat()).transpose(),
    )
}
