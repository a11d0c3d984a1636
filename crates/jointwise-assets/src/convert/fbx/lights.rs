//! Lights, as `KHR_lights_punctual` has them. FBX's shine along -y and glTF's along -z.

use std::f64::consts::FRAC_PI_2;

use jointwise::glam::{DVec3, Vec3};
use serde_json::json;
use ufbx::{Light, LightType, Node, Scene};

use super::cameras::{add_facing, positive};
use super::nodes::Plain;
use super::properties::{Moment, Property, Target, read};
use crate::GltfBuilder;

/// A path in a glTF light, the FBX properties that it follows, and how.
type Setting = (&'static str, &'static [&'static str], fn(&Light, Moment<'_>) -> Vec<f32>);

const SHINE: &[&str] = &["Color", "Intensity"];
const CONE: &[&str] = &["InnerAngle", "HotSpot", "OuterAngle", "ConeAngle", "Cone angle"];

/// A light that is no spot has only the first two.
const SETTINGS: [Setting; 4] = [
    ("color", SHINE, |light, moment| shine(light, moment).0.to_array().into()),
    ("intensity", SHINE, |light, moment| vec![shine(light, moment).1]),
    ("spot/innerConeAngle", CONE, |light, moment| vec![cone(light, moment)[0]]),
    ("spot/outerConeAngle", CONE, |light, moment| vec![cone(light, moment)[1]]),
];

pub(super) fn add<'a>(
    builder: &mut GltfBuilder,
    scene: &Scene,
    source: &'a Node,
    plain: &Plain,
) -> Vec<Property<'a>> {
    let Some((light, parent)) = source.light.as_deref().zip(plain.holder) else {
        return Vec::new();
    };
    let name = &*source.element.name;
    let node =
        add_facing(builder, scene, format!("{name} (light)"), parent, [DVec3::NEG_Y, DVec3::NEG_Z]);
    let ((color, intensity), [inner, outer]) = (shine(light, None), cone(light, None));
    let mut element =
        json!({"name": name, "type": "point", "color": color.to_array(), "intensity": intensity});
    match light.type_ {
        LightType::Directional => element["type"] = "directional".into(),
        LightType::Spot => {
            element["type"] = "spot".into();
            element["spot"] = json!({"innerConeAngle": inner, "outerConeAngle": outer});
        }
        _ => {}
    }
    let number = |name| read(&light.element, name, None).map_or(0.0, |it| it.x);
    let range = positive(number("FarAttenuationEnd") * scene.metadata.root_scale);
    let ends = number("EnableFarAttenuation") != 0.0 && light.type_ != LightType::Directional;
    if let Some(range) = range.filter(|_| ends) {
        element["range"] = range.into();
    }
    let owner = builder.set_light(node, element);
    let property = |(path, names, value): Setting| Property {
        target: Target::Pointer(owner, path),
        inputs: vec![(&light.element, names)],
        value: Box::new(move |anim, time| value(light, Some((anim, time)))),
    };
    SETTINGS
        .into_iter()
        .take(if light.type_ == LightType::Spot { 4 } else { 2 })
        .map(property)
        .collect()
}

/// The colour, no brighter than white, and the intensity. FBX states no unit, and 100 for 1.
fn shine(light: &Light, moment: Moment<'_>) -> (Vec3, f32) {
    let color = read(&light.element, "Color", moment).unwrap_or(DVec3::ONE);
    let color = color.map(|part| if part.is_finite() { part.max(0.0) } else { 1.0 });
    let intensity = read(&light.element, "Intensity", moment).map_or(1.0, |it| it.x / 100.0);
    let brightest = color.max_element().max(1.0);
    let intensity =
        if light.cast_light && intensity > 0.0 { (intensity * brightest).min(1e30) } else { 0.0 };
    ((color / brightest).as_vec3(), intensity as f32)
}

/// The inner and outer angles from the axis, in radians. FBX's are across the cone, in degrees.
fn cone(light: &Light, moment: Moment<'_>) -> [f32; 2] {
    let half = |names: &[&str]| {
        let stated = names.iter().filter_map(|name| read(&light.element, name, moment));
        stated.map(|it| it.x.to_radians() / 2.0).find(|&angle| angle > 0.0)
    };
    // As an f32, a right angle rounds up to more than glTF allows.
    let outer = half(&CONE[2..]).unwrap_or(FRAC_PI_2 / 2.0).clamp(1e-3, FRAC_PI_2 - 1e-6);
    [half(&CONE[..2]).unwrap_or(0.0).min(0.999 * outer) as f32, outer as f32]
}
