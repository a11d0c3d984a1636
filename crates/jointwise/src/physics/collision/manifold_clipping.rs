//! Manifold clipping (Sutherland-Hodgman): the normal of two convex shapes, and the corners of the
//! area that their facing features share.

use glam::Vec3A;
use parry3d::query::epa::EPA;

use super::convex::{Convex, Core};
use super::penetration;
use super::separating_axes::{self, SeparatingAxis};
use crate::physics::shape::facets::Triangle;

/// Lengths that differ by less than this share of the pair's size count as equal.
const SLOP: f32 = 0.005;
/// A feature may overhang a face by this share, which is only for rounding.
const OVERHANG: f32 = 2e-4;

/// A hull's corners are spares up to this share of the pair's size above its lowest.
const SPARE_HEIGHT: f32 = 2.0;

/// A possible contact point on the second core, and its gap from the first along the normal.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub point: Vec3A,
    pub gap: f32,
}

/// The result of [`Clipper::find`], and the memory that it works in.
#[derive(Default)]
pub(super) struct Clipper {
    pub normal: Vec3A,
    /// Between the surfaces, along `normal`.
    pub gap: f32,
    /// The normal and gap that part the shapes best. `normal` may be a face's that is less good.
    pub widest: (Vec3A, f32),
    pub candidates: Vec<Candidate>,
    /// The corners that a hull may roll onto in this step. One of its faces can be a tiny part of
    /// it.
    pub spares: Vec<Candidate>,
    pub wants_spares: bool,
    features: [Vec<Vec3A>; 2],
    clipped: Vec<Vec3A>,
    epa: EPA,
}

impl Clipper {
    /// Gives a length that the gap between the shapes is at least. If that is within `margin`, it
    /// also finds the candidates. They are near the origin, and `hint` is a likely normal.
    #[inline]
    pub(super) fn find(
        &mut self,
        first: &Convex,
        second: &Convex,
        hint: Option<Vec3A>,
        margin: f32,
        size: f32,
    ) -> f32 {
        if first.rank() >= second.rank() {
            return self.find_on_flatter(first, second, hint, margin, size);
        }
        let wants_spares = std::mem::take(&mut self.wants_spares);
        let clearance = self.find_on_flatter(second, first, hint.map(|hint| -hint), margin, size);
        (self.normal, self.widest.0) = (-self.normal, -self.widest.0);
        self.wants_spares = wants_spares;
        for candidate in &mut self.candidates {
            candidate.point += self.normal * candidate.gap;
        }
        clearance
    }

    /// Finds the candidates along a face's `normal`, over the face or within `overhang` of it.
    pub(super) fn find_along(
        &mut self,
        first: &Convex,
        second: &Convex,
        normal: Vec3A,
        gap: f32,
        overhang: f32,
        size: f32,
    ) {
        (self.normal, self.gap) = (normal, gap);
        let gap = gap + first.radius + second.radius;
        self.candidates.clear();
        let axis = SeparatingAxis { normal, gap, witness: None, searched: false };
        self.clip_features(first, second, axis, overhang, size);
    }

    fn find_on_flatter(
        &mut self,
        first: &Convex,
        second: &Convex,
        hint: Option<Vec3A>,
        margin: f32,
        size: f32,
    ) -> f32 {
        self.candidates.clear();
        self.spares.clear();
        self.widest.1 = f32::MIN;
        let (radii, slop) = (first.radius + second.radius, SLOP * size);
        let margin = margin + radii;
        let axis = match (first.core, second.core) {
            (Core::Segment(own), Core::Segment(theirs)) => {
                let axis = separating_axes::between_segments(first, second, [own, theirs]);
                if axis.gap <= margin {
                    self.clip_segments([ends(first, own), ends(second, theirs)], axis, size);
                }
                axis
            }
            (Core::Cuboid(half), _) => self.on_cuboid(first, half, second, hint, margin, size),
            (Core::Triangle(triangle), _) => {
                self.on_triangle(first, triangle, second, margin, size)
            }
            _ => {
                let normal =
                    hint.unwrap_or_else(|| (second.center - first.center).normalize_or(Vec3A::Y));
                let guess = SeparatingAxis::along(normal, first, second);
                let axis = if guess.gap > margin {
                    guess
                } else {
                    self.search(first, second, guess, margin, size)
                };
                if axis.gap <= margin {
                    self.clip_features(first, second, axis, OVERHANG * size, size)
                } else {
                    axis
                }
            }
        };
        self.note(axis);
        (self.normal, self.gap) = (axis.normal, axis.gap - radii);
        self.widest.1 -= radii;
        axis.gap - radii - if axis.searched { slop } else { 0.0 }
    }

    fn search(
        &mut self,
        first: &Convex,
        second: &Convex,
        guess: SeparatingAxis,
        margin: f32,
        size: f32,
    ) -> SeparatingAxis {
        let axis = penetration::search(first, second, guess, margin, size, &mut self.epa);
        self.note(axis);
        axis
    }

    #[inline]
    fn note(&mut self, axis: SeparatingAxis) {
        if axis.gap > self.widest.1 {
            self.widest = (axis.normal, axis.gap);
        }
    }

    #[inline]
    fn on_cuboid(
        &mut self,
        first: &Convex,
        half: Vec3A,
        second: &Convex,
        hint: Option<Vec3A>,
        margin: f32,
        size: f32,
    ) -> SeparatingAxis {
        let face = separating_axes::best_cuboid_face(first, half, second);
        if face.gap > margin
            || face.witness.is_some() && self.lies_on_face(first, half, second, face)
        {
            return face;
        }
        let mut axis = match second.core {
            _ if face.witness.is_some() => face,
            Core::Cuboid(other) => {
                let axis;
                (axis, self.widest) = separating_axes::between_cuboids(
                    first,
                    second,
                    [half, other],
                    face,
                    SLOP * size,
                );
                axis
            }
            _ => match hint.map(|hint| SeparatingAxis::along(hint, first, second)) {
                Some(hinted) if hinted.gap > face.gap => {
                    self.search(first, second, hinted, margin, size)
                }
                _ => self.search(first, second, face, margin, size),
            },
        };
        if axis.gap <= margin {
            axis = self.clip_features(first, second, axis, OVERHANG * size, size);
            if self.candidates.is_empty() {
                // Corner faces corner, which none of a box's own directions describes.
                let axis = self.search(first, second, axis, margin, size);
                if axis.gap > margin {
                    return axis;
                }
                return self.clip_features(first, second, axis, OVERHANG * size, size);
            }
        }
        axis
    }

    /// The short cut for a sphere or a capsule that is wholly over one face of a box.
    #[inline]
    fn lies_on_face(
        &mut self,
        first: &Convex,
        half: Vec3A,
        second: &Convex,
        face: SeparatingAxis,
    ) -> bool {
        let (Core::Segment(length), Some(near)) = (second.core, face.witness) else { return false };
        let far = second.center * 2.0 - near;
        let rise = face.normal.dot(far - near);
        let under_far = far - face.normal * (face.gap + rise + half.min_element());
        let over_face = first.to_local(under_far - first.center).abs().cmple(half).all();
        if over_face {
            self.candidates.push(Candidate { point: near, gap: face.gap });
            self.candidates
                .extend((length > 0.0).then_some(Candidate { point: far, gap: face.gap + rise }));
        }
        over_face
    }

    fn on_triangle(
        &mut self,
        first: &Convex,
        triangle: &Triangle,
        second: &Convex,
        margin: f32,
        size: f32,
    ) -> SeparatingAxis {
        let face = separating_axes::triangle_face(first, triangle, second);
        if face.gap > margin {
            return face;
        }
        let up = first.to_local(face.normal);
        let sheltered =
            triangle.wings.iter().all(|wing| *wing != Vec3A::ZERO && wing.dot(up) > -1e-3);
        let shallow = face.gap - second.radius > -0.25 * size;
        if shallow && (sheltered || face.witness.is_some()) {
            let overhang = if sheltered { SLOP } else { OVERHANG };
            return self.clip_features(first, second, face, overhang * size, size);
        }
        let axis = self.search(first, second, face, margin, size);
        if axis.gap > margin {
            return axis;
        }
        if !separating_axes::leans_over_neighbour(first, triangle, &axis, 4.0 * SLOP * size) {
            return self.clip_features(first, second, axis, OVERHANG * size, size);
        }
        // What lies behind the face by more than the shapes overlap is beside the mesh, not in it.
        self.clip_features(first, second, face, SLOP * size, size);
        self.spares.clear();
        self.candidates
            .retain(|candidate| candidate.gap >= axis.gap.min(second.radius) - 4.0 * SLOP * size);
        face
    }

    /// Clips the features that face each other. Gives `axis`, or a face's that is as good.
    fn clip_features(
        &mut self,
        first: &Convex,
        second: &Convex,
        mut axis: SeparatingAxis,
        overhang: f32,
        size: f32,
    ) -> SeparatingAxis {
        let slop = SLOP * size;
        let own = first.feature(axis.normal, &mut self.features[0]);
        let theirs = second.feature(-axis.normal, &mut self.features[1]).map(|normal| -normal);
        let squareness = |face: Option<Vec3A>| face.map_or(f32::MIN, |face| face.dot(axis.normal));
        let on_second = squareness(theirs) > squareness(own) + 1e-4;
        let face = if on_second { theirs } else { own };
        if let Some(face) = face.filter(|_| axis.searched && second.radius == 0.0) {
            let gap = |normal| SeparatingAxis::of_face(normal, first.support(normal), second).0.gap;
            if gap(face) >= gap(axis.normal) - slop {
                axis = SeparatingAxis { normal: face, gap: gap(face), ..axis };
            }
        }
        self.spares.clear();
        if let (Core::Hull(hull), Some(own)) = (second.core, own)
            && self.wants_spares
            && own.dot(axis.normal) > 0.99
        {
            let corners = hull.points.iter().map(|&corner| second.place(corner));
            self.find_spares(corners, own, axis.gap + SPARE_HEIGHT * size);
        }
        match (face, &self.features[0][..], &self.features[1][..]) {
            (Some(face), ..) if face.dot(axis.normal) > 0.25 => {
                self.clip(on_second, face, axis, overhang)
            }
            (None, &[a, b], &[c, d]) => self.clip_segments([[a, b], [c, d]], axis, size),
            _ => {}
        }
        if self.candidates.iter().all(|candidate| candidate.gap > axis.gap + slop) {
            self.candidates.extend(axis.witness.map(|point| Candidate { point, gap: axis.gap }));
        }
        axis
    }

    /// Takes the `corners` that lie at most `height` over the first feature, a face.
    fn find_spares(&mut self, corners: impl Iterator<Item = Vec3A>, face: Vec3A, height: f32) {
        let rim = &self.features[0];
        let is_over = |point: Vec3A| {
            let mut edges = rim.iter().zip(rim.iter().cycle().skip(1));
            edges.all(|(&from, &to)| (to - from).cross(face).dot(point - from) <= 0.0)
        };
        let candidates = corners.map(|point| Candidate { point, gap: face.dot(point - rim[0]) });
        self.spares.extend(
            candidates.filter(|candidate| candidate.gap < height && is_over(candidate.point)),
        );
    }

    /// Keeps the part of one feature that lies over the other, a face with the normal `face`.
    fn clip(
        &mut self,
        on_second: bool,
        face: Vec3A,
        SeparatingAxis { normal, gap: least, .. }: SeparatingAxis,
        overhang: f32,
    ) {
        let [first, second] = &mut self.features;
        let (rim, other, outward) =
            if on_second { (second, first, -normal) } else { (first, second, normal) };
        let mut from = rim[rim.len() - 1];
        for &to in &*rim {
            let side = (to - from).cross(outward).normalize_or_zero();
            let limit = side.dot(from) + overhang;
            if other.iter().any(|point| side.dot(*point) > limit) {
                cut(other, side, limit, &mut self.clipped);
                std::mem::swap(other, &mut self.clipped);
            }
            from = to;
        }
        let slope = face / face.dot(outward);
        self.candidates.extend(other.iter().map(|&point| {
            let gap = slope.dot(point - from).max(least);
            Candidate { point: if on_second { point + normal * gap } else { point }, gap }
        }));
    }

    /// The nearest point, and where the segments lie side by side, the ends of that stretch.
    #[inline]
    fn clip_segments(
        &mut self,
        [[a, b], [c, d]]: [[Vec3A; 2]; 2],
        axis: SeparatingAxis,
        size: f32,
    ) {
        self.candidates.extend(axis.witness.map(|point| Candidate { point, gap: axis.gap }));
        let (along, other) = (b - a, d - c);
        let shared = along.dot(other);
        if shared * shared <= 0.9 * along.length_squared() * other.length_squared() {
            return;
        }
        for end in [a, b] {
            let point = c + other * (along.dot(end - c) / shared).clamp(0.0, 1.0);
            let near = a + along * (along.dot(point - a) / along.length_squared()).clamp(0.0, 1.0);
            let gap = axis.normal.dot(point - near);
            if (point - near - axis.normal * gap).length_squared() < 0.04 * size * size {
                self.candidates.push(Candidate { point, gap: gap.max(axis.gap) });
            }
        }
    }
}

#[inline]
fn ends(shape: &Convex, half_length: f32) -> [Vec3A; 2] {
    let half = shape.axes.y_axis * half_length;
    [shape.center - half, shape.center + half]
}

/// Puts in `kept` the part of a polygon, segment or point that is within `limit` along `side`.
fn cut(corners: &[Vec3A], side: Vec3A, limit: f32, kept: &mut Vec<Vec3A>) {
    kept.clear();
    let mut from = corners[corners.len() - 1];
    for (index, &to) in corners.iter().enumerate() {
        let (before, after) = (side.dot(from) - limit, side.dot(to) - limit);
        // A segment has one edge, not two.
        if (before > 0.0) != (after > 0.0) && (corners.len() > 2 || index == 1) {
            kept.push(from + (to - from) * (before / (before - after)));
        }
        if after <= 0.0 {
            kept.push(to);
        }
        from = to;
    }
}
