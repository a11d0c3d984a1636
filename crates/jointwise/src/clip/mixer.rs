//! N-way blending: any number of clips for each lane. `mean.rs` blends each lane's own clips, and
//! `deposit.rs` lays the results over the batch's poses.

use super::blending::Mix;
use super::columns::{Subset, TILE_FLOATS};
use super::job::Job;
use super::layer::{Layer, Reference};
use super::mask::Mask;
use super::set::{ClipSet, channel_index};
use crate::rig::{Batch, Scratch};
use crate::simd::{FixedList, MAX_WIDTH};

/// The most clips in one layer of one character.
pub(crate) const MOST_SHARES: usize = 14;

/// One clip's part in a layer.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Share<'a> {
    /// Its weight is its share of the pose. What the shares leave of 1 goes to the pose under them.
    pub layer: Layer,
    /// Besides the layer's.
    pub mask: Option<&'a Mask>,
}

const _: () = assert!(MOST_SHARES * MAX_WIDTH <= u8::MAX as usize);

/// The clips of one layer, in each lane of a batch, lane after lane.
pub(crate) struct Shares<'a> {
    all: FixedList<Share<'a>, { MOST_SHARES * MAX_WIDTH }>,
    starts: [u8; MAX_WIDTH],
    counts: [u8; MAX_WIDTH],
}

/// How a layer goes into the pose.
#[derive(Debug, Clone)]
pub(crate) struct Mixer {
    pub mix: Mix,
    pub mask: Option<Mask>,
    /// Whether the pose under the layer shows where a clip has no track, and not the rest pose.
    minds_tracks: bool,
}

impl Share<'_> {
    /// Whether it leaves out a channel that other clips of the set move.
    #[inline]
    pub(super) fn has_gaps(&self, set: &ClipSet) -> bool {
        self.mask.is_some() || set.is_partial(self.layer.clip)
    }

    /// From 0 to 1: how far it counts for one of the three channels of `slot`.
    #[inline]
    pub(super) fn reach(&self, set: &ClipSet, slot: usize, channel: usize) -> f32 {
        let has_track = set.has_track(self.layer.clip, channel_index(slot, channel));
        weight_in(self.mask, slot) * f32::from(has_track)
    }
}

#[inline]
pub(super) fn weight_in(mask: Option<&Mask>, slot: usize) -> f32 {
    mask.map_or(1.0, |mask| mask.weight_at(slot))
}

impl<'a> Shares<'a> {
    #[inline(always)]
    pub(crate) fn new() -> Self {
        Self { all: FixedList::new(), starts: [0; MAX_WIDTH], counts: [0; MAX_WIDTH] }
    }

    #[inline]
    pub(crate) fn clear(&mut self) {
        self.all.clear();
        self.counts = [0; MAX_WIDTH];
    }

    /// A lane's shares come together.
    #[inline(always)]
    pub(crate) fn push(&mut self, lane: usize, share: Share<'a>) {
        self.starts[lane] = self.all.len() as u8 - self.counts[lane];
        self.counts[lane] += 1;
        self.all.push(share);
    }

    #[inline(always)]
    pub(crate) fn of_lane(&self, lane: usize) -> &[Share<'a>] {
        let start = usize::from(self.starts[lane]);
        self.all.get(start..start + usize::from(self.counts[lane])).unwrap_or_default()
    }

    /// The same clips, each changed by `change`, which is also given its lane.
    pub(super) fn map(&self, change: impl Fn(usize, Share<'a>) -> Share<'a>) -> Self {
        let mut changed = Self::new();
        for lane in 0..MAX_WIDTH {
            for share in self.of_lane(lane) {
                changed.push(lane, change(lane, *share));
            }
        }
        changed
    }

    #[inline]
    pub(super) fn any(&self, holds: impl Fn(&Share<'a>) -> bool) -> bool {
        self.all.iter().any(holds)
    }
}

impl Mixer {
    pub(crate) fn new(mix: Mix, mask: Option<Mask>) -> Self {
        // Under the base layer lies the rest pose, which is what a missing track holds anyway.
        let minds_tracks = mix != Mix::Replace;
        Self { mix, mask, minds_tracks }
    }

    /// The same, with the rest pose where a clip has no track.
    pub(super) fn filling_with_rest(self) -> Self {
        Self { minds_tracks: false, ..self }
    }

    /// What an additive layer counts as no change.
    pub(crate) fn reference(&self) -> Option<Reference> {
        match self.mix {
            Mix::Add(reference) => Some(reference),
            _ => None,
        }
    }

    /// The scratch that [`run`](Self::run) takes.
    pub(crate) fn scratch_lanes(set: &ClipSet) -> usize {
        3 * TILE_FLOATS * set.columns.groups.len()
    }

    /// Mixes `shares` into the pose. Where a clip has no track, the pose under the layer shows.
    pub(crate) fn run(
        &self,
        set: &ClipSet,
        shares: &Shares<'_>,
        subset: Option<&Subset>,
        batch: &mut Batch<'_>,
        scratch: &mut Scratch,
    ) {
        let mut job = Job::new(set, shares, self.mix, self.mask.as_ref(), self.minds_tracks);
        job.subset = subset.unwrap_or(job.subset);
        job.run(batch, scratch);
    }
}
