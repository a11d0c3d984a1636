//! Inverse kinematics: turns joints so that a tip (the end effector) reaches a goal, for every
//! character of a crowd.
//!
//! A solver is a shared description, built once against a [`Rig`](crate::Rig). Its `solve` makes a
//! [`Stage`](crate::Stage) from a [`Goal`] and a [`Report`] for each character. It starts from the
//! pose that it finds, usually a clip's, and changes only rotations.
//!
//! ```
//! use jointwise::glam::Vec3;
//! use jointwise::ik::{Report, TwoBone};
//! use jointwise::{Goal, Poses, Rig, Transform};
//!
//! let mut rig = Rig::new();
//! let shoulder = rig.add("shoulder", None, Transform::IDENTITY)?;
//! let elbow = rig.add("elbow", Some(shoulder), Transform::from_location(Vec3::X))?;
//! let hand = rig.add("hand", Some(elbow), Transform::from_location(Vec3::X))?;
//! let arm = TwoBone::new(&rig, shoulder, hand)?;
//!
//! let mut poses = Poses::new(&rig, 2);
//! let goals = [1.5, 3.0].map(|x| Goal::at(Vec3::new(x, 0.0, 0.0)).with_pole(Vec3::Y));
//! let mut reports = [Report::default(); 2];
//! poses.run(arm.solve(&goals, &mut reports))?;
//!
//! assert!(reports[0].reached());
//! assert!((reports[1].distance() - 1.0).abs() < 1e-5);
//! # Ok::<(), jointwise::Error>(())
//! ```

mod aim;
mod bend_axis;
mod chain;
mod feet;
mod full_body;
mod goal;
mod iterate;
mod joint;
mod limit;
mod linkage;
mod memory;
mod plan;
mod report;
mod sequence;
mod solver;
mod space;
mod stage;
mod tip;
mod tolerance;
mod track;
mod two_bone;

pub use aim::Aim;
pub use chain::Chain;
pub use feet::{Feet, Ground, Stance};
pub use full_body::FullBody;
pub use goal::Goal;
pub use limit::Limit;
pub use memory::Memory;
pub use plan::{Plan, Rehearsal};
pub use report::{Outcome, Report};
pub use solver::{Solver, SolverDescription, SolverKind, Targets};
pub use two_bone::TwoBone;
