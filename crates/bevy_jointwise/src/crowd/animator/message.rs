//! A crowd's events, as messages.

use bevy_ecs::prelude::*;
use bevy_ecs::reflect::ReflectMessage;
use bevy_reflect::Reflect;
use jointwise::Character;
use jointwise::crowd::{Event, EventKind};

/// Something that happened in an [`Animator`](crate::Animator)'s last frame. Each is written once,
/// and those of one entity in the order of their times.
#[derive(Message, Reflect, Debug, Clone, PartialEq)]
#[reflect(Message, Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct AnimatorMessage {
    /// The entity that has the animator.
    pub entity: Entity,
    /// What happened.
    pub event: AnimatorEvent,
    /// That of the clip's event, of the state, or of the clip that was played once. For a state
    /// that a reload has removed, that of its clip, or empty.
    pub name: String,
    /// The name of the layer.
    pub layer: String,
    /// Seconds into the frame.
    pub time: f32,
    /// For a marker, its clip's share of the layer times the layer's weight. Otherwise 1.
    pub weight: f32,
    /// Whether no other clip of its layer had more. In a blend, that passes one of two footsteps.
    pub leads: bool,
}

/// The kinds of [`AnimatorMessage`].
#[derive(Reflect, Debug, Clone, Copy, PartialEq, Eq)]
#[reflect(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum AnimatorEvent {
    /// A clip passed one of its events, such as a footstep.
    Marker,
    /// A layer went to a state.
    Entered,
    /// A state that does not loop, or a clip that was played once, reached its end.
    Finished,
    /// One of those was left before its end.
    Interrupted,
}

impl AnimatorMessage {
    /// Whether it is for a clip's event called `name`.
    pub fn is_marker(&self, name: &str) -> bool {
        self.event == AnimatorEvent::Marker && self.name == name
    }

    pub(super) fn new(entity: Entity, event: &Event, character: &Character) -> Option<Self> {
        let played = || match event.state {
            Some(state) => character.state_name(state),
            None => character.clips().name(event.clip?),
        };
        let (kind, name) = match event.kind {
            EventKind::Marker(marker) => (AnimatorEvent::Marker, character.event_name(marker)),
            EventKind::Entered => (AnimatorEvent::Entered, played()),
            EventKind::Finished => (AnimatorEvent::Finished, played()),
            EventKind::Interrupted => (AnimatorEvent::Interrupted, played()),
            _ => return None,
        };
        let Event { time, weight, leads, .. } = *event;
        let (name, layer) =
            (name.unwrap_or_default().into(), character.layer_name(event.layer)?.into());
        Some(Self { entity, event: kind, name, layer, time, weight, leads })
    }
}
