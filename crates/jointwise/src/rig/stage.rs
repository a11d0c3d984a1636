//! Running work over a crowd: batch by batch, so that it stays in cache, and on all threads.

use super::batch::Batch;
use super::block::Block;
use super::nodes::Rig;
use super::poses::Poses;
use crate::Error;
use crate::simd::{Buffer, Isa, prefetch};

/// Work on every instance of some [`Poses`], which [`Poses::run`] carries out.
///
/// Clips, IK solvers and skins make stages. A tuple of stages is a stage that runs them in order,
/// and so is an `Option` of one.
#[must_use = "a stage does nothing until it is passed to `Poses::run`"]
pub trait Stage: Run {}

impl<S: Run> Stage for S {}

/// How a stage works. Implementations are not generic, so that kernels compile in this crate.
pub trait Run: Send + Sized {
    /// Refuses bad input. Every stage is checked before any runs.
    fn check(&self, poses: &Poses) -> Result<(), Error>;

    /// The part for the first `instances`, which is at most all of them, and the rest.
    fn split_at(self, instances: usize) -> (Self, Self);

    /// Runs on one batch, whose instances are exactly those of this part. `scratch` holds at least
    /// [`Self::scratch_lanes`] lane values, with no particular content.
    fn run(self, batch: &mut Batch<'_>, scratch: &mut Scratch);

    /// Roughly the nanoseconds for one batch; it decides whether threads are worth waking.
    fn cost(&self, rig: &Rig) -> usize;

    fn scratch_lanes(&self) -> usize {
        0
    }
}

/// Memory that one thread's stages may use.
#[derive(Debug, Clone, Default)]
pub struct Scratch(pub(crate) Buffer);

/// What one part of a run has to itself.
#[derive(Debug, Clone, Default)]
pub(super) struct Task {
    scratch: Scratch,
    passing_worlds: Buffer,
}

/// World matrices of more floats than this would not stay in a core's own cache.
const CACHED_FLOATS: usize = 64 * 1024;

/// Less work than this, in nanoseconds, is not worth a task of its own.
#[cfg(feature = "parallel")]
const TASK_COST: usize = 40_000;

impl Poses {
    /// Runs a stage, or a tuple of stages, on every instance.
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
        let count = self.task_count(stage.cost(&self.rig));
        if self.tasks.len() < count {
            self.tasks.resize(count, Task::default());
        }
        let worlds = self.blocks.first().map_or(0, |block| block.worlds.len());
        let is_large = self.blocks.len() >= 4 * count && worlds * self.blocks.len() > CACHED_FLOATS;
        for Task { scratch: Scratch(scratch), passing_worlds } in &mut self.tasks[..count] {
            scratch.resize(scratch.len().max(stage.scratch_lanes() * self.isa.width()));
            if is_large {
                passing_worlds.resize(worlds);
            }
        }
        let (rig, isa, len) = (&self.rig, self.isa, self.len);
        Span { rig, isa, len, is_large, blocks: &mut self.blocks }
            .run(stage, &mut self.tasks[..count]);
        Ok(())
    }

    /// Computes every world matrix that is out of date, in bulk and on all threads.
    ///
    /// Results never depend on this call: a reader computes what it needs. It is the quick way
    /// before many reads.
    pub fn update(&mut self) {
        self.run(Update).expect("updating takes no input");
    }

    #[cfg(feature = "parallel")]
    fn task_count(&self, batch_cost: usize) -> usize {
        let worthwhile = (self.blocks.len() * batch_cost / TASK_COST).min(self.blocks.len());
        if !self.parallel || worthwhile < 2 {
            return 1;
        }
        // Several for each thread, so that one which starts late or is held up costs little.
        match rayon::current_num_threads() {
            1 => 1,
            threads => worthwhile.min(threads * 16),
        }
    }

    #[cfg(not(feature = "parallel"))]
    fn task_count(&self, _batch_cost: usize) -> usize {
        1
    }
}

/// Neighbouring blocks.
struct Span<'a> {
    rig: &'a Rig,
    isa: Isa,
    len: usize,
    is_large: bool,
    blocks: &'a mut [Block],
}

impl Span<'_> {
    fn run<S: Run>(mut self, mut stage: S, tasks: &mut [Task]) {
        #[cfg(feature = "parallel")]
        if tasks.len() > 1 {
            let middle = self.blocks.len() * (tasks.len() / 2) / tasks.len();
            let (left_tasks, right_tasks) = tasks.split_at_mut(tasks.len() / 2);
            let (left_blocks, right_blocks) = self.blocks.split_at_mut(middle);
            let left = Span { len: middle * self.isa.width(), blocks: left_blocks, ..self };
            let right = Span { len: self.len - left.len, blocks: right_blocks, ..self };
            let (left_stage, right_stage) = stage.split_at(left.len);
            rayon::join(
                || left.run(left_stage, left_tasks),
                || right.run(right_stage, right_tasks),
            );
            return;
        }
        let Task { scratch, passing_worlds } = &mut tasks[0];
        while let Some(block) = self.blocks.split_off_first_mut() {
            let mut batch = Batch::new(self.rig, self.isa, self.len.min(self.isa.width()), block);
            if let Some(next) = self.blocks.first() {
                (batch.next_bases, batch.next_worlds) = (&next.bases, &next.worlds);
                prefetch(&next.stale.flags, 0);
            }
            batch.passing_worlds = self.is_large.then_some(passing_worlds);
            self.len -= batch.len;
            let part;
            (part, stage) = stage.split_at(batch.len);
            part.run(&mut batch, scratch);
        }
    }
}

struct Update;

impl Run for Update {
    fn check(&self, _: &Poses) -> Result<(), Error> {
        Ok(())
    }

    fn split_at(self, _: usize) -> (Self, Self) {
        (Self, Self)
    }

    fn run(self, batch: &mut Batch<'_>, _: &mut Scratch) {
        batch.passing_worlds = None;
        batch.settle_all();
    }

    fn cost(&self, rig: &Rig) -> usize {
        rig.len() * 15
    }
}

impl<S: Run> Run for Option<S> {
    fn check(&self, poses: &Poses) -> Result<(), Error> {
        self.as_ref().map_or(Ok(()), |stage| stage.check(poses))
    }

    fn split_at(self, instances: usize) -> (Self, Self) {
        self.map(|stage| stage.split_at(instances)).unzip()
    }

    fn run(self, batch: &mut Batch<'_>, scratch: &mut Scratch) {
        if let Some(stage) = self {
            stage.run(batch, scratch);
        }
    }

    fn cost(&self, rig: &Rig) -> usize {
        self.as_ref().map_or(0, |stage| stage.cost(rig))
    }

    fn scratch_lanes(&self) -> usize {
        self.as_ref().map_or(0, S::scratch_lanes)
    }
}

macro_rules! run_in_order {
    ($($S:ident $at:tt),+) => {
        impl<$($S: Run),+> Run for ($($S,)+) {
            fn check(&self, poses: &Poses) -> Result<(), Error> {
                $(self.$at.check(poses)?;)+
                Ok(())
            }

            fn split_at(self, instances: usize) -> (Self, Self) {
                let parts = ($(self.$at.split_at(instances),)+);
                (($(parts.$at.0,)+), ($(parts.$at.1,)+))
            }

            fn run(self, batch: &mut Batch<'_>, scratch: &mut Scratch) {
                $(self.$at.run(batch, scratch);)+
            }

            fn cost(&self, rig: &Rig) -> usize {
                0 $(+ self.$at.cost(rig))+
            }

            fn scratch_lanes(&self) -> usize {
                0 $(.max(self.$at.scratch_lanes()))+
            }
        }
    };
}
run_in_order!(A 0, B 1);
run_in_order!(A 0, B 1, C 2);
run_in_order!(A 0, B 1, C 2, D 3);
run_in_order!(A 0, B 1, C 2, D 3, E 4);
run_in_order!(A 0, B 1, C 2, D 3, E 4, F 5);
run_in_order!(A 0, B 1, C 2, D 3, E 4, F 5, G 6);
run_in_order!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7);
