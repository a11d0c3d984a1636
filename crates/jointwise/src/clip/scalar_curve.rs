//! Keyframed plain numbers, such as morph weights, interpolated as glTF 2.0 defines.

use std::sync::Arc;

use super::keys::{KeySpan, check_times};
use super::track::Interpolation;
use crate::Error;

/// One number, or several side by side, over time. It holds before its first key and after its last.
/// Clones share the keys.
///
/// ```
/// use jointwise::clip::{Curve, Interpolation};
///
/// // Two morph weights, of which one rises as the other falls.
/// let weights = Curve::new(Interpolation::Linear, 2, [0.0, 2.0], [0.0, 1.0, 1.0, 0.0])?;
/// assert!(weights.sample(0.5).eq([0.25, 0.75]));
/// # Ok::<(), jointwise::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Curve {
    interpolation: Interpolation,
    width: usize,
    times: Arc<Vec<f32>>,
    values: Arc<Vec<f32>>,
}

impl Curve {
    /// Keys at `times` (seconds, from 0 up and rising), with `width` numbers for each. For
    /// [`Interpolation::Cubic`] a key has `width` in-tangents, then its values, then its
    /// out-tangents.
    ///
    /// # Errors
    /// If there are no keys, the lengths do not fit, times are out of order or a number is not finite.
    pub fn new(
        interpolation: Interpolation,
        width: usize,
        times: impl Into<Vec<f32>>,
        values: impl Into<Vec<f32>>,
    ) -> Result<Self, Error> {
        let (times, values) = (times.into(), values.into());
        check_times(&times)?;
        let per_key = width.saturating_mul(interpolation.values_per_key());
        Error::check_length("key values", times.len().saturating_mul(per_key), values.len())?;
        if let Some(index) = values.iter().position(|value| !value.is_finite()) {
            return Err(Error::not_finite(format!("the value of key {}", index / per_key)));
        }
        Ok(Self { interpolation, width, times: times.into(), values: values.into() })
    }

    /// How it gets from key to key.
    pub fn interpolation(&self) -> Interpolation {
        self.interpolation
    }

    /// How many numbers it has at any time.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The time of each key, in seconds.
    pub fn times(&self) -> &[f32] {
        &self.times
    }

    /// The values as they were given.
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// Each of its numbers at `time` (seconds).
    pub fn sample(&self, time: f32) -> impl Iterator<Item = f32> {
        self.sample_from(0, time)
    }

    /// Where the numbers of the first key start among the values.
    pub(super) fn first_value(&self) -> usize {
        self.interpolation.value_index(0) * self.width
    }

    pub(super) fn sample_from(&self, column: usize, time: f32) -> impl Iterator<Item = f32> {
        let span = KeySpan::find(self.times(), time.into());
        (column..self.width).map(move |column| {
            let element = |index: usize| f64::from(self.values[index * self.width + column]);
            (span.interpolate(self.interpolation, element) as f32).clamp(f32::MIN, f32::MAX)
        })
    }
}
