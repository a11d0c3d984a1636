//! Scene files and models, played: what the `jointwise` command does, as a library.
//!
//! A [`Scene`] opens from a path or from bytes. It seeks to any time, reports on its nodes, bakes
//! to glTF and makes the viewer's page. The crate never prints, exits or handles a signal: warnings
//! and progress are data. A [`CharacterFile`] gives a game the character that a file describes,
//! and a [`Pack`] makes a `.jwc` of it. A [`ClipJob`] edits and retargets the clips of files.
//!
//! ```
//! use jointwise_scene::{Scene, SceneOptions};
//!
//! let text = r#"
//!     node = [{ name = "lift" }]
//!     key = [
//!         { node = "lift", location = [0, 0, 0] },
//!         { node = "lift", location = [0, 4, 0], time = 2 },
//!     ]
//! "#;
//! let mut scene = Scene::from_bytes("lift.toml", text, &SceneOptions::new())?;
//! scene.seek(0.5)?;
//! assert_eq!(scene.world("lift")?.translation.y, 1.0);
//! assert!(scene.bake()?.to_bytes()?.starts_with(b"glTF"));
//! # Ok::<(), jointwise_scene::Error>(())
//! ```

// `file` is what was written. It becomes a `graph` of posed nodes, which a `player` moves through
// time, and which `bake` and `view` record.
mod bake;
mod character;
mod edit;
mod error;
mod file;
mod files;
mod graph;
mod inspect;
mod joint_map;
mod limits;
mod mass;
mod model_clips;
mod open;
mod options;
mod pack;
mod player;
mod problem;
mod progress;
mod report;
mod scene;
mod view;

pub use bake::Bake;
pub use character::CharacterFile;
pub use edit::{ClipFormat, ClipJob, ClipJobReport, ClipOptions, ClipRange, InputReport, Moment};
pub use error::{Error, ErrorKind, Severity};
pub use file::{character_schema, scene_schema, schema};
pub use inspect::{
    AnimatorReport, BodyReport, CharacterReport, ClipReport, FileReport, Inspection, JointReport,
    LayerReport, NodeReport, PlayingReport, StateReport, TransitionReport,
};
pub use jointwise;
pub use jointwise_assets::{Model, OpenOptions, abandon_saves};
pub use mass::{MassOptions, MassReport, PartReport};
pub use options::SceneOptions;
pub use pack::{Pack, PackOptions};
pub use progress::Progress;
pub use report::{BakeReport, BodyDrift, EventReport, GoalReport, JointLoad};
pub use scene::Scene;
pub use view::{LivePage, Page};
