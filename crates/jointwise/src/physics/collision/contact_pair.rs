//! A contact pair in one step: conservative advancement to where two colliders will meet, and the
//! manifolds of speculative contacts there.

use glam::Vec3A;

use super::collider::Collider;
use super::convex::Convex;
use super::manifold_clipping::Clipper;
use super::manifold_reduction::{Candidate, reduce, reduce_spares};
use crate::physics::BodyKind;
use crate::physics::state::{Manifold, Motion, Point};

/// A pair that closes by over this share of its size in a step is tested where it will meet.
const FAST: f32 = 0.5;

/// Positions are measured from the second's centre.
pub(super) struct ContactPair<'a> {
    pub bodies: [u32; 2],
    pub colliders: [&'a Collider; 2],
    pub motions: &'a [Motion],
    pub size: f32,
    /// How far the second is expected to move, as the first sees it.
    pub shift: Vec3A,
    /// How much a gap may close besides.
    pub reach: f32,
}

impl ContactPair<'_> {
    /// Leaves in `clipper` the candidates that may close in this step. Gives the gap now, and how
    /// far the second shape was moved on to find them.
    ///
    /// A fast shape is moved up to where it will strike. The normal that it has from afar would
    /// also stop it at the plane of an obstacle that it is going to miss.
    #[inline]
    pub(super) fn conservative_advancement(
        &self,
        clipper: &mut Clipper,
        mut first: Convex,
        second: &Convex,
    ) -> (f32, Vec3A) {
        const MOST_MOVES: usize = 6;
        let (start, distance) = (first.center, self.shift.length());
        let (mut share, mut first_gap) = (0.0, None);
        for moves in 0..=MOST_MOVES {
            first.center = start - self.shift * share;
            let gap =
                clipper.find(&first, second, self.reach + distance * (1.0 - share), self.size);
            first_gap.get_or_insert(gap);
            let closing = -clipper.normal.dot(self.shift);
            let left = closing.max(0.0) * (1.0 - share);
            if distance > FAST * self.size
                && gap > 0.05 * self.size
                && gap < left
                && moves < MOST_MOVES
            {
                share += (gap - 0.02 * self.size) / closing;
                continue;
            }
            let passed = moves > 0 && closing <= 0.0;
            let widest = self.reach + left + first.radius + second.radius;
            clipper.candidates.retain(|candidate| candidate.gap <= widest && !passed);
            break;
        }
        (first_gap.unwrap_or(0.0), self.shift * share)
    }

    /// Adds the manifold of the candidates in `clipper`. Against a body that cannot give way, its
    /// spares make another. `depths` say how far inside each core the centre of its rolling ball
    /// lies.
    #[inline]
    pub(super) fn add_manifolds(
        &self,
        clipper: &mut Clipper,
        radii: [f32; 2],
        depths: [f32; 2],
        ahead: Vec3A,
        manifolds: &mut Vec<Manifold>,
    ) {
        let Clipper { normal, candidates, spares, .. } = clipper;
        reduce(candidates, *normal, self.size);
        manifolds.push(self.manifold(*normal, candidates, radii, depths, ahead));
        if !spares.is_empty() && self.colliders[0].kind != BodyKind::Dynamic {
            reduce_spares(spares, candidates, *normal, self.size);
            if !spares.is_empty() {
                let manifold = self.manifold(*normal, spares, radii, depths, ahead);
                manifolds.push(Manifold { is_spare: true, ..manifold });
            }
        }
    }

    #[inline]
    fn manifold(
        &self,
        normal: Vec3A,
        candidates: &[Candidate],
        radii: [f32; 2],
        depths: [f32; 2],
        ahead: Vec3A,
    ) -> Manifold {
        let [first, second] = self.colliders.map(|collider| collider.material);
        let [to_first, to_second] = self.bodies.map(|body| {
            let motion = &self.motions[body as usize];
            (motion.rotation.conjugate(), self.colliders[1].center - Vec3A::from(motion.center))
        });
        let mut points = [Point::default(); 4];
        for (point, candidate) in points.iter_mut().zip(candidates) {
            let on_first = candidate.point + ahead - normal * (candidate.gap + depths[0]);
            point.first_core = (to_first.0 * (on_first + to_first.1)).into();
            point.second_core =
                (to_second.0 * (candidate.point + normal * depths[1] + to_second.1)).into();
        }
        Manifold {
            normal: normal.into(),
            size: self.size,
            radii,
            friction: (first.friction + second.friction) / 2.0,
            restitution: (first.restitution + second.restitution) / 2.0,
            bodies: self.bodies,
            count: candidates.len() as u32,
            growth: 0.0,
            touching: false,
            is_spare: false,
            points,
        }
    }
}
