//! A step of root motion, in a form that blends linearly.

use std::ops::{Add, Mul};

use glam::{DQuat, DVec3};

use super::rigid_motion::RigidMotion;

/// A turn about the up axis and a translation. Weighted sums of strides blend them; strides that
/// follow one another are composed as [`RigidMotion`]s.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(crate) struct Stride {
    /// In radians, and not wrapped.
    pub turn: f64,
    /// As the character sees it halfway through the turn, so that a blend follows an arc.
    pub translation: DVec3,
}

impl Stride {
    /// What it does to a character whose up axis is `up`.
    #[inline]
    pub(super) fn motion(self, up: DVec3) -> RigidMotion {
        if self.turn == 0.0 {
            return RigidMotion { rotation: DQuat::IDENTITY, translation: self.translation };
        }
        let (sine, cosine) = (self.turn / 2.0).sin_cos();
        RigidMotion {
            rotation: DQuat::from_vec4((up * sine).extend(cosine)),
            translation: turned(self.translation, up, (sine, cosine)),
        }
    }
}

impl Add for Stride {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self { turn: self.turn + other.turn, translation: self.translation + other.translation }
    }
}

impl Mul<f64> for Stride {
    type Output = Self;

    #[inline]
    fn mul(self, weight: f64) -> Self {
        Self { turn: self.turn * weight, translation: self.translation * weight }
    }
}

/// `vector`, turned about the unit vector `up` by the angle that has this sine and cosine.
#[inline]
pub(super) fn turned(vector: DVec3, up: DVec3, (sine, cosine): (f64, f64)) -> DVec3 {
    let along = up * vector.dot(up);
    along + (vector - along) * cosine + up.cross(vector) * sine
}
