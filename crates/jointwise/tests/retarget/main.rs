//! Retargeting, on bodies that are built here.

mod animals;
mod bad_input;
mod body;
mod exports;
#[path = "../support/levels.rs"]
mod levels;
mod maps;
mod proportions;
mod twins;
