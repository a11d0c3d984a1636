//! What the tests share. Nothing here uses the product, so it can serve as independent truth.

mod conformance;
mod gltf;
mod inverses;
pub mod jwc;
#[cfg(doctest)]
mod manual;
mod models;
mod random;
#[cfg(test)]
mod readme;
#[cfg(doctest)]
mod released;

pub use conformance::conformance;
pub use gltf::Gltf;
pub use inverses::{Fault, InverseCase};
pub use jointwise_testkit_macros::test_with_models;
pub use models::{find_reference_model, reference_model};
pub use random::Random;
