//! The value of an animated property at rest: what the file states, or else glTF's default.

use serde_json::Value;

use super::{Document, Hierarchy, List, Target};

/// The defaults of the mutable properties, by how their pointers end. Each fills all components.
const DEFAULTS: [(f32, &str); 8] = [
    (
        1.0,
        "baseColorFactor metallicFactor roughnessFactor scale strength color intensity \
         diffuseFactor specularFactor glossinessFactor specularColorFactor emissiveStrength \
         attenuationColor diffuseTransmissionColorFactor hoverable selectable",
    ),
    (
        0.0,
        "emissiveFactor offset rotation innerConeAngle anisotropyStrength anisotropyRotation \
         clearcoatFactor clearcoatRoughnessFactor diffuseTransmissionFactor dispersion \
         iridescenceFactor sheenColorFactor sheenRoughnessFactor transmissionFactor \
         thicknessFactor weights",
    ),
    (0.5, "alphaCutoff"),
    (std::f32::consts::FRAC_PI_4, "outerConeAngle"),
    (1.5, "ior"),
    (1.3, "iridescenceIor"),
    (100.0, "iridescenceThicknessMinimum"),
    (400.0, "iridescenceThicknessMaximum"),
];

/// The `width` numbers of `target` while nothing animates it, if the file or glTF tells.
pub(crate) fn value_at_rest(
    document: &Document,
    hierarchy: &Hierarchy,
    target: &Target,
    width: usize,
) -> Option<Vec<f32>> {
    let pointer = match *target {
        Target::Weights(node) => return Some(hierarchy.rest_weights(node).to_vec()),
        Target::Visible(node) => return Some(vec![hierarchy.nodes[node].visible.into(); width]),
        Target::Pointer(ref pointer) => pointer,
        Target::Transform(..) | Target::Weight(..) => return None,
    };
    let (owner, path) = match List::of_pointer(pointer) {
        Some((list, index, path)) => (document.item(list, index).ok()?.value, path),
        None => (document.root().value, pointer.as_str()),
    };
    let number =
        |value: &Value| value.as_f64().map(|n| n as f32).or(value.as_bool().map(f32::from));
    let numbers = match owner.pointer(path) {
        Some(Value::Array(items)) => items.iter().map(number).collect(),
        Some(single) => number(single).map(|number| vec![number]),
        None => default(path).map(|number| vec![number; width]),
    };
    numbers.filter(|numbers| numbers.len() == width)
}

fn default(path: &str) -> Option<f32> {
    let key = path.rsplit('/').find(|step| step.parse::<usize>().is_err())?;
    DEFAULTS.iter().find(|(_, keys)| keys.split(' ').any(|known| known == key)).map(|it| it.0)
}
