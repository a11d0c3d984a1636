//! What a bake found.

use serde::Serialize;

/// What a [`Bake`](crate::Bake) holds, and how well its goals and bodies did.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BakeReport {
    /// Counting frame 0.
    pub frames: usize,
    /// The scene's nodes.
    pub nodes: usize,
    /// The nodes that were added to carry shear or a parent inverse, which glTF cannot say.
    pub extra_nodes: usize,
    /// Every IK goal of every copy, in file order.
    pub ik: Vec<GoalReport>,
    /// Every dynamic body.
    pub bodies: Vec<BodyDrift>,
    /// Every `[[joint]]` of every copy, in file order.
    pub joints: Vec<JointLoad>,
    /// What happened on the way, by time.
    pub events: Vec<EventReport>,
}

/// How far one IK goal was missed, at worst. Frames in which it fades count only if it has no others.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct GoalReport {
    /// The name of the end effector.
    pub tip: String,
    /// As the scene file spells it.
    pub solver: String,
    /// In metres.
    pub error: f32,
    /// In degrees.
    pub angle: f32,
    /// Whether it was met in every frame.
    pub reached: bool,
}

/// How well one body kept its energy.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BodyDrift {
    /// The name of its node.
    pub node: String,
    /// The largest change of energy within one free flight, over the most kinetic energy it had.
    pub drift: f64,
}

/// The most that one joint held in any step.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct JointLoad {
    /// As the scene file spells it.
    pub kind: String,
    /// The name of its first body.
    pub node: String,
    /// That of its second, or `None` for the world.
    pub other: Option<String>,
    /// In newtons.
    pub peak_force: f32,
    /// In N·m, about the first body's anchor.
    pub peak_torque: f32,
    /// When it broke, in seconds.
    pub broke_at: Option<f64>,
}

/// A clip passed one of its events, a body entered or left a sensor, or a joint broke.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct EventReport {
    /// The name of the character, of the sensor, or of the joint's first body.
    pub node: String,
    /// The name of a clip's event; or else `enter`, `leave` or `break`.
    pub name: String,
    /// In seconds. For physics, the end of the step in which it happened.
    pub time: f64,
    /// How much it counts: its clip's weight, and 1 for all that physics reports.
    pub weight: f32,
    /// The body that entered or left, or the joint's second body.
    pub other: Option<String>,
    /// The clip that has the event. `None` for what physics reports.
    pub clip: Option<String>,
}
