//! A motion core for games and content pipelines.

#![allow(dead_code, unused_imports)]

pub mod clip;
mod error;
pub mod ik;
pub mod math;
pub mod physics;
pub mod rig;
mod simd;

pub use clip::{Clip, ClipSet, Layer, Track};
pub use error::Error;
pub use glam;
pub use ik::{Goal, Limit};
pub use math::{Rotation, Transform};
pub use rig::{NodeId, Parenting, Poses, Rig, Skin, Stage, Unparenting};
pub use simd::SimdLevel;
