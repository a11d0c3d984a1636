//! Writing the materials and textures of generated meshes, each once.

use std::collections::HashMap;

use jointwise::glam::Vec4;
use serde_json::{Value, json};

use super::assembly::{Assembly, Piece, member};
use super::root::list_name;
use crate::gltf::{List, json, references};
use crate::{Alpha, Image, Material};

#[derive(Default)]
pub(super) struct Materials<'a> {
    materials: HashMap<(String, Option<usize>), usize>,
    /// By image and sampler.
    textures: HashMap<(usize, Option<&'a Value>), usize>,
    /// By where their bytes lie, which spares most from being hashed.
    shared_images: HashMap<*const u8, usize>,
    images: HashMap<&'a Image, usize>,
    /// The materials that have each identity.
    pub by_identity: HashMap<usize, Vec<usize>>,
}

impl<'a> Materials<'a> {
    /// For a mesh with so many `uv_sets`, which goes without the maps that need another.
    pub fn add(
        &mut self,
        file: &mut Assembly<'a>,
        material: &'a Material,
        uv_sets: usize,
    ) -> usize {
        let detail = material.detail.as_deref();
        let mut element = detail.map_or(json!({}), |detail| detail.json.clone());
        references::for_each_texture(&mut element, |used| {
            let texture = json::whole(&used["index"]).and_then(|index| detail?.textures.get(index));
            match texture.filter(|_| json::whole(&used["texCoord"]).unwrap_or(0) < uv_sets) {
                Some(texture) => {
                    used["index"] =
                        self.texture(file, &texture.image, texture.sampler.as_ref()).into()
                }
                None => *used = Value::Null,
            }
        });
        remove_nulls(&mut element);
        json::for_each_extensions(&mut element, |all| {
            all.keys().for_each(|name| file.use_extension(name))
        });
        element["name"] = material.name.as_str().into();
        let surface = member(&mut element, "pbrMetallicRoughness");
        *member(surface, "baseColorFactor") =
            json!(material.base_color.clamp(Vec4::ZERO, Vec4::ONE).to_array());
        surface["metallicFactor"] = material.metallic.clamp(0.0, 1.0).into();
        surface["roughnessFactor"] = material.roughness.clamp(0.0, 1.0).into();
        if let Some(image) = &material.texture {
            let sampler = detail.and_then(|detail| detail.base_sampler.as_ref());
            surface["baseColorTexture"] = json!({"index": self.texture(file, image, sampler)});
        }
        match material.alpha {
            Alpha::Opaque => {}
            Alpha::Blend => element["alphaMode"] = "BLEND".into(),
            Alpha::Mask(cutoff) => {
                element["alphaMode"] = "MASK".into();
                element["alphaCutoff"] = cutoff.max(0.0).into();
            }
        }
        if material.double_sided {
            element["doubleSided"] = true.into();
        }
        let identity = detail.and_then(|detail| detail.identity);
        *self.materials.entry((element.to_string(), identity)).or_insert_with_key(|(text, _)| {
            let index = file.push(List::Materials, text);
            if let Some(identity) = identity {
                self.by_identity.entry(identity).or_default().push(index);
            }
            index
        })
    }

    fn texture(
        &mut self,
        file: &mut Assembly<'a>,
        image: &'a Image,
        sampler: Option<&'a Value>,
    ) -> usize {
        let source = *self.shared_images.entry(image.bytes.as_ptr()).or_insert_with(|| {
            *self.images.entry(image).or_insert_with(|| {
                let view = file.add_view(json!({}), Piece::Bytes(&image.bytes));
                file.push(List::Images, json!({"bufferView": view, "mimeType": image.mime_type}))
            })
        });
        *self.textures.entry((source, sampler)).or_insert_with(|| {
            let mut texture = json!({"source": source});
            if let Some(name) = image.extension() {
                file.use_extension(name);
                list_name(&mut file.root, "extensionsRequired", name);
                texture = json!({"extensions": {name: texture}});
            }
            if let Some(sampler) = sampler {
                texture["sampler"] = file.push(List::Samplers, sampler).into();
            }
            file.push(List::Textures, texture)
        })
    }
}

fn remove_nulls(material: &mut Value) {
    let mut pending = vec![material];
    while let Some(value) = pending.pop() {
        if let Value::Object(members) = value {
            members.retain(|_, member| !member.is_null());
            pending.extend(members.iter_mut().filter(|it| it.0 != "extras").map(|it| it.1));
        }
    }
}
