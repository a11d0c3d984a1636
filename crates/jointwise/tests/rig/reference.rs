//! Random rigs, and what their world matrices should be.

use jointwise::glam::{Affine3A, DAffine3, Vec3};
use jointwise::{NodeId, Poses, Rig, Transform};
use jointwise_testkit::Random;

pub use crate::levels::on_every_level;

/// One lane, part of a block, and whole blocks with a remainder at every width.
pub const CROWD_SIZES: [usize; 4] = [1, 3, 16, 37];

/// Stretched, and sometimes mirrored.
pub fn random_basis(random: &mut Random) -> Transform {
    let mirror = if random.chance(0.2) { Vec3::new(1.0, -1.0, 1.0) } else { Vec3::ONE };
    Transform {
        location: random.vector(-2.0, 2.0),
        rotation: random.rotation(),
        scale: random.vector(0.7, 1.4) * mirror,
    }
}

/// With shear.
pub fn random_affine(random: &mut Random) -> Affine3A {
    random_basis(random).to_affine() * random_basis(random).to_affine()
}

/// Some nodes have a parent inverse, and some a parent that was added after them.
pub fn random_rig(random: &mut Random, count: usize) -> (Rig, Vec<NodeId>) {
    let (mut rig, mut nodes) = (Rig::new(), Vec::new());
    for index in 0..count {
        let parent = (index > 0 && random.chance(0.9)).then(|| nodes[random.below(index)]);
        nodes.push(rig.add(&format!("n{index}"), parent, random_basis(random)).unwrap());
    }
    for &node in &nodes {
        if random.chance(0.1) {
            // A cycle is refused, and then the node stays where it is.
            let _ = rig.set_parent(node, Some(nodes[random.below(count)]));
        }
        if random.chance(0.3) {
            rig.set_parent_inverse(node, random_affine(random)).unwrap();
        }
    }
    (rig, nodes)
}

pub fn random_crowd(random: &mut Random, rig: &Rig, count: usize) -> Poses {
    let mut poses = Poses::new(rig, count);
    for instance in 0..count {
        poses.set_root(instance, random_affine(random)).unwrap();
        for node in rig.nodes() {
            poses.set_basis(instance, node, random_basis(random)).unwrap();
        }
    }
    poses
}

/// The product up the tree in f64, from nothing but the stored bases, inverses and root.
pub fn true_world(poses: &Poses, instance: usize, node: NodeId) -> DAffine3 {
    let (mut world, mut next) = (DAffine3::IDENTITY, Some(node));
    while let Some(node) = next {
        let Transform { location, rotation, scale } = poses.basis(instance, node).unwrap();
        let basis = DAffine3::from_scale_rotation_translation(
            scale.as_dvec3(),
            rotation.as_dquat(),
            location.as_dvec3(),
        );
        world = poses.parent_inverse(instance, node).unwrap().as_daffine3() * basis * world;
        next = poses.rig().parent(node).unwrap();
    }
    poses.root(instance).unwrap().as_daffine3() * world
}

/// Within `tolerance` of the largest entry, or of 1.
#[track_caller]
pub fn assert_near(found: Affine3A, expected: DAffine3, tolerance: f64) {
    let largest = expected.to_cols_array().into_iter().fold(1.0, |most, it| it.abs().max(most));
    assert!(
        found.as_daffine3().abs_diff_eq(expected, tolerance * largest),
        "{found} is not {expected}"
    );
}

#[track_caller]
pub fn assert_worlds_are_true(poses: &mut Poses) {
    for node in poses.rig().nodes().collect::<Vec<_>>() {
        for instance in 0..poses.len() {
            assert_near(
                poses.world(instance, node).unwrap(),
                true_world(poses, instance, node),
                1e-5,
            );
        }
    }
}

/// Everything that a caller can read of one instance.
pub fn state(
    poses: &mut Poses,
    instance: usize,
) -> Vec<(NodeId, Option<NodeId>, Transform, Affine3A, Affine3A)> {
    let nodes: Vec<NodeId> = poses.rig().nodes().collect();
    let read = |node| {
        let (parent, basis) =
            (poses.rig().parent(node).unwrap(), poses.basis(instance, node).unwrap());
        (
            node,
            parent,
            basis,
            poses.parent_inverse(instance, node).unwrap(),
            poses.world(instance, node).unwrap(),
        )
    };
    nodes.into_iter().map(read).collect()
}
