//! [`Poses`]: making a crowd, and changing which nodes and instances it has.

use std::collections::BTreeMap;

use glam::Affine3A;

use super::batch::Batch;
use super::block::Block;
use super::instance::Departures;
use super::nodes::Rig;
use super::schedule::Worker;
use super::threads::Pool;
use super::tree::{NodeId, TOP};
use crate::math::{Rotation, Transform};
use crate::simd::Isa;
use crate::{Error, SimdLevel};

/// Any number of instances of a [`Rig`], each in its own pose. A scene is a crowd of one.
///
/// World matrices are computed when something reads them, and only those that changed, so none is
/// ever stale; that is why [`world`](Self::world) takes `&mut self`.
///
/// The tree is shared: adding, removing or re-parenting a node does so in every instance, each at
/// its own pose. Bases, parent inverses and root matrices belong to one instance. To have one
/// character carry a prop, use an [`Attachment`](super::Attachment).
///
/// Every call fails with [`Error::StaleId`] for a removed node, and with
/// [`Error::NoSuchInstance`] for an instance past the end.
#[derive(Debug, Clone)]
pub struct Poses {
    pub(super) rig: Rig,
    pub(super) isa: Isa,
    pub(super) len: usize,
    pub(super) blocks: Vec<Block>,
    /// Rotations as they were written, by slot and instance.
    pub(super) rotations: BTreeMap<(usize, usize), Rotation>,
    pub(super) departures: Departures,
    pub(super) workers: Vec<Worker>,
    pub(super) pool: Pool,
}

/// Everything that belongs to one instance.
struct Instance {
    root: Affine3A,
    bases: Vec<Transform>,
    own_inverses: Vec<(usize, Affine3A)>,
}

impl Poses {
    /// `count` instances of a copy of `rig`, at rest.
    pub fn new(rig: &Rig, count: usize) -> Self {
        Self::on(Isa::active(), Pool { parallel: true, host: None }, rig, count)
    }

    /// No instances of `rig`, on the same level and threads.
    pub(crate) fn empty_like(&self, rig: &Rig) -> Self {
        Self::on(self.isa, self.pool.clone(), rig, 0)
    }

    fn on(isa: Isa, pool: Pool, rig: &Rig, count: usize) -> Self {
        let isa = isa_for(isa, count);
        Self {
            rig: rig.clone(),
            isa,
            len: count,
            blocks: vec![Block::at_rest(rig, isa.width()); count.div_ceil(isa.width())],
            rotations: BTreeMap::new(),
            departures: Departures::default(),
            workers: Vec::new(),
            pool,
        }
    }

    /// The tree as it now is. Its rest bases are not changed by posing or by re-parenting.
    pub fn rig(&self) -> &Rig {
        &self.rig
    }

    /// A rig that rests as `instance` now stands, with its parent inverses and rotation modes.
    pub fn to_rig(&self, instance: usize) -> Result<Rig, Error> {
        let (mut rig, pose) = (self.rig.clone(), self.copy_out(self.check_instance(instance)?));
        rig.rests = pose.bases;
        for (slot, inverse) in pose.own_inverses {
            rig.store_inverse(slot, inverse);
        }
        let written = self.rotations.iter().filter(|((_, owner), _)| *owner == instance);
        rig.rotations.extend(written.map(|(&(slot, _), &rotation)| (slot, rotation)));
        Ok(rig)
    }

    /// How many instances there are.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no instances.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The level that these poses are computed on: the one that was active when they were made.
    pub fn simd_level(&self) -> SimdLevel {
        self.isa.level()
    }

    /// Adds a node to every instance, as [`Rig::add`] does.
    ///
    /// # Errors
    /// As [`Rig::add`].
    pub fn add(
        &mut self,
        name: &str,
        parent: Option<NodeId>,
        rest: Transform,
    ) -> Result<NodeId, Error> {
        let node = self.rig.add(name, parent, rest)?;
        for block in &mut self.blocks {
            block.grow(self.rig.tree.slots());
            block.fill_basis(node.slot(), &self.rig.rests[node.slot()]);
            block.stale.mark_subtree(&self.rig.tree, node.slot());
        }
        Ok(node)
    }

    /// Removes `node` and everything under it from every instance.
    pub fn remove(&mut self, node: NodeId) -> Result<(), Error> {
        for slot in self.rig.vacate(self.rig.slot(node)?) {
            self.blocks.iter_mut().for_each(|block| block.share_inverse(slot));
            self.rotations.extract_if((slot, 0)..(slot + 1, 0), |_, _| true).for_each(drop);
        }
        Ok(())
    }

    /// Drops instances from the end, or adds new ones at rest, until there are `count`.
    pub fn resize(&mut self, count: usize) {
        let kept = self.len.min(count);
        self.departures.record(kept..self.len);
        self.rotations.retain(|&(_, instance), _| instance < kept);
        let isa = isa_for(self.isa, count);
        if isa != self.isa {
            // Only a crowd of one has another width, so at most one instance is kept.
            let first = (kept == 1).then(|| self.copy_out(0));
            (self.isa, self.len) = (isa, 0);
            self.blocks.clear();
            self.append_at_rest(count);
            if let Some(first) = first {
                self.copy_in(0, &first);
            }
        } else if count > kept {
            self.append_at_rest(count);
        } else {
            self.blocks.truncate(count.div_ceil(isa.width()));
            self.len = count;
        }
    }

    /// Removes `instance`; the last one takes its index.
    ///
    /// An [`Attachment`](super::Attachment), a puppet or a node's body on either of the two fails
    /// with [`Error::InstanceLeft`] from then on, until it is given its new index.
    pub fn swap_remove(&mut self, instance: usize) -> Result<(), Error> {
        self.check_instance(instance)?;
        let last = self.len - 1;
        self.departures.record(instance..instance + 1);
        self.copy_in(instance, &self.copy_out(last));
        self.rotations.retain(|&(_, owner), _| owner != instance);
        let moved: Vec<_> = self.rotations.extract_if(.., |&(_, owner), _| owner == last).collect();
        self.rotations.extend(moved.into_iter().map(|((slot, _), mode)| ((slot, instance), mode)));
        self.resize(last);
        Ok(())
    }

    /// Adds an instance that stands as `instance` of `other` does, which has the same rig.
    pub(crate) fn push_copy(&mut self, other: &Self, instance: usize) {
        self.resize(self.len + 1);
        self.copy_in(self.len - 1, &other.copy_out(instance));
    }

    /// The instances in a block, unless there is only one.
    pub(crate) fn block_width(&self) -> usize {
        self.isa.wide().width()
    }

    fn append_at_rest(&mut self, count: usize) {
        let width = self.isa.width();
        for instance in self.len..count.min(self.blocks.len() * width) {
            let (block, lane) = self.place(instance);
            self.blocks[block].rest_lane(&self.rig, lane);
        }
        if count > self.blocks.len() * width {
            let mut blank = Block::at_rest(&self.rig, width);
            for slot in self.slots_with_own_inverses() {
                blank.unshare_inverse(&self.rig, slot);
            }
            self.blocks.resize(count.div_ceil(width), blank);
        }
        self.len = count;
    }

    fn slots_with_own_inverses(&self) -> Vec<usize> {
        self.blocks.first().map_or_else(Vec::new, |block| own_inverse_slots(block).collect())
    }

    fn copy_out(&self, instance: usize) -> Instance {
        let (block, lane) = self.place(instance);
        Instance::read(&self.rig, &self.blocks[block], lane)
    }

    fn copy_in(&mut self, instance: usize, pose: &Instance) {
        for (slot, inverse) in &pose.own_inverses {
            self.store_own_inverse(instance, *slot, inverse);
        }
        let (block, lane) = self.place(instance);
        let block = &mut self.blocks[block];
        for (slot, basis) in pose.bases.iter().enumerate() {
            block.set_basis(lane, slot, basis);
        }
        block.set_root(lane, &pose.root);
    }

    /// All blocks keep a node's inverse the same way, so that no result depends on its neighbours.
    pub(super) fn store_own_inverse(&mut self, instance: usize, slot: usize, inverse: &Affine3A) {
        let (block, lane) = self.place(instance);
        if self.blocks[block].own_inverse(slot).is_none() {
            for block in &mut self.blocks {
                block.unshare_inverse(&self.rig, slot);
                block.stale.mark_subtree(&self.rig.tree, slot);
            }
        }
        self.blocks[block].set_own_inverse(&self.rig, lane, slot, inverse);
        self.blocks[block].stale.mark_subtree(&self.rig.tree, slot);
    }

    #[inline]
    pub(super) fn check_instance(&self, index: usize) -> Result<usize, Error> {
        if index < self.len {
            Ok(index)
        } else {
            Err(Error::NoSuchInstance { index, count: self.len })
        }
    }

    /// The block and the lane of `instance`.
    #[inline]
    pub(super) fn place(&self, instance: usize) -> (usize, usize) {
        let width = self.isa.width();
        (instance >> width.trailing_zeros(), instance & (width - 1))
    }

    /// The up-to-date world matrix at `slot`; at [`TOP`], the root matrix.
    #[inline]
    pub(super) fn world_at(&mut self, instance: usize, slot: usize) -> Affine3A {
        let (block, lane) = self.place(instance);
        let block = &mut self.blocks[block];
        Batch::new(&self.rig, self.isa, block.width, block).update_world(slot);
        block.world(lane, slot)
    }
}

impl Instance {
    fn read(rig: &Rig, block: &Block, lane: usize) -> Self {
        Self {
            root: block.world(lane, TOP),
            bases: (0..rig.tree.slots()).map(|slot| block.basis(lane, slot)).collect(),
            own_inverses: own_inverse_slots(block)
                .filter_map(|slot| Some((slot, block.parent_inverse(rig, lane, slot)?)))
                .collect(),
        }
    }
}

fn own_inverse_slots(block: &Block) -> impl Iterator<Item = usize> {
    (0..block.own_inverses.len()).filter(|&slot| block.own_inverse(slot).is_some())
}

/// A lone instance gets one lane, so that a large scene does not pay for empty ones.
fn isa_for(isa: Isa, count: usize) -> Isa {
    if count == 1 { isa.single() } else { isa.wide() }
}
