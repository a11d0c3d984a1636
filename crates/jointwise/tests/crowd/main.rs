//! `Character` and `Crowd`, as a game uses them.

mod animated;
mod bad_calls;
mod bad_input;
mod blend_spaces;
mod detail;
mod events;
mod figure;
mod frames;
mod ground;
mod kept_file;
mod layers;
#[path = "../support/levels.rs"]
mod levels;
mod members;
mod mixing;
mod packed_files;
mod packing;
mod random_calls;
mod rendering;
mod smooth_ik;
mod springs;
mod states;
mod steady;
mod swapping;
mod travel;
