//! The kernel that reads two rows for each lane, interpolates, and mixes the result into the bases.

use super::columns::Columns;
use super::layer::Reference;
use super::mask::Mask;
use crate::rig::{BASIS, Batch, ROTATION, Rig, SCALE};
use crate::simd::{Kernel, Lanes, MAX_WIDTH, Quats, Rows};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Mix {
    Replace,
    /// What `Replace` becomes in a batch with a weight below 1.
    FromRest,
    Blend,
    Add(Reference),
}

/// One lane's place in its clip.
#[derive(Clone, Copy, Default)]
pub(super) struct Cursor<'a> {
    /// Starts with the two rows to interpolate.
    pub rows: &'a [[f32; 4]],
    /// Starts with the row that an additive mix counts as no change.
    pub reference: &'a [[f32; 4]],
    pub t: f32,
    pub weight: f32,
}

pub(super) struct Sample<'a, 'b> {
    pub columns: &'a Columns,
    pub cursors: &'a [Cursor<'a>; MAX_WIDTH],
    pub mask: Option<&'a Mask>,
    /// Each lane's weight for each [channel](channel_index), in place of the cursors' and the mask's.
    /// Mostly empty.
    pub by_channel: &'a [f32],
    pub mix: Mix,
    pub batch: &'a mut Batch<'b>,
}

impl Kernel for Sample<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<F: Lanes>(self) {
        let Self { columns, cursors, mask, by_channel, mix, batch } = self;
        let rig = batch.rig;
        let reader = Reader::new(columns, cursors);
        let bases = batch.bases_mut::<F>().as_flattened_mut();
        let weights = Weights { layers: F::from_fn(|lane| cursors[lane].weight), mask, by_channel };
        match mix {
            Mix::Replace => reader.replace(bases),
            Mix::FromRest => reader.blend_from_rest(weights, rig, bases),
            Mix::Blend => reader.blend(weights, bases),
            Mix::Add(reference) => {
                let rows = Rows::new(columns.row_len(), |lane| cursors[lane].reference);
                reader.add(&rows, weights, bases);
                if reference == Reference::Rest {
                    add_stills(columns, weights, rig, bases);
                }
            }
        }
    }
}

/// Puts every channel that a set moves at rest.
pub(super) struct WriteRest<'a, 'b> {
    pub columns: &'a Columns,
    pub batch: &'a mut Batch<'b>,
}

impl Kernel for WriteRest<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<F: Lanes>(self) {
        let Self { columns, batch } = self;
        let rig = batch.rig;
        let bases = batch.bases_mut::<F>().as_flattened_mut();
        let still_rotations = columns.still_rotations.iter().map(|(target, _)| target);
        for &target in columns.rotations.iter().chain(still_rotations) {
            rest_rotation::<F>(rig, target).store(&mut bases[target as usize..][..4]);
        }
        let still_scalars = columns.still_scalars.iter().map(|(target, _)| target);
        for &target in columns.scalars.iter().chain(still_scalars) {
            bases[target as usize] = rest_scalar(rig, target);
        }
    }
}

#[inline(always)]
fn rest_rotation<F: Lanes>(rig: &Rig, target: u32) -> Quats<F> {
    Quats::splat(rig.rest_at(target as usize / BASIS).rotation)
}

#[inline(always)]
fn rest_scalar<F: Lanes>(rig: &Rig, target: u32) -> F {
    let (rest, part) = (rig.rest_at(target as usize / BASIS), target as usize % BASIS);
    F::splat(if part < SCALE { rest.location[part] } else { rest.scale[part - SCALE] })
}

#[derive(Clone, Copy)]
struct Weights<'a, F> {
    layers: F,
    mask: Option<&'a Mask>,
    by_channel: &'a [f32],
}

impl<F: Lanes> Weights<'_, F> {
    #[inline(always)]
    fn at(self, target: u32) -> F {
        let (slot, part) = (target as usize / BASIS, target as usize % BASIS);
        if !self.by_channel.is_empty() {
            let channel = usize::from(part >= ROTATION) + usize::from(part >= SCALE);
            return F::load(&self.by_channel[channel_index(slot, channel) * F::WIDTH..]);
        }
        match self.mask {
            Some(mask) => self.layers * mask.weight_at(slot),
            None => self.layers,
        }
    }
}

/// Numbers the location, rotation and scale of every slot.
#[inline(always)]
pub(super) fn channel_index(slot: usize, channel: usize) -> usize {
    3 * slot + channel
}

/// `sin(t φ) / sin φ`, the weight of one end of an arc, as a series in `x = 1 − cos φ`:
/// `t (1 + x (1 − t²)/3 (1 + x (4 − t²)/10 (1 + …)))`. Rows are close enough for two terms, so a
/// rotation comes out on the arc and of unit length with no root, division or sine.
#[derive(Clone, Copy)]
struct ArcWeight<F>([F; 3]);

impl<F: Lanes> ArcWeight<F> {
    #[inline(always)]
    fn new(t: F) -> Self {
        let first = t * t.neg_mul_add(t, F::one()) * (1.0 / 3.0);
        Self([t, first, first * t.neg_mul_add(t, F::splat(4.0)) * 0.1])
    }

    #[inline(always)]
    fn at(self, x: F) -> F {
        self.0[2].mul_add(x, self.0[1]).mul_add(x, self.0[0])
    }
}

struct Reader<'a, F> {
    columns: &'a Columns,
    rows: Rows<'a, F>,
    row_len: usize,
    from: ArcWeight<F>,
    to: ArcWeight<F>,
    t: F,
    /// `t` in the order of loaded quads.
    quad_t: [F; 4],
}

impl<'a, F: Lanes> Reader<'a, F> {
    #[inline(always)]
    fn new(columns: &'a Columns, cursors: &[Cursor<'a>; MAX_WIDTH]) -> Self {
        let (t, row_len) = (F::from_fn(|lane| cursors[lane].t), columns.row_len());
        Self {
            columns,
            rows: Rows::new(2 * row_len, |lane| cursors[lane].rows),
            row_len,
            from: ArcWeight::new(F::one() - t),
            to: ArcWeight::new(t),
            t,
            quad_t: F::transpose([t; 4]),
        }
    }

    #[inline(always)]
    fn rotation(&self, quad: usize) -> Quats<F> {
        let from = Quats::load(&F::transpose(self.rows.load(quad)));
        let to = Quats::load(&F::transpose(self.rows.load(self.row_len + quad)));
        let x = F::one() - from.dot(to);
        to.mul_add(self.to.at(x), from.scale(self.from.at(x)))
    }

    /// Interpolating before transposing halves the shuffles.
    #[inline(always)]
    fn scalars(&self, quad: usize) -> [F; 4] {
        let (from, to) = (self.rows.load(quad), self.rows.load(self.row_len + quad));
        let t = &self.quad_t;
        F::transpose([
            from[0].lerp(to[0], t[0]),
            from[1].lerp(to[1], t[1]),
            from[2].lerp(to[2], t[2]),
            from[3].lerp(to[3], t[3]),
        ])
    }

    /// Hands every value that the set moves to `rotation` or `scalar`, with its target.
    #[inline(always)]
    fn for_each(
        &self,
        bases: &mut [F],
        rotation: impl Fn(u32, Quats<F>, &mut [F]),
        scalar: impl Fn(u32, F, &mut F),
    ) {
        let columns = self.columns;
        for (quad, &target) in columns.rotations.iter().enumerate() {
            rotation(target, self.rotation(quad), &mut bases[target as usize..][..4]);
        }
        let (mut quad, mut targets) = (columns.rotations.len(), &columns.scalars[..]);
        while let (8, Some((eight, rest))) = (F::WIDTH, targets.split_first_chunk::<8>()) {
            let [first, second] = self.rows.lerp_two(quad, self.row_len, &self.t);
            hand_over(&eight[..4], F::transpose(first), bases, &scalar);
            hand_over(&eight[4..], F::transpose(second), bases, &scalar);
            (quad, targets) = (quad + 2, rest);
        }
        let (whole, left_over) = targets.as_chunks::<4>();
        for (quad, targets) in (quad..).zip(whole) {
            hand_over(targets, self.scalars(quad), bases, &scalar);
        }
        if !left_over.is_empty() {
            hand_over(left_over, self.scalars(self.row_len - 1), bases, &scalar);
        }
        for &(target, value) in &columns.still_rotations {
            rotation(target, Quats::splat(value), &mut bases[target as usize..][..4]);
        }
        for &(target, value) in &columns.still_scalars {
            scalar(target, F::splat(value), &mut bases[target as usize]);
        }
    }

    #[inline(always)]
    fn replace(&self, bases: &mut [F]) {
        self.for_each(
            bases,
            #[inline(always)]
            |_, new, old| new.store(old),
            #[inline(always)]
            |_, new, old| *old = new,
        );
    }

    #[inline(always)]
    fn blend(&self, weights: Weights<'_, F>, bases: &mut [F]) {
        self.for_each(
            bases,
            #[inline(always)]
            |target, new, old| blend_rotation(Quats::load(old), new, weights.at(target)).store(old),
            #[inline(always)]
            |target, new, old| *old = blend_scalar(*old, new, weights.at(target)),
        );
    }

    #[inline(always)]
    fn blend_from_rest(&self, weights: Weights<'_, F>, rig: &Rig, bases: &mut [F]) {
        self.for_each(
            bases,
            #[inline(always)]
            |target, new, old| {
                blend_rotation(rest_rotation(rig, target), new, weights.at(target)).store(old)
            },
            #[inline(always)]
            |target, new, old| {
                *old = blend_scalar(rest_scalar(rig, target), new, weights.at(target))
            },
        );
    }

    /// Adds how the rows differ from `references`.
    #[inline(always)]
    fn add(&self, references: &Rows<'_, F>, weights: Weights<'_, F>, bases: &mut [F]) {
        let columns = self.columns;
        for (quad, &target) in columns.rotations.iter().enumerate() {
            let reference = Quats::load(&F::transpose(references.load(quad)));
            add_rotation(bases, target, reference, self.rotation(quad), weights.at(target));
        }
        for (quad, targets) in (columns.rotations.len()..).zip(columns.scalars.chunks(4)) {
            let (values, references) = (self.scalars(quad), F::transpose(references.load(quad)));
            for (at, &target) in targets.iter().enumerate() {
                add_scalar(bases, target, references[at], values[at], weights.at(target));
            }
        }
    }
}

/// What stands still in the set is the same in any of its clips, but may differ from rest.
#[inline(always)]
fn add_stills<F: Lanes>(columns: &Columns, weights: Weights<'_, F>, rig: &Rig, bases: &mut [F]) {
    for &(target, value) in &columns.still_rotations {
        let rest = rest_rotation(rig, target);
        add_rotation(bases, target, rest, Quats::splat(value), weights.at(target));
    }
    for &(target, value) in &columns.still_scalars {
        add_scalar(bases, target, rest_scalar(rig, target), F::splat(value), weights.at(target));
    }
}

#[inline(always)]
fn add_rotation<F: Lanes>(bases: &mut [F], target: u32, from: Quats<F>, to: Quats<F>, weight: F) {
    let basis = &mut bases[target as usize..][..4];
    let (old, change) =
        (Quats::load(basis), Quats::identity().nlerp(from.conjugate() * to, weight));
    Quats::select(weight.eq(F::zero()), old, (old * change).normalize()).store(basis);
}

/// A location adds, and a scale multiplies.
#[inline(always)]
pub(super) fn add_scalar<F: Lanes>(bases: &mut [F], target: u32, from: F, to: F, weight: F) {
    let (old, mut change) = (bases[target as usize], to - from);
    if target as usize % BASIS >= SCALE {
        let relative = change / from;
        change = F::select(relative.is_finite(), relative * old, F::zero());
    }
    bases[target as usize] = F::select(weight.eq(F::zero()), old, change.mul_add(weight, old));
}

/// Exact at weights 0 and 1, so that it does not matter what the other lanes play.
#[inline(always)]
fn blend_rotation<F: Lanes>(old: Quats<F>, new: Quats<F>, weight: F) -> Quats<F> {
    let mixed = Quats::select(weight.eq(F::one()), new, old.nlerp(new, weight));
    Quats::select(weight.eq(F::zero()), old, mixed)
}

/// Likewise.
#[inline(always)]
pub(super) fn blend_scalar<F: Lanes>(old: F, new: F, weight: F) -> F {
    let mixed = F::select(weight.eq(F::one()), new, old.lerp(new, weight));
    F::select(weight.eq(F::zero()), old, mixed)
}

#[inline(always)]
fn hand_over<F: Lanes>(
    targets: &[u32],
    values: [F; 4],
    bases: &mut [F],
    scalar: &impl Fn(u32, F, &mut F),
) {
    for at in 0..targets.len() {
        scalar(targets[at], values[at], &mut bases[targets[at] as usize]);
    }
}
