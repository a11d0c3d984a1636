//! Removing the sliding of a clip's own feet. All is in body space.

use std::collections::HashSet;

use glam::{Affine3A, Mat3A, Vec3};

use super::contacts::{Contacts, Leg};
use super::geometry::rotation_of;
use super::humanoid::{Humanoid, Limb};
use super::landmarks::Landmarks;
use super::paws::Paws;
use super::planting::{Lock, Planting, is_loop};
use super::sampling::{Sampler, sample_times};
use super::signal::velocities;
use super::stance::Stance;
use super::writer::Writer;
use super::{Skeleton, floor};
use crate::{Clip, Error};

/// How much faster than it rises or falls the end of a foot counts as going, if the other end does
/// not. In a foot that slides, speed alone does not tell which end it rolls on.
const ROLLING: f32 = 5.0;
/// Where this share of the hips' speed is over one leg a second, feet's speeds are measured in it:
/// a run slides faster than a walk, and its feet swing faster too.
const PACE: f32 = 0.6;
/// In legs: how high a foot gets in the least step, and how far a loop on the spot may miss its start.
const STEP: f32 = 0.02;
const STAYS: f32 = 0.005;

/// A left leg and a right one, through a clip.
struct Pair {
    limbs: [Limb; 2],
    /// Where a straight knee bends, in its thigh's axes.
    bulges: [Vec3; 2],
    sole: [f32; 2],
    /// By frame: the legs, and by how much they have been lowered to put their floor at 0.
    legs: Vec<[Leg; 2]>,
    floors: Vec<f32>,
}

/// `clip`, with each foot held where it is down and slow. In a clip that walks in place, it moves
/// evenly there. Only the legs change, and a humanoid's hips sink where a leg would not reach. Any
/// other skeleton must have y up; its legs are the mirrored chains that reach its floor at rest.
///
/// # Errors
/// If `skeleton` has no legs, or the clip is too long.
#[doc(alias("footskate", "foot sliding"))]
pub fn lock_feet(clip: &Clip, skeleton: &Skeleton) -> Result<Clip, Error> {
    let skeleton = &*skeleton.seen_in(clip);
    let (times, body) = (sample_times(clip, skeleton.joints.len())?, Humanoid::find(skeleton));
    let mut sampler = Sampler::new(skeleton, clip);
    let (to_body, mut pairs) = match &body {
        Some(body) => of_humanoid(skeleton, body, &mut sampler, &times),
        None => of_animal(skeleton, &mut sampler, &times).ok_or_else(|| {
            let joints = skeleton.listed(&Vec::from_iter(skeleton.all()));
            let name = clip.name().escape_debug();
            let why = format!("make no pair of legs, so `{name}` has no feet to lock");
            Error::invalid(format!("the joints {joints}"), why)
        })?,
    };
    let mut contacts = Vec::from_iter(pairs.iter_mut().map(|pair| pair.contacts(&times)));
    // All feet are on one ground.
    let ground = contacts.iter().map(|it| it.ground).sum::<Vec3>() / pairs.len() as f32;
    contacts.iter_mut().for_each(|it| it.ground = ground);
    let planted = pairs.iter().zip(&contacts).map(|(it, contacts)| it.plant(&times, contacts));
    let (goals, depths): (Vec<_>, Vec<_>) = planted.unzip();

    let sinks = |body: &&Humanoid| {
        depths[0].iter().any(|&depth| depth > 0.0)
            && skeleton.is_above(body.hips, body.limbs.legs[0][0])
    };
    let hips = body.as_ref().filter(sinks).map(|body| body.hips);
    let limbs = || pairs.iter().flat_map(|pair| pair.limbs);
    let is_detached = |&[_, knee, ankle]: &Limb| !skeleton.is_above(knee, ankle);
    let moved = limbs().filter(is_detached).map(|leg| leg[2]).chain(hips);
    let mut writer = Writer::new(skeleton, to_body, limbs().flatten(), moved, times.len());
    for (frame, &time) in times.iter().enumerate() {
        sampler.pose(to_body, frame, time);
        let (pose, depth) = (&mut sampler.worlds, hips.map_or(0.0, |_| depths[0][frame]));
        hips.inspect(|&hips| pose[hips].translation.y -= depth);
        for (pair, goals) in pairs.iter().zip(&goals) {
            for (side, [hip, knee, ankle]) in pair.limbs.into_iter().enumerate() {
                let leg = pair.legs[frame][side].points.moved(Vec3::NEG_Y * depth);
                let turns =
                    leg.reach(goals[side][frame], rotation_of(&pose[hip]) * pair.bulges[side]);
                // Twist bones between the three turn with them.
                for ((top, bottom), turn) in [(hip, knee), (knee, ankle)].into_iter().zip(turns) {
                    for joint in skeleton.between(top, bottom).into_iter().chain([top]) {
                        pose[joint].matrix3 = Mat3A::from_quat(turn) * pose[joint].matrix3;
                    }
                }
                pose[ankle].translation =
                    (goals[side][frame] + Vec3::Y * pair.floors[frame]).into();
            }
        }
        writer.push(pose)?;
    }
    let mut tracks = writer.finish(&times)?;
    let written = HashSet::<_>::from_iter(tracks.iter().map(|it| (it.node(), it.channel())));
    let others = clip.tracks().iter().filter(|it| !written.contains(&(it.node(), it.channel())));
    tracks.extend(others.cloned());
    clip.clone().with_tracks(tracks)
}

/// The way from model space to body space, and the legs.
fn of_humanoid(
    skeleton: &Skeleton,
    body: &Humanoid,
    sampler: &mut Sampler<'_>,
    times: &[f32],
) -> (Affine3A, Vec<Pair>) {
    let (stance, limbs) = (Stance::new(skeleton, body), body.limbs.legs);
    let legs = times.iter().enumerate().map(|(frame, &time)| {
        Landmarks::of(body, &stance, sampler.pose(stance.to_body, frame, time)).legs
    });
    let bulges = limbs.map(|[hip, ..]| rotation_of(&stance.t_pose[hip]).conjugate() * Vec3::Z);
    let floors = vec![0.0; times.len()];
    (stance.to_body, vec![Pair { limbs, bulges, sole: stance.sole, legs: legs.collect(), floors }])
}

/// The same, or `None` if there are no legs.
fn of_animal(
    skeleton: &Skeleton,
    sampler: &mut Sampler<'_>,
    times: &[f32],
) -> Option<(Affine3A, Vec<Pair>)> {
    let standing = skeleton.bind.as_ref().unwrap_or(&skeleton.rest);
    let all = Paws::find(skeleton, standing);
    let lengths = all.iter().map(|paws| paws.legs(&skeleton.rest)[0].points.length());
    let scale = Some(lengths.reduce(f32::max)?.recip()).filter(|scale| scale.is_finite())?;
    let to_body = Affine3A::from_scale(Vec3::splat(scale));
    let mut pairs = Vec::from_iter(all.iter().map(|paws| {
        let [Leg { points, toe, .. }, _] = paws.legs(standing);
        let sole = [points.end.y * scale, toe.y * scale];
        let (legs, floors) = (Vec::new(), vec![0.0; times.len()]);
        Pair { limbs: paws.limbs, bulges: paws.bulges(standing), sole, legs, floors }
    }));
    for (frame, &time) in times.iter().enumerate() {
        let pose = sampler.pose(to_body, frame, time);
        pairs.iter_mut().zip(&all).for_each(|(pair, paws)| pair.legs.push(paws.legs(pose)));
    }
    Some((to_body, pairs))
}

impl Pair {
    fn lower(&mut self, heights: impl IntoIterator<Item = f32>) {
        for ((legs, floor), height) in self.legs.iter_mut().zip(&mut self.floors).zip(heights) {
            *legs = legs.map(|leg| leg.moved(Vec3::NEG_Y * height));
            *floor += height;
        }
    }

    /// Also puts the floor at 0.
    fn contacts(&mut self, times: &[f32]) -> Contacts {
        let mut contacts = Contacts::new(times, &self.legs, self.sole);
        self.lower(std::iter::repeat(contacts.level));
        if let Some(drift) = floor::drift(times, &self.legs, self.sole) {
            self.lower(drift);
            contacts = Contacts::new(times, &self.legs, self.sole);
        }
        for (side, speeds) in contacts.speeds.iter_mut().enumerate() {
            let of = |point: fn(&Leg) -> Vec3| {
                velocities(times, &Vec::from_iter(self.legs.iter().map(|it| point(&it[side]))))
            };
            let ends = of(|leg| leg.points.end).into_iter().zip(of(|leg| leg.toe));
            let hips = of(|leg| leg.points.top);
            for ((speeds, (heel, toe)), hip) in speeds.iter_mut().zip(ends).zip(hips) {
                let lead = heel.y.abs() - toe.y.abs();
                speeds[usize::from(lead < 0.0)] += ROLLING * lead.abs();
                let pace = (PACE * (hip - contacts.ground).with_y(0.0).length()).max(1.0);
                *speeds = speeds.map(|speed| speed / pace);
            }
        }
        contacts
    }

    /// Each ankle's goals, and how far the hips must sink.
    fn plant(&self, times: &[f32], contacts: &Contacts) -> ([Vec<Vec3>; 2], Vec<f32>) {
        let (source, source_sole, lock) = (&self.legs[..], self.sole, Lock::Sliding);
        // A figure that drifts off without a step also ends in the pose in which it starts.
        let way = source[source.len() - 1][0].points.top - source[0][0].points.top;
        let steps = source.iter().flatten().any(|leg| leg.lift(source_sole) > STEP);
        let is_loop = is_loop(source) && (steps || way.length() < STAYS);
        let planting = Planting { times, source, source_sole, contacts, lock, is_loop };
        let goals = [0, 1].map(|side| {
            let mut goals = Vec::from_iter(source.iter().map(|it| it[side].points.end));
            let feet = Vec::from_iter(source.iter().map(|it| it[side].toe - it[side].points.end));
            planting.hold(side, &mut goals, &feet);
            goals
        });
        let depths = planting.sinking(source, &goals);
        (goals, depths)
    }
}
