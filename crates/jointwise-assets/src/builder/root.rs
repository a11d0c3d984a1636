//! Merging what models say of themselves as a whole.

use serde_json::{Map, Value, json};

use crate::gltf::{COMPRESSIONS, json};

/// Adds what a model says of itself as a whole. Where an earlier model has said otherwise, the
/// later one's words go to the list `merged` in the root's `extras`.
pub(super) fn merge_root(root: &mut Map<String, Value>, mut theirs: Value) {
    for key in ["extensionsUsed", "extensionsRequired"] {
        let names = theirs[key].as_array().into_iter().flatten().filter_map(Value::as_str);
        names
            .filter(|name| !COMPRESSIONS.contains(name))
            .for_each(|name| list_name(root, key, name));
    }
    let ours = root.get_mut("asset").and_then(|asset| asset.get_mut("copyright"));
    if let (Some(Value::String(ours)), Some(notice)) = (ours, theirs["asset"]["copyright"].as_str())
    {
        if !ours.contains(notice) {
            *ours = format!("{ours}; {notice}");
        }
        json::remove(&mut theirs["asset"], &["copyright"]);
    }
    json::remove(&mut theirs["asset"], &["version", "generator"]);
    json::remove(&mut theirs, &["extensionsUsed", "extensionsRequired", "scene"]);
    let mut displaced = Map::new();
    for (key, value) in theirs.as_object_mut().map(std::mem::take).into_iter().flatten() {
        let left = match (root.get_mut(&key), value) {
            (Some(Value::Object(ours)), Value::Object(mut members)) => {
                members.retain(|name, member| ours.entry(name).or_insert(member.clone()) != member);
                (!members.is_empty()).then_some(Value::Object(members))
            }
            (Some(ours), value) => (*ours != value).then_some(value),
            (None, value) => root.insert(key.clone(), value),
        };
        displaced.extend(left.map(|left| (key, left)));
    }
    if !displaced.is_empty() {
        displace(root, displaced.into());
    }
}

/// Keeps in `extras.merged` what has no place of its own.
pub(super) fn displace(root: &mut Map<String, Value>, displaced: Value) {
    if let Value::Object(extras) = root.entry("extras").or_insert(json!({}))
        && let Value::Array(merged) = extras.entry("merged").or_insert(json!([]))
    {
        merged.push(displaced);
    }
}

pub(super) fn list_name(root: &mut Map<String, Value>, key: &str, name: &str) {
    if let Value::Array(names) = root.entry(key).or_insert(json!([]))
        && !names.iter().any(|known| known == name)
    {
        names.push(name.into());
    }
}
