//! A glTF's animations, as clips.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use jointwise::clip::{Interpolation, Mask};
use jointwise::{Clip, NodeId};

use super::hierarchy::unique_names;
use super::json::At;
use super::sampler::{Sampler, Wanted};
use super::{Curve, Document, Hierarchy, List, Target};
use crate::{Error, Playing, Result, limits};

/// About how many times its text a parsed animation takes.
const TREE_GROWTH: u64 = 20;

/// What an animation holds besides the tracks of its clip.
#[derive(Default)]
pub(crate) struct Animation {
    pub curves: BTreeMap<Target, Curve>,
    /// By sampler: the keys of those that began before time 0, from 0 on.
    pub cut: BTreeMap<usize, Curve>,
}

/// One value that some clips animate, other than a transform.
pub(crate) struct Carried<'a> {
    /// One of the curves that do.
    pub curve: &'a Curve,
    pub width: usize,
    /// Whether they all step.
    pub holds: bool,
}

/// What `clips` animate besides transforms. A node's morph weights are one value, also where a
/// clip has just one of them.
pub(crate) fn carried<'a>(
    all: &'a [Animation],
    hierarchy: &Hierarchy,
    clips: impl IntoIterator<Item = usize>,
) -> BTreeMap<Target, Carried<'a>> {
    let played = BTreeSet::from_iter(clips).into_iter().filter_map(|clip| all.get(clip));
    let mut carried = BTreeMap::new();
    for (target, curve) in played.flat_map(|animation| &animation.curves) {
        let (target, width) = match *target {
            Target::Weight(node, _) => (Target::Weights(node), hierarchy.rest_weights(node).len()),
            _ => (target.clone(), curve.keys.width()),
        };
        let entry = carried.entry(target).or_insert(Carried { curve, width, holds: true });
        entry.holds &= curve.keys.interpolation() == Interpolation::Step;
    }
    carried
}

/// Lays each of `playing` that animates `target` over `value`. A mask reaches it through `owners`.
pub(crate) fn lay_over(
    all: &[Animation],
    target: &Target,
    owners: &[NodeId],
    playing: &[Playing],
    value: &mut [f32],
) {
    for layer in playing.iter().filter(|layer| layer.weight.is_finite()) {
        let Some(Animation { curves, .. }) = all.get(layer.clip) else { continue };
        let reach = |mask: &Mask| owners.iter().map(|&node| mask.weight(node)).fold(0.0, f32::max);
        let weight = layer.weight.clamp(0.0, 1.0) * layer.mask.as_deref().map_or(1.0, reach);
        let blend = |curve: &Curve, value: &mut [f32]| {
            for (value, sampled) in value.iter_mut().zip(curve.keys.sample(layer.time)) {
                *value = (1.0 - weight) * *value + weight * sampled;
            }
        };
        if let Some(curve) = curves.get(target).filter(|curve| curve.keys.width() == value.len()) {
            blend(curve, value);
        }
        let Target::Weights(node) = *target else { continue };
        for (one, curve) in curves.range(Target::Weight(node, 0)..Target::Weight(node, value.len()))
        {
            if let Target::Weight(_, place) = *one {
                blend(curve, &mut value[place..=place]);
            }
        }
    }
}

pub(crate) fn read_animations(
    document: &Document,
    hierarchy: &Hierarchy,
    warnings: &mut Vec<Error>,
) -> Result<(Vec<Clip>, Vec<Animation>)> {
    let (mut names, mut decoded) = (Vec::new(), 0);
    limits::check_room(
        "reading the animations",
        TREE_GROWTH * document.text_size(List::Animations),
    )?;
    let items: Vec<_> = document.items(List::Animations).collect::<Result<_>>()?;
    for item in &items {
        names.push(item.at().name()?.to_owned());
        // Channels may share accessors, so a small file can unpack to a great deal.
        for (_, _, sampler) in channels(item.at())? {
            decoded += document.accessor(sampler.require("input")?)?.decoded_size();
            decoded += document.accessor(sampler.require("output")?)?.decoded_size();
        }
    }
    limits::check_held("the animations unpack to", decoded, 5)?;
    let mut early = None;
    let named = unique_names(names, "clip").into_iter().zip(items);
    let read =
        named.map(|(name, item)| read_animation(document, hierarchy, &name, item.at(), &mut early));
    let read = read.collect();
    warnings.extend(early);
    read
}

/// Each channel with its sampler, and that one's index.
fn channels(animation: At<'_>) -> Result<Vec<(At<'_>, usize, At<'_>)>> {
    let samplers = animation.list("samplers")?;
    let mut pairs = Vec::new();
    for channel in animation.list("channels")? {
        let sampler = channel.require("sampler")?.index("samplers", samplers.len())?;
        pairs.push((channel, sampler, samplers[sampler]));
    }
    Ok(pairs)
}

/// `early` takes a warning of the file's first keys before time 0.
fn read_animation(
    document: &Document,
    hierarchy: &Hierarchy,
    name: &str,
    at: At<'_>,
    early: &mut Option<Error>,
) -> Result<(Clip, Animation)> {
    let (mut tracks, mut animation, mut seen) = (Vec::new(), Animation::default(), HashSet::new());
    let mut duration = 0.0f32;
    for (channel, index, sampler) in channels(at)? {
        let Some(target) = Target::read(document, channel.require("target")?)? else { continue };
        if !seen.insert(target.clone()) {
            return Err(channel.error("has the same target as an earlier channel"));
        }
        let weights = target.node().map_or(0, |node| hierarchy.rest_weights(node).len());
        let (wanted, exists) = match target {
            Target::Transform(_, property) => (Wanted::Transform(property), true),
            Target::Weights(_) if weights == 0 => (Wanted::Anything, false),
            Target::Weights(_) => (Wanted::Scalars(weights), true),
            Target::Weight(_, place) => (Wanted::Scalars(1), place < weights),
            Target::Visible(_) => (Wanted::Scalars(1), true),
            Target::Pointer(_) => (Wanted::Anything, true),
        };
        let keys = Sampler::read(document, sampler, wanted)?;
        duration = keys.times.iter().copied().fold(duration, f32::max);
        if let Some(first) = keys.cut_from {
            let message =
                format!("`{name}` has a key at {first} s; what lies before time 0 is left out");
            early.get_or_insert_with(|| sampler.error(message));
            animation.cut.insert(index, keys.curve()?);
        }
        match target {
            Target::Transform(node, property) => {
                tracks.push(keys.track(hierarchy.ids[node], property)?)
            }
            _ if exists => _ = animation.curves.insert(target, keys.curve()?),
            _ => {}
        }
    }
    let mut clip = Clip::new(name, tracks);
    // A curve for one weight comes after that for all of its node's, and so counts over it.
    for (target, curve) in &animation.curves {
        let (node, first) = match *target {
            Target::Weights(node) => (node, 0),
            Target::Weight(node, place) => (node, place),
            _ => continue,
        };
        clip =
            clip.and_then(|clip| clip.with_morphs(hierarchy.ids[node], first, curve.keys.clone()));
    }
    let clip = clip.and_then(|clip| clip.with_duration(duration));
    Ok((clip.map_err(|error| at.place(error))?, animation))
}
