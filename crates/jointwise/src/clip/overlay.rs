//! The stage that lays one clip over each character's pose.

use super::layer::{Layer, Reference};
use super::mask::Mask;
use super::sample::{Cursor, Mix, Sample, WriteRest, channel_index};
use super::set::ClipSet;
use crate::Error;
use crate::rig::{Batch, Poses, Rig, Run, Scratch, take};
use crate::simd::MAX_WIDTH;

/// A [`Stage`](crate::Stage) that lays one layer over each instance's pose.
#[derive(Debug, Clone, Copy)]
#[must_use = "a stage does nothing until it is passed to `Poses::run`"]
pub struct Overlay<'a> {
    pub(super) set: &'a ClipSet,
    pub(super) layers: &'a [Layer],
    pub(super) mask: Option<&'a Mask>,
    pub(super) mix: Mix,
}

/// A lane's weight for a slot and one of its three channels.
pub(super) type ChannelWeight<'a> = &'a dyn Fn(usize, usize, usize) -> f32;

impl<'a> Overlay<'a> {
    /// The same, with each node's weight multiplied by the mask's.
    pub fn masked(self, mask: &'a Mask) -> Self {
        Self { mask: Some(mask), ..self }
    }

    /// An additive stage that adds how its layer differs from `reference`. A channel that the
    /// layer's clip has no track for stays as it is.
    pub fn against(self, reference: Reference) -> Self {
        Self { mix: Mix::Add(reference), ..self }
    }

    /// Mixes `self.layers`, one for each lane, into `batch`. `by_channel` stands in for their
    /// weights and the mask's, wherever the mask is above 0.
    pub(super) fn mix_into(
        self,
        by_channel: Option<ChannelWeight<'_>>,
        batch: &mut Batch<'_>,
        Scratch(scratch): &mut Scratch,
    ) {
        let Self { set, layers, mask, mut mix } = self;
        let is_silent = layers.iter().all(|layer| layer.weight <= 0.0);
        if is_silent && mix != Mix::Replace {
            return;
        }
        let (columns, width) = (&set.columns, batch.isa.width());
        batch.mark_each_dirty(&columns.nodes);
        if is_silent {
            return batch.isa.run(WriteRest { columns, batch });
        }
        let is_whole = by_channel.is_none() && layers.iter().all(|layer| layer.weight >= 1.0);
        if mix == Mix::Replace && !is_whole {
            mix = Mix::FromRest;
        }
        let table_len = by_channel.map_or(0, |_| set.channel_count() * width);
        let (table, room) = scratch.split_at_mut(table_len);
        if let Some(weight) = by_channel {
            self.fill(table, width, weight);
        }
        let mut room = room.as_chunks_mut().0;
        let mut cursors = [Cursor::default(); MAX_WIDTH];
        for (cursor, layer) in cursors.iter_mut().zip(layers) {
            *cursor = set.cursor(layer, mix, &mut room);
        }
        let spare = cursors[0];
        cursors[layers.len()..width].fill(spare);
        batch.isa.run(Sample { columns, cursors: &cursors, mask, by_channel: table, mix, batch });
    }

    fn fill(&self, table: &mut [f32], width: usize, weight: ChannelWeight<'_>) {
        table.fill(0.0);
        let slots = self.set.columns.nodes.iter().map(|node| node.slot());
        for slot in slots.filter(|&slot| self.mask.is_none_or(|mask| mask.weight_at(slot) > 0.0)) {
            for channel in 0..3 {
                let lanes = &mut table[channel_index(slot, channel) * width..];
                for (lane, layer) in self.layers.iter().enumerate() {
                    if layer.weight > 0.0 {
                        lanes[lane] = weight(lane, slot, channel);
                    }
                }
            }
        }
    }

    /// A missing track holds at rest, which differs from another clip's first pose.
    fn minds_tracks(&self) -> bool {
        matches!(self.mix, Mix::Add(Reference::Clip(_)))
    }
}

impl Run for Overlay<'_> {
    fn check(&self, poses: &Poses) -> Result<(), Error> {
        Error::check_length("layers", poses.len(), self.layers.len())?;
        poses.rig().check_nodes(&self.set.columns.nodes)?;
        if let Mix::Add(Reference::Clip(clip)) = self.mix {
            self.set.checked(Layer::new(clip, 0.0), || "the reference".into())?;
        }
        for (instance, &layer) in self.layers.iter().enumerate() {
            self.set.checked(layer, || format!("the layer of instance {instance}"))?;
        }
        Ok(())
    }

    fn take_next(&mut self, instances: usize) -> Self {
        Self { layers: take(&mut self.layers, instances), ..*self }
    }

    fn run_next(&mut self, batch: &mut Batch<'_>, scratch: &mut Scratch) {
        let own @ Self { set, layers, mask, .. } = self.take_next(batch.len);
        let tracked = |lane: usize, slot, channel| {
            let has_track = set.has_track(layers[lane].clip, channel_index(slot, channel));
            let masked = mask.map_or(1.0, |mask| mask.weight_at(slot));
            layers[lane].weight.clamp(0.0, 1.0) * masked * f32::from(has_track)
        };
        let is_partial = own.minds_tracks() && layers.iter().any(|it| set.is_partial(it.clip));
        own.mix_into(is_partial.then_some(&tracked), batch, scratch);
    }

    fn cost(&self, _: &Rig) -> usize {
        100 + self.set.columns.row_len() * 10
    }

    fn scratch_lanes(&self) -> usize {
        self.set.row_room() + if self.minds_tracks() { self.set.channel_count() } else { 0 }
    }
}
