//! The clips that models play: a `[[model]]`'s own, with each `[[play]]` laid over it in the order
//! in which they start.

mod morphs;
mod packing;
mod read;
mod root_motion;
mod stack;
mod strip;
mod strips;

use std::sync::Arc;

use jointwise::{Layer, Poses};
use jointwise_assets::Playing;

pub use morphs::Morphs;
pub use read::Solo;
pub use strips::Strips;

use super::characters::Characters;
use super::edits::Edits;
use crate::graph::{Node, Nodes, SceneGraph};
use crate::problem::Result;
use stack::LayerStack;

#[derive(Clone)]
pub struct Clips {
    /// By crowd.
    stacks: Vec<Option<LayerStack>>,
    solo: Option<usize>,
    /// Kept for its memory.
    layers: Vec<Layer>,
}

impl Clips {
    /// When the last clip has played once.
    pub fn end(&self) -> f64 {
        let strips = self.stacks.iter().flatten().flat_map(|stack| &stack.strips.all);
        strips.map(|strip| strip.base.end()).fold(0.0, f64::max)
    }

    /// The nodes that may move. Exporters write tracks for all, though most stand still.
    pub fn nodes(&self) -> impl Iterator<Item = Nodes> {
        let stacks = self
            .stacks
            .iter()
            .enumerate()
            .filter_map(|(crowd, stack)| Some((crowd, stack.as_ref()?)));
        stacks.flat_map(|(crowd, stack)| {
            let is_alone =
                matches!(&stack.strips.all[..], [only] if only.covers(stack.strips.count, 0.0));
            let moving =
                stack.channels.iter().flatten().filter(move |it| !(is_alone && it.is_constant));
            moving.map(move |channel| Nodes {
                crowd,
                copies: 0..stack.strips.count,
                id: channel.node,
            })
        })
    }

    /// When each clip starts, its crowd, and its place among the model's own clips if it is one.
    pub fn starts(&self) -> impl Iterator<Item = (f64, usize, Option<usize>)> {
        let stacks = self
            .stacks
            .iter()
            .enumerate()
            .filter_map(|(crowd, stack)| Some((crowd, stack.as_ref()?)));
        stacks.flat_map(|(crowd, stack)| {
            stack.strips.all.iter().map(move |strip| (strip.base.start, crowd, strip.own_clip))
        })
    }

    /// Those of its model's own clips that a crowd plays at some time.
    pub fn own_clips(&self, crowd: usize) -> impl Iterator<Item = usize> {
        self.stack(crowd)
            .into_iter()
            .flat_map(|stack| &stack.strips.all)
            .filter_map(|strip| strip.own_clip)
    }

    /// The clip that a model alone plays, by its place in the model.
    pub fn solo_clip(&self) -> Option<usize> {
        self.solo
    }

    /// What a copy plays of its model's own clips, for what is neither a transform nor a morph
    /// weight: visibility, say. That is never added to, so additive strips are left out.
    pub fn playing(&self, crowd: usize, copy: usize, time: f64) -> impl Iterator<Item = Playing> {
        let strips = self.strips(crowd).into_iter().flat_map(move |it| it.showing_in(copy, time));
        strips.filter(|strip| strip.additive.is_none()).filter_map(move |strip| {
            let (layer, mask) = (strip.layer_at(copy, time), strip.mask.as_ref());
            let playing = Playing::new(strip.own_clip?, layer.time).with_weight(layer.weight);
            Some(playing.with_mask(mask.map(|(_, mask)| mask.clone())))
        })
    }

    pub fn strips(&self, crowd: usize) -> Option<&Arc<Strips>> {
        Some(&self.stack(crowd)?.strips)
    }

    pub fn morphs(&self, crowd: usize) -> Option<&Morphs> {
        Some(&self.stack(crowd)?.morphs)
    }

    /// Poses every model, over what characters wrote. What events wrote stands wherever no clip moves the part.
    pub(super) fn apply(&mut self, scene: &mut SceneGraph, edits: &Edits, time: f64) -> Result<()> {
        for crowd in 0..scene.crowds().len() {
            if let Some(Some(stack)) = self.stacks.get_mut(crowd) {
                stack.play(scene.animated(crowd), time, &mut self.layers)?;
                edits.apply(scene, crowd, |node, parts| stack.unanimated(node, parts, time))?;
                if let Some(root_motion) = &mut stack.root_motion {
                    for copy in 0..stack.strips.count {
                        root_motion.apply(scene, crowd, copy, &stack.strips, time)?;
                    }
                }
            } else if scene.crowds()[crowd].was_reset() {
                edits.apply(scene, crowd, |_, parts| parts)?;
            }
        }
        Ok(())
    }

    /// As [`apply`](Self::apply) from rest, for `nodes` alone. With each are all those above it.
    pub(super) fn apply_to(
        &mut self,
        nodes: &[Node],
        scene: &mut SceneGraph,
        edits: &Edits,
        characters: &mut Characters,
        time: f64,
    ) -> Result<()> {
        let mut nodes = nodes.to_vec();
        nodes.sort_by_key(|node| (node.crowd, node.copy));
        for own in nodes.chunk_by(|a, b| (a.crowd, a.copy) == (b.crowd, b.copy)) {
            let Node { crowd, copy, .. } = own[0];
            let mut stack = self.stacks.get_mut(crowd).and_then(Option::as_mut);
            if let Some(stack) = &mut stack {
                let mut single = stack
                    .single
                    .take()
                    .unwrap_or_else(|| Poses::new(scene.crowds()[crowd].poses().rig(), 1));
                characters.pose_one(crowd, copy, time, &mut single)?;
                stack.play_one(&mut single, copy, time, &mut self.layers)?;
                stack.single = Some(single);
            }
            for &node in own {
                let played = stack.as_ref().filter(|_| scene.crowds()[crowd].is_built_in(node.id));
                let played = played.and_then(|stack| stack.single.as_ref());
                let mut basis =
                    played.map_or(Ok(scene.rest(node)), |single| single.basis(0, node.id))?;
                if let Some(parts) = edits.of(node, scene) {
                    basis = stack
                        .as_ref()
                        .map_or(parts, |stack| stack.unanimated(node, parts, time))
                        .over(basis);
                }
                // An idle write would have all the worlds under the node computed again.
                if basis != scene.basis(node) {
                    scene.animated(crowd).set_basis(copy, node.id, basis)?;
                }
            }
            if let Some(LayerStack { root_motion: Some(root_motion), strips, .. }) = stack
                && own.iter().any(|node| node.id == root_motion.node())
            {
                root_motion.apply(scene, crowd, copy, strips, time)?;
            }
        }
        Ok(())
    }

    fn stack(&self, crowd: usize) -> Option<&LayerStack> {
        self.stacks.get(crowd)?.as_ref()
    }
}
