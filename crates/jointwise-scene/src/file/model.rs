//! `[[model]]`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::transform::{Scale, Turn};
use super::{At, Name, Vector, Whole};

/// A node called `name`, with a model file's nodes under it.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Model")]
pub struct ModelTable {
    /// Default: the file's name, without its extension.
    pub name: Option<Name>,
    /// A .glb, .gltf, .fbx, .bvh or .jwc file, or a .character.toml, relative to the scene file.
    pub file: At<String>,
    /// The clip to play. Without it a model stands at rest, and a character runs by its states.
    pub clip: Option<Name>,
    /// Whether `clip` repeats, rather than holding its last pose. Default true.
    #[serde(rename = "loop")]
    pub looping: Option<At<bool>>,
    /// How fast the clip or the character plays. A clip plays backwards if it is negative. Default 1.
    pub speed: Option<At<f64>>,
    /// Seconds into the clip at time 0. Default 0.
    pub offset: Option<At<f64>>,
    /// The node that the model follows.
    pub parent: Option<Name>,
    /// Metres, in the parent's frame.
    pub location: Option<Vector>,
    pub rotation: Option<Turn>,
    /// Three factors, or one. Default 1.
    pub scale: Option<Scale>,
    /// Copies, called `name.0`, `name.1` and so on. Default 1.
    pub count: Option<At<Whole>>,
    /// Metres between copies on their grid. Default: one and a half times the model's size.
    pub spacing: Option<At<f32>>,
    /// Seconds by which each copy is further into the clip than the one before. Default 0.
    pub stagger: Option<At<f64>>,
    /// Whether the clip's travel adds up from loop to loop. Default: false, or as a character's file says.
    pub root_motion: Option<At<bool>>,
}
