//! The times at which a clip gets a row.
//!
//! There is a row at every key of every track that moves, so linear tracks lose nothing, and two at
//! a step. More are put in until no rotation turns further between rows than the kernel's series
//! for the arc covers, and every spline lies within a tolerance of its chords.

use glam::DVec4;

use super::track::{Channel, Interpolation, Track, slerp};

/// The least dot product of a rotation in neighbouring rows: 25.7° apart. The series is then
/// within 7e-7.
const LEAST_DOT: f64 = 0.975;

/// Of two rows at one time, the first is from just before a step. `None` if there would be more than
/// `most_rows` times. `tolerance` is for each spline: in radians, or as a share of its own size.
pub(super) fn row_times(
    tracks: &[&Track],
    duration: f32,
    tolerance: f64,
    most_rows: usize,
) -> Option<Vec<f32>> {
    let steps =
        Vec::from_iter(tracks.iter().filter(|it| it.interpolation() == Interpolation::Step));
    let mut times = Vec::new();
    for time in refine(&key_times(tracks, duration), tracks, tolerance, most_rows)? {
        if steps.iter().any(|track| track.value_before(time) != track.value_at(time)) {
            times.push(time);
        }
        times.push(time);
    }
    Some(times)
}

fn key_times(tracks: &[&Track], duration: f32) -> Vec<f32> {
    let mut times = vec![0.0, duration];
    for same in tracks.chunk_by(|a, b| a.times() == b.times()) {
        times.extend(same[0].times().iter().filter(|&&time| 0.0 < time && time < duration));
    }
    times.sort_by(f32::total_cmp);
    times.dedup();
    times
}

/// Halves the spans between `keys` until the kernel follows every track across each.
fn refine(keys: &[f32], tracks: &[&Track], tolerance: f64, most_rows: usize) -> Option<Vec<f32>> {
    let curved: Vec<Curved> = tracks.iter().filter_map(|it| Curved::new(it, tolerance)).collect();
    let mut ahead: Vec<f32> = keys.iter().rev().copied().collect();
    let mut times = vec![ahead.pop()?];
    while times.len() + ahead.len() <= most_rows {
        let (&start, Some(&end)) = (times.last()?, ahead.last()) else { return Some(times) };
        let middle = start.midpoint(end);
        if start < middle && middle < end && !curved.iter().all(|it| it.is_followed(start, end)) {
            ahead.push(middle);
        } else {
            times.extend(ahead.pop());
        }
    }
    None
}

/// A track that a straight line between two rows may miss.
struct Curved<'a> {
    track: &'a Track,
    /// A distance between values.
    tolerance: f64,
}

impl<'a> Curved<'a> {
    fn new(track: &'a Track, tolerance: f64) -> Option<Self> {
        let size = match (track.interpolation(), track.channel()) {
            // A quaternion moves half as far as it turns.
            (Interpolation::Linear | Interpolation::Cubic, Channel::Rotation) => 0.5,
            (Interpolation::Cubic, Channel::Scale) => {
                let largest = track.control_points().fold(DVec4::ZERO, |a, b| a.max(b.abs()));
                largest.truncate().min_element().max(largest.max_element() / 16.0)
            }
            (Interpolation::Cubic, Channel::Location) => location_size(track),
            _ => return None,
        };
        Some(Self { track, tolerance: size * tolerance })
    }

    fn is_followed(&self, start: f32, end: f32) -> bool {
        let (from, to) = (self.track.value_at(start), self.track.value_at(end));
        let is_rotation = self.track.channel() == Channel::Rotation;
        if is_rotation && from.dot(to).abs() < LEAST_DOT {
            return false;
        }
        let is_near = |share: f32| {
            let time = start + (end - start) * share;
            let t = (f64::from(time) - f64::from(start)) / (f64::from(end) - f64::from(start));
            let exact = self.track.value_at(time);
            let miss = if is_rotation {
                let chord = slerp(from, to, t).normalize();
                exact.distance(chord).min(exact.distance(-chord))
            } else {
                exact.distance(from.lerp(to, t))
            };
            miss <= self.tolerance
        };
        self.track.interpolation() == Interpolation::Linear
            || [0.25, 0.5, 0.75].into_iter().all(is_near)
    }
}

/// A length that the model is no smaller than, as far as one location track can tell: a bone's
/// offset, but only a small share of the way that a travelling root covers.
fn location_size(track: &Track) -> f64 {
    let start = track.value_at(0.0);
    let travel = track.control_points().fold(0.0, |most, point| point.distance(start).max(most));
    start.length().clamp(travel / 16.0, travel)
}
