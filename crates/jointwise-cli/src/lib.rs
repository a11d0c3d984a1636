//! The `jointwise` command. Its interface is the command line: to use Jointwise from Rust, depend
//! on the crates `jointwise` and `jointwise-assets`.
//!
//! A `file::SceneFile` is what was written. It becomes a `scene::Scene` of posed nodes, which a
//! `player::Player` moves through time. The `commands` report on it, or `bake` or `view` it.

#![allow(unexpected_cfgs, reason = "cargo-fuzz sets `fuzzing`")]
#![cfg_attr(fuzzing, allow(missing_docs))]

mod args;
mod commands;
mod limits;
mod problem;
mod progress;
mod view;

// Only the fuzzer may reach these.
#[cfg(not(fuzzing))]
mod bake;
#[cfg(fuzzing)]
pub mod bake;
#[cfg(not(fuzzing))]
mod file;
#[cfg(fuzzing)]
pub mod file;
#[cfg(not(fuzzing))]
mod player;
#[cfg(fuzzing)]
pub mod player;
#[cfg(not(fuzzing))]
mod scene;
#[cfg(fuzzing)]
pub mod scene;

#[doc(hidden)]
pub use commands::run;
