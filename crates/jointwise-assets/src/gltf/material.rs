//! The basic look of a glTF's materials.

use std::collections::HashMap;

use jointwise::glam::{Affine2, Vec2, Vec4};

use super::json::At;
use super::{Document, List};
use crate::{Alpha, Image, Material, Result};

/// A material, and how a mesh's coordinates reach its texture.
pub(super) struct Look {
    pub material: Material,
    /// The `n` of `TEXCOORD_n`.
    pub uv_set: usize,
    pub uv_transform: Affine2,
}

/// The images that were copied out already, by their view.
pub(super) type Images = HashMap<usize, Option<Image>>;

impl Look {
    pub fn of(document: &Document, primitive: At<'_>, images: &mut Images) -> Result<Self> {
        let material = Material::default();
        let mut look = Self { material, uv_set: 0, uv_transform: Affine2::IDENTITY };
        if let Some(index) = primitive.get("material") {
            look.read(document, document.follow(List::Materials, index)?.at(), images)?;
        }
        Ok(look)
    }

    fn read(&mut self, document: &Document, at: At<'_>, images: &mut Images) -> Result<()> {
        let metal = at.get("pbrMetallicRoughness");
        let gloss = at.extension("KHR_materials_pbrSpecularGlossiness");
        let member = |of_metal: &str, of_gloss: &str| match gloss {
            Some(gloss) => gloss.get(of_gloss),
            None => metal?.get(of_metal),
        };
        let factor = |key: &str| metal.and_then(|metal| metal.get(key)).map_or(Ok(1.0), At::number);
        let color = member("baseColorFactor", "diffuseFactor").map(At::numbers).transpose()?;
        let cutoff = at.optional("alphaCutoff", At::number)?.unwrap_or(0.5);
        let mode = at.optional("alphaMode", |at| at.one_of(&["OPAQUE", "MASK", "BLEND"]))?;
        self.material = Material {
            name: at.name()?.to_owned(),
            base_color: color.map_or(Vec4::ONE, Vec4::from),
            texture: None,
            metallic: if gloss.is_some() { 0.0 } else { factor("metallicFactor")? },
            roughness: factor("roughnessFactor")?,
            alpha: [Alpha::Opaque, Alpha::Mask(cutoff), Alpha::Blend][mode.unwrap_or(0)],
            double_sided: at.optional("doubleSided", At::flag)?.unwrap_or(false),
        };
        if let Some(used) = member("baseColorTexture", "diffuseTexture") {
            let texture = document.follow(List::Textures, used.require("index")?)?;
            self.material.texture = read_image(document, texture.at(), images)?;
            self.read_mapping(used)?;
        }
        Ok(())
    }

    fn read_mapping(&mut self, used: At<'_>) -> Result<()> {
        self.uv_set = used.optional("texCoord", At::whole)?.unwrap_or(0);
        if let Some(at) = used.extension("KHR_texture_transform") {
            self.uv_set = at.optional("texCoord", At::whole)?.unwrap_or(self.uv_set);
            self.uv_transform = Affine2::from_scale_angle_translation(
                at.optional("scale", At::numbers)?.map_or(Vec2::ONE, Vec2::from),
                // Counter-clockwise, where v runs downwards.
                -at.optional("rotation", At::number)?.unwrap_or(0.0),
                at.optional("offset", At::numbers)?.map_or(Vec2::ZERO, Vec2::from),
            );
        }
        Ok(())
    }
}

fn read_image(document: &Document, texture: At<'_>, images: &mut Images) -> Result<Option<Image>> {
    let extensions = texture.get("extensions").into_iter().flat_map(At::inside);
    let source = [texture].into_iter().chain(extensions).find_map(|owner| owner.get("source"));
    let Some(source) = source else { return Ok(None) };
    let view = document.follow(List::Images, source)?.at().optional("bufferView", At::whole)?;
    let copy = |view: usize| {
        images.entry(view).or_insert_with(|| Image::new(&document.views[view].bytes)).clone()
    };
    Ok(view.and_then(copy))
}
