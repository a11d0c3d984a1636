//! Joint motors: a velocity to hold or a spring toward a goal, with a bound on the effort.

use std::f32::consts::TAU;

use glam::{Quat, Vec3};

use super::checks::{LARGEST, check_range, check_rotation, check_vector};
use super::joint_record::{ANY_FORCE, Drive, Freedom, JointRecord};
use crate::Error;

/// Turns a ball joint or a hinge, or moves a slider or a distance joint along its travel. A hinge
/// follows only the part that is about its axis.
#[derive(Debug, Clone, Copy, PartialEq)]
#[must_use]
pub struct Motor {
    /// `None` for a motor that only holds a velocity.
    hertz: Option<f32>,
    damping_ratio: f32,
    /// What it was told of turning, and of sliding. A joint takes only one of the two.
    angular: Option<Goal<Quat, Vec3>>,
    linear: Option<Goal<f32, f32>>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
struct Goal<P, V> {
    position: P,
    velocity: V,
    max_force: f32,
}

impl<P: Default, V: Default> Default for Goal<P, V> {
    fn default() -> Self {
        Self { position: P::default(), velocity: V::default(), max_force: ANY_FORCE }
    }
}

impl Motor {
    const BLANK: Self = Self { hertz: None, damping_ratio: 1.0, angular: None, linear: None };

    /// A critically damped spring toward `rotation`, which is from rest and in the child's frame:
    /// the goal is `parent * rest * rotation`.
    ///
    /// `hertz` is the frequency that the two bodies alone would have. Bodies that hang from them
    /// make it slower. With 0 the motor is off.
    pub fn toward(rotation: Quat, hertz: f32) -> Self {
        let angular = Some(Goal { position: rotation, ..Goal::default() });
        Self { hertz: Some(hertz), angular, ..Self::BLANK }
    }

    /// Holds the child's angular velocity relative to the parent (rad/s, in the child's axes).
    pub fn spin(velocity: Vec3) -> Self {
        Self::BLANK.with_velocity(velocity)
    }

    /// A critically damped spring toward a [`travel`](super::JointState::travel), in metres.
    /// `hertz` is as for [`toward`](Self::toward).
    #[doc(alias("servo", "linear spring"))]
    pub fn slide_to(travel: f32, hertz: f32) -> Self {
        let linear = Some(Goal { position: travel, ..Goal::default() });
        Self { hertz: Some(hertz), linear, ..Self::BLANK }
    }

    /// Holds the rate at which a joint's travel grows (m/s).
    #[doc(alias("linear motor", "winch"))]
    pub fn slide(speed: f32) -> Self {
        Self::BLANK.with_speed(speed)
    }

    /// Turning with at most `torque` (N·m). Without this there is no bound.
    pub fn with_max_torque(self, torque: f32) -> Self {
        Self {
            angular: Some(Goal { max_force: torque, ..self.angular.unwrap_or_default() }),
            ..self
        }
    }

    /// Sliding with at most `force` (N). Without this there is no bound.
    pub fn with_max_force(self, force: f32) -> Self {
        Self { linear: Some(Goal { max_force: force, ..self.linear.unwrap_or_default() }), ..self }
    }

    /// With a spring damped by `ratio`: 1 is critical, less overshoots, and more creeps.
    pub fn with_damping_ratio(self, ratio: f32) -> Self {
        Self { damping_ratio: ratio, ..self }
    }

    /// With a goal that is turning at `velocity` (as for [`spin`](Self::spin)), so that a spring
    /// follows it without lag.
    pub fn with_velocity(self, velocity: Vec3) -> Self {
        Self { angular: Some(Goal { velocity, ..self.angular.unwrap_or_default() }), ..self }
    }

    /// The same for a goal that is sliding at `speed` (m/s).
    pub fn with_speed(self, speed: f32) -> Self {
        Self { linear: Some(Goal { velocity: speed, ..self.linear.unwrap_or_default() }), ..self }
    }

    /// In the frame of `record`.
    pub(super) fn drive(self, record: &JointRecord) -> Result<Drive, Error> {
        let refuse = |why: &str| Err(Error::invalid(record.freedom.name(), why));
        let goal = match (record.freedom, self.angular, self.linear) {
            (Freedom::Fixed, ..) => return refuse("cannot have a motor"),
            (Freedom::Ball | Freedom::Hinge, Some(goal), None) => angular_drive(goal, record)?,
            (Freedom::Slider | Freedom::Distance, None, Some(goal)) => linear_drive(goal, record)?,
            (Freedom::Ball | Freedom::Hinge, ..) => {
                return refuse("turns, so its motor cannot have a travel, a speed or a force");
            }
            (Freedom::Slider | Freedom::Distance, ..) => {
                return refuse(
                    "moves along a line, so its motor cannot have a rotation, a spin or a torque",
                );
            }
        };
        let hertz = self.hertz.unwrap_or(0.0);
        check_range("the motor's frequency", hertz, 0.0, 1e6)?;
        check_range("the motor's damping ratio", self.damping_ratio, 0.0, 1e6)?;
        if self.hertz == Some(0.0) || goal.max_force == 0.0 {
            return Ok(Drive::default());
        }
        Ok(Drive { hertz, damping_ratio: self.damping_ratio, ..goal })
    }
}

/// A bound on a force or torque, of which infinity is none.
pub(super) fn check_bound(what: &str, bound: f32) -> Result<f32, Error> {
    let bound = bound.clamp(f32::MIN, ANY_FORCE);
    check_range(what, bound, 0.0, ANY_FORCE).map(|()| bound)
}

fn angular_drive(goal: Goal<Quat, Vec3>, record: &JointRecord) -> Result<Drive, Error> {
    let rotation = check_rotation("the motor's rotation", goal.position)?;
    check_vector("the motor's velocity", goal.velocity)?;
    let rotation = record.axes.conjugate() * rotation * record.axes;
    let angle = 2.0 * rotation.x.atan2(rotation.w);
    let middle = (record.twist[0] + record.twist[1]) / 2.0;
    Ok(Drive {
        rotation,
        position: angle - TAU * ((angle - middle) / TAU).round(),
        velocity: record.axes.conjugate() * goal.velocity,
        max_force: check_bound("the motor's torque", goal.max_force)?,
        ..Drive::default()
    })
}

fn linear_drive(goal: Goal<f32, f32>, record: &JointRecord) -> Result<Drive, Error> {
    let least = if record.freedom == Freedom::Distance { 0.0 } else { -LARGEST };
    check_range("the motor's travel", goal.position, least, LARGEST)?;
    check_range("the motor's speed", goal.velocity, -LARGEST, LARGEST)?;
    Ok(Drive {
        position: goal.position,
        velocity: Vec3::X * goal.velocity,
        max_force: check_bound("the motor's force", goal.max_force)?,
        ..Drive::default()
    })
}
