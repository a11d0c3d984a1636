//! From bases to world matrices, for what is stale and nothing else.

use glam::Affine3A;

use super::block::{AFFINE, BASIS, Block};
use super::nodes::Rig;
use crate::simd::{Affines, Buffer, Kernel, Lanes, Transforms};

/// Brings one node's world matrix up to date, with its ancestors', or with `None` all of them.
pub(super) struct Propagate<'a> {
    pub rig: &'a Rig,
    pub block: &'a mut Block,
    pub only: Option<usize>,
}

impl Kernel for Propagate<'_> {
    type Output = ();

    #[inline(always)]
    fn run<F: Lanes>(self) {
        let Block { bases, worlds, own_inverses, stale, path, .. } = self.block;
        let slots = self.rig.tree.slots();
        let mut pass = Pass::<F> {
            parents: self.rig.tree.parents(),
            shared_inverses: &self.rig.inverses[..slots],
            own_inverses,
            bases: &bases.records()[..slots],
            worlds: &mut worlds.records_mut()[..slots],
            stale: &mut stale.flags[..slots],
        };
        stale.total = false;
        if let Some(slot) = self.only {
            return pass.settle_with_ancestors(slot, path);
        }
        if stale.widespread {
            pass.settle_in_slot_order(path);
        } else {
            for &slot in &stale.listed {
                pass.settle_with_ancestors(slot as usize, path);
            }
        }
        stale.listed.clear();
        stale.widespread = false;
    }
}

struct Pass<'a, F> {
    parents: &'a [u32],
    shared_inverses: &'a [Option<Box<Affine3A>>],
    own_inverses: &'a [Option<Buffer>],
    bases: &'a [[F; BASIS]],
    worlds: &'a mut [[F; AFFINE]],
    stale: &'a mut [bool],
}

impl<F: Lanes> Pass<'_, F> {
    /// Streams through memory in order. Parents mostly come first; one that an edit has put later
    /// is computed out of turn, so the nodes never need sorting.
    #[inline(always)]
    fn settle_in_slot_order(&mut self, path: &mut Vec<u32>) {
        for slot in 1..self.parents.len() {
            if !self.stale[slot] {
                continue;
            }
            let parent = self.parents[slot] as usize;
            if self.stale[parent] {
                self.settle_with_ancestors(parent, path);
            }
            self.compute(slot);
        }
    }

    #[inline(always)]
    fn settle_with_ancestors(&mut self, mut slot: usize, path: &mut Vec<u32>) {
        while self.stale[slot] {
            path.push(slot as u32);
            slot = self.parents[slot] as usize;
        }
        while let Some(slot) = path.pop() {
            self.compute(slot as usize);
        }
    }

    /// `world = parent · (parent_inverse · basis)`. Grouped so, only the last product waits for
    /// the parent.
    #[inline(always)]
    fn compute(&mut self, slot: usize) {
        let mut local = Transforms::load(&self.bases[slot]).to_affines();
        if let Some(Some(own)) = self.own_inverses.get(slot) {
            local = Affines::load(&own.records()[0]) * local;
        } else if let Some(shared) = &self.shared_inverses[slot] {
            local = Affines::splat(shared) * local;
        }
        let parent = Affines::load(&self.worlds[self.parents[slot] as usize]);
        (parent * local).store(&mut self.worlds[slot]);
        self.stale[slot] = false;
    }
}
