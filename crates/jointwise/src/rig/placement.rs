//! Solving a node's basis and parent inverse for a world matrix, shear included.

use glam::Affine3A;

use super::access::undoing;
use super::poses::Poses;
use super::tree::NodeId;
use crate::Error;
use crate::math::{self, Transform};

/// Less shear than this is rounding, and is not worth a parent inverse.
const LEAST_SHEAR: f32 = 1e-4;

/// The two values that place a node under its parent: `local = parent_inverse · basis`.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Placement {
    /// The location, rotation and scale.
    pub basis: Transform,
    /// The matrix between the parent's world matrix and the basis.
    pub parent_inverse: Affine3A,
}

impl Placement {
    /// The placement that gives this node exactly `world`, under a parent at `parent_world`. It is
    /// how a node is put on its rigid body.
    ///
    /// The basis takes all that it can hold, and keeps its mirrored axes. The parent inverse changes
    /// only if shear is left over, as when a body turns under an unevenly scaled parent. Start each
    /// frame from the node's own parent inverse, not the last result's, or that shear piles up: an
    /// [`Override`](super::Override) brings it back.
    ///
    /// ```
    /// use jointwise::Transform;
    /// use jointwise::glam::{Affine3A, Vec3};
    /// use jointwise::rig::Placement;
    ///
    /// let parent = Affine3A::from_scale(Vec3::new(3.0, 1.0, 1.0));
    /// let wanted = Affine3A::from_rotation_z(0.7);
    /// let own = Placement { basis: Transform::IDENTITY, parent_inverse: Affine3A::IDENTITY };
    /// let placed = own.at_world(parent, wanted)?;
    /// assert!((parent * placed.parent_inverse * placed.basis.to_affine()).abs_diff_eq(wanted, 1e-5));
    /// # Ok::<(), jointwise::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a matrix is not finite, the parent or the parent inverse is singular, or `world` is both
    /// sheared and flat.
    pub fn at_world(self, parent_world: Affine3A, world: Affine3A) -> Result<Self, Error> {
        let frame = parent_world * self.parent_inverse;
        if !frame.is_finite() {
            return Err(Error::not_finite("the matrix above the node"));
        }
        let to_frame = undoing(frame).ok_or_else(|| {
            Error::invalid("the node", "cannot be placed under a parent that is scaled to zero")
        })?;
        self.with_basis_matrix(to_frame * world, || "the node".to_owned())
    }

    /// Splits `matrix` into a basis, and the shear that goes in the parent inverse.
    fn with_basis_matrix(self, matrix: Affine3A, name: impl Fn() -> String) -> Result<Self, Error> {
        if !matrix.is_finite() {
            return Err(Error::not_finite(format!("the basis of {}", name())));
        }
        let solved = math::decompose_near(matrix, self.basis);
        let basis = solved.transform;
        if solved.shear <= LEAST_SHEAR {
            return Ok(Self { basis, ..self });
        }
        let from_basis = math::invert_affine(basis.to_affine())
            .map_err(|_| Error::invalid(name(), "is flat"))?;
        let parent_inverse = self.parent_inverse * (matrix * from_basis);
        if !parent_inverse.is_finite() {
            return Err(Error::not_finite(format!("the parent inverse of {}", name())));
        }
        Ok(Self { basis, parent_inverse })
    }
}

impl Poses {
    pub(crate) fn placement(&self, instance: usize, node: NodeId) -> Result<Placement, Error> {
        let basis = self.basis(instance, node)?;
        Ok(Placement { basis, parent_inverse: self.parent_inverse(instance, node)? })
    }

    /// [`Placement::at_world`] for a node of these poses, with the nodes' names in an error.
    pub(crate) fn placement_at_world(
        &mut self,
        instance: usize,
        node: NodeId,
        world: Affine3A,
    ) -> Result<Placement, Error> {
        let own = self.placement(instance, node)?;
        let (slot, parent) = (node.slot(), self.rig.tree.parent(node.slot()));
        let frame = self.world_at(instance, parent) * own.parent_inverse;
        let matrix = self.undo(frame, slot, parent)? * world;
        own.with_basis_matrix(matrix, || format!("`{}`", self.rig.names[slot]))
    }
}
