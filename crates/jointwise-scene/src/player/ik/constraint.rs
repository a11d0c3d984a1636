//! An IK constraint: the goals that one table sets for some copies, and when.

use jointwise::Goal;
use jointwise::glam::{Affine3A, Vec3};

use super::ground::Piece;
use crate::file::ik::SolverKind;
use crate::graph::{Node, Nodes, SceneGraph};
use crate::player::simulated::SimulatedTransforms;
use crate::problem::{Result, Span};

#[derive(Clone)]
pub(super) struct Constraint {
    pub kind: SolverKind,
    /// The first tip, in the copies that it is for.
    pub nodes: Nodes,
    pub span: Span,
    pub timing: Timing,
    /// By tip; none for feet.
    pub goals: Vec<TipGoal>,
    pub ground: Vec<Piece>,
}

#[derive(Clone, Copy)]
pub(super) struct Timing {
    pub weight: f32,
    pub start: f64,
    pub end: f64,
    pub fade: f64,
}

#[derive(Clone)]
pub(super) struct TipGoal {
    pub target: Locator,
    pub pole: Option<Locator>,
    /// Radians.
    pub twist: f32,
    pub match_rotation: bool,
}

/// Where a target or a pole is.
#[derive(Clone)]
pub(super) enum Locator {
    Point(Vec3),
    Node(Nodes),
}

impl Timing {
    pub(super) fn spans(&self, time: f64) -> bool {
        (self.start..=self.end).contains(&time)
    }

    pub(super) fn weight_at(&self, time: f64) -> f32 {
        let inside = (time - self.start).min(self.end - time);
        let share = if inside >= self.fade { 1.0 } else { (inside / self.fade).max(0.0) };
        self.weight * (share * share * (3.0 - 2.0 * share)) as f32
    }
}

impl Constraint {
    /// The nodes that are its targets and poles.
    pub(super) fn locator_nodes(&self) -> impl Iterator<Item = &Nodes> {
        self.goals.iter().flat_map(TipGoal::locator_nodes)
    }

    /// Those, and the nodes that are its ground.
    pub(super) fn input_nodes(&self) -> impl Iterator<Item = &Nodes> {
        self.locator_nodes().chain(self.ground.iter().map(|piece| &piece.nodes))
    }

    /// Whether it is for one copy and has goals, none of which is in another copy or hangs from one.
    pub(super) fn is_independent(&self, scene: &SceneGraph) -> bool {
        let mut above = self.locator_nodes().flat_map(|nodes| scene.lineage(nodes.first()));
        let Node { crowd, copy, .. } = self.nodes.first();
        self.nodes.copies.len() == 1
            && !self.goals.is_empty()
            && above.all(|node| node.crowd != crowd || node.copy == copy)
    }
}

impl TipGoal {
    fn locator_nodes(&self) -> impl Iterator<Item = &Nodes> {
        self.pole.iter().chain([&self.target]).filter_map(|locator| match locator {
            Locator::Node(nodes) => Some(nodes),
            Locator::Point(_) => None,
        })
    }

    /// Whether its target or pole hangs under `root`, and so would move as the chain does.
    pub(super) fn hangs_under(&self, root: Node, scene: &SceneGraph) -> bool {
        self.locator_nodes()
            .any(|nodes| scene.lineage(nodes.for_copy(root.copy)).any(|node| node == root))
    }

    /// For the chain from `root`.
    pub(super) fn goal(
        &self,
        root: Node,
        scene: &mut SceneGraph,
        simulated: &SimulatedTransforms,
    ) -> Result<Goal> {
        let mut world = |locator: &Locator| match locator {
            Locator::Point(point) => Ok(Affine3A::from_translation(*point)),
            Locator::Node(nodes) => simulated.world(nodes.for_copy(root.copy), root, scene),
        };
        let target = world(&self.target)?;
        let mut goal = Goal::at(target.translation.into()).with_twist(self.twist);
        if let Some(pole) = &self.pole {
            goal = goal.with_pole(world(pole)?.translation.into());
        }
        Ok(if self.match_rotation { goal.with_rotation_of(target.matrix3.into()) } else { goal })
    }
}
