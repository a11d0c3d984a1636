//! What the iterative solvers share: forward kinematics, the Jacobian and damped least squares.

mod curl;
mod descent;
mod dof;
mod freedoms;
mod link;
mod mechanism;
mod reach;

pub(super) use curl::Curl;
pub(super) use descent::{Effort, Residual, Task};
pub(super) use dof::Dof;
pub(super) use mechanism::Mechanism;
pub(super) use reach::{ANGLE_WEIGHT, Reach, Target};
