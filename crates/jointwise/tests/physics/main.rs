//! Rigid bodies against closed forms, conservation laws and reference runs.

mod common;
mod flight;
mod tumbling;
