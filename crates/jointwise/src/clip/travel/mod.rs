//! What a clip does over the ground: its root motion, and the steps of its feet.

mod calibration;
mod carriers;
mod climb;
mod course;
mod feet;
mod figure;
pub(crate) mod gait;
mod heading;
mod hips;
mod in_place;
mod lineage;
mod rigid_motion;
mod root_joint;
mod root_motion;
mod root_motion_set;
mod stride;
mod sway;
mod trajectory;

pub use rigid_motion::RigidMotion;
pub use root_motion::RootMotion;
pub(crate) use root_motion_set::Extraction;
pub use root_motion_set::RootMotionSet;
pub(crate) use stride::Stride;
pub(crate) use trajectory::{Progress, Trajectory};
