//! Rigs and poses, against an f64 model of the hierarchy and against Blender's recorded answers.

mod blender;
mod crowds;
mod edits;
mod large;
mod pitfalls;
mod reference;
