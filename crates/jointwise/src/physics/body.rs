//! What a caller says of a body, and what it reads back.

use glam::{Mat3, Quat, Vec3};

use super::checks::{LARGEST, check_range, check_vector};
use super::slots::Key;
use super::{MassProperties, Pose, Shape};
use crate::Error;

/// Names a body in a [`World`](super::World). Once the body is removed, the id is refused.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct BodyId(pub(super) Key);

impl BodyId {
    /// A small number for the caller's own tables. Bodies count up from 0 as they are added, and a
    /// removed body's index is used again.
    pub fn index(self) -> usize {
        self.0.index as usize
    }
}

/// What moves a body.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum BodyKind {
    /// Gravity, forces, contacts and joints.
    Dynamic,
    /// The caller. It pushes dynamic bodies, and nothing pushes it.
    Kinematic,
    /// Nothing.
    Fixed,
}

/// A body to [add](super::World::add) to a world, which checks these values.
///
/// It starts at the origin, at rest, undamped and without a shape, with friction 0.5, no
/// restitution and no rolling resistance, in every collision group.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use]
pub struct Body {
    pub(super) kind: BodyKind,
    pub(super) mass: Option<MassProperties>,
    pub(super) diagonal: bool,
    pub(super) pose: Pose,
    pub(super) velocity: Vec3,
    pub(super) angular_velocity: Vec3,
    pub(super) damping: [f32; 2],
    pub(super) shape: Option<(Shape, Pose)>,
    pub(super) material: Material,
}

/// How a body's surface meets others.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Material {
    pub friction: f32,
    pub restitution: f32,
    pub rolling_resistance: f32,
    pub member: u32,
    pub collides_with: u32,
    /// Whether it only reports what it overlaps.
    pub sensor: bool,
}

impl Body {
    /// A body that physics moves. `mass` is in the body's frame; its centre may be anywhere.
    pub fn dynamic(mass: MassProperties) -> Self {
        Self::fixed().with_kind(BodyKind::Dynamic).with_mass(mass)
    }

    /// A body that the caller moves, by [`move_to`](super::World::move_to) or its velocity.
    pub fn kinematic() -> Self {
        Self::fixed().with_kind(BodyKind::Kinematic)
    }

    /// A body that stays where it is put.
    #[doc(alias("static"))]
    pub fn fixed() -> Self {
        Self {
            kind: BodyKind::Fixed,
            mass: None,
            diagonal: false,
            pose: Pose::IDENTITY,
            velocity: Vec3::ZERO,
            angular_velocity: Vec3::ZERO,
            damping: [0.0; 2],
            shape: None,
            material: Material {
                friction: 0.5,
                restitution: 0.0,
                rolling_resistance: 0.0,
                member: !0,
                collides_with: !0,
                sensor: false,
            },
        }
    }

    /// Of another kind. A dynamic body needs a mass.
    pub fn with_kind(self, kind: BodyKind) -> Self {
        Self { kind, ..self }
    }

    /// With a mass, which counts whenever the body is dynamic.
    pub fn with_mass(self, mass: MassProperties) -> Self {
        Self { mass: Some(mass), ..self }
    }

    /// Without the products of inertia: see [`MassProperties::diagonal`].
    pub fn with_diagonal_inertia(self) -> Self {
        Self { diagonal: true, ..self }
    }

    /// With its origin at `pose` in the world.
    pub fn with_pose(self, pose: Pose) -> Self {
        Self { pose, ..self }
    }

    /// With its origin at `position` in the world.
    pub fn with_position(self, position: Vec3) -> Self {
        Self { pose: Pose { position, ..self.pose }, ..self }
    }

    /// Turned about its origin.
    pub fn with_rotation(self, rotation: Quat) -> Self {
        Self { pose: Pose { rotation, ..self.pose }, ..self }
    }

    /// With its centre of mass moving at `velocity` (m/s, world axes).
    pub fn with_velocity(self, velocity: Vec3) -> Self {
        Self { velocity, ..self }
    }

    /// Spinning at `angular_velocity` (rad/s, world axes).
    pub fn with_angular_velocity(self, angular_velocity: Vec3) -> Self {
        Self { angular_velocity, ..self }
    }

    /// With momentum that decays as `exp(-linear t)` and `exp(-angular t)`. Both are in 1/s.
    pub fn with_damping(self, linear: f32, angular: f32) -> Self {
        Self { damping: [linear, angular], ..self }
    }

    /// Colliding as `shape`. A dynamic body collides as a mesh's [`Shape::convex_parts`], and cannot
    /// have a height field.
    ///
    /// Without the `contacts` feature a shape has no effect.
    pub fn with_shape(self, shape: Shape) -> Self {
        self.with_shape_at(shape, Pose::IDENTITY)
    }

    /// As [`with_shape`](Self::with_shape), with the shape at `pose` in the body's frame. The mass
    /// is not moved with it.
    pub fn with_shape_at(self, shape: Shape, pose: Pose) -> Self {
        Self { shape: Some((shape, pose)), ..self }
    }

    /// With a Coulomb coefficient of 0 or more. Two bodies use the mean of theirs.
    pub fn with_friction(self, friction: f32) -> Self {
        Self { material: Material { friction, ..self.material }, ..self }
    }

    /// Rebounding at this share, 0 to 1, of the speed of an impact. Two bodies use their mean.
    pub fn with_restitution(self, restitution: f32) -> Self {
        Self { material: Material { restitution, ..self.material }, ..self }
    }

    /// With a coefficient of rolling resistance, of 0 or more. As the body rolls on a round part of
    /// its own shape, a torque of this times the radius times the contact's force opposes it. On
    /// level ground a solid ball then slows by 5/7 of the coefficient times gravity.
    ///
    /// It counts while the body is dynamic. Of two bodies, the one with the greater torque decides.
    pub fn with_rolling_resistance(self, rolling_resistance: f32) -> Self {
        Self { material: Material { rolling_resistance, ..self.material }, ..self }
    }

    /// In the groups whose bits `member` has. Two bodies collide if each is a member of a group
    /// that the other `collides_with`.
    #[doc(alias("collision filter", "layers"))]
    pub fn with_groups(self, member: u32, collides_with: u32) -> Self {
        Self { material: Material { member, collides_with, ..self.material }, ..self }
    }

    /// As a sensor: its shape pushes nothing and nothing pushes it, and the world reports the bodies
    /// that enter and leave it. Groups and ignored pairs choose which.
    #[doc(alias("trigger"))]
    pub fn with_sensor(self) -> Self {
        Self { material: Material { sensor: true, ..self.material }, ..self }
    }

    /// With unit rotations and the inertia that it chose.
    pub(super) fn checked(mut self) -> Result<Self, Error> {
        check_kind(self.kind, self.mass.as_ref())?;
        check_vector("the velocity", self.velocity)?;
        check_vector("the angular velocity", self.angular_velocity)?;
        check_range("the linear damping", self.damping[0], 0.0, LARGEST)?;
        check_range("the angular damping", self.damping[1], 0.0, LARGEST)?;
        check_range("the friction", self.material.friction, 0.0, LARGEST)?;
        check_range("the restitution", self.material.restitution, 0.0, 1.0)?;
        check_range("the rolling resistance", self.material.rolling_resistance, 0.0, LARGEST)?;
        self.pose = self.pose.checked()?;
        if let Some((shape, pose)) = &mut self.shape {
            *pose = check_shape(shape, *pose)?;
        }
        if let Some(mass) = &mut self.mass {
            check_vector("the centre of mass", mass.center())?;
            if self.diagonal {
                *mass = mass.diagonal();
            }
        }
        Ok(self)
    }
}

/// Gives the shape's pose, with a unit rotation.
pub(super) fn check_shape(shape: &Shape, pose: Pose) -> Result<Pose, Error> {
    let (low, high) = shape.bounds();
    check_vector("the shape's extent", low.abs().max(high.abs()))?;
    pose.checked()
}

pub(super) fn check_kind(kind: BodyKind, mass: Option<&MassProperties>) -> Result<(), Error> {
    if kind == BodyKind::Dynamic && mass.is_none() {
        return Err(Error::invalid("a dynamic body", "needs a mass"));
    }
    Ok(())
}

/// A body at the end of the last step. Vectors are in the world's axes.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct BodyState {
    /// What moves it.
    pub kind: BodyKind,
    /// Of its origin.
    pub pose: Pose,
    /// Its centre of mass in the world, or its origin if it has no mass.
    pub center: Vec3,
    /// In kilograms, or 0 if it was given none.
    pub mass: f32,
    /// About the centre of mass, in the body's own axes (kg·m²).
    pub inertia: Mat3,
    /// Of the centre of mass (m/s).
    pub velocity: Vec3,
    /// In rad/s.
    pub angular_velocity: Vec3,
    /// About the centre of mass (kg·m²/s).
    pub angular_momentum: Vec3,
    /// Kinetic, in joules.
    pub energy: f32,
    /// Whether it has come to rest, and is passed over until something disturbs it.
    pub asleep: bool,
    /// Whether it is dynamic, and no contact or joint acted on it in the last step.
    pub free: bool,
}
