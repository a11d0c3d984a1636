//! The block solver for the points of one manifold: a small linear complementarity problem, by
//! principal pivoting (Júdice and Pires, 1994), with Murty's rule where that does not end at once.
//!
//! Solving the points one after another favours the first, and a box that lands flat is then
//! thrown aside. Solved together, equal points get equal impulses.

use crate::math::solve_ldl;
use crate::simd::{Lanes, Mask};

/// After this many rounds that exchange every wrong point, a round exchanges only the first.
const BLOCK_ROUNDS: usize = 2;
const MOST_ROUNDS: usize = 10;
/// A point is wrong by more than this share of the fastest one's speed, or not at all.
const TOLERANCE: f32 = 1e-4;

/// The impulses λ ≥ 0 with `coupling` λ + `free` ≥ 0, of which one is 0 at each point.
///
/// `coupling` is positive definite, and only its lower triangle is read. Points that are not
/// `allowed` get no impulse. `pushing` is a first guess at those that get one.
#[inline(always)]
pub(super) fn solve<F: Lanes, const N: usize>(
    coupling: &[[F; N]; N],
    free: &[F; N],
    allowed: &[F::Mask; N],
    mut pushing: [F::Mask; N],
) -> [F; N] {
    let zero = F::zero();
    if N == 1 {
        return [F::select(allowed[0], (-free[0] * coupling[0][0].recip()).max(zero), zero); N];
    }
    let mut slack = zero;
    for point in 0..N {
        slack = slack.min(F::select(allowed[point], free[point], zero));
    }
    let mut closing = *free;
    for speed in &mut closing {
        *speed = -*speed;
    }
    let (slack, mut impulses) = (slack * TOLERANCE, [zero; N]);
    for round in 0..MOST_ROUNDS {
        impulses = solve_ldl(
            coupling,
            closing,
            #[inline(always)]
            |point, pivot| F::select(pushing[point], pivot.recip(), zero),
        );
        let mut any_wrong = F::Mask::splat(false);
        for point in 0..N {
            let mut speed = free[point];
            for other in 0..N {
                speed =
                    coupling[point.max(other)][point.min(other)].mul_add(impulses[other], speed);
            }
            let pull = impulses[point] * coupling[point][point];
            let mut wrong = allowed[point] & F::select(pushing[point], pull, speed).lt(slack);
            if round >= BLOCK_ROUNDS {
                wrong = wrong & !any_wrong;
            }
            any_wrong = any_wrong | wrong;
            pushing[point] = pushing[point] & !wrong | !pushing[point] & wrong;
        }
        if !any_wrong.any() {
            break;
        }
    }
    for impulse in &mut impulses {
        *impulse = impulse.max(zero);
    }
    impulses
}
