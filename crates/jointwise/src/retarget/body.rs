//! What a humanoid needs beyond rotations: its hips' path, its feet on the floor, hands that meet.

use glam::{Affine3A, Mat3A, Quat, Vec3};

use super::Skeleton;
use super::contacts::{Contacts, Leg};
use super::geometry::{falloff, place, rotation_of, swing};
use super::hands;
use super::humanoid::{Humanoid, Limb};
use super::limb::Points;
use super::map::Map;
use super::planting::{Lock, Planting, is_loop};
use super::poser::Poser;
use super::signal::quantile;
use super::stance::Stance;
use super::transfer::Frames;
use crate::Error;
use crate::math::swing_twist;

/// A source that rests on its floor is moved onto the level of its feet by at most so many legs.
const MOST_FLOOR_ERROR: f32 = 0.12;

#[derive(Debug, Clone)]
pub(super) struct Bodies {
    source: Humanoid,
    pub target: Humanoid,
    /// The source's and the target's.
    pub stances: [Stance; 2],
    is_twin: bool,
    /// Whether the source's feet are as its animator put them against the floor.
    is_authored: bool,
    /// Of the arms and the legs: whether the map has it follow the source's.
    is_mapped: [bool; 4],
    /// For each forearm, its twist bones and how far along it they are.
    twists: [Vec<(usize, f32)>; 2],
}

/// The joints of one frame that matter here, in body space.
#[derive(Debug, Clone, Copy)]
pub(super) struct Landmarks {
    pub legs: [Leg; 2],
    pub arms: [Points; 2],
    /// Where each hand points.
    pub hands: [Vec3; 2],
}

impl Landmarks {
    pub(super) fn of(body: &Humanoid, stance: &Stance, pose: &[Affine3A]) -> Self {
        let leg = |side: usize| {
            let limb = body.limbs.legs[side];
            Leg {
                points: Points::of(pose, limb),
                toe: place(pose, body.toes[side].unwrap_or(limb[2])),
            }
        };
        let hand = |side: usize, out: Vec3| {
            let wrist = body.limbs.arms[side][2];
            rotation_of(&pose[wrist]) * (rotation_of(&stance.t_pose[wrist]).conjugate() * out)
        };
        let arms = body.limbs.arms.map(|arm| Points::of(pose, arm));
        Self { legs: [leg(0), leg(1)], arms, hands: [hand(0, Vec3::X), hand(1, Vec3::NEG_X)] }
    }

    fn waist(&self) -> Vec3 {
        self.legs[0].points.top.midpoint(self.legs[1].points.top)
    }

    fn limbs(&self) -> [Points; 4] {
        [self.arms[0], self.arms[1], self.legs[0].points, self.legs[1].points]
    }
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
        let twists = |arm| if is_twin { Vec::new() } else { twist_bones(target, arm) };
        Some(Self {
            is_authored: stances[0].is_grounded && (source.is_skinned || is_twin),
            is_mapped: [0, 1, 2, 3].map(follows),
            twists: to.limbs.arms.map(twists),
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

    pub(super) fn landmarks(&self, pose: &[Affine3A]) -> Landmarks {
        Landmarks::of(&self.source, &self.stances[0], pose)
    }

    /// Mends the limbs in `frames`, and gives the path of the hips. `source` has each frame's marks.
    pub(super) fn adapt(
        &self,
        poser: &Poser,
        frames: &mut Frames,
        source: Vec<Landmarks>,
    ) -> Result<Vec<Vec3>, Error> {
        let lengths = source.iter().map(|marks| marks.legs[0].points.length());
        if !quantile(lengths, 0.5).is_some_and(|length| (0.5..2.0).contains(&length)) {
            return Err(Error::invalid(
                "the clip",
                "changes the length of the legs by more than half",
            ));
        }
        let (times, soles) = (frames.times.clone(), self.stances.each_ref().map(|it| it.sole));
        let mut legs = Vec::from_iter(source.iter().map(|marks| marks.legs));
        let contacts = Contacts::new(&times, &legs, soles[0]);
        let lowering = Vec3::NEG_Y * self.floor(&contacts);
        legs.iter_mut().flatten().for_each(|leg| *leg = leg.moved(lowering));

        let (mut pose, mut hips, mut own) =
            (self.stances[1].t_pose.clone(), Vec::new(), Vec::new());
        for (frame, marks) in source.iter().enumerate() {
            self.level_hips(frames, frame, &legs[frame]);
            poser.pose(&mut pose, |joint| frames.get(frame, joint), |_, at| at);
            let mut placed = Landmarks::of(&self.target, &self.stances[1], &pose);
            self.point_limbs(frames, frame, &mut placed, marks);
            // Over the ankles the legs are as straight as the source's, whatever the feet's height.
            let shift =
                marks.waist() + lowering + Vec3::Y * (soles[1][0] - soles[0][0]) - placed.waist();
            hips.push(place(&pose, self.target.hips) + shift);
            own.push(Landmarks { legs: placed.legs.map(|leg| leg.moved(shift)), ..placed });
        }

        let lock = if self.is_twin { Lock::None } else { Lock::Tremble };
        let is_loop = is_loop(&legs);
        let planting = Planting {
            times: &times,
            source: &legs,
            source_sole: soles[0],
            contacts: &contacts,
            lock,
            is_loop,
        };
        let own_legs = Vec::from_iter(own.iter().map(|marks| marks.legs));
        let goals = [0, 1].map(|side| {
            let goal =
                |(own, source): (&[Leg; 2], &[Leg; 2])| self.ankle_goal(own[side], source[side]);
            let mut goals = Vec::from_iter(own_legs.iter().zip(&legs).map(goal));
            let feet = Vec::from_iter(own_legs.iter().map(|it| it[side].toe - it[side].points.end));
            planting.hold(side, &mut goals, &feet);
            goals
        });
        for (frame, depth) in planting.sinking(&own_legs, &goals).into_iter().enumerate() {
            hips[frame].y -= depth;
            for side in 0..2 {
                let leg = own_legs[frame][side].points.moved(Vec3::NEG_Y * depth);
                self.reach(frames, frame, 2 + side, leg, goals[side][frame]);
            }
        }
        for (frame, goals) in hands::meeting(&times, &source, &own, is_loop) {
            (0..2).for_each(|side| {
                self.reach(frames, frame, side, own[frame].arms[side], goals[side])
            });
        }
        Ok(hips)
    }

    /// The height of the source's floor.
    fn floor(&self, contacts: &Contacts) -> f32 {
        let is_near = contacts.level.abs() < MOST_FLOOR_ERROR;
        let is_elsewhere =
            !self.stances[0].is_grounded && (contacts.stands || contacts.level < 0.0);
        if !self.is_authored && (is_near || is_elsewhere) { contacts.level } else { 0.0 }
    }

    /// Wide hips on short legs tilt less while they stand, or one knee would have to buckle.
    fn level_hips(&self, frames: &mut Frames, frame: usize, source: &[Leg; 2]) {
        let (pose, carrier) =
            (&self.stances[1].t_pose, self.target.pelvis.unwrap_or(self.target.hips));
        let Some(rotation) = frames.get(frame, carrier) else { return };
        let [left, right] = self.target.limbs.thighs().map(|joint| place(pose, joint));
        let across = rotation * (rotation_of(&pose[carrier]).conjugate() * (left - right));
        let wanted = source[0].points.top - source[1].points.top;
        let excess = 1.0 - wanted.length() / across.length();
        let lift = source[0].lift(self.stances[0].sole).max(source[1].lift(self.stances[0].sole));
        let stands =
            falloff(0.1, 0.5, lift) * falloff(0.3, 0.7, wanted.normalize_or_zero().y.abs());
        if excess > 0.01 && !self.is_twin {
            frames.turn(
                frame,
                carrier,
                swing(across, across.with_y(across.y * (1.0 - excess * stands))),
            );
        }
    }

    /// Points each bone of a limb exactly as the source's, whose twist bones may bend it.
    fn point_limbs(
        &self,
        frames: &mut Frames,
        frame: usize,
        own: &mut Landmarks,
        source: &Landmarks,
    ) {
        for (index, (limb, wanted)) in own.limbs().into_iter().zip(source.limbs()).enumerate() {
            if !self.is_mapped[index] {
                continue;
            }
            let bones = [0, 1].map(|bone| {
                let turn = swing(limb.bones()[bone], wanted.bones()[bone]);
                frames.turn(frame, self.target.limbs.all()[index][bone], turn);
                turn * limb.bones()[bone]
            });
            let points =
                Points { middle: limb.top + bones[0], end: limb.top + bones[0] + bones[1], ..limb };
            match index.checked_sub(2) {
                Some(side) => {
                    own.legs[side] = Leg { points, toe: own.legs[side].toe + points.end - limb.end }
                }
                None => own.arms[index] = points,
            }
        }
    }

    /// As far from the hip as the source's is, in legs. Near the floor, as high as the sole needs.
    fn ankle_goal(&self, own: Leg, source: Leg) -> Vec3 {
        let free = own.points.top
            + (source.points.end - source.points.top)
                * (own.points.length() / source.points.length().max(1e-6));
        let lift = source.lift(self.stances[0].sole);
        // A captured foot hovers and sinks by a little.
        let noise = if self.is_authored || self.is_twin {
            0.0
        } else {
            falloff(0.015, 0.08, lift).min(falloff(0.06, 0.15, -lift))
        };
        let standing = own.points.end.y - own.lift(self.stances[1].sole) + lift * (1.0 - noise);
        free.with_y(free.y + (standing - free.y) * falloff(0.1, 0.5, lift))
    }

    fn reach(&self, frames: &mut Frames, frame: usize, index: usize, points: Points, goal: Vec3) {
        let limb = self.target.limbs.all()[index];
        let Some(rotation) = frames.get(frame, limb[0]).filter(|_| self.is_mapped[index]) else {
            return;
        };
        // Elbows bulge backward, and knees forward.
        let bulge = if index < 2 { Vec3::NEG_Z } else { Vec3::Z };
        let bulge = rotation * (rotation_of(&self.stances[1].t_pose[limb[0]]).conjugate() * bulge);
        for (joint, turn) in limb.into_iter().zip(points.reach(goal, bulge)) {
            frames.turn(frame, joint, turn);
        }
    }

    pub(super) fn twist_bones(&self) -> impl Iterator<Item = usize> {
        self.twists.iter().flatten().map(|&(joint, _)| joint)
    }

    /// Rolls those twist bones of the forearms that are `free` by their share of the hand's roll.
    pub(super) fn share_twist(&self, pose: &mut [Affine3A], is_free: impl Fn(usize) -> bool) {
        for (twists, [_, elbow, wrist]) in
            self.twists.iter().zip(self.target.limbs.arms).filter(|it| !it.0.is_empty())
        {
            let turned = |it: usize| {
                rotation_of(&pose[it]) * rotation_of(&self.stances[1].t_pose[it]).conjugate()
            };
            let axis = (place(pose, wrist) - place(pose, elbow)).normalize_or(Vec3::X);
            let (_, twist) = swing_twist(turned(wrist) * turned(elbow).conjugate(), axis);
            let angle = 2.0 * (twist.xyz().dot(axis) / twist.w).atan();
            // No wrist rolls half a turn, and there the sign would flip.
            let angle = angle * falloff(2.4, std::f32::consts::PI, angle.abs());
            for &(joint, share) in twists.iter().filter(|it| is_free(it.0) && angle.is_finite()) {
                let roll = Mat3A::from_quat(Quat::from_axis_angle(axis, angle * share));
                pose[joint].matrix3 = roll * pose[joint].matrix3;
            }
        }
    }
}

/// The joints that bear skin on the line of a forearm, with their shares of its length.
fn twist_bones(skeleton: &Skeleton, [_, elbow, wrist]: Limb) -> Vec<(usize, f32)> {
    let (start, bone) = (skeleton.place(elbow), skeleton.place(wrist) - skeleton.place(elbow));
    let beside = skeleton.subtree(elbow).filter(|it| !skeleton.subtree(wrist).contains(it));
    let on_line = beside.filter(|&it| skeleton.joints[it].bears_skin).filter_map(|joint| {
        let share = (skeleton.place(joint) - start).dot(bone) / bone.length_squared();
        let miss = skeleton.place(joint).distance(start + bone * share) / bone.length();
        ((0.1..1.0).contains(&share) && miss < 0.02).then_some((joint, share))
    });
    on_line.collect()
}
