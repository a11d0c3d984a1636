//! What one crowd plays.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use jointwise::clip::{Channel, Interpolation, Reference, Track};
use jointwise::{ClipSet, Layer, NodeId, Poses};

use super::morphs::Morphs;
use super::root_motion::RootMotion;
use super::strip::CrowdStrip;
use super::strips::Strips;
use crate::file::transform::Parts;
use crate::graph::Node;
use crate::problem::Result;

#[derive(Clone)]
pub(super) struct LayerStack {
    pub set: Arc<ClipSet>,
    /// By clip, and sorted by node and channel.
    pub channels: Arc<[Vec<AnimatedChannel>]>,
    /// Likewise, what the states of a character move. Its pose lies under the strips, in place of
    /// the rest pose.
    pub of_states: Option<Arc<[AnimatedChannel]>>,
    pub strips: Arc<Strips>,
    pub morphs: Arc<Morphs>,
    pub root_motion: Option<RootMotion>,
    /// One copy to play on, when the others are not wanted. It is made when it is first needed.
    pub single: Option<Poses>,
}

/// What is kept of a track once its clip is packed.
pub(super) struct AnimatedChannel {
    pub node: NodeId,
    channel: Channel,
    pub is_constant: bool,
}

impl AnimatedChannel {
    pub fn new(track: &Track) -> Self {
        let is_constant = track.interpolation() != Interpolation::Cubic
            && track.values().windows(2).all(|pair| pair[0] == pair[1]);
        Self { node: track.node(), channel: track.channel(), is_constant }
    }

    pub fn target(&self) -> (NodeId, Channel) {
        (self.node, self.channel)
    }
}

impl LayerStack {
    /// Plays every copy. `layers` is only for its memory.
    pub fn play(&self, poses: &mut Poses, time: f64, layers: &mut Vec<Layer>) -> Result<()> {
        let (count, strips) = (self.strips.count, self.strips.showing(time));
        self.clear(poses, &strips, time, layers)?;
        let is_single = |strip: &&CrowdStrip| strip.only_copy(count).is_some();
        for run in strips.chunk_by(|a, b| is_single(a) && is_single(b)) {
            if !is_single(&run[0]) {
                layers.clear();
                layers.extend((0..count).map(|copy| run[0].layer_at(copy, time)));
                self.lay(poses, run[0], time, layers)?;
                continue;
            }
            // Strips for different copies share a pass over the crowd where they are alike.
            let (mut depths, mut passes) = (HashMap::new(), BTreeMap::<_, Vec<_>>::new());
            for &strip in run {
                let depth =
                    *depths.entry(strip.copies.start).and_modify(|depth| *depth += 1).or_insert(0);
                // References have no order, but a number.
                let reference = strip.additive.map(|reference| match reference {
                    Reference::Clip(clip) => clip + 2,
                    other => usize::from(other == Reference::Rest),
                });
                passes.entry((depth, strip.mask_root(), reference)).or_default().push(strip);
            }
            for pass in passes.into_values() {
                idle(layers, count);
                for strip in &pass {
                    layers[strip.copies.start] = strip.layer_at(strip.copies.start, time);
                }
                self.lay(poses, pass[0], time, layers)?;
            }
        }
        Ok(())
    }

    /// Plays `copy` on the one instance of `poses`.
    pub fn play_one(
        &self,
        poses: &mut Poses,
        copy: usize,
        time: f64,
        layers: &mut Vec<Layer>,
    ) -> Result<()> {
        let strips = self.strips.showing_in(copy, time);
        self.clear(poses, &strips, time, layers)?;
        strips
            .iter()
            .try_for_each(|strip| self.lay(poses, strip, time, &[strip.layer_at(copy, time)]))
    }

    /// Puts what clips move at rest, unless a character or the first of `strips` hides that.
    fn clear(
        &self,
        poses: &mut Poses,
        strips: &[&CrowdStrip],
        time: f64,
        layers: &mut Vec<Layer>,
    ) -> Result<()> {
        let is_covered = strips.first().is_some_and(|strip| strip.covers(self.strips.count, time));
        if !is_covered && self.of_states.is_none() {
            idle(layers, poses.len());
            poses.run(self.set.play(layers))?;
        }
        Ok(())
    }

    /// Lays `layers` over `poses`, in the manner of `strip`.
    fn lay(
        &self,
        poses: &mut Poses,
        strip: &CrowdStrip,
        time: f64,
        layers: &[Layer],
    ) -> Result<()> {
        let overlay = match strip.additive {
            Some(reference) => self.set.additive(layers).against(reference),
            None => self.set.blend(layers),
        };
        Ok(match &strip.mask {
            Some((_, mask)) => poses.run(overlay.masked(mask)),
            None if strip.covers(self.strips.count, time) => poses.run(self.set.play(layers)),
            None => poses.run(overlay),
        }?)
    }

    /// Those of `parts` that no clip moves.
    pub fn unanimated(&self, node: Node, mut parts: Parts, time: f64) -> Parts {
        let strips = self.strips.showing_in(node.copy, time).into_iter();
        let acting = strips.filter(|strip| {
            strip.of_copy(node.copy).weight_at(time) > 0.0 && strip.reaches(node.id)
        });
        let of_strips = acting.map(|strip| &self.channels[strip.base.clip][..]);
        for tracks in of_strips.chain(self.of_states.as_deref()) {
            let moves = |channel| {
                tracks.binary_search_by_key(&(node.id, channel), AnimatedChannel::target).is_ok()
            };
            parts.location.take_if(|_| moves(Channel::Location));
            parts.rotation.take_if(|_| moves(Channel::Rotation));
            parts.scale.take_if(|_| moves(Channel::Scale));
        }
        parts
    }
}

fn idle(layers: &mut Vec<Layer>, count: usize) {
    layers.clear();
    layers.resize(count, Layer::new(0, 0.0).with_weight(0.0));
}
