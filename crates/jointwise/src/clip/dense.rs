//! A shortcut for a batch in which each lane plays one clip whose columns all move, as in motion
//! capture. Such tables are laid out alike, so all lanes read at the same offsets.

use super::blending::{blend_axis, store_part};
use super::columns::{GROUP, Group, Tile};
use super::deposit::{copy_lanes, lay_over};
use super::job::Job;
use super::sample::Cursor;
use super::table::WINDOW;
use super::track::Channel;
use crate::rig::{BASIS, Batch, LOCATION, SCALE};
use crate::simd::{Lanes, MAX_WIDTH, Rows, opaque};

/// Whether `cursors`, of which there is one for each lane, can take the shortcut.
#[inline(always)]
pub(super) fn are_dense<F: Lanes>(cursors: &[Cursor<'_>]) -> bool {
    cursors.len() == F::WIDTH && cursors.iter().all(|it| it.is_dense && it.onward != 0)
}

/// Writes the job's columns to the bases, or with `BLENDS` blends them in, with the bits that the
/// long way gives.
#[inline(never)]
pub(super) fn write_dense<F: Lanes, const BLENDS: bool>(
    job: &Job<'_>,
    cursors: &[Cursor<'_>],
    tiles: &mut [Tile],
    batch: &mut Batch<'_>,
) {
    F::enter(
        #[inline(always)]
        || {
            let (cursors, tiles) = (&cursors[..F::WIDTH], &mut tiles[..F::WIDTH]);
            let rig = batch.rig;
            let (onward, bases) = (cursors[0].onward as usize, batch.bases_mut::<F>());
            let rows = Rows::<F>::new(2 * onward + GROUP + WINDOW, |lane| cursors[lane].rows);
            let t = F::from_fn(|lane| cursors[lane].t);
            let groups = job.set.columns.groups.iter().zip(&job.subset.columns);
            for ((group, &columns), span) in groups.zip(cursors[0].spans) {
                let (start, len) = (span.start as usize, usize::from(span.last) % GROUP + 1);
                let (from, to) = (rows.windows::<WINDOW>(start), rows.windows(start + onward));
                if group.channel != Channel::Rotation {
                    match columns {
                        u8::MAX => vectors::<F, BLENDS>(
                            job,
                            group,
                            u8::MAX,
                            (&from, &to),
                            GROUP,
                            &t,
                            bases,
                        ),
                        _ => {
                            vectors::<F, BLENDS>(job, group, columns, (&from, &to), len, &t, bases)
                        }
                    }
                } else if columns != 0 {
                    for (lane, tile) in tiles.iter_mut().enumerate() {
                        match len {
                            GROUP => rotations::<F::Row>(
                                &cursors[lane],
                                from(lane),
                                to(lane),
                                GROUP,
                                tile,
                            ),
                            _ => {
                                rotations::<F::Row>(&cursors[lane], from(lane), to(lane), len, tile)
                            }
                        }
                    }
                    match BLENDS {
                        true => lay_over::<F, 4>(job, rig, F::WIDTH, group, columns, tiles, bases),
                        false => copy_lanes::<F>(group, columns, tiles, bases),
                    }
                }
            }
        },
    );
}

/// Locations and scales go into lanes without leaving the registers.
#[inline(always)]
fn vectors<'a, F: Lanes, const BLENDS: bool>(
    job: &Job<'_>,
    group: &Group,
    columns: u8,
    (from, to): (&impl Fn(usize) -> &'a [u32; WINDOW], &impl Fn(usize) -> &'a [u32; WINDOW]),
    len: usize,
    t: &F,
    bases: &mut [[F; BASIS]],
) {
    let first = if group.channel == Channel::Scale { SCALE } else { LOCATION };
    let mut weights = [F::load(&job.totals); GROUP];
    if BLENDS {
        for (weight, &slot) in weights.iter_mut().zip(&group.slots) {
            *weight = *weight * job.mask_at(slot as usize);
        }
    }
    for axis in 0..3 {
        let mut values = [[0.0; GROUP]; MAX_WIDTH];
        for (lane, out) in values[..F::WIDTH].iter_mut().enumerate() {
            lerp::<F::Row>(&from(lane)[axis * len..], &to(lane)[axis * len..], t.lane(lane), out);
        }
        for half in 0..2 {
            if columns >> (4 * half) & 15 == 0 {
                continue;
            }
            let four = F::gather(
                #[inline(always)]
                |lane| values[lane].as_chunks().0[half],
            );
            for column in 4 * half..4 * half + 4 {
                if columns >> column & 1 == 1 {
                    let slot = group.slots[column] as usize;
                    let (old, new) = (&mut bases[slot][first + axis], four[column % 4]);
                    // Or a masked store would keep the old values, and that is slow on AMD.
                    *old =
                        if BLENDS { blend_axis(*opaque(&*old), new, weights[column]) } else { new };
                }
            }
        }
    }
}

#[inline(always)]
fn rotations<F: Lanes>(
    cursor: &Cursor<'_>,
    first: &[u32; WINDOW],
    second: &[u32; WINDOW],
    len: usize,
    tile: &mut Tile,
) {
    for part in 0..GROUP / F::WIDTH {
        let (at, mut from, mut change) = (part * F::WIDTH, [F::zero(); 4], [F::zero(); 4]);
        for component in 0..4 {
            from[component] = F::load_words(&first[component * len + at..]);
            change[component] = F::load_words(&second[component * len + at..]) - from[component];
        }
        store_part(cursor.along_arc(from, change, false).to_array(), tile, at);
    }
}

#[inline(always)]
fn lerp<F: Lanes>(from: &[u32], to: &[u32], t: f32, out: &mut [f32; GROUP]) {
    for part in 0..GROUP / F::WIDTH {
        let at = part * F::WIDTH;
        F::load_words(&from[at..])
            .lerp(F::load_words(&to[at..]), F::splat(t))
            .store(&mut out[at..]);
    }
}
