//! [`Attempt`]: one clip compressed toward a goal, and the check of what a set then plays.

use super::metric::{self, Frames};
use super::tolerance::Tolerance;
use super::{SLACK, search, stream};
use crate::{Clip, ClipSet, Error, Poses, Rig};

/// The share of the tolerance that the first attempt aims at. That leaves the sampler's rounding
/// enough, because the two errors seldom peak together.
const GOAL: f64 = 0.9;
/// The share that it may play off. The rest is for 32-bit world matrices, on any processor.
const LIMIT: f64 = 0.98;
/// A clip is stored exactly once it has missed this often, or the tolerance is this share of its error.
const MISSES: u32 = 5;
const HOPELESS: f64 = 0.25;
/// A clip is played on at most this many instances at once, and this many nodes in all.
const INSTANCES: usize = 16;
const PLAYED_NODES: usize = 1 << 16;

pub(super) struct Attempt<'a> {
    rig: &'a Rig,
    source: &'a Clip,
    tolerance: &'a Tolerance,
    /// For the nodes that this clip moves.
    narrowed: Tolerance,
    frames: Frames,
    /// A distance. At 0, the keys are exact.
    goal: f64,
    /// How many attempts came before.
    misses: u32,
    pub bytes: Vec<u8>,
    pub expanded: Clip,
    /// See [`Solution::error`](search::Solution::error).
    error: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    Keep,
    /// The stored keys must be finer.
    Refine,
    /// The sampler's rounding is at fault. It knows nothing of the shells.
    RoundLess,
}

impl<'a> Attempt<'a> {
    pub(super) fn new(
        rig: &'a Rig,
        source: &'a Clip,
        tolerance: &'a Tolerance,
    ) -> Result<Self, Error> {
        Self::toward(rig, source, tolerance, GOAL * f64::from(tolerance.distance()), 0)
    }

    /// The next attempt, after this one played `error` off.
    pub(super) fn refined(self, error: f64) -> Result<Self, Error> {
        if self.goal == 0.0 {
            return Err(self.too_fine(error));
        }
        let misses = self.misses + 1;
        let margin = (f64::from(MISSES - misses) / f64::from(MISSES)).sqrt();
        let ratio = f64::from(self.tolerance.distance()) / error;
        let goal = if ratio > HOPELESS { self.goal * margin * ratio } else { 0.0 };
        Self::toward(self.rig, self.source, self.tolerance, goal, misses)
    }

    fn toward(
        rig: &'a Rig,
        source: &'a Clip,
        tolerance: &'a Tolerance,
        goal: f64,
        misses: u32,
    ) -> Result<Self, Error> {
        let narrowed = tolerance.narrowed(rig, source)?;
        let frames = Frames::new(source, &narrowed.skeleton);
        let search::Solution { tracks, error } = search::solve(&narrowed, source, &frames, goal);
        let coded: Vec<_> = tracks.into_iter().map(|fitted| fitted.coded).collect();
        let bytes = stream::write(source.tracks(), coded);
        // From the bytes, so that what is measured is what a reader gets.
        let mut budget = usize::MAX;
        let expanded = source.clone().with_tracks(stream::expand(rig, &bytes, &mut budget)?)?;
        Ok(Self { rig, source, tolerance, narrowed, frames, goal, misses, bytes, expanded, error })
    }

    /// What to do about how `set`, rounded by `slack`, plays this as clip number `clip`; and how far
    /// off that is.
    pub(super) fn verdict(
        &self,
        set: &ClipSet,
        clip: usize,
        slack: f32,
    ) -> Result<(Verdict, f64), Error> {
        let is_exact = self.goal == 0.0;
        let distance = f64::from(self.tolerance.distance()) * if is_exact { 1.0 } else { LIMIT };
        let error = self.error_as_played(set, clip)?;
        if error <= distance {
            return Ok((Verdict::Keep, error));
        }
        let mut unrounded = error;
        if slack > 0.0 {
            let exact_set = ClipSet::new(self.rig, std::slice::from_ref(&self.expanded))?;
            unrounded = self.error_as_played(&exact_set, 0)?;
        }
        let verdict = if unrounded > distance {
            // Nothing is finer than the source, and a default must not refuse that.
            if is_exact && self.tolerance.is_default { Verdict::Keep } else { Verdict::Refine }
        } else if is_exact || error - unrounded > f64::from(SLACK) * distance {
            Verdict::RoundLess
        } else {
            Verdict::Refine
        };
        Ok((verdict, error))
    }

    fn error_as_played(&self, set: &ClipSet, clip: usize) -> Result<f64, Error> {
        let times = &self.frames.times;
        let instances = (PLAYED_NODES / self.rig.len().max(1)).min(times.len()).clamp(1, INSTANCES);
        let mut poses = Poses::new(self.rig, instances);
        poses.set_parallel(false);
        let mut from = |truth: &Clip| -> Result<f64, Error> {
            let mut on = |tolerance, times| {
                metric::as_played(tolerance, times, truth.tracks(), (set, clip), &mut poses)
            };
            let mut error = on(&self.narrowed, times)?;
            // The set also writes what only its other clips move, and that alike at all times.
            if self.narrowed.shells.len() < self.tolerance.shells.len() {
                error = error.max(on(self.tolerance, &times[..1])?);
            }
            Ok(error)
        };
        if self.frames.are_all {
            return from(self.source);
        }
        // The frames are a sample, so the rounding that they show counts twice.
        Ok(self.error + 2.0 * from(&self.expanded)?)
    }

    fn too_fine(&self, error: f64) -> Error {
        let (distance, name) = (self.tolerance.distance(), self.source.name().escape_debug());
        let why = format!(
            "of {distance:e} is too fine for 32-bit numbers: with exact keys, the clip `{name}` plays \
             up to {error:.1e} off"
        );
        Error::invalid("the tolerance", why)
    }
}
