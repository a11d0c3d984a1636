//! The stage that every solver with goals makes.

use super::goal::Goal;
use super::linkage::Linkage;
use super::report::Report;
use crate::Error;
use crate::rig::{Batch, Poses, Rig, Run, Scratch};
use crate::simd::prefetch_following;

/// A solver, as its stage sees it.
pub(super) trait Solver: Sync {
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
}

pub(super) struct Solve<'a> {
    solver: &'a dyn Solver,
    /// Goals for each character.
    tips: usize,
    goals: &'a [Goal],
    reports: &'a mut [Report],
}

impl<'a> Solve<'a> {
    pub(super) fn new(
        solver: &'a dyn Solver,
        goals: &'a [Goal],
        reports: &'a mut [Report],
    ) -> Self {
        Self { solver, tips: solver.linkage().tips.len(), goals, reports }
    }
}

impl Run for Solve<'_> {
    fn check(&self, poses: &Poses) -> Result<(), Error> {
        self.solver.linkage().check(poses.rig())?;
        Error::check_length("goals", poses.len() * self.tips, self.goals.len())?;
        Error::check_length("reports", poses.len() * self.tips, self.reports.len())
    }

    #[inline]
    fn split_at(self, instances: usize) -> (Self, Self) {
        let goals = self.goals.split_at(instances * self.tips);
        let reports = self.reports.split_at_mut(instances * self.tips);
        (
            Self { goals: goals.0, reports: reports.0, ..self },
            Self { goals: goals.1, reports: reports.1, ..self },
        )
    }

    #[inline]
    fn run(self, batch: &mut Batch<'_>, scratch: &mut Scratch) {
        prefetch_following(self.goals);
        prefetch_following(self.reports);
        self.solver.solve_batch(&mut Job {
            batch,
            scratch,
            goals: self.goals,
            reports: self.reports,
        });
    }

    fn cost(&self, _: &Rig) -> usize {
        self.solver.cost()
    }

    fn scratch_lanes(&self) -> usize {
        self.solver.scratch_lanes()
    }
}
