//! The command, as its users call it. One test binary, so that it links once.

mod bake;
mod clips;
mod contacts;
mod crowds;
mod errors;
mod examples;
mod growth;
mod ik;
mod joints;
mod keeping;
mod keys;
mod kinematic;
mod mass;
mod messages;
mod models;
mod outputs;
mod parenting;
mod physics;
mod ragdolls;
mod sensors;
mod shapes;
mod support;
mod view;
mod watch;
