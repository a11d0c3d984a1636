//! A node whose animation physics overrides.

use glam::Affine3A;

use crate::rig::{Override, Placement};
use crate::{Error, NodeId, Poses, Transform};

/// A node, with the [`Override`] that physics has put on it. Its two halves are kept apart, as few
/// nodes ever need a parent inverse.
#[derive(Debug, Clone)]
pub(in crate::physics) struct DrivenNode {
    pub node: NodeId,
    /// Each is what was there, and what was written.
    basis: Option<[Transform; 2]>,
    parent_inverse: Option<[Affine3A; 2]>,
}

impl DrivenNode {
    pub fn new(node: NodeId) -> Self {
        Self { node, basis: None, parent_inverse: None }
    }

    #[inline]
    pub fn undo(&mut self, poses: &mut Poses, instance: usize) -> Result<(), Error> {
        if self.basis.is_some() {
            poses.set_basis(instance, self.node, self.animated(poses, instance)?)?;
            self.basis = None;
            if let Some([before, written]) = self.parent_inverse.take()
                && poses.parent_inverse(instance, self.node)? == written
            {
                poses.set_parent_inverse(instance, self.node, before)?;
            }
        }
        Ok(())
    }

    /// The basis that the node would have without the override.
    #[inline]
    pub fn animated(&self, poses: &Poses, instance: usize) -> Result<Transform, Error> {
        let now = poses.basis(instance, self.node)?;
        let Some([before, written]) = self.basis else { return Ok(now) };
        let placed = |basis| Placement { basis, parent_inverse: Affine3A::IDENTITY };
        Ok(Override { before: placed(before), written: placed(written) }.undo(placed(now)).basis)
    }

    /// Gives the node exactly `world`.
    pub fn set_world(
        &mut self,
        poses: &mut Poses,
        instance: usize,
        world: Affine3A,
    ) -> Result<(), Error> {
        self.undo(poses, instance)?;
        let before = poses.placement(instance, self.node)?;
        let placed = poses.placement_at_world(instance, self.node, world)?;
        self.write_basis(poses, instance, before.basis, placed.basis)?;
        if placed.parent_inverse == before.parent_inverse {
            return Ok(());
        }
        self.write_inverse(poses, instance, before.parent_inverse, placed.parent_inverse)
    }

    /// Gives the node `basis`, over the one that is [`animated`](Self::animated).
    #[inline]
    pub fn set_basis(
        &mut self,
        poses: &mut Poses,
        instance: usize,
        animated: Transform,
        basis: Transform,
    ) -> Result<(), Error> {
        if self.parent_inverse.is_some() {
            self.undo(poses, instance)?;
        }
        // As with the fingers of a character that no clip plays on.
        if self.basis.is_none() && basis == animated {
            return Ok(());
        }
        self.write_basis(poses, instance, animated, basis)
    }

    /// Leaves the node `weight` of the way from its animation to what was written.
    pub fn fade(&mut self, poses: &mut Poses, instance: usize, weight: f32) -> Result<(), Error> {
        if let Some([before, written]) = self.basis {
            self.write_basis(poses, instance, before, mix(before, written, weight))?;
        }
        let Some([from, to]) = self.parent_inverse else { return Ok(()) };
        let between = Affine3A {
            matrix3: from.matrix3 + (to.matrix3 - from.matrix3) * weight,
            translation: from.translation + (to.translation - from.translation) * weight,
        };
        self.write_inverse(poses, instance, from, between)
    }

    #[inline]
    fn write_basis(
        &mut self,
        poses: &mut Poses,
        instance: usize,
        before: Transform,
        basis: Transform,
    ) -> Result<(), Error> {
        poses.set_basis(instance, self.node, basis)?;
        self.basis = Some([before, poses.basis(instance, self.node)?]);
        Ok(())
    }

    fn write_inverse(
        &mut self,
        poses: &mut Poses,
        instance: usize,
        before: Affine3A,
        inverse: Affine3A,
    ) -> Result<(), Error> {
        poses.set_parent_inverse(instance, self.node, inverse)?;
        self.parent_inverse = Some([before, inverse]);
        Ok(())
    }
}

pub(in crate::physics) fn mix(from: Transform, to: Transform, weight: f32) -> Transform {
    Transform {
        location: from.location.lerp(to.location, weight),
        rotation: from.rotation.slerp(to.rotation, weight),
        scale: from.scale.lerp(to.scale, weight),
    }
}
