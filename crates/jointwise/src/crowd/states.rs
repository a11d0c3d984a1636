//! Driving a character's states: parameters, triggers and calls.

use super::build::quoted;
use super::ids::{CurveId, LayerId, ParameterId, StateId, TriggerId};
use super::machine::{FASTEST, LONGEST_STEP, Trigger};
use super::members::Crowd;
use super::roster::{CharacterId, Seat};
use crate::Error;

impl Crowd {
    /// Sets a parameter. Blend spaces follow it at once, and transitions see it in the next step.
    ///
    /// # Errors
    /// If `value` is not finite.
    #[inline]
    pub fn set_parameter(
        &mut self,
        id: CharacterId,
        parameter: ParameterId,
        value: f32,
    ) -> Result<(), Error> {
        let (Seat { group, lane }, index) =
            (self.roster.seat(id)?, self.parameter_index(parameter)?);
        if !value.is_finite() {
            let name = quoted(self.character.parameter_name(parameter).unwrap_or_default());
            return Err(Error::not_finite(format!("the parameter {name} of character {id}")));
        }
        let state = &mut self.groups[group].state;
        if std::mem::replace(&mut state.numbers.of_mut(lane)[index], value) != value {
            state.members[lane].on_course = 0.0;
        }
        Ok(())
    }

    /// A parameter's value.
    #[inline]
    pub fn parameter(&self, id: CharacterId, parameter: ParameterId) -> Result<f32, Error> {
        let (state, lane) = self.state_of(id)?;
        Ok(state.numbers.of(lane)[self.parameter_index(parameter)?])
    }

    /// Sets a trigger, until a transition uses it and for at most 0.15 s. The next step sees it,
    /// however long that is. Transitions of several layers may use it at the same instant.
    #[inline]
    pub fn trigger(&mut self, id: CharacterId, trigger: TriggerId) -> Result<(), Error> {
        let own = self.animator(self.roster.seat(id)?).triggers.get_mut(trigger.index());
        *own.ok_or(Error::StaleId { kind: "trigger" })? = Trigger::SET;
        Ok(())
    }

    /// A curve's value after the last step, blended as the clips that have it are. Where none has
    /// it, it is 0.
    #[inline]
    pub fn curve(&self, id: CharacterId, curve: CurveId) -> Result<f32, Error> {
        let (parts, (state, lane)) = (&self.character.0, self.state_of(id)?);
        let curves = &state.numbers.of(lane)[parts.machine.parameters.len()..];
        let value = curves[..parts.cues.curve_names.len()].get(curve.index());
        value.copied().ok_or(Error::StaleId { kind: "curve" })
    }

    /// Takes the state's layer to it within `seconds`, as a transition would. With `seconds` above
    /// 0 it is safe to call in every frame, as [`fade_to`](Self::fade_to) is.
    ///
    /// # Errors
    /// If `seconds` is negative or not finite.
    pub fn go_to(&mut self, id: CharacterId, state: StateId, seconds: f32) -> Result<(), Error> {
        let known = self.character.0.machine.states.get(state.index());
        let layer = LayerId(known.ok_or(Error::StaleId { kind: "state" })?.layer);
        let seat = self.roster.seat(id)?;
        self.check_fade(id, layer, seconds)?;
        self.animator(seat).go_to(state.0, seconds);
        Ok(())
    }

    /// Moves a character's states and clips on by `seconds`, or back, with no event, transition or
    /// root motion. It puts a crowd out of step.
    ///
    /// # Errors
    /// If `seconds` is not from -1e6 to 1e6.
    pub fn skip(&mut self, id: CharacterId, seconds: f32) -> Result<(), Error> {
        let seat = self.roster.seat(id)?;
        if !(-LONGEST_STEP..=LONGEST_STEP).contains(&seconds) {
            let why = format!("must be from -{LONGEST_STEP:e} to {LONGEST_STEP:e} seconds");
            return Err(Error::invalid(format!("the skip of character {id}"), why));
        }
        self.animator(seat).skip(seconds.into());
        Ok(())
    }

    /// Likewise puts one layer's state or clip at a [phase](Self::phase).
    ///
    /// # Errors
    /// If `phase` is not from 0 to 1.
    pub fn set_phase(&mut self, id: CharacterId, layer: LayerId, phase: f32) -> Result<(), Error> {
        let seat = self.seat_for(id, layer)?;
        let what = || format!("the phase of {}", self.describe(id, layer));
        let phase = crate::clip::checked_weight(phase, what)?;
        self.animator(seat).set_phase(layer.index(), phase);
        Ok(())
    }

    /// Multiplies each step for one character: its clips, fades and triggers. 0 pauses it.
    ///
    /// # Errors
    /// If `scale` is not from 0 to 1e6.
    #[inline]
    pub fn set_time_scale(&mut self, id: CharacterId, scale: f32) -> Result<(), Error> {
        let seat = self.roster.seat(id)?;
        if !(0.0..=FASTEST).contains(&scale) {
            let what = format!("the time scale of character {id}");
            return Err(Error::invalid(what, format!("must be from 0 to {FASTEST:e}")));
        }
        self.groups[seat.group].state.members[seat.lane].time_scale = scale + 0.0;
        Ok(())
    }

    #[inline]
    fn parameter_index(&self, parameter: ParameterId) -> Result<usize, Error> {
        let is_known = parameter.index() < self.character.0.machine.parameters.len();
        is_known.then_some(parameter.index()).ok_or(Error::StaleId { kind: "parameter" })
    }
}
