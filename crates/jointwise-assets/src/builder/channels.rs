//! Writing animations: the sampled ones, then the models' own.

use serde_json::{Value, json};

use super::animation::{Aim, Channel, Sampled, Values};
use super::assembly::{Assembly, Elements, Piece, member};
use super::generated::Generated;
use super::merge::{Offsets, capitalise};
use super::tree::Tree;
use super::{GltfBuilder, foreign};
use crate::Result;
use crate::gltf::{
    ANIMATION_POINTER, Component, Curve, List, Shape, Target, interpolation_name, json,
};

pub(super) fn add_animations<'a>(
    file: &mut Assembly<'a>,
    builder: &'a GltfBuilder,
    tree: &Tree<'_>,
    offsets: &[Offsets<'a>],
    generated: &Generated,
) -> Result<()> {
    let (view, start) = (file.count(List::Views), file.binary_length());
    let inputs = vec![None; builder.times.len()];
    let name = builder.first_name.as_deref();
    let mut writer = Writer { file, builder, tree, offsets, generated, view, start, inputs, name };
    builder.animations.iter().for_each(|animation| writer.add_sampled(animation));
    let length = writer.file.binary_length() - start;
    if length > 0 {
        writer
            .file
            .push(List::Views, json!({"buffer": 0, "byteOffset": start, "byteLength": length}));
    }
    builder.kept_clips.iter().try_for_each(|&(copy, clip)| writer.add_kept(copy, clip))
}

struct Writer<'a, 'b> {
    file: &'b mut Assembly<'a>,
    builder: &'a GltfBuilder,
    tree: &'b Tree<'b>,
    offsets: &'b [Offsets<'a>],
    generated: &'b Generated,
    /// The one view of all sampled keys, and where it begins.
    view: usize,
    start: u64,
    /// The accessor of each of the builder's times, once a channel has used them.
    inputs: Vec<Option<usize>>,
    /// For the first animation that is written.
    name: Option<&'a str>,
}

impl<'a> Writer<'a, '_> {
    fn add_sampled(&mut self, animation: &'a Sampled) {
        let (mut channels, mut samplers) = (Elements::default(), Elements::default());
        for channel in &animation.channels {
            let mut sampler = None;
            for target in self.targets(&channel.aim) {
                let target = self.put(target, json!({}));
                let sampler = *sampler.get_or_insert_with(|| samplers.push(self.sampler(channel)));
                channels.push(format_args!(r#"{{"sampler":{sampler},"target":{target}}}"#));
            }
        }
        if channels.count > 0 {
            let name = json!(self.name.take().unwrap_or(&animation.name));
            let (channels, samplers) = (channels.text, samplers.text);
            let element = format_args!(
                r#"{{"name":{name},"channels":[{channels}],"samplers":[{samplers}]}}"#
            );
            self.file.push(List::Animations, element);
        }
    }

    fn sampler(&mut self, channel: &'a Channel) -> String {
        let times = &self.builder.times[channel.times.0];
        let input = self.inputs[channel.times.0].unwrap_or_else(|| {
            let bounds = format!(r#","min":[{}],"max":[{}]"#, json!(times[0]), json!(times.last()));
            self.add_accessor(Piece::Floats(times), Component::F32, Shape::Scalar, &bounds)
        });
        self.inputs[channel.times.0] = Some(input);
        let (piece, component, shape) = match &channel.values {
            Values::Vectors(vectors) => (Piece::Vectors(vectors), Component::F32, Shape::Vec3),
            Values::Rotations(rotations) => {
                (Piece::Rotations(rotations), Component::F32, Shape::Vec4)
            }
            Values::Numbers(numbers, shape) => (Piece::Floats(numbers), Component::F32, *shape),
            Values::Flags(flags) => (Piece::Bytes(flags), Component::U8, Shape::Scalar),
        };
        let output = self.add_accessor(piece, component, shape, "");
        let interpolation = interpolation_name(channel.interpolation);
        format!(r#"{{"input":{input},"output":{output},"interpolation":"{interpolation}"}}"#)
    }

    fn add_accessor(
        &mut self,
        piece: Piece<'a>,
        component: Component,
        shape: Shape,
        more: &str,
    ) -> usize {
        let count = piece.len() / (component.size() * shape.width()) as u64;
        let (view, offset) = (self.view, self.file.append(piece) - self.start);
        let (component, shape) = (component as u32, shape.name());
        let element = format_args!(
            r#"{{"bufferView":{view},"byteOffset":{offset},"componentType":{component},"count":{count},"type":"{shape}"{more}}}"#
        );
        self.file.push(List::Accessors, element)
    }

    /// What the file has for `aim` to animate, with the file's indices.
    fn targets(&self, aim: &Aim) -> Vec<Target> {
        match aim {
            Aim::Node(Target::Weights(node) | Target::Weight(node, _))
                if !self.has_morph_targets(*node) =>
            {
                Vec::new()
            }
            Aim::Node(target) => {
                Vec::from_iter(target.node().map(|node| target.on_node(self.tree.place(node))))
            }
            Aim::Pointer(copy, pointer)
                if foreign::leads_into(pointer, &self.offsets[*copy].dropped) =>
            {
                Vec::new()
            }
            Aim::Pointer(copy, pointer) => {
                let moved = List::of_pointer(pointer).map(|(list, index, rest)| {
                    format!("/{}/{}{rest}", list.path(), self.offsets[*copy].moved(list, index))
                });
                vec![Target::Pointer(moved.unwrap_or_else(|| pointer.clone()))]
            }
            Aim::Attached(owner, path) => {
                let (list, places) = self.generated.places(*owner);
                places
                    .iter()
                    .map(|place| Target::Pointer(format!("/{}/{place}/{path}", list.path())))
                    .collect()
            }
        }
    }

    /// Points a channel's `element` at `target`. A pointer to a node's transform or weights becomes
    /// a plain channel, which every reader plays.
    fn put(&mut self, target: Target, mut element: Value) -> Value {
        match target.pointer() {
            Some(pointer) => {
                self.file.use_extension(ANIMATION_POINTER);
                json::remove(&mut element, &["node"]);
                *["extensions", ANIMATION_POINTER, "pointer"]
                    .into_iter()
                    .fold(&mut element, member) = pointer.into();
            }
            None => {
                json::remove_extension(&mut element, ANIMATION_POINTER);
                element["node"] = target.node().into();
            }
        }
        element["path"] = target.path().into();
        element
    }

    fn has_morph_targets(&self, node: usize) -> bool {
        match (self.builder.nodes[node].mesh, self.builder.nodes[node].origin) {
            (Some(mesh), _) => !self.builder.meshes[mesh.0][0].morph_targets.is_empty(),
            (None, Some((copy, index))) => {
                let weights = self.builder.copies[copy].model.0.hierarchy.rest_weights(index);
                !weights.is_empty() && !self.tree.is_hidden(node)
            }
            (None, None) => false,
        }
    }

    fn add_kept(&mut self, copy: usize, clip: usize) -> Result<()> {
        let (placement, offsets) = (&self.builder.copies[copy], &self.offsets[copy]);
        let model = &*placement.model.0;
        let item = model.document.item(List::Animations, clip)?;
        let mut animation = offsets.element(&model.document, List::Animations, clip)?;
        let written = animation["channels"].as_array_mut().map(std::mem::take).unwrap_or_default();
        let mut channels = Vec::new();
        for (channel, mut element) in item.at().list("channels")?.into_iter().zip(written) {
            match Target::read(&model.document, channel.require("target")?)? {
                Some(known) => {
                    let aim = self.builder.aim(placement, &known);
                    let Some(target) = self.targets(&aim).pop() else { continue };
                    element["target"] = self.put(target, element["target"].take());
                }
                // It was an unknown extension's, which has gone.
                None if element["target"] != channel.value["target"] => continue,
                None => shift(&mut element["target"], "node", List::Nodes, offsets),
            }
            channels.push(element);
        }
        for (index, sampler) in
            animation["samplers"].as_array_mut().into_iter().flatten().enumerate()
        {
            shift(sampler, "input", List::Accessors, offsets);
            shift(sampler, "output", List::Accessors, offsets);
            capitalise(sampler, "interpolation");
            if let Some(curve) = model.animations[clip].cut.get(&index) {
                self.put_keys(sampler, curve);
            }
        }
        if !channels.is_empty() {
            animation["name"] =
                self.name.take().unwrap_or(placement.model.clips()[clip].name()).into();
            animation["channels"] = channels.into();
            self.file.push(List::Animations, animation);
        }
        self.file.check_size()
    }

    /// Gives `sampler` the keys of `curve` in place of its file's.
    fn put_keys(&mut self, sampler: &mut Value, curve: &'a Curve) {
        let (times, values) = (curve.keys.times(), curve.keys.values());
        let mut input =
            self.file.describe(Piece::Floats(times), Component::F32, Shape::Scalar, json!({}));
        (input["min"], input["max"]) = (json!([times.first()]), json!([times.last()]));
        let (piece, component) = match curve.is_flag {
            true => (Piece::Owned(values.iter().map(|&flag| flag as u8).collect()), Component::U8),
            false => (Piece::Floats(values), Component::F32),
        };
        let output = self.file.describe(piece, component, curve.shape, json!({}));
        sampler["input"] = self.file.push(List::Accessors, input).into();
        sampler["output"] = self.file.push(List::Accessors, output).into();
        sampler["interpolation"] = interpolation_name(curve.keys.interpolation()).into();
    }
}

fn shift(owner: &mut Value, key: &str, list: List, offsets: &Offsets<'_>) {
    if let Some(index) = owner.get(key).and_then(json::whole) {
        owner[key] = offsets.moved(list, index).into();
    }
}
