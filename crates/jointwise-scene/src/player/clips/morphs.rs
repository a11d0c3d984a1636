//! The morph weights of a crowd's meshes, which follow its strips as its joints do.

use std::collections::BTreeMap;

use jointwise::clip::{Interpolation, MorphSet};
use jointwise::{Clip, NodeId};

use super::strips::Strips;
use crate::graph::Crowd;
use crate::problem::Result;

pub struct Morphs {
    /// Its weights are in the order of a character's own.
    pub set: MorphSet,
    /// The meshes that some clip has keys for, and how a bake goes from frame to frame.
    pub animated: BTreeMap<NodeId, Interpolation>,
}

impl Morphs {
    /// `clips` are those of `strips`, and `of_states` those that a character plays under them.
    pub fn new(
        crowd: &Crowd,
        strips: &Strips,
        clips: &[Clip],
        of_states: &[&Clip],
    ) -> Result<Self> {
        let set = match (&crowd.character, &crowd.model) {
            (Some(loaded), _) => MorphSet::new(&loaded.description.morphs, clips)
                .carried_by(&loaded.description.morph_joints),
            // Only a mask needs the joints, and finding them decodes the meshes.
            (None, Some(model)) if needs_joints(strips, clips) => {
                MorphSet::new(&model.morphs(), clips).carried_by(&model.morph_joints()?)
            }
            (None, Some(model)) => MorphSet::new(&model.morphs(), clips),
            (None, None) => MorphSet::default(),
        };
        let mut animated = BTreeMap::new();
        let tracks = clips.iter().chain(of_states.iter().copied()).flat_map(Clip::morphs);
        for track in tracks.filter(|track| !set.range(track.node).is_empty()) {
            let way = animated.entry(track.node).or_insert(Interpolation::Step);
            if track.curve.interpolation() != Interpolation::Step {
                *way = Interpolation::Linear;
            }
        }
        Ok(Self { set, animated })
    }

    /// The weights of all meshes of `copy`, over those of its character if it is one.
    pub fn at(&self, strips: &Strips, copy: usize, time: f64, under: Option<&[f32]>) -> Vec<f32> {
        let mut weights = under.unwrap_or(self.set.rest()).to_vec();
        for strip in strips.showing_in(copy, time) {
            let (layer, mask) = (strip.layer_at(copy, time), strip.mask.as_ref().map(|it| &*it.1));
            match strip.additive {
                Some(reference) => self.set.add(layer, reference, mask, &mut weights),
                None => self.set.blend(layer, mask, &mut weights),
            }
        }
        // Sums of huge keys must not reach a file as infinities.
        weights.iter_mut().for_each(|weight| *weight = weight.clamp(f32::MIN, f32::MAX));
        weights
    }

    /// How many weights of one copy can change.
    pub fn animated_count(&self) -> usize {
        self.animated.keys().map(|&node| self.set.range(node).len()).sum()
    }
}

fn needs_joints(strips: &Strips, clips: &[Clip]) -> bool {
    strips.all.iter().any(|strip| strip.mask.is_some())
        && clips.iter().any(|clip| !clip.morphs().is_empty())
}
