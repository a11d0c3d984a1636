//! The IK solvers, against closed forms and plain `f64` forward kinematics.

mod common;
mod two_bone;
