//! Decoded triangle meshes.

use std::fmt;
use std::sync::Arc;

use jointwise::NodeId;
use jointwise::glam::{Vec2, Vec3, Vec4};

/// Triangles of one material. Each list of vertex data is empty, or as long as `positions`.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Mesh {
    /// The name, which may be empty.
    pub name: String,
    /// In the frame of the mesh's node or, for a skinned mesh, of its inverse bind matrices.
    pub positions: Vec<Vec3>,
    /// Unit vectors. Without them the triangles are shaded flat.
    pub normals: Vec<Vec3>,
    /// Where each vertex lies in the material's texture, with (0, 0) at its top left.
    pub uvs: Vec<Vec2>,
    /// Linear RGBA, which multiplies the base colour.
    pub colors: Vec<Vec4>,
    /// The four strongest influences on each vertex, as places in the skin's list of joints.
    pub joints: Vec<[u16; 4]>,
    /// The weights of those influences, which add up to 1.
    pub weights: Vec<[f32; 4]>,
    /// Counter-clockwise, seen from outside.
    pub triangles: Vec<[u32; 3]>,
    /// Shapes that [weights](crate::Model::morph_weights) mix in, before skinning.
    pub morph_targets: Vec<MorphTarget>,
    /// How the surface looks.
    pub material: Material,
}

impl Mesh {
    /// A white mesh with no other vertex data.
    pub fn new(positions: Vec<Vec3>, triangles: Vec<[u32; 3]>) -> Self {
        Self { positions, triangles, ..Self::default() }
    }
}

/// Offsets from a mesh's vertices. Each list is empty, or has one entry a vertex.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct MorphTarget {
    /// The name, which may be empty.
    pub name: String,
    /// Its weight where no clip or node gives another.
    pub weight: f32,
    /// Added to the positions, at a weight of 1.
    pub positions: Vec<Vec3>,
    /// Added to the normals, at a weight of 1.
    pub normals: Vec<Vec3>,
}

/// The basic look of a surface. The default is opaque, matt and white.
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

    /// Whether glTF takes it with no extension.
    pub(crate) fn is_plain(&self) -> bool {
        matches!(self.mime_type, "image/png" | "image/jpeg")
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Image({}, {} bytes)", self.mime_type, self.bytes.len())
    }
}

/// A mesh where a model shows it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct MeshInstance {
    /// The node that holds the mesh. Its world matrix places the mesh, unless a skin does.
    pub node: NodeId,
    /// The place of its skin in [`Model::skins`](crate::Model::skins).
    pub skin: Option<usize>,
    /// Shared by all nodes that show the same mesh.
    pub mesh: Arc<Mesh>,
}

/// The four strongest of `influences`, each joint once, with weights that add up to 1. A vertex
/// with none follows joint 0.
pub(crate) fn strongest_four(influences: &mut [(u16, f32)]) -> ([u16; 4], [f32; 4]) {
    influences.sort_by_key(|(joint, _)| *joint);
    let (mut joints, mut weights) = ([0; 4], [0.0f32; 4]);
    for same in influences.chunk_by(|a, b| a.0 == b.0) {
        let weight = same.iter().map(|(_, weight)| weight.max(0.0)).sum::<f32>().min(1e30);
        if let Some(place) = weights.iter().position(|&kept| weight > kept) {
            joints[place..].rotate_right(1);
            weights[place..].rotate_right(1);
            (joints[place], weights[place]) = (same[0].0, weight);
        }
    }
    let sum: f32 = weights.iter().sum();
    (joints, if sum > 0.0 { weights.map(|weight| weight / sum) } else { [1.0, 0.0, 0.0, 0.0] })
}
