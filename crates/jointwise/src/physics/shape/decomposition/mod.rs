//! Approximate convex decomposition (Lien and Amato 2007): the most concave piece is cut by a plane
//! until each piece's hull is near enough to it, and neighbours are then merged where they can be.
//!
//! The true surface is cut, and not voxels, so faces stay where they are. All is f64 arithmetic
//! and square roots in a fixed order on one thread, so a mesh always gives the same bits.

mod concavity;
mod cuts;
mod geometry;
mod piece;
mod shells;
mod solid;

use glam::{DVec3, Vec3};

use super::hull::hull_within;
use super::surface::vector_area;
use super::surface::{self, Surface};
use super::{Form, Shape};
use crate::Error;
use crate::physics::Pose;
use concavity::{Wall, concavity, covered_flat, planes, walls};
use geometry::{OrientedBox, Plane};
use piece::Piece;
use solid::Solid;

const MOST_PARTS: usize = 256;
/// The precision, in bits, of the hulls that are measured and of those that are returned.
const ROUGH: u32 = 10;
const FINE: u32 = 14;

/// A piece, with what has been measured of it.
struct Part {
    piece: Piece,
    hull: Surface,
    bounds: (DVec3, DVec3),
    walls: Vec<Wall>,
    /// `None` once it is not to be cut again.
    concavity: Option<f64>,
}

/// One hull, or a compound of them.
pub(super) fn convex_parts(points: &[Vec3], triangles: &[[u32; 3]]) -> Result<Shape, Error> {
    let (solid, whole) = Solid::new(points, triangles)?;
    let mut parts = vec![Part::new(whole, &solid)?];
    while parts.len() < MOST_PARTS && !solid.is_spent() {
        let urgencies =
            parts.iter().enumerate().filter_map(|(at, part)| Some((at, part.concavity?)));
        let Some((worst, _)) = urgencies.max_by(|a, b| a.1.total_cmp(&b.1)) else { break };
        match parts[worst].split(&solid) {
            Some([first, second]) => {
                parts[worst] = Part::new(first, &solid)?;
                parts.push(Part::new(second, &solid)?);
            }
            None => parts[worst].concavity = None,
        }
    }
    merge(&mut parts, &solid);
    if let [only] = &parts[..] {
        let is_flat = OrientedBox::around(&only.hull.points).sides[0].1 < solid.tolerances.flat;
        return if is_flat { only.to_shape(&solid) } else { Shape::convex_hull(points) };
    }
    let hulls = parts.iter().map(|part| Ok((part.to_shape(&solid)?, Pose::IDENTITY)));
    Shape::compound(&hulls.collect::<Result<Vec<_>, Error>>()?)
}

impl Part {
    fn new(piece: Piece, solid: &Solid) -> Result<Self, Error> {
        let points = piece.hull_points(solid);
        solid.spend(16 * points.len());
        Ok(Self::with_hull(piece, hull_within(&points, ROUGH)?, solid))
    }

    fn with_hull(piece: Piece, hull: Surface, solid: &Solid) -> Self {
        let walls = walls(&piece, &planes(&hull), solid);
        let concavity = concavity(&hull, &walls, solid);
        Self { piece, bounds: surface::bounds(hull.points.iter().copied()), hull, walls, concavity }
    }

    fn split(&self, solid: &Solid) -> Option<[Piece; 2]> {
        // Solids that overlap are best taken one by one, with no cut at all.
        if let Some(halves) = self.piece.split_shells(solid) {
            return Some(halves);
        }
        let around = OrientedBox::around(&self.hull.points);
        let cut = |plane: Plane| {
            let halves = self.piece.split(plane, solid);
            (!halves.iter().any(Piece::is_empty)).then_some(halves)
        };
        cuts::best_cut(&self.walls, &around, solid)
            .and_then(cut)
            .or_else(|| cut(covered_flat(&self.walls, solid)?.plane))
            .or_else(|| cut(Plane::through(around.center, around.sides[2].0)))
    }

    /// Both as one part, if that is within the tolerances. The cheapest tests come first.
    fn joined(&self, other: &Self, solid: &Solid) -> Option<Self> {
        let tolerance = solid.tolerances.curved;
        let gap = (self.bounds.0 - other.bounds.1).max(other.bounds.0 - self.bounds.1);
        if gap.max_element() > tolerance || self.concavity.or(other.concavity).is_some() {
            return None;
        }
        let few = |hull: &Surface| {
            [0, 1, 2, 3, 4, 5].map(|sixth| hull.points[sixth * hull.points.len() / 6])
        };
        let (own, others) = (few(&self.hull), few(&other.hull));
        let mut middles = (0..36).map(|pair| own[pair % 6].midpoint(others[(pair + pair / 6) % 6]));
        if middles.any(|middle| solid.is_clear(middle, tolerance)) {
            return None;
        }
        let points = [&self.hull.points[..], &other.hull.points].concat();
        solid.spend(64 * points.len());
        let hull = hull_within(&points, ROUGH).ok()?;
        // A hull that swallows other parts adds no air, but makes every contact there twice.
        let [(area, volume), first, second] = [&hull, &self.hull, &other.hull].map(area_and_volume);
        if volume - first.1 - second.1 > tolerance * area / 4.0 {
            return None;
        }
        let both = Self::with_hull(self.piece.joined(&other.piece), hull, solid);
        both.concavity.is_none().then_some(both)
    }

    fn to_shape(&self, solid: &Solid) -> Result<Shape, Error> {
        // Rounded first, so that the hull that collision sees is truly convex.
        let points: Vec<Vec3> =
            self.piece.hull_points(solid).iter().map(|point| point.as_vec3()).collect();
        let (points, triangles) = hull_within(&points, FINE)?.into_f32();
        Shape::checked(Form::Hull { points, triangles })
    }
}

/// Undoes the cuts that turned out needless, as each runs through the whole of its piece.
fn merge(parts: &mut Vec<Part>, solid: &Solid) {
    let mut grown = 0;
    while grown < parts.len() {
        let mut other = grown + 1;
        while other < parts.len() && !solid.is_spent() {
            if let Some(both) = parts[grown].joined(&parts[other], solid) {
                parts[grown] = both;
                parts.remove(other);
                other = grown;
            }
            other += 1;
        }
        grown += 1;
    }
}

fn area_and_volume(hull: &Surface) -> (f64, f64) {
    hull.triangles.iter().fold((0.0, 0.0), |(area, volume), &triangle| {
        let corners = hull.corners(triangle);
        let own = vector_area(corners);
        (area + own.length(), volume + own.dot(corners[0] - hull.points[0]) / 3.0)
    })
}
