//! Telling the app about input that cannot be used.

use bevy_ecs::entity::EntityHashSet;
use bevy_ecs::prelude::*;

/// Says that a component or command of `entity` was left out, and why. All others carry on.
///
/// It is written in every frame in which the input is tried, and logged as a warning in the first.
#[derive(Message, Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Refusal {
    /// The entity that has the component, or that the command was for.
    pub entity: Entity,
    /// What is wrong.
    pub reason: Reason,
}

/// Why input was refused.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Reason {
    /// The core refused it.
    #[error(transparent)]
    Core(#[from] jointwise::Error),
    /// An entity that it names was despawned, or has no place in the world.
    #[error("entity {0} does not exist, or has no `Transform`")]
    NoSuchEntity(Entity),
    /// The new parent is the entity itself, or lies under it.
    #[error("entity {0} is the child itself or one of its descendants, so it cannot be its parent")]
    Cycle(Entity),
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

pub(crate) fn log_new_refusals(
    mut refusals: MessageReader<Refusal>,
    names: Query<NameOrEntity>,
    mut refused: Local<[EntityHashSet; 2]>,
) {
    refused.swap(0, 1);
    let [now, before] = &mut *refused;
    now.clear();
    for Refusal { entity, reason } in refusals.read() {
        if now.insert(*entity) && !before.contains(entity) {
            let name = names.get(*entity).map_or(entity.to_string(), |name| name.to_string());
            log::warn!("{name}: {reason}");
        }
    }
}
