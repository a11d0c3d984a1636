//! The nearest points of two convex cores by GJK (Gilbert, Johnson and Keerthi, 1988). The simplex
//! is held in f64, so that a narrow gap beside a long shape still gives a true normal.

use glam::{DVec3, Vec3A};

use super::convex::Convex;
use super::separating_axes::SeparatingAxis;

/// A search ends when the gap is known to within these shares of itself and of the pair's size.
const RELATIVE_ERROR: f64 = 2e-5;
const ERROR: f64 = 1e-6;
/// Only curved shapes come near this many steps.
const MOST_STEPS: usize = 40;

/// A point of the second core less one of the first.
#[derive(Clone, Copy)]
struct Vertex {
    difference: DVec3,
    on_second: Vec3A,
}

/// The point of a simplex that is nearest to the origin.
#[derive(Clone, Copy)]
struct Nearest {
    point: DVec3,
    /// Its barycentric weights on the older vertices. The newest has the rest.
    weights: [f64; 3],
}

/// Unless the cores overlap. The search starts along the unit vector `guess`, and stops at the
/// first axis whose gap is over `enough`.
pub(super) fn nearest(
    first: &Convex,
    second: &Convex,
    guess: Vec3A,
    enough: f32,
    size: f32,
) -> Option<SeparatingAxis> {
    let support = |normal: Vec3A| {
        let on_second = second.support(-normal);
        Vertex { difference: on_second.as_dvec3() - first.support(normal).as_dvec3(), on_second }
    };
    let start = support(guess);
    let (mut simplex, mut len) = ([start; 3], 1);
    let (mut point, mut witness) = (start.difference, start.on_second);
    let mut best = (guess, guess.as_dvec3().dot(point));
    let error = ERROR * f64::from(size);
    for _ in 0..MOST_STEPS {
        let distance = point.length();
        if distance <= error {
            break;
        }
        let direction = point / distance;
        let newest = support(direction.as_vec3a());
        let gap = direction.dot(newest.difference);
        let is_settled = distance - gap <= RELATIVE_ERROR * distance + error;
        if gap > best.1 || is_settled {
            best = (direction.as_vec3a(), gap);
        }
        if is_settled || gap > f64::from(enough) {
            break;
        }
        let older = simplex.map(|vertex| vertex.difference);
        let found = match len {
            1 => on_edge(newest.difference, &older, 0),
            2 => on_face(newest.difference, &older, [0, 1]),
            _ => in_tetrahedron(newest.difference, &older)?,
        };
        // Only rounding keeps a step from coming nearer.
        if found.point.length_squared() >= point.length_squared() {
            break;
        }
        (point, witness) = (found.point, newest.on_second);
        let mut kept = 0;
        for index in 0..len {
            if found.weights[index] > 0.0 {
                let vertex = simplex[index];
                witness += (vertex.on_second - newest.on_second) * found.weights[index] as f32;
                simplex[kept] = vertex;
                kept += 1;
            }
        }
        (simplex[kept], len) = (newest, kept + 1);
    }
    let (normal, gap) = (best.0, best.1 as f32);
    (gap > 0.0).then_some(SeparatingAxis { normal, gap, witness: Some(witness), searched: true })
}

/// Of the edge from `newest` to one of the `older` vertices.
#[inline]
fn on_edge(newest: DVec3, older: &[DVec3; 3], index: usize) -> Nearest {
    let (edge, mut weights) = (older[index] - newest, [0.0; 3]);
    weights[index] =
        (-newest.dot(edge) / edge.length_squared().max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
    Nearest { point: newest + edge * weights[index], weights }
}

/// Of the triangle of `newest` and two of the `older`, but for the edge between those two, which
/// the search has left behind.
#[inline]
fn on_face(newest: DVec3, older: &[DVec3; 3], [a, b]: [usize; 2]) -> Nearest {
    let edges = [older[a] - newest, older[b] - newest];
    let normal = edges[0].cross(edges[1]);
    let square = normal.length_squared();
    let across = normal.cross(newest) / square;
    let mut weights = [0.0; 3];
    (weights[a], weights[b]) = (-across.dot(edges[1]), across.dot(edges[0]));
    if weights[a] >= 0.0 && weights[b] >= 0.0 && weights[a] + weights[b] <= 1.0 {
        return Nearest { point: normal * (normal.dot(newest) / square), weights };
    }
    nearer(on_edge(newest, older, a), on_edge(newest, older, b))
}

/// The same for the tetrahedron, unless that holds the origin.
fn in_tetrahedron(newest: DVec3, older: &[DVec3; 3]) -> Option<Nearest> {
    let edges = older.map(|vertex| vertex - newest);
    let volume = edges[0].dot(edges[1].cross(edges[2]));
    let faces = [[1, 2], [2, 0], [0, 1]].into_iter();
    let outside = faces.filter(|&[a, b]| newest.dot(edges[a].cross(edges[b])) * volume >= 0.0);
    outside.map(|face| on_face(newest, older, face)).reduce(nearer)
}

#[inline]
fn nearer(a: Nearest, b: Nearest) -> Nearest {
    if b.point.length_squared() < a.point.length_squared() { b } else { a }
}
