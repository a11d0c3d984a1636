//! A rigid body that stands for a world matrix, which may also scale, mirror and shear.

use glam::{Affine3A, Mat3};

use super::trail::{Trail, check_seconds};
use crate::Error;
use crate::physics::checks::check_vector;
use crate::physics::state::target::minmod;
use crate::physics::{Body, BodyId, BodyKind, MassProperties, Pose, Shape, World};

/// A stretch that changes by less than this share has only been rounded differently.
const SAME_SIZE: f32 = 1e-4;

/// A [`NodeBody`](super::NodeBody) for a hierarchy of your own: it takes and gives world matrices.
///
/// It keeps the scale and shear that the body cannot hold, and the velocity of the matrices that it
/// follows. [`Placement::at_world`](crate::rig::Placement::at_world) puts a node at its
/// [`drawn_matrix`](Self::drawn_matrix).
#[derive(Debug, Clone)]
pub struct MatrixBody {
    body: BodyId,
    stretch: Mat3,
    trail: Trail,
    /// As it was given, before any stretch.
    description: Body,
    /// The stretches that its shape and its mass have in the world.
    shaped_for: Mat3,
    weighed_for: Mat3,
    /// How fast its stretch changed up to the last matrix that it followed, in 1/s.
    growth: Mat3,
}

impl MatrixBody {
    /// Adds `body` to the world at `matrix`, in place of the pose that it was given.
    ///
    /// Its shape, centre of mass and inertia take the matrix's scale. Its mass in kilograms does not.
    ///
    /// # Errors
    /// If the matrix is singular or not finite, or as [`World::add`].
    pub fn new(world: &mut World, matrix: Affine3A, body: Body) -> Result<Self, Error> {
        Self::from_split(world, Pose::split(matrix)?, body)
    }

    pub(super) fn from_split(
        world: &mut World,
        (pose, stretch): (Pose, Mat3),
        description: Body,
    ) -> Result<Self, Error> {
        let (mass, shape) = (description.mass_at(stretch)?, description.shape_at(stretch)?);
        let body = world.add(Body { mass, shape, pose, ..description.clone() })?;
        let trail = Trail::new(pose);
        Ok(Self {
            body,
            stretch,
            trail,
            description,
            shaped_for: stretch,
            weighed_for: stretch,
            growth: Mat3::ZERO,
        })
    }

    /// The body.
    pub fn body(&self) -> BodyId {
        self.body
    }

    /// Sends a kinematic body to `matrix` over the next step, `seconds` after the last call: see
    /// [`World::move_to`]. If the scale has changed, its shape [grows](World::grow_to). For a body of
    /// another kind it does nothing.
    ///
    /// # Errors
    /// If the body was removed, the matrix is singular or not finite, or `seconds` is negative.
    pub fn follow(
        &mut self,
        world: &mut World,
        matrix: Affine3A,
        seconds: f32,
    ) -> Result<(), Error> {
        if world.state(self.body)?.kind != BodyKind::Kinematic {
            return Ok(());
        }
        self.follow_split(world, Pose::split(matrix)?, seconds)
    }

    pub(super) fn follow_split(
        &mut self,
        world: &mut World,
        (pose, stretch): (Pose, Mat3),
        seconds: f32,
    ) -> Result<(), Error> {
        check_seconds(seconds)?;
        let growth = if seconds > 0.0 { (stretch - self.stretch) / seconds } else { Mat3::ZERO };
        // The steps run ahead of the frames, so it takes the size that it will have at their end.
        // The lesser of two rates leaves a jump out.
        let [x, y, z] = [0, 1, 2].map(|axis| minmod(growth.col(axis), self.growth.col(axis)));
        let ahead = stretch + Mat3::from_cols(x, y, z) * world.lead(self.body, seconds)?;
        let is_collapsing = ahead.determinant() / stretch.determinant() < 0.1;
        let size = if is_collapsing || !ahead.is_finite() { stretch } else { ahead };
        self.resize(world, size, World::grow_to)?;
        (self.stretch, self.growth) = (stretch, growth);
        self.trail.push(pose, seconds)?;
        world.move_to(self.body, pose)
    }

    fn resize(
        &mut self,
        world: &mut World,
        stretch: Mat3,
        reshape: fn(&mut World, BodyId, Shape, Pose) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if !is_same_size(stretch, self.shaped_for) {
            if let Some((shape, pose)) = self.description.shape_at(stretch)? {
                reshape(world, self.body, shape, pose)?;
            }
            self.shaped_for = stretch;
        }
        Ok(())
    }

    /// Brings its centre of mass and inertia to the size that it has.
    fn reweigh(&mut self, world: &mut World) -> Result<(), Error> {
        if !is_same_size(self.stretch, self.weighed_for) {
            if let Some(mass) = self.description.mass_at(self.stretch)? {
                let mass = if self.description.diagonal { mass.diagonal() } else { mass };
                world.set_mass(self.body, mass)?;
            }
            self.weighed_for = self.stretch;
        }
        Ok(())
    }

    /// Puts a body of any kind at `matrix` at once, as [`World::set_pose`] does, and at its size.
    ///
    /// # Errors
    /// If the body was removed, or the matrix is singular or not finite.
    pub fn teleport(&mut self, world: &mut World, matrix: Affine3A) -> Result<(), Error> {
        let (pose, stretch) = Pose::split(matrix)?;
        self.resize(world, stretch, World::set_shape)?;
        (self.stretch, self.growth) = (stretch, Mat3::ZERO);
        self.reweigh(world)?;
        world.set_pose(self.body, pose)?;
        self.trail.push(pose, 0.0)
    }

    /// Makes the body dynamic where it was last followed to, with the linear and angular velocity
    /// that it had there. Call it after stepping. A dynamic body is left as it is.
    ///
    /// # Errors
    /// If the body was removed, or has no mass.
    pub fn release(&mut self, world: &mut World) -> Result<(), Error> {
        if world.state(self.body)?.kind == BodyKind::Dynamic {
            return Ok(());
        }
        self.resize(world, self.stretch, World::set_shape)?;
        self.reweigh(world)?;
        let state = world.state(self.body)?;
        let center = state.pose.inverse().transform_point(state.center);
        let (velocity, spin) = (self.trail.velocity(center), self.trail.angular_velocity());
        check_vector("the node's velocity", velocity.abs().max(spin.abs()))?;
        world.set_kind(self.body, BodyKind::Dynamic)?;
        world.set_pose(self.body, self.trail.pose())?;
        world.set_velocity(self.body, velocity)?;
        world.set_angular_velocity(self.body, spin)
    }

    /// The world matrix at which the body is [drawn](World::drawn_pose), with its scale and shear.
    /// Following starts again from here, if the body is picked up. It is `None` for a kinematic body,
    /// whose matrix is the caller's.
    ///
    /// # Errors
    /// If the body was removed.
    pub fn drawn_matrix(&mut self, world: &World) -> Result<Option<Affine3A>, Error> {
        if world.state(self.body)?.kind == BodyKind::Kinematic {
            return Ok(None);
        }
        let pose = world.drawn_pose(self.body)?;
        self.trail = Trail::new(pose);
        Ok(Some(pose.stretched(self.stretch)))
    }
}

impl Body {
    /// It weighs the same.
    fn mass_at(&self, stretch: Mat3) -> Result<Option<MassProperties>, Error> {
        let Some(mass) = self.mass else { return Ok(None) };
        mass.transformed(Affine3A::from_mat3(stretch))?.with_mass(mass.mass()).map(Some)
    }

    fn shape_at(&self, stretch: Mat3) -> Result<Option<(Shape, Pose)>, Error> {
        let Some((shape, pose)) = &self.shape else { return Ok(None) };
        let matrix = Affine3A::from_mat3(stretch) * pose.checked()?.to_affine();
        let (pose, own_stretch) = Pose::split(matrix)?;
        // A mesh is cut before it is stretched, so that all its sizes share one decomposition.
        let is_cut = cfg!(feature = "contacts") && self.kind == BodyKind::Dynamic;
        if is_cut && own_stretch != Mat3::IDENTITY {
            return Ok(Some((shape.convex_parts()?.transformed(own_stretch)?, pose)));
        }
        Ok(Some((shape.transformed(own_stretch)?, pose)))
    }
}

fn is_same_size(first: Mat3, second: Mat3) -> bool {
    (0..3).all(|axis| {
        first.col(axis).distance(second.col(axis)) <= SAME_SIZE * first.col(axis).length()
    })
}
