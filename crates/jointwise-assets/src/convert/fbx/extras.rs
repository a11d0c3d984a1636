//! A node's custom properties, as its `extras`.

use serde_json::{Value, json};
use ufbx::{Node, Prop, PropFlags, PropType};

use super::nodes::Plain;
use crate::GltfBuilder;

/// What exporters add for themselves, by how the names begin.
const BOOKKEEPING: [&str; 7] = [
    "currentUVSet",
    "filmboxTypeID",
    "lockInfluenceWeights",
    "liw",
    "MaxHandle",
    "mr displacement",
    "IsNull",
];

pub(super) fn add(builder: &mut GltfBuilder, source: &Node, plain: &Plain) {
    let Some(node) = plain.node else { return };
    let is_custom = |property: &&Prop| {
        property.flags.has_any(PropFlags::USER_DEFINED)
            && !BOOKKEEPING.iter().any(|it| property.name.starts_with(it))
    };
    for property in source.element.props.props.iter().filter(is_custom) {
        if let Some(value) = value(property) {
            builder.set_extra(node, &property.name, value);
        }
    }
}

fn value(property: &Prop) -> Option<Value> {
    let ufbx::Vec4 { x, y, z, w } = property.value_vec4;
    Some(match property.type_ {
        PropType::Boolean => json!(property.value_int != 0),
        PropType::Integer => json!(property.value_int),
        PropType::Number | PropType::Distance => json!(x),
        PropType::Vector
        | PropType::Color
        | PropType::Translation
        | PropType::Rotation
        | PropType::Scaling => json!([x, y, z]),
        PropType::ColorWithAlpha => json!([x, y, z, w]),
        PropType::Blob | PropType::Reference | PropType::Compound => return None,
        _ if !property.value_str.is_empty() => json!(*property.value_str),
        PropType::String | PropType::DateTime => return None,
        _ => json!(x),
    })
}
