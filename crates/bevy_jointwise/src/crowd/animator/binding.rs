//! Binding a character's nodes to the entities under its animator, by name and from the top down.

use std::collections::HashMap;

use bevy_camera::visibility::Visibility;
use bevy_ecs::prelude::*;
use bevy_mesh::Mesh3d;
use bevy_reflect::Reflect;
use jointwise::{NodeId, Rig};

use crate::crowd::batch::Batch;
use crate::crowd::layout::{Skeleton, rest_of};
use crate::crowd::targets::Descendant;
use crate::{Rest, ToBevy};

/// An entity that the plugin spawned for a socket, which the model does not have.
#[derive(Component, Reflect, Clone)]
#[reflect(Component, Clone)]
pub(crate) struct Socket;

/// The entities of `tree` that stand for the batch's nodes, under whichever entity gives the most.
/// Sockets are left out.
pub(super) fn bind(batch: &Batch, tree: &[Descendant]) -> Skeleton {
    let mut children = Children::new();
    for (index, it) in tree.iter().enumerate().filter(|(_, it)| !it.entity.contains::<Socket>()) {
        if let Some((parent, name)) = it.parent.zip(it.name()) {
            children.entry((parent, name.as_str())).or_default().push(index);
        }
    }
    let binder = Binder { rig: batch.crowd.character().rig(), tree, children };
    let is_top = |node: &NodeId| binder.rig.parent(*node) == Ok(None);
    let tops = Vec::from_iter(batch.nodes.joints().iter().copied().filter(is_top));
    let (mut anchor, mut bound) = (0, HashMap::new());
    for candidate in 0..tree.len() {
        let found = binder.bind_under(candidate, &tops);
        if found.len() > bound.len() {
            (anchor, bound) = (candidate, found);
        }
    }
    let mut joints = vec![None; batch.nodes.joints().len()];
    for (index, node) in bound {
        joints[batch.column(node).expect("it is the rig's")] = Some(tree[index].entity.id());
    }
    Skeleton { anchor: tree[anchor].entity.id(), joints }
}

/// Indices in the tree, by their parent's index and their name.
type Children<'a> = HashMap<(usize, &'a str), Vec<usize>>;

struct Binder<'a> {
    rig: &'a Rig,
    tree: &'a [Descendant<'a>],
    children: Children<'a>,
}

impl Binder<'_> {
    /// The node of each index in the tree, with `tops` among the children of `anchor`.
    fn bind_under(&self, anchor: usize, tops: &[NodeId]) -> HashMap<usize, NodeId> {
        let mut bound = HashMap::new();
        let mut pending = Vec::from_iter(tops.iter().map(|&node| (node, anchor)));
        let mut next = 0;
        while let Some(&(node, parent)) = pending.get(next) {
            next += 1;
            if let Some(index) = self.child_for(node, parent, &bound) {
                bound.insert(index, node);
                let below = self.rig.children(node).into_iter().flatten();
                pending.extend(below.map(|child| (child, index)));
            }
        }
        bound
    }

    /// Of namesakes, the first that is no primitive of a mesh and rests as the node does.
    fn child_for(
        &self,
        node: NodeId,
        parent: usize,
        taken: &HashMap<usize, NodeId>,
    ) -> Option<usize> {
        let (name, rest) = (self.rig.name(node).ok()?, self.rig.rest(node).ok()?.to_bevy());
        let find = |name: &str| {
            let namesakes = self.children.get(&(parent, name))?.iter().copied();
            namesakes.filter(|index| !taken.contains_key(index)).min_by_key(|&index| {
                let entity = self.tree[index].entity;
                (entity.contains::<Mesh3d>(), rest_of(entity).translation != rest.translation)
            })
        };
        // Jointwise numbers a repeated name, and calls a node without one otherwise than Bevy does.
        let is_number = |text: &str| text.parse::<usize>().is_ok();
        let stem = name.rsplit_once('#').filter(|it| is_number(it.1)).map_or(name, |it| it.0);
        let index = stem.strip_prefix("node").filter(|index| is_number(index));
        find(name)
            .or_else(|| find(stem))
            .or_else(|| find(&format!("GltfNode{}", index?)).or_else(|| find("")))
    }
}

/// The entities of sockets in `tree`, by name.
pub(super) fn sockets_in(tree: &[Descendant]) -> HashMap<String, Entity> {
    let sockets = tree.iter().filter(|it| it.entity.contains::<Socket>());
    sockets.filter_map(|it| Some((it.name()?.to_string(), it.entity.id()))).collect()
}

/// Gives each socket whose joint is bound an entity under it: the one in `earlier`, with its props,
/// or a new one.
pub(super) fn bind_sockets(
    world: &mut World,
    batch: &Batch,
    skeleton: &mut Skeleton,
    earlier: &HashMap<String, Entity>,
) -> Result<(), jointwise::Error> {
    let character = batch.crowd.character();
    let (rig, column) = (character.rig(), |node| batch.column(node).expect("it is the rig's"));
    for &socket in character.sockets() {
        let parent = rig.parent(socket)?.and_then(|parent| skeleton.joints[column(parent)]);
        let (Some(parent), None) = (parent, skeleton.joints[column(socket)]) else { continue };
        let (name, rest) = (rig.name(socket)?, rig.rest(socket)?.to_bevy());
        let mut entity = match earlier.get(name) {
            Some(&entity) => world.entity_mut(entity),
            None => world.spawn((Socket, Name::new(name.to_owned()), Visibility::default(), rest)),
        };
        if entity.get() != Some(&ChildOf(parent)) {
            entity.insert(ChildOf(parent));
        }
        skeleton.joints[column(socket)] = Some(entity.insert(Rest(rest)).id());
    }
    Ok(())
}
