//! The kinematic tree of a solver: the joints from a root down to its end effectors (tips).

use std::collections::HashMap;

use glam::{DAffine3, DMat3, DVec3, Quat};

use super::joint::Joint;
use super::limit::Limit;
use crate::Error;
use crate::rig::{NodeId, Rig};

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Linkage {
    /// Parents first; the root is 0.
    pub joints: Vec<Joint>,
    /// The index of each tip among the joints.
    pub tips: Vec<usize>,
    /// Each joint at rest, in the space of the root's basis.
    pub rest_frames: Vec<RestFrame>,
    /// The turn from that space to the rig's, at rest.
    pub standing: Quat,
    /// By tip: the way that a foot there would point, along x or z of the rig at rest.
    pub fronts: Vec<DVec3>,
    names: Vec<Box<str>>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct RestFrame {
    /// The space of the joint's basis.
    pub frame: DAffine3,
    origin: DVec3,
}

impl Linkage {
    pub(super) fn new(rig: &Rig, root: NodeId, tips: &[NodeId]) -> Result<Self, Error> {
        let mut linkage = Self {
            joints: Vec::new(),
            tips: Vec::new(),
            rest_frames: Vec::new(),
            standing: standing(rig, root)?,
            fronts: Vec::new(),
            names: Vec::new(),
        };
        let mut indices = HashMap::from([(root, linkage.push(rig, root, None)?)]);
        for &tip in tips {
            let (mut path, mut at) = (Vec::new(), tip);
            while !indices.contains_key(&at) {
                path.push(at);
                let Some(parent) = rig.parent(at)? else {
                    return Err(not_under(rig.name(tip)?, rig.name(root)?));
                };
                at = parent;
            }
            let mut index = indices[&at];
            for node in path.into_iter().rev() {
                index = linkage.push(rig, node, Some(index))?;
                indices.insert(node, index);
            }
            linkage.tips.push(index);
            linkage.fronts.push(linkage.front(rig, index)?);
        }
        Ok(linkage)
    }

    fn push(&mut self, rig: &Rig, node: NodeId, parent: Option<usize>) -> Result<usize, Error> {
        let rest = rig.rest(node)?;
        let frame = match parent {
            Some(parent) => {
                let above = rig.rest(self.joints[parent].node)?.to_affine().as_daffine3();
                self.rest_frames[parent].frame * above * rig.parent_inverse(node)?.as_daffine3()
            }
            None => DAffine3::IDENTITY,
        };
        self.rest_frames
            .push(RestFrame { frame, origin: frame.transform_point3(rest.location.as_dvec3()) });
        self.joints.push(Joint::free(node, parent, rest.rotation));
        self.names.push(rig.name(node)?.into());
        Ok(self.joints.len() - 1)
    }

    /// The level axis that the toes of joint `index` lie along, or +z if its children are no toes.
    fn front(&self, rig: &Rig, index: usize) -> Result<DVec3, Error> {
        let (node, mut toes) = (self.joints[index].node, DVec3::ZERO);
        for child in rig.children(node)? {
            toes +=
                rig.parent_inverse(child)?.transform_point3(rig.rest(child)?.location).as_dvec3();
        }
        let foot = self.rest_frames[index].frame * rig.rest(node)?.to_affine().as_daffine3();
        let DVec3 { x, y, z } =
            self.standing.as_dquat() * foot.transform_vector3(toes).normalize_or_zero();
        Ok(match (-0.87..0.3).contains(&y) {
            true if x.abs() > z.abs() * 2.0 => DVec3::X * x.signum(),
            true if z < -x.abs() => DVec3::NEG_Z,
            _ => DVec3::Z,
        })
    }

    /// Refuses a rig that was edited so that the joints no longer hang together.
    pub(super) fn check(&self, rig: &Rig) -> Result<(), Error> {
        for (index, joint) in self.joints.iter().enumerate() {
            let found = rig.parent(joint.node)?;
            if let Some(parent) = joint.parent
                && found != Some(self.joints[parent].node)
            {
                return Err(Error::invalid(
                    format!("`{}`", self.names[index]),
                    format!(
                        "is no longer a child of `{}`, as its solver needs",
                        self.names[parent]
                    ),
                ));
            }
        }
        Ok(())
    }

    /// Limits on other nodes are passed over.
    pub(super) fn set_limits(&mut self, limits: &[(NodeId, Limit)]) -> Result<(), Error> {
        let by_node: HashMap<NodeId, Limit> = limits.iter().copied().collect();
        for joint in &mut self.joints {
            if let Some(limit) = by_node.get(&joint.node) {
                joint.set_limit(limit.checked()?);
            }
        }
        for index in 1..self.joints.len() {
            let after = self.joints[self.joints[index].parent.unwrap_or(0)].after.as_dquat();
            let joint = &mut self.joints[index];
            joint.mount = DMat3::from_quat((after * joint.before.as_dquat()).normalize()).as_mat3();
        }
        Ok(())
    }

    pub(super) fn set_stiffness(&mut self, node: NodeId, stiffness: f32) -> Result<(), Error> {
        let index = self.index_of(node)?;
        let what = format!("the stiffness of `{}`", self.names[index]);
        self.joints[index].mobility = 1.0 - share(&what, stiffness)?;
        Ok(())
    }

    pub(super) fn index_of(&self, node: NodeId) -> Result<usize, Error> {
        self.joints.iter().position(|joint| joint.node == node).ok_or_else(|| {
            Error::invalid("the node", format!("is not in the chain from `{}`", self.names[0]))
        })
    }

    pub(super) fn name(&self, index: usize) -> &str {
        &self.names[index]
    }

    /// The joint `index` and those above it, upward.
    pub(super) fn upward(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |&at| self.joints[at].parent)
    }

    /// From joint `from` to joint `to`, at rest.
    pub(super) fn span(&self, from: usize, to: usize) -> DVec3 {
        self.rest_frames[to].origin - self.rest_frames[from].origin
    }

    /// The length at rest of the bone that leads to each joint.
    pub(super) fn bone(&self, index: usize) -> f64 {
        self.joints[index].parent.map_or(0.0, |parent| self.span(parent, index).length())
    }
}

/// The product of the rest rotations above `root`.
fn standing(rig: &Rig, root: NodeId) -> Result<Quat, Error> {
    let (mut turn, mut at) = (Quat::IDENTITY, root);
    while let Some(parent) = rig.parent(at)? {
        (turn, at) = ((rig.rest(parent)?.rotation * turn).normalize(), parent);
    }
    Ok(turn)
}

fn not_under(tip: &str, root: &str) -> Error {
    Error::invalid(format!("the tip `{tip}`"), format!("does not lie under the root `{root}`"))
}

/// `value`, if it is from 0 to 1.
pub(super) fn share(what: &str, value: f32) -> Result<f32, Error> {
    if (0.0..=1.0).contains(&value) {
        Ok(value)
    } else {
        Err(Error::invalid(what, "must be from 0 to 1"))
    }
}
