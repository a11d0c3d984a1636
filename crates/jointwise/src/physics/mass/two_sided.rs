//! Exporters make a mesh two-sided by writing each face in both windings, whose volumes then cancel.

use std::collections::BTreeMap;

use glam::DVec3;

use super::holes;
use crate::physics::shape::surface::{Sets, Surface, vector_area};
use crate::physics::shape::topology::Topology;

/// A piece cancels if its volume is under this share of the tetrahedra that it is summed from.
const CANCELLED: f64 = 0.02;

/// Two triangles whose normals have a lower cosine are the two sides of one face.
const FOLDED: f64 = -0.9;

/// The most triangles at one edge that are compared, which keeps the walk linear.
const CHOICES: usize = 16;

/// Keeps the outer side of each two-sided piece, and nothing of one that is an open sheet.
pub(super) fn keep_outer_sides(surface: &mut Surface) {
    let (mut sets, mut sums) = (surface.connected(), vec![[0.0; 2]; surface.points.len()]);
    for &face in &surface.triangles {
        let leader = sets.leader(face[0]) as usize;
        let volume = tetrahedron(surface.points[leader], surface.corners(face));
        sums[leader] = [sums[leader][0] + volume, sums[leader][1] + volume.abs()];
    }
    let mut pieces: BTreeMap<u32, Vec<[u32; 3]>> = BTreeMap::new();
    surface.triangles.retain(|&face| {
        let leader = sets.leader(face[0]);
        let [signed, whole] = sums[leader as usize];
        let cancels = signed.abs() < CANCELLED * whole;
        if cancels {
            pieces.entry(leader).or_default().push(face);
        }
        !cancels
    });
    for piece in pieces.into_values() {
        let (own, vertices) = apart(&surface.points, &piece);
        let Some(sides) = sides(&own) else {
            surface.triangles.extend(piece);
            continue;
        };
        for side in sides.iter().filter(|side| encloses_a_solid(&own.points, side)) {
            surface.triangles.extend(side.iter().map(|face| face.map(|at| vertices[at as usize])));
        }
    }
}

fn tetrahedron(apex: DVec3, corners: [DVec3; 3]) -> f64 {
    (corners[0] - apex).dot(vector_area(corners)) / 3.0
}

/// `triangles` with only their own points, and where those were.
fn apart(points: &[DVec3], triangles: &[[u32; 3]]) -> (Surface, Vec<u32>) {
    let mut vertices = triangles.as_flattened().to_vec();
    vertices.sort_unstable();
    vertices.dedup();
    let place = |vertex| vertices.partition_point(|&other| other < vertex) as u32;
    let triangles = triangles.iter().map(|face| face.map(place)).collect();
    (
        Surface { points: vertices.iter().map(|&at| points[at as usize]).collect(), triangles },
        vertices,
    )
}

/// The layers of `piece`, by flood fill over the flattest way across each edge. `None` if it has just
/// one, and cancels because it is thin or has flipped triangles.
fn sides(piece: &Surface) -> Option<Vec<Vec<[u32; 3]>>> {
    let (topology, count) = (Topology::of(piece), piece.triangles.len());
    let doubled: usize = topology.edges().map(<[_]>::len).filter(|&uses| uses > 2).sum();
    if 4 * doubled < 3 * count {
        return None;
    }
    let normal =
        |at: u32| vector_area(piece.corners(piece.triangles[at as usize])).normalize_or_zero();
    let mut layers = Sets::new(count);
    for uses in topology.edges() {
        for own in uses.iter().take(CHOICES) {
            let across = uses.iter().take(CHOICES).filter(|other| other.forward != own.forward);
            let bends = across
                .map(|other| (normal(own.triangle).dot(normal(other.triangle)), other.triangle));
            if let Some((_, other)) =
                bends.filter(|it| it.0 > FOLDED).max_by(|a, b| a.0.total_cmp(&b.0))
            {
                layers.join(own.triangle, other);
            }
        }
    }
    let mut sides: BTreeMap<u32, Vec<[u32; 3]>> = BTreeMap::new();
    for (&face, at) in piece.triangles.iter().zip(0..) {
        sides.entry(layers.leader(at)).or_default().push(face);
    }
    Some(sides.into_values().collect())
}

/// Whether `side` faces outward, and is closed but for small holes.
fn encloses_a_solid(points: &[DVec3], side: &[[u32; 3]]) -> bool {
    let mut closed = apart(points, side).0;
    let caps = holes::cap(&mut closed);
    let volumes =
        closed.triangles.iter().map(|&face| tetrahedron(closed.points[0], closed.corners(face)));
    let volume: f64 = volumes.sum();
    volume > 0.0 && caps.refusal(&closed, volume).is_none()
}
