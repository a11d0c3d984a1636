//! [`Tolerance`]: how far compression may move a model, and the shells on which that is measured.
//!
//! The error metric is the one that Nicholas Frechette describes for the Animation Compression Library.

use glam::{DAffine3, DVec3, DVec4, Vec3};

use super::skeleton::{Basis, Skeleton, stretch};
use crate::clip::{Channel, Clip};
use crate::{Error, NodeId, Rig};

/// The default distance, as a share of the model's size: 0.36 mm on a human.
const DEFAULT_SHARE: f64 = 2e-4;
/// The least radius of a shell, likewise: 11 cm.
const SHELL_SHARE: f64 = 1.0 / 16.0;
/// A node counts as hidden at rest if a clip makes it this many times larger.
const HIDDEN: f64 = 16.0;
/// A shell is widened at most this many times to make up for a scale that flattens it.
const FLATTEST: f64 = 4.0;

/// A distance in model space, and a sphere round each joint of which no point may move further.
#[derive(Debug, Clone)]
pub(crate) struct Tolerance {
    distance: f32,
    pub(super) is_default: bool,
    pub(super) skeleton: Skeleton,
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
        let (shown, mut worlds, mut at_rest) =
            (shown_pose(&skeleton, clips), Vec::new(), Vec::new());
        skeleton.place(&shown, &mut worlds);
        skeleton.place(&skeleton.rest_pose(), &mut at_rest);
        let of_joint = |&(node, corners): &(NodeId, [Vec3; 2])| {
            Some((skeleton.index(node)?, corners.map(|corner| corner.as_dvec3())))
        };
        let boxes: Vec<_> = boxes.iter().filter_map(of_joint).collect();
        // A part that one clip blows up does not make the model larger, unless it dwarfs the rest.
        let size = model_size(&skeleton, &at_rest, &boxes)
            .max(model_size(&skeleton, &worlds, &boxes) / HIDDEN);
        let size = if size > 0.0 && size.is_finite() {
            size
        } else {
            size_of_point(&skeleton, clips, &worlds)
        };
        let mut shells: Vec<_> = worlds.iter().map(|world| least_shell(world, size)).collect();
        for (joint, [low, high]) in boxes {
            shells[joint] = shells[joint].max(low.abs().max(high.abs()).length());
        }
        let default = ((size * DEFAULT_SHARE) as f32).clamp(f32::MIN_POSITIVE, f32::MAX);
        let is_default = distance.is_none();
        Ok(Self { distance: distance.unwrap_or(default), is_default, skeleton, shown, shells })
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

/// The longest side of the box round the largest part that moves: an animated node with all that is
/// under it. So neither scenery nor the distance between two figures counts.
fn model_size(skeleton: &Skeleton, worlds: &[DAffine3], boxes: &[(usize, [DVec3; 2])]) -> f64 {
    let joined = |a: [DVec3; 2], b: [DVec3; 2]| [a[0].min(b[0]), a[1].max(b[1])];
    let side = |[low, high]: [DVec3; 2]| (high - low).max_element();
    let mut bounds: Vec<_> = worlds.iter().map(|world| [world.translation; 2]).collect();
    for &(joint, [low, high]) in boxes {
        let middle = worlds[joint].transform_point3((low + high) / 2.0);
        let half = worlds[joint].matrix3.abs() * ((high - low) / 2.0);
        bounds[joint] = joined(bounds[joint], [middle - half, middle + half]);
    }
    let (mut largest, mut all) = (0.0, [DVec3::INFINITY, DVec3::NEG_INFINITY]);
    for (index, joint) in skeleton.joints.iter().enumerate().rev().filter(|(_, it)| it.is_moved) {
        largest = side(bounds[index]).max(largest);
        all = joined(all, bounds[index]);
        if let Some(parent) = joint.parent {
            bounds[parent] = joined(bounds[parent], bounds[index]);
        }
    }
    // Parts that are bare points, as markers are, count together.
    if largest > 0.0 { largest } else { side(all).max(0.0) }
}

/// A size for a model that is one bare point: a share of its travel, and at most 1.
fn size_of_point(skeleton: &Skeleton, clips: &[Clip], worlds: &[DAffine3]) -> f64 {
    let mut travel = 0.0;
    for track in clips.iter().flat_map(Clip::tracks).filter(|it| it.channel() == Channel::Location)
    {
        let parent = skeleton.joints[skeleton.joint_of(track)].parent;
        let scale = parent.map_or(1.0, |parent| stretch(&worlds[parent].matrix3));
        let start = track.value_at(0.0);
        travel = track.control_points().map(|it| scale * it.distance(start)).fold(travel, f64::max);
    }
    if travel > 0.0 { (travel * SHELL_SHARE).min(1.0) } else { 1.0 }
}
