//! What a humanoid needs beyond rotations: its hips' path, its feet on the floor, hands that meet.

use glam::{Quat, Vec3};

use super::contacts::{Contacts, Leg};
use super::frames::Frames;
use super::geometry::{falloff, place, swing};
use super::humanoid::Humanoid;
use super::landmarks::{Landmarks, waist};
use super::limb::Points;
use super::map::Map;
use super::planting::{Lock, Planting, is_loop};
use super::poser::Poser;
use super::signal::{quantile, smooth};
use super::stance::Stance;
use super::twist::Twist;
use super::{Skeleton, floor, hands, pelvis, soles};
use crate::Error;

/// A source that rests on its floor is moved onto the level of its feet by at most so many legs.
const MOST_FLOOR_ERROR: f32 = 0.12;
/// The seconds over which the pelvis gives way.
const GIVING: f64 = 0.03;

#[derive(Debug, Clone)]
pub(super) struct Bodies {
    pub source: Humanoid,
    pub target: Humanoid,
    /// The source's and the target's.
    pub stances: [Stance; 2],
    pub twists: Vec<Twist>,
    /// The target's joint that its thighs turn with.
    fork: usize,
    is_twin: bool,
    /// Whether the source's feet are as its animator put them against the floor.
    is_authored: bool,
    /// Of the arms and the legs: whether the map has it follow the source's.
    is_mapped: [bool; 4],
}

/// The target in each frame.
struct Placed {
    hips: Vec<Vec3>,
    marks: Vec<Landmarks>,
    legs: Vec<[Leg; 2]>,
}

impl Bodies {
    /// `None` unless both are humanoids.
    pub(super) fn new(source: &Skeleton, target: &Skeleton, map: &Map) -> Option<Self> {
        let [Some(from), Some(to)] = map.bodies.clone() else { return None };
        let mut stances = [Stance::new(source, &from), Stance::new(target, &to)];
        let is_twin = stances[0].is_twin(&from, &stances[1], &to);
        // A twin's rest pose may hold its feet off the floor.
        if is_twin && stances[0].is_grounded {
            stances[1].sole = stances[0].sole;
        }
        let follows = |limb: usize| {
            let (own, other) = (to.limbs.all()[limb], from.limbs.all()[limb]);
            (0..2).all(|bone| map.partners[own[bone]] == Some(other[bone]))
        };
        let arms = to.limbs.arms.into_iter().filter(|_| !is_twin);
        let [left, right] = to.limbs.thighs();
        let fork = target.common_ancestor(left, right).filter(|&it| target.is_above(to.hips, it));
        Some(Self {
            is_authored: stances[0].is_grounded && (source.is_skinned || is_twin),
            is_mapped: [0, 1, 2, 3].map(follows),
            twists: arms.filter_map(|arm| Twist::find(target, arm)).collect(),
            fork: fork.unwrap_or(to.hips),
            source: from,
            target: to,
            stances,
            is_twin,
        })
    }

    /// Whether `joint` lays its bones along its partner's. A spine, a clavicle or a foot of another
    /// build keeps its own shape instead.
    pub(super) fn aims(&self, joint: usize) -> bool {
        let is_part = || self.target.bones().iter().any(|&(_, leader)| leader == joint);
        let mut fingers = self.target.fingers.iter().flatten().flatten();
        (self.is_twin && is_part()) || fingers.any(|&it| it == joint)
    }

    /// Mends the limbs in `frames`, and gives the path of the hips. `source` has each frame's marks.
    pub(super) fn adapt(
        &self,
        poser: &Poser,
        frames: &mut Frames,
        source: &[Landmarks],
    ) -> Result<Vec<Vec3>, Error> {
        let length = |side: usize| {
            quantile(source.iter().map(|marks| marks.legs[side].points.length()), 0.5)
        };
        if !(0..2).all(|side| length(side).is_some_and(|it| (0.5..2.0).contains(&it))) {
            return Err(Error::invalid(
                "the clip",
                "has location keys that collapse or stretch the legs",
            ));
        }
        let (times, soles) = (frames.times.clone(), self.stances.each_ref().map(|it| it.sole));
        let mut legs = Vec::from_iter(source.iter().map(|marks| marks.legs));
        let contacts = self.lower_to_floor(&times, source, &mut legs);
        // Over the ankles the legs are as straight as the source's, whatever the feet's height.
        let heels = Vec3::Y * (soles[1][0] - soles[0][0]);
        let mut waists = Vec::from_iter(legs.iter().map(|legs| waist(legs) + heels));
        let mut own = self.place(poser, frames, source, &waists);
        if self.is_twin {
            return Ok(own.hips);
        }
        let (source_sole, lock, is_loop) = (soles[0], Lock::Tremble, is_loop(&legs));
        let planting = Planting {
            times: &times,
            source: &legs,
            source_sole,
            contacts: &contacts,
            lock,
            is_loop,
        };
        self.steady_feet(&planting, frames, &mut own.legs);
        self.give_way(&planting, frames, &own.legs, &mut waists);
        let mut own = self.place(poser, frames, source, &waists);
        self.plant_feet(&planting, frames, &mut own);
        for (frame, goals) in hands::meeting(&times, source, &own.marks) {
            for (side, goal) in goals.into_iter().enumerate() {
                self.reach(frames, frame, side, own.marks[frame].arms[side], goal);
            }
        }
        Ok(own.hips)
    }

    /// Moves the source's `legs` so that its floor is at 0.
    fn lower_to_floor(
        &self,
        times: &[f32],
        marks: &[Landmarks],
        legs: &mut [[Leg; 2]],
    ) -> Contacts {
        let Stance { sole, is_grounded, .. } = self.stances[0];
        let lower =
            |legs: &mut [Leg; 2], by: f32| *legs = legs.map(|it| it.moved(Vec3::NEG_Y * by));
        let contacts = Contacts::new(times, legs, sole);
        let is_near = contacts.level.abs() < MOST_FLOOR_ERROR;
        let is_elsewhere = !is_grounded && (contacts.stands || contacts.level < 0.0);
        if !self.is_authored && (is_near || is_elsewhere) {
            let level = if is_near { contacts.level } else { floor::level(marks, contacts.level) };
            legs.iter_mut().for_each(|legs| lower(legs, level));
        }
        let is_known = is_grounded || self.is_twin;
        let Some(drift) = (!is_known).then(|| floor::drift(times, legs, sole)).flatten() else {
            return contacts;
        };
        legs.iter_mut().zip(drift).for_each(|(legs, height)| lower(legs, height));
        Contacts::new(times, legs, sole)
    }

    /// Points each bone of a limb exactly as the source's, whose twist bones may bend it, and puts
    /// the waist at `waists`.
    fn place(
        &self,
        poser: &Poser,
        frames: &mut Frames,
        source: &[Landmarks],
        waists: &[Vec3],
    ) -> Placed {
        let mut pose = self.stances[1].t_pose.clone();
        let (mut hips, mut marks) = (Vec::new(), Vec::new());
        for (frame, wanted) in source.iter().enumerate() {
            poser.pose(&mut pose, |joint| frames.get(frame, joint), |_, at| at);
            let mut own = Landmarks::of(&self.target, &self.stances[1], &pose);
            let limbs = own.limbs().into_iter().zip(wanted.limbs()).enumerate();
            for (index, (limb, wanted)) in limbs.filter(|it| self.is_mapped[it.0]) {
                let [upper, lower] = [0, 1].map(|bone| {
                    let turn = swing(limb.bones()[bone], wanted.bones()[bone]);
                    frames.turn(frame, self.target.limbs.all()[index][bone], turn);
                    turn * limb.bones()[bone]
                });
                let points =
                    Points { middle: limb.top + upper, end: limb.top + upper + lower, ..limb };
                match index.checked_sub(2).map(|side| &mut own.legs[side]) {
                    Some(leg) => *leg = Leg { points, ..leg.moved(points.end - limb.end) },
                    None => own.arms[index] = points,
                }
            }
            let shift = waists[frame] - waist(&own.legs);
            hips.push(place(&pose, self.target.hips) + shift);
            marks.push(Landmarks { legs: own.legs.map(|leg| leg.moved(shift)), ..own });
        }
        Placed { hips, legs: marks.iter().map(|it| it.legs).collect(), marks }
    }

    fn steady_feet(&self, planting: &Planting, frames: &mut Frames, own: &mut [[Leg; 2]]) {
        for side in 0..2 {
            for (frame, turn) in soles::steady(planting, side, own).into_iter().enumerate() {
                let leg = &mut own[frame][side];
                leg.toe = leg.points.end + turn * (leg.toe - leg.points.end);
                let foot =
                    self.target.toes[side].into_iter().chain([self.target.limbs.legs[side][2]]);
                foot.for_each(|joint| frames.turn(frame, joint, turn));
            }
        }
    }

    fn give_way(
        &self,
        planting: &Planting,
        frames: &mut Frames,
        own: &[[Leg; 2]],
        waists: &mut [Vec3],
    ) {
        let goals = self.ankle_goals(planting, own);
        let given = own.iter().zip(planting.source).enumerate().map(|(frame, (own, source))| {
            let weights = source.map(|leg| falloff(0.05, 0.4, leg.lift(planting.source_sole)));
            pelvis::give(own, [goals[0][frame], goals[1][frame]], weights).into()
        });
        let (moves, turns): (Vec<Vec3>, Vec<Vec3>) = given.unzip();
        let [moves, turns] =
            [moves, turns].map(|path| smooth(planting.times, &path, GIVING, planting.is_loop));
        for (frame, waist) in waists.iter_mut().enumerate() {
            *waist += moves[frame];
            frames.turn(frame, self.fork, Quat::from_scaled_axis(turns[frame]));
        }
    }

    fn plant_feet(&self, planting: &Planting, frames: &mut Frames, own: &mut Placed) {
        let goals = self.ankle_goals(planting, &own.legs);
        for (frame, depth) in planting.sinking(&own.legs, &goals).into_iter().enumerate() {
            own.hips[frame].y -= depth;
            for (side, leg) in own.legs[frame].iter().enumerate() {
                let goal = goals[side][frame];
                self.reach(frames, frame, 2 + side, leg.points.moved(Vec3::NEG_Y * depth), goal);
                let Some(toe) = self.target.toes[side] else { continue };
                let Some(rotation) = frames.get(frame, toe) else { continue };
                let [_, lift] = leg.moved(goal - leg.points.end).lifts(self.stances[1].sole);
                let bend = soles::bend_toes(leg, self.stances[1].turn(toe, rotation), lift);
                frames.turn(frame, toe, bend);
            }
        }
    }

    /// For each side and frame. Near the floor an ankle is as high as its sole needs, and stays
    /// where the source's does.
    fn ankle_goals(&self, planting: &Planting, own: &[[Leg; 2]]) -> [Vec<Vec3>; 2] {
        let goal = |own: Leg, source: Leg| {
            let free = own.points.end;
            let lift = source.lift(self.stances[0].sole);
            // A captured foot hovers and sinks by a little.
            let noise = falloff(0.015, 0.08, lift).min(falloff(0.06, 0.15, -lift));
            let kept = if self.is_authored { lift } else { lift * (1.0 - noise) };
            let standing = free.y - own.lift(self.stances[1].sole) + kept;
            free.with_y(free.y + (standing - free.y) * falloff(0.1, 0.5, lift))
        };
        [0, 1].map(|side| {
            let frames = own.iter().zip(planting.source);
            let mut goals = Vec::from_iter(frames.map(|(own, it)| goal(own[side], it[side])));
            let feet = Vec::from_iter(own.iter().map(|it| it[side].toe - it[side].points.end));
            planting.hold(side, &mut goals, &feet);
            goals
        })
    }

    fn reach(&self, frames: &mut Frames, frame: usize, index: usize, points: Points, goal: Vec3) {
        let limb = self.target.limbs.all()[index];
        let Some(rotation) = frames.get(frame, limb[0]).filter(|_| self.is_mapped[index]) else {
            return;
        };
        // Elbows bulge backward, and knees forward.
        let bulge = if index < 2 { Vec3::NEG_Z } else { Vec3::Z };
        let bulge = self.stances[1].turn(limb[0], rotation) * bulge;
        for (joint, turn) in limb.into_iter().zip(points.reach(goal, bulge)) {
            frames.turn(frame, joint, turn);
        }
    }
}
