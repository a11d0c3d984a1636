//! Morph weights for another export's meshes, whose targets may come in another order.

use std::collections::HashMap;

use crate::clip::{Curve, MorphTrack};
use crate::{Clip, Error, NodeId};

/// The names of each mesh's morph targets, by its node. One without a name is empty.
pub(super) type TargetNames = HashMap<NodeId, Vec<String>>;

/// `converted`, with `tracks` moved to the meshes that `partner` gives.
pub(super) fn convert(
    converted: Clip,
    tracks: &[MorphTrack],
    [source, target]: [&TargetNames; 2],
    partner: impl Fn(NodeId) -> Option<NodeId>,
) -> Result<Clip, Error> {
    let duration = converted.duration();
    let mut clip = converted.without_morphs();
    for of_mesh in tracks.chunk_by(|a, b| a.node == b.node) {
        let Some(node) = partner(of_mesh[0].node) else { continue };
        let places = places(source.get(&of_mesh[0].node), target.get(&node));
        for MorphTrack { first_target, curve, .. } in of_mesh {
            let Some(places) = &places else {
                clip = clip.with_morphs(node, *first_target, curve.clone())?;
                continue;
            };
            for (index, place) in places.iter().skip(*first_target).take(curve.width()).enumerate()
            {
                if let &Some(place) = place {
                    clip = clip.with_morphs(node, place, column(curve, index)?)?;
                }
            }
        }
    }
    clip.with_duration(duration)
}

/// For each of the source's targets, the one of its name. `None` if they go by order: where the
/// names are the same, or a mesh has none.
fn places(from: Option<&Vec<String>>, to: Option<&Vec<String>>) -> Option<Vec<Option<usize>>> {
    let is_named = |names: &&Vec<String>| names.iter().any(|name| !name.is_empty());
    let (from, to) = from.filter(is_named).zip(to.filter(is_named)).filter(|(a, b)| a != b)?;
    let named = to.iter().enumerate().rev().filter(|(_, name)| !name.is_empty());
    let by_name: HashMap<_, _> = named.map(|(place, name)| (name, place)).collect();
    Some(from.iter().map(|name| by_name.get(name).copied()).collect())
}

fn column(curve: &Curve, index: usize) -> Result<Curve, Error> {
    let values: Vec<_> =
        curve.values().iter().skip(index).step_by(curve.width()).copied().collect();
    Curve::new(curve.interpolation(), 1, curve.times(), values)
}
