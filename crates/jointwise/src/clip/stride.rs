//! A step of root motion, in a form that blends linearly.

use std::ops::{Add, Mul};

use glam::DVec3;

/// A turn about the up axis and a translation. Weighted sums of strides blend them; strides that
/// follow one another are composed as [`RigidMotion`](super::RigidMotion)s.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(crate) struct Stride {
    /// In radians, and not wrapped.
    pub turn: f64,
    /// As the character sees it halfway through the turn, so that a blend follows an arc.
    pub translation: DVec3,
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
