//! Gauss-Jordan elimination with pivoting, in `f64`, for matrices past 3×3.
//!
//! Taking the largest entry of a column as its pivot would let the rows' units decide. So the rows
//! are first ordered and weighed to put the largest product on the diagonal (Olschowka and
//! Neumaier, 1996), which no scaling of rows or columns changes.

use std::array::from_fn;

use glam::Mat4;

use super::Singular;
use super::lane_inverse::MAX_CONDITION;
use super::matching::Matching;

/// The inverse of any 4×4 matrix, such as a projection. For a world matrix,
/// [`invert_affine`](super::invert_affine) is quicker.
///
/// # Errors
/// As for [`invert`](super::invert): if `matrix` is singular, not finite or rounding noise, or if
/// its inverse overflows.
pub fn invert4(matrix: Mat4) -> Result<Mat4, Singular> {
    let rows = gauss_jordan(&matrix.transpose().as_dmat4().to_cols_array_2d())?;
    let inverse = glam::DMat4::from_cols_array_2d(&rows).as_mat4().transpose();
    inverse.is_finite().then_some(inverse).ok_or(Singular)
}

/// Solves `N` linear equations in `N` unknowns: the `x` for which each `rows[i] · x = rhs[i]`.
///
/// It is meant for a handful of unknowns, such as the six of an IK step, and works on the stack.
///
/// ```
/// let x = jointwise::math::solve_system([[0.0, 2.0], [4.0, 1.0]], [6.0, 7.0])?;
/// assert_eq!(x, [1.0, 3.0]);
/// # Ok::<(), jointwise::math::Singular>(())
/// ```
///
/// # Errors
/// If the matrix is singular or rounding noise, as for [`invert`](super::invert), if an input is
/// not finite, or if `x` overflows.
pub fn solve_system<const N: usize>(
    rows: [[f32; N]; N],
    rhs: [f32; N],
) -> Result<[f32; N], Singular> {
    let inverse = gauss_jordan(&rows.map(|row| row.map(f64::from)))?;
    let x = inverse.map(|row| (0..N).map(|i| row[i] * f64::from(rhs[i])).sum::<f64>() as f32);
    x.iter().all(|value| value.is_finite()).then_some(x).ok_or(Singular)
}

/// The matched pivot gives way only to one that is this many powers of two larger.
const PIVOT_LOYALTY: i32 = 3;

fn gauss_jordan<const N: usize>(matrix: &[[f64; N]; N]) -> Result<[[f64; N]; N], Singular> {
    let matching = Matching::heaviest(&matrix.map(|row| row.map(exponent)));
    let mut left = matching.rows.map(|row| matrix[row]);
    let mut right = matching.rows.map(|row| from_fn(|column| f64::from(row == column)));
    let mut shifts = matching.rows.map(|row| matching.row_shifts[row]);
    for step in 0..N {
        let size = |&row: &usize| {
            exponent(left[row][step]) + shifts[row] + if row == step { PIVOT_LOYALTY } else { 0 }
        };
        let best = (step..N).max_by_key(size).unwrap_or(step);
        left.swap(step, best);
        right.swap(step, best);
        shifts.swap(step, best);
        let reciprocal = left[step][step].recip();
        let pivot_left = left[step].map(|entry| entry * reciprocal);
        let pivot_right = right[step].map(|entry| entry * reciprocal);
        for row in 0..N {
            let factor = left[row][step];
            left[row] = from_fn(|column| left[row][column] - factor * pivot_left[column]);
            right[row] = from_fn(|column| right[row][column] - factor * pivot_right[column]);
        }
        (left[step], right[step]) = (pivot_left, pivot_right);
    }
    is_sound(matrix, &right).then_some(right).ok_or(Singular)
}

/// The power of two, plus a constant. That of zero is below any product of the others.
fn exponent(value: f64) -> i32 {
    if value == 0.0 { -(1 << 20) } else { (value.to_bits() >> 52 & 0x7ff) as i32 }
}

/// The terms of the diagonal of `matrix · inverse` do not depend on the scale of rows or columns.
/// Their sizes add up to the condition number. They themselves add up to ones, unless a pivot was
/// nothing but rounding. A NaN anywhere fails both tests.
fn is_sound<const N: usize>(matrix: &[[f64; N]; N], inverse: &[[f64; N]; N]) -> bool {
    let terms = |row: usize| (0..N).map(move |column| matrix[row][column] * inverse[column][row]);
    let condition: f64 = (0..N).map(|row| terms(row).map(f64::abs).sum::<f64>()).sum();
    condition < MAX_CONDITION && (0..N).all(|row| (terms(row).sum::<f64>() - 1.0).abs() < 1e-6)
}
