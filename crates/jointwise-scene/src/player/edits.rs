//! What events do to nodes, and what of it lasts.

use std::collections::BTreeMap;

use jointwise::glam::Affine3A;
use jointwise::rig::{Child, Parent, Reparenting, reparent};
use jointwise::{Error, Transform};

use super::characters::Characters;
use super::events::Move;
use super::keys::Keys;
use crate::file::transform::Parts;
use crate::graph::links::Parentage;
use crate::graph::{Node, Nodes, SceneGraph};
use crate::problem::{Problem, Result};

/// The parts of bases that events have written, by scene index. They stand in for the rest pose.
#[derive(Clone, Default)]
pub struct Edits(BTreeMap<usize, (Node, Parts)>);

/// What acts on a basis in every frame, after the edits.
#[derive(Clone, Copy)]
pub struct Drivers<'a> {
    pub keys: &'a Keys,
    pub characters: &'a Characters,
}

impl Edits {
    /// Writes one crowd's again, as far as `unanimated` says that no clip has the part.
    pub fn apply(
        &self,
        scene: &mut SceneGraph,
        crowd: usize,
        unanimated: impl Fn(Node, Parts) -> Parts,
    ) -> Result<()> {
        let mut edits = self.0.range(scene.crowds()[crowd].indices());
        edits.try_for_each(|(_, &(node, parts))| write(scene, node, unanimated(node, parts)))
    }

    /// What events have written of one node's basis.
    pub fn of(&self, node: Node, scene: &SceneGraph) -> Option<Parts> {
        self.0.get(&scene.index(node)).map(|&(_, parts)| parts)
    }

    pub fn set(
        &mut self,
        scene: &mut SceneGraph,
        drivers: Drivers<'_>,
        nodes: &Nodes,
        parts: Parts,
    ) -> Result<()> {
        nodes.iter().try_for_each(|node| {
            let location = parts.location.map(|location| location + scene.grid_place(node));
            self.keep(scene, drivers, node, Parts { location, ..parts })
        })
    }

    /// Works out every copy's move before it makes any.
    pub fn make(
        &mut self,
        scene: &mut SceneGraph,
        drivers: Drivers<'_>,
        nodes: &Nodes,
        how: &Move,
    ) -> Result<()> {
        if let Move::Parent(parents, _) = how {
            scene.check_no_cycle(nodes, parents)?;
        }
        let moves = nodes.iter().map(|node| outcome(scene, node, how));
        let (parentages, changes): (Vec<_>, Vec<_>) = moves.collect::<Result<_>>()?;
        scene.set_parentages(nodes, &parentages)?;
        nodes
            .iter()
            .zip(changes)
            .try_for_each(|(node, parts)| self.keep(scene, drivers, node, parts))
    }

    fn keep(
        &mut self,
        scene: &mut SceneGraph,
        drivers: Drivers<'_>,
        node: Node,
        parts: Parts,
    ) -> Result<()> {
        let shown = drivers.keys.unkeyed(scene, node, parts);
        if !shown.is_empty() {
            // A character goes on from where it is put, so its travel so far is taken off again.
            let parts =
                match drivers.characters.untravelled(node, shown.over(scene.basis(node)), scene) {
                    Some(Transform { location, rotation, .. }) => {
                        Parts { location: Some(location), rotation: Some(rotation), ..shown }
                    }
                    None => shown,
                };
            let (_, kept) = self.0.entry(scene.index(node)).or_insert((node, parts));
            kept.location = parts.location.or(kept.location);
            kept.rotation = parts.rotation.or(kept.rotation);
            kept.scale = parts.scale.or(kept.scale);
        }
        write(scene, node, shown)
    }
}

fn write(scene: &mut SceneGraph, node: Node, parts: Parts) -> Result<()> {
    if !parts.is_empty() {
        let basis = parts.over(scene.basis(node));
        scene.animated(node.crowd).set_basis(node.copy, node.id, basis)?;
    }
    Ok(())
}

/// The parentage that a move leaves, and what it changes in the basis.
fn outcome(scene: &mut SceneGraph, node: Node, how: &Move) -> Result<(Parentage, Parts)> {
    let old_parent = scene.parent(node);
    let parent = match how {
        Move::Parent(parents, _) => Some(parents.for_copy(node.copy)),
        Move::Unparent(_) => None,
        Move::ClearInverse | Move::ApplyInverse => old_parent,
    };
    let mut with_world = |node: Node| scene.world(node).map(|world| (node, world));
    let old = old_parent.map(&mut with_world).transpose()?;
    let new = parent.filter(|_| parent != old_parent).map(with_world).transpose()?;
    let named = |(node, world)| Parent { name: scene.label(node), world };
    let (basis, parent_inverse) = (scene.basis(node), scene.parent_inverse(node));
    let parent_world = old.map_or(Affine3A::IDENTITY, |(_, world)| world);
    let child = Child {
        name: scene.label(node),
        basis,
        parent_inverse,
        // Not the scene's, which refuses an overflow that a move away may mend.
        world: parent_world * (parent_inverse * basis.to_affine()),
        parent: old.map(named),
        root: Affine3A::IDENTITY,
    };
    let change = match (how, new) {
        (&Move::Parent(_, mode), Some(new)) => Reparenting::NewParent(named(new), mode),
        (&Move::Parent(_, mode), None) => Reparenting::SameParent(mode),
        (&Move::Unparent(mode), _) => Reparenting::Unparent(mode),
        (Move::ApplyInverse, _) => Reparenting::ApplyInverse,
        (Move::ClearInverse, _) => Reparenting::ClearInverse,
    };
    let (after, inverse) = reparent(&child, change).map_err(with_advice)?;
    Ok((Parentage { parent, inverse }, changes(basis, after)))
}

/// Only what changed lasts: the rest may be a passing pose of a clip or of IK.
fn changes(before: Transform, after: Transform) -> Parts {
    Parts {
        location: Some(after.location).filter(|&part| part != before.location),
        // Normalising again may move the last bit.
        rotation: Some(after.rotation).filter(|part| !part.abs_diff_eq(before.rotation, 3e-7)),
        scale: Some(after.scale).filter(|&part| part != before.scale),
    }
}

fn with_advice(error: Error) -> Problem {
    match error {
        Error::SingularParent { .. } => Problem::new(error)
            .help("choose a time at which the parent has a size, or `mode = \"no_inverse\"`"),
        _ => error.into(),
    }
}
