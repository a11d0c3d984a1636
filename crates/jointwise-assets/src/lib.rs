//! Files to rigs, clips and meshes, and back.
//!
//! [`Model`] opens glTF, FBX, BVH, OBJ and STL. [`GltfBuilder`] puts models, generated meshes and
//! sampled animation together into one `.glb`.
//!
//! ```
//! use jointwise::clip::Interpolation;
//! use jointwise::{Transform, glam::Vec3};
//! use jointwise_assets::{GltfBuilder, Keys, Model};
//!
//! let mut builder = GltfBuilder::new();
//! let lift = builder.add_node("lift", None, Transform::IDENTITY);
//! let (rise, times) = (builder.add_animation("Rise"), builder.add_times(vec![0.0, 2.0])?);
//! let keys = Keys::Location(vec![Vec3::ZERO, Vec3::Y]);
//! builder.add_channel(rise, lift, times, Interpolation::Linear, keys)?;
//!
//! let model = Model::from_bytes("lift.glb", builder.to_bytes()?)?;
//! assert!(model.rig().find("lift").is_some());
//! assert_eq!(model.clips()[0].duration(), 2.0);
//! # Ok::<(), jointwise_assets::Error>(())
//! ```

mod boxes;
mod builder;
mod bvh_writer;
mod character;
mod convert;
mod edit;
mod error;
mod folder;
mod format;
mod gltf;
mod input;
pub mod limits;
mod material;
mod mesh;
mod model;
mod options;
mod output;
mod paths;
mod rest;
mod springs;
mod suggest;
mod text;

pub use builder::{AnimationRef, GltfBuilder, Keys, MeshRef, NodeRef, Placement, TimesRef};
pub use bvh_writer::Bvh;
pub use edit::NewClip;
pub use error::{Error, ErrorKind};
pub use material::{Alpha, Image, Material};
pub use mesh::{Influences, Mesh, MeshInstance, MorphTarget};
pub use model::{Model, ModelSkin, Playing};
pub use options::OpenOptions;
pub use output::abandon_saves;
pub use springs::ModelSprings;

/// For `jointwise-scene`, which reads, writes and reports on other files in the same way. It is not
/// a stable API.
#[doc(hidden)]
pub mod plumbing {
    pub use crate::bvh_writer::BVH;
    pub use crate::error::{is_obeyed, printable};
    pub use crate::input::read_file;
    pub use crate::limits::room::check_room;
    pub use crate::options::has_resolver;
    pub use crate::output::{GLB, OutputKind, check_output, write_whole};
    pub use crate::paths::{as_stored, spellings, without_dots};
    pub use crate::suggest::advice;
    pub use crate::text::{NOT_UTF8, decode_text, is_garbled};
}

use output::write_whole;
use text::decode_text;

type Result<T, E = Error> = std::result::Result<T, E>;
