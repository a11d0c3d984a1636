//! One character on ground with edges: follows the ground's own motion, steps each foot, and then
//! moves the pelvis.

mod following;

use std::cell::Cell;

use glam::{Quat, Vec2, Vec3, Vec3Swizzles};

use super::Feet;
use super::ground::Ground;
use super::lean::Footing;
use super::leg::Leg;
use super::pelvis::{Claim, Outlook, Pelvis, SETTLED, even_level};
use super::sole::Footprint;
use super::stance::Stance;
use super::step::{Frame, Step};
use super::survey::Survey;
use crate::rig::Batch;

pub(super) struct Planner<'a> {
    pub feet: &'a Feet,
    pub seconds: f32,
    /// For a foot, and a point in the world.
    pub probe: &'a dyn Fn(usize, Vec3) -> Option<Ground>,
    /// Each leg as the clip has it.
    pub leg: &'a dyn Fn(usize) -> Leg,
    /// Takes each foot's turn in the world, besides its tilt with the ground.
    pub turn: &'a dyn Fn(usize, Quat),
    /// A point of the clip's floor, and its normal.
    pub floor: [Vec3; 2],
    pub stances: &'a mut [Stance],
    pub is_bad: &'a Cell<bool>,
}

/// Where the pelvis goes. Each foot's target is in its stance.
pub(super) struct Plan {
    pub rise: f32,
    pub lean: Vec2,
    pub weight: f32,
    /// Whether the lanes would now give the same, so that the steps need not be kept.
    pub is_even: bool,
}

impl Planner<'_> {
    /// Some foot has weight.
    pub(super) fn plan(&mut self, batch: &mut Batch<'_>, lane: usize) -> Plan {
        let place = Vec3::from(batch.world_in(lane, self.feet.linkage.joints[0].node).translation);
        let has_come = self.stances.iter().all(|it| it.step.is_none() && it.watch.has_come);
        let known = self.follow(place);
        let mut pelvis = known.unwrap_or_else(|| Pelvis::new(place, self.floor[0].y));
        let start = if known.is_some() { self.any_step() } else { self.start(has_come) };
        let is_quiet = |it: &Stance| it.weight() == 0.0 || (it.is_watching && it.watch.wary == 0.0);
        let is_quiet = self.stances.iter().all(is_quiet);
        let sees_steps = |(index, stance): (usize, &Stance)| {
            let ground = stance.step.map(|step| step.ground).or(start.map(|(_, ground)| ground));
            let sees = |ground| {
                self.survey(index, (self.leg)(index).length, |it| {
                    it.sees_steps(&self.footprint(batch, lane, index), ground)
                })
            };
            ground.filter(|_| stance.weight() > 0.0).is_some_and(sees)
        };
        pelvis.has_met_steps =
            !is_quiet && (pelvis.has_met_steps || self.stances.iter().enumerate().any(sees_steps));
        for index in 0..self.stances.len() {
            if self.stances[index].weight() > 0.0 {
                self.step(index, self.footprint(batch, lane, index), start, &mut pelvis);
            }
        }
        if known.is_none() {
            self.take_over();
        }
        let plan = self.move_pelvis(&mut pelvis);
        let is_sound = |stance: &Stance| stance.target.is_finite() && plan.rise.is_finite();
        if !self.stances.iter().all(is_sound) {
            self.is_bad.set(true);
            self.stances.iter_mut().for_each(Stance::forget);
        }
        self.stances.iter_mut().for_each(|stance| stance.pelvis = pelvis);
        let is_plain = |it: &Stance| it.step.is_none_or(|step| step.is_plain((self.leg)(0).length));
        Plan { is_even: plan.is_even && is_quiet && self.stances.iter().all(is_plain), ..plan }
    }

    fn footprint(&self, batch: &mut Batch<'_>, lane: usize, index: usize) -> Footprint {
        let (leg, sole) = (&self.feet.legs[index], &self.feet.soles[index]);
        let joints = [leg.joints()[2], sole.toes].map(|joint| batch.world_in(lane, joint));
        sole.footprint(&joints, self.floor)
    }

    fn survey<R>(&self, foot: usize, leg: f32, work: impl FnOnce(Survey<'_>) -> R) -> R {
        work(Survey { probe: &|point| (self.probe)(foot, point), leg, is_bad: self.is_bad })
    }

    fn step(
        &mut self,
        index: usize,
        mut print: Footprint,
        start: Option<(Vec2, f32)>,
        pelvis: &mut Pelvis,
    ) {
        let (leg, seconds) = ((self.leg)(index), self.seconds);
        let stance = &mut self.stances[index];
        if self.feet.lock > 0.0 {
            // Without a step, it has already ridden its ground in this frame.
            let seconds = stance.step.map_or(0.0, |_| seconds);
            print.centre += stance.hold(leg.ankle, leg.lift, self.feet.lock * leg.length, seconds);
        }
        let known = stance.step;
        let mut step = self.survey(index, leg.length, |survey| {
            let frame = Frame { survey, print, leg, seconds };
            let Some(mut step) = known else {
                let walk = |(from, ground)| survey.walk(from, print.centre, ground);
                return Step::new(&frame, start.map_or(pelvis.level, walk));
            };
            step.advance(&frame, pelvis);
            step
        });
        let stance = &mut self.stances[index];
        step.unsink(pelvis, seconds);
        (stance.step, stance.target) = (Some(step), step.target(&leg, &print, stance.slip()));
        (self.turn)(index, print.flattening(step.flattening * stance.weight()));
    }

    /// Plans for the feet's weights as shares of the largest, and then takes that much of the plan.
    fn move_pelvis(&mut self, pelvis: &mut Pelvis) -> Plan {
        let weight = self.stances.iter().map(Stance::weight).fold(0.0, f32::max);
        let (seconds, floor) = (self.seconds, pelvis.floor);
        for (index, stance) in self.stances.iter_mut().enumerate() {
            let ankle = (self.leg)(index).ankle;
            let target = if stance.step.is_some() { stance.target } else { ankle };
            stance.target = ankle.lerp(target, stance.weight() / weight);
        }
        // A foot without weight stands on the clip's floor.
        let standing = self.stances.iter().enumerate().filter_map(|(index, stance)| {
            let of_step = |step: &Step| Some((step.outlook?, step.slope));
            let idle = Some((Outlook::default(), Vec2::ZERO));
            let (outlook, slope) = stance.step.as_ref().map_or(idle, of_step)?;
            Some(((self.leg)(index), stance, outlook, slope))
        });
        if !self.feet.lean.is_none() {
            let footings = standing.clone().map(|(leg, stance, _, slope)| {
                let rise = stance.target.y - leg.ankle.y;
                Footing { hip: leg.hip.xz(), rise, slope, length: leg.length }
            });
            pelvis.lean_toward(self.feet.lean.slope(footings), seconds);
        }
        let (lean, was) = (pelvis.lean, pelvis.level);
        let (body, mut is_even) = (*pelvis, false);
        if standing.clone().next().is_some() {
            let claims = standing.map(|(leg, stance, mut outlook, slope)| {
                let share = stance.weight() / weight;
                let (leg, base) = body.leaning(leg);
                outlook.rise *= share;
                outlook.stoop *= share;
                outlook.climb *= share;
                outlook.ascent *= share;
                Claim {
                    level: base + stance.target.y - leg.ankle.y,
                    range: leg.range(stance.target).map(|rise| base + rise),
                    outlook,
                    length: leg.length,
                    steepness: slope.length(),
                    folded: leg.folded,
                }
            });
            pelvis.advance(claims.clone(), seconds, self.feet.easing);
            is_even = (pelvis.level - even_level(claims)).abs() < SETTLED * (self.leg)(0).length;
            pelvis.adrift = 0.0;
        } else {
            pelvis.adrift += seconds;
            pelvis.drift((self.leg)(0).length, seconds);
        }
        for (index, stance) in self.stances.iter_mut().enumerate() {
            let ankle = (self.leg)(index).ankle;
            let (leg, base) = pelvis.leaning((self.leg)(index));
            let rise = pelvis.level - base;
            let softness = stance.step.map_or(0.0, |step| step.unsinking);
            let mut target = leg.within_reach(stance.target, rise, softness);
            if let Some(step) = &mut stance.step {
                target = step.knee.steady(&leg, target, rise, seconds);
                step.hang_from(pelvis, was);
            }
            stance.target = ankle.lerp(target, weight);
        }
        Plan { rise: (pelvis.level - floor) * weight, lean: lean * weight, weight, is_even }
    }
}
