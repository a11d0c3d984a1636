//! Members joining and leaving crowds as entities are spawned, re-parented and despawned.
//!
//! A member whose hierarchy changes in any way gives up its seat and takes one anew.

use bevy_animation::{AnimationClip, AnimationTargetId};
use bevy_app::App;
use bevy_asset::{AssetEvent, Assets};
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use jointwise::{ClipSet, Poses, Skin};

use super::layout::Layout;
use super::resample::resample;
use super::{Carried, Character, Crowd, CrowdJoint, CrowdMember, Crowds, Seat};
use crate::hierarchy::lineage;
use crate::{ParentInverse, Reason, Refusal, Rest, ToBevy};

/// Entities at which the hierarchy changed, and members that still wait for their clips.
#[derive(Resource, Default)]
pub(crate) struct Touched(Vec<Entity>);

pub(crate) fn watch_hierarchy(app: &mut App) {
    app.init_resource::<Touched>()
        .add_observer(touch::<Insert, (ChildOf, CrowdMember, AnimationTargetId, Rest)>)
        .add_observer(touch::<Remove, (ChildOf, CrowdMember, ParentInverse)>);
}

fn touch<E: EntityEvent, B: Bundle>(
    event: On<E, B>,
    joints: Query<&CrowdJoint>,
    mut touched: ResMut<Touched>,
) {
    let entity = event.event().event_target();
    touched.0.push(entity);
    touched.0.extend(joints.get(entity).map(|joint| joint.member));
}

pub(crate) fn notice_edited_clips(
    mut events: MessageReader<AssetEvent<AnimationClip>>,
    mut crowds: ResMut<Crowds>,
    mut touched: ResMut<Touched>,
) {
    for event in events.read() {
        let AssetEvent::Modified { id } = event else { continue };
        for crowd in crowds.crowds.iter_mut().flatten().filter(|it| it.layout.clips.contains(id)) {
            crowd.outdated = true;
            touched.0.extend(crowd.characters.iter().map(|character| character.member));
        }
    }
}

type Reclaimed = (With<CrowdJoint>, With<Transform>);

pub(crate) fn seat_members(
    world: &mut World,
    members: &mut QueryState<(), With<CrowdMember>>,
    reclaimed: &mut QueryState<Entity, Reclaimed>,
) {
    let mut touched = std::mem::take(&mut world.resource_mut::<Touched>().0);
    let in_use = members.iter(world).next().is_some() || world.resource::<Crowds>().count() > 0;
    if in_use && !touched.is_empty() {
        world.resource_scope(|world, mut crowds: Mut<Crowds>| reseat(world, &mut crowds, &touched));
    }
    touched.clear();
    let mut waiting = world.resource_mut::<Touched>();
    touched.append(&mut waiting.0);
    waiting.0 = touched;
    // Inserting a component that requires a `Transform`, such as a light, brings one back.
    for joint in Vec::from_iter(reclaimed.iter(world)) {
        world.entity_mut(joint).remove::<Transform>();
    }
}

fn reseat(world: &mut World, crowds: &mut Crowds, touched: &[Entity]) {
    let members = affected_members(world, crowds, touched);
    for &member in &members {
        release(world, crowds, member);
    }
    for &member in &members {
        if let Err(reason) = seat(world, crowds, member) {
            world.write_message(Refusal::new(member, reason));
        }
    }
    for crowd in &mut crowds.crowds {
        crowd.take_if(|crowd| crowd.characters.is_empty());
    }
    touched.iter().for_each(|&entity| mark_if_carried(world, entity));
}

fn affected_members(world: &World, crowds: &Crowds, touched: &[Entity]) -> Vec<Entity> {
    let is_member =
        |it: &Entity| crowds.seats.contains_key(it) || world.get::<CrowdMember>(*it).is_some();
    let parent_of = |entity| world.get::<ChildOf>(entity).map(ChildOf::parent);
    let above = touched.iter().flat_map(|&entity| lineage(entity, parent_of).filter(is_member));
    let mut members = Vec::from_iter(above);
    members.sort_unstable_by_key(|member| (member.index(), member.generation().to_bits()));
    members.dedup();
    members
}

fn release(world: &mut World, crowds: &mut Crowds, member: Entity) {
    let Some(seat) = crowds.seats.remove(&member) else { return };
    let (crowd, instance) = (crowds.crowd_mut(seat), seat.instance as usize);
    let joints = crowd.characters.swap_remove(instance).joints;
    for (&joint, &node) in joints.iter().zip(crowd.skin.joints()) {
        let Ok(mut entity) = world.get_entity_mut(joint) else { continue };
        let basis = crowd.poses.basis(instance, node).expect("a seat is an instance");
        entity.remove::<CrowdJoint>().insert_if_new(basis.to_bevy());
    }
    mark_children(world, &joints);
    crowd.poses.swap_remove(instance).expect("a seat is an instance");
    let Some(moved) = crowd.characters.get(instance) else { return };
    for &joint in &moved.joints {
        if let Some(mut joint) = world.get_mut::<CrowdJoint>(joint) {
            joint.seat = seat;
        }
    }
    let member = moved.member;
    crowds.seats.insert(member, seat);
}

fn seat(world: &mut World, crowds: &mut Crowds, member: Entity) -> Result<(), Reason> {
    let Some(CrowdMember { clips }) = world.get::<CrowdMember>(member) else { return Ok(()) };
    if clips.is_empty() {
        return Err(Reason::Invalid("a crowd member needs at least one clip"));
    }
    let assets = world.get_resource::<Assets<AnimationClip>>();
    let loaded = clips.iter().map(|clip| Some((clip.id(), assets?.get(clip)?)));
    let Some(clips) = loaded.collect::<Option<Vec<_>>>() else {
        world.resource_mut::<Touched>().0.push(member);
        return Ok(());
    };
    let Some((layout, character)) = Layout::find(world, member, &clips) else { return Ok(()) };
    let fits = |crowd: &Crowd| !crowd.outdated && crowd.layout == layout;
    let index = match crowds.crowds.iter().position(|crowd| crowd.as_ref().is_some_and(fits)) {
        Some(index) => index,
        None => crowds.add(Crowd::new(world, layout, &character, clips.iter().map(|it| it.1))?),
    };
    join(world, crowds, index, character);
    Ok(())
}

fn join(world: &mut World, crowds: &mut Crowds, index: usize, character: Character) {
    let crowd = crowds.crowds[index].as_mut().expect("it was just found or added");
    let seat = Seat { crowd: index as u32, instance: crowd.characters.len() as u32 };
    crowds.seats.insert(character.member, seat);
    crowd.poses.resize(crowd.characters.len() + 1);
    for (&joint, &node) in character.joints.iter().zip(crowd.skin.joints()) {
        let member = character.member;
        world.entity_mut(joint).remove::<Transform>().insert(CrowdJoint { member, seat, node });
    }
    mark_children(world, &character.joints);
    crowd.characters.push(character);
}

fn mark_children(world: &mut World, joints: &[Entity]) {
    let children = joints.iter().filter_map(|&joint| world.get::<Children>(joint)).flatten();
    for child in Vec::from_iter(children.copied()) {
        mark_if_carried(world, child);
    }
}

fn mark_if_carried(world: &mut World, entity: Entity) {
    let is_joint = |entity| world.get::<CrowdJoint>(entity).is_some();
    let on_joint = world.get::<ChildOf>(entity).is_some_and(|it| is_joint(it.parent()));
    let carried = on_joint && !is_joint(entity);
    let Ok(mut entity) = world.get_entity_mut(entity) else { return };
    if carried {
        entity.insert(Carried);
    } else {
        entity.remove::<Carried>();
    }
}

impl Crowds {
    fn add(&mut self, crowd: Crowd) -> usize {
        let index = self.crowds.iter().position(Option::is_none).unwrap_or(self.crowds.len());
        self.crowds.resize_with(self.crowds.len().max(index + 1), || None);
        self.crowds[index] = Some(crowd);
        index
    }
}

impl Crowd {
    fn new<'a>(
        world: &World,
        layout: Layout,
        first: &Character,
        clips: impl Iterator<Item = &'a AnimationClip>,
    ) -> Result<Self, Reason> {
        let (rig, nodes) = layout.to_rig(world, &first.joints)?;
        let targets = nodes.iter().zip(&layout.joints);
        let targets = targets.filter_map(|(&node, joint)| Some((node, joint.target?)));
        let clips = clips.map(|clip| resample(clip, targets.clone()));
        Ok(Self {
            clips: ClipSet::new(&rig, &clips.collect::<Result<Vec<_>, _>>()?)?,
            layout,
            outdated: false,
            skin: Skin::unbound(&nodes),
            poses: Poses::new(&rig, 0),
            characters: Vec::new(),
            bases: Vec::new(),
            fades: Vec::new(),
            matrices: Vec::new(),
        })
    }
}
