//! [`Springs`]: the chains as the kernel walks them.

use glam::Vec3;

use super::description::Spring;
use crate::{Error, NodeId, Rig};

/// The spring bones of a rig, with their colliders.
#[derive(Debug, Clone, PartialEq)]
pub struct Springs {
    pub(super) settings: Vec<Spring>,
    pub(super) chains: Vec<Chain>,
    /// Parents first, and all chains side by side, so that neighbours do not wait for each other.
    pub(super) parts: Vec<Part>,
    /// Likewise.
    pub(super) links: Vec<Link>,
    pub(super) shapes: Vec<Shape>,
    /// The shapes that have no node.
    pub(super) obstacles: usize,
    pub(super) joints: Vec<NodeId>,
    /// Of a bone and a collider.
    pub(super) pairs: usize,
}

/// A node that swings and has no ancestor that does, with all that hangs from it.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Chain {
    pub center: Option<NodeId>,
    /// The length of its longest branch at rest, over that of its first bone.
    pub reach: f32,
    pub links: Vec<usize>,
}

/// A node whose place is needed: one that swings, lies between two such, or is the tip of a fork.
/// The first parts are the tops of the chains, in their order.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Part {
    pub node: NodeId,
    /// The rig's, to notice a change of the tree.
    pub parent_node: Option<NodeId>,
    pub parent: Option<usize>,
    pub has_children: bool,
    /// The rigid link that ends at it, unless it sits right at the end of a bone.
    pub offset: Option<usize>,
    /// Its own link, if it swings.
    pub bone: Option<(usize, Tail)>,
}

/// Where a bone ends, in its node's space.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Tail {
    /// At the mean of these children, wherever the animation has them.
    Children(Vec<NodeId>),
    Point(Vec3),
}

/// A bone, or a rigid offset from the end of one. The first links are the top bones of the chains.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Link {
    pub chain: usize,
    /// The link at whose end it starts.
    pub parent: Option<usize>,
    pub part: usize,
    /// Its place among the settings. `None` for a rigid link.
    pub spring: Option<usize>,
    /// For a bone of a relative spring: the nearest bone above it.
    pub leader: Option<usize>,
    /// The length of its pendulum, over its own. It is at least 1.
    pub lever: f32,
    /// The share of critical damping that it has whatever its settings.
    pub least_damping: f32,
    /// For a bone that forks: the rigid links to its branches, whose ends collide too.
    pub prongs: Vec<usize>,
}

/// A collider.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Shape {
    pub node: Option<NodeId>,
    pub ends: [Vec3; 2],
    pub is_capsule: bool,
    /// Radii at right angles, none along a capsule. The longest in the world counts.
    pub radii: [Vec3; 3],
}

impl Springs {
    /// The nodes that swing, parents first. Where no clip turns them, put them
    /// [at rest](crate::rig::rest_of) before each swing.
    pub fn joints(&self) -> &[NodeId] {
        &self.joints
    }

    /// The place of the spring that turns each of [`joints`](Self::joints).
    pub fn owners(&self) -> impl Iterator<Item = usize> {
        self.links.iter().filter_map(|link| link.spring)
    }

    /// How many tests of a bone against a collider each step has.
    pub fn collision_pairs(&self) -> usize {
        self.pairs
    }

    /// Refuses a rig whose tree is no longer the one that they were made for.
    pub(super) fn check(&self, rig: &Rig) -> Result<(), Error> {
        for Part { node, parent_node, parent, bone, .. } in &self.parts {
            let mut is_intact = rig.parent(*node)? == *parent_node || parent.is_none();
            if let Some((_, Tail::Children(children))) = bone {
                for &child in children {
                    is_intact &= rig.parent(child)? == Some(*node);
                }
            }
            if !is_intact {
                let what = format!("the spring at `{}`", rig.name(*node)?.escape_debug());
                return Err(Error::invalid(what, "has come apart: make the springs again"));
            }
        }
        let centers = self.chains.iter().filter_map(|chain| chain.center);
        let carriers = self.shapes.iter().filter_map(|shape| shape.node);
        centers.chain(carriers).try_for_each(|node| rig.slot(node).map(drop))
    }
}
