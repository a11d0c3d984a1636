//! What a bulk call refused.

use std::fmt;
use std::iter::FusedIterator;

use glam::{Mat3, Quat, Vec3, Vec4};

use super::bulk::Tally;
use super::solve;

/// The indices that a bulk call refused, in rising order.
///
/// It allocates nothing: the count is known at once, and the indices are read from the call's slices.
#[derive(Clone)]
pub struct Refused<'a> {
    results: Results<'a>,
    tally: Tally,
}

#[derive(Clone, Copy)]
pub(super) enum Results<'a> {
    Matrices(&'a [Mat3]),
    Quats(&'a [Quat]),
    Solutions { matrices: &'a [Mat3], rhs: &'a [Vec3], solutions: &'a [Vec3] },
}

impl Results<'_> {
    fn is_refused(self, index: usize) -> bool {
        match self {
            Self::Matrices(inverses) => inverses[index] == Mat3::ZERO,
            Self::Quats(quats) => is_void(quats[index]),
            // No inverse is zero, but a solution may be.
            Self::Solutions { matrices, rhs, solutions } => {
                solutions[index] == Vec3::ZERO && solve(matrices[index], rhs[index]).is_err()
            }
        }
    }
}

impl<'a> Refused<'a> {
    pub(super) fn new(results: Results<'a>, tally: Tally) -> Self {
        Self { results, tally }
    }

    /// Whether no index is left: straight after the call, whether it refused nothing.
    pub fn is_empty(&self) -> bool {
        self.tally.count == 0
    }
}

impl Iterator for Refused<'_> {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        self.tally.count = self.tally.count.checked_sub(1)?;
        self.tally.within.find(|&index| self.results.is_refused(index))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.tally.count, Some(self.tally.count))
    }
}

impl ExactSizeIterator for Refused<'_> {}
impl FusedIterator for Refused<'_> {}

impl fmt::Debug for Refused<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_list().entries(self.clone()).finish()
    }
}

/// Whether `quat` names no rotation.
pub(super) fn is_void(quat: Quat) -> bool {
    Vec4::from(quat) == Vec4::ZERO || !quat.is_finite()
}
