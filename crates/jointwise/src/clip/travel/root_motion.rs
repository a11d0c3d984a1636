//! Root motion: one clip's travel over the ground, taken apart from its pose.

use glam::{Affine3A, DVec3, Vec3};

use super::carriers::{Carriers, follow};
use super::course::Take;
use super::figure::Figure;
use super::in_place::in_place;
use super::rigid_motion::RigidMotion;
use super::trajectory::Trajectory;
use crate::Error;
use crate::clip::curves::Clip;
use crate::clip::layer::{Layer, split_loops};
use crate::rig::{NodeId, Rig};

/// The share of a loop that a frame may take, if [`RootMotion::delta`] is to see its clock wrap.
const LONGEST_FRAME: f64 = 0.26;
/// The seconds, backward. They are few, since the same two times may mean most of a loop forward.
const LONGEST_FRAME_BACK: f64 = 0.051;

/// How far a clip carries its character, adding up from loop to loop.
///
/// A root joint on the ground is followed exactly. Hips are followed round corners and through starts
/// and stops, while the bob, sway and yaw of a stride stay in the pose, as do a fall and a crouch. All
/// matrices are rigid, in the rig's space: multiply an instance's root matrix by them, on the right.
/// There are two ways to go:
///
/// - play the clip as it is, under [`whole_loops`](Self::whole_loops);
/// - play [`in_place`](Self::in_place), and move the character by each frame's
///   [`step`](Self::step), which a game may steer or stop at a wall.
///
/// For a character that goes from clip to clip, use a [`RootMotionSet`](super::RootMotionSet).
#[derive(Debug, Clone)]
pub struct RootMotion {
    in_place: Clip,
    trajectory: Trajectory,
    up: DVec3,
}

impl RootMotion {
    /// The travel of `node` in `clip`, over ground whose normal is `up` in the rig's space.
    /// [`travelling_node`](Self::travelling_node) finds the node.
    ///
    /// # Errors
    /// If `node` is not in `rig`, `up` has no direction, or an ancestor is scaled to zero.
    pub fn new(rig: &Rig, clip: &Clip, node: NodeId, up: Vec3) -> Result<Self, Error> {
        let figure = Figure::new(rig, up, &[clip])?;
        let joint = figure.find(node)?;
        let course = follow(&Take::new(&figure, clip, joint)?, figure.role(joint, &[clip]), &[]);
        let origin = RigidMotion::IDENTITY;
        let trajectory = course.trajectory(origin);
        let in_place = in_place(&figure, clip, &[joint], origin, &trajectory, &course.times)?;
        Ok(Self { in_place, trajectory, up: figure.up })
    }

    /// The root joint if `clip` travels on that, and otherwise the hips, of a rig whose up is +y.
    /// `None` if the clip has no track for either.
    pub fn travelling_node(rig: &Rig, clip: &Clip) -> Option<NodeId> {
        let figure = Figure::new(rig, Vec3::Y, &[clip]).ok()?;
        let joint = Carriers::new(&figure, &[clip]).ok()??.followed(clip).ok()?;
        Some(figure.joints[joint].node)
    }

    /// The clip with the travel taken out of the node. Under [`at`](Self::at), the node and all
    /// under it move as in the original.
    pub fn in_place(&self) -> &Clip {
        &self.in_place
    }

    /// The travel from time 0 to `time` (seconds), through any number of loops, forward or back.
    pub fn at(&self, time: f32) -> Affine3A {
        self.between(0.0, time.into())
    }

    /// The travel while the time of `layer` advances by `seconds`, forward or back, as the character
    /// sees it at the step's start. It is scaled by the layer's weight, and stops at the clip's ends
    /// unless the layer loops.
    pub fn step(&self, layer: Layer, seconds: f32) -> Affine3A {
        let from = f64::from(layer.time);
        let stride = self.trajectory.stride(from, from + f64::from(seconds), layer.looping);
        (stride * layer.weight.into()).motion(self.up).to_affine()
    }

    /// The travel from `from` to `to` (seconds), forward or back, as the character sees it at `from`.
    ///
    /// The clip is taken to loop. If `from` is just before its end and `to` just after its start, a
    /// quarter of a loop later at most, the clock has wrapped and the travel is forward. A clock
    /// that runs backward is seen to wrap in frames of up to 0.05 s. [`step`](Self::step) needs no such guess.
    pub fn delta(&self, from: f32, to: f32) -> Affine3A {
        let (from, to, duration) = (f64::from(from), f64::from(to), self.trajectory.duration());
        let longest = LONGEST_FRAME * duration;
        let wraps = |late: f64, early: f64, longest: f64| {
            late < duration && early >= 0.0 && early + duration - late <= longest
        };
        if wraps(from, to, longest) {
            self.between(from, to + duration)
        } else if wraps(to, from, longest.min(LONGEST_FRAME_BACK)) {
            self.between(from, to - duration)
        } else {
            self.between(from, to)
        }
    }

    /// The travel of the loops that are complete at `time` (seconds).
    pub fn whole_loops(&self, time: f32) -> Affine3A {
        let (loops, _) = split_loops(time.into(), self.in_place.duration());
        self.between(0.0, loops * self.trajectory.duration())
    }

    fn between(&self, from: f64, to: f64) -> Affine3A {
        self.trajectory.stride(from, to, true).motion(self.up).to_affine()
    }
}
