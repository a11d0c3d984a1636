//! Characters whose clips Jointwise samples, and whose joints it places.

mod layout;
mod play;
mod resample;
mod seating;

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use bevy_animation::AnimationClip;
use bevy_asset::Handle;
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use jointwise::clip::Playback;
use jointwise::{ClipSet, Error, Layer, NodeId, Poses, Skin};

use layout::Layout;
pub(crate) use play::{place_joints, play_clips};
pub(crate) use seating::{notice_edited_clips, seat_members, watch_hierarchy};

/// Has Jointwise play clips on the character under this entity, in place of an `AnimationPlayer`.
///
/// Put it on the entity that spawns the glTF scene. It waits for the scene and the clips to load.
/// Members with the same skeleton and clips are posed together, one to a SIMD lane.
///
/// While it is there, the character's joints have a `GlobalTransform` but **no `Transform`**, which
/// keeps Bevy's own propagation off them. Their other children follow them as usual. A joint that
/// leaves the character gets its `Transform` back, and all do when this is removed.
///
/// Only curves of `Transform` are played: no morph weights, and no animation events.
#[derive(Component, Debug, Clone)]
#[component(immutable)]
#[require(CrowdPlayback)]
pub struct CrowdMember {
    clips: Arc<[Handle<AnimationClip>]>,
}

impl CrowdMember {
    /// A member that can play `clips`, such as a `Gltf`'s `animations`. A [`Layer`] names each by
    /// its index here. Clones share the list.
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
#[derive(Component, Debug, Clone, Copy, PartialEq)]
pub struct CrowdPlayback {
    playback: Playback,
    /// Seconds of clip in a second of `Time`. 0 pauses, and below 0 plays backward.
    pub speed: f32,
}

impl CrowdPlayback {
    /// Plays `layer` on from its time, at a speed of 1.
    pub fn new(layer: Layer) -> Self {
        Self { playback: Playback::new(layer), speed: 1.0 }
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
        &self.playback
    }
}

impl DerefMut for CrowdPlayback {
    fn deref_mut(&mut self) -> &mut Playback {
        &mut self.playback
    }
}

/// An entity whose basis is in a crowd, not in a `Transform`.
#[derive(Component)]
pub(crate) struct CrowdJoint {
    member: Entity,
    seat: Seat,
    node: NodeId,
}

/// A child of a [`CrowdJoint`] that is not one itself, such as a prop.
#[derive(Component)]
pub(crate) struct Carried;

#[derive(Clone, Copy)]
struct Seat {
    crowd: u32,
    instance: u32,
}

#[derive(Resource, Default)]
pub(crate) struct Crowds {
    /// A crowd keeps its index, so an empty one leaves a gap.
    crowds: Vec<Option<Crowd>>,
    seats: EntityHashMap<Seat>,
}

/// The members that have one layout.
struct Crowd {
    layout: Layout,
    /// A clip was edited after it was packed, so nobody may join.
    outdated: bool,
    clips: ClipSet,
    /// Every node, in the layout's order, which is also that of `NodeId::index`.
    skin: Skin,
    poses: Poses,
    characters: Vec<Character>,
    bases: Vec<Layer>,
    fades: Vec<Layer>,
    matrices: Vec<[f32; 12]>,
}

struct Character {
    member: Entity,
    /// The parent of its top joints.
    anchor: Entity,
    joints: Vec<Entity>,
}

impl Crowds {
    pub fn count(&self) -> usize {
        self.crowds.iter().flatten().count()
    }

    pub fn basis(&self, joint: &CrowdJoint) -> Result<jointwise::Transform, Error> {
        self.crowd(joint.seat).poses.basis(joint.seat.instance as usize, joint.node)
    }

    pub fn set_basis(&mut self, joint: &CrowdJoint, to: jointwise::Transform) -> Result<(), Error> {
        self.crowd_mut(joint.seat).poses.set_basis(joint.seat.instance as usize, joint.node, to)
    }

    fn crowd(&self, seat: Seat) -> &Crowd {
        self.crowds[seat.crowd as usize].as_ref().expect("only empty crowds are dropped")
    }

    fn crowd_mut(&mut self, seat: Seat) -> &mut Crowd {
        self.crowds[seat.crowd as usize].as_mut().expect("only empty crowds are dropped")
    }
}
