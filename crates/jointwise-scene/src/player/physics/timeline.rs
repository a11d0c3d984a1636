//! When physics steps. It depends on the scene alone, never on the frame rate.

use super::ragdolls::RagdollInstance;
use crate::player::events::{Action, Event};
use crate::player::times::ascending;

/// Steps a second. Frames at 24, 30, 60 and 120 a second fall on steps.
pub const RATE: f64 = 120.0;

/// The seconds between the three samples that measure an animation's velocity.
const SAMPLE_GAP: f64 = 1.0 / 480.0;

/// The last sample is this long before the start, so that a jump at that very time, such as a stepped
/// key or a clip's loop, is not taken for a velocity.
const SAMPLE_LEAD: f64 = 2e-5;

/// A sample of the transforms of the nodes that are to be let go at `start`.
#[derive(Debug, Clone, Copy)]
pub struct VelocitySample {
    pub time: f64,
    pub start: f64,
    /// The seconds since the sample before it.
    pub gap: f32,
}

/// A step ends wherever something happens, which costs every body in the world several steps' work.
/// So only this many such stops are made in a row, and then one in every [`STOP_INTERVAL`].
const STOPS_IN_A_ROW: f64 = 32.0;

/// In seconds.
const STOP_INTERVAL: f64 = 0.25;

#[derive(Clone, Default)]
pub struct Timeline {
    /// The times at which a step must end. Ascending, as all the lists are.
    stops: Vec<f64>,
    /// The times at which something happens that was not granted a stop of its own.
    crowded: Vec<f64>,
    /// Those of them at which bodies are let go.
    late_starts: Vec<f64>,
    past_late_starts: usize,
    events: Vec<f64>,
    samples: Vec<VelocitySample>,
    past_samples: usize,
}

impl Timeline {
    /// Stepped keys jump at `steps`, and bodies are let go at `starts`. A ragdoll whose start or
    /// end is crowded out has it moved to the regular step before or after.
    pub fn new(
        events: &[Event],
        steps: &[f64],
        starts: Vec<f64>,
        ragdolls: &mut [RagdollInstance],
    ) -> Self {
        let edits = events.iter().filter(|event| !matches!(event.action, Action::Impulse { .. }));
        let edits = ascending(edits.map(|event| event.time).collect());
        let events = ascending(events.iter().map(|event| event.time).collect());
        let (jumps, starts) = (ascending([&events[..], steps].concat()), ascending(starts));
        let of_ragdolls = ragdolls.iter().flat_map(|ragdoll| [ragdoll.time, ragdoll.end[1]]);
        let (mut stops, mut crowded) =
            ration(ascending(jumps.iter().chain(&starts).copied().chain(of_ragdolls).collect()));
        let mut moved = Vec::new();
        for ragdoll in ragdolls.iter_mut() {
            // It must not start before an event of its own time has put it in place.
            if has(&crowded, ragdoll.time) && !has(&edits, ragdoll.time) {
                ragdoll.time = (ragdoll.time * RATE + 1e-6).floor() / RATE;
                moved.push(ragdoll.time);
            }
            if has(&crowded, ragdoll.end[1]) {
                let end = (ragdoll.end[1] * RATE - 1e-6).ceil() / RATE;
                ragdoll.end =
                    ragdoll.end.map(|time| if time == ragdoll.end[1] { end } else { time });
            }
            stops.extend([ragdoll.time, ragdoll.end[1]]);
        }
        let stops = ascending(stops);
        let late_starts =
            starts.iter().copied().filter(|&start| start > 0.0 && !has(&stops, start)).collect();
        crowded = ascending([crowded, moved].concat());
        let starts = ascending(
            starts.into_iter().chain(ragdolls.iter().map(|ragdoll| ragdoll.time)).collect(),
        );
        let samples = samples(&starts, &jumps);
        Self { stops, crowded, late_starts, past_late_starts: 0, events, samples, past_samples: 0 }
    }

    /// The end of the step that begins at `time`. A regular step gives way to a stop near it.
    pub fn stop_after(&self, time: f64) -> f64 {
        let regular = ((time * RATE + 0.25).floor() + 1.0) / RATE;
        let stop = self.stops.get(self.stops.partition_point(|&stop| stop <= time));
        stop.copied().filter(|&stop| stop < regular + 0.25 / RATE).unwrap_or(regular)
    }

    pub fn stops_at(&self, time: f64) -> bool {
        time == 0.0 || has(&self.stops, time)
    }

    /// For what cannot happen between two steps after all.
    pub fn add_stop(&mut self, time: f64) {
        self.stops.insert(self.stops.partition_point(|&stop| stop < time), time);
    }

    pub fn is_crowded(&self, time: f64) -> bool {
        has(&self.crowded, time)
    }

    pub fn next_late_start(&self) -> Option<f64> {
        self.late_starts.get(self.past_late_starts).copied()
    }

    /// Passes the next late start, if it is at `time`.
    pub fn take_late_start(&mut self, time: f64) -> bool {
        let is_next = self.next_late_start() == Some(time);
        self.past_late_starts += usize::from(is_next);
        is_next
    }

    /// The next sample, if it comes before `time`.
    pub fn sample_before(&mut self, time: f64) -> Option<VelocitySample> {
        let sample =
            self.samples.get(self.past_samples).copied().filter(|sample| sample.time < time)?;
        self.past_samples += 1;
        Some(sample)
    }

    /// Whether a step ends for something at `time`, and no event runs then. Events come first.
    pub fn is_plain_mark(&self, time: f64) -> bool {
        self.stops_at(time) && !has(&self.events, time)
    }
}

fn has(times: &[f64], time: f64) -> bool {
    times.binary_search_by(|other| other.total_cmp(&time)).is_ok()
}

/// Parts `times` into those that get a stop and those that are crowded out: a token bucket.
fn ration(times: Vec<f64>) -> (Vec<f64>, Vec<f64>) {
    let (mut left, mut last) = (STOPS_IN_A_ROW, 0.0);
    times.into_iter().partition(|&time| {
        left =
            STOPS_IN_A_ROW.min(left + (time - std::mem::replace(&mut last, time)) / STOP_INTERVAL);
        let is_granted = left >= 1.0;
        left -= f64::from(u8::from(is_granted));
        is_granted
    })
}

/// Three before each of `starts`, by time.
fn samples(starts: &[f64], jumps: &[f64]) -> Vec<VelocitySample> {
    let mut samples = Vec::new();
    for &start in starts {
        // A jump moves a node at a stroke, so no sample goes back past one.
        let since = jumps[..jumps.partition_point(|&time| time < start)].last().unwrap_or(&0.0);
        let gap = SAMPLE_GAP.min((start - since - SAMPLE_LEAD) / 3.0);
        let sample = |back: f64| VelocitySample {
            time: start - SAMPLE_LEAD - back * gap,
            start,
            gap: gap as f32,
        };
        samples.extend([2.0, 1.0, 0.0].map(sample).into_iter().filter(|_| gap > SAMPLE_LEAD));
    }
    samples.sort_by(|a, b| a.time.total_cmp(&b.time));
    samples
}
