//! Running a stage over a crowd: block by block, so that it stays in cache, with threads taking
//! ranges of blocks from one queue.

use std::sync::{Arc, Mutex, PoisonError};

use super::batch::Batch;
use super::block::{AFFINE, Block};
use super::nodes::Rig;
use super::poses::Poses;
use super::stage::{Run, Scratch, Stage, take_mut};
use super::threads::Threads;
use crate::Error;
use crate::simd::{Buffer, Isa, prefetch, prefetch_span};

/// World matrices of more floats than this would not stay in a core's own cache.
const CACHED_FLOATS: usize = 64 * 1024;
/// Less work than this, in nanoseconds, is not worth a range of its own.
const RANGE_COST: usize = 40_000;
/// Several for each thread, so that one which starts late or is held up costs little.
const RANGES_PER_WORKER: usize = 16;

/// The memory that one thread has to itself during a run.
#[derive(Debug, Clone, Default)]
pub(super) struct Worker {
    scratch: Scratch,
    scratch_worlds: Buffer,
}

impl Poses {
    /// Runs a stage, or a tuple or list of stages, on every instance.
    ///
    /// A tuple is faster than one call for each stage, because a batch of characters passes through
    /// all of them while it is in cache. The result is the same either way, and on any number of
    /// threads. After the first call with given stages, nothing is allocated.
    ///
    /// # Errors
    /// If a stage has bad input: a slice that does not fit the crowd, a stale id, a value that is
    /// not finite. Then no stage has run.
    pub fn run(&mut self, stage: impl Stage) -> Result<(), Error> {
        stage.check(self)?;
        let blocks = self.blocks.len();
        let worthwhile = (blocks.saturating_mul(stage.cost(&self.rig)) / RANGE_COST).min(blocks);
        let threads = self.pool.threads().filter(|_| worthwhile > 1);
        let count = threads.map_or(1, |threads| threads.count().clamp(1, worthwhile));
        if self.workers.len() < count {
            self.workers.resize(count, Worker::default());
        }
        let worlds = self.blocks.first().map_or(0, |block| block.worlds.len());
        let is_large = blocks >= 4 * count && worlds * blocks > CACHED_FLOATS;
        let workers = &mut self.workers[..count];
        for Worker { scratch: Scratch(scratch), scratch_worlds } in &mut *workers {
            scratch.resize(scratch.len().max(stage.scratch_lanes() * self.isa.width()));
            if is_large {
                scratch_worlds.resize(worlds);
            }
        }
        let (rig, isa, len) = (&self.rig, self.isa, self.len);
        let mut range = BlockRange { rig, isa, len, is_large, blocks: &mut self.blocks, stage };
        if let Some(threads) = threads.filter(|_| count > 1) {
            let ranges = worthwhile.min(count * RANGES_PER_WORKER);
            range.share(threads, workers, blocks.div_ceil(ranges));
        }
        // All of it on one thread; else whatever a host that made no call has left.
        range.run(&mut workers[0]);
        Ok(())
    }

    /// Computes every world matrix that is out of date, in bulk and on all threads.
    ///
    /// Results never depend on this call: a reader computes what it needs. It is the quick way
    /// before many reads.
    pub fn update(&mut self) {
        self.run(UpdateWorlds).expect("updating takes no input");
    }

    /// Whether large crowds are spread over threads, as they are by default. The results are the
    /// same bits either way.
    pub fn set_parallel(&mut self, parallel: bool) {
        self.pool.parallel = parallel;
    }

    /// Spreads large crowds over the host's threads, in place of the current rayon pool. This needs
    /// no cargo feature.
    pub fn set_threads(&mut self, threads: Arc<dyn Threads>) {
        self.pool.host = Some(threads);
    }
}

/// Neighbouring blocks, with the part of a stage that is for them.
struct BlockRange<'a, S> {
    rig: &'a Rig,
    isa: Isa,
    /// In instances.
    len: usize,
    is_large: bool,
    blocks: &'a mut [Block],
    stage: S,
}

impl<S: Run> BlockRange<'_, S> {
    /// Cuts off up to `blocks` from the front.
    fn take_next(&mut self, blocks: usize) -> Option<Self> {
        let blocks = blocks.min(self.blocks.len());
        let len = self.len.min(blocks * self.isa.width());
        self.len -= len;
        (blocks > 0).then(|| Self {
            len,
            blocks: take_mut(&mut self.blocks, blocks),
            stage: self.stage.take_next(len),
            ..*self
        })
    }

    /// Has each worker take `blocks` at a time.
    fn share(&mut self, threads: &dyn Threads, workers: &mut [Worker], blocks: usize) {
        let count = workers.len();
        let queue = Mutex::new((self, workers.iter_mut()));
        let lock = || queue.lock().unwrap_or_else(PoisonError::into_inner);
        threads.run(count, &|| {
            let Some(worker) = lock().1.next() else { return };
            let next_range = || lock().0.take_next(blocks);
            while let Some(mut range) = next_range() {
                range.run(worker);
            }
        });
    }

    fn run(&mut self, Worker { scratch, scratch_worlds }: &mut Worker) {
        while let Some(block) = self.blocks.split_off_first_mut() {
            let mut batch = Batch::new(self.rig, self.isa, self.len.min(self.isa.width()), block);
            if let Some(next) = self.blocks.first() {
                batch.next_bases = &next.bases;
                batch.next_worlds = &next.worlds;
                prefetch(&next.stale.flags, 0);
                prefetch(&next.path, 0);
                prefetch_span(&next.worlds, 0, AFFINE * next.width);
                prefetch(self.blocks, 1);
            }
            batch.scratch_worlds = self.is_large.then_some(scratch_worlds);
            self.len -= batch.len;
            self.stage.run_next(&mut batch, scratch);
        }
    }
}

struct UpdateWorlds;

impl Run for UpdateWorlds {
    fn check(&self, _: &Poses) -> Result<(), Error> {
        Ok(())
    }

    fn take_next(&mut self, _: usize) -> Self {
        Self
    }

    fn run_next(&mut self, batch: &mut Batch<'_>, _: &mut Scratch) {
        batch.scratch_worlds = None;
        batch.update_all_worlds();
    }

    fn cost(&self, rig: &Rig) -> usize {
        rig.len() * 15
    }
}
