//! How a surface looks.

use std::fmt;
use std::sync::Arc;

use jointwise::glam::Vec4;
use serde_json::Value;

/// The basic look of a surface. The default is opaque, matt and white.
///
/// One from a model also carries its other maps and settings, which a builder writes with it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Material {
    /// The name, which may be empty.
    pub name: String,
    /// Linear RGBA, each from 0 to 1.
    pub base_color: Vec4,
    /// An sRGB image that multiplies the base colour.
    pub texture: Option<Image>,
    /// From 0 for paint or cloth to 1 for metal.
    pub metallic: f32,
    /// From 0 for a mirror to 1 for matt.
    pub roughness: f32,
    /// What the alpha of the colour means.
    pub alpha: Alpha,
    /// Whether the back of a triangle shows too.
    pub double_sided: bool,
    pub(crate) detail: Option<Arc<Detail>>,
}

impl Default for Material {
    fn default() -> Self {
        Self {
            name: String::new(),
            base_color: Vec4::ONE,
            texture: None,
            metallic: 0.0,
            roughness: 0.8,
            alpha: Alpha::Opaque,
            double_sided: false,
            detail: None,
        }
    }
}

/// What the alpha of a material's colour means.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub enum Alpha {
    /// Nothing.
    #[default]
    Opaque,
    /// The surface has a hole wherever alpha is below this.
    Mask(f32),
    /// The surface is as opaque as alpha says.
    Blend,
}

/// An image file, still encoded. Clones share their bytes.
#[derive(Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Image {
    /// `image/png`, `image/jpeg`, or another that a glTF extension allows.
    pub mime_type: &'static str,
    /// The whole file.
    pub bytes: Arc<[u8]>,
}

impl Image {
    /// Takes a PNG, JPEG, WebP, KTX2, AVIF or DDS file, and gives `None` for anything else.
    pub fn new(bytes: &[u8]) -> Option<Self> {
        Some(Self { mime_type: Self::mime_type_of(bytes)?, bytes: bytes.into() })
    }

    pub(crate) fn mime_type_of(bytes: &[u8]) -> Option<&'static str> {
        const MAGIC: [(usize, &[u8], &str); 6] = [
            (0, b"\x89PNG\r\n\x1a\n", "image/png"),
            (0, b"\xff\xd8\xff", "image/jpeg"),
            (8, b"WEBP", "image/webp"),
            (0, b"\xabKTX 20", "image/ktx2"),
            (4, b"ftypavif", "image/avif"),
            (0, b"DDS ", "image/vnd-ms.dds"),
        ];
        let has = |at: usize, magic| bytes.get(at..).is_some_and(|rest| rest.starts_with(magic));
        MAGIC.iter().find(|(at, magic, _)| has(*at, magic)).map(|(.., mime_type)| *mime_type)
    }

    /// The extension that glTF needs for it, unless it is a PNG or a JPEG.
    pub(crate) fn extension(&self) -> Option<&'static str> {
        match self.mime_type {
            "image/webp" => Some("EXT_texture_webp"),
            "image/ktx2" => Some("KHR_texture_basisu"),
            "image/avif" => Some("EXT_texture_avif"),
            "image/vnd-ms.dds" => Some("MSFT_texture_dds"),
            _ => None,
        }
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Image({}, {} bytes)", self.mime_type, self.bytes.len())
    }
}

/// What a material has besides its public fields, which a builder writes back.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Detail {
    /// A glTF material, whose texture indices count `textures`.
    pub json: Value,
    pub textures: Vec<Texture>,
    /// That of [`Material::texture`].
    pub base_sampler: Option<Value>,
    /// Tells an animated material from all others, however alike they are at rest.
    pub identity: Option<usize>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Texture {
    pub image: Image,
    /// As glTF has it.
    pub sampler: Option<Value>,
}
