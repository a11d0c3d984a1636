//! The plugin in a headless app.

#[cfg(feature = "physics")]
mod bodies;
mod common;
mod crowd;
mod figure;
mod ik;
mod parenting;
#[cfg(feature = "physics")]
mod ragdolls;
