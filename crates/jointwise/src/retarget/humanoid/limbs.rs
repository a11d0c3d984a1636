//! The four limbs, and whether they make a biped.

use glam::{Affine3A, Vec3};

use crate::retarget::Skeleton;
use crate::retarget::geometry::{direction, middle, nearest_axis, place};

/// Shoulder, elbow and wrist; or hip, knee and ankle.
pub(in crate::retarget) type Limb = [usize; 3];

/// Each pair has the left first.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::retarget) struct Limbs {
    pub arms: [Limb; 2],
    pub legs: [Limb; 2],
}

impl Limbs {
    pub fn all(&self) -> [Limb; 4] {
        [self.arms[0], self.arms[1], self.legs[0], self.legs[1]]
    }

    pub fn shoulders(&self) -> [usize; 2] {
        self.arms.map(|arm| arm[0])
    }

    pub fn thighs(&self) -> [usize; 2] {
        self.legs.map(|leg| leg[0])
    }

    pub fn ankles(&self) -> [usize; 2] {
        self.legs.map(|leg| leg[2])
    }

    /// Of an arm and of a leg.
    pub fn lengths(&self, skeleton: &Skeleton) -> [f32; 2] {
        let mean =
            |[left, right]: [Limb; 2]| length(skeleton, left).midpoint(length(skeleton, right));
        [mean(self.arms), mean(self.legs)]
    }

    /// From between the hips to between the shoulders.
    pub fn spine(&self, pose: &[Affine3A]) -> Vec3 {
        middle(pose, self.shoulders()) - middle(pose, self.thighs())
    }

    pub fn trunk(&self, skeleton: &Skeleton) -> f32 {
        self.spine(&skeleton.evidence()[0]).length()
    }

    /// From the right hip to the left, of unit length.
    pub fn left(&self, pose: &[Affine3A]) -> Vec3 {
        direction(pose, self.legs[1][0], self.legs[0][0])
    }

    /// From between the ankles to between the hips, of unit length.
    pub fn rise(&self, pose: &[Affine3A]) -> Vec3 {
        (middle(pose, self.thighs()) - middle(pose, self.ankles())).normalize_or_zero()
    }

    /// 1 where the trunk goes on in the line of the legs, and about 0 on all fours.
    pub fn uprightness(&self, pose: &[Affine3A]) -> f32 {
        self.spine(pose).normalize_or_zero().dot(self.rise(pose))
    }

    /// Wide bounds, which cartoon figures keep, and fingers or ears that are taken for arms do not.
    pub fn are_plausible(&self, skeleton: &Skeleton) -> bool {
        let within = |a: f32, b: f32, factor: f32| a < factor * b && b < factor * a;
        let is_even = |[upper, lower, end]: Limb| {
            within(skeleton.distance(upper, lower), skeleton.distance(lower, end), 4.0)
        };
        let are_alike = |[left, right]: [Limb; 2]| {
            within(length(skeleton, left), length(skeleton, right), 1.4)
                && skeleton.distance(left[0], right[0]) > 0.02 * length(skeleton, left)
        };
        let tops = self.all().map(|limb| limb[0]);
        let are_apart = |(index, &top): (usize, &usize)| {
            let mut others = tops.iter().enumerate().filter(|&(other, _)| other != index);
            others.all(|(_, other)| !skeleton.subtree(top).contains(other))
        };
        let [arm, leg] = self.lengths(skeleton);
        self.all().into_iter().all(is_even)
            && are_alike(self.arms)
            && are_alike(self.legs)
            && tops.iter().enumerate().all(are_apart)
            && within(arm, 0.8 * leg, 4.0)
            && within(self.trunk(skeleton), 0.8 * leg, 5.0)
    }

    /// Whether it rests with its trunk across its legs, and its arms along them.
    pub fn is_quadruped(&self, skeleton: &Skeleton) -> bool {
        let is_on_all_fours = |pose: &Vec<Affine3A>| {
            let rise = self.rise(pose);
            let is_leg = |arm: &Limb| direction(pose, arm[2], arm[0]).dot(rise) > 0.5;
            // A capture's rest may have all of its bones along the line of the hips.
            let is_a_pose = rise.dot(self.left(pose)).abs() < 0.3;
            is_a_pose && self.uprightness(pose) < 0.5 && self.arms.iter().all(is_leg)
        };
        let is_seen_upright = || {
            let upright = skeleton.evidence().iter().filter(|pose| self.uprightness(pose) > 0.8);
            2 * upright.count() > skeleton.evidence().len()
        };
        is_on_all_fours(&skeleton.rest)
            && skeleton.bind.iter().all(is_on_all_fours)
            && !is_seen_upright()
    }

    /// About 1 where toes, knees and elbows show that left is left, -1 where they show that it is
    /// right, and near 0 where they show nothing. Then the usual front of a file tips it.
    pub fn handedness(&self, skeleton: &Skeleton, toes: [Option<usize>; 2]) -> f32 {
        let of_pose = |pose: &Vec<Affine3A>| {
            let up = self.spine(pose).normalize_or_zero();
            let front = self.left(pose).cross(up);
            let bulge = |limb @ [upper, lower, end]: Limb| {
                (place(pose, lower) - middle(pose, [upper, end])).dot(front)
                    / length(skeleton, limb)
            };
            let of_side = |side: usize| {
                let toe = toes[side].map(|toe| direction(pose, self.legs[side][2], toe).dot(front));
                toe.unwrap_or(0.0) + 2.0 * bulge(self.legs[side]) - 0.5 * bulge(self.arms[side])
            };
            let usual = if nearest_axis(up) == Vec3::Z { Vec3::NEG_Y } else { Vec3::Z };
            of_side(0).midpoint(of_side(1)) + 0.01 * front.dot(usual)
        };
        skeleton.evidence().iter().map(of_pose).sum::<f32>() / skeleton.evidence().len() as f32
    }
}

fn length(skeleton: &Skeleton, [upper, lower, end]: Limb) -> f32 {
    skeleton.distance(upper, lower) + skeleton.distance(lower, end)
}
