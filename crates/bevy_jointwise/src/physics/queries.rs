//! Ray casts, shape casts and overlap tests that answer with entities.

use bevy_ecs::prelude::*;
use bevy_math::{Isometry3d, Vec3};
use jointwise::Error;
use jointwise::physics::{BodyId, Filter, Pose, RayHit, Shape};

use super::Physics;
use crate::{ToBevy, ToJointwise};

/// Which bodies a query sees. By default that is all but sensors.
#[derive(Clone, Copy)]
#[must_use]
pub struct EntityFilter<'a> {
    groups: u32,
    skipped: &'a [Entity],
    sensors: bool,
    predicate: Option<&'a dyn Fn(Entity) -> bool>,
}

/// Where a ray, or a shape that was cast, met a body.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct EntityHit {
    /// What the body stands for. It is `None` for one that the app added to the world itself.
    pub entity: Option<Entity>,
    /// The body.
    pub body: BodyId,
    /// How far the ray or the shape went, in metres.
    pub distance: f32,
    /// In the world.
    pub point: Vec3,
    /// The unit normal of the body's surface, on the side that was met.
    pub normal: Vec3,
}

impl Default for EntityFilter<'_> {
    fn default() -> Self {
        Self { groups: u32::MAX, skipped: &[], sensors: false, predicate: None }
    }
}

impl<'a> EntityFilter<'a> {
    /// Only the members of one of these groups.
    pub fn with_groups(self, groups: u32) -> Self {
        Self { groups, ..self }
    }

    /// Without the bodies of these entities. For one with a [`Ragdoll`](crate::Ragdoll), that is all
    /// its parts.
    pub fn skipping(self, skipped: &'a [Entity]) -> Self {
        Self { skipped, ..self }
    }

    /// Sensors too.
    pub fn with_sensors(self) -> Self {
        Self { sensors: true, ..self }
    }

    /// Only the bodies of entities for which `predicate` is true.
    pub fn with_predicate(self, predicate: &'a dyn Fn(Entity) -> bool) -> Self {
        Self { predicate: Some(predicate), ..self }
    }
}

impl Physics {
    /// The first body on a ray, within `max_distance`.
    ///
    /// # Errors
    /// As [`World::cast_ray`](jointwise::physics::World::cast_ray).
    #[doc(alias("raycast"))]
    pub fn ray_hit(
        &self,
        origin: Vec3,
        direction: Vec3,
        max_distance: f32,
        filter: EntityFilter<'_>,
    ) -> Result<Option<EntityHit>, Error> {
        let (origin, direction) = (origin.to_jointwise(), direction.to_jointwise());
        let hit = self.filtered(filter, |it| self.cast_ray(origin, direction, max_distance, it))?;
        Ok(hit.map(|hit| self.entity_hit(hit)))
    }

    /// The first body that `shape` meets as it moves from `start` along `direction`, without turning.
    ///
    /// # Errors
    /// As [`World::cast_shape`](jointwise::physics::World::cast_shape).
    #[doc(alias("sweep"))]
    pub fn shape_hit(
        &self,
        shape: &Shape,
        start: impl Into<Isometry3d>,
        direction: Vec3,
        max_distance: f32,
        filter: EntityFilter<'_>,
    ) -> Result<Option<EntityHit>, Error> {
        let (start, direction) = (pose(start.into()), direction.to_jointwise());
        let hit =
            self.filtered(filter, |it| self.cast_shape(shape, start, direction, max_distance, it))?;
        Ok(hit.map(|hit| self.entity_hit(hit)))
    }

    /// The entities whose bodies overlap `shape` at `place`.
    ///
    /// # Errors
    /// As [`World::overlaps`](jointwise::physics::World::overlaps).
    pub fn entities_overlapping(
        &self,
        shape: &Shape,
        place: impl Into<Isometry3d>,
        filter: EntityFilter<'_>,
    ) -> Result<Vec<Entity>, Error> {
        let bodies = self.filtered(filter, |it| self.overlaps(shape, pose(place.into()), it))?;
        Ok(bodies.into_iter().filter_map(|body| self.entity(body)).collect())
    }

    /// The entities whose bodies hold `point`.
    ///
    /// # Errors
    /// If the point is not finite.
    pub fn entities_at(&self, point: Vec3, filter: EntityFilter<'_>) -> Result<Vec<Entity>, Error> {
        let bodies = self.filtered(filter, |it| self.bodies_at(point.to_jointwise(), it))?;
        Ok(bodies.into_iter().filter_map(|body| self.entity(body)).collect())
    }

    /// The entities whose bodies were in the sensor of this entity after the last step.
    pub fn entities_in(&self, sensor: Entity) -> impl Iterator<Item = Entity> {
        let bodies = self.body(sensor).into_iter().flat_map(|sensor| self.sensed_by(sensor));
        bodies.filter_map(|body| self.entity(body))
    }

    fn filtered<T>(&self, filter: EntityFilter<'_>, query: impl FnOnce(Filter<'_>) -> T) -> T {
        let sees = |body: BodyId| {
            let is_skipped = |&entity: &Entity| self.bodies_of(entity).any(|own| own == body);
            !filter.skipped.iter().any(is_skipped)
                && filter.predicate.is_none_or(|wanted| self.entity(body).is_some_and(wanted))
        };
        let core = Filter::new().with_groups(filter.groups).with_predicate(&sees);
        query(if filter.sensors { core.with_sensors() } else { core })
    }

    fn entity_hit(&self, hit: RayHit) -> EntityHit {
        EntityHit {
            entity: self.entity(hit.body),
            body: hit.body,
            distance: hit.distance,
            point: hit.point.to_bevy(),
            normal: hit.normal.to_bevy(),
        }
    }
}

fn pose(place: Isometry3d) -> Pose {
    Pose::new(Vec3::from(place.translation).to_jointwise(), place.rotation.to_jointwise())
}
