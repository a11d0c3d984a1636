//! The first half of a layer: for each character in turn, the weighted mean of its own clips, in
//! vectors across its joints. In an additive layer, the mean is of how they differ from the reference.

use super::blending::{Mix, WHOLE, blend, difference, load_part, saturated, store_part};
use super::columns::{EXTRA, GROUP, Tile, set_column, tiles};
use super::layer::Reference;
use super::mixer::{Job, Share};
use super::sample::{Pose, Wanted, sample};
use super::set::Keys;
use crate::simd::{Kernel, Lanes};

/// Runs at the level's full width, whatever the batch's.
pub(super) struct Means<'a> {
    pub job: &'a Job<'a>,
    /// By group, then lane. If the job is uneven, a tile's extra number is the column's weight.
    pub means: &'a mut [Tile],
    /// Two more tiles for each group.
    pub spare: &'a mut [Tile],
    pub width: usize,
    pub lanes: usize,
}

impl Kernel for Means<'_> {
    type Output = ();

    #[inline(always)]
    fn run<F: Lanes>(self) {
        self.run_in_rows::<F::Row>();
    }
}

impl Means<'_> {
    #[inline(never)]
    fn run_in_rows<F: Lanes>(self) {
        let Self { job, means, spare, width, lanes } = self;
        F::enter(
            #[inline(always)]
            || {
                for lane in 0..lanes {
                    let shares = job.shares.of_lane(lane);
                    let mut pose = Pose { tiles: &mut means[lane..], stride: width };
                    if job.is_plain || job.is_plain_for(shares) {
                        plain_mean::<F>(job, shares, &mut pose);
                    } else {
                        any_mean::<F>(job, shares, &mut pose, spare);
                    }
                    if job.is_uneven && job.is_plain_for(shares) {
                        for tile in pose.tiles.iter_mut().step_by(width) {
                            tile[EXTRA] = [job.totals[lane]; GROUP];
                        }
                    }
                }
            },
        );
    }
}

fn wanted<'a>(job: &Job<'a>) -> Wanted<'a> {
    Wanted { columns: &job.subset.columns, rotation_groups: job.set.columns.rotation_groups }
}

/// The usual case: each clip has a table and one weight for all columns, and is blended as it is read.
#[inline(always)]
fn plain_mean<F: Lanes>(job: &Job<'_>, shares: &[Share<'_>], pose: &mut Pose<'_>) {
    let mut total = 0.0;
    for Share { layer, .. } in shares {
        let clip = &job.set.clips[layer.clip];
        let (Keys::Rows(table), true) = (&clip.keys, layer.weight > 0.0) else { continue };
        let cursor = table.locate(layer.time_within(clip.duration));
        let is_first = total == 0.0;
        total += layer.weight;
        if is_first {
            sample::<F, false>(table, cursor, 1.0, wanted(job), pose);
        } else {
            let weight = layer.weight / if (WHOLE..1.0).contains(&total) { 1.0 } else { total };
            sample::<F, true>(table, cursor, weight, wanted(job), pose);
        }
    }
}

#[inline(never)]
fn any_mean<F: Lanes>(
    job: &Job<'_>,
    shares: &[Share<'_>],
    pose: &mut Pose<'_>,
    spare: &mut [Tile],
) {
    let columns = &job.set.columns;
    let (own, reference) = spare.split_at_mut(columns.groups.len());
    for (tile, rest) in pose.tiles.iter_mut().step_by(pose.stride).zip(tiles(&columns.rest)) {
        *tile = *rest;
    }
    for share @ Share { layer, .. } in shares.iter().filter(|it| it.layer.weight > 0.0) {
        let time = layer.time_within(job.set.clips[layer.clip].duration);
        read::<F>(job, layer.clip, time, own);
        let reference = match job.mix {
            Mix::Replace | Mix::Blend => None,
            Mix::Add(Reference::Rest) => Some(tiles(&columns.rest)),
            Mix::Add(Reference::Start) => Some(read::<F>(job, layer.clip, 0.0, reference)),
            Mix::Add(Reference::Clip(clip)) => Some(read::<F>(job, clip, 0.0, reference)),
        };
        F::enter(
            #[inline(always)]
            || merge::<F>(job, share, own, reference, pose),
        );
    }
}

/// Takes one more clip, at `own`, into the mean.
#[inline(always)]
fn merge<F: Lanes>(
    job: &Job<'_>,
    share: &Share<'_>,
    own: &[Tile],
    reference: Option<&[Tile]>,
    pose: &mut Pose<'_>,
) {
    let is_uneven = job.is_uneven_in(share);
    for (index, group) in job.set.columns.groups.iter().enumerate() {
        if job.subset.columns[index] == 0 {
            continue;
        }
        let (tile, channel) = (&mut pose.tiles[index * pose.stride], group.channel);
        let mut weights = [share.layer.weight; GROUP];
        if is_uneven {
            for (weight, &slot) in weights.iter_mut().zip(&group.slots) {
                *weight *= job.reach(share, slot as usize, channel);
            }
        }
        for part in 0..GROUP / F::WIDTH {
            let at = part * F::WIDTH;
            let mut value = load_part(&own[index], at);
            if let Some(reference) = reference {
                value = difference(channel, load_part(&reference[index], at), value);
            }
            let weight = F::load(&weights[at..]);
            let total = F::load(&tile[EXTRA][at..]) + weight;
            let weight = F::select(weight.gt(F::zero()), weight / total, F::zero());
            store_part(blend(channel, load_part(tile, at), value, weight), tile, at);
            saturated(total).store(&mut tile[EXTRA][at..]);
        }
    }
}

/// Writes clip number `clip` at `time` to `out`.
#[inline(never)]
fn read<'a, F: Lanes>(job: &Job<'_>, clip: usize, time: f32, out: &'a mut [Tile]) -> &'a [Tile] {
    match &job.set.clips[clip].keys {
        Keys::Rows(table) => F::enter(
            #[inline(always)]
            || {
                let mut pose = Pose { tiles: out, stride: 1 };
                sample::<F, false>(table, table.locate(time), 1.0, wanted(job), &mut pose);
            },
        ),
        Keys::Curves(tracks) => {
            let rest = tiles(&job.set.columns.rest);
            out[..rest.len()].copy_from_slice(rest);
            for (place, track) in tracks {
                set_column(out, *place, track.value_at(time).as_vec4());
            }
        }
    }
    out
}
