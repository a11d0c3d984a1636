//! Bevy's entities as a Jointwise hierarchy, at any point in the frame.

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use bevy_transform::components::Transform;
use jointwise::glam::Affine3A;
use jointwise::{NodeId, Poses};

use crate::crowd::{CrowdJoint, Crowds};
use crate::{ParentInverse, Reason, Rest, ToBevy, ToJointwise};

type Basis = jointwise::Transform;
type Node = (
    Option<&'static mut Transform>,
    Option<&'static CrowdJoint>,
    Option<&'static mut ParentInverse>,
    Option<&'static ChildOf>,
);

/// Reads and writes bases wherever they are kept, in a `Transform` or in a crowd. Its world
/// matrices are never stale, as a `GlobalTransform` is until the frame's end.
#[derive(SystemParam)]
pub(crate) struct Hierarchy<'w, 's> {
    nodes: Query<'w, 's, Node>,
    names: Query<'w, 's, &'static Name>,
    rests: Query<'w, 's, &'static Rest>,
    pub crowds: ResMut<'w, Crowds>,
    overrides: ResMut<'w, Overrides>,
    pub commands: Commands<'w, 's>,
}

/// What IK and ragdolls wrote this frame, in order.
#[derive(Resource, Default)]
pub(crate) struct Overrides {
    bases: Vec<Override<Basis>>,
    inverses: Vec<Override<Affine3A>>,
}

struct Override<T> {
    entity: Entity,
    before: T,
    written: T,
}

impl Hierarchy<'_, '_> {
    pub fn given_name(&self, entity: Entity) -> Option<&str> {
        self.names.get(entity).ok().map(Name::as_str)
    }

    /// What an error calls it.
    pub fn name(&self, entity: Entity) -> String {
        self.given_name(entity).map_or_else(|| entity.to_string(), str::to_owned)
    }

    pub fn rest(&self, entity: Entity) -> Option<Basis> {
        self.rests.get(entity).ok().map(|rest| rest.0.to_jointwise())
    }

    pub fn parent(&self, entity: Entity) -> Option<Entity> {
        Some(self.nodes.get(entity).ok()?.3?.parent())
    }

    /// `entity`, its parent, and so on.
    pub fn lineage(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        lineage(entity, |entity| self.parent(entity))
    }

    pub fn parent_inverse(&self, entity: Entity) -> Affine3A {
        let inverse = self.nodes.get(entity).ok().and_then(|node| node.2);
        inverse.map_or(Affine3A::IDENTITY, |inverse| inverse.0.to_jointwise())
    }

    pub fn basis(&self, entity: Entity) -> Result<Basis, Reason> {
        match self.nodes.get(entity) {
            Ok((_, Some(joint), ..)) => Ok(self.crowds.basis(joint)?),
            Ok((Some(transform), ..)) => Ok(transform.to_jointwise()),
            _ => Err(Reason::NoSuchEntity(entity)),
        }
    }

    pub fn world(&self, entity: Entity) -> Result<Affine3A, Reason> {
        Ok(self.frame(entity) * self.basis(entity)?.to_affine())
    }

    /// The space that the basis of `entity` is in.
    pub fn frame(&self, entity: Entity) -> Affine3A {
        self.parent_world(entity) * self.parent_inverse(entity)
    }

    /// An ancestor with no place in the world ends the way up.
    pub fn parent_world(&self, entity: Entity) -> Affine3A {
        let locals = self.lineage(entity).skip(1).map_while(|ancestor| {
            Some(self.parent_inverse(ancestor) * self.basis(ancestor).ok()?.to_affine())
        });
        locals.reduce(|below, local| local * below).unwrap_or_default()
    }

    pub fn set_basis(&mut self, entity: Entity, basis: Basis) -> Result<(), Reason> {
        match self.nodes.get_mut(entity) {
            Ok((_, Some(joint), ..)) => self.crowds.set_basis(joint, basis)?,
            Ok((Some(mut transform), ..)) => drop(transform.set_if_neq(basis.to_bevy())),
            _ => return Err(Reason::NoSuchEntity(entity)),
        }
        Ok(())
    }

    /// On an entity that has none yet, it takes effect after the system.
    pub fn set_parent_inverse(&mut self, entity: Entity, inverse: Affine3A) {
        let component = ParentInverse(inverse.to_bevy());
        if let Ok((_, _, Some(mut present), _)) = self.nodes.get_mut(entity) {
            present.set_if_neq(component);
        } else if inverse != Affine3A::IDENTITY {
            self.commands.entity(entity).try_insert(component);
        }
    }

    /// Sets the parent inverse until [`undo_overrides`] runs in the next frame.
    #[cfg(feature = "physics")]
    pub fn override_parent_inverse(&mut self, entity: Entity, written: Affine3A) {
        let before = self.parent_inverse(entity);
        if before != written {
            self.set_parent_inverse(entity, written);
            self.overrides.inverses.push(Override { entity, before, written });
        }
    }

    /// Sets the basis until [`undo_overrides`] runs in the next frame.
    pub fn override_basis(&mut self, entity: Entity, basis: Basis) -> Result<(), Reason> {
        let before = self.basis(entity)?;
        if before != basis {
            self.set_basis(entity, basis)?;
            let written = self.basis(entity)?;
            self.overrides.bases.push(Override { entity, before, written });
        }
        Ok(())
    }

    /// Poses `instance` as `joints` now stand. The first is a top one, and all such share a parent.
    pub fn copy_to(
        &self,
        poses: &mut Poses,
        instance: usize,
        joints: impl IntoIterator<Item = (Entity, NodeId)>,
    ) -> Result<(), Reason> {
        for (index, (entity, node)) in joints.into_iter().enumerate() {
            if index == 0 {
                poses.set_root(instance, self.parent_world(entity))?;
            }
            poses.set_basis(instance, node, self.basis(entity)?)?;
            let inverse = self.parent_inverse(entity);
            if inverse != poses.parent_inverse(instance, node)? {
                poses.set_parent_inverse(instance, node, inverse)?;
            }
        }
        Ok(())
    }
}

/// `entity` and its ancestors. Bevy lets `ChildOf` form a loop; there the walk ends within a few
/// rounds (Brent's method).
pub(crate) fn lineage(
    entity: Entity,
    parent_of: impl Fn(Entity) -> Option<Entity>,
) -> impl Iterator<Item = Entity> {
    let (mut landmark, mut steps) = (entity, 0_usize);
    std::iter::successors(Some(entity), move |&entity| {
        steps += 1;
        if steps.is_power_of_two() {
            landmark = entity;
        }
        parent_of(entity).filter(|&parent| parent != landmark)
    })
}

/// Gives animation the pose back. Otherwise a joint that no clip moves would keep the last
/// solution, and a goal at half weight would creep all the way. What the app has set since, stays.
pub(crate) fn undo_overrides(mut hierarchy: Hierarchy) {
    fn unless_changed<T: PartialEq>(now: T, written: T, before: T) -> T {
        if now == written { before } else { now }
    }
    while let Some(Override { entity, before, written }) = hierarchy.overrides.bases.pop() {
        let Ok(now) = hierarchy.basis(entity) else { continue };
        let basis = Basis {
            location: unless_changed(now.location, written.location, before.location),
            rotation: unless_changed(now.rotation, written.rotation, before.rotation),
            scale: unless_changed(now.scale, written.scale, before.scale),
        };
        hierarchy.set_basis(entity, basis).ok();
    }
    while let Some(Override { entity, before, written }) = hierarchy.overrides.inverses.pop() {
        let now = hierarchy.parent_inverse(entity);
        hierarchy.set_parent_inverse(entity, unless_changed(now, written, before));
    }
}
