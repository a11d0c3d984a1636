//! One [`Crowd`] for each layout and each character asset, and which entities its characters stand
//! for.

use bevy_animation::AnimationClip;
use bevy_asset::AssetId;
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use jointwise::crowd::{Character, CharacterDescription, CharacterId, Crowd};
use jointwise::{Clip, Error, NodeId, Skin, Transform};

use super::layout::{Layout, Skeleton};
use super::resample::resample;
use super::{CharacterAsset, CrowdJoint};
use crate::Reason;

/// Where a member is.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Slot {
    pub batch: usize,
    pub id: CharacterId,
}

#[derive(Resource, Default)]
pub(crate) struct Crowds {
    /// A batch keeps its index, so an empty one leaves a gap.
    pub(super) batches: Vec<Option<Batch>>,
    /// By member.
    pub(super) slots: EntityHashMap<Slot>,
}

/// The members that have one source.
pub(super) struct Batch {
    pub source: Source,
    /// A clip or the character was edited since the crowd got it. Nobody may join such clips.
    pub outdated: bool,
    pub crowd: Crowd,
    /// Every node, in the order of `NodeId::index`, which is also that of a layout's joints.
    pub nodes: Skin,
    /// For each place in the crowd, the world matrix of each of `nodes`.
    pub worlds: Vec<[f32; 12]>,
    /// By `CharacterId::index`.
    pub members: Vec<Option<Member>>,
}

/// What a batch's character was made from.
#[derive(PartialEq)]
pub(super) enum Source {
    /// The skeleton and clips of `CrowdMember`s.
    Clips(Layout),
    /// The asset of `Animator`s.
    Character(AssetId<CharacterAsset>),
}

pub(super) struct Member {
    pub entity: Entity,
    pub id: CharacterId,
    pub skeleton: Skeleton,
}

impl Crowds {
    pub fn count(&self) -> usize {
        self.batches.iter().flatten().count()
    }

    /// For the springs of all.
    pub fn set_gravity(&mut self, gravity: jointwise::glam::Vec3) {
        for batch in self.batches.iter_mut().flatten() {
            batch.crowd.set_gravity(gravity).expect("the caller has checked it");
        }
    }

    pub fn basis(&self, joint: &CrowdJoint) -> Result<Transform, Error> {
        self.batch(joint.slot.batch).crowd.basis(joint.slot.id, joint.node)
    }

    /// It lasts until the clips are played again.
    pub fn set_basis(&mut self, joint: &CrowdJoint, basis: Transform) -> Result<(), Error> {
        self.batch_mut(joint.slot.batch).crowd.override_basis(joint.slot.id, joint.node, basis)
    }

    pub(super) fn batch(&self, index: usize) -> &Batch {
        self.batches[index].as_ref().expect("only empty batches are dropped")
    }

    pub(super) fn batch_mut(&mut self, index: usize) -> &mut Batch {
        self.batches[index].as_mut().expect("only empty batches are dropped")
    }

    pub(super) fn member_mut(&mut self, slot: Slot) -> &mut Member {
        let member = &mut self.batch_mut(slot.batch).members[slot.id.index()];
        member.as_mut().expect("a slot's id is live")
    }

    /// The index of the batch with such a source that is open to new members.
    pub(super) fn find(&self, is_wanted: impl Fn(&Source) -> bool) -> Option<usize> {
        let fits = |batch: &Batch| !batch.outdated && is_wanted(&batch.source);
        self.batches.iter().position(|it| it.as_ref().is_some_and(fits))
    }

    pub(super) fn add(&mut self, source: Source, character: &Character) -> usize {
        let (crowd, nodes) = (Crowd::new(character), all_nodes(character));
        let (worlds, members) = Default::default();
        let index = self.batches.iter().position(Option::is_none).unwrap_or(self.batches.len());
        let batch = Batch { source, outdated: false, crowd, nodes, worlds, members };
        put(&mut self.batches, index, batch);
        index
    }

    /// Gives `entity` a character in a batch, with no joints yet. The next frame places its root.
    pub(super) fn spawn(&mut self, batch: usize, entity: Entity) -> Result<Slot, Error> {
        let Batch { crowd, members, .. } = self.batch_mut(batch);
        let id = crowd.spawn(Default::default())?;
        put(members, id.index(), Member { entity, id, skeleton: Skeleton::empty(entity) });
        let slot = Slot { batch, id };
        self.slots.insert(entity, slot);
        Ok(slot)
    }

    /// Parts the member in `slot` from its joints, and returns them with their local transforms.
    pub(super) fn unbind(&mut self, slot: Slot) -> Vec<(Entity, Transform)> {
        let member = self.member_mut(slot);
        let skeleton = std::mem::replace(&mut member.skeleton, Skeleton::empty(member.entity));
        let batch = self.batch(slot.batch);
        let basis = |node| batch.crowd.basis(slot.id, node).expect("a slot's id is live");
        batch.bound(&skeleton).map(|(node, joint)| (joint, basis(node))).collect()
    }

    /// Removes the character of `entity`.
    pub(super) fn despawn(&mut self, entity: Entity) {
        let Some(Slot { batch, id }) = self.slots.remove(&entity) else { return };
        let Batch { crowd, members, .. } = self.batch_mut(batch);
        members[id.index()] = None;
        crowd.despawn(id).expect("a slot's id is live");
    }
}

impl Batch {
    pub(super) fn member(&self, id: CharacterId) -> &Member {
        self.members[id.index()].as_ref().expect("a slot's id is live")
    }

    /// Each node that has an entity in `skeleton`.
    pub(super) fn bound(&self, skeleton: &Skeleton) -> impl Iterator<Item = (NodeId, Entity)> {
        let nodes = self.nodes.joints().iter().zip(&skeleton.joints);
        nodes.filter_map(|(&node, &joint)| Some((node, joint?)))
    }

    /// The entity of `node` in the member with `id`.
    pub(super) fn joint(&self, id: CharacterId, node: NodeId) -> Option<Entity> {
        *self.member(id).skeleton.joints.get(self.column(node)?)?
    }

    /// The index of `node` among `nodes`.
    pub(super) fn column(&self, node: NodeId) -> Option<usize> {
        self.nodes.joints().binary_search_by_key(&node.index(), |node| node.index()).ok()
    }

    /// Every member must have been parted from its joints.
    pub(super) fn set_character(&mut self, character: &Character) {
        self.crowd.set_character(character);
        self.nodes = all_nodes(character);
    }
}

fn all_nodes(character: &Character) -> Skin {
    let mut nodes = Vec::from_iter(character.rig().nodes());
    nodes.sort_unstable_by_key(|node| node.index());
    Skin::unbound(&nodes)
}

/// The character for `layout`, with the names of `skeleton`. A clip that is `None` plays as the
/// rest pose.
pub(super) fn character_of(
    world: &World,
    layout: &Layout,
    skeleton: &Skeleton,
    clips: &[Option<&AnimationClip>],
) -> Result<Character, Reason> {
    let (rig, nodes) = layout.to_rig(world, skeleton)?;
    let targets = nodes.iter().zip(&layout.joints);
    let targets = targets.filter_map(|(&node, joint)| Some((node, joint.target?)));
    let clips = clips.iter().map(|clip| match clip {
        Some(clip) => resample(clip, targets.clone()),
        None => Ok(Clip::new("", Vec::new())?),
    });
    Ok(Character::new(CharacterDescription::new(rig, clips.collect::<Result<_, _>>()?))?)
}

fn put<T>(list: &mut Vec<Option<T>>, index: usize, value: T) {
    list.resize_with(list.len().max(index + 1), || None);
    list[index] = Some(value);
}
