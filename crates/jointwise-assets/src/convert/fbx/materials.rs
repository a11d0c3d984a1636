//! Materials with their maps, and what takes animate of them.

use std::collections::HashMap;

use jointwise::glam::{DAffine2, DMat2, DMat3, DVec2, DVec3, EulerRot, Vec3};
use ufbx::{MaterialMap, Scene, ShaderType, Texture, WrapMode};

use super::curves::Take;
use super::properties::{Property, Target, read};
use super::shading::{self, COLOR, EMISSION, is_classic, opacity, tint};
use super::{is_blenders, is_mayas, vertices};
use crate::builder::Attached;
use crate::convert::images::{Images, Plane, for_gltf};
use crate::convert::surface::{Map, Mapping, Slot, Surface};
use crate::folder::Folder;
use crate::{Error, Image, Material, Result};

/// Reads each material and each image once.
pub(super) struct Materials<'a, 'b> {
    scene: &'a Scene,
    takes: &'b [Take<'b>],
    folder: &'b mut Folder,
    images: Images,
    /// By ufbx's `typed_id`.
    textures: HashMap<u32, Option<Image>>,
    /// By ufbx's `typed_id`, and the names of the mesh's sets of coordinates.
    made: HashMap<(u32, Vec<&'a str>), Material>,
    /// Of the materials that takes animate.
    properties: Vec<Property<'a>>,
}

/// The inputs of `material` that can have a map, each with whether the map is the inverse of its slot.
fn inputs<'a>(material: &'a ufbx::Material, scene: &Scene) -> Vec<(Slot, &'a MaterialMap, bool)> {
    let (pbr, fbx) = (&material.pbr, &material.fbx);
    // Of two for one slot, the later counts.
    let mut inputs = vec![
        (Slot::Color, &fbx.diffuse_color, false),
        (Slot::Color, &pbr.base_color, false),
        (Slot::Emission, &fbx.emission_factor, false),
        (Slot::Emission, &pbr.emission_color, false),
        (Slot::Bump, &fbx.bump, false),
        (Slot::Normal, &fbx.normal_map, false),
        (Slot::Metalness, &pbr.metalness, false),
        (Slot::Roughness, &pbr.glossiness, true),
        (Slot::Occlusion, &pbr.ambient_occlusion, false),
    ];
    if is_classic(material) {
        // White is clear in Maya, and opaque elsewhere.
        let is_mayas = is_mayas(scene);
        inputs.extend([
            (Slot::Opacity, &fbx.transparency_factor, is_mayas),
            (Slot::Opacity, &fbx.transparency_color, is_mayas),
            (
                Slot::Roughness,
                &fbx.specular_exponent,
                material.shader_type != ShaderType::BlenderPhong,
            ),
            (Slot::Specular, &fbx.specular_factor, false),
            (Slot::Specular, &fbx.specular_color, false),
        ]);
    } else {
        // 3ds Max has one input for normals and heights.
        let is_either = material.shader_type == ShaderType::E3DsMaxPhysicalMaterial;
        inputs.extend([
            (if is_either { Slot::Bump } else { Slot::Normal }, &pbr.normal_map, false),
            (Slot::Opacity, &pbr.opacity, false),
            (Slot::Roughness, &pbr.roughness, false),
            (Slot::Specular, &pbr.specular_factor, false),
            (Slot::Specular, &pbr.specular_color, false),
            (Slot::Transmission, &pbr.transmission_factor, false),
            (Slot::Coat, &pbr.coat_factor, false),
            (Slot::CoatRoughness, &pbr.coat_roughness, false),
            (Slot::Sheen, &pbr.sheen_color, false),
        ]);
    }
    inputs
}

impl<'a, 'b> Materials<'a, 'b> {
    pub fn new(scene: &'a Scene, takes: &'b [Take<'b>], folder: &'b mut Folder) -> Self {
        let (images, textures, made, properties) = Default::default();
        Self { scene, takes, folder, images, textures, made, properties }
    }

    pub fn into_properties(self) -> Vec<Property<'a>> {
        self.properties
    }

    /// As `mesh` shows it.
    pub fn read(&mut self, material: &'a ufbx::Material, mesh: &'a ufbx::Mesh) -> Material {
        let uv_sets: Vec<&str> = vertices::uv_sets(mesh).map(|set| &*set.name).collect();
        let key = (material.element.typed_id, uv_sets);
        if !self.made.contains_key(&key) {
            let mut surface = Surface {
                name: material.element.name.to_string(),
                values: shading::values(material),
                double_sided: material.features.double_sided.enabled,
                ..Surface::default()
            };
            if !key.1.is_empty() {
                self.add_maps(material, &key.1, &mut surface);
            } else if !material.textures.is_empty() {
                let why = "on a mesh without texture coordinates";
                self.warn(Error::unsupported(format!(
                    "the material `{}` loses its maps {why}",
                    surface.name
                )));
            }
            self.animate(material, &mut surface);
            let made = surface.into_material(&mut self.images, &mut self.folder.warnings);
            self.made.insert(key.clone(), made);
        }
        self.made[&key].clone()
    }

    fn add_maps(&mut self, material: &ufbx::Material, uv_sets: &[&str], surface: &mut Surface) {
        let (inputs, name) = (inputs(material, self.scene), &material.element.name);
        for &(slot, input, inverted) in &inputs {
            let Some(texture) = input.texture.as_deref().filter(|_| input.texture_enabled) else {
                continue;
            };
            if texture.file_textures.len() != 1 {
                let what = if texture.file_textures.is_empty() {
                    "is procedural, and is left out"
                } else {
                    "has layers, of which only the first is kept"
                };
                self.warn(Error::unsupported(format!(
                    "the texture `{}` {what}",
                    texture.element.name
                )));
            }
            let Some(file) = texture.file_textures.first() else { continue };
            let Some(image) = self.image(file) else { continue };
            let part = slot.usual_part();
            if surface.maps.get(&slot).is_some_and(|other| other.plane.image != image) {
                let message = format!(
                    "the material `{name}` has two maps where glTF has one, and keeps `{}`",
                    texture.element.name
                );
                self.warn(Error::unsupported(message));
            }
            surface.maps.insert(
                slot,
                Map {
                    plane: Plane { image, part, inverted },
                    mapping: self.mapping(file, uv_sets),
                },
            );
            // In FBX a map takes the value's place, where in glTF the two multiply.
            surface.values.remove(&slot);
            surface.values.extend(shading::factor(material, slot).map(|factor| (slot, factor)));
        }
        // One file often serves several inputs, as the colour and as the ambient colour.
        let files = |texture: &Texture| {
            Vec::from_iter(texture.file_textures.iter().map(|it| (it.file_index, it.has_file)))
        };
        let known: Vec<_> =
            inputs.iter().filter_map(|it| it.1.texture.as_deref()).flat_map(files).collect();
        let lost = material
            .textures
            .iter()
            .filter(|it| files(&it.texture).iter().any(|file| file.1 && !known.contains(file)));
        let lost: Vec<_> = lost.map(|it| format!("`{}`", it.material_prop)).collect();
        if !lost.is_empty() {
            self.warn(Error::unsupported(format!(
                "the material `{name}` loses the maps that glTF lacks: {}",
                lost.join(", ")
            )));
        }
    }

    /// A material is read again for a mesh with other coordinates.
    fn warn(&mut self, warning: Error) {
        if !self.folder.warnings.iter().rev().take(64).any(|known| *known == warning) {
            self.folder.warnings.push(warning);
        }
    }

    fn mapping(&self, texture: &Texture, uv_sets: &[&str]) -> Mapping {
        let get = |name, default| read(&texture.element, name, None).unwrap_or(default);
        let (scale, turn) = (get("Scaling", DVec3::ONE), get("Rotation", DVec3::ZERO));
        // Blender writes the inverse of its scale and of its rotation, and that in radians.
        let (scale, turn) = if is_blenders(self.scene) {
            (scale.recip(), -turn)
        } else {
            (scale, turn.map(f64::to_radians))
        };
        let about = |pivot, matrix: DMat3| {
            let pivot = get(pivot, DVec3::ZERO).truncate();
            let matrix = DMat2::from_mat3(matrix);
            DAffine2::from_mat2_translation(matrix, pivot - matrix * pivot)
        };
        // Not ufbx's `uv_transform`, which collapses under `UVSwap`.
        let is_swapped = get("UVSwap", DVec3::ZERO).x != 0.0;
        let swap = if is_swapped { DMat2::from_cols(DVec2::Y, DVec2::X) } else { DMat2::IDENTITY };
        let transform = DAffine2::from_mat2(swap)
            * DAffine2::from_translation(get("Translation", DVec3::ZERO).truncate())
            * about(
                "TextureRotationPivot",
                DMat3::from_euler(EulerRot::ZYX, turn.z, turn.y, turn.x),
            )
            * about("TextureScalingPivot", DMat3::from_diagonal(scale));
        let (scale, angle, offset) = transform.as_affine2().to_scale_angle_translation();
        Mapping {
            uv_set: uv_sets.iter().position(|&name| texture.uv_set == name).unwrap_or(0),
            scale,
            angle,
            offset,
            clamped: [texture.wrap_u, texture.wrap_v].map(|wrap| wrap == WrapMode::Clamp),
        }
    }

    /// A texture that cannot be had is left out with a warning: most FBX files name theirs by
    /// paths on the artist's machine.
    fn image(&mut self, texture: &Texture) -> Option<Image> {
        if let Some(known) = self.textures.get(&texture.element.typed_id) {
            return known.clone();
        }
        let subject = format!("the texture `{}` is left out", texture.element.name);
        let image = self.load(texture).map_err(|error| self.warn(error.about(&subject)));
        self.textures.entry(texture.element.typed_id).or_insert(image.ok()).clone()
    }

    fn load(&mut self, texture: &Texture) -> Result<Image> {
        // Of the textures that share an embedded file, only one may hold it.
        let shared =
            self.scene.texture_files.get(texture.file_index as usize).map(|file| &file.content);
        if let Some(content) =
            [&texture.content].into_iter().chain(shared).find(|it| !it.is_empty())
        {
            return for_gltf(content);
        }
        let names = [&*texture.relative_filename, &*texture.absolute_filename, &*texture.filename];
        let written = names.into_iter().find(|name| !name.is_empty());
        self.images.read(written.ok_or_else(|| Error::invalid("it names no file"))?, self.folder)
    }

    /// Has the colour, opacity and emission of a classic material follow their curves. A map takes
    /// the place of a colour or an opacity, but a factor still multiplies it.
    fn animate(&mut self, material: &'a ufbx::Material, surface: &mut Surface) {
        let is_moved = |names: &[&str]| {
            self.takes.iter().any(|take| take.curves(&material.element, names).is_some())
        };
        if !is_classic(material) || !is_moved(COLOR) && !is_moved(EMISSION) {
            return;
        }
        let owner = Attached::Material(*surface.identity.insert(self.made.len()));
        let [has_color, has_opacity, has_emission] = [Slot::Color, Slot::Opacity, Slot::Emission]
            .map(|slot| surface.maps.contains_key(&slot));
        let colors = &COLOR[usize::from(has_color)..if has_opacity { 2 } else { COLOR.len() }];
        surface.may_fade = !has_opacity && is_moved(&COLOR[2..]);
        surface.may_glow = is_moved(EMISSION);
        self.properties.push(Property {
            target: Target::Pointer(owner, "pbrMetallicRoughness/baseColorFactor"),
            inputs: vec![(&material.element, colors)],
            value: Box::new(move |anim, time| {
                let color =
                    tint(material, COLOR, has_color, Some((anim, time))).unwrap_or(Vec3::ONE);
                let alpha = if has_opacity { 1.0 } else { opacity(material, Some((anim, time))) };
                color.min(Vec3::ONE).extend(alpha).to_array().into()
            }),
        });
        // glTF's emission is a colour no brighter than white, times a strength.
        type Share = fn(Vec3, f32) -> Vec<f32>;
        let parts: [(_, Share); 2] = [
            ("emissiveFactor", |glow, strength| (glow / strength).to_array().into()),
            ("extensions/KHR_materials_emissive_strength/emissiveStrength", |_, strength| {
                vec![strength]
            }),
        ];
        for (path, part) in parts.into_iter().filter(|_| surface.may_glow) {
            self.properties.push(Property {
                target: Target::Pointer(owner, path),
                inputs: vec![(&material.element, &EMISSION[usize::from(has_emission)..])],
                value: Box::new(move |anim, time| {
                    let glow = tint(material, EMISSION, has_emission, Some((anim, time)))
                        .unwrap_or_default();
                    part(glow, glow.max_element().max(1.0))
                }),
            });
        }
    }
}
