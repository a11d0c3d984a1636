//! Formats other than glTF. Each is read into a [`GltfBuilder`], so all that follows has one path.

mod bvh;
#[cfg(feature = "fbx")]
mod fbx;
mod images;
mod obj;
mod origin;
mod pieces;
mod screen;
mod stl;
mod surface;
mod words;

use std::path::Path;

pub(crate) use screen::screen;

use crate::folder::Folder;
use crate::format::Format;
use crate::gltf::Container;
use crate::{GltfBuilder, Result, decode_text, limits};

/// The glTF that the file `name` is, or becomes.
pub(crate) fn to_gltf(name: &Path, bytes: Vec<u8>, folder: &mut Folder) -> Result<Container> {
    let stem = name.file_stem().unwrap_or_default().to_string_lossy();
    let format = Format::of(name, &bytes, bytes.len() as u64, &mut folder.warnings)?;
    limits::check_room("reading the file", format.growth() * bytes.len() as u64)?;
    let builder: GltfBuilder = match format {
        Format::Glb => return Container::binary(bytes),
        Format::Gltf => return Container::text(&bytes),
        Format::Bvh => bvh::read(&decode_text(&bytes), &stem, &mut folder.warnings)?,
        Format::Stl => stl::read(&bytes, &stem, &mut folder.warnings)?,
        Format::Obj => obj::read(&decode_text(&bytes), &stem, folder)?,
        #[cfg(feature = "fbx")]
        Format::Fbx => fbx::read(&bytes, folder)?,
        #[cfg(not(feature = "fbx"))]
        Format::Fbx => {
            let message = "FBX needs the feature `fbx` of jointwise-assets";
            return Err(crate::Error::unsupported(message));
        }
    };
    drop(bytes);
    let bytes = builder.to_bytes()?;
    drop(builder);
    Ok(Container { converted: true, ..Container::binary(bytes)? })
}
