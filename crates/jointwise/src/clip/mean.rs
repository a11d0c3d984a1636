//! The first half of a layer: each character's weighted mean of its own clips, in vectors across its
//! joints. This is the usual case, in which each clip has a table and one weight for all columns.

use super::blending::{Mix, WHOLE, load_part, store_part};
use super::columns::{EXTRA, GROUP, Tile, tiles};
use super::dense::{are_dense, write_dense};
use super::deposit::copy;
use super::general_mean::general_mean;
use super::job::Job;
use super::mixer::{MOST_SHARES, Share};
use super::sample::{Cursor, quick_dot};
use super::set::Keys;
use super::track::Channel;
use crate::rig::Batch;
use crate::simd::{FixedList, Kernel, Lanes, MAX_WIDTH, Quats};

/// Runs at the level's full width, whatever the batch's. If the job replaces all, each group goes on
/// into the bases at once, and `means` is only its way there.
pub(super) struct Means<'a, 'b> {
    pub job: &'a Job<'a>,
    /// By group, then lane. If the job is uneven, a tile's extra number is the column's weight.
    pub means: &'a mut [Tile],
    /// Two more tiles for each group.
    pub spare: &'a mut [Tile],
    pub batch: &'a mut Batch<'b>,
}

impl Kernel for Means<'_, '_> {
    /// Whether the means are in the bases already.
    type Output = bool;

    #[inline(always)]
    fn run<F: Lanes>(self) -> bool {
        let Self { job, means, spare, batch } = self;
        let (lanes, width, columns) = (batch.len, batch.isa.width(), &job.set.columns);
        // All are found first, so that their rows are on the way while the first are read.
        let (mut cursors, mut ends) =
            (FixedList::<_, { MOST_SHARES * MAX_WIDTH }>::new(), [0; MAX_WIDTH]);
        for (lane, end) in ends[..lanes].iter_mut().enumerate() {
            let shares = job.shares.of_lane(lane);
            if job.is_plain || job.is_plain_for(shares) {
                locate(job, shares, &mut cursors);
                if job.is_uneven {
                    let tiles = means[lane..].iter_mut().step_by(width);
                    tiles.for_each(|tile| tile[EXTRA] = [job.totals[lane]; GROUP]);
                }
            } else {
                general_mean::<F::Row>(job, shares, &mut means[lane..], width, spare);
            }
            *end = cursors.len();
        }
        let has_one_each = ends[..lanes].iter().zip(1..).all(|(&end, count)| end == count);
        if job.is_plain && has_one_each && are_dense::<F>(&cursors) {
            if job.replaces_all {
                write_dense::<F, false>(job, &cursors, means, batch);
                return true;
            } else if job.mix == Mix::Blend {
                write_dense::<F, true>(job, &cursors, means, batch);
                return true;
            }
        }
        let (mut own, mut start): ([&[Cursor<'_>]; MAX_WIDTH], _) = ([&[]; MAX_WIDTH], 0);
        for (own, &end) in own.iter_mut().zip(&ends[..lanes]) {
            (*own, start) = (&cursors[start..end], end);
        }
        let blends = own[..lanes].iter().any(|own| own.len() > 1);
        for (index, (group, &bits)) in columns.groups.iter().zip(&job.subset.columns).enumerate() {
            if bits == 0 {
                continue;
            }
            let means = &mut means[if job.replaces_all { 0 } else { index * width }..][..width];
            if group.channel == Channel::Rotation {
                for (tile, own) in means.iter_mut().zip(&own[..lanes]) {
                    mean_rotations::<F::Row>(own, index, tile);
                }
                for (tile, own) in means.iter_mut().zip(&own[..if blends { lanes } else { 0 }]) {
                    if own.len() > 1 {
                        normalize::<F::Row>(tile);
                    }
                }
            } else {
                for (tile, own) in means.iter_mut().zip(&own[..lanes]) {
                    mean_vectors::<F::Row>(own, index, tile);
                }
            }
            if job.replaces_all {
                // Spare lanes must hold a valid pose too.
                for tile in &mut means[lanes..] {
                    *tile = tiles(&columns.rest)[index];
                }
                copy::<F>(group, bits, means, batch);
            }
        }
        job.replaces_all
    }
}

#[inline(always)]
fn locate<'a, const N: usize>(
    job: &Job<'a>,
    shares: &[Share<'_>],
    cursors: &mut FixedList<Cursor<'a>, N>,
) {
    let mut total = 0.0;
    for Share { layer, .. } in shares {
        let clip = &job.set.clips[layer.clip];
        if let (Keys::Rows(table), true) = (&clip.keys, layer.weight > 0.0) {
            total += layer.weight;
            let weight = if total >= WHOLE { layer.weight } else { layer.weight / total };
            cursors.push(Cursor::new(table, layer.time_within(clip.duration), weight));
        }
    }
}

/// Each clip is blended into those before it along the shorter arc. The last blend is left for
/// [`normalize`], whose long wait for a root then overlaps that of the other lanes.
#[inline(always)]
fn mean_rotations<F: Lanes>(cursors: &[Cursor<'_>], group: usize, tile: &mut Tile) {
    for part in 0..GROUP / F::WIDTH {
        let at = part * F::WIDTH;
        let mean = match cursors {
            [] => return,
            [only] => only.rotations::<F, true>(group, at),
            [first, later @ ..] => {
                let mut mean = first.rotations::<F, false>(group, at);
                for (index, cursor) in later.iter().enumerate() {
                    if index > 0 {
                        mean = mean.normalize();
                    }
                    let (next, weight) = (cursor.rotations::<F, false>(group, at), cursor.weight);
                    let signed = F::splat(weight).flip_sign(quick_dot(mean, next));
                    mean = next.mul_add(signed, mean.scale(F::one() - F::splat(weight)));
                }
                mean
            }
        };
        store_part(mean.to_array(), tile, at);
    }
}

#[inline(always)]
fn normalize<F: Lanes>(tile: &mut Tile) {
    for part in 0..GROUP / F::WIDTH {
        let mean = Quats::load(&load_part::<F, 4>(tile, part * F::WIDTH));
        let unit = mean.scale(quick_dot(mean, mean).sqrt().recip());
        store_part(unit.to_array(), tile, part * F::WIDTH);
    }
}

#[inline(always)]
fn mean_vectors<F: Lanes>(cursors: &[Cursor<'_>], group: usize, tile: &mut Tile) {
    let [first, later @ ..] = cursors else { return };
    for part in 0..GROUP / F::WIDTH {
        let mut mean = first.vectors::<F>(group, part * F::WIDTH);
        for cursor in later {
            let next = cursor.vectors::<F>(group, part * F::WIDTH);
            for axis in 0..3 {
                mean[axis] = mean[axis].lerp(next[axis], F::splat(cursor.weight));
            }
        }
        store_part(mean, tile, part * F::WIDTH);
    }
}
