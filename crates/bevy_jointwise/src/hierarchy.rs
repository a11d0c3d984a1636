//! Bevy's entities as a Jointwise hierarchy, at any point in the frame.

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use bevy_transform::components::Transform;
use jointwise::glam::Affine3A;
use jointwise::rig::{Override, Placement};
use jointwise::{NodeId, Poses};

use crate::crowd::{CrowdJoint, Crowds};
use crate::{ParentInverse, Reason, Rest, ToBevy, ToJointwise};

/// A local transform, without the parent inverse.
type Basis = jointwise::Transform;
type Node = (
    Option<&'static mut Transform>,
    Option<&'static CrowdJoint>,
    Option<&'static mut ParentInverse>,
    Option<&'static ChildOf>,
);

/// Reads and writes local transforms wherever they are kept, in a `Transform` or in a crowd. Its
/// world matrices are never stale, as a `GlobalTransform` is until the frame's end.
///
/// It sees disabled entities, which keep their place in the hierarchy.
#[derive(SystemParam)]
pub(crate) struct Hierarchy<'w, 's> {
    nodes: Query<'w, 's, Node, Allow<Disabled>>,
    names: Query<'w, 's, &'static Name, Allow<Disabled>>,
    rests: Query<'w, 's, &'static Rest, Allow<Disabled>>,
    children: Query<'w, 's, &'static Children, Allow<Disabled>>,
    disabled: Query<'w, 's, (), With<Disabled>>,
    pub crowds: ResMut<'w, Crowds>,
    overrides: ResMut<'w, Overrides>,
    pub commands: Commands<'w, 's>,
}

/// What IK, ragdolls and springs wrote this frame, in order.
#[derive(Resource, Default)]
pub(crate) struct Overrides(Vec<(Entity, Override)>);

impl Hierarchy<'_, '_> {
    pub fn given_name(&self, entity: Entity) -> Option<&str> {
        self.names.get(entity).ok().map(Name::as_str)
    }

    /// What an error calls it.
    pub fn name(&self, entity: Entity) -> String {
        self.given_name(entity).map_or_else(|| entity.to_string(), str::to_owned)
    }

    pub fn is_disabled(&self, entity: Entity) -> bool {
        self.disabled.contains(entity)
    }

    #[cfg(feature = "physics")]
    pub fn is_in_crowd(&self, entity: Entity) -> bool {
        self.nodes.get(entity).is_ok_and(|node| node.1.is_some())
    }

    pub fn check_enabled(&self, entity: Entity) -> Result<(), Reason> {
        if self.is_disabled(entity) { Err(Reason::Disabled(entity)) } else { Ok(()) }
    }

    pub fn rest(&self, entity: Entity) -> Option<Basis> {
        self.rests.get(entity).ok().map(|rest| rest.0.to_jointwise())
    }

    /// Of those children of `entity` that have one.
    pub fn rests_under(&self, entity: Entity) -> impl Iterator<Item = Basis> {
        self.children.get(entity).into_iter().flatten().filter_map(|&child| self.rest(child))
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
            // A copy of a crowd's joint has only that until its first frame.
            _ => self.rest(entity).ok_or(Reason::NoSuchEntity(entity)),
        }
    }

    pub fn placement(&self, entity: Entity) -> Result<Placement, Reason> {
        Ok(Placement { basis: self.basis(entity)?, parent_inverse: self.parent_inverse(entity) })
    }

    pub fn world(&self, entity: Entity) -> Result<Affine3A, Reason> {
        let Placement { basis, parent_inverse } = self.placement(entity)?;
        Ok(self.parent_world(entity) * parent_inverse * basis.to_affine())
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
            _ if self.rests.contains(entity) => {
                self.commands.entity(entity).try_insert(basis.to_bevy());
            }
            _ => return Err(Reason::NoSuchEntity(entity)),
        }
        Ok(())
    }

    /// Returns the placement as it reads back. A first parent inverse takes effect after the system.
    pub fn set_placement(&mut self, entity: Entity, to: Placement) -> Result<Placement, Reason> {
        self.set_basis(entity, to.basis)?;
        let component = ParentInverse(to.parent_inverse.to_bevy());
        if let Ok((_, _, Some(mut present), _)) = self.nodes.get_mut(entity) {
            present.set_if_neq(component);
        } else if to.parent_inverse != Affine3A::IDENTITY {
            self.commands.entity(entity).try_insert(component);
        }
        Ok(Placement { basis: self.basis(entity)?, ..to })
    }

    /// Places `entity` as `node` stands in `poses`, until [`undo_overrides`] runs in the next frame.
    pub fn override_from(
        &mut self,
        poses: &Poses,
        instance: usize,
        (entity, node): (Entity, NodeId),
    ) -> Result<(), Reason> {
        let before = self.placement(entity)?;
        let solved = Placement {
            basis: poses.basis(instance, node)?,
            parent_inverse: poses.parent_inverse(instance, node)?,
        };
        if solved != before {
            let written = self.set_placement(entity, solved)?;
            self.overrides.0.push((entity, Override { before, written }));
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

/// Takes back the last frame's IK, ragdolls and springs, last first. What the app has set since, stays.
pub(crate) fn undo_overrides(mut hierarchy: Hierarchy) {
    while let Some((entity, record)) = hierarchy.overrides.0.pop() {
        if let Ok(now) = hierarchy.placement(entity) {
            hierarchy.set_placement(entity, record.undo(now)).ok();
        }
    }
}
