//! Removing the sliding of a clip's own feet.

use glam::{Mat3A, Vec3};

use super::Skeleton;
use super::contacts::Contacts;
use super::geometry::rotation_of;
use super::humanoid::Humanoid;
use super::landmarks::Landmarks;
use super::planting::{Lock, Planting, is_loop};
use super::sampling::{Sampler, sample_times};
use super::stance::Stance;
use super::writer::Writer;
use crate::{Clip, Error};

/// `clip`, with each foot held where it is down and slow. In a clip that walks in place, it moves
/// evenly there. Only the legs change, and the hips sink where a leg would not reach.
///
/// # Errors
/// If `skeleton` is no humanoid, or the clip is too long.
#[doc(alias("footskate", "foot sliding"))]
pub fn lock_feet(clip: &Clip, skeleton: &Skeleton) -> Result<Clip, Error> {
    let skeleton = &*skeleton.seen_in(clip);
    let Some(body) = Humanoid::find(skeleton) else {
        let why = format!(
            "are no humanoid's with two arms and two legs, so `{}` has no feet to lock",
            clip.name()
        );
        let joints = skeleton.listed(&Vec::from_iter(skeleton.all()));
        return Err(Error::invalid(format!("the joints {joints}"), why));
    };
    let (stance, times) =
        (Stance::new(skeleton, &body), sample_times(clip, skeleton.joints.len())?);
    let mut sampler = Sampler::new(skeleton, clip);
    let mut legs = Vec::from_iter(times.iter().enumerate().map(|(frame, &time)| {
        Landmarks::of(&body, &stance, sampler.pose(stance.to_body, frame, time)).legs
    }));
    let contacts = Contacts::new(&times, &legs, stance.sole);
    let floor = Vec3::Y * contacts.level;
    legs.iter_mut().flatten().for_each(|leg| *leg = leg.moved(-floor));
    let (source_sole, lock, is_loop) = (stance.sole, Lock::Sliding, is_loop(&legs));
    let planting =
        Planting { times: &times, source: &legs, source_sole, contacts: &contacts, lock, is_loop };
    let goals = [0, 1].map(|side| {
        let mut goals = Vec::from_iter(legs.iter().map(|it| it[side].points.end));
        let feet = Vec::from_iter(legs.iter().map(|it| it[side].toe - it[side].points.end));
        planting.hold(side, &mut goals, &feet);
        goals
    });
    let depths = planting.sinking(&legs, &goals);

    let is_detached = |&[_, knee, ankle]: &[usize; 3]| !skeleton.is_above(knee, ankle);
    let moved = body.limbs.legs.into_iter().filter(is_detached).map(|leg| leg[2]);
    let sinks = depths.iter().any(|&depth| depth > 0.0)
        && skeleton.is_above(body.hips, body.limbs.legs[0][0]);
    let (turned, moved) =
        (body.limbs.legs.into_iter().flatten(), moved.chain(sinks.then_some(body.hips)));
    let mut writer = Writer::new(skeleton, stance.to_body, turned, moved, times.len());
    for (frame, (&time, depth)) in times.iter().zip(depths).enumerate() {
        sampler.pose(stance.to_body, frame, time);
        let (pose, depth) = (&mut sampler.worlds, if sinks { depth } else { 0.0 });
        pose[body.hips].translation.y -= depth;
        for (side, [hip, knee, ankle]) in body.limbs.legs.into_iter().enumerate() {
            let bulge =
                rotation_of(&pose[hip]) * (rotation_of(&stance.t_pose[hip]).conjugate() * Vec3::Z);
            let leg = legs[frame][side].points.moved(Vec3::NEG_Y * depth);
            // Twist bones between the three turn with them.
            let bones =
                [(hip, knee), (knee, ankle)].into_iter().zip(leg.reach(goals[side][frame], bulge));
            for ((top, bottom), turn) in bones {
                for joint in skeleton.between(top, bottom).into_iter().chain([top]) {
                    pose[joint].matrix3 = Mat3A::from_quat(turn) * pose[joint].matrix3;
                }
            }
            pose[ankle].translation = (goals[side][frame] + floor).into();
        }
        writer.push(pose)?;
    }
    let mut tracks = writer.finish(&times)?;
    let written = Vec::from_iter(tracks.iter().map(|track| (track.node(), track.channel())));
    tracks.extend(
        clip.tracks().iter().filter(|it| !written.contains(&(it.node(), it.channel()))).cloned(),
    );
    clip.clone().with_tracks(tracks)
}
