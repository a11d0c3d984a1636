//! A foot in the air: it chooses a foothold, and rises just in time to clear each edge on the way.

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::{AGILITY, Frame, SHIFTING, Step};
use crate::ik::feet::gait::Forecast;
use crate::ik::feet::pelvis::approach;
use crate::ik::feet::survey::{Foothold, MOST_SHIFT};

/// No edge is taken to be nearer than this many seconds.
const SOONEST: f32 = 0.04;

impl Step {
    /// Goes toward its next foothold, and gives that. The clip `moved` it so far.
    pub(super) fn swing(
        &mut self,
        frame: &Frame<'_>,
        forecast: &Forecast,
        moved: f32,
        speed: f32,
    ) -> Option<Vec3> {
        let Frame { survey, print, seconds, .. } = frame;
        let (start, expected) = (self.place(), self.centre + forecast.way);
        let (distance, most_shift) = (forecast.way.length(), MOST_SHIFT * survey.leg);
        let way = forecast.way.try_normalize().unwrap_or(self.velocity.normalize_or(Vec2::Y));
        let (extent, to_expected) = (print.extent(way), (expected - start).dot(way));
        let span = [-extent, to_expected.max(0.0) + most_shift + extent];
        let profile = survey.profile(start, way, span, self.ground);
        let before_landing = profile.samples().take_while(|sample| sample.0 <= to_expected);
        let ground = before_landing.last().map_or(self.ground, |(_, height)| height);
        self.choose_foothold(frame, forecast, ground, way);

        let left = forecast.until_landing.max(*seconds).max(1e-4);
        let (foothold, _) = self.foothold?;
        let progress = moved / (moved + distance + 1e-30);
        let wanted = if foothold.is_chosen { foothold.place - expected } else { Vec2::ZERO };
        let shift = ((wanted - self.shift) * progress).clamp_length_max(SHIFTING * speed * seconds);
        self.shift += shift;
        self.level += self.slope.dot(self.velocity * *seconds + shift);

        let over = |offset: Vec2, height: f32| height - self.level - self.slope.dot(offset);
        let length = (foothold.place - start).dot(way).max(0.0);
        let (now, mean) = (self.velocity.length(), length / left);
        let lift = print.flattened(self.flattening).leading_lift(way);
        let mut rate = over(foothold.place - self.place(), foothold.level) / left.max(SOONEST);
        for (along, height) in profile.samples().take_while(|sample| sample.0 <= length + extent) {
            let gap = over(way * along - shift, height);
            // An edge may lie anywhere between two samples.
            let needed = if gap > 0.0 {
                let until = (along - extent - profile.spacing).max(0.0);
                let kept = lift * (1.0 - until / (length + 1e-30)).max(0.0);
                (gap - kept) / (until / now.max(now.midpoint(mean)) + 1e-30).max(SOONEST)
            } else {
                let until = (along + extent + 0.5 * profile.spacing).max(0.0);
                gap / (until / now.min(mean)).min(left).max(SOONEST)
            };
            rate = rate.max(needed);
        }
        let rate = rate.clamp(-speed, speed);
        self.rate += (rate - self.rate) * approach(*seconds, AGILITY);
        self.level += self.rate * seconds;
        // A tilt that came early would take the level along the wrong slope.
        let under = survey.near(self.place(), self.ground, moved).map(|ground| ground.slope());
        let slope = under.filter(|it| it.length() < 1.0 && left > 0.15).unwrap_or(foothold.slope);
        self.slope = self.slope.lerp(slope, approach(*seconds, 2.0 * AGILITY));
        Some(foothold.place.extend(foothold.level).xzy())
    }

    /// Keeps to its choice unless the forecast has moved, and is slow to change it late in the swing.
    fn choose_foothold(&mut self, frame: &Frame<'_>, forecast: &Forecast, ground: f32, way: Vec2) {
        let Frame { survey, print, .. } = frame;
        let settling = if forecast.is_regular { forecast.settling } else { Vec2::ZERO };
        let expected = self.centre + forecast.way + settling;
        let is_late = forecast.until_landing < 0.5 * forecast.swing;
        let holds = |&(foothold, then): &(Foothold, Vec2)| {
            let is_near = foothold.place.distance(expected) < 1.2 * MOST_SHIFT * survey.leg;
            foothold.is_chosen
                && is_near
                && (is_late || then.distance(expected) < 0.08 * survey.leg)
        };
        self.foothold = match self.foothold.filter(holds) {
            _ if !forecast.is_regular => {
                (survey.judge(print, expected, ground, way)).map(|mut found| {
                    found.is_chosen = false;
                    (found, expected)
                })
            }
            Some((foothold, then)) => {
                // Along an edge one place is as good as another.
                let aside = (expected - foothold.place).reject_from_normalized(way);
                let nudged =
                    survey.nudge(print, foothold, aside.clamp_length_max(0.03 * survey.leg), way);
                Some((nudged.unwrap_or(foothold), then))
            }
            None => survey.foothold(print, expected, ground, way, true).map(|mut found| {
                // There may be an edge between where it touches down and where it comes to rest.
                if !found.is_chosen && settling.length() > 0.02 * survey.leg {
                    let touched = survey.judge(print, expected - settling, ground, way);
                    found.is_chosen = touched.is_some_and(|it| it.is_chosen);
                }
                (found, expected)
            }),
        };
    }
}
