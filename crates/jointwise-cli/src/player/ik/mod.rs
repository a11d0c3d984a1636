//! `[[ik]]` and `[[limit]]`: after clips and keys, each solver runs in file order.

mod ground;
mod limits;
mod order;
mod pass;
mod read;
mod recipe;

use std::collections::HashSet;
use std::io::{self, Write};

use jointwise::glam::Vec3;
use jointwise::ik::{Outcome, Report};
use jointwise::{Limit, NodeId};
use serde::Serialize;

use super::sightings::Sightings;
use crate::file::SceneFile;
use crate::problem::{Locate, Result};
use crate::scene::{Node, Nodes, Scene};
use limits::Limits;
use order::Order;
use pass::Pass;
use recipe::{Built, Recipe, Solver};

/// The most misses that a report in words lists.
const LISTED_MISSES: usize = 10;

/// The most tables for each copy that are still solved together with those of the other copies.
const SHARED_LIMBS: usize = 16;

#[derive(Default)]
pub struct Ik {
    limits: Limits,
    passes: Vec<Pass>,
    /// That of the scene when the solvers were made.
    topology: u64,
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
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Worst {
    /// Metres.
    error: f32,
    /// Degrees.
    angle: f32,
    /// Whether it was met in every frame.
    reached: bool,
}

/// An entry of a bake's report.
#[derive(Serialize)]
pub struct GoalReport {
    tip: String,
    solver: String,
    #[serde(flatten)]
    worst: Worst,
}

impl Ik {
    /// `moved` has the crowd and id of each node whose parent an event changes. A chain through one
    /// need not hang together until it acts.
    pub fn new(
        file: &SceneFile,
        scene: &mut Scene,
        moved: &HashSet<(usize, NodeId)>,
    ) -> Result<Self> {
        let mut ik = Self {
            limits: Limits::new(&file.limit, scene)?,
            topology: scene.topology(),
            ..Self::default()
        };
        let mut pieces = ground::Pieces::default();
        for table in &file.ik {
            let (recipe, order) = read::read(table, scene, &mut pieces)?;
            let tips = recipe.tips.iter().map(|&id| Node { id, ..order.nodes.first() });
            let tree_changes = !moved.is_empty()
                && (tips.chain(order.spots().map(Nodes::first)).flat_map(|end| scene.lineage(end)))
                    .any(|node| moved.contains(&(node.crowd, node.id)));
            for copies in ik.limits.runs(&order.nodes) {
                let solver = recipe.build(scene, &ik.limits, order.nodes.crowd, copies.start);
                if let Err(error) = &solver
                    && !(tree_changes && recipe.is_apart(scene, order.nodes.crowd))
                {
                    return Err(error.clone()).at(table.span);
                }
                let order = Order { nodes: Nodes { copies, ..order.nodes }, ..order.clone() };
                match ik.shared_pass(&recipe, &solver, &order, scene).filter(|_| !tree_changes) {
                    Some(pass) => pass.orders.push(order),
                    None => ik.passes.push(Pass::new(
                        recipe.clone(),
                        solver,
                        order,
                        scene,
                        tree_changes,
                    )),
                }
            }
        }
        Ok(ik)
    }

    /// Tables for one copy after another become one run over the crowd for each limb.
    fn shared_pass(
        &mut self,
        recipe: &Recipe,
        solver: &Built<Solver>,
        order: &Order,
        scene: &Scene,
    ) -> Option<&mut Pass> {
        let latest = self.passes.iter_mut().rev().take(SHARED_LIMBS);
        let mut open = latest.take_while(|pass| pass.ends_before(&order.nodes));
        let alike = open.find(|pass| (&pass.recipe, &pass.solver) == (recipe, solver));
        alike.filter(|_| order.is_independent(scene))
    }

    /// The nodes that are targets and poles, for every copy.
    pub fn targets(&self) -> impl Iterator<Item = Node> {
        self.passes
            .iter()
            .flat_map(|pass| &pass.orders)
            .flat_map(Order::spots)
            .flat_map(Nodes::iter)
    }

    /// In file order. Of two on one node, the later counts.
    pub fn limits(&self) -> &[(Nodes, Limit)] {
        &self.limits.all
    }

    /// Whether feet are locked or eased, so that a frame depends on those before it.
    pub fn has_memory(&self) -> bool {
        self.passes.iter().any(|pass| pass.recipe.lock > 0.0 || pass.recipe.easing > 0.0)
    }

    pub fn solve(&mut self, scene: &mut Scene, time: f64, seen: &Sightings) -> Result<()> {
        let is_outdated =
            std::mem::replace(&mut self.topology, scene.topology()) != scene.topology();
        for pass in &mut self.passes {
            let Order { nodes, span, timing, .. } = &pass.orders[0];
            if is_outdated {
                pass.solver =
                    pass.recipe.build(scene, &self.limits, pass.crowd, nodes.copies.start);
            }
            // Events at time 0 come after its solve, and may yet put the chain together.
            if let Err(error) = &pass.solver
                && time > 0.0
                && timing.weight_at(time) > 0.0
                && !std::mem::replace(&mut self.has_warned, true)
            {
                scene.warn(span.problem(format!("this is not solved at {time:.3} s: {error}")));
            }
            pass.run(scene, time, seen)?;
        }
        Ok(())
    }

    /// Counts the last solve toward the report.
    pub fn note_frame(&mut self) {
        self.passes.iter_mut().for_each(Pass::note_frame);
    }

    /// Every goal of every copy, always in the same order.
    pub fn goals(&self) -> Vec<GoalView> {
        self.passes.iter().flat_map(Pass::views).collect()
    }

    /// In file order.
    pub fn report(&self, scene: &Scene) -> Vec<GoalReport> {
        let entries = self.passes.iter().flat_map(|pass| {
            pass.worst().map(|(table, tip, worst)| {
                let (tip, solver) = (scene.label(tip).to_owned(), pass.recipe.kind.to_string());
                (table, GoalReport { tip, solver, worst })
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

/// A line for all goals, and one for each of the worst that were missed.
pub fn write_summary(goals: &[GoalReport], out: &mut dyn Write) -> io::Result<()> {
    if goals.is_empty() {
        return Ok(());
    }
    let is_missed =
        |goal: &&GoalReport| !goal.worst.reached && goal.worst.error + goal.worst.angle > 0.0;
    let mut missed: Vec<_> = goals.iter().filter(is_missed).collect();
    missed.sort_by(|a, b| b.worst.error.total_cmp(&a.worst.error));
    let reached = goals.iter().filter(|goal| goal.worst.reached).count();
    writeln!(out, "  IK: {reached} of {} goals reached throughout", goals.len())?;
    for GoalReport { tip, solver, worst: Worst { error, angle, .. } } in
        missed.into_iter().take(LISTED_MISSES)
    {
        let tip = crate::problem::printable(tip);
        writeln!(out, "    `{tip}` ({solver}) missed by up to {error:.4} m and {angle:.2}°")?;
    }
    Ok(())
}
