//! Entity references in a cloned tree.
//!
//! Bevy clones a tree breadth first, and maps each component as it is copied. So a reference to an
//! entity farther down, such as a skin's joint or a goal's target, would stay on the original. Here
//! those are mapped once more, when the cloner has reached the deepest level and knows every entity.

use bevy_ecs::component::Mutable;
use bevy_ecs::entity::{ComponentCloneCtx, SourceComponent};
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_mesh::skinning::SkinnedMesh;

use crate::hierarchy::lineage;
use crate::{Animator, IkGoal};

/// The root of the last cloned tree that was marked, so that each is walked only once.
#[derive(Resource, PartialEq)]
struct NewestClone(Entity);

/// On a deepest entity of a tree that is being cloned: every entity of that tree.
#[derive(Component)]
#[component(storage = "SparseSet", clone_behavior = Custom(reach_deepest_level))]
pub(crate) struct DeepestOf(Vec<Entity>);

/// The clone behaviour of each component that makes its tree a character.
pub(crate) fn clone_in_tree<C: Component + Clone>(
    source: &SourceComponent,
    context: &mut ComponentCloneCtx,
) {
    if let Some(component) = source.read::<C>() {
        context.write_target_component(component.clone());
    }
    if context.linked_cloning() {
        let entity = context.source();
        context.queue_deferred(move |world, mapper| mark_deepest(world, mapper, entity));
    }
}

fn mark_deepest(world: &mut World, mapper: &mut dyn EntityMapper, entity: Entity) {
    let parent_of = |entity| world.get::<ChildOf>(entity).map(ChildOf::parent);
    let cloned = lineage(entity, parent_of).take_while(|&it| mapper.get_mapped(it) != it);
    let Some(top) = cloned.last() else { return };
    let clone = NewestClone(mapper.get_mapped(top));
    if world.get_resource() == Some(&clone) {
        return;
    }
    world.insert_resource(clone);

    let mut tree = vec![top];
    let mut visited = 0;
    while let Some(&parent) = tree.get(visited) {
        let children = world.get::<Children>(parent).into_iter().flatten();
        tree.extend(children.filter(|&&child| child != top));
        visited += 1;
    }
    let deepest = tree[tree.len() - 1];
    if deepest == entity {
        map_again(world, mapper, &tree);
    } else if let Ok(mut deepest) = world.get_entity_mut(deepest) {
        deepest.insert(DeepestOf(tree));
    }
}

fn reach_deepest_level(_: &SourceComponent, context: &mut ComponentCloneCtx) {
    let entity = context.source();
    context.queue_deferred(move |world, mapper| {
        if let Some(DeepestOf(tree)) = world.entity_mut(entity).take() {
            map_again(world, mapper, &tree);
        }
    });
}

fn map_again(world: &mut World, mapper: &mut dyn EntityMapper, originals: &[Entity]) {
    for &original in originals {
        let clone = mapper.get_mapped(original);
        if clone == original {
            continue;
        }
        map_component::<Animator>(world, mapper, clone);
        map_component::<IkGoal>(world, mapper, clone);
        map_component::<SkinnedMesh>(world, mapper, clone);
        #[cfg(feature = "physics")]
        {
            map_component::<crate::PhysicsJoint>(world, mapper, clone);
            map_component::<crate::IgnoreContacts>(world, mapper, clone);
        }
    }
}

fn map_component<C: Component<Mutability = Mutable>>(
    world: &mut World,
    mut mapper: &mut dyn EntityMapper,
    entity: Entity,
) {
    if let Some(mut component) = world.get_mut::<C>(entity) {
        Component::map_entities(&mut *component, &mut mapper);
    }
}

/// A cloner with a filter may never come to the mark.
pub(crate) fn clear_marks(
    marked: Query<Entity, (With<DeepestOf>, Allow<Disabled>)>,
    mut commands: Commands,
) {
    for entity in &marked {
        commands.entity(entity).try_remove::<DeepestOf>();
    }
}
