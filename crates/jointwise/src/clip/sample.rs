//! Samples one group of one clip for one character. The lanes of a vector are neighbouring columns.
//!
//! The time goes to chains of dependent operations, not to their number, so the chains are kept short.

use super::blending::load_part;
use super::columns::{EXTRA, GROUP};
use super::table::{Form, Span, Table, WINDOW};
use crate::simd::{Lanes, Quats, prefetch};

/// A clip at one time.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub spans: &'a [Span],
    /// From the row at or before the time on.
    pub rows: &'a [u32],
    /// The words from that row to the next.
    pub onward: u32,
    /// See [`Table::is_dense`].
    pub is_dense: bool,
    /// How far the time is from the one to the other.
    pub t: f32,
    /// Spherical interpolation weighs an end by `sin(t φ) / sin φ`, a series in `x = 1 − cos φ`:
    /// `t (1 + x (1 − t²)/3 (1 + x (4 − t²)/10 (1 + …)))`. Rows are close enough for two terms, so a
    /// rotation comes out on the arc with no root, division or sine. These are the far end's two
    /// terms, as factors of the squared chord, `2 x`.
    far: [f32; 2],
    /// Likewise for the sum of both ends' weights.
    both: [f32; 2],
    /// The clip's share of the mean of it and those before it.
    pub weight: f32,
}

impl<'a> Cursor<'a> {
    #[inline(always)]
    pub(super) fn new(table: &'a Table, time: f32, weight: f32) -> Self {
        let (rows, onward, t) = table.locate(time);
        for word in [GROUP, GROUP + 16] {
            prefetch(rows, word);
            prefetch(rows, word + onward as usize);
        }
        let between = t * (1.0 - t);
        let first = between * (1.0 + t) * (1.0 / 6.0);
        let far = [first, first * (4.0 - t * t) * 0.05];
        let both = [between * 0.5, between * (2.0 + between) * (1.0 / 24.0)];
        Self { spans: &table.spans, rows, onward, is_dense: table.is_dense, t, far, both, weight }
    }

    /// The rotations of `group` from column `at` on. Unless `UNIT`, their lengths keep the error of
    /// rounding. Where two rows are equal the result is too, so a held pose does not tremble.
    #[inline(always)]
    pub(super) fn rotations<F: Lanes, const UNIT: bool>(
        &self,
        group: usize,
        at: usize,
    ) -> Quats<F> {
        let span = &self.spans[group];
        let (from, change) = match span.form {
            Form::Still => return Quats::load(&load_part::<F, 4>(&span.constants, at)),
            Form::Rounded => self.rounded::<F, 4>(span, at),
            Form::Exact | Form::Whole => self.exact::<F, 4>(span, at),
        };
        self.along_arc(from, change, UNIT && span.form == Form::Rounded)
    }

    /// With `mends`, it also undoes what rounding did to the lengths.
    #[inline(always)]
    pub(super) fn along_arc<F: Lanes>(
        &self,
        from: [F; 4],
        change: [F; 4],
        mends: bool,
    ) -> Quats<F> {
        let (from, change, t) = (Quats::load(&from), Quats::load(&change), F::splat(self.t));
        let chord = quick_dot(change, change);
        let far = F::splat(self.far[1]).mul_add(chord, F::splat(self.far[0])).mul_add(chord, t);
        let growth = F::splat(self.both[1]).mul_add(chord, F::splat(self.both[0]));
        let mut both = growth.mul_add(chord, F::one());
        if mends {
            // The squared length goes from one row's to the other's. One step of Newton's method
            // takes it back to 1.
            let squared = chord.mul_add(t, quick_dot(from, change.mul_add(t + t, from)));
            both = (F::one() - squared).mul_add(F::splat(0.5), both);
        }
        change.mul_add(far, from.scale(both))
    }

    /// Likewise for locations or scales.
    #[inline(always)]
    pub(super) fn vectors<F: Lanes>(&self, group: usize, at: usize) -> [F; 3] {
        let (span, t) = (&self.spans[group], F::splat(self.t));
        let ([x, y, z], change) = match span.form {
            Form::Still => return load_part(&span.constants, at),
            Form::Rounded => self.rounded::<F, 3>(span, at),
            Form::Exact | Form::Whole => self.exact::<F, 3>(span, at),
        };
        [change[0].mul_add(t, x), change[1].mul_add(t, y), change[2].mul_add(t, z)]
    }

    /// The values in the first row, and what the second adds to them.
    #[inline(always)]
    fn rounded<F: Lanes, const N: usize>(&self, span: &Span, at: usize) -> ([F; N], [F; N]) {
        let (first, second, len) = self.windows(span);
        let (mut from, mut change) = (load_part::<F, N>(&span.constants, at), [F::zero(); N]);
        let factor = F::load(&span.constants[EXTRA][at..]);
        for component in 0..N {
            let word = component / 2 * len + at;
            let start = F::load_words(&first[word..]).halves()[component % 2];
            let end = F::load_words(&second[word..]).halves()[component % 2];
            from[component] = start.mul_add(factor, from[component]);
            change[component] = (end - start) * factor;
        }
        prefetch(first, 32);
        prefetch(second, 32);
        (from, change)
    }

    /// Likewise.
    #[inline(always)]
    fn exact<F: Lanes, const N: usize>(&self, span: &Span, at: usize) -> ([F; N], [F; N]) {
        let (first, second, len) = self.windows(span);
        let (mut from, mut change) = ([F::zero(); N], [F::zero(); N]);
        for component in 0..N {
            from[component] = F::load_words(&first[component * len + at..]);
            change[component] = F::load_words(&second[component * len + at..]) - from[component];
        }
        for word in [48, 64] {
            prefetch(first, word);
            prefetch(second, word);
        }
        if span.form != Form::Whole {
            let is_still = F::load(&span.constants[EXTRA][at..]).eq(F::zero());
            let stills = load_part::<F, N>(&span.constants, at);
            for component in 0..N {
                from[component] = F::select(is_still, stills[component], from[component]);
                change[component] = F::select(is_still, F::zero(), change[component]);
            }
        }
        (from, change)
    }

    /// A span in both rows, and the length of a plane, in a form that spares each load its check.
    #[inline(always)]
    fn windows(&self, span: &Span) -> (&[u32], &[u32], usize) {
        let (start, onward) = (span.start as usize, self.onward as usize);
        let both = &self.rows[start..start + onward + WINDOW];
        (&both[..WINDOW], &both[onward..], usize::from(span.last) % GROUP + 1)
    }
}

/// A dot product in three dependent steps, not four.
#[inline(always)]
pub(super) fn quick_dot<F: Lanes>(a: Quats<F>, b: Quats<F>) -> F {
    a.y.mul_add(b.y, a.x * b.x) + a.w.mul_add(b.w, a.z * b.z)
}
