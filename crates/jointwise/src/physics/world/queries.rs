//! Scene queries: ray casts, shape casts and overlap tests against a world's bodies.

use glam::Vec3;

use super::World;
use crate::Error;
use crate::physics::body::Material;
use crate::physics::checks::check_vector;
use crate::physics::collision::{Hit, QueryShape, Ray};
use crate::physics::{BodyId, Pose, Shape};

/// Which bodies a query sees. By default that is all that are in any group, but for sensors.
///
/// A `u32` is the filter for those groups.
///
/// ```
/// use jointwise::glam::Vec3;
/// use jointwise::physics::{Body, Filter, Shape, World};
///
/// let mut world = World::new();
/// let target = Body::kinematic().with_shape(Shape::sphere(0.5)?);
/// let shooter = world.add(target.clone())?;
/// let other = world.add(target.with_position(Vec3::X * 9.0))?;
/// let hit = world.cast_ray(Vec3::ZERO, Vec3::X, 100.0, Filter::new().skipping(&[shooter]))?;
/// assert_eq!(hit.map(|hit| hit.body), Some(other));
/// # Ok::<(), jointwise::Error>(())
/// ```
#[derive(Clone, Copy)]
#[must_use]
#[doc(alias("query filter", "layer mask"))]
pub struct Filter<'a> {
    groups: u32,
    skipped: &'a [BodyId],
    sensors: bool,
    predicate: Option<&'a dyn Fn(BodyId) -> bool>,
}

impl<'a> Filter<'a> {
    /// The default.
    pub const fn new() -> Self {
        Self { groups: u32::MAX, skipped: &[], sensors: false, predicate: None }
    }

    /// Seeing only members of one of `groups`. What a body collides with plays no part.
    pub const fn with_groups(self, groups: u32) -> Self {
        Self { groups, ..self }
    }

    /// Passing through `bodies`, in place of any that were given before. They may have been removed.
    pub const fn skipping(self, bodies: &'a [BodyId]) -> Self {
        Self { skipped: bodies, ..self }
    }

    /// Seeing sensors too.
    pub const fn with_sensors(self) -> Self {
        Self { sensors: true, ..self }
    }

    /// Seeing only the bodies that `predicate` is true of. It is asked about some that are near the
    /// query, in no fixed order.
    pub const fn with_predicate(self, predicate: &'a dyn Fn(BodyId) -> bool) -> Self {
        Self { predicate: Some(predicate), ..self }
    }

    fn accepts(self, world: &World) -> impl Fn(usize, &Material) -> bool {
        move |body, material| {
            let body = world.state.id(body);
            material.member & self.groups != 0
                && (self.sensors || !material.sensor)
                && !self.skipped.contains(&body)
                && self.predicate.is_none_or(|predicate| predicate(body))
        }
    }
}

impl Default for Filter<'_> {
    fn default() -> Self {
        Self::new()
    }
}

impl From<u32> for Filter<'_> {
    fn from(groups: u32) -> Self {
        Self::new().with_groups(groups)
    }
}

impl std::fmt::Debug for Filter<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Filter")
            .field("groups", &self.groups)
            .field("skipped", &self.skipped)
            .field("sensors", &self.sensors)
            .finish_non_exhaustive()
    }
}

/// Where a ray, or a shape that was cast, met a body.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct RayHit {
    /// The body.
    pub body: BodyId,
    /// How far the ray or the shape went, in metres.
    pub distance: f32,
    /// Where they touch, in the world.
    pub point: Vec3,
    /// The surface's unit normal, on the side that the ray or the shape came from.
    pub normal: Vec3,
}

impl World {
    /// The first body on the ray within `max_distance` (metres) that passes `filter`: a [`Filter`],
    /// or the bits of groups. Pass `u32::MAX` for all.
    ///
    /// A ray that starts inside a solid meets it at distance 0. A height field has two sides and no
    /// inside, and so has a mesh unless its body is dynamic.
    ///
    /// # Errors
    /// If the origin or direction is not finite, the direction is zero, or the distance is negative
    /// or NaN.
    #[doc(alias("raycast"))]
    pub fn cast_ray<'a>(
        &self,
        origin: Vec3,
        direction: Vec3,
        max_distance: f32,
        filter: impl Into<Filter<'a>>,
    ) -> Result<Option<RayHit>, Error> {
        let ray = Ray::new(origin, direction, max_distance)?;
        let hit = self.collision.cast_ray(ray, &filter.into().accepts(self));
        Ok(hit.map(|hit| self.ray_hit(hit)))
    }

    /// The first body that `shape` meets as it moves from `pose` along `direction`, without turning,
    /// for at most `max_distance` (metres). A mesh is cast as its [`Shape::convex_parts`].
    ///
    /// A shape that starts in a body meets it at distance 0, at a point that is in both, and with
    /// the normal against `direction`. One that only touches a body, to within about 1e-4 of its
    /// own size, may slide along it or leave it.
    ///
    /// # Errors
    /// If the pose or direction is not finite, the rotation or direction is zero, the distance is
    /// negative or NaN, or the shape is or holds a height field.
    #[doc(alias("sweep", "shapecast", "spherecast"))]
    pub fn cast_shape<'a>(
        &self,
        shape: &Shape,
        pose: Pose,
        direction: Vec3,
        max_distance: f32,
        filter: impl Into<Filter<'a>>,
    ) -> Result<Option<RayHit>, Error> {
        let shape = query_shape(shape, pose)?;
        let names = ["the position", "the cast's direction", "the cast's length"];
        let path = Ray::named(names, pose.position, direction, max_distance)?;
        let hit = self.collision.cast_shape(&shape, path, &filter.into().accepts(self));
        Ok(hit.map(|hit| self.ray_hit(hit)))
    }

    /// The bodies that `shape` overlaps when it is at `pose`, in the order of their indices. To touch
    /// is not to overlap, as for [`cast_shape`](Self::cast_shape).
    ///
    /// # Errors
    /// If the pose is not finite, its rotation is zero, or the shape is or holds a height field.
    #[doc(alias("intersections"))]
    pub fn overlaps<'a>(
        &self,
        shape: &Shape,
        pose: Pose,
        filter: impl Into<Filter<'a>>,
    ) -> Result<Vec<BodyId>, Error> {
        Ok(self.overlapping(&query_shape(shape, pose)?, filter.into()))
    }

    /// The bodies that `point` is inside, in the order of their indices.
    ///
    /// # Errors
    /// If the point is not finite.
    pub fn bodies_at<'a>(
        &self,
        point: Vec3,
        filter: impl Into<Filter<'a>>,
    ) -> Result<Vec<BodyId>, Error> {
        check_vector("the point", point)?;
        Ok(self.overlapping(&QueryShape::point(point.into()), filter.into()))
    }

    fn overlapping(&self, shape: &QueryShape, filter: Filter) -> Vec<BodyId> {
        let bodies = self.collision.overlaps(shape, &filter.accepts(self));
        bodies.into_iter().map(|body| self.state.id(body)).collect()
    }

    fn ray_hit(&self, Hit { body, distance, point, normal }: Hit) -> RayHit {
        RayHit { body: self.state.id(body), distance, point: point.into(), normal: normal.into() }
    }
}

fn query_shape(shape: &Shape, pose: Pose) -> Result<QueryShape, Error> {
    let (low, high) = shape.bounds();
    check_vector("the shape's extent", low.abs().max(high.abs()))?;
    QueryShape::new(shape, pose.checked()?)
}
