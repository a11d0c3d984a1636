//! Which joint carries a figure's travel in each of its clips: a root joint, or else the hips.

use super::course::{Course, Take};
use super::figure::{Figure, Role, position};
use super::hips::follow_hips;
use super::in_place::{fellow_travellers, in_place};
use super::lineage::{Lineage, moves, tracks};
use super::rigid_motion::RigidMotion;
use super::root_joint::follow_root;
use super::trajectory::Trajectory;
use crate::Error;
use crate::clip::curves::Clip;

/// The joints of a figure that clips may move it by.
pub(super) struct Carriers<'a> {
    figure: &'a Figure<'a>,
    /// From the top down, as far as clips have tracks for them.
    trunk: Vec<usize>,
    /// How many of `trunk` stand on the ground.
    roots: usize,
    /// That of the last of `trunk`.
    role: Role,
    /// The rising heights at which that joint starts in the clips.
    postures: Vec<f64>,
}

/// One clip, taken apart.
pub(super) struct Parted {
    pub in_place: Clip,
    /// Where the clip starts the character.
    pub origin: RigidMotion,
    /// As seen from there.
    pub trajectory: Trajectory,
    /// The joints that the travel was taken out of.
    pub joints: Vec<usize>,
    /// The first part of `origin`, if that was taken out of other joints: a root that stands still.
    pub stand: Option<(RigidMotion, Vec<usize>)>,
}

impl<'a> Carriers<'a> {
    /// `None` if `clips` have no track for any joint that carries the figure.
    pub(super) fn new(figure: &'a Figure<'a>, clips: &[&Clip]) -> Result<Option<Self>, Error> {
        let mut trunk = figure.trunk(clips);
        let node = |joint: usize| figure.joints[joint].node;
        trunk.retain(|&joint| clips.iter().any(|clip| tracks(clip, node(joint)).next().is_some()));
        let Some(&last) = trunk.last() else { return Ok(None) };
        let role = figure.role(last, clips);
        let roots = trunk.partition_point(|&joint| figure.role(joint, clips) == Role::Root);
        let roots = if role == Role::Root { trunk.len() } else { roots.min(trunk.len() - 1) };
        let start = |clip: &&Clip| {
            Ok(position(Lineage::new(figure.rig, clip, node(last))?.world(0.0)).dot(figure.up))
        };
        let mut postures = clips.iter().map(start).collect::<Result<Vec<_>, Error>>()?;
        postures.sort_by(f64::total_cmp);
        Ok(Some(Self { figure, trunk, roots, role, postures }))
    }

    /// The lowest of them: the hips, if clips move those.
    pub(super) fn last(&self) -> usize {
        self.trunk[self.trunk.len() - 1]
    }

    /// The lowest root joint that `clip` has tracks for, unless the hips leave it behind.
    fn root(&self, clip: &Clip) -> Result<Option<(usize, Course)>, Error> {
        let node = |joint: usize| self.figure.joints[joint].node;
        let has_tracks = |&joint: &usize| tracks(clip, node(joint)).next().is_some();
        let Some(root) = self.trunk[..self.roots].iter().copied().rfind(has_tracks) else {
            return Ok(None);
        };
        let take = Take::new(self.figure, clip, root)?;
        let size = self.role.size().max(self.figure.size_over(root));
        let course = follow_root(&take, size);
        let hips = Lineage::new(self.figure.rig, clip, node(self.last()))?;
        let way = position(hips.world(clip.duration())) - position(hips.world(0.0));
        let is_left_behind = self.role != Role::Root
            && !course.is_still()
            && way.reject_from_normalized(self.figure.up).length()
                > 2.0 * take.net().length() + self.role.size() / 2.0;
        Ok((!is_left_behind).then_some((root, course)))
    }

    /// The joint whose path `clip` travels along.
    pub(super) fn followed(&self, clip: &Clip) -> Result<usize, Error> {
        let root = self.root(clip)?.filter(|(_, course)| !course.is_still());
        Ok(root.map_or(self.last(), |(root, _)| root))
    }

    pub(super) fn part(&self, clip: &Clip) -> Result<Parted, Error> {
        // Travel comes out of the highest joint that moves, so that none is left behind.
        let carrier = |from: usize, last: usize| {
            let mut above = self.trunk[from..].iter().copied().filter(|&joint| joint < last);
            above.find(|&joint| moves(clip, self.figure.joints[joint].node)).unwrap_or(last)
        };
        let by_hips = |clip: &Clip, carrier: usize| {
            let take = Take::new(self.figure, clip, self.last())?;
            self.take_out(clip, carrier, &follow(&take, self.role, &self.postures))
        };
        let Some((root, course)) = self.root(clip)? else {
            return by_hips(clip, carrier(0, self.last()));
        };
        let placed = self.take_out(clip, carrier(0, root), &course)?;
        if !course.is_still() || self.role == Role::Root {
            return Ok(placed);
        }
        // A root that stands still may yet have stood elsewhere.
        let parted = by_hips(&placed.in_place, carrier(self.roots, self.last()))?;
        let stand = (!placed.joints.is_empty()).then_some((placed.origin, placed.joints));
        Ok(Parted { origin: placed.origin.then(parted.origin), stand, ..parted })
    }

    fn take_out(&self, clip: &Clip, carrier: usize, course: &Course) -> Result<Parted, Error> {
        let (origin, trajectory) = (course.origin, course.trajectory(course.origin));
        if origin == RigidMotion::IDENTITY && trajectory.is_still() {
            let (in_place, joints) = (clip.clone(), Vec::new());
            return Ok(Parted { in_place, origin, trajectory, joints, stand: None });
        }
        let travel = origin.then(trajectory.at(trajectory.duration()));
        let joints = fellow_travellers(self.figure, clip, carrier, travel);
        let in_place = in_place(self.figure, clip, &joints, origin, &trajectory, &course.times)?;
        Ok(Parted { in_place, origin, trajectory, joints, stand: None })
    }
}

/// The travel in `take`, whose joint has `role`. `postures` are as in [`Carriers`].
pub(super) fn follow(take: &Take<'_>, role: Role, postures: &[f64]) -> Course {
    match role {
        Role::Root => follow_root(take, take.figure.size_over(take.joint)),
        _ => follow_hips(take, role, postures),
    }
}
