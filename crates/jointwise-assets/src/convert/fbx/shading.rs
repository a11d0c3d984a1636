//! The values of a material, whichever shader it is for.

use std::collections::BTreeMap;

use jointwise::glam::{DVec3, Vec3};
use ufbx::{Material, MaterialMap, ShaderType};

use super::properties::{Moment, read};
use crate::convert::surface::Slot;

/// What the colour and the opacity of a Lambert or Phong material are made of, and its emission.
pub(super) const COLOR: &[&str] =
    &["DiffuseColor", "DiffuseFactor", "TransparentColor", "TransparencyFactor", "Opacity"];
pub(super) const EMISSION: &[&str] = &["EmissiveColor", "EmissiveFactor"];

/// Whether it is a Lambert or a Phong material, as FBX itself defines them.
pub(super) fn is_classic(material: &Material) -> bool {
    matches!(
        material.shader_type,
        ShaderType::Unknown
            | ShaderType::FbxLambert
            | ShaderType::FbxPhong
            | ShaderType::BlenderPhong
    )
}

fn stated(map: &MaterialMap) -> Option<Vec3> {
    let ufbx::Vec4 { x, y, z, .. } = map.value_vec4;
    let value = if map.value_components < 3 { DVec3::splat(x) } else { DVec3::new(x, y, z) };
    Some(value.as_vec3())
        .filter(|value| map.has_value && !map.feature_disabled && value.is_finite())
}

/// What multiplies the colour of `slot`, and so also a map in that colour's place.
pub(super) fn factor(material: &Material, slot: Slot) -> Option<Vec3> {
    let pbr = &material.pbr;
    match slot {
        Slot::Color => stated(&pbr.base_factor).filter(|it| it.x > 0.0),
        Slot::Emission => stated(&pbr.emission_factor).filter(|it| it.x > 0.0),
        Slot::Bump => stated(&material.fbx.bump_factor).filter(|it| it.x != 0.0),
        Slot::Normal if material.shader_type == ShaderType::BlenderPhong => {
            factor(material, Slot::Bump)
        }
        Slot::Sheen => stated(&pbr.sheen_factor),
        _ => None,
    }
}

pub(super) fn values(material: &Material) -> BTreeMap<Slot, Vec3> {
    let (pbr, fbx) = (&material.pbr, &material.fbx);
    let tinted =
        |color, factor| stated(color).map(|color| color * stated(factor).unwrap_or(Vec3::ONE));
    let mean = |color: Vec3| Vec3::splat(color.element_sum() / 3.0);
    let roughness = stated(&pbr.roughness).or(stated(&pbr.glossiness).map(|it| 1.0 - it));
    let mut values = vec![
        (Slot::Color, tinted(&pbr.base_color, &pbr.base_factor)),
        (Slot::Emission, tinted(&pbr.emission_color, &pbr.emission_factor)),
        (Slot::Roughness, roughness),
        (Slot::Metalness, stated(&pbr.metalness)),
    ];
    if is_classic(material) {
        // A half is what programs give a plain dielectric. Blender writes its base colour as the
        // specular one, and a quarter as the factor.
        let specular = match material.shader_type {
            ShaderType::BlenderPhong => stated(&fbx.specular_factor).map(|it| 4.0 * it),
            _ => tinted(&pbr.specular_color, &pbr.specular_factor).map(|it| 2.0 * it),
        };
        values.extend([
            (Slot::Opacity, Some(Vec3::splat(opacity(material, None)))),
            (Slot::Specular, specular),
        ]);
    } else {
        let sheen = tinted(&pbr.sheen_color, &pbr.sheen_factor);
        values.extend([
            (Slot::Opacity, stated(&pbr.opacity).map(mean)),
            (Slot::Specular, tinted(&pbr.specular_color, &pbr.specular_factor)),
            (Slot::Transmission, stated(&pbr.transmission_factor)),
            (Slot::Refraction, stated(&pbr.specular_ior)),
            (Slot::Coat, stated(&pbr.coat_factor)),
            (Slot::CoatRoughness, stated(&pbr.coat_roughness)),
            (Slot::Sheen, sheen),
        ]);
    }
    values.into_iter().filter_map(|(slot, value)| Some((slot, value?))).collect()
}

/// Of a classic material: the property `names[0]`, or white if it `has_map`, times `names[1]`.
pub(super) fn tint(
    material: &Material,
    names: &[&str],
    has_map: bool,
    moment: Moment<'_>,
) -> Option<Vec3> {
    let color = if has_map { DVec3::ONE } else { read(&material.element, names[0], moment)? };
    let factor = read(&material.element, names[1], moment).map_or(1.0, |it| it.x);
    Some((color * factor).as_vec3().max(Vec3::ZERO).min(Vec3::MAX))
}

/// Of a classic material. FBX has a transparent colour, a factor and an opacity, and each exporter
/// fills in others. None means a material that cannot be seen unless all that it states agree.
pub(super) fn opacity(material: &Material, moment: Moment<'_>) -> f32 {
    let element = &material.element;
    let color = read(element, "TransparentColor", moment).map(|it| (it.x + it.y + it.z) / 3.0);
    let factor = read(element, "TransparencyFactor", moment).map(|it| it.x);
    let own = |name: &str| {
        element.props.props.iter().find(|it| it.name == name).map(|it| it.value_vec4.x)
    };
    // Blender writes its base colour as the transparent one.
    let color = color.filter(|_| material.shader_type != ShaderType::BlenderPhong);
    let clear = match (color, factor) {
        (Some(color), factor) if color > 0.0 || own("TransparentColor").is_some() => {
            color * factor.unwrap_or(1.0)
        }
        (_, Some(factor)) if factor < 1.0 || color.is_none() => factor,
        _ => 0.0,
    };
    let stated = own("Opacity").and(read(element, "Opacity", moment)).map(|it| it.x);
    let opacity = match stated {
        // `Opacity` is worked out on export, so it stays as it is while the others are animated.
        _ if moment.is_some() && is_keyed(material) => 1.0 - clear,
        Some(stated) if stated < 1.0 => stated,
        _ if clear < 1.0 => 1.0 - clear,
        _ => 1.0,
    };
    if opacity < 1.0 { opacity.max(0.0) as f32 } else { 1.0 }
}

fn is_keyed(material: &Material) -> bool {
    let is_animated = |it: &ufbx::Prop| {
        it.name.starts_with("Transparen") && it.flags.has_any(ufbx::PropFlags::ANIMATED)
    };
    material.element.props.props.iter().any(is_animated)
}
