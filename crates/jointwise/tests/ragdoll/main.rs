//! Fitting ragdolls, and handing characters to physics and back.

mod biped;
mod fitting;
#[path = "../support/levels.rs"]
mod levels;
mod puppets;
