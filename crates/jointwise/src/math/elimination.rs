//! Gauss-Jordan elimination with pivoting, in `f64`, for matrices past 3×3.
//!
//! The largest entry of each column makes a good pivot while the matrix is well conditioned as it
//! stands. If it is not, the rows' units may have chosen badly. So it is done again with the rows
//! ordered and weighed to put the largest product on the diagonal (Olschowka and Neumaier, 1996),
//! which no scaling of rows or columns changes.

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

/// Below this product of the norms of a matrix and its inverse, any sound pivots will do.
const PLAIN_CONDITION: f64 = 1e6;
/// A matched pivot gives way only to one that is this many powers of two larger.
const PIVOT_LOYALTY: i32 = 3;

type Square<const N: usize> = [[f64; N]; N];

fn gauss_jordan<const N: usize>(matrix: &Square<N>) -> Result<Square<N>, Singular> {
    let plain = eliminate(matrix, from_fn(|row| row), |entry, _, _| entry.abs());
    if norm(matrix) * norm(&plain) < PLAIN_CONDITION {
        return Ok(plain);
    }
    let Matching { rows, row_shifts, .. } =
        Matching::heaviest(&matrix.map(|row| row.map(exponent)));
    let inverse = eliminate(matrix, rows, |entry, row, column| {
        exponent(entry) + row_shifts[row] + if row == rows[column] { PIVOT_LOYALTY } else { 0 }
    });
    is_sound(matrix, &inverse).then_some(inverse).ok_or(Singular)
}

fn norm<const N: usize>(matrix: &Square<N>) -> f64 {
    matrix.iter().map(|row| row.iter().map(|entry| entry * entry).sum::<f64>()).sum::<f64>().sqrt()
}

/// The unchecked inverse. Each column's pivot is the one of greatest `merit(entry, row, column)`,
/// with ties going to the earlier row of `order`.
fn eliminate<const N: usize, Merit: PartialOrd>(
    matrix: &Square<N>,
    mut order: [usize; N],
    merit: impl Fn(f64, usize, usize) -> Merit,
) -> Square<N> {
    let mut left = *matrix;
    let mut right: Square<N> = from_fn(|row| from_fn(|column| f64::from(row == column)));
    for column in 0..N {
        let merit = |place: usize| merit(left[order[place]][column], order[place], column);
        let better = |best, place| if merit(place) > merit(best) { place } else { best };
        let best = (column + 1..N).fold(column, better);
        order.swap(column, best);
        let pivot = order[column];
        let reciprocal = left[pivot][column].recip();
        let pivot_left = left[pivot].map(|entry| entry * reciprocal);
        let pivot_right = right[pivot].map(|entry| entry * reciprocal);
        for row in 0..N {
            let factor = left[row][column];
            left[row] = from_fn(|index| left[row][index] - factor * pivot_left[index]);
            right[row] = from_fn(|index| right[row][index] - factor * pivot_right[index]);
        }
        (left[pivot], right[pivot]) = (pivot_left, pivot_right);
    }
    order.map(|row| right[row])
}

/// The power of two, plus a constant. That of zero is below any product of the others.
fn exponent(value: f64) -> i32 {
    if value == 0.0 { -(1 << 20) } else { (value.to_bits() >> 52 & 0x7ff) as i32 }
}

/// The terms of the diagonal of `matrix · inverse` do not depend on the scale of rows or columns.
/// Their sizes add up to the condition number. They themselves add up to ones, unless a pivot was
/// nothing but rounding. A NaN anywhere fails both tests.
fn is_sound<const N: usize>(matrix: &Square<N>, inverse: &Square<N>) -> bool {
    let terms = |row: usize| (0..N).map(move |column| matrix[row][column] * inverse[column][row]);
    let condition: f64 = (0..N).map(|row| terms(row).map(f64::abs).sum::<f64>()).sum();
    condition < MAX_CONDITION && (0..N).all(|row| (terms(row).sum::<f64>() - 1.0).abs() < 1e-6)
}
