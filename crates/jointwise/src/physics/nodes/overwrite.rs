//! Writing over a node's animation, and taking that back.

use glam::Affine3A;

use crate::{Error, NodeId, Poses, Transform, math};

/// Less shear than this is rounding, and is not worth a parent inverse.
const LEAST_SHEAR: f32 = 1e-4;

/// Remembers what a node held before physics wrote to it.
///
/// Whatever physics wrote and nothing has changed since is put back by [`undo`](Self::undo). So a
/// channel that no clip animates never takes the body's pose for its own.
#[derive(Debug, Clone)]
pub(in crate::physics) struct Overwrite {
    instance: usize,
    pub node: NodeId,
    /// What was there, and what was written.
    states: Option<[State; 2]>,
}

#[derive(Debug, Clone, Copy)]
struct State {
    basis: Transform,
    inverse: Affine3A,
}

impl Overwrite {
    pub fn new(instance: usize, node: NodeId) -> Self {
        Self { instance, node, states: None }
    }

    pub fn undo(&mut self, poses: &mut Poses) -> Result<(), Error> {
        fn unless_changed<T: PartialEq>(now: T, written: T, before: T) -> T {
            if now == written { before } else { now }
        }
        let Some([before, written]) = self.states else { return Ok(()) };
        let now = self.read(poses)?;
        let (a, b, c) = (now.basis, written.basis, before.basis);
        let basis = Transform {
            location: unless_changed(a.location, b.location, c.location),
            rotation: unless_changed(a.rotation, b.rotation, c.rotation),
            scale: unless_changed(a.scale, b.scale, c.scale),
        };
        let inverse = unless_changed(now.inverse, written.inverse, before.inverse);
        self.store(poses, State { basis, inverse })?;
        self.states = None;
        Ok(())
    }

    /// Gives the node exactly `world`. Shear that its basis cannot hold goes in its parent inverse.
    pub fn set_world(&mut self, poses: &mut Poses, world: Affine3A) -> Result<(), Error> {
        let (instance, node) = (self.instance, self.node);
        self.write(poses, |poses, _| {
            if poses.set_world(instance, node, world)? <= LEAST_SHEAR {
                return Ok(());
            }
            let found = poses.world(instance, node)?;
            let basis = poses.basis(instance, node)?.to_affine();
            let (Ok(undo_found), Ok(undo_basis)) =
                (math::invert(found.matrix3.into()), math::invert_affine(basis))
            else {
                return Err(Error::invalid(format!("`{}`", poses.rig().name(node)?), "is flat"));
            };
            let shear = Affine3A::from_mat3(undo_found * glam::Mat3::from(world.matrix3));
            let inverse = poses.parent_inverse(instance, node)? * basis * shear * undo_basis;
            poses.set_parent_inverse(instance, node, inverse)
        })
    }

    /// Gives the node a basis that is worked out from its animated one.
    pub fn set_basis(
        &mut self,
        poses: &mut Poses,
        basis: impl FnOnce(Transform) -> Transform,
    ) -> Result<(), Error> {
        let (instance, node) = (self.instance, self.node);
        self.write(poses, |poses, animated| poses.set_basis(instance, node, basis(animated)))
    }

    /// Leaves the node `weight` of the way from what was there to what was written.
    pub fn fade(&mut self, poses: &mut Poses, weight: f32) -> Result<(), Error> {
        let Some([before, written]) = self.states else { return Ok(()) };
        let (from, to) = (before.inverse, written.inverse);
        let inverse = Affine3A {
            matrix3: from.matrix3 + (to.matrix3 - from.matrix3) * weight,
            translation: from.translation + (to.translation - from.translation) * weight,
        };
        self.store(poses, State { basis: mix(before.basis, written.basis, weight), inverse })?;
        self.states = Some([before, self.read(poses)?]);
        Ok(())
    }

    fn write(
        &mut self,
        poses: &mut Poses,
        change: impl FnOnce(&mut Poses, Transform) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.undo(poses)?;
        let before = self.read(poses)?;
        let outcome = change(poses, before.basis);
        self.states = Some([before, self.read(poses)?]);
        outcome.or_else(|error| self.undo(poses).and(Err(error)))
    }

    fn read(&self, poses: &Poses) -> Result<State, Error> {
        let basis = poses.basis(self.instance, self.node)?;
        Ok(State { basis, inverse: poses.parent_inverse(self.instance, self.node)? })
    }

    fn store(&self, poses: &mut Poses, state: State) -> Result<(), Error> {
        // Setting one gives the node a parent inverse in every instance, which costs a product.
        if poses.parent_inverse(self.instance, self.node)? != state.inverse {
            poses.set_parent_inverse(self.instance, self.node, state.inverse)?;
        }
        poses.set_basis(self.instance, self.node, state.basis)
    }
}

pub(in crate::physics) fn mix(from: Transform, to: Transform, share: f32) -> Transform {
    Transform {
        location: from.location.lerp(to.location, share),
        rotation: from.rotation.slerp(to.rotation, share),
        scale: from.scale.lerp(to.scale, share),
    }
}
