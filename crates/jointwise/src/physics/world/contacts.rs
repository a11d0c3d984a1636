//! What a caller can ask about contacts.

use glam::Vec3;

use super::World;
use crate::Error;
use crate::physics::BodyId;
use crate::physics::state::State;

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

/// Two bodies began or ceased to touch.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct ContactEvent {
    /// The lower index first. One that ceased to touch may have been removed.
    pub bodies: [BodyId; 2],
    /// Whether they began.
    pub began: bool,
}

impl World {
    /// Keeps two bodies from colliding with each other for as long as both are here.
    ///
    /// # Errors
    /// If either was removed.
    pub fn ignore_contacts(&mut self, first: BodyId, second: BodyId) -> Result<(), Error> {
        let bodies = [self.state.find(first)? as u32, self.state.find(second)? as u32];
        if first != second {
            self.state.set_ignored(bodies, true);
        }
        Ok(())
    }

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

    /// What began and ceased to touch in the last call to [`step`](Self::step) or
    /// [`advance`](Self::advance), earlier steps first. Falling asleep ends no contact.
    pub fn events(&self) -> &[ContactEvent] {
        &self.events.list
    }
}

#[derive(Default, Clone)]
pub(super) struct Events {
    pub list: Vec<ContactEvent>,
    touching: Vec<[BodyId; 2]>,
}

impl Events {
    /// Adds the differences between what touches now and what did before this step.
    pub(super) fn record(&mut self, state: &mut State) {
        self.touching.clear();
        for manifold in state.manifolds.iter().filter(|manifold| manifold.touching) {
            let [first, second] = manifold.bodies;
            self.touching
                .push([first.min(second), first.max(second)].map(|body| state.id(body as usize)));
        }
        self.touching.dedup();
        let ended = |&bodies: &[BodyId; 2]| ContactEvent { bodies, began: false };
        let mut before = state.pair_cache.touching.iter().peekable();
        for &bodies in &self.touching {
            self.list
                .extend(std::iter::from_fn(|| before.next_if(|old| **old < bodies)).map(ended));
            if before.next_if_eq(&&bodies).is_none() {
                self.list.push(ContactEvent { bodies, began: true });
            }
        }
        self.list.extend(before.map(ended));
        std::mem::swap(&mut state.pair_cache.touching, &mut self.touching);
    }
}
