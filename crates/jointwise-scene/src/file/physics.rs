//! `[[body]]` and `[[ragdoll]]`.

use std::fmt;

use jointwise::glam::{Mat3, Vec3};
use schemars::JsonSchema;
use serde::de::{Error, IntoDeserializer, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::node::ShapeTable;
use super::values::{keyword, keywords, schema};
use super::{At, Name, Numbers, Vector};

/// Physics moves this node from `time` on. Without a shape it touches nothing.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Body")]
pub struct BodyTable {
    pub node: Name,
    /// Default dynamic. A kinematic body follows its animation and pushes.
    pub kind: Option<BodyKind>,
    /// Seconds. Until then it is kinematic; it leaves with the velocity that it had. Default 0.
    pub time: Option<At<f64>>,
    /// What it is weighed and collides as, unseen. Default: the node's shape, or a model's meshes.
    pub shape: Option<At<ShapeTable>>,
    /// Several shapes as one, in place of `shape`. With none it touches nothing.
    pub shapes: Option<At<Vec<At<ShapeTable>>>>,
    /// True: it reports the bodies that enter and leave it, and pushes none.
    pub sensor: Option<At<bool>>,
    /// The names of the groups that it is in. Default ["default"].
    pub groups: Option<Vec<Name>>,
    /// The groups that it collides with. Each of two bodies must name one of the other's. Default: all.
    pub collides_with: Option<Vec<Name>>,
    /// Bodies and ragdolls that it passes through.
    #[serde(default)]
    pub ignore: Vec<Name>,
    /// Kilograms, whatever the node's scale.
    pub mass: Option<At<f32>>,
    /// In kg/m³, with the node's shape, in place of `mass`. Default 1000.
    pub density: Option<At<f32>>,
    /// About the centre of mass, in the node's axes (kg·m²). Default "full".
    pub inertia: Option<At<Inertia>>,
    /// The centre of mass, in the node's space. Default: that of the shape.
    pub center: Option<Vector>,
    /// True: it is weighed, and collides, as its convex hull.
    pub hull: Option<bool>,
    /// Of the centre of mass, in m/s along the world's axes. It replaces the animation's.
    pub velocity: Option<At<Vector>>,
    /// Degrees a second about the world's axes. It replaces the animation's.
    pub angular_velocity: Option<At<Vector>>,
    /// Default 0.5. Two bodies use their mean.
    pub friction: Option<At<f32>>,
    /// From 0, the default, to 1. Two bodies use their mean.
    pub restitution: Option<At<f32>>,
    /// A coefficient, which opposes its rolling on a round shape. Default 0.
    pub rolling_resistance: Option<At<f32>>,
    /// In 1/s. Default 0.
    pub linear_damping: Option<At<f32>>,
    /// In 1/s. Default 0.
    pub angular_damping: Option<At<f32>>,
}

keywords! {
    pub enum BodyKind ("kind of body") {
        Dynamic = "dynamic",
        Fixed = "fixed",
        Kinematic = "kinematic",
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Inertia {
    Full,
    Diagonal,
    Given(Mat3),
}

schema!(Inertia, {"anyOf": [
    {"type": "string", "enum": ["full", "diagonal"]},
    {"type": "array", "minItems": 3, "maxItems": 3, "items": {
        "type": ["number", "array"], "items": {"type": "number"}, "minItems": 3, "maxItems": 3
    }}
]});

const INERTIA_FORMS: &str = "\"full\", \"diagonal\", three moments, or three rows of three numbers";

impl<'de> Deserialize<'de> for Inertia {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(Self::Full)
    }
}

impl<'de> Visitor<'de> for Inertia {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(INERTIA_FORMS)
    }

    fn visit_str<E: Error>(self, word: &str) -> Result<Self, E> {
        let words = [("full", Self::Full), ("diagonal", Self::Diagonal)];
        keyword(word.into_deserializer(), "form of inertia", &words)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self, A::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "expected a moment, or a row of three numbers")]
        enum Entry {
            Moment(f32),
            Row(Vector),
        }
        let entries = std::iter::from_fn(|| list.next_element().transpose());
        match entries.collect::<Result<Vec<Entry>, _>>()?[..] {
            [Entry::Moment(x), Entry::Moment(y), Entry::Moment(z)] => {
                Ok(Self::Given(Mat3::from_diagonal(Vec3::new(x, y, z))))
            }
            [Entry::Row(x), Entry::Row(y), Entry::Row(z)] => {
                Ok(Self::Given(Mat3::from_cols_array_2d(&[x.0, y.0, z.0]).transpose()))
            }
            _ => Err(Error::custom(format!("`inertia` is {INERTIA_FORMS}"))),
        }
    }
}

/// Bodies and joints fitted to a model's skeleton and skin.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Ragdoll")]
pub struct RagdollTable {
    pub model: Name,
    /// When it takes over from the animation, in seconds. Default 0.
    pub time: Option<At<f64>>,
    /// Kilograms in all. Default: its shapes, filled at 750 kg/m³.
    pub mass: Option<At<f32>>,
    /// From 0, limp and the default, to 1, which follows the clip by its muscles.
    pub strength: Option<At<f32>>,
    /// True: the hips stay on their animated path, so that it does not fall.
    pub pinned: Option<bool>,
    /// When it starts to blend back to the animation. Default: never.
    pub end: Option<At<f64>>,
    /// How many seconds that blend takes. Default 0.
    pub fade: Option<At<f64>>,
    /// Of its surface. Default 0.7.
    pub friction: Option<At<f32>>,
    /// The share of its load that each joint holds by friction. Default 0.05.
    pub joint_friction: Option<At<f32>>,
    /// As for a body.
    pub groups: Option<Vec<Name>>,
    /// As for a body.
    pub collides_with: Option<Vec<Name>>,
    /// Overrides for single bones.
    #[serde(default)]
    pub bones: Vec<BoneTable>,
}

/// Overrides the fit for one bone. Its limit is a `[[limit]]`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Bone")]
pub struct BoneTable {
    pub node: Name,
    /// True gives it a body however small it is; false merges it into the bone above.
    pub body: Option<bool>,
    /// Kilograms. The other bones share the rest of the ragdoll's mass.
    pub mass: Option<At<f32>>,
    /// The radius, and the length without the caps, of a capsule in place of the fitted shape.
    pub capsule: Option<At<Numbers<2>>>,
}
