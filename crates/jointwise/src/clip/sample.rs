//! Samples one clip for one character. The lanes of a vector are neighbouring columns here.

use super::blending::{load_part, store_part};
use super::columns::{EXTRA, GROUP, Tile};
use super::table::{Cursor, Form, Span, Table, WINDOW};
use crate::simd::{Lanes, Quats};

/// A tile for each group, `stride` apart.
pub(super) struct Pose<'a> {
    pub tiles: &'a mut [Tile],
    pub stride: usize,
}

/// Which groups to sample.
#[derive(Clone, Copy)]
pub(super) struct Wanted<'a> {
    /// 0 for a group to skip.
    pub columns: &'a [u8],
    pub rotation_groups: usize,
}

/// Writes `table` at `cursor` to `pose`; or, with `BLEND`, moves `pose` toward that by `weight`.
#[inline(always)]
pub(super) fn sample<F: Lanes, const BLEND: bool>(
    table: &Table,
    cursor: Cursor<'_>,
    weight: f32,
    Wanted { columns, rotation_groups }: Wanted<'_>,
    pose: &mut Pose<'_>,
) {
    let (t, weight) = (F::splat(cursor.t), F::splat(weight));
    let (spans, constants) = (&table.spans[..columns.len()], table.constant_tiles());
    let (constants, arc) = (&constants[..columns.len()], Arc::new(t));
    let rotation_groups = rotation_groups.min(columns.len());
    for group in 0..rotation_groups {
        if columns[group] == 0 {
            continue;
        }
        let tile = &mut pose.tiles[group * pose.stride];
        for part in 0..GROUP / F::WIDTH {
            let at = part * F::WIDTH;
            let mut value = rotations(spans[group], &constants[group], cursor, at, &arc);
            if BLEND {
                value = Quats::load(&load_part::<F, 4>(tile, at)).nlerp(value, weight);
            }
            store_part(value.to_array(), tile, at);
        }
    }
    for group in rotation_groups..columns.len() {
        if columns[group] == 0 {
            continue;
        }
        let tile = &mut pose.tiles[group * pose.stride];
        for part in 0..GROUP / F::WIDTH {
            let at = part * F::WIDTH;
            let mut value = vectors(spans[group], &constants[group], cursor, at, t);
            if BLEND {
                let old = load_part::<F, 3>(tile, at);
                for axis in 0..3 {
                    value[axis] = old[axis].lerp(value[axis], weight);
                }
            }
            store_part(value, tile, at);
        }
    }
}

#[inline(always)]
fn rotations<F: Lanes>(
    span: Span,
    constants: &Tile,
    cursor: Cursor<'_>,
    at: usize,
    arc: &Arc<F>,
) -> Quats<F> {
    match span.form {
        Form::Still => Quats::load(&load_part::<F, 4>(constants, at)),
        Form::Rounded => {
            let (from, change) = rounded::<F, 4>(span, constants, cursor, at);
            let value = arc.along(Quats::load(&from), Quats::load(&change));
            // One step of Newton's method restores the length that rounding changed.
            value.scale(value.dot(value).mul_add(F::splat(-0.5), F::splat(1.5)))
        }
        Form::Exact | Form::Whole => {
            let (from, change) = exact::<F, 4>(span, constants, cursor, at);
            arc.along(Quats::load(&from), Quats::load(&change))
        }
    }
}

#[inline(always)]
fn vectors<F: Lanes>(span: Span, constants: &Tile, cursor: Cursor<'_>, at: usize, t: F) -> [F; 3] {
    let (from, change) = match span.form {
        Form::Still => return load_part(constants, at),
        Form::Rounded => rounded::<F, 3>(span, constants, cursor, at),
        Form::Exact | Form::Whole => exact::<F, 3>(span, constants, cursor, at),
    };
    [change[0].mul_add(t, from[0]), change[1].mul_add(t, from[1]), change[2].mul_add(t, from[2])]
}

/// The values in the first row, and what the second adds to them.
#[inline(always)]
fn rounded<F: Lanes, const N: usize>(
    span: Span,
    constants: &Tile,
    cursor: Cursor<'_>,
    at: usize,
) -> ([F; N], [F; N]) {
    let (first, second, len) = windows(span, cursor);
    let (mut from, mut change) = (load_part::<F, N>(constants, at), [F::zero(); N]);
    let factor = F::load(&constants[EXTRA][at..]);
    for component in 0..N {
        let word = component / 2 * len + at;
        let start = F::load_words(&first[word..]).halves()[component % 2];
        let end = F::load_words(&second[word..]).halves()[component % 2];
        from[component] = start.mul_add(factor, from[component]);
        change[component] = (end - start) * factor;
    }
    (from, change)
}

/// Likewise.
#[inline(always)]
fn exact<F: Lanes, const N: usize>(
    span: Span,
    constants: &Tile,
    cursor: Cursor<'_>,
    at: usize,
) -> ([F; N], [F; N]) {
    let (first, second, len) = windows(span, cursor);
    let (mut from, mut change) = ([F::zero(); N], [F::zero(); N]);
    for component in 0..N {
        from[component] = F::load_words(&first[component * len + at..]);
        change[component] = F::load_words(&second[component * len + at..]) - from[component];
    }
    if span.form != Form::Whole {
        let is_still = F::load(&constants[EXTRA][at..]).eq(F::zero());
        let stills = load_part::<F, N>(constants, at);
        for component in 0..N {
            from[component] = F::select(is_still, stills[component], from[component]);
            change[component] = F::select(is_still, F::zero(), change[component]);
        }
    }
    (from, change)
}

/// A span in both rows, and the length of a plane, in a form that spares each load its bounds check.
#[inline(always)]
fn windows(span: Span, cursor: Cursor<'_>) -> (&[u32], &[u32], usize) {
    let window = span.start as usize..span.start as usize + WINDOW;
    let len = (usize::from(span.len) + GROUP - 1) % GROUP + 1;
    (&cursor.from[window.clone()], &cursor.to[window], len)
}

/// Spherical linear interpolation between near rotations. The weight of an end, `sin(t φ) / sin φ`,
/// is a series in `x = 1 − cos φ`: `t (1 + x (1 − t²)/3 (1 + x (4 − t²)/10 (1 + …)))`. Rows are close
/// enough for two terms, so a rotation comes out on the arc with no root, division or sine.
struct Arc<F> {
    t: F,
    /// The two terms of the far end's weight, as factors of the squared chord, `2 x`.
    far: [F; 2],
    /// Likewise for the sum of both ends' weights.
    both: [F; 2],
}

impl<F: Lanes> Arc<F> {
    #[inline(always)]
    fn new(t: F) -> Self {
        let (near, far) = (Self::terms(F::one() - t), Self::terms(t));
        Self { t, far, both: [near[0] + far[0], near[1] + far[1]] }
    }

    #[inline(always)]
    fn terms(t: F) -> [F; 2] {
        let first = t * t.neg_mul_add(t, F::one()) * (1.0 / 6.0);
        [first, first * t.neg_mul_add(t, F::splat(4.0)) * 0.05]
    }

    /// Exactly `from` where `change` is zero, so a held pose does not tremble.
    #[inline(always)]
    fn along(&self, from: Quats<F>, change: Quats<F>) -> Quats<F> {
        let chord = change.dot(change);
        let far = self.far[1].mul_add(chord, self.far[0]).mul_add(chord, self.t);
        let both = self.both[1].mul_add(chord, self.both[0]).mul_add(chord, F::one());
        change.mul_add(far, from.scale(both))
    }
}
