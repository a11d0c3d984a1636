//! One entity tied to one body.

use bevy_animation::AnimationTargetId;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use jointwise::glam::{Affine3A, Mat3};
use jointwise::physics::{Body, BodyId, BodyKind, NodeBody, Pose, World};
use jointwise::{Error, NodeId, Poses, Rig, math};

use super::Physics;
use crate::hierarchy::Hierarchy;
use crate::refusal::accepted;
use crate::{Reason, Refusal};

/// Less shear than this is rounding, and is not worth a parent inverse.
const LEAST_SHEAR: f32 = 1e-4;

/// Makes the entity a rigid body, under any parent: moving, scaled or sheared.
///
/// The body starts where the entity is. Its shape and inertia are in the entity's space, and take
/// the entity's world scale as it then is. A kinematic or fixed body follows the entity. A dynamic
/// one sets the entity's `Transform`, and its [`ParentInverse`](crate::ParentInverse) where that
/// takes shear; set the `Transform` yourself to teleport it, unless it is an animation target.
///
/// [`Physics::body`] gives its id. Inserting the component again makes a new body.
#[derive(Component, Debug, Clone)]
#[component(immutable)]
#[require(Transform)]
pub struct RigidBody(pub Body);

pub(super) struct Link {
    tie: NodeBody,
    /// The entity's world scale and shear, which the body cannot hold.
    stretch: Mat3,
    /// A clip may write the basis at any time, so that is no teleport.
    animated: bool,
    /// The basis as the last frame left it.
    basis: jointwise::Transform,
    /// The world matrix that the body was last put at by the entity.
    placed: Affine3A,
}

/// A scene of one node, which stands in for whichever entity is being read.
pub(super) struct Probe {
    poses: Poses,
    node: NodeId,
}

impl Default for Probe {
    fn default() -> Self {
        let mut rig = Rig::new();
        let node = rig.add("this entity", None, jointwise::Transform::IDENTITY);
        Self { node: node.expect("the identity is a valid basis"), poses: Poses::new(&rig, 1) }
    }
}

impl Probe {
    fn at(&mut self, world: Affine3A) -> Result<&mut Poses, Error> {
        self.poses.set_root(0, world).map(|()| &mut self.poses)
    }
}

pub(super) fn add_bodies(
    added: Query<(Entity, &RigidBody, Has<AnimationTargetId>), Changed<RigidBody>>,
    hierarchy: Hierarchy,
    mut physics: ResMut<Physics>,
    mut refusals: MessageWriter<Refusal>,
) {
    let Physics { world, links, probe, .. } = &mut *physics;
    for (entity, RigidBody(body), animated) in &added {
        let mut link = || -> Result<Link, Reason> {
            let (basis, placed) = (hierarchy.basis(entity)?, hierarchy.world(entity)?);
            let (node, stretch) = (probe.node, Pose::split(placed)?.1);
            let tie = NodeBody::new(world, probe.at(placed)?, 0, node, body.clone())?;
            Ok(Link { tie, stretch, animated, basis, placed })
        };
        links.extend(accepted(link(), entity, &mut refusals).map(|link| (entity, link)));
    }
}

pub(super) fn remove_body(event: On<Discard, RigidBody>, mut physics: ResMut<Physics>) {
    if let Some(link) = physics.links.remove(&event.entity) {
        // The app may have removed it from the world already.
        physics.world.remove(link.body()).ok();
    }
}

impl Link {
    pub fn body(&self) -> BodyId {
        self.tie.body()
    }

    pub fn release(&mut self, world: &mut World) -> Result<(), Error> {
        self.tie.release(world)
    }

    pub fn follow(
        &mut self,
        entity: Entity,
        hierarchy: &Hierarchy,
        world: &mut World,
        probe: &mut Probe,
        seconds: f32,
    ) -> Result<(), Reason> {
        let (kind, basis) = (world.state(self.body())?.kind, hierarchy.basis(entity)?);
        if kind == BodyKind::Dynamic && (self.animated || basis == self.basis) {
            return Ok(());
        }
        let placed = hierarchy.world(entity)?;
        if kind == BodyKind::Fixed && placed == self.placed {
            return Ok(());
        }
        let (pose, stretch) = Pose::split(placed)?;
        match kind {
            BodyKind::Kinematic => self.tie.follow(world, probe.at(placed)?, seconds)?,
            _ => world.set_pose(self.body(), pose)?,
        }
        (self.stretch, self.basis, self.placed) = (stretch, basis, placed);
        Ok(())
    }

    /// Unlike [`NodeBody::drive`], this is never undone: the entity stays where the body left it.
    pub fn drive(
        &mut self,
        entity: Entity,
        hierarchy: &mut Hierarchy,
        world: &World,
    ) -> Result<(), Reason> {
        if world.state(self.body())?.kind != BodyKind::Dynamic {
            return Ok(());
        }
        let flat =
            |_| Reason::Invalid("a body cannot be placed under a parent that is scaled to zero");
        let undo = |matrix| math::invert_affine(matrix).map_err(flat);
        let wanted = world.drawn_pose(self.body())?.stretched(self.stretch);
        let local = undo(hierarchy.parent_world(entity))? * wanted;
        let inverse = hierarchy.parent_inverse(entity);
        let mut solved = math::decompose_near(undo(inverse)? * local, self.basis);
        if solved.shear > LEAST_SHEAR {
            solved = math::decompose_near(local, self.basis);
            hierarchy.set_parent_inverse(entity, local * undo(solved.transform.to_affine())?);
        }
        hierarchy.set_basis(entity, solved.transform)?;
        self.basis = hierarchy.basis(entity)?;
        Ok(())
    }
}
