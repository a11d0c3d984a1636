//! The command, as its users call it. One test binary, so that it links once.

mod bake;
mod clips;
mod crowds;
mod errors;
mod examples;
mod keys;
mod models;
mod parenting;
mod random_scenes;
mod support;
mod view;
