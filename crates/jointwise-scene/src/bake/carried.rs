//! Recording what clips animate besides transforms, and writing its channels.

use jointwise::NodeId;
use jointwise::clip::Interpolation;
use jointwise_assets::{AnimationRef, GltfBuilder, Keys, Placement, Playing, TimesRef};

use super::budget::Budget;
use crate::player::Player;
use crate::problem::Result;

/// Of one copy of a model.
pub struct CarriedTrace {
    pub crowd: usize,
    pub copy: usize,
    /// Each mesh that is morphed, with its weights frame after frame.
    meshes: Vec<(NodeId, Interpolation, Vec<f32>)>,
    /// By frame, if its clips have visibility or other pointers.
    playing: Option<Vec<Vec<Playing>>>,
}

impl CarriedTrace {
    /// One for each copy that has anything to record over `frames`, in order.
    pub fn all(player: &Player, frames: usize, budget: &mut Budget) -> Result<Vec<Self>> {
        let numbers = usize::try_from(player.carried_numbers(frames)).unwrap_or(usize::MAX);
        budget.spend(numbers.saturating_mul(4))?;
        let mut traces = Vec::new();
        for (crowd, of) in player.scene.crowds().iter().enumerate() {
            let (Some(morphs), pointers) =
                (player.clips.morphs(crowd), player.pointer_numbers(crowd))
            else {
                continue;
            };
            if morphs.animated.is_empty() && pointers == 0 {
                continue;
            }
            let room = |node| Vec::with_capacity(frames * morphs.set.range(node).len());
            traces.extend((0..of.poses().len()).map(|copy| Self {
                crowd,
                copy,
                meshes:
                    morphs.animated.iter().map(|(&node, &way)| (node, way, room(node))).collect(),
                playing: (pointers > 0).then(Vec::new),
            }));
        }
        Ok(traces)
    }

    pub fn sample(&mut self, player: &Player, budget: &mut Budget) -> Result<()> {
        let weights = player.morph_weights(self.crowd, self.copy);
        self.meshes.iter_mut().for_each(|(node, _, keys)| keys.extend(weights.of(*node)));
        if let Some(frames) = &mut self.playing {
            let mut playing = player.playing(self.crowd, self.copy);
            playing.shrink_to_fit();
            budget.spend(size_of_val(&playing) + size_of_val(&playing[..]))?;
            frames.push(playing);
        }
        Ok(())
    }

    /// `times` are those of the frames.
    pub fn write(
        self,
        gltf: &mut GltfBuilder,
        animation: AnimationRef,
        placement: &Placement,
        times: TimesRef,
    ) -> Result<()> {
        for (node, way, keys) in self.meshes {
            gltf.add_channel(animation, placement.node(node), times, way, Keys::Weights(keys))?;
        }
        if let Some(mut frames) = self.playing {
            let playing = |frame: usize| std::mem::take(&mut frames[frame]);
            gltf.carry_channels(animation, placement, times, playing)?;
        }
        Ok(())
    }
}
