//! Torque-free rotation, by splitting.
//!
//! With momentum m in the principal frame, energy is |m|²/2I₂ + (1/I₁ - 1/I₂) m₁²/2 +
//! (1/I₃ - 1/I₂) m₃²/2. Each term alone makes an exact rotation: about the momentum, about x and
//! about z. The first commutes with the others, and is left to the caller. The other two alternate
//! here. So momentum is kept to rounding, and the error in energy is bounded.

use crate::simd::{Lanes, Mask, Quats, Vec3s};

/// The shares of a substep that the turns about x and z take in turn, starting with x.
pub(super) struct Splitting {
    weights: &'static [f32],
    /// The most radians by which momentum may move through the body in one substep.
    longest_turn: f32,
}

/// Omelyan, Mryglod and Folk's weights (2002).
pub(super) const FOURTH_ORDER: Splitting = Splitting {
    weights: &[
        0.178_617_9,
        0.712_341_84,
        -0.066_264_58,
        -0.212_341_83,
        0.775_293_35,
        -0.212_341_83,
        -0.066_264_58,
        0.712_341_84,
        0.178_617_9,
    ],
    longest_turn: 0.4,
};

pub(super) const SECOND_ORDER: Splitting =
    Splitting { weights: &[0.5, 1.0, 0.5], longest_turn: 0.25 };

/// Bounds the work of one call. A body that needs more tumbles too slowly, but keeps its momentum.
const MOST_SUBSTEPS: f32 = 1024.0;

/// Moves `spin` (in the principal frame) on by `seconds`, and gives the turn that the body makes,
/// in its own frame, besides the one about its momentum. `skews` are as in `Motion`.
#[inline(always)]
pub(super) fn tumble<F: Lanes>(
    splitting: &Splitting,
    spin: &mut Vec3s<F>,
    [minor, major]: [F; 2],
    seconds: F,
) -> Quats<F> {
    // This rate is a constant of the motion, so a body never changes its count in flight.
    let (about_x, about_z) = (minor * spin.x, major * spin.z);
    let across = spin.y.mul_add(spin.y, spin.length_squared()) * (minor * major).abs();
    let rate = about_x.mul_add(about_x, about_z.mul_add(about_z, across)).sqrt();
    let needed = rate * seconds * splitting.longest_turn.recip();
    let mut left = (needed + 0.5).round().clamp(F::one(), F::splat(MOST_SUBSTEPS));
    let half_substep = seconds * 0.5 / left.max(needed);
    let (minor, major) = (minor * half_substep, major * half_substep);

    let mut turn = Quats::identity();
    while left.gt(F::zero()).any() {
        let (mut m, mut q) = (*spin, turn);
        for (index, &weight) in splitting.weights.iter().enumerate() {
            if index % 2 == 0 {
                let (sin, cos) = small_sin_cos(minor * weight * m.x);
                (m.y, m.z) = turn_back(m.y, m.z, sin, cos);
                (q.x, q.w) = mix(q.x, q.w, sin, cos);
                (q.y, q.z) = mix(q.y, q.z, sin, cos);
            } else {
                let (sin, cos) = small_sin_cos(major * weight * m.z);
                (m.x, m.y) = turn_back(m.x, m.y, sin, cos);
                (q.z, q.w) = mix(q.z, q.w, sin, cos);
                (q.x, q.y) = mix(q.x, q.y, sin, cos);
            }
        }
        let running = left.gt(F::zero());
        (*spin, turn) = (Vec3s::select(running, m, *spin), Quats::select(running, q, turn));
        left = left - 1.0;
    }
    turn
}

/// Exact to rounding up to 0.17 radians.
#[inline(always)]
fn small_sin_cos<F: Lanes>(angle: F) -> (F, F) {
    let square = angle * angle;
    let sin = square.mul_add(F::splat(1.0 / 120.0), F::splat(-1.0 / 6.0));
    let cos = square.mul_add(F::splat(1.0 / 24.0), F::splat(-0.5));
    ((angle * square).mul_add(sin, angle), square.mul_add(cos, F::one()))
}

#[inline(always)]
fn mix<F: Lanes>(a: F, b: F, sin: F, cos: F) -> (F, F) {
    (b.mul_add(sin, a * cos), a.neg_mul_add(sin, b * cos))
}

/// Turns `(a, b)` back by twice the angle. Adding only the change keeps rounding from building up.
#[inline(always)]
fn turn_back<F: Lanes>(a: F, b: F, sin: F, cos: F) -> (F, F) {
    let (along_a, along_b) = (a.neg_mul_add(sin, b * cos), b.mul_add(sin, a * cos));
    (along_a.mul_add(sin + sin, a), along_b.neg_mul_add(sin + sin, b))
}

/// The turn about `spin` in `seconds`. Finite at any speed.
#[inline(always)]
pub(super) fn turn_about<F: Lanes>(spin: Vec3s<F>, seconds: F) -> Quats<F> {
    let rate = spin.length().max(F::splat(f32::MIN_POSITIVE));
    let (sin, cos) = crate::simd::sin_cos((rate * seconds * 0.5).min(F::splat(1e6)));
    Quats::from_parts(spin * (sin / rate), cos)
}

/// `exp(-exponent)` for exponents of 0 or more: close for small ones, and always within 0..=1.
#[inline(always)]
pub(super) fn decay<F: Lanes>(exponent: F) -> F {
    let series = exponent.mul_add(F::splat(1.0 / 6.0), F::splat(0.5)).mul_add(exponent, F::one());
    series.mul_add(exponent, F::one()).recip()
}
