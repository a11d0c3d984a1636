//! Inverses, rotations and frames that are never silently wrong. It adds to [`glam`] only what
//! that lacks or does not check.
//!
//! | To undo | Call | In bulk, on SIMD lanes |
//! |---|---|---|
//! | a quaternion of any length | [`invert_quat`] | [`invert_quats`] |
//! | a 3×3 matrix | [`invert`] | [`invert_many`], [`invert_in_place`] |
//! | a 3×3 matrix, for one vector | [`solve`] | [`solve_many`] |
//! | a world matrix | [`invert_affine`] | |
//! | a projection, or a small system | [`invert4`], [`solve_system`] | |
//!
//! Each refuses what has no inverse worth the name, and none cares how large its input is. The bulk
//! calls write to the caller's buffers on the caller's thread, and never allocate.
//!
//! ```
//! use jointwise::glam::{Mat3, Vec3};
//! use jointwise::math::{Singular, invert, invert_many};
//!
//! let tiny = Mat3::from_diagonal(Vec3::splat(1e-20));
//! let noise = Mat3::from_cols_array(&[0.1, 0.4, 0.7, 0.2, 0.5, 0.8, 0.3, 0.6, 0.9]);
//! assert!((invert(tiny)? * tiny).abs_diff_eq(Mat3::IDENTITY, 1e-6));
//! assert_eq!(invert(noise), Err(Singular));
//!
//! let mut inverses = [Mat3::IDENTITY; 3];
//! let refused: Vec<usize> = invert_many(&[tiny, noise, tiny], &mut inverses)?.collect();
//! assert_eq!((refused, inverses[1]), (vec![1], Mat3::ZERO));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bulk;
mod decompose;
mod elimination;
mod euler;
mod frame;
mod inverse;
mod lane_inverse;
#[cfg(test)]
mod lane_tests;
mod lane_turns;
mod matching;
mod matrices;
mod quaternions;
mod refused;
mod rotation;
mod singular;
mod spectral;
mod transform;
mod turns;

pub use decompose::{Decomposed, decompose, decompose_near, svd_near};
pub use elimination::{invert4, solve_system};
pub use euler::EulerOrder;
pub use frame::{Conversion, FRONT, Frame, LEFT, UP, look_at};
pub use inverse::{
    adjugate, determinant, invert, invert_affine, invert_rigid, normal_matrix, solve,
};
pub(crate) use lane_inverse::{solve_ldl, solve_positive_definite};
pub use matrices::{invert_in_place, invert_many, solve_many};
pub use quaternions::{
    invert_quat, invert_quats, invert_quats_in_place, invert_unit_quat, multiply_quats, rotate_many,
};
pub use refused::Refused;
pub use rotation::Rotation;
pub use singular::Singular;
pub use spectral::{Eigen, Svd, svd, symmetric_eigen};
pub use transform::Transform;
pub use turns::{exp, log, swing_twist};
