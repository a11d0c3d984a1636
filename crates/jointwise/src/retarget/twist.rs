//! A forearm's twist bones, which take a share of the hand's roll.

use std::f32::consts::PI;

use glam::{Affine3A, Mat3A, Quat, Vec3};

use super::Skeleton;
use super::geometry::{falloff, place, rotation_of};
use super::humanoid::Limb;
use super::stance::Stance;
use crate::math::swing_twist;

#[derive(Debug, Clone)]
pub(super) struct Twist {
    arm: Limb,
    /// The joints that bear skin on the line of the forearm, with their shares of its length.
    pub bones: Vec<(usize, f32)>,
}

impl Twist {
    pub(super) fn find(skeleton: &Skeleton, arm @ [_, elbow, wrist]: Limb) -> Option<Self> {
        let (start, bone) = (skeleton.place(elbow), skeleton.place(wrist) - skeleton.place(elbow));
        let beside = skeleton.subtree(elbow).filter(|it| !skeleton.subtree(wrist).contains(it));
        let on_line = beside.filter(|&it| skeleton.joints[it].bears_skin).filter_map(|joint| {
            let share = (skeleton.place(joint) - start).dot(bone) / bone.length_squared();
            let miss = skeleton.place(joint).distance(start + bone * share) / bone.length();
            ((0.1..1.0).contains(&share) && miss < 0.02).then_some((joint, share))
        });
        let bones = Vec::from_iter(on_line);
        (!bones.is_empty()).then_some(Self { arm, bones })
    }

    /// Rolls those of its bones that are free.
    pub(super) fn roll(
        &self,
        stance: &Stance,
        pose: &mut [Affine3A],
        is_free: impl Fn(usize) -> bool,
    ) {
        let [_, elbow, wrist] = self.arm;
        let turn = |joint: usize| stance.turn(joint, rotation_of(&pose[joint]));
        let axis = (place(pose, wrist) - place(pose, elbow)).normalize_or(Vec3::X);
        let (_, twist) = swing_twist(turn(wrist) * turn(elbow).conjugate(), axis);
        let angle = 2.0 * (twist.xyz().dot(axis) / twist.w).atan();
        // No wrist rolls half a turn, and there the sign would flip.
        let angle = angle * falloff(2.4, PI, angle.abs());
        for &(joint, share) in self.bones.iter().filter(|it| is_free(it.0) && angle.is_finite()) {
            let roll = Mat3A::from_quat(Quat::from_axis_angle(axis, angle * share));
            pose[joint].matrix3 = roll * pose[joint].matrix3;
        }
    }
}
