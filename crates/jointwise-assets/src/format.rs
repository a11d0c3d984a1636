//! Telling formats apart, by a file's name and by its first bytes.

use std::path::Path;

use jointwise::crowd::Packed;

use crate::{Error, Result, input, text};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Glb,
    Gltf,
    Fbx,
    Bvh,
    Obj,
    Stl,
    Jwc,
}

/// The bytes of a binary STL before its facets, and of each facet.
pub(crate) const STL_HEADER: u64 = 84;
pub(crate) const STL_FACET: u64 = 50;

/// Files that are often given by mistake.
const FOREIGN: [(&[u8], &str); 9] = [
    (b"PK\x03\x04", "a ZIP archive: unpack it first"),
    (b"\x1f\x8b", "compressed with gzip: unpack it first"),
    (
        b"\x28\xb5\x2f\xfd",
        "compressed with Zstandard, as a Blender file is: export a model from it",
    ),
    (b"7z\xbc\xaf", "a 7-Zip archive: unpack it first"),
    (b"Rar!\x1a", "a RAR archive: unpack it first"),
    (b"BLENDER-", "a Blender file: export a model from it"),
    (b"PXR-USDC", "a USD file: export a model from it"),
    (b"\x89PNG", "a PNG image"),
    (b"\xff\xd8\xff", "a JPEG image"),
];

impl Format {
    const ALL: [Self; 7] =
        [Self::Glb, Self::Gltf, Self::Fbx, Self::Bvh, Self::Obj, Self::Stl, Self::Jwc];

    /// The format of a file of `size` that begins with `bytes`. The content decides where the name
    /// says nothing.
    pub fn of(name: &Path, bytes: &[u8], size: u64, warnings: &mut Vec<Error>) -> Result<Self> {
        input::refuse_lfs_pointer(bytes)?;
        if bytes.is_empty() {
            return Err(Error::invalid("the file is empty"));
        }
        let extension = name.extension().unwrap_or_default();
        let named = Self::ALL.into_iter().find(|f| extension.eq_ignore_ascii_case(f.extension()));
        match (named, Self::of_content(bytes, size)?) {
            (Some(named), Some(found)) if named != found => {
                let (found_as, named_as) = (found.extension(), named.extension());
                let message = format!(
                    "the extension `.{named_as}` does not match the content, which is {}",
                    found.name()
                );
                let error =
                    Error::invalid(message).with_help(format!("rename it to `.{found_as}`"));
                if ![named, found].iter().all(|format| matches!(format, Self::Glb | Self::Gltf)) {
                    return Err(error);
                }
                warnings.push(error.in_file(name));
                Ok(found)
            }
            (Some(format), _) | (None, Some(format)) => Ok(format),
            (None, None) => Err(Error::invalid("this is not a model in a known format")
                .with_help("a model is a .glb, .gltf, .fbx, .bvh, .obj, .stl or .jwc file")),
        }
    }

    fn of_content(bytes: &[u8], size: u64) -> Result<Option<Self>> {
        // The header of a binary STL is free text, which can look like anything else.
        if claimed_stl_size(bytes) == Some(size) {
            return Ok(Some(Self::Stl));
        }
        if let Some((_, what)) = FOREIGN.iter().find(|(magic, _)| bytes.starts_with(magic)) {
            return Err(Error::invalid(format!("this is not a model, but {what}")));
        }
        let opening = text::opening(bytes).to_ascii_lowercase();
        let starts = |word: &str| opening.starts_with(word);
        if starts("<!doctype html") || starts("<html") {
            return Err(Error::invalid("this is a web page (HTML), not a model")
                .with_help("download the raw file, not the page that shows it"));
        }
        let has_line = |start: &str| opening.lines().any(|line| line.starts_with(start));
        Ok(match () {
            () if bytes.starts_with(b"glTF") => Some(Self::Glb),
            () if bytes.starts_with(&Packed::MAGIC) => Some(Self::Jwc),
            () if starts("{") => Some(Self::Gltf),
            () if starts("kaydara fbx") || starts("; fbx") => Some(Self::Fbx),
            () if starts("hierarchy") => Some(Self::Bvh),
            () if starts("solid") => Some(Self::Stl),
            () if has_line("fbxheaderextension:") => Some(Self::Fbx),
            () if has_line("v ") && !opening.contains('\0') => Some(Self::Obj),
            () => None,
        })
    }

    /// About how many times its size a file takes at most while it is converted. The readers of
    /// glTF and FBX ask for their own room.
    pub fn growth(self) -> u64 {
        [0, 0, 2, 8, 12, 4, 200][self as usize]
    }

    fn extension(self) -> &'static str {
        ["glb", "gltf", "fbx", "bvh", "obj", "stl", "jwc"][self as usize]
    }

    fn name(self) -> &'static str {
        ["binary glTF", "glTF as JSON", "FBX", "BVH", "OBJ", "STL", "a packed character"]
            [self as usize]
    }
}

/// How long a file that begins with `bytes` is, if it is a binary STL.
pub(crate) fn claimed_stl_size(bytes: &[u8]) -> Option<u64> {
    let count = u32::from_le_bytes(*bytes.get(STL_HEADER as usize - 4..)?.first_chunk()?);
    Some(STL_HEADER + STL_FACET * u64::from(count))
}
