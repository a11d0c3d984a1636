//! Trigonometry in lanes. The polynomials are least-squares fits at Chebyshev points.

use std::f32::consts::{FRAC_1_PI, FRAC_PI_2, FRAC_PI_4, PI};

use super::lanes::Lanes;

#[inline(always)]
fn polynomial<F: Lanes, const N: usize>(x: F, highest_first: [f32; N]) -> F {
    let mut sum = F::splat(highest_first[0]);
    for &coefficient in &highest_first[1..] {
        sum = sum.mul_add(x, F::splat(coefficient));
    }
    sum
}

/// Sine and cosine, within 2e-7 for angles up to a few thousand radians.
#[inline(always)]
pub(crate) fn sin_cos<F: Lanes>(angle: F) -> (F, F) {
    // Pi in parts so short that their products with a whole number of half turns are exact.
    const PI_PARTS: [f32; 3] = [3.140625, 9.675026e-4, 1.509958e-7];
    // Adding this rounds to a whole number, which is then odd if the sum's last bit is set.
    const ROUNDER: f32 = 12_582_912.0;
    let rounded = angle.mul_add(F::splat(FRAC_1_PI), F::splat(ROUNDER));
    let (half_turns, sign, mut x) = (rounded - ROUNDER, rounded.last_bit_as_sign(), angle);
    for part in PI_PARTS {
        x = half_turns.neg_mul_add(F::splat(part), x);
    }
    let square = x * x;
    let sin = polynomial(square, [2.5990448e-6, -1.9806097e-4, 8.333009e-3, -1.6666657e-1]);
    let cos = polynomial(square, [-2.6071262e-7, 2.4761535e-5, -1.3888396e-3, 4.166664e-2, -0.5]);
    ((sin * square).mul_add(x, x).flip_sign(sign), cos.mul_add(square, F::one()).flip_sign(sign))
}

/// The angle of the point `(x, y)`, in -π..=π and within 4e-7. It is 0 at the origin.
#[inline(always)]
pub(crate) fn atan2<F: Lanes>(y: F, x: F) -> F {
    const TAN_PI_OVER_8: f32 = std::f32::consts::SQRT_2 - 1.0;
    let (small, large) = (x.abs().min(y.abs()), x.abs().max(y.abs()));
    let near_diagonal = small.gt(large * TAN_PI_OVER_8);
    let tangent = F::select(near_diagonal, small - large, small)
        / F::select(near_diagonal, small + large, large).max(F::splat(f32::MIN_POSITIVE));
    let square = tangent * tangent;
    let series = polynomial(square, [7.881364e-2, -1.3816774e-1, 1.9971004e-1, -3.3332726e-1]);
    let octant = (series * square).mul_add(tangent, tangent)
        + F::select(near_diagonal, F::splat(FRAC_PI_4), F::zero());
    let quadrant = F::select(y.abs().gt(x.abs()), F::splat(FRAC_PI_2) - octant, octant);
    F::select(x.lt(F::zero()), F::splat(PI) - quadrant, quadrant).copysign(y)
}
