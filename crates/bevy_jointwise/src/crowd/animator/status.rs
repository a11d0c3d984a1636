//! Reading an animator: what its crowd reported in the last frame.

use bevy_asset::AssetId;
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use bevy_reflect::prelude::*;
use bevy_transform::components::Transform;
use jointwise::crowd::{Character, CharacterId, Crowd};

use super::{Animator, CharacterAsset};
use crate::ToBevy;
use crate::crowd::Crowds;
use crate::crowd::batch::Slot;

/// Where one of an [`Animator`]'s layers was in the last frame, and how it came there.
#[derive(Reflect, Debug, Clone, PartialEq, Default)]
#[reflect(Debug, Clone, PartialEq, Default)]
#[non_exhaustive]
pub struct LayerState {
    /// The layer's name.
    pub name: String,
    /// The state that it is in, or fades to. `None` if the layer has no states.
    pub state: Option<String>,
    /// How far that is through its cycle, from 0 to 1.
    pub phase: f32,
    /// The state that its last transition left. `None` while it is in its first.
    pub previous: Option<String>,
    /// The conditions of that transition, such as `speed > 2, attack`; or `go_to`.
    pub reason: Option<String>,
}

/// Ties a component to its character in a crowd. A clone has none, and so gets its own.
#[derive(Debug, Default)]
pub(super) struct Running(pub Option<Status>);

impl Clone for Running {
    fn clone(&self) -> Self {
        Self(None)
    }
}

#[derive(Debug)]
pub(super) struct Status {
    slot: Slot,
    asset: AssetId<CharacterAsset>,
    /// The two lists are by the indices of its ids.
    character: Character,
    parameters: Vec<f32>,
    curves: Vec<f32>,
    travel: Transform,
}

impl Status {
    pub fn new(slot: Slot, asset: AssetId<CharacterAsset>, character: &Character) -> Self {
        let (parameters, curves, travel) = Default::default();
        Self { slot, asset, character: character.clone(), parameters, curves, travel }
    }
}

impl Animator {
    /// The state that the base layer is in, or fades to. `None` until it has run.
    pub fn state(&self) -> Option<&str> {
        self.layers.first()?.state.as_deref()
    }

    /// The state and the last transition of the layer called `name`. The lowest is called `base`.
    /// `None` until it has run, or if there is no such layer.
    pub fn layer(&self, name: &str) -> Option<&LayerState> {
        self.layers.iter().find(|layer| layer.name == name)
    }

    /// What the parameter was last set to. Of one that never was, its first value, once it has run.
    pub fn parameter(&self, name: &str) -> Option<f32> {
        let set = self.parameters.iter().find(|(it, _)| it == name);
        set.map(|&(_, value)| value).or_else(|| {
            let Status { character, parameters, .. } = self.status.0.as_ref()?;
            parameters.get(character.parameter(name)?.index()).copied()
        })
    }

    /// A curve's value in the last frame, blended as its clips are. `None` until it has run, or if
    /// no clip has such a curve.
    pub fn curve(&self, name: &str) -> Option<f32> {
        let Status { character, curves, .. } = self.status.0.as_ref()?;
        curves.get(character.curve(name)?.index()).copied()
    }

    /// The root motion of the last frame, in the entity's own frame: its `Transform` times this is
    /// where the clips would carry it. Unless the character only reports it, that has been done.
    pub fn travel(&self) -> Transform {
        self.status.0.as_ref().map_or(Transform::IDENTITY, |status| status.travel)
    }

    /// Whether this is the component for which the character in `slot` was spawned.
    pub(in crate::crowd) fn runs_in(&self, slot: Slot) -> bool {
        self.status.0.as_ref().is_some_and(|it| it.slot == slot && it.asset == self.character.id())
    }

    /// Puts a new character into the states that a cloned or loaded component has, where it can.
    pub(super) fn resume(
        &self,
        crowd: &mut Crowd,
        id: CharacterId,
    ) -> Result<(), jointwise::Error> {
        for LayerState { name, state, phase, .. } in &self.layers {
            let character = crowd.character();
            let state = state.as_ref().and_then(|state| character.state(state));
            let Some((layer, state)) = character.layer(name).zip(state) else { continue };
            if crowd.state(id, layer)? != Some(state) {
                crowd.go_to(id, state, 0.0)?;
            }
            crowd.set_phase(id, layer, *phase)?;
        }
        Ok(())
    }

    /// It allocates only where a name has changed.
    pub(super) fn record(
        &mut self,
        crowd: &Crowd,
        id: CharacterId,
        travel: jointwise::Transform,
    ) -> Result<(), jointwise::Error> {
        let (Some(status), character) = (&mut self.status.0, crowd.character()) else {
            return Ok(());
        };
        status.character.clone_from(character);
        status.travel = travel.to_bevy();
        status.parameters.clear();
        status.parameters.extend(character.parameters().flat_map(|it| crowd.parameter(id, it)));
        status.curves.clear();
        status.curves.extend(character.curves().flat_map(|it| crowd.curve(id, it)));
        self.layers.resize_with(character.layers().count(), LayerState::default);
        for (layer, own) in character.layers().zip(&mut self.layers) {
            let last = crowd.last_transition(id, layer)?;
            character.layer_name(layer).unwrap_or_default().clone_into(&mut own.name);
            rename(&mut own.state, crowd.state(id, layer)?.and_then(|it| character.state_name(it)));
            rename(&mut own.previous, last.and_then(|last| character.state_name(last.from?)));
            rename(&mut own.reason, last.map(|last| last.reason));
            own.phase = crowd.phase(id, layer)?;
        }
        Ok(())
    }
}

fn rename(name: &mut Option<String>, to: Option<&str>) {
    if name.as_deref() != to {
        *name = to.map(String::from);
    }
}

/// The crowds that [`Animator`]s run on, for all else that the core can tell: which clips play at
/// which weights, an [explanation](Crowd::explain) in words, or how near IK came.
#[derive(SystemParam)]
pub struct Animators<'w> {
    crowds: Res<'w, Crowds>,
}

impl Animators<'_> {
    /// The crowd of `entity` and its id there, once it runs. The crowd's arrays of matrices are not
    /// written; the joints' `GlobalTransform`s are.
    pub fn get(&self, entity: Entity) -> Option<(&Crowd, CharacterId)> {
        let Slot { batch, id } = *self.crowds.slots.get(&entity)?;
        Some((&self.crowds.batch(batch).crowd, id))
    }
}
