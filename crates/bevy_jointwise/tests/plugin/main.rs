//! The plugin in a headless app.

mod binding;
#[cfg(feature = "physics")]
mod bodies;
#[cfg(feature = "physics")]
mod collisions;
mod common;
mod copies;
mod crowd;
#[cfg(feature = "physics")]
mod decks;
mod disabled;
mod figure;
mod files;
mod ik;
#[cfg(feature = "physics")]
mod joints;
mod parenting;
#[cfg(feature = "physics")]
mod ragdolls;
