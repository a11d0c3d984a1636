//! `[[key]]`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::transform::{Scale, Turn};
use super::values::keywords;
use super::{At, Name, Vector};

/// A key on a node's basis, or on a character's parameters. Location, rotation, scale and each
/// parameter are separate tracks, each of which holds before its first key and after its last.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Key")]
pub struct KeyTable {
    pub node: Name,
    /// Seconds. Default 0.
    pub time: Option<At<f64>>,
    /// Metres, in the parent's frame.
    pub location: Option<Vector>,
    /// The keys of one track have one form. Angles interpolate as angles, through whole turns.
    pub rotation: Option<At<Turn>>,
    /// Three factors, or one.
    pub scale: Option<Scale>,
    /// For a character: values of its parameters, by name.
    pub parameters: Option<At<BTreeMap<String, At<f32>>>>,
    /// The way to the next key. Default linear.
    pub interpolation: Option<Easing>,
}

keywords! {
    pub enum Easing ("interpolation") {
        Linear = "linear",
        Step = "step",
        Smooth = "smooth",
    }
}
