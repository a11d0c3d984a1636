//! Reading and overriding one node of one character, between phases or after them.

use glam::Affine3A;

use super::build::quoted;
use super::group::Group;
use super::limits::{check_basis, check_matrix};
use super::members::Crowd;
use super::roster::{CharacterId, Seat};
use crate::{Error, NodeId, Transform};

impl Crowd {
    /// The world matrix of any node or socket, shear included, in the pose that the last phase left
    /// and under the root as it is now. It multiplies the node's ancestors; for a node that is read
    /// in every character, [exposing](super::Exposed) it is quicker.
    ///
    /// # Errors
    /// If the node is not the character's, or the product overflows.
    pub fn world(&self, id: CharacterId, node: NodeId) -> Result<Affine3A, Error> {
        let (Seat { group, lane }, rig) = (self.roster.seat(id)?, self.character.rig());
        let Group { poses, state, .. } = &self.groups[group];
        let mut model = poses.local(lane, node)?;
        let mut above = rig.parent(node)?;
        while let Some(ancestor) = above {
            model = poses.local(lane, ancestor)? * model;
            above = rig.parent(ancestor)?;
        }
        let world = state.roots[lane] * model;
        if world.is_finite() {
            return Ok(world);
        }
        Err(Error::not_finite(self.part_of("the world matrix", node, id)))
    }

    /// The location, rotation and scale of a node, as the last phase left them.
    #[inline]
    pub fn basis(&self, id: CharacterId, node: NodeId) -> Result<Transform, Error> {
        let Seat { group, lane } = self.roster.seat(id)?;
        self.groups[group].poses.basis(lane, node)
    }

    /// Sets a node's basis until the next [`animate`](Self::animate). Before the solve, IK starts
    /// from it; after the solve, only springs add to it, unless they have [swung](Self::swing).
    ///
    /// # Errors
    /// If `basis` is not finite or has an entry past 1e12, or its rotation is zero.
    #[inline]
    pub fn override_basis(
        &mut self,
        id: CharacterId,
        node: NodeId,
        basis: Transform,
    ) -> Result<(), Error> {
        let seat = self.roster.seat(id)?;
        check_basis(&basis, || self.part_of("the basis", node, id))?;
        self.groups[seat.group].poses.set_basis(seat.lane, node, basis)?;
        self.note_override(seat, node);
        Ok(())
    }

    /// Likewise for its parent inverse, which may hold shear.
    ///
    /// # Errors
    /// If `inverse` is not finite or has an entry past 1e12.
    pub fn override_parent_inverse(
        &mut self,
        id: CharacterId,
        node: NodeId,
        inverse: Affine3A,
    ) -> Result<(), Error> {
        let seat = self.roster.seat(id)?;
        check_matrix(&inverse, || self.part_of("the parent inverse", node, id))?;
        self.groups[seat.group].poses.set_parent_inverse(seat.lane, node, inverse)?;
        self.note_override(seat, node);
        Ok(())
    }

    #[cold]
    fn part_of(&self, part: &str, node: NodeId, id: CharacterId) -> String {
        let name = self.character.rig().name(node).map_or_else(|_| "a node".into(), quoted);
        format!("{part} of {name} in character {id}")
    }
}

/// The nodes that were overridden in some character, which the next frame puts back to rest.
#[derive(Debug, Clone, Default)]
pub(super) struct Overrides {
    nodes: Vec<NodeId>,
    /// By index.
    is_listed: Vec<bool>,
}

impl Overrides {
    pub(super) fn nodes(&self) -> &[NodeId] {
        &self.nodes
    }

    #[inline]
    pub(super) fn contains(&self, node: NodeId) -> bool {
        self.is_listed.get(node.index()) == Some(&true)
    }

    pub(super) fn clear(&mut self) {
        for node in self.nodes.drain(..) {
            self.is_listed[node.index()] = false;
        }
    }

    #[inline]
    pub(super) fn insert(&mut self, node: NodeId) {
        self.is_listed.resize(self.is_listed.len().max(node.index() + 1), false);
        if !std::mem::replace(&mut self.is_listed[node.index()], true) {
            self.nodes.push(node);
        }
    }
}
