//! Forward kinematics (the local-to-model pass, from the root matrix on): world matrices from
//! bases, for dirty nodes only.

use glam::Affine3A;

use super::block::{AFFINE, BASIS, Block};
use super::nodes::Rig;
use crate::simd::{Affines, Buffer, Kernel, Lanes, Mat3s, Transforms};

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
        let (listed, widespread) =
            (std::mem::take(&mut self.block.stale.listed), self.block.stale.widespread);
        let mut pass = Pass::<F>::new(self.rig, self.block);
        match self.only {
            Some(slot) => pass.update_with_ancestors(slot),
            None if widespread => pass.update_in_slot_order(),
            None => {
                for &slot in &listed {
                    pass.update_with_ancestors(slot as usize);
                }
            }
        }
        self.block.stale.listed = listed;
        if self.only.is_none() {
            self.block.stale.mark_clean();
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
    fn update_in_slot_order(&mut self) {
        for slot in 1..self.parents.len() {
            if self.stale[slot] {
                self.update_world(slot);
            }
        }
    }

    /// Computes a stale node.
    #[inline(always)]
    pub(super) fn update_world(&mut self, slot: usize) {
        let parent = self.parents[slot] as usize;
        if self.stale[parent] {
            self.update_with_ancestors(parent);
        }
        self.compute(slot);
    }

    /// Takes the fields apart, so that a caller's loop can keep them in registers.
    #[inline(always)]
    pub(super) fn update_with_ancestors(&mut self, slot: usize) {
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
                    self.compute(slot as usize);
                }
            },
        );
    }

    /// `world = (parent · parent_inverse) · (T R S)`, a row at a time. So no more than the nine values
    /// of `R S` have to stay in registers, of which AVX2 has sixteen.
    #[inline(always)]
    fn compute(&mut self, slot: usize) {
        let mut frame = self.parents[slot] as usize;
        if let Some(Some(own)) = self.own_inverses.get(slot) {
            self.store_frame(slot, frame, Affines::load(&own.records()[0]));
            frame = slot;
        } else if let Some(shared) = &self.shared_inverses[slot] {
            self.store_frame(slot, frame, Affines::splat(shared));
            frame = slot;
        }
        let linear = Transforms::load(&self.bases[slot]).to_affines().linear;
        self.place_row(slot, frame, linear, 0);
        self.place_row(slot, frame, linear, 1);
        self.place_row(slot, frame, linear, 2);
        self.stale[slot] = false;
    }

    /// Leaves `parent · inverse` where the node's world matrix goes.
    #[inline(always)]
    fn store_frame(&mut self, slot: usize, parent: usize, inverse: Affines<F>) {
        *self.row(slot, 0) = inverse.after_row(*self.row(parent, 0));
        *self.row(slot, 1) = inverse.after_row(*self.row(parent, 1));
        *self.row(slot, 2) = inverse.after_row(*self.row(parent, 2));
    }

    #[inline(always)]
    fn place_row(&mut self, slot: usize, frame: usize, linear: Mat3s<F>, index: usize) {
        let translation = Transforms::load(&self.bases[slot]).location;
        *self.row(slot, index) = Affines { linear, translation }.after_row(*self.row(frame, index));
    }

    #[inline(always)]
    fn row(&mut self, slot: usize, index: usize) -> &mut [F; 4] {
        &mut self.worlds[slot].as_chunks_mut().0[index]
    }
}
