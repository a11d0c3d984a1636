//! How much of a layer each node takes.

use super::layer::checked_weight;
use crate::Error;
use crate::rig::{NodeId, Rig};

/// A weight for each node, by which a layer's own weight is multiplied. Nodes start at 0.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Mask {
    /// By slot.
    weights: Vec<f32>,
}

impl Mask {
    /// A mask that lets a layer move `node` and everything under it, and nothing else.
    ///
    /// # Errors
    /// If `node` is not in `rig`.
    pub fn subtree(rig: &Rig, node: NodeId) -> Result<Self, Error> {
        let mut mask = Self::default();
        rig.subtree(node)?.try_for_each(|node| mask.set(node, 1.0))?;
        Ok(mask)
    }

    /// Sets the weight of `node` alone.
    ///
    /// # Errors
    /// If `weight` is not between 0 and 1.
    pub fn set(&mut self, node: NodeId, weight: f32) -> Result<(), Error> {
        let weight = checked_weight(weight, || "a mask's weight".into())?;
        self.weights.resize(self.weights.len().max(node.slot() + 1), 0.0);
        self.weights[node.slot()] = weight;
        Ok(())
    }

    /// The weight of `node`.
    pub fn weight(&self, node: NodeId) -> f32 {
        self.weight_at(node.slot())
    }

    #[inline(always)]
    pub(super) fn weight_at(&self, slot: usize) -> f32 {
        self.weights.get(slot).copied().unwrap_or(0.0)
    }
}
