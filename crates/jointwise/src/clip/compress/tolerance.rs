//! [`Tolerance`]: how far compression may move a model, and the shells on which that is measured.
//!
//! The error metric is the one that Nicholas Frechette describes for the Animation Compression Library.

use glam::{DAffine3, DVec3, DVec4, Vec3};

use super::size::{model_size, spread};
use super::skeleton::{Basis, Skeleton};
use crate::clip::{Channel, Clip};
use crate::{Error, NodeId, Rig};

/// The default distance, as a share of the model's size: 0.36 mm on a human.
const DEFAULT_SHARE: f64 = 2e-4;
/// The least radius of a shell, likewise: 11 cm.
const SHELL_SHARE: f64 = 1.0 / 16.0;
/// A node counts as hidden at rest if a clip makes it this many times larger.
pub(super) const HIDDEN: f64 = 16.0;
/// A shell is widened at most this many times to make up for a scale that flattens it.
const FLATTEST: f64 = 4.0;

/// A distance in model space, and a sphere round each joint of which no point may move further.
#[derive(Debug, Clone)]
pub(crate) struct Tolerance {
    distance: f32,
    pub(super) is_default: bool,
    /// The model's size.
    size: f64,
    pub(in crate::clip) skeleton: Skeleton,
    /// The rest pose, with what is hidden there at the size at which the clips show it.
    pub(super) shown: Vec<Basis>,
    /// The radius of each joint's shell, in its own space.
    pub(super) shells: Vec<f64>,
}

impl Tolerance {
    /// For `clips` on `rig`. A shell covers its node's box, where `boxes` has one. Without a
    /// `distance`, it is a small share of the model's size.
    ///
    /// # Errors
    /// If `distance` is not finite and above 0, or a track is for a node that is not in `rig`.
    pub(crate) fn new(
        rig: &Rig,
        clips: &[Clip],
        boxes: &[(NodeId, [Vec3; 2])],
        distance: Option<f32>,
    ) -> Result<Self, Error> {
        if distance.is_some_and(|distance| !(distance > 0.0 && distance.is_finite())) {
            return Err(Error::invalid("the tolerance", "must be finite, and above 0"));
        }
        let skeleton = Skeleton::new(rig, clips)?;
        let shown = shown_pose(&skeleton, clips);
        let size = model_size(&skeleton, &shown, clips, &on_joints(&skeleton, boxes));
        let default = ((size * DEFAULT_SHARE) as f32).clamp(f32::MIN_POSITIVE, f32::MAX);
        let (is_default, distance) = (distance.is_none(), distance.unwrap_or(default));
        let unfitted = Self { distance, is_default, size, skeleton, shown, shells: Vec::new() };
        unfitted.for_rig(rig, clips, boxes)
    }

    /// The same for a `rig` that has more nodes, such as sockets, which do not add to its size.
    ///
    /// # Errors
    /// If a track is for a node that is not in `rig`.
    pub(crate) fn for_rig(
        &self,
        rig: &Rig,
        clips: &[Clip],
        boxes: &[(NodeId, [Vec3; 2])],
    ) -> Result<Self, Error> {
        let skeleton = Skeleton::new(rig, clips)?;
        let (shown, mut worlds) = (shown_pose(&skeleton, clips), Vec::new());
        skeleton.place(&shown, &mut worlds);
        // If only a finger moves, its shells are still those of the whole figure. Scenery is told from
        // a figure by the size that the distance would be the default for.
        let figure = spread(worlds.iter()).min(f64::from(self.distance) / DEFAULT_SHARE);
        let size = self.size.max(figure);
        let mut shells: Vec<_> = worlds.iter().map(|world| least_shell(world, size)).collect();
        for (joint, [low, high]) in on_joints(&skeleton, boxes) {
            shells[joint] = shells[joint].max(low.abs().max(high.abs()).length());
        }
        Ok(Self { skeleton, shown, shells, ..*self })
    }

    /// The same for only the nodes that `clip` moves, which is one of its clips.
    pub(super) fn narrowed(&self, rig: &Rig, clip: &Clip) -> Result<Self, Error> {
        let skeleton = Skeleton::new(rig, std::slice::from_ref(clip))?;
        let indices = skeleton.joints.iter().filter_map(|joint| self.skeleton.index(joint.node));
        let (shown, shells) = indices.map(|at| (self.shown[at], self.shells[at])).unzip();
        Ok(Self { skeleton, shown, shells, ..*self })
    }

    /// In the units of the rig's model space.
    pub(crate) fn distance(&self) -> f32 {
        self.distance
    }
}

fn on_joints(skeleton: &Skeleton, boxes: &[(NodeId, [Vec3; 2])]) -> Vec<(usize, [DVec3; 2])> {
    let on_joint = |&(node, corners): &(NodeId, [Vec3; 2])| {
        Some((skeleton.index(node)?, corners.map(|corner| corner.as_dvec3())))
    };
    boxes.iter().filter_map(on_joint).collect()
}

fn shown_pose(skeleton: &Skeleton, clips: &[Clip]) -> Vec<Basis> {
    let mut largest = vec![DVec4::ZERO; skeleton.joints.len()];
    for track in clips.iter().flat_map(Clip::tracks).filter(|it| it.channel() == Channel::Scale) {
        let largest = &mut largest[skeleton.joint_of(track)];
        *largest = track.control_points().fold(*largest, |most, scale| most.max(scale.abs()));
    }
    let mut pose = skeleton.rest_pose();
    for ([_, _, scale], largest) in pose.iter_mut().zip(largest) {
        *scale = DVec4::select(largest.cmpgt(scale.abs() * HIDDEN), largest, *scale);
        // What no clip shows, the game may.
        *scale = DVec4::select(scale.cmpeq(DVec4::ZERO), DVec4::ONE, *scale).with_w(0.0);
    }
    pose
}

fn least_shell(world: &DAffine3, size: f64) -> f64 {
    let scales = DVec3::from([0, 1, 2].map(|axis| world.matrix3.col(axis).length()));
    let radius = size * SHELL_SHARE / scales.min_element().max(scales.max_element() / FLATTEST);
    if radius.is_finite() { radius } else { 0.0 }
}
