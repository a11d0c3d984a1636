//! One animated part of one node, and its exact value at any time.

use std::sync::Arc;

use glam::{DVec4, Quat, Vec3, Vec4};

use super::keys::{KeySpan, check_times};
use crate::Error;
use crate::math::Transform;
use crate::rig::NodeId;

/// How a track gets from one key to the next, as glTF defines it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Interpolation {
    /// A key holds until the next.
    Step,
    /// A straight line; for a rotation, the shorter arc at constant speed.
    #[default]
    Linear,
    /// A Hermite spline. Each key has three values: in-tangent, value and out-tangent, with the
    /// tangents in units a second. A rotation is normalised after interpolating.
    Cubic,
}

/// A part of a basis.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Channel {
    /// The location.
    Location,
    /// The rotation.
    Rotation,
    /// The scale.
    Scale,
}

/// Keys for one channel of one node. Before its first key and after its last, a track holds.
///
/// The constructors take times in seconds, from 0 up and rising, with one value for each, or three
/// for [`Interpolation::Cubic`]. They fail if there are no keys, the lengths do not fit, times are
/// out of order, a number is not finite, or a rotation is zero.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(
    feature = "serde",
    serde(into = "super::stored::StoredTrack", try_from = "super::stored::StoredTrack")
)]
pub struct Track {
    pub(super) node: NodeId,
    channel: Channel,
    interpolation: Interpolation,
    times: Arc<[f32]>,
    values: Arc<[Vec4]>,
}

impl Track {
    /// Keys for the location of `node`.
    pub fn location(
        node: NodeId,
        interpolation: Interpolation,
        times: &[f32],
        values: &[Vec3],
    ) -> Result<Self, Error> {
        Self::new(node, Channel::Location, interpolation, times, extended(values))
    }

    /// Keys for the rotation of `node`. They need not have unit length.
    pub fn rotation(
        node: NodeId,
        interpolation: Interpolation,
        times: &[f32],
        values: &[Quat],
    ) -> Result<Self, Error> {
        let values = values.iter().map(|&rotation| Vec4::from(rotation)).collect();
        Self::new(node, Channel::Rotation, interpolation, times, values)
    }

    /// Keys for the scale of `node`.
    pub fn scale(
        node: NodeId,
        interpolation: Interpolation,
        times: &[f32],
        values: &[Vec3],
    ) -> Result<Self, Error> {
        Self::new(node, Channel::Scale, interpolation, times, extended(values))
    }

    pub(super) fn new(
        node: NodeId,
        channel: Channel,
        interpolation: Interpolation,
        times: &[f32],
        values: Arc<[Vec4]>,
    ) -> Result<Self, Error> {
        let track = Self { node, channel, interpolation, times: times.into(), values };
        check_times(times)?;
        Error::check_length(
            "key values",
            times.len() * interpolation.values_per_key(),
            track.values.len(),
        )?;
        if let Some(index) = track.values.iter().position(|value| !value.is_finite()) {
            let key = index / interpolation.values_per_key();
            return Err(Error::not_finite(format!("the value of key {key}")));
        }
        let zero = (0..times.len()).find(|&key| track.key(key) == DVec4::ZERO);
        if let (Channel::Rotation, Some(key)) = (channel, zero) {
            return Err(Error::invalid(format!("key {key}"), "is a zero quaternion"));
        }
        Ok(track)
    }

    /// The node that it moves.
    pub fn node(&self) -> NodeId {
        self.node
    }

    /// The part of the basis that it sets.
    pub fn channel(&self) -> Channel {
        self.channel
    }

    /// How it gets from key to key.
    pub fn interpolation(&self) -> Interpolation {
        self.interpolation
    }

    /// The time of each key, in seconds.
    pub fn times(&self) -> &[f32] {
        &self.times
    }

    /// The values as they were given. A location or a scale has 0 in `w`.
    pub fn values(&self) -> &[Vec4] {
        &self.values
    }

    /// Sets this track's channel of `basis` to its exact value at `time` (seconds).
    pub fn apply(&self, time: f32, basis: &mut Transform) {
        let value = self.value_at(time).as_vec4();
        match self.channel {
            Channel::Location => basis.location = value.truncate(),
            Channel::Rotation => basis.rotation = Quat::from_vec4(value),
            Channel::Scale => basis.scale = value.truncate(),
        }
    }

    pub(super) fn value_at(&self, time: f32) -> DVec4 {
        self.value_after(self.times.partition_point(|&key| key <= time), time)
    }

    /// The value that the track approaches as it comes up to `time`; it differs only at a step.
    pub(super) fn value_before(&self, time: f32) -> DVec4 {
        self.value_after(self.times.partition_point(|&key| key < time), time)
    }

    /// The value at `time`, by which `passed` keys lie behind.
    fn value_after(&self, passed: usize, time: f32) -> DVec4 {
        let span = KeySpan::after(&self.times, passed, time.into());
        let from = self.key(span.from);
        let is_arc = self.channel == Channel::Rotation
            && self.interpolation == Interpolation::Linear
            && span.from != span.to;
        let value = if is_arc {
            slerp(from.normalize(), self.key(span.to).normalize(), span.fraction)
        } else {
            span.interpolate(self.interpolation, |index| self.values[index].as_dvec4())
        };
        match self.channel {
            // A spline between opposite keys passes through zero, where it names no rotation.
            Channel::Rotation => value.try_normalize().unwrap_or_else(|| from.normalize()),
            _ => value.clamp(DVec4::splat(f32::MIN.into()), DVec4::splat(f32::MAX.into())),
        }
    }

    fn key(&self, key: usize) -> DVec4 {
        self.values[self.interpolation.value_index(key)].as_dvec4()
    }

    /// Every value that the track takes lies within the hull of these.
    pub(crate) fn control_points(&self) -> impl Iterator<Item = DVec4> {
        let keys = (0..self.times.len()).map(|key| self.key(key));
        let spans =
            if self.interpolation == Interpolation::Cubic { self.times.len() - 1 } else { 0 };
        let handles = (0..spans).flat_map(|key| {
            let third = f64::from(self.times[key + 1] - self.times[key]) / 3.0;
            [
                self.key(key) + self.values[3 * key + 2].as_dvec4() * third,
                self.key(key + 1) - self.values[3 * key + 3].as_dvec4() * third,
            ]
        });
        keys.chain(handles)
    }
}

impl Channel {
    #[inline(always)]
    pub(super) fn of(self, basis: &Transform) -> Vec4 {
        match self {
            Self::Location => basis.location.extend(0.0),
            Self::Rotation => basis.rotation.into(),
            Self::Scale => basis.scale.extend(0.0),
        }
    }
}

fn extended(vectors: &[Vec3]) -> Arc<[Vec4]> {
    vectors.iter().map(|vector| vector.extend(0.0)).collect()
}

/// Along the shorter arc, and not normalised.
pub(super) fn slerp(from: DVec4, to: DVec4, t: f64) -> DVec4 {
    let to = if from.dot(to) < 0.0 { -to } else { to };
    let angle = from.dot(to).min(1.0).acos();
    if angle < 1e-4 {
        return from.lerp(to, t);
    }
    from * ((1.0 - t) * angle).sin() + to * (t * angle).sin()
}
