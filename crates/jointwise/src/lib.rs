//! A motion core for games and content pipelines: clips, a transform hierarchy with Blender's parent
//! inverse, inverse kinematics and rigid bodies, for thousands of characters a frame.
//!
//! A game starts with [`crowd`]: a [`Crowd`] owns any number of a [`Character`], and one update poses
//! them all. It is built from the level below, which is public too.
//!
//! A [`Rig`] is a skeleton, and [`Poses`] holds any number of instances of it, one to a SIMD lane.
//! A [`ClipSet`], the solvers in [`ik`] and a [`Skin`] make [stages](Stage), which [`Poses::run`]
//! carries out on all threads. [`physics`] moves nodes by rigid bodies, and under it all lie the
//! checked inverses of [`math`]. Each module's page has an example.
//!
//! Units are metres, kilograms, seconds and radians. Space is right-handed, with +y up and +z front.

pub mod clip;
pub mod crowd;
mod error;
pub mod ik;
pub mod math;
pub mod physics;
pub mod retarget;
pub mod rig;
mod simd;
pub mod spring;

pub use clip::{Clip, ClipSet, Layer, Track};
pub use crowd::{Character, CharacterId, Crowd};
pub use error::{Error, FileFault};
pub use glam;
pub use ik::{Goal, Limit};
pub use math::{Rotation, Transform};
pub use rig::{NodeId, Parenting, Poses, Rig, Skin, Stage, Unparenting};
pub use simd::SimdLevel;
