//! Inverses, rotations and frames that are never silently wrong.

mod decompose;
mod euler;
mod inverse;
mod lane_inverse;
mod lane_turns;
mod rotation;
mod singular;
mod spectral;
mod transform;

pub use decompose::{Decomposed, decompose, decompose_near};
pub use euler::EulerOrder;
pub use inverse::{invert, invert_affine};
pub(crate) use lane_inverse::solve_positive_definite;
pub use rotation::Rotation;
pub use singular::Singular;
pub use spectral::{Eigen, Svd, svd, svd_near, symmetric_eigen};
pub use transform::Transform;
