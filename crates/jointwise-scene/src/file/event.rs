//! `[[event]]`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::transform::{Scale, Turn};
use super::values::keywords;
use super::{At, Name, Vector};
use crate::problem::Result;

/// Acts on the pose solved at its time. Events at one time run in file order.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Event")]
pub struct EventTable {
    /// Seconds. Default 0.
    pub time: Option<At<f64>>,
    /// What happens.
    pub op: At<Op>,
    /// The node that it happens to.
    pub node: Name,
    /// For `parent`: the new parent.
    pub parent: Option<Name>,
    /// For `parent` and `unparent`: one of Blender's modes, or `keep_world`, the default.
    pub mode: Option<At<Mode>>,
    /// For `set`.
    pub location: Option<At<Vector>>,
    /// For `set`.
    pub rotation: Option<At<Turn>>,
    /// For `set`.
    pub scale: Option<At<Scale>>,
    /// For `impulse`: N·s, along the world's axes.
    pub impulse: Option<At<Vector>>,
    /// For `impulse`: where it strikes, in the world. Default: the centre of mass.
    pub point: Option<At<Vector>>,
    /// For `trigger`: which of the character's triggers to set.
    pub name: Option<Name>,
}

keywords! {
    pub enum Op ("op") {
        Set = "set",
        Parent = "parent",
        Unparent = "unparent",
        ClearInverse = "clear_inverse",
        ApplyInverse = "apply_inverse",
        Impulse = "impulse",
        Trigger = "trigger",
    }
}

keywords! {
    pub enum Mode ("mode") {
        KeepWorld = "keep_world",
        Inverse = "inverse",
        KeepTransform = "keep_transform",
        NoInverse = "no_inverse",
        KeepTransformNoInverse = "keep_transform_no_inverse",
        Clear = "clear",
    }
}

impl EventTable {
    /// Refuses a key that this event's `op` would ignore.
    pub fn check_keys(&self) -> Result<()> {
        let keys: [(_, _, &[Op]); 8] = [
            ("parent", self.parent.as_ref().map(|key| key.span), &[Op::Parent]),
            ("mode", self.mode.map(|key| key.span), &[Op::Parent, Op::Unparent]),
            ("location", self.location.map(|key| key.span), &[Op::Set]),
            ("rotation", self.rotation.map(|key| key.span), &[Op::Set]),
            ("scale", self.scale.map(|key| key.span), &[Op::Set]),
            ("impulse", self.impulse.map(|key| key.span), &[Op::Impulse]),
            ("point", self.point.map(|key| key.span), &[Op::Impulse]),
            ("name", self.name.as_ref().map(|key| key.span), &[Op::Trigger]),
        ];
        let op = self.op.value;
        for (key, span, ops) in keys {
            if let Some(span) = span.filter(|_| !ops.contains(&op)) {
                let problem = span.problem(format!("the op `{op}` takes no `{key}`"));
                return Err(problem.help(format!("`{key}` goes with `op = \"{}\"`", ops[0])));
            }
        }
        Ok(())
    }
}
