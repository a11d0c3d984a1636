//! Per-joint bounding boxes: what each node carries of the meshes, in its own space.
//!
//! A skinned vertex is a weighted mean of the places to which its joints carry it. Each of those
//! lies in its joint's box, so the vertex lies in the convex hull of the placed boxes, in any pose.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use jointwise::NodeId;
use jointwise::clip::{Curve, Interpolation};
use jointwise::glam::{Affine3A, Vec3};

use crate::{Error, Mesh, MeshInstance, Model, ModelSkin, Result};

/// The least and the greatest corner.
type Corners = [Vec3; 2];

const EMPTY: Corners = [Vec3::INFINITY, Vec3::NEG_INFINITY];

/// By node. `morphs` has the rest weights of the nodes that have morph targets.
pub(crate) fn of_nodes(
    model: &Model,
    meshes: &[MeshInstance],
    morphs: &[(NodeId, Vec<f32>)],
) -> Result<Vec<(NodeId, Corners)>> {
    let ranges = weight_ranges(model, morphs);
    // Many nodes may show one mesh, which is then measured once.
    let (mut measured, mut boxes) = (HashMap::new(), BTreeMap::new());
    for MeshInstance { node, skin, offset, mesh } in meshes {
        let ranges = ranges.get(node).map_or(&[][..], Vec::as_slice);
        let bits = Vec::from_iter(ranges.as_flattened().iter().map(|weight| weight.to_bits()));
        let key = (Arc::as_ptr(mesh), *skin, bits);
        match skin.map(|skin| &model.skins()[skin]) {
            Some(_) if measured.insert(key.clone(), EMPTY).is_some() => {}
            Some(skin) => {
                for (&joint, corners) in skin.joints.iter().zip(of_joints(mesh, skin, ranges)) {
                    grow(boxes.entry(joint).or_insert(EMPTY), corners);
                }
            }
            None => {
                let corners = *measured.entry(key).or_insert_with(|| of_mesh(mesh, ranges));
                if corners != EMPTY {
                    grow(boxes.entry(*node).or_insert(EMPTY), transformed(corners, offset));
                }
            }
        }
    }
    boxes.retain(|_, corners| *corners != EMPTY);
    match boxes.iter().find(|(_, corners)| !corners.iter().all(|corner| corner.is_finite())) {
        Some((&node, _)) => {
            let name = model.rig().name(node).unwrap_or_default();
            Err(Error::invalid(format!("what `{name}` carries is too large for 32-bit numbers")))
        }
        None => Ok(boxes.into_iter().collect()),
    }
}

/// For each morph target, the least and greatest weight: 0 and 1, unless the rest pose or a clip
/// goes further.
fn weight_ranges(model: &Model, morphs: &[(NodeId, Vec<f32>)]) -> HashMap<NodeId, Vec<[f32; 2]>> {
    let at_rest = |(node, weights): &(NodeId, Vec<f32>)| {
        (*node, weights.iter().map(|weight| [weight.min(0.0), weight.max(1.0)]).collect())
    };
    let mut ranges: HashMap<_, Vec<_>> = morphs.iter().map(at_rest).collect();
    for track in model.clips().iter().flat_map(|clip| clip.morphs()) {
        let targets = ranges.get_mut(&track.node).into_iter().flatten().skip(track.first_target);
        for (column, [low, high]) in targets.take(track.curve.width()).enumerate() {
            for weight in control_points(&track.curve, column) {
                *low = low.min(weight);
                *high = high.max(weight);
            }
        }
    }
    ranges
}

/// Values between which one number of `curve` stays: its keys, and a cubic's Bézier handles.
fn control_points(curve: &Curve, column: usize) -> impl Iterator<Item = f32> {
    let (times, value) =
        (curve.times(), move |at: usize| curve.values()[at * curve.width() + column]);
    (0..times.len()).flat_map(move |key| {
        if curve.interpolation() != Interpolation::Cubic {
            return [value(key); 3];
        }
        let before = times[key] - times[key.saturating_sub(1)];
        let after = times.get(key + 1).map_or(0.0, |next| next - times[key]);
        let [arriving, own, leaving] = [0, 1, 2].map(|part| value(3 * key + part));
        [own - arriving * before / 3.0, own, own + leaving * after / 3.0]
    })
}

fn of_mesh(mesh: &Mesh, ranges: &[[f32; 2]]) -> Corners {
    let mut corners = EMPTY;
    for vertex in 0..mesh.positions.len() {
        grow(&mut corners, of_vertex(mesh, vertex, ranges, &Affine3A::IDENTITY));
    }
    corners
}

/// In the order of the skin's joints.
fn of_joints(mesh: &Mesh, skin: &ModelSkin, ranges: &[[f32; 2]]) -> Vec<Corners> {
    let mut boxes = vec![EMPTY; mesh.joints_needed()];
    for vertex in 0..mesh.positions.len() {
        for (joint, _) in mesh.influences(vertex) {
            grow(&mut boxes[joint], of_vertex(mesh, vertex, ranges, &skin.inverse_binds[joint]));
        }
    }
    boxes
}

/// Round all the places to which morph targets can take one vertex, after `matrix`.
fn of_vertex(mesh: &Mesh, vertex: usize, ranges: &[[f32; 2]], matrix: &Affine3A) -> Corners {
    let [mut low, mut high] = [matrix.transform_point3(mesh.positions[vertex]); 2];
    for (target, &[least, most]) in mesh.morph_targets.iter().zip(ranges) {
        let Some(&offset) = target.positions.get(vertex) else { continue };
        let offset = matrix.transform_vector3(offset);
        low += (offset * least).min(offset * most);
        high += (offset * least).max(offset * most);
    }
    [low, high]
}

/// Arvo's method (Graphics Gems, 1990): each axis adds its least and its greatest part.
fn transformed([low, high]: Corners, matrix: &Affine3A) -> Corners {
    let mut corners = [Vec3::from(matrix.translation); 2];
    for axis in 0..3 {
        let [a, b] = [low, high].map(|corner| Vec3::from(matrix.matrix3.col(axis) * corner[axis]));
        corners[0] += a.min(b);
        corners[1] += a.max(b);
    }
    corners
}

fn grow(corners: &mut Corners, [low, high]: Corners) {
    *corners = [corners[0].min(low), corners[1].max(high)];
}
