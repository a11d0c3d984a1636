//! What users have stored opens whole, and what is damaged is refused.
//!
//! Each folder holds files that a release or a version of the form really wrote. They never change.
#![cfg(all(feature = "serde", feature = "contacts"))]

mod damage;
mod levels;
mod originals;
mod released;
mod second;

/// The bytes of a kept file.
#[macro_export]
macro_rules! kept {
    ($path:literal) => {
        include_bytes!($path).as_slice()
    };
}
