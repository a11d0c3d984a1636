//! The whole frame: sample each character's own clip at its own time, propagate, write matrices.

use bench_crowd::{CLIP_SECONDS, Humanoid, JOINTS};
use harness::{Row, race};
use jointwise::glam::{Affine3A, Mat4};
use jointwise::{ClipSet, Poses, Skin};

use crate::CHARACTERS;
use crate::plain::{PlainCrowd, assert_same};

pub fn world_matrices(humanoid: &Humanoid) {
    compare("frame", humanoid, &Skin::unbound(&humanoid.joints), &[Affine3A::IDENTITY; JOINTS]);
}

pub fn skinning_matrices(humanoid: &Humanoid) {
    let inverse_binds = humanoid.inverse_binds();
    let skin = Skin::new(&humanoid.joints, &inverse_binds).unwrap();
    compare("frame-skinned", humanoid, &skin, &inverse_binds);
}

fn compare(name: &str, humanoid: &Humanoid, skin: &Skin, inverse_binds: &[Affine3A]) {
    let mut layers = Humanoid::layers(CHARACTERS, 4);
    let mut plain = PlainCrowd::new(humanoid, &layers);
    let clips = ClipSet::new(&humanoid.rig, &humanoid.clips).unwrap();
    let mut poses = Poses::new(&humanoid.rig, CHARACTERS);
    poses.set_parallel(false);
    let mut matrices = vec![[0.0; 12]; CHARACTERS * JOINTS];

    let [peer_ns, ours_ns] = race([&mut || plain.propagate(), &mut || {
        for layer in &mut layers {
            layer.time += 1.0 / 60.0 - if layer.time > CLIP_SECONDS { CLIP_SECONDS } else { 0.0 };
        }
        poses.run((clips.play(&layers), skin.write(&mut matrices))).unwrap();
    }]);

    for (&layer, matrices) in layers.iter().zip(matrices.chunks(JOINTS)) {
        for (joint, world) in humanoid.exact_worlds(layer).into_iter().enumerate() {
            let rows = [&matrices[joint][..], &[0.0, 0.0, 0.0, 1.0]].concat();
            let written = Affine3A::from_mat4(Mat4::from_cols_slice(&rows).transpose());
            assert_same(written, world * inverse_binds[joint]);
        }
    }
    let joints = (CHARACTERS * JOINTS) as f64;
    Row::report(name, "glam, the hierarchy alone", peer_ns / joints, ours_ns / joints);
}
