//! The collision of two convex shapes: the separating axis test that suits their kinds, and then
//! clipping along the axis that it finds.

use glam::Vec3A;

use super::convex::{Convex, Core};
use super::manifold_clipping::{Candidate, Clipper, SLOP};
use super::penetration;
use super::separating_axes::{self, SeparatingAxis};
use crate::physics::shape::facets::Triangle;

/// A feature may overhang a face by this share of the pair's size, which is only for rounding.
const OVERHANG: f32 = 2e-4;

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
        let spare_height = std::mem::take(&mut self.spare_height);
        self.is_swapped = true;
        let clearance = self.find_on_flatter(second, first, hint.map(|hint| -hint), margin, size);
        (self.normal, self.widest.0) = (-self.normal, -self.widest.0);
        (self.spare_height, self.is_swapped) = (spare_height, false);
        for candidate in &mut self.candidates {
            candidate.point += self.normal * candidate.gap;
        }
        clearance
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
        let sheltered = triangle.is_sheltered(first.to_local(face.normal));
        // A deep corner may be near an edge that is a shorter way out, unless a neighbour covers it.
        let depth = second.radius - face.gap;
        if sheltered && depth < 0.25 * size || face.witness.is_some() && depth < SLOP * size {
            let overhang = if sheltered { SLOP } else { OVERHANG };
            let axis = self.clip_features(first, second, face, overhang * size, size);
            // A solid's faces are sheltered from within, and a body outside it crosses their planes.
            if face.witness.is_none() && !self.candidates.is_empty() && !triangle.is_smooth() {
                self.search(first, second, face, margin, size);
            }
            return axis;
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
}

#[inline]
fn ends(shape: &Convex, half_length: f32) -> [Vec3A; 2] {
    let half = shape.axes.y_axis * half_length;
    [shape.center - half, shape.center + half]
}
