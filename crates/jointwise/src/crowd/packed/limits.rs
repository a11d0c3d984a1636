//! What a packed character may ask for. A file that passes takes memory in proportion to its size,
//! and its clips cannot make a matrix overflow.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use glam::{DMat3, DVec3, DVec4};

use super::stored::Budget;
use crate::clip::{Channel, Curve, RootMotionSet};
use crate::crowd::build::{clip_indices, quoted, within};
use crate::crowd::{CharacterDescription, ReferencePose};
use crate::{Clip, Error, NodeId, Rig, Track};

/// The largest length, scale or weight. A product of three is finite: a root, a joint and a bind.
pub(super) const LARGEST: f64 = 1e12;
/// The most iterations of a solver, and the most restarts, as in a character file.
const MOST_TRIES: u32 = 10_000;

/// Takes from `budget` the parts of a character that grow as a product of two of its lists.
pub(super) fn reserve_assembly(
    description: &CharacterDescription,
    budget: &mut Budget,
) -> Result<(), Error> {
    let CharacterDescription { rig, clips, sockets, layers, states, ik, lods, .. } = description;
    let tracks = clips.iter().flat_map(Clip::tracks);
    let channels: HashSet<_> = tracks.map(|track| (track.node(), track.channel())).collect();
    budget.take(clips.len(), 16 * channels.len())?;
    let nodes = slots(rig) + sockets.len();
    let masks = layers.iter().map(|it| &it.mask).chain(states.iter().map(|it| &it.mask));
    budget.take(masks.map(Vec::len).sum(), 4 * nodes)?;
    budget.take(lods.iter().map(|lod| 1 + lod.without.len()).sum(), 4 * nodes)?;
    budget.take(layers.len(), 64 * nodes)?;
    budget.take(description.springs.len().min(1), 512 * nodes)?;
    for solver in ik.iter().map(|ik| &ik.solver) {
        let tips = solver.tips.len();
        budget.take(tips + 1, 64 * nodes + 1024 * tips)?;
    }
    budget.take(clips.len(), nodes / 2)
}

/// Takes from `budget` the keys that clip number `index` gains when its travel is put back.
pub(super) fn reserve_travel(
    rig: &Rig,
    motions: &RootMotionSet,
    (index, clip): (usize, &Clip),
    budget: &mut Budget,
) -> Result<(), Error> {
    let extraction = &motions.extractions[index];
    let path = motions.trajectories[index].as_ref().map_or(0, |path| path.samples().1.len());
    for &node in extraction.stand.iter().flat_map(|stand| &stand.1).chain(&extraction.nodes) {
        let lineage = std::iter::successors(Some(node), |&node| rig.parent(node).ok()?);
        let (mut depth, mut keys) = (0, 2);
        for node in lineage {
            let channels = [Channel::Location, Channel::Rotation, Channel::Scale];
            let tracks = channels.into_iter().filter_map(|channel| clip.track(node, channel));
            keys += tracks.map(|track| track.times().len()).sum::<usize>();
            depth += 1;
        }
        // A span between keys is sampled 120 times a second, and at most 120 times.
        let between = keys.min(clip.duration().ceil() as usize).saturating_mul(120);
        budget.take(between.saturating_add(keys + path + depth), 64)?;
    }
    Ok(())
}

/// `rig` has the sockets, and every node that the description names.
pub(super) fn check_ranges(description: &CharacterDescription, rig: &Rig) -> Result<(), Error> {
    let too_large = |what: &str| Error::invalid(what, format!("passes the limit of {LARGEST:e}"));
    let are_small = |numbers: &[f32]| numbers.iter().all(|it| f64::from(it.abs()) <= LARGEST);
    for ik in &description.ik {
        if ik.solver.iterations.unwrap_or(0).max(ik.solver.restarts) > MOST_TRIES {
            let (what, limit) = ("iterations or restarts", MOST_TRIES as usize);
            return Err(within("the solver", &ik.name)(Error::TooMany { what, limit }));
        }
    }
    let mut binds = description.skins.iter().flat_map(|skin| skin.inverse_binds());
    if !binds.all(|bind| are_small(&bind.to_cols_array())) {
        return Err(too_large("an inverse bind matrix"));
    }
    if !description.morphs.iter().all(|(_, weights)| are_small(weights)) {
        return Err(too_large("a morph weight"));
    }
    for clip in &description.clips {
        let curves = clip.curves().iter().map(|(_, curve)| curve);
        let mut curves = curves.chain(clip.morphs().iter().map(|track| &track.curve));
        let is_small = |curve: &Curve| are_small(curve.times()) && are_small(curve.values());
        if !(are_small(&[clip.duration()]) && curves.all(is_small)) {
            return Err(within("the clip", clip.name())(too_large("a time or a weight")));
        }
    }
    match overflowing(description, rig)? {
        Some(node) => Err(too_large(&format!("the place or size of {}", quoted(rig.name(node)?)))),
        None => Ok(()),
    }
}

/// The first node whose world matrix some blend of the clips might take past [`LARGEST`].
fn overflowing(description: &CharacterDescription, rig: &Rig) -> Result<Option<NodeId>, Error> {
    let (clips, gains) = (&description.clips, additive_gains(description, rig)?);
    // By slot: the longest location and the largest scale, first in the parent's space.
    let mut bounds = vec![[0.0_f64; 2]; slots(rig)];
    for track in clips.iter().flat_map(Clip::tracks) {
        let [reach, scale] = &mut bounds[track.node().slot()];
        let points = track.control_points();
        match track.channel() {
            Channel::Location => *reach = points.map(DVec4::length).fold(*reach, f64::max),
            Channel::Scale => {
                *scale = points.map(|it| it.abs().max_element()).fold(*scale, f64::max)
            }
            Channel::Rotation => {}
        }
    }
    for node in rig.nodes() {
        let (rest, inverse) = (rig.rest(node)?, rig.parent_inverse(node)?.as_daffine3());
        let [reach, scale] = bounds[node.slot()];
        let reach = reach.max(rest.location.as_dvec3().length());
        let scale = scale.max(rest.scale.abs().max_element().into()) * gains[node.slot()];
        let [from, size] = rig.parent(node)?.map_or([0.0, 1.0], |parent| bounds[parent.slot()]);
        let (offset, stretch) = (inverse.translation.length(), most_stretch(inverse.matrix3));
        let world = [from + size * (offset + stretch * reach), size * stretch * scale];
        if [reach, scale, offset, stretch].iter().chain(&world).any(|&bound| bound > LARGEST) {
            return Ok(Some(node));
        }
        bounds[node.slot()] = world;
    }
    Ok(None)
}

/// By slot: the most that the states of additive layers multiply a scale by. They divide by their
/// reference's, which may be tiny.
fn additive_gains(description: &CharacterDescription, rig: &Rig) -> Result<Vec<f64>, Error> {
    let CharacterDescription { clips, layers, states, .. } = description;
    let indices = clip_indices(clips);
    let mut played = BTreeMap::<_, BTreeSet<_>>::new();
    for state in states {
        let own = state.clips.iter().filter_map(|name| indices.get(name));
        played.entry(state.layer.as_ref()).or_default().extend(own.map(|&clip| clip as usize));
    }
    let largest_scales = |clip: &Clip| {
        let scales = clip.tracks().iter().filter(|track| track.channel() == Channel::Scale);
        let largest =
            |it: &Track| it.control_points().map(DVec4::abs).fold(DVec4::ZERO, DVec4::max);
        Vec::from_iter(scales.map(|track| (track.node(), largest(track).truncate())))
    };
    let (scales, mut gains) =
        (Vec::from_iter(clips.iter().map(largest_scales)), vec![1.0; slots(rig)]);
    for layer in layers.iter().filter(|layer| layer.additive) {
        let mut own = BTreeMap::<NodeId, f64>::new();
        for &clip in played.get(&Some(&layer.name)).into_iter().flatten() {
            let reference = match &layer.reference {
                ReferencePose::Start => Some(&clips[clip]),
                ReferencePose::Rest => None,
                ReferencePose::Clip(name) => indices.get(name).map(|&it| &clips[it as usize]),
            };
            for &(node, largest) in &scales[clip] {
                let mut from = rig.rest(node)?;
                if let Some(track) = reference.and_then(|it| it.track(node, Channel::Scale)) {
                    track.apply(0.0, &mut from);
                }
                // Against a scale of zero, a layer adds nothing.
                let ratio = largest / from.scale.abs().as_dvec3();
                let ratio = DVec3::select(ratio.is_finite_mask(), ratio, DVec3::ONE);
                let gain = own.entry(node).or_insert(1.0);
                *gain = gain.max(ratio.max_element());
            }
        }
        for (node, gain) in own {
            gains[node.slot()] = f64::MAX.min(gains[node.slot()] * gain);
        }
    }
    Ok(gains)
}

/// A bound on the largest singular value, by Gershgorin's theorem. It is 1 for a rotation.
fn most_stretch(matrix: DMat3) -> f64 {
    let square = (matrix.transpose() * matrix).abs();
    (square.x_axis + square.y_axis + square.z_axis).max_element().sqrt()
}

fn slots(rig: &Rig) -> usize {
    rig.nodes().map(|node| node.slot() + 1).max().unwrap_or(0)
}
