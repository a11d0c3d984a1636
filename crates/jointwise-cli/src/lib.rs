//! The insides of the `jointwise` command, for its tests, fuzzing and benchmarks. Not a stable API.
//!
//! A [`file::SceneFile`] is what was written. It becomes a [`scene::Scene`] of posed nodes, which a
//! [`player::Player`] moves through time. The [`commands`] report on it, or [`bake`] it.

#![doc(hidden)]
#![allow(missing_docs, reason = "nothing here is public in earnest")]

pub mod args;
pub mod bake;
pub mod commands;
pub mod file;
pub mod limits;
pub mod player;
pub mod problem;
pub mod scene;
pub mod view;

pub use commands::run;
