//! [`ClipSet`]: clips packed for one rig, and the stages that play them.

use std::collections::BTreeSet;

use super::blending::Mix;
use super::columns::{Columns, GROUP, Places, Subset, moves};
use super::curves::Clip;
use super::layer::{Layer, Reference, checked_weight};
use super::leverage::Leverage;
use super::overlay::Overlay;
use super::row_times::row_times;
use super::table::Table;
use super::track::Track;
use crate::Error;
use crate::rig::{NodeId, Rig, Stage};

/// What splines may miss by in all, down the longest chain, as a share of the model's size.
const SPLINE_TOLERANCE: f64 = 1e-4;
/// A table may take this many quads for each key value of its clip, and its share of `SPARE_QUADS`.
const QUADS_PER_VALUE: usize = 8;
const SPARE_QUADS: usize = 1 << 22;
/// The share of the slack that goes to channels which only tremble, and are held still.
const NOISE_SHARE: f64 = 0.25;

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
    pub(super) clips: Box<[PackedClip]>,
    pub(super) columns: Columns,
    /// Whether no clip plays from its curves.
    pub(super) has_only_rows: bool,
}

#[derive(Debug, Clone)]
pub(super) struct PackedClip {
    pub duration: f32,
    pub keys: Keys,
    /// See [`tracked_channels`].
    tracked: Box<[u64]>,
    name: Box<str>,
}

#[derive(Debug, Clone)]
pub(super) enum Keys {
    Rows(Table),
    /// Each with its column's place.
    Curves(Box<[(usize, Track)]>),
}

impl ClipSet {
    /// Packs `clips`. A [`Layer`] names each by its index here. The set keeps no copy of the keys that
    /// it packs.
    ///
    /// # Errors
    /// If a track is for a node that is not in `rig`.
    pub fn new(rig: &Rig, clips: &[Clip]) -> Result<Self, Error> {
        Self::pack(rig, clips, None)
    }

    /// As [`new`](Self::new), but with rows of 16-bit numbers in each clip where that moves no joint's
    /// shell by more than about `slack`, in the rig's units.
    pub(crate) fn rounded(rig: &Rig, clips: &[Clip], slack: f32) -> Result<Self, Error> {
        let leverage = (slack > 0.0).then(|| Leverage::new(rig, clips)).transpose()?;
        Self::pack(rig, clips, leverage.as_ref().map(|it| (it, f64::from(slack))))
    }

    fn pack(rig: &Rig, clips: &[Clip], slack: Option<(&Leverage, f64)>) -> Result<Self, Error> {
        let part = |share: f64| slack.map(|(leverage, slack)| (leverage, slack * share));
        let (columns, places) = Columns::new(rig, clips, part(NOISE_SHARE))?;
        let tolerance = SPLINE_TOLERANCE / longest_chain(rig, &places).max(4) as f64;
        let keys = |clip: &Clip| {
            let placed =
                |track| Some((*places.get(&(Track::node(track), track.channel()))?, track));
            let tracks = clip.tracks().iter().filter_map(placed);
            let (mut moving, still): (Vec<_>, Vec<_>) = tracks.clone().partition(|it| moves(it.1));
            moving.sort_by_key(|it| it.0);
            let groups = moving.chunk_by(|a, b| a.0 / GROUP == b.0 / GROUP);
            let row_quads: usize = groups.map(|it| it[it.len() - 1].0 - it[0].0 + 1).sum();
            let values: usize = clip.tracks().iter().map(|track| track.values().len()).sum();
            let most_rows =
                (values * QUADS_PER_VALUE + SPARE_QUADS / clips.len()) / row_quads.max(1);
            let curves = Vec::from_iter(moving.iter().map(|it| it.1));
            match row_times(&curves, clip.duration(), tolerance, most_rows) {
                Some(times) => {
                    let slack = part(1.0 - NOISE_SHARE);
                    Keys::Rows(Table::new(&columns, [&still, &moving], times, slack))
                }
                None => Keys::Curves(tracks.map(|(place, track)| (place, track.clone())).collect()),
            }
        };
        let pack = |(clip, tracked): (&Clip, _)| PackedClip {
            duration: clip.duration(),
            keys: keys(clip),
            tracked,
            name: clip.name().into(),
        };
        let clips = Box::from_iter(clips.iter().zip(tracked_channels(clips)).map(pack));
        let has_only_rows = clips.iter().all(|clip| matches!(clip.keys, Keys::Rows(_)));
        Ok(Self { clips, columns, has_only_rows })
    }

    /// The work that is left once the nodes for which `keeps` is true keep their present bases.
    pub(crate) fn subset(&self, keeps: impl Fn(NodeId) -> bool) -> Subset {
        self.columns.subset(keeps)
    }

    /// How many clips there are.
    pub fn len(&self) -> usize {
        self.clips.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.clips.is_empty()
    }

    /// The name of clip number `clip`, if there is one.
    pub fn name(&self, clip: usize) -> Option<&str> {
        self.clips.get(clip).map(|clip| &*clip.name)
    }

    /// The seconds that clip number `clip` lasts, if there is one.
    #[inline]
    pub fn duration(&self, clip: usize) -> Option<f32> {
        self.clips.get(clip).map(|clip| clip.duration)
    }

    /// The index of the first clip called `name`.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.clips.iter().position(|clip| *clip.name == *name)
    }

    /// All the memory that clip number `clip` takes in the set, if there is one.
    pub fn clip_bytes(&self, clip: usize) -> Option<usize> {
        let PackedClip { keys, tracked, name, .. } = self.clips.get(clip)?;
        // Each of a track's two arrays starts with two reference counts.
        let curve = |(_, it): &(usize, Track)| {
            size_of_val(it.times()) + size_of_val(it.values()) + 4 * size_of::<usize>()
        };
        let keys = match keys {
            Keys::Rows(table) => table.bytes(),
            Keys::Curves(tracks) => {
                size_of_val(&**tracks) + tracks.iter().map(curve).sum::<usize>()
            }
        };
        Some(size_of::<PackedClip>() + keys + size_of_val(&**tracked) + name.len())
    }

    /// All the memory that the set holds: its clips, and the little that they share.
    pub fn packed_bytes(&self) -> usize {
        (0..self.len()).filter_map(|clip| self.clip_bytes(clip)).sum::<usize>()
            + self.columns.bytes()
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
        !self.clips[clip].tracked.is_empty()
    }

    /// Whether clip number `clip` has a track for one of the set's [channels](channel_index).
    #[inline]
    pub(super) fn has_track(&self, clip: usize, channel: usize) -> bool {
        self.clips[clip]
            .tracked
            .get(channel / 64)
            .is_none_or(|word| word >> (channel % 64) & 1 == 1)
    }

    /// Whether clip number `clip` moves or turns `node`, if any clip of the set does.
    #[inline]
    pub(crate) fn places(&self, clip: usize, node: NodeId) -> bool {
        (0..2).any(|channel| self.has_track(clip, channel_index(node.slot(), channel)))
    }
}

/// Numbers the location, rotation and scale of every slot.
#[inline(always)]
pub(super) fn channel_index(slot: usize, channel: usize) -> usize {
    3 * slot + channel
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
fn longest_chain(rig: &Rig, places: &Places) -> usize {
    let mut depths = vec![0; rig.nodes().map(|node| node.slot() + 1).max().unwrap_or(0)];
    places.keys().for_each(|(node, _)| depths[node.slot()] += 1);
    for node in rig.nodes() {
        if let Ok(Some(parent)) = rig.parent(node) {
            depths[node.slot()] += depths[parent.slot()];
        }
    }
    depths.into_iter().max().unwrap_or(0)
}
