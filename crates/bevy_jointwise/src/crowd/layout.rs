//! Which entities under a member are its joints, and what makes two members alike.

use std::collections::HashSet;

use bevy_animation::{AnimationClip, AnimationTargetId};
use bevy_asset::AssetId;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use jointwise::{NodeId, Rig};

use super::targets::Descendant;
use crate::{Reason, Rest, ToJointwise};

/// Members with equal layouts share a batch.
#[derive(PartialEq)]
pub(super) struct Layout {
    /// `None` for one that failed to load.
    pub clips: Vec<Option<AssetId<AnimationClip>>>,
    /// Parents first.
    pub joints: Vec<Joint>,
}

#[derive(PartialEq)]
pub(super) struct Joint {
    parent: Option<usize>,
    pub target: Option<AnimationTargetId>,
    rest: Transform,
}

/// One member's entities.
pub(super) struct Skeleton {
    /// The parent of the top joints.
    pub anchor: Entity,
    /// In the order of the batch's nodes. Only an animator's may lack an entity.
    pub joints: Vec<Option<Entity>>,
}

impl Skeleton {
    pub fn empty(anchor: Entity) -> Self {
        Self { anchor, joints: Vec::new() }
    }
}

impl Layout {
    /// The joints are the bound entities of `tree`, and those between them. `None` if none is bound.
    pub fn new(
        tree: &[Descendant],
        clips: Vec<Option<AssetId<AnimationClip>>>,
    ) -> Option<(Self, Skeleton)> {
        let (anchor, is_joint) = span_targets(tree)?;
        let mut layout = Self { clips, joints: Vec::new() };
        let mut skeleton = Skeleton::empty(tree[anchor].entity.id());
        let mut places = vec![None; tree.len()];
        for (index, &Descendant { entity, parent, target }) in tree.iter().enumerate() {
            if !is_joint[index] {
                continue;
            }
            places[index] = Some(layout.joints.len());
            skeleton.joints.push(Some(entity.id()));
            layout.joints.push(Joint {
                parent: parent.and_then(|parent| places[parent]),
                target,
                rest: rest_of(entity),
            });
        }
        Some((layout, skeleton))
    }

    /// The rig, with unique names after `skeleton`, and its nodes in the order of the joints.
    pub fn to_rig(&self, world: &World, skeleton: &Skeleton) -> Result<(Rig, Vec<NodeId>), Reason> {
        let mut rig = Rig::new();
        let mut nodes = Vec::new();
        let mut taken = HashSet::new();
        for (joint, &entity) in self.joints.iter().zip(skeleton.joints.iter().flatten()) {
            let mut name = world.get::<Name>(entity).map_or(entity.to_string(), Name::to_string);
            while !taken.insert(name.clone()) {
                name = format!("{name} ({entity})");
            }
            let parent = joint.parent.map(|parent| nodes[parent]);
            nodes.push(rig.add(&name, parent, joint.rest.to_jointwise())?);
        }
        Ok((rig, nodes))
    }
}

/// What was recorded, or else how it stands.
pub(super) fn rest_of(joint: EntityRef) -> Transform {
    joint.get::<Rest>().map(|rest| &rest.0).or(joint.get()).copied().unwrap_or_default()
}

/// The lowest common ancestor of the targets that is not one itself, and whether each entity is a
/// target or lies between one and that ancestor.
fn span_targets(tree: &[Descendant]) -> Option<(usize, Vec<bool>)> {
    let mut counts = Vec::from_iter(tree.iter().map(|it| usize::from(it.target.is_some())));
    let total: usize = counts.iter().sum();
    if total == 0 {
        return None;
    }
    let mut is_joint = vec![false; tree.len()];
    for (index, it) in tree.iter().enumerate().rev() {
        if counts[index] == total && it.target.is_none() {
            return Some((index, is_joint));
        }
        is_joint[index] = counts[index] > 0;
        counts[it.parent?] += counts[index];
    }
    None
}
