//! A material as FBX and OBJ describe it, and the glTF material that it becomes.

use std::collections::BTreeMap;
use std::sync::Arc;

use jointwise::glam::{DVec3, Vec2, Vec3};
use serde_json::{Value, json};

use super::images::{Images, Part, Plane};
use crate::material::{Detail, Texture};
use crate::{Alpha, Error, Image, Material, Result};

const CLAMP_TO_EDGE: u32 = 33071;
const REPEAT: u32 = 10497;

/// An input of the shader.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Slot {
    Color,
    Opacity,
    Roughness,
    Metalness,
    Emission,
    Normal,
    /// Heights.
    Bump,
    Occlusion,
    /// 1 is that of a plain dielectric.
    Specular,
    Transmission,
    Refraction,
    Coat,
    CoatRoughness,
    Sheen,
}

impl Slot {
    /// What it takes of an image, unless the file names a channel.
    pub fn usual_part(self) -> Part {
        if self == Self::Opacity { Part::AlphaOrGray } else { Part::Gray }
    }
}

/// The slots that go into an extension as they are: its name, its factor, its texture, and the
/// value that is the same as none.
const EXTENDED: [(Slot, &str, &str, &str, f32); 6] = [
    (Slot::Specular, "KHR_materials_specular", "specularColorFactor", "specularColorTexture", 1.0),
    (
        Slot::Transmission,
        "KHR_materials_transmission",
        "transmissionFactor",
        "transmissionTexture",
        0.0,
    ),
    (Slot::Refraction, "KHR_materials_ior", "ior", "", 1.5),
    (Slot::Coat, "KHR_materials_clearcoat", "clearcoatFactor", "clearcoatTexture", 0.0),
    (
        Slot::CoatRoughness,
        "KHR_materials_clearcoat",
        "clearcoatRoughnessFactor",
        "clearcoatRoughnessTexture",
        0.0,
    ),
    (Slot::Sheen, "KHR_materials_sheen", "sheenColorFactor", "sheenColorTexture", 0.0),
];

#[derive(Default)]
pub(super) struct Surface {
    pub name: String,
    /// Linear. A single number fills all three. Each multiplies its slot's map, if there is one.
    pub values: BTreeMap<Slot, Vec3>,
    pub maps: BTreeMap<Slot, Map>,
    pub double_sided: bool,
    /// It is animated, and so needs all that could change to be written.
    pub identity: Option<usize>,
    /// An animation lets light through it.
    pub may_fade: bool,
    /// An animation changes how strongly it glows.
    pub may_glow: bool,
}

#[derive(Clone)]
pub(super) struct Map {
    pub plane: Plane,
    pub mapping: Mapping,
}

/// From a mesh's coordinates to an image's, both with v upwards: scaled, turned, then moved.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Mapping {
    pub uv_set: usize,
    pub scale: Vec2,
    /// Radians, counter-clockwise.
    pub angle: f32,
    pub offset: Vec2,
    /// Along u, and along v.
    pub clamped: [bool; 2],
}

impl Default for Mapping {
    fn default() -> Self {
        Self { uv_set: 0, scale: Vec2::ONE, angle: 0.0, offset: Vec2::ZERO, clamped: [false; 2] }
    }
}

/// A colour that is stored for the eye, as one that adds up as light does.
pub(super) fn linear_from_srgb(encoded: DVec3) -> Vec3 {
    let linear = |c: f64| if c < 0.04045 { c / 12.92 } else { ((c + 0.055) / 1.055).powf(2.4) };
    encoded.max(DVec3::ZERO).min(DVec3::ONE).map(linear).as_vec3()
}

impl Surface {
    /// A map that cannot be converted is left out with a warning.
    pub fn into_material(mut self, images: &mut Images, warnings: &mut Vec<Error>) -> Material {
        self.values.retain(|_, value| value.is_finite());
        let mut detail = Detail { json: json!({}), identity: self.identity, ..Detail::default() };
        let mut is_clear = self.may_fade || self.value(Slot::Opacity, 1.0).x < 1.0;
        let outcomes = [
            self.put_color(&mut detail, images).map(|has_alpha| is_clear |= has_alpha),
            self.put_metal(&mut detail, images),
            self.put_normals(&mut detail, images),
            self.put_occlusion(&mut detail, images),
            self.put_extended(&mut detail, images),
        ];
        let subject = format!("a map of the material `{}` is left out", self.name);
        warnings.extend(
            outcomes.into_iter().filter_map(Result::err).map(|error| error.about(&subject)),
        );
        self.put_emission(&mut detail);
        warnings.extend(self.misplaced());
        Material {
            base_color: self.value(Slot::Color, 1.0).extend(self.value(Slot::Opacity, 1.0).x),
            metallic: self.value(Slot::Metalness, 0.0).x,
            roughness: self.value(Slot::Roughness, Material::default().roughness).x,
            alpha: if is_clear { Alpha::Blend } else { Alpha::Opaque },
            double_sided: self.double_sided,
            texture: None,
            detail: Some(Arc::new(detail)),
            name: self.name,
        }
    }

    /// A warning for each map that shares its image in glTF with one that lies otherwise on the mesh.
    fn misplaced(&self) -> impl Iterator<Item = Error> {
        let pairs = [
            ([Slot::Color, Slot::Opacity], "opacity map lies as the colour map"),
            ([Slot::Roughness, Slot::Metalness], "metalness map lies as the roughness map"),
        ];
        pairs.into_iter().filter_map(|([first, second], how)| {
            let differ = self.maps.get(&first)?.mapping != self.maps.get(&second)?.mapping;
            let message = format!(
                "glTF has one image for both, so in the material `{}` the {how}",
                self.name
            );
            differ.then(|| {
                Error::unsupported(message)
                    .with_help("give both maps the same coordinates and scale")
            })
        })
    }

    /// A map with no value beside it counts in full.
    fn value(&self, slot: Slot, default: f32) -> Vec3 {
        let default = if self.maps.contains_key(&slot) { 1.0 } else { default };
        self.values.get(&slot).map_or(Vec3::splat(default), |value| value.max(Vec3::ZERO))
    }

    /// glTF keeps the opacity in the alpha of the colour. Tells whether there is one.
    fn put_color(&self, detail: &mut Detail, images: &mut Images) -> Result<bool> {
        let (color, opacity) = (self.maps.get(&Slot::Color), self.maps.get(&Slot::Opacity));
        let Some(first) = color.or(opacity) else { return Ok(false) };
        let merged = opacity.map(|opacity| match color {
            Some(color)
                if color.plane.image == opacity.plane.image
                    && opacity.plane.part == Part::AlphaOrGray =>
            {
                Ok(images.has_alpha(&color.plane.image)?.then(|| color.plane.image.clone()))
            }
            _ => {
                let channel = |index| {
                    color.map(|it| Plane { part: Part::Channel(index), ..it.plane.clone() })
                };
                images
                    .pack([channel(0), channel(1), channel(2), Some(opacity.plane.clone())])
                    .map(Some)
            }
        });
        let merged = merged.unwrap_or(Ok(None));
        let image =
            merged.as_ref().ok().and_then(Option::as_ref).or(color.map(|it| &it.plane.image));
        if let Some(image) = image {
            detail.json["pbrMetallicRoughness"]["baseColorTexture"] =
                detail.add(image, first.mapping);
        }
        Ok(merged?.is_some())
    }

    /// glTF keeps the roughness in the green of one image, and the metalness in its blue.
    fn put_metal(&self, detail: &mut Detail, images: &mut Images) -> Result<()> {
        let [rough, metal] = [Slot::Roughness, Slot::Metalness].map(|slot| self.maps.get(&slot));
        let Some(first) = rough.or(metal) else { return Ok(()) };
        let [green, blue] = [rough, metal].map(|map| map.map(|map| map.plane.clone()));
        // One image for both is packed already.
        let image = match (&green, &blue) {
            (Some(green), Some(blue)) if green == blue && !green.inverted => green.image.clone(),
            _ => images.pack([None, green, blue, None])?,
        };
        detail.json["pbrMetallicRoughness"]["metallicRoughnessTexture"] =
            detail.add(&image, first.mapping);
        Ok(())
    }

    fn put_normals(&self, detail: &mut Detail, images: &mut Images) -> Result<()> {
        let (slot, map, image) = match (self.maps.get(&Slot::Normal), self.maps.get(&Slot::Bump)) {
            (Some(map), _) => (Slot::Normal, map, map.plane.image.clone()),
            (None, Some(map)) => (Slot::Bump, map, images.normals_of(&map.plane.image)?),
            (None, None) => return Ok(()),
        };
        detail.json["normalTexture"] = detail.add(&image, map.mapping);
        if let Some(strength) = self.values.get(&slot).filter(|strength| strength.x != 1.0) {
            detail.json["normalTexture"]["scale"] = strength.x.into();
        }
        match self.maps.get(&Slot::Bump) {
            Some(bump) if slot == Slot::Normal && bump.plane.image != image => {
                Err(Error::unsupported("glTF has no bump map beside a normal map"))
            }
            _ => Ok(()),
        }
    }

    fn put_occlusion(&self, detail: &mut Detail, images: &mut Images) -> Result<()> {
        if let Some(map) = self.maps.get(&Slot::Occlusion) {
            detail.json["occlusionTexture"] =
                detail.add(&images.in_channel(&map.plane, 0)?, map.mapping);
        }
        Ok(())
    }

    fn put_emission(&self, detail: &mut Detail) {
        let emission = self.value(Slot::Emission, 0.0);
        let strength = emission.max_element().max(1.0);
        if emission != Vec3::ZERO {
            detail.json["emissiveFactor"] = json!((emission / strength).to_array());
        }
        if strength > 1.0 || self.may_glow {
            detail.json["extensions"]["KHR_materials_emissive_strength"]["emissiveStrength"] =
                strength.into();
        }
        if let Some(map) = self.maps.get(&Slot::Emission) {
            detail.json["emissiveTexture"] = detail.add(&map.plane.image, map.mapping);
        }
    }

    fn put_extended(&self, detail: &mut Detail, images: &mut Images) -> Result<()> {
        for (slot, extension, factor, texture, none) in EXTENDED {
            let map = self.maps.get(&slot).filter(|_| !texture.is_empty());
            let value = self.value(slot, none);
            let is_idle = match slot {
                Slot::CoatRoughness => self.value(Slot::Coat, 0.0).x == 0.0,
                Slot::Refraction => value.x < 1.0 || !self.values.contains_key(&slot),
                _ => false,
            };
            if is_idle || map.is_none() && value == Vec3::splat(none) {
                continue;
            }
            detail.json["extensions"][extension][factor] = match slot {
                Slot::Specular => json!(value.to_array()),
                Slot::Sheen => json!(value.min(Vec3::ONE).to_array()),
                Slot::Refraction => value.x.into(),
                _ => value.x.min(1.0).into(),
            };
            if let Some(map) = map {
                let image = match slot {
                    Slot::Specular | Slot::Sheen => map.plane.image.clone(),
                    _ => images.in_channel(&map.plane, usize::from(slot == Slot::CoatRoughness))?,
                };
                detail.json["extensions"][extension][texture] = detail.add(&image, map.mapping);
            }
        }
        Ok(())
    }
}

impl Detail {
    /// Adds a texture, and gives what a material says of it.
    fn add(&mut self, image: &Image, mapping: Mapping) -> Value {
        let Mapping { uv_set, scale, angle, offset, clamped } = mapping;
        let [along_u, along_v] =
            clamped.map(|clamped| if clamped { CLAMP_TO_EDGE } else { REPEAT });
        let sampler = clamped.contains(&true).then(|| json!({"wrapS": along_u, "wrapT": along_v}));
        self.textures.push(Texture { image: image.clone(), sampler });
        let mut used = json!({"index": self.textures.len() - 1});
        if uv_set > 0 {
            used["texCoord"] = uv_set.into();
        }
        // glTF's v runs down from the top left corner, which is (0, 1) here.
        let corner = Vec2::from_angle(angle).rotate(Vec2::Y * scale) + offset;
        if (scale, angle, offset) != (Vec2::ONE, 0.0, Vec2::ZERO)
            && corner.is_finite()
            && scale.is_finite()
        {
            used["extensions"]["KHR_texture_transform"] = json!({"offset": [corner.x, 1.0 - corner.y], "rotation": angle, "scale": scale.to_array()});
        }
        used
    }
}
