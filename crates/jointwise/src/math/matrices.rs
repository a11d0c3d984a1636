//! 3×3 inverses and solves in bulk.

use std::ops::Range;

use glam::{Mat3, Vec3};

use super::bulk::{self, Bulk, Split, Tally};
use super::lane_inverse::{invert_carefully, solve_carefully, solve_in_f32};
use super::refused::{Refused, Results};
use crate::Error;
use crate::simd::{Lanes, Mask, Mat3s, Stream, Vec3s, floats, floats_mut, prefetch, store_records};

/// Results of this many bytes will have left the caches before anybody reads them.
const STREAM_BYTES: usize = 16 << 20;
const CACHE_LINE_BYTES: usize = 64;
const PREFETCH_FLOATS: usize = 512;

/// Writes the inverse of each of `matrices` to `inverses`, and tells which had none.
///
/// It accepts and refuses just what [`invert`](super::invert) does. A refused matrix gets
/// [`Mat3::ZERO`] and spoils no other: no result depends on its neighbours or its place.
///
/// # Errors
/// If the slices differ in length. Nothing is written then.
pub fn invert_many<'a>(matrices: &[Mat3], inverses: &'a mut [Mat3]) -> Result<Refused<'a>, Error> {
    Error::check_length("inverses", matrices.len(), inverses.len())?;
    let (split, from, to) = (Split::of(inverses), floats(matrices), floats_mut(inverses));
    let tally = if size_of_val(to) >= STREAM_BYTES {
        bulk::run(InvertStreaming { from, to }, split)
    } else {
        bulk::run(Invert { from: Some(from), to }, split)
    };
    Ok(Refused::new(Results::Matrices(inverses), tally))
}

/// Replaces each of `matrices` with its inverse, as [`invert_many`] would write it.
pub fn invert_in_place(matrices: &mut [Mat3]) -> Refused<'_> {
    let split = Split::of(matrices);
    let tally = bulk::run(Invert { from: None, to: floats_mut(matrices) }, split);
    Refused::new(Results::Matrices(matrices), tally)
}

/// Writes the `x` of each `matrices[i] · x = rhs[i]` to `solutions`, and tells which had none.
///
/// It accepts and refuses just what [`solve`](super::solve) does. A refused system gets zero.
///
/// # Errors
/// If the slices differ in length. Nothing is written then.
pub fn solve_many<'a>(
    matrices: &'a [Mat3],
    rhs: &'a [Vec3],
    solutions: &'a mut [Vec3],
) -> Result<Refused<'a>, Error> {
    Error::check_length("right-hand sides", matrices.len(), rhs.len())?;
    Error::check_length("solutions", matrices.len(), solutions.len())?;
    let split = Split::of(solutions);
    let solve = Solve { matrices: floats(matrices), rhs: floats(rhs), to: floats_mut(solutions) };
    let tally = bulk::run(solve, split);
    Ok(Refused::new(Results::Solutions { matrices, rhs, solutions }, tally))
}

#[inline(always)]
fn load<F: Lanes>(floats: &[f32]) -> Mat3s<F> {
    Mat3s::load(&F::load_records::<9>(floats))
}

/// A batch with a doubtful lane. It starts again from memory, so that the loop need keep nothing.
#[cold]
#[inline(never)]
fn invert_again<F: Lanes>(batch: &[f32], first: usize, tally: &mut Tally) -> [F; 9] {
    F::enter(
        #[inline(always)]
        || {
            let (inverse, valid) = invert_carefully(load::<F>(batch));
            tally.note::<F>(first, valid);
            inverse.to_array()
        },
    )
}

struct Invert<'a> {
    /// `None` to read from `to`.
    from: Option<&'a [f32]>,
    to: &'a mut [f32],
}

impl Bulk for Invert<'_> {
    #[inline(always)]
    fn run<F: Lanes>(&mut self, range: Range<usize>, tally: &mut Tally) {
        let (span, step) = (9 * range.start..9 * range.end, 9 * F::WIDTH);
        let mut sources = self.from.map_or(&[][..], |from| &from[span.clone()]).chunks_exact(step);
        for (index, to) in self.to[span].chunks_exact_mut(step).enumerate() {
            let from = sources.next().unwrap_or(to);
            let (inverse, trusted) = load::<F>(from).invert_in_f32();
            if trusted.all() {
                store_records(inverse.to_array(), to);
            } else {
                store_records(invert_again::<F>(from, range.start + index * F::WIDTH, tally), to);
            }
        }
    }
}

struct InvertStreaming<'a> {
    from: &'a [f32],
    to: &'a mut [f32],
}

impl Bulk for InvertStreaming<'_> {
    #[inline(always)]
    fn run<F: Lanes>(&mut self, range: Range<usize>, tally: &mut Tally) {
        let (span, step) = (9 * range.start..9 * range.end, 9 * F::WIDTH);
        let sources = self.from[span.clone()].chunks_exact(step);
        Stream::scope(
            &mut self.to[span],
            #[inline(always)]
            |stream| {
                for (index, from) in sources.enumerate() {
                    for line in 0..step.div_ceil(CACHE_LINE_BYTES / 4) {
                        prefetch(from, PREFETCH_FLOATS + line * CACHE_LINE_BYTES / 4);
                    }
                    let (inverse, trusted) = load::<F>(from).invert_in_f32();
                    if trusted.all() {
                        stream.push(inverse.to_array());
                    } else {
                        stream.push(invert_again::<F>(from, range.start + index * F::WIDTH, tally));
                    }
                }
            },
        );
    }
}

struct Solve<'a> {
    matrices: &'a [f32],
    rhs: &'a [f32],
    to: &'a mut [f32],
}

impl Solve<'_> {
    #[inline(always)]
    fn systems<F: Lanes>(&self, first: usize) -> (Mat3s<F>, Vec3s<F>) {
        let rhs = Vec3s::load(&F::load_records::<3>(&self.rhs[3 * first..]));
        (load(&self.matrices[9 * first..]), rhs)
    }

    #[cold]
    #[inline(never)]
    fn again<F: Lanes>(&mut self, first: usize, tally: &mut Tally) {
        F::enter(
            #[inline(always)]
            || {
                let (matrix, rhs) = self.systems::<F>(first);
                let (solution, valid) = solve_carefully(matrix, rhs);
                tally.note::<F>(first, valid);
                store_records(solution, &mut self.to[3 * first..]);
            },
        );
    }
}

impl Bulk for Solve<'_> {
    #[inline(always)]
    fn run<F: Lanes>(&mut self, range: Range<usize>, tally: &mut Tally) {
        for first in range.step_by(F::WIDTH) {
            let (matrix, rhs) = self.systems::<F>(first);
            let (solution, trusted) = solve_in_f32(matrix, rhs);
            if trusted.all() {
                store_records(solution, &mut self.to[3 * first..]);
            } else {
                self.again::<F>(first, tally);
            }
        }
    }
}
