//! The nearest points of two convex cores by parry's GJK (Gilbert, Johnson and Keerthi, 1988), and
//! their least overlap: by GJK on cores that are drawn apart, or else by parry's EPA.

use glam::{Vec3, Vec3A};
use parry3d::math::Pose;
use parry3d::query::epa::EPA;
use parry3d::query::gjk::{self, CsoPoint, GJKResult, VoronoiSimplex};
use parry3d::shape::SupportMap;

use super::convex::Convex;
use super::separating_axes::SeparatingAxis;

/// Cores that nearly touch give a poor normal. They are drawn this share of the pair's size apart.
const CLEAR: f32 = 0.02;
/// That finds the least overlap near a guess. One of over this share may not be the least of all.
const SHALLOW: f32 = 0.15;
const MOST_DRAWS: usize = 4;

/// A core in units of the pair's size, because parry's tolerances are absolute.
struct Scaled<'a>(&'a Convex<'a>, f32);

impl SupportMap for Scaled<'_> {
    fn local_support_point(&self, direction: Vec3) -> Vec3 {
        (self.0.support(direction.into()) * self.1).into()
    }
}

/// For any two cores, starting from `guess`, which is also the answer if the search fails.
pub(super) fn search(
    first: &Convex,
    second: &Convex,
    guess: SeparatingAxis,
    size: f32,
    epa: &mut EPA,
) -> SeparatingAxis {
    let mut best = guess;
    for _ in 0..MOST_DRAWS {
        if best.gap > CLEAR * size || best.gap < -SHALLOW * size {
            break;
        }
        let draw = best.normal * (CLEAR * size - best.gap);
        let drawn = Convex { center: second.center + draw, ..*second };
        let Some(found) = nearest(first, &drawn, best.normal, size) else { break };
        let is_settled = found.normal.dot(best.normal) > 1.0 - 2e-6;
        let (gap, witness) =
            (found.gap - found.normal.dot(draw), found.witness.map(|at| at - draw));
        best = SeparatingAxis { gap, witness, ..found };
        if is_settled {
            return best;
        }
    }
    run(first, second, best.normal, size, Some(epa)).unwrap_or(best)
}

/// Unless the cores touch.
pub(super) fn nearest(
    first: &Convex,
    second: &Convex,
    guess: Vec3A,
    size: f32,
) -> Option<SeparatingAxis> {
    run(first, second, guess, size, None)
}

fn run(
    first: &Convex,
    second: &Convex,
    guess: Vec3A,
    size: f32,
    epa: Option<&mut EPA>,
) -> Option<SeparatingAxis> {
    // The floor under `size` keeps the powers that parry takes of a huge shape within an f32.
    let size = size.max(1e-5 * first.support(guess).distance(second.support(-guess)));
    let (a, b) = (Scaled(first, size.recip()), Scaled(second, size.recip()));
    let (frame, mut simplex) = (Pose::IDENTITY, VoronoiSimplex::new());
    simplex.reset(CsoPoint::from_shapes(&frame, &a, &b, guess.into()));
    let (near, far, normal) =
        match gjk::closest_points(&frame, &a, &b, f32::MAX, true, &mut simplex) {
            GJKResult::ClosestPoints(near, far, normal) => (near, far, normal),
            GJKResult::Intersection => epa?.closest_points(&frame, &a, &b, &simplex)?,
            _ => return None,
        };
    ((far - near).is_finite() && normal.is_normalized()).then(|| SeparatingAxis {
        normal: normal.into(),
        gap: normal.dot(far - near) * size,
        witness: Some((far * size).into()),
        searched: true,
    })
}
