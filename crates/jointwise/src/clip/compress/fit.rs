//! Quantization of one track: the cheapest form that stays within a given error of its source.

use glam::{DVec4, Vec4};

use super::coded::{Coded, Keys, difference};
use super::series::{self, Correction, Step};
use crate::clip::{Channel, Interpolation, Track};

/// No rotation misses by more radians, and no scale by a greater share, whatever the tolerance.
const COARSEST: f64 = 0.25;
/// A change below this share of the allowed error is an exporter's rounding, and not motion.
const NOISE: f64 = 1.0 / 256.0;
/// Keys whose quaternions have a smaller dot product could come to take the other way round.
const NEARLY_OPPOSITE: f64 = 0.3;
/// How often a smaller step is tried before a track is stored exactly.
const TRIES: usize = 4;

/// A track to compress. Its errors are lengths for a location, radians for a rotation, and shares
/// of the smallest value for a scale: an additive layer divides by a scale, and 0 must stay 0.
pub(super) struct Source<'a> {
    pub track: &'a Track,
    rest: Vec4,
    /// The distance between two values for an error of 1.
    unit: f64,
    /// The values at the keys. Rotations have unit length.
    keys: Vec<DVec4>,
    /// Times between keys at which the error may be greater than at them, and the values there.
    probes: Vec<(f32, DVec4)>,
    /// The errors of holding the rest value, and the first key.
    at_rest: f64,
    pub when_still: f64,
}

/// A track as it is stored.
#[derive(Clone)]
pub(super) struct Fitted {
    pub coded: Coded,
    /// What that expands to.
    pub track: Track,
    pub error: f64,
}

impl<'a> Source<'a> {
    pub(super) fn new(track: &'a Track, rest: Vec4) -> Self {
        let keys: Vec<_> = key_values(track).map(|value| comparable(track, value)).collect();
        let unit = match track.channel() {
            Channel::Location => 1.0,
            // A quaternion moves half as far as it turns.
            Channel::Rotation => 0.5,
            Channel::Scale => {
                keys.iter().map(|key| key.truncate().abs().min_element()).fold(f64::MAX, f64::min)
            }
        };
        let probes = probes(track, &keys);
        let mut source = Self { track, rest, unit, keys, probes, at_rest: 0.0, when_still: 0.0 };
        source.at_rest = source.error_of_holding(comparable(track, rest));
        source.when_still = source.error_of_holding(source.keys[0]);
        source
    }

    /// With `allowed` at 0, all keys keep their bits and their times.
    pub(super) fn fit(&self, allowed: f64) -> Fitted {
        let allowed = match self.track.channel() {
            Channel::Location => allowed.min(f32::MAX.into()),
            Channel::Rotation | Channel::Scale => allowed.min(COARSEST),
        };
        // A set has a row at each key, so even those of a still track tell how splines play.
        let may_hold = allowed > 0.0 || self.keys.len() == 1;
        if may_hold && self.at_rest <= allowed {
            return self.held(Coded::Rest, self.at_rest);
        }
        if may_hold && self.when_still <= allowed {
            let first = self.track.values()[self.track.interpolation().value_index(0)];
            let residual = Correction::Exact.residual(self.rest.as_dvec4(), first);
            return self.held(Coded::Still(residual), self.when_still);
        }
        let mut distance = allowed * self.unit;
        for _ in 0..if distance > 0.0 { TRIES } else { 0 } {
            match self.quantized(distance) {
                Some(fitted) if fitted.error <= allowed => return fitted,
                Some(fitted) => distance *= (0.9 * allowed / fitted.error).max(0.1),
                None => break,
            }
        }
        self.quantized(0.0).expect("exact keys are as valid as their source")
    }

    fn held(&self, coded: Coded, error: f64) -> Fitted {
        let track = coded.to_track(self.track.node(), self.track.channel(), self.rest, &[]);
        Fitted { track: track.expect("a key or a rest value is valid"), coded, error }
    }

    /// With values about `distance` from the source's at most. `None` if they overflow.
    fn quantized(&self, distance: f64) -> Option<Fitted> {
        let (track, times) = (self.track, self.track.times());
        let (channel, interpolation) = (track.channel(), track.interpolation());
        // A value is at most half a step off in each component.
        let step = match (interpolation, channel) {
            // Four components, and tangents that add a quarter.
            (Interpolation::Cubic, Channel::Rotation) => 0.8 * distance,
            (Interpolation::Cubic, _) => 0.92 * distance,
            // Rodrigues parameters move half as far as their quaternion.
            (_, Channel::Rotation) => 0.577 * distance,
            _ => 1.154 * distance,
        };
        let mut keys = Keys { interpolation, step: Step::at_most(step), ..Keys::default() };
        let correction = keys.correction(channel);
        let distinct = self.distinct_values(correction, distance * NOISE, &mut keys.repeats);
        let (count, mut residuals) = (distinct.len(), vec![[0; 4]; distinct.len()]);
        let closes = count > 1 && distinct[0] == distinct[count - 1];
        let decoded = series::decode(count, self.rest, correction, |at, correction, predicted| {
            if !(closes && at + 1 == count) {
                residuals[at] = correction.residual(predicted, distinct[at]);
            }
            residuals[at]
        });
        keys.residuals = residuals;
        let values = keys.with_repeats(decoded);
        if interpolation == Interpolation::Cubic {
            let longest =
                times.array_windows().map(|[a, b]| b - a).fold(f32::MIN_POSITIVE, f32::max);
            keys.tangent_step = Step::at_most(step / f64::from(longest));
            keys.tangents =
                (0..times.len()).map(|key| self.tangents(&keys, &values, key)).collect();
        }
        let values = keys.with_tangents(times, values).into();
        let track = Track::new(track.node(), channel, interpolation, times, values).ok()?;
        let error = if distance > 0.0 { self.error_of(&track) } else { 0.0 };
        Some(Fitted { coded: Coded::Moving(keys), track, error })
    }

    /// The values to code, without those that repeat. Differences up to `noise` are dropped where
    /// that holds a pose, closes a loop, or puts an end at rest.
    fn distinct_values(
        &self,
        correction: Correction,
        noise: f64,
        repeats: &mut Vec<bool>,
    ) -> Vec<Vec4> {
        let turns = matches!(correction, Correction::Turn(_));
        let is_near = |a: Vec4, b: Vec4| {
            let (a, b) = (a.as_dvec4(), b.as_dvec4());
            a.distance_squared(b) <= noise * noise
                || turns && a.distance_squared(-b) <= noise * noise
        };
        let mut distinct = Vec::with_capacity(self.keys.len());
        let mut end = Vec4::ZERO;
        for (value, unit) in key_values(self.track).zip(&self.keys) {
            end = if turns { unit.as_vec4() } else { value };
            let is_repeat = distinct.last().is_some_and(|&before| is_near(before, end));
            repeats.push(is_repeat);
            if !is_repeat {
                distinct.push(end);
            }
        }
        let last = distinct.len() - 1;
        distinct[last] = if is_near(distinct[0], end) { distinct[0] } else { end };
        if self.track.channel() != Channel::Rotation {
            let snapped = |value: Vec4, to: Vec4| {
                Vec4::select((value - to).abs().cmple(Vec4::splat(noise as f32)), to, value)
            };
            let first = snapped(distinct[0], self.rest);
            let is_closed = (distinct[last] - distinct[0]).abs().cmple(Vec4::splat(noise as f32));
            distinct[last] = Vec4::select(is_closed, first, snapped(distinct[last], self.rest));
            distinct[0] = first;
        }
        distinct
    }

    fn tangents(&self, keys: &Keys, values: &[Vec4], key: usize) -> [series::Residual; 2] {
        // The outermost two are never used, and cost least as copies.
        let sides = [if key == 0 { 2 } else { 0 }, if key + 1 == values.len() { 0 } else { 2 }];
        let [arriving, leaving] =
            sides.map(|at| keys.tangent_steps(self.track.values()[3 * key + at]));
        let slope = keys.slope(self.track.times(), values, key);
        [difference(arriving, slope), difference(leaving, arriving)]
    }

    fn error_of_holding(&self, value: DVec4) -> f64 {
        let all = self.keys.iter().chain(self.probes.iter().map(|(_, value)| value));
        self.worst(all.map(|&own| (own, value)))
    }

    fn error_of(&self, track: &Track) -> f64 {
        let keys = key_values(track).map(|value| comparable(track, value));
        let between = self.probes.iter().map(|&(time, own)| (own, track.value_at(time)));
        self.worst(self.keys.iter().copied().zip(keys).chain(between))
    }

    fn worst(&self, pairs: impl Iterator<Item = (DVec4, DVec4)>) -> f64 {
        let is_rotation = self.track.channel() == Channel::Rotation;
        let square = |(a, b): (DVec4, DVec4)| {
            a.distance_squared(if is_rotation && a.dot(b) < 0.0 { -b } else { b })
        };
        let distance = pairs.map(square).fold(0.0, f64::max).sqrt();
        if distance > 0.0 { distance / self.unit } else { 0.0 }
    }
}

fn key_values(track: &Track) -> impl Iterator<Item = Vec4> {
    let how = track.interpolation();
    track.values()[how.value_index(0)..].iter().step_by(how.values_per_key()).copied()
}

fn comparable(track: &Track, value: Vec4) -> DVec4 {
    let value = value.as_dvec4();
    if track.channel() == Channel::Rotation { value.normalize() } else { value }
}

fn probes(track: &Track, keys: &[DVec4]) -> Vec<(f32, DVec4)> {
    let mut probes = Vec::new();
    for ([start, end], [from, to]) in track.times().array_windows().zip(keys.array_windows()) {
        let shares: &[f32] = match (track.interpolation(), track.channel()) {
            (Interpolation::Cubic, _) => &[0.25, 0.5, 0.75],
            (Interpolation::Linear, Channel::Rotation) if from.dot(*to).abs() < NEARLY_OPPOSITE => {
                &[0.5]
            }
            _ => &[],
        };
        for share in shares {
            let time = start + (end - start) * share;
            probes.push((time, track.value_at(time)));
        }
    }
    probes
}
