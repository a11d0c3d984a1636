//! What a caller can ask about contacts.

use glam::Vec3;

use super::World;
use crate::physics::BodyId;

/// A point at which two bodies touched in the last step.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Contact {
    /// The two bodies.
    pub bodies: [BodyId; 2],
    /// On the second body's surface, in the world.
    pub point: Vec3,
    /// A unit vector from the first body to the second.
    pub normal: Vec3,
    /// How far they overlap, in metres. Negative if they have parted again.
    pub depth: f32,
    /// The mean over the step of the push along the normal, in newtons.
    pub force: f32,
}

impl World {
    /// The points at which bodies touched in the last step. Sleeping bodies keep theirs.
    pub fn contacts(&self) -> impl Iterator<Item = Contact> {
        let state = &self.state;
        state.manifolds.iter().filter(|manifold| manifold.touching).flat_map(move |manifold| {
            let second = state.motions[manifold.bodies[1] as usize].pose();
            let points = manifold.points().iter();
            let near = points.filter(|point| {
                point.total_impulse > 0.0 || point.separation <= manifold.breaking_distance()
            });
            near.map(move |point| Contact {
                bodies: manifold.bodies.map(|body| state.id(body as usize)),
                point: second.transform_point(point.second_core)
                    - manifold.normal * manifold.radii[1],
                normal: manifold.normal,
                depth: -point.separation,
                force: point.total_impulse / state.timestep as f32,
            })
        })
    }
}
