//! One playing of a state or a clip: its clocks, and the clips and times that they stand for.

use super::cycle::{Blending, MOST_STEPS, Member, SHORTEST, floor};
use super::graph::{Motion, Number, State};
use crate::Layer;
use crate::crowd::character::Parts;

/// The greatest speed, forward or back. With the limit on steps, it keeps every clock finite.
pub(in crate::crowd) const FASTEST: f32 = 1e6;
/// Cycles after which clips of up to 16 strides each are all back where they began.
const COMMON_CYCLES: f64 = 720_720.0;
const NONE: u32 = u32::MAX;

#[derive(Debug, Clone, Copy, PartialEq)]
#[repr(C)]
pub(in crate::crowd) struct Voice {
    /// Seconds into its clip; in a blend space, those of the clips that keep their own clock.
    time: f64,
    /// In a blend space: steps since `origin`.
    steps: f64,
    /// The position at which its phase is 0.
    origin: f32,
    state: u32,
    /// `NONE` in a blend space, or for a state that plays nothing.
    clip: u32,
    /// In a blend space that has played: the place of the clip whose markers lead.
    pub(super) leader: u16,
    pub looping: bool,
    /// It does not loop, and is yet to be told of as finished or interrupted.
    pub is_open: bool,
}

/// What a voice plays at the present values of the parameters.
pub(super) enum Source<'a> {
    Nothing,
    Clip { clip: u32, duration: f64 },
    Blend(Blending<'a>),
}

impl Voice {
    pub(in crate::crowd) const SILENT: Self = Self {
        time: 0.0,
        steps: 0.0,
        origin: 0.0,
        state: NONE,
        clip: NONE,
        leader: u16::MAX,
        looping: true,
        is_open: false,
    };

    /// `layer` has been checked.
    #[inline]
    pub(in crate::crowd) fn of_clip(parts: &Parts, layer: &Layer) -> Self {
        let duration = parts.clips.duration(layer.clip).unwrap_or(0.0);
        // A clip that does not loop waits at its start for a time below 0 to pass.
        let time =
            if layer.looping { layer.time_within(duration) } else { layer.time.min(duration) };
        let (clip, looping) = (layer.clip as u32, layer.looping);
        Self { time: time.into(), clip, looping, is_open: !looping, ..Self::SILENT }
    }

    /// The same, with no event for its end.
    #[inline]
    pub(in crate::crowd) fn untold(self) -> Self {
        Self { is_open: false, ..self }
    }

    /// At its start, which is its end if it plays backward.
    pub(in crate::crowd) fn of_state(
        parts: &Parts,
        index: u32,
        parameters: &[f32],
        layer_speed: f32,
    ) -> Self {
        let &State { ref motion, looping, .. } = &parts.machine.states[index as usize];
        let clip = if let &Motion::Clip(clip) = motion { clip } else { NONE };
        let mut voice = Self { state: index, clip, looping, is_open: !looping, ..Self::SILENT };
        let from_end = !looping && voice.speed(parts, parameters, layer_speed) < 0.0;
        match voice.source(parts, parameters) {
            Source::Clip { duration, .. } if from_end => voice.time = duration,
            Source::Blend(blend) if from_end => voice.steps = blend.steps,
            // Not before the start, which is the end of the loop before.
            Source::Blend(blend) if looping => voice.origin = (blend.start() as f32).next_up(),
            _ => {}
        }
        voice
    }

    /// `self`, as far into it as `old` was into what it played, which was at `phase`.
    pub(in crate::crowd) fn continuing(
        mut self,
        parts: &Parts,
        parameters: &[f32],
        old: &Self,
        phase: f64,
    ) -> Self {
        self.is_open &= old.is_open || old.looping;
        match self.source(parts, parameters) {
            Source::Clip { duration, .. } if old.clip == NONE => self.time = phase * duration,
            Source::Clip { duration, .. } => self.time = within(old.time, duration, self.looping),
            Source::Blend(_) if old.clip == NONE && self.looping && old.looping => {
                (self.time, self.steps, self.origin) = (old.time, old.steps, old.origin);
            }
            Source::Blend(blend) => (self.time, self.steps) = (old.time, phase * blend.steps),
            Source::Nothing => {}
        }
        self
    }

    #[inline]
    pub(in crate::crowd) fn state(&self) -> Option<u32> {
        (self.state != NONE).then_some(self.state)
    }

    /// Its one clip, unless it is a blend space or plays nothing.
    #[inline]
    pub(in crate::crowd) fn clip(&self) -> Option<usize> {
        (self.clip != NONE).then_some(self.clip as usize)
    }

    #[inline(always)]
    pub(super) fn state_in<'a>(&self, parts: &'a Parts) -> Option<&'a State> {
        parts.machine.states.get(self.state as usize)
    }

    /// Clip seconds in a second, in a layer that plays at `layer_speed`.
    #[inline(always)]
    pub(super) fn speed(&self, parts: &Parts, parameters: &[f32], layer_speed: f32) -> f64 {
        let own = match self.state_in(parts).map(|state| state.speed) {
            Some(Number::Fixed(speed)) => speed,
            Some(Number::Parameter(index)) => parameters[index as usize],
            _ => return layer_speed.into(),
        };
        // A negative zero would put the end infinitely far in the past.
        ((own * layer_speed).clamp(-FASTEST, FASTEST) + 0.0).into()
    }

    #[inline(always)]
    pub(super) fn source<'a>(&self, parts: &'a Parts, parameters: &[f32]) -> Source<'a> {
        if let Some(duration) = parts.clips.duration(self.clip as usize) {
            return Source::Clip { clip: self.clip, duration: duration.into() };
        }
        match self.state_in(parts).map(|state| &state.motion) {
            Some(Motion::Blend(blend)) => Source::Blend(blend.at(parameters)),
            _ => Source::Nothing,
        }
    }

    /// Visits each of its clips, at its time and its weight within the voice.
    #[inline(always)]
    pub(in crate::crowd) fn clips(
        &self,
        parts: &Parts,
        parameters: &[f32],
        mut visit: impl FnMut(Layer),
    ) {
        match self.source(parts, parameters) {
            Source::Nothing => {}
            Source::Clip { clip, .. } => visit(Layer::new(clip as usize, self.time as f32)),
            Source::Blend(blend) => {
                for &(member, weight) in blend.members() {
                    let time = self.time_of(member).1 as f32;
                    visit(Layer::new(member.clip as usize, time).with_weight(weight));
                }
            }
        }
    }

    /// How far it is through its cycle, from 0 to 1. What takes no time is at 1.
    pub(in crate::crowd) fn phase(&self, parts: &Parts, parameters: &[f32]) -> f64 {
        self.phase_in(&self.source(parts, parameters))
    }

    pub(super) fn set_phase(&mut self, parts: &Parts, parameters: &[f32], phase: f64) {
        let phase = within(phase, 1.0, self.looping);
        match self.source(parts, parameters) {
            Source::Clip { duration, .. } => self.time = phase * duration,
            Source::Blend(blend) => {
                self.steps = phase * blend.steps;
                self.time = phase * blend.members()[0].0.duration;
            }
            Source::Nothing => {}
        }
    }

    pub(super) fn phase_in(&self, source: &Source<'_>) -> f64 {
        match source {
            _ if source.is_pose() => 1.0,
            Source::Blend(blend) => within(self.steps / blend.steps, 1.0, self.looping),
            Source::Clip { duration, .. } => (self.time / duration).max(0.0),
            Source::Nothing => 1.0,
        }
    }

    /// The clip seconds in which its phase changes by `change`, forward or back.
    pub(super) fn seconds_for(&self, source: &Source<'_>, change: f64) -> f64 {
        match source {
            Source::Nothing => 0.0,
            Source::Clip { duration, .. } => change * duration - self.time.min(0.0),
            Source::Blend(blend) => {
                blend.clock(self.position() + change * blend.steps) - blend.clock(self.position())
            }
        }
    }

    /// The same, `seconds` of its clips later.
    #[inline(always)]
    pub(super) fn advanced(mut self, source: &Source<'_>, seconds: f64) -> Self {
        match *source {
            Source::Nothing => {}
            Source::Clip { duration, .. } => {
                let (to, looping) = self.time_after(duration, seconds);
                self.time = if looping { within(to, duration, true) } else { to };
            }
            Source::Blend(ref blend) => {
                self.time += seconds;
                self.steps = blend.after(self.position(), seconds) - f64::from(self.origin);
                if !self.looping {
                    self.steps = self.steps.clamp(0.0, blend.steps);
                }
            }
        }
        self
    }

    #[inline(always)]
    pub(super) fn move_clocks(&mut self, [seconds, steps]: [f64; 2]) {
        self.time += seconds;
        self.steps += steps;
    }

    /// For one clip.
    #[inline]
    pub(super) fn time(&self) -> f64 {
        self.time
    }

    /// Takes whole cycles off clocks that have grown large.
    #[inline(always)]
    pub(super) fn rewind(&mut self, source: &Source<'_>) {
        if let Source::Blend(blend) = source
            && (self.steps.abs() > MOST_STEPS || self.time.abs() > MOST_STEPS)
        {
            self.steps = self.steps.rem_euclid(COMMON_CYCLES * blend.steps);
            self.time = self.time.rem_euclid(COMMON_CYCLES);
        }
    }

    /// For one clip: counting on over loops, and whether it has any.
    #[inline(always)]
    pub(super) fn time_after(&self, duration: f64, seconds: f64) -> (f64, bool) {
        let (to, looping) = (self.time + seconds, self.looping && duration >= SHORTEST);
        (if looping { to } else { to.min(duration).max(self.time.min(0.0)) }, looping)
    }

    #[inline(always)]
    pub(super) fn position(&self) -> f64 {
        f64::from(self.origin) + self.steps
    }

    /// A clip's whole loops, and its time within the next.
    #[inline(always)]
    pub(super) fn time_of(&self, member: &Member) -> (f64, f64) {
        let duration = member.duration;
        if self.looping && member.is_synced() {
            let (loops, seconds) = member.time_at(self.position());
            return if seconds >= duration {
                (loops + 1.0, seconds - duration)
            } else {
                (loops, seconds)
            };
        }
        if duration < SHORTEST {
            return (0.0, 0.0);
        }
        if !self.looping {
            return (0.0, self.steps * duration);
        }
        let loops = floor(self.time / duration) as f64;
        (loops, (self.time - loops * duration).max(0.0).min(duration))
    }
}

impl Source<'_> {
    /// Whether it takes no time.
    pub(super) fn is_pose(&self) -> bool {
        match self {
            Self::Nothing => true,
            Self::Clip { duration, .. } => *duration < SHORTEST,
            Self::Blend(blend) => blend.members().iter().all(|(it, _)| it.duration < SHORTEST),
        }
    }
}

#[inline]
fn within(time: f64, duration: f64, looping: bool) -> f64 {
    match looping && duration > 0.0 {
        true if (0.0..duration).contains(&time) => time,
        true => time.rem_euclid(duration),
        false => time.min(duration),
    }
}
