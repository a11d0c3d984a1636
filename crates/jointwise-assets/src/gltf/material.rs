//! A glTF's materials, each whole and apart from its document.

use std::collections::HashMap;
use std::sync::Arc;

use jointwise::glam::{Affine2, Vec2, Vec4};
use serde_json::{Value, json};

use super::json::{self, At};
use super::{Document, List, extensions, references};
use crate::material::{Detail, Texture};
use crate::{Alpha, Image, Material, Result};

const METAL: &str = "pbrMetallicRoughness";
const TRANSFORM: &str = "KHR_texture_transform";
const GLOSS: &str = "KHR_materials_pbrSpecularGlossiness";

#[derive(Clone, Default)]
pub(super) struct Look {
    pub material: Material,
    /// The set of coordinates that the base colour uses, and their transform, unless that is just
    /// the first set. A mesh's own sets then all follow the mapped one.
    pub base_mapping: Option<(usize, Affine2)>,
}

/// Reads each material once, and copies each image out once.
#[derive(Default)]
pub(super) struct Looks {
    looks: HashMap<usize, Look>,
    /// By view.
    images: HashMap<usize, Option<Image>>,
}

impl Looks {
    pub fn of(&mut self, document: &Document, primitive: At<'_>) -> Result<Look> {
        let Some(at) = primitive.get("material") else { return Ok(Look::default()) };
        let index = document.index(List::Materials, at)?;
        if !self.looks.contains_key(&index) {
            let look = self.read(document, document.item(List::Materials, index)?.at())?;
            self.looks.insert(index, look);
        }
        Ok(self.looks[&index].clone())
    }

    fn read(&mut self, document: &Document, at: At<'_>) -> Result<Look> {
        let (metal, gloss) = (at.get(METAL), at.extension(GLOSS));
        let member = |of_metal: &str, of_gloss: &str| match gloss {
            Some(gloss) => gloss.get(of_gloss),
            None => metal?.get(of_metal),
        };
        let factor = |key: &str| metal.and_then(|metal| metal.get(key)).map_or(Ok(1.0), At::number);
        let color = member("baseColorFactor", "diffuseFactor").map(At::numbers).transpose()?;
        let cutoff = at.optional("alphaCutoff", At::number)?.unwrap_or(0.5);
        let mode = at.optional("alphaMode", |at| at.one_of(&["OPAQUE", "MASK", "BLEND"]))?;
        let (mut base, mut base_mapping) = (None, None);
        if let Some(used) = member("baseColorTexture", "diffuseTexture") {
            base =
                self.texture(document, document.index(List::Textures, used.require("index")?)?)?;
            base_mapping = Some(mapping(used)?).filter(|&it| it != (0, Affine2::IDENTITY));
        }
        let mut detail = self.detail(document, at.value.clone(), base_mapping.is_some())?;
        detail.base_sampler = base.as_ref().and_then(|base| base.sampler.clone());
        let material = Material {
            name: at.name()?.to_owned(),
            base_color: color.map_or(Vec4::ONE, Vec4::from),
            texture: base.map(|base| base.image),
            metallic: if gloss.is_some() { 0.0 } else { factor("metallicFactor")? },
            roughness: factor("roughnessFactor")?,
            alpha: [Alpha::Opaque, Alpha::Mask(cutoff), Alpha::Blend][mode.unwrap_or(0)],
            double_sided: at.optional("doubleSided", At::flag)?.unwrap_or(false),
            detail: (detail.json != json!({}) || detail.base_sampler.is_some())
                .then(|| Arc::new(detail)),
        };
        Ok(Look { material, base_mapping })
    }

    /// What `material` has besides the fields of a [`Material`]. Its sets of coordinates may be
    /// `shifted` by one.
    fn detail(
        &mut self,
        document: &Document,
        mut material: Value,
        shifted: bool,
    ) -> Result<Detail> {
        json::remove(&mut material, &["name", "alphaMode", "alphaCutoff", "doubleSided"]);
        if let Some(metal) = material.get_mut(METAL) {
            json::remove(
                metal,
                &["baseColorTexture", "baseColorFactor", "metallicFactor", "roughnessFactor"],
            );
            if *metal == json!({}) {
                json::remove(&mut material, &[METAL]);
            }
        }
        json::for_each_extensions(&mut material, |extensions| {
            let points_elsewhere = |name: &str| ["MSFT_lod", "KHR_xmp_json_ld"].contains(&name);
            extensions.retain(|name, _| extensions::is_understood(name) && !points_elsewhere(name));
        });
        let (mut textures, mut outcome) = (Vec::new(), Ok(()));
        references::for_each_texture(&mut material, |used| {
            match self.texture(document, json::whole(&used["index"]).unwrap_or(0)) {
                Ok(Some(texture)) => {
                    used["index"] = textures.len().into();
                    textures.push(texture);
                    shift_set(used, usize::from(shifted));
                }
                Ok(None) => used["index"] = Value::Null,
                Err(error) => outcome = Err(error),
            }
        });
        outcome.map(|()| Detail { json: material, textures, ..Detail::default() })
    }

    fn texture(&mut self, document: &Document, index: usize) -> Result<Option<Texture>> {
        let item = document.item(List::Textures, index)?;
        let extensions = item.at().get("extensions").into_iter().flat_map(At::inside);
        let source =
            [item.at()].into_iter().chain(extensions).find_map(|owner| owner.get("source"));
        let Some(source) = source else { return Ok(None) };
        let view = document.follow(List::Images, source)?.at().optional("bufferView", At::whole)?;
        let copy = |view: usize| {
            self.images
                .entry(view)
                .or_insert_with(|| Image::new(&document.views[view].bytes))
                .clone()
        };
        let sampler =
            item.at().optional("sampler", |at| Ok(document.follow(List::Samplers, at)?.value))?;
        Ok(view.and_then(copy).map(|image| Texture { image, sampler }))
    }
}

/// The set of coordinates that a texture uses, and their transform.
fn mapping(used: At<'_>) -> Result<(usize, Affine2)> {
    let set = used.optional("texCoord", At::whole)?.unwrap_or(0);
    let Some(at) = used.extension(TRANSFORM) else { return Ok((set, Affine2::IDENTITY)) };
    let transform = Affine2::from_scale_angle_translation(
        at.optional("scale", At::numbers)?.map_or(Vec2::ONE, Vec2::from),
        // Counter-clockwise, where v runs downwards.
        -at.optional("rotation", At::number)?.unwrap_or(0.0),
        at.optional("offset", At::numbers)?.map_or(Vec2::ZERO, Vec2::from),
    );
    Ok((at.optional("texCoord", At::whole)?.unwrap_or(set), transform))
}

/// Has a texture name its set of coordinates in one place, `by` further on.
fn shift_set(used: &mut Value, by: usize) {
    let transform =
        used.pointer_mut(&format!("/extensions/{TRANSFORM}")).and_then(Value::as_object_mut);
    let set =
        transform.and_then(|it| it.shift_remove("texCoord")).unwrap_or(used["texCoord"].clone());
    used["texCoord"] = (json::whole(&set).unwrap_or(0) + by).into();
}
