//! Key reduction. Ramer-Douglas-Peucker ranks each track's keys, and the error metric of packing,
//! which is in model space, says how many of them each joint must keep.

use glam::DVec4;

use super::rebuilt;
use crate::clip::compress::{Frames, Tolerance, between, levers};
use crate::clip::track::slerp;
use crate::clip::{Channel, Clip, Curve, Interpolation, KeySpan, Track};
use crate::{Error, Rig};

/// The share of the distance that is spent at the measured times. The rest is for those between.
const MARGIN: f64 = 0.98;
/// The same where only a sample of the keys can be measured.
const WIDE_MARGIN: f64 = 0.5;
/// What is left of a joint's allowance after a round in which something under it strayed.
const TIGHTER: f64 = 0.75;
/// After so many rounds, such a joint keeps all its keys.
const ROUNDS: usize = 40;
/// Equal keys over this many seconds are a held pose.
const HOLD: f32 = 0.06;
/// A run of more keys is split near its middle, which keeps the ranking from being quadratic.
const LONG: usize = 256;
/// How far a morph weight or a curve may stray.
const WEIGHT_ERROR: f64 = 1e-4;

/// `clip` with fewer keys: no joint gets further than `distance` from where `clip` has it, in the
/// rig's space. Nor does any point of a shell round a joint, whose radius is a sixteenth of the
/// model's size. The keys that stay are unchanged, and a held pose stays exactly still.
///
/// # Errors
/// If a track is for a node that is not in `rig`, or `distance` is not finite and above 0.
#[doc(alias("decimate", "simplify"))]
pub fn reduce(rig: &Rig, clip: &Clip, distance: f32) -> Result<Clip, Error> {
    let tolerance = Tolerance::new(rig, std::slice::from_ref(clip), &[], Some(distance))?;
    let (skeleton, tracks) = (&tolerance.skeleton, clip.tracks());
    let frames = Frames::new(clip, skeleton);
    let limit = f64::from(distance) * if frames.are_all { MARGIN } else { WIDE_MARGIN };
    let (times, levers) = (frames.filled_in(), levers(&tolerance, tracks));
    let rankings = Vec::from_iter(tracks.iter().map(Ranking::of_track));

    let mut allowances = vec![limit; skeleton.joints.len()];
    let mut reduced = tracks.to_vec();
    for round in 0..2 * ROUNDS {
        for (index, track) in tracks.iter().enumerate() {
            let allowance = allowances[skeleton.joint_of(track)] / levers[index];
            reduced[index] = with_keys(track, &rankings[index].kept(allowance))?;
        }
        let errors = between(&tolerance, &times, tracks, reduced.iter());
        let mut strays = Vec::from_iter(errors.iter().map(|&error| error > limit));
        if !strays.contains(&true) {
            return rebuilt(clip, reduced, (0.0, clip.duration()), reduce_curve);
        }
        for (index, joint) in skeleton.joints.iter().enumerate().rev() {
            if strays[index] {
                allowances[index] = if round < ROUNDS { allowances[index] * TIGHTER } else { -1.0 };
                joint.parent.inspect(|&parent| strays[parent] = true);
            }
        }
    }
    Ok(clip.clone())
}

fn with_keys(track: &Track, keys: &[usize]) -> Result<Track, Error> {
    let (how, times, values) = picked(track.interpolation(), track.times(), track.values(), keys);
    Track::new(track.node(), track.channel(), how, &times, values.into())
}

fn reduce_curve(curve: &Curve) -> Result<Curve, Error> {
    let (how, times, width) = (curve.interpolation(), curve.times(), curve.width());
    let ranking = Ranking::new(times, how, |span, time| {
        let errors = curve.sample(time).enumerate().map(|(column, value)| {
            let element = |index: usize| f64::from(curve.values()[index * width + column]);
            (span.interpolate(how, element) - f64::from(value)).abs()
        });
        errors.fold(0.0, f64::max)
    });
    let (how, times, values) = picked(how, times, curve.values(), &ranking.kept(WEIGHT_ERROR));
    Curve::new(how, width, times, values)
}

/// The times and values of `keys`. A lone key is no spline.
fn picked<T: Copy>(
    how: Interpolation,
    times: &[f32],
    values: &[T],
    keys: &[usize],
) -> (Interpolation, Vec<f32>, Vec<T>) {
    let stride = values.len() / times.len();
    let mut kept =
        Vec::from_iter(keys.iter().flat_map(|key| &values[key * stride..][..stride]).copied());
    let times = Vec::from_iter(keys.iter().map(|&key| times[key]));
    if keys.len() == 1 && how == Interpolation::Cubic {
        kept = kept[stride / 3..2 * stride / 3].to_vec();
        return (Interpolation::Linear, times, kept);
    }
    (how, times, kept)
}

/// For each key of a track, the least allowance at which it can go.
struct Ranking {
    errors: Vec<f64>,
    /// The same for all keys but the first.
    as_constant: f64,
}

impl Ranking {
    /// Errors are lengths, or radians for a rotation.
    fn of_track(track: &Track) -> Self {
        let (how, turns) = (track.interpolation(), track.channel() == Channel::Rotation);
        let element = |index: usize| track.values()[index].as_dvec4();
        Self::new(track.times(), how, |span, time| {
            let truth = track.value_at(time);
            if !turns {
                return span.interpolate(how, element).distance(truth);
            }
            let found: DVec4 = match how {
                Interpolation::Linear if span.from != span.to => {
                    let [from, to] = [span.from, span.to].map(|key| element(key).normalize());
                    slerp(from, to, span.fraction)
                }
                _ => span.interpolate(how, element),
            };
            let found = found.normalize_or_zero();
            2.0 * found.distance(truth).min(found.distance(-truth))
        })
    }

    /// `error` says how far the value in a span between any two keys is from the true one at a time.
    fn new(times: &[f32], how: Interpolation, error: impl Fn(KeySpan, f32) -> f64) -> Self {
        let last = times.len() - 1;
        // A spline may stray only between its keys.
        let shares: &[f32] = if how == Interpolation::Cubic { &[-0.5, 0.0, 0.5] } else { &[0.0] };
        let around = |key: usize| {
            shares.iter().map(move |&share| {
                let neighbour = if share < 0.0 { key.saturating_sub(1) } else { last.min(key + 1) };
                times[key] + (times[neighbour] - times[key]) * share.abs()
            })
        };
        let held = |key: usize| KeySpan { from: key, to: key, fraction: 0.0, seconds: 0.0 };
        let from_first = (0..=last).flat_map(around).map(|time| error(held(0), time));
        let as_constant = from_first.fold(0.0, f64::max);

        let mut errors = vec![0.0; times.len()];
        let mut fixed = vec![0];
        let mut start = 0;
        for key in 1..=last + 1 {
            if key <= last && error(held(start), times[key]) <= 1e-9 {
                continue;
            }
            if times[key - 1] - times[start] >= HOLD {
                fixed.extend([start, key - 1]);
            }
            start = key;
        }
        fixed.push(last);
        fixed.iter().for_each(|&key| errors[key] = f64::INFINITY);

        let mut open = Vec::from_iter(fixed.array_windows().map(|&[a, b]| (a, b, f64::INFINITY)));
        while let Some((from, to, above)) = open.pop() {
            if to <= from + 1 {
                continue;
            }
            let (start, seconds) = (times[from], f64::from(times[to]) - f64::from(times[from]));
            let span = |time: f32| {
                let fraction = (f64::from(time) - f64::from(start)) / seconds;
                KeySpan { from, to, fraction, seconds }
            };
            let edge = if to - from > LONG { (to - from) / 16 } else { 1 };
            let (mut worst, mut split) = (0.0, ((from + to) / 2, 0.0));
            for key in from + 1..to {
                let off = around(key).map(|time| error(span(time), time)).fold(0.0, f64::max);
                worst = off.max(worst);
                if off > split.1 && (from + edge..=to - edge).contains(&key) {
                    split = (key, off);
                }
            }
            // A key never outranks the one whose split it lies within.
            let rank = worst.min(above);
            errors[split.0] = rank;
            if rank > 0.0 {
                open.extend([(from, split.0, rank), (split.0, to, rank)]);
            }
        }
        Self { errors, as_constant }
    }

    fn kept(&self, allowance: f64) -> Vec<usize> {
        if self.as_constant <= allowance {
            return vec![0];
        }
        (0..self.errors.len()).filter(|&key| self.errors[key] > allowance).collect()
    }
}
