//! The command, as its users call it. One test binary, so that it links once.

mod bake;
mod clips;
mod contacts;
mod crowds;
mod errors;
mod examples;
mod ik;
mod keys;
mod mass;
mod models;
mod parenting;
mod physics;
mod ragdolls;
mod support;
mod view;
