//! The refusal of an inverse.

use std::fmt;
use std::iter::FusedIterator;

use glam::{Mat3, Quat, Vec3};

use super::bulk::Tally;
use super::quaternions::is_void;
use super::solve;

/// There is no inverse to give: the input is singular, is so nearly singular that its inverse would
/// be rounding noise, is not finite, or has an inverse too large for `f32`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Singular;

impl fmt::Display for Singular {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("no inverse: the input is singular or not finite, or the result overflows")
    }
}

impl std::error::Error for Singular {}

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
