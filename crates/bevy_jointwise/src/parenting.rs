//! The parent inverse, and changing parents without moving.

use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
use bevy_math::Affine3A;
use bevy_transform::components::Transform;
use jointwise::{Parenting, Poses, Rig, Unparenting, glam};

use crate::hierarchy::Hierarchy;
use crate::{Reason, Refusal, ToBevy};

/// Blender's parent inverse: a matrix between the parent's `GlobalTransform` and this entity's
/// `Transform`. It may hold shear, and it counts on an entity with no parent too.
///
/// [`ParentingCommands`] work it out. Removing it is Blender's "Clear Parent Inverse".
#[derive(Component, Debug, Clone, Copy, PartialEq, Default)]
#[component(on_remove = hand_back_to_bevy)]
pub struct ParentInverse(pub Affine3A);

/// Bevy propagates only what it has seen change.
fn hand_back_to_bevy(mut world: DeferredWorld, context: HookContext) {
    if let Some(mut transform) = world.get_mut::<Transform>(context.entity) {
        transform.set_changed();
    }
}

/// Changes an entity's parent, and sets its `Transform` and [`ParentInverse`] to suit.
///
/// Each works from the `Transform`s as they are when it is applied, so the entities may have been
/// spawned or moved just before. A cycle, a parent that is gone or scaled to zero, or a value that
/// is not finite changes nothing, and gives a [`Refusal`].
pub trait ParentingCommands {
    /// Makes the entity a child of `parent`. With [`Parenting::KeepWorld`], nothing moves.
    fn parent_to(&mut self, parent: Entity, how: Parenting) -> &mut Self;

    /// Makes the entity a root. With [`Unparenting::KeepWorld`], nothing moves.
    fn unparent(&mut self, how: Unparenting) -> &mut Self;
}

impl ParentingCommands for EntityCommands<'_> {
    fn parent_to(&mut self, parent: Entity, how: Parenting) -> &mut Self {
        queue(self, Change::Parent(parent, how))
    }

    fn unparent(&mut self, how: Unparenting) -> &mut Self {
        queue(self, Change::Unparent(how))
    }
}

#[derive(Clone, Copy)]
enum Change {
    Parent(Entity, Parenting),
    Unparent(Unparenting),
}

fn queue<'a, 'b>(entity: &'a mut EntityCommands<'b>, change: Change) -> &'a mut EntityCommands<'b> {
    let child = entity.id();
    entity.commands().run_system_cached_with(change_parent, (child, change));
    entity
}

fn change_parent(
    In((child, change)): In<(Entity, Change)>,
    mut hierarchy: Hierarchy,
    mut refusals: MessageWriter<Refusal>,
) {
    let solved = solve(&hierarchy, child, change)
        .and_then(|(basis, inverse)| hierarchy.set_basis(child, basis).map(|()| inverse));
    let Some(inverse) = crate::refusal::accepted(solved, child, &mut refusals) else { return };
    let mut child = hierarchy.commands.entity(child);
    match change {
        Change::Parent(parent, _) => child.try_insert(ChildOf(parent)),
        Change::Unparent(_) => child.try_remove::<ChildOf>(),
    };
    if inverse == glam::Affine3A::IDENTITY {
        child.try_remove::<ParentInverse>();
    } else {
        child.try_insert(ParentInverse(inverse.to_bevy()));
    }
}

/// The new basis and parent inverse, from a scene that has only the child and its two parents.
fn solve(
    hierarchy: &Hierarchy,
    child: Entity,
    change: Change,
) -> Result<(jointwise::Transform, glam::Affine3A), Reason> {
    let basis = hierarchy.basis(child)?;
    let mut scene = Poses::new(&Rig::new(), 1);
    let stand_in = |scene: &mut Poses, entity, world| {
        let node = scene.add(&hierarchy.name(entity), None, jointwise::Transform::IDENTITY)?;
        scene.set_parent_inverse(0, node, world).map(|()| node)
    };
    let old_parent = hierarchy.parent(child);
    let old_node = old_parent.map(|it| stand_in(&mut scene, it, hierarchy.parent_world(child)));
    let old_node = old_node.transpose()?;
    let node = scene.add(&hierarchy.name(child), old_node, basis)?;
    scene.set_parent_inverse(0, node, hierarchy.parent_inverse(child))?;
    match change {
        Change::Unparent(how) => scene.unparent(node, how)?,
        Change::Parent(parent, _) if hierarchy.lineage(parent).any(|it| it == child) => {
            return Err(Reason::Cycle(parent));
        }
        Change::Parent(parent, how) => {
            let new_node = match old_node.filter(|_| old_parent == Some(parent)) {
                Some(same) => same,
                None => stand_in(&mut scene, parent, hierarchy.world(parent)?)?,
            };
            scene.set_parent(node, new_node, how)?;
        }
    }
    Ok((scene.basis(0, node)?, scene.parent_inverse(0, node)?))
}
