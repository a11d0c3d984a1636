//! The 3×3 inverse, by adjugate and determinant.

use glam::{Affine3A, DMat3, Mat3, Mat3A};

use super::Singular;

/// The inverse of `matrix`, whatever its size.
///
/// # Errors
/// If it is singular, not finite or mere rounding noise, or if its inverse overflows.
pub fn invert(matrix: Mat3) -> Result<Mat3, Singular> {
    let DMat3 { x_axis: x, y_axis: y, z_axis: z } = matrix.as_dmat3();
    let rows = [y.cross(z), z.cross(x), x.cross(y)];
    let determinant = x.dot(rows[0]);
    let sensitivity =
        x.abs().dot(rows[0].abs()) + y.abs().dot(rows[1].abs()) + z.abs().dot(rows[2].abs());
    let adjugate = DMat3::from_cols(rows[0], rows[1], rows[2]).transpose();
    let inverse = (adjugate * determinant.recip()).as_mat3();
    (1e7 * determinant.abs() > sensitivity && inverse.is_finite())
        .then_some(inverse)
        .ok_or(Singular)
}

/// The inverse of an affine matrix, which may hold scale, mirroring and shear.
///
/// # Errors
/// If [`invert`] refuses the linear part, or a translation is not finite.
pub fn invert_affine(affine: Affine3A) -> Result<Affine3A, Singular> {
    let matrix3 = Mat3A::from(invert(affine.matrix3.into())?);
    let translation = -(matrix3 * affine.translation);
    translation.is_finite().then_some(Affine3A { matrix3, translation }).ok_or(Singular)
}
