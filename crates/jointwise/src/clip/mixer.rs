//! N-way blending: any number of clips for each lane. `mean.rs` blends each lane's own clips, and
//! `deposit.rs` lays the results over the batch's poses.

use super::blending::{Mix, WHOLE};
use super::columns::{Subset, TILE_FLOATS, tiles_mut};
use super::deposit::Deposit;
use super::layer::{Layer, Reference};
use super::mask::Mask;
use super::mean::Means;
use super::set::{ClipSet, Keys, channel_index};
use super::track::Channel;
use crate::rig::{Batch, Scratch};
use crate::simd::MAX_WIDTH;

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

const SILENT: Layer = Layer::new(0, 0.0).with_weight(0.0);
const FEW: usize = 3 * MAX_WIDTH;
const _: () = assert!(MOST_SHARES * MAX_WIDTH <= u8::MAX as usize);

/// The clips of one layer, in each lane of a batch, lane after lane.
pub(crate) struct Shares<'a> {
    few: [Share<'a>; FEW],
    /// In place of `few`, once that is full. Filling it for every batch would cost more than mixing.
    many: Option<[Share<'a>; MOST_SHARES * MAX_WIDTH]>,
    len: u8,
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
fn weight_in(mask: Option<&Mask>, slot: usize) -> f32 {
    mask.map_or(1.0, |mask| mask.weight_at(slot))
}

impl<'a> Shares<'a> {
    #[inline(always)]
    pub(crate) fn new() -> Self {
        let few = [Share { layer: SILENT, mask: None }; FEW];
        Self { few, many: None, len: 0, starts: [0; MAX_WIDTH], counts: [0; MAX_WIDTH] }
    }

    #[inline]
    pub(crate) fn clear(&mut self) {
        (self.len, self.counts) = (0, [0; MAX_WIDTH]);
    }

    /// A lane's shares come together.
    #[inline(always)]
    pub(crate) fn push(&mut self, lane: usize, share: Share<'a>) {
        match self.few.get_mut(usize::from(self.len)) {
            Some(place) => *place = share,
            None => self.push_past_few(share),
        }
        self.starts[lane] = self.len - self.counts[lane];
        self.counts[lane] += 1;
        self.len += 1;
    }

    #[cold]
    fn push_past_few(&mut self, share: Share<'a>) {
        let many = self.many.get_or_insert([share; _]);
        if usize::from(self.len) == FEW {
            many[..FEW].copy_from_slice(&self.few);
        }
        many[usize::from(self.len)] = share;
    }

    #[inline(always)]
    fn all(&self) -> &[Share<'a>] {
        let len = usize::from(self.len);
        match &self.many {
            Some(many) if len > FEW => &many[..len],
            _ => &self.few[..len],
        }
    }

    #[inline(always)]
    pub(crate) fn of_lane(&self, lane: usize) -> &[Share<'a>] {
        let start = usize::from(self.starts[lane]);
        self.all().get(start..start + usize::from(self.counts[lane])).unwrap_or_default()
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
        self.all().iter().any(holds)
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

/// One layer on one batch.
pub(super) struct Job<'a> {
    pub set: &'a ClipSet,
    pub subset: &'a Subset,
    pub shares: &'a Shares<'a>,
    pub mix: Mix,
    mask: Option<&'a Mask>,
    minds_tracks: bool,
    /// The sum of each lane's shares, from 0 to 1.
    pub totals: [f32; MAX_WIDTH],
    /// Whether some share counts more for one channel than for another.
    pub is_uneven: bool,
    /// Whether every lane [is plain](Self::is_plain_for).
    pub is_plain: bool,
    /// Whether nothing shows of the pose under the layer.
    pub replaces_all: bool,
}

impl<'a> Job<'a> {
    #[inline]
    pub(super) fn new(
        set: &'a ClipSet,
        shares: &'a Shares<'a>,
        mix: Mix,
        mask: Option<&'a Mask>,
        minds_tracks: bool,
    ) -> Self {
        Self {
            set,
            subset: &set.columns.all,
            shares,
            mix,
            mask,
            minds_tracks,
            totals: [0.0; MAX_WIDTH],
            is_uneven: false,
            is_plain: false,
            replaces_all: false,
        }
    }

    pub(super) fn run(&mut self, batch: &mut Batch<'_>, Scratch(scratch): &mut Scratch) {
        let (lanes, width) = (batch.len, batch.isa.width());
        for (lane, total) in self.totals[..lanes].iter_mut().enumerate() {
            let sum = self.shares.of_lane(lane).iter().map(|it| it.layer.weight).sum();
            *total = if sum >= WHOLE { 1.0 } else { f32::max(sum, 0.0) };
        }
        if self.mix != Mix::Replace && self.totals[..lanes].iter().all(|&total| total == 0.0) {
            return;
        }
        let is_additive = matches!(self.mix, Mix::Add(_));
        self.is_uneven = self.shares.any(|share| self.is_uneven_in(share));
        self.is_plain = !self.is_uneven && !is_additive && self.set.has_only_rows;
        self.replaces_all = !(self.is_uneven || is_additive || self.mask.is_some())
            && self.totals[..lanes].iter().all(|&total| total == 1.0);
        batch.mark_each_dirty(&self.subset.nodes);
        let groups = self.set.columns.groups.len();
        let (means, spare) = tiles_mut(scratch).split_at_mut(groups * width);
        if groups > 0 {
            batch.isa.wide().run(Means { job: self, means, spare, width, lanes });
        }
        if self.replaces_all && lanes < width {
            // Spare lanes must hold a valid pose too.
            for tiles in means.chunks_exact_mut(width) {
                let first = tiles[0];
                tiles[lanes..].fill(first);
            }
        }
        batch.isa.run(Deposit { job: self, means, batch });
    }

    #[inline]
    pub(super) fn is_uneven_in(&self, share: &Share<'_>) -> bool {
        if self.minds_tracks { share.has_gaps(self.set) } else { share.mask.is_some() }
    }

    /// Whether a lane's mean is of rows as they are, each with one weight for all channels.
    pub(super) fn is_plain_for(&self, shares: &[Share<'_>]) -> bool {
        let has_rows = |it: &Share<'_>| matches!(self.set.clips[it.layer.clip].keys, Keys::Rows(_));
        !matches!(self.mix, Mix::Add(_))
            && shares.iter().all(|share| has_rows(share) && !self.is_uneven_in(share))
    }

    /// From 0 to 1: how far `share` counts for a channel.
    #[inline]
    pub(super) fn reach(&self, share: &Share<'_>, slot: usize, channel: Channel) -> f32 {
        match self.minds_tracks {
            true => share.reach(self.set, slot, channel as usize),
            false => weight_in(share.mask, slot),
        }
    }

    /// The sum of a lane's shares for a channel.
    pub(super) fn total_reach(&self, lane: usize, slot: usize, channel: Channel) -> f32 {
        let shares = self.shares.of_lane(lane).iter();
        shares.map(|share| share.layer.weight * self.reach(share, slot, channel)).sum()
    }

    #[inline(always)]
    pub(super) fn mask_at(&self, slot: usize) -> f32 {
        weight_in(self.mask, slot)
    }
}
