//! States and transitions as they run: by index.

use std::collections::HashMap;

use super::condition::Comparison;
use super::cycle::Blend;
use crate::clip::Mask;

#[derive(Debug)]
pub(in crate::crowd) struct Machine {
    pub parameters: Names,
    pub first_values: Vec<f32>,
    pub triggers: Names,
    pub state_names: Names,
    pub states: Vec<State>,
    pub transitions: Vec<Transition>,
    /// By layer: the state that it starts in.
    pub first_states: Vec<Option<u32>>,
    /// By layer: the transitions from any state.
    pub from_any: Vec<Vec<u32>>,
}

#[derive(Debug)]
pub(in crate::crowd) struct State {
    pub layer: u32,
    pub motion: Motion,
    pub looping: bool,
    pub speed: Number,
    pub moves_root: bool,
    pub mask: Option<Mask>,
    /// The transitions that name it as their start.
    pub exits: Vec<u32>,
    /// Whether no transition leaves it while no trigger is set.
    pub needs_trigger: bool,
}

#[derive(Debug)]
pub(in crate::crowd) enum Motion {
    Nothing,
    Clip(u32),
    Blend(Blend),
}

#[derive(Debug)]
pub(in crate::crowd) struct Transition {
    pub to: u32,
    pub duration: f32,
    /// Each of a parameter.
    pub comparisons: Vec<(u32, Comparison, f32)>,
    pub triggers: Vec<u32>,
    pub at_end: bool,
    /// The least and the greatest phase.
    pub phases: Option<[f64; 2]>,
    /// Its conditions in words.
    pub text: String,
}

/// A weight or a speed.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::crowd) enum Number {
    Fixed(f32),
    Parameter(u32),
    Curve(u32),
}

/// Names that are numbered as they come.
#[derive(Debug, Default)]
pub(in crate::crowd) struct Names {
    list: Vec<String>,
    indices: HashMap<String, u32>,
}

impl Names {
    /// The index of `name`, new or not.
    pub(in crate::crowd) fn add(&mut self, name: &str) -> u32 {
        self.find(name).unwrap_or_else(|| {
            self.indices.insert(name.into(), self.list.len() as u32);
            self.list.push(name.into());
            self.list.len() as u32 - 1
        })
    }

    pub(in crate::crowd) fn find(&self, name: &str) -> Option<u32> {
        self.indices.get(name).copied()
    }

    pub(in crate::crowd) fn name(&self, index: u32) -> Option<&str> {
        self.list.get(index as usize).map(String::as_str)
    }

    pub(in crate::crowd) fn all(&self) -> &[String] {
        &self.list
    }

    #[inline]
    pub(in crate::crowd) fn len(&self) -> usize {
        self.list.len()
    }
}
