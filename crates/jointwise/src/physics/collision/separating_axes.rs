//! Separating axis tests (SAT): the direction in which two convex cores are farthest apart, or
//! overlap least.
//!
//! The common pairs are worked out directly. The rest go to GJK.

use glam::{Mat3A, Vec3A};

use super::convex::{Convex, Core};
use super::gjk;
use crate::physics::shape::facets::Triangle;

#[derive(Clone, Copy)]
pub(super) struct SeparatingAxis {
    /// From the first shape to the second.
    pub normal: Vec3A,
    /// Between the cores, along the normal. It is never more than their distance.
    pub gap: f32,
    /// The point of the second core at which that is measured, if it lies over the first.
    pub witness: Option<Vec3A>,
    /// Whether the normal came from a search, and so is only near the true one.
    pub searched: bool,
}

impl SeparatingAxis {
    /// Along any unit vector, as a guess for a search.
    #[inline]
    pub(super) fn along(normal: Vec3A, first: &Convex, second: &Convex) -> Self {
        let (axis, deepest) = Self::of_face(normal, first.support(normal), second);
        Self { witness: Some(deepest), ..axis }
    }

    /// Along a face of the first shape that passes through `on_face`, with the deepest point.
    #[inline]
    pub(super) fn of_face(normal: Vec3A, on_face: Vec3A, second: &Convex) -> (Self, Vec3A) {
        let deepest = second.support(-normal);
        (
            Self { normal, gap: normal.dot(deepest - on_face), witness: None, searched: false },
            deepest,
        )
    }
}

/// The nearest points of two segments, each given by its middle, unit direction and half length.
#[inline]
pub(super) fn nearest_on_segments(
    first: (Vec3A, Vec3A, f32),
    second: (Vec3A, Vec3A, f32),
) -> [Vec3A; 2] {
    let (apart, cos) = (second.0 - first.0, first.1.dot(second.1));
    let (along_first, along_second) = (apart.dot(first.1), apart.dot(second.1));
    let crossing = (along_first - cos * along_second) / (1.0 - cos * cos).max(1e-12);
    let clamp = |value: f32, half: f32| value.max(-half).min(half);
    let t = clamp(clamp(crossing, first.2) * cos - along_second, second.2);
    let s = clamp(t * cos + along_first, first.2);
    [first.0 + first.1 * s, second.0 + second.1 * t]
}

#[inline]
pub(super) fn between_segments(
    first: &Convex,
    second: &Convex,
    halves: [f32; 2],
) -> SeparatingAxis {
    let (along, other) = (first.axes.y_axis, second.axes.y_axis);
    let [near, far] =
        nearest_on_segments((first.center, along, halves[0]), (second.center, other, halves[1]));
    let gap = near.distance(far);
    let normal = if gap > 1e-4 * first.radius {
        (far - near) / gap
    } else {
        along.cross(other).try_normalize().unwrap_or(first.axes.x_axis)
    };
    SeparatingAxis { normal, gap, witness: Some(far), searched: false }
}

/// The best face of a box. It has a witness only if no other direction can be better.
#[inline]
pub(super) fn best_cuboid_face(first: &Convex, half: Vec3A, second: &Convex) -> SeparatingAxis {
    let offset = first.to_local(second.center - first.center);
    let gaps = match second.core {
        Core::Segment(length) => offset.abs() - first.to_local(second.axes.y_axis).abs() * length,
        Core::Cuboid(other) => offset.abs() - (first.axes.transpose() * second.axes).abs() * other,
        _ => Vec3A::from_array([0, 1, 2].map(|axis| {
            let normal = first.axes.col(axis) * offset[axis].signum();
            normal.dot(second.support(-normal) - first.center)
        })),
    } - half;
    let axis = gaps.max_position();
    let (normal, gap) = (first.axes.col(axis) * offset[axis].signum(), gaps[axis]);
    let deepest = second.support(-normal);
    let beyond = first.to_local(deepest - first.center).abs() - half;
    let over_face = beyond[(axis + 1) % 3].max(beyond[(axis + 2) % 3]) <= gap.min(0.0);
    SeparatingAxis { normal, gap, witness: over_face.then_some(deepest), searched: false }
}

/// Tests the twelve directions that `face`, the first box's best, leaves. A later one has to be
/// better by `slop`, so that the choice does not flicker. Also gives the best normal and gap.
pub(super) fn between_cuboids(
    first: &Convex,
    second: &Convex,
    halves: [Vec3A; 2],
    face: SeparatingAxis,
    slop: f32,
) -> (SeparatingAxis, (Vec3A, f32)) {
    let mut best = face;
    let other = best_cuboid_face(second, halves[1], first);
    let mut widest =
        if other.gap > face.gap { (-other.normal, other.gap) } else { (face.normal, face.gap) };
    if other.gap > best.gap + slop {
        let witness = other.witness.map(|on_first| on_first - other.normal * other.gap);
        best = SeparatingAxis { normal: -other.normal, witness, ..other };
    }
    let offset = first.to_local(second.center - first.center);
    let turn: Mat3A = first.axes.transpose() * second.axes;
    let mut best_edges = (best.gap + slop, None);
    for (own, theirs) in (0..9).map(|pair| (pair / 3, pair % 3)) {
        let normal = Vec3A::AXES[own].cross(turn.col(theirs));
        let length = normal.length();
        let reach =
            normal.abs().dot(halves[0]) + turn.mul_transpose_vec3a(normal).abs().dot(halves[1]);
        let gap = (normal.dot(offset).abs() - reach) / length;
        if length > 1e-2 && gap > widest.1 {
            let normal = first.axes * normal * (normal.dot(offset).signum() / length);
            widest = (normal, gap);
            if gap > best_edges.0 {
                best_edges = (gap, Some((own, theirs, normal)));
            }
        }
    }
    let (gap, Some((own, theirs, normal))) = best_edges else { return (best, widest) };
    let edge = |shape: &Convex, half: Vec3A, axis: usize, toward: Vec3A| {
        let middle = half.copysign(shape.to_local(toward)) * (Vec3A::ONE - Vec3A::AXES[axis]);
        (shape.place(middle), shape.axes.col(axis), half[axis])
    };
    let [_, far] = nearest_on_segments(
        edge(first, halves[0], own, normal),
        edge(second, halves[1], theirs, -normal),
    );
    (SeparatingAxis { normal, gap, witness: Some(far), searched: false }, widest)
}

/// The side of the triangle that the second shape's centre is on.
pub(super) fn triangle_face(
    first: &Convex,
    triangle: &Triangle,
    second: &Convex,
) -> SeparatingAxis {
    let (corner, normal) = (first.place(triangle.corners[0]), first.axes * triangle.normal);
    let (axis, deepest) = SeparatingAxis::of_face(
        normal * normal.dot(second.center - corner).signum(),
        corner,
        second,
    );
    let local = first.to_local(deepest - first.center);
    let inside = |edge: usize| {
        triangle.normal.cross(triangle.edges[edge]).dot(local - triangle.corners[edge]) >= 0.0
    };
    SeparatingAxis { witness: (0..3).all(inside).then_some(deepest), ..axis }
}

/// The internal edge test: whether `axis` leans from an edge of the triangle out over its
/// neighbour. The neighbour then makes the contact, and to use this one would catch a sliding body
/// on the seam.
pub(super) fn leans_over_neighbour(
    first: &Convex,
    triangle: &Triangle,
    axis: &SeparatingAxis,
    slop: f32,
) -> bool {
    let Some(witness) = axis.witness else { return false };
    let touched = first.to_local(witness - axis.normal * axis.gap - first.center);
    let normal = first.to_local(axis.normal);
    (0..3).any(|edge| {
        let off_edge = (touched - triangle.corners[edge]).cross(triangle.edges[edge]);
        off_edge.length_squared() < slop * slop && normal.dot(triangle.wings[edge]) > 1e-3
    })
}

/// The normal and the gap between two shapes' surfaces, unless they touch. The gap may be less than
/// their distance. A search starts from the unit vector `guess`.
pub(super) fn apart(
    first: &Convex,
    second: &Convex,
    guess: Vec3A,
    size: f32,
) -> Option<(Vec3A, f32)> {
    if first.rank() < second.rank() {
        return apart(second, first, -guess, size).map(|(normal, gap)| (-normal, gap));
    }
    let exact = match (first.core, second.core) {
        (Core::Segment(own), Core::Segment(theirs)) => {
            Some(between_segments(first, second, [own, theirs]))
        }
        (Core::Cuboid(own), Core::Cuboid(theirs)) => {
            let face = best_cuboid_face(first, own, second);
            Some(between_cuboids(first, second, [own, theirs], face, 0.0).0)
        }
        (Core::Cuboid(half), _) => {
            Some(best_cuboid_face(first, half, second)).filter(|face| face.witness.is_some())
        }
        (Core::Triangle(triangle), _) => Some(triangle_face(first, triangle, second))
            .filter(|face| face.witness.is_some() && face.gap > 0.0),
        _ => None,
    };
    let axis = exact.or_else(|| gjk::nearest(first, second, guess, f32::MAX, size))?;
    Some((axis.normal, axis.gap - first.radius - second.radius)).filter(|apart| apart.1 > 0.0)
}
