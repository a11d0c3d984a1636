//! Terrain queries for one foot: the support under a sole, the profile of the way ahead, and a
//! foothold clear of edges.

use std::cell::Cell;

use glam::{Vec2, Vec3};

use super::ground::{Ground, Relief};
use super::sole::Footprint;

/// From ground that a foot knows, it goes on to ground at most this many legs higher and lower.
/// Past that lie walls and drops.
const REACH: [f32; 2] = [1.0, 0.6];
/// A difference in height of over this share of the leg is an edge.
pub(super) const EDGE: f32 = 0.02;
/// The way ahead is probed at least this far apart, in legs, and at most at so many spots.
const SPACING: f32 = 0.1;
const MOST_SAMPLES: usize = 24;
/// The furthest that a foothold lies from where the clip lands, in legs.
pub(super) const MOST_SHIFT: f32 = 0.25;

/// Asks the caller about the ground of one foot.
#[derive(Clone, Copy)]
pub(super) struct Survey<'a> {
    pub probe: &'a dyn Fn(Vec3) -> Option<Ground>,
    /// Its length in the world.
    pub leg: f32,
    /// Set by an answer that is not finite, which then counts as no ground.
    pub is_bad: &'a Cell<bool>,
}

/// How a sole would rest at one place. Heights are those of its plane, at its centre.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Support {
    /// With the sole flat on the highest ground under it.
    pub level: f32,
    /// The lowest that the clip's floor may be, with the foot as the clip lifts and tilts it.
    pub least: f32,
    /// The mean of the ground's.
    pub slope: Vec2,
    /// Of a spot under the sole, from which to go on.
    pub ground: f32,
    /// How many of the two spots at the arch hang in the air, and whether any other spot does.
    pub overhang: (u8, bool),
    /// From the centre toward the spots that decide `least`.
    pub obstacle: Vec2,
}

/// Where a foot is to land.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Foothold {
    pub place: Vec2,
    pub level: f32,
    pub slope: Vec2,
    /// Whether the place was chosen for an edge. If not, any near it would do.
    pub is_chosen: bool,
    /// What is wrong with it, in furthest shifts that it would be worth to avoid that.
    flaws: f32,
}

/// Heights along a line, at `first` metres from its start and then every `spacing`.
pub(super) struct Profile {
    first: f32,
    pub spacing: f32,
    heights: [Option<f32>; MOST_SAMPLES],
}

impl Profile {
    /// Each distance that has ground, with its height.
    pub(super) fn samples(&self) -> impl Iterator<Item = (f32, f32)> {
        let heights = self.heights.iter().enumerate();
        heights.filter_map(|(at, height)| Some((self.first + self.spacing * at as f32, (*height)?)))
    }
}

impl Survey<'_> {
    /// Whatever the caller finds at `place` for a foot at the height `from`.
    pub(super) fn any(&self, place: Vec2, from: f32) -> Option<Ground> {
        let point = Vec3::new(place.x, from, place.y);
        let ground = point.is_finite().then(|| (self.probe)(point))??;
        self.is_bad.set(self.is_bad.get() || !ground.is_finite());
        (ground.is_finite() && ground.relief != Relief::Nowhere).then_some(ground)
    }

    /// Only ground that can be reached from ground at the height `from`, which is `away`.
    pub(super) fn near(&self, place: Vec2, from: f32, away: f32) -> Option<Ground> {
        let [up, down] = REACH.map(|reach| reach * self.leg);
        let ground = self.any(place, from)?;
        let rise = ground.height - from;
        let allowance = away * ground.slope().length().max(0.4);
        (-down - allowance..=up + allowance).contains(&rise).then_some(ground)
    }

    /// Follows the ground from the height `ground` at `start`, along `way`, over `span` of distances.
    pub(super) fn profile(
        &self,
        start: Vec2,
        way: Vec2,
        span: [f32; 2],
        mut ground: f32,
    ) -> Profile {
        let [first, last] = span;
        let spacing = (SPACING * self.leg).max((last - first) / (MOST_SAMPLES - 1) as f32);
        // Counted back from the far end, which stays put while a foot nears it.
        let gaps = (((last - first) / spacing) as usize).min(MOST_SAMPLES - 1);
        let first = last - spacing * gaps as f32;
        let mut heights = [None; MOST_SAMPLES];
        for (at, height) in heights[..=gaps].iter_mut().enumerate() {
            let place = start + way * (first + spacing * at as f32);
            *height = self.near(place, ground, spacing).map(|found| found.height);
            ground = height.unwrap_or(ground);
        }
        Profile { first, spacing, heights }
    }

    /// Whether there is ground round or ahead of `print` that is parallel to that under it, but at
    /// another height.
    pub(super) fn sees_steps(&self, print: &Footprint, from: f32) -> bool {
        let Some(under) = self.any(print.centre, from) else { return false };
        let (ahead, slope) = (print.front.normalize_or_zero() * self.leg, under.slope());
        let along = [1.0, 2.5, 6.0, -1.0, -2.5, -6.0].map(|legs| ahead * legs);
        along.into_iter().chain([ahead.perp() * 0.5, ahead.perp() * -0.5]).any(|offset| {
            let level = under.height + slope.dot(offset);
            self.near(print.centre + offset, level, offset.length()).is_some_and(|it| {
                it.slope().distance(slope) < 0.01
                    && (it.height - level).abs() > 2.0 * EDGE * self.leg
            })
        })
    }

    /// The height of the ground near `to`, or the last on the way there from `ground` at `from`.
    pub(super) fn walk(&self, from: Vec2, to: Vec2, ground: f32) -> f32 {
        let (way, distance) = (to - from).normalize_and_length();
        if distance < SPACING * self.leg {
            return ground;
        }
        let profile = self.profile(from, way, [0.0, distance], ground);
        profile.samples().last().map_or(ground, |(_, height)| height)
    }

    /// For `print` centred on `place`, near ground at the height `from`. The sole has the slope
    /// `tilt`, or else the ground's.
    pub(super) fn support(
        &self,
        print: &Footprint,
        place: Vec2,
        from: f32,
        tilt: Option<Vec2>,
    ) -> Option<Support> {
        let Footprint { front, side, overreach: [behind, ahead], lifts: [heel, toe], .. } = *print;
        let (mut spots, mut ground) = ([None; 6], None);
        let (mut slopes, mut weights) = (Vec2::ZERO, 0.0);
        for (end, (way, lift)) in
            [(behind - front, heel), (front + ahead, toe)].into_iter().enumerate()
        {
            let (mut from, arch) = (ground.unwrap_or(from), heel.min(toe).midpoint(lift));
            let offsets = [(way * 0.25, arch), (way + side, lift), (way - side, lift)];
            for (at, (offset, lift)) in offsets.into_iter().enumerate() {
                let Some(found) = self.near(place + offset, from, offset.length()) else {
                    continue;
                };
                if at == 0 {
                    from = found.height;
                    ground = Some(from);
                }
                spots[3 * end + at] = Some((offset, found.height, lift));
                // A riser or a bevel has little say beside a tread.
                let slope = found.slope();
                let weight = (1.0 + slope.length_squared()).powi(-4);
                (slopes, weights) = (slopes + slope * weight, weights + weight);
            }
        }
        let slope = (weights > 0.0).then(|| slopes / weights)?;
        let tilt = tilt.unwrap_or(slope);
        let (mut level, mut least) = (f32::MIN, f32::MIN);
        for &(offset, height, lift) in spots.iter().flatten() {
            level = level.max(height - tilt.dot(offset));
            least = least.max(height - tilt.dot(offset) - lift);
        }
        let hangs = spots.map(|spot| {
            spot.is_none_or(|(offset, height, _)| {
                height - tilt.dot(offset) < level - EDGE * self.leg
            })
        });
        let overhang = (u8::from(hangs[0]) + u8::from(hangs[3]), hangs.contains(&true));
        let deciding = spots.iter().flatten().filter(|(offset, height, lift)| {
            height - tilt.dot(*offset) - lift > least - EDGE * self.leg
        });
        let obstacle = deciding.map(|spot| spot.0).sum();
        Some(Support { level, least, slope, ground: ground.unwrap_or(level), overhang, obstacle })
    }

    /// How good `place` is: whether the arch of the foot is borne, and no riser is close ahead or
    /// behind along the unit vector `way`.
    pub(super) fn judge(
        &self,
        print: &Footprint,
        place: Vec2,
        from: f32,
        way: Vec2,
    ) -> Option<Foothold> {
        let Support { level, slope, ground, overhang, .. } =
            self.support(print, place, from, None)?;
        let guard = way * (print.extent(way) + 0.06 * self.leg);
        let rises = [guard, -guard].map(|offset| {
            let found = self.near(place + offset, ground, offset.length());
            found.map_or(f32::MIN, |it| it.height - slope.dot(offset) - level) / self.leg
        });
        let risers = rises.iter().filter(|&&rise| rise > 2.0 * EDGE).count();
        let is_chosen = overhang.1 || rises.iter().any(|rise| rise.abs() > 2.0 * EDGE);
        let flaws = 2.0 * f32::from(overhang.0) + risers as f32;
        Some(Foothold { place, level, slope, is_chosen, flaws })
    }

    /// The best place near `wanted`, as [`judge`](Self::judge) sees it, for a body that `is_moving`
    /// along `way` or stands.
    pub(super) fn foothold(
        &self,
        print: &Footprint,
        wanted: Vec2,
        from: f32,
        way: Vec2,
        is_moving: bool,
    ) -> Option<Foothold> {
        let mut best = self.judge(print, wanted, from, way)?;
        let mut least = best.flaws;
        let [along, aside] = [print.front * 1.2, print.side * 1.5]
            .map(|shift| shift.clamp_length_max(MOST_SHIFT * self.leg));
        // A foot that drew back from a drop would be left behind by a body that goes on.
        let beyond = || self.any(wanted + way * (REACH[1] * self.leg), best.level);
        let is_brink =
            least > 0.0 && beyond().is_none_or(|it| it.height < best.level - REACH[0] * self.leg);
        let along = if is_brink && is_moving { Vec2::ZERO } else { along };
        for share in [0.2, 0.4, 0.6, 0.8, 1.0] {
            for (shift, cost) in [(along, 1.0), (-along, 1.0), (aside, 1.5), (-aside, 1.5)] {
                let is_better = |flaws: f32| flaws + cost * share < least;
                let found =
                    is_better(0.0).then(|| self.judge(print, wanted + shift * share, from, way));
                if let Some(found) = found.flatten().filter(|it| is_better(it.flaws)) {
                    (least, best) =
                        (found.flaws + cost * share, Foothold { is_chosen: true, ..found });
                }
            }
        }
        Some(best)
    }

    /// `foothold`, moved `by` so much if that is on the same level and no worse.
    pub(super) fn nudge(
        &self,
        print: &Footprint,
        foothold: Foothold,
        by: Vec2,
        way: Vec2,
    ) -> Option<Foothold> {
        let found = self.judge(print, foothold.place + by, foothold.level, way)?;
        let is_level =
            (found.level - foothold.level - foothold.slope.dot(by)).abs() < EDGE * self.leg;
        (is_level && found.flaws <= foothold.flaws).then_some(Foothold { is_chosen: true, ..found })
    }
}
