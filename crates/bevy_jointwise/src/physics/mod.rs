//! Entities as rigid bodies, and characters as ragdolls.

mod body;
mod ragdoll;
mod skeleton;

use std::ops::{Deref, DerefMut};

use bevy_app::{App, PostUpdate};
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use bevy_time::Time;
use jointwise::physics::{self, BodyId};

use crate::hierarchy::Hierarchy;
use crate::refusal::accepted;
use crate::{JointwiseSystems, Reason, Refusal};
pub use body::RigidBody;
use body::{Link, Probe};
use ragdoll::Character;
pub use ragdoll::Ragdoll;

/// The physics world, and which entity each of its bodies stands for.
///
/// It dereferences to Jointwise's [`World`](physics::World), for gravity, impulses, joints, rays
/// and contacts. The plugin advances that by `Time` in every frame, at the world's fixed step.
#[derive(Resource, Default)]
pub struct Physics {
    world: physics::World,
    links: EntityHashMap<Link>,
    characters: EntityHashMap<Character>,
    probe: Probe,
    /// Parents before their children, and the same on every run.
    order: Vec<(usize, Entity)>,
}

impl Physics {
    /// The body of an entity with a [`RigidBody`], or of a joint that is a part of an active
    /// [`Ragdoll`]. It exists from the [`JointwiseSystems::Physics`] after the component was set.
    pub fn body(&self, entity: Entity) -> Option<BodyId> {
        let part = || self.parts().find(|part| part.0 == entity).map(|part| part.1);
        self.links.get(&entity).map(Link::body).or_else(part)
    }

    /// The entity that `body` stands for. It takes time in proportion to the number of bodies.
    pub fn entity(&self, body: BodyId) -> Option<Entity> {
        let links = self.links.iter().map(|(&entity, link)| (entity, link.body()));
        links.chain(self.parts()).find(|pair| pair.1 == body).map(|pair| pair.0)
    }

    /// Lets go of the kinematic body of `entity`: it turns dynamic, with the velocity and spin that
    /// the entity had. To pick it up again, make it kinematic with `set_kind`.
    ///
    /// # Errors
    /// If the entity has no body yet, or the body has no mass.
    pub fn release(&mut self, entity: Entity) -> Result<(), Reason> {
        let link = self.links.get_mut(&entity).ok_or(Reason::Invalid("the entity has no body"))?;
        Ok(link.release(&mut self.world)?)
    }

    fn parts(&self) -> impl Iterator<Item = (Entity, BodyId)> {
        self.characters.values().flat_map(Character::parts)
    }

    fn sort(&mut self, hierarchy: &Hierarchy) {
        let entities = self.links.keys().chain(self.characters.keys());
        self.order.clear();
        self.order.extend(entities.map(|&entity| (hierarchy.lineage(entity).count(), entity)));
        self.order.sort_unstable_by_key(|&(depth, entity)| (depth, entity.index()));
        self.order.dedup();
    }
}

impl Deref for Physics {
    type Target = physics::World;

    fn deref(&self) -> &physics::World {
        &self.world
    }
}

impl DerefMut for Physics {
    fn deref_mut(&mut self) -> &mut physics::World {
        &mut self.world
    }
}

pub(crate) fn plugin(app: &mut App) {
    let systems = (body::add_bodies, ragdoll::fit_ragdolls, simulate).chain();
    app.init_resource::<Physics>()
        .add_observer(body::remove_body)
        .add_observer(ragdoll::remove_ragdoll)
        .add_systems(PostUpdate, systems.in_set(JointwiseSystems::Physics));
}

/// Reads the entities, steps, and writes them.
fn simulate(
    time: Res<Time>,
    mut physics: ResMut<Physics>,
    mut hierarchy: Hierarchy,
    ragdolls: Query<&Ragdoll>,
    mut refusals: MessageWriter<Refusal>,
) {
    physics.sort(&hierarchy);
    let Physics { world, links, characters, probe, order } = &mut *physics;
    links.retain(|_, link| world.contains(link.body()));
    let seconds = time.delta_secs();
    for &(_, entity) in &*order {
        if let Some(link) = links.get_mut(&entity) {
            accepted(link.follow(entity, &hierarchy, world, probe, seconds), entity, &mut refusals);
        }
        if let (Some(character), Ok(ragdoll)) = (characters.get_mut(&entity), ragdolls.get(entity))
        {
            accepted(character.follow(ragdoll, &hierarchy, world, seconds), entity, &mut refusals);
        }
    }
    if let Err(error) = world.advance(time.delta_secs_f64()) {
        log::warn!("physics stood still: {error}");
    }
    for &(_, entity) in &*order {
        if let Some(link) = links.get_mut(&entity) {
            accepted(link.drive(entity, &mut hierarchy, world), entity, &mut refusals);
        }
        if let Some(character) = characters.get_mut(&entity) {
            accepted(character.drive(entity, &mut hierarchy, world), entity, &mut refusals);
        }
    }
}
