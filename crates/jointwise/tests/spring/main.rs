//! Spring bones, against closed forms and an `f64` integration of the pendulums.

mod bad_input;
mod closed_forms;
mod colliders;
mod common;
mod lanes;
#[path = "../support/levels.rs"]
mod levels;
mod pitfalls;
mod trees;
