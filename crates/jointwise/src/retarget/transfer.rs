//! Between unlike skeletons a clip is sampled, and each joint takes its partner's rotation in model
//! space, with the constant offset that lays their reference poses on each other.

use glam::{Affine3A, Quat, Vec3};

use super::Skeleton;
use super::align::{change_of_space, turns};
use super::body::Bodies;
use super::geometry::{mean, place, rotation_of};
use super::keys::{convert_scale, leaves};
use super::map::Map;
use super::poser::Poser;
use super::sampling::{Sampler, sample_times, varies};
use super::skeleton::Pose;
use super::writer::Writer;
use crate::clip::Channel;
use crate::{Clip, Error, Track};

#[derive(Debug, Clone)]
pub(super) struct Transfer {
    /// From the source's and the target's model space into the one that they share.
    spaces: [Affine3A; 2],
    drives: Vec<Drive>,
    poser: Poser,
    pub bodies: Option<Bodies>,
}

/// How a joint of the target follows the source.
#[derive(Debug, Clone)]
struct Drive {
    joint: usize,
    partner: usize,
    /// Joints of the source, each with its offset and its share.
    sources: Vec<(usize, Quat, f32)>,
    travel: Travel,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Travel {
    /// A part of a humanoid, whose bone keeps its length.
    None,
    /// It moves from its place as its partner does from its own.
    Local,
    /// It is where its partner is, plus this.
    Free(Vec3),
}

/// The rotations of the target's joints in each frame, in the shared space.
pub(super) struct Frames {
    pub times: Vec<f32>,
    /// By joint: its place among those that are turned.
    columns: Vec<Option<usize>>,
    width: usize,
    rotations: Vec<Quat>,
}

impl Frames {
    pub(super) fn get(&self, frame: usize, joint: usize) -> Option<Quat> {
        Some(self.rotations[frame * self.width + self.columns[joint]?])
    }

    /// Turns `joint` further, if it is one that is turned.
    pub(super) fn turn(&mut self, frame: usize, joint: usize, by: Quat) {
        if let Some(column) = self.columns[joint] {
            let rotation = &mut self.rotations[frame * self.width + column];
            *rotation = by * *rotation;
        }
    }
}

impl Transfer {
    /// `None` if the two share no bone that has a length.
    pub(super) fn new(
        source: &Skeleton,
        target: &Skeleton,
        map: &Map,
        bones: &[[usize; 2]],
    ) -> Option<Self> {
        let bodies = Bodies::new(source, target, map);
        let spaces = match &bodies {
            Some(bodies) => bodies.stances.each_ref().map(|stance| stance.to_body),
            None => {
                [change_of_space(map, [&source.rest, &target.rest], bones)?, Affine3A::IDENTITY]
            }
        };
        let rest = |it: &Skeleton, space: Affine3A| {
            Pose::from_iter(it.rest.iter().map(|&world| space * world))
        };
        let rests = [rest(source, spaces[0]), rest(target, spaces[1])];
        let poses = bodies
            .as_ref()
            .map_or(rests.each_ref(), |it| it.stances.each_ref().map(|it| &it.t_pose));
        let above = target.nearest_above(|joint| map.partners[joint].is_some());
        let is_carrier =
            |joint| bodies.as_ref().is_some_and(|it| target.is_above(joint, it.target.hips));
        let aims = |joint| bodies.as_ref().is_none_or(|it| it.aims(joint));
        let turns = turns(target, map, poses, bones, aims);
        let parts = bodies.as_ref().map_or(Vec::new(), |it| it.target.bones());
        let drives = map.pairs().map(|(joint, partner)| {
            let own = turns[joint] * rotation_of(&poses[1][joint]);
            let with_offset = |&(it, share): &(usize, f32)| {
                (it, rotation_of(&poses[0][it]).conjugate() * own, share)
            };
            let single = [(partner, 1.0)];
            let sources = map.blends.get(&joint).map_or(&single[..], Vec::as_slice);
            let (from, to) = (place(&rests[0], partner), place(&rests[1], joint));
            let travel = if parts.iter().any(|&(part, leader)| joint == part || joint == leader) {
                Travel::None
            } else if is_carrier(joint) || (bodies.is_none() && above[joint].is_none()) {
                // A capture rests at the origin, and its keys hold the whole height.
                Travel::Free(if from == Vec3::ZERO && !is_carrier(joint) {
                    from
                } else {
                    to - from
                })
            } else {
                Travel::Local
            };
            Drive { joint, partner, sources: sources.iter().map(with_offset).collect(), travel }
        });
        let (drives, poser) = (drives.collect(), Poser::new(target, &rests[1], &parts));
        Some(Self { spaces, drives, poser, bodies })
    }

    pub(super) fn convert(
        &self,
        source: &Skeleton,
        target: &Skeleton,
        clip: &Clip,
    ) -> Result<Vec<Track>, Error> {
        let track = |joint: usize, channel| clip.track(source.joints[joint].node, channel);
        let is_keyed = |joint: usize, channel| {
            track(joint, channel).is_some_and(|it| leaves(it, source.joints[joint].basis))
        };
        let is_moved = |joint| {
            [Channel::Location, Channel::Rotation]
                .iter()
                .any(|&it| track(joint, it).is_some_and(varies))
        };
        // A humanoid's root and props stay as the character has them, unless the clip moves them.
        let drives = Vec::from_iter(self.drives.iter().filter(|drive| match drive.travel {
            Travel::Free(_) if self.bodies.is_some() => {
                source.ancestry(drive.partner).any(is_moved)
            }
            Travel::Local if self.bodies.is_some() => {
                is_keyed(drive.partner, Channel::Rotation)
                    || is_keyed(drive.partner, Channel::Location)
            }
            _ => true,
        }));
        let travelling = Vec::from_iter(drives.iter().filter(|drive| match drive.travel {
            Travel::None => false,
            Travel::Local => is_keyed(drive.partner, Channel::Location),
            Travel::Free(_) => true,
        }));
        let times = sample_times(clip, source.joints.len().max(target.joints.len()))?;
        let mut columns = vec![None; target.joints.len()];
        drives.iter().enumerate().for_each(|(column, drive)| columns[drive.joint] = Some(column));
        let rotations = Vec::with_capacity(times.len() * drives.len());
        let mut frames = Frames { times, columns, width: drives.len(), rotations };

        let (mut sampler, mut moves, mut marks) =
            (Sampler::new(source, clip), Vec::new(), Vec::new());
        for (frame, &time) in frames.times.iter().enumerate() {
            let pose = sampler.pose(self.spaces[0], frame, time);
            frames.rotations.extend(drives.iter().map(|drive| drive.rotation(pose)));
            marks.extend(self.bodies.as_ref().map(|bodies| bodies.landmarks(pose)));
            moves.extend(
                travelling.iter().map(|drive| drive.movement(source, &sampler, self.spaces[0])),
            );
        }
        let hips =
            self.bodies.as_ref().map(|it| it.adapt(&self.poser, &mut frames, marks)).transpose()?;

        let mut travels = vec![None; target.joints.len()];
        travelling
            .iter()
            .enumerate()
            .for_each(|(column, it)| travels[it.joint] = Some((column, it.travel)));
        let hips = self.bodies.as_ref().map(|it| it.target.hips).zip(hips);
        let is_placed = |&joint: &usize| {
            travels[joint].is_some()
                || self.poser.is_detached[joint]
                || hips.as_ref().is_some_and(|it| it.0 == joint)
        };
        let twisted = self
            .bodies
            .iter()
            .flat_map(Bodies::twist_bones)
            .filter(|&it| frames.columns[it].is_none());
        let is_turned =
            |&joint: &usize| frames.columns[joint].is_some() || self.poser.is_detached[joint];
        let (turned, placed) =
            (target.all().filter(is_turned).chain(twisted), target.all().filter(is_placed));
        let mut writer = Writer::new(target, self.spaces[1], turned, placed, frames.times.len());
        let mut pose = target.rest.clone();
        for frame in 0..frames.times.len() {
            let moved = |column: usize| moves[frame * travelling.len() + column];
            let location = |joint, at| match (travels[joint], &hips) {
                (Some((column, Travel::Local)), _) => at + moved(column),
                (Some((column, _)), _) => moved(column),
                (None, Some((hips, path))) if joint == *hips => path[frame],
                (None, _) => at,
            };
            self.poser.pose(&mut pose, |joint| frames.get(frame, joint), location);
            self.bodies
                .iter()
                .for_each(|it| it.share_twist(&mut pose, |joint| frames.columns[joint].is_none()));
            writer.push(&pose)?;
        }
        let mut tracks = writer.finish(&frames.times)?;
        for drive in
            self.drives.iter().filter(|it| it.travel == Travel::Local || self.bodies.is_none())
        {
            if let Some(keys) = track(drive.partner, Channel::Scale)
                .filter(|_| is_keyed(drive.partner, Channel::Scale))
            {
                let (from, to) = (&source.joints[drive.partner], &target.joints[drive.joint]);
                tracks.push(convert_scale(
                    keys,
                    to.node,
                    drive.sources[0].1,
                    [from.basis.scale, to.basis.scale],
                )?);
            }
        }
        Ok(tracks)
    }
}

impl Drive {
    fn rotation(&self, pose: &[Affine3A]) -> Quat {
        match self.sources[..] {
            [(joint, offset, _)] => rotation_of(&pose[joint]) * offset,
            _ => mean(
                self.sources
                    .iter()
                    .map(|&(it, offset, share)| (rotation_of(&pose[it]) * offset, share)),
            ),
        }
    }

    /// Where it is, or for [`Travel::Local`] how far from its place.
    fn movement(&self, source: &Skeleton, sampler: &Sampler<'_>, root: Affine3A) -> Vec3 {
        if let Travel::Free(offset) = self.travel {
            return place(&sampler.worlds, self.partner) + offset;
        }
        let joint = &source.joints[self.partner];
        let frame =
            joint.parent.map_or(root, |parent| sampler.worlds[parent]) * joint.parent_inverse;
        frame.transform_vector3(sampler.bases[self.partner].location - joint.basis.location)
    }
}
