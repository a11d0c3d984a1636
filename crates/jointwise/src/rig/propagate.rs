//! From bases to world matrices, for what is stale and nothing else.

use glam::Affine3A;

use super::block::{AFFINE, BASIS, Block};
use super::nodes::Rig;
use crate::simd::{Affines, Buffer, Kernel, Lanes, Transforms, Vec3s, prefetch_span};

/// Brings one node's world matrix up to date, with its ancestors', or with `None` all of them.
pub(super) struct Propagate<'a> {
    pub rig: &'a Rig,
    pub block: &'a mut Block,
    pub only: Option<usize>,
    /// The block to prefetch meanwhile.
    pub next: Option<&'a Block>,
}

impl Kernel for Propagate<'_> {
    type Output = ();

    #[inline(always)]
    fn run<F: Lanes>(self) {
        let (listed, widespread) =
            (std::mem::take(&mut self.block.stale.listed), self.block.stale.widespread);
        let mut pass = Pass::<F>::new(self.rig, self.block);
        match self.only {
            Some(slot) => pass.settle_with_ancestors(slot),
            None if widespread => pass.settle_in_slot_order(self.next),
            None => {
                for &slot in &listed {
                    pass.settle_with_ancestors(slot as usize);
                }
            }
        }
        self.block.stale.listed = listed;
        if self.only.is_none() {
            self.block.stale.settled();
        }
    }
}

pub(super) struct Pass<'a, F> {
    pub parents: &'a [u32],
    pub shared_inverses: &'a [Option<Box<Affine3A>>],
    pub own_inverses: &'a [Option<Buffer>],
    pub bases: &'a [[F; BASIS]],
    pub worlds: &'a mut [[F; AFFINE]],
    pub stale: &'a mut [bool],
    path: &'a mut Vec<u32>,
}

impl<'a, F: Lanes> Pass<'a, F> {
    #[inline(always)]
    pub(super) fn new(rig: &'a Rig, block: &'a mut Block) -> Self {
        let slots = rig.tree.slots();
        block.stale.total = false;
        Self {
            parents: rig.tree.parents(),
            shared_inverses: &rig.inverses[..slots],
            own_inverses: &block.own_inverses,
            bases: &block.bases.records()[..slots],
            worlds: &mut block.worlds.records_mut()[..slots],
            stale: &mut block.stale.flags[..slots],
            path: &mut block.path,
        }
    }

    /// Streams through memory in order. Parents mostly come first; one that an edit has put later
    /// is computed out of turn, so the nodes never need sorting.
    #[inline(always)]
    fn settle_in_slot_order(&mut self, next: Option<&Block>) {
        for slot in 1..self.parents.len() {
            if !self.stale[slot] {
                continue;
            }
            let parent = self.parents[slot] as usize;
            if self.stale[parent] {
                self.settle_with_ancestors(parent);
            }
            if let Some(next) = next {
                prefetch_span(&next.bases, slot * BASIS * F::WIDTH, BASIS * F::WIDTH);
                prefetch_span(&next.worlds, slot * AFFINE * F::WIDTH, AFFINE * F::WIDTH);
            }
            self.compute(slot);
        }
    }

    #[inline(always)]
    pub(super) fn settle_with_ancestors(&mut self, mut slot: usize) {
        while self.stale[slot] {
            self.path.push(slot as u32);
            slot = self.parents[slot] as usize;
        }
        while let Some(slot) = self.path.pop() {
            self.compute(slot as usize);
        }
    }

    /// `world = parent · (parent_inverse · basis)`. Grouped so, only the last product waits for
    /// the parent.
    #[inline(always)]
    fn compute(&mut self, slot: usize) {
        let basis = Transforms::load(&self.bases[slot]).to_affines();
        if let Some(Some(own)) = self.own_inverses.get(slot) {
            self.place(slot, Some(Affines::load(&own.records()[0])), basis);
        } else if let Some(shared) = &self.shared_inverses[slot] {
            self.place(slot, Some(Affines::splat(shared)), basis);
        } else {
            self.place(slot, None, basis);
        }
        self.stale[slot] = false;
    }

    /// Column by column, reading the parent anew each time: whole matrices overflow the registers.
    #[inline(always)]
    fn place(&mut self, slot: usize, inverse: Option<Affines<F>>, basis: Affines<F>) {
        let parent = self.parents[slot] as usize;
        let point = match inverse {
            Some(inverse) => inverse.transform_point(basis.translation),
            None => basis.translation,
        };
        self.store_column(slot, 3, Affines::load(&self.worlds[parent]).transform_point(point));
        for (column, axis) in [(0, basis.linear.x), (1, basis.linear.y), (2, basis.linear.z)] {
            let axis = match inverse {
                Some(inverse) => inverse.linear * axis,
                None => axis,
            };
            self.store_column(slot, column, Affines::load(&self.worlds[parent]).linear * axis);
        }
    }

    #[inline(always)]
    fn store_column(&mut self, slot: usize, column: usize, value: Vec3s<F>) {
        let rows = &mut self.worlds[slot];
        (rows[column], rows[4 + column], rows[8 + column]) = (value.x, value.y, value.z);
    }
}
