//! What the iterative solvers share: joints in lanes, and damped steps within limits.

mod curl;
mod descent;
mod dof;
mod freedoms;
mod link;
mod mechanism;
mod reach;

pub(super) use curl::Curl;
pub(super) use descent::{Effort, Gap, Task};
pub(super) use dof::Dof;
pub(super) use mechanism::Mechanism;
pub(super) use reach::{Reach, Target};
