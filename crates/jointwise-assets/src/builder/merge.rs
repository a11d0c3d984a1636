//! Copying what all copies of a model share into the file, with its indices moved.

use serde_json::{Map, Value, json};

use super::GltfBuilder;
use super::assembly::{Assembly, Piece};

use crate::gltf::{COMPRESSIONS, Document, List, View, json, references};
use crate::{Image, Result};

/// The lists that go into the file once for each model, besides its views.
const SHARED: [List; 10] = {
    use List::*;
    [Accessors, Cameras, Images, Materials, Meshes, Samplers, Textures, Lights, Variants, Packets]
};

/// Where each list of one copy begins in the file.
#[derive(Clone, Copy)]
pub(super) struct Offsets([usize; List::ALL.len()]);

impl Offsets {
    pub fn moved(&self, list: List, index: usize) -> usize {
        self.0[list as usize] + index
    }

    /// The element of `list` at `index`, with the file's indices.
    pub fn element(&self, document: &Document, list: List, index: usize) -> Result<Value> {
        let mut element = document.item(list, index)?.value;
        references::remap(list, &mut element, |list, index| self.moved(list, index));
        Ok(element)
    }
}

/// Gives the offsets of each copy. `place` gives the file's index of a builder's node.
pub(super) fn add_models<'a>(
    file: &mut Assembly<'a>,
    builder: &'a GltfBuilder,
    place: impl Fn(usize) -> usize,
) -> Result<Vec<Offsets>> {
    let mut of_models = Vec::new();
    for model in &builder.models {
        of_models.push(add_model(file, &model.0.document)?);
    }
    let asset = file.root.entry("asset").or_insert_with(|| json!({}));
    asset["version"] = "2.0".into();
    asset["generator"] = concat!("Jointwise ", env!("CARGO_PKG_VERSION")).into();
    let mut skins = 0;
    let of_copy = |copy: &super::Placement| {
        let mut offsets: Offsets = of_models[copy.source];
        offsets.0[List::Nodes as usize] = place(copy.first_node);
        offsets.0[List::Skins as usize] = skins;
        skins += copy.model.skins().len();
        offsets
    };
    Ok(builder.copies.iter().map(of_copy).collect())
}

fn add_model<'a>(file: &mut Assembly<'a>, document: &'a Document) -> Result<Offsets> {
    let offsets = Offsets(List::ALL.map(|list| file.count(list)));
    for (view, item) in document.views.iter().zip(document.items(List::Views)) {
        let mut element = item?.value;
        COMPRESSIONS.iter().for_each(|name| json::remove_extension(&mut element, name));
        file.add_view(element, Piece::Bytes(&view.bytes));
    }
    for list in SHARED {
        for index in 0..document.count(list) {
            let mut element = offsets.element(document, list, index)?;
            match list {
                List::Accessors => mend_accessor(document, &offsets, index, &mut element),
                List::Images => mend_image(document, &offsets, &mut element),
                List::Materials => capitalise(&mut element, "alphaMode"),
                List::Meshes => mend_mesh(&mut element),
                _ => {}
            }
            file.push(list, element);
        }
    }
    // The file has one buffer, which takes the extras of the first that there was.
    if let Some(buffer) = document.items(List::Buffers).next() {
        let mut buffer = buffer?.value;
        json::remove(&mut buffer, &["uri"]);
        COMPRESSIONS.iter().for_each(|name| json::remove_extension(&mut buffer, name));
        file.root.entry("buffers").or_insert(buffer);
    }
    let mut root = document.root().value;
    references::remap(List::Packets, &mut root["asset"], |list, index| offsets.moved(list, index));
    merge_root(&mut file.root, root);
    Ok(offsets)
}

/// Words are read in any letter case, but must be written in capitals.
pub(super) fn capitalise(owner: &mut Value, key: &str) {
    if let Some(Value::String(word)) = owner.get_mut(key) {
        word.make_ascii_uppercase();
    }
}

/// The model's view that `element`, whose indices are the file's, lies in.
fn view_of<'a>(document: &'a Document, offsets: &Offsets, element: &Value) -> Option<&'a View> {
    document.views.get(json::whole(element.get("bufferView")?)? - offsets.moved(List::Views, 0))
}

fn mend_accessor(document: &Document, offsets: &Offsets, index: usize, accessor: &mut Value) {
    capitalise(accessor, "type");
    let has_bounds = accessor.get("min").or(accessor.get("max")).is_some();
    if has_bounds && view_of(document, offsets, accessor).is_some_and(|view| view.was_compressed) {
        [accessor["min"], accessor["max"]] = document.accessors[index].bounds();
    }
}

fn mend_image(document: &Document, offsets: &Offsets, image: &mut Value) {
    if let Some(mime_type) =
        view_of(document, offsets, image).and_then(|view| Image::mime_type_of(&view.bytes))
    {
        image["mimeType"] = mime_type.into();
    }
}

/// A build without the decoder has read the plain data that stood beside the compressed.
fn mend_mesh(mesh: &mut Value) {
    for primitive in mesh.get_mut("primitives").and_then(Value::as_array_mut).into_iter().flatten()
    {
        COMPRESSIONS.iter().for_each(|name| json::remove_extension(primitive, name));
    }
}

/// Adds what a model says of itself as a whole. Where an earlier model has said otherwise, the
/// later one's words go to the list `merged` in the root's `extras`.
fn merge_root(root: &mut Map<String, Value>, mut theirs: Value) {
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
    if !displaced.is_empty()
        && let Value::Object(extras) = root.entry("extras").or_insert(json!({}))
        && let Value::Array(merged) = extras.entry("merged").or_insert(json!([]))
    {
        merged.push(displaced.into());
    }
}

fn list_name(root: &mut Map<String, Value>, key: &str, name: &str) {
    if let Value::Array(names) = root.entry(key).or_insert(json!([]))
        && !names.iter().any(|known| known == name)
    {
        names.push(name.into());
    }
}
