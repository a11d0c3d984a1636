//! A foot against the ground: it stands on its foothold, and never enters a step.

use super::{AGILITY, Frame, Step};
use crate::ik::feet::pelvis::approach;
use crate::ik::feet::survey::{EDGE, MOST_SHIFT, Support};
use glam::Vec2;

/// A planted foot strays the first share of its leg from a foothold at an edge, and to stay there
/// leaves the clip's place by the second.
const PLAY: f32 = 0.03;
const MOST_KEPT: f32 = 0.35;
/// A riser holds a foot back by at most this share of its leg, and half its own length.
const MOST_HELD: f32 = 0.6;

impl Step {
    /// Settles on what is under it by at most `most`, and gives that level.
    pub(super) fn stand(&mut self, frame: &Frame<'_>, before: &Self, most: f32) -> Option<f32> {
        let Frame { survey, print, seconds, .. } = frame;
        let support_at = |place| survey.support(print, place, self.ground, Some(self.slope));
        let (mut place, mut level) = (self.place(), None);
        // Neither a clip that slides nor a forecast that was off may cost it a foothold at an edge.
        if let Some((foothold, _)) = self.foothold.filter(|(it, _)| it.is_chosen) {
            let bears = |place: Vec2, support: Support| {
                let level = foothold.level + self.slope.dot(place - foothold.place);
                (support.level - level).abs() < EDGE * survey.leg
            };
            let within = |stray| foothold.place + (place - foothold.place).clamp_length_max(stray);
            let stray = before.place().distance(foothold.place);
            let strayed = within(stray.max(PLAY * survey.leg));
            let is_off = !support_at(strayed).is_some_and(|it| bears(strayed, it));
            let wanted = if is_off { within((stray - 0.3 * most).max(0.0)) } else { strayed };
            let furthest = before.shift.length().max(MOST_KEPT * survey.leg);
            place = self.centre + (wanted - self.centre).clamp_length_max(furthest);
            let is_near = foothold.place.distance(self.centre) < furthest;
            let is_there =
                || support_at(foothold.place).is_some_and(|it| bears(foothold.place, it));
            level = (is_off && is_near && is_there()).then_some(foothold.level);
        }
        let support = support_at(place);
        self.shift = place - self.centre;
        self.level += self.slope.dot(self.place() - before.place());
        let support = support?;
        let level = level.unwrap_or(support.level);
        if let Some((foothold, _)) = &mut self.foothold
            && !foothold.is_chosen
        {
            (foothold.place, foothold.is_chosen) = (before.place(), support.overhang.1);
        }
        self.slope = self.slope.lerp(support.slope, approach(*seconds, AGILITY));
        self.level += (level - self.level).clamp(-most, most);
        self.rate = 0.0;
        Some(level)
    }

    /// Whatever was forecast, the sole ends outside the ground. If it would have to rise by more than
    /// `most` for that, it waits before the riser while it climbs.
    pub(super) fn keep_out(
        &mut self,
        Frame { survey, print, leg, seconds }: &Frame<'_>,
        before: &Self,
        most: f32,
    ) {
        let from = survey.walk(before.place(), self.place(), self.ground);
        let support = |place| survey.support(print, place, from, Some(self.slope));
        let mut found = support(self.place());
        let level = before.level + self.slope.dot(self.place() - before.place());
        if let Some(blocked) = found.filter(|it| it.least > level + most + 0.01 * survey.leg) {
            // A foot that turns or rolls meets a riser even where it was, and then backs off.
            let away = blocked.obstacle.normalize_or_zero() * -survey.leg;
            let places = [0.0, 0.005, 0.015, 0.04, 0.1].map(|back| before.place() + away * back);
            let furthest = MOST_HELD * survey.leg + print.front.length();
            let mut places =
                places.into_iter().filter(|place| place.distance(self.centre) < furthest);
            let waiting = places.find_map(|place| {
                support(place)
                    .filter(|it| it.least < blocked.least - 0.01 * survey.leg)
                    .zip(Some(place))
            });
            if let Some((free, place)) = waiting {
                (found, self.shift) = (Some(free), place - self.centre);
                let may_stay =
                    !self.gait.is_swinging && self.shift.length() < MOST_SHIFT * survey.leg;
                // It goes nowhere else meanwhile, so it may rise faster, if its knee can follow.
                let climbed =
                    (level + (1.5 * most).min(self.knee.give(leg, *seconds))).min(blocked.least);
                self.level = if may_stay { before.level } else { climbed };
            }
        }
        if let Some(found) = found {
            (self.level, self.ground) = (self.level.max(found.least), found.ground);
        }
        self.benchmark = survey.any(self.place(), self.ground).map(|found| found.height);
    }
}
