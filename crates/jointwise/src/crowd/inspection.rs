//! Asking a character what it plays, and why.

use std::fmt::Write;

use super::build::quoted;
use super::ids::{LayerId, StateId};
use super::machine::{Inputs, Slot};
use super::members::Crowd;
use super::roster::CharacterId;
use crate::{Error, Layer};

/// One clip that shows in a layer, or a state that has none.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Playing {
    /// Where it plays.
    pub layer: LayerId,
    /// `None` for a clip that a call plays.
    pub state: Option<StateId>,
    /// The clip's index.
    pub clip: Option<usize>,
    /// Seconds into the clip.
    pub time: f32,
    /// How far the state is through its cycle, from 0 to 1.
    pub phase: f32,
    /// Its share of the layer, times the layer's weight.
    pub weight: f32,
}

/// A layer's last change of state.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct LastTransition<'a> {
    /// `None` if it played a clip.
    pub from: Option<StateId>,
    /// The state that it entered.
    pub to: StateId,
    /// The index of the description's transition. `None` for [`Crowd::go_to`].
    pub transition: Option<usize>,
    /// That one's conditions, such as `speed > 2, attack`; or `go_to`.
    pub reason: &'a str,
    /// In the character's own time.
    pub seconds_ago: f32,
}

impl Crowd {
    /// The state that a layer is in, or fades to. `None` if it has none, or plays a clip.
    pub fn state(&self, id: CharacterId, layer: LayerId) -> Result<Option<StateId>, Error> {
        Ok(self.layer_state(id, layer)?.current().state().map(StateId))
    }

    /// How far that state or clip is through its cycle, from 0 to 1.
    pub fn phase(&self, id: CharacterId, layer: LayerId) -> Result<f32, Error> {
        let voice = self.layer_state(id, layer)?.current();
        let (state, lane) = self.state_of(id)?;
        Ok(voice.phase(&self.character.0, state.numbers.of(lane)) as f32)
    }

    /// All that shows in a character or is about to, from the bottom up.
    pub fn playing(&self, id: CharacterId) -> Result<impl Iterator<Item = Playing> + use<>, Error> {
        let (parts, (state, lane)) = (&*self.character.0, self.state_of(id)?);
        let (numbers, mut all) = (state.numbers.of(lane), Vec::new());
        for (index, layer) in state.layers.of(lane).iter().enumerate() {
            let layer_weight = Inputs { parts, numbers }.layer_weight(index, layer);
            for slot in layer.slots().filter(|&slot| !layer.is_silent(slot)) {
                let (voice, before) = (layer.voice(slot), all.len());
                let whole = Playing {
                    layer: LayerId(index as u32),
                    state: voice.state().map(StateId),
                    clip: None,
                    time: 0.0,
                    phase: voice.phase(parts, numbers) as f32,
                    weight: layer_weight * layer.share(slot),
                };
                voice.clips(parts, numbers, |Layer { clip, time, weight, .. }| {
                    let (time, weight) = (time.max(0.0), weight * whole.weight);
                    all.push(Playing { clip: Some(clip), time, weight, ..whole });
                });
                if all.len() == before && matches!(slot, Slot::State(_)) && whole.state.is_some() {
                    all.push(whole);
                }
            }
        }
        Ok(all.into_iter())
    }

    /// `None` while the layer is in its first state.
    pub fn last_transition(
        &self,
        id: CharacterId,
        layer: LayerId,
    ) -> Result<Option<LastTransition<'_>>, Error> {
        let clock = self.state_of(id).map(|(state, lane)| state.members[lane].clock)?;
        Ok(self.layer_state(id, layer)?.last_entry.map(|entry| {
            let transition = entry.transition.map(|index| index as usize);
            LastTransition {
                from: entry.from.map(StateId),
                to: StateId(entry.to),
                transition,
                reason: transition.and_then(|it| self.character.conditions(it)).unwrap_or("go_to"),
                seconds_ago: (clock - entry.time).max(0.0) as f32,
            }
        }))
    }

    /// The parameters, what each layer plays and its last transition, as lines for a log or an overlay.
    pub fn explain(&self, id: CharacterId) -> Result<String, Error> {
        let (character, mut text) = (&self.character, String::new());
        let name = |name: Option<&str>| quoted(name.unwrap_or_default());
        let state =
            |state: Option<_>| state.map_or("a clip".into(), |it| name(character.state_name(it)));
        let mut line = |words: std::fmt::Arguments<'_>| _ = writeln!(text, "{words}");
        for parameter in character.parameters() {
            let value = self.parameter(id, parameter)?;
            line(format_args!("{} = {value}", name(character.parameter_name(parameter))));
        }
        let mut playing = self.playing(id)?.peekable();
        for layer in character.layers() {
            line(format_args!("layer {}", name(character.layer_name(layer))));
            while let Some(it) = playing.next_if(|it| it.layer == layer) {
                let Playing { time, weight, .. } = it;
                let clip = it.clip.map(|clip| name(character.clips().name(clip)));
                let what = clip.map_or("nothing".into(), |clip| format!("{clip} at {time:.2} s"));
                line(format_args!("  {}: {what}, weight {weight:.2}", state(it.state)));
            }
            if let Some(LastTransition { from, to, reason, seconds_ago, .. }) =
                self.last_transition(id, layer)?
            {
                let (from, to, reason) = (state(from), state(Some(to)), quoted(reason));
                line(format_args!("  from {from} to {to} on {reason}, {seconds_ago:.2} s ago"));
            }
        }
        Ok(text)
    }
}
