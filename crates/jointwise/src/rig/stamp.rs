//! A writer's mark on a block, which lasts while nothing else sets its locations and scales. Most of
//! those are the same in every clip, and need not be written again in each frame.

use std::sync::atomic::{AtomicU64, Ordering};

use super::batch::Batch;
use super::block::{BASIS, LOCATION, ROTATION, SCALE};
use super::tree::{NodeId, TOP};
use crate::simd::Lanes;

/// Equal only to its copies.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Stamp(u64);

/// What a block keeps.
#[derive(Debug, Clone, Copy)]
pub(super) struct Stamped {
    stamp: Stamp,
    /// The one slot whose location has been set since, as IK does to a pelvis. [`TOP`] if none.
    shifted: usize,
}

impl Stamp {
    pub(crate) fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl Batch<'_> {
    /// Lasts until the next [`bases_mut`](Self::bases_mut) or edit of a basis.
    #[inline]
    pub(crate) fn set_stamp(&mut self, stamp: Stamp) {
        self.block.stamped = Some(Stamped { stamp, shifted: TOP });
    }

    /// Whether all scales, and the locations of the slots that it `minds`, are as when `stamp` was set.
    #[inline]
    pub(crate) fn has_stamp(&self, stamp: Stamp, minds: impl Fn(u32) -> bool) -> bool {
        let is_whole = |it: Stamped| it.shifted == TOP || !minds(it.shifted as u32);
        self.block.stamped.is_some_and(|it| it.stamp == stamp && is_whole(it))
    }

    /// Whoever writes here must [`mark_dirty`](Self::mark_dirty) the node.
    #[inline(always)]
    pub(crate) fn rotation_mut<F: Lanes>(&mut self, node: NodeId) -> &mut [F] {
        &mut self.block.bases.records_mut::<F, BASIS>()[node.slot()][ROTATION..SCALE]
    }

    /// Likewise.
    #[inline(always)]
    pub(crate) fn location_mut<F: Lanes>(&mut self, node: NodeId) -> &mut [F] {
        let stamped =
            self.block.stamped.filter(|it| it.shifted == TOP || it.shifted == node.slot());
        self.block.stamped = stamped.map(|it| Stamped { shifted: node.slot(), ..it });
        &mut self.block.bases.records_mut::<F, BASIS>()[node.slot()][LOCATION..ROTATION]
    }
}
