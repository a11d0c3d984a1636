//! One clip, as a `[[model]]` or a `[[play]]` plays it on the copies of a crowd.

use std::ops::Range;
use std::sync::Arc;

use jointwise::clip::{Mask, Reference, Strip};
use jointwise::{Layer, NodeId};

pub struct CrowdStrip {
    /// As copy 0 plays it. Its clip is an index into the crowd's clip set.
    pub base: Strip,
    /// Its index among the model's own clips, unless it is from another file.
    pub own_clip: Option<usize>,
    pub copies: Range<usize>,
    /// Seconds by which each copy is further into a loop than the one before.
    pub stagger: f64,
    /// For an additive strip, the pose that counts as no change.
    pub additive: Option<Reference>,
    /// The root of the subtree that it moves, with the mask of that.
    pub mask: Option<(NodeId, Arc<Mask>)>,
}

impl CrowdStrip {
    /// Plays from time 0, at full weight, and holds at its ends.
    pub fn new(clip: usize, duration: f32, copies: Range<usize>) -> Self {
        let base = Strip::new(clip, duration);
        Self { base, own_clip: None, copies, stagger: 0.0, additive: None, mask: None }
    }

    /// As `copy` plays it: with no weight, if it is for other copies.
    pub fn of_copy(&self, copy: usize) -> Strip {
        let mut strip = self.base;
        if strip.looping {
            strip.offset += copy as f64 * self.stagger;
        }
        if !self.copies.contains(&copy) {
            strip.weight = 0.0;
        }
        strip
    }

    pub fn layer_at(&self, copy: usize, time: f64) -> Layer {
        self.of_copy(copy).layer_at(time)
    }

    /// Whether nothing shows through it in any of `count` copies.
    pub fn covers(&self, count: usize, time: f64) -> bool {
        self.copies.len() == count
            && self.mask.is_none()
            && self.additive.is_none()
            && self.base.weight_at(time) == 1.0
    }

    pub fn mask_root(&self) -> Option<NodeId> {
        self.mask.as_ref().map(|mask| mask.0)
    }

    /// The one copy that it is for, unless it is for all `count`.
    pub fn only_copy(&self, count: usize) -> Option<usize> {
        (self.copies.len() < count).then_some(self.copies.start)
    }

    /// Whether it blends `node` toward its clip, and so hides some of what lies under it.
    pub fn replaces(&self, node: NodeId) -> bool {
        self.additive.is_none() && self.reaches(node)
    }

    pub fn reaches(&self, node: NodeId) -> bool {
        self.mask.as_ref().is_none_or(|(_, mask)| mask.weight(node) > 0.0)
    }
}
