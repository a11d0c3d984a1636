//! Giving a model other clips.

use std::collections::HashMap;

use jointwise::clip::{Channel, Curve as Keys, Interpolation, MorphTrack, edit};
use jointwise::glam::Quat;
use jointwise::{Clip, Track};
use serde_json::{Value, json};

use super::Draft;
use crate::gltf::{self, ANIMATION_POINTER, Component, Curve, List, Property, Shape, Target, json};
use crate::{Error, Model, Result};

/// The samples that stand for one span of a spline, where morph curves are joined.
const PIECES: usize = 8;

/// One clip of [`Model::with_clips`].
#[derive(Debug, Clone)]
pub struct NewClip {
    clip: Clip,
    /// The model's clip that it is an edit of, and the seconds into that at which it starts.
    original: Option<(usize, f32)>,
}

impl NewClip {
    /// `clip`, which is for the model's rig.
    pub fn new(clip: Clip) -> Self {
        Self { clip, original: None }
    }

    /// Says that it was made of the model's clip number `index`, from `start` seconds on. It keeps
    /// that one's extras, and what it animates besides transforms and morph weights. If nothing but
    /// its name differs, it keeps the very same keys.
    #[must_use]
    pub fn made_of(self, index: usize, start: f32) -> Self {
        Self { original: Some((index, start)), ..self }
    }

    /// Its clip.
    pub fn clip(&self) -> &Clip {
        &self.clip
    }
}

impl Model {
    /// The same model with `clips` in place of its own. One that moves nothing is left out, as glTF
    /// demands; and glTF has no place for events and curves.
    ///
    /// # Errors
    /// If a clip is for another rig or is made of one that the model lacks, or a limit is passed.
    pub fn with_clips(&self, clips: &[NewClip]) -> Result<Self> {
        self.changed(|draft| draft.set_clips(clips))
    }
}

impl Draft<'_> {
    pub(super) fn set_clips(&mut self, clips: &[NewClip]) -> Result<()> {
        let mut elements = Vec::new();
        for clip in clips {
            let element = self.animation(clip)?;
            match element["channels"].as_array().is_some_and(|channels| !channels.is_empty()) {
                true => elements.push((clip.original.map(|it| it.0), element)),
                false => self.warnings.push(Error::invalid(format!(
                    "the clip `{}` moves nothing, and is left out",
                    clip.clip.name()
                ))),
            }
        }
        let count = self.document.count(List::Animations);
        self.document.retain(List::Animations, &vec![false; count]);
        let stay = elements.iter().map(|it| it.0).take(count).eq((0..count).map(Some));
        elements.into_iter().for_each(|it| _ = self.document.push(List::Animations, it.1));
        if stay { Ok(()) } else { self.drop_extensions(self.unknown.of_animations.clone()) }
    }

    fn animation(&mut self, NewClip { clip, original }: &NewClip) -> Result<Value> {
        let model = &*self.model.0;
        let (mut element, mut curves) = (json!({}), Vec::new());
        if let Some((index, start)) = *original {
            let missing = || Error::invalid(format!("the model has no clip {index}"));
            let own = model.clips.get(index).ok_or_else(missing)?;
            element = model.document.item(List::Animations, index)?.value;
            if start == 0.0 && *clip == own.clone().with_name(clip.name()) {
                element["name"] = clip.name().into();
                return Ok(element);
            }
            for (target, curve) in &model.animations[index].curves {
                if matches!(target, Target::Visible(_) | Target::Pointer(_)) {
                    let keys = edit::cut_curve(&curve.keys, start..start + clip.duration())?;
                    curves.push((target.clone(), Curve { keys, ..curve.clone() }));
                }
            }
        }
        let foreign = || Error::invalid(format!("the clip `{}` is for another rig", clip.name()));
        let index_of = |node| model.hierarchy.index_of(node).ok_or_else(foreign);
        for track in clip.tracks() {
            curves.push(of_track(track, index_of(track.node())?)?);
        }
        for tracks in clip.morphs().chunk_by(|a, b| a.node == b.node) {
            let node = index_of(tracks[0].node)?;
            let rest = model.hierarchy.rest_weights(node);
            if !rest.is_empty() {
                let keys = joined(tracks, rest)?;
                curves.push((
                    Target::Weights(node),
                    Curve { keys, shape: Shape::Scalar, is_flag: false },
                ));
            }
        }
        // An animation lasts until its last key.
        let ends_early = |curve: &Curve| curve.keys.times().last() < Some(&clip.duration());
        if curves.iter().all(|(_, curve)| ends_early(curve))
            && let Some((_, curve)) = curves.first_mut()
        {
            curve.keys = held_until(&curve.keys, clip.duration())?;
        }
        element["name"] = clip.name().into();
        [element["channels"], element["samplers"]] = self.add_channels(&curves)?;
        Ok(element)
    }

    /// Gives the channels and the samplers.
    fn add_channels(&mut self, curves: &[(Target, Curve)]) -> Result<[Value; 2]> {
        let (mut channels, mut samplers, mut inputs) = (Vec::new(), Vec::new(), HashMap::new());
        for (target, Curve { keys, shape, is_flag }) in curves {
            let times = Vec::from_iter(keys.times().iter().map(|time| time.to_bits()));
            let input = match inputs.get(&times) {
                Some(&input) => input,
                None => self.add_floats(keys.times(), Shape::Scalar, false)?,
            };
            inputs.insert(times, input);
            let (bytes, component) = match is_flag {
                true => (keys.values().iter().map(|&flag| flag as u8).collect(), Component::U8),
                false => {
                    (keys.values().iter().flat_map(|it| it.to_le_bytes()).collect(), Component::F32)
                }
            };
            let output = self.describe(bytes, component, *shape, false)?;
            let output = self.document.push(List::Accessors, output);
            let mut aim = json!({"node": target.node(), "path": target.path()});
            if let Some(pointer) = target.pointer() {
                json::remove(&mut aim, &["node"]);
                aim["extensions"] = json!({ANIMATION_POINTER: {"pointer": pointer}});
            }
            let how = gltf::interpolation_name(keys.interpolation());
            channels.push(json!({"sampler": samplers.len(), "target": aim}));
            samplers.push(json!({"input": input, "output": output, "interpolation": how}));
        }
        Ok([channels.into(), samplers.into()])
    }
}

fn of_track(track: &Track, node: usize) -> Result<(Target, Curve)> {
    let (property, shape) = match track.channel() {
        Channel::Location => (Property::Translation, Shape::Vec3),
        Channel::Rotation => (Property::Rotation, Shape::Vec4),
        Channel::Scale => (Property::Scale, Shape::Vec3),
    };
    let (mut how, mut values) = (track.interpolation(), track.values());
    // glTF has no spline of one key.
    if how == Interpolation::Cubic && track.times().len() == 1 {
        (how, values) = (Interpolation::Linear, &values[1..2]);
    }
    let numbers = values.iter().flat_map(|&value| {
        let unit = gltf::unit(Quat::from_vec4(value));
        let unit = unit.filter(|_| shape == Shape::Vec4 && how != Interpolation::Cubic);
        unit.map_or(value.to_array(), |unit| unit.to_array()).into_iter().take(shape.width())
    });
    let keys = Keys::new(how, shape.width(), track.times(), Vec::from_iter(numbers))?;
    Ok((Target::Transform(node, property), Curve { keys, shape, is_flag: false }))
}

/// One curve for all of a mesh's weights, which are `rest` where none of `tracks` has them.
fn joined(tracks: &[MorphTrack], rest: &[f32]) -> Result<Keys> {
    if let [only] = tracks
        && (only.first_target, only.curve.width()) == (0, rest.len())
        && only.curve.times().len() > 1
    {
        return Ok(only.curve.clone());
    }
    let steps = tracks.iter().all(|track| track.curve.interpolation() == Interpolation::Step);
    let mut times = Vec::new();
    for MorphTrack { curve, .. } in tracks {
        times.extend(curve.times());
        for &[from, to] in curve.times().array_windows().filter(|_| !steps) {
            match curve.interpolation() {
                Interpolation::Step => times.push(to.next_down()),
                Interpolation::Cubic => times.extend(
                    (1..PIECES).map(|piece| from + (to - from) * piece as f32 / PIECES as f32),
                ),
                _ => {}
            }
        }
    }
    times.sort_by(f32::total_cmp);
    times.dedup();
    let size = 4 * times.len() as u64 * rest.len() as u64;
    crate::limits::check_held("the morph weights would take", size, 3)?;
    let mut values = rest.repeat(times.len());
    for (weights, &time) in values.chunks_mut(rest.len()).zip(&times) {
        for track in tracks {
            let own = weights.iter_mut().skip(track.first_target);
            own.zip(track.curve.sample(time)).for_each(|(weight, value)| *weight = value);
        }
    }
    let how = if steps { Interpolation::Step } else { Interpolation::Linear };
    Ok(Keys::new(how, rest.len(), times, values)?)
}

/// `keys`, with one more at `end` that changes nothing.
fn held_until(keys: &Keys, end: f32) -> Result<Keys> {
    let (width, mut values) = (keys.width(), keys.values().to_vec());
    if keys.interpolation() == Interpolation::Cubic {
        let flat = || std::iter::repeat_n(0.0, width);
        values.truncate(values.len() - width);
        values.extend(flat().chain(flat()).chain(keys.sample(end)).chain(flat()));
    } else {
        values.extend(keys.sample(end));
    }
    Ok(Keys::new(keys.interpolation(), width, [keys.times(), &[end]].concat(), values)?)
}
