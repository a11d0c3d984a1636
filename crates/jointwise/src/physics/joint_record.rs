//! A joint as the solver reads it, with its warm-start cache.

use glam::{Quat, Vec3};

use super::Pose;

/// Stands for the world where a body's index is expected.
pub(super) const WORLD: u32 = u32::MAX;

/// An angle or a travel that no joint reaches.
pub(super) const UNLIMITED: f32 = 1e9;

/// Stands for no bound on a force or a torque. Its square is still finite.
pub(super) const ANY_FORCE: f32 = 1e18;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Freedom {
    Ball,
    Hinge,
    Fixed,
    /// Its travel is the offset of the child's frame along the parent's x.
    Slider,
    /// Its travel is the distance between the two frames.
    Distance,
}

impl Freedom {
    /// Whether it has a travel. Its friction and motor are then forces along that.
    pub(super) fn is_linear(self) -> bool {
        matches!(self, Self::Slider | Self::Distance)
    }

    /// As the subject of an error.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Ball => "a ball joint",
            Self::Hinge => "a hinge",
            Self::Fixed => "a fixed joint",
            Self::Slider => "a slider",
            Self::Distance => "a distance joint",
        }
    }
}

#[derive(Debug, Clone)]
pub(super) struct JointRecord {
    /// The parent, which may be [`WORLD`], and the child.
    pub bodies: [u32; 2],
    /// In each body's principal frame. They coincide at rest, and x is the hinge, twist or slide
    /// axis. Those of a distance joint are at its two anchors.
    pub frames: [Pose; 2],
    /// From the joint's frame to the child's own.
    pub axes: Quat,
    /// The length that its stretch is judged against.
    pub size: f32,
    pub freedom: Freedom,
    /// Whether it was made as a ball joint, whatever its limit has left of that.
    pub is_socket: bool,
    /// The range of the angle about x, and the most that the two x axes may part.
    pub twist: [f32; 2],
    pub swing: f32,
    /// The range of a linear joint's travel, in metres. A rope that may go slack has no lower end.
    pub travel: [f32; 2],
    pub friction: f32,
    pub drive: Drive,
    pub collides: bool,
    /// The mean force, and torque about its anchor, on the child over the last step that solved
    /// it. In world axes.
    pub held: [Vec3; 2],
    /// The lengths of those past which it breaks, or [`ANY_FORCE`].
    pub breaks_at: [f32; 2],
    /// The solver sets it, and takes the step again without the joint.
    pub broken: bool,
    pub warm_start: WarmStartCache,
}

impl JointRecord {
    /// Whether it still holds, and some load would break it.
    pub(super) fn may_break(&self) -> bool {
        !self.broken && self.breaks_at != [ANY_FORCE; 2]
    }
}

/// A motor, in the joint's frame. It is off while `max_force` is 0.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(super) struct Drive {
    pub rotation: Quat,
    /// The same goal as a hinge angle, or the goal of a linear joint's travel.
    pub position: f32,
    /// A linear joint's speed is in x.
    pub velocity: Vec3,
    /// 0 for a motor that only holds a velocity.
    pub hertz: f32,
    pub damping_ratio: f32,
    /// A torque, unless the joint is linear.
    pub max_force: f32,
}

/// The forces and torques that start the next step. They act on the child, in world axes.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub(super) struct WarmStartCache {
    pub point: Vec3,
    pub twist: f32,
    pub lock: Vec3,
    pub swing: f32,
    pub motor: Vec3,
    /// How far outside its range of twist or travel the joint may still be, having started there.
    pub twist_slack: f32,
    pub friction: Vec3,
    pub swing_slack: f32,
    /// The twist is read as the angle nearest to this, so that a hinge counts whole turns.
    pub angle: f32,
}

impl WarmStartCache {
    pub(super) fn scale_forces(&mut self, factor: f32) {
        for force in [&mut self.point, &mut self.lock, &mut self.motor, &mut self.friction] {
            *force *= factor;
        }
        (self.twist, self.swing) = (self.twist * factor, self.swing * factor);
    }
}
