//! Rigs to solve, and an independent look at the result.

use jointwise::glam::{DAffine3, Quat, Vec3};
use jointwise::ik::{Chain, Report, TwoBone};
use jointwise::{Goal, Limit, NodeId, Poses, Rig, Transform};
use jointwise_testkit::Random;

pub use crate::levels::on_every_level;

/// Leaves a remainder on every level.
pub const CROWD: usize = 37;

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
    let (most, [min, max]) = ranges(limit);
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

/// The solvers that put one tip at a point.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    TwoBone,
    Dls,
    Fabrik,
    Ccd,
}

pub enum Solver {
    Limb(TwoBone),
    Chain(Chain),
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::TwoBone, Self::Dls, Self::Fabrik, Self::Ccd];

    pub fn solver(self, arm: &Arm, limits: &[(NodeId, Limit)]) -> Solver {
        let (rig, root, tip) = (&arm.rig, arm.root(), arm.tip());
        let chain = match self {
            Self::TwoBone => {
                return Solver::Limb(
                    TwoBone::new(rig, root, tip).unwrap().with_limits(limits).unwrap(),
                );
            }
            Self::Dls => Chain::dls(rig, root, tip),
            Self::Fabrik => Chain::fabrik(rig, root, tip),
            Self::Ccd => Chain::ccd(rig, root, tip),
        };
        Solver::Chain(chain.unwrap().with_limits(limits).unwrap())
    }

    /// Each solver with two bones, and each that can with five. All are 2 long.
    pub fn with_bones() -> impl Iterator<Item = (Self, &'static [f32])> {
        let long = Self::ALL[1..].iter().map(|&kind| (kind, &[0.5, 0.4, 0.4, 0.4, 0.3][..]));
        Self::ALL.into_iter().map(|kind| (kind, &[1.0, 1.0][..])).chain(long)
    }
}

impl Solver {
    pub fn run(&self, poses: &mut Poses, goals: &[Goal]) -> Vec<Report> {
        let mut reports = vec![Report::default(); goals.len()];
        match self {
            Self::Limb(limb) => poses.run(limb.solve(goals, &mut reports)).unwrap(),
            Self::Chain(chain) => poses.run(chain.solve(goals, &mut reports)).unwrap(),
        }
        reports
    }

    /// One character for each goal, from rest.
    pub fn solve(&self, arm: &Arm, goals: &[Goal]) -> (Poses, Vec<Report>) {
        let mut poses = Poses::new(&arm.rig, goals.len());
        let reports = self.run(&mut poses, goals);
        (poses, reports)
    }
}

/// Turns each joint of `instance` to anywhere within `share` of its limit, about the middle.
pub fn pose_within(
    poses: &mut Poses,
    instance: usize,
    limits: &[(NodeId, Limit)],
    share: f32,
    random: &mut Random,
) {
    for &(node, limit) in limits {
        let (most, [min, max]) = ranges(limit);
        let twist = min.midpoint(max) + random.range(-share, share) * (max - min) / 2.0;
        let side = random.direction().cross(limit.axis()).normalize();
        let swing = Quat::from_axis_angle(side, random.range(0.0, share) * most);
        let rest = poses.rig().rest(node).unwrap();
        let rotation = rest.rotation * swing * Quat::from_axis_angle(limit.axis(), twist);
        poses.set_basis(instance, node, Transform { rotation, ..rest }).unwrap();
    }
}

/// The most swing, and the range of twist.
fn ranges(limit: Limit) -> (f32, [f32; 2]) {
    match limit {
        Limit::Hinge { min, max, .. } => (0.0, [min, max]),
        Limit::Cone { swing, twist, .. } => (swing, twist),
        _ => unreachable!("there are two kinds of limit"),
    }
}
