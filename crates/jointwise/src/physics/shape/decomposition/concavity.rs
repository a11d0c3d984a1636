//! Concavity as a sampled one-sided Hausdorff distance: how far a piece's hull reaches into the air.
//!
//! It is sampled both over the hull and out from the surface, as in CoACD (Wei et al. 2022). The
//! first finds wide gaps, and the second small holes and sealed cavities.

use glam::DVec3;

use super::geometry::{Plane, pick, spread};
use super::piece::Piece;
use super::solid::{Kind, Solid};
use crate::physics::shape::surface::Surface;
use crate::physics::shape::surface::vector_area;

/// Past this many tolerances, a piece is plainly to be cut, and is measured no further.
const PLAIN: f64 = 8.0;
/// A piece that passes, but reaches this share of the tolerance, is sampled again more densely.
const NEAR: f64 = 0.6;
/// Samples of each sort whose distance is measured at first.
const PROBES: usize = 32;

/// A sample of the surface that lies under the hull: a bit of the wall of a pocket.
#[derive(Clone, Copy)]
pub(super) struct Wall {
    pub point: DVec3,
    /// Facing the pocket.
    pub plane: Plane,
    /// Along the normal to the hull.
    pub depth: f64,
    /// The area that the sample stands for.
    pub area: f64,
    /// Whether it is on a large flat face.
    pub flat: bool,
}

/// The planes of a hull's triangles.
pub(super) fn planes(hull: &Surface) -> Vec<Plane> {
    let corners = hull.triangles.iter().map(|&triangle| hull.corners(triangle));
    corners.filter_map(|it| Some(Plane::through(it[0], vector_area(it).try_normalize()?))).collect()
}

/// Samples the piece, half by area and half by polygon, as small features have little area.
pub(super) fn walls(piece: &Piece, hull: &[Plane], solid: &Solid) -> Vec<Wall> {
    let mut patches = Vec::new();
    for (face, corners) in piece.polygons() {
        let face = &solid.faces[face as usize];
        if face.kind == Kind::Rim {
            let area = corners[0].distance(corners[1]) * solid.tolerances.curved;
            patches.push((face, [corners[0], corners[1], corners[0].midpoint(corners[1])], area));
        }
        for pair in corners[1..].windows(2) {
            let triangle = [corners[0], pair[0], pair[1]];
            patches.push((face, triangle, vector_area(triangle).length()));
        }
    }
    patches.retain(|&(face, _, area)| area > 0.0 && face.normal != DVec3::ZERO);
    let mean = patches.iter().map(|patch| patch.2).sum::<f64>() / patches.len() as f64;
    let shares: Vec<f64> = patches.iter().map(|patch| patch.2 + mean).collect();
    let count = (96 + patches.len() / 8).min(1024);
    solid.spend(count * hull.len() / 8);
    let mut walls = Vec::new();
    for (number, index) in pick(&shares, count).into_iter().enumerate() {
        let (face, corners, area) = patches[index];
        let point = spread(corners, number);
        // A rim in the plane of a cut may have been parted from its sheet.
        if face.kind == Kind::Rim
            && hull.iter().any(|side| side.height(point) > solid.tolerances.flat)
        {
            continue;
        }
        let plane = face.flat.unwrap_or(Plane::through(point, face.normal));
        let sides = [plane, plane.flipped()];
        for &plane in &sides[..if face.kind == Kind::Sheet { 2 } else { 1 }] {
            let depth = depth_along(point, plane.normal, hull);
            if depth > solid.tolerances.flat {
                walls.push(Wall {
                    point,
                    plane,
                    depth,
                    area: area / shares[index],
                    flat: face.flat.is_some(),
                });
            }
        }
    }
    walls
}

/// How far a ray goes before it leaves a hull.
fn depth_along(point: DVec3, direction: DVec3, hull: &[Plane]) -> f64 {
    let mut depth = f64::MAX;
    for side in hull {
        let (room, closing) = (-side.height(point), side.normal.dot(direction));
        // A side that the ray runs along does not end it, whichever way rounding tilts it.
        if closing > 1e-3 && room < depth * closing {
            depth = room / closing;
        }
    }
    if depth < f64::MAX { depth } else { 0.0 }
}

/// How urgent it is to cut the piece, as a length. `None` if its hull is within the tolerances.
pub(super) fn concavity(hull: &Surface, walls: &[Wall], solid: &Solid) -> Option<f64> {
    let tolerance = solid.tolerances.curved;
    let (near, plain) = (NEAR * tolerance, PLAIN * tolerance);
    let mut worst = near;
    for count in [PROBES, 5 * PROBES] {
        let probes = hull_probes(hull, tolerance, count).into_iter();
        for probe in probes.chain(wall_probes(walls, tolerance, count)) {
            worst = solid.clearance(probe, worst, plain);
            if worst >= plain {
                // Of such pieces, the largest goes first.
                let reach = hull.points.iter().map(|point| point.distance(probe));
                return Some(plain + reach.fold(0.0, f64::max));
            }
        }
        if worst <= near || worst > tolerance {
            break;
        }
    }
    if covered_flat(walls, solid).is_some() {
        return Some(worst.max(2.0 * tolerance));
    }
    (worst > tolerance).then_some(worst)
}

/// A wall on a large flat face over which the hull fills air.
pub(super) fn covered_flat<'a>(walls: &'a [Wall], solid: &Solid) -> Option<&'a Wall> {
    let gap = solid.tolerances.flat;
    let flat = walls.iter().filter(|wall| wall.flat);
    let stride = flat.clone().count().div_ceil(PROBES).max(1);
    flat.step_by(stride)
        .find(|wall| solid.is_clear(wall.point + wall.plane.normal * gap, 0.8 * gap))
}

/// A hull's corners are in the solid, so only its long edges and large faces can be far from it.
fn hull_probes(hull: &Surface, tolerance: f64, count: usize) -> Vec<DVec3> {
    let sides = hull.triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]);
    let ends = sides
        .filter(|(a, b)| a < b)
        .map(|(a, b)| (hull.points[a as usize], hull.points[b as usize]));
    let mut edges: Vec<_> =
        ends.map(|(a, b)| (a.distance(b), a, b)).filter(|it| it.0 > 2.0 * tolerance).collect();
    edges.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut probes: Vec<_> = edges.iter().take(count).map(|&(_, a, b)| a.midpoint(b)).collect();
    for &(_, a, b) in edges.iter().take(count / 3) {
        probes.extend([a.lerp(b, 0.25), a.lerp(b, 0.75)]);
    }
    let areas: Vec<f64> =
        hull.triangles.iter().map(|&it| vector_area(hull.corners(it)).length()).collect();
    let count = (areas.iter().sum::<f64>() / (tolerance * tolerance)).min(count as f64) as usize;
    let picked = pick(&areas, count).into_iter().enumerate();
    probes
        .extend(picked.map(|(number, index)| spread(hull.corners(hull.triangles[index]), number)));
    probes
}

/// A wall's normal may cross its pocket and run on through the solid, so it is halved back.
fn wall_probes(walls: &[Wall], tolerance: f64, count: usize) -> impl Iterator<Item = DVec3> {
    let deep = walls.iter().filter(move |wall| wall.depth > tolerance);
    let stride = deep.clone().count().div_ceil(count).max(1);
    let deepest = deep.clone().max_by(|a, b| a.depth.total_cmp(&b.depth));
    deepest.into_iter().chain(deep.step_by(stride)).flat_map(move |wall| {
        let depths = std::iter::successors(Some(wall.depth), |depth| Some(depth / 2.0));
        depths
            .take_while(move |&depth| depth > tolerance)
            .map(|depth| wall.point + wall.plane.normal * depth)
    })
}
