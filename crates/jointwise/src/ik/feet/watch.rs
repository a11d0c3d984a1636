//! Scouting for edges, with one probe a frame. While it finds none, a foot needs no plan.

use glam::{Vec2, Vec3, Vec3Swizzles, vec2};

use super::ground::{Ground, Relief};
use super::leg::Leg;
use super::survey::EDGE;

/// The spots that it visits in turn: so many legs from the foot, and so many seconds ahead.
const ROUND: [(Vec2, f32); 8] = [
    (vec2(0.35, 0.0), 0.0),
    (vec2(0.0, 1.0), 1.0),
    (vec2(0.0, -0.35), 0.3),
    (vec2(-1.0, 0.0), 0.7),
    (vec2(-0.35, 0.0), 0.0),
    (vec2(0.0, -1.0), 1.0),
    (vec2(0.0, 0.35), 0.3),
    (vec2(1.0, 0.0), 0.7),
];
/// Ground whose slope changes by more than this within a leg has a crease.
const CREASE: f32 = 0.15;
/// Seconds after the last edge until the ground counts as even.
const WARINESS: f32 = 2.0;

/// What one foot last saw of the ground.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(super) struct Watch {
    /// Under the ankle.
    pub spot: Vec3,
    slope: Vec2,
    /// Where the clip had the hip.
    hip: Vec2,
    /// How much higher the ground then was than the last had let it expect.
    pub jump: f32,
    /// Seconds until the ground counts as even.
    pub wary: f32,
    /// Whether it had a last frame nearby.
    pub has_come: bool,
    turn: usize,
}

impl Watch {
    /// Goes on from `last` by `seconds`, for a `leg` over `ground`.
    #[inline]
    pub(super) fn after(
        last: Option<&Self>,
        leg: &Leg,
        ground: &Ground,
        seconds: f32,
        probe: impl Fn(Vec3) -> Option<Ground>,
    ) -> Self {
        let (spot, slope, hip) = (leg.ankle.with_y(ground.height), ground.slope(), leg.hip.xz());
        let mut next = Self { spot, slope, hip, ..Self::default() };
        let carried = ground.velocity * seconds;
        let last =
            last.filter(|last| (spot - last.spot - carried).length_squared() < leg.length.powi(2));
        let (mut round, mut velocity) = (&ROUND[..], Vec2::ZERO);
        let mut is_even = ground.relief != Relief::Uneven;
        if let Some(last) = last {
            next.has_come = true;
            next.jump = -next.misfit(last.spot + carried, last.slope);
            is_even &= next.jump.abs() < EDGE * leg.length;
            (next.turn, next.wary) =
                ((last.turn + 1) % ROUND.len(), (last.wary - seconds).max(0.0));
            round = &ROUND[next.turn..=next.turn];
            velocity = (hip - last.hip - carried.xz()) / seconds.max(2e-3);
        }
        let agrees = |&(aside, ahead): &(Vec2, f32)| {
            let offset = aside * leg.length + velocity * ahead;
            let point = spot + Vec3::new(offset.x, slope.dot(offset), offset.y);
            probe(point).is_some_and(|found| {
                let (other, bend) = (found.slope(), CREASE / leg.length);
                next.misfit(point.with_y(found.height), other).abs() < EDGE * leg.length
                    && other.distance_squared(slope) <= bend * bend * offset.length_squared()
            })
        };
        if !(is_even && (ground.relief == Relief::Even || round.iter().all(agrees))) {
            next.wary = WARINESS;
        }
        next
    }

    /// How far `point`, where the ground has `slope`, is over a smooth surface through both spots.
    #[inline]
    fn misfit(&self, point: Vec3, slope: Vec2) -> f32 {
        let offset = point - self.spot;
        offset.y - self.slope.midpoint(slope).dot(offset.xz())
    }
}
