//! Copying what all copies of a model share into the file, with its indices moved.

use std::collections::{BTreeSet, HashMap};

use serde_json::{Value, json};

use super::animation::Aim;
use super::assembly::{Assembly, Piece};
use super::{GltfBuilder, foreign, root};
use crate::gltf::{COMPRESSIONS, Document, List, Target, View, json, references};
use crate::{Image, Result};

/// The root's extensions that are written for each copy, and not once for its model.
pub(super) const OF_COPIES: [&str; 4] =
    ["VRM", "VRMC_vrm", "VRMC_vrm_animation", "VRMC_springBone"];

/// The lists that go into the file once for each model, besides its views. Each points only into
/// those before it, and a material also into its own.
const SHARED: [List; 10] = {
    use List::*;
    [Packets, Variants, Accessors, Cameras, Lights, Images, Samplers, Textures, Materials, Meshes]
};

/// Where the elements of one copy lie in the file.
#[derive(Clone)]
pub(super) struct Offsets<'a> {
    /// By list.
    starts: [usize; List::ALL.len()],
    /// The elements that it does not share with its model's first copy.
    own: HashMap<(List, usize), usize>,
    /// The unknown extensions that it goes without.
    pub dropped: BTreeSet<&'a str>,
}

impl Offsets<'_> {
    pub fn moved(&self, list: List, index: usize) -> usize {
        self.own.get(&(list, index)).copied().unwrap_or(self.starts[list as usize] + index)
    }

    /// The element of `list` at `index`, with the file's indices.
    pub fn element(&self, document: &Document, list: List, index: usize) -> Result<Value> {
        let mut element = document.item(list, index)?.value;
        foreign::strip(&mut element, &self.dropped);
        references::remap(list, &mut element, |list, index| self.moved(list, index));
        match list {
            List::Accessors => mend_accessor(document, self, index, &mut element),
            List::Images => mend_image(document, self, &mut element),
            List::Materials => capitalise(&mut element, "alphaMode"),
            List::Meshes => mend_mesh(&mut element),
            _ => {}
        }
        Ok(element)
    }
}

/// Gives the offsets of each copy. `place` gives the file's index of a builder's node.
pub(super) fn add_models<'a>(
    file: &mut Assembly<'a>,
    builder: &'a GltfBuilder,
    place: impl Fn(usize) -> usize,
) -> Result<Vec<Offsets<'a>>> {
    let (mut all, mut firsts, mut skins) = (Vec::<Offsets<'_>>::new(), Vec::<usize>::new(), 0);
    for (index, copy) in builder.copies.iter().enumerate() {
        let mut starts = firsts
            .get(copy.source)
            .map_or(List::ALL.map(|list| file.count(list)), |&first| all[first].starts);
        starts[List::Nodes as usize] = place(copy.first_node);
        starts[List::Skins as usize] = skins;
        skins += copy.model.skins().len();
        all.push(Offsets {
            starts,
            own: HashMap::new(),
            dropped: foreign::dropped(builder, index),
        });
        if copy.source == firsts.len() {
            firsts.push(index);
            add_model(file, &copy.model.0.document, &all[index])?;
        }
    }
    let animated = animated(builder)?;
    for (index, (copy, offsets)) in builder.copies.iter().zip(&mut all).enumerate() {
        let own = animated[copy.source].iter().filter(|_| index != firsts[copy.source]);
        let mut next = List::ALL.map(|list| file.count(list));
        for &(list, index) in own.clone() {
            offsets.own.insert((list, index), next[list as usize]);
            next[list as usize] += 1;
        }
        for &(list, index) in own {
            file.push(list, offsets.element(&copy.model.0.document, list, index)?);
        }
        file.check_size()?;
    }
    let asset = file.root.entry("asset").or_insert_with(|| json!({}));
    asset["version"] = "2.0".into();
    asset["generator"] = concat!("Jointwise ", env!("CARGO_PKG_VERSION")).into();
    Ok(all)
}

/// By model: the shared elements that some channel animates, and those that point at such.
fn animated(builder: &GltfBuilder) -> Result<Vec<BTreeSet<(List, usize)>>> {
    let mut animated = vec![BTreeSet::new(); builder.models.len()];
    let channels = builder.animations.iter().flat_map(|animation| &animation.channels);
    let sampled = channels.filter_map(|channel| match &channel.aim {
        Aim::Pointer(copy, pointer) => Some((*copy, pointer)),
        _ => None,
    });
    let kept = builder.kept_clips.iter().flat_map(|&(copy, clip)| {
        let targets = builder.copies[copy].model.0.animations[clip].curves.keys();
        targets.filter_map(move |target| {
            if let Target::Pointer(pointer) = target { Some((copy, pointer)) } else { None }
        })
    });
    for (copy, pointer) in sampled.chain(kept) {
        let element = List::of_pointer(pointer).filter(|it| SHARED.contains(&it.0));
        animated[builder.copies[copy].source].extend(element.map(|(list, index, _)| (list, index)));
    }
    for (model, own) in builder.models.iter().zip(&mut animated).filter(|it| !it.1.is_empty()) {
        for list in [List::Textures, List::Materials, List::Meshes] {
            for (index, item) in model.0.document.items(list).enumerate() {
                let mut uses_one = false;
                references::remap(list, &mut item?.value, |list, index| {
                    uses_one |= own.contains(&(list, index));
                    index
                });
                own.extend(uses_one.then_some((list, index)));
            }
        }
    }
    Ok(animated)
}

fn add_model<'a>(
    file: &mut Assembly<'a>,
    document: &'a Document,
    offsets: &Offsets<'_>,
) -> Result<()> {
    for (index, view) in document.views.iter().enumerate() {
        let mut element = offsets.element(document, List::Views, index)?;
        COMPRESSIONS.iter().for_each(|name| json::remove_extension(&mut element, name));
        file.add_view(element, Piece::Bytes(&view.bytes));
    }
    for list in SHARED {
        for index in 0..document.count(list) {
            file.push(list, offsets.element(document, list, index)?);
        }
    }
    // The file has one buffer, which takes the extras of the first that there was.
    if document.count(List::Buffers) > 0 {
        let mut buffer = offsets.element(document, List::Buffers, 0)?;
        json::remove(&mut buffer, &["uri"]);
        COMPRESSIONS.iter().for_each(|name| json::remove_extension(&mut buffer, name));
        file.root.entry("buffers").or_insert(buffer);
    }
    let mut theirs = document.root().value;
    foreign::strip(&mut theirs, &offsets.dropped);
    OF_COPIES.iter().for_each(|name| json::remove_extension(&mut theirs, name));
    if let Some(Value::Array(used)) = theirs.get_mut("extensionsUsed") {
        used.retain(|name| name.as_str().is_some_and(|name| !offsets.dropped.contains(name)));
    }
    references::remap(List::Packets, &mut theirs["asset"], |list, index| {
        offsets.moved(list, index)
    });
    references::remap(List::Packets, &mut theirs, |list, index| offsets.moved(list, index));
    root::merge_root(&mut file.root, theirs);
    Ok(())
}

/// Words are read in any letter case, but must be written in capitals.
pub(super) fn capitalise(owner: &mut Value, key: &str) {
    if let Some(Value::String(word)) = owner.get_mut(key) {
        word.make_ascii_uppercase();
    }
}

/// The model's view that `element`, whose indices are the file's, lies in.
fn view_of<'a>(document: &'a Document, offsets: &Offsets<'_>, element: &Value) -> Option<&'a View> {
    document
        .views
        .get(json::whole(element.get("bufferView")?)? - offsets.starts[List::Views as usize])
}

fn mend_accessor(document: &Document, offsets: &Offsets<'_>, index: usize, accessor: &mut Value) {
    capitalise(accessor, "type");
    let has_bounds = accessor.get("min").or(accessor.get("max")).is_some();
    if has_bounds && view_of(document, offsets, accessor).is_some_and(|view| view.was_compressed) {
        [accessor["min"], accessor["max"]] = document.accessors[index].bounds();
    }
}

fn mend_image(document: &Document, offsets: &Offsets<'_>, image: &mut Value) {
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
