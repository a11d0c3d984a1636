//! Characters that run on a [`jointwise::crowd::Crowd`], which samples their clips and places their
//! joints.

mod animator;
mod batch;
mod frame;
mod layout;
mod loading;
mod membership;
mod resample;
mod targets;

use std::ops::{Deref, DerefMut};

use bevy_animation::AnimationClip;
use bevy_asset::Handle;
use bevy_ecs::prelude::*;
use bevy_reflect::prelude::*;
use jointwise::clip::Playback;
use jointwise::{Layer, NodeId};
use serde::{Deserialize, Serialize};

use crate::cloning::clone_in_tree;
pub use animator::{
    Animator, AnimatorEvent, AnimatorGoal, AnimatorGround, AnimatorMessage, Animators,
    CharacterAsset, LayerState,
};
pub(crate) use animator::{Socket, notice_changed_characters, register_asset, run_animators};
pub(crate) use batch::Crowds;
use batch::Slot;
pub(crate) use frame::{place_joints, play_clips};
pub(crate) use membership::{notice_changed_clips, update_membership, watch_hierarchy};

/// Has Jointwise play clips on the character under this entity, in place of an `AnimationPlayer`.
///
/// Put it on the entity that spawns the glTF scene. It waits for the scene and the clips to load.
/// Members with the same skeleton and clips are posed together, one to a SIMD lane.
///
/// While it is there, the character's joints have a `GlobalTransform` but **no `Transform`**, which
/// keeps Bevy's own propagation off them. Their other children follow them as usual. A joint that
/// leaves the character gets its `Transform` back, and all do when this is removed.
///
/// A model that has no clips of its own, and so no `AnimationTargetId`s, is bound by the names of
/// its joints. A clip that fails to load or animates no joint gives a [`Refusal`](crate::Refusal).
/// While this entity is `Disabled`, the character is out of its batch and its clock stands.
///
/// Only curves of `Transform` are played: for morph weights and events, use an [`Animator`].
#[derive(Component, Reflect, Debug, Clone)]
#[reflect(Component, Debug, Clone)]
#[component(immutable, clone_behavior = Custom(clone_in_tree::<Self>))]
#[require(CrowdPlayback)]
pub struct CrowdMember {
    clips: Vec<Handle<AnimationClip>>,
}

impl CrowdMember {
    /// A member that can play `clips`, such as a `Gltf`'s `animations`. A [`Layer`] names each by
    /// its index here.
    pub fn new(clips: impl IntoIterator<Item = Handle<AnimationClip>>) -> Self {
        Self { clips: clips.into_iter().collect() }
    }

    /// The clips, by index.
    pub fn clips(&self) -> &[Handle<AnimationClip>] {
        &self.clips
    }
}

/// What a [`CrowdMember`] plays: by default, its first clip in a loop.
///
/// It dereferences to a [`Playback`], whose `fade_to` changes the clip.
#[derive(Component, Reflect, Debug, Clone, Copy, PartialEq)]
#[reflect(Component, Debug, Clone, PartialEq, Default)]
pub struct CrowdPlayback {
    playback: ReflectedPlayback,
    /// Seconds of clip and of fade in a second of `Time`. 0 pauses, and below 0 plays backward.
    pub speed: f32,
}

#[derive(Reflect, Serialize, Deserialize, Debug, Clone, Copy, PartialEq)]
#[reflect(opaque, Serialize, Deserialize, Debug, Clone, PartialEq)]
#[serde(transparent)]
struct ReflectedPlayback(Playback);

impl CrowdPlayback {
    /// Plays `layer` on from its time, at a speed of 1.
    pub fn new(layer: Layer) -> Self {
        Self { playback: ReflectedPlayback(Playback::new(layer)), speed: 1.0 }
    }
}

impl Default for CrowdPlayback {
    fn default() -> Self {
        Self::new(Layer::new(0, 0.0).looping())
    }
}

impl Deref for CrowdPlayback {
    type Target = Playback;

    fn deref(&self) -> &Playback {
        &self.playback.0
    }
}

impl DerefMut for CrowdPlayback {
    fn deref_mut(&mut self) -> &mut Playback {
        &mut self.playback.0
    }
}

type IsMember = Or<(With<CrowdMember>, With<Animator>)>;

fn is_member(entity: EntityRef) -> bool {
    entity.contains::<CrowdMember>() || entity.contains::<Animator>()
}

/// An entity whose local transform is in a crowd, not in a `Transform`.
#[derive(Component)]
#[component(clone_behavior = Ignore)]
pub(crate) struct CrowdJoint {
    member: Entity,
    slot: Slot,
    node: NodeId,
    /// Its index among the nodes of its batch.
    column: u32,
}

/// A child of a [`CrowdJoint`] that is not one itself, such as a prop.
#[derive(Component)]
#[component(clone_behavior = Ignore)]
pub(crate) struct Attached;
