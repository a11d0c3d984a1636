//! Casts and overlap tests of two convex pieces: GJK's distance (Gilbert, Johnson and Keerthi, 1988),
//! and conservative advancement along a line (Mirtich 1996).
//!
//! Unlike the narrow phase's search, this also has its supports in f64 and runs to the last digits:
//! a caller steers by the normal, also where a pebble meets a kilometre of floor.

use glam::{DMat3, DVec3};

use super::convex::{Convex, Core};

/// A shape that goes no deeper than this share of its thickness only touches.
const TOUCHING: f64 = 1e-4;
/// A cast stops this share of its size short, where a normal can still be told.
const STANDOFF: f64 = 1e-7;
/// Flat faces need a few of each. A cylinder's side halves its error with each vertex.
const MOST_VERTICES: usize = 64;
const MOST_ADVANCES: usize = 48;

/// Where a moving piece meets another.
#[derive(Clone, Copy)]
pub(super) struct Impact {
    pub distance: f64,
    pub point: DVec3,
    /// Out of the piece that was hit.
    pub normal: DVec3,
}

/// A [`Convex`] in f64.
#[derive(Clone, Copy)]
struct Piece<'a> {
    core: Core<'a>,
    axes: DMat3,
    center: DVec3,
    radius: f64,
}

/// A piece that is cast, or tested for overlap.
pub(super) struct Probe<'a> {
    whole: Piece<'a>,
    /// A little smaller. It decides whether there is a hit, so that a shape slides along what it
    /// rests on, and over the seams in that.
    shrunk: Piece<'a>,
    size: f64,
}

impl<'a> Probe<'a> {
    /// `rounding` is how far from where it was meant the caller's f32 may have put it, in metres.
    pub(super) fn new(convex: &Convex<'a>, rounding: f32) -> Self {
        let (whole, size) = (Piece::new(convex), f64::from(convex.inner_radius()));
        let scale = 1.0 - (TOUCHING + f64::from(rounding) / size).min(0.05);
        let shrunk = Piece { axes: whole.axes * scale, radius: whole.radius * scale, ..whole };
        Self { whole, shrunk, size }
    }

    pub(super) fn overlaps(&self, other: &Convex) -> bool {
        let other = Piece::new(other);
        nearest(&other, &self.shrunk, self.shrunk.center - other.center).gap <= 0.0
    }

    /// Along the unit vector `direction`, on a path of this `length`. An impact that is farther than
    /// `wanted` is not worked out.
    pub(super) fn cast(
        &self,
        target: &Convex,
        direction: DVec3,
        length: f64,
        wanted: f64,
    ) -> Option<Impact> {
        let target = Piece::new(target);
        let first = self.advance(&target, self.whole, direction, wanted)?;
        // The shrunk piece has farther to go.
        let deep = self.advance(&target, self.shrunk, direction, length + 0.1 * self.size)?;
        Some(match (first.distance > 0.0, deep.distance > 0.0) {
            (true, _) => first,
            // Pieces that touch have no normal of their own.
            (false, true) => {
                let start = nearest(&target, &self.shrunk, deep.normal);
                Impact { normal: start.normal.unwrap_or(deep.normal), ..first }
            }
            (false, false) => Impact { normal: -direction, ..deep },
        })
    }

    /// Moves `piece` up to the plane that parts it from the target, again and again.
    fn advance(
        &self,
        target: &Piece,
        piece: Piece,
        direction: DVec3,
        length: f64,
    ) -> Option<Impact> {
        let standoff = STANDOFF * self.size;
        let (mut distance, mut point, mut normal) = (0.0, DVec3::ZERO, -direction);
        for _ in 0..MOST_ADVANCES {
            let near = nearest(
                target,
                &Piece { center: piece.center + direction * distance, ..piece },
                normal,
            );
            (normal, point) = (near.normal.unwrap_or(normal), near.point);
            let closing = -normal.dot(direction);
            if near.gap <= 2.0 * standoff {
                if distance > 0.0 && closing > 1e-3 {
                    distance += near.gap.max(0.0) / closing;
                }
                break;
            }
            distance += (near.gap - standoff) / closing;
            if closing <= 0.0 || distance > length {
                return None;
            }
        }
        Some(Impact { distance: distance.min(length), point, normal })
    }
}

impl<'a> Piece<'a> {
    fn new(convex: &Convex<'a>) -> Self {
        let Convex { core, axes, center, radius } = *convex;
        Self { core, axes: axes.as_dmat3(), center: center.as_dvec3(), radius: radius.into() }
    }

    /// The point of the core that lies farthest along `direction`.
    fn support(&self, direction: DVec3) -> DVec3 {
        let local = self.axes.transpose() * direction;
        let farthest = |points: &[glam::Vec3A]| {
            let heights = points.iter().map(|point| (point.as_dvec3().dot(local), point));
            heights.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(DVec3::ZERO, |top| top.1.as_dvec3())
        };
        let along_y = |half: f32| DVec3::Y * f64::from(half).copysign(local.y);
        let point = match self.core {
            Core::Segment(half) => along_y(half),
            Core::Cylinder { radius, half_length } => {
                local.with_y(0.0).normalize_or_zero() * f64::from(radius) + along_y(half_length)
            }
            Core::Cuboid(half) => half.as_dvec3().copysign(local),
            Core::Hull(hull) => farthest(&hull.points),
            Core::Triangle(triangle) => farthest(&triangle.corners),
        };
        self.center + self.axes * point
    }
}

struct Nearest {
    /// Between the surfaces, and not above 0 if they meet.
    gap: f64,
    /// From the first piece to the second, unless their cores meet.
    normal: Option<DVec3>,
    /// The point of the first that is nearest to the second, or one that is in both.
    point: DVec3,
}

/// A point of the second core less one of the first, and that of the first.
type Vertex = (DVec3, DVec3);

/// The point of a simplex that is nearest to the origin, with only the vertices that it needs.
#[derive(Clone, Copy)]
struct Simplex {
    vertices: [Vertex; 4],
    count: usize,
    nearest: Vertex,
}

fn nearest(first: &Piece, second: &Piece, guess: DVec3) -> Nearest {
    let support = |normal: DVec3| {
        let on_first = first.support(normal);
        (second.support(-normal) - on_first, on_first)
    };
    let start = support(guess);
    let mut simplex = Simplex { vertices: [start; 4], count: 1, nearest: start };
    let (mut noise, mut lower_bound) = (1e-14 * start.0.length(), (0.0, None));
    for _ in 0..MOST_VERTICES {
        let (normal, distance) = simplex.nearest.0.normalize_and_length();
        if distance <= noise {
            lower_bound = (0.0, None);
            break;
        }
        let vertex = support(normal);
        noise = noise.max(1e-14 * vertex.0.length());
        if normal.dot(vertex.0) > lower_bound.0 {
            lower_bound = (normal.dot(vertex.0), Some(normal));
        }
        // A wide gap need not be known well: the next advance measures it again.
        let gap = lower_bound.0 - first.radius - second.radius;
        if distance - lower_bound.0 <= (0.1 * gap).max(1e-10 * distance + noise) {
            break;
        }
        let Some(nearer) = simplex.with(vertex) else { break };
        simplex = nearer;
    }
    let (distance, normal) = lower_bound;
    let point = simplex.nearest.1 + normal.unwrap_or_default() * first.radius.min(distance);
    Nearest { gap: distance - first.radius - second.radius, normal, point }
}

impl Simplex {
    /// Tries every face that has the new vertex. `None` if none is nearer.
    fn with(&self, vertex: Vertex) -> Option<Self> {
        let (mut best, mut least) = (None, self.nearest.0.length_squared());
        for kept in 0..1u32 << self.count {
            let (mut vertices, mut count) = ([vertex; 4], 1);
            for old in (0..self.count).filter(|old| kept >> old & 1 == 1) {
                vertices[count] = self.vertices[old];
                count += 1;
            }
            if let Some(nearest) = projection(&vertices[..count])
                && nearest.0.length_squared() < least
            {
                (best, least) =
                    (Some(Self { vertices, count, nearest }), nearest.0.length_squared());
            }
        }
        best
    }
}

/// Of the origin onto a point, edge, triangle or tetrahedron, if it falls inside.
fn projection(vertices: &[Vertex]) -> Option<Vertex> {
    let (point, weights) = match *vertices {
        [(a, _), (b, _)] => {
            let edge = b - a;
            // Unlike a sum of the ends, this stays square to a long edge that passes close by.
            let point = edge.cross(a.cross(edge)) / edge.length_squared();
            (point, [b.dot(edge), -a.dot(edge), 0.0, 0.0])
        }
        [(a, _), (b, _), (c, _)] => {
            let normal = (b - a).cross(c - a);
            let [u, v, w] =
                [b.cross(c - b), c.cross(a - c), a.cross(b - a)].map(|it| it.dot(normal));
            (normal * (normal.dot(a) / normal.length_squared()), [u, v, w, 0.0])
        }
        [(a, _), (b, _), (c, _), (d, _)] => {
            let volume = |a: DVec3, b: DVec3, c: DVec3| a.dot((b - a).cross(c - a));
            let weights = [volume(b, c, d), volume(a, d, c), volume(a, b, d), volume(a, c, b)];
            (DVec3::ZERO, weights.map(|weight| weight * weights[0].signum()))
        }
        _ => return vertices.first().copied(),
    };
    let weights = &weights[..vertices.len()];
    let on_first: DVec3 =
        vertices.iter().zip(weights).map(|(vertex, &weight)| vertex.1 * weight).sum();
    weights
        .iter()
        .all(|&weight| weight > 0.0)
        .then(|| (point, on_first / weights.iter().sum::<f64>()))
}
