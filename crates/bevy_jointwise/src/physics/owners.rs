//! From bodies to their entities, and back.

use std::collections::HashMap;

use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use jointwise::physics::{BodyId, World};

/// It also knows the bodies that were removed since the last step, whose contacts end in the next.
#[derive(Default)]
pub(super) struct Owners {
    entities: HashMap<BodyId, Entity>,
    /// The joints of ragdolls.
    parts: EntityHashMap<BodyId>,
}

impl Owners {
    pub fn entity(&self, body: BodyId) -> Option<Entity> {
        self.entities.get(&body).copied()
    }

    pub fn part(&self, joint: Entity) -> Option<BodyId> {
        self.parts.get(&joint).copied()
    }

    pub fn add_body(&mut self, entity: Entity, body: BodyId) {
        self.entities.insert(body, entity);
    }

    /// The parts of one ragdoll, which come and go together.
    pub fn add_parts(&mut self, parts: impl Iterator<Item = (Entity, BodyId)>) {
        for (joint, body) in parts {
            if self.entities.insert(body, joint) == Some(joint) {
                return;
            }
            self.parts.insert(joint, body);
        }
    }

    pub fn forget_removed(&mut self, world: &World) {
        self.entities.retain(|&body, _| world.contains(body));
        self.parts.retain(|_, body| world.contains(*body));
    }
}
