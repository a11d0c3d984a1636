//! Shapes and mass properties, against closed forms worked in f64.

mod hulls;
mod meshes;
mod operations;
mod primitives;
mod repairs;
mod solids;
