//! How a joint's axes mirror its partner's, where the rest pose is not symmetric and so cannot tell:
//! an FBX that rests in mid-stride, or a capture with every bone along one axis.
//!
//! The offsets of the joints' children must mirror each other, which leaves the roll about a bone
//! open. Riggers mirror a joint by reversing some of its axes, so such a reversal is taken if one fits.

use glam::{DMat3, DQuat, DVec3};

use super::mirror::{Sides, rotation, scale};
use crate::clip::Channel;
use crate::{NodeId, math};

/// The poses of the clip that are asked. The rest pose counts as a quarter of them more.
const SAMPLES: usize = 16;
/// How far the children may lie from their images, as a share of their offsets.
const MISFIT: f64 = 0.2;
/// The radians within which a reversal agrees with what the poses say.
const AGREES: f64 = 0.6;
/// The weight of a guess against the children's offsets.
const GUESS: f64 = 1e-3;

/// With their negatives, these are all ways to reverse axes.
const REVERSALS: [DQuat; 4] = [
    DQuat::IDENTITY,
    DQuat::from_xyzw(1.0, 0.0, 0.0, 0.0),
    DQuat::from_xyzw(0.0, 1.0, 0.0, 0.0),
    DQuat::from_xyzw(0.0, 0.0, 1.0, 0.0),
];

/// The rotation that, times `sign`, takes the partner's axes to those of `node`. `turn` does the same
/// for the spaces that their bases are in.
pub(super) fn estimate(sides: &Sides<'_>, node: NodeId, turn: DQuat, sign: f64) -> DQuat {
    let (clip, partner) = (sides.clip, sides.joint(node).partner);
    let turned = |node: NodeId, time: Option<f32>| {
        let keyed = clip.track(node, Channel::Rotation).zip(time);
        let keyed = keyed.map(|(track, time)| DQuat::from_vec4(track.value_at(time)));
        keyed.unwrap_or_else(|| rotation(&sides.joint(node).rest))
    };
    // What the axes would be, if the pose at that time were symmetric.
    let implied = |time| turned(node, time).conjugate() * turn * turned(partner, time);
    let times = (0..SAMPLES).map(|at| clip.duration() * (at as f32 + 0.5) / SAMPLES as f32);
    let (at_rest, in_clip) = (implied(None), Vec::from_iter(times.map(|it| implied(Some(it)))));

    let offsets = child_offsets(sides, node, sign);
    let size: f64 = offsets.iter().map(|(_, own)| own.length_squared()).sum();
    let fits = |axes: &DQuat| {
        let misses = offsets.iter().map(|&(other, own)| (*axes * other).distance_squared(own));
        misses.sum::<f64>() <= MISFIT * MISFIT * size
    };
    // Orthogonal Procrustes analysis, with `guess` for what the offsets leave open.
    let fitted = |guess: DMat3| {
        let products = offsets.iter().map(|&(a, b)| DMat3::from_cols(b * a.x, b * a.y, b * a.z));
        let parts =
            math::svd(products.sum::<DMat3>() / size.max(f64::MIN_POSITIVE) + guess * GUESS);
        DQuat::from_mat3(&(parts.left * parts.right)).normalize()
    };
    let by_rest = fitted(DMat3::from_quat(at_rest));
    let by_clip = fitted(in_clip.iter().map(|&it| DMat3::from_quat(it) / SAMPLES as f64).sum());
    let votes = |axes: &DQuat| {
        let of_clip: f64 = in_clip.iter().map(|it| it.dot(*axes).powi(2)).sum();
        of_clip + at_rest.dot(*axes).powi(2) * SAMPLES as f64 / 4.0
    };
    let fitting = REVERSALS.into_iter().filter(fits);
    let agrees =
        |axes: DQuat| axes.angle_between(by_rest).min(axes.angle_between(by_clip)) < AGREES;
    let best = fitting.clone().max_by(|a, b| votes(a).total_cmp(&votes(b)));
    best.filter(|_| fitting.into_iter().any(agrees)).unwrap_or(by_rest)
}

/// For each child of `node` that is a bone: its partner's offset times `sign`, and its own.
fn child_offsets(sides: &Sides<'_>, node: NodeId, sign: f64) -> Vec<(DVec3, DVec3)> {
    let partner = sides.joint(node).partner;
    let offset = |child: NodeId, parent: NodeId| {
        let joint = sides.joint(child);
        scale(&sides.joint(parent).rest)
            * joint.inverse.transform_point3(joint.rest.location.as_dvec3())
    };
    let slides = |child: NodeId| {
        sides.clip.track(child, Channel::Location).is_some_and(|track| {
            let first = track.value_at(0.0);
            track.control_points().any(|point| point.distance(first) > 0.01 * first.length())
        })
    };
    let children = sides.rig.children(node).into_iter().flatten();
    let pairs = children.map(|child| (sides.joint(child).partner, child));
    let bones = pairs.filter(|&(other, own)| {
        sides.joint(other).parent == Some(partner) && sides.joint(own).matters && !slides(own)
    });
    bones.map(|(other, own)| (sign * offset(other, partner), offset(own, node))).collect()
}
