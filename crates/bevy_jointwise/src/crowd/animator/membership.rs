//! Animators joining the crowd of their character, and that character being swapped on a reload.

use bevy_asset::{AssetEvent, AssetServer, Assets};
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;

use super::binding::{bind, bind_sockets, sockets_in};
use super::status::Status;
use super::{Animator, CharacterAsset};
use crate::Reason;
use crate::crowd::batch::{Slot, Source};
use crate::crowd::loading::why_absent;
use crate::crowd::membership::{Pending, take_joints};
use crate::crowd::targets::{self, Descendant};
use crate::crowd::{CrowdMember, Crowds};

pub(crate) fn notice_changed_characters(
    mut events: MessageReader<AssetEvent<CharacterAsset>>,
    animators: Query<(Entity, &Animator), Allow<Disabled>>,
    mut crowds: ResMut<Crowds>,
    mut pending: ResMut<Pending>,
) {
    for event in events.read() {
        // After a removal, a crowd goes on with the character that it has.
        let (AssetEvent::Added { id } | AssetEvent::Modified { id }) = *event else { continue };
        let with_it = animators.iter().filter(|(_, animator)| animator.character.id() == id);
        pending.dirty.extend(with_it.map(|(entity, _)| entity));
        let batches = crowds.batches.iter_mut().flatten();
        for batch in batches.filter(|batch| batch.source == Source::Character(id)) {
            batch.outdated = true;
            pending.dirty.extend(batch.members.iter().flatten().map(|member| member.entity));
        }
    }
}

/// Gives each outdated crowd its new character, while its members are parted from their joints.
pub(in crate::crowd) fn swap_characters(world: &World, crowds: &mut Crowds) {
    for batch in crowds.batches.iter_mut().flatten() {
        let (Source::Character(id), true) = (&batch.source, batch.outdated) else { continue };
        batch.outdated = false;
        let Some(asset) = world.resource::<Assets<CharacterAsset>>().get(*id) else { continue };
        // A crowd that was made since the change has it already.
        if !std::ptr::eq(asset.0.rig(), batch.crowd.character().rig()) {
            batch.set_character(&asset.0);
        }
    }
}

/// Starts the animator of `member` once its character and scene are there, and binds its joints.
pub(in crate::crowd) fn admit(
    world: &mut World,
    crowds: &mut Crowds,
    member: Entity,
    refused: &mut Vec<Reason>,
) -> Result<(), Reason> {
    if world.get::<CrowdMember>(member).is_some() {
        refused.push(Reason::Invalid("a `CrowdMember` is left out where there is an `Animator`"));
    }
    if awaits_model(world, member) {
        return Ok(());
    }
    let slot = match crowds.slots.get(&member) {
        Some(&slot) => slot,
        None => match start(world, crowds, member, refused)? {
            Some(slot) => slot,
            None => return Ok(()),
        },
    };
    let (batch, tree) = (crowds.batch(slot.batch), targets::descendants(world, member));
    let (mut skeleton, sockets) = (bind(batch, &tree), sockets_in(&tree));
    let skin = batch.crowd.character().skin_joints();
    let is_bound = |node| batch.column(node).is_some_and(|at| skeleton.joints[at].is_some());
    let needed = if skin.is_empty() { batch.nodes.joints() } else { skin };
    if targets::has_model(&tree) && !needed.iter().copied().any(is_bound) {
        refused.push(Reason::ModelUnmatched);
    }
    bind_sockets(world, batch, &mut skeleton, &sockets)?;
    take_joints(world, crowds, slot, skeleton);
    Ok(())
}

/// The scene may be on an entity under `member`, to turn or scale it. Beside a model that is there,
/// such a scene is a prop.
fn awaits_model(world: &World, member: Entity) -> bool {
    let tree = targets::descendants(world, member);
    let awaits_scene = |it: &Descendant| targets::awaits_scene(world, it.entity.id());
    awaits_scene(&tree[0]) || (!targets::has_model(&tree) && tree.iter().any(awaits_scene))
}

/// `None` while the character is loading.
fn start(
    world: &mut World,
    crowds: &mut Crowds,
    member: Entity,
    refused: &mut Vec<Reason>,
) -> Result<Option<Slot>, Reason> {
    let handle = &world.get::<Animator>(member).expect("the caller saw it").character;
    let asset = handle.id();
    let Some(assets) = world.get_resource::<Assets<CharacterAsset>>() else {
        return Err(Reason::CharacterNotLoaded("the app has no `AssetPlugin`".into()));
    };
    let batch = match (crowds.find(|it| *it == Source::Character(asset)), assets.get(asset)) {
        (Some(batch), _) => batch,
        (None, Some(CharacterAsset(character))) => crowds.add(Source::Character(asset), character),
        (None, None) => {
            if let Some(cause) = why_absent(world.resource::<AssetServer>(), handle, false) {
                return Err(Reason::CharacterNotLoaded(cause));
            }
            world.resource_mut::<Pending>().loading.push(member);
            return Ok(None);
        }
    };
    let slot = crowds.spawn(batch, member)?;
    let crowd = &mut crowds.batch_mut(batch).crowd;
    let mut animator = world.get_mut::<Animator>(member).expect("the caller saw it");
    animator.status.0 = Some(Status::new(slot, asset, crowd.character()));
    animator.jumped = true;
    refused.extend(animator.resume(crowd, slot.id).err().map(Reason::from));
    Ok(Some(slot))
}
