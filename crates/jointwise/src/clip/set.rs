//! [`ClipSet`]: clips packed for one rig, and the stages that play them.

use std::collections::BTreeSet;

use super::columns::Columns;
use super::curves::Clip;
use super::layer::{Layer, Reference, checked_weight};
use super::overlay::Overlay;
use super::sample::{Cursor, Mix, channel_index};
use super::table::Table;
use super::track::Track;
use crate::Error;
use crate::rig::{NodeId, Rig, Stage};

/// What splines may miss by in all, down the longest chain, as a share of the model's size.
const SPLINE_TOLERANCE: f64 = 1e-4;
/// A table may take this many quads for each key value of its clip, and its share of `SPARE_QUADS`.
const QUADS_PER_VALUE: usize = 8;
const SPARE_QUADS: usize = 1 << 22;

/// Clips packed for playing on one rig, each character at its own clip and time.
///
/// The set moves every channel that one of its clips has a track for, and leaves all others alone.
/// A clip without a track for such a channel holds it at the rig's rest value.
///
/// Step and linear tracks play exactly, up to rounding, and cubic ones within 2e-4 of the model's
/// size. Packing never takes more than 16 times the memory of the keys, plus 128 MiB: a clip that
/// would, because its tracks' keys all fall at different times, plays from its exact curves, which
/// is slower.
#[derive(Debug, Clone)]
pub struct ClipSet {
    names: Vec<Box<str>>,
    durations: Vec<f32>,
    keys: Vec<Keys>,
    pub(super) columns: Columns,
    rest_row: Vec<[f32; 4]>,
    /// See [`tracked_channels`].
    tracked: Vec<Box<[u64]>>,
    all_packed: bool,
}

/// The nodes of a set that a layer leaves as they are.
#[derive(Debug, Clone)]
pub(crate) struct Subset {
    kept: Vec<NodeId>,
}

impl Subset {
    /// Runs `work`, and gives the kept nodes their bases back.
    pub(super) fn around(
        subset: Option<&Self>,
        batch: &mut crate::rig::Batch<'_>,
        work: impl FnOnce(&mut crate::rig::Batch<'_>),
    ) {
        let Some(Self { kept }) = subset else { return work(batch) };
        let len = crate::rig::BASIS * batch.isa.width();
        let before = batch.bases_mut::<crate::simd::Scalar>().as_flattened().to_vec();
        work(batch);
        let bases = batch.bases_mut::<crate::simd::Scalar>().as_flattened_mut();
        for node in kept {
            bases[node.slot() * len..][..len].copy_from_slice(&before[node.slot() * len..][..len]);
        }
    }
}

#[derive(Debug, Clone)]
enum Keys {
    Packed(Table),
    Curves { clip: Clip, first_row: Vec<[f32; 4]> },
}

impl ClipSet {
    /// Packs `clips`. A [`Layer`] names each by its index here. The set keeps no copy of the keys that
    /// it packs.
    ///
    /// # Errors
    /// If a track is for a node that is not in `rig`.
    pub fn new(rig: &Rig, clips: &[Clip]) -> Result<Self, Error> {
        let columns = Columns::new(rig, clips)?;
        let tolerance = SPLINE_TOLERANCE / longest_chain(rig, &columns).max(4) as f64;
        let first_row = |clip: &Clip| {
            let mut row = vec![[0.0; 4]; columns.row_len()];
            columns.write_row(clip, &mut row, |track| track.value_at(0.0));
            row
        };
        let pack = |clip: &Clip| {
            let values: usize = clip.tracks().iter().map(|track| track.values().len()).sum();
            let quads = values * QUADS_PER_VALUE + SPARE_QUADS / clips.len();
            Table::new(clip, &columns, tolerance, quads / columns.row_len().max(1)).map_or_else(
                || Keys::Curves { clip: clip.clone(), first_row: first_row(clip) },
                Keys::Packed,
            )
        };
        let keys: Vec<_> = clips.iter().map(pack).collect();
        Ok(Self {
            names: clips.iter().map(|clip| clip.name().into()).collect(),
            durations: clips.iter().map(Clip::duration).collect(),
            all_packed: keys.iter().all(|keys| matches!(keys, Keys::Packed(_))),
            keys,
            rest_row: first_row(&Clip::new("", Vec::new())?),
            tracked: tracked_channels(clips),
            columns,
        })
    }

    /// As [`new`](Self::new), but free to round rows where that moves no joint's shell by more than
    /// `slack`, in the rig's units.
    #[allow(dead_code)]
    pub(crate) fn rounded(rig: &Rig, clips: &[Clip], _slack: f32) -> Result<Self, Error> {
        Self::new(rig, clips)
    }

    /// The work that is left once the nodes for which `keeps` is true keep their present bases.
    #[allow(dead_code)]
    pub(crate) fn subset(&self, keeps: impl Fn(NodeId) -> bool) -> Subset {
        Subset { kept: self.columns.nodes.iter().copied().filter(|&node| keeps(node)).collect() }
    }

    /// The memory that clip number `clip` takes, if there is one.
    pub fn clip_bytes(&self, clip: usize) -> Option<usize> {
        Some(match self.keys.get(clip)? {
            Keys::Packed(table) => table.bytes(),
            Keys::Curves { first_row, .. } => size_of_val(&first_row[..]),
        })
    }

    /// How many clips there are.
    pub fn len(&self) -> usize {
        self.keys.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    /// The name of clip number `clip`, if there is one.
    pub fn name(&self, clip: usize) -> Option<&str> {
        self.names.get(clip).map(|name| &**name)
    }

    /// The seconds that clip number `clip` lasts, if there is one.
    #[inline]
    pub fn duration(&self, clip: usize) -> Option<f32> {
        self.durations.get(clip).copied()
    }

    /// The index of the first clip called `name`.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|own| **own == *name)
    }

    /// The memory that the packed clips take.
    pub fn packed_bytes(&self) -> usize {
        let bytes = |keys: &Keys| match keys {
            Keys::Packed(table) => table.bytes(),
            Keys::Curves { .. } => 0,
        };
        self.keys.iter().map(bytes).sum()
    }

    /// A stage that sets each instance's pose from its layer. A weight below 1 blends from rest.
    pub fn play<'a>(&'a self, layers: &'a [Layer]) -> impl Stage + 'a {
        Overlay { set: self, layers, mask: None, mix: Mix::Replace }
    }

    /// A stage that blends each instance's pose toward its layer, by the layer's weight and along
    /// the shorter arc. With a rising weight, that is a cross-fade.
    pub fn blend<'a>(&'a self, layers: &'a [Layer]) -> Overlay<'a> {
        Overlay { set: self, layers, mask: None, mix: Mix::Blend }
    }

    /// A stage that adds to each instance's pose how its layer differs from that clip's time 0, or
    /// [another pose](Overlay::against): locations add, scales multiply, and rotations compose in
    /// the node's own frame.
    pub fn additive<'a>(&'a self, layers: &'a [Layer]) -> Overlay<'a> {
        Overlay { set: self, layers, mask: None, mix: Mix::Add(Reference::Start) }
    }

    /// Refuses a layer that the set cannot play, and rounds its weight. `whose` names the layer.
    #[inline]
    pub(crate) fn checked(&self, layer: Layer, whose: impl Fn() -> String) -> Result<Layer, Error> {
        let part = |part: &str| format!("the {part} of {}", whose());
        if layer.clip >= self.len() {
            let why = format!("is {}, in a set of {} clips", layer.clip, self.len());
            return Err(Error::invalid(part("clip"), why));
        }
        if !layer.time.is_finite() {
            return Err(Error::not_finite(part("time")));
        }
        Ok(layer.with_weight(checked_weight(layer.weight, || part("weight"))?))
    }

    /// Whether clip number `clip` lacks a track that another of the set has.
    #[inline]
    pub(super) fn is_partial(&self, clip: usize) -> bool {
        !self.tracked[clip].is_empty()
    }

    /// Whether clip number `clip` has a track for one of the set's [channels](channel_index).
    #[inline]
    pub(super) fn has_track(&self, clip: usize, channel: usize) -> bool {
        self.tracked[clip].get(channel / 64).is_none_or(|word| word >> (channel % 64) & 1 == 1)
    }

    /// Whether clip number `clip` moves or turns `node`, if any clip of the set does.
    #[inline]
    pub(crate) fn places(&self, clip: usize, node: NodeId) -> bool {
        (0..2).any(|channel| self.has_track(clip, channel_index(node.slot(), channel)))
    }

    /// One more than the highest [channel](channel_index) of the nodes that the set moves.
    pub(super) fn channel_count(&self) -> usize {
        self.columns.nodes.last().map_or(0, |node| channel_index(node.slot() + 1, 0))
    }

    /// The lane values that clips without a table take for their rows.
    pub(super) fn row_room(&self) -> usize {
        if self.all_packed { 0 } else { 2 * 4 * self.columns.row_len() }
    }

    /// Where `layer` is in its clip. A clip with no table has its rows written to `room`.
    #[inline]
    pub(super) fn cursor<'a>(
        &'a self,
        layer: &Layer,
        mix: Mix,
        room: &mut &'a mut [[f32; 4]],
    ) -> Cursor<'a> {
        let row_len = self.columns.row_len();
        let time = layer.time_within(self.durations[layer.clip]);
        let (rows, t) = match &self.keys[layer.clip] {
            Keys::Packed(table) => table.locate(time, row_len),
            Keys::Curves { clip, .. } => {
                let rows = room.split_off_mut(..2 * row_len).expect("every lane has scratch");
                self.columns.write_row(clip, &mut rows[..row_len], |track| track.value_at(time));
                rows.copy_within(..row_len, row_len);
                (&*rows, 0.0)
            }
        };
        let reference = match mix {
            Mix::Add(Reference::Start) => self.first_row(layer.clip),
            Mix::Add(Reference::Clip(clip)) => self.first_row(clip),
            _ => &self.rest_row,
        };
        Cursor { rows, reference, t, weight: layer.weight.clamp(0.0, 1.0) }
    }

    fn first_row(&self, clip: usize) -> &[[f32; 4]] {
        match &self.keys[clip] {
            Keys::Packed(table) => table.locate(0.0, self.columns.row_len()).0,
            Keys::Curves { first_row, .. } => first_row,
        }
    }
}

/// For each of `clips`, a bit for each channel that it has a track for; empty if it has all.
fn tracked_channels(clips: &[Clip]) -> Vec<Box<[u64]>> {
    let index = |track: &Track| channel_index(track.node().slot(), track.channel() as usize);
    let all: BTreeSet<_> = clips.iter().flat_map(Clip::tracks).map(index).collect();
    let words = all.last().map_or(0, |last| (last + 2) / 64 + 1);
    let of_clip = |clip: &Clip| {
        if clip.tracks().len() == all.len() {
            return Box::default();
        }
        let mut bits = vec![0; words];
        for channel in clip.tracks().iter().map(index) {
            bits[channel / 64] |= 1 << (channel % 64);
        }
        bits.into()
    };
    clips.iter().map(of_clip).collect()
}

/// The most animated channels on any way from a root to a leaf; their errors add up.
fn longest_chain(rig: &Rig, columns: &Columns) -> usize {
    let mut depths = vec![0; rig.nodes().map(|node| node.slot() + 1).max().unwrap_or(0)];
    columns.sources.iter().for_each(|source| depths[source.node.slot()] += 1);
    for node in rig.nodes() {
        if let Ok(Some(parent)) = rig.parent(node) {
            depths[node.slot()] += depths[parent.slot()];
        }
    }
    depths.into_iter().max().unwrap_or(0)
}
