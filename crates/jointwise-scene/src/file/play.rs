//! `[[play]]`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{At, Name};

/// Fades a model to another clip, or lays one over it.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Play")]
pub struct PlayTable {
    /// The model, or one copy of it.
    pub model: Name,
    /// May be left out with `file`, for that file's first clip.
    pub clip: Option<Name>,
    /// Another model to take the clip from. It is retargeted.
    pub file: Option<At<String>>,
    /// For `file`: a TOML file of "model's joint" = "file's joint", over the pairs that are found.
    pub map: Option<At<String>>,
    /// When the clip starts. Default 0.
    pub time: Option<At<f64>>,
    /// Seconds that it takes to reach its weight. Default 0.
    pub fade: Option<At<f64>>,
    /// From 0 to 1: how much of it shows over what played before. Default 1.
    pub weight: Option<At<f32>>,
    /// The node whose subtree the clip moves. Default: all of the model.
    pub mask: Option<Name>,
    /// Whether to add to the pose how the clip differs from `reference`. Default false.
    pub additive: Option<bool>,
    /// For `additive`: "rest", or a clip whose first pose counts as no change. Default: the clip itself.
    pub reference: Option<Name>,
    /// Whether it repeats, rather than holding its last pose. Default true.
    #[serde(rename = "loop")]
    pub looping: Option<bool>,
    /// How fast it plays; backwards if negative. Default 1.
    pub speed: Option<f64>,
    /// Seconds into the clip at `time`. Default 0.
    pub offset: Option<f64>,
}
