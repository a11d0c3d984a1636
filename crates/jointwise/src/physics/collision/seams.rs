//! Ghost collisions (internal edges) between separate shapes, as in Catto, "Ghost Collisions", 2020.
//!
//! A body rests a little way into the ground, and so it meets the edge or the side of the next tile.
//! Where that edge is only a seam, the contact is made with the tile's face instead.

use glam::Vec3A;

use super::Ray;
use super::collider::Collider;
use super::contact_pair::{ContactPair, Findings, Meeting};
use super::convex::{Convex, Core};
use super::manifold_clipping::Clipper;
use super::manifold_merging::Floor;
use super::narrow_phase::KEPT_TRAVEL;
use super::sweep::Sweep;
use crate::physics::BodyKind;
use crate::physics::state::Bounds;

/// Faces are flush if they are level to within this many metres, or within this share of gravity
/// times a step squared, which is what sets how deep a body rests.
const SKIN: f32 = 1e-3;
const SKIN_SAG: f32 = 0.35;
/// A blow can leave a body this share of the pair's size deep in the ground for some steps.
const SUNK: f32 = 0.1;
/// A joint between tiles may be this many skins wide.
const JOINT: f32 = 2.0;
/// A normal with over this cosine to a face's is that face's.
const SAME_FACE: f32 = 1.0 - 5e-7;
/// One with under this cosine blocks a body that slides on the face.
const BLOCKING: f32 = 0.7;
/// Ground that falls away by more than this many radians beyond an edge leaves it a real one.
const RIDGE: f32 = 0.015;

impl ContactPair<'_> {
    /// How high a step may be and count as none, in metres.
    pub(super) fn skin(&self) -> f32 {
        let mut most = 0.1 * self.size;
        for collider in self.colliders.iter().filter(|it| it.kind == BodyKind::Dynamic) {
            most = most.min(0.5 * collider.inner_radius);
        }
        SKIN.max(SKIN_SAG * self.scene.sag).max(1e-3 * self.size).min(most)
    }

    /// How deep in the ground a body may be, and still be taken to lie on it.
    fn sunk(&self) -> f32 {
        // In a heap, an overlap that was taken for a seam would only grow.
        if self.colliders[0].kind == BodyKind::Dynamic {
            return self.skin();
        }
        self.skin().max(SUNK * self.size.min(2.0 * self.colliders[1].inner_radius))
    }

    /// Replaces the contact in `found` with one along a face, if it is with a seam of that face.
    #[inline]
    pub(super) fn smooth_seam(&self, meeting: &Meeting, found: &mut Findings) {
        let closing = self.sweep.shift.length() + self.sweep.bend.length() + self.turning;
        let is_met = !found.clipper.candidates.is_empty();
        let may_catch = match meeting.start[0].core {
            // The neighbours in its own mesh settle the edges of a smooth triangle.
            Core::Triangle(triangle) => !triangle.is_smooth(),
            _ => is_met,
        };
        if !may_catch || meeting.start_gap > closing + KEPT_TRAVEL * self.size {
            return;
        }
        // Limbs that lie on each other are no ground.
        if self.colliders[0].kind == BodyKind::Dynamic
            && self.colliders.iter().all(|it| it.is_jointed)
        {
            return;
        }
        let skin = self.skin();
        let seam = if is_met { self.find_seam(meeting, &found.clipper) } else { None };
        if let Some((up, gap)) = seam {
            let [first, second] = &meeting.shapes;
            // The ground before the seam already bears the body, and two springs would lift it.
            let gap = if meeting.share > 0.0 && gap > -self.sunk() { gap.max(0.0) } else { gap };
            found.clipper.find_along(first, second, up, gap, JOINT * skin, self.size);
        }
        // The sides of a solid mesh know nothing of its top, so the top has to hide them.
        let [ground, body] = meeting.start;
        if let Core::Triangle(triangle) = ground.core
            && (seam.is_some() || meeting.share > 0.0 || meeting.start_gap <= skin)
        {
            let cos = (meeting.shapes[0].axes * triangle.normal).dot(found.clipper.normal);
            let up = ground.axes * triangle.normal * cos.signum();
            let level = up.dot(ground.place(triangle.corners[0]));
            if cos.abs() > 0.9999 && up.dot(body.support(-up)) - body.radius >= level - self.sunk()
            {
                found.patches.add_floor(Floor { up, level, skin });
            }
        }
    }

    /// The normal of the face whose seam the contact is with, and the gap along it.
    fn find_seam(&self, meeting: &Meeting, clipper: &Clipper) -> Option<(Vec3A, f32)> {
        let (skin, sunk, normal) = (self.skin(), self.sunk(), clipper.normal);
        let point = nearest_ground(meeting, clipper, skin);
        let mut seam = None;
        for (side, sign) in [(0, 1.0), (1, -1.0)] {
            let shape = &meeting.shapes[side];
            let toward = meeting.shapes[1 - side].center;
            let (own, local) =
                (shape.to_local(normal * sign), shape.to_local(point - shape.center));
            let shift = shape.to_local(self.sweep.travel(meeting.share) * sign);
            let lowest = if side == 0 { sunk } else { skin + clipper.gap.max(0.0) };
            shape.for_each_face(toward, |face, offset| {
                // A body that lands may be expected well below the face, where it will never be.
                let is_near = offset - face.dot(local) <= lowest + (-face.dot(shift)).max(0.0);
                let is_other = face.dot(own) < if side == 0 { SAME_FACE } else { BLOCKING };
                if is_near && is_other && seam.is_none() {
                    let level = |at: &Convex| offset + (at.axes * face).dot(at.center);
                    let gap = |shapes: [&Convex; 2]| {
                        let (up, other) = (shapes[side].axes * face, shapes[1 - side]);
                        up.dot(other.support(-up)) - other.radius - level(shapes[side])
                    };
                    let (before, up) = (gap(meeting.start), shape.axes * face * sign);
                    if before >= -sunk {
                        let now = gap(meeting.shapes.each_ref());
                        let is_seam = before.min(now) >= -skin && self.slides_over(normal, up)
                            || side == 0 && self.is_flush(meeting, point, normal, up);
                        seam = is_seam.then_some((up, now));
                    }
                }
            });
        }
        seam
    }

    /// Whether `normal` would block a body that is moving along a face, not into it.
    fn slides_over(&self, normal: Vec3A, up: Vec3A) -> bool {
        let shift = self.sweep.shift;
        normal.dot(up) < BLOCKING && -normal.dot(shift) > up.dot(shift).abs()
    }

    /// Whether other ground carries on the first piece's face, beyond the rim that `normal` leans
    /// over at `point`.
    fn is_flush(&self, meeting: &Meeting, point: Vec3A, normal: Vec3A, up: Vec3A) -> bool {
        let Some(outward) = normal.reject_from_normalized(up).try_normalize() else { return false };
        let (ground, skin) = (&meeting.shapes[0], self.skin());
        let rim = ground.support(up + outward * 1e-2) - point;
        let above = point + outward * (rim.dot(outward) + JOINT * skin) + up * (rim.dot(up) + skin);
        let undo = meeting.displacements[0];
        let [up, outward] = [up, outward].map(|vector| undo.rotation.conjugate() * vector);
        // A convex shape's own faces are no neighbours of it.
        let is_convex = self.colliders[0].placed(Vec3A::ZERO).convex().is_some();
        let is_other = |other: &Collider| !is_convex || !std::ptr::eq(other, self.colliders[0]);
        // The probe may fall in a joint that runs on from a corner.
        [0.0, JOINT, -JOINT].into_iter().any(|aside| {
            let origin = undo.undo(above) + up.cross(outward) * (aside * skin);
            let hit = self.cast_ray(Ray { origin, direction: -up, length: 2.0 * skin }, is_other);
            hit.is_some_and(|(distance, beside)| {
                distance > 0.0 && beside.dot(up) > 0.5 && beside.dot(outward) < RIDGE
            })
        })
    }

    /// If a fixed or kinematic surface stands between the second piece and the point that it is
    /// expected to strike, the sweep that ends on that surface.
    pub(super) fn deflected_sweep(&self, meeting: &Meeting, clipper: &Clipper) -> Option<Sweep> {
        let (body, skin) = (meeting.start[1], self.skin());
        let is_far = self.sweep.travel(meeting.share).length() > 0.5 * body.inner_radius();
        if !is_far || clipper.candidates.is_empty() {
            return None;
        }
        let point = meeting.displacements[0].undo(nearest_ground(meeting, clipper, skin));
        let (direction, length) = (point - body.center).normalize_and_length();
        let ray = Ray { origin: body.center, direction, length };
        let (distance, up) = self.cast_ray(ray, |other| other.kind != BodyKind::Dynamic)?;
        let ground = body.center + direction * distance;
        let height = up.dot(body.support(-up) - ground) - body.radius;
        let depth = -height.max(0.0) - up.dot(self.sweep.travel(1.0));
        let is_hidden = distance > 0.0 && up.dot(ground - point) > skin && depth > 0.0;
        is_hidden.then(|| Sweep { shift: self.sweep.shift + up * depth, ..self.sweep })
    }

    /// The nearest hit on a `chosen` collider that the second body collides with.
    fn cast_ray(&self, ray: Ray, chosen: impl Fn(&Collider) -> bool) -> Option<(f32, Vec3A)> {
        let ray = Ray { origin: ray.origin + self.colliders[1].center, ..ray };
        let path = Bounds::around(ray.origin, Vec3A::ZERO).swept(ray.direction * ray.length);
        let near = self.scene.neighbours.of(self.bodies[1], path);
        let hits = near
            .filter(|(_, collider)| chosen(collider))
            .filter_map(|(body, collider)| Some((collider.cast_ray(ray)?, body)));
        hits.min_by(|a, b| a.0.0.total_cmp(&b.0.0).then(a.1.cmp(&b.1))).map(|hit| hit.0)
    }
}

/// The middle of the nearest candidates, on the first piece.
fn nearest_ground(meeting: &Meeting, clipper: &Clipper, skin: f32) -> Vec3A {
    let least = clipper.candidates.iter().map(|candidate| candidate.gap).fold(f32::MAX, f32::min);
    let (mut sum, mut count) = (Vec3A::ZERO, 0.0);
    for candidate in clipper.candidates.iter().filter(|candidate| candidate.gap <= least + skin) {
        sum += meeting.ground_point(clipper.normal, candidate);
        count += 1.0;
    }
    sum / count
}
