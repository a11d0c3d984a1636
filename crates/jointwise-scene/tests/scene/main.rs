//! The library, as its users call it. One test binary, so that it links once.

mod character_errors;
mod character_file;
mod errors;
mod memory;
mod outputs;
mod random_scenes;
mod seeking;
mod smooth_ik;
mod springs;
mod support;
mod vrm_springs;
