//! What one table asks of some copies, and when.

use jointwise::Goal;
use jointwise::glam::{Mat3, Vec3};

use super::ground::Piece;
use crate::problem::{Result, Span};
use crate::scene::{Node, Nodes, Scene};

#[derive(Clone)]
pub(super) struct Order {
    /// The first tip, in the copies that it is for.
    pub nodes: Nodes,
    pub span: Span,
    pub timing: Timing,
    /// By tip; none for feet.
    pub goals: Vec<Aimed>,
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
pub(super) struct Aimed {
    pub target: Spot,
    pub pole: Option<Spot>,
    /// Radians.
    pub twist: f32,
    pub match_rotation: bool,
}

#[derive(Clone)]
pub(super) enum Spot {
    Point(Vec3),
    Node(Nodes),
}

impl Timing {
    pub(super) fn weight_at(&self, time: f64) -> f32 {
        let inside = (time - self.start).min(self.end - time);
        let share = if inside >= self.fade { 1.0 } else { (inside / self.fade).max(0.0) };
        self.weight * (share * share * (3.0 - 2.0 * share)) as f32
    }
}

impl Order {
    /// Whether one of its targets or poles is in its own crowd, or hangs from it.
    pub(super) fn looks_at_own_crowd(&self, scene: &Scene) -> bool {
        let mut spots = self.goals.iter().flat_map(|goal| goal.pole.iter().chain([&goal.target]));
        spots.any(|spot| {
            let Spot::Node(nodes) = spot else { return false };
            let mut above = std::iter::successors(Some(nodes.first()), |&node| scene.parent(node));
            above.any(|node| node.crowd == self.nodes.crowd)
        })
    }
}

impl Aimed {
    /// Whether its target or pole hangs under `root`, and so would move as the chain does.
    pub(super) fn hangs_under(&self, root: Node, scene: &Scene) -> bool {
        self.pole.iter().chain([&self.target]).any(|spot| {
            let Spot::Node(nodes) = spot else { return false };
            let upward = |&node: &Node| scene.parent(node);
            std::iter::successors(Some(nodes.for_copy(root.copy)), upward).any(|node| node == root)
        })
    }

    pub(super) fn goal(&self, copy: usize, scene: &mut Scene) -> Result<Goal> {
        let mut goal = Goal::at(self.target.position(copy, scene)?).with_twist(self.twist);
        if let Some(pole) = &self.pole {
            goal = goal.with_pole(pole.position(copy, scene)?);
        }
        if let (true, Spot::Node(nodes)) = (self.match_rotation, &self.target) {
            goal = goal.with_rotation_of(Mat3::from(scene.world(nodes.for_copy(copy))?.matrix3));
        }
        Ok(goal)
    }
}

impl Spot {
    fn position(&self, copy: usize, scene: &mut Scene) -> Result<Vec3> {
        match self {
            Self::Point(point) => Ok(*point),
            Self::Node(nodes) => Ok(scene.world(nodes.for_copy(copy))?.translation.into()),
        }
    }
}
