//! Manifold clipping (Sutherland-Hodgman): the corners of the area that the facing features of two
//! convex shapes share.

use glam::Vec3A;
use parry3d::query::epa::EPA;

use super::convex::{Convex, Core};
use super::separating_axes::SeparatingAxis;

/// Lengths that differ by less than this share of the pair's size count as equal.
pub(super) const SLOP: f32 = 0.005;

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
    /// How far above its lowest corner they are sought, in metres.
    pub spare_height: f32,
    /// Whether the shapes were swapped to put the flatter first, so that the second is the ground.
    pub is_swapped: bool,
    features: [Vec<Vec3A>; 2],
    clipped: Vec<Vec3A>,
    pub epa: EPA,
}

impl Clipper {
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

    /// Clips the features that face each other. Gives `axis`, or a face's that is as good.
    pub(super) fn clip_features(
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
        // The ground's face wins a tie: a body that slid on its own tilted face would dig in.
        let on_second =
            squareness(theirs) > squareness(own) + if self.is_swapped { -2e-4 } else { 1e-4 };
        let may_snap = axis.searched || on_second && self.is_swapped;
        let face = if on_second { theirs } else { own };
        if let Some(face) = face.filter(|_| may_snap && second.radius == 0.0) {
            let gap = |normal| SeparatingAxis::of_face(normal, first.support(normal), second).0.gap;
            if gap(face) >= gap(axis.normal) - slop {
                axis = SeparatingAxis { normal: face, gap: gap(face), ..axis };
            }
        }
        self.spares.clear();
        if let (Core::Hull(hull), Some(own)) = (second.core, own)
            && self.spare_height > 0.0
            && own.dot(axis.normal) > 0.99
        {
            let corners = hull.points.iter().map(|&corner| second.place(corner));
            self.find_spares(corners, own, axis.gap + self.spare_height);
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
    pub(super) fn clip_segments(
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
