//! Manifold reduction: the choice of at most four contact points that stand for the rest.

use glam::Vec3A;

#[derive(Clone, Copy)]
pub(super) struct ContactPoint {
    /// On each body's core, where that is at the start of the step.
    pub cores: [Vec3A; 2],
    /// Between the surfaces. Of points that close in the step, the first to do so has the least.
    pub gap: f32,
}

/// Points within this share of the pair's size count as one,
const SAME_POINT: f32 = 0.1;
/// and gaps within this share as equal.
pub(super) const SAME_DEPTH: f32 = 0.02;

impl ContactPoint {
    pub(super) fn is_apart(&self, other: &Self, size: f32) -> bool {
        self.cores[1].distance_squared(other.cores[1]) > (SAME_POINT * size).powi(2)
    }
}

pub(super) fn least_gap(points: &[ContactPoint]) -> f32 {
    points.iter().map(|point| point.gap).fold(f32::MAX, f32::min)
}

/// Leaves at most four: one of the deepest, and those that span the most with it.
///
/// They are taken in pairs, as the outermost in opposite directions. So an outline that is
/// symmetric about its centre keeps that symmetry, and a flat landing gives no push to one side.
#[inline]
pub(super) fn reduce(points: &mut Vec<ContactPoint>, normal: Vec3A, size: f32) {
    match points[..] {
        [] | [_] => return,
        [a, b] if a.is_apart(&b, size) => return,
        _ => {}
    }
    // Of the points that are about as deep, the outermost in a fixed direction is taken. If depth
    // alone chose, a stack would be jolted onto other points each time that it swayed.
    let deep = least_gap(points) + SAME_DEPTH * size;
    let leans = [Vec3A::new(0.6, 0.3, 0.74), Vec3A::new(0.74, -0.3, -0.6)];
    let lean = leans[usize::from(leans[0].dot(normal).abs() > 0.8)].reject_from_normalized(normal);
    let outward =
        |direction: Vec3A, point: &ContactPoint| direction.dot(point.cores[1]) - 0.25 * point.gap;
    let first =
        best(points, |point| if point.gap <= deep { outward(lean, point) } else { f32::MIN });
    let square = |point: &ContactPoint| point.cores[1].distance_squared(first.cores[1]);
    let (opposite, farthest) = (best(points, |point| outward(-lean, point)), best(points, square));
    let second = if square(&opposite) > 0.8 * square(&farthest) { opposite } else { farthest };
    let along = (second.cores[1] - first.cores[1]).normalize_or_zero();
    let side = normal.cross(along).normalize_or_zero();
    // The skew settles ties, as on a hexagon, for opposite corners.
    let sides = [1.0, -1.0].map(|sign| {
        let point = best(points, |point| outward((side + along * 2e-3) * sign, point));
        (sign * side.dot(point.cores[1] - first.cores[1]) > SAME_POINT * size).then_some(point)
    });
    points.clear();
    points.push(first);
    points.extend(first.is_apart(&second, size).then_some(second));
    points.extend(sides.into_iter().flatten());
}

/// The first point that has the highest score.
#[inline]
fn best(points: &[ContactPoint], score: impl Fn(&ContactPoint) -> f32) -> ContactPoint {
    let scored = points.iter().map(|point| (score(point), point));
    *scored.fold((f32::MIN, &points[0]), |best, next| if next.0 > best.0 { next } else { best }).1
}
