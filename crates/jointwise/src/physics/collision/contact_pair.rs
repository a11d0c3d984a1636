//! A contact pair in one step: speculative contacts, made where conservative advancement says that
//! two pieces will meet.
//!
//! The solver takes a contact for an endless plane. One that is made from afar would also stop a
//! body at an obstacle that it is going to miss.

use std::ops::ControlFlow;

use glam::Vec3A;

use super::collider::Collider;
use super::convex::{Convex, Core};
use super::manifold_clipping::{Candidate, Clipper};
use super::manifold_merging::{Patch, Patches, Role};
use super::manifold_reduction::ContactPoint;
use super::narrow_phase::Scene;
use super::pieces::for_each_pair;
use super::sweep::{Displacement, Separation, Sweep};
use crate::physics::BodyKind;
use crate::physics::state::Manifold;

/// The most pairs of triangles and convex parts that two bodies may bring near each other.
pub(super) const MOST_PIECES: usize = 250_000;

/// A hull's corners are spares up to this share of the pair's size above its lowest, at most.
const SPARE_HEIGHT: f32 = 2.0;

/// The first body is the ground: the one that is not dynamic, or else the larger. Positions are
/// measured from the second's centre.
pub(super) struct ContactPair<'a> {
    pub scene: &'a Scene<'a>,
    pub bodies: [u32; 2],
    pub colliders: [&'a Collider; 2],
    /// Its manifolds of the last step.
    pub old: &'a [Manifold],
    pub size: f32,
    pub sweep: Sweep,
    /// How much their turning may close a gap.
    pub turning: f32,
    /// How wide a gap makes a contact, besides what the path closes.
    pub reach: f32,
}

/// What a pair's test has found, and the memory that it works in.
#[derive(Default)]
pub(super) struct Findings {
    pub clipper: Clipper,
    pub patches: Patches,
    /// How many pairs of pieces were tested, unless the pair is of two convex shapes.
    pub pieces: usize,
    /// Whether a contact was left out because this step's path misses it.
    pub is_near_miss: bool,
    /// Whether the second body is so deep in a triangle that it may be pushed through.
    pub is_pressed: bool,
}

/// Two pieces at the moment for which their contact is made.
pub(super) struct Meeting<'a> {
    pub start: [&'a Convex<'a>; 2],
    pub shapes: [Convex<'a>; 2],
    pub displacements: [Displacement; 2],
    pub share: f32,
    /// Between their surfaces at the start.
    pub start_gap: f32,
}

impl ContactPair<'_> {
    /// Leaves the pair's patches in `found`, and gives a length that its gap is at least.
    #[inline]
    pub(super) fn collide(&self, found: &mut Findings) -> f32 {
        found.patches.clear();
        (found.pieces, found.is_near_miss, found.is_pressed) = (0, false, false);
        // A blow on one corner can bring another down at twice the body's speed.
        let roll = self.reach + 2.0 * self.sweep.shift.length();
        found.clipper.spare_height = if self.colliders[0].kind == BodyKind::Dynamic {
            0.0
        } else {
            roll.min(SPARE_HEIGHT * self.size)
        };
        let origin = self.colliders[1].center;
        let placed = self.colliders.map(|collider| collider.placed(origin));
        if let (Some(first), Some(second)) = (placed[0].convex(), placed[1].convex()) {
            let old = self.old.first().filter(|old| old.bodies == self.bodies);
            return self.collide_pieces([&first, &second], old.map(|old| old.normal.into()), found);
        }
        let around = self.colliders[0].box_around(&placed[0]);
        _ = for_each_pair(placed, &around, self.reach, self.sweep.shift, |first, second| {
            found.pieces += 1;
            if found.pieces > MOST_PIECES {
                return ControlFlow::Break(());
            }
            self.collide_pieces([first, second], None, found);
            ControlFlow::Continue(())
        });
        0.0
    }

    #[inline]
    fn collide_pieces(
        &self,
        start: [&Convex; 2],
        hint: Option<Vec3A>,
        found: &mut Findings,
    ) -> f32 {
        let margin = self.reach + self.sweep.shift.length();
        let clearance = found.clipper.find(start[0], start[1], hint, margin, self.size);
        let Clipper { normal, gap, widest, .. } = found.clipper;
        let apart = Separation { share: 0.0, normal: widest.0, gap: widest.1 };
        found.is_pressed |=
            apart.gap < -0.25 * self.size && matches!(start[0].core, Core::Triangle(_));
        let mut meeting = Meeting {
            start,
            shapes: start.map(|shape| *shape),
            displacements: [Displacement::NONE; 2],
            share: 0.0,
            start_gap: apart.gap,
        };
        if apart.gap > self.sweep.tolerance
            && (self.may_close(normal, gap) || self.may_close(widest.0, widest.1))
        {
            if let Core::Triangle(triangle) = start[0].core
                && triangle.is_sheltered(start[0].to_local(normal))
            {
                self.drop_distant(&meeting, &mut found.clipper);
                self.add_patch(&meeting, Role::Reserve, found);
            }
            let is_hit = self.advance(&self.sweep, apart, &mut meeting, &mut found.clipper);
            // A path that is blocked before it gets here runs on along what blocked it.
            if is_hit && let Some(sweep) = self.deflected_sweep(&meeting, &found.clipper) {
                found.clipper.candidates.clear();
                self.advance(&sweep, apart, &mut meeting, &mut found.clipper);
            } else if !is_hit {
                let Clipper { candidates, spares, .. } = &mut found.clipper;
                let count = candidates.len();
                for list in [&mut *candidates, spares] {
                    list.retain(|candidate| self.stays_open(&meeting, normal, candidate));
                }
                found.is_near_miss |= candidates.len() < count;
            }
        }
        self.drop_distant(&meeting, &mut found.clipper);
        self.smooth_seam(&meeting, found);
        if !found.clipper.candidates.is_empty() {
            let bears = meeting.share > 0.0 || apart.gap <= self.sweep.tolerance;
            self.add_patch(&meeting, if bears { Role::Bearing } else { Role::Open }, found);
        }
        clearance
    }

    /// Whether a gap may close in this step, unless it is that of a contact that already holds.
    #[inline]
    fn may_close(&self, normal: Vec3A, gap: f32) -> bool {
        let holds = |old: &Manifold| {
            old.touching && gap < old.breaking_distance() && normal.dot(old.normal.into()) > 0.99
        };
        gap < self.sweep.closing(normal) + self.turning + self.doubt()
            && !self.old.iter().any(holds)
    }

    /// How far the solver's straight substeps may stray from the sweep's curves.
    #[inline]
    fn doubt(&self) -> f32 {
        let turn = self.sweep.turns[0].length() + self.sweep.turns[1].length();
        0.25 * self.turning * turn.min(1.0) + 0.5 * self.sweep.bend.length() + self.sweep.tolerance
    }

    /// Moves the meeting to the time of impact, and finds the candidates there. Gives whether there
    /// is one.
    fn advance(
        &self,
        sweep: &Sweep,
        apart: Separation,
        meeting: &mut Meeting,
        clipper: &mut Clipper,
    ) -> bool {
        let Some(impact) = sweep.time_of_impact(meeting.start, apart, self.size) else {
            return false;
        };
        (meeting.share, meeting.displacements) = (impact.share, sweep.at(impact.share));
        meeting.shapes = [0, 1].map(|side| meeting.displacements[side].moved(meeting.start[side]));
        let margin = self.reach + sweep.shift.length();
        clipper.find(
            &meeting.shapes[0],
            &meeting.shapes[1],
            Some(impact.normal),
            margin,
            self.size,
        );
        true
    }

    /// Whether the solver would leave a candidate of the step's start alone, on the expected path.
    fn stays_open(&self, meeting: &Meeting, normal: Vec3A, candidate: &Candidate) -> bool {
        let radii = meeting.start.map(|shape| shape.rolling_radius(normal));
        let [first, second] = meeting.point(normal, radii, candidate).cores;
        // A body that is held may leave its path, and then needs a point that only just stays open.
        let is_held = self.colliders[1].prediction.jolt > 0.0;
        let least = radii[0] + radii[1] + if is_held { 0.0 } else { self.doubt() };
        self.sweep.samples(0.0).all(|share| {
            let now = self.sweep.at(share);
            normal.dot(now[1].apply(second) - now[0].apply(first)) > least
        })
    }

    #[inline]
    fn drop_distant(&self, meeting: &Meeting, clipper: &mut Clipper) {
        let left = self.sweep.closing(clipper.normal) * (1.0 - meeting.share);
        let widest = self.reach + left + meeting.start[0].radius + meeting.start[1].radius;
        clipper.candidates.retain(|candidate| candidate.gap <= widest);
    }

    #[inline]
    fn add_patch(&self, meeting: &Meeting, role: Role, found: &mut Findings) {
        let Clipper { normal, ref candidates, ref spares, .. } = found.clipper;
        let radii = meeting.shapes.each_ref().map(|shape| shape.rolling_radius(normal));
        // A point that gets in front of the plane only later would read as an overlap now.
        let lowest = radii[0] + radii[1] + meeting.start_gap.min(0.0) - self.skin();
        let is_sound = |point: &ContactPoint| {
            meeting.share == 0.0 || normal.dot(point.cores[1] - point.cores[0]) > lowest
        };
        let point = |candidate| Some(meeting.point(normal, radii, candidate)).filter(is_sound);
        let corners = match meeting.start[0].core {
            Core::Triangle(triangle) => Some(triangle.corners.map(|at| meeting.start[0].place(at))),
            _ => None,
        };
        let (points, spares) =
            (candidates.iter().filter_map(point), spares.iter().filter_map(point));
        found.patches.add(Patch::new(normal, radii, role, corners), points, spares);
    }
}

impl Meeting<'_> {
    /// With its cores where they are at the start: the centres of rolling balls of these `radii`.
    #[inline]
    fn point(&self, normal: Vec3A, radii: [f32; 2], candidate: &Candidate) -> ContactPoint {
        let [first, second] = [0, 1].map(|side| radii[side] - self.start[side].radius);
        let cores =
            [candidate.point - normal * (candidate.gap + first), candidate.point + normal * second];
        let gap = candidate.gap - self.start[0].radius - self.start[1].radius;
        if self.share == 0.0 {
            return ContactPoint { cores, gap };
        }
        let cores = [0, 1].map(|side| self.displacements[side].undo(cores[side]));
        ContactPoint { cores, gap: gap + normal.dot(self.shapes[0].center - self.start[0].center) }
    }

    /// Where `candidate` is on the first piece's surface, at the time of the meeting.
    pub(super) fn ground_point(&self, normal: Vec3A, candidate: &Candidate) -> Vec3A {
        candidate.point - normal * (candidate.gap - self.start[0].radius)
    }
}
