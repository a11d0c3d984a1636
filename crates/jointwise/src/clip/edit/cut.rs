//! Trimming: a stretch of a clip, with its own keys and with new ones only at the two ends.

use std::ops::Range;

use glam::{DVec4, Vec4};

use super::rebuilt;
use crate::Error;
use crate::clip::{Channel, Clip, Curve, Interpolation, KeySpan, Track};

/// A key this many seconds from a cut counts as on it, since files round their frame times.
const ON_THE_CUT: f32 = 1e-4;
/// The keys that a rotation's spline gets in a span that is cut. Its values between keys are not of
/// unit length, as keys must be, so one key at the cut would bend it.
const PIECES: usize = 8;

/// The `seconds` of `clip`, moved to start at 0, with their morph weights, curves and events. Past
/// its end, the clip holds.
///
/// # Errors
/// If the range is not finite, starts before 0, or ends before it starts.
#[doc(alias("trim", "split"))]
pub fn cut(clip: &Clip, seconds: Range<f32>) -> Result<Clip, Error> {
    check(&seconds)?;
    let tracks = clip.tracks().iter().map(|track| cut_track(track, &seconds));
    let span = (seconds.start, seconds.end - seconds.start);
    rebuilt(clip, tracks.collect::<Result<_, _>>()?, span, |it| cut_curve(it, seconds.clone()))
}

/// As [`cut`], for one curve.
///
/// # Errors
/// As for [`cut`].
pub fn cut_curve(curve: &Curve, seconds: Range<f32>) -> Result<Curve, Error> {
    check(&seconds)?;
    cut_keys(curve, &seconds, 1, |time| (curve.sample(time).collect(), slope(curve, time)))
}

fn check(seconds: &Range<f32>) -> Result<(), Error> {
    match 0.0 <= seconds.start && seconds.start <= seconds.end && seconds.end.is_finite() {
        true => Ok(()),
        false => Err(Error::invalid("the range", "must be finite, and rise from 0 or later")),
    }
}

fn cut_track(track: &Track, seconds: &Range<f32>) -> Result<Track, Error> {
    let numbers = Vec::from_iter(track.values().iter().flat_map(Vec4::to_array));
    let curve = Curve::new(track.interpolation(), 4, track.times(), numbers)?;
    let is_unit_spline =
        track.channel() == Channel::Rotation && track.interpolation() == Interpolation::Cubic;
    let vector = |numbers: Vec<f32>| Vec4::from_slice(&numbers).as_dvec4();
    let listed = |vector: DVec4| vector.as_vec4().to_array().to_vec();
    let key_at = |time| {
        let (value, mut slope) = (track.value_at(time), vector(slope(&curve, time)));
        if is_unit_spline {
            let length = vector(curve.sample(time).collect()).length();
            slope = slope.reject_from_normalized(value) / length.max(1e-6);
        }
        (listed(value), listed(slope))
    };
    let cut = cut_keys(&curve, seconds, if is_unit_spline { PIECES } else { 1 }, key_at)?;
    let values = cut.values().as_chunks().0.iter().map(|&value| Vec4::from_array(value));
    Track::new(track.node(), track.channel(), cut.interpolation(), cut.times(), values.collect())
}

/// `key_at` gives the value and the slope between keys. A span that is cut becomes so many `pieces`.
fn cut_keys(
    curve: &Curve,
    &Range { start, end }: &Range<f32>,
    pieces: usize,
    key_at: impl Fn(f32) -> (Vec<f32>, Vec<f32>),
) -> Result<Curve, Error> {
    let (old, how, width) = (curve.times(), curve.interpolation(), curve.width());
    let near = ON_THE_CUT.max(4.0 * f32::EPSILON * end).min((end - start) / 4.0);
    // The keys from `first` to before `last` lie clearly within.
    let first = old.partition_point(|&time| time <= start + near);
    let last = old.partition_point(|&time| time < end - near).max(first);
    let ends_on_key = old.get(last).is_some_and(|&time| time <= end + near);
    if first == old.len() || (last == 0 && !ends_on_key) || start == end {
        let how = if how == Interpolation::Cubic { Interpolation::Linear } else { how };
        return Curve::new(how, width, [0.0], key_at(start + near).0);
    }
    // Each new key's time in the old curve, and the old key that it copies, if any.
    let mut keys: Vec<(f32, Option<usize>)> = Vec::new();
    let between = |from: f32, to: f32| {
        (1..pieces).map(move |piece| (from + (to - from) * piece as f32 / pieces as f32, None))
    };
    if first > 0 && old[first - 1] >= start - near {
        keys.push((start, Some(first - 1)));
    } else if first > 0 {
        keys.push((start, None));
        keys.extend(between(start, old[first].min(end)));
    }
    keys.extend((first..last).map(|key| (old[key], Some(key))));
    if ends_on_key {
        keys.push((end, Some(last)));
    } else if last < old.len() {
        keys.extend(between(keys.last().map_or(start, |key| key.0), end));
        keys.push((end, None));
    }
    keys.dedup_by(|later, earlier| later.0 - start <= earlier.0 - start);

    let (stride, mut values) = (width * how.values_per_key(), Vec::new());
    for &(time, key) in &keys {
        if let Some(key) = key {
            values.extend(&curve.values()[key * stride..][..stride]);
            continue;
        }
        let (value, slope) = key_at(time);
        match how {
            Interpolation::Cubic => values.extend(slope.iter().chain(&value).chain(&slope)),
            _ => values.extend(value),
        }
    }
    Curve::new(how, width, Vec::from_iter(keys.iter().map(|key| key.0 - start)), values)
}

/// The derivative of a spline, in units a second; zeros for any other curve.
fn slope(curve: &Curve, time: f32) -> Vec<f32> {
    let KeySpan { from, to, fraction: t, seconds } = KeySpan::find(curve.times(), time.into());
    if from == to || curve.interpolation() != Interpolation::Cubic {
        return vec![0.0; curve.width()];
    }
    let of_column = |column: usize| {
        let element = |index: usize| f64::from(curve.values()[index * curve.width() + column]);
        let rise = (element(3 * to + 1) - element(3 * from + 1)) / seconds;
        let (leaving, arriving) = (element(3 * from + 2), element(3 * to));
        6.0 * t * (1.0 - t) * rise
            + (1.0 - t) * (1.0 - 3.0 * t) * leaving
            + t * (3.0 * t - 2.0) * arriving
    };
    (0..curve.width()).map(|column| of_column(column) as f32).collect()
}
