//! Recording animation in a builder.

use std::collections::HashSet;

use jointwise::clip::Interpolation;
use jointwise::glam::{Quat, Vec3};

use super::{Attached, GltfBuilder, NodeRef, Placement};
use crate::gltf::{self, List, Property, Shape, Target};
use crate::{Error, Result};

/// An animation of a [`GltfBuilder`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct AnimationRef(pub(super) usize);

/// Key times of a [`GltfBuilder`], which any number of channels can share.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct TimesRef(pub(super) usize);

/// The values of a channel: one a key or, for a cubic, its in-tangent, value and out-tangent.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Keys {
    /// In the parent's frame.
    Location(Vec<Vec3>),
    /// Brought to length 1.
    Rotation(Vec<Quat>),
    /// Along the node's own axes.
    Scale(Vec<Vec3>),
    /// Of the node's morph targets: for each key, one weight a target.
    Weights(Vec<f32>),
    /// Whether the node and all under it show. Such keys step.
    Visible(Vec<bool>),
}

#[derive(Debug, Clone)]
pub(super) struct Sampled {
    pub name: String,
    pub channels: Vec<Channel>,
    /// The aims of the channels, since glTF allows each once.
    pub taken: HashSet<Aim>,
}

#[derive(Debug, Clone)]
pub(super) struct Channel {
    pub aim: Aim,
    pub times: TimesRef,
    pub interpolation: Interpolation,
    pub values: Values,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Aim {
    /// The target counts the builder's nodes.
    Node(Target),
    /// A pointer into the model of this copy.
    Pointer(usize, String),
    /// A property of something generated.
    #[cfg_attr(not(feature = "fbx"), allow(dead_code, reason = "only FBX has such things"))]
    Attached(Attached, &'static str),
}

#[derive(Debug, Clone)]
pub(super) enum Values {
    Vectors(Vec<Vec3>),
    Rotations(Vec<Quat>),
    Numbers(Vec<f32>, Shape),
    Flags(Vec<u8>),
}

impl GltfBuilder {
    /// Starts an animation. Those added here come first in the file, in this order; one that gets
    /// no channel is left out.
    pub fn add_animation(&mut self, name: impl Into<String>) -> AnimationRef {
        self.animations.push(Sampled {
            name: name.into(),
            channels: Vec::new(),
            taken: HashSet::new(),
        });
        AnimationRef(self.animations.len() - 1)
    }

    /// Adds key times, in seconds.
    ///
    /// # Errors
    /// If there are none, or they are not finite and rising from 0 or later.
    pub fn add_times(&mut self, times: Vec<f32>) -> Result<TimesRef> {
        let in_range =
            times.first().zip(times.last()).is_some_and(|(a, z)| *a >= 0.0 && z.is_finite());
        if !in_range || !times.is_sorted_by(|a, b| a < b) {
            return Err(Error::invalid("key times must be finite, and rise from 0 or later"));
        }
        self.times.push(times);
        Ok(TimesRef(self.times.len() - 1))
    }

    /// Animates one property of `node`. The keys are kept as they come, without a copy.
    ///
    /// # Errors
    /// If the number of values does not fit the times, a value is not finite, a rotation is zero,
    /// or the animation has this channel already.
    pub fn add_channel(
        &mut self,
        animation: AnimationRef,
        node: NodeRef,
        times: TimesRef,
        interpolation: Interpolation,
        mut keys: Keys,
    ) -> Result<()> {
        let per_key = if interpolation == Interpolation::Cubic { 3 } else { 1 };
        let mut needed = per_key * self.times[times.0].len();
        if let Keys::Weights(_) = keys {
            needed *= self.morph_target_count(node);
        }
        let is_flag = matches!(keys, Keys::Visible(_));
        let (found, sound) = keys.tidy(per_key);
        let (target, values) = keys.into_parts(node);
        let (path, aim) = (target.path(), Aim::Node(target));
        let animation = &mut self.animations[animation.0];
        let fault = match () {
            () if found != needed || found == 0 => {
                format!("has {found} values, but needs {needed}")
            }
            () if per_key == 3 && self.times[times.0].len() == 1 => {
                "is cubic, which needs two keys".to_owned()
            }
            () if is_flag && interpolation != Interpolation::Step => "must step".to_owned(),
            () if !sound => "has a value that is not finite, or a rotation that is zero".to_owned(),
            () if !animation.taken.insert(aim.clone()) => "is there already".to_owned(),
            () => {
                animation.channels.push(Channel { aim, times, interpolation, values });
                if is_flag {
                    self.state_visibility(node);
                }
                return Ok(());
            }
        };
        Err(Error::invalid(format!("the {path} channel of `{}` {fault}", self.nodes[node.0].name)))
    }

    /// Writes these clips of the copy's model, as its file has them, behind the added animations.
    /// They move the copy's own nodes, wherever those have been put.
    ///
    /// # Errors
    /// If the model has no such clip.
    pub fn keep_clips(&mut self, placement: &Placement, clips: &[usize]) -> Result<()> {
        let count = placement.model.clips().len();
        if let Some(clip) = clips.iter().find(|&&clip| clip >= count) {
            return Err(Error::invalid(format!("there is no clip {clip} in a model of {count}")));
        }
        self.kept_clips.extend(clips.iter().map(|&clip| (placement.copy, clip)));
        Ok(())
    }

    /// Gives the file's first animation another name, whether it was added or kept.
    pub fn rename_first_animation(&mut self, name: impl Into<String>) {
        self.first_name = Some(name.into());
    }

    /// Animates the property at `path` of something generated, with `width` numbers a key.
    #[cfg(feature = "fbx")]
    pub(crate) fn add_pointer_channel(
        &mut self,
        animation: AnimationRef,
        (owner, path): (Attached, &'static str),
        times: Vec<f32>,
        numbers: Vec<f32>,
    ) -> Result<()> {
        let shape =
            [Shape::Scalar, Shape::Vec2, Shape::Vec3, Shape::Vec4][numbers.len() / times.len() - 1];
        if !numbers.iter().all(|number| number.is_finite()) {
            return Err(Error::invalid(format!("an animated `{path}` is not finite")));
        }
        let (aim, values) = (Aim::Attached(owner, path), Values::Numbers(numbers, shape));
        let channel = Channel {
            aim,
            times: self.add_times(times)?,
            interpolation: Interpolation::Linear,
            values,
        };
        self.animations[animation.0].channels.push(channel);
        Ok(())
    }

    /// What `target` of a model's file means for this copy.
    pub(super) fn aim(&self, placement: &Placement, target: &Target) -> Aim {
        match target {
            // A pointer with no index names the same thing for every model.
            Target::Pointer(pointer) if List::of_pointer(pointer).is_none() => {
                Aim::Pointer(0, pointer.clone())
            }
            Target::Pointer(pointer) => Aim::Pointer(placement.copy, pointer.clone()),
            _ => Aim::Node(target.on_node(placement.first_node + target.node().unwrap_or(0))),
        }
    }
}

impl Keys {
    /// Brings rotations to length 1. Gives the number of values, and whether all are usable.
    fn tidy(&mut self, per_key: usize) -> (usize, bool) {
        match self {
            Self::Location(keys) | Self::Scale(keys) => {
                (keys.len(), keys.iter().all(|v| v.is_finite()))
            }
            Self::Weights(keys) => (keys.len(), keys.iter().all(|weight| weight.is_finite())),
            Self::Visible(keys) => (keys.len(), true),
            Self::Rotation(keys) => {
                for rotation in keys.iter_mut().skip(per_key / 2).step_by(per_key) {
                    *rotation = gltf::unit(*rotation).unwrap_or(Quat::NAN);
                }
                (keys.len(), keys.iter().all(|rotation| rotation.is_finite()))
            }
        }
    }

    fn into_parts(self, NodeRef(node): NodeRef) -> (Target, Values) {
        match self {
            Self::Location(keys) => {
                (Target::Transform(node, Property::Translation), Values::Vectors(keys))
            }
            Self::Rotation(keys) => {
                (Target::Transform(node, Property::Rotation), Values::Rotations(keys))
            }
            Self::Scale(keys) => (Target::Transform(node, Property::Scale), Values::Vectors(keys)),
            Self::Weights(keys) => (Target::Weights(node), Values::Numbers(keys, Shape::Scalar)),
            Self::Visible(keys) => {
                (Target::Visible(node), Values::Flags(keys.into_iter().map(u8::from).collect()))
            }
        }
    }
}
