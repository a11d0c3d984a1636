//! A character's mean in any case: with weights that differ by column, of clips that play from their
//! curves, or in an additive layer, where the mean is of how the clips differ from the reference.

use super::blending::{Mix, blend, difference, load_part, saturated, store_part};
use super::columns::{EXTRA, GROUP, Tile, set_column, tiles};
use super::job::Job;
use super::layer::Reference;
use super::mixer::Share;
use super::sample::Cursor;
use super::set::Keys;
use super::track::Channel;
use crate::simd::Lanes;

/// Writes a tile for each group to `means`, `stride` apart, with the columns' weights.
#[inline(never)]
pub(super) fn general_mean<F: Lanes>(
    job: &Job<'_>,
    shares: &[Share<'_>],
    means: &mut [Tile],
    stride: usize,
    spare: &mut [Tile],
) {
    let columns = &job.set.columns;
    let (own, reference) = spare.split_at_mut(columns.groups.len());
    for (tile, rest) in means.iter_mut().step_by(stride).zip(tiles(&columns.rest)) {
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
            || merge::<F>(job, share, own, reference, means, stride),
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
    means: &mut [Tile],
    stride: usize,
) {
    let is_uneven = job.is_uneven_in(share);
    for (index, group) in job.set.columns.groups.iter().enumerate() {
        if job.subset.columns[index] == 0 {
            continue;
        }
        let (tile, channel) = (&mut means[index * stride], group.channel);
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
                let (cursor, groups) = (Cursor::new(table, time, 1.0), &job.set.columns.groups);
                for (index, (group, tile)) in groups.iter().zip(&mut *out).enumerate() {
                    for part in 0..if job.subset.columns[index] == 0 { 0 } else { GROUP / F::WIDTH }
                    {
                        let at = part * F::WIDTH;
                        if group.channel == Channel::Rotation {
                            store_part(cursor.rotations::<F, true>(index, at).to_array(), tile, at);
                        } else {
                            store_part(cursor.vectors::<F>(index, at), tile, at);
                        }
                    }
                }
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
