//! Builds a solver for one copy of a crowd, again whenever an event changes the tree.

use std::borrow::Cow;

use jointwise::ik::{Solver, SolverDescription};
use jointwise::{Error, NodeId};

use super::limits::Limits;
use crate::graph::{Node, SceneGraph};

/// For the tree, parent inverses and limits of one copy.
pub(super) fn build(
    description: &SolverDescription,
    scene: &SceneGraph,
    limits: &Limits,
    crowd: usize,
    copy: usize,
) -> Result<Solver, Error> {
    let (poses, root) = (scene.crowds()[crowd].poses(), description.root);
    let mut rig = Cow::Borrowed(poses.rig());
    let mut own_limits = Vec::new();
    for &tip in &description.tips {
        let above = |&id: &NodeId| poses.rig().parent(id).ok().flatten().filter(|_| id != root);
        for id in std::iter::successors(Some(tip), above) {
            own_limits.extend(limits.of(Node { crowd, copy, id }).map(|limit| (id, limit)));
            let inverse = poses.parent_inverse(copy, id)?;
            if id != root && inverse != rig.parent_inverse(id)? {
                rig.to_mut().set_parent_inverse(id, inverse)?;
            }
        }
    }
    match Solver::new(&rig, description, &own_limits)? {
        Solver::Feet(feet) => {
            let (boxes, model) = (scene.crowds()[crowd].boxes(), &scene.crowds()[crowd].model);
            let bears_skin = |node| {
                let mut skins = model.iter().flat_map(|model| model.skins());
                boxes.iter().any(|it| it.0 == node) && skins.any(|it| it.joints.contains(&node))
            };
            Ok(Solver::Feet(feet.with_boxes(&rig, boxes)?.with_skinned(&rig, bears_skin)?))
        }
        other => Ok(other),
    }
}

/// Whether some tip does not now lie under the root.
pub(super) fn is_apart(description: &SolverDescription, scene: &SceneGraph, crowd: usize) -> bool {
    let rig = scene.crowds()[crowd].poses().rig();
    let upward = |tip| std::iter::successors(Some(tip), |&id| rig.parent(id).ok()?);
    description.tips.iter().any(|&tip| upward(tip).all(|id| id != description.root))
}
