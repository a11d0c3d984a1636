//! Members joining and leaving crowds as entities are spawned, re-parented and despawned.
//!
//! A member whose hierarchy changes in any way gives its joints back, and takes them anew. A
//! `CrowdMember` also leaves its batch meanwhile; an `Animator`, whose state is there, stays.

use std::collections::HashSet;

use bevy_animation::{AnimationClip, AnimationTargetId};
use bevy_app::App;
use bevy_asset::{AssetEvent, AssetId};
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;

use super::batch::{Slot, Source, character_of};
use super::layout::{Layout, Skeleton, rest_of};
use super::loading::loaded_clips;
use super::{
    Animator, Attached, CrowdJoint, CrowdMember, Crowds, IsMember, animator, is_member, targets,
};
use crate::hierarchy::lineage;
use crate::{Reason, Refusal, Rest, ToBevy};

/// What may change which batch a member is in.
#[derive(Resource, Default)]
pub(crate) struct Pending {
    /// Entities at which the hierarchy changed.
    pub(super) dirty: Vec<Entity>,
    /// Members that wait for their clips or their character.
    pub(super) loading: Vec<Entity>,
    /// Members' clips that failed or were removed. A reload may still bring them.
    lost: HashSet<AssetId<AnimationClip>>,
}

pub(crate) fn watch_hierarchy(app: &mut App) {
    app.init_resource::<Pending>()
        .add_observer(
            mark_dirty::<Insert, (ChildOf, CrowdMember, Animator, AnimationTargetId, Rest)>,
        )
        .add_observer(mark_dirty::<Remove, (ChildOf, CrowdMember, Animator)>)
        .add_observer(mark_toggled::<Add>)
        .add_observer(mark_toggled::<Remove>);
}

fn mark_dirty<E: EntityEvent, B: Bundle>(
    event: On<E, B>,
    joints: Query<&CrowdJoint, Allow<Disabled>>,
    mut pending: ResMut<Pending>,
) {
    let entity = event.event().event_target();
    pending.dirty.push(entity);
    pending.dirty.extend(joints.get(entity).map(|joint| joint.member));
}

fn mark_toggled<E: EntityEvent>(
    event: On<E, Disabled>,
    members: Query<(), (IsMember, Allow<Disabled>)>,
    mut pending: ResMut<Pending>,
) {
    let entity = event.event().event_target();
    if members.contains(entity) {
        pending.dirty.push(entity);
    }
}

pub(crate) fn notice_changed_clips(
    mut events: MessageReader<AssetEvent<AnimationClip>>,
    members: Query<(Entity, &CrowdMember), Allow<Disabled>>,
    mut crowds: ResMut<Crowds>,
    mut pending: ResMut<Pending>,
) {
    let members_with = |id| {
        let with = members.iter().filter(move |(_, it)| it.clips.iter().any(|it| it.id() == id));
        with.map(|(entity, _)| entity)
    };
    for event in events.read() {
        let id = match *event {
            AssetEvent::Modified { id } => id,
            AssetEvent::Added { id } if pending.lost.remove(&id) => id,
            // Members go on with their batch's copy until they next join one.
            AssetEvent::Removed { id } if members_with(id).next().is_some() => {
                pending.lost.insert(id);
                continue;
            }
            _ => continue,
        };
        for batch in crowds.batches.iter_mut().flatten() {
            batch.outdated |=
                matches!(&batch.source, Source::Clips(it) if it.clips.contains(&Some(id)));
        }
        pending.dirty.extend(members_with(id));
    }
}

type Reclaimed = (With<CrowdJoint>, With<Transform>);

pub(crate) fn update_membership(
    world: &mut World,
    members: &mut QueryState<(), IsMember>,
    reclaimed: &mut QueryState<Entity, Reclaimed>,
    mut dirty: Local<Vec<Entity>>,
) {
    let mut pending = world.resource_mut::<Pending>();
    dirty.append(&mut pending.dirty);
    dirty.append(&mut pending.loading);
    let in_use = members.iter(world).next().is_some() || world.resource::<Crowds>().count() > 0;
    if in_use && !dirty.is_empty() {
        world.resource_scope(|world, mut crowds: Mut<Crowds>| regroup(world, &mut crowds, &dirty));
        // The rests that were just recorded are no change.
        world.resource_mut::<Pending>().dirty.clear();
    }
    dirty.clear();
    // Inserting a component that requires a `Transform`, such as a light, brings one back.
    for joint in Vec::from_iter(reclaimed.iter(world)) {
        world.entity_mut(joint).remove::<Transform>();
    }
}

fn regroup(world: &mut World, crowds: &mut Crowds, dirty: &[Entity]) {
    let members = affected_members(world, crowds, dirty);
    for &member in &members {
        leave(world, crowds, member);
    }
    animator::swap_characters(world, crowds);
    let mut refused = Vec::new();
    for &member in &members {
        if let Err(reason) = admit(world, crowds, member, &mut refused) {
            refused.push(reason);
        }
        for reason in refused.drain(..) {
            world.write_message(Refusal::new(member, reason));
        }
    }
    for batch in &mut crowds.batches {
        batch.take_if(|batch| batch.crowd.is_empty());
    }
    for &entity in dirty {
        mark_if_attached(world, entity);
    }
}

fn affected_members(world: &World, crowds: &Crowds, dirty: &[Entity]) -> Vec<Entity> {
    let counts =
        |it: &Entity| crowds.slots.contains_key(it) || world.get_entity(*it).is_ok_and(is_member);
    let parent_of = |entity| world.get::<ChildOf>(entity).map(ChildOf::parent);
    let above = dirty.iter().flat_map(|&entity| lineage(entity, parent_of).filter(counts));
    let mut members = Vec::from_iter(above);
    members.sort_unstable_by_key(|member| (member.index(), member.generation().to_bits()));
    members.dedup();
    members
}

/// Gives the joints of `member` back to Bevy, as they stand.
fn leave(world: &mut World, crowds: &mut Crowds, member: Entity) {
    let Some(&slot) = crowds.slots.get(&member) else { return };
    let joints = crowds.unbind(slot);
    if !world.get::<Animator>(member).is_some_and(|animator| animator.runs_in(slot)) {
        crowds.despawn(member);
    }
    for &(joint, basis) in &joints {
        if let Ok(mut entity) = world.get_entity_mut(joint) {
            entity.remove::<CrowdJoint>().insert_if_new(basis.to_bevy());
        }
    }
    mark_children(world, joints.iter().map(|&(joint, _)| joint));
}

/// Has `member` join a batch, if its model and clips are there. What it has to do without goes into
/// `refused`.
fn admit(
    world: &mut World,
    crowds: &mut Crowds,
    member: Entity,
    refused: &mut Vec<Reason>,
) -> Result<(), Reason> {
    if world.get::<Disabled>(member).is_some() {
        return Ok(());
    }
    if world.get::<Animator>(member).is_some() {
        return animator::admit(world, crowds, member, refused);
    }
    let Some(component) = world.get::<CrowdMember>(member) else { return Ok(()) };
    if component.clips.is_empty() {
        return Err(Reason::Invalid("a crowd member needs at least one clip"));
    }
    let lost = &world.resource::<Pending>().lost;
    let Some(loaded) = loaded_clips(world, &component.clips, lost) else {
        world.resource_mut::<Pending>().loading.push(member);
        return Ok(());
    };
    let (mut clips, mut ids, mut failed) = (Vec::new(), Vec::new(), Vec::new());
    for (clip, handle) in loaded.into_iter().zip(&component.clips) {
        ids.push(clip.is_ok().then(|| handle.id()));
        clips.push(clip.as_ref().ok().copied());
        if let Err(reason) = clip {
            failed.push(handle.id());
            refused.push(reason);
        }
    }

    let mut tree = targets::descendants(world, member);
    targets::bind(&mut tree, &Vec::from_iter(clips.iter().flatten().copied()));
    let found = Layout::new(&tree, ids);
    if (found.is_some() || targets::has_model(&tree)) && !targets::awaits_scene(world, member) {
        for (index, clip) in clips.iter().enumerate() {
            if clip.is_some_and(|clip| targets::misses(&tree, clip)) {
                refused.push(Reason::ClipUnmatched(index));
            }
        }
    }
    let mut joined = None;
    if let Some((layout, skeleton)) = found {
        let is_its = |source: &Source| matches!(source, Source::Clips(it) if *it == layout);
        let batch = match crowds.find(is_its) {
            Some(batch) => batch,
            None => {
                let character = character_of(world, &layout, &skeleton, &clips)?;
                crowds.add(Source::Clips(layout), &character)
            }
        };
        joined = Some((crowds.spawn(batch, member)?, skeleton));
    }
    world.resource_mut::<Pending>().lost.extend(failed);
    if let Some((slot, skeleton)) = joined {
        take_joints(world, crowds, slot, skeleton);
    }
    Ok(())
}

/// Takes the joints of `skeleton` from Bevy, for the member in `slot`.
pub(super) fn take_joints(world: &mut World, crowds: &mut Crowds, slot: Slot, skeleton: Skeleton) {
    let member = crowds.member_mut(slot).entity;
    let nodes = crowds.batch(slot.batch).nodes.joints();
    for (column, (&node, &joint)) in nodes.iter().zip(&skeleton.joints).enumerate() {
        let Some(joint) = joint else { continue };
        let rest = Rest(rest_of(world.entity(joint)));
        let mut joint = world.entity_mut(joint);
        joint.remove::<Transform>().insert(CrowdJoint {
            member,
            slot,
            node,
            column: column as u32,
        });
        joint.insert_if_new(rest);
    }
    mark_children(world, skeleton.joints.iter().flatten().copied());
    crowds.member_mut(slot).skeleton = skeleton;
}

fn mark_children(world: &mut World, joints: impl Iterator<Item = Entity>) {
    let children = joints.filter_map(|joint| world.get::<Children>(joint)).flatten();
    for child in Vec::from_iter(children.copied()) {
        mark_if_attached(world, child);
    }
}

fn mark_if_attached(world: &mut World, entity: Entity) {
    let is_joint = |entity| world.get::<CrowdJoint>(entity).is_some();
    let on_joint = world.get::<ChildOf>(entity).is_some_and(|it| is_joint(it.parent()));
    let attached = on_joint && !is_joint(entity);
    let Ok(mut entity) = world.get_entity_mut(entity) else { return };
    if attached {
        entity.insert(Attached);
    } else {
        entity.remove::<Attached>();
    }
}
