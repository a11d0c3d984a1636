//! Lossy compression of clips, to a distance in model space.
//!
//! The stored form is never sampled: [`expand`] turns it back into tracks, of which a [`ClipSet`] is
//! made. `search` shares the tolerance out among a clip's tracks, `fit` quantizes each, and `stream`
//! writes them. What the set then plays is measured against the source, and a clip that misses is
//! compressed again.

mod coded;
mod fit;
mod levers;
mod metric;
mod numbers;
mod range;
mod residuals;
mod search;
mod series;
mod skeleton;
mod stream;
mod times;
mod tolerance;

use std::sync::Mutex;

use metric::Frames;
pub(crate) use stream::expand;
pub(crate) use tolerance::Tolerance;

use super::{Clip, ClipSet};
use crate::{Error, Poses, Rig};

/// The share of the tolerance that compression aims at. Rounding for the sampler gets the rest.
const GOAL: f64 = 0.9;
/// The share that this rounding may take at worst. The two seldom peak together.
const SLACK: f32 = 0.5;
/// A clip that has missed this often is stored exactly.
const MISSES: u32 = 5;
/// A clip is played on at most this many instances at once, and this many nodes in all.
const INSTANCES: usize = 16;
const PLAYED_NODES: usize = 1 << 16;

/// Clips in their stored form.
#[derive(Debug, Clone)]
pub(crate) struct Compression {
    pub clips: Vec<Compressed>,
    /// For [`ClipSet::rounded`], once they are expanded.
    pub slack: f32,
    /// What that gives.
    pub set: ClipSet,
}

/// The tracks of one clip, for [`expand`].
#[derive(Debug, Clone)]
pub(crate) struct Compressed {
    pub bytes: Vec<u8>,
    /// The furthest that a shell is from the source at any key, as the set plays it.
    pub error: f32,
}

impl ClipSet {
    /// As [`new`](Self::new), with the clips as a packed character plays them: at every key, no joint
    /// is further than `distance` from where the exact clip has it, in model space. Nor is any point
    /// of a shell round a joint, whose radius is a sixteenth of the model's size.
    ///
    /// Tracks that stay that close to one value stand still, and rows take half the memory where
    /// 16 bits are enough.
    ///
    /// # Errors
    /// If a track is for a node that is not in `rig`; or `distance` is not finite and above 0, or is
    /// finer than 32-bit numbers can play.
    #[doc(alias("compress", "quantize"))]
    pub fn with_tolerance(rig: &Rig, clips: &[Clip], distance: f32) -> Result<Self, Error> {
        let tolerance = Tolerance::new(rig, clips, &[], Some(distance))?;
        Ok(compress(rig, clips, &tolerance, &|_| {})?.set)
    }
}

/// Compresses `clips`, for which `tolerance` was made. `progress` hears how many are done.
///
/// # Errors
/// If even the exact keys of a clip do not play within the tolerance.
pub(crate) fn compress(
    rig: &Rig,
    clips: &[Clip],
    tolerance: &Tolerance,
    progress: &(dyn Fn(usize) + Sync),
) -> Result<Compression, Error> {
    let distance = f64::from(tolerance.distance());
    let done = Mutex::new(0);
    let mut attempts = try_map(clips.iter().collect(), |clip| {
        let attempt = Attempt::new(rig, clip, tolerance, GOAL * distance, 0);
        if let Ok(mut done) = done.lock() {
            *done += 1;
            progress(*done);
        }
        attempt
    })?;
    let mut slack = SLACK * tolerance.distance();
    loop {
        let expanded: Vec<_> = attempts.iter().map(|attempt| attempt.expanded.clone()).collect();
        let set = ClipSet::rounded(rig, &expanded, slack)?;
        let errors = try_map(attempts.iter().enumerate().collect(), |(index, attempt)| {
            attempt.error_as_played(rig, tolerance, &set, index)
        })?;
        let missed = || attempts.iter().zip(&errors).filter(|&(_, &error)| error > distance);
        let Some((worst, &error)) = missed().max_by_key(|(attempt, _)| attempt.misses) else {
            let stored = |(attempt, error): (Attempt, f64)| Compressed {
                bytes: attempt.bytes,
                error: error as f32,
            };
            return Ok(Compression {
                clips: attempts.into_iter().zip(errors).map(stored).collect(),
                slack,
                set,
            });
        };
        if slack == 0.0 && worst.goal == 0.0 {
            let why = format!(
                "of {:e} is finer than 32-bit numbers can play `{}`, which is {error:.1e} off",
                tolerance.distance(),
                worst.source.name().escape_debug(),
            );
            return Err(Error::invalid("the tolerance", why));
        }
        // The sampler knows nothing of the shells, so its rounding may be what misses.
        let is_rounding =
            missed().any(|(it, error)| error - it.error > f64::from(SLACK) * distance);
        if slack > 0.0 && (is_rounding || worst.misses + 1 >= MISSES) {
            slack = if slack > tolerance.distance() / 64.0 { slack / 2.0 } else { 0.0 };
            continue;
        }
        attempts = try_map(attempts.into_iter().zip(errors).collect(), |(attempt, error)| {
            if error <= distance {
                return Ok(attempt);
            }
            let misses = attempt.misses + 1;
            let margin = f64::from(MISSES.saturating_sub(misses)) / f64::from(MISSES);
            let goal = attempt.goal * margin.sqrt() * distance / error;
            Attempt::new(rig, attempt.source, tolerance, goal, misses)
        })?;
    }
}

/// One clip, compressed toward a goal.
struct Attempt<'a> {
    source: &'a Clip,
    frames: Frames,
    goal: f64,
    /// How many attempts came before.
    misses: u32,
    bytes: Vec<u8>,
    expanded: Clip,
    /// Of the expanded clip, before any rounding for the sampler.
    error: f64,
}

impl<'a> Attempt<'a> {
    fn new(
        rig: &Rig,
        source: &'a Clip,
        tolerance: &Tolerance,
        goal: f64,
        misses: u32,
    ) -> Result<Self, Error> {
        let frames = Frames::new(source, &tolerance.skeleton);
        let search::Solution { tracks, error } = search::solve(tolerance, source, &frames, goal);
        let bytes =
            stream::write(source.tracks(), &Vec::from_iter(tracks.iter().map(|it| &it.coded)));
        drop(tracks);
        // From the bytes, so that what is measured is what a reader gets.
        let expanded = source.clone().with_tracks(expand(rig, &bytes, &mut { usize::MAX })?)?;
        Ok(Self { source, frames, goal, misses, bytes, expanded, error })
    }

    fn error_as_played(
        &self,
        rig: &Rig,
        tolerance: &Tolerance,
        set: &ClipSet,
        index: usize,
    ) -> Result<f64, Error> {
        let mut poses = Poses::new(rig, (PLAYED_NODES / rig.len().max(1)).clamp(1, INSTANCES));
        poses.set_parallel(false);
        let mut from = |clip: &Clip| {
            metric::as_played(
                tolerance,
                &self.frames.times,
                clip.tracks(),
                (set, index),
                &mut poses,
            )
        };
        if self.frames.are_all {
            return from(self.source);
        }
        // The frames are a sample, so the rounding that they show counts twice.
        Ok(self.error + 2.0 * from(&self.expanded)?)
    }
}

/// Does `work` on each item, on any number of threads. Of several errors, the first counts.
fn try_map<T: Send, U: Send>(
    items: Vec<T>,
    work: impl Fn(T) -> Result<U, Error> + Sync + Send,
) -> Result<Vec<U>, Error> {
    #[cfg(feature = "parallel")]
    if items.len() > 1 && rayon::current_num_threads() > 1 {
        use rayon::prelude::*;
        let level = crate::SimdLevel::active();
        let results: Vec<_> = crate::SimdLevel::unscoped(|| {
            items.into_par_iter().map(|item| level.scope(|| work(item))).collect()
        });
        return results.into_iter().collect();
    }
    items.into_iter().map(work).collect()
}
