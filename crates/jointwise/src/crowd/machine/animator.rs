//! One character's animator, and what a game may ask of it between steps.

use super::graph::Number;
use super::layer::{Entry, LayerState, Slot};
use super::log::Log;
use super::voice::Voice;
use crate::Layer;
use crate::clip::{Easing, Fade, Share};
use crate::crowd::character::Parts;
use crate::crowd::events::{Event, EventKind};

/// The seconds for which a trigger waits for a transition.
const TRIGGER_LIFE: f32 = 0.15;

#[derive(Debug, Clone, Copy, Default)]
pub(in crate::crowd) struct Trigger {
    pub seconds_left: f32,
    /// The last layer that used it at this instant. The others still see it.
    pub(super) used_by: Option<u32>,
}

impl Trigger {
    pub(in crate::crowd) const SET: Self = Self { seconds_left: TRIGGER_LIFE, used_by: None };
}

pub(in crate::crowd) struct Animator<'a> {
    pub parts: &'a Parts,
    pub layers: &'a mut [LayerState],
    /// The parameters, the curves, and room for the curves again.
    pub numbers: &'a mut [f32],
    pub triggers: &'a mut [Trigger],
    pub log: Log<'a>,
}

/// One character's parameters and curves.
#[derive(Clone, Copy)]
pub(in crate::crowd) struct Inputs<'a> {
    pub parts: &'a Parts,
    pub numbers: &'a [f32],
}

impl<'a> Inputs<'a> {
    /// From 0 to 1.
    #[inline]
    pub(in crate::crowd) fn weight(self, number: Number) -> f32 {
        let index = match number {
            Number::Fixed(weight) => return weight,
            Number::Parameter(index) => index as usize,
            Number::Curve(index) => self.parts.machine.parameters.len() + index as usize,
        };
        let weight = self.numbers[index];
        if weight > 0.0 { weight.min(1.0) } else { 0.0 }
    }

    /// The weight of layer number `index`, with what drives it.
    #[inline]
    pub(in crate::crowd) fn layer_weight(self, index: usize, layer: &LayerState) -> f32 {
        layer.weight * self.weight(self.parts.layers[index].driver)
    }

    /// The same without a curve, which may be one of the layer's own.
    #[inline]
    pub(super) fn weight_before_curves(self, index: usize, layer: &LayerState) -> f32 {
        match self.parts.layers[index].driver {
            Number::Curve(_) => layer.weight,
            _ => self.layer_weight(index, layer),
        }
    }

    /// Visits each clip that shows in `layer`, at its share times `weight`.
    pub(in crate::crowd) fn shares(
        self,
        layer: &LayerState,
        weight: f32,
        mut visit: impl FnMut(Share<'a>),
    ) {
        for slot in layer.slots() {
            let (voice, share) = (layer.voice(slot), weight * layer.share(slot));
            if share > 0.0 {
                let mask = voice.state_in(self.parts).and_then(|state| state.mask.as_ref());
                voice.clips(self.parts, self.numbers, |clip| {
                    visit(Share { layer: clip.with_weight(clip.weight * share), mask });
                });
            }
        }
    }
}

impl Animator<'_> {
    #[inline]
    pub(super) fn inputs(&self) -> Inputs<'_> {
        Inputs { parts: self.parts, numbers: self.numbers }
    }

    /// Fades to a clip, which takes the layer out of its states.
    pub(in crate::crowd) fn fade_to(&mut self, index: usize, clip: Layer, seconds: f32) {
        let fade = Fade { weight: clip.weight, seconds, easing: Easing::Even };
        let voice = Voice::of_clip(self.parts, &clip);
        self.request(index, voice, fade, clip.leaves_phase_open());
    }

    pub(in crate::crowd) fn go_to(&mut self, state: u32, seconds: f32) {
        let index = self.parts.machine.states[state as usize].layer as usize;
        let (from, voice) = (self.layers[index].current().state(), self.start(state));
        if self.request(index, voice, smooth(1.0, seconds), voice.looping) {
            self.note_entry(index, from, None);
        }
    }

    pub(in crate::crowd) fn play_once(&mut self, index: usize, clip: usize, fade: f32) {
        self.leave(index, Slot::Once(self.layers[index].once.target()));
        let mut voice = Voice::of_clip(self.parts, &Layer::new(clip, 0.0));
        let (layer, duration) =
            (&mut self.layers[index], self.parts.clips.duration(clip).unwrap_or(0.0));
        if layer.speed < 0.0 {
            voice = Voice::of_clip(self.parts, &Layer::new(clip, duration));
        }
        layer.once_fade = fade.min(duration / 2.0 / layer.speed.abs());
        layer.once.fade_to(voice, smooth(1.0, layer.once_fade), |_| false);
        layer.plays_once = true;
    }

    pub(in crate::crowd) fn stop_once(&mut self, index: usize, fade: f32) {
        let slot = Slot::Once(self.layers[index].once.target());
        if self.layers[index].voice(slot).is_open {
            self.leave(index, slot);
            let layer = &mut self.layers[index];
            layer.once.fade_weight(smooth(0.0, fade));
            layer.plays_once = layer.once.is_fading();
        }
    }

    /// Moves every state's clock on, and nothing else.
    pub(in crate::crowd) fn skip(&mut self, seconds: f64) {
        for index in 0..self.layers.len() {
            self.wake(index);
            let layer = &mut self.layers[index];
            for at in layer.states.indices() {
                let voice = layer.states.item_mut(at);
                let speed = voice.speed(self.parts, self.numbers, layer.speed);
                let source = voice.source(self.parts, self.numbers);
                *voice = voice.advanced(&source, seconds * speed);
                voice.rewind(&source);
            }
        }
    }

    /// Puts a layer's state or clip at `phase`, and tells nothing of it.
    pub(in crate::crowd) fn set_phase(&mut self, index: usize, phase: f32) {
        self.wake(index);
        let states = &mut self.layers[index].states;
        states.item_mut(states.target()).set_phase(self.parts, self.numbers, phase.into());
    }

    pub(super) fn start(&self, state: u32) -> Voice {
        let layer = &self.layers[self.parts.machine.states[state as usize].layer as usize];
        Voice::of_state(self.parts, state, self.numbers, layer.speed)
    }

    /// Starts a new layer's first state, now that the game has set the parameters.
    #[inline]
    pub(super) fn wake(&mut self, index: usize) {
        if self.layers[index].is_new {
            self.layers[index].is_new = false;
            if let Some(state) = self.layers[index].current().state() {
                *self.layers[index].states.item_mut(0) = self.start(state);
                self.log.push(self.log.event(
                    EventKind::Entered,
                    index,
                    self.layers[index].current(),
                ));
            }
        }
    }

    /// Tells that a voice is left before its end, if it is.
    pub(super) fn leave(&mut self, index: usize, slot: Slot) {
        if self.layers[index].voice(slot).is_open {
            // One that is at its end already, as a pose is, has finished.
            self.watch_end(index, slot, 0.0);
        }
        self.close(index, slot, EventKind::Interrupted, 0.0);
    }

    /// Tells how a voice ended, `ahead` seconds from now, unless that has been told.
    pub(super) fn close(&mut self, index: usize, slot: Slot, kind: EventKind, ahead: f64) {
        let voice = self.layers[index].voice_mut(slot);
        if std::mem::take(&mut voice.is_open) {
            let time = (self.log.time + ahead) as f32;
            self.log.push(Event { time, ..self.log.event(kind, index, voice) });
        }
    }

    /// After the layer has entered a state.
    pub(super) fn note_entry(&mut self, index: usize, from: Option<u32>, transition: Option<u32>) {
        let (layer, time) = (&mut self.layers[index], self.log.clock + self.log.time);
        layer.last_entry = layer.current().state().map(|to| Entry { from, to, transition, time });
        let event = self.log.event(EventKind::Entered, index, layer.current());
        self.log.push(Event { transition: transition.map(|it| it as usize), ..event });
    }

    /// Blends the curves through the layers. Where a clip lacks one, the layers under it show.
    pub(super) fn update_curves(&mut self) {
        let parts = self.parts;
        let (parameters, curves) = self.numbers.split_at_mut(parts.machine.parameters.len());
        let (values, under) = curves.split_at_mut(parts.cues.curve_names.len());
        let inputs = Inputs { parts, numbers: parameters };
        values.fill(0.0);
        for (index, layer) in self.layers.iter().enumerate() {
            under.copy_from_slice(values);
            inputs.shares(
                layer,
                inputs.weight_before_curves(index, layer),
                |Share { layer, .. }| {
                    for (at, curve) in parts.cues.curves(layer.clip) {
                        let (at, value) = (*at as usize, curve.sample(layer.time).sum::<f32>());
                        values[at] += layer.weight * value - layer.weight * under[at];
                    }
                },
            );
        }
    }

    /// Says whether the layer got another target.
    fn request(&mut self, index: usize, voice: Voice, fade: Fade, resumes: bool) -> bool {
        self.wake(index);
        let key = |voice: &Voice| (voice.state(), voice.clip(), voice.looping);
        let is_same = |shown: &Voice| key(shown) == key(&voice);
        let is_new = !self.layers[index].states.repeats(fade, resumes, is_same);
        if is_new {
            self.layers[index].due = None;
            self.leave(index, Slot::State(self.layers[index].states.target()));
        }
        self.layers[index].states.request(voice, fade, resumes, is_same);
        is_new
    }
}

pub(super) fn smooth(weight: f32, seconds: f32) -> Fade {
    Fade { weight, seconds, easing: Easing::Smooth }
}
