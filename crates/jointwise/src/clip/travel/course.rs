//! Root motion extraction, first half: which part of a node's motion is travel, and where it starts.

use std::f64::consts::PI;

use glam::{Affine3A, DQuat, DVec2, DVec3};

use super::calibration::start_of_motion;
use super::figure::{Figure, position};
use super::heading::{Headings, rotation, twist};
use super::lineage::{Lineage, moves};
use super::rigid_motion::RigidMotion;
use super::stride::turned;
use super::trajectory::{Progress, Trajectory};
use crate::Error;
use crate::clip::curves::Clip;

// Lengths are shares of the figure's size, which is about the height of its hips.
/// As a share of any length, and in radians: less is the rounding of `f32` keys.
pub(super) const ROUNDING: f64 = 1e-5;
/// A loop on the spot may fail to close by this much, in length and in radians.
pub(super) const STILL: f64 = 0.015;
/// How far hips go while the feet stay.
pub(super) const SHIFT: f64 = 0.3;
/// How far a stance or a strafe turns the hips from where the character faces.
pub(super) const STANCE: f64 = 65.0 * PI / 180.0;
/// A cycle's last pose is its first, if its joints are this near on average.
const SAME_POSE: f64 = 0.03;
const HEAD_SAMPLES: usize = 32;

/// A joint's motion in one clip, in the rig's space.
pub(super) struct Take<'a> {
    pub figure: &'a Figure<'a>,
    pub clip: &'a Clip,
    pub joint: usize,
    /// When the motion starts, in seconds. Until then, the joint counts as being there already.
    pub start: f32,
    pub times: Vec<f32>,
    pub positions: Vec<DVec3>,
    pub headings: Headings,
    /// The figure's first and last pose.
    poses: [Vec<Affine3A>; 2],
}

/// The travel in a [`Take`].
pub(super) struct Course {
    /// Takes a character from its rest pose to where the clip starts it.
    pub origin: RigidMotion,
    up: DVec3,
    pub times: Vec<f32>,
    /// Where the joint would be at each time, and its heading, if it did nothing but travel.
    positions: Vec<DVec3>,
    angles: Vec<f64>,
}

impl<'a> Take<'a> {
    pub(super) fn new(figure: &'a Figure<'a>, clip: &'a Clip, joint: usize) -> Result<Self, Error> {
        let lineage = Lineage::new(figure.rig, clip, figure.joints[joint].node)?;
        let (times, start) = (lineage.sample_times(true), start_of_motion(figure, clip, joint));
        let worlds = Vec::from_iter(times.iter().map(|&time| lineage.world(time.max(start))));
        if !worlds.iter().all(Affine3A::is_finite) {
            return Err(Error::not_finite(format!("the root motion of `{}`", clip.name())));
        }
        let headings = Headings::new(&times, &worlds, figure.joints[joint].standing, figure.up);
        let positions = worlds.into_iter().map(position).collect();
        let poses = [start, clip.duration()].map(|time| figure.pose(clip, time));
        Ok(Self { figure, clip, joint, start, times, positions, headings, poses })
    }

    /// Where the joint is at rest.
    pub(super) fn home(&self) -> DVec3 {
        self.figure.joints[self.joint].home
    }

    /// The way over the ground from its start to its end.
    pub(super) fn net(&self) -> DVec3 {
        let way = self.positions[self.positions.len() - 1] - self.positions[0];
        way.reject_from_normalized(self.figure.up)
    }

    /// How much higher it ends than it starts.
    pub(super) fn rise(&self) -> f64 {
        (self.positions[self.positions.len() - 1] - self.positions[0]).dot(self.figure.up)
    }

    /// The radians by which its heading changes in all.
    pub(super) fn turn(&self) -> f64 {
        self.headings.angles[self.times.len() - 1] - self.headings.angles[0]
    }

    /// The farthest that it gets from its start, over the ground.
    pub(super) fn range(&self) -> f64 {
        let way = |&at: &DVec3| (at - self.positions[0]).reject_from_normalized(self.figure.up);
        self.positions.iter().map(|at| way(at).length()).fold(0.0, f64::max)
    }

    /// Whether the figure ends in the pose that it starts in, anywhere on ground that is higher by
    /// `climb`.
    pub(super) fn is_cycle(&self, size: f64, climb: f64) -> bool {
        let (up, start, joints) =
            (self.figure.up, self.positions[0], self.figure.subtree(self.joint));
        let (reached, turn) = (start + self.net() + up * climb, self.turn().sin_cos());
        let misses = joints.clone().map(|joint| {
            let expected = reached + turned(position(self.poses[0][joint]) - start, up, turn);
            expected.distance(position(self.poses[1][joint]))
        });
        misses.sum::<f64>() <= SAME_POSE * size * joints.len() as f64
    }

    /// Whether each foot goes about the same way as the joint over the ground.
    pub(super) fn feet_go_along(&self) -> bool {
        let [first, last] = &self.poses;
        self.feet_follow(self.net(), |foot| position(last[foot]) - position(first[foot]))
    }

    /// Whether each foot starts about `offset` from where it stands at rest.
    pub(super) fn feet_start_at(&self, offset: DVec3) -> bool {
        let standing = |foot: usize| position(self.figure.joints[foot].standing);
        self.feet_follow(offset, |foot| position(self.poses[0][foot]) - standing(foot))
    }

    fn feet_follow(&self, way: DVec3, way_of: impl Fn(usize) -> DVec3) -> bool {
        let miss = |foot| (way_of(foot) - way).reject_from_normalized(self.figure.up).length();
        self.figure.feet(self.joint).all(|foot| miss(foot) < way.length() / 2.0)
    }

    /// Whether all that the joint carries moves as one piece with it.
    pub(super) fn is_rigid(&self) -> bool {
        let mut carried = self.figure.subtree(self.joint).skip(1);
        !carried.any(|joint| moves(self.clip, self.figure.joints[joint].node))
    }

    /// Where the head faces at each end, in radians from the rest pose.
    pub(super) fn gazes(&self) -> [Option<f64>; 2] {
        let head = self.figure.head(self.joint);
        let rest = rotation(self.figure.joints[head].standing);
        self.poses.each_ref().map(|pose| twist(rotation(pose[head]), rest, self.figure.up))
    }

    /// By how many radians the head is turned from the joint, on average over the clip.
    pub(super) fn head_turn(&self) -> f64 {
        let head = &self.figure.joints[self.figure.head(self.joint)];
        let Ok(lineage) = Lineage::new(self.figure.rig, self.clip, head.node) else { return 0.0 };
        let samples = (0..self.times.len()).step_by(self.times.len().div_ceil(HEAD_SAMPLES));
        let turns = samples.filter_map(|key| {
            let world = lineage.world(self.times[key].max(self.start));
            let gaze = twist(rotation(world), rotation(head.standing), self.figure.up)?;
            Some(DVec2::from_angle(gaze - self.headings.angles[key]))
        });
        turns.sum::<DVec2>().to_angle()
    }

    /// The motion that takes the joint from its home to `place`, and turns it by `facing` radians.
    pub(super) fn origin(&self, place: DVec3, facing: f64) -> RigidMotion {
        let facing = if facing.abs() > ROUNDING { facing } else { 0.0 };
        let rotation = DQuat::from_axis_angle(self.figure.up, facing);
        RigidMotion { rotation, translation: place - rotation * self.home() }
    }
}

impl Course {
    /// `positions` and `angles` are at the times of `take`.
    pub(super) fn new(
        origin: RigidMotion,
        take: &Take<'_>,
        positions: Vec<DVec3>,
        mut angles: Vec<f64>,
    ) -> Self {
        if angles.iter().all(|angle| (angle - angles[0]).abs() <= ROUNDING) {
            angles.fill(0.0);
        }
        Self { origin, up: take.figure.up, times: take.times.clone(), positions, angles }
    }

    /// Whether it neither moves nor turns.
    pub(super) fn is_still(&self) -> bool {
        self.positions.iter().all(|&place| place == self.positions[0])
            && self.angles.iter().all(|&angle| angle == 0.0)
    }

    /// As one sees it who stands at `origin`.
    pub(super) fn trajectory(&self, origin: RigidMotion) -> Trajectory {
        let (back, start) = (origin.inverse(), self.positions[0]);
        let samples = self.positions.iter().zip(&self.angles).map(|(&place, angle)| Progress {
            turn: angle - self.angles[0],
            moved: back.rotation * (place - start),
        });
        let pivot = (back.rotation * start + back.translation).reject_from_normalized(self.up);
        Trajectory::new(self.up, pivot, &self.times, &samples.collect::<Vec<_>>())
    }
}
