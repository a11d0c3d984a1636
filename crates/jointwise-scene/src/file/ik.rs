//! `[[ik]]` and `[[limit]]`.

use std::fmt;

use jointwise::glam::Vec3;
use schemars::JsonSchema;
use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::values::{keywords, schema};
use super::{At, Name, Numbers, Vector, Whole};

keywords! {
    /// How goals are reached.
    pub enum SolverKind ("solver") {
        TwoBone = "two_bone",
        Aim = "aim",
        Dls = "dls",
        Fabrik = "fabrik",
        Ccd = "ccd",
        FullBody = "full_body",
        Feet = "feet",
    }
}

/// Turns joints so that a tip reaches a target. Solved in file order, from the clip's pose.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Ik")]
pub struct IkTable<Weight = f32, Target = At<Place>> {
    /// By which the game finds it, to set its goal.
    pub name: Option<Name>,
    /// Default: `full_body` with `goals`, `feet` with `tips`, and else `two_bone`.
    pub solver: Option<At<SolverKind>>,
    /// The first joint that may turn; for `feet`, the pelvis. Default: for `two_bone` the tip's
    /// grandparent, and for `aim` the tip.
    pub root: Option<Name>,
    /// The node whose origin should reach the target.
    pub tip: Option<Name>,
    /// A node, or a point in the world.
    pub target: Option<At<Place>>,
    /// A node or a point: where the bend points; for `aim`, what is up. Default: as the clip has it.
    pub pole: Option<At<Place>>,
    /// From 0 to 1: how much of the solution replaces the clip. Default 1.
    pub weight: Option<At<Weight>>,
    /// When it starts to act. Default 0.
    pub start: Option<At<f64>>,
    /// When it has let go. Default: never.
    pub end: Option<At<f64>>,
    /// Seconds to ease in after `start`, and out before `end`. Default 0.
    pub fade: Option<At<f64>>,
    /// The share of the reach over which a limb eases into full stretch. Default 0.
    pub soft: Option<At<f32>>,
    /// Whether the tip also takes the target node's orientation. Default false.
    pub match_rotation: Option<At<bool>>,
    /// Near enough, in metres and radians. Default: 1e-5 of the chain's length.
    pub tolerance: Option<At<f32>>,
    /// The most steps in one attempt. Default 100.
    pub iterations: Option<At<Whole>>,
    /// Seeded retries from other poses, in each frame that would miss. Default 0.
    pub restarts: Option<At<Whole>>,
    /// Chooses the poses that restarts begin from. Default 0.
    pub seed: Option<At<Whole>>,
    /// Joints that leave the turning to others.
    pub stiffness: Option<At<Vec<StiffnessTable>>>,
    /// `two_bone`: degrees that the bend is turned from the pole, about the line to the target.
    pub twist: Option<At<f32>>,
    /// `two_bone`: the joint that bends, if there are several. Default: the likeliest.
    pub middle: Option<Name>,
    /// `aim`: the axis of the tip that points at the target. Default [0, 0, 1].
    pub axis: Option<At<Vector>>,
    /// `aim`: a direction in the world that the tip is rolled upright to. Default: none.
    pub up: Option<At<Vector>>,
    /// `aim`: the axis of the tip that is up. Default [0, 1, 0], or [0, 0, 1] if that is aimed.
    pub up_axis: Option<At<Vector>>,
    /// `full_body`: what each tip should reach.
    pub goals: Option<At<Vec<At<GoalTable<Target>>>>>,
    /// `full_body`: how readily the root moves, from 0 to 1. Default 0.25.
    pub travel: Option<At<f32>>,
    /// `feet`: the ankles.
    pub tips: Option<At<Vec<Name>>>,
    /// `feet`: nodes with shapes to stand on.
    pub ground: Option<At<Vec<Name>>>,
    /// `feet`: the node at whose origin the clip's floor lies. Default: the model.
    pub floor: Option<Name>,
    /// `feet`: how far a planted foot is held against sliding, as a share of its leg. Default 0.
    pub lock: Option<At<f32>>,
    /// Seconds by which `feet` slow the pelvis at steps, or over which `aim` spreads a jump of its target. Default 0.
    pub easing: Option<At<f32>>,
    /// `feet`: the share of the slope that the body leans by. Default 1 past two legs; on two, wide hips roll.
    pub lean: Option<At<f32>>,
}

/// One goal of `full_body`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Goal")]
pub struct GoalTable<Target> {
    /// The node whose origin should reach the target.
    pub tip: Name,
    /// A node, or a point in the world.
    pub target: Target,
    /// How hard it pulls where goals conflict; at 0 it is ignored. Default 1.
    pub weight: Option<At<f32>>,
    /// Whether the tip also takes the target node's orientation. Default false.
    pub match_rotation: Option<At<bool>>,
}

/// How much one joint leaves to the others.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Stiffness")]
pub struct StiffnessTable {
    /// A joint of the chain.
    pub node: Name,
    /// From 0 to 1, at which it never turns.
    pub value: At<f32>,
}

/// How far a joint may turn from its rest rotation, in its own frame. It binds IK and ragdolls.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Limit")]
pub struct LimitTable {
    /// The joint.
    pub node: Name,
    /// It turns about one axis only.
    pub hinge: Option<At<HingeTable>>,
    /// It twists about an axis, which swings inside a cone.
    pub cone: Option<At<ConeTable>>,
}

/// A range of turns about one axis. It may exclude 0, or pass ±180.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Hinge")]
pub struct HingeTable {
    /// Default [1, 0, 0].
    pub axis: Option<Vector>,
    /// Degrees. Default -180.
    pub min: Option<f32>,
    /// Degrees. Default 180.
    pub max: Option<f32>,
}

/// A cone to swing in, and a range of twist.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Cone")]
pub struct ConeTable {
    /// The middle of the cone. Default [0, 1, 0].
    pub axis: Option<Vector>,
    /// Degrees from the middle to the side. Default 180.
    pub swing: Option<f32>,
    /// The least and greatest degrees about the axis. Default [-180, 180].
    pub twist: Option<Numbers<2>>,
}

/// A node's name, or a point in the world.
#[derive(Debug, Clone)]
pub enum Place {
    Node(String),
    Point(Vec3),
}

schema!(Place, {
    "type": ["string", "array"], "items": {"type": "number"}, "minItems": 3, "maxItems": 3
});

impl<'de> Deserialize<'de> for Place {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct Reader;
        impl<'de> Visitor<'de> for Reader {
            type Value = Place;

            fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str("the name of a node, or a list of 3 numbers")
            }

            fn visit_str<E: Error>(self, name: &str) -> Result<Place, E> {
                Ok(Place::Node(name.to_owned()))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Place, A::Error> {
                Numbers([0.0; 3]).visit_seq(list).map(|point| Place::Point(point.vec3()))
            }
        }
        input.deserialize_any(Reader)
    }
}
