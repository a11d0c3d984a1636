//! The state machine.

mod condition;
mod description;

pub use condition::{Comparison, Condition};
pub use description::{StateDescription, TransitionDescription};
