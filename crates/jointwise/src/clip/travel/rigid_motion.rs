//! A rigid transform as a unit quaternion and a translation, in `f64`.

use glam::{Affine3A, DQuat, DVec3};

/// A rotation, then a translation. It is in `f64`, so that root motion can be added up for hours.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct RigidMotion {
    /// Of unit length.
    pub rotation: DQuat,
    /// In the units of the rig.
    pub translation: DVec3,
}

impl RigidMotion {
    /// No motion.
    pub const IDENTITY: Self = Self { rotation: DQuat::IDENTITY, translation: DVec3::ZERO };

    /// `self`, and then `next` in the frame that `self` has reached: the product `self * next`.
    #[must_use]
    #[inline]
    pub fn then(self, next: Self) -> Self {
        Self {
            rotation: self.rotation * next.rotation,
            translation: self.translation + self.rotation * next.translation,
        }
    }

    /// The motion that undoes this one.
    #[must_use]
    pub fn inverse(self) -> Self {
        let rotation = self.rotation.conjugate();
        Self { rotation, translation: rotation * -self.translation }
    }

    /// `self` at a `weight` of 0 and `other` at 1: along the shorter arc and a straight line.
    #[must_use]
    pub fn blend(self, other: Self, weight: f64) -> Self {
        Self {
            rotation: self.rotation.slerp(other.rotation, weight),
            translation: self.translation.lerp(other.translation, weight),
        }
    }

    /// The same as a matrix, rounded to `f32`.
    pub fn to_affine(self) -> Affine3A {
        Affine3A::from_rotation_translation(self.rotation.as_quat(), self.translation.as_vec3())
    }
}
