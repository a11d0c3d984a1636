//! Descriptions with states, and calls by name.

use jointwise::clip::Interpolation::Linear;
use jointwise::crowd::{
    CharacterDescription, Event, EventKind, StateDescription, TransitionDescription,
};
use jointwise::glam::Vec3;
use jointwise::{CharacterId, Clip, Crowd, Track};

use crate::figure::*;

/// A clip of `seconds` that holds the gauge at `gauge`, and whose chest gauge's x is its time.
pub fn held(figure: &CharacterDescription, name: &str, seconds: f32, gauge: Vec3) -> Clip {
    let [still, clock] = ["gauge", "chest gauge"].map(|name| figure.rig.find(name).unwrap());
    let mut tracks = vec![Track::location(still, Linear, &[0.0], &[gauge]).unwrap()];
    if seconds > 0.0 {
        let ends = [Vec3::ZERO, Vec3::X * seconds];
        tracks.push(Track::location(clock, Linear, &[0.0, seconds], &ends).unwrap());
    }
    Clip::new(name, tracks).unwrap()
}

pub fn way(from: Option<&str>, to: &str, when: &[&str], duration: f32) -> TransitionDescription {
    let mut way = TransitionDescription::new(from, to, when.iter().map(|it| it.parse().unwrap()));
    way.duration = duration;
    way
}

/// The parameter `speed`, the triggers `attack` and `go`, and the states `idle`, `walk` and, once, `run`.
pub fn fighter(
    transitions: impl IntoIterator<Item = TransitionDescription>,
) -> CharacterDescription {
    let mut figure = bare();
    figure.parameters.push(("speed".into(), 0.0));
    figure.triggers = vec!["attack".into(), "go".into()];
    figure.states = ["idle", "walk", "run"].map(|name| StateDescription::clip(name, name)).into();
    figure.states[2].looping = false;
    figure.transitions.extend(transitions);
    figure
}

pub fn add_event(figure: &mut CharacterDescription, clip: usize, name: &str, seconds: f32) {
    figure.clips[clip] = figure.clips[clip].clone().with_event(name, seconds).unwrap();
}

/// One character, in a lane that is not the first.
#[derive(Clone)]
pub struct Hero {
    pub crowd: Crowd,
    pub id: CharacterId,
    clock: f64,
}

impl Hero {
    pub fn new(figure: CharacterDescription) -> Self {
        let mut crowd = crowd_of(figure);
        let id = crowd.spawn_each(&[at(0.0, 0.0, 0.0); 2]).unwrap()[1];
        Self { crowd, id, clock: 0.0 }
    }

    pub fn set(&mut self, parameter: &str, value: f32) {
        let parameter = self.crowd.character().parameter(parameter).unwrap();
        self.crowd.set_parameter(self.id, parameter, value).unwrap();
    }

    pub fn trigger(&mut self, name: &str) {
        self.crowd.trigger(self.id, self.crowd.character().trigger(name).unwrap()).unwrap();
    }

    pub fn go_to(&mut self, state: &str, seconds: f32) {
        self.crowd.go_to(self.id, self.crowd.character().state(state).unwrap(), seconds).unwrap();
    }

    pub fn state(&self) -> &str {
        let state = self.crowd.state(self.id, BASE).unwrap().unwrap();
        self.crowd.character().state_name(state).unwrap()
    }

    pub fn gauge(&self, name: &str) -> Vec3 {
        self.crowd.basis(self.id, node(&self.crowd, name)).unwrap().location
    }

    /// Plays `seconds` in `steps`. Gives its events in words, with their times since its spawn.
    pub fn run(&mut self, seconds: f32, steps: usize) -> Vec<(String, Event)> {
        let (step, mut all) = (seconds / steps as f32, Vec::new());
        for _ in 0..steps {
            self.crowd.update(step).unwrap();
            for mut event in
                self.crowd.events().iter().copied().filter(|it| it.character == self.id)
            {
                assert!((0.0..=step).contains(&event.time), "{event:?}");
                event.time = (self.clock + f64::from(event.time)) as f32;
                all.push((self.words(&event), event));
            }
            self.clock += f64::from(step);
        }
        all
    }

    fn words(&self, event: &Event) -> String {
        let character = self.crowd.character();
        let state = event.state.and_then(|state| character.state_name(state));
        let whose = state.or_else(|| character.clips().name(event.clip?)).unwrap_or_default();
        match event.kind {
            EventKind::Marker(name) => character.event_name(name).unwrap().into(),
            kind => format!("{kind:?} {whose}").trim_end().into(),
        }
    }
}

#[track_caller]
pub fn assert_events(found: &[(String, Event)], expected: &[(&str, f32)]) {
    let found = Vec::from_iter(found.iter().map(|(words, event)| (words.as_str(), event.time)));
    let is_alike = |(a, b): (&(&str, f32), &(&str, f32))| a.0 == b.0 && (a.1 - b.1).abs() < 1e-4;
    assert!(found.len() == expected.len() && found.iter().zip(expected).all(is_alike), "{found:?}");
}
