//! The faults that UniVRM wrote into VRM 0.x files for years, each of which has one plain meaning.

use serde_json::Value;

use super::{Document, List, json, references};
use crate::{Error, Result};

/// Mends a VRM 0.x file, with one warning. Any other stays as it is.
pub(super) fn mend(document: &mut Document, warnings: &mut Vec<Error>) -> Result<()> {
    if document.root().at().extension("VRM").is_none() {
        return Ok(());
    }
    let mut first = None;
    for list in List::ALL.into_iter().filter(|list| !list.is_in_extension()) {
        for index in 0..document.count(list) {
            let item = document.item(list, index)?;
            let mut mended = item.value.clone();
            mend_element(list, &mut mended);
            if mended != item.value {
                let message = "breaks glTF's rules as old UniVRM files do, and is mended";
                first = first.or_else(|| Some(item.at().error(message)));
                document.replace(list, index, mended);
            }
        }
    }
    warnings.extend(first);
    Ok(())
}

fn mend_element(list: List, element: &mut Value) {
    if list == List::Meshes {
        move_target_names(element);
    }
    references::remove_where(list, element, |index| index == -1);
    if element["byteStride"] == 0 {
        json::remove(element, &["byteStride"]);
    }
    remove_empty_lists(element);
}

/// A morph target held its name as `extra`, where only accessors belong.
fn move_target_names(mesh: &mut Value) {
    let mut names = Vec::new();
    for primitive in mesh.get_mut("primitives").and_then(Value::as_array_mut).into_iter().flatten()
    {
        let targets = primitive.get_mut("targets").and_then(Value::as_array_mut);
        for (place, target) in targets.into_iter().flatten().enumerate() {
            let name = ["extra", "extras"].iter().find_map(|key| target[key]["name"].as_str());
            if let Some(name) = name.filter(|_| place >= names.len()) {
                names.resize(place, Value::from(""));
                names.push(name.into());
            }
            json::remove(target, &["extra", "extras"]);
        }
        remove_empty_lists(primitive);
    }
    let has_room =
        mesh.get("extras").is_none_or(|it| it.is_object() && it.get("targetNames").is_none());
    if has_room && !names.is_empty() {
        mesh["extras"]["targetNames"] = names.into();
    }
}

fn remove_empty_lists(object: &mut Value) {
    if let Some(members) = object.as_object_mut() {
        members.retain(|key, member| {
            key == "extras" || member.as_array().is_none_or(|list| !list.is_empty())
        });
    }
}
