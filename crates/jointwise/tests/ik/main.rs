//! The IK solvers, against closed forms and plain `f64` forward kinematics.

mod aim;
mod arms;
mod chains;
mod common;
mod crowds;
mod feet;
mod full_body;
#[path = "../support/levels.rs"]
mod levels;
mod motion;
mod solver;
mod tracking;
mod twins;
mod two_bone;
