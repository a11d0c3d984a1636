//! Scene queries: ray casts, shape casts and overlap tests against a world's bodies.

use glam::Vec3;

use super::World;
use crate::Error;
use crate::physics::BodyId;
use crate::physics::collision::Ray;

/// Where a ray met a body.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct RayHit {
    /// The body.
    pub body: BodyId,
    /// From the ray's origin, in metres.
    pub distance: f32,
    /// In the world.
    pub point: Vec3,
    /// The surface's unit normal, on the side that the ray came from.
    pub normal: Vec3,
}

impl World {
    /// The first body on the ray within `max_distance` (metres) that is a member of one of
    /// `groups`. Pass `u32::MAX` for all.
    ///
    /// A ray that starts inside a convex shape meets it at distance 0. A mesh has two sides and no
    /// inside.
    ///
    /// # Errors
    /// If the origin or direction is not finite, the direction is zero, or the distance is negative
    /// or NaN.
    pub fn cast_ray(
        &self,
        origin: Vec3,
        direction: Vec3,
        max_distance: f32,
        groups: u32,
    ) -> Result<Option<RayHit>, Error> {
        let ray = Ray::new(origin, direction, max_distance)?;
        let hit = self.collision.cast_ray(ray, groups);
        Ok(hit.map(|(body, distance, normal)| RayHit {
            body: self.state.id(body),
            distance,
            point: ray.point_at(distance),
            normal: normal.into(),
        }))
    }
}
