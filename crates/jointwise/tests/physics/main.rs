//! Rigid bodies against closed forms, conservation laws and reference runs.

#[cfg(feature = "contacts")]
mod casts;
#[cfg(feature = "contacts")]
mod chains;
#[cfg(feature = "contacts")]
mod changes;
#[cfg(feature = "contacts")]
mod collision;
mod common;
#[cfg(feature = "contacts")]
mod contacts;
mod decomposition;
#[cfg(feature = "contacts")]
mod disabled;
mod flight;
#[cfg(feature = "contacts")]
mod impacts;
mod joints;
#[cfg(feature = "contacts")]
mod kinematic;
mod loads;
mod machines;
#[cfg(feature = "contacts")]
mod piles;
mod props;
#[cfg(feature = "contacts")]
mod queries;
#[cfg(feature = "contacts")]
mod replay;
#[cfg(feature = "contacts")]
mod scenes;
#[cfg(feature = "contacts")]
mod seams;
#[cfg(feature = "contacts")]
mod sensors;
#[cfg(feature = "contacts")]
mod settling;
mod shapes;
#[cfg(feature = "contacts")]
mod stacks;
mod tumbling;
#[cfg(feature = "contacts")]
mod tunnelling;
