//! Between unlike skeletons a clip is sampled, and each joint takes its partner's rotation in model
//! space, with the constant offset that lays their reference poses on each other.

use glam::{Affine3A, Quat, Vec3};

use super::Skeleton;
use super::align::{change_of_space, turns};
use super::animals::Animals;
use super::body::Bodies;
use super::frames::Frames;
use super::geometry::{mean, place, rotation_of};
use super::keys::{convert_scale, leaves};
use super::landmarks::Landmarks;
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
    animals: Option<Animals>,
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

/// Where a joint is in each frame, or how far from where its parent has it.
#[derive(Clone)]
struct Path {
    points: Vec<Vec3>,
    is_local: bool,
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
        let (spaces, animals) = match &bodies {
            Some(bodies) => (bodies.stances.each_ref().map(|stance| stance.to_body), None),
            None => {
                let space = change_of_space(map, [&source.rest, &target.rest], bones)?;
                let animals = Animals::new([source, target], map, bones, space);
                ([animals.as_ref().map_or(space, |it| it.space), Affine3A::IDENTITY], animals)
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
        let aims = |joint| bodies.as_ref().map_or(animals.is_none(), |it| it.aims(joint));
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
        Some(Self { spaces, drives, poser, bodies, animals })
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
        let mut rotations = Vec::with_capacity(times.len() * drives.len());
        let (mut sampler, mut moves, mut marks) = (Sampler::new(source, clip), vec![], vec![]);
        let mut paws = Vec::new();
        for (frame, &time) in times.iter().enumerate() {
            let pose = sampler.pose(self.spaces[0], frame, time);
            rotations.extend(drives.iter().map(|drive| drive.rotation(pose)));
            marks.extend(
                self.bodies.iter().map(|it| Landmarks::of(&it.source, &it.stances[0], pose)),
            );
            paws.extend(self.animals.iter().flat_map(|it| it.goals(pose)));
            moves.extend(travelling.iter().map(|it| it.movement(source, &sampler, self.spaces[0])));
        }
        let turned = drives.iter().map(|drive| drive.joint);
        let mut frames = Frames::new(times, target.joints.len(), turned, rotations);
        let mut paths = vec![None; target.joints.len()];
        for (column, drive) in travelling.iter().enumerate() {
            let points = moves.iter().skip(column).step_by(travelling.len()).copied().collect();
            paths[drive.joint] = Some(Path { points, is_local: drive.travel == Travel::Local });
        }
        if let Some(bodies) = &self.bodies {
            let points = bodies.adapt(&self.poser, &mut frames, &marks)?;
            paths[bodies.target.hips] = Some(Path { points, is_local: false });
        }
        if let Some(animals) = &self.animals {
            let mut pose = target.rest.clone();
            for frame in 0..frames.times.len() {
                self.pose(&mut pose, &frames, &paths, frame);
                animals.step(&mut frames, frame, &pose, &paws);
            }
        }
        let mut tracks = self.write(target, &frames, &paths)?;

        let scales = |it: &&Drive| it.travel == Travel::Local || self.bodies.is_none();
        for Drive { joint, partner, sources, .. } in self.drives.iter().filter(scales) {
            let keys = track(*partner, Channel::Scale);
            if let Some(keys) = keys.filter(|_| is_keyed(*partner, Channel::Scale)) {
                let (from, to) = (&source.joints[*partner], &target.joints[*joint]);
                let rests = [from.basis.scale, to.basis.scale];
                tracks.push(convert_scale(keys, to.node, sources[0].1, rests)?);
            }
        }
        Ok(tracks)
    }

    fn pose(&self, pose: &mut Pose, frames: &Frames, paths: &[Option<Path>], frame: usize) {
        let location = |joint: usize, at| match &paths[joint] {
            Some(Path { points, is_local: true }) => at + points[frame],
            Some(Path { points, .. }) => points[frame],
            None => at,
        };
        self.poser.pose(pose, |joint| frames.get(frame, joint), location);
    }

    /// The keys of `frames`, and of `paths`, which are by joint.
    fn write(
        &self,
        target: &Skeleton,
        frames: &Frames,
        paths: &[Option<Path>],
    ) -> Result<Vec<Track>, Error> {
        let is_detached = &self.poser.is_detached;
        let twists =
            || self.bodies.iter().flat_map(|it| it.twists.iter().map(move |twist| (twist, it)));
        let twisted = twists().flat_map(|(twist, _)| &twist.bones).map(|bone| bone.0);
        let turned = target.all().filter(|&joint| frames.has(joint) || is_detached[joint]);
        let turned = turned.chain(twisted.filter(|&joint| !frames.has(joint)));
        let placed = target.all().filter(|&joint| paths[joint].is_some() || is_detached[joint]);
        let mut writer = Writer::new(target, self.spaces[1], turned, placed, frames.times.len());
        let mut pose = target.rest.clone();
        for frame in 0..frames.times.len() {
            self.pose(&mut pose, frames, paths, frame);
            for (twist, bodies) in twists() {
                twist.roll(&bodies.stances[1], &mut pose, |joint| !frames.has(joint));
            }
            writer.push(&pose)?;
        }
        writer.finish(&frames.times)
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
