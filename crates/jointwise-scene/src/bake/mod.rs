//! From a player to a glTF that has every node's name and, at every frame, its world matrix.

mod alone;
mod budget;
mod carried;
mod extra;
mod factor;
mod output;
mod record;
mod series;
mod trace;
mod writer;

pub use output::Bake;
