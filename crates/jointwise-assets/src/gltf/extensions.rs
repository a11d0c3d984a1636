//! Which versions and extensions are understood.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Document, List, json};
use crate::{Error, Result};

pub(crate) const ANIMATION_POINTER: &str = "KHR_animation_pointer";
pub(crate) const LIGHTS: &str = "KHR_lights_punctual";
pub(crate) const VISIBILITY: &str = "KHR_node_visibility";
pub(crate) const DRACO: &str = "KHR_draco_mesh_compression";
pub(crate) const MESHOPT: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];

/// These are undone on reading, so no written file has them.
pub(crate) const COMPRESSIONS: [&str; 3] = [DRACO, MESHOPT[0], MESHOPT[1]];

/// The extensions that are read or passed on, and all of whose indices `references` knows.
const KNOWN: &str = "KHR_animation_pointer KHR_mesh_quantization KHR_lights_punctual \
    KHR_node_visibility KHR_node_hoverability KHR_node_selectability KHR_xmp_json_ld \
    KHR_materials_anisotropy KHR_materials_clearcoat KHR_materials_diffuse_transmission \
    KHR_materials_dispersion KHR_materials_emissive_strength KHR_materials_ior \
    KHR_materials_iridescence KHR_materials_pbrSpecularGlossiness KHR_materials_sheen \
    KHR_materials_specular KHR_materials_transmission KHR_materials_unlit KHR_materials_variants \
    KHR_materials_volume KHR_texture_basisu KHR_texture_transform EXT_texture_astc \
    EXT_texture_avif EXT_texture_webp EXT_mesh_gpu_instancing CESIUM_primitive_outline MSFT_lod \
    MSFT_texture_dds MSFT_packing_normalRoughnessMetallic MSFT_packing_occlusionRoughnessMetallic \
    VRM VRMC_vrm VRMC_vrm_animation VRMC_springBone VRMC_springBone_extended_collider \
    VRMC_node_constraint VRMC_materials_mtoon VRMC_materials_hdr_emissiveMultiplier";

pub(super) fn check(document: &Document) -> Result<()> {
    let root = document.root();
    let root = root.at();
    let Some(asset) = root.get("asset") else {
        return Err(root.error("this JSON is not a glTF: `asset` is missing"));
    };
    let version = asset.require("version")?;
    let least = asset.get("minVersion");
    let too_new = least.filter(|least| least.value != "2.0");
    if let Some(at) = too_new.or((!version.text()?.starts_with("2.")).then_some(version)) {
        let message = format!("this is glTF version {}, and only 2.0 can be read", at.text()?);
        return Err(at.place(Error::unsupported(message)));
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
            let error =
                Error::unsupported(format!("the required extension `{name}` is not supported"));
            return Err(required.place(error.with_help("export the model without it")));
        }
    }
    Ok(())
}

/// The unknown extensions of a document that may hold an index, by name.
#[derive(Debug, Clone, Default)]
pub(crate) struct Unknown {
    /// All that have a whole number or a JSON pointer anywhere.
    pub indexing: BTreeSet<String>,
    /// Those of them that speak of animations, which a bake moves.
    pub of_animations: BTreeSet<String>,
    /// Those that speak of one of several buffers, which a bake joins.
    pub of_buffers: BTreeSet<String>,
}

impl Unknown {
    pub fn of(document: &Document) -> Result<Self> {
        let mut unknown = Self::default();
        for list in List::ALL {
            for item in document.items_with(list, "extensions") {
                unknown.note(&mut item?.value, list == List::Materials);
            }
        }
        unknown.note(&mut document.root().value, false);
        if document.count(List::Buffers) < 2 {
            unknown.of_buffers.clear();
        }
        Ok(unknown)
    }

    fn note(&mut self, element: &mut Value, is_material: bool) {
        json::for_each_extensions(element, |extensions| {
            let is_unknown = |name: &str| !is_understood(name) && !COMPRESSIONS.contains(&name);
            for (name, value) in extensions.iter().filter(|it| is_unknown(it.0)) {
                let mut pending = vec![("", value)];
                while let Some((key, value)) = pending.pop() {
                    let is_pointer =
                        value.as_str().is_some_and(|it| List::of_pointer(it).is_some());
                    if json::whole(value).is_some() || is_pointer {
                        self.note_index(name, key, value);
                    }
                    // A material's textures are found whatever the extension, and a factor is no index.
                    let is_safe = |&(key, member): &(&str, &Value)| {
                        key.ends_with("Factor")
                            || is_material
                                && key.ends_with("Texture")
                                && member.get("index").is_some()
                    };
                    let members = value.as_object().into_iter().flatten();
                    pending.extend(
                        members.map(|(key, member)| (&**key, member)).filter(|it| !is_safe(it)),
                    );
                    pending.extend(value.as_array().into_iter().flatten().map(|item| (key, item)));
                }
            }
        });
    }

    fn note_index(&mut self, name: &str, key: &str, value: &Value) {
        let words = format!("{key} {}", value.as_str().unwrap_or_default()).to_lowercase();
        for (names, applies) in [
            (&mut self.indexing, true),
            (&mut self.of_animations, words.contains("animation") || name == "KHR_interactivity"),
            (&mut self.of_buffers, key == "buffer"),
        ] {
            if applies && !names.contains(name) {
                names.insert(name.to_owned());
            }
        }
    }
}

pub(super) fn is_understood(name: &str) -> bool {
    KNOWN.split(' ').any(|known| known == name)
        || cfg!(feature = "draco") && name == DRACO
        || cfg!(feature = "meshopt") && MESHOPT.contains(&name)
}
