//! The nodes that clips can move, and forward kinematics on them in `f64`.

use glam::{DAffine3, DMat3, DQuat, DVec3, DVec4};

use crate::clip::{Channel, Clip, Track};
use crate::{Error, NodeId, Rig, Transform};

/// A location, a rotation and a scale, by [`Channel`].
pub(super) type Basis = [DVec4; 3];

/// Every node that some clip has a track for, with its ancestors and descendants. Parents come first.
#[derive(Debug, Clone)]
pub(in crate::clip) struct Skeleton {
    pub joints: Vec<Joint>,
    /// By slot.
    indices: Vec<Option<usize>>,
}

#[derive(Debug, Clone)]
pub(in crate::clip) struct Joint {
    pub node: NodeId,
    pub parent: Option<usize>,
    pub inverse: Option<DAffine3>,
    pub rest: Basis,
}

impl Skeleton {
    pub(in crate::clip) fn new(rig: &Rig, clips: &[Clip]) -> Result<Self, Error> {
        let nodes: Vec<NodeId> = rig.nodes().collect();
        let slots = nodes.iter().map(|node| node.slot() + 1).max().unwrap_or(0);
        let mut is_moved = vec![false; slots];
        for track in clips.iter().flat_map(Clip::tracks) {
            rig.rest(track.node())?;
            is_moved[track.node().slot()] = true;
        }
        let mut is_needed = is_moved.clone();
        for &node in nodes.iter().rev() {
            if let Some(parent) = rig.parent(node)? {
                is_needed[parent.slot()] |= is_needed[node.slot()];
            }
        }
        let mut skeleton = Self { joints: Vec::new(), indices: vec![None; slots] };
        for node in nodes {
            let parent = rig.parent(node)?;
            is_moved[node.slot()] |= parent.is_some_and(|parent| is_moved[parent.slot()]);
            if is_moved[node.slot()] || is_needed[node.slot()] {
                let inverse = rig.parent_inverse(node)?.as_daffine3();
                skeleton.indices[node.slot()] = Some(skeleton.joints.len());
                skeleton.joints.push(Joint {
                    node,
                    parent: parent.and_then(|parent| skeleton.index(parent)),
                    inverse: (inverse != DAffine3::IDENTITY).then_some(inverse),
                    rest: widened(&rig.rest(node)?),
                });
            }
        }
        Ok(skeleton)
    }

    pub(super) fn index(&self, node: NodeId) -> Option<usize> {
        self.indices.get(node.slot()).copied().flatten()
    }

    /// The joint of a track of the clips that this was made for.
    pub(in crate::clip) fn joint_of(&self, track: &Track) -> usize {
        self.index(track.node()).expect("every track's node is a joint")
    }

    pub(in crate::clip) fn rest_pose(&self) -> Vec<Basis> {
        self.joints.iter().map(|joint| joint.rest).collect()
    }

    /// Replaces `worlds` with the model-space matrices of `pose`. As in the kernels, a rotation
    /// is taken to have unit length, so one that rounding has stretched shows as an error.
    pub(in crate::clip) fn place(&self, pose: &[Basis], worlds: &mut Vec<DAffine3>) {
        worlds.clear();
        for (joint, &[location, rotation, scale]) in self.joints.iter().zip(pose) {
            let rotation = DQuat::from_vec4(rotation);
            let mut world = DAffine3::from_scale_rotation_translation(
                scale.truncate(),
                rotation,
                location.truncate(),
            );
            if let Some(inverse) = joint.inverse {
                world = inverse * world;
            }
            if let Some(parent) = joint.parent {
                world = worlds[parent] * world;
            }
            worlds.push(world);
        }
    }
}

pub(super) fn widened(basis: &Transform) -> Basis {
    [Channel::Location, Channel::Rotation, Channel::Scale]
        .map(|channel| channel.of(basis).as_dvec4())
}

/// The most that `matrix` lengthens a vector, or slightly more: Gershgorin's bound on `MᵀM`. It is
/// exact for a rotation of a scale.
pub(super) fn stretch(matrix: &DMat3) -> f64 {
    let [x, y, z] = [matrix.x_axis, matrix.y_axis, matrix.z_axis];
    let [xy, yz, zx] = [x.dot(y).abs(), y.dot(z).abs(), z.dot(x).abs()];
    DVec3::new(x.dot(x) + xy + zx, y.dot(y) + xy + yz, z.dot(z) + yz + zx).max_element().sqrt()
}
