//! `Character` and `Crowd`, as a game uses them.

mod bad_input;
mod figure;
mod frames;
mod ground;
mod layers;
#[path = "../support/levels.rs"]
mod levels;
mod members;
mod rendering;
mod steady;
mod travel;
