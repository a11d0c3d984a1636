//! Which versions and required extensions can be read.

use super::{Document, List};
use crate::{Error, ErrorKind, Result};

pub(crate) const ANIMATION_POINTER: &str = "KHR_animation_pointer";
pub(crate) const DRACO: &str = "KHR_draco_mesh_compression";
pub(crate) const MESHOPT: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];

/// These are undone on reading, so no written file has them.
pub(crate) const COMPRESSIONS: [&str; 3] = [DRACO, MESHOPT[0], MESHOPT[1]];

/// The beginnings of the names of extensions that are read, or that change only how a surface
/// looks and are passed on.
const UNDERSTOOD: [&str; 12] = [
    ANIMATION_POINTER,
    "KHR_mesh_quantization",
    "KHR_lights_punctual",
    "KHR_node_",
    "KHR_materials_",
    "KHR_texture_",
    "KHR_xmp_json_ld",
    "CESIUM_primitive_outline",
    "EXT_mesh_gpu_instancing",
    "EXT_texture_",
    "MSFT_lod",
    "MSFT_texture_dds",
];

pub(super) fn check(document: &Document) -> Result<()> {
    let root = document.root();
    let root = root.at();
    let Some(asset) = root.get("asset") else {
        return Err(root.error("this JSON is not a glTF: `asset` is missing"));
    };
    let unsupported = |message: String| Error::new(ErrorKind::Unsupported, message);
    let version = asset.require("version")?;
    let least = asset.get("minVersion");
    let too_new = least.filter(|least| least.value != "2.0");
    if let Some(at) = too_new.or((!version.text()?.starts_with("2.")).then_some(version)) {
        let message = format!("this is glTF version {}, and only 2.0 can be read", at.text()?);
        return Err(at.place(unsupported(message)));
    }
    if let Some(list) = List::ALL.iter().find_map(|list| root.get(list.path())) {
        return Err(list.error("must be a list"));
    }
    for name in root.list("extensionsUsed")? {
        name.text()?;
    }
    for required in root.list("extensionsRequired")? {
        let name = required.text()?;
        if !is_understood(name) {
            let error = unsupported(format!("the required extension `{name}` is not supported"));
            return Err(required.place(error.with_help("export the model without it")));
        }
    }
    Ok(())
}

/// The extensions that the document uses, and whose indices, if they have any, cannot be moved.
pub(crate) fn unknown_extensions(document: &Document) -> Vec<String> {
    let root = document.root().value;
    let used = root["extensionsUsed"].as_array().into_iter().flatten();
    let is_unknown = |name: &&str| !is_understood(name) && !COMPRESSIONS.contains(name);
    used.filter_map(|name| name.as_str()).filter(is_unknown).map(str::to_owned).collect()
}

fn is_understood(name: &str) -> bool {
    UNDERSTOOD.iter().any(|start| name.starts_with(start))
        || cfg!(feature = "draco") && name == DRACO
        || cfg!(feature = "meshopt") && MESHOPT.contains(&name)
}
