//! What the game has asked of an animator, carried out on its crowd.

use bevy_ecs::entity::MapEntities;
use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use jointwise::crowd::{CharacterId, Crowd};

use super::goal::let_go;
use crate::Reason;
use crate::crowd::Attached;
use crate::crowd::batch::Slot;
use crate::hierarchy::Hierarchy;

#[derive(Reflect, Debug, Clone, PartialEq)]
pub(super) enum Call {
    Trigger(String),
    GoTo { state: String, seconds: f32 },
    PlayOnce { layer: String, clip: String, fade: f32 },
    StopOnce { layer: String, fade: f32 },
    Skip(f32),
    Attach { prop: Entity, node: String },
    LetGo(String),
}

impl Call {
    pub fn apply(&self, hierarchy: &mut Hierarchy, slot: Slot) -> Result<(), Reason> {
        let (crowd, id) = (&mut hierarchy.crowds.batch_mut(slot.batch).crowd, slot.id);
        let character = crowd.character();
        let layer_of = |name| known(character.layer(name), "layer", name);
        match self {
            Self::Trigger(name) => {
                crowd.trigger(id, known(character.trigger(name), "trigger", name)?)?;
            }
            Self::GoTo { state, seconds } => {
                crowd.go_to(id, known(character.state(state), "state", state)?, *seconds)?;
            }
            Self::PlayOnce { layer, clip, fade } => {
                let (layer, clip) = (layer_of(layer)?, known(character.clip(clip), "clip", clip)?);
                crowd.play_once(id, layer, clip, *fade)?;
            }
            Self::StopOnce { layer, fade } => crowd.stop_once(id, layer_of(layer)?, *fade)?,
            Self::Skip(seconds) => crowd.skip(id, *seconds)?,
            Self::Attach { prop, node } => attach(hierarchy, slot, *prop, node)?,
            Self::LetGo(solver) => {
                known(character.effector(solver), "solver", solver)?;
                let tips = character.effectors(solver);
                let_go(crowd, id, tips);
            }
        }
        Ok(())
    }
}

pub(super) fn set_parameter(
    crowd: &mut Crowd,
    id: CharacterId,
    (name, value): &(String, f32),
) -> Result<(), Reason> {
    let parameter = known(crowd.character().parameter(name), "parameter", name)?;
    Ok(crowd.set_parameter(id, parameter, *value)?)
}

fn attach(hierarchy: &mut Hierarchy, slot: Slot, prop: Entity, name: &str) -> Result<(), Reason> {
    let batch = hierarchy.crowds.batch(slot.batch);
    let node = known(batch.crowd.character().node(name), "node", name)?;
    let absent = Reason::Invalid("the node that should hold a prop has no entity in the model");
    let joint = batch.joint(slot.id, node).ok_or(absent)?;
    hierarchy.basis(prop)?;
    if hierarchy.lineage(joint).any(|above| above == prop) {
        return Err(Reason::Cycle(joint));
    }
    // It is marked here, so that it is in its place in this frame already.
    hierarchy.commands.entity(prop).try_insert((ChildOf(joint), Attached));
    Ok(())
}

/// What looking up `name` found.
pub(super) fn known<T>(found: Option<T>, kind: &'static str, name: &str) -> Result<T, Reason> {
    found.ok_or_else(|| Reason::UnknownName { kind, name: name.into() })
}

impl MapEntities for Call {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        if let Self::Attach { prop, .. } = self {
            prop.map_entities(mapper);
        }
    }
}
