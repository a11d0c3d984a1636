//! `[[joint]]`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::values::keywords;
use super::{At, Name, Numbers, Vector};

/// Joins two bodies, or with one name, a body and the world.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Joint")]
pub struct JointTable {
    /// Nodes with a body, or bones of a ragdoll. Motion is of the first against the second.
    pub bodies: At<Vec<Name>>,
    /// Default ball.
    pub kind: Option<JointKind>,
    /// In the world, at time 0. Default: the origin of the first body.
    pub anchor: Option<Vector>,
    /// For a distance joint: its other end, in the world at time 0. Default: the origin of the
    /// second body.
    pub other_anchor: Option<At<Vector>>,
    /// Of a hinge, a slider or a ball joint's cone, in the world at time 0. Default [0, 1, 0].
    pub axis: Option<At<Vector>>,
    /// A hinge's least angle in degrees, or a slider's least travel in metres, from where it starts.
    /// For a distance joint, the least length.
    pub min: Option<At<f32>>,
    /// The greatest, likewise.
    pub max: Option<At<f32>>,
    /// A motor holds this speed: degrees a second for a hinge, m/s for a slider or a distance joint.
    pub speed: Option<At<f32>>,
    /// The most that a hinge's motor gives, in N·m. Default: no bound.
    pub torque: Option<At<f32>>,
    /// The most that the motor of a slider or a distance joint gives, in newtons. Default: no bound.
    pub force: Option<At<f32>>,
    /// Of a rod, or of a spring at rest. Default: as it starts.
    pub length: Option<At<f32>>,
    /// Makes a distance joint or a slider a spring, with which the two bodies swing at this many Hz.
    pub frequency: Option<At<f32>>,
    /// The spring's share of critical damping. Default 0.
    pub damping: Option<At<f32>>,
    /// For a ball joint: how far the axis may swing, in degrees.
    pub swing: Option<At<f32>>,
    /// For a ball joint: the least and greatest twist about the axis, in degrees.
    pub twist: Option<At<Numbers<2>>>,
    /// With how many N·m it resists turning, or with how many newtons sliding. Default 0.
    pub friction: Option<At<f32>>,
    /// It breaks for good past this many newtons. Default: never.
    pub break_force: Option<At<f32>>,
    /// It breaks for good past this many N·m. Default: never.
    pub break_torque: Option<At<f32>>,
    /// Whether the two bodies collide with each other. Default: only for a distance joint.
    pub collide: Option<bool>,
}

keywords! {
    pub enum JointKind ("kind of joint") {
        Ball = "ball",
        Hinge = "hinge",
        Fixed = "fixed",
        Slider = "slider",
        Distance = "distance",
    }
}
