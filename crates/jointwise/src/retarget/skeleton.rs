//! A rig, with what is known of its poses.

use std::borrow::Cow;
use std::collections::HashMap;
use std::iter::successors;
use std::ops::Range;

use glam::{Affine3A, Vec3};

use super::morphs::TargetNames;
use super::sampling::Sampler;
use crate::math::invert_affine;
use crate::{Clip, Error, NodeId, Rig, Transform};

/// How many poses of its clips a skeleton keeps.
const SAMPLES: usize = 64;

/// Each joint's matrix in model space.
pub(super) type Pose = Vec<Affine3A>;

/// A rig, and the evidence by which it is compared with another.
#[derive(Debug, Clone)]
pub struct Skeleton {
    /// Depth first, so that a subtree is a range.
    pub(super) joints: Vec<Joint>,
    indices: HashMap<NodeId, usize>,
    pub(super) rest: Pose,
    pub(super) bind: Option<Pose>,
    /// Poses from its clips.
    pub(super) motion: Vec<Pose>,
    pub(super) is_skinned: bool,
    pub(super) target_names: TargetNames,
}

#[derive(Debug, Clone)]
pub(super) struct Joint {
    pub node: NodeId,
    pub name: String,
    pub parent: Option<usize>,
    pub basis: Transform,
    pub parent_inverse: Affine3A,
    /// Vertices follow it. True of all joints where there is no skin.
    pub bears_skin: bool,
    /// It, or a joint under it, bears skin.
    pub is_bone: bool,
    /// One past the last of its subtree.
    end: usize,
}

impl Skeleton {
    /// `rig`, in its rest pose.
    pub fn new(rig: &Rig) -> Self {
        let (mut joints, mut indices) = (Vec::<Joint>::new(), HashMap::new());
        let tops = rig.nodes().filter(|&node| matches!(rig.parent(node), Ok(None)));
        for node in tops.filter_map(|top| rig.subtree(top).ok()).flatten() {
            let parent = rig.parent(node).ok().flatten();
            indices.insert(node, joints.len());
            joints.push(Joint {
                node,
                name: rig.name(node).unwrap_or_default().to_owned(),
                parent: parent.and_then(|parent| indices.get(&parent).copied()),
                basis: rig.rest(node).unwrap_or(Transform::IDENTITY),
                parent_inverse: rig.parent_inverse(node).unwrap_or_default(),
                bears_skin: true,
                is_bone: true,
                end: joints.len() + 1,
            });
        }
        for child in (0..joints.len()).rev() {
            if let Some(parent) = joints[child].parent {
                joints[parent].end = joints[parent].end.max(joints[child].end);
            }
        }
        let mut rest = Pose::with_capacity(joints.len());
        for joint in &joints {
            rest.push(joint.parent.map_or(joint.local(), |parent| rest[parent] * joint.local()));
        }
        let (bind, motion, target_names) = Default::default();
        Self { joints, indices, rest, bind, motion, is_skinned: false, target_names }
    }

    /// The same, with the names of the morph targets of the mesh at node `mesh`.
    #[must_use]
    pub fn with_morph_targets(mut self, mesh: NodeId, names: Vec<String>) -> Self {
        self.target_names.insert(mesh, names);
        self
    }

    /// The same, knowing that vertices follow `joints` and no others. That tells the joints of a
    /// body from its controls, leaf bones and props.
    ///
    /// # Errors
    /// If a node is not in the rig.
    pub fn with_weighted_joints(mut self, joints: &[NodeId]) -> Result<Self, Error> {
        self.is_skinned = true;
        for joint in &mut self.joints {
            (joint.bears_skin, joint.is_bone) = (false, false);
        }
        for &node in joints {
            let index = self.index(node)?;
            self.joints[index].bears_skin = true;
        }
        for index in (0..self.joints.len()).rev() {
            self.joints[index].is_bone |= self.joints[index].bears_skin;
            if let Joint { parent: Some(parent), is_bone: true, .. } = self.joints[index] {
                self.joints[parent].is_bone = true;
            }
        }
        Ok(self)
    }

    /// The same, also in the pose in which the mesh of node `mesh` was bound to `joints`. That
    /// serves where the rest pose does not: an FBX often rests in mid-stride. A bind pose that has
    /// a singular matrix is left out.
    ///
    /// # Errors
    /// If a node is not in the rig, or there is not one inverse bind matrix for each joint.
    pub fn with_bind_pose(
        self,
        mesh: NodeId,
        joints: &[NodeId],
        inverse_binds: &[Affine3A],
    ) -> Result<Self, Error> {
        Error::check_length("inverse bind matrices", joints.len(), inverse_binds.len())?;
        let mesh = self.rest[self.index(mesh)?];
        let mut bound = vec![None; self.joints.len()];
        for (&node, &inverse) in joints.iter().zip(inverse_binds) {
            let Ok(bind) = invert_affine(inverse) else { return Ok(self) };
            bound[self.index(node)?] = Some(mesh * bind);
        }
        let mut pose = Pose::with_capacity(bound.len());
        for (joint, bound) in self.joints.iter().zip(bound) {
            let above = joint.parent.map_or(Affine3A::IDENTITY, |parent| pose[parent]);
            pose.push(bound.unwrap_or(above * joint.local()));
        }
        Ok(Self { bind: Some(pose), ..self })
    }

    /// The same, knowing how `clips` move it. A capture needs that: its rest pose may have every
    /// bone along one axis, and says nothing of the floor.
    #[must_use]
    pub fn with_clips(self, clips: &[Clip]) -> Self {
        let moving = clips.iter().filter(|clip| !clip.tracks().is_empty());
        let clips = Vec::from_iter(moving.take(SAMPLES));
        let mut motion = Vec::new();
        for clip in &clips {
            let (mut sampler, count) = (Sampler::new(&self, clip), SAMPLES / clips.len());
            for sample in 0..count {
                let time = clip.duration() * ((sample as f32 + 0.5) / count as f32);
                motion.push(sampler.pose(Affine3A::IDENTITY, 0, time).to_vec());
            }
        }
        Self { motion, ..self }
    }

    /// Itself, or with `clip` if it knows none.
    pub(super) fn seen_in(&self, clip: &Clip) -> Cow<'_, Self> {
        match self.motion.is_empty() {
            true => Cow::Owned(self.clone().with_clips(std::slice::from_ref(clip))),
            false => Cow::Borrowed(self),
        }
    }

    pub(super) fn index(&self, node: NodeId) -> Result<usize, Error> {
        self.indices.get(&node).copied().ok_or(Error::StaleId { kind: "node" })
    }

    pub(super) fn all(&self) -> Range<usize> {
        0..self.joints.len()
    }

    pub(super) fn subtree(&self, joint: usize) -> Range<usize> {
        joint..self.joints[joint].end
    }

    pub(super) fn is_above(&self, ancestor: usize, joint: usize) -> bool {
        ancestor != joint && self.subtree(ancestor).contains(&joint)
    }

    pub(super) fn children(&self, joint: usize) -> impl Iterator<Item = usize> {
        let within = move |child: usize| (child < self.joints[joint].end).then_some(child);
        successors(within(joint + 1), move |&child| within(self.joints[child].end))
    }

    /// `joint` and those above it, from it up.
    pub(super) fn ancestry(&self, joint: usize) -> impl Iterator<Item = usize> {
        successors(Some(joint), |&joint| self.joints[joint].parent)
    }

    /// The lowest joint that is, or is above, both.
    pub(super) fn common_ancestor(&self, first: usize, second: usize) -> Option<usize> {
        self.ancestry(first).find(|&joint| self.subtree(joint).contains(&second))
    }

    /// The joints under `top` and above `bottom`, downward.
    pub(super) fn between(&self, top: usize, bottom: usize) -> Vec<usize> {
        let above = self.ancestry(bottom).skip(1);
        let mut path = Vec::from_iter(above.take_while(|&joint| self.is_above(top, joint)));
        path.reverse();
        path
    }

    /// For each joint, the nearest above it that is `marked`.
    pub(super) fn nearest_above(&self, marked: impl Fn(usize) -> bool) -> Vec<Option<usize>> {
        let mut nearest = Vec::with_capacity(self.joints.len());
        for joint in &self.joints {
            nearest
                .push(joint.parent.and_then(|it| if marked(it) { Some(it) } else { nearest[it] }));
        }
        nearest
    }

    /// The poses that show the body as it is used: a skinned one's rest, and a capture's motion.
    pub(super) fn evidence(&self) -> &[Pose] {
        match self.is_skinned || self.motion.is_empty() {
            true => std::slice::from_ref(&self.rest),
            false => &self.motion,
        }
    }

    /// Where `joint` is in the first pose of the evidence.
    pub(super) fn place(&self, joint: usize) -> Vec3 {
        self.evidence()[0][joint].translation.into()
    }

    pub(super) fn distance(&self, first: usize, second: usize) -> f32 {
        self.place(first).distance(self.place(second))
    }

    /// The names of the first few of `joints`, for a message.
    pub(super) fn listed(&self, joints: &[usize]) -> String {
        const SHOWN: usize = 6;
        let names = joints.iter().take(SHOWN).map(|&it| format!("`{}`", self.joints[it].name));
        let list = Vec::from_iter(names).join(", ");
        match joints.len().saturating_sub(SHOWN) {
            0 => list,
            more => format!("{list} and {more} more"),
        }
    }
}

impl Joint {
    pub(super) fn local(&self) -> Affine3A {
        self.parent_inverse * self.basis.to_affine()
    }
}
