//! What the iterative solvers share: joints in lanes, and damped steps within limits.

mod curl;
mod descent;
mod freedoms;
mod mechanism;
mod reach;

pub(super) use curl::Curl;
pub(super) use descent::{Effort, Gap, Task};
pub(super) use freedoms::Dof;
pub(super) use mechanism::Mechanism;
pub(super) use reach::{Reach, Target};
