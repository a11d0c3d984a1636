//! Lossy compression of clips, to a distance in model space.
//!
//! The stored form is never sampled: [`expand`] turns it back into tracks, of which a [`ClipSet`] is
//! made. `search` shares the tolerance out among a clip's tracks, `fit` quantizes each, and `stream`
//! writes them. What the set then plays is measured against the source, and a clip that misses is
//! compressed again.

mod attempt;
mod coded;
mod fit;
mod levers;
mod metric;
mod numbers;
mod range;
mod residuals;
mod search;
mod series;
mod size;
mod skeleton;
mod stream;
#[cfg(test)]
mod tests;
mod times;
mod tolerance;

use std::sync::Mutex;

use attempt::{Attempt, Verdict};
pub(super) use levers::levers;
pub(super) use metric::{Frames, between};
pub(super) use skeleton::Skeleton;
pub(crate) use stream::expand;
pub(crate) use tolerance::Tolerance;

use super::{Clip, ClipSet};
use crate::{Error, Rig};

/// The share of the tolerance that the sampler's rounding may take at worst, and the least that is
/// worth trying.
const SLACK: f32 = 0.5;
const LEAST_SLACK: f32 = 1.0 / 64.0;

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
    let done = Mutex::new(0);
    let mut attempts = try_map(clips.iter().collect(), |clip| {
        let attempt = Attempt::new(rig, clip, tolerance);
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
        let verdicts = try_map(attempts.iter().enumerate().collect(), |(index, attempt)| {
            attempt.verdict(&set, index, slack)
        })?;
        if verdicts.iter().any(|(verdict, _)| *verdict == Verdict::RoundLess) {
            slack = if slack > LEAST_SLACK * tolerance.distance() { slack / 2.0 } else { 0.0 };
        } else if verdicts.iter().all(|(verdict, _)| *verdict == Verdict::Keep) {
            let stored = |(attempt, (_, error)): (Attempt, (_, f64))| Compressed {
                bytes: attempt.bytes,
                error: error as f32,
            };
            let clips = attempts.into_iter().zip(verdicts).map(stored).collect();
            return Ok(Compression { clips, slack, set });
        } else {
            attempts = try_map(
                attempts.into_iter().zip(verdicts).collect(),
                |(attempt, (verdict, error))| {
                    if verdict == Verdict::Keep { Ok(attempt) } else { attempt.refined(error) }
                },
            )?;
        }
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
