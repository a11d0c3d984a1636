//! The scene file as it is written: a module for each table. The doc comments on fields are the
//! descriptions in the JSON Schema.

pub mod event;
pub mod ik;
pub mod joint;
pub mod key;
pub mod model;
pub mod node;
mod parse;
pub mod physics;
pub mod play;
mod schema;
mod slips;
pub mod solver;
pub mod spring;
pub mod transform;
pub mod values;

use schemars::JsonSchema;
use serde::Deserialize;

pub use parse::{Format, syntax_problem, text_of};
pub use schema::{character_schema, scene_schema, schema};
pub use values::{At, Name, Numbers, Vector, Whole};

/// A Jointwise scene. Metres, kilograms, seconds and degrees; right-handed, y up, +z front.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a scene")]
#[schemars(title = "Jointwise scene")]
pub struct SceneFile {
    /// The version of this format: 1.
    #[allow(dead_code, reason = "it is checked before the rest is read")]
    pub version: Option<At<Whole>>,
    /// Seconds to bake. Default: the end of the last clip, key or event, and at least 5 where
    /// anything is dynamic. A character runs on after those for as long as its longest state.
    pub duration: Option<At<f64>>,
    /// Frames a second. Default 60.
    pub fps: Option<At<f64>>,
    /// In m/s². Default [0, -9.81, 0].
    pub gravity: Option<At<Vector>>,
    /// Characters and props from model files.
    #[serde(default)]
    pub model: Vec<At<model::ModelTable>>,
    /// Changes of clip, and clips laid over others.
    #[serde(default)]
    pub play: Vec<At<play::PlayTable>>,
    /// Plain nodes.
    #[serde(default)]
    pub node: Vec<At<node::NodeTable>>,
    /// Keys on the location, rotation and scale of nodes, and on the parameters of characters.
    #[serde(default)]
    pub key: Vec<At<key::KeyTable>>,
    /// Things that happen at one moment.
    #[serde(default)]
    pub event: Vec<At<event::EventTable>>,
    /// Goals for inverse kinematics.
    #[serde(default)]
    pub ik: Vec<At<ik::IkTable>>,
    /// How far joints may turn.
    #[serde(default)]
    pub limit: Vec<At<ik::LimitTable>>,
    /// Nodes that physics moves, or that it collides with.
    #[serde(default)]
    pub body: Vec<At<physics::BodyTable>>,
    /// Joints between bodies.
    #[serde(default)]
    pub joint: Vec<At<joint::JointTable>>,
    /// Models that physics takes over.
    #[serde(default)]
    pub ragdoll: Vec<At<physics::RagdollTable>>,
    /// Hair, tails and strips of cloth.
    #[serde(default)]
    pub spring: Vec<At<spring::SpringTable>>,
}
