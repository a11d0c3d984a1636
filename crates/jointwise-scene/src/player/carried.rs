//! What clips animate besides transforms: morph weights, visibility, and other glTF pointers.

use jointwise::NodeId;
use jointwise_assets::Playing;

use super::Player;
use super::characters::clips_of_states;
use crate::graph::Node;

/// The morph weights of the meshes of one copy.
pub struct MorphWeights<'a> {
    player: &'a Player,
    crowd: usize,
    /// In the order of the crowd's morph set. Empty if no clip has any.
    all: Vec<f32>,
}

impl MorphWeights<'_> {
    /// Empty for a node without morph targets.
    pub fn of(&self, id: NodeId) -> Vec<f32> {
        match self.player.clips.morphs(self.crowd).filter(|_| !self.all.is_empty()) {
            Some(morphs) => self.all[morphs.set.range(id)].to_vec(),
            None => {
                let model = self.player.scene.crowds()[self.crowd].model.as_ref();
                model.map_or(Vec::new(), |model| model.morph_weights(id, &[]))
            }
        }
    }
}

impl Player {
    /// As the copy stands now.
    pub fn morph_weights(&self, crowd: usize, copy: usize) -> MorphWeights<'_> {
        let morphs = self.clips.morphs(crowd).filter(|morphs| !morphs.animated.is_empty());
        let all = morphs.zip(self.clips.strips(crowd)).map(|(morphs, strips)| {
            let character = self.characters.shown(crowd, copy);
            morphs.at(strips, copy, self.time, character.map(|it| it.morph_weights()))
        });
        MorphWeights { player: self, crowd, all: all.unwrap_or_default() }
    }

    /// What a copy now plays of its model's own clips, for visibility and the other pointers.
    pub fn playing(&self, crowd: usize, copy: usize) -> Vec<Playing> {
        let mut playing = Vec::new();
        if let Some(character) = self.characters.shown(crowd, copy) {
            let strips = self.clips.strips(crowd).expect("a character has a stack");
            if strips.share_under(0, copy, None, self.time) > 0.0 {
                playing = character.playing_in_model();
            }
        }
        playing.extend(self.clips.playing(crowd, copy, self.time));
        playing
    }

    /// Whether `node` itself is visible now. One that is not hides all under it.
    pub fn is_visible(&self, node: Node) -> bool {
        let crowd = &self.scene.crowds()[node.crowd];
        let model = crowd.model.as_ref().filter(|_| crowd.hiding.contains(&node.id));
        model.is_none_or(|model| model.is_visible(node.id, &self.playing(node.crowd, node.copy)))
    }

    /// How many numbers a copy's clips animate besides transforms and morph weights.
    pub fn pointer_numbers(&self, crowd: usize) -> usize {
        let of = &self.scene.crowds()[crowd];
        let of_states = of.character.iter().flat_map(|loaded| clips_of_states(loaded));
        let clips = self.clips.own_clips(crowd).chain(of_states);
        of.model.as_ref().map_or(0, |model| model.carried_numbers(clips))
    }

    /// Those and the morph weights, of all copies, over `frames`.
    pub fn carried_numbers(&self, frames: usize) -> u64 {
        let of_crowd = |crowd: usize| {
            let weights = self.clips.morphs(crowd).map_or(0, |morphs| morphs.animated_count());
            let each = (weights + self.pointer_numbers(crowd)) as u64;
            (each * self.scene.crowds()[crowd].poses().len() as u64).saturating_mul(frames as u64)
        };
        (0..self.scene.crowds().len()).map(of_crowd).fold(0, u64::saturating_add)
    }
}
