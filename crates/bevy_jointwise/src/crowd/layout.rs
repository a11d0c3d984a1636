//! Which entities under a member are its joints, and what makes two members alike.

use bevy_animation::{AnimatedBy, AnimationClip, AnimationTargetId};
use bevy_asset::AssetId;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use jointwise::{NodeId, Rig};

use super::{Character, CrowdMember};
use crate::{Reason, Rest, ToJointwise};

/// Members with equal layouts share a crowd.
#[derive(PartialEq)]
pub(super) struct Layout {
    pub clips: Vec<AssetId<AnimationClip>>,
    /// Parents first.
    pub joints: Vec<Joint>,
}

#[derive(PartialEq)]
pub(super) struct Joint {
    parent: Option<usize>,
    pub target: Option<AnimationTargetId>,
    rest: Transform,
}

struct Descendant<'w> {
    entity: EntityRef<'w>,
    parent: Option<usize>,
    is_joint: bool,
}

impl Layout {
    /// The joints are the targets of each player that the clips have curves for, and the entities
    /// between those. So a prop, even an animated one, does not set its carrier apart.
    pub fn find(
        world: &World,
        member: Entity,
        clips: &[(AssetId<AnimationClip>, &AnimationClip)],
    ) -> Option<(Self, Character)> {
        let mut tree = descendants(world, member);
        mark_targets(&mut tree, clips);
        let anchor = mark_links(&mut tree)?.map_or(member, |index| tree[index].entity.id());
        let mut layout = Self { clips: clips.iter().map(|clip| clip.0).collect(), joints: vec![] };
        let mut character = Character { member, anchor, joints: Vec::new() };
        let mut places = vec![None; tree.len()];
        for (index, &Descendant { entity, parent, is_joint }) in tree.iter().enumerate() {
            if !is_joint {
                continue;
            }
            places[index] = Some(layout.joints.len());
            character.joints.push(entity.id());
            let rest = entity.get::<Rest>().map(|rest| &rest.0).or(entity.get());
            layout.joints.push(Joint {
                parent: parent.and_then(|parent| places[parent]),
                target: entity.get().copied(),
                rest: rest.copied().unwrap_or_default(),
            });
        }
        Some((layout, character))
    }

    /// The rig, named after `entities`, and its nodes in the order of the joints.
    pub fn to_rig(&self, world: &World, entities: &[Entity]) -> Result<(Rig, Vec<NodeId>), Reason> {
        let (mut rig, mut nodes) = (Rig::new(), Vec::new());
        for (joint, &entity) in self.joints.iter().zip(entities) {
            let name = world.get::<Name>(entity).map_or(entity.to_string(), Name::to_string);
            let parent = joint.parent.map(|parent| nodes[parent]);
            nodes.push(rig.add(&name, parent, joint.rest.to_jointwise())?);
        }
        Ok((rig, nodes))
    }
}

/// Depth first. A member inside another, such as a rider, is left to itself.
fn descendants(world: &World, member: Entity) -> Vec<Descendant<'_>> {
    let children = |entity, index| {
        let children = world.get::<Children>(entity).into_iter().flatten();
        children.rev().map(move |&child| (child, index))
    };
    let (mut tree, mut pending) = (Vec::new(), Vec::from_iter(children(member, None)));
    while let Some((id, parent)) = pending.pop() {
        let Ok(entity) = world.get_entity(id) else { continue };
        if !entity.contains::<CrowdMember>() {
            pending.extend(children(id, Some(tree.len())));
            tree.push(Descendant { entity, parent, is_joint: false });
        }
    }
    tree
}

fn mark_targets(tree: &mut [Descendant], clips: &[(AssetId<AnimationClip>, &AnimationClip)]) {
    let player = |it: &Descendant| it.entity.get::<AnimatedBy>().map(|by| by.0);
    let target = |it: &Descendant| it.entity.get::<AnimationTargetId>().copied();
    let is_moved = |target| clips.iter().any(|(_, clip)| clip.curves_for_target(target).is_some());
    let moved = tree.iter().filter(|it| target(it).is_some_and(is_moved));
    let mut players: Vec<_> = moved.map(player).collect();
    players.dedup();
    for it in tree {
        it.is_joint = target(it).is_some() && players.contains(&player(it));
    }
}

/// Marks what lies between the targets and the lowest entity that is above them all, and returns
/// that entity, with `None` inside for the member. Without targets there is none.
fn mark_links(tree: &mut [Descendant]) -> Option<Option<usize>> {
    let mut counts: Vec<usize> = tree.iter().map(|it| it.is_joint.into()).collect();
    let total: usize = counts.iter().sum();
    let mut anchor = None;
    for index in (0..tree.len()).rev() {
        let Descendant { parent, is_joint, .. } = &mut tree[index];
        if counts[index] == total && !*is_joint {
            anchor = anchor.or(Some(index));
        } else {
            *is_joint = counts[index] > 0;
        }
        if let Some(parent) = *parent {
            counts[parent] += counts[index];
        }
    }
    (total > 0).then_some(anchor)
}
