//! A motion core for games and content pipelines.

#![allow(dead_code, unused_imports)]

mod error;
mod simd;

pub use error::Error;
pub use glam;
pub use simd::SimdLevel;
