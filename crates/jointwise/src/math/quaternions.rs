//! Inverses of quaternions, and inverses, products and rotations in bulk.

use std::ops::Range;

use glam::{Quat, Vec3, Vec4};

use super::bulk::{self, Bulk, Split, Tally};
use super::refused::{Refused, Results, is_void};
use super::singular::Singular;
use crate::Error;
use crate::simd::{
    Lanes, MAX_WIDTH, Mask, Quats, Scalar, Vec3s, floats, floats_mut, store_records,
};

/// While the squared length and its reciprocal are both above this, `f32` loses nothing.
const SMALLEST_SQUARE: f32 = 1e-37;
/// The squared lengths at which rotating needs little more range than the vector itself does.
const TAME_SQUARES: Range<f32> = 0.25..4.0;
/// Conjugates a run of quaternions.
const CONJUGATE: [[f32; 4]; MAX_WIDTH / 4] = [[-1.0, -1.0, -1.0, 1.0]; MAX_WIDTH / 4];

/// The inverse of a quaternion of any length: its conjugate over its squared length.
///
/// # Errors
/// If `quat` is zero or not finite, or so short (under about 3e-39) that its inverse overflows.
#[inline]
pub fn invert_quat(quat: Quat) -> Result<Quat, Singular> {
    let length_squared = length_squared(quat);
    let factor = length_squared.recip();
    if length_squared > SMALLEST_SQUARE && factor > SMALLEST_SQUARE {
        Ok(quat.conjugate() * factor)
    } else {
        invert_extreme(quat)
    }
}

#[cold]
fn invert_extreme(quat: Quat) -> Result<Quat, Singular> {
    let wide = quat.as_dquat();
    let inverse = (wide.conjugate() / wide.length_squared()).as_quat();
    inverse.is_finite().then_some(inverse).ok_or(Singular)
}

/// The inverse of a quaternion of unit length, which is its conjugate. If the length may have
/// drifted, call [`invert_quat`].
///
/// # Panics
/// In a debug build, if the length is not 1, to within 1e-3.
#[inline]
pub fn invert_unit_quat(quat: Quat) -> Quat {
    debug_assert!((quat.length() - 1.0).abs() <= 1e-3, "{quat} is not unit: call `invert_quat`");
    quat.conjugate()
}

/// Writes the inverse of each of `quats` to `inverses`, and tells which had none. Those get four
/// zeros; the others get the same bits as [`invert_quat`] gives.
///
/// # Errors
/// If the slices differ in length. Nothing is written then.
pub fn invert_quats<'a>(quats: &[Quat], inverses: &'a mut [Quat]) -> Result<Refused<'a>, Error> {
    Error::check_length("inverses", quats.len(), inverses.len())?;
    let split = Split::of(inverses);
    let tally = bulk::run(Invert { from: Some(quats), to: inverses }, split);
    Ok(Refused::new(Results::Quats(inverses), tally))
}

/// Replaces each of `quats` with its inverse, as [`invert_quats`] would write it.
pub fn invert_quats_in_place(quats: &mut [Quat]) -> Refused<'_> {
    let split = Split::of(quats);
    let tally = bulk::run(Invert { from: None, to: quats }, split);
    Refused::new(Results::Quats(quats), tally)
}

/// Writes each `left[i] * right[i]`, the turn `right[i]` and then `left[i]`, to `products`.
///
/// # Errors
/// If the slices differ in length. Nothing is written then.
pub fn multiply_quats(left: &[Quat], right: &[Quat], products: &mut [Quat]) -> Result<(), Error> {
    Error::check_length("right-hand factors", left.len(), right.len())?;
    Error::check_length("products", left.len(), products.len())?;
    let split = Split::of(products);
    bulk::run(Multiply { left, right, to: products }, split);
    Ok(())
}

/// Writes each of `vectors`, turned by its quaternion, to `rotated`.
///
/// A quaternion's length does not matter. It tells which were zero or not finite, and so named no
/// rotation: their vectors are written unturned.
///
/// # Errors
/// If the slices differ in length. Nothing is written then.
pub fn rotate_many<'a>(
    rotations: &'a [Quat],
    vectors: &[Vec3],
    rotated: &mut [Vec3],
) -> Result<Refused<'a>, Error> {
    Error::check_length("vectors", rotations.len(), vectors.len())?;
    Error::check_length("rotated vectors", rotations.len(), rotated.len())?;
    let split = Split::of(rotated);
    let tally = bulk::run(Rotate { rotations, vectors, to: rotated }, split);
    Ok(Refused::new(Results::Quats(rotations), tally))
}

/// A batch as it lies in memory.
#[inline(always)]
fn load<F: Lanes>(batch: &[Quat]) -> [F; 4] {
    let (floats, width) = (floats(batch), F::WIDTH);
    let (low, high) = floats.split_at(2 * width);
    [F::load(low), F::load(&low[width..]), F::load(high), F::load(&high[width..])]
}

#[inline(always)]
fn store<F: Lanes>(vectors: [F; 4], batch: &mut [Quat]) {
    for (index, vector) in vectors.iter().enumerate() {
        vector.store(&mut floats_mut(batch)[index * F::WIDTH..]);
    }
}

struct Invert<'a> {
    /// `None` to read from `to`.
    from: Option<&'a [Quat]>,
    to: &'a mut [Quat],
}

impl Bulk for Invert<'_> {
    #[inline(always)]
    fn run<F: Lanes>(&mut self, range: Range<usize>, tally: &mut Tally) {
        let (first, to) = (range.start, &mut self.to[range.clone()]);
        match self.from {
            Some(from) => invert_batches::<F>(Some(&from[range]), to, first, tally),
            None => invert_batches::<F>(None, to, first, tally),
        }
    }
}

/// Each turn of the loop sums the squares of one batch, divides for the one before, and scales the
/// one before that, so that no step waits for another. Only the squares are gathered into lanes.
#[inline(always)]
fn invert_batches<F: Lanes>(
    from: Option<&[Quat]>,
    to: &mut [Quat],
    first: usize,
    tally: &mut Tally,
) {
    let mut square = squares_at::<F>(from.unwrap_or(to), 0);
    let (mut factor, mut next_square) =
        (square.recip(), squares_at::<F>(from.unwrap_or(to), F::WIDTH));
    let mut start = 0;
    while start + F::WIDTH <= to.len() {
        let (source, batch) = (from.unwrap_or(to), start..start + F::WIDTH);
        let ahead = (next_square, next_square.recip(), squares_at(source, start + 2 * F::WIDTH));
        if square.min(factor).gt(F::splat(SMALLEST_SQUARE)).all() {
            store(conjugate_times(load(&source[batch.clone()]), factor), &mut to[batch]);
            (square, factor, next_square) = ahead;
        } else {
            if let Some(from) = from {
                to[batch.clone()].copy_from_slice(&from[batch.clone()]);
            }
            invert_singly(&mut to[batch], first + start, tally);
            // Found again, so that the quick path need not keep them safe from the call.
            square = squares_at(from.unwrap_or(to), start + F::WIDTH);
            (factor, next_square) =
                (square.recip(), squares_at(from.unwrap_or(to), start + 2 * F::WIDTH));
        }
        start += F::WIDTH;
    }
}

/// The squared lengths of the batch at `start`, or ones past the end.
#[inline(always)]
fn squares_at<F: Lanes>(quats: &[Quat], start: usize) -> F {
    let Some(batch) = quats.get(start..start + F::WIDTH) else { return F::one() };
    let [a, b, c, d] = load::<F>(batch);
    F::sum_quads([a * a, b * b, c * c, d * d])
}

#[inline(always)]
fn conjugate_times<F: Lanes>(mut quads: [F; 4], factor: F) -> [F; 4] {
    let factors = factor.spread();
    for index in 0..4 {
        let signs = F::load(&CONJUGATE.as_flattened()[index * F::WIDTH % 4..]);
        quads[index] = quads[index].flip_sign(signs) * factors[index];
    }
    quads
}

#[cold]
fn invert_singly(batch: &mut [Quat], first: usize, tally: &mut Tally) {
    for (index, quat) in (first..).zip(batch) {
        let inverse = invert_quat(*quat);
        *quat = inverse.unwrap_or(Quat::from_vec4(Vec4::ZERO));
        tally.note::<Scalar>(index, inverse.is_ok());
    }
}

struct Multiply<'a> {
    left: &'a [Quat],
    right: &'a [Quat],
    to: &'a mut [Quat],
}

impl Bulk for Multiply<'_> {
    #[inline(always)]
    fn run<F: Lanes>(&mut self, range: Range<usize>, _: &mut Tally) {
        let left = self.left[range.clone()].chunks_exact(F::WIDTH);
        let right = self.right[range.clone()].chunks_exact(F::WIDTH);
        for ((left, right), to) in left.zip(right).zip(self.to[range].chunks_exact_mut(F::WIDTH)) {
            let (left, right) = (F::transpose(load(left)), F::transpose(load(right)));
            store(F::transpose((Quats::load(&left) * Quats::load(&right)).to_array()), to);
        }
    }
}

struct Rotate<'a> {
    rotations: &'a [Quat],
    vectors: &'a [Vec3],
    to: &'a mut [Vec3],
}

impl Bulk for Rotate<'_> {
    #[inline(always)]
    fn run<F: Lanes>(&mut self, range: Range<usize>, tally: &mut Tally) {
        let rotations = self.rotations[range.clone()].chunks_exact(F::WIDTH);
        let vectors = self.vectors[range.clone()].chunks_exact(F::WIDTH);
        let results = self.to[range.clone()].chunks_exact_mut(F::WIDTH);
        for (index, ((rotations, vectors), to)) in rotations.zip(vectors).zip(results).enumerate() {
            let (mut quats, mut square) = with_squares::<F>(rotations);
            let (low, high) = (F::splat(TAME_SQUARES.start), F::splat(TAME_SQUARES.end));
            if !(square.ge(low) & square.lt(high)).all() {
                let first = range.start + index * F::WIDTH;
                (quats, square) = with_squares(&tame(rotations, first, tally));
            }
            let vector = Vec3s::load(&F::load_records::<3>(floats(vectors)));
            let cross = quats.vector().cross(vector);
            let change = cross.mul_add(quats.w, quats.vector().cross(cross));
            let Vec3s { x, y, z } = change.mul_add(F::splat(2.0) / square, vector);
            store_records([x, y, z], floats_mut(to));
        }
    }
}

/// A batch in lanes, and its squared lengths.
#[inline(always)]
fn with_squares<F: Lanes>(batch: &[Quat]) -> (Quats<F>, F) {
    let [x, y, z, w] = F::load_records(floats(batch));
    (Quats { x, y, z, w }, (x * x + y * y) + (z * z + w * w))
}

/// The batch, with those normalised that are not tame. The others keep their bits.
#[cold]
fn tame(batch: &[Quat], first: usize, tally: &mut Tally) -> [Quat; MAX_WIDTH] {
    let mut tamed = [Quat::IDENTITY; MAX_WIDTH];
    for (index, (out, &quat)) in (first..).zip(tamed.iter_mut().zip(batch)) {
        tally.note::<Scalar>(index, !is_void(quat));
        let is_tame = TAME_SQUARES.contains(&length_squared(quat));
        *out = if is_tame { quat } else { super::Rotation::Quaternion(quat).to_quat() };
    }
    tamed
}

/// Summed in the order that the lanes sum it.
#[inline]
fn length_squared(quat: Quat) -> f32 {
    let squares = Vec4::from(quat) * Vec4::from(quat);
    (squares.x + squares.y) + (squares.z + squares.w)
}
