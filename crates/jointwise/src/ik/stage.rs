//! The stage that every solver with goals makes.

use super::goal::Goal;
use super::linkage::Linkage;
use super::memory::Memories;
use super::report::Report;
use super::track::Tracker;
use crate::Error;
use crate::rig::{Batch, Poses, Rig, Run, Scratch, take, take_mut};
use crate::simd::{Scalar, prefetch_following};

/// A solver that takes goals, as its stage sees it.
pub(super) trait GoalSolver: Sync {
    fn linkage(&self) -> &Linkage;
    /// Roughly the nanoseconds for one batch.
    fn cost(&self) -> usize;
    fn scratch_lanes(&self) -> usize;
    fn solve_batch(&self, job: &mut Job<'_, '_>);
}

/// One batch, with the goals and reports of its characters.
pub(super) struct Job<'a, 'b> {
    pub batch: &'a mut Batch<'b>,
    pub scratch: &'a mut Scratch,
    pub goals: &'a [Goal],
    pub reports: &'a mut [Report],
    /// `None` for a cold solve.
    pub memories: Option<Memories<'a>>,
}

pub(super) struct Solve<'a> {
    solver: &'a dyn GoalSolver,
    /// Goals for each character.
    tips: usize,
    goals: &'a [Goal],
    reports: &'a mut [Report],
    memories: Option<Memories<'a>>,
}

impl<'a> Solve<'a> {
    pub(super) fn new(
        solver: &'a dyn GoalSolver,
        goals: &'a [Goal],
        reports: &'a mut [Report],
    ) -> Self {
        Self { solver, tips: solver.linkage().tips.len(), goals, reports, memories: None }
    }

    pub(super) fn tracking(self, memories: Memories<'a>) -> Self {
        Self { memories: Some(memories), ..self }
    }
}

impl Run for Solve<'_> {
    fn check(&self, poses: &Poses) -> Result<(), Error> {
        self.solver.linkage().check(poses.rig())?;
        if let Some(memories) = &self.memories {
            memories.check(poses.len())?;
        }
        Error::check_length("goals", poses.len() * self.tips, self.goals.len())?;
        Error::check_length("reports", poses.len() * self.tips, self.reports.len())
    }

    #[inline]
    fn take_next(&mut self, instances: usize) -> Self {
        let goals = take(&mut self.goals, instances * self.tips);
        let reports = take_mut(&mut self.reports, instances * self.tips);
        let memories = self.memories.as_mut().map(|memories| memories.take_next(instances));
        Self { goals, reports, memories, ..*self }
    }

    #[inline]
    fn run_next(&mut self, batch: &mut Batch<'_>, scratch: &mut Scratch) {
        let Self { solver, goals, reports, memories, .. } = self.take_next(batch.len);
        prefetch_following(goals);
        prefetch_following(reports);
        if let Some(memories) = &memories {
            memories.prefetch_following();
        }
        solver.solve_batch(&mut Job { batch, scratch, goals, reports, memories });
    }

    fn cost(&self, _: &Rig) -> usize {
        self.solver.cost()
    }

    fn scratch_lanes(&self) -> usize {
        self.solver.scratch_lanes() + Tracker::<Scalar>::lanes(self.solver.linkage())
    }
}
