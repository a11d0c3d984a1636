//! VRM's extensions of the root, in a merge. The spring bones of all copies are joined. A file has
//! one avatar, so those after the first go to `extras.merged`, with the file's indices.

use serde_json::{Map, Value, json};

use super::GltfBuilder;
use super::assembly::{Assembly, member};
use super::merge::{OF_COPIES, Offsets};
use super::root::displace;
use crate::Error;
use crate::gltf::{List, json, references};
use crate::springs::BAKED;

const SPRINGS: &str = "VRMC_springBone";
/// VRM 0.x.
const OLD: &str = "VRM";

impl GltfBuilder {
    /// Says that the file's keys hold the swing of its avatars' spring bones. Those stay in the file,
    /// but [`Model::springs`](crate::Model::springs) no longer gives them, or they would swing twice.
    pub fn mark_springs_baked(&mut self) {
        self.springs_are_baked = true;
    }
}

/// Those of [`OF_COPIES`] that each model has.
fn of_models(builder: &GltfBuilder) -> Vec<Map<String, Value>> {
    let own = |model: &crate::Model| {
        let mut root = model.0.document.root().value;
        let mut extensions =
            member(&mut root, "extensions").as_object_mut().map(std::mem::take).unwrap_or_default();
        extensions.retain(|name, value| OF_COPIES.contains(&name.as_str()) && value.is_object());
        extensions
    };
    builder.models.iter().map(own).collect()
}

/// One for each model that has an avatar after the file's first.
pub(super) fn warnings(builder: &GltfBuilder) -> impl Iterator<Item = Error> {
    let (extensions, mut taken) = (of_models(builder), Vec::new());
    let mut lost = vec![None; extensions.len()];
    for copy in &builder.copies {
        for name in extensions[copy.source].keys().filter(|name| *name != SPRINGS) {
            match taken.contains(&name) {
                true => lost[copy.source] = Some(name.clone()),
                false => taken.push(name),
            }
        }
    }
    builder.models.iter().zip(lost).filter_map(|(model, name)| {
        let message = format!(
            "a file has one `{}`, so that of each later avatar moves to `extras.merged`",
            name?
        );
        Some(Error::unsupported(message).in_file(model.0.document.file()))
    })
}

/// Comes after the last material is in the file.
pub(super) fn add(file: &mut Assembly<'_>, builder: &GltfBuilder, offsets: &[Offsets<'_>]) {
    let (extensions, mut joined) = (of_models(builder), Map::new());
    let mut properties = Vec::new();
    for (copy, offsets) in builder.copies.iter().zip(offsets) {
        let document = &copy.model.0.document;
        let moved =
            |list, index| (index < document.count(list)).then(|| offsets.moved(list, index));
        let mut own = Value::Object(extensions[copy.source].clone());
        references::remap_root(&mut own, moved);
        // One entry for each material, in their order.
        let entries = own[OLD]["materialProperties"].as_array().into_iter().flatten().enumerate();
        properties
            .extend(entries.filter_map(|(index, entry)| {
                Some((moved(List::Materials, index)?, entry.clone()))
            }));
        for (name, mut theirs) in own.as_object_mut().map(std::mem::take).into_iter().flatten() {
            let Some(ours) = joined.get_mut(&name) else {
                joined.insert(name, theirs);
                continue;
            };
            if name == SPRINGS {
                append(ours, &mut theirs, "colliders", "colliderGroups/*/colliders/*");
                append(ours, &mut theirs, "colliderGroups", "springs/*/colliderGroups/*");
                append(ours, &mut theirs, "springs", "");
                continue;
            }
            if let Some(mut springs) =
                theirs.as_object_mut().and_then(|it| it.shift_remove("secondaryAnimation"))
            {
                let ours = member(ours, "secondaryAnimation");
                append(ours, &mut springs, "colliderGroups", "boneGroups/*/colliderGroups/*");
                append(ours, &mut springs, "boneGroups", "");
            }
            json::remove(&mut theirs, &["materialProperties"]);
            displace(&mut file.root, json!({"extensions": {name: theirs}}));
        }
    }
    if let Some(old) = joined.get_mut(OLD).filter(|_| !properties.is_empty()) {
        let plain = |material: &Value| {
            json!({"name": material["name"].as_str().unwrap_or_default(), "shader": "VRM_USE_GLTFSHADER", "renderQueue": -1,
                "floatProperties": {}, "vectorProperties": {}, "textureProperties": {}, "keywordMap": {}, "tagMap": {}})
        };
        let mut all: Vec<Value> = file.parsed(List::Materials).iter().map(plain).collect();
        properties.into_iter().for_each(|(index, entry)| all[index] = entry);
        old["materialProperties"] = all.into();
    }
    for (name, extension) in joined.iter_mut().filter(|_| builder.springs_are_baked) {
        let springs = match name.as_str() {
            SPRINGS => Some(extension),
            _ => extension.get_mut("secondaryAnimation").filter(|it| it.is_object()),
        };
        if let Some(extras) = springs.map(|springs| &mut springs["extras"]) {
            if !(extras.is_object() || extras.is_null()) {
                *extras = json!({"value": extras.take()});
            }
            extras[BAKED] = true.into();
        }
    }
    if !joined.is_empty()
        && let Value::Object(all) = file.root.entry("extensions").or_insert(json!({}))
    {
        all.extend(joined);
    }
}

/// Moves the list `key` of `theirs` behind that of `ours`, and the indices at `users` with it.
fn append(ours: &mut Value, theirs: &mut Value, key: &str, users: &str) {
    let Some(items) = theirs.get_mut(key).and_then(Value::as_array_mut).map(std::mem::take) else {
        return;
    };
    let mut all = member(ours, key).as_array_mut().map(std::mem::take).unwrap_or_default();
    for index in references::matches(theirs, users) {
        if let Some(place) = json::whole(index) {
            *index = (all.len() + place).into();
        }
    }
    all.extend(items);
    ours[key] = all.into();
}
