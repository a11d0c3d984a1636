//! A clip's path over the ground, as a table that a step reads in constant time.

use glam::{DQuat, DVec3};

use super::heading::wrapped;
use super::rigid_motion::RigidMotion;
use super::stride::{Stride, turned};

/// Lengths that differ by less than this share are the same, as far as `f32` keys can tell.
const ROUNDING: f64 = 2e-7;

/// How far a character has got since its clip's start.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Progress {
    /// Radians about up, not wrapped.
    pub turn: f64,
    /// The way that the pivot has gone.
    pub moved: DVec3,
}

/// The path of one loop.
#[derive(Debug, Clone)]
pub(crate) struct Trajectory {
    duration: f64,
    up: DVec3,
    /// The point that turns are about, at the start.
    pivot: DVec3,
    turns: bool,
    /// The progress of the whole loop.
    net: Progress,
    /// One alone is a straight line at a steady pace.
    spans: Vec<Span>,
    /// For each of some equal cells of the duration, and its end, the span in which that starts.
    cells: Vec<u32>,
    cells_per_second: f64,
}

#[derive(Debug, Clone, Copy, Default)]
struct Span {
    time: f64,
    start: Progress,
    per_second: Progress,
}

impl Trajectory {
    /// Goes evenly from each of `samples` to the next. `times` rise from 0.
    pub(crate) fn new(up: DVec3, pivot: DVec3, times: &[f32], samples: &[Progress]) -> Self {
        let last = times.len() - 1;
        let (duration, net) = (f64::from(times[last]), samples[last]);
        let span = |from: usize, to: usize| {
            let (time, start) = (f64::from(times[from]), samples[from]);
            let seconds = f64::from(times[to]) - time;
            let rate = if seconds > 0.0 { 1.0 / seconds } else { 0.0 };
            let (turn, moved) = (samples[to].turn - start.turn, samples[to].moved - start.moved);
            Span { time, start, per_second: Progress { turn: turn * rate, moved: moved * rate } }
        };
        let (whole, slack) = (span(0, last), ROUNDING * (net.moved.length() + pivot.length()));
        let turns = samples.iter().any(|sample| sample.turn != 0.0);
        let is_steady = |(&time, sample): (&f32, &Progress)| {
            whole.at(time.into()).moved.distance(sample.moved) <= slack
        };
        let spans: Vec<Span> = if last == 0 || (!turns && times.iter().zip(samples).all(is_steady))
        {
            vec![whole]
        } else {
            (0..last).map(|from| span(from, from + 1)).collect()
        };
        let cells_per_second = if duration > 0.0 { spans.len() as f64 / duration } else { 0.0 };
        let cell_of = |span: &Span| (span.time * cells_per_second) as usize;
        let first_in = |cell| spans.partition_point(|span| cell_of(span) < cell).max(1) as u32 - 1;
        let cells = (0..spans.len() + 2).map(first_in).collect();
        Self { duration, up, pivot, turns, net, spans, cells, cells_per_second }
    }

    /// The pivot, times and samples from which [`new`](Self::new) makes the same again, to the bit.
    pub(crate) fn samples(&self) -> (DVec3, Vec<f32>, Vec<Progress>) {
        let starts = self.spans.iter().map(|span| (span.time as f32, span.start));
        let (times, samples) = starts.chain([(self.duration as f32, self.net)]).unzip();
        (self.pivot, times, samples)
    }

    pub(crate) fn duration(&self) -> f64 {
        self.duration
    }

    pub(super) fn turns(&self) -> bool {
        self.turns
    }

    /// Whether it goes along a straight line at one pace, which may be 0.
    pub(super) fn is_steady(&self) -> bool {
        self.spans.len() == 1 && !self.turns
    }

    pub(super) fn is_still(&self) -> bool {
        self.is_steady() && self.net.moved == DVec3::ZERO
    }

    /// The step between two finite times, which are not wrapped.
    #[inline(always)]
    pub(super) fn stride(&self, mut from: f64, mut to: f64, looping: bool) -> Stride {
        if !looping {
            from = from.clamp(0.0, self.duration);
            to = to.clamp(0.0, self.duration);
        }
        if self.is_steady() {
            return Stride { turn: 0.0, translation: self.spans[0].per_second.moved * (to - from) };
        }
        self.uneven_stride(from, to)
    }

    fn uneven_stride(&self, from: f64, to: f64) -> Stride {
        let within = 0.0..=self.duration;
        let (start, end) = if within.contains(&from) && within.contains(&to) {
            (self.within_loop(from), self.within_loop(to))
        } else {
            self.across_loops(from, to)
        };
        let (turn, moved) = (end.turn - start.turn, end.moved - start.moved);
        if !self.turns {
            return Stride { turn, translation: moved };
        }
        let mut translation = turned(moved, self.up, (-start.turn - turn / 2.0).sin_cos());
        if self.pivot != DVec3::ZERO {
            translation -= self.up.cross(self.pivot) * (2.0 * (turn / 2.0).sin());
        }
        Stride { turn, translation }
    }

    /// The travel from 0 to `time`, through any number of loops.
    pub(super) fn at(&self, time: f64) -> RigidMotion {
        let within = (0.0..=self.duration).contains(&time);
        let Progress { turn, moved } =
            if within { self.within_loop(time) } else { self.across_loops(0.0, time).1 };
        let rotation = DQuat::from_axis_angle(self.up, turn);
        RigidMotion { rotation, translation: self.pivot + moved - rotation * self.pivot }
    }

    #[inline]
    fn within_loop(&self, time: f64) -> Progress {
        let cell = (time * self.cells_per_second) as u32 as usize;
        let spans = &self.spans[self.cells[cell] as usize..=self.cells[cell + 1] as usize];
        let span = match spans {
            [only] => only,
            [first, second] if time < second.time => first,
            [_, second] => second,
            _ => &spans[spans.partition_point(|span| span.time <= time).max(1) - 1],
        };
        span.at(time)
    }

    /// Both from the start of the loop that `from` is in.
    #[inline(never)]
    fn across_loops(&self, from: f64, to: f64) -> (Progress, Progress) {
        if self.duration == 0.0 {
            return Default::default();
        }
        let split = |time: f64| {
            let loops = (time / self.duration).floor();
            (loops, self.within_loop((time - loops * self.duration).clamp(0.0, self.duration)))
        };
        let ((loops_before, start), (loops, end)) = (split(from), split(to));
        let loops = loops - loops_before;
        let turn = loops * self.net.turn + end.turn;
        let half = wrapped(self.net.turn) / 2.0;
        if half.abs() < 1e-12 || loops == 0.0 {
            return (start, Progress { turn, moved: self.net.moved * loops + end.moved });
        }
        // The loops are the sides of a regular polygon; their sum is its chord.
        let ground = self.net.moved.reject_from_normalized(self.up);
        let sides = (loops * half).sin() / half.sin();
        let chord = turned(ground, self.up, ((loops - 1.0) * half).sin_cos()) * sides;
        let rest = turned(end.moved, self.up, (2.0 * loops * half).sin_cos());
        (start, Progress { turn, moved: chord + (self.net.moved - ground) * loops + rest })
    }
}

impl Span {
    #[inline]
    fn at(&self, time: f64) -> Progress {
        let seconds = time - self.time;
        Progress {
            turn: self.start.turn + self.per_second.turn * seconds,
            moved: self.start.moved + self.per_second.moved * seconds,
        }
    }
}
