//! `[[ik]]` and `[[limit]]`: after clips and keys, each solver runs in file order.

mod constraint;
mod foresight;
mod ground;
mod limits;
mod pass;
mod read;
mod schedule;
mod solver;
mod tracking;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use jointwise::glam::Vec3;
use jointwise::ik::{Outcome, Report, Solver, SolverDescription, SolverKind};
use jointwise::{Limit, NodeId};

use super::simulated::SimulatedTransforms;
use crate::file::SceneFile;
use crate::graph::{Node, Nodes, SceneGraph};
use crate::problem::{Locate, Result};
use crate::report::GoalReport;
use constraint::Constraint;
use limits::Limits;
use pass::Pass;
use schedule::Schedule;
use tracking::{Clock, Plans};

/// The most tables for each copy that are still solved together with those of the other copies.
const SHARED_LIMBS: usize = 16;

#[derive(Clone, Default)]
pub struct Ik {
    limits: Arc<Limits>,
    passes: Vec<Pass>,
    schedule: Arc<Schedule>,
    /// The passes of the last whole solve.
    active: Vec<usize>,
    has_memory: bool,
    clock: Clock,
    /// By pass, once a player has made them.
    plans: Arc<OnceLock<Vec<Plans>>>,
    /// Whether a chain that is apart has been warned of.
    has_warned: bool,
}

/// One goal of one copy, as it was last solved, in the world.
pub struct GoalView {
    pub root: Node,
    pub tip: Node,
    pub target: Vec3,
    pub pole: Option<Vec3>,
    /// 0 while it does not act.
    pub weight: f32,
    /// Metres, or for `aim` radians.
    pub error: f32,
    /// For `aim`, the axis in the tip's frame.
    pub aim: Option<Vec3>,
    pub reached: bool,
}

/// How far one goal was missed, at worst.
#[derive(Debug, Clone, Copy, Default)]
pub struct Worst {
    /// Metres.
    error: f32,
    /// Degrees.
    angle: f32,
    /// Whether it was met in every frame.
    reached: bool,
}

/// About what one goal of one copy takes, with its row in the report.
const GOAL_BYTES: u64 = 400;

impl Ik {
    /// `moved` has the crowd and id of each node whose parent an event changes. A chain through one
    /// need not hang together until it acts.
    pub fn new(
        file: &SceneFile,
        scene: &mut SceneGraph,
        moved: &HashSet<(usize, NodeId)>,
    ) -> Result<Self> {
        let mut ik = Self { limits: Limits::new(&file.limit, scene)?.into(), ..Self::default() };
        // By crowd and copy: the last pass that has a table for it alone.
        let mut latest = HashMap::new();
        let tables = file.ik.iter().map(|table| read::read(table, scene));
        let tables = tables.collect::<Result<Vec<_>>>()?;
        let goals = tables.iter().map(|it| it.0.tips.len() * it.1.nodes.copies.len()).sum();
        crate::limits::check_copies("IK goals", goals, GOAL_BYTES)?;
        for (table, (description, constraint)) in file.ik.iter().zip(tables) {
            let tips = description.tips.iter().map(|&id| Node { id, ..constraint.nodes.first() });
            let tree_changes = !moved.is_empty()
                && (tips
                    .chain(constraint.locator_nodes().map(Nodes::first))
                    .flat_map(|end| scene.lineage(end)))
                .any(|node| moved.contains(&(node.crowd, node.id)));
            for copies in ik.limits.runs(&constraint.nodes) {
                let solver = solver::build(
                    &description,
                    scene,
                    &ik.limits,
                    constraint.nodes.crowd,
                    copies.start,
                );
                if let Err(error) = &solver
                    && !(tree_changes
                        && solver::is_apart(&description, scene, constraint.nodes.crowd))
                {
                    return Err(error.clone()).at(table.span);
                }
                let constraint = Constraint {
                    nodes: Nodes { copies, ..constraint.nodes },
                    ..constraint.clone()
                };
                let copy = (constraint.nodes.crowd, constraint.nodes.copies.start);
                let is_sharable = !tree_changes && constraint.is_independent(scene);
                let after = latest.get(&copy).copied();
                let shared = is_sharable
                    .then(|| ik.shared_pass(copy.0, after, &description, &solver))
                    .flatten();
                latest.insert(copy, shared.unwrap_or(ik.passes.len()));
                match shared {
                    Some(pass) => ik.passes[pass].constraints.push(constraint),
                    None => ik.passes.push(Pass::new(
                        description.clone(),
                        solver,
                        constraint,
                        scene,
                        tree_changes,
                    )),
                }
            }
        }
        ik.has_memory = ik.passes.iter().any(Pass::has_memory);
        ik.schedule = Schedule::new(&ik.passes, scene).into();
        Ok(ik)
    }

    /// Tables for single copies become one run over the crowd for each limb. This finds the first
    /// that is alike, among the latest that come `after` the copy's own last.
    fn shared_pass(
        &self,
        crowd: usize,
        after: Option<usize>,
        description: &SolverDescription,
        solver: &Result<Solver, jointwise::Error>,
    ) -> Option<usize> {
        let latest = self.passes.iter().enumerate().rev().take(SHARED_LIMBS);
        let open = latest.take_while(|&(index, pass)| {
            Some(index) > after && !pass.is_alone && pass.crowd == crowd
        });
        open.filter(|(_, pass)| (&pass.description, &pass.solver) == (description, solver))
            .last()
            .map(|it| it.0)
    }

    /// The nodes that are targets and poles at `time`, for every copy.
    pub fn targets(&self, time: f64) -> impl Iterator<Item = Node> {
        let active = self
            .schedule
            .active
            .at(time)
            .into_iter()
            .flat_map(|pass| &self.passes[pass].constraints);
        active.flat_map(Constraint::locator_nodes).flat_map(Nodes::iter)
    }

    /// In file order. Of two on one node, the later counts.
    pub fn limits(&self) -> &[(Nodes, Limit)] {
        &self.limits.all
    }

    /// Whether it places feet, so that a frame depends on those before it.
    pub fn has_memory(&self) -> bool {
        self.has_memory
    }

    /// Whether any solver goes on from the last frame, if it has had that.
    pub fn tracks(&self) -> bool {
        self.passes.iter().any(|pass| pass.description.kind != SolverKind::Feet)
    }

    /// Makes the last solve, at `time`, the frame that later solves go on from.
    pub fn end_frame(&mut self, time: f64) {
        self.active.iter().for_each(|&pass| self.passes[pass].tracking.end_frame(self.clock));
        self.clock = Clock { frame: self.clock.frame + 1, last: time };
    }

    /// For when the frames come at other times.
    pub(super) fn drop_plans(&mut self) {
        self.plans = Arc::default();
    }

    pub fn solve(
        &mut self,
        scene: &mut SceneGraph,
        time: f64,
        simulated: &SimulatedTransforms,
    ) -> Result<()> {
        let active = self.schedule.active.at(time);
        for &pass in self.active.iter().filter(|pass| active.binary_search(pass).is_err()) {
            self.passes[pass].rest();
        }
        active.iter().try_for_each(|&pass| self.run(pass, scene, time, simulated))?;
        self.active = active;
        Ok(())
    }

    /// Only these `passes`, none of which reads a ragdoll.
    pub(super) fn solve_only(
        &mut self,
        passes: &BTreeSet<usize>,
        scene: &mut SceneGraph,
        time: f64,
    ) -> Result<()> {
        for &pass in passes {
            self.run(pass, scene, time, &SimulatedTransforms::default())?;
            if self.active.binary_search(&pass).is_err() {
                self.passes[pass].rest();
            }
        }
        Ok(())
    }

    /// Has `passes` that have yet to start note where their targets are, before a hand takes those.
    pub(super) fn remember(
        &mut self,
        passes: &BTreeSet<usize>,
        scene: &mut SceneGraph,
        time: f64,
    ) -> Result<()> {
        let simulated = SimulatedTransforms::default();
        passes
            .iter()
            .try_for_each(|&pass| self.passes[pass].set_goals(scene, time, &simulated).map(drop))
    }

    fn run(
        &mut self,
        pass: usize,
        scene: &mut SceneGraph,
        time: f64,
        simulated: &SimulatedTransforms,
    ) -> Result<()> {
        let pass = &mut self.passes[pass];
        let Constraint { nodes, span, timing, .. } = &pass.constraints[0];
        if std::mem::replace(&mut pass.topology, scene.topology()) != scene.topology() {
            let copy = nodes.copies.start;
            let solver = solver::build(&pass.description, scene, &self.limits, pass.crowd, copy);
            let joints = |solver: &Result<Solver, _>| solver.as_ref().ok().map(Solver::memory_len);
            if joints(&solver) != joints(&pass.solver) {
                pass.tracking = Default::default();
            }
            pass.solver = solver;
        }
        // Events at time 0 come after its solve, and may yet put the chain together.
        if let Err(error) = &pass.solver
            && time > 0.0
            && timing.weight_at(time) > 0.0
            && !std::mem::replace(&mut self.has_warned, true)
        {
            scene.warn(span.problem(format!("this is not solved at {time:.3} s: {error}")));
        }
        pass.run(scene, time, self.clock, simulated)
    }

    /// Counts the last solve toward the report.
    pub fn note_frame(&mut self) {
        self.active.iter().for_each(|&pass| self.passes[pass].note_frame());
    }

    /// Every goal of every copy, always in the same order.
    pub fn goals(&self) -> Vec<GoalView> {
        self.passes.iter().flat_map(Pass::views).collect()
    }

    /// In file order.
    pub fn report(&self, scene: &SceneGraph) -> Vec<GoalReport> {
        let entries = self.passes.iter().flat_map(|pass| {
            pass.worst().map(|(table, tip, worst)| {
                let (tip, solver) =
                    (scene.label(tip).to_owned(), pass.constraints[0].kind.to_string());
                let Worst { error, angle, reached } = worst;
                (table, GoalReport { tip, solver, error, angle, reached })
            })
        });
        let mut entries: Vec<_> = entries.collect();
        entries.sort_by_key(|&(table, _)| table);
        entries.into_iter().map(|(_, entry)| entry).collect()
    }
}

impl Worst {
    fn including(before: Option<Self>, report: &Report) -> Option<Self> {
        if report.outcome() == Outcome::Idle {
            return before;
        }
        let before = before.unwrap_or(Self { reached: true, ..Self::default() });
        Some(Self {
            error: before.error.max(report.distance().min(f32::MAX)),
            angle: before.angle.max(report.angle().to_degrees()),
            reached: before.reached && report.reached(),
        })
    }
}
