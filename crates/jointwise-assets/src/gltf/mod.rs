//! Reading glTF 2.0.
//!
//! The document stays JSON, so that a bake can pass on what it does not understand. It is read
//! through [`json::At`], whose errors point at the offending text.

mod accessor;
mod animation;
mod buffers;
mod container;
mod curve;
mod defaults;
mod document;
#[cfg(feature = "draco")]
mod draco;
mod extensions;
mod hierarchy;
mod instancing;
pub(crate) mod json;
mod list;
mod material;
mod meshes;
#[cfg(feature = "meshopt")]
mod meshopt;
mod owners;
pub(crate) mod references;
mod sampler;
mod skins;
mod target;
mod univrm;

pub(crate) use accessor::{Accessor, Component, Shape};
pub(crate) use animation::{Animation, Carried, carried, lay_over, read_animations};
pub(crate) use buffers::{Bytes, View};
pub(crate) use container::{BINARY_CHUNK, Container, JSON_CHUNK};
pub(crate) use curve::Curve;
pub(crate) use defaults::value_at_rest;
pub(crate) use document::Document;
pub(crate) use extensions::{ANIMATION_POINTER, COMPRESSIONS, LIGHTS, Unknown, VISIBILITY};
pub(crate) use hierarchy::{Hierarchy, Node, unit};
pub(crate) use list::List;
pub(crate) use meshes::read_meshes;
pub(crate) use owners::Owners;
pub(crate) use sampler::interpolation_name;
pub(crate) use skins::read_skins;
pub(crate) use target::{Property, Target};
