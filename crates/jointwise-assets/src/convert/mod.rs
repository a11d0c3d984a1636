//! Formats other than glTF. Each is read into a [`GltfBuilder`], so all that follows has one path.

mod bvh;
#[cfg(feature = "fbx")]
mod fbx;
mod images;
mod jwc;
mod obj;
mod origin;
mod pieces;
mod screen;
mod stl;
mod surface;
mod words;

use std::path::Path;

use jointwise::Clip;
pub(crate) use jwc::with_cues;
pub(crate) use screen::screen;

use crate::folder::Folder;
use crate::format::Format;
use crate::gltf::Container;
use crate::{GltfBuilder, Result, decode_text, limits};

/// What a file says of itself that glTF has no place for.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Stated {
    pub frame_rate: Option<f64>,
    /// In metres.
    pub unit: Option<f64>,
    pub is_bvh: bool,
}

/// The glTF that the file `name` is, or becomes; what else it states; and the clips of a packed character.
pub(crate) fn to_gltf(
    name: &Path,
    bytes: Vec<u8>,
    folder: &mut Folder,
) -> Result<(Container, Stated, Option<Vec<Clip>>)> {
    let stem = name.file_stem().unwrap_or_default().to_string_lossy();
    let format = Format::of(name, &bytes, bytes.len() as u64, &mut folder.warnings)?;
    limits::check_room("reading the file", format.growth() * bytes.len() as u64)?;
    let (mut stated, mut packed) = (Stated::default(), None);
    let in_metres = Stated { unit: Some(1.0), ..stated };
    let builder: GltfBuilder = match format {
        Format::Glb => return Ok((Container::binary(bytes)?, in_metres, None)),
        Format::Gltf => return Ok((Container::text(&bytes)?, in_metres, None)),
        Format::Jwc => {
            let (builder, clips) = jwc::read(&bytes)?;
            packed = Some(clips);
            builder
        }
        Format::Bvh => bvh::read(&decode_text(&bytes), &stem, &mut stated, &mut folder.warnings)?,
        Format::Stl => stl::read(&bytes, &stem, &mut folder.warnings)?,
        Format::Obj => obj::read(&decode_text(&bytes), &stem, folder)?,
        #[cfg(feature = "fbx")]
        Format::Fbx => fbx::read(&bytes, &mut stated, folder)?,
        #[cfg(not(feature = "fbx"))]
        Format::Fbx => {
            let message = "FBX needs the feature `fbx` of jointwise-assets";
            return Err(crate::Error::unsupported(message));
        }
    };
    drop(bytes);
    let bytes = builder.to_bytes()?;
    drop(builder);
    Ok((Container { converted: true, ..Container::binary(bytes)? }, stated, packed))
}
