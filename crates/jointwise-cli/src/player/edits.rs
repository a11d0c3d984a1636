//! What events do to nodes, and what of it lasts.

use std::collections::BTreeMap;

use jointwise::{Error, Poses, Rig, Transform};

use super::events::Move;
use super::keys::Keys;
use crate::file::transform::Parts;
use crate::problem::{Problem, Result};
use crate::scene::links::Hold;
use crate::scene::{Node, Nodes, Scene};

/// The parts of bases that events have written, by scene index. They stand in for the rest pose.
#[derive(Default)]
pub struct Edits(BTreeMap<usize, (Node, Parts)>);

impl Edits {
    /// Writes one crowd's again, as far as `unanimated` says that no clip has the part.
    pub fn apply(
        &self,
        scene: &mut Scene,
        crowd: usize,
        unanimated: impl Fn(Node, Parts) -> Parts,
    ) -> Result<()> {
        let mut edits = self.0.range(scene.crowds()[crowd].indices());
        edits.try_for_each(|(_, &(node, parts))| write(scene, node, unanimated(node, parts)))
    }

    pub fn set(
        &mut self,
        scene: &mut Scene,
        keys: &Keys,
        nodes: &Nodes,
        parts: Parts,
    ) -> Result<()> {
        nodes.iter().try_for_each(|node| {
            let location = parts.location.map(|location| location + scene.grid_place(node));
            self.keep(scene, keys, node, Parts { location, ..parts })
        })
    }

    /// Works out every copy's move before it makes any.
    pub fn make(
        &mut self,
        scene: &mut Scene,
        keys: &Keys,
        nodes: &Nodes,
        how: &Move,
    ) -> Result<()> {
        if let Move::Parent(parents, _) = how {
            scene.check_no_cycle(nodes, parents)?;
        }
        let moves = nodes.iter().map(|node| rehearse(scene, node, how));
        let (holds, changes): (Vec<_>, Vec<_>) = moves.collect::<Result<_>>()?;
        scene.set_holds(nodes, &holds)?;
        nodes.iter().zip(changes).try_for_each(|(node, parts)| self.keep(scene, keys, node, parts))
    }

    fn keep(&mut self, scene: &mut Scene, keys: &Keys, node: Node, parts: Parts) -> Result<()> {
        let parts = keys.unkeyed(scene, node, parts);
        if !parts.is_empty() {
            let (_, kept) = self.0.entry(scene.index(node)).or_insert((node, parts));
            kept.location = parts.location.or(kept.location);
            kept.rotation = parts.rotation.or(kept.rotation);
            kept.scale = parts.scale.or(kept.scale);
        }
        write(scene, node, parts)
    }
}

fn write(scene: &mut Scene, node: Node, parts: Parts) -> Result<()> {
    if !parts.is_empty() {
        let basis = parts.over(scene.basis(node));
        scene.animated(node.crowd).set_basis(node.copy, node.id, basis)?;
    }
    Ok(())
}

/// The hold that a move leaves, and what it changes in the basis. The library makes the move, on
/// stand-ins for the node and its old and new parents, since each may be in another crowd.
fn rehearse(scene: &mut Scene, node: Node, how: &Move) -> Result<(Hold, Parts)> {
    let old_parent = scene.parent(node);
    let parent = match how {
        Move::Parent(parents, _) => Some(parents.for_copy(node.copy)),
        Move::Unparent(_) => None,
        Move::ClearInverse | Move::ApplyInverse => old_parent,
    };
    let mut rig = Rig::new();
    let mut stand_in = |parent: Option<Node>| -> Result<_> {
        let Some(parent) = parent else { return Ok(None) };
        let id = rig.add(scene.label(parent), None, Transform::IDENTITY)?;
        rig.set_parent_inverse(id, scene.world(parent)?)?;
        Ok(Some(id))
    };
    let old = stand_in(old_parent)?;
    let new = if parent == old_parent { old } else { stand_in(parent)? };
    let before = scene.basis(node);
    let child = rig.add(scene.label(node), old, before)?;
    rig.set_parent_inverse(child, scene.parent_inverse(node))?;
    let mut poses = Poses::new(&rig, 1);
    match (how, new) {
        (&Move::Parent(_, mode), Some(parent)) => poses.set_parent(child, parent, mode),
        (&Move::Unparent(mode), _) => poses.unparent(child, mode),
        (Move::ApplyInverse, _) => poses.apply_inverse(child),
        _ => poses.clear_inverse(child),
    }
    .map_err(with_advice)?;
    let hold = Hold { parent, inverse: poses.parent_inverse(0, child)? };
    Ok((hold, changes(before, poses.basis(0, child)?)))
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
