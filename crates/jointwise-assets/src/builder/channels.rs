//! Writing animations: the sampled ones, then the models' own.

use jointwise::clip::Interpolation;
use serde_json::{Value, json};

use super::GltfBuilder;
use super::animation::{Aim, Channel, Sampled, Values};
use super::assembly::{Assembly, Elements, Piece};
use super::merge::{Offsets, capitalise};
use super::tree::Tree;
use crate::Result;
use crate::gltf::{ANIMATION_POINTER, Component, List, Shape, Target, json, references};

pub(super) fn add_animations<'a>(
    file: &mut Assembly<'a>,
    builder: &'a GltfBuilder,
    tree: &Tree<'_>,
    offsets: &[Offsets],
) -> Result<()> {
    let (view, start) = (file.count(List::Views), file.binary_length());
    let inputs = vec![None; builder.times.len()];
    let mut writer = Writer { file, builder, tree, offsets, view, start, inputs };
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
    offsets: &'b [Offsets],
    /// The one view of all sampled keys, and where it begins.
    view: usize,
    start: u64,
    /// The accessor of each of the builder's times, once a channel has used them.
    inputs: Vec<Option<usize>>,
}

impl<'a> Writer<'a, '_> {
    fn add_sampled(&mut self, animation: &'a Sampled) {
        let (mut channels, mut samplers) = (Elements::default(), Elements::default());
        for channel in &animation.channels {
            let mut target = json!({});
            if self.put_target(&mut target, &channel.aim) {
                let sampler = samplers.push(self.sampler(channel));
                channels.push(format_args!(r#"{{"sampler":{sampler},"target":{target}}}"#));
            }
        }
        if channels.count > 0 {
            let (name, channels, samplers) = (json!(animation.name), channels.text, samplers.text);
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
        let interpolation = match channel.interpolation {
            Interpolation::Step => "STEP",
            Interpolation::Cubic => "CUBICSPLINE",
            _ => "LINEAR",
        };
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

    /// Points `target` at `aim`, or tells that the file has nothing there to animate. A pointer to
    /// a node's transform or weights becomes a plain channel, which every reader plays.
    fn put_target(&self, target: &mut Value, aim: &Aim) -> bool {
        match aim {
            Aim::Node(Target::Weights(node)) if !self.has_morph_targets(*node) => return false,
            Aim::Node(aim @ (Target::Transform(node, _) | Target::Weights(node))) => {
                json::remove_extension(target, ANIMATION_POINTER);
                target["node"] = self.tree.place(*node).into();
                target["path"] = aim.path().into();
            }
            Aim::Node(Target::Pointer(_)) => return false,
            Aim::Pointer(copy, pointer) => {
                let moved = List::of_pointer(pointer).map(|(list, index, rest)| {
                    format!("/{}/{}{rest}", list.path(), self.offsets[*copy].moved(list, index))
                });
                target["path"] = "pointer".into();
                target["extensions"][ANIMATION_POINTER]["pointer"] =
                    json!(moved.as_ref().unwrap_or(pointer));
            }
        }
        true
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
        let document = &placement.model.0.document;
        let item = document.item(List::Animations, clip)?;
        let mut channels = Vec::new();
        for channel in item.at().list("channels")? {
            let mut element = channel.value.clone();
            let target = &mut element["target"];
            match Target::read(document, channel.require("target")?)? {
                Some(known) if !self.put_target(target, &self.builder.aim(placement, &known)) => {
                    continue;
                }
                Some(_) => {}
                None => shift(target, "node", List::Nodes, offsets),
            }
            channels.push(element);
        }
        let mut animation = item.value;
        references::remap(List::Animations, &mut animation, |list, index| {
            offsets.moved(list, index)
        });
        for sampler in animation["samplers"].as_array_mut().into_iter().flatten() {
            shift(sampler, "input", List::Accessors, offsets);
            shift(sampler, "output", List::Accessors, offsets);
            capitalise(sampler, "interpolation");
        }
        if !channels.is_empty() {
            animation["name"] = placement.model.clips()[clip].name().into();
            animation["channels"] = channels.into();
            self.file.push(List::Animations, animation);
        }
        Ok(())
    }
}

fn shift(owner: &mut Value, key: &str, list: List, offsets: &Offsets) {
    if let Some(index) = owner.get(key).and_then(json::whole) {
        owner[key] = offsets.moved(list, index).into();
    }
}
