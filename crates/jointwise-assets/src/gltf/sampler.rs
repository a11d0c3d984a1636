//! The keys of one animation channel.

use jointwise::clip::Interpolation;
use jointwise::glam::{Quat, Vec3, Vec4};
use jointwise::{NodeId, Track};

use super::json::At;
use super::{Component, Curve, Document, Property, Shape, unit};
use crate::Result;

pub(super) struct Sampler<'a> {
    interpolation: Interpolation,
    /// Rising, from 0 or later.
    pub times: Vec<f32>,
    /// `width` for each value, of which a cubic key has three.
    numbers: Vec<f32>,
    width: usize,
    shape: Shape,
    is_flag: bool,
    /// The time of the first key, if keys before time 0 were cut off.
    pub cut_from: Option<f32>,
    output: At<'a>,
}

/// What a channel's target asks of its values.
#[derive(Clone, Copy)]
pub(super) enum Wanted {
    Transform(Property),
    /// So many numbers.
    Scalars(usize),
    Anything,
}

impl<'a> Sampler<'a> {
    pub fn read(document: &'a Document, sampler: At<'a>, wanted: Wanted) -> Result<Self> {
        let named = |at: At<'_>| at.one_of(&["LINEAR", "STEP", "CUBICSPLINE"]);
        let interpolation = [Interpolation::Linear, Interpolation::Step, Interpolation::Cubic]
            [sampler.optional("interpolation", named)?.unwrap_or(0)];
        let (input, output) = (sampler.require("input")?, sampler.require("output")?);
        let times = document.floats(input, Shape::Scalar)?;
        if let Some(key) = (1..times.len()).find(|&key| times[key] <= times[key - 1]) {
            let time = times[key];
            return Err(
                input.error(format!("key {key} at {time} s is not later than the key before it"))
            );
        }
        let accessor = document.accessor(output)?;
        // A cubic has two tangents with each value.
        let values = times.len() * if interpolation == Interpolation::Cubic { 3 } else { 1 };
        let (shape, each) = match wanted {
            Wanted::Transform(Property::Rotation) => (Shape::Vec4, 1),
            Wanted::Transform(_) => (Shape::Vec3, 1),
            Wanted::Scalars(count) => (Shape::Scalar, count),
            Wanted::Anything => (accessor.shape, (accessor.count / values).max(1)),
        };
        let (found, needed, keys) = (accessor.count, values * each, times.len());
        if found != needed {
            return Err(
                output.error(format!("has {found} values, but its {keys} keys need {needed}"))
            );
        }
        let mut sampler = Self {
            interpolation,
            times,
            numbers: document.floats(output, shape)?,
            width: each * shape.width(),
            shape,
            is_flag: accessor.component == Component::U8
                && !accessor.normalized
                && shape == Shape::Scalar
                && interpolation == Interpolation::Step,
            cut_from: None,
            output,
        };
        if sampler.is_flag {
            sampler.numbers.iter_mut().for_each(|flag| *flag = flag.min(1.0));
        }
        if sampler.times[0] < 0.0 {
            sampler.cut_at_zero(matches!(wanted, Wanted::Transform(Property::Rotation)));
        }
        Ok(sampler)
    }

    /// Replaces the keys before time 0 by one at 0, and leaves the curve from there as it was.
    fn cut_at_zero(&mut self, is_rotation: bool) {
        self.cut_from = Some(self.times[0]);
        let last = self.times.partition_point(|&time| time <= 0.0) - 1;
        let (is_cubic, width) = (self.interpolation == Interpolation::Cubic, self.width);
        let stride = if is_cubic { 3 * width } else { width };
        self.times.drain(..last);
        self.numbers.drain(..last * stride);
        let from = f64::from(std::mem::take(&mut self.times[0]));
        let Some(&to) = self.times.get(1) else {
            if is_cubic {
                self.interpolation = Interpolation::Step;
                self.numbers = self.numbers[width..2 * width].to_vec();
            }
            return;
        };
        let span = f64::from(to) - from;
        let (t, (first, second)) = (-from / span, self.numbers.split_at_mut(stride));
        match self.interpolation {
            Interpolation::Linear if is_rotation => {
                let [a, b] = [&*first, &*second].map(|key| unit(Quat::from_slice(key)));
                if let Some((a, b)) = a.zip(b) {
                    a.as_dquat().slerp(b.as_dquat(), t).as_quat().write_to_slice(first);
                }
            }
            Interpolation::Linear => {
                for (a, &b) in first.iter_mut().zip(&*second) {
                    *a = (f64::from(*a) * (1.0 - t) + f64::from(b) * t) as f32;
                }
            }
            Interpolation::Cubic => {
                for at in 0..width {
                    let [a, b] = [first[width + at], second[width + at]].map(f64::from);
                    let [out, into] =
                        [first[2 * width + at], second[at]].map(|it| f64::from(it) * span);
                    let (square, cube) =
                        (3.0 * (b - a) - 2.0 * out - into, 2.0 * (a - b) + out + into);
                    first[width + at] = (a + t * (out + t * (square + t * cube))) as f32;
                    first[2 * width + at] =
                        ((out + t * (2.0 * square + 3.0 * t * cube)) / span) as f32;
                }
            }
            _ => {}
        }
    }

    pub fn track(&self, node: NodeId, property: Property) -> Result<Track> {
        let Self { interpolation, ref times, output, .. } = *self;
        let vectors =
            || Vec::from_iter(self.numbers.as_chunks().0.iter().map(|&it| Vec3::from(it)));
        let track = match property {
            Property::Translation => Track::location(node, interpolation, times, &vectors()),
            Property::Scale => Track::scale(node, interpolation, times, &vectors()),
            Property::Rotation => Track::rotation(node, interpolation, times, &self.rotations()?),
        };
        track.map_err(|error| output.place(error))
    }

    fn rotations(&self) -> Result<Vec<Quat>> {
        let raw =
            self.numbers.as_chunks().0.iter().map(|&it| Quat::from_vec4(Vec4::from_array(it)));
        if self.interpolation == Interpolation::Cubic {
            return Ok(raw.collect());
        }
        let zero = |key| self.output.error(format!("key {key} is zero, which is no rotation"));
        raw.enumerate().map(|(key, rotation)| unit(rotation).ok_or_else(|| zero(key))).collect()
    }

    pub fn curve(&self) -> Result<Curve> {
        let Self { interpolation, width, shape, is_flag, output, .. } = *self;
        let keys =
            jointwise::clip::Curve::new(interpolation, width, &self.times[..], &self.numbers[..]);
        Ok(Curve { keys: keys.map_err(|error| output.place(error))?, shape, is_flag })
    }
}

pub(crate) fn interpolation_name(interpolation: Interpolation) -> &'static str {
    match interpolation {
        Interpolation::Step => "STEP",
        Interpolation::Cubic => "CUBICSPLINE",
        _ => "LINEAR",
    }
}
