//! One layer on one batch: what its two kernels need to know, and which shortcuts they may take.

use super::blending::{Mix, WHOLE};
use super::columns::{Subset, tiles_mut};
use super::deposit::{Deposit, WriteRest};
use super::layer::Reference;
use super::mask::Mask;
use super::mean::Means;
use super::mixer::{Share, Shares, weight_in};
use super::set::{ClipSet, Keys};
use super::track::Channel;
use crate::rig::{Batch, Scratch};
use crate::simd::MAX_WIDTH;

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
    /// Whether it is plain, and nothing shows of the pose under the layer.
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
        if self.totals[..lanes].iter().all(|&total| total == 0.0) {
            if self.mix == Mix::Replace {
                batch.mark_each_dirty(&self.subset.nodes);
                batch.isa.run(WriteRest { job: self, batch });
            }
            return;
        }
        let is_additive = matches!(self.mix, Mix::Add(_));
        self.is_uneven = self.shares.any(|share| self.is_uneven_in(share));
        self.is_plain = !self.is_uneven && !is_additive && self.set.has_only_rows;
        self.replaces_all = self.is_plain
            && self.mask.is_none()
            && self.totals[..lanes].iter().all(|&total| total == 1.0);
        batch.mark_each_dirty(&self.subset.nodes);
        let (stamp, stills) = (self.subset.stamp, &self.subset.still_vectors);
        let is_still = |slot| {
            stills
                .binary_search_by_key(&(slot, Channel::Location), |it| (it.slot, it.channel))
                .is_ok()
        };
        // These ways of mixing leave a value as it is if it is the clips' own.
        let keeps_stills =
            self.replaces_all || !matches!(self.mix, Mix::Replace | Mix::Add(Reference::Rest));
        let has_stills = keeps_stills && batch.has_stamp(stamp, is_still);
        let groups = self.set.columns.groups.len();
        let (means, spare) = tiles_mut(scratch).split_at_mut(groups * width);
        let are_in = groups > 0 && batch.isa.wide().run(Means { job: self, means, spare, batch });
        let means = if are_in { &[][..] } else { means };
        if !(self.replaces_all && has_stills && self.subset.still_rotations.is_empty()) {
            batch.isa.run(Deposit { job: self, means, has_stills, batch });
        }
        if has_stills || self.replaces_all {
            batch.set_stamp(stamp);
        }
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
