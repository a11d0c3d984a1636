//! From bases to world matrices, with every joint out of date.

use bench_crowd::{Humanoid, JOINTS};
use harness::{Row, race};
use jointwise::glam::{Affine3A, Quat};
use jointwise::rig::place;
use jointwise::{ClipSet, Layer, Poses, Rig};
use jointwise_testkit::Random;

use crate::CHARACTERS;
use crate::plain::{PlainCrowd, assert_same};

pub fn crowd(humanoid: &Humanoid) {
    let mut random = Random::new(2);
    let inverses = [(); JOINTS].map(|()| {
        let turn = Quat::from_scaled_axis(random.vector(-0.3, 0.3));
        Affine3A::from_scale_rotation_translation(
            random.vector(0.95, 1.05),
            turn,
            random.vector(-0.1, 0.1),
        )
    });
    let mut rig = humanoid.rig.clone();
    for (&joint, &inverse) in humanoid.joints.iter().zip(&inverses) {
        rig.set_parent_inverse(joint, inverse).unwrap();
    }
    let layers = Humanoid::layers(CHARACTERS, 3);
    compare("hierarchy", humanoid, &rig, &layers, |plain| plain.propagate_with_inverses(&inverses));
}

pub fn lone_character(humanoid: &Humanoid) {
    compare(
        "lone-character",
        humanoid,
        &humanoid.rig,
        &Humanoid::layers(1, 3),
        PlainCrowd::propagate,
    );
}

fn compare(
    name: &str,
    humanoid: &Humanoid,
    rig: &Rig,
    layers: &[Layer],
    peer: impl Fn(&mut PlainCrowd),
) {
    let mut plain = PlainCrowd::new(humanoid, layers);
    let mut poses = Poses::new(rig, layers.len());
    poses.set_parallel(false);
    poses.run(ClipSet::new(rig, &humanoid.clips).unwrap().play(layers)).unwrap();
    let roots = vec![Affine3A::IDENTITY; layers.len()];

    let [peer_ns, ours_ns] = race([&mut || peer(&mut plain), &mut || {
        // Placing each character puts all of its joints out of date.
        poses.run(place(&roots)).unwrap();
        poses.update();
    }]);

    for (instance, worlds) in plain.worlds.iter().enumerate() {
        for (&joint, &world) in humanoid.joints.iter().zip(worlds) {
            assert_same(poses.world(instance, joint).unwrap(), world);
        }
    }
    let joints = (layers.len() * JOINTS) as f64;
    Row::report(name, "glam Affine3A loop", peer_ns / joints, ours_ns / joints);
}
