//! A clip as rows of whole poses, between which the lanes interpolate.
//!
//! There is a row at every key of every track, so linear tracks lose nothing, and two at a step.
//! More are put in until no rotation turns further between rows than the kernel's series for the
//! arc covers, and every spline lies within a tolerance of its chords.

use glam::{DVec4, Vec4};

use super::columns::Columns;
use super::curves::Clip;
use super::track::{Channel, Interpolation, Track, slerp};

/// The least dot product of a rotation in neighbouring rows: 25.7° apart. The series is then
/// within 7e-7.
const LEAST_DOT: f64 = 0.975;

#[derive(Debug, Clone)]
pub(super) struct Table {
    /// Of each row but the last, which repeats the one before so that every row has a next.
    times: Vec<f32>,
    rows_per_second: f32,
    quads: Vec<[f32; 4]>,
}

impl Table {
    /// `None` if it would take more than `most_rows`. `tolerance` is for each spline: in radians,
    /// or as a share of the track's own size.
    pub(super) fn new(
        clip: &Clip,
        columns: &Columns,
        tolerance: f64,
        most_rows: usize,
    ) -> Option<Self> {
        let moving = columns.sources.iter().filter_map(|it| clip.track(it.node, it.channel));
        let moving: Vec<&Track> = moving.collect();
        let times = refine(&key_times(&moving, clip.duration()), &moving, tolerance, most_rows)?;
        let steps: Vec<_> =
            moving.iter().filter(|track| track.interpolation() == Interpolation::Step).collect();
        let mut table = Self { times: Vec::new(), rows_per_second: 0.0, quads: Vec::new() };
        for time in times {
            if steps.iter().any(|track| track.value_before(time) != track.value_at(time)) {
                table.push(clip, columns, time, |track| track.value_before(time));
            }
            table.push(clip, columns, time, |track| track.value_at(time));
        }
        table.quads.extend_from_within(table.quads.len() - columns.row_len()..);
        table.quads.shrink_to_fit();
        table.rows_per_second = (table.times.len() - 1) as f32 / clip.duration();
        Some(table)
    }

    fn push(&mut self, clip: &Clip, columns: &Columns, time: f32, value: impl Fn(&Track) -> DVec4) {
        let start = self.quads.len();
        self.times.push(time);
        self.quads.resize(start + columns.row_len(), [0.0; 4]);
        let (earlier, row) = self.quads.split_at_mut(start);
        columns.write_row(clip, row, value);
        // Neighbours share a sign, so that the kernel need not choose the shorter arc.
        let before = &earlier[start.saturating_sub(row.len())..];
        for (quad, &before) in row[..columns.rotations.len()].iter_mut().zip(before) {
            if Vec4::from(*quad).dot(before.into()) < 0.0 {
                *quad = (-Vec4::from(*quad)).into();
            }
        }
    }

    /// The quads from the row at or before `time` on, and how far `time` is toward the next row.
    #[inline]
    pub(super) fn locate(&self, time: f32, row_len: usize) -> (&[[f32; 4]], f32) {
        // Most clips have evenly spaced keys.
        let guess = (time * self.rows_per_second) as usize;
        let row = match self.times.get(guess..) {
            Some(&[start, end, ..]) if start <= time && time < end => guess,
            _ => self.times.partition_point(|&start| start <= time).saturating_sub(1),
        };
        let start = self.times[row];
        let t = self.times.get(row + 1).map_or(0.0, |&end| (time - start) / (end - start));
        (&self.quads[row * row_len..], t)
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&self.times[..]) + size_of_val(&self.quads[..])
    }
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
