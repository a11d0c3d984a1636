//! Forward kinematics of a puppet's parts, and its inverse: between bones and rigid poses.
//!
//! Most parts hang straight from another, under an even scale. Their poses are then products of
//! quaternions. Only the rest need a world matrix and its polar decomposition.

use glam::{Affine3A, Mat3, Vec3};

use super::{Part, Puppet, Role};
use crate::physics::Pose;
use crate::physics::nodes::driven::mix;
use crate::physics::nodes::split_node;
use crate::{Error, Poses, Transform};

/// A scale is even if its axes differ by under this share.
const EVEN: f32 = 4e-6;

impl Puppet {
    /// Fills `placed` with where the animation has each part.
    pub(super) fn read(&mut self, poses: &mut Poses, instance: usize) -> Result<(), Error> {
        self.placed.clear();
        self.scales.clear();
        let parts = self.ragdoll.parts();
        for part in parts {
            let basis = poses.basis(instance, part.node)?;
            let direct = direct_parent(parts, part, poses, instance).and_then(|parent| {
                let (above, own) = (self.scales[parent]?, even_scale(basis.scale)?);
                let pose = self.placed[parent] * Pose::new(basis.location * above, basis.rotation);
                let pose = Pose::new(pose.position, pose.rotation * 1f32.copysign(pose.rotation.w));
                (above * own).is_normal().then_some((pose, Some(above * own)))
            });
            let (pose, scale) = match direct {
                Some(direct) => direct,
                None => split_node(poses, instance, part.node)
                    .map(|(pose, stretch)| (pose, even_stretch(stretch)))?,
            };
            self.placed.push(pose);
            self.scales.push(scale);
        }
        Ok(())
    }

    /// Writes the poses in `placed`.
    pub(super) fn write(&mut self, poses: &mut Poses) -> Result<(), Error> {
        let instance = poses.resolve(self.instance)?;
        for (index, part) in self.parts.iter().enumerate() {
            if let Some(socket) = part.socket {
                self.placed[index].position =
                    self.placed[socket.parent].transform_point(socket.anchor);
            }
        }
        let outcome =
            (0..self.bones.len()).try_for_each(|bone| self.write_bone(bone, poses, instance));
        outcome.or_else(|error| self.undo(poses).and(Err(error)))?;
        if self.blend < 1.0 {
            for (bone, _) in &mut self.bones {
                bone.fade(poses, instance, self.blend)?;
            }
        }
        Ok(())
    }

    fn write_bone(&mut self, bone: usize, poses: &mut Poses, instance: usize) -> Result<(), Error> {
        let (driven, held) = &self.bones[bone];
        let animated = driven.animated(poses, instance)?;
        let basis = match self.ragdoll.0.bones[bone].1 {
            Role::Part(index) => {
                let Some(basis) = self.direct_basis(index, poses, instance, animated) else {
                    let world = self.placed[index].stretched(self.stretches[index].0);
                    return self.bones[bone].0.set_world(poses, instance, world);
                };
                basis
            }
            Role::Between | Role::Trim if self.strength == 0.0 => *held,
            Role::Between => {
                let rotation = held.rotation.slerp(animated.rotation, self.strength);
                Transform { rotation, ..*held }
            }
            Role::Trim => mix(*held, animated, self.strength),
        };
        self.bones[bone].0.set_basis(poses, instance, animated, basis)
    }

    /// The basis that puts a part where it is placed, if it hangs straight from its parent.
    fn direct_basis(
        &self,
        index: usize,
        poses: &Poses,
        instance: usize,
        animated: Transform,
    ) -> Option<Transform> {
        let part = &self.parts[index];
        let parent = direct_parent(&self.parts, part, poses, instance)?;
        let (above, own) = (self.stretches[parent].1?, self.stretches[index].1?);
        let rotation = self.placed[parent].rotation.conjugate() * self.placed[index].rotation;
        let basis = Transform {
            location: part.socket?.anchor / above,
            rotation: rotation * 1f32.copysign(rotation.dot(animated.rotation)),
            scale: Vec3::splat(own / above),
        };
        // A mirror in the basis has to stay on the axes that it is on.
        (basis.scale.min(animated.scale).min_element() > 0.0).then_some(basis)
    }
}

/// The place of a part's parent, if there is no node or matrix between their bones.
#[inline]
fn direct_parent(parts: &[Part], part: &Part, poses: &Poses, instance: usize) -> Option<usize> {
    let parent = part.socket?.parent;
    let is_direct =
        matches!(poses.rig().parent(part.node), Ok(Some(node)) if node == parts[parent].node);
    (is_direct && poses.parent_inverse(instance, part.node).ok()? == Affine3A::IDENTITY)
        .then_some(parent)
}

fn even_scale(scale: Vec3) -> Option<f32> {
    let mean = scale.element_sum() / 3.0;
    scale.abs_diff_eq(Vec3::splat(mean), EVEN * mean.abs()).then_some(mean)
}

/// The factor of a stretch that is the same every way. It is negative for a mirror.
pub(super) fn even_stretch(stretch: Mat3) -> Option<f32> {
    let mean = even_scale(Vec3::new(stretch.x_axis.x, stretch.y_axis.y, stretch.z_axis.z))?;
    stretch.abs_diff_eq(Mat3::IDENTITY * mean, EVEN * mean.abs()).then_some(mean)
}
