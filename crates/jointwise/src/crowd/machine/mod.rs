//! The animator: a layered state machine, with each character's clocks, events, curves and root
//! motion. It decides what the lanes sample, and touches no pose.

mod animator;
mod compile;
mod condition;
mod course;
mod cues;
mod cycle;
mod description;
mod graph;
mod layer;
mod log;
mod span;
mod stepping;
mod telling;
mod transitions;
mod voice;

pub(super) use animator::{Animator, Inputs, Trigger};
pub(super) use compile::Context;
pub use condition::{Comparison, Condition};
pub(super) use course::Course;
pub(super) use cues::Cues;
pub use description::{StateDescription, TransitionDescription};
pub(super) use graph::{Machine, Names, Number};
pub(super) use layer::{Entry, LayerState, Slot};
pub(super) use log::{EventLog, Log};
pub(super) use stepping::{LONGEST_STEP, Step};
pub(super) use voice::{FASTEST, Voice};
