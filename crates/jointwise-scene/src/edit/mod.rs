//! `jointwise clip` and `jointwise retarget`, and the same edits for a character's `[[clip]]`.
//!
//! An input is opened and mended (`mend`), its clips are chosen and cut (`takes`), moved to the
//! character if there is one (`motion`), edited (`steps`) and written (`outputs`).

mod job;
mod mend;
mod motion;
mod options;
mod outputs;
mod run;
mod steps;
mod takes;

pub use job::{ClipJob, ClipJobReport, InputReport};
pub use options::{ClipOptions, ClipRange, Moment};
pub use outputs::ClipFormat;
pub(crate) use steps::Steps;
pub(crate) use takes::{cut, frame_rate};
