//! The peer: the hierarchy as a plain glam loop.

use std::hint::black_box;

use bench_crowd::{Humanoid, JOINTS};
use jointwise::Layer;
use jointwise::glam::{Affine3A, Mat3A, Quat, Vec3A};

/// Padded, so that glam loads each part as one vector.
#[derive(Clone, Copy)]
struct Basis {
    rotation: Quat,
    location: Vec3A,
    scale: Vec3A,
}

pub struct PlainCrowd {
    /// A root's is out of range. The array has a fixed length, so that is the only bounds check.
    parents: [usize; JOINTS],
    bases: Vec<[Basis; JOINTS]>,
    pub worlds: Vec<[Affine3A; JOINTS]>,
}

impl PlainCrowd {
    pub fn new(humanoid: &Humanoid, layers: &[Layer]) -> Self {
        let pose = |&layer| {
            let bases = humanoid.exact_bases(layer);
            std::array::from_fn(|joint| Basis {
                rotation: bases[joint].rotation,
                location: bases[joint].location.into(),
                scale: bases[joint].scale.into(),
            })
        };
        Self {
            parents: std::array::from_fn(|joint| humanoid.parents[joint].unwrap_or(JOINTS)),
            bases: layers.iter().map(pose).collect(),
            worlds: vec![[Affine3A::IDENTITY; JOINTS]; layers.len()],
        }
    }

    pub fn propagate(&mut self) {
        self.propagate_with(|_, basis| basis);
    }

    pub fn propagate_with_inverses(&mut self, inverses: &[Affine3A; JOINTS]) {
        self.propagate_with(|joint, basis| inverses[joint] * basis);
    }

    #[inline(always)]
    fn propagate_with(&mut self, local: impl Fn(usize, Affine3A) -> Affine3A) {
        for (bases, worlds) in self.bases.iter().zip(&mut self.worlds) {
            for (joint, Basis { rotation, location, scale }) in bases.iter().enumerate() {
                let turn = Mat3A::from_quat(*rotation);
                let matrix3 = Mat3A::from_cols(
                    turn.x_axis * scale.x,
                    turn.y_axis * scale.y,
                    turn.z_axis * scale.z,
                );
                let local = local(joint, Affine3A { matrix3, translation: *location });
                worlds[joint] =
                    worlds.get(self.parents[joint]).map_or(local, |parent| *parent * local);
            }
        }
        black_box(&mut self.worlds);
    }
}

#[track_caller]
pub fn assert_same(ours: Affine3A, theirs: Affine3A) {
    assert!(ours.abs_diff_eq(theirs, 2e-5), "{ours} is not {theirs}");
}
