//! The second half of a layer: transposes the characters' means into lanes, and lays them over the
//! bases.

use super::blending::{
    Mix, add, blend, difference, load_channel, load_part, saturated, store_channel,
};
use super::columns::{EXTRA, GROUP, Group, Still, Tile};
use super::job::Job;
use super::layer::Reference;
use super::track::Channel;
use crate::rig::{BASIS, Batch, LOCATION, ROTATION, Rig, SCALE};
use crate::simd::{Kernel, Lanes, Mask, lane_floats_mut, opaque};

pub(super) struct Deposit<'a, 'b> {
    pub job: &'a Job<'a>,
    /// By group, then lane. Empty if they are in the bases already.
    pub means: &'a [Tile],
    /// Whether the subset's still vectors stand in the bases, and this job would not change them.
    pub has_stills: bool,
    pub batch: &'a mut Batch<'b>,
}

impl Kernel for Deposit<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<F: Lanes>(self) {
        let Self { job, means, has_stills, batch } = self;
        let (rig, lanes, bases) = (batch.rig, batch.len, batch.bases_mut::<F>());
        let vectors = if has_stills { &[][..] } else { &job.subset.still_vectors };
        let stills = [&job.subset.still_rotations, vectors];
        if job.replaces_all {
            for still in stills[0] {
                bases[still.slot as usize][ROTATION..SCALE].copy_from_slice(&splat(still.value));
            }
            for still in stills[1] {
                let start = if still.channel == Channel::Scale { SCALE } else { LOCATION };
                bases[still.slot as usize][start..start + 3]
                    .copy_from_slice(&splat(still.value)[..3]);
            }
            return;
        }
        let groups = job.set.columns.groups.iter().zip(&job.subset.columns);
        for ((group, &columns), tiles) in groups.zip(means.chunks_exact(F::WIDTH)) {
            match group.channel {
                Channel::Rotation => {
                    lay_over::<F, 4>(job, rig, lanes, group, columns, tiles, bases)
                }
                _ => lay_over::<F, 3>(job, rig, lanes, group, columns, tiles, bases),
            }
        }
        if !matches!(job.mix, Mix::Add(Reference::Start | Reference::Clip(_))) {
            for stills in stills {
                for still in stills {
                    lay_still_over(job, rig, still, &mut bases[still.slot as usize]);
                }
            }
        }
    }
}

/// Puts every channel of the job at rest.
pub(super) struct WriteRest<'a, 'b> {
    pub job: &'a Job<'a>,
    pub batch: &'a mut Batch<'b>,
}

impl Kernel for WriteRest<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<F: Lanes>(self) {
        let (Job { set, subset, .. }, rig) = (self.job, self.batch.rig);
        let bases = self.batch.bases_mut::<F>();
        for (group, &columns) in set.columns.groups.iter().zip(&subset.columns) {
            for (column, &slot) in group.slots.iter().enumerate() {
                if columns >> column & 1 == 1 {
                    let value = rest(rig, slot as usize, group.channel);
                    store_channel(value, &mut bases[slot as usize], group.channel);
                }
            }
        }
        for stills in [&subset.still_rotations, &subset.still_vectors] {
            for &Still { slot, channel, .. } in stills {
                store_channel(
                    rest(rig, slot as usize, channel),
                    &mut bases[slot as usize],
                    channel,
                );
            }
        }
    }
}

/// One component of the four columns from `at` on, in lanes.
#[inline(always)]
fn transposed<F: Lanes>(tiles: &[Tile], component: usize, at: usize) -> [F; 4] {
    F::gather(
        #[inline(always)]
        |lane| tiles[lane][component].as_chunks().0[at / 4],
    )
}

/// Writes the `columns` of a group to the bases, from a tile for each lane. `F` is the level's full
/// width, also if the batch has one lane.
#[inline(always)]
pub(super) fn copy<F: Lanes>(group: &Group, columns: u8, tiles: &[Tile], batch: &mut Batch<'_>) {
    if tiles.len() < F::WIDTH {
        return copy_lone::<F>(group, columns, &tiles[0], batch.bases_mut());
    }
    copy_lanes::<F>(group, columns, &tiles[..F::WIDTH], batch.bases_mut());
}

#[inline(always)]
pub(super) fn copy_lanes<F: Lanes>(
    group: &Group,
    columns: u8,
    tiles: &[Tile],
    bases: &mut [[F; BASIS]],
) {
    if group.channel == Channel::Rotation {
        copy_four::<F, 4>(group, columns, 0, ROTATION, tiles, bases);
        copy_four::<F, 4>(group, columns, 4, ROTATION, tiles, bases);
    } else {
        let start = if group.channel == Channel::Scale { SCALE } else { LOCATION };
        copy_four::<F, 3>(group, columns, 0, start, tiles, bases);
        copy_four::<F, 3>(group, columns, 4, start, tiles, bases);
    }
}

#[inline(always)]
fn copy_four<F: Lanes, const N: usize>(
    group: &Group,
    columns: u8,
    at: usize,
    start: usize,
    tiles: &[Tile],
    bases: &mut [[F; BASIS]],
) {
    let (slots, columns) = (&group.slots[at..at + 4], columns >> at & 15);
    let slots = [slots[0] as usize, slots[1] as usize, slots[2] as usize, slots[3] as usize];
    if columns == 15 {
        for component in 0..N {
            let values = transposed::<F>(tiles, component, at);
            for column in 0..4 {
                bases[slots[column]][start + component] = values[column];
            }
        }
    } else if columns != 0 {
        for component in 0..N {
            let values = transposed::<F>(tiles, component, at);
            for column in 0..4 {
                if columns >> column & 1 == 1 {
                    bases[slots[column]][start + component] = values[column];
                }
            }
        }
    }
}

/// One instance's bases are records, so the transpose is of columns and components.
#[inline(always)]
fn copy_lone<F: Lanes>(group: &Group, columns: u8, tile: &Tile, bases: &mut [[F::Single; BASIS]]) {
    for part in 0..GROUP / F::Row::WIDTH {
        let at = part * F::Row::WIDTH;
        F::Row::scatter(
            load_part(tile, at),
            #[inline(always)]
            |column, quad| {
                if columns >> (at + column) & 1 == 1 {
                    let basis = lane_floats_mut(&mut bases[group.slots[at + column] as usize]);
                    match group.channel {
                        Channel::Location => basis[LOCATION..ROTATION].copy_from_slice(&quad[..3]),
                        Channel::Rotation => basis[ROTATION..SCALE].copy_from_slice(&quad),
                        Channel::Scale => basis[SCALE..].copy_from_slice(&quad[..3]),
                    }
                }
            },
        );
    }
}

/// For a channel of `N` components.
#[inline(always)]
pub(super) fn lay_over<F: Lanes, const N: usize>(
    job: &Job<'_>,
    rig: &Rig,
    lanes: usize,
    &Group { channel, ref slots, .. }: &Group,
    columns: u8,
    tiles: &[Tile],
    bases: &mut [[F; BASIS]],
) {
    // Spelled out, so that each of the two is compiled without the other's branches.
    let channel = match channel {
        _ if N == 4 => Channel::Rotation,
        Channel::Scale => Channel::Scale,
        _ => Channel::Location,
    };
    for at in [0, 4] {
        if columns >> at & 15 == 0 {
            continue;
        }
        let (x, y, z) =
            (transposed::<F>(tiles, 0, at), transposed(tiles, 1, at), transposed(tiles, 2, at));
        let w = if N == 4 { transposed(tiles, 3, at) } else { z };
        let weight =
            if job.is_uneven { transposed(tiles, EXTRA, at) } else { [F::load(&job.totals); 4] };
        for column in 0..4 {
            let slot = slots[at + column] as usize;
            let masked = job.mask_at(slot);
            if columns >> (at + column) & 1 == 0 || (masked == 0.0 && job.mix != Mix::Replace) {
                continue;
            }
            let value = [x[column], y[column], z[column], w[column]];
            let is_used = F::Mask::from_bits((1 << lanes) - 1);
            let weight = F::select(is_used, weight[column] * masked, F::zero());
            // Or a masked store would keep the old values, and that is slow on AMD.
            let old = under(job, rig, slot, channel, opaque(&bases[slot]));
            let new = match job.mix {
                Mix::Add(_) => add(channel, old, value, weight),
                _ => blend(channel, old, value, weight),
            };
            store_channel(new, &mut bases[slot], channel);
        }
    }
}

/// What stands still in the set is the same in any of its clips, but may differ from rest.
#[inline(always)]
fn lay_still_over<F: Lanes>(job: &Job<'_>, rig: &Rig, still: &Still, basis: &mut [F; BASIS]) {
    let (slot, channel, value) = (still.slot as usize, still.channel, splat::<F>(still.value));
    let old = under(job, rig, slot, channel, basis);
    let from = if matches!(job.mix, Mix::Add(_)) { rest(rig, slot, channel) } else { old };
    let mut is_same = F::Mask::splat(true);
    for at in 0..if channel == Channel::Rotation { 4 } else { 3 } {
        // A zero's sign counts, or its bits would depend on whether the batch took this path.
        let signs = F::one().flip_sign(from[at]).flip_sign(value[at]);
        is_same = is_same & from[at].eq(value[at]) & signs.eq(F::one());
    }
    if is_same.all() || job.mask_at(slot) == 0.0 {
        return store_channel(old, basis, channel);
    }
    let total = match job.is_uneven {
        true => saturated(F::from_fn(|lane| job.total_reach(lane, slot, channel))),
        false => F::load(&job.totals),
    };
    let weight = F::select(is_same, F::zero(), total * job.mask_at(slot));
    let new = match job.mix {
        Mix::Add(_) => add(channel, old, difference(channel, from, value), weight),
        _ => blend(channel, old, value, weight),
    };
    store_channel(new, basis, channel);
}

/// What lies under the layer.
#[inline(always)]
fn under<F: Lanes>(
    job: &Job<'_>,
    rig: &Rig,
    slot: usize,
    channel: Channel,
    basis: &[F; BASIS],
) -> [F; 4] {
    if job.mix == Mix::Replace { rest(rig, slot, channel) } else { load_channel(basis, channel) }
}

#[inline(always)]
fn rest<F: Lanes>(rig: &Rig, slot: usize, channel: Channel) -> [F; 4] {
    splat(channel.of(rig.rest_at(slot)).into())
}

#[inline(always)]
fn splat<F: Lanes>([x, y, z, w]: [f32; 4]) -> [F; 4] {
    [F::splat(x), F::splat(y), F::splat(z), F::splat(w)]
}
