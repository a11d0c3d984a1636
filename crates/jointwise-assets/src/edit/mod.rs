//! Changing a model: its clips, its unit and up axis, its names and its nodes.
//!
//! Each change is made to a copy of the glTF document, so all that it does not touch stays as it was.

mod clips;
mod indices;
mod nodes;
mod skins;
mod space;

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Value, json};

pub use clips::NewClip;

use crate::gltf::{Accessor, Component, Document, List, Shape, Unknown, View, json};
use crate::model::Contents;
use crate::{Error, GltfBuilder, Model, Result, limits};

/// About how many times its text a parsed element takes.
const TREE_GROWTH: u64 = 20;
/// glTF's `target` of a view of vertex attributes.
const ARRAY_BUFFER: u32 = 34962;

impl Model {
    /// A builder that holds this model alone, with all its clips and with its file's own names.
    ///
    /// # Errors
    /// As for [`GltfBuilder::add_model`].
    pub fn to_builder(&self) -> Result<GltfBuilder> {
        let mut builder = GltfBuilder::new();
        let copy = builder.add_model(self, None)?;
        builder.keep_clips(&copy, &Vec::from_iter(0..self.clips().len()))?;
        for node in self.rig().nodes() {
            // A node without a name of the builder's has that of its file.
            builder.set_name(copy.node(node), "");
        }
        Ok(builder)
    }

    /// The model that `change` makes of this one. Its warnings are only those of the change.
    fn changed(&self, change: impl FnOnce(&mut Draft<'_>) -> Result<()>) -> Result<Self> {
        let document = &self.0.document;
        let changed = || {
            let text: u64 = List::ALL.iter().map(|&list| document.text_size(list)).sum();
            limits::check_room("editing the model", TREE_GROWTH * text)?;
            let mut draft = Draft {
                model: self,
                document: document.clone(),
                unknown: Unknown::of(document)?,
                shared: None,
                warnings: Vec::new(),
            };
            change(&mut draft)?;
            draft.finish()
        };
        changed().map_err(|error| error.in_file(document.file()))
    }
}

/// A model's document while it is changed. Data is read from the model, which stays as it was.
struct Draft<'a> {
    model: &'a Model,
    document: Document,
    unknown: Unknown,
    /// The view of new keys, and its bytes so far.
    shared: Option<(usize, Vec<u8>)>,
    warnings: Vec<Error>,
}

impl Draft<'_> {
    /// Lets `change` have each element of `list`, with its index.
    fn each(
        &mut self,
        list: List,
        mut change: impl FnMut(&mut Self, usize, &mut Value) -> Result<()>,
    ) -> Result<()> {
        for index in 0..self.document.count(list) {
            let before = self.document.item(list, index)?.value;
            let mut element = before.clone();
            change(self, index, &mut element)?;
            if element != before {
                self.document.replace(list, index, element);
            }
        }
        Ok(())
    }

    /// Adds an accessor of `numbers`.
    fn add_floats(&mut self, numbers: &[f32], shape: Shape, is_attribute: bool) -> Result<usize> {
        if !numbers.iter().all(|number| number.is_finite()) {
            return Err(too_large());
        }
        let bytes = numbers.iter().flat_map(|number| number.to_le_bytes()).collect();
        let mut accessor = self.describe(bytes, Component::F32, shape, is_attribute)?;
        // Key times and positions must state their bounds.
        if shape == if is_attribute { Shape::Vec3 } else { Shape::Scalar } {
            [accessor["min"], accessor["max"]] = [f32::min, f32::max].map(|pick| {
                let lane = |at: usize| numbers[at..].iter().copied().step_by(shape.width());
                (0..shape.width()).filter_map(|at| lane(at).reduce(pick)).collect()
            });
        }
        Ok(self.document.push(List::Accessors, accessor))
    }

    /// Adds `bytes`, and gives an accessor of them.
    fn describe(
        &mut self,
        bytes: Vec<u8>,
        component: Component,
        shape: Shape,
        is_attribute: bool,
    ) -> Result<Value> {
        let count = bytes.len() / (component.size() * shape.width());
        let mut accessor =
            json!({"componentType": component as u32, "count": count, "type": shape.name()});
        // glTF allows a view one use, and matrices are inverse binds.
        if is_attribute || shape == Shape::Mat4 {
            let view = if is_attribute { json!({"target": ARRAY_BUFFER}) } else { json!({}) };
            accessor["bufferView"] = self.add_view(view, bytes).into();
            return Ok(accessor);
        }
        let (view, mut held) = self
            .shared
            .take()
            .unwrap_or_else(|| (self.add_view(json!({}), Vec::new()), Vec::new()));
        limits::check_bytes("the keys would take", (held.len() + bytes.len()) as u64)?;
        accessor["bufferView"] = view.into();
        accessor["byteOffset"] = held.len().into();
        held.extend(bytes);
        held.resize(held.len().next_multiple_of(4), 0);
        self.shared = Some((view, held));
        Ok(accessor)
    }

    fn add_view(&mut self, view: Value, bytes: Vec<u8>) -> usize {
        self.document.views.push(View { bytes: bytes.into(), stride: None, was_compressed: false });
        self.document.push(List::Views, view)
    }

    /// Leaves out unknown extensions whose indices a change would make point at the wrong thing.
    fn drop_extensions(&mut self, names: BTreeSet<String>) -> Result<()> {
        if names.is_empty() {
            return Ok(());
        }
        let strip = |element: &mut Value| {
            json::for_each_extensions(element, |all| all.retain(|name, _| !names.contains(name)));
        };
        for list in List::ALL {
            self.each(list, |_, _, element| {
                strip(element);
                Ok(())
            })?;
        }
        let root = self.document.root_mut();
        strip(root);
        if let Some(Value::Array(used)) = root.get_mut("extensionsUsed") {
            used.retain(|name| name.as_str().is_some_and(|name| !names.contains(name)));
        }
        self.unknown.indexing.retain(|name| !names.contains(name));
        self.unknown.of_animations.retain(|name| !names.contains(name));
        self.warnings.push(Error::unsupported(format!(
            "unknown extensions are left out where their indices would point at the wrong thing: {}",
            Vec::from_iter(names).join(", ")
        )));
        Ok(())
    }

    fn finish(mut self) -> Result<Model> {
        if let Some((view, bytes)) = self.shared.take() {
            self.document.views[view].bytes = bytes.into();
        }
        // An unknown extension may use data that nothing else does.
        if self.unknown.indexing.is_empty() {
            self.drop_unused_data()?;
        }
        let Self { model, mut document, mut warnings, .. } = self;
        document.accessors = Accessor::read_all(&document)?;
        warnings = warnings.into_iter().map(|warning| warning.in_file(document.file())).collect();
        let contents = Contents::of(document, &mut Vec::new())?;
        Ok(Model(Arc::new(contents.in_place_of(&model.0, warnings))))
    }
}

fn too_large() -> Error {
    Error::invalid("a length would be too large for a 32-bit number")
}
