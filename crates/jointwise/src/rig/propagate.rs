//! From bases to world matrices, for what is stale and nothing else.

use glam::Affine3A;

use super::block::{AFFINE, BASIS, Block};
use super::nodes::Rig;
use crate::simd::{Affines, Buffer, Kernel, Lanes, Transforms, prefetch_span};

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
            if let Some(next) = next {
                prefetch_span(&next.bases, slot * BASIS * F::WIDTH, BASIS * F::WIDTH);
                prefetch_span(&next.worlds, slot * AFFINE * F::WIDTH, AFFINE * F::WIDTH);
            }
            if self.stale[slot] {
                self.settle(slot, |_, _| {});
            }
        }
    }

    /// Computes a stale node, and hands each row of its matrix to `then` while it is in registers.
    #[inline(always)]
    pub(super) fn settle(&mut self, slot: usize, then: impl FnMut(usize, [F; 4])) {
        let parent = self.parents[slot] as usize;
        if self.stale[parent] {
            self.settle_with_ancestors(parent);
        }
        self.compute(slot, then);
    }

    /// Takes the fields apart, so that a caller's loop can keep them in registers.
    #[inline(always)]
    pub(super) fn settle_with_ancestors(&mut self, slot: usize) {
        let (worlds, stale, path) = (&mut *self.worlds, &mut *self.stale, &mut *self.path);
        Pass { worlds, stale, path, ..*self }.climb_and_descend(slot);
    }

    #[inline(never)]
    fn climb_and_descend(mut self, mut slot: usize) {
        F::enter(
            #[inline(always)]
            || {
                while self.stale[slot] {
                    self.path.push(slot as u32);
                    slot = self.parents[slot] as usize;
                }
                while let Some(slot) = self.path.pop() {
                    self.compute(slot as usize, |_, _| {});
                }
            },
        );
    }

    /// `world = (parent · parent_inverse) · basis`, by row: whole matrices overflow the registers.
    #[inline(always)]
    fn compute(&mut self, slot: usize, mut then: impl FnMut(usize, [F; 4])) {
        let mut frame = self.parents[slot] as usize;
        if let Some(Some(own)) = self.own_inverses.get(slot) {
            self.multiply(frame, Affines::load(&own.records()[0]), slot, &mut |_, _| {});
            frame = slot;
        } else if let Some(shared) = &self.shared_inverses[slot] {
            self.multiply(frame, Affines::splat(shared), slot, &mut |_, _| {});
            frame = slot;
        }
        self.multiply(frame, Transforms::load(&self.bases[slot]).to_affines(), slot, &mut then);
        self.stale[slot] = false;
    }

    /// The matrix at `left` times `right`, written to `to`.
    #[inline(always)]
    fn multiply(
        &mut self,
        left: usize,
        right: Affines<F>,
        to: usize,
        then: &mut impl FnMut(usize, [F; 4]),
    ) {
        self.multiply_row(left, right, to, 0, then);
        self.multiply_row(left, right, to, 1, then);
        self.multiply_row(left, right, to, 2, then);
    }

    #[inline(always)]
    fn multiply_row(
        &mut self,
        left: usize,
        right: Affines<F>,
        to: usize,
        index: usize,
        then: &mut impl FnMut(usize, [F; 4]),
    ) {
        let row = right.after_row(self.worlds[left].as_chunks().0[index]);
        self.worlds[to].as_chunks_mut().0[index] = row;
        then(index, row);
    }
}
