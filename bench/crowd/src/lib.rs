//! The character that the crowd benchmarks share.

mod humanoid;

pub use humanoid::{CLIP_SECONDS, CLIPS, Humanoid, JOINTS};
