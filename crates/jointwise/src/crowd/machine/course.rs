//! Coasting. Between one marker, contact, loop or transition and the next, each clip's time is a
//! straight line. Those lines are worked out once, and most steps only move along them.

use super::animator::Animator;
use super::cues::Cues;
use super::cycle::{SHORTEST, floor};
use super::layer::LayerState;
use super::stepping::Drive;
use super::voice::{Source, Voice};
use crate::Layer;
use crate::clip::{RigidMotion, Share, Stride};
use crate::crowd::character::Parts;

/// A course ends this much before what is next, in seconds or steps, so that rounding never passes it.
const MARGIN: f64 = 2e-6;

/// How one layer goes on while nothing happens, and the game changes nothing.
#[derive(Debug, Clone, Copy, Default)]
pub(in crate::crowd) struct Course {
    lines: [Line; 3],
    count: u8,
    moves_root: bool,
    /// Its state, if that has a mask.
    masked: Option<u32>,
    /// What the voice's time and steps gain in a second.
    paces: [f64; 2],
}

#[derive(Debug, Clone, Copy, Default)]
struct Line {
    clip: u32,
    /// Of the layer's pose, and of its root motion.
    share: f32,
    root_share: f32,
    time: f64,
    /// Seconds of the clip in a second.
    pace: f64,
}

impl Course {
    /// Also gives the seconds for which it holds, which may be negative.
    #[inline]
    fn of(voice: &Voice, source: &Source<'_>, speed: f64, cues: &Cues) -> (Self, f64) {
        let mut course = Self { paces: [speed, 0.0], ..Self::default() };
        let mut seconds = f64::INFINITY;
        match *source {
            Source::Nothing if voice.is_open => seconds = 0.0,
            Source::Nothing => course.paces[0] = 0.0,
            Source::Clip { clip, duration } => {
                let time = voice.time();
                let is_at_end = if speed < 0.0 { time == 0.0 } else { time >= duration };
                let holds =
                    !voice.is_open && (duration < SHORTEST || (!voice.looping && is_at_end));
                let pace = if holds { 0.0 } else { speed };
                course.paces[0] = pace;
                course.push(Line { clip, share: 1.0, root_share: 0.0, time, pace });
                if !holds {
                    seconds = lasts(cues.room(clip, time, duration, pace < 0.0), pace);
                }
            }
            Source::Blend(ref blend) => {
                let (position, step) = (voice.position(), floor(voice.position()));
                let (steps, into_step) =
                    (speed * blend.steps_per_second(step), position - step as f64);
                course.paces[1] = steps;
                seconds = lasts(if speed < 0.0 { into_step } else { 1.0 - into_step }, steps);
                let is_held = !voice.looping && !voice.is_open;
                if is_held || !steps.is_finite() || blend.strongest().index != voice.leader {
                    return (course, 0.0);
                }
                for &(member, share) in blend.members() {
                    let (clip, time, duration) =
                        (member.clip, voice.time_of(member).1, member.duration);
                    let mut pace = 0.0;
                    if duration >= SHORTEST {
                        pace = if member.is_synced() {
                            steps * member.step_seconds(step)
                        } else {
                            speed
                        };
                        seconds =
                            seconds.min(lasts(cues.room(clip, time, duration, speed < 0.0), pace));
                    }
                    course.push(Line { clip, share, root_share: 0.0, time, pace });
                }
            }
        }
        (course, seconds)
    }

    /// As [`Inputs::shares`](super::Inputs::shares).
    #[inline(always)]
    pub(in crate::crowd) fn shares<'a>(
        &self,
        parts: &'a Parts,
        weight: f32,
        mut visit: impl FnMut(Share<'a>),
    ) {
        if weight > 0.0 {
            let mask = self.masked.and_then(|it| parts.machine.states[it as usize].mask.as_ref());
            for &Line { clip, share, time, .. } in &self.lines[..self.count.into()] {
                let layer = Layer::new(clip as usize, time as f32).with_weight(share * weight);
                visit(Share { layer, mask });
            }
        }
    }

    #[inline]
    fn push(&mut self, line: Line) {
        self.lines[usize::from(self.count)] = line;
        self.count += 1;
    }
}

/// The seconds in which `room` is used up at `pace`.
#[inline]
fn lasts(room: f64, pace: f64) -> f64 {
    if room > MARGIN { (room - MARGIN) / pace.abs() } else { 0.0 }
}

impl Animator<'_> {
    /// Sets each layer's course. Gives the seconds for which all of them hold.
    #[inline(never)]
    pub(super) fn plan(&self, courses: &mut [Course]) -> f64 {
        let (parts, mut seconds) = (self.parts, f64::INFINITY);
        let is_calm = |it: &LayerState| it.is_steady() && !it.is_new && it.due.is_none();
        if self.triggers.iter().any(|it| it.seconds_left > 0.0) || !self.layers.iter().all(is_calm)
        {
            return 0.0;
        }
        for (index, (layer, course)) in self.layers.iter().zip(courses).enumerate() {
            let voice = layer.states.item(0);
            let speed = voice.speed(parts, self.numbers, layer.speed);
            let holds_for;
            (*course, holds_for) =
                Course::of(voice, &voice.source(parts, self.numbers), speed, &parts.cues);
            seconds = seconds.min(holds_for);
            let state = voice.state_in(parts);
            if state.is_some_and(|state| !state.needs_trigger)
                && let Some((_, wait)) = self.next_transition(index, &[])
            {
                seconds = seconds.min(wait - MARGIN);
            }
            let (driver, weight) = (self.root_driver(index, voice), layer.states.weight());
            course.moves_root = driver.is_some_and(|driver| driver.moves_root);
            course.masked = voice.state().filter(|_| state.is_some_and(|it| it.mask.is_some()));
            if weight == 0.0 {
                course.count = 0;
            }
            for line in &mut course.lines[..course.count.into()] {
                let root_share = driver.map_or(0.0, |driver| driver.share(line.clip as usize));
                (line.root_share, line.share) =
                    (weight * root_share * line.share, weight * line.share);
            }
        }
        seconds
    }

    /// Moves along `courses`, which hold for more than `seconds`. Gives the root motion.
    #[inline(always)]
    pub(super) fn coast(&mut self, courses: &mut [Course], seconds: f64) -> RigidMotion {
        let (parts, mut stride) = (self.parts, Stride::default());
        if parts.curves_drive_layers {
            self.update_curves();
        }
        for (index, course) in courses.iter_mut().enumerate() {
            self.layers[index].states.item_mut(0).move_clocks(course.paces.map(|it| it * seconds));
            let mut drive = Drive::default();
            for line in &mut course.lines[..course.count.into()] {
                let (from, share) = (line.time, f64::from(line.root_share));
                line.time += line.pace * seconds;
                drive.share += share;
                if let (Some(root), true) = (&parts.root_motion, course.moves_root) {
                    let own = root.motions.stride(line.clip as usize, from, line.time, true);
                    drive.stride = drive.stride + own * share;
                }
            }
            self.lay_over(&mut stride, index, drive);
        }
        if parts.cues.curve_names.len() > 0 {
            self.update_curves();
        }
        parts.root_motion.as_ref().map_or(RigidMotion::IDENTITY, |it| it.motions.motion(stride))
    }
}
