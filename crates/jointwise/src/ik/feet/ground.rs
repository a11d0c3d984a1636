//! The ground at one spot, as the caller's probe reports it.

use glam::{Vec2, Vec3, Vec3Swizzles};

/// The tangent of the steepest tilt of a sole, 60°.
const STEEPEST: f32 = 1.732_050_8;

/// The ground at one spot.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Ground {
    pub(super) height: f32,
    normal: Vec3,
    pub(super) velocity: Vec3,
    pub(super) relief: Relief,
}

/// What lies round a spot.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Relief {
    /// There may be edges.
    Unknown,
    Even,
    Uneven,
    /// No ground here, and none to look ahead for.
    Nowhere,
}

impl Ground {
    /// As `None` from a probe, but the feet need not remember or search.
    pub(crate) const NOWHERE: Self =
        Self { height: 0.0, normal: Vec3::Y, velocity: Vec3::ZERO, relief: Relief::Nowhere };

    /// Ground at y = `height` in the world, which faces along `normal`. That may have any length,
    /// and point up or down; a sole tilts to it by at most 60°.
    #[inline]
    pub fn new(height: f32, normal: Vec3) -> Self {
        Self { height, normal, velocity: Vec3::ZERO, relief: Relief::Unknown }
    }

    /// The same, moving at `velocity` (m/s, in the world), as a deck or a lift does. The feet then
    /// walk on it as on still ground.
    #[inline]
    #[must_use]
    pub fn with_velocity(self, velocity: Vec3) -> Self {
        Self { velocity, ..self }
    }

    /// The same, with the promise that the ground all round has no edge or sharp crease. A foot
    /// then takes one probe, and does not look ahead.
    #[inline]
    #[must_use]
    pub fn even(self) -> Self {
        Self { relief: Relief::Even, ..self }
    }

    /// The same, with the warning that the ground may have edges too small or too sudden for a scout
    /// to find in time. A foot then surveys all of its way in every frame.
    #[inline]
    #[must_use]
    pub fn uneven(self) -> Self {
        Self { relief: Relief::Uneven, ..self }
    }

    #[inline]
    pub(super) fn is_finite(&self) -> bool {
        // One number at a time: wider loads of what was just stored would stall.
        let parts = self.normal.to_array().into_iter().chain(self.velocity.to_array());
        parts.fold(self.height, |sum, part| sum + part * 0.0).is_finite()
    }

    /// The rise per metre along x and z, no steeper than a sole tilts.
    #[inline]
    pub(super) fn slope(&self) -> Vec2 {
        let slope = self.normal.xz() / -self.normal.y;
        if slope.length_squared() <= STEEPEST * STEEPEST {
            return slope;
        }
        self.normal.xz().normalize_or_zero() * -STEEPEST.copysign(self.normal.y)
    }
}
