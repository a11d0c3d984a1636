//! The joints of a humanoid that matter to its feet and hands, in one frame and in body space.

use glam::{Affine3A, Quat, Vec3};

use super::contacts::Leg;
use super::geometry::{place, rotation_of};
use super::humanoid::Humanoid;
use super::limb::Points;
use super::stance::Stance;

#[derive(Debug, Clone, Copy)]
pub(super) struct Landmarks {
    pub legs: [Leg; 2],
    pub arms: [Points; 2],
    /// Where each hand points.
    pub hands: [Vec3; 2],
}

impl Landmarks {
    pub(super) fn of(body: &Humanoid, stance: &Stance, pose: &[Affine3A]) -> Self {
        let turn = |joint: usize| stance.turn(joint, rotation_of(&pose[joint]));
        let leg = |side: usize| {
            let limb = body.limbs.legs[side];
            let (points, foot) = (Points::of(pose, limb), turn(limb[2]));
            let toe = body.toes[side].map(|toe| place(pose, toe));
            Leg { points, foot, toe: toe.unwrap_or(points.end + foot * stance.usual_foot()) }
        };
        let hand = |side: usize| -> Quat { turn(body.limbs.arms[side][2]) };
        let arms = body.limbs.arms.map(|arm| Points::of(pose, arm));
        Self { legs: [leg(0), leg(1)], arms, hands: [hand(0) * Vec3::X, hand(1) * Vec3::NEG_X] }
    }

    pub(super) fn limbs(&self) -> [Points; 4] {
        [self.arms[0], self.arms[1], self.legs[0].points, self.legs[1].points]
    }
}

/// Half way between the two hip joints.
pub(super) fn waist(legs: &[Leg; 2]) -> Vec3 {
    legs[0].points.top.midpoint(legs[1].points.top)
}
