//! Inverses by the adjugate (Cramer's rule) with a condition check, and solves, a matrix to a lane.
//!
//! The rows of a 3×3 inverse are the cross products of the columns, over the determinant. In `f32`
//! that is accurate while the columns are far from lying in one plane, whatever their lengths.
//! Other matrices are done again in `f64`, where a product of two `f32` values is exact and nothing
//! overflows. Only that second pass refuses, and it rounds alike on all levels.

use crate::simd::{Doubles, Lanes, Mask, Mat3s, Vec3s};

/// Past this, changing the entries in their last bit changes the whole inverse.
pub(super) const MAX_CONDITION: f64 = 1e7;
/// `f32` is trusted while the product of the columns' lengths is under this many determinants,
/// which bounds its error by 1.6e-5 of the largest entry.
pub(super) const MAX_FLATNESS: f32 = 50.0;
/// Added to each squared length, so that a column too short to square in `f32` counts as flat.
pub(super) const LENGTH_SQUARED_FLOOR: f32 = 1e-18;
/// Likewise for the product of the three.
pub(super) const VOLUME_SQUARED_FLOOR: f32 = 1e-36;

impl<F: Lanes> Mat3s<F> {
    /// The inverse, and the lanes that have one, as [`invert`](super::invert) decides. The others
    /// hold zero.
    #[inline(always)]
    pub(crate) fn invert(self) -> (Self, F::Mask) {
        let (inverse, trusted) = self.invert_in_f32();
        if trusted.all() { (inverse, trusted) } else { mend(self) }
    }

    /// The inverse, and the lanes in which it can be trusted.
    #[inline(always)]
    pub(crate) fn invert_in_f32(self) -> (Self, F::Mask) {
        let (rows, determinant, trusted) = self.cofactors();
        let factor = determinant.recip();
        let inverse = Self { x: rows.x * factor, y: rows.y * factor, z: rows.z * factor };
        (inverse.transpose(), trusted)
    }

    /// The inverse's transpose times the determinant; that; and the lanes in which both can be trusted.
    #[inline(always)]
    pub(crate) fn cofactors(self) -> (Self, F, F::Mask) {
        let Self { x, y, z } = self;
        let rows = Self { x: y.cross(z), y: z.cross(x), z: x.cross(y) };
        let determinant = x.dot(rows.x);
        let volume_squared = (floored_square(x) * floored_square(y))
            .mul_add(floored_square(z), F::splat(VOLUME_SQUARED_FLOOR));
        let margin = determinant * MAX_FLATNESS;
        (rows, determinant, (margin * margin).gt(volume_squared))
    }

    #[inline(always)]
    pub(crate) fn transpose(self) -> Self {
        let Self { x, y, z } = self;
        Self {
            x: Vec3s::new(x.x, y.x, z.x),
            y: Vec3s::new(x.y, y.y, z.y),
            z: Vec3s::new(x.z, y.z, z.z),
        }
    }

    #[inline(always)]
    pub(super) fn to_array(self) -> [F; 9] {
        let Self { x, y, z } = self;
        [x.x, x.y, x.z, y.x, y.y, y.z, z.x, z.y, z.z]
    }
}

#[inline(always)]
fn floored_square<F: Lanes>(Vec3s { x, y, z }: Vec3s<F>) -> F {
    z.mul_add(z, y.mul_add(y, x.mul_add(x, F::splat(LENGTH_SQUARED_FLOOR))))
}

/// [`invert_carefully`], kept out of the caller's loop.
#[cold]
#[inline(never)]
fn mend<F: Lanes>(matrix: Mat3s<F>) -> (Mat3s<F>, F::Mask) {
    F::enter(
        #[inline(always)]
        || invert_carefully(matrix),
    )
}

/// Both passes. A lane that `f32` can do keeps that result, so that it never depends on the others.
#[inline(always)]
pub(super) fn invert_carefully<F: Lanes>(matrix: Mat3s<F>) -> (Mat3s<F>, F::Mask) {
    let (quick, trusted) = matrix.invert_in_f32();
    let [low, high] = widen(matrix.to_array());
    let careful = narrow([invert_in_f64(low), invert_in_f64(high)]);
    let (inverse, valid) = merge(trusted, quick.to_array(), careful);
    (Mat3s::load(&inverse), valid)
}

/// The solution, and the lanes in which it can be trusted.
#[inline(always)]
pub(super) fn solve_in_f32<F: Lanes>(matrix: Mat3s<F>, rhs: Vec3s<F>) -> ([F; 3], F::Mask) {
    let (inverse, trusted) = matrix.invert_in_f32();
    let Vec3s { x, y, z } = inverse * rhs;
    // Whether a solution overflows is for the second pass to say.
    ([x, y, z], trusted & (x.abs() + y.abs() + z.abs()).lt(F::splat(1e37)))
}

/// Both passes: the solution or zero, and the lanes that have one.
#[inline(always)]
pub(super) fn solve_carefully<F: Lanes>(matrix: Mat3s<F>, rhs: Vec3s<F>) -> ([F; 3], F::Mask) {
    let (quick, trusted) = solve_in_f32(matrix, rhs);
    let (matrix, rhs) = (widen(matrix.to_array()), widen([rhs.x, rhs.y, rhs.z]));
    let careful = narrow([solve_in_f64(matrix[0], rhs[0]), solve_in_f64(matrix[1], rhs[1])]);
    merge(trusted, quick, careful)
}

#[inline(always)]
fn solve_in_f64<D: Doubles>(matrix: [D; 9], [x, y, z]: [D; 3]) -> [D; 3] {
    let [a, b, c, d, e, f, g, h, i] = invert_in_f64(matrix);
    [a * x + d * y + g * z, b * x + e * y + h * z, c * x + f * y + i * z]
}

/// `quick` where it is `trusted`, `careful` where all of that is finite, and else zero; and the
/// lanes that have a result.
#[inline(always)]
fn merge<F: Lanes, const N: usize>(
    trusted: F::Mask,
    quick: [F; N],
    careful: [F; N],
) -> ([F; N], F::Mask) {
    let mut finite = careful[0].is_finite();
    for entry in &careful[1..] {
        finite = finite & entry.is_finite();
    }
    let mut merged = quick;
    for index in 0..N {
        let careful = F::select(finite, careful[index], F::zero());
        merged[index] = F::select(trusted, quick[index], careful);
    }
    (merged, trusted | finite)
}

#[inline(always)]
fn widen<F: Lanes, const N: usize>(values: [F; N]) -> [[F::Doubles; N]; 2] {
    let mut halves = [[values[0].widen()[0]; N]; 2];
    for (index, value) in values.iter().enumerate() {
        [halves[0][index], halves[1][index]] = value.widen();
    }
    halves
}

#[inline(always)]
fn narrow<F: Lanes, const N: usize>([low, high]: [[F::Doubles; N]; 2]) -> [F; N] {
    let mut values = [F::zero(); N];
    for index in 0..N {
        values[index] = F::narrow([low[index], high[index]]);
    }
    values
}

/// The inverse by columns, or NaN where it would be noise.
#[inline(always)]
pub(super) fn invert_in_f64<D: Doubles>(matrix: [D; 9]) -> [D; 9] {
    let c = cofactors(matrix);
    let determinant = matrix[0] * c[0] + matrix[1] * c[1] + matrix[2] * c[2];
    // Over the determinant, this is a condition number that ignores the scale of rows and columns.
    let mut sensitivity = (matrix[0] * c[0]).magnitude();
    for index in 1..9 {
        sensitivity = sensitivity + (matrix[index] * c[index]).magnitude();
    }
    let factor = determinant.recip_if_above(determinant.magnitude() * MAX_CONDITION, sensitivity);
    let mut inverse = [c[0], c[3], c[6], c[1], c[4], c[7], c[2], c[5], c[8]];
    for entry in &mut inverse {
        *entry = *entry * factor;
    }
    inverse
}

/// The cofactor of each entry. For entries that came from `f32`, each is rounded just once.
#[inline(always)]
pub(super) fn cofactors<D: Doubles>([a, b, c, d, e, f, g, h, i]: [D; 9]) -> [D; 9] {
    [
        e * i - f * h,
        f * g - d * i,
        d * h - e * g,
        h * c - i * b,
        i * a - g * c,
        g * b - h * a,
        b * f - c * e,
        c * d - a * f,
        a * e - b * d,
    ]
}

/// Solves `matrix · x = rhs` for a symmetric, positive definite matrix such as `J Jᵀ + λ² I`, of
/// which only `matrix[row][column]` with `column <= row` is read. The diagonal makes stable pivots
/// there, so no rows are swapped.
///
/// Also gives the lanes that were solved. The others, in which a pivot was lost to rounding or the
/// result is not finite, hold zero.
#[inline(always)]
pub(crate) fn solve_positive_definite<F: Lanes, const N: usize>(
    matrix: &[[F; N]; N],
    rhs: [F; N],
) -> ([F; N], F::Mask) {
    let mut solved = F::Mask::splat(true);
    let mut x = solve_ldl(
        matrix,
        rhs,
        #[inline(always)]
        |index, pivot| {
            solved = solved & pivot.gt(matrix[index][index].abs() * f32::EPSILON);
            pivot.recip()
        },
    );
    // Every unknown feeds the first, and so does any infinity or NaN.
    solved = solved & x[0].is_finite();
    for unknown in &mut x {
        *unknown = F::select(solved, *unknown, F::zero());
    }
    (x, solved)
}

/// The elimination behind [`solve_positive_definite`]. `invert` is given each pivot with its index.
/// Where it answers 0, that unknown is 0 and its equation is left out.
#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "the indices are those of the equations")]
pub(crate) fn solve_ldl<F: Lanes, const N: usize>(
    matrix: &[[F; N]; N],
    rhs: [F; N],
    mut invert: impl FnMut(usize, F) -> F,
) -> [F; N] {
    let (mut reduced, mut x) = (*matrix, rhs);
    for pivot in 0..N {
        let reciprocal = invert(pivot, reduced[pivot][pivot]);
        for row in pivot + 1..N {
            let factor = reduced[row][pivot] * reciprocal;
            for column in pivot + 1..row + 1 {
                let entry = reduced[row][column];
                reduced[row][column] = factor.neg_mul_add(reduced[column][pivot], entry);
            }
            reduced[pivot][row] = factor;
            x[row] = factor.neg_mul_add(x[pivot], x[row]);
        }
        x[pivot] *= reciprocal;
    }
    for step in 0..N {
        let row = N - 1 - step;
        for column in row + 1..N {
            x[row] = reduced[row][column].neg_mul_add(x[column], x[row]);
        }
    }
    x
}
