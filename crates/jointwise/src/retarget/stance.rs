//! How a humanoid stands in its file: its up, front, floor and size.
//!
//! Bodies are compared in body space: +y is up and +z front, the floor is at 0, and a leg is 1 long.

use glam::{Affine3A, Quat, Vec3};

use super::Skeleton;
use super::geometry::{aim, direction, middle, nearest_axis, place, rotation_of, snapped, swing};
use super::humanoid::Humanoid;
use super::skeleton::Pose;
use super::t_pose;
use crate::Clip;

/// How high a toe joint, and the ankle of a foot without one, usually are. In legs.
const TOE_HEIGHT: f32 = 0.02;
const ANKLE_HEIGHT: f32 = 0.09;
/// How far ahead of its ankle a toe joint usually is. In legs.
const FOOT_LENGTH: f32 = 0.16;

#[derive(Debug, Clone)]
pub(super) struct Stance {
    /// From model space to body space.
    pub to_body: Affine3A,
    /// In body space, but for where it stands.
    pub t_pose: Pose,
    /// Of the ankle and the toe of a foot that is flat on the floor.
    pub sole: [f32; 2],
    /// Whether it rests on the floor of its file, as a capture's zero pose seldom does.
    pub is_grounded: bool,
}

impl Stance {
    pub(super) fn new(skeleton: &Skeleton, body: &Humanoid) -> Self {
        let limbs = &body.limbs;
        let [_, leg] = limbs.lengths(skeleton);
        let mut poses = std::iter::once(&skeleton.rest).chain(&skeleton.bind);
        let neutral = poses.find(|pose| is_neutral(body, pose));
        let own_up = match neutral {
            Some(pose) => level(middle(pose, limbs.shoulders()) - middle(pose, limbs.ankles())),
            None => nearest_axis(skeleton.evidence().iter().map(|pose| limbs.rise(pose)).sum()),
        };
        let left = limbs.left(neutral.unwrap_or(&skeleton.rest));
        let facing = aim([own_up, left], [Vec3::Y, Vec3::X]);
        let facing = snapped(facing, if neutral.is_some() { 2.0 } else { 46.0 });
        let up = up_of_motion(skeleton, body, own_up, leg);
        let axes = facing * swing(up, own_up);

        let scaled =
            |turn: Quat| Affine3A::from_scale(Vec3::splat(leg.recip())) * Affine3A::from_quat(turn);
        let neutral =
            neutral.map(|pose| Pose::from_iter(pose.iter().map(|&it| scaled(facing) * it)));
        let feet = || limbs.ankles().into_iter().chain(body.toes.into_iter().flatten());
        let lowest = |pose: &Pose| feet().map(|it| place(pose, it).y).fold(f32::MAX, f32::min);
        let grounded = neutral.as_ref().filter(|pose| (-0.05..0.5).contains(&lowest(pose)));
        let t_pose = t_pose::of(skeleton, body, neutral.as_ref(), scaled(axes), grounded.is_some());

        let height = |pose: &Pose, joints| middle(pose, joints).y;
        let toes = body.toes[0].zip(body.toes[1]).map(<[usize; 2]>::from);
        let arch = toes.map(|toes| height(&t_pose, limbs.ankles()) - height(&t_pose, toes));
        let usual = arch.map_or(ANKLE_HEIGHT, |arch| arch + TOE_HEIGHT);
        let ankle = grounded.map_or(usual, |pose| height(pose, limbs.ankles()));
        // A mesh stands on its own soles, wherever the origin is.
        let home = neutral.as_ref().map_or(Vec3::ZERO, |pose| {
            let floor =
                if skeleton.is_skinned { height(pose, limbs.ankles()) - ankle } else { 0.0 };
            middle(pose, limbs.thighs()).with_y(floor)
        });
        Self {
            to_body: Affine3A::from_translation(-home) * scaled(axes),
            sole: [ankle, ankle - arch.unwrap_or(ankle - TOE_HEIGHT)],
            is_grounded: grounded.is_some(),
            t_pose,
        }
    }

    /// The turn of `joint` from the T-pose, where it has `rotation` in body space.
    pub(super) fn turn(&self, joint: usize, rotation: Quat) -> Quat {
        rotation * rotation_of(&self.t_pose[joint]).conjugate()
    }

    /// From the ankle to where a foot without a toe joint would have one, in the T-pose.
    pub(super) fn usual_foot(&self) -> Vec3 {
        Vec3::new(0.0, self.sole[1] - self.sole[0], FOOT_LENGTH)
    }

    /// Whether two bodies have the same proportions, so that one can take the other's exact pose.
    pub(super) fn is_twin(&self, body: &Humanoid, other: &Self, other_body: &Humanoid) -> bool {
        let measures = |pose: &Pose, body: &Humanoid| {
            let path = |joints: &[usize]| -> f32 {
                joints.array_windows().map(|&[a, b]| place(pose, a).distance(place(pose, b))).sum()
            };
            let limbs = body.limbs.all().map(|limb| [path(&limb[..2]), path(&limb[1..])]);
            let trunk = [&[body.hips][..], &body.spine].concat();
            let arm = [body.chest()].into_iter().chain(body.clavicles[0]);
            let arm = Vec::from_iter(arm.chain([body.limbs.arms[0][0]]));
            let others = [path(&body.limbs.thighs()), path(&trunk), path(&arm)];
            let foot = body.toes[0].map(|toe| path(&[body.limbs.legs[0][2], toe]));
            Vec::from_iter(limbs.into_iter().flatten().chain(others).chain(foot))
        };
        let (own, others) = (measures(&self.t_pose, body), measures(&other.t_pose, other_body));
        own.iter().zip(&others).all(|(own, other)| (own - other).abs() < 0.003)
    }
}

/// The axis of model space that is up while a humanoid plays `clip`, which few files state. For
/// any other skeleton it is +y.
pub fn up_axis(skeleton: &Skeleton, clip: &Clip) -> Vec3 {
    let skeleton = skeleton.seen_in(clip);
    Humanoid::find(&skeleton).map_or(Vec3::Y, |body| {
        nearest_axis(Stance::new(&skeleton, &body).to_body.matrix3.row(1).into())
    })
}

/// The coordinate axis that `up` is near, or else its own direction.
fn level(up: Vec3) -> Vec3 {
    let up = up.normalize_or(Vec3::Y);
    if up.dot(nearest_axis(up)) > 0.92 { nearest_axis(up) } else { up }
}

/// Whether the trunk and the legs stand upright and evenly. The arms may do anything.
fn is_neutral(body: &Humanoid, pose: &Pose) -> bool {
    let limbs = &body.limbs;
    let (left, centre) = (limbs.left(pose), middle(pose, limbs.thighs()));
    let [hip, knee, ankle] = limbs.legs[0].map(|joint| place(pose, joint));
    let tolerance = 0.06 * (hip.distance(knee) + knee.distance(ankle));
    let mirrors = |(own, other): (usize, usize)| {
        (place(pose, own) - centre).reflect(left).distance(place(pose, other) - centre) < tolerance
    };
    let legs = limbs.legs[0].into_iter().zip(limbs.legs[1]);
    let others = body.toes[0].zip(body.toes[1]).into_iter().chain([(body.chest(), body.chest())]);
    limbs.uprightness(pose) > 0.8
        && legs.chain(others).all(mirrors)
        && direction(pose, limbs.arms[1][0], limbs.arms[0][0]).dot(left) > 0.95
}

/// `own`, unless the motion stands on another floor: captures often rest with y up and move with
/// z up, or the other way round.
fn up_of_motion(skeleton: &Skeleton, body: &Humanoid, own: Vec3, leg: f32) -> Vec3 {
    let (poses, limbs) = (skeleton.evidence(), &body.limbs);
    let mostly = |holds: &dyn Fn(&Pose) -> bool| {
        3 * poses.iter().filter(|pose| holds(pose)).count() > 2 * poses.len()
    };
    let height = |pose: &Pose, up: Vec3| {
        let joints = limbs.all().into_iter().flatten();
        joints.map(|joint| place(pose, joint).dot(up) / leg).fold(f32::MAX, f32::min)
    };
    let is_on_floor = |up| mostly(&|pose| (-0.1..0.3).contains(&height(pose, up)));
    let other = nearest_axis(poses.iter().map(|pose| limbs.rise(pose)).sum());
    let stands = mostly(&|pose| limbs.rise(pose).dot(other) > 0.7) && is_on_floor(other);
    if other.dot(own) < 0.5 && stands && !is_on_floor(own) { other } else { own }
}
