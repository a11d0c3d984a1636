//! One character's step. It is cut into pieces wherever a transition holds or a fade changes its
//! curve, so that states, events and root motion do not depend on the frame rate.

use super::animator::{Animator, smooth};
use super::cues::Passed;
use super::layer::Slot;
use super::transitions::INSTANT;
use super::voice::{Source, Span, Voice};
use crate::clip::{RigidMotion, Stride};
use crate::crowd::events::{Event, EventKind};
use crate::crowd::ids::EventId;

/// Root motion is blended over pieces of at most these seconds, and at most this many a step.
const LONGEST_STRIDE: f64 = 0.04;
const MOST_STRIDES: u64 = 4096;
/// The events that one step shares out among all characters, with a quarter as many transitions.
const MOST_EVENTS: u64 = 1 << 22;
const LEAST_SHARE: u64 = 32;

/// In seconds. With the limit on speeds, it keeps every clock finite.
pub(in crate::crowd) const LONGEST_STEP: f32 = 1e6;

#[derive(Debug, Clone, Copy)]
pub(in crate::crowd) struct Step {
    pub seconds: f64,
    /// The events that each character may have.
    pub budget: u64,
    /// The least share of the step that a piece of root motion takes; 1 without that.
    least_piece: f64,
}

impl Step {
    pub(in crate::crowd) fn new(seconds: f32, characters: usize, has_root_motion: bool) -> Self {
        let budget = (MOST_EVENTS / characters.max(1) as u64).max(LEAST_SHARE);
        let least_piece = if has_root_motion { 1.0 / budget.min(MOST_STRIDES) as f64 } else { 1.0 };
        Self { seconds: seconds.into(), budget, least_piece }
    }

    #[inline]
    pub(in crate::crowd) fn scaled(self, scale: f32) -> Self {
        Self { seconds: (self.seconds * f64::from(scale)).min(LONGEST_STEP.into()), ..self }
    }

    /// Roughly the nanoseconds for one layer of a batch.
    pub(in crate::crowd) fn cost(&self) -> usize {
        300 * (1 + (self.seconds as usize).min(1000))
    }
}

/// A layer's root motion: the sum of its clips' strides by their shares, and the sum of those.
#[derive(Default)]
pub(super) struct Drive {
    stride: Stride,
    share: f64,
}

impl Animator<'_> {
    /// Gives the root motion.
    #[inline]
    pub(in crate::crowd) fn step(&mut self, step: &Step) -> RigidMotion {
        let has_curves = self.parts.cues.curve_names.len() > 0;
        let mut transitions_left =
            if self.parts.machine.transitions.is_empty() { 0 } else { step.budget / 4 };
        let mut travel = None::<RigidMotion>;
        for index in 0..self.layers.len() {
            self.wake(index);
            self.layers[index].states.count_step(step.seconds as f32);
        }
        let longest_piece = LONGEST_STRIDE.max(step.seconds * step.least_piece);
        let (mut is_over, mut needs_settling) = (false, true);
        loop {
            if needs_settling && transitions_left > 0 {
                transitions_left = transitions_left.saturating_sub(self.settle());
            }
            if has_curves && (is_over || self.parts.curves_drive_layers) {
                self.update_curves();
            }
            if is_over {
                return travel.unwrap_or(RigidMotion::IDENTITY);
            }
            let left = step.seconds - self.log.time;
            let piece = self.next_break(left.min(longest_piece), transitions_left > 0);
            let (stride, is_due) = self.play(piece);
            if let (Some(root), true) = (&self.parts.root_motion, stride != Stride::default()) {
                let motion = root.motions.motion(stride);
                travel = Some(travel.map_or(motion, |travel| travel.then(motion)));
            }
            is_over = piece >= left;
            needs_settling = is_due || !is_over;
            self.log.time = if is_over { step.seconds } else { self.log.time + piece };
        }
    }

    /// The seconds to the next moment at which something changes course, at most `longest`.
    #[inline]
    fn next_break(&mut self, longest: f64, takes_transitions: bool) -> f64 {
        let mut piece = longest;
        for index in 0..self.layers.len() {
            if self.layers[index].plays_once {
                piece = piece.min(self.watch_once(index));
            }
            let layer = &mut self.layers[index];
            layer.due.take_if(|_| !takes_transitions);
            if let Some((_, wait)) = layer.due {
                piece = piece.min(wait);
            }
            if layer.states.is_fading() {
                piece = piece.min(layer.states.next_break().into());
            }
        }
        piece
    }

    /// Starts the fade-out of a clip that plays once, when it is time. Gives the seconds to its next break.
    #[inline(never)]
    fn watch_once(&mut self, index: usize) -> f64 {
        let layer = &mut self.layers[index];
        let (voice, speed) = (layer.once.item(layer.once.target()), f64::from(layer.speed));
        let source = voice.source(self.parts, self.numbers);
        let change = if speed < 0.0 { 0.0 } else { 1.0 } - voice.phase_in(&source);
        let left = if change == 0.0 { 0.0 } else { voice.seconds_for(&source, change) / speed };
        let mut wait = left - f64::from(layer.once_fade);
        if layer.once.weight() == 0.0 {
            wait = f64::INFINITY;
        } else if wait <= INSTANT {
            layer.once.fade_weight(smooth(0.0, left as f32));
            wait = f64::INFINITY;
        }
        wait.min(layer.once.next_break().into())
    }

    /// Moves all clocks on by one piece. Gives its stride, and whether a transition holds at its end.
    #[inline]
    fn play(&mut self, seconds: f64) -> (Stride, bool) {
        let (mut stride, mut is_due) = (Stride::default(), false);
        for index in 0..self.layers.len() {
            let drive = match self.layers[index].is_steady() {
                true => self.play_voice(
                    index,
                    Slot::State(0),
                    seconds,
                    self.layers[index].states.weight(),
                ),
                false => self.play_fading(index, seconds),
            };
            if drive.share > 0.0 {
                let weight = self.inputs().layer_weight(index, &self.layers[index]);
                let weight = f64::from(weight * self.parts.layers[index].root_weight);
                stride = stride * (1.0 - weight * drive.share).max(0.0) + drive.stride * weight;
            }
            let layer = &mut self.layers[index];
            layer.states.advance(seconds as f32);
            layer.due = layer
                .due
                .filter(|&(_, wait)| wait <= seconds + INSTANT)
                .map(|(next, _)| (next, 0.0));
            is_due |= layer.due.is_some();
        }
        for trigger in self.triggers.iter_mut() {
            trigger.seconds_left = (trigger.seconds_left - seconds as f32).max(0.0);
        }
        (stride, is_due)
    }

    #[inline(never)]
    fn play_fading(&mut self, index: usize, seconds: f64) -> Drive {
        let mut sum = Drive::default();
        for slot in self.layers[index].slots() {
            let share = self.layers[index].mean_share(slot, seconds as f32);
            let drive = self.play_voice(index, slot, seconds, share);
            sum = Drive { stride: sum.stride + drive.stride, share: sum.share + drive.share };
        }
        let layer = &mut self.layers[index];
        if layer.plays_once {
            layer.once.advance(seconds as f32);
            if !layer.once.is_fading() && layer.once.weight() == 0.0 {
                self.end_once(index, seconds);
            }
        }
        sum
    }

    /// Once it has faded out, `ahead` seconds from now. Rounding or a change of speed may have left
    /// a little of the clip, whose events are not lost.
    fn end_once(&mut self, index: usize, ahead: f64) {
        let (slot, start) = (Slot::Once(0), self.log.time);
        let mut voice = *self.layers[index].voice(slot);
        self.log.time += ahead;
        if voice.is_open {
            let (source, before) = (voice.source(self.parts, self.numbers), voice);
            let rest = f64::MAX.copysign(self.layers[index].speed.into());
            voice.advance(&source, rest, |span| {
                if let Some(passed) = self.parts.cues.passed(&span) {
                    self.tell(
                        Telling {
                            index,
                            slot,
                            before: &before,
                            source: &source,
                            span: &span,
                            seconds: 0.0,
                        },
                        &passed,
                    );
                }
            });
            self.close(index, slot, EventKind::Finished, 0.0);
        }
        self.log.time = start;
        self.layers[index].plays_once = false;
    }

    /// Moves one voice on, over a piece in which it has `share` of its layer on average.
    #[inline]
    pub(super) fn play_voice(
        &mut self,
        index: usize,
        slot: Slot,
        seconds: f64,
        share: f32,
    ) -> Drive {
        let (parts, before, mut drive) =
            (self.parts, *self.layers[index].voice(slot), Drive::default());
        let source = before.source(parts, self.numbers);
        let speed = before.speed(parts, self.numbers, self.layers[index].speed);
        let root = parts.root_motion.as_ref().filter(|_| parts.layers[index].root_weight > 0.0);
        let state = before.state_in(parts);
        let mut voice = before;
        voice.advance(&source, seconds * speed, |span| {
            if let Some(passed) = parts.cues.passed(&span) {
                self.tell(
                    Telling { index, slot, before: &before, source: &source, span: &span, seconds },
                    &passed,
                );
            }
            let Some(root) = root else { return };
            if index == 0 || parts.clips.places(span.clip, root.motions.node()) {
                let mask = state.and_then(|state| state.mask.as_ref());
                let masked = mask.map_or(1.0, |mask| mask.weight(root.motions.node()));
                let share = f64::from(share * span.weight * masked);
                drive.share += share;
                if state.map_or(root.by_default, |state| state.moves_root) {
                    let stride = root.motions.stride(span.clip, span.from, span.to, span.looping);
                    drive.stride = drive.stride + stride * share;
                }
            }
        });
        *self.layers[index].voice_mut(slot) = voice;
        if voice.is_open {
            self.watch_end(index, slot, &before, &source, seconds);
        }
        drive
    }

    /// Tells of a voice that has come to its end within the piece.
    #[inline(never)]
    fn watch_end(
        &mut self,
        index: usize,
        slot: Slot,
        before: &Voice,
        source: &Source<'_>,
        seconds: f64,
    ) {
        let speed = before.speed(self.parts, self.numbers, self.layers[index].speed);
        if source.is_pose() {
            let (parts, voice) = (self.parts, &mut { *before });
            voice.advance(source, 0.0, |span| {
                let telling = Telling { index, slot, before, source, span: &span, seconds: 0.0 };
                self.tell(telling, &parts.cues.all(span.clip));
            });
            return self.close(index, slot, EventKind::Finished, 0.0);
        }
        let change = if speed < 0.0 { 0.0 } else { 1.0 } - before.phase_in(source);
        let wait = if change == 0.0 { 0.0 } else { before.seconds_for(source, change) / speed };
        if wait <= seconds + INSTANT {
            self.close(index, slot, EventKind::Finished, wait.min(seconds));
        }
    }

    #[inline(never)]
    fn tell(&mut self, telling: Telling<'_>, passed: &Passed<'_>) {
        let Telling { index, slot, before, source, span, seconds } = telling;
        let (layer, inputs) = (&self.layers[index], self.inputs());
        if inputs.weight_before_curves(index, layer) == 0.0 || layer.is_silent(slot) {
            return;
        }
        let weight = inputs.layer_weight(index, layer) * span.weight;
        let speed = before.speed(self.parts, self.numbers, layer.speed);
        let told = passed.count().min(self.log.room);
        self.log.all.skipped = self.log.all.skipped.saturating_add(passed.count() - told);
        for (marker, time) in (0..told).map(|nth| passed.nth(nth)) {
            // A clip without weight is only here while it keeps the lead.
            let leads = span.leads.contains(&time);
            if span.weight == 0.0 && !leads {
                continue;
            }
            let ahead = (before.seconds_until(source, span, time) / speed).max(0.0).min(seconds);
            let share = |slot| layer.even_share(slot, ahead as f32);
            let strongest = layer.slots().max_by(|&a, &b| share(a).total_cmp(&share(b)));
            self.log.push(Event {
                clip: Some(span.clip),
                time: (self.log.time + ahead) as f32,
                weight: weight * share(slot),
                leads: leads && strongest == Some(slot),
                ..self.log.event(EventKind::Marker(EventId(marker.name)), index, before)
            });
        }
    }
}

/// Whose markers were passed, over a piece of `seconds`.
struct Telling<'a> {
    index: usize,
    slot: Slot,
    /// At the piece's start.
    before: &'a Voice,
    source: &'a Source<'a>,
    span: &'a Span<'a>,
    seconds: f64,
}
