//! What the tests share. Nothing here uses the product, so it can serve as independent truth.

mod gltf;
mod inverses;
#[cfg(doctest)]
mod manual;
mod random;
#[cfg(test)]
mod readme;
mod shared;

pub use gltf::Gltf;
pub use inverses::{Fault, InverseCase};
pub use random::Random;
pub use shared::{conformance, shared};
