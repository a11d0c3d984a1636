//! `[[spring]]`.

use std::fmt;

use jointwise::glam::Vec3;
use jointwise::physics::{Geometry, Pose, Shape};
use jointwise::spring::{Collider, Spring};
use schemars::JsonSchema;
use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::values::schema;
use super::{At, Name, Numbers, Vector};
use crate::problem::{Problem, Result};

/// A node and all under it swing behind their animation, after IK and physics. Only rotations change.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Spring")]
pub struct SpringTable<Weight = TimedWeight> {
    /// The first node that swings. A last node is a tip, and does not turn itself.
    pub root: Name,
    /// How often a bone swings back toward its animated pose, in Hz. Default 2.
    pub frequency: Option<At<f32>>,
    /// The share of critical damping. Default 0.5.
    pub damping: Option<At<f32>>,
    /// The share of the world's gravity. Default 0.
    pub gravity: Option<At<f32>>,
    /// Air resistance in 1/s, which makes it trail at an even speed. Default 0.
    pub drag: Option<At<f32>>,
    /// A steady acceleration along the world's axes, in m/s². Default [0, 0, 0].
    pub wind: Option<At<Vector>>,
    /// How far its joints stay from colliders. It takes their scale. Default 0.
    pub radius: Option<At<f32>>,
    /// Nodes whose spheres and capsules it stays out of.
    #[serde(default)]
    pub colliders: Vec<Name>,
    /// A node whose own motion swings nothing, such as the vehicle that it rides.
    pub center: Option<Name>,
    /// How much of the swing shows, from 0 to 1. Default 1.
    pub weight: Option<At<Weight>>,
}

impl<Weight> SpringTable<Weight> {
    /// Without its colliders. `find` gives the node that a name stands for.
    pub fn describe<Node>(&self, find: impl Fn(&Name) -> Result<Node>) -> Result<Spring<Node>> {
        let mut spring = Spring::new(find(&self.root)?);
        for (key, given, value) in [
            ("frequency", self.frequency, &mut spring.frequency),
            ("damping", self.damping, &mut spring.damping),
            ("drag", self.drag, &mut spring.drag),
            ("radius", self.radius, &mut spring.radius),
        ] {
            *value = given.map_or(Ok(*value), |given| given.not_negative(key))?;
        }
        spring.gravity = self.gravity.map_or(0.0, |gravity| gravity.value);
        spring.wind = self.wind.map_or(Vec3::ZERO, |wind| wind.vec3());
        spring.center = self.center.as_ref().map(find).transpose()?;
        Ok(spring)
    }

    /// The warning for a table that has no bone.
    pub fn has_no_bone(&self) -> Problem {
        (self.root.problem(format!("nothing swings under `{}`", *self.root)))
            .help("a bone ends at a child: add a `[[node]]` with this `parent` and a `location`")
    }
}

/// The spheres and capsules of the `shape` that the node called `name` has, as yet on no node.
pub fn colliders<Node>(name: &Name, shape: Option<&Shape>) -> Result<Vec<Collider<Node>>> {
    let refusal = |why: &str| {
        (name.problem(format!("the collider `{}` {why}", **name)))
            .help("name a `[[node]]` with `shape = { sphere = 0.1 }` or `{ capsule = [0.1, 0.3] }`")
    };
    let shape = shape.ok_or_else(|| refusal("has no shape"))?;
    let round = |shape: &Shape, pose: Pose| {
        let (radius, length) = match shape.geometry() {
            Geometry::Sphere { radius } => (radius, 0.0),
            Geometry::Capsule { radius, length } => (radius, length),
            _ => return Err(refusal("has a shape that is neither a sphere nor a capsule")),
        };
        let ends = [-0.5, 0.5].map(|half| pose.transform_point(Vec3::Y * half * length));
        Ok(Collider::capsule(None, ends, radius))
    };
    match shape.geometry() {
        Geometry::Compound { parts } => {
            parts.iter().map(|(part, pose)| round(part, *pose)).collect()
        }
        _ => Ok(vec![round(shape, Pose::IDENTITY)?]),
    }
}

/// A number, or pairs of a time and a number.
#[derive(Debug, Clone, PartialEq)]
pub struct TimedWeight(Vec<[f32; 2]>);

schema!(TimedWeight, {"anyOf": [
    {"type": "number"},
    {"type": "array", "minItems": 1,
        "items": {"type": "array", "items": {"type": "number"}, "minItems": 2, "maxItems": 2}},
]});

impl TimedWeight {
    /// It goes straight from pair to pair, and holds at both ends.
    pub fn at(&self, time: f32) -> f32 {
        let next = self.0.partition_point(|pair| pair[0] <= time);
        match (next.checked_sub(1).map(|last| self.0[last]), self.0.get(next).copied()) {
            (Some([start, from]), Some([end, to])) => {
                (from + (to - from) * ((time - start) / (end - start))).clamp(0.0, 1.0)
            }
            (one, other) => one.or(other).map_or(1.0, |pair| pair[1]),
        }
    }
}

impl At<TimedWeight> {
    pub fn checked(&self) -> Result<TimedWeight> {
        for &[_, value] in &self.0 {
            At { value, span: self.span }.share("weight")?;
        }
        if self.0.is_empty() || !self.0.is_sorted_by(|a, b| a[0] < b[0]) {
            return Err(self.problem("`weight` needs pairs of a time and a value, in rising time"));
        }
        Ok(self.value.clone())
    }
}

impl<'de> Deserialize<'de> for TimedWeight {
    fn deserialize<D: Deserializer<'de>>(input: D) -> std::result::Result<Self, D::Error> {
        input.deserialize_any(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for TimedWeight {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a number, or a list of `[time, value]` pairs")
    }

    fn visit_f64<E: Error>(self, number: f64) -> std::result::Result<Self, E> {
        Ok(Self(vec![[0.0, number as f32]]))
    }

    fn visit_i64<E: Error>(self, number: i64) -> std::result::Result<Self, E> {
        self.visit_f64(number as f64)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> std::result::Result<Self, A::Error> {
        while let Some(Numbers(pair)) = list.next_element()? {
            self.0.push(pair);
        }
        Ok(self)
    }
}
