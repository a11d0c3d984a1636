//! A motion core for games and content pipelines.

#![allow(dead_code, unused_imports)]

mod error;
pub mod math;
pub mod physics;
mod simd;

pub use error::Error;
pub use glam;
pub use math::{Rotation, Transform};
pub use simd::SimdLevel;
