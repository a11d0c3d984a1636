//! Clips, against glTF's formulas written out again in f64.

mod bad_input;
mod compression;
mod curves;
mod edits;
mod layers;
#[path = "../support/levels.rs"]
mod levels;
mod reference;
mod root_motion;
mod sampling;
mod shells;
#[cfg(feature = "serde")]
mod stored;
mod takes;
mod timeline;
