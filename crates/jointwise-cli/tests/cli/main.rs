//! The command, as its users call it. One test binary, so that it links once.

mod bake;
mod clips;
mod contacts;
mod crowds;
mod errors;
mod examples;
mod ik;
mod joints;
mod keys;
mod kinematic;
mod mass;
mod models;
mod parenting;
mod physics;
mod ragdolls;
mod sensors;
mod shapes;
mod support;
mod view;
