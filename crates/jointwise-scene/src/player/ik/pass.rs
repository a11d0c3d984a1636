//! One solver's run over a crowd.

use jointwise::Goal;
use jointwise::ik::{Outcome, Rehearsal, Report, Solver, SolverDescription, Stance};

use super::constraint::Constraint;
use super::ground::Footing;
use super::tracking::{Clock, Tracking};
use super::{GoalView, Worst};
use crate::graph::{Node, SceneGraph};
use crate::player::simulated::SimulatedTransforms;
use crate::problem::{Locate, Result, Span};

/// The slices hold one item for each tip of each copy in the crowd.
#[derive(Clone)]
pub(super) struct Pass {
    pub crowd: usize,
    /// Whether it must keep its place in the file, and so share no run with other tables.
    pub is_alone: bool,
    pub description: SolverDescription,
    /// An error while events have the chain apart.
    pub solver: Result<Solver, jointwise::Error>,
    /// That of the scene when the solver was made.
    pub topology: u64,
    /// Each for other copies.
    pub constraints: Vec<Constraint>,
    pub tracking: Tracking,
    goals: Vec<Goal>,
    /// Whether each goal was ever apart from its chain. Empty if no event can change that.
    was_apart: Vec<bool>,
    reports: Vec<Report>,
    stances: Vec<Stance>,
    footing: Footing,
    /// In frames at full weight, and in all others in which it acts.
    worst: Vec<[Option<Worst>; 2]>,
    /// Of the last run.
    time: f64,
}

impl Pass {
    pub(super) fn new(
        description: SolverDescription,
        solver: Result<Solver, jointwise::Error>,
        constraint: Constraint,
        scene: &SceneGraph,
        tree_changes: bool,
    ) -> Self {
        let crowd = constraint.nodes.crowd;
        let count = scene.crowds()[crowd].poses().len() * description.tips.len();
        let mut idle = Stance::default();
        idle.set_weight(0.0);
        Self {
            crowd,
            is_alone: tree_changes || !constraint.is_independent(scene),
            stances: vec![idle; if constraint.ground.is_empty() { 0 } else { count }],
            footing: Footing::default(),
            description,
            solver,
            topology: scene.topology(),
            constraints: vec![constraint],
            tracking: Tracking::default(),
            goals: vec![Goal::NONE; count],
            was_apart: vec![false; if tree_changes { count } else { 0 }],
            reports: vec![Report::default(); count],
            worst: vec![[None; 2]; count],
            time: 0.0,
        }
    }

    /// Whether it places feet, so that a frame depends on those before it.
    pub(super) fn has_memory(&self) -> bool {
        !self.stances.is_empty()
    }

    /// An empty one, if its solver can gain from knowing the motion ahead and no event changes its
    /// chain.
    pub(super) fn rehearsal(&self) -> Option<Rehearsal> {
        let mut goals = self.constraints.iter().flat_map(|it| &it.goals);
        let solver = self.solver.as_ref().ok().filter(|_| self.was_apart.is_empty())?;
        Rehearsal::new(solver, goals.any(|goal| goal.match_rotation))
    }

    /// Has its solves recorded, if it has a [`rehearsal`](Self::rehearsal).
    pub(super) fn rehearse(&mut self) {
        if let Some(empty) = self.rehearsal() {
            let copies = self.constraints.iter().flat_map(|it| it.nodes.copies.clone());
            self.tracking.rehearse(&empty, copies);
        }
    }

    /// Whether an event may put its target under its chain.
    pub(super) fn may_take_its_target(&self) -> bool {
        !self.was_apart.is_empty()
    }

    pub(super) fn run(
        &mut self,
        scene: &mut SceneGraph,
        time: f64,
        clock: Clock,
        simulated: &SimulatedTransforms,
    ) -> Result<()> {
        let elapsed = (time - std::mem::replace(&mut self.time, time)).max(0.0) as f32;
        let is_active = self.set_goals(scene, time, simulated)?;
        let (goals, reports, span) = (&self.goals, &mut self.reports, self.constraints[0].span);
        if self.tracking.is_rehearsing() {
            self.tracking.record(scene.poses_mut(self.crowd)?, goals, time, clock).at(span)?;
        }
        let solver = match &self.solver {
            Ok(Solver::Feet(_)) => return self.place_feet(scene, elapsed),
            Ok(solver) if is_active => solver,
            _ => {
                reports.fill(Report::default());
                self.tracking.forget();
                return Ok(());
            }
        };
        let poses = scene.poses_mut(self.crowd)?;
        self.tracking.solve(solver, poses, (goals, reports), time, clock).at(span)
    }

    /// For when it has stopped acting.
    pub(super) fn rest(&mut self) {
        self.reports.fill(Report::default());
    }

    /// Says whether any has weight.
    pub(super) fn set_goals(
        &mut self,
        scene: &mut SceneGraph,
        time: f64,
        simulated: &SimulatedTransforms,
    ) -> Result<bool> {
        let (tips, mut is_active) = (self.description.tips.len(), false);
        for constraint in &self.constraints {
            let weight = constraint.timing.weight_at(time);
            is_active |= weight > 0.0;
            for copy in constraint.nodes.copies.clone() {
                let root = Node { crowd: self.crowd, copy, id: self.description.root };
                for (slot, tip_goal) in (copy * tips..).zip(&constraint.goals) {
                    // A hand that has taken its target must not chase it: the goal stays where it was.
                    let is_taken = self.was_apart.get_mut(slot).is_some_and(|was_apart| {
                        let hangs = tip_goal.hangs_under(root, scene);
                        *was_apart |= !hangs;
                        hangs && *was_apart
                    });
                    let goal = if is_taken {
                        self.goals[slot]
                    } else {
                        tip_goal.goal(root, scene, simulated)?
                    };
                    self.goals[slot] = goal.with_weight(weight);
                }
                let stances = self.stances.iter_mut().skip(copy * tips).take(tips);
                stances.for_each(|stance| stance.set_weight(weight));
            }
        }
        Ok(is_active)
    }

    fn place_feet(&mut self, scene: &mut SceneGraph, elapsed: f32) -> Result<()> {
        let (Ok(Solver::Feet(feet)), constraint) = (&self.solver, &self.constraints[0]) else {
            return Ok(());
        };
        let terrains = self.footing.place(feet, constraint, scene, elapsed)?;
        let first = constraint.nodes.copies.start;
        let ground = |copy: usize, _, foot| terrains.under(copy.checked_sub(first)?, foot);
        let stage = feet.solve(elapsed, &ground, &mut self.stances, &mut self.reports);
        scene.poses_mut(self.crowd)?.run(stage).at(constraint.span)?;
        for (goal, stance) in self.goals.iter_mut().zip(&self.stances) {
            *goal = Goal::at(stance.target()).with_weight(stance.weight());
        }
        Ok(())
    }

    /// Each goal's constraint, its tip, and its place in the slices.
    fn slots(&self) -> impl Iterator<Item = (&Constraint, Node, usize)> {
        let (crowd, tips) = (self.crowd, &self.description.tips);
        let copies = self.constraints.iter().flat_map(|constraint| {
            constraint.nodes.iter().map(move |node| (constraint, node.copy))
        });
        copies.flat_map(move |(constraint, copy)| {
            let slot =
                move |(tip, &id)| (constraint, Node { crowd, copy, id }, copy * tips.len() + tip);
            tips.iter().enumerate().map(slot)
        })
    }

    /// Counts the last run toward the worst misses.
    pub(super) fn note_frame(&mut self) {
        let mut worst = std::mem::take(&mut self.worst);
        for (constraint, _, slot) in self.slots() {
            let is_fading = self.goals[slot].weight() < constraint.timing.weight;
            let worst = &mut worst[slot][usize::from(is_fading)];
            *worst = Worst::including(*worst, &self.reports[slot]);
        }
        self.worst = worst;
    }

    /// A goal that is fading in or out is not meant to be reached, so such frames count only for
    /// one that has no others.
    pub(super) fn worst(&self) -> impl Iterator<Item = (Span, Node, Worst)> {
        self.slots().map(|(constraint, tip, slot)| {
            (constraint.span, tip, self.worst[slot][0].or(self.worst[slot][1]).unwrap_or_default())
        })
    }

    pub(super) fn views(&self) -> impl Iterator<Item = GoalView> {
        self.slots().map(|(_, tip, slot)| {
            let (goal, report) = (&self.goals[slot], &self.reports[slot]);
            let (root, aim) = match &self.solver {
                Ok(Solver::Aim(aim)) => (self.description.root, Some(aim.axes()[0])),
                Ok(Solver::Feet(feet)) => (feet.legs()[slot % feet.legs().len()].joints()[0], None),
                _ => (self.description.root, None),
            };
            GoalView {
                root: Node { id: root, ..tip },
                tip,
                target: Some(goal.target()).filter(|target| target.is_finite()).unwrap_or_default(),
                pole: goal.pole(),
                weight: if report.outcome() == Outcome::Idle { 0.0 } else { goal.weight() },
                error: if aim.is_some() { report.angle() } else { report.distance() },
                aim,
                reached: report.reached(),
            }
        })
    }
}
