//! N-way blending: any number of clips for each lane, as a weighted mean that is built up pass by
//! pass. A batch takes as many passes as its busiest lane has clips.

use super::layer::{Layer, Reference};
use super::mask::Mask;
use super::overlay::Overlay;
use super::sample::{Mix, channel_index};
use super::set::{ClipSet, Subset};
use crate::rig::{Batch, Scratch};
use crate::simd::MAX_WIDTH;

/// The most clips in one layer of one character.
pub(crate) const MOST_SHARES: usize = 14;
/// Shares that add up to within this of 1 hide all that lies under them.
const WHOLE: f32 = 1.0 - 1e-6;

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
    is_graded: bool,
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

    #[inline]
    fn depth(&self) -> usize {
        self.counts.into_iter().max().map_or(0, usize::from)
    }

    /// The weight at which pass number `pass` is mixed in, so that each clip ends with its share
    /// times its `reach`.
    #[inline]
    fn weight(&self, lane: usize, pass: usize, mix: Mix, reach: impl Fn(&Share<'_>) -> f32) -> f32 {
        let shares = self.of_lane(lane);
        let Some([own, later @ ..]) = shares.get(pass..) else { return 0.0 };
        let own = own.layer.weight * reach(own);
        if matches!(mix, Mix::Add(_)) || shares.len() == 1 {
            return own;
        }
        let later: f32 = later.iter().map(|share| share.layer.weight * reach(share)).sum();
        match own + later >= WHOLE {
            true => f32::from(own > 0.0),
            false => own / (1.0 - later),
        }
    }
}

impl Mixer {
    pub(crate) fn new(mix: Mix, mask: Option<Mask>) -> Self {
        // Under the base layer lies the rest pose, which is what a missing track holds anyway.
        let minds_tracks = mix != Mix::Replace;
        Self { mix, is_graded: mask.as_ref().is_some_and(Mask::is_graded), mask, minds_tracks }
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
        set.row_room() + set.channel_count()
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
        Subset::around(subset, batch, |batch| self.run_all(set, shares, batch, scratch));
    }

    pub(super) fn run_all(
        &self,
        set: &ClipSet,
        shares: &Shares<'_>,
        batch: &mut Batch<'_>,
        scratch: &mut Scratch,
    ) {
        let (depth, mask, lanes) = (shares.depth(), self.mask.as_ref(), batch.len);
        let is_uneven = |share: &Share<'_>| match self.minds_tracks {
            true => share.has_gaps(set),
            false => share.mask.is_some(),
        };
        let by_channel = (self.is_graded && depth > 1) || shares.any(is_uneven);
        let mut mix = self.mix;
        for pass in 0..depth.max(usize::from(mix == Mix::Replace)) {
            let mut layers = [SILENT; MAX_WIDTH];
            if depth == 1 && shares.all().len() == lanes {
                layers.iter_mut().zip(shares.all()).for_each(|(layer, own)| *layer = own.layer);
            } else {
                for (lane, layer) in layers[..lanes].iter_mut().enumerate() {
                    if let Some(own) = shares.of_lane(lane).get(pass) {
                        *layer = own.layer.with_weight(shares.weight(lane, pass, mix, |_| 1.0));
                    }
                }
            }
            let weight = |lane, slot, channel| {
                shares.weight(lane, pass, mix, |share| match self.minds_tracks {
                    true => weight_in(mask, slot) * share.reach(set, slot, channel),
                    false => weight_in(mask, slot) * weight_in(share.mask, slot),
                })
            };
            let overlay = Overlay { set, layers: &layers[..lanes], mask, mix };
            overlay.mix_into(by_channel.then_some(&weight), batch, scratch);
            if mix == Mix::Replace {
                mix = Mix::Blend;
            }
        }
    }
}
