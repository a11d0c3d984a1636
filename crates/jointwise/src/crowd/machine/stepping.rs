//! One character's step. It is cut into pieces wherever a transition holds or a fade changes its
//! curve, so that states, events and root motion do not depend on the frame rate.

use super::animator::{Animator, smooth};
use super::layer::{LayerState, Slot};
use super::transitions::INSTANT;
use super::voice::Source;
use crate::clip::{RigidMotion, Stride};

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
struct Drive {
    stride: Stride,
    share: f64,
}

/// A stretch of time over which a voice has `share` of layer number `index` on average.
#[derive(Clone, Copy)]
struct Piece {
    index: usize,
    slot: Slot,
    seconds: f64,
    share: f32,
}

impl Animator<'_> {
    /// Gives the root motion.
    #[inline(always)]
    pub(in crate::crowd) fn step(&mut self, step: &Step) -> RigidMotion {
        for layer in self.layers.iter_mut() {
            layer.states.count_step(step.seconds as f32);
        }
        if step.seconds > step.longest_piece() || !self.is_calm(step.seconds) {
            return self.step_in_pieces(step);
        }
        if self.parts.curves_drive_layers {
            self.update_curves();
        }
        let mut stride = Stride::default();
        for index in 0..self.layers.len() {
            let share = self.layers[index].states.weight();
            let drive = self.play_voice(Piece {
                index,
                slot: Slot::State(0),
                seconds: step.seconds,
                share,
            });
            self.lay_over(&mut stride, index, drive);
        }
        if self.parts.cues.curve_names.len() > 0 {
            self.update_curves();
        }
        self.parts
            .root_motion
            .as_ref()
            .map_or(RigidMotion::IDENTITY, |it| it.motions.motion(stride))
    }

    /// Whether each layer just plays on for the next `seconds`, as in most steps.
    #[inline(always)]
    fn is_calm(&self, seconds: f64) -> bool {
        let stays = |(index, layer): (usize, &LayerState)| {
            let is_late = |(_, wait): (u32, f64)| wait > seconds + INSTANT;
            (layer.is_steady() & !layer.is_new & layer.due.is_none())
                && (layer.states.item(0).state_in(self.parts).is_none_or(|it| it.needs_trigger)
                    || self.next_transition(index, &[]).is_none_or(is_late))
        };
        self.triggers.iter().all(|trigger| trigger.seconds_left == 0.0)
            && self.layers.iter().enumerate().all(stays)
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
    fn lay_over(&self, stride: &mut Stride, index: usize, drive: Drive) {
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
            let drive = self.play_voice(Piece { index, slot, seconds, share });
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

    #[inline(always)]
    fn play_voice(&mut self, piece: Piece) -> Drive {
        match self.layers[piece.index].voice(piece.slot).clip_source(self.parts) {
            Some(source) => self.play_source(piece, source),
            None => self.play_blend(piece),
        }
    }

    #[inline(never)]
    fn play_blend(&mut self, piece: Piece) -> Drive {
        let voice = self.layers[piece.index].voice(piece.slot);
        match voice.source(self.parts, self.numbers) {
            // The usual blend is compiled apart, without its loops.
            Source::Blend(blend) if voice.looping && blend.members().len() == 2 => {
                self.play_source(piece, Source::Blend(blend))
            }
            source => self.play_source(piece, source),
        }
    }

    #[inline(always)]
    fn play_source(&mut self, piece: Piece, source: Source<'_>) -> Drive {
        let (Piece { index, slot, seconds, share }, parts) = (piece, self.parts);
        let (before, mut drive) = (*self.layers[index].voice(slot), Drive::default());
        let played = seconds * before.speed(parts, self.numbers, self.layers[index].speed);
        let mut after = before.advanced(&source, played);

        let root = parts.root_motion.as_ref().filter(|_| parts.layers[index].root_weight > 0.0);
        let driving = root.map(|root| match before.state_in(parts) {
            Some(state) => {
                let masked = state.mask.as_ref().map_or(1.0, |it| it.weight(root.motions.node()));
                (&root.motions, share * masked, state.moves_root)
            }
            None => (&root.motions, share, root.by_default),
        });
        let mut has_markers =
            matches!(&source, Source::Blend(blend) if blend.strongest().index != before.leader);
        before.spans(
            &after,
            &source,
            played,
            #[inline(always)]
            |span| {
                has_markers |= parts.cues.may_pass(&span);
                let Some((motions, share, moves_root)) = driving else { return };
                if index == 0 || parts.clips.places(span.clip, motions.node()) {
                    let share = f64::from(share * span.weight);
                    drive.share += share;
                    if moves_root {
                        let stride = motions.stride(span.clip, span.from, span.to, span.looping);
                        drive.stride = drive.stride + stride * share;
                    }
                }
            },
        );
        after.rewind(&source);
        if has_markers {
            self.tell_markers(index, slot, played, seconds);
        }
        if before.is_open {
            self.watch_end(index, slot, seconds);
        }
        self.layers[index].voice_mut(slot).set_clocks(&after);
        drive
    }
}
