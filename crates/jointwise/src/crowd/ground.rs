//! Ground as data: planes, height fields, and the bodies of a physics world.

use glam::{Vec3, Vec3Swizzles};

use super::height_field::HeightField;
use crate::Error;
use crate::ik::Ground;
#[cfg(feature = "contacts")]
use crate::physics::World;

/// The least that a plane's unit normal points up or down. A steeper one is a wall, with no height.
const LEAST_UPRIGHT: f64 = 1e-3;

/// Flat ground of any slope, in the world.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct GroundPlane {
    /// Any point of it.
    pub point: Vec3,
    /// Of any length, pointing up or down.
    pub normal: Vec3,
    /// How its surface moves (m/s), so that a locked foot rides along. The plane itself stays where
    /// it was set: for a lift, set it in every frame.
    pub velocity: Vec3,
}

impl GroundPlane {
    /// Ground that stands still.
    pub const fn new(point: Vec3, normal: Vec3) -> Self {
        Self { point, normal, velocity: Vec3::ZERO }
    }

    /// The same, with a surface that moves at `velocity`.
    #[must_use]
    pub const fn with_velocity(self, velocity: Vec3) -> Self {
        Self { velocity, ..self }
    }

    pub(super) fn is_finite(&self) -> bool {
        self.point.is_finite() && self.normal.is_finite() && self.velocity.is_finite()
    }

    /// With a normal whose y is 1, so that a height needs no division. `what` names the plane.
    pub(super) fn checked(self, what: impl FnOnce() -> String) -> Result<Self, Error> {
        if !self.is_finite() {
            return Err(Error::not_finite(what()));
        }
        let normal = self.normal.as_dvec3().normalize_or_zero();
        if normal.y.abs() < LEAST_UPRIGHT {
            return Err(Error::invalid(what(), "needs a normal that points up: +y"));
        }
        Ok(Self { normal: (normal / normal.y).as_vec3(), ..self })
    }

    /// For a [checked](Self::checked) plane.
    #[inline]
    pub(super) fn under(&self, foot: Vec3) -> Ground {
        let fall = self.normal.xz().dot((foot - self.point).xz());
        Ground::new(self.point.y - fall, self.normal).with_velocity(self.velocity)
    }
}

/// The ground under a whole crowd.
#[derive(Debug, Clone, PartialEq, Default)]
#[non_exhaustive]
pub enum Terrain {
    /// Feet stay as the clips have them.
    #[default]
    None,
    /// One endless plane.
    Plane(GroundPlane),
    /// Hills. Past their edges there is no ground.
    HeightField(HeightField),
}

impl Terrain {
    #[inline]
    pub(super) fn under(&self, foot: Vec3) -> Option<Ground> {
        match self {
            Self::None => None,
            Self::Plane(plane) => Some(plane.under(foot)),
            Self::HeightField(field) => {
                field.sample(foot.xz()).map(|(height, normal)| Ground::new(height, normal))
            }
        }
    }

    /// Likewise where there is no other ground, so that a foot on a `leg` of so many metres need not
    /// look for edges unless the terrain has them.
    #[inline]
    pub(super) fn alone_under(&self, foot: Vec3, leg: impl FnOnce() -> f32) -> Option<Ground> {
        match self {
            Self::HeightField(field) if !field.is_even_for(leg()) => self.under(foot),
            _ => Some(self.under(foot).map_or(Ground::NOWHERE, Ground::even)),
        }
    }
}

/// Finds ground straight down from a point in the world, within so many metres.
pub(super) type GroundRay<'a> = &'a (dyn Fn(Vec3, f32) -> Option<Ground> + Sync);

/// The origin and the length of the ray that goes down for a `foot` at the height of its last ground:
/// from above the knee to what a `leg` could reach.
pub(super) fn ray_for(foot: Vec3, leg: f32) -> (Vec3, f32) {
    /// In leg lengths.
    const ABOVE: f32 = 0.7;
    const BELOW: f32 = 1.3;
    (foot + Vec3::Y * (ABOVE * leg), (ABOVE + BELOW) * leg)
}

/// The top of the bodies of `groups`, within `length` below `origin`.
#[cfg(feature = "contacts")]
pub(super) fn body_under(world: &World, groups: u32, origin: Vec3, length: f32) -> Option<Ground> {
    // A foot past the world's bounds is over no body.
    let hit = world.cast_ray(origin, Vec3::NEG_Y, length, groups).ok()??;
    // A ray that starts in a wall says nothing of the floor.
    let body = world.state(hit.body).ok().filter(|_| hit.distance > 0.0)?;
    let velocity = body.velocity + body.angular_velocity.cross(hit.point - body.center);
    Some(Ground::new(hit.point.y, hit.normal).with_velocity(velocity))
}
