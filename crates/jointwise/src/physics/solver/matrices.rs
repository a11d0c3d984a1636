//! The few operations on symmetric matrices that joints need.

use glam::Vec3;

use crate::math::solve_positive_definite;
use crate::simd::{Lanes, Mat3s, Vec3s};

/// This share of a matrix's trace is added to its diagonal, to outweigh its rounding.
const CUSHION: f32 = 1e-6;

#[inline(always)]
pub(super) fn scalar<F: Lanes>(value: F) -> Mat3s<F> {
    let zero = F::zero();
    Mat3s {
        x: Vec3s::new(value, zero, zero),
        y: Vec3s::new(zero, value, zero),
        z: Vec3s::new(zero, zero, value),
    }
}

#[inline(always)]
pub(super) fn sum<F: Lanes>(a: Mat3s<F>, b: Mat3s<F>) -> Mat3s<F> {
    Mat3s { x: a.x + b.x, y: a.y + b.y, z: a.z + b.z }
}

#[inline(always)]
pub(super) fn cushion<F: Lanes>(matrix: Mat3s<F>) -> Mat3s<F> {
    scalar(trace(matrix) * CUSHION)
}

#[inline(always)]
pub(super) fn trace<F: Lanes>(matrix: Mat3s<F>) -> F {
    matrix.x.x + matrix.y.y + matrix.z.z
}

/// Of a symmetric, positive definite matrix, or zero. Elimination stays accurate for the
/// needle-shaped inertias of limbs, on which cofactors cancel.
#[inline(always)]
pub(super) fn invert<F: Lanes>(Mat3s { x, y, z }: Mat3s<F>) -> Mat3s<F> {
    let rows = [[x.x, x.y, x.z], [x.y, y.y, y.z], [x.z, y.z, z.z]];
    Mat3s { x: column(&rows, Vec3::X), y: column(&rows, Vec3::Y), z: column(&rows, Vec3::Z) }
}

#[inline(always)]
fn column<F: Lanes>(rows: &[[F; 3]; 3], unit: Vec3) -> Vec3s<F> {
    let unit = Vec3s::splat(unit);
    Vec3s::load(&solve_positive_definite(rows, [unit.x, unit.y, unit.z]).0)
}
