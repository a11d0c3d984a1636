//! The events and curves of a character's clips.

use super::cycle::floor;
use super::graph::Names;
use super::span::Span;
use crate::Clip;
use crate::clip::Curve;

/// An event counts as passed this many seconds after its time. So steps that add up to that time,
/// but for rounding, leave it to the next.
const LAG: f64 = 1e-5;
/// One at the very end of its clip counts as passed this much before: more than a clip that has
/// finished may have left of it.
const LEAD: f64 = 1e-6;

#[derive(Debug, Default)]
pub(in crate::crowd) struct Cues {
    pub event_names: Names,
    pub curve_names: Names,
    /// By clip, and then by time.
    markers: Vec<Vec<Marker>>,
    /// By clip.
    curves: Vec<Vec<(u32, Curve)>>,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Marker {
    pub name: u32,
    time: f32,
    passed_at: f64,
}

/// The markers in a span, numbered on from loop to loop.
pub(super) struct Passed<'a> {
    markers: &'a [Marker],
    duration: f64,
    from: i64,
    to: i64,
}

impl Cues {
    pub(in crate::crowd) fn new(clips: &[Clip]) -> Self {
        let mut cues = Self::default();
        for clip in clips {
            let marker = |&(ref name, time): &(String, f32)| Marker {
                name: cues.event_names.add(name),
                time,
                passed_at: (f64::from(time) + LAG).min(f64::from(clip.duration()) - LEAD).max(0.0),
            };
            let mut markers = Vec::from_iter(clip.events().iter().map(marker));
            markers.sort_by(|a, b| a.time.total_cmp(&b.time));
            cues.markers.push(markers);
            let curve =
                |(name, curve): &(String, Curve)| (cues.curve_names.add(name), curve.clone());
            let curves = clip.curves().iter().map(curve).collect();
            cues.curves.push(curves);
        }
        cues
    }

    #[inline]
    pub(super) fn curves(&self, clip: usize) -> &[(u32, Curve)] {
        &self.curves[clip]
    }

    /// The seconds of `clip` from `time` to its next marker or its end, forward or back.
    #[inline]
    pub(super) fn room(&self, clip: u32, time: f64, duration: f64, is_backward: bool) -> f64 {
        let markers = &self.markers[clip as usize];
        let (passed, ahead) = markers.split_at(markers.partition_point(|it| it.passed_at < time));
        match is_backward {
            _ if time < 0.0 => 0.0,
            true => time - passed.last().map_or(0.0, |marker| marker.passed_at),
            false => ahead.first().map_or(duration, |marker| marker.passed_at) - time,
        }
    }

    /// The markers that `span` passes, if any. Spans that follow one another pass each just once.
    #[inline]
    pub(super) fn passed(&self, span: &Span<'_>) -> Option<Passed<'_>> {
        let markers = &self.markers[span.clip][..];
        if markers.is_empty() {
            return None;
        }
        let before = |time: f64| {
            let wraps = span.looping && !(0.0..span.duration).contains(&time);
            let loops = if wraps { floor(time / span.duration) } else { 0 };
            let time = time - loops as f64 * span.duration;
            let in_loop = markers.partition_point(|marker| marker.passed_at < time);
            loops.saturating_mul(markers.len() as i64).saturating_add(in_loop as i64)
        };
        let (from, to) = (before(span.from), before(span.to));
        (from != to).then_some(Passed { markers, duration: span.duration, from, to })
    }

    /// All markers of a clip, as a pose passes them at once.
    pub(super) fn all(&self, clip: usize) -> Passed<'_> {
        let markers = &self.markers[clip][..];
        Passed { markers, duration: 0.0, from: 0, to: markers.len() as i64 }
    }
}

impl Passed<'_> {
    pub(super) fn count(&self) -> u64 {
        self.from.abs_diff(self.to)
    }

    /// The marker that is passed in place `index`, with its time on the span's scale.
    pub(super) fn nth(&self, index: u64) -> (Marker, f64) {
        let (index, count) = (index as i64, self.markers.len() as i64);
        let number = if self.from < self.to { self.from + index } else { self.from - 1 - index };
        let marker = self.markers[number.rem_euclid(count) as usize];
        (marker, number.div_euclid(count) as f64 * self.duration + f64::from(marker.time))
    }
}
