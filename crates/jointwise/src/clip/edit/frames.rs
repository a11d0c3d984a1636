//! Frame rates: reading one off a clip's keys, and resampling to another.

use super::rebuilt;
use crate::Error;
use crate::clip::{Channel, Clip, Curve, Interpolation, Track};

/// Keys that come less often than this many a second are an animator's poses, not frames.
const LEAST_RATE: f64 = 5.0;
/// The rates that are tried where no two keys are neighbouring frames.
const USUAL_RATES: [f64; 7] = [30.0, 24.0, 25.0, 60.0, 50.0, 100.0, 120.0];
/// The share of a frame by which a key may miss it.
const OFF_FRAME: f64 = 0.02;
/// As many as 32-bit times can tell apart.
const MOST_FRAMES: usize = 1 << 23;
const MOST_KEYS: usize = 100_000_000;

/// The frames a second at which `clip` was keyed, as far as its keys show that. It is not rounded,
/// so that frames lie on keys also where a file has rounded its frame time.
#[doc(alias("fps"))]
pub fn frame_rate(clip: &Clip) -> Option<f64> {
    let morphs = clip.morphs().iter().map(|morph| morph.curve.times());
    let times = clip.tracks().iter().map(Track::times).chain(morphs).max_by_key(|it| it.len())?;
    let mut gaps = Vec::from_iter(times.array_windows().map(|&[a, b]| f64::from(b) - f64::from(a)));
    gaps.sort_by(f64::total_cmp);
    // The rate of the gaps that are about `gap`, and how many there are.
    let rate_near = |gap: f64| {
        let alike = gaps.iter().filter(|&&other| (other - gap).abs() <= 0.1 * gap);
        let (count, sum) = alike.fold((0, 0.0), |(count, sum), gap| (count + 1, sum + gap));
        (count as f64 / sum, count)
    };
    // A cut may leave the first key and the last between frames.
    let inner = if times.len() > 4 { &times[1..times.len() - 1] } else { times };
    let is_on_frames = |&rate: &f64| {
        let frames = inner.iter().map(|&time| (f64::from(time) - f64::from(inner[0])) * rate);
        frames.into_iter().all(|frame| (frame - frame.round()).abs() <= OFF_FRAME)
    };
    let (usual, count) = rate_near(*gaps.get(gaps.len() / 2)?);
    if 10 * count >= 9 * gaps.len() || (count > 2 && count + 2 >= gaps.len()) {
        return (usual >= LEAST_RATE).then_some(usual);
    }
    let finest = Some(rate_near(gaps[0]).0).filter(|&rate| rate >= LEAST_RATE)?;
    let most = (2 * count > gaps.len() && usual >= LEAST_RATE).then_some(usual);
    let neighbours = Some(finest).filter(|rate| (20.0..=1000.0).contains(rate));
    neighbours.into_iter().chain(USUAL_RATES).find(is_on_frames).or(most)
}

/// `clip` with a key at each of `rate` frames a second, and one at its end: it keeps its duration.
/// Splines become linear, and what steps still does.
///
/// # Errors
/// If `rate` is not finite and above 0, or gives more than 8,388,608 frames or 100,000,000 keys.
pub fn resample(clip: &Clip, rate: f64) -> Result<Clip, Error> {
    if !(rate > 0.0 && rate.is_finite()) {
        return Err(Error::invalid("the frame rate", "must be finite, and above 0"));
    }
    let frames = (f64::from(clip.duration()) * rate - OFF_FRAME).ceil().max(1.0);
    if frames >= MOST_FRAMES as f64 {
        return Err(Error::TooMany { what: "frames", limit: MOST_FRAMES });
    }
    let morphs = clip.morphs().iter().map(|morph| morph.curve.width());
    let columns = clip.tracks().len() + clip.curves().len() + morphs.sum::<usize>();
    if frames * columns as f64 > MOST_KEYS as f64 {
        return Err(Error::TooMany { what: "keys", limit: MOST_KEYS });
    }
    let on_frames = (0..frames as usize).map(|frame| (frame as f64 / rate) as f32);
    let mut times = Vec::from_iter(on_frames.chain([clip.duration()]));
    times.dedup();

    let plain = |how| if how == Interpolation::Step { how } else { Interpolation::Linear };
    // A step that rounding has put just after its frame belongs to that frame.
    let moment = |how, time: f32| match how {
        Interpolation::Step => time + (OFF_FRAME / rate).min(1e-4) as f32,
        _ => time,
    };
    let track = |track: &Track| {
        let how = plain(track.interpolation());
        let values = times.iter().map(|&time| track.value_at(moment(how, time)));
        sampled(track, how, &times, values)
    };
    let tracks = clip.tracks().iter().map(track).collect::<Result<_, _>>()?;
    rebuilt(clip, tracks, (0.0, clip.duration()), |curve| {
        let how = plain(curve.interpolation());
        let values = times.iter().flat_map(|&time| curve.sample(moment(how, time)));
        Curve::new(how, curve.width(), &times[..], Vec::from_iter(values))
    })
}

/// A track for the same channel as `like`. Each rotation gets the sign that is nearer to the last.
pub(super) fn sampled(
    like: &Track,
    how: Interpolation,
    times: &[f32],
    values: impl Iterator<Item = glam::DVec4>,
) -> Result<Track, Error> {
    let mut last = glam::DVec4::ZERO;
    let values = values.map(|value| {
        let flips = like.channel() == Channel::Rotation && last.dot(value) < 0.0;
        last = if flips { -value } else { value };
        last.as_vec4()
    });
    Track::new(like.node(), like.channel(), how, times, values.collect())
}
