//! The layout of a pose that all clips of a set share: a column for each channel that is not the
//! same at all times in all of them, in groups that fill a vector.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use glam::{DVec4, Vec4};

use super::curves::Clip;
use super::leverage::Leverage;
use super::track::{Channel, Track};
use crate::Error;
use crate::rig::{NodeId, Rig, Stamp};
use crate::simd::{Buffer, ROW_WIDTH};

/// The columns in a group.
pub(super) const GROUP: usize = ROW_WIDTH;
/// One group's values, by component and then column, and one more number for each column.
pub(super) type Tile = [[f32; GROUP]; 5];
/// The place of that number in a tile.
pub(super) const EXTRA: usize = 4;
pub(super) const TILE_FLOATS: usize = size_of::<Tile>() / size_of::<f32>();

/// Values that differ by less, relative to their size, differ by an exporter's rounding.
const ROUNDING: f64 = 4e-7;

#[derive(Debug, Clone)]
pub(super) struct Columns {
    pub groups: Box<[Group]>,
    /// The rest pose, as a tile for each group.
    pub rest: Buffer,
    pub all: Subset,
}

/// Columns of one channel.
#[derive(Debug, Clone)]
pub(super) struct Group {
    pub channel: Channel,
    pub len: u8,
    pub slots: [u32; GROUP],
}

/// A channel that is the same at all times in all clips.
#[derive(Debug, Clone, Copy)]
pub(super) struct Still {
    pub slot: u32,
    pub channel: Channel,
    pub value: [f32; 4],
}

/// The part of a set that is played. The other nodes keep their bases.
#[derive(Debug, Clone)]
pub(crate) struct Subset {
    /// Sorted.
    pub(super) nodes: Box<[NodeId]>,
    /// For each group, a bit for each column.
    pub(super) columns: Box<[u8]>,
    pub(super) still_rotations: Box<[Still]>,
    /// Locations and scales, by slot.
    pub(super) still_vectors: Box<[Still]>,
    /// Marks a block in which those stand.
    pub(super) stamp: Stamp,
}

impl Subset {
    fn new(nodes: Box<[NodeId]>, columns: Box<[u8]>, stills: impl Iterator<Item = Still>) -> Self {
        let (rotations, vectors): (Vec<_>, Vec<_>) =
            stills.partition(|it| it.channel == Channel::Rotation);
        let (still_rotations, still_vectors) = (rotations.into(), vectors.into());
        Self { nodes, columns, still_rotations, still_vectors, stamp: Stamp::new() }
    }
}

/// Where each column is, as `GROUP` times its group plus its place there. Only packing needs it.
pub(super) type Places = BTreeMap<(NodeId, Channel), usize>;

/// A channel of one node, over all clips.
struct Source {
    node: NodeId,
    channel: Channel,
    rest: Vec4,
    first: DVec4,
    /// How far any component gets from `first`.
    spread: DVec4,
    /// The clips in which it moves.
    moves_in: Vec<usize>,
}

impl Columns {
    /// With `noise`, channels also count as still if that moves no joint by more than its distance.
    pub(super) fn new(
        rig: &Rig,
        clips: &[Clip],
        noise: Option<(&Leverage, f64)>,
    ) -> Result<(Self, Places), Error> {
        let sources = sources(rig, clips)?;
        let mut nodes = Vec::from_iter(sources.iter().map(|source| source.node));
        nodes.dedup();
        let is_noise = noise.map(|(leverage, distance)| {
            let changes = sources.iter().map(|it| (it.node, it.channel, it.spread.length()));
            leverage.negligible(&Vec::from_iter(changes), distance)
        });
        let (mut moving, mut stills) = (Vec::new(), Vec::new());
        for (index, source @ &Source { channel, first, .. }) in sources.iter().enumerate() {
            if is_noise.as_ref().is_some_and(|it| it[index])
                || is_rounding(channel, first, source.spread)
            {
                let slot = source.node.slot() as u32;
                stills.push(Still { slot, channel, value: first.as_vec4().into() });
            } else {
                moving.push(source);
            }
        }
        sort_by_company(&mut moving, clips.len());
        let grouped =
            moving.chunk_by(|a, b| a.channel == b.channel).flat_map(|it| it.chunks(GROUP));
        let grouped = Vec::from_iter(grouped);
        let (mut rest, mut places) = (Buffer::zeroed(grouped.len() * TILE_FLOATS), Places::new());
        let mut groups = Vec::new();
        for (index, sources) in grouped.iter().enumerate() {
            let mut slots = [0; GROUP];
            for (column, slot) in slots.iter_mut().enumerate() {
                // Spare columns repeat the last, so that they hold a valid value.
                let source = sources[column.min(sources.len() - 1)];
                *slot = source.node.slot() as u32;
                set_column(tiles_mut(&mut rest), index * GROUP + column, source.rest);
                places.entry((source.node, source.channel)).or_insert(index * GROUP + column);
            }
            groups.push(Group { channel: sources[0].channel, len: sources.len() as u8, slots });
        }
        let columns = groups.iter().map(|group| u8::MAX >> (GROUP as u8 - group.len)).collect();
        let columns = Self {
            groups: groups.into(),
            rest,
            all: Subset::new(nodes.into(), columns, stills.into_iter()),
        };
        Ok((columns, places))
    }

    pub(super) fn subset(&self, keeps: impl Fn(NodeId) -> bool) -> Subset {
        let nodes = Box::from_iter(self.all.nodes.iter().copied().filter(|&node| !keeps(node)));
        let plays =
            |slot: u32| nodes.binary_search_by_key(&(slot as usize), |it| it.slot()).is_ok();
        let bits = |group: &Group| {
            let slots = group.slots[..group.len.into()].iter().enumerate();
            slots.map(|(column, &slot)| u8::from(plays(slot)) << column).sum()
        };
        let stills = self.all.still_rotations.iter().chain(&self.all.still_vectors);
        let stills = stills.copied().filter(|still| plays(still.slot));
        Subset::new(nodes.clone(), self.groups.iter().map(bits).collect(), stills)
    }

    /// Whether `subset` leaves out `node`, which the set moves.
    pub(super) fn is_kept(&self, subset: &Subset, node: NodeId) -> bool {
        subset.nodes.binary_search(&node).is_err() && self.all.nodes.binary_search(&node).is_ok()
    }

    pub(super) fn bytes(&self) -> usize {
        let Subset { nodes, columns, still_rotations, still_vectors, .. } = &self.all;
        let stills = size_of_val(&**still_rotations) + size_of_val(&**still_vectors);
        let all = size_of_val(&**nodes) + size_of_val(&**columns) + stills;
        size_of_val(&*self.groups) + self.rest.bytes() + all
    }
}

#[inline(always)]
pub(super) fn tiles(floats: &[f32]) -> &[Tile] {
    floats.as_chunks().0.as_chunks().0
}

#[inline(always)]
pub(super) fn tiles_mut(floats: &mut [f32]) -> &mut [Tile] {
    floats.as_chunks_mut().0.as_chunks_mut().0
}

/// Sets the column at one of the [`Places`].
pub(super) fn set_column(tiles: &mut [Tile], place: usize, value: Vec4) {
    for (component, value) in tiles[place / GROUP].iter_mut().zip(value.to_array()) {
        component[place % GROUP] = value;
    }
}

/// Whether `track` changes by more than rounding.
pub(super) fn moves(track: &Track) -> bool {
    let first = track.value_at(0.0);
    !is_rounding(track.channel(), first, spread(track, first))
}

/// Brings columns together that move in the same clips, so that a clip leaves out whole groups. A
/// clip in which few move has the most to gain, so it counts the most.
fn sort_by_company(sources: &mut [&Source], clips: usize) {
    let mut counts = vec![0_u64; clips];
    sources.iter().flat_map(|it| &it.moves_in).for_each(|&clip| counts[clip] += 1);
    let worth = |&clip: &usize| (1_u128 << 90) / u128::from(counts[clip]).pow(3);
    sources.sort_by_cached_key(|&it| {
        (it.channel, Reverse(it.moves_in.iter().map(worth).sum::<u128>()))
    });
}

/// By node and channel.
fn sources(rig: &Rig, clips: &[Clip]) -> Result<Vec<Source>, Error> {
    let mut channels = BTreeMap::<_, Vec<_>>::new();
    for (index, clip) in clips.iter().enumerate() {
        for track in clip.tracks() {
            channels.entry((track.node(), track.channel())).or_default().push((index, track));
        }
    }
    let source = |((node, channel), tracks): ((NodeId, Channel), Vec<(usize, &Track)>)| {
        let rest = channel.of(&rig.rest(node)?);
        let first =
            if tracks.len() < clips.len() { rest.into() } else { tracks[0].1.value_at(0.0) };
        let spread = tracks.iter().fold(DVec4::ZERO, |most, it| most.max(spread(it.1, first)));
        let moves_in = tracks.iter().filter(|it| moves(it.1)).map(|it| it.0).collect();
        Ok(Source { node, channel, rest, first, spread, moves_in })
    };
    channels.into_iter().map(source).collect()
}

/// How far each component of `track` gets from `value`. A rotation's sign counts: a spline between a
/// key and its negative does not stand still.
fn spread(track: &Track, value: DVec4) -> DVec4 {
    let unit = |point: DVec4| match track.channel() {
        Channel::Rotation => point.normalize_or_zero(),
        _ => point,
    };
    let value = unit(value);
    track.control_points().fold(DVec4::ZERO, |most, point| most.max((unit(point) - value).abs()))
}

fn is_rounding(channel: Channel, value: DVec4, spread: DVec4) -> bool {
    let size = match channel {
        Channel::Location => DVec4::splat(value.length()),
        Channel::Rotation => DVec4::splat(0.25),
        Channel::Scale => value.abs(),
    };
    spread.cmple(size * ROUNDING).all()
}
