//! What a pass remembers from frame to frame, and its plans.
//!
//! Only frames leave a trace. A solve between two, for an event or for physics, starts from the
//! earlier one's memory and is forgotten, so a frame is the same however it was reached.

use std::sync::Arc;

use jointwise::ik::{Memory, Plan, Rehearsal, Report, Solver, Targets};
use jointwise::{Error, Goal, Poses};
use rayon::prelude::*;

/// The most joints times frames that a scene's passes record, to plan ahead.
pub(super) const MOST_RECORDED: usize = 500_000;

/// Where a player is among its frames.
#[derive(Clone, Copy, Default)]
pub(super) struct Clock {
    /// The first frame that has not ended.
    pub frame: usize,
    /// The time of the one before.
    pub last: f64,
}

/// By copy, from some frame on.
#[derive(Clone)]
pub(super) struct ByCopy<T> {
    first_frame: usize,
    items: Vec<(usize, T)>,
}

pub(super) type Plans = Option<Arc<ByCopy<Plan>>>;

#[derive(Clone, Default)]
pub(super) struct Tracking {
    /// For each copy: after the last frame, and after the last solve.
    kept: Vec<Memory>,
    solved: Vec<Memory>,
    /// The first frame that is not in `kept`.
    next_frame: usize,
    /// Of no frames until the pass first acts.
    rehearsals: Option<ByCopy<Rehearsal>>,
    pub plans: Plans,
}

impl Tracking {
    /// Solves every copy at `time`.
    pub fn solve(
        &mut self,
        solver: &Solver,
        poses: &mut Poses,
        (goals, reports): (&[Goal], &mut [Report]),
        time: f64,
        clock: Clock,
    ) -> Result<(), Error> {
        let (each, elapsed) = (solver.memory_len(), (time - clock.last).clamp(0.0, 1e6) as f32);
        if self.next_frame != clock.frame || self.kept.len() != each * poses.len() {
            self.kept.clear();
            self.kept.resize(each * poses.len(), Memory::default());
            self.next_frame = clock.frame;
        }
        self.solved.clone_from(&self.kept);
        if let Some(ByCopy { first_frame, items }) = self.plans.as_deref() {
            for (copy, plan) in items {
                let memory = &mut self.solved[copy * each..][..each];
                plan.guide(clock.frame.wrapping_sub(*first_frame), memory);
            }
        }
        poses.run(
            solver.solve(Targets::Moving { goals, elapsed, memory: &mut self.solved }, reports),
        )
    }

    /// For a pass that has no weight, or whose chain is apart.
    pub fn forget(&mut self) {
        self.solved.clear();
    }

    /// Keeps the last solve, as that of the frame which `clock` is in.
    pub fn end_frame(&mut self, clock: Clock) {
        self.kept.clone_from(&self.solved);
        self.next_frame = clock.frame + 1;
    }

    /// Has the solves of `copies` recorded.
    pub fn rehearse(&mut self, empty: &Rehearsal, copies: impl Iterator<Item = usize>) {
        self.rehearsals = Some(ByCopy {
            first_frame: usize::MAX,
            items: copies.map(|copy| (copy, empty.clone())).collect(),
        });
    }

    pub fn is_rehearsing(&self) -> bool {
        self.rehearsals.is_some()
    }

    /// Notes what a solve at `time` starts from, in a rehearsal.
    pub fn record(
        &mut self,
        poses: &mut Poses,
        goals: &[Goal],
        time: f64,
        clock: Clock,
    ) -> Result<(), Error> {
        let Some(ByCopy { first_frame, items }) = &mut self.rehearsals else { return Ok(()) };
        *first_frame = clock.frame.min(*first_frame);
        let (frame, elapsed) = (clock.frame - *first_frame, (time - clock.last).max(0.0) as f32);
        let tips = goals.len() / poses.len();
        items.iter_mut().try_for_each(|(copy, rehearsal)| {
            rehearsal.record(frame, poses, *copy, &goals[*copy * tips..][..tips], elapsed)
        })
    }

    /// Joints times frames.
    pub fn recorded(&self) -> usize {
        self.rehearsals.iter().flat_map(|it| &it.items).map(|it| it.1.size()).sum()
    }

    /// From what has been recorded.
    pub fn plan(&self, solver: &Solver, poses: &Poses) -> Plans {
        let ByCopy { first_frame, items } = self.rehearsals.as_ref()?;
        let plan = |(copy, rehearsal): &(usize, Rehearsal)| {
            Some((*copy, rehearsal.plan(solver, poses, *copy).ok()??))
        };
        let items = items.par_iter().filter_map(plan).collect();
        Some(Arc::new(ByCopy { first_frame: *first_frame, items }))
    }
}
