//! Binding clips to the entities under a member: by `AnimationTargetId`, or else by name path.

use std::ops::Range;

use bevy_animation::{AnimatedBy, AnimationClip, AnimationTargetId};
use bevy_ecs::prelude::*;
use bevy_mesh::skinning::SkinnedMesh;
use bevy_world_serialization::{WorldAssetRoot, WorldInstance, WorldInstanceSpawner};

use super::is_member;

/// The member, or an entity under it.
pub(super) struct Descendant<'w> {
    pub entity: EntityRef<'w>,
    /// An earlier index. Only the member has none.
    pub parent: Option<usize>,
    /// What the clips call it, if it is bound.
    pub target: Option<AnimationTargetId>,
}

/// The member and all under it, depth first. A member inside another, such as a rider, is left to
/// itself.
pub(super) fn descendants(world: &World, member: Entity) -> Vec<Descendant<'_>> {
    let mut tree = Vec::new();
    let mut pending = vec![(member, None)];
    while let Some((id, parent)) = pending.pop() {
        let Ok(entity) = world.get_entity(id) else { continue };
        if parent.is_none() || !is_member(entity) {
            let children = entity.get::<Children>().into_iter().flatten();
            pending.extend(children.rev().map(|&child| (child, Some(tree.len()))));
            tree.push(Descendant { entity, parent, target: None });
        }
    }
    tree
}

/// Whether the member has a scene that is yet to be spawned. All that is under it then is props.
pub(super) fn awaits_scene(world: &World, member: Entity) -> bool {
    let spawned =
        world.get_resource::<WorldInstanceSpawner>().zip(world.get::<WorldInstance>(member));
    world.get::<WorldAssetRoot>(member).is_some()
        && !spawned.is_some_and(|(spawner, instance)| spawner.instance_is_ready(**instance))
}

/// Whether a model has been spawned in the tree. A label or a camera on the member is none.
pub(super) fn has_model(tree: &[Descendant]) -> bool {
    tree.iter().skip(1).any(|it| {
        let under_a_name = it.parent.is_some_and(|up| up > 0 && tree[up].name().is_some());
        it.entity.contains::<AnimationTargetId>()
            || it.entity.contains::<SkinnedMesh>()
            || (under_a_name && it.name().is_some())
    })
}

/// Sets the targets of the entities that `clips` animate.
pub(super) fn bind(tree: &mut [Descendant], clips: &[&AnimationClip]) {
    let is_moved = |target| clips.iter().any(|clip| clip.curves_for_target(target).is_some());
    bind_by_id(tree, is_moved);
    let by_id = Vec::from_iter(tree.iter().map(|it| it.target));
    let mut root = 0;
    while root < tree.len() {
        let below = tree[root + 1..].iter().take_while(|it| it.parent >= Some(root)).count();
        let branch = root..root + 1 + below;
        if tree[root].target.is_none() {
            // A namesake of a joint that has the id is none, unless it carries that joint.
            let outside = || by_id[..branch.start].iter().chain(&by_id[branch.end..]);
            let is_free = |target| is_moved(target) && outside().all(|&it| it != Some(target));
            bind_by_path(tree, branch.clone(), is_free);
        }
        // No path starts under a joint: what hangs there is a prop.
        root = if tree[root].target.is_some() { branch.end } else { root + 1 };
    }
}

/// Whether `clip` has curves, and none of them is for a bound entity.
pub(super) fn misses(tree: &[Descendant], clip: &AnimationClip) -> bool {
    let mut targets = tree.iter().filter_map(|it| it.target);
    !clip.curves().is_empty() && targets.all(|it| clip.curves_for_target(it).is_none())
}

/// Binds all the targets of each player that has a moved one. So a prop, even an animated one,
/// does not set its carrier apart.
fn bind_by_id(tree: &mut [Descendant], is_moved: impl Fn(AnimationTargetId) -> bool) {
    let player = |it: &Descendant| it.entity.get::<AnimatedBy>().map(|by| by.0);
    let id = |it: &Descendant| it.entity.get::<AnimationTargetId>().copied();
    let moved = tree.iter().skip(1).filter(|it| id(it).is_some_and(&is_moved));
    let mut players = Vec::from_iter(moved.map(player));
    players.dedup();
    for it in &mut tree[1..] {
        it.target = id(it).filter(|_| players.contains(&player(it)));
    }
}

/// Derives ids as Bevy's glTF loader does, from the names on the way down from the first entity
/// of `branch`. It binds the moved entities that are not bound, and those on the way to them.
fn bind_by_path(
    tree: &mut [Descendant],
    branch: Range<usize>,
    is_moved: impl Fn(AnimationTargetId) -> bool,
) {
    let root = branch.start;
    if tree[root].name().is_none() {
        return;
    }
    // In reverse, so that an entity hears from its children first.
    let mut leads_to_moved = vec![false; tree.len()];
    for index in (root.max(1)..branch.end).rev() {
        if tree[index].target.is_some() {
            continue;
        }
        let Some(target) = path_id(tree, root, index) else { continue };
        if leads_to_moved[index] || is_moved(target) {
            tree[index].target = Some(target);
            if let Some(parent) = tree[index].parent {
                leads_to_moved[parent] = true;
            }
        }
    }
}

/// `None` if an entity on the way has no name.
fn path_id(tree: &[Descendant], root: usize, index: usize) -> Option<AnimationTargetId> {
    let upward = std::iter::successors(Some(index), |&it| tree[it].parent.filter(|_| it != root));
    let names = upward.map(|it| tree[it].name()).collect::<Option<Vec<_>>>()?;
    Some(AnimationTargetId::from_names(names.into_iter().rev()))
}

impl<'w> Descendant<'w> {
    pub fn name(&self) -> Option<&'w Name> {
        self.entity.get()
    }
}
