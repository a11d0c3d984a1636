//! The penetration depth of two convex cores. A shallow one is found by GJK on cores that are drawn
//! apart, and a deep one by parry's expanding polytope algorithm (EPA), which is far slower.

use glam::{Vec3, Vec3A};
use parry3d::math::Pose;
use parry3d::query::epa::EPA;
use parry3d::query::gjk::{CsoPoint, GJKResult, VoronoiSimplex, closest_points};
use parry3d::shape::SupportMap;

use super::convex::Convex;
use super::gjk;
use super::separating_axes::SeparatingAxis;

/// Cores that are nearer than this share of the pair's size give a poor normal,
const NEAR: f32 = 2e-3;
/// and are drawn this share apart.
const CLEAR: f32 = 0.01;
/// That finds the least overlap near a guess. One of over this share may not be the least of all.
const SHALLOW: f32 = 0.15;
/// A draw that went sideways by under this share has found the normal.
const SETTLED: f32 = 1e-3;
const MOST_DRAWS: usize = 4;

/// The best axis of any two cores, or one whose gap is over `margin`. It starts from `guess`, which
/// is also the answer if the search fails.
pub(super) fn search(
    first: &Convex,
    second: &Convex,
    guess: SeparatingAxis,
    margin: f32,
    size: f32,
    epa: &mut EPA,
) -> SeparatingAxis {
    let mut best = guess;
    let touches = |axis: &SeparatingAxis| (-SHALLOW * size..NEAR * size).contains(&axis.gap);
    let mut is_tried = first.radius + second.radius > 0.0 || !touches(&guess);
    if is_tried {
        best = gjk::nearest(first, second, guess.normal, margin, size).unwrap_or(guess);
    }
    for _ in 0..MOST_DRAWS {
        if !touches(&best) {
            break;
        }
        let draw = best.normal * (CLEAR * size - best.gap);
        let drawn = Convex { center: second.center + draw, ..*second };
        let Some(found) = gjk::nearest(first, &drawn, best.normal, f32::MAX, size) else { break };
        let witness = found.witness.map(|at| at - draw);
        (best, is_tried) =
            (SeparatingAxis { gap: found.gap - found.normal.dot(draw), witness, ..found }, false);
        if draw.cross(found.normal).length() < SETTLED * size {
            return best;
        }
    }
    match best.gap > 0.0 {
        true if is_tried => best,
        true => gjk::nearest(first, second, best.normal, margin, size).unwrap_or(best),
        false => expand(first, second, best.normal, size, epa).unwrap_or(best),
    }
}

/// A core in units of the pair's size, because parry's tolerances are absolute.
struct Scaled<'a>(&'a Convex<'a>, f32);

impl SupportMap for Scaled<'_> {
    fn local_support_point(&self, direction: Vec3) -> Vec3 {
        (self.0.support(direction.into()) * self.1).into()
    }
}

fn expand(
    first: &Convex,
    second: &Convex,
    guess: Vec3A,
    size: f32,
    epa: &mut EPA,
) -> Option<SeparatingAxis> {
    // The floor under `size` keeps the powers that parry takes of a huge shape within an f32.
    let size = size.max(1e-5 * first.support(guess).distance(second.support(-guess)));
    let (a, b) = (Scaled(first, size.recip()), Scaled(second, size.recip()));
    let (frame, mut simplex) = (Pose::IDENTITY, VoronoiSimplex::new());
    simplex.reset(CsoPoint::from_shapes(&frame, &a, &b, guess.into()));
    let (near, far, normal) = match closest_points(&frame, &a, &b, f32::MAX, true, &mut simplex) {
        GJKResult::ClosestPoints(near, far, normal) => (near, far, normal),
        GJKResult::Intersection => epa.closest_points(&frame, &a, &b, &simplex)?,
        _ => return None,
    };
    ((far - near).is_finite() && normal.is_normalized()).then(|| SeparatingAxis {
        normal: normal.into(),
        gap: normal.dot(far - near) * size,
        witness: Some((far * size).into()),
        searched: true,
    })
}
