//! Delaunay triangulation by gift wrapping (McLain 1976), with exact integer predicates. Ties between
//! cocircular points are broken by simulation of simplicity (Edelsbrunner and Mücke 1990).

use std::collections::HashSet;

use glam::I64Vec2;

/// Twice the signed area: above 0 if `c` is left of the way from `a` to `b`.
#[inline]
pub(super) fn orientation(a: I64Vec2, b: I64Vec2, c: I64Vec2) -> i64 {
    (b - a).perp_dot(c - a)
}

/// Counter-clockwise triangles, as indices of `points`; none if all lie on one line. The points are
/// distinct and within 2^26 of each other. Of two equally good diagonals, it takes the one through
/// the earlier point.
pub(super) fn triangulate(points: &[I64Vec2]) -> Vec<[usize; 3]> {
    // A point and its nearest neighbour always share an edge.
    let nearest = (1..points.len()).min_by_key(|&other| points[other].distance_squared(points[0]));
    let mut open: Vec<_> = nearest.into_iter().flat_map(|other| [(0, other), (other, 0)]).collect();
    let mut closed = HashSet::new();
    let mut triangles = Vec::new();
    while let Some((a, b)) = open.pop() {
        if closed.contains(&(a, b)) {
            continue;
        }
        let left = (0..points.len()).filter(|&c| orientation(points[a], points[b], points[c]) > 0);
        let apex = left.reduce(|c, d| if is_in_circle(points, [a, b, c, d]) { d } else { c });
        if let Some(c) = apex {
            triangles.push([a, b, c]);
            closed.extend([(a, b), (b, c), (c, a)]);
            open.extend([(c, b), (a, c)]);
        }
    }
    triangles
}

/// Whether `d` is inside the circle through the others. `c` and `d` are left of `a` to `b`.
fn is_in_circle(points: &[I64Vec2], [a, b, c, d]: [usize; 4]) -> bool {
    let area = |a: usize, b: usize, c: usize| orientation(points[a], points[b], points[c]);
    let term = |lifted: usize, from, to| {
        i128::from(points[lifted].distance_squared(points[d])) * i128::from(area(d, from, to))
    };
    match (term(a, b, c) + term(b, c, a) + term(c, a, b), a.min(b).min(c).min(d)) {
        (0, first) if first == a => area(a, d, c) > 0,
        (0, first) if first == b => area(b, c, d) > 0,
        (0, first) => first == d,
        (determinant, _) => determinant > 0,
    }
}
