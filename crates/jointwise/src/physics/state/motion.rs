//! The part of a body that a step reads and writes.
//!
//! It is held in the principal frame: at the centre of mass, with the principal axes as x, y and z
//! in order of their moments I₁ ≤ I₂ ≤ I₃. Angular momentum is held divided by I₂, as `spin`, which
//! is in rad/s and so as large for a screw as for a ship.

use glam::{Quat, Vec3};

use super::BodyRecord;
use crate::physics::{BodyKind, Pose};

/// Laid out in quads, which kernels load whole.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Motion {
    pub rotation: Quat,
    pub previous_rotation: Quat,
    pub center: Vec3,
    /// 0 unless the body is dynamic.
    pub inverse_mass: f32,
    pub previous_center: Vec3,
    /// 1 / I₂, or 0 unless the body is dynamic.
    pub inverse_moment: f32,
    pub velocity: Vec3,
    pub linear_damping: f32,
    /// In the world's axes. Free flight never changes it.
    pub spin: Vec3,
    pub angular_damping: f32,
    /// `spin` in the principal axes. Carried beside it, because a thin rod's roll would magnify
    /// the rounding of `rotation` a thousand times.
    pub own_spin: Vec3,
    /// I₂ / I₁ - 1. Both skews are 0 unless the body is dynamic, so that it turns like a ball.
    pub minor_skew: f32,
    /// I₂ / I₃ - 1.
    pub major_skew: f32,
    /// The material's, or 0 unless the body is dynamic.
    pub rolling_resistance: f32,
}

/// What the last step did with a body.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Activity {
    /// Nothing: it is fixed, or the slot is vacant.
    Idle,
    /// It flew, or is kinematic.
    Free,
    /// A contact or a joint acted on it.
    Constrained,
    Asleep,
    /// Nothing, until the caller enables it. It has no collider, and its joints are not solved.
    Disabled,
}

impl Activity {
    /// Of an enabled body that nothing has acted on yet.
    pub(crate) fn awake(kind: BodyKind) -> Self {
        if kind == BodyKind::Fixed { Self::Idle } else { Self::Free }
    }

    /// For a body that has no constraint left.
    pub(crate) fn release(&mut self) {
        if matches!(self, Self::Constrained | Self::Asleep) {
            *self = Self::Free;
        }
    }
}

impl Motion {
    #[inline]
    pub(crate) fn pose(&self) -> Pose {
        Pose::new(self.center, self.rotation)
    }

    /// Teleports the body, and resets its previous pose so that interpolation does not smear.
    pub(crate) fn place(&mut self, pose: Pose) {
        (self.center, self.rotation) = (pose.position, pose.rotation.normalize());
        self.reset_previous_pose();
    }

    pub(crate) fn reset_previous_pose(&mut self) {
        self.previous_center = self.center;
        self.previous_rotation = self.rotation;
    }

    /// Where it was `fraction` of the way through the last step.
    pub(crate) fn pose_within_step(&self, fraction: f32) -> Pose {
        // A step keeps the quaternion's sign, so a turn of over half a circle is not cut short.
        let turn = self.previous_rotation * self.rotation.conjugate();
        let angle = 2.0 * turn.xyz().length().atan2(turn.w) * (1.0 - fraction);
        let back = Quat::from_scaled_axis(turn.xyz().normalize_or_zero() * angle);
        let center = self.center + (self.previous_center - self.center) * (1.0 - fraction);
        Pose::new(center, back * self.rotation)
    }

    #[inline]
    pub(crate) fn is_dynamic(&self) -> bool {
        self.inverse_mass > 0.0
    }

    #[inline]
    pub(crate) fn is_moving(&self) -> bool {
        self.velocity != Vec3::ZERO || self.spin != Vec3::ZERO
    }

    /// What each principal component of spin is multiplied by to give angular velocity.
    #[inline]
    pub(crate) fn agility(&self) -> Vec3 {
        Vec3::new(1.0 + self.minor_skew, 1.0, 1.0 + self.major_skew)
    }

    #[inline]
    pub(crate) fn angular_velocity(&self) -> Vec3 {
        let skews = Vec3::new(self.minor_skew, 0.0, self.major_skew);
        self.spin + self.rotation * (self.own_spin * skews)
    }

    pub(crate) fn set_angular_velocity(&mut self, angular_velocity: Vec3) {
        let rotation = self.rotation.as_dquat().normalize();
        let skews = Vec3::new(self.minor_skew, 0.0, self.major_skew).as_dvec3();
        let own_spin = rotation.conjugate() * angular_velocity.as_dvec3() / (skews + 1.0);
        (self.own_spin, self.spin) = (own_spin.as_vec3(), (rotation * own_spin).as_vec3());
    }

    /// Adds an impulse through the centre of mass, and an angular one.
    pub(crate) fn apply_impulse(&mut self, impulse: Vec3, angular_impulse: Vec3) {
        self.velocity += impulse * self.inverse_mass;
        if angular_impulse != Vec3::ZERO {
            self.spin += angular_impulse * self.inverse_moment;
            self.own_spin = self.rotation.conjugate() * self.spin;
        }
    }

    pub(crate) fn halt(&mut self) {
        (self.velocity, self.spin, self.own_spin) = (Vec3::ZERO, Vec3::ZERO, Vec3::ZERO);
    }

    /// Halts it, and forgets that it moved in the last step.
    pub(crate) fn stop(&mut self) {
        self.halt();
        self.reset_previous_pose();
    }

    /// Takes its mass and drag from `record`, or none unless that is dynamic. It keeps its velocities.
    pub(in crate::physics) fn set_mass_from(&mut self, record: &BodyRecord) {
        let angular_velocity = self.angular_velocity();
        let mut weighed = Self::default();
        if let Some(mass) = record.mass.filter(|_| record.kind == BodyKind::Dynamic) {
            let moments = mass.principal_f64().0;
            weighed.inverse_mass = mass.mass().recip();
            weighed.inverse_moment = moments.y.recip() as f32;
            weighed.minor_skew = (moments.y / moments.x - 1.0) as f32;
            weighed.major_skew = ((moments.y / moments.z - 1.0) as f32).max(f32::EPSILON - 1.0);
            [weighed.linear_damping, weighed.angular_damping] = record.damping;
            weighed.rolling_resistance = record.material.rolling_resistance;
        }
        let Self { rotation, previous_rotation, center, previous_center, velocity, .. } = *self;
        *self = Self { rotation, previous_rotation, center, previous_center, velocity, ..weighed };
        self.set_angular_velocity(angular_velocity);
    }
}
