//! Inverses, rotations and frames that are never silently wrong.

mod decompose;
mod euler;
mod inverse;
mod rotation;
mod singular;
mod spectral;
mod transform;

pub use decompose::{Decomposed, decompose, decompose_near};
pub use euler::EulerOrder;
pub use inverse::{invert, invert_affine};
pub use rotation::Rotation;
pub use singular::Singular;
pub use spectral::{Eigen, Svd, svd, symmetric_eigen};
pub use transform::Transform;
