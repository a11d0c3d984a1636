//! [`Rig`], the skeleton: a tree, with each node's name, rest basis and parent inverse.

use std::collections::{BTreeMap, HashMap};
use std::sync::OnceLock;

use glam::Affine3A;

use super::tree::{NodeId, TOP, Tree};
use crate::Error;
use crate::math::{Rotation, Transform};

/// A skeleton or a scene: named nodes in a tree, each with a rest basis and a parent inverse.
///
/// A rig knows no world matrices. To read them, or to re-parent without moving anything, make
/// [`Poses`](super::Poses) of it; [`Poses::to_rig`](super::Poses::to_rig) leads back.
///
/// Every call that takes a [`NodeId`] fails with [`Error::StaleId`] if that node was removed.
#[doc(alias("skeleton", "armature"))]
#[derive(Debug, Clone)]
pub struct Rig {
    pub(super) tree: Tree,
    // By slot.
    pub(super) names: Vec<Box<str>>,
    pub(super) rests: Vec<Transform>,
    pub(super) inverses: Vec<Option<Box<Affine3A>>>,
    /// Rest rotations as they were written, where that was not as a plain quaternion.
    pub(super) rotations: BTreeMap<usize, Rotation>,
    by_name: OnceLock<HashMap<Box<str>, Vec<NodeId>>>,
}

impl Default for Rig {
    fn default() -> Self {
        Self::new()
    }
}

impl Rig {
    /// The most nodes that a rig may have, at any depth.
    pub const MAX_NODES: usize = 1_000_000;

    /// A rig with no nodes.
    pub fn new() -> Self {
        Self::blank(Tree::default())
    }

    pub(super) fn blank(tree: Tree) -> Self {
        Self {
            names: vec![Box::default(); tree.slots()],
            rests: vec![Transform::IDENTITY; tree.slots()],
            inverses: vec![None; tree.slots()],
            rotations: BTreeMap::new(),
            by_name: OnceLock::new(),
            tree,
        }
    }

    /// Adds a node as the last child of `parent`, or as a root. Its rotation is normalised.
    ///
    /// # Errors
    /// If `rest` is not finite, its rotation is zero, or there are [`Self::MAX_NODES`] already.
    pub fn add(
        &mut self,
        name: &str,
        parent: Option<NodeId>,
        rest: Transform,
    ) -> Result<NodeId, Error> {
        let parent = self.parent_slot(parent)?;
        let rest = checked_basis(rest, name)?;
        if self.len() == Self::MAX_NODES {
            return Err(Error::TooMany { what: "nodes", limit: Self::MAX_NODES });
        }
        let node = self.tree.insert(parent);
        self.names.resize(self.tree.slots(), Box::default());
        self.rests.resize(self.tree.slots(), Transform::IDENTITY);
        self.inverses.resize(self.tree.slots(), None);
        self.names[node.slot()] = name.into();
        self.rests[node.slot()] = rest;
        if let Some(by_name) = self.by_name.get_mut() {
            by_name.entry(name.into()).or_default().push(node);
        }
        Ok(node)
    }

    /// Removes `node` and everything under it.
    pub fn remove(&mut self, node: NodeId) -> Result<(), Error> {
        self.vacate(self.slot(node)?);
        Ok(())
    }

    pub(super) fn vacate(&mut self, top: usize) -> Vec<usize> {
        let removed = self.tree.remove(top);
        for &slot in &removed {
            let name = std::mem::take(&mut self.names[slot]);
            self.inverses[slot] = None;
            self.rotations.remove(&slot);
            let Some(by_name) = self.by_name.get_mut() else { continue };
            match by_name.get(&name).map(Vec::len) {
                Some(1) => drop(by_name.remove(&name)),
                // Cheaper than searching a long list of namesakes for each removed node.
                _ => drop(self.by_name.take()),
            }
        }
        removed
    }

    /// Makes `node` a plain child of `parent`, or a root: the basis stays, and the parent inverse
    /// is cleared.
    ///
    /// # Errors
    /// [`Error::Cycle`] if `parent` is `node` or lies under it.
    pub fn set_parent(&mut self, node: NodeId, parent: Option<NodeId>) -> Result<(), Error> {
        let (slot, parent) = (self.slot(node)?, self.parent_slot(parent)?);
        self.check_no_cycle(slot, parent)?;
        self.tree.move_under(slot, parent);
        self.inverses[slot] = None;
        Ok(())
    }

    /// How many nodes there are.
    pub fn len(&self) -> usize {
        self.tree.len()
    }

    /// Whether there are no nodes.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether `node` is one of this rig's nodes.
    pub fn contains(&self, node: NodeId) -> bool {
        self.tree.contains(node)
    }

    /// All nodes, depth first: each comes after its parent.
    pub fn nodes(&self) -> impl Iterator<Item = NodeId> {
        self.ids(self.tree.subtree(TOP))
    }

    /// `node` and everything under it, depth first.
    pub fn subtree(&self, node: NodeId) -> Result<impl Iterator<Item = NodeId>, Error> {
        Ok(self.ids(self.tree.subtree(self.slot(node)?)))
    }

    /// The children of `node`, in the order in which they became so.
    pub fn children(&self, node: NodeId) -> Result<impl Iterator<Item = NodeId>, Error> {
        Ok(self.ids(self.tree.children(self.slot(node)?)))
    }

    /// The parent of `node`, or `None` for a root.
    pub fn parent(&self, node: NodeId) -> Result<Option<NodeId>, Error> {
        Ok(self.tree.id(self.tree.parent(self.slot(node)?)))
    }

    /// The name of `node`. Names need not be unique.
    pub fn name(&self, node: NodeId) -> Result<&str, Error> {
        Ok(&self.names[self.slot(node)?])
    }

    /// The node called `name`; of several, the one with the lowest [index](NodeId::index).
    pub fn find(&self, name: &str) -> Option<NodeId> {
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name = HashMap::<_, Vec<_>>::with_capacity(self.len());
            for node in self.nodes() {
                by_name.entry(self.names[node.slot()].clone()).or_default().push(node);
            }
            by_name
        });
        by_name.get(name)?.iter().copied().min()
    }

    /// The basis that `node` has in new poses, and in the channels that a clip leaves out.
    #[doc(alias("rest pose", "reference pose"))]
    pub fn rest(&self, node: NodeId) -> Result<Transform, Error> {
        Ok(self.rests[self.slot(node)?])
    }

    /// Sets the rest basis. The node keeps its rotation mode.
    ///
    /// # Errors
    /// If `rest` is not finite or its rotation is zero.
    pub fn set_rest(&mut self, node: NodeId, rest: Transform) -> Result<(), Error> {
        let slot = self.slot(node)?;
        self.rests[slot] = checked_basis(rest, &self.names[slot])?;
        Ok(())
    }

    /// The rest rotation, in the mode (Euler, quaternion, or axis and angle) that it was set in.
    pub fn rest_rotation(&self, node: NodeId) -> Result<Rotation, Error> {
        let slot = self.slot(node)?;
        Ok(in_mode_of(self.rotations.get(&slot), &self.rests[slot]))
    }

    /// Sets the rest rotation, and with it the node's rotation mode.
    ///
    /// # Errors
    /// If `rotation` is not finite.
    pub fn set_rest_rotation(&mut self, node: NodeId, rotation: Rotation) -> Result<(), Error> {
        let slot = self.slot(node)?;
        self.check_finite(rotation.is_finite(), "rotation", slot)?;
        self.rests[slot].rotation = rotation.to_quat();
        self.rotations.insert(slot, rotation);
        Ok(())
    }

    /// The matrix between the parent's world matrix and the basis of `node`.
    pub fn parent_inverse(&self, node: NodeId) -> Result<Affine3A, Error> {
        Ok(self.inverses[self.slot(node)?].as_deref().copied().unwrap_or_default())
    }

    /// Sets the parent inverse, which may hold shear.
    ///
    /// # Errors
    /// If `inverse` is not finite.
    pub fn set_parent_inverse(&mut self, node: NodeId, inverse: Affine3A) -> Result<(), Error> {
        let slot = self.slot(node)?;
        self.check_finite(inverse.is_finite(), "parent inverse", slot)?;
        self.store_inverse(slot, inverse);
        Ok(())
    }

    pub(super) fn store_inverse(&mut self, slot: usize, inverse: Affine3A) {
        self.inverses[slot] = (inverse != Affine3A::IDENTITY).then(|| Box::new(inverse));
    }

    #[inline]
    pub(crate) fn slot(&self, node: NodeId) -> Result<usize, Error> {
        if self.contains(node) { Ok(node.slot()) } else { Err(Error::StaleId { kind: "node" }) }
    }

    pub(crate) fn node_at(&self, slot: usize) -> Option<NodeId> {
        (slot < self.tree.slots()).then(|| self.tree.id(slot))?.filter(|&node| self.contains(node))
    }

    #[inline(always)]
    pub(crate) fn rest_at(&self, slot: usize) -> &Transform {
        &self.rests[slot]
    }

    pub(crate) fn check_nodes(&self, nodes: &[NodeId]) -> Result<(), Error> {
        nodes.iter().try_for_each(|&node| self.slot(node).map(drop))
    }

    pub(super) fn parent_slot(&self, parent: Option<NodeId>) -> Result<usize, Error> {
        parent.map_or(Ok(TOP), |parent| self.slot(parent))
    }

    fn ids(&self, slots: impl Iterator<Item = usize>) -> impl Iterator<Item = NodeId> {
        slots.filter_map(|slot| self.tree.id(slot))
    }

    pub(super) fn check_no_cycle(&self, slot: usize, parent: usize) -> Result<(), Error> {
        if self.tree.is_within(parent, slot) {
            let (child, parent) = (self.names[slot].to_string(), self.names[parent].to_string());
            return Err(Error::Cycle { child, parent });
        }
        Ok(())
    }

    #[inline]
    pub(super) fn check_finite(&self, finite: bool, part: &str, slot: usize) -> Result<(), Error> {
        if finite {
            return Ok(());
        }
        Err(Error::not_finite(format!("the {part} of `{}`", self.names[slot])))
    }
}

/// `basis` with a unit rotation. One that is unit already keeps its bits.
#[inline]
pub(super) fn checked_basis(basis: Transform, name: &str) -> Result<Transform, Error> {
    let is_unit = (basis.rotation.length_squared() - 1.0).abs() < 5e-7;
    if is_unit && (basis.location * 0.0 + basis.scale * 0.0).is_finite() {
        return Ok(basis);
    }
    normalized_basis(basis, name)
}

#[cold]
fn normalized_basis(basis: Transform, name: &str) -> Result<Transform, Error> {
    if !basis.is_finite() {
        return Err(Error::not_finite(format!("the basis of `{name}`")));
    }
    if basis.rotation.to_array() == [0.0; 4] {
        return Err(Error::invalid(format!("the rotation of `{name}`"), "is a zero quaternion"));
    }
    Ok(Transform { rotation: basis.rotation.as_dquat().normalize().as_quat(), ..basis })
}

/// The rotation of `basis` in the form of `written`, and exactly that while it still holds.
pub(super) fn in_mode_of(written: Option<&Rotation>, basis: &Transform) -> Rotation {
    match written {
        Some(&written) if written.to_quat() == basis.rotation => written,
        Some(&written) => written.nearest(basis.rotation),
        None => Rotation::Quaternion(basis.rotation),
    }
}
