//! What the tests share. Nothing here uses the product, so it can serve as independent truth.

#[cfg(doctest)]
mod manual;
mod random;
mod shared;

pub use random::Random;
pub use shared::{conformance, shared};
