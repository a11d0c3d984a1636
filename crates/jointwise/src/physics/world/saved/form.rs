//! The stored form of a world: version 2, which is version 1 and its [`Additions`].
//!
//! Users' files hold these names in this order, so no struct here changes, and an enum grows only at
//! its end. The form leaves out all that can be worked out again, and is the same with and without
//! the `contacts` feature. Bodies and joints are named by their slots' indices, and the world by
//! `u32::MAX`. A body's principal frame is at its centre of mass, along its principal axes.

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::physics::{BodyId, BodyKind, JointId, MassProperties, Pose, Shape};

#[derive(Serialize, Deserialize)]
pub(super) struct World {
    /// The name of the SIMD level that it ran on, if that is known.
    pub simd: Option<String>,
    pub gravity: Vec3,
    pub timestep: f64,
    pub substeps: usize,
    pub sleeping: bool,
    /// The time is `epoch + steps × timestep`.
    pub epoch: f64,
    pub steps: u64,
    /// The moment to draw.
    pub clock: f64,
    pub bodies: Slots<Body>,
    pub joints: Slots<Joint>,
    /// The pairs that do not collide, once for each reason.
    pub ignored: Vec<[u32; 2]>,
    /// These three are in order of their bodies.
    pub pairs: Vec<Pair>,
    pub manifolds: Vec<Manifold>,
    pub touching: Vec<[BodyId; 2]>,
}

/// What version 2 added.
#[derive(Serialize, Deserialize)]
pub(super) struct Additions {
    /// The bodies that are sensors.
    pub sensors: Vec<u32>,
    /// The bodies that grow in the next step, with the corners of the bounds that they grow from.
    pub growing: Vec<(u32, [Vec3; 2])>,
    /// For each joint that there is, in order.
    pub joint_loads: Vec<JointLoad>,
    /// For each manifold: the torque against rolling on its second body, in world axes.
    pub rolling: Vec<Vec3>,
    /// The events of the last call, with whether each began or ended.
    pub contact_events: Vec<([BodyId; 2], bool)>,
    pub sensor_events: Vec<([BodyId; 2], bool)>,
    pub broken_joints: Vec<JointId>,
    /// Each sensor with each body that it overlaps, in order.
    pub sensed: Vec<[BodyId; 2]>,
}

/// A force, then a torque.
#[derive(Serialize, Deserialize)]
pub(super) struct JointLoad {
    /// On the child, in world axes.
    pub held: [Vec3; 2],
    /// 1e18 is never.
    pub breaks_at: [f32; 2],
    pub broken: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Slots<T> {
    /// Each slot's generation, and its value unless it is vacant.
    pub slots: Vec<(u32, Option<T>)>,
    /// The last is used again first.
    pub vacant: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Body {
    pub kind: BodyKind,
    pub status: Status,
    pub mass: Option<MassProperties>,
    /// The shape's pose and the body's origin are in the principal frame.
    pub shape: Option<(Shape, Pose)>,
    pub origin: Pose,
    pub friction: f32,
    pub restitution: f32,
    pub rolling_resistance: f32,
    pub member: u32,
    pub collides_with: u32,
    /// Linear, then angular.
    pub damping: [f32; 2],
    /// Of the principal frame, after and before the last step.
    pub pose: Pose,
    pub previous_pose: Pose,
    pub velocity: Vec3,
    /// Angular momentum over the middle principal moment, in world axes and in principal axes. For
    /// a body that is not dynamic it is the angular velocity.
    pub spin: Vec3,
    pub own_spin: Vec3,
    pub load: Option<Load>,
    pub target: Option<Target>,
    /// In the order that they were added.
    pub joints: Vec<u32>,
    pub sleep: Sleep,
    /// Without it, a body that collides enters the broad phase afresh.
    pub proxy: Option<Proxy>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Status {
    Free,
    Constrained,
    Asleep,
    Disabled,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Load {
    pub force: Vec3,
    pub torque: Vec3,
    /// For each principal axis, the forces times how far along it they act.
    pub levers: [Vec3; 3],
}

/// Poses are of the principal frame. Version 1 wrote the first two, and version 2 writes the third.
#[derive(Serialize, Deserialize)]
pub(super) enum Target {
    Toward(Pose),
    Arrived,
    Path {
        goal: Pose,
        approach: Approach,
        is_new: bool,
        drawn: Option<Pose>,
        /// Up to five earlier goals with their clocks, newest first.
        samples: Vec<(f64, Pose)>,
    },
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Approach {
    Once,
    Following,
    Arrived,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Sleep {
    /// Where the principal frame has stayed, and for how long.
    pub pose: Pose,
    pub seconds: f32,
    /// How many times its substeps were doubled, and for how many steps fewer would have done.
    pub refinement: u8,
    pub slack_steps: u8,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Proxy {
    /// The corners of the fat bounds.
    pub low: Vec3,
    pub high: Vec3,
    pub travel: f32,
    pub moved: bool,
    pub changed: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Joint {
    /// The parent, then the child.
    pub bodies: [u32; 2],
    /// In each body's principal frame, with x as the hinge or twist axis.
    pub frames: [Pose; 2],
    /// From the joint's frame to the child's own.
    pub axes: Quat,
    pub size: f32,
    pub freedom: Freedom,
    pub made_as_ball: bool,
    /// Limits in radians, where 1e9 is none.
    pub twist: [f32; 2],
    pub swing: f32,
    pub friction: f32,
    pub motor: Motor,
    pub collides: bool,
    pub warm_start: WarmStart,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Freedom {
    Ball,
    Hinge,
    Fixed,
    /// Each with its range of travel in metres, where 1e9 is none.
    Slider([f32; 2]),
    Distance([f32; 2]),
}

/// In the joint's frame. It is off while `max_torque` is 0. For a slider or a distance joint,
/// `angle` is a travel and `max_torque` a force.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Drive")]
pub(super) struct Motor {
    pub rotation: Quat,
    pub angle: f32,
    pub velocity: Vec3,
    pub hertz: f32,
    pub damping_ratio: f32,
    pub max_torque: f32,
}

/// Forces and torques on the child, in world axes. The slacks and the angle are radians.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Memory")]
pub(super) struct WarmStart {
    pub point: Vec3,
    pub twist: f32,
    pub lock: Vec3,
    pub swing: f32,
    pub motor: Vec3,
    pub twist_slack: f32,
    pub friction: Vec3,
    pub swing_slack: f32,
    pub angle: f32,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Pair {
    pub bodies: [u32; 2],
    pub clearance: f32,
    pub travel: f32,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Manifold {
    pub bodies: [u32; 2],
    pub normal: Vec3,
    pub size: f32,
    pub radii: [f32; 2],
    pub friction: f32,
    pub restitution: f32,
    pub touching: bool,
    pub is_spare: bool,
    /// One to four.
    pub points: Vec<Point>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Point {
    pub first_core: Vec3,
    pub force: f32,
    pub second_core: Vec3,
    pub total_impulse: f32,
    pub friction: Vec3,
    pub separation: f32,
}
