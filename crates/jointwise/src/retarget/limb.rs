//! A limb's three joints in one frame, and the least change that takes its end elsewhere.

use glam::{Affine3A, Quat, Vec3};

use super::geometry::{falloff, place, swing};
use super::humanoid::Limb;

#[derive(Debug, Clone, Copy)]
pub(super) struct Points {
    pub top: Vec3,
    pub middle: Vec3,
    pub end: Vec3,
}

impl Points {
    pub(super) fn of(pose: &[Affine3A], limb: Limb) -> Self {
        let [top, middle, end] = limb.map(|joint| place(pose, joint));
        Self { top, middle, end }
    }

    pub(super) fn moved(self, by: Vec3) -> Self {
        Self { top: self.top + by, middle: self.middle + by, end: self.end + by }
    }

    pub(super) fn bones(&self) -> [Vec3; 2] {
        [self.middle - self.top, self.end - self.middle]
    }

    pub(super) fn length(&self) -> f32 {
        self.bones().iter().map(|bone| bone.length()).sum()
    }

    /// The turns of the two bones, in model space, that bring the end to `goal`. The limb keeps the
    /// plane that it is bent in; a straight one bends toward `bulge`.
    pub(super) fn reach(&self, goal: Vec3, bulge: Vec3) -> [Quat; 2] {
        let [upper, lower] = self.bones();
        let (first, second) = (upper.length(), lower.length());
        let (Some(axis), Some(wanted)) =
            ((upper + lower).try_normalize(), (goal - self.top).try_normalize())
        else {
            return [Quat::IDENTITY; 2];
        };
        let least = (first - second).abs() + 1e-3 * first.min(second);
        let distance = goal.distance(self.top).max(least).min(first + second);
        let along = (first * first - second * second + distance * distance) / (2.0 * distance);
        let radius = (first * first - along * along).max(0.0).sqrt();
        let offset = upper.reject_from_normalized(axis);
        let doubt = falloff(0.1 * first, 0.3 * first, offset.length());
        let hint = bulge.reject_from_normalized(axis) * (radius - offset.length()).max(0.0) * doubt;
        let whole = swing(axis, wanted);
        let middle = wanted * along + whole * (offset + hint).normalize_or_zero() * radius;
        let turn = |bone: Vec3, to: Vec3| swing(whole * bone, to) * whole;
        [turn(upper, middle), turn(lower, wanted * distance - middle)]
    }
}
