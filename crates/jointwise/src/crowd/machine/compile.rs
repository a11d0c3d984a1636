//! From the descriptions of states and transitions to a [`Machine`].

use std::collections::HashMap;

use super::condition::{Comparison, Condition};
use super::cycle::Blend;
use super::description::{StateDescription, TransitionDescription};
use super::graph::{Machine, Motion, Names, Number, State, Transition};
use crate::Error;
use crate::clip::Mask;
use crate::crowd::analysis::Gaits;
use crate::crowd::build::{quoted, within};
use crate::crowd::description::{Amount, CharacterDescription, RootMotionMode};

/// The top node of each, and its weight.
type Subtrees = [(String, f32)];

/// What states refer to.
pub(in crate::crowd) struct Context<'a> {
    pub description: &'a CharacterDescription,
    /// Of several with one name, the first.
    pub clips: &'a HashMap<String, u32>,
    pub layers: &'a Names,
    pub curves: &'a Names,
    pub mask: &'a dyn Fn(&Subtrees) -> Result<Option<Mask>, Error>,
    pub gaits: &'a Gaits,
}

impl Context<'_> {
    pub(in crate::crowd) fn clip(&self, name: &str) -> Result<u32, Error> {
        self.clips.get(name).copied().ok_or_else(|| unknown(name, "clip"))
    }
}

impl Machine {
    pub(in crate::crowd) fn new(context: &Context<'_>) -> Result<Self, Error> {
        let CharacterDescription { parameters, triggers, states, transitions, .. } =
            context.description;
        let mut machine = Self {
            parameters: Names::default(),
            first_values: Vec::new(),
            triggers: Names::default(),
            state_names: Names::default(),
            states: Vec::new(),
            transitions: Vec::new(),
            first_states: vec![None; context.layers.len()],
            from_any: vec![Vec::new(); context.layers.len()],
        };
        for (name, value) in parameters {
            machine.check_input(name, context.curves)?;
            if !value.is_finite() {
                return Err(Error::not_finite(format!("the parameter {}", quoted(name))));
            }
            machine.parameters.add(name);
            machine.first_values.push(*value);
        }
        for name in triggers {
            machine.check_input(name, context.curves)?;
            machine.triggers.add(name);
        }
        for description in states {
            let index = machine.state_names.add(&description.name);
            if index as usize != machine.states.len() {
                let name = quoted(&description.name);
                return Err(Error::invalid(name, "is the name of several states"));
            }
            let state = machine.state(description, context);
            let state = state.map_err(within("the state", &description.name))?;
            machine.first_states[state.layer as usize].get_or_insert(index);
            machine.states.push(state);
        }
        for (index, description) in transitions.iter().enumerate() {
            let added = machine.add_transition(description);
            added.map_err(|error| error.within(format!("transition {index}")))?;
        }
        let have_triggers = |list: &Vec<u32>| {
            list.iter().all(|&it| !machine.transitions[it as usize].triggers.is_empty())
        };
        let from_any = Vec::from_iter(machine.from_any.iter().map(have_triggers));
        for state in &mut machine.states {
            state.needs_trigger = from_any[state.layer as usize] && have_triggers(&state.exits);
        }
        Ok(machine)
    }

    /// A weight: a number, a parameter or a curve.
    pub(in crate::crowd) fn weight(
        &self,
        amount: &Amount,
        curves: &Names,
    ) -> Result<Number, Error> {
        match amount {
            &Amount::Fixed(weight) => {
                crate::clip::checked_weight(weight, || "the weight".into()).map(Number::Fixed)
            }
            Amount::Named(name) => match curves.find(name) {
                Some(curve) => Ok(Number::Curve(curve)),
                None => find(&self.parameters, name, "parameter or curve").map(Number::Parameter),
            },
        }
    }

    fn check_input(&self, name: &str, curves: &Names) -> Result<(), Error> {
        let is_taken = |names: &Names| names.find(name).is_some();
        if ["end", "phase"].contains(&name) {
            return Err(Error::invalid(quoted(name), "has a meaning of its own in conditions"));
        }
        if is_taken(&self.parameters) || is_taken(&self.triggers) || is_taken(curves) {
            let why = "is the name of several parameters, triggers or curves";
            return Err(Error::invalid(quoted(name), why));
        }
        Ok(())
    }

    fn state(&self, state: &StateDescription, context: &Context<'_>) -> Result<State, Error> {
        let has_root_motion = context.description.root_motion != RootMotionMode::Off;
        let speed = match &state.speed {
            Amount::Fixed(speed) if !speed.is_finite() => Err(Error::not_finite("the speed")),
            &Amount::Fixed(speed) => Ok(Number::Fixed(speed)),
            Amount::Named(name) => find(&self.parameters, name, "parameter").map(Number::Parameter),
        };
        Ok(State {
            layer: state.layer.as_ref().map_or(Ok(0), |it| find(context.layers, it, "layer"))?,
            motion: self.motion(state, context)?,
            looping: state.looping,
            speed: speed?,
            moves_root: state.root_motion.unwrap_or(has_root_motion),
            mask: (context.mask)(&state.mask)?,
            exits: Vec::new(),
            needs_trigger: false,
        })
    }

    fn motion(&self, state: &StateDescription, context: &Context<'_>) -> Result<Motion, Error> {
        let clips =
            state.clips.iter().map(|name| context.clip(name)).collect::<Result<Vec<_>, _>>()?;
        match (&clips[..], &state.by[..], &state.at[..]) {
            ([], [], []) => Ok(Motion::Nothing),
            (&[clip], [], []) => Ok(Motion::Clip(clip)),
            (_, by, at) => {
                Error::check_length("points in `at`", clips.len(), at.len())?;
                let by = by.iter().map(|name| find(&self.parameters, name, "parameter"));
                let by = by.collect::<Result<Vec<_>, _>>()?;
                Blend::new(state, &clips, &by, context).map(Motion::Blend)
            }
        }
    }

    fn add_transition(&mut self, description: &TransitionDescription) -> Result<(), Error> {
        let &TransitionDescription { ref from, ref to, ref when, duration } = description;
        if !(0.0..=f32::MAX).contains(&duration) {
            return Err(Error::invalid("the duration", "must be finite, and 0 or more"));
        }
        let text = Vec::from_iter(when.iter().map(Condition::to_string)).join(", ");
        let mut transition = Transition {
            to: find(&self.state_names, to, "state")?,
            duration,
            comparisons: Vec::new(),
            triggers: Vec::new(),
            at_end: false,
            phases: None,
            text,
        };
        when.iter().try_for_each(|condition| self.add_condition(condition, &mut transition))?;
        let layer = self.states[transition.to as usize].layer;
        let list = match from {
            None => &mut self.from_any[layer as usize],
            Some(name) => {
                match &mut self.states[find(&self.state_names, name, "state")? as usize] {
                    state if state.layer == layer => &mut state.exits,
                    _ => return Err(Error::invalid(quoted(name), "is a state of another layer")),
                }
            }
        };
        list.push(self.transitions.len() as u32);
        self.transitions.push(transition);
        Ok(())
    }

    fn add_condition(&self, condition: &Condition, to: &mut Transition) -> Result<(), Error> {
        match *condition {
            Condition::End => to.at_end = true,
            Condition::Trigger(ref name) => {
                to.triggers.push(find(&self.triggers, name, "trigger")?)
            }
            Condition::Compare { ref name, comparison, value } => {
                condition.check()?;
                if name != "phase" {
                    let parameter = find(&self.parameters, name, "parameter")?;
                    to.comparisons.push((parameter, comparison, value));
                    return Ok(());
                }
                let [least, greatest] = to.phases.get_or_insert([0.0, 1.0]);
                if !matches!(comparison, Comparison::Less | Comparison::AtMost) {
                    *least = least.max(value.into());
                }
                if !matches!(comparison, Comparison::Greater | Comparison::AtLeast) {
                    *greatest = greatest.min(value.into());
                }
                if least > greatest {
                    let what = format!("the conditions {}", quoted(&to.text));
                    return Err(Error::invalid(what, "never hold together"));
                }
            }
        }
        Ok(())
    }
}

fn find(names: &Names, name: &str, kind: &str) -> Result<u32, Error> {
    names.find(name).ok_or_else(|| unknown(name, kind))
}

fn unknown(name: &str, kind: &str) -> Error {
    Error::invalid(quoted(name), format!("is not the name of any {kind}"))
}
