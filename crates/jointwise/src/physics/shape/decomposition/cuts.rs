//! The choice of a cutting plane, as a maximum cut over a few candidates.
//!
//! Two walls that face each other cannot be on one convex part. The best plane parts the most such
//! pairs, each counted by how far they rise above each other's planes. That needs no trial hulls.

use glam::{DVec3, DVec4};

use super::concavity::Wall;
use super::geometry::{OrientedBox, Plane, pick, principal_axes};
use super::solid::Solid;

const WALLS: usize = 64;
/// How much more a wall on a large flat face counts, as its tolerance is that much tighter.
const FLAT_WEIGHT: f64 = 10.0;
/// Factors on a plane's score. A cut along a face, or square to a bend, leaves tidier pieces than
/// one that is slightly better by chance. One across a flat face leaves a seam in it.
const ALONG_A_FACE: f64 = 1.15;
const SQUARE_TO_THE_BEND: f64 = 1.1;
const ACROSS_A_FLAT_FACE: f64 = 0.2;

/// Two walls, and the lesser of their heights above each other's planes.
type Pair = (usize, usize, f64);

/// `None` if no two walls face each other.
pub(super) fn best_cut(walls: &[Wall], around: &OrientedBox, solid: &Solid) -> Option<Plane> {
    let walls = open_walls(walls, solid);
    let (mut facing, mut on_one_face) = (Vec::new(), Vec::new());
    for (i, first) in walls.iter().enumerate() {
        for (j, second) in walls[..i].iter().enumerate() {
            let rise = first.plane.height(second.point).min(second.plane.height(first.point));
            if first.flat && first.plane == second.plane {
                on_one_face.push((i, j));
            } else if rise > solid.tolerances.rounding {
                facing.push((i, j, rise));
            }
        }
    }
    if facing.is_empty() {
        return None;
    }
    // A wall that lies in the plane goes with the solid behind it.
    let inset = 2.0 * solid.tolerances.rounding;
    let (mut best, mut sides) = ((0.0, None), [false; WALLS]);
    for (plane, mut factor) in candidates(&walls, &facing, around) {
        for (side, wall) in sides.iter_mut().zip(&walls) {
            *side = plane.height(wall.point - wall.plane.normal * inset) > 0.0;
        }
        if on_one_face.iter().any(|&(i, j)| sides[i] != sides[j]) {
            factor *= ACROSS_A_FLAT_FACE;
        }
        let parted: f64 =
            facing.iter().map(|&(i, j, rise)| rise * f64::from(sides[i] != sides[j])).sum();
        if parted * factor > best.0 {
            best = (parted * factor, Some(plane));
        }
    }
    best.1
}

/// Planes, each with a factor on its score.
fn candidates(walls: &[Wall], facing: &[Pair], around: &OrientedBox) -> Vec<(Plane, f64)> {
    let mut planes: Vec<_> =
        walls.iter().step_by(3).map(|wall| (wall.plane, ALONG_A_FACE)).collect();
    let middle = walls.iter().map(|wall| wall.point).sum::<DVec3>() / walls.len() as f64;
    let axes = around.sides.map(|side| side.0).into_iter().chain(DVec3::AXES);
    planes.extend(axes.map(|axis| (Plane::through(middle, axis), 1.0)));

    // The plane that bisects two walls runs through the crease between them, or a pipe's axis.
    let bisector = |&(i, j, _): &Pair| {
        let (first, second) = (walls[i].plane, walls[j].plane);
        (first.normal - second.normal).extend(first.offset - second.offset)
    };
    let to_plane = |sum: DVec4| {
        let (normal, length) = sum.truncate().normalize_and_length();
        Plane { normal, offset: sum.w / length }
    };
    let rises: Vec<f64> = facing.iter().map(|pair| pair.2).collect();
    planes.extend(pick(&rises, 20).into_iter().map(|at| (to_plane(bisector(&facing[at])), 1.0)));
    let bend = principal_axes(facing.iter().map(|pair| bisector(pair).truncate())).z_axis;
    let mean = facing.iter().map(bisector).map(|it| it * it.truncate().dot(bend)).sum();
    planes.push((to_plane(mean), SQUARE_TO_THE_BEND));
    planes
}

/// Walls picked by the volume over them, without those that are buried or face only a crack.
fn open_walls(walls: &[Wall], solid: &Solid) -> Vec<Wall> {
    let weight = |wall: &Wall| wall.area * wall.depth * if wall.flat { FLAT_WEIGHT } else { 1.0 };
    let is_open = |wall: &Wall| {
        let reach = if wall.flat { solid.tolerances.flat } else { solid.tolerances.curved };
        let reach = reach.min(wall.depth);
        solid.is_clear(wall.point + wall.plane.normal * reach, reach / 2.0)
    };
    let mut weights: Vec<f64> = walls.iter().map(weight).collect();
    let mut open = Vec::new();
    // Buried walls may have most of the weight, so the draw is repeated without them.
    for _ in 0..3 {
        open.clear();
        for same in pick(&weights, WALLS).chunk_by(|a, b| a == b) {
            if is_open(&walls[same[0]]) {
                open.extend(same.iter().map(|&index| walls[index]));
            } else {
                weights[same[0]] = 0.0;
            }
        }
        if open.len() >= WALLS / 2 {
            break;
        }
    }
    open
}
