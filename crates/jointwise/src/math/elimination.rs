//! Gauss-Jordan elimination with pivoting, in `f64`, for matrices past 3×3.

use std::array::from_fn;

use glam::Mat4;

use super::Singular;
use super::lane_inverse::MAX_CONDITION;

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

fn gauss_jordan<const N: usize>(matrix: &[[f64; N]; N]) -> Result<[[f64; N]; N], Singular> {
    let (mut left, mut weights) = (*matrix, row_weights(matrix));
    let mut right: [[f64; N]; N] = from_fn(|row| from_fn(|column| f64::from(row == column)));
    for step in 0..N {
        let size = |row: usize| left[row][step].abs() * weights[row];
        let best =
            (step + 1..N).fold(step, |best, row| if size(row) > size(best) { row } else { best });
        left.swap(step, best);
        right.swap(step, best);
        weights.swap(step, best);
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

/// What brings each row to size 1 once the columns are, so that units do not choose the pivots.
fn row_weights<const N: usize>(matrix: &[[f64; N]; N]) -> [f64; N] {
    let columns: [f64; N] =
        from_fn(|column| matrix.iter().map(|row| row[column].abs()).sum::<f64>().recip());
    matrix.map(|row| (0..N).map(|column| row[column].abs() * columns[column]).sum::<f64>().recip())
}

/// The terms of the diagonal of `matrix · inverse` do not depend on the scale of rows or columns.
/// Their sizes add up to the condition number. They themselves add up to ones, unless a pivot was
/// nothing but rounding. A NaN anywhere fails both tests.
fn is_sound<const N: usize>(matrix: &[[f64; N]; N], inverse: &[[f64; N]; N]) -> bool {
    let terms = |row: usize| (0..N).map(move |column| matrix[row][column] * inverse[column][row]);
    let condition: f64 = (0..N).map(|row| terms(row).map(f64::abs).sum::<f64>()).sum();
    condition < MAX_CONDITION && (0..N).all(|row| (terms(row).sum::<f64>() - 1.0).abs() < 1e-6)
}
