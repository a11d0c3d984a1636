//! Poses in model space, back into keys.

use glam::{Affine3A, Quat, Vec3};

use super::Skeleton;
use super::geometry::rotation_of;
use crate::clip::Interpolation::Linear;
use crate::math::invert_affine;
use crate::{Error, Track};

pub(super) struct Writer<'a> {
    skeleton: &'a Skeleton,
    /// What the poses have above the skeleton's roots.
    root: Affine3A,
    rotations: Vec<Turned>,
    locations: Vec<(usize, Vec<Vec3>)>,
    /// By joint, the rotations in model space of those that are turned.
    turns: Vec<Quat>,
}

struct Turned {
    joint: usize,
    /// Its parent, if that is turned too and no parent inverse lies between them.
    above: Option<usize>,
    /// The half turn that its negative scales hold, undone.
    unflip: Quat,
    keys: Vec<Quat>,
}

impl<'a> Writer<'a> {
    pub(super) fn new(
        skeleton: &'a Skeleton,
        root: Affine3A,
        turned: impl Iterator<Item = usize>,
        moved: impl Iterator<Item = usize>,
        frames: usize,
    ) -> Self {
        let unflip = |joint: usize| {
            rotation_of(&Affine3A::from_scale(skeleton.joints[joint].basis.scale.signum()))
                .conjugate()
        };
        let turned = Vec::from_iter(turned);
        let mut is_turned = vec![false; skeleton.joints.len()];
        turned.iter().for_each(|&joint| is_turned[joint] = true);
        let rotations = turned.into_iter().map(|joint| {
            let is_direct = skeleton.joints[joint].parent_inverse == Affine3A::IDENTITY;
            let above = skeleton.joints[joint].parent.filter(|&it| is_direct && is_turned[it]);
            Turned { joint, above, unflip: unflip(joint), keys: Vec::with_capacity(frames) }
        });
        let (rotations, turns) = (rotations.collect(), vec![Quat::IDENTITY; is_turned.len()]);
        let locations = moved.map(|joint| (joint, Vec::with_capacity(frames))).collect();
        Self { skeleton, root, rotations, locations, turns }
    }

    /// Adds a key of `pose` to each track.
    pub(super) fn push(&mut self, pose: &[Affine3A]) -> Result<(), Error> {
        let joints = &self.skeleton.joints;
        let frame = |joint: usize| {
            joints[joint].parent.map_or(self.root, |parent| pose[parent])
                * joints[joint].parent_inverse
        };
        for &Turned { joint, .. } in &self.rotations {
            self.turns[joint] = rotation_of(&pose[joint]);
        }
        for Turned { joint, above, unflip, keys } in &mut self.rotations {
            let above = above.map_or_else(|| rotation_of(&frame(*joint)), |it| self.turns[it]);
            let key = above.conjugate() * self.turns[*joint] * *unflip;
            let is_opposite = keys.last().is_some_and(|last| last.dot(key) < 0.0);
            keys.push(if is_opposite { -key } else { key }.normalize());
        }
        for (joint, keys) in &mut self.locations {
            let inverse = invert_affine(frame(*joint)).map_err(|_| Error::SingularParent {
                child: joints[*joint].name.clone(),
                parent: joints[*joint].parent.map(|parent| joints[parent].name.clone()),
            })?;
            keys.push(inverse.transform_point3(pose[*joint].translation.into()));
        }
        Ok(())
    }

    /// A joint that holds still gets keys only at the ends.
    pub(super) fn finish(self, times: &[f32]) -> Result<Vec<Track>, Error> {
        let node = |joint: usize| self.skeleton.joints[joint].node;
        let ends = [times[0], times[times.len() - 1]];
        let ends = &ends[..times.len().min(2)];
        let rotations = self.rotations.into_iter().map(|Turned { joint, keys, .. }| {
            match keys.iter().all(|key| key.abs_diff_eq(keys[0], 2e-6)) {
                true => Track::rotation(node(joint), Linear, ends, &[keys[0]; 2][..ends.len()]),
                false => Track::rotation(node(joint), Linear, times, &keys),
            }
        });
        let locations = self.locations.into_iter();
        rotations
            .chain(locations.map(|(it, keys)| Track::location(node(it), Linear, times, &keys)))
            .collect()
    }
}
