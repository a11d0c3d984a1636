//! Base colours and their textures.

use std::collections::HashMap;

use jointwise::glam::{DVec4, Vec4};

use crate::convert::textures::{Textures, plain_image};
use crate::input::Folder;
use crate::{Alpha, Image, Material, Result};

/// Reads materials, and each of their images once.
pub(super) struct Materials<'a> {
    folder: &'a mut Folder,
    /// By ufbx's `typed_id`.
    textures: HashMap<u32, Option<Image>>,
    files: Textures,
}

impl<'a> Materials<'a> {
    pub fn new(folder: &'a mut Folder) -> Self {
        Self { folder, textures: HashMap::new(), files: Textures::default() }
    }

    /// `has_uvs` tells whether the mesh could show a texture.
    pub fn read(&mut self, material: &ufbx::Material, has_uvs: bool) -> Material {
        let pbr = &material.pbr;
        let stated = |map: &ufbx::MaterialMap| {
            let ufbx::Vec4 { x, y, z, w } = map.value_vec4;
            Some(DVec4::new(x, y, z, w).as_vec4())
                .filter(|value| map.has_value && value.is_finite())
        };
        let factor = |map, default: f32| stated(map).map_or(default, |value| value.x);
        let texture =
            base_texture(material).filter(|_| has_uvs).and_then(|texture| self.image(texture));
        // In FBX a texture takes the colour's place, where in glTF the two multiply.
        let color = stated(&pbr.base_color).filter(|_| texture.is_none());
        let color = color.map_or(Vec4::ONE, |color| color * factor(&pbr.base_factor, 1.0));
        let opacity = factor(&pbr.opacity, 1.0);
        Material {
            name: material.element.name.to_string(),
            base_color: color.with_w(opacity),
            texture,
            metallic: factor(&pbr.metalness, 0.0),
            roughness: factor(&pbr.roughness, 0.8),
            alpha: if opacity < 1.0 { Alpha::Blend } else { Alpha::Opaque },
            double_sided: material.features.double_sided.enabled,
        }
    }

    /// A texture that cannot be had is left out with a warning: most FBX files name theirs by
    /// paths on the artist's machine.
    fn image(&mut self, texture: &ufbx::Texture) -> Option<Image> {
        if let Some(known) = self.textures.get(&texture.element.typed_id) {
            return known.clone();
        }
        let image = self.load(texture).map_err(|error| {
            let subject = format!("the texture `{}` is left out", texture.element.name);
            self.folder.warnings.push(error.about(&subject));
        });
        self.textures.entry(texture.element.typed_id).or_insert(image.ok()).clone()
    }

    fn load(&mut self, texture: &ufbx::Texture) -> Result<Image> {
        if !texture.content.is_empty() {
            return plain_image(&texture.content);
        }
        let names = [&*texture.relative_filename, &*texture.absolute_filename, &*texture.filename];
        let written = names.into_iter().find(|name| !name.is_empty()).unwrap_or_default();
        self.files.read(written, self.folder)
    }
}

/// The file that the base colour comes from; of a layered texture, the first.
pub(super) fn base_texture(material: &ufbx::Material) -> Option<&ufbx::Texture> {
    let texture =
        material.pbr.base_color.texture.as_ref().or(material.fbx.diffuse_color.texture.as_ref())?;
    texture.file_textures.first().map(|file| &**file)
}
