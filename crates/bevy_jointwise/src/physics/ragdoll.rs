//! One character handed to physics, and back.

use std::sync::Arc;

use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use jointwise::physics::ragdoll::Puppet;
use jointwise::physics::{BodyId, World};
use jointwise::{NodeId, Poses};

use super::Physics;
use super::skeleton::{Anatomy, Fitted, Skeleton};
use crate::hierarchy::Hierarchy;
use crate::refusal::accepted;
use crate::{Reason, Refusal};

/// Fits bodies and joints to the character under this entity, to take over from its animation.
///
/// Put it on the entity that spawns the glTF scene; it waits for the scene. The skeleton is the
/// joints of the skinned meshes, or without those the animation targets and the entities with a
/// [`JointLimit`](crate::JointLimit). Limits are read when it is fitted.
///
/// Insert it early and set [`active`](Self::active) later: then the bodies start with the velocity
/// that the animation gave them. This entity itself is not moved.
#[derive(Component, Debug, Clone, Copy, PartialEq)]
#[require(Transform)]
pub struct Ragdoll {
    /// Whether physics has the character.
    pub active: bool,
    /// How hard the muscles pull toward the animation: from 0, which is limp, to 1.
    pub strength: f32,
    /// How much of the pose is the ragdoll's, from 0 to 1. Ease it to 0 before it goes inactive.
    pub blend: f32,
    /// Whether the first part, usually the hips, follows the animation and carries the rest.
    pub pinned: bool,
    mass: f32,
}

impl Ragdoll {
    /// An inactive, limp ragdoll that weighs `mass` kilograms.
    pub fn new(mass: f32) -> Self {
        Self { active: false, strength: 0.0, blend: 1.0, pinned: false, mass }
    }

    /// The same, active from the start.
    #[must_use]
    pub fn activated(self) -> Self {
        Self { active: true, ..self }
    }
}

pub(super) struct Character {
    /// Each with the parent that it had at the fit.
    entities: Vec<[Entity; 2]>,
    fitted: Arc<Fitted>,
    poses: Poses,
    puppet: Puppet,
    /// Whether the poses have been read from the entities yet.
    followed: bool,
}

/// Fits new ragdolls, and again those that lost a joint or changed their mass.
pub(super) fn fit_ragdolls(
    ragdolls: Query<(Entity, &Ragdoll)>,
    anatomy: Anatomy,
    hierarchy: Hierarchy,
    mut physics: ResMut<Physics>,
    mut refusals: MessageWriter<Refusal>,
    mut refused: Local<EntityHashMap<Skeleton>>,
) {
    let Physics { world, characters, .. } = &mut *physics;
    refused.retain(|&entity, _| ragdolls.contains(entity));
    for (entity, ragdoll) in &ragdolls {
        if characters.get(&entity).is_some_and(|it| it.still_fits(ragdoll, &hierarchy)) {
            continue;
        }
        let old = characters.remove(&entity).map(|old| old.leave(world));
        let Some(skeleton) = anatomy.skeleton(&hierarchy, entity, ragdoll.mass) else { continue };
        if refused.get(&entity).is_some_and(|it| it.kind == skeleton.kind) {
            continue;
        }
        let shared = characters.values().find(|it| it.fitted.kind == skeleton.kind);
        let fitted = match shared {
            Some(other) => Ok(other.fitted.clone()),
            None => anatomy.fit(&hierarchy, &skeleton).map(Arc::new),
        };
        let Some(fitted) = accepted(fitted, entity, &mut refusals) else {
            refused.insert(entity, skeleton);
            continue;
        };
        let mut character = Character::new(skeleton.entities, fitted);
        if let Some(fallen) = old.filter(|bases| !bases.is_empty()) {
            accepted(character.resume(&fallen, &hierarchy, world), entity, &mut refusals);
        }
        characters.insert(entity, character);
    }
}

pub(super) fn remove_ragdoll(event: On<Remove, Ragdoll>, mut physics: ResMut<Physics>) {
    if let Some(character) = physics.characters.remove(&event.entity) {
        character.leave(&mut physics.world);
    }
}

impl Character {
    fn new(entities: Vec<[Entity; 2]>, fitted: Arc<Fitted>) -> Self {
        let (poses, puppet) = (Poses::new(&fitted.rig, 1), fitted.ragdoll.puppet(0));
        Self { entities, fitted, poses, puppet, followed: false }
    }

    /// The joints that have a body now.
    pub fn parts(&self) -> impl Iterator<Item = (Entity, BodyId)> {
        let joints = self.puppet.parts().iter().map(|part| self.entities[part.node.index()][0]);
        joints.zip(self.puppet.bodies().iter().copied())
    }

    fn is_active(&self) -> bool {
        !self.puppet.bodies().is_empty()
    }

    fn still_fits(&self, ragdoll: &Ragdoll, hierarchy: &Hierarchy) -> bool {
        self.fitted.kind.mass == ragdoll.mass.to_bits()
            && self.entities.iter().all(|&[joint, parent]| hierarchy.parent(joint) == Some(parent))
    }

    /// Takes its bodies out of the world, and returns the bases that they gave the joints.
    fn leave(mut self, world: &mut World) -> EntityHashMap<jointwise::Transform> {
        let posed = joints(&self.entities, &self.fitted).filter(|_| self.is_active());
        let bases = posed.filter_map(|(it, node)| Some((it, self.poses.basis(0, node).ok()?)));
        let bases = bases.collect();
        self.puppet.despawn(&mut self.poses, world).expect("its own poses have every bone");
        bases
    }

    /// Takes over as an earlier fit lay, so that losing a limb does not stand the body up again.
    fn resume(
        &mut self,
        fallen: &EntityHashMap<jointwise::Transform>,
        hierarchy: &Hierarchy,
        world: &mut World,
    ) -> Result<(), Reason> {
        hierarchy.copy_to(&mut self.poses, 0, joints(&self.entities, &self.fitted))?;
        for (joint, node) in joints(&self.entities, &self.fitted) {
            fallen.get(&joint).map_or(Ok(()), |&basis| self.poses.set_basis(0, node, basis))?;
        }
        Ok(self.puppet.spawn(&mut self.poses, world)?)
    }

    pub fn follow(
        &mut self,
        ragdoll: &Ragdoll,
        hierarchy: &Hierarchy,
        world: &mut World,
        seconds: f32,
    ) -> Result<(), Reason> {
        // It takes over from the last frame's pose, so that this frame's step is not taken twice.
        match (ragdoll.active, self.is_active()) {
            (true, false) if self.followed => self.puppet.spawn(&mut self.poses, world)?,
            (false, true) => self.puppet.despawn(&mut self.poses, world)?,
            _ => {}
        }
        let Self { entities, fitted, poses, puppet, .. } = self;
        puppet.undo(poses)?;
        hierarchy.copy_to(poses, 0, joints(entities, fitted))?;
        puppet.set_strength(ragdoll.strength)?;
        puppet.set_blend(ragdoll.blend)?;
        puppet.set_pinned(ragdoll.pinned);
        puppet.follow(poses, seconds)?;
        self.followed = true;
        Ok(puppet.flex(world)?)
    }

    pub fn drive(
        &mut self,
        character: Entity,
        hierarchy: &mut Hierarchy,
        world: &World,
    ) -> Result<(), Reason> {
        if !self.is_active() {
            return Ok(());
        }
        // A body above it may have moved in this step.
        self.poses.set_root(0, hierarchy.world(character)?)?;
        self.puppet.drive(world, &mut self.poses)?;
        for (joint, node) in joints(&self.entities, &self.fitted) {
            hierarchy.override_basis(joint, self.poses.basis(0, node)?)?;
            hierarchy.override_parent_inverse(joint, self.poses.parent_inverse(0, node)?);
        }
        Ok(())
    }
}

fn joints(entities: &[[Entity; 2]], fitted: &Fitted) -> impl Iterator<Item = (Entity, NodeId)> {
    entities.iter().map(|&[entity, _]| entity).zip(fitted.nodes.iter().copied())
}
