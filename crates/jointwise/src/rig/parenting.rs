//! Changing a node's parent in the middle of a pose.

use glam::{Affine3A, Vec3};

use super::blender::{rigid, split};
use super::nodes::checked_basis;
use super::poses::Poses;
use super::tree::{NodeId, TOP};
use crate::Error;
use crate::math::Transform;

/// What becomes of a node's basis and parent inverse when it gets a parent. All but the first are
/// Blender's, to the letter.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
#[non_exhaustive]
pub enum Parenting {
    /// Nothing moves, shear included. The basis, and so its keys, stay as they are, and the whole
    /// correction goes into the parent inverse.
    #[default]
    KeepWorld,
    /// "Object": the parent inverse undoes the parent, so the basis becomes the world matrix. A
    /// node that had a parent can jump.
    Inverse,
    /// "Object (Keep Transform)": as `Inverse`, with the world matrix written to the basis. Shear
    /// is lost.
    KeepTransform,
    /// "Object (Without Inverse)": no parent inverse, and the location is zeroed.
    NoInverse,
    /// "Object (Keep Transform Without Inverse)": the basis becomes relative to the parent's place
    /// and turn; the parent inverse undoes only its scale and shear. The node's own shear is lost.
    KeepTransformNoInverse,
}

/// What becomes of a node's basis and parent inverse when it loses its parent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
#[non_exhaustive]
pub enum Unparenting {
    /// Nothing moves, shear included: the parent inverse takes over what the parent did.
    #[default]
    KeepWorld,
    /// Blender's "Clear Parent": the basis stays and the parent inverse goes, so the node can jump.
    Clear,
    /// Blender's "Clear and Keep Transformation": the world matrix is written to the basis. Shear
    /// is lost, and a root is left as it is.
    KeepTransform,
}

/// One instance's node, about to move under another parent. Blender's modes know no root matrix,
/// so they work below it: in the space of the rig.
struct Move<'a> {
    poses: &'a mut Poses,
    instance: usize,
    slot: usize,
    parent: usize,
    basis: Transform,
}

impl Poses {
    /// Makes `node` a child of `parent` in every instance, each at its own pose.
    ///
    /// # Errors
    /// [`Error::Cycle`] if `parent` is `node` or lies under it; [`Error::SingularParent`] if the
    /// mode has to undo a parent that is scaled to zero in any instance.
    pub fn set_parent(
        &mut self,
        node: NodeId,
        parent: NodeId,
        how: Parenting,
    ) -> Result<(), Error> {
        let (slot, parent) = (self.rig.slot(node)?, self.rig.slot(parent)?);
        self.rig.check_no_cycle(slot, parent)?;
        self.move_node(slot, parent, |step| match how {
            Parenting::KeepWorld => step.keep_world(),
            Parenting::Inverse => Ok((step.basis, step.undo_parent()?)),
            Parenting::KeepTransform => Ok((split(step.in_rig_space(slot)?), step.undo_parent()?)),
            Parenting::NoInverse => {
                Ok((Transform { location: Vec3::ZERO, ..step.basis }, Affine3A::IDENTITY))
            }
            Parenting::KeepTransformNoInverse => step.relative_to_rigid_parent(),
        })
    }

    /// Makes `node` a root in every instance.
    ///
    /// # Errors
    /// If the mode keeps the node in place, and an instance's root matrix is singular.
    pub fn unparent(&mut self, node: NodeId, how: Unparenting) -> Result<(), Error> {
        let slot = self.rig.slot(node)?;
        if self.rig.tree.parent(slot) == TOP && how != Unparenting::Clear {
            return Ok(());
        }
        self.move_node(slot, TOP, |step| match how {
            Unparenting::KeepWorld => step.keep_world(),
            Unparenting::Clear => Ok((step.basis, Affine3A::IDENTITY)),
            Unparenting::KeepTransform => Ok((split(step.in_rig_space(slot)?), Affine3A::IDENTITY)),
        })
    }

    /// Blender's "Clear Parent Inverse", in every instance: the basis stays, so the node can jump.
    pub fn clear_inverse(&mut self, node: NodeId) -> Result<(), Error> {
        let slot = self.rig.slot(node)?;
        self.move_node(slot, self.rig.tree.parent(slot), |step| {
            Ok((step.basis, Affine3A::IDENTITY))
        })
    }

    /// Blender's "Apply Parent Inverse", in every instance: [`Parenting::KeepTransformNoInverse`]
    /// to the present parent. A root is left as it is.
    ///
    /// # Errors
    /// [`Error::SingularParent`] if the parent is scaled to zero in any instance.
    pub fn apply_inverse(&mut self, node: NodeId) -> Result<(), Error> {
        match self.rig.parent(node)? {
            Some(parent) => self.set_parent(node, parent, Parenting::KeepTransformNoInverse),
            None => Ok(()),
        }
    }

    /// Works out every instance's new basis and parent inverse before it changes anything.
    fn move_node(
        &mut self,
        slot: usize,
        parent: usize,
        solve: impl Fn(&mut Move<'_>) -> Result<(Transform, Affine3A), Error>,
    ) -> Result<(), Error> {
        let mut solved = Vec::with_capacity(self.len);
        for instance in 0..self.len {
            let (block, lane) = self.place(instance);
            let basis = self.blocks[block].basis(lane, slot);
            let (basis, inverse) = solve(&mut Move { poses: self, instance, slot, parent, basis })?;
            self.rig.check_finite(inverse.is_finite(), "parent inverse", slot)?;
            solved.push((checked_basis(basis, &self.rig.names[slot])?, inverse));
        }
        let shared = solved.first().map_or(Affine3A::IDENTITY, |(_, inverse)| *inverse);
        self.rig.tree.move_under(slot, parent);
        self.rig.store_inverse(slot, shared);
        for block in &mut self.blocks {
            block.share_inverse(slot);
            block.stale.mark_subtree(&self.rig.tree, slot);
        }
        for (instance, (basis, inverse)) in solved.iter().enumerate() {
            self.store_basis(instance, slot, basis);
            if *inverse != shared {
                self.store_own_inverse(instance, slot, inverse);
            }
        }
        Ok(())
    }
}

impl Move<'_> {
    /// Never undoes the basis, so a node that is scaled to zero moves like any other.
    fn keep_world(&mut self) -> Result<(Transform, Affine3A), Error> {
        let inverse = self.poses.inverse_at(self.instance, self.slot);
        let old_parent = self.poses.rig.tree.parent(self.slot);
        if old_parent == self.parent {
            return Ok((self.basis, inverse));
        }
        let frame = self.poses.world_at(self.instance, old_parent) * inverse;
        let parent = self.poses.world_at(self.instance, self.parent);
        Ok((self.basis, self.poses.undo(parent, self.slot, self.parent)? * frame))
    }

    fn relative_to_rigid_parent(&mut self) -> Result<(Transform, Affine3A), Error> {
        let undo_parent = self.undo_parent()?;
        let rigid_parent = rigid(self.in_rig_space(self.parent)?);
        let undo_rigid = self.poses.undo(rigid_parent, self.slot, self.parent)?;
        Ok((split(undo_rigid * self.in_rig_space(self.slot)?), undo_parent * rigid_parent))
    }

    fn undo_parent(&mut self) -> Result<Affine3A, Error> {
        let parent = self.in_rig_space(self.parent)?;
        self.poses.undo(parent, self.slot, self.parent)
    }

    fn in_rig_space(&mut self, slot: usize) -> Result<Affine3A, Error> {
        let root = self.poses.world_at(self.instance, TOP);
        let matrix =
            self.poses.undo(root, self.slot, TOP)? * self.poses.world_at(self.instance, slot);
        self.poses.rig.check_finite(matrix.is_finite(), "world matrix", slot)?;
        Ok(matrix)
    }
}
