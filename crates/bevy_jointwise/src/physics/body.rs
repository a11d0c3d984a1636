//! Keeping one entity and its rigid body at the same place.

use bevy_animation::AnimationTargetId;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_reflect::prelude::*;
use bevy_transform::components::Transform;
use jointwise::Error;
use jointwise::glam::Affine3A;
use jointwise::physics::{Body, BodyId, BodyKind, MatrixBody, World};
use jointwise::rig::{Override, Placement};
use serde::{Deserialize, Serialize};

use super::Physics;
use crate::hierarchy::Hierarchy;
use crate::refusal::accepted;
use crate::{Reason, Refusal};

/// Makes the entity a rigid body, under any parent: moving, scaled or sheared.
///
/// The body starts where the entity is. Its shape and inertia are in the entity's space, and take
/// the entity's world scale. A kinematic or fixed body follows the entity, in size too. A dynamic
/// one sets the entity's `Transform`, and its [`ParentInverse`](crate::ParentInverse) where that
/// takes shear; set the `Transform` yourself to teleport it, unless clips animate it.
///
/// [`Physics::body`] gives its id. Inserting the component again makes a new body.
/// While the entity is `Disabled`, so is the body: it neither moves nor collides.
#[derive(Component, Reflect, Serialize, Deserialize, Debug, Clone)]
#[reflect(opaque, Component, Serialize, Deserialize, Debug, Clone)]
#[serde(transparent)]
#[component(immutable)]
#[require(Transform)]
pub struct RigidBody(pub Body);

/// The body of an entity with a [`RigidBody`].
pub(super) struct EntityBody {
    body: MatrixBody,
    /// A clip may write the `Transform` at any time, so that is no teleport.
    animated: bool,
    /// Whether the entity was disabled in the last frame.
    disabled: bool,
    /// The entity's placement without the body's shear, and as the last frame left it.
    last: Override,
    /// The entity's world matrix when the body last took it.
    followed: Affine3A,
}

type NewBody = (Changed<RigidBody>, Allow<Disabled>);

pub(super) fn add_bodies(
    added: Query<(Entity, &RigidBody, Has<AnimationTargetId>), NewBody>,
    hierarchy: Hierarchy,
    mut physics: ResMut<Physics>,
    mut refusals: MessageWriter<Refusal>,
) {
    let Physics { world, bodies, owners, .. } = &mut *physics;
    for (entity, RigidBody(description), animated) in &added {
        let mut add = || -> Result<EntityBody, Reason> {
            let placement = hierarchy.placement(entity)?;
            let followed = hierarchy.world(entity)?;
            let body = MatrixBody::new(world, followed, description.clone())?;
            let last = Override { before: placement, written: placement };
            Ok(EntityBody { body, animated, disabled: false, last, followed })
        };
        if let Some(body) = accepted(add(), entity, &mut refusals) {
            owners.add_body(entity, body.id());
            bodies.insert(entity, body);
        }
    }
}

pub(super) fn remove_body(event: On<Discard, RigidBody>, mut physics: ResMut<Physics>) {
    if let Some(body) = physics.bodies.remove(&event.entity) {
        // The app may have removed it from the world already.
        physics.world.remove(body.id()).ok();
    }
}

impl EntityBody {
    pub fn id(&self) -> BodyId {
        self.body.body()
    }

    pub fn release(&mut self, world: &mut World) -> Result<(), Error> {
        self.body.release(world)
    }

    /// Gives a kinematic body its target, and teleports another whose entity the app has moved.
    pub fn before_step(
        &mut self,
        entity: Entity,
        hierarchy: &Hierarchy,
        world: &mut World,
        seconds: f32,
    ) -> Result<(), Reason> {
        let toggled = self.disabled != hierarchy.is_disabled(entity);
        if toggled {
            self.disabled = !self.disabled;
            world.set_enabled(self.id(), !self.disabled)?;
        }
        if self.disabled {
            return Ok(());
        }
        let kind = world.state(self.id())?.kind;
        let animated = self.animated || hierarchy.is_in_crowd(entity);
        let edited = !animated && hierarchy.basis(entity)? != self.last.written.basis;
        if kind == BodyKind::Dynamic && !edited && !toggled {
            return Ok(());
        }
        let matrix = hierarchy.world(entity)?;
        match kind {
            BodyKind::Fixed if matrix == self.followed => {}
            // One that was moved while it was disabled must not sweep the way.
            BodyKind::Kinematic if !toggled => self.body.follow(world, matrix, seconds)?,
            _ => self.body.teleport(world, matrix)?,
        }
        self.followed = matrix;
        self.last.written.basis = hierarchy.basis(entity)?;
        Ok(())
    }

    /// Puts the entity on its dynamic body. That is never undone: it stays where the body left it.
    pub fn after_step(
        &mut self,
        entity: Entity,
        hierarchy: &mut Hierarchy,
        world: &World,
    ) -> Result<(), Reason> {
        if self.disabled || world.state(self.id())?.kind != BodyKind::Dynamic {
            return Ok(());
        }
        let Some(matrix) = self.body.drawn_matrix(world)? else { return Ok(()) };
        // From the entity's own parent inverse, or each frame's shear would pile up in it.
        let now = hierarchy.placement(entity)?;
        let before = Placement { basis: now.basis, ..self.last.undo(now) };
        let solved = before.at_world(hierarchy.parent_world(entity), matrix)?;
        self.last = Override { before, written: hierarchy.set_placement(entity, solved)? };
        Ok(())
    }
}
