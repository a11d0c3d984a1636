//! The stage that lays one clip over each character's pose.

use super::blending::Mix;
use super::job::Job;
use super::layer::{Layer, Reference};
use super::mask::Mask;
use super::mixer::{Mixer, Share, Shares};
use super::set::ClipSet;
use crate::Error;
use crate::rig::{Batch, Poses, Rig, Run, Scratch, take};

/// A [`Stage`](crate::Stage) that lays one layer over each instance's pose.
#[derive(Debug, Clone, Copy)]
#[must_use = "a stage does nothing until it is passed to `Poses::run`"]
pub struct Overlay<'a> {
    pub(super) set: &'a ClipSet,
    pub(super) layers: &'a [Layer],
    pub(super) mask: Option<&'a Mask>,
    pub(super) mix: Mix,
}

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
}

impl Run for Overlay<'_> {
    fn check(&self, poses: &Poses) -> Result<(), Error> {
        Error::check_length("layers", poses.len(), self.layers.len())?;
        poses.rig().check_nodes(&self.set.columns.all.nodes)?;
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
        let mut shares = Shares::new();
        for (lane, layer) in take(&mut self.layers, batch.len).iter().enumerate() {
            let layer = layer.with_weight(layer.weight.clamp(0.0, 1.0));
            shares.push(lane, Share { layer, mask: None });
        }
        // A missing track holds at rest, which differs from another clip's first pose.
        let minds_tracks = matches!(self.mix, Mix::Add(Reference::Clip(_)));
        Job::new(self.set, &shares, self.mix, self.mask, minds_tracks).run(batch, scratch);
    }

    fn cost(&self, _: &Rig) -> usize {
        100 + self.set.columns.groups.len() * 60
    }

    fn scratch_lanes(&self) -> usize {
        Mixer::scratch_lanes(self.set)
    }
}
