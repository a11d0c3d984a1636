//! Inverse kinematics.

mod limit;

pub use limit::Limit;
