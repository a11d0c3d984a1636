//! Rigs to solve, and an independent look at the result.

use jointwise::glam::{DAffine3, Quat, Vec3};
use jointwise::{Limit, NodeId, Poses, Rig, SimdLevel, Transform};

/// Leaves a remainder on every level.
pub const CROWD: usize = 37;

pub fn on_every_level(mut test: impl FnMut()) {
    SimdLevel::available().for_each(|level| level.scope(&mut test));
}

/// A chain under one ancestor.
#[derive(Clone)]
pub struct Arm {
    pub rig: Rig,
    pub base: NodeId,
    /// From the root to the tip.
    pub joints: Vec<NodeId>,
}

impl Arm {
    pub fn new(base: Transform, rests: &[Transform]) -> Self {
        let mut rig = Rig::new();
        let base = rig.add("base", None, base).unwrap();
        let mut joints: Vec<NodeId> = Vec::new();
        for (index, &rest) in rests.iter().enumerate() {
            let parent = joints.last().copied().unwrap_or(base);
            joints.push(rig.add(&format!("joint{index}"), Some(parent), rest).unwrap());
        }
        Self { rig, base, joints }
    }

    /// Bones along x, each joint after the root bent about z by `bend`.
    pub fn bent(base: Transform, lengths: &[f32], bend: f32) -> Self {
        let bone = |length: &f32| at(Vec3::X * *length, Quat::from_rotation_z(bend));
        let rests: Vec<_> =
            [Transform::IDENTITY].into_iter().chain(lengths.iter().map(bone)).collect();
        Self::new(base, &rests)
    }

    pub fn straight(lengths: &[f32]) -> Self {
        Self::bent(Transform::IDENTITY, lengths, 0.0)
    }

    pub fn root(&self) -> NodeId {
        self.joints[0]
    }

    pub fn tip(&self) -> NodeId {
        *self.joints.last().unwrap()
    }

    pub fn rotations(&self, poses: &Poses, instance: usize) -> Vec<Quat> {
        self.joints.iter().map(|&joint| poses.basis(instance, joint).unwrap().rotation).collect()
    }
}

pub fn at(location: Vec3, rotation: Quat) -> Transform {
    Transform { location, rotation, scale: Vec3::ONE }
}

pub fn scaled(scale: Vec3) -> Transform {
    Transform { scale, ..Transform::IDENTITY }
}

/// The world matrix, from the bases alone.
pub fn world(poses: &Poses, instance: usize, node: NodeId) -> DAffine3 {
    let (mut product, mut next) = (DAffine3::IDENTITY, Some(node));
    while let Some(node) = next {
        let Transform { location, rotation, scale } = poses.basis(instance, node).unwrap();
        let (scale, rotation) = (scale.as_dvec3(), rotation.as_dquat().normalize());
        let basis = DAffine3::from_scale_rotation_translation(scale, rotation, location.as_dvec3());
        product = poses.parent_inverse(instance, node).unwrap().as_daffine3() * basis * product;
        next = poses.rig().parent(node).unwrap();
    }
    poses.root(instance).unwrap().as_daffine3() * product
}

pub fn position(poses: &Poses, instance: usize, node: NodeId) -> Vec3 {
    world(poses, instance, node).translation.as_vec3()
}

/// Of a node that is not sheared or mirrored.
pub fn world_rotation(poses: &Poses, instance: usize, node: NodeId) -> Quat {
    world(poses, instance, node).to_scale_rotation_translation().1.as_quat()
}

/// Unlike `Quat::angle_between`, it resolves small angles.
pub fn angle_between(a: Quat, b: Quat) -> f32 {
    let turn = a.as_dquat().conjugate() * b.as_dquat();
    (2.0 * turn.xyz().length().atan2(turn.w.abs())) as f32
}

pub fn largest_turn(a: &[Quat], b: &[Quat]) -> f32 {
    a.iter().zip(b).map(|(&a, &b)| angle_between(a, b)).fold(0.0, f32::max)
}

/// By how many radians `node` is outside `limit`.
pub fn excess(poses: &Poses, instance: usize, node: NodeId, limit: Limit) -> f32 {
    let rest = poses.rig().rest(node).unwrap().rotation;
    let turn = (rest.conjugate() * poses.basis(instance, node).unwrap().rotation).as_dquat();
    let axis = limit.axis().as_dvec3();
    let swung = turn * axis;
    let swing = swung.cross(axis).length().atan2(swung.dot(axis)) as f32;
    let twist = (2.0 * turn.xyz().dot(axis).atan2(turn.w)) as f32;
    let (most, [min, max]) = match limit {
        Limit::Hinge { min, max, .. } => (0.0, [min, max]),
        Limit::Cone { swing, twist, .. } => (swing, twist),
        _ => unreachable!("there are two kinds of limit"),
    };
    let outside = |turns: i8| {
        let angle = twist + f32::from(turns) * std::f32::consts::TAU;
        (min - angle).max(angle - max)
    };
    (-2..=2).map(outside).fold(f32::MAX, f32::min).max(swing - most)
}

/// Only rotations differ from the rest pose, and they are of unit length.
pub fn assert_only_turned(poses: &Poses, instance: usize) {
    for node in poses.rig().nodes() {
        let (basis, rest) = (poses.basis(instance, node).unwrap(), poses.rig().rest(node).unwrap());
        assert_eq!((basis.location, basis.scale), (rest.location, rest.scale));
        assert!((basis.rotation.length() - 1.0).abs() < 1e-5, "{basis:?}");
    }
}

pub fn hinge(axis: Vec3, min: f32, max: f32) -> Limit {
    Limit::hinge(axis, min.to_radians(), max.to_radians()).unwrap()
}

pub fn cone(axis: Vec3, swing: f32, twist: f32) -> Limit {
    Limit::cone(axis, swing.to_radians(), [-twist.to_radians(), twist.to_radians()]).unwrap()
}
