//! An axis-aligned bounding box (AABB), in the world.

use glam::{Vec3, Vec3A};
use parry3d::bounding_volume::Aabb;

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Bounds {
    pub low: Vec3A,
    pub high: Vec3A,
}

impl Bounds {
    #[inline]
    pub(crate) fn around(center: Vec3A, half: Vec3A) -> Self {
        Self { low: center - half, high: center + half }
    }

    #[inline]
    pub(crate) fn grown(self, margin: f32) -> Self {
        Self { low: self.low - margin, high: self.high + margin }
    }

    #[inline]
    pub(crate) fn swept(self, shift: Vec3A) -> Self {
        Self { low: self.low + shift.min(Vec3A::ZERO), high: self.high + shift.max(Vec3A::ZERO) }
    }

    /// The part that is also in `other`.
    #[inline]
    pub(crate) fn within(self, other: Self) -> Self {
        Self { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    #[inline]
    pub(crate) fn contains(self, other: Self) -> bool {
        (self.low.cmple(other.low) & other.high.cmple(self.high)).all()
    }

    /// Whether it shares a point with the box that has these corners.
    #[inline]
    pub(crate) fn meets(self, low: Vec3, high: Vec3) -> bool {
        (self.low.cmple(high.into()) & self.high.cmpge(low.into())).all()
    }

    #[inline]
    pub(crate) fn girth(self) -> f32 {
        (self.high - self.low).element_sum()
    }

    #[inline]
    pub(crate) fn aabb(self) -> Aabb {
        Aabb::new(self.low.into(), self.high.into())
    }
}
