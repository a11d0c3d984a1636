//! Telling the app about input that cannot be used.

use std::collections::HashSet;
use std::mem::{Discriminant, discriminant};

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::reflect::ReflectMessage;
use bevy_reflect::Reflect;

/// Says that a component or command of `entity` was left out, and why. All others carry on.
///
/// It is written in every frame in which the input is tried, and logged as a warning in the first.
/// What keeps a body, a ragdoll, a crowd member or an animator from being set up is written once,
/// and again when its hierarchy changes.
#[derive(Message, Reflect, Debug, Clone, PartialEq)]
#[reflect(Message, Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Refusal {
    /// The entity that has the component, or that the command was for.
    pub entity: Entity,
    /// What is wrong.
    pub reason: Reason,
}

/// Why input was refused.
#[derive(Reflect, Debug, Clone, PartialEq, thiserror::Error)]
#[reflect(opaque, Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Reason {
    /// The core refused it.
    #[error(transparent)]
    Core(#[from] jointwise::Error),
    /// An entity that it names was despawned, or has no place in the world.
    #[error("entity {0} does not exist, or has no `Transform`")]
    NoSuchEntity(Entity),
    /// An end of a joint has no body.
    #[error("entity {0} has no `RigidBody`, and is no part of a `Ragdoll`")]
    NoBody(Entity),
    /// The new parent is the entity itself, or lies under it.
    #[error("entity {0} is the child itself or one of its descendants, so it cannot be its parent")]
    Cycle(Entity),
    /// A goal's target or pole, or a joint of its chain, is `Disabled`.
    #[error("entity {0} is disabled")]
    Disabled(Entity),
    /// One of a crowd member's clips failed to load. It plays as the rest pose.
    #[error("clip {index} did not load: {cause}")]
    #[non_exhaustive]
    ClipNotLoaded {
        /// Its place among the member's clips.
        index: usize,
        /// What the asset server said.
        cause: String,
    },
    /// The clip at this place among a crowd member's has no curve for any entity under it.
    #[error(
        "clip {0} animates no entity under the crowd member: a joint must have the same name, \
         and the same names above it, as in the clip's file"
    )]
    ClipUnmatched(usize),
    /// An animator's character failed to load. The entity stands still until a reload brings it.
    #[error("the character did not load: {0}")]
    CharacterNotLoaded(String),
    /// No entities under an animator have the names of its character's joints. It runs without them.
    #[error(
        "the model under the animator is not its character's: a joint must have the same name, \
         and the same names above it, as in the character's `model`"
    )]
    ModelUnmatched,
    /// An animator was given a name that its character does not have.
    #[error("the character has no {kind} called `{}`", name.escape_debug())]
    #[non_exhaustive]
    UnknownName {
        /// What it should name, such as `parameter` or `state`.
        kind: &'static str,
        /// As it was given.
        name: String,
    },
    /// A value is outside what the component accepts.
    #[error("{0}")]
    Invalid(&'static str),
}

impl Refusal {
    pub(crate) fn new(entity: Entity, reason: impl Into<Reason>) -> Self {
        Self { entity, reason: reason.into() }
    }
}

/// The value, or `None` after telling the app why there is none.
pub(crate) fn accepted<T>(
    result: Result<T, impl Into<Reason>>,
    entity: Entity,
    refusals: &mut MessageWriter<Refusal>,
) -> Option<T> {
    result.map_err(|reason| refusals.write(Refusal::new(entity, reason))).ok()
}

/// Who was refused in one frame, for which kind of reason, and over which clip or name.
type Refused = HashSet<(Entity, Discriminant<Reason>, Option<String>)>;

pub(crate) fn log_new_refusals(
    mut refusals: MessageReader<Refusal>,
    names: Query<NameOrEntity, Allow<Disabled>>,
    mut refused: Local<[Refused; 2]>,
) {
    refused.swap(0, 1);
    let [now, before] = &mut *refused;
    now.clear();
    for Refusal { entity, reason } in refusals.read() {
        let subject = match reason {
            Reason::ClipNotLoaded { index, .. } | Reason::ClipUnmatched(index) => {
                Some(index.to_string())
            }
            Reason::UnknownName { name, .. } => Some(name.clone()),
            _ => None,
        };
        let key = (*entity, discriminant(reason), subject);
        if now.insert(key.clone()) && !before.contains(&key) {
            let name = names.get(*entity).map_or(entity.to_string(), |name| name.to_string());
            log::warn!("{name}: {reason}");
        }
    }
}
