//! The plugin in a headless app.

// For the example's code, which imports from the `bevy` crate.
extern crate self as bevy;

#[cfg(feature = "character-files")]
mod prelude {
    pub use bevy_ecs::prelude::*;
    pub use bevy_input::prelude::*;
    pub use bevy_time::prelude::*;
    pub use bevy_transform::prelude::*;
}

#[cfg(feature = "character-files")]
mod animator;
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
mod springs;
