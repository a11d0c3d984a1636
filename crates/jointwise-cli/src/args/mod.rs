//! The command line. Doc comments here are the help text.

pub mod clips;

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};

/// Bakes, inspects and views scenes of clips, inverse kinematics and rigid bodies.
#[derive(Debug, Parser)]
#[command(name = "jointwise", version, max_term_width = 100, after_help = EXIT_STATUS)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

const EXIT_STATUS: &str = "Exit status: 0 done, 1 bad input or a failed write, 2 a wrong call.";

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Play a scene, and write it as one self-contained glTF
    Bake(Bake),
    /// Edit a model's clips: cut, loop, put in place, mirror, resample, reduce; write glTF or BVH
    Clip(clips::Clip),
    /// Show the tree at one time, after events, IK and physics
    Inspect(Inspect),
    /// Weigh the meshes of a model, an .obj or an .stl: mass, centre and inertia
    Mass(Mass),
    /// Pack a character or a model for run time, with its clips compressed
    Pack(Pack),
    /// Put the clips of motions on a character, whatever their skeletons
    Retarget(clips::Retarget),
    /// Write one HTML page that plays a scene or a model, offline
    View(View),
    /// Print the JSON Schema of scene and character files, for editors
    Schema {
        /// Just one kind of file [default: one schema for both]
        #[arg(ignore_case = true)]
        kind: Option<FileKind>,
    },
    /// Print a completion script for a shell
    Completions {
        /// The shell
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}

#[derive(Debug, Clone, Copy, ValueEnum)]
pub enum FileKind {
    /// NAME.toml
    Scene,
    /// NAME.character.toml
    Character,
}

/// What every command that reads a file takes.
#[derive(Debug, Clone, Args)]
pub struct Input {
    /// A scene (.toml), a character (.character.toml) or a model (.glb, .gltf, .fbx, .bvh, .jwc)
    #[arg(value_hint = ValueHint::FilePath)]
    pub file: PathBuf,
    /// Let a model use buffers and textures outside its own folder
    #[arg(long)]
    pub allow_outside_files: bool,
}

#[derive(Debug, Args)]
pub struct Bake {
    #[command(flatten)]
    pub input: Input,
    /// The file to write
    #[arg(short, long, value_name = "OUT.glb", value_hint = ValueHint::FilePath)]
    pub output: PathBuf,
    /// For a model: the clip to put first [default: its first]
    #[arg(long, value_name = "NAME")]
    pub clip: Option<String>,
    /// Frames a second, in place of the scene's. A model's clip is sampled at this rate
    #[arg(long, value_name = "N", value_parser = positive, allow_negative_numbers = true)]
    pub fps: Option<f64>,
    /// The name of the animation [default: Bake, or a model's clip's own]
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub name: Option<String>,
    /// Print the report as JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Debug, Args)]
pub struct Inspect {
    #[command(flatten)]
    pub input: Input,
    /// The time to show
    #[arg(long, value_name = "SECONDS", default_value = "0")]
    #[arg(value_parser = finite, allow_negative_numbers = true)]
    pub at: f64,
    /// For a model: the clip to play, held at its ends [default: none, at rest]
    #[arg(long, value_name = "NAME")]
    pub clip: Option<String>,
    /// Print JSON, with all four matrices of each node
    #[arg(long)]
    pub json: bool,
}

#[derive(Debug, Args)]
#[command(mut_arg("file", |file| file.help("A model (.glb, .gltf, .fbx), an .obj or an .stl")))]
pub struct Mass {
    #[command(flatten)]
    pub input: Input,
    /// In kg/m³
    #[arg(long, value_name = "D", default_value = "1000")]
    #[arg(value_parser = positive, allow_negative_numbers = true)]
    pub density: f64,
    /// The mass that it is known to have, in place of a density
    #[arg(long, value_name = "KG", conflicts_with = "density")]
    #[arg(value_parser = positive, allow_negative_numbers = true)]
    pub mass: Option<f64>,
    /// Multiply every length by this first: 0.001 for a file in millimetres [default: 1]
    #[arg(long, value_name = "S", value_parser = positive, allow_negative_numbers = true)]
    pub scale: Option<f64>,
    /// Weigh the convex hull, which needs no closed mesh
    #[arg(long)]
    pub hull: bool,
    /// Print a robot description's <inertial> element
    #[arg(long, ignore_case = true, conflicts_with = "json")]
    pub format: Option<RobotFormat>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
pub enum RobotFormat {
    /// ROS's URDF
    Urdf,
    /// MuJoCo's MJCF
    Mjcf,
}

fn positive(text: &str) -> Result<f64, &'static str> {
    Some(finite(text)?).filter(|&number| number as f32 > 0.0).ok_or("expected a number above 0")
}

#[derive(Debug, Args)]
#[command(mut_arg("file", |file| {
    file.help("A character (.character.toml) or a model (.glb, .gltf, .fbx, .bvh)")
}))]
pub struct Pack {
    #[command(flatten)]
    pub input: Input,
    /// The file to write
    #[arg(short, long, value_name = "OUT.jwc", value_hint = ValueHint::FilePath)]
    pub output: PathBuf,
    /// How far any joint may stray, in the model's units: 0.0005 is 0.5 mm in a glTF [default:
    /// 1/5000 of the model's size]
    #[arg(long, value_name = "LENGTH", value_parser = length, allow_negative_numbers = true)]
    pub tolerance: Option<f32>,
    /// Print the report as JSON
    #[arg(long)]
    pub json: bool,
}

/// Lengths have no suffix, since a BVH file does not say what its unit is.
fn length(text: &str) -> Result<f32, String> {
    let in_metres = [("mm", 1e3), ("cm", 1e2), ("m", 1.0)]
        .into_iter()
        .find_map(|(unit, per)| Some(positive(text.strip_suffix(unit)?.trim_end()).ok()? / per));
    match in_metres.map(|metres| metres as f32) {
        Some(metres) => Err(format!(
            "expected a plain number in the model's units: {metres} if those are metres"
        )),
        None => Ok(positive(text)? as f32),
    }
}

#[derive(Debug, Args)]
pub struct View {
    #[command(flatten)]
    pub input: Input,
    /// The page to write
    #[arg(short, long, value_name = "OUT.html", value_hint = ValueHint::FilePath)]
    pub output: PathBuf,
    /// For a model: the clip that the page opens on [default: its first]
    #[arg(long, value_name = "NAME")]
    pub clip: Option<String>,
    /// Open the page in the browser
    #[arg(long)]
    pub open: bool,
    /// Keep running, and rebuild the page whenever the scene or its files change
    #[arg(long)]
    pub watch: bool,
}

/// A number that is finite also in 32 bits.
pub fn finite(text: &str) -> Result<f64, &'static str> {
    let number = text.parse::<f64>().ok().filter(|&number| (number as f32).is_finite());
    number.ok_or("expected a finite number")
}
