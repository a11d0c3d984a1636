//! What one character plays.

use crate::Error;

/// One character's place in one clip of a [`ClipSet`](super::ClipSet), and how much it counts.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Layer {
    /// The clip's index in its set.
    pub clip: usize,
    /// Seconds since the clip's start.
    pub time: f32,
    /// From 0, which leaves the pose under it as it is, to 1. Rounding past either is forgiven.
    pub weight: f32,
    /// Whether times outside the clip wrap around. Otherwise the clip holds at its ends.
    pub looping: bool,
}

impl Layer {
    /// Clip number `clip` at `time` (seconds), at full weight and holding at its ends.
    pub const fn new(clip: usize, time: f32) -> Self {
        Self { clip, time, weight: 1.0, looping: false }
    }

    /// The same, wrapping around at the clip's ends.
    #[must_use]
    pub const fn looping(self) -> Self {
        Self { looping: true, ..self }
    }

    /// The same, at `weight`.
    #[must_use]
    pub const fn with_weight(self, weight: f32) -> Self {
        Self { weight, ..self }
    }

    /// Whether, as a request, it lets a clip that still shows go on as it is.
    pub(crate) fn leaves_phase_open(&self) -> bool {
        self.looping && self.time == 0.0
    }

    /// The time within a clip that lasts `duration`.
    #[inline]
    pub(crate) fn time_within(&self, duration: f32) -> f32 {
        if self.looping && !(0.0..duration).contains(&self.time) {
            return split_loops(self.time.into(), duration).1;
        }
        self.time.clamp(0.0, duration)
    }
}

/// The pose that counts as no change in an additive layer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Reference {
    /// The layer's own clip at time 0.
    #[default]
    Start,
    /// The rest pose.
    Rest,
    /// The clip of this index at time 0.
    Clip(usize),
}

/// The whole loops that `time` has passed, and the seconds into the next.
#[inline]
pub(super) fn split_loops(time: f64, duration: f32) -> (f64, f32) {
    if duration == 0.0 {
        return (0.0, 0.0);
    }
    let loops = (time / f64::from(duration)).floor();
    (loops, ((time - loops * f64::from(duration)) as f32).clamp(0.0, duration))
}

/// How far outside 0 to 1 a weight may lie, as one like `1.0 - 0.6 - 0.4` does.
const WEIGHT_ROUNDING: f32 = 1e-4;

/// The weight from 0 to 1 that `weight` stands for; one that is further off is returned as it is.
#[inline]
pub(super) fn rounded_weight(weight: f32) -> f32 {
    let clamped = weight.clamp(0.0, 1.0);
    if (weight - clamped).abs() <= WEIGHT_ROUNDING { clamped } else { weight }
}

/// As [`rounded_weight`], but refuses the others. `what` names the weight.
#[inline]
pub(crate) fn checked_weight(weight: f32, what: impl FnOnce() -> String) -> Result<f32, Error> {
    let weight = rounded_weight(weight);
    if (0.0..=1.0).contains(&weight) {
        return Ok(weight);
    }
    Err(Error::invalid(what(), "must be between 0 and 1"))
}
