//! What a stage sees of the poses: one block of instances, one to a lane.

use super::block::{AFFINE, BASIS, Block};
use super::lone::PropagateLone;
use super::nodes::Rig;
use super::propagate::Propagate;
use super::tree::{NodeId, TOP};
use crate::simd::{Affines, Buffer, Isa, Lanes, Mask, Transforms, prefetch_span};

/// Lanes past `len` hold a valid pose that nobody reads. Node ids were checked by the stage.
pub struct Batch<'a> {
    pub(crate) rig: &'a Rig,
    /// Runs kernels at this batch's width.
    pub(crate) isa: Isa,
    /// How many lanes hold an instance.
    pub(crate) len: usize,
    pub(super) block: &'a mut Block,
    /// The bases of the block that runs next, which are worth fetching while this one computes.
    pub(super) next_bases: &'a [f32],
    /// Likewise, its world matrices.
    pub(super) next_worlds: &'a [f32],
    /// Memory that is in cache, for world matrices that are wanted only within this run.
    pub(super) scratch_worlds: Option<&'a mut Buffer>,
    /// Whether `scratch_worlds` has changed places with the block's own.
    swapped: bool,
}

/// A large crowd's world matrices cost more to keep than to compute again, so those that stages
/// needed on the way are forgotten.
impl Drop for Batch<'_> {
    #[inline]
    fn drop(&mut self) {
        if self.swapped {
            self.forget_worlds();
        }
    }
}

impl<'a> Batch<'a> {
    #[inline]
    pub(super) fn new(rig: &'a Rig, isa: Isa, len: usize, block: &'a mut Block) -> Self {
        Self {
            rig,
            isa,
            len,
            block,
            next_bases: &[],
            next_worlds: &[],
            scratch_worlds: None,
            swapped: false,
        }
    }

    /// By [`NodeId::slot`]. Whoever writes here must [`mark_dirty`](Self::mark_dirty) the node.
    #[inline(always)]
    pub(crate) fn bases_mut<F: Lanes>(&mut self) -> &mut [[F; BASIS]] {
        self.block.stamped = None;
        self.block.bases.records_mut()
    }

    #[inline(always)]
    pub(crate) fn bases<F: Lanes>(&self) -> &[[F; BASIS]] {
        self.block.bases.records()
    }

    #[inline(always)]
    pub(crate) fn basis<F: Lanes>(&self, node: NodeId) -> Transforms<F> {
        Transforms::load(&self.bases()[node.slot()])
    }

    /// Gives `node` the rig's parent inverse in every lane.
    pub(crate) fn rest_parent_inverse(&mut self, node: NodeId) {
        self.block.share_inverse(node.slot());
        self.mark_dirty(node);
    }

    /// Says that the basis of `node` changed.
    #[inline]
    pub(crate) fn mark_dirty(&mut self, node: NodeId) {
        if !self.block.stale.flags[node.slot()] {
            self.block.stale.mark_subtree(&self.rig.tree, node.slot());
        }
    }

    /// Says that the bases of `nodes` changed.
    pub(crate) fn mark_each_dirty(&mut self, nodes: &[NodeId]) {
        if self.block.stale.total {
            return;
        }
        if nodes.len() * 8 >= self.rig.len() {
            return self.block.stale.mark_all();
        }
        nodes.iter().for_each(|&node| self.mark_dirty(node));
    }

    #[inline(always)]
    pub(crate) fn world<F: Lanes>(&mut self, node: NodeId) -> Affines<F> {
        self.world_at(node.slot())
    }

    /// The world matrix of `node` in one lane.
    pub(crate) fn world_in(&mut self, lane: usize, node: NodeId) -> glam::Affine3A {
        self.update_world(node.slot());
        self.block.world(lane, node.slot())
    }

    /// Starts to fetch the basis of `node` in the batch that runs next.
    #[inline(always)]
    pub(crate) fn prefetch_basis<F: Lanes>(&self, node: NodeId) {
        prefetch_span(self.next_bases, node.slot() * BASIS * F::WIDTH, BASIS * F::WIDTH);
    }

    /// Likewise for the world matrix above `node`.
    #[inline(always)]
    pub(crate) fn prefetch_frame<F: Lanes>(&self, node: NodeId) {
        self.prefetch_world::<F>(self.rig.tree.parent(node.slot()));
    }

    #[inline(always)]
    pub(super) fn prefetch_world<F: Lanes>(&self, slot: usize) {
        prefetch_span(self.next_worlds, slot * AFFINE * F::WIDTH, AFFINE * F::WIDTH);
    }

    /// The instances' root matrices.
    #[inline(always)]
    pub(crate) fn root<F: Lanes>(&mut self) -> Affines<F> {
        self.world_at(TOP)
    }

    /// `None` stands for the identity.
    #[inline(always)]
    pub(crate) fn parent_inverse<F: Lanes>(&self, node: NodeId) -> Option<Affines<F>> {
        match (self.block.own_inverse(node.slot()), &self.rig.inverses[node.slot()]) {
            (Some(own), _) => Some(Affines::load(&Buffer::records(own)[0])),
            (None, Some(shared)) => Some(Affines::splat(shared)),
            (None, None) => None,
        }
    }

    /// The lanes in which `node` has a parent inverse. A solver picks its method by this, so that
    /// one instance's own inverse does not change the rounding in the others.
    #[inline(always)]
    pub(crate) fn has_parent_inverse<F: Lanes>(&self, node: NodeId) -> F::Mask {
        let is_shared = self.rig.inverses[node.slot()].is_some();
        let mut lanes = F::Mask::splat(is_shared);
        if let Some(own) = self.block.own_inverse(node.slot()) {
            let rows: &[F; AFFINE] = &own.records()[0];
            for (at, entry) in rows.iter().enumerate() {
                let is_diagonal = at % 5 == 0;
                lanes = lanes | !entry.eq(F::splat(f32::from(is_diagonal)));
            }
        }
        lanes
    }

    /// The space that the basis of `node` is in: its parent's world times its parent inverse.
    #[inline(always)]
    pub(crate) fn basis_frame<F: Lanes>(&mut self, node: NodeId) -> Affines<F> {
        self.update_parent_world(node);
        self.updated_frame(node)
    }

    #[inline(always)]
    pub(crate) fn update_parent_world(&mut self, node: NodeId) {
        self.update_world(self.rig.tree.parent(node.slot()));
    }

    /// [`basis_frame`](Self::basis_frame), after [`update_parent_world`](Self::update_parent_world).
    #[inline(always)]
    pub(crate) fn updated_frame<F: Lanes>(&self, node: NodeId) -> Affines<F> {
        let parent = Affines::load(&self.block.worlds.records()[self.rig.tree.parent(node.slot())]);
        match self.parent_inverse(node) {
            Some(inverse) => parent * inverse,
            None => parent,
        }
    }

    #[inline(always)]
    fn world_at<F: Lanes>(&mut self, slot: usize) -> Affines<F> {
        self.update_world(slot);
        Affines::load(&self.block.worlds.records()[slot])
    }

    #[inline]
    pub(super) fn update_world(&mut self, slot: usize) {
        if self.block.stale.flags[slot] {
            self.propagate(Some(slot));
        }
    }

    pub(super) fn update_all_worlds(&mut self) {
        if self.block.stale.any() {
            self.propagate(None);
        }
    }

    /// Puts every world matrix out of date, and gives the block its own memory back.
    #[inline]
    pub(super) fn forget_worlds(&mut self) {
        if let (true, Some(own)) = (std::mem::take(&mut self.swapped), &mut self.scratch_worlds) {
            std::mem::swap(&mut self.block.worlds, own);
        }
        if !self.block.stale.total {
            self.block.stale.mark_all();
        }
    }

    /// Called before any world matrix is computed.
    pub(super) fn choose_world_memory(&mut self) {
        if let (Some(passing), true) =
            (&mut self.scratch_worlds, self.block.stale.total && !self.swapped)
        {
            let root = AFFINE * self.block.width;
            passing[..root].copy_from_slice(&self.block.worlds[..root]);
            std::mem::swap(&mut self.block.worlds, passing);
            self.swapped = true;
        }
    }

    #[inline(never)]
    fn propagate(&mut self, only: Option<usize>) {
        self.choose_world_memory();
        let (rig, block) = (self.rig, &mut *self.block);
        if only.is_none() && block.stale.widespread && block.width < self.isa.wide().width() {
            return self.isa.wide().run(PropagateLone { rig, block });
        }
        self.isa.run(Propagate { rig, block, only });
    }
}
