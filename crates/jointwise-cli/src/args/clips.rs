//! The arguments of `clip` and `retarget`. Doc comments here are the help text.

use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;
use clap::{Args, ValueEnum, ValueHint};
use jointwise_scene::ClipRange;

use super::{length, positive};

const CLIP: &str = "Clip options";
const MEND: &str = "Mending an input";

#[derive(Debug, Args)]
pub struct Clip {
    /// Models (.glb, .gltf, .fbx, .bvh), or folders of them
    #[arg(value_name = "MODEL", required = true, value_hint = ValueHint::AnyPath)]
    pub models: Vec<PathBuf>,
    #[command(flatten)]
    pub edits: Edits,
}

#[derive(Debug, Args)]
pub struct Retarget {
    /// The model that gets the clips (.glb, .gltf, .fbx, .vrm, .bvh)
    #[arg(value_hint = ValueHint::FilePath)]
    pub character: PathBuf,
    /// Models that have the clips (.glb, .gltf, .fbx, .bvh), or folders of them
    #[arg(value_name = "MOTION", required = true, value_hint = ValueHint::AnyPath)]
    pub motions: Vec<PathBuf>,
    /// A TOML table of "character's joint" = "motion's joint", which overrides the automatic map
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub map: Option<PathBuf>,
    /// Write the map out for editing, also if joints are missing from it
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub write_map: Option<PathBuf>,
    #[command(flatten)]
    pub edits: Edits,
}

#[derive(Debug, Args)]
pub struct Edits {
    /// A .glb or a .bvh; or a folder, which gets a file for each input
    #[arg(short, long, value_name = "OUT", value_hint = ValueHint::AnyPath)]
    pub output: PathBuf,
    /// What the files in a folder are written as [default: glb]
    #[arg(long, ignore_case = true)]
    pub format: Option<Format>,
    /// Let a model use buffers and textures outside its own folder
    #[arg(long)]
    pub allow_outside_files: bool,
    /// Print the report as JSON
    #[arg(long)]
    pub json: bool,

    /// Take only this clip; may be repeated [default: all]
    #[arg(long, value_name = "NAME", help_heading = CLIP)]
    pub clip: Vec<String>,
    /// Rename the one clip that is taken
    #[arg(long, value_name = "NEW", value_parser = NonEmptyStringValueParser::new())]
    #[arg(help_heading = CLIP)]
    pub name: Option<String>,
    /// The seconds to keep, or frames as 120f. Several with names split a take
    #[arg(long, value_name = "[NAME=]FROM..TO", allow_hyphen_values = true, help_heading = CLIP)]
    pub range: Vec<ClipRange>,
    /// Find the best cycle, and close it in pose and in speed
    #[arg(long = "loop", help_heading = CLIP)]
    pub looping: bool,
    /// Remove the travel and turn over the ground
    #[arg(long, help_heading = CLIP)]
    pub in_place: bool,
    /// Move the travel and turn onto this node. One called `root` is added if there is none
    #[arg(long, value_name = "NODE", conflicts_with = "in_place", help_heading = CLIP)]
    pub root: Option<String>,
    /// Find where feet are planted, and remove their sliding
    #[arg(long, help_heading = CLIP)]
    pub lock_feet: bool,
    /// Swap left and right
    #[arg(long, help_heading = CLIP)]
    pub mirror: bool,
    /// Resample to so many frames a second
    #[arg(long, value_name = "N", value_parser = positive, allow_negative_numbers = true)]
    #[arg(help_heading = CLIP)]
    pub fps: Option<f64>,
    /// Drop keys while every joint stays within this distance, in the output's units
    #[arg(long, value_name = "LENGTH", value_parser = length, allow_negative_numbers = true)]
    #[arg(help_heading = CLIP)]
    pub reduce: Option<f32>,

    /// Multiply every length by this: 0.01 for a file in centimetres
    #[arg(long, value_name = "S", value_parser = positive, allow_negative_numbers = true)]
    #[arg(help_heading = MEND)]
    pub scale: Option<f64>,
    /// The axis that is up in the input. The output has y up
    #[arg(long, value_name = "AXIS", ignore_case = true, help_heading = MEND)]
    pub up: Option<Up>,
    /// Drop `mixamorig:` and the like from the names of nodes
    #[arg(long, help_heading = MEND)]
    pub strip_prefix: bool,
    /// Drop this node and all under it; may be repeated
    #[arg(long, value_name = "NODE", help_heading = MEND)]
    pub remove: Vec<String>,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
pub enum Format {
    Glb,
    Bvh,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
pub enum Up {
    Y,
    Z,
}
