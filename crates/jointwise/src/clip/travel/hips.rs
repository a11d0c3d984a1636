//! Root motion from hips, which also sway, twist and change posture: all that stays in the pose.

use std::f64::consts::PI;

use glam::DVec3;

use super::climb::climb;
use super::course::{Course, SHIFT, STANCE, STILL, Take};
use super::figure::Role;
use super::heading::wrapped;
use super::stride::turned;
use super::sway::{WINDOW, sway, yaw};
use crate::clip::keys::KeySpan;
use crate::clip::track::Interpolation;

// Lengths are shares of the figure's size, which is about the height of its hips.
/// How far a stride takes the hips from their path.
const SWAY: f64 = 0.12;
/// A clip that starts further from the rest pose was captured somewhere else.
const ELSEWHERE: f64 = 1.5;

const DEGREE: f64 = PI / 180.0;
/// How far a stride turns the hips from their heading.
const YAW: f64 = 20.0 * DEGREE;
/// How far glances turn the head from the hips, on average.
const GLANCE: f64 = 30.0 * DEGREE;

/// The pace at an end is that of these seconds.
const MOMENT: f64 = 0.1;

struct Hips<'a> {
    take: &'a Take<'a>,
    up: DVec3,
    size: f64,
    duration: f64,
}

/// The travel in `take`, whose joint has `role`. `postures` are as for [`climb`].
pub(super) fn follow_hips(take: &Take<'_>, role: Role, postures: &[f64]) -> Course {
    let (up, duration) = (take.figure.up, take.clip.duration().into());
    let hips = Hips { take, up, size: role.size(), duration };

    let climb = climb(take, role, postures);
    let is_cycle = take.is_cycle(hips.size, climb);
    let (way, turn) = (hips.net_way(), hips.net_turn(is_cycle));
    let steady = hips.steady_path(way, turn);
    let is_steady = steady.is_some();
    let angles = hips.angles(turn, is_cycle, is_steady);
    let mut path = steady.unwrap_or_else(|| hips.winding_path(way, angles[0]));
    hips.add_climb(&mut path, climb, is_steady);

    let facing = hips.facing(angles[0]).map_or(0.0, |it| hips.trued(it, &path, &angles));
    let origin = take.origin(take.home() + hips.displacement(), facing);
    Course::new(origin, take, path, angles)
}

impl Hips<'_> {
    /// Over the ground, from where the hips rest.
    fn offset(&self, place: DVec3) -> DVec3 {
        (place - self.take.home()).reject_from_normalized(self.up)
    }

    /// How far from home the hips start and end, as shares of their size.
    fn distances(&self) -> [f64; 2] {
        first_and_last(&self.take.positions).map(|place| self.offset(place).length() / self.size)
    }

    /// How much of the clip has passed at each time.
    fn shares(&self) -> impl Iterator<Item = f64> {
        self.take.times.iter().map(|&time| f64::from(time) / self.duration.max(f64::MIN_POSITIVE))
    }

    /// The way that the whole body goes. A new pose over the same spot is none.
    fn net_way(&self) -> DVec3 {
        let is_near = self.distances().iter().all(|&distance| distance <= SHIFT);
        let (way, stays) = (self.take.net(), is_near && !self.take.feet_go_along());
        if stays || way.length() <= STILL * self.size { DVec3::ZERO } else { way }
    }

    /// The turn of the whole body. Hips that turn under a steady head only change their stance.
    fn net_turn(&self, is_cycle: bool) -> f64 {
        let turn = self.take.turn();
        let head_follows = match self.take.gazes() {
            [Some(start), Some(end)] => wrapped(end - start - turn).abs() < turn.abs() / 2.0,
            _ => is_cycle,
        };
        let is_large = turn.abs() > STANCE + YAW;
        let is_clear = if is_cycle {
            turn.abs() > STILL
        } else {
            turn.abs() > YAW && !self.take.headings.tumbles
        };
        if is_large || (is_clear && head_follows) { turn } else { 0.0 }
    }

    /// By how much the clip is moved as a whole. Hips that only lean over their feet stay there.
    fn displacement(&self) -> DVec3 {
        let (offset, [distance, _]) = (self.offset(self.take.positions[0]), self.distances());
        let is_whole = self.take.range() > ELSEWHERE * self.size || self.take.feet_start_at(offset);
        if distance > if is_whole { SWAY } else { SHIFT } { offset } else { DVec3::ZERO }
    }

    /// By how much the clip is turned as a whole, if the hips start at `heading`. In a strafe or a
    /// fighting stance, the head stays turned to the front.
    fn facing(&self, heading: f64) -> Option<f64> {
        if !self.take.headings.starts_upright {
            return None;
        }
        let head_turn = self.take.head_turn();
        let facing = wrapped(heading + if head_turn.abs() > GLANCE { head_turn } else { 0.0 });
        let ([start, end], range) = (self.distances(), self.take.range() / self.size);
        let is_elsewhere = start > ELSEWHERE
            || (start > SHIFT && range > if end > SHIFT { SHIFT } else { ELSEWHERE });
        let is_turned = wrapped(heading).abs().min(facing.abs()) > STANCE;
        let way = self.take.net();
        let walks_its_way = facing.abs() > YAW.max(2.0 * head_turn.abs())
            && way.length() > SHIFT * self.size
            && self.off_axis(way, facing).abs() < self.off_axis(way, 0.0).abs();
        (is_elsewhere || is_turned || walks_its_way).then_some(facing)
    }

    /// Hips that swing give `facing` only roughly. The first straight stretch of `path` trues it.
    fn trued(&self, facing: f64, path: &[DVec3], angles: &[f64]) -> f64 {
        let straight = angles.iter().take_while(|&angle| (angle - angles[0]).abs() <= YAW / 4.0);
        let way = (path[straight.count().max(1) - 1] - path[0]).reject_from_normalized(self.up);
        let miss = self.off_axis(way, facing);
        let is_rough = self.swings()[0] && miss.abs() <= YAW / 2.0;
        if is_rough && way.length() > self.size { facing + miss } else { facing }
    }

    /// The radians from the nearest of the rig's axes to `way`, once that is turned back by `facing`.
    /// A rig faces along one of them.
    fn off_axis(&self, way: DVec3, facing: f64) -> f64 {
        let (axis, _) = self.up.any_orthonormal_pair();
        let bearing = way.dot(self.up.cross(axis)).atan2(way.dot(axis));
        wrapped(4.0 * (bearing - facing)) / 4.0
    }

    /// The mean velocity over the ground in the clip's first and last `seconds`.
    fn paces(&self, seconds: f64) -> [DVec3; 2] {
        let seconds = seconds.min(self.duration);
        let at = |time| {
            let span = KeySpan::find(&self.take.times, time);
            span.interpolate(Interpolation::Linear, |key| self.take.positions[key])
        };
        let pace = |from| (at(from + seconds) - at(from)) / seconds.max(f64::MIN_POSITIVE);
        [0.0, self.duration - seconds].map(|from| pace(from).reject_from_normalized(self.up))
    }

    /// Whether the hips are under way at each end, and do not start or stop there.
    fn are_under_way(&self) -> [bool; 2] {
        let (now, lately) = (self.paces(MOMENT), self.paces(WINDOW));
        [0, 1].map(|end| now[end].dot(lately[end]) > 0.4 * lately[end].length_squared())
    }

    /// A rest, a straight line or an arc at one pace, if the hips only sway about it.
    fn steady_path(&self, net: DVec3, turn: f64) -> Option<Vec<DVec3>> {
        let start = self.take.positions[0];
        let slack = match self.are_under_way() {
            _ if net == DVec3::ZERO => SHIFT,
            [true, true] => SWAY,
            _ => return None,
        };
        let line: Vec<_> = self.shares().map(|share| start + net * share).collect();
        let half = turn / 2.0;
        let arc = (half.sin().abs() > 1e-3).then(|| {
            let chord = |share: f64| turned(net, self.up, ((share - 1.0) * half).sin_cos());
            let point = |share| start + chord(share) * ((share * half).sin() / half.sin());
            self.shares().map(point).collect()
        });
        let miss = |path: &Vec<DVec3>| {
            let misses = path.iter().zip(&self.take.positions).map(|(&on, &at)| at - on);
            misses.map(|miss| miss.reject_from_normalized(self.up).length()).fold(0.0, f64::max)
        };
        let paths = [Some(line), arc].into_iter().flatten();
        let best = paths.min_by(|first, second| miss(first).total_cmp(&miss(second)));
        best.filter(|path| miss(path) <= slack * self.size)
    }

    /// The hips' own path over the ground, less its sway. It goes `net` in all, and starts at
    /// `heading`.
    fn winding_path(&self, net: DVec3, heading: f64) -> Vec<DVec3> {
        let ends = self.are_under_way();
        // Medians go by axis. In the figure's own, it does not matter which way it was recorded.
        let first = turned(self.up.any_orthonormal_pair().0, self.up, heading.sin_cos());
        let second = self.up.cross(first);
        let [along, across] = [first, second].map(|axis| {
            let values: Vec<f64> = self.take.positions.iter().map(|at| at.dot(axis)).collect();
            sway(&self.take.times, &values, ends)
        });
        let (start, excess) = (self.take.positions[0], self.take.net() - net);
        let without_sway = self.shares().enumerate().map(|(key, share)| {
            let sway =
                (first * along[key] + second * across[key]).clamp_length_max(SWAY * self.size);
            let way = (self.take.positions[key] - start).reject_from_normalized(self.up);
            start + way - sway - excess * share
        });
        without_sway.collect()
    }

    /// The heading at each time. It changes by `turn` in all.
    fn angles(&self, turn: f64, is_cycle: bool, is_steady: bool) -> Vec<f64> {
        let raw = &self.take.headings.angles;
        let even: Vec<f64> = self.shares().map(|share| raw[0] + turn * share).collect();
        let misses = raw.iter().zip(&even).map(|(raw, even)| raw - even);
        let (least, most) = misses.fold((0.0, 0.0), |(a, b), miss| (miss.min(a), miss.max(b)));
        let travels = self.take.range() > ELSEWHERE * self.size;
        let (yaw, tumbles) =
            (yaw(&self.take.times, raw, self.swings()), self.take.headings.tumbles);
        let is_far_round = |(angle, yaw): (&f64, &f64)| (angle - yaw - raw[0]).abs() > STANCE + YAW;
        let stays_turned = !tumbles && raw.iter().zip(&yaw).any(is_far_round);
        // On the spot, a blow may twist the hips far and back. So may a roll, on its way.
        let only_twists = turn.abs() < YAW / 4.0
            && !stays_turned
            && (is_steady || !travels || (tumbles && most - least < PI));
        let only_yaws =
            is_steady && self.take.net().length() > SHIFT * self.size && most - least <= 2.0 * YAW;
        if only_twists || only_yaws {
            let is_stride = most - least <= 2.0 * YAW;
            let middle = if is_stride { (least + most) / 2.0 } else { 0.0 };
            return even.into_iter().map(|angle| angle + middle).collect();
        }
        let mut angles: Vec<f64> =
            raw.iter().zip(yaw).map(|(raw, yaw)| raw - yaw.clamp(-YAW, YAW)).collect();
        if is_cycle || turn == 0.0 {
            let [first, last] = first_and_last(&angles);
            for (angle, share) in angles.iter_mut().zip(self.shares()) {
                *angle += (turn - (last - first)) * share;
            }
        }
        angles
    }

    /// The heading swings at an end if the hips are under way there, and turn both ways.
    fn swings(&self) -> [bool; 2] {
        let under_way = self.are_under_way();
        let spans = [0.0..=WINDOW, self.duration - WINDOW..=self.duration];
        [0, 1].map(|end| {
            let (mut left, mut right) = (0.0, 0.0);
            for (&time, [from, to]) in
                self.take.times.iter().zip(self.take.headings.angles.array_windows())
            {
                if spans[end].contains(&time.into()) {
                    left += (to - from).max(0.0);
                    right += (from - to).max(0.0);
                }
            }
            under_way[end] && f64::min(left, right) > DEGREE && (left - right).abs() < 2.0 * YAW
        })
    }

    /// Lifts `path` by `climb` in all: evenly on stairs, and otherwise when the hips rise.
    fn add_climb(&self, path: &mut [DVec3], climb: f64, is_steady: bool) {
        if climb == 0.0 {
            return;
        }
        let start = self.take.positions[0];
        let heights: Vec<f64> =
            self.take.positions.iter().map(|&at| (at - start).dot(self.up)).collect();
        let rise = heights[heights.len() - 1];
        let is_even =
            |(height, share): (&f64, f64)| (height - rise * share).abs() <= SWAY * self.size;
        let shares: Vec<f64> = if climb.abs() <= SWAY * self.size
            || (is_steady && heights.iter().zip(self.shares()).all(is_even))
        {
            self.shares().collect()
        } else {
            let bob = sway(&self.take.times, &heights, [false; 2]);
            heights.iter().zip(bob).map(|(at, bob)| ((at - bob) / rise).clamp(0.0, 1.0)).collect()
        };
        for (place, share) in path.iter_mut().zip(shares) {
            *place += self.up * (climb * share);
        }
    }
}

fn first_and_last<T: Copy>(items: &[T]) -> [T; 2] {
    [items[0], items[items.len() - 1]]
}
