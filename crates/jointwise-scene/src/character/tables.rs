//! The character file as it is written. The doc comments on fields are the descriptions in the JSON
//! Schema.

use schemars::JsonSchema;
use serde::Deserialize;
use toml::de::DeValue;

use super::clip_edits::Range;
use super::values::{Amount, Entries, Mask, OneOrMore, Point, RootMotion};
use crate::file::ik::{IkTable, LimitTable, Place};
use crate::file::node::NodeTable;
use crate::file::spring::SpringTable;
use crate::file::values::keywords;
use crate::file::{At, Format, Name, Numbers, Whole};
use crate::problem::Problem;

/// A Jointwise character: a model, and the animator that plays it. Metres, seconds and degrees.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a character")]
#[schemars(title = "Jointwise character")]
pub struct CharacterTables {
    /// The version of this format: 1.
    #[allow(dead_code, reason = "it is checked before the rest is read")]
    pub version: Option<At<Whole>>,
    /// A .glb, .gltf, .fbx or .bvh file, relative to this one. Its clips are there by name.
    pub model: At<String>,
    /// true: the clips' travel moves the character. "report": the game gets it. Default false.
    pub root_motion: Option<At<RootMotion>>,
    /// Numbers that the game sets, with their first values.
    #[serde(default)]
    pub parameters: Entries<f32>,
    /// Each is true from when the game sets it until a transition uses it, for at most 0.15 s.
    #[serde(default)]
    pub triggers: Vec<Name>,
    /// Events and curves of clips, and clips from other files.
    #[serde(default)]
    pub clip: Vec<At<ClipTable>>,
    /// What a layer can play. Each layer starts in its first state.
    #[serde(default)]
    pub state: Vec<At<StateTable>>,
    /// Ways from state to state. The first that holds is taken.
    #[serde(default)]
    pub transition: Vec<At<TransitionTable>>,
    /// Layers over the base layer, in order.
    #[serde(default)]
    pub layer: Vec<At<LayerTable>>,
    /// Solvers for inverse kinematics.
    #[serde(default)]
    pub ik: Vec<At<CharacterIkTable>>,
    /// Sockets for props and effects, and targets for IK.
    #[serde(default)]
    pub node: Vec<At<NodeTable>>,
    /// How far joints may turn.
    #[serde(default)]
    pub limit: Vec<At<LimitTable>>,
    /// Hair, tails and strips of cloth.
    #[serde(default)]
    pub spring: Vec<At<SpringTable<Amount>>>,
    /// Levels of detail, numbered from 1, among which the game chooses for each character.
    #[serde(default)]
    pub lod: Vec<At<LodTable>>,
}

/// The scene's, but the game may set its goals, and a parameter or a curve its weight.
pub type CharacterIkTable = IkTable<Amount, Option<At<Place>>>;

impl CharacterTables {
    /// The model, and those that clips and shapes come from.
    pub fn named_files(&self) -> impl Iterator<Item = &At<String>> {
        let shapes = (self.node.iter()).flat_map(|node| {
            node.shape.iter().chain(node.shapes.iter().flat_map(|all| all.iter()))
        });
        std::iter::once(&self.model)
            .chain(self.clip.iter().filter_map(|clip| clip.file.as_ref()))
            .chain(shapes.filter_map(|shape| shape.mesh.as_ref()))
    }
}

impl Format for CharacterTables {
    const NOUN: &str = "character file";
    const SETTINGS: &[&str] = &["version", "model", "root_motion", "parameters", "triggers"];

    fn mistaken(model: &DeValue<'_>) -> Option<Problem> {
        (model.is_array() || model.is_table()).then(|| {
            Problem::new("`model` is a table, as in a scene, but this is read as a character file")
                .help("write `model = \"hero.glb\"`, or name a scene without `.character`")
        })
    }
}

/// Edits a clip or adds events and curves to it, or brings one in from another file.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Clip")]
pub struct ClipTable {
    /// One of the model's clips; or, with `file` or `clip`, the name that the clip gets.
    pub name: Name,
    /// Another model, whose joints have the same names, to take the clip from.
    pub file: Option<At<String>>,
    /// The clip to take from `file`, or to copy. Default: the file's clip called `name`, or its only one.
    pub clip: Option<Name>,
    /// A TOML table of "character's joint" = "motion's joint" for `file`, which overrides the automatic map.
    pub map: Option<At<String>>,
    /// What to keep: seconds as "0.5..2" or [0.5, 2], or frames as "30f..90f". It moves to start at 0.
    pub range: Option<At<Range>>,
    /// Finds the best cycle within the range, and closes it in pose and in speed. Default false.
    #[serde(default, rename = "loop")]
    pub looping: bool,
    /// Removes the travel and turn over the ground. Default false.
    #[serde(default)]
    pub in_place: bool,
    /// The node to move the travel and turn onto.
    pub root: Option<Name>,
    /// Removes the sliding of planted feet. Default false.
    #[serde(default)]
    pub lock_feet: bool,
    /// Swaps left and right. Default false.
    #[serde(default)]
    pub mirror: bool,
    /// Frames a second to resample to.
    pub fps: Option<At<f64>>,
    /// Drops keys while every joint stays within this distance.
    pub reduce: Option<At<f32>>,
    /// For each event, the seconds into the clip at which it fires.
    #[serde(default)]
    pub events: Entries<OneOrMore<f32>>,
    /// For each curve, pairs of a time and a value, in rising time.
    #[serde(default)]
    pub curves: Entries<Vec<At<Numbers<2>>>>,
}

/// A clip, or a blend space of several.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "State")]
pub struct StateTable {
    /// One that no other state has, in any layer.
    pub name: Name,
    /// Default: the base layer.
    pub layer: Option<Name>,
    /// What it plays. With no clip, the layers below show.
    pub clip: Option<Name>,
    /// The clips of a blend space, in place of `clip`.
    pub clips: Option<At<Vec<Name>>>,
    /// The parameter that mixes `clips`, or a list of two.
    pub by: Option<OneOrMore<String>>,
    /// Where each of `clips` plays alone: a number, or a pair for two parameters.
    pub at: Option<At<Vec<At<Point>>>>,
    /// Whether it repeats, rather than holding its last pose. Default true.
    #[serde(rename = "loop")]
    pub looping: Option<bool>,
    /// How fast it plays, as a number or a parameter; backwards if negative. Default 1.
    pub speed: Option<At<Amount>>,
    /// Whether its travel is root motion. Default: as the file's `root_motion` says.
    pub root_motion: Option<At<bool>>,
    /// The part of its layer that it moves: a subtree, a list of them, or a table of their weights.
    pub mask: Option<At<Mask>>,
}

/// A way to a state. It is also taken during another transition.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Transition", extend("required" = ["to", "when"]))]
pub struct TransitionTable {
    /// A state, or a list. Default: any other state of the layer. Naming `to` itself restarts it.
    pub from: Option<OneOrMore<String>>,
    /// The state that it leads to.
    pub to: Name,
    /// A trigger, "end", or a comparison such as "speed > 2" or "phase > 0.6". A list needs all.
    pub when: Option<OneOrMore<String>>,
    /// Seconds that the change takes. Default 0.2.
    pub duration: Option<At<f32>>,
}

/// Plays its own states over the layers before it.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Layer")]
pub struct LayerTable {
    /// By which its states name it.
    pub name: Name,
    /// What it moves: a subtree, a list of them, or a table of their weights. Default: all.
    pub mask: Option<At<Mask>>,
    /// A number from 0 to 1, a parameter or a curve. Default 1.
    pub weight: Option<At<Amount>>,
    /// Whether it adds how its clips differ from the `reference`. Default false.
    pub additive: Option<bool>,
    /// For `additive`: "rest", or a clip whose first pose counts as no change. Default: each clip's own.
    pub reference: Option<Name>,
    /// "model": the masked joints point as in its clips, however the layers below turn. Default "local".
    pub space: Option<Space>,
}

/// What a character that is far away does without. Its events and root motion stay exact.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Lod")]
pub struct LodTable {
    /// It gets a new pose in one of this many updates, from 1 to 64. Default 1.
    pub every: Option<At<Whole>>,
    /// A subtree that stops moving, or a list of them.
    pub without: Option<OneOrMore<String>>,
    /// Whether its solvers run. Default true.
    pub ik: Option<bool>,
    /// Whether its springs swing. Default true.
    pub springs: Option<bool>,
}

keywords! {
    /// Where a layer's rotations are blended.
    pub enum Space ("space") {
        Local = "local",
        Model = "model",
    }
}
