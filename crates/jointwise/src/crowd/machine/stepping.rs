//! One character's step. It is cut into pieces wherever a transition holds or a fade changes its
//! curve, so that states, events and root motion do not depend on the frame rate.

use super::animator::{Animator, smooth};
use super::course::Course;
use super::layer::Slot;
use super::telling::Teller;
use super::transitions::INSTANT;
use super::voice::Voice;
use crate::ClipSet;
use crate::clip::{RigidMotion, RootMotionSet, Stride};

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

    #[inline]
    fn longest_piece(&self) -> f64 {
        LONGEST_STRIDE.max(self.seconds * self.least_piece)
    }

    /// Roughly the nanoseconds for one layer of a batch.
    pub(in crate::crowd) fn cost(&self) -> usize {
        300 * (1 + (self.seconds as usize).min(1000))
    }
}

/// A layer's root motion: the sum of its clips' strides by their shares, and the sum of those.
#[derive(Default)]
pub(super) struct Drive {
    pub stride: Stride,
    pub share: f64,
}

/// How a voice's clips count in the root motion.
#[derive(Clone, Copy)]
pub(super) struct RootDriver<'a> {
    motions: &'a RootMotionSet,
    /// In a layer over the base, where only clips that move the travelling node count.
    clips: Option<&'a ClipSet>,
    masked: f32,
    /// Otherwise its clips count as standing still.
    pub moves_root: bool,
}

impl RootDriver<'_> {
    #[inline]
    pub(super) fn share(&self, clip: usize) -> f32 {
        let counts = self.clips.is_none_or(|clips| clips.places(clip, self.motions.node()));
        if counts { self.masked } else { 0.0 }
    }
}

impl<'a> Animator<'a> {
    /// Gives the root motion. `on_course` is for how many more seconds `courses` hold, which is 0
    /// once anything has changed.
    #[inline(always)]
    pub(in crate::crowd) fn step(
        &mut self,
        step: &Step,
        courses: &mut [Course],
        on_course: &mut f64,
    ) -> RigidMotion {
        for layer in self.layers.iter_mut() {
            layer.states.count_step(step.seconds as f32);
        }
        if step.seconds <= step.longest_piece() {
            if *on_course == 0.0 {
                *on_course = self.plan(courses);
            }
            if step.seconds < *on_course {
                *on_course -= step.seconds;
                return self.coast(courses, step.seconds);
            }
        }
        *on_course = 0.0;
        self.step_in_pieces(step)
    }

    #[inline(never)]
    fn step_in_pieces(&mut self, step: &Step) -> RigidMotion {
        let has_curves = self.parts.cues.curve_names.len() > 0;
        let mut transitions_left =
            if self.parts.machine.transitions.is_empty() { 0 } else { step.budget / 4 };
        let mut travel = None::<RigidMotion>;
        (0..self.layers.len()).for_each(|index| self.wake(index));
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
            let piece = self.next_break(left.min(step.longest_piece()), transitions_left > 0);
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
            let drive = self.play_layer(index, seconds);
            self.lay_over(&mut stride, index, drive);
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

    /// Blends a layer's root motion over that of the layers under it.
    #[inline(always)]
    pub(super) fn lay_over(&self, stride: &mut Stride, index: usize, drive: Drive) {
        if drive.share > 0.0 {
            let weight = self.inputs().layer_weight(index, &self.layers[index]);
            let weight = f64::from(weight * self.parts.layers[index].root_weight);
            *stride = *stride * (1.0 - weight * drive.share).max(0.0) + drive.stride * weight;
        }
    }

    fn play_layer(&mut self, index: usize, seconds: f64) -> Drive {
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

    /// `None` where the layer has no say in the root motion.
    #[inline]
    pub(super) fn root_driver(&self, index: usize, voice: &Voice) -> Option<RootDriver<'a>> {
        let parts = self.parts;
        let root = parts.root_motion.as_ref().filter(|_| parts.layers[index].root_weight > 0.0)?;
        let (state, motions) = (voice.state_in(parts), &root.motions);
        let mask = state.and_then(|state| state.mask.as_ref());
        Some(RootDriver {
            motions,
            clips: (index > 0).then_some(&parts.clips),
            masked: mask.map_or(1.0, |mask| mask.weight(motions.node())),
            moves_root: state.map_or(root.by_default, |state| state.moves_root),
        })
    }

    /// Moves one voice on, over a piece in which it has `share` of its layer on average.
    #[inline]
    fn play_voice(&mut self, index: usize, slot: Slot, seconds: f64, share: f32) -> Drive {
        let (parts, before, mut drive) =
            (self.parts, *self.layers[index].voice(slot), Drive::default());
        let (source, driver) =
            (before.source(parts, self.numbers), self.root_driver(index, &before));
        let played = seconds * before.speed(parts, self.numbers, self.layers[index].speed);
        let mut after = before.advanced(&source, played);
        let teller = Teller::new(index, slot, &before, &after, &source, seconds);
        before.spans(&after, &source, played, |span| {
            self.tell_markers(&teller, &span);
            let Some(driver) = driver else { return };
            let share = f64::from(share * driver.share(span.clip) * span.weight);
            drive.share += share;
            if driver.moves_root {
                let stride = driver.motions.stride(span.clip, span.from, span.to, span.looping);
                drive.stride = drive.stride + stride * share;
            }
        });
        if let Some(member) = teller.hidden_leader() {
            self.tell_markers(&teller, &before.span(&after, member, 0.0));
        }
        after.leader = teller.leader();
        after.rewind(&source);
        if before.is_open {
            self.watch_end(index, slot, seconds);
            after.is_open = self.layers[index].voice(slot).is_open;
        }
        *self.layers[index].voice_mut(slot) = after;
        drive
    }
}
