//! What a model's file says of time and length.

use std::collections::HashMap;

use jointwise::glam::{Affine3A, Vec3};
use jointwise_assets::Model;
use serde::Serialize;

use crate::edit::frame_rate;

/// The frame rate, unit and size of a model.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FileReport {
    /// Frames a second: what a BVH or an FBX states, or else what most clips' keys show.
    pub fps: Option<f64>,
    /// The metres in one of the file's units, if its format states that. Such a model opens in metres.
    pub unit: Option<f64>,
    /// Along x, y and z, in the lengths that it opens with: the box round its meshes at rest. Without
    /// meshes it is that round its joints, as its first clip starts.
    pub size: [f32; 3],
}

impl FileReport {
    pub(crate) fn new(model: &Model) -> Self {
        // Files round their frame times, to as few as four digits.
        let tidy = |rate: f64| match rate.round() {
            whole if (rate - whole).abs() < 5e-4 * rate => whole,
            _ => format!("{rate:.4e}").parse().unwrap_or(rate),
        };
        // Damaged vertices stop a bake, but are no reason to hide the tree.
        let meshes = model.meshes_at_rest().unwrap_or_default();
        let vertices = meshes.iter().flat_map(|instance| &instance.mesh.positions).copied();
        let size = extent(vertices).or_else(|| extent(joints(model))).unwrap_or_default();
        Self {
            fps: frame_rate(model, None).map(tidy),
            unit: model.stated_unit().map(|unit| format!("{unit:.5e}").parse().unwrap_or(unit)),
            size: size.min(Vec3::MAX).into(),
        }
    }
}

fn extent(points: impl Iterator<Item = Vec3>) -> Option<Vec3> {
    let corners = points.filter(|point| point.is_finite()).map(|point| (point, point));
    corners.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).map(|(low, high)| high - low)
}

/// Not at rest, where a capture may have every bone along one axis.
fn joints(model: &Model) -> impl Iterator<Item = Vec3> {
    let rig = model.rig();
    let rests = rig.nodes().map(|node| (node, rig.rest(node).unwrap_or_default()));
    let mut bases = HashMap::<_, _>::from_iter(rests);
    for track in model.clips().iter().take(1).flat_map(|clip| clip.tracks()) {
        bases.entry(track.node()).and_modify(|basis| track.apply(0.0, basis));
    }
    let mut worlds = HashMap::<_, Affine3A>::new();
    for node in rig.nodes() {
        let above = rig.parent(node).ok().flatten().map(|parent| worlds[&parent]);
        let frame = above.unwrap_or_default() * rig.parent_inverse(node).unwrap_or_default();
        worlds.insert(node, frame * bases[&node].to_affine());
    }
    worlds.into_values().map(|world| world.translation.into())
}
