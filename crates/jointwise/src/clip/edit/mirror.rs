//! Mirroring. Each joint takes its partner's keys, as `frame · basis · axes⁻¹`: two reflections that
//! take the partner's parent space and own space to the joint's. So every key and tangent stays one.

use glam::{DAffine3, DMat3, DQuat, DVec3, DVec4, Vec3};

use super::mirror_axes;
use crate::clip::{Channel, Clip, Interpolation, Track};
use crate::{Error, NodeId, Rig, Transform, math};

/// A rest pose is symmetric if partners mirror each other within this share of its size.
const SYMMETRIC: f64 = 0.005;
/// The cosine within which the plane of any other rest pose is taken to be square to an axis.
const SQUARE: f64 = 0.94;

/// `clip` with left and right swapped. `pairs` are the joints that trade places, and the plane of
/// symmetry goes through `point` and is square to `normal`, in the rig's space.
///
/// Joints may have any axes, and the rest pose need not be symmetric. A joint without a partner is
/// mirrored in itself, unless it hangs on one that has a partner, as a sword does: it then keeps its
/// keys. So do morph weights, curves and events.
///
/// # Errors
/// If a node is not in `rig` or is in two pairs, or `normal` has no direction.
#[doc(alias("flip"))]
pub fn mirror(
    rig: &Rig,
    clip: &Clip,
    pairs: &[(NodeId, NodeId)],
    normal: Vec3,
    point: Vec3,
) -> Result<Clip, Error> {
    rig.check_nodes(&Vec::from_iter(clip.tracks().iter().map(Track::node)))?;
    let sides = Sides::new(rig, clip, pairs)?;
    let mut normal = (normal.as_dvec3().try_normalize())
        .ok_or(Error::invalid("the mirror's normal", "has no direction"))?;
    let is_symmetric = sides.is_symmetric(pairs, reflection(normal, point.as_dvec3()));
    if !is_symmetric {
        // Hips that rest in mid-stride are turned a little, and a mirrored walk would veer.
        normal = DVec3::AXES.into_iter().find(|it| it.dot(normal).abs() > SQUARE).unwrap_or(normal);
    }
    let plane = reflection(normal, point.as_dvec3());

    // By slot: from the partner's own space to the node's, or `None` if the node keeps its keys.
    let mut spaces: Vec<Option<DAffine3>> = vec![None; sides.joints.len()];
    let mut tracks = Vec::new();
    for node in rig.nodes() {
        let (own, other) = (sides.joint(node), sides.joint(sides.joint(node).partner));
        let above = match own.parent {
            None if other.parent.is_none() => Some(plane),
            Some(parent) if other.parent == Some(sides.joint(parent).partner) => {
                spaces[parent.index()]
            }
            _ => None,
        };
        let frame = match above {
            Some(above) => undo(own.inverse).map(|undo| undo * above * other.inverse),
            None if own.partner != node => undo(own.frame).map(|undo| undo * plane * other.frame),
            None => None,
        };
        let Some(frame) = frame else {
            tracks.extend(CHANNELS.iter().filter_map(|&it| clip.track(node, it)).cloned());
            continue;
        };
        let sign = frame.matrix3.determinant().signum();
        let turn = DAffine3::from_mat3(frame.matrix3 * sign).as_affine3a();
        let turn = math::decompose(turn).transform.rotation.as_dquat().normalize();
        let axes = match is_symmetric || !own.matters {
            true => rotation(&own.rest).conjugate() * turn * rotation(&other.rest),
            false => mirror_axes::estimate(&sides, node, turn, sign),
        };
        let swap = Swap { node, own, other, frame, sign, turn, axes };
        swap.add_tracks(clip, &mut tracks)?;
        spaces[node.index()] = Some(swap.space(clip));
    }
    clip.clone().with_tracks(tracks)
}

const CHANNELS: [Channel; 3] = [Channel::Location, Channel::Rotation, Channel::Scale];

fn reflection(normal: DVec3, point: DVec3) -> DAffine3 {
    let [x, y, z] = DVec3::AXES.map(|axis| axis.reflect(normal));
    DAffine3::from_cols(x, y, z, 2.0 * normal * normal.dot(point))
}

fn undo(matrix: DAffine3) -> Option<DAffine3> {
    math::invert_affine(matrix.as_affine3a()).ok().map(|inverse| inverse.as_daffine3())
}

pub(super) fn rotation(basis: &Transform) -> DQuat {
    basis.rotation.as_dquat().normalize()
}

/// That of the rest pose, with 1 for an axis that is hidden there.
pub(super) fn scale(rest: &Transform) -> DVec3 {
    DVec3::select(rest.scale.cmpeq(Vec3::ZERO), DVec3::ONE, rest.scale.as_dvec3())
}

/// A rig's nodes at rest, each with its partner.
pub(super) struct Sides<'a> {
    pub rig: &'a Rig,
    pub clip: &'a Clip,
    /// By slot.
    joints: Vec<Option<Joint>>,
}

#[derive(Clone)]
pub(super) struct Joint {
    /// Itself, if it has none.
    pub partner: NodeId,
    pub parent: Option<NodeId>,
    pub rest: Transform,
    pub inverse: DAffine3,
    /// What its basis is in.
    frame: DAffine3,
    /// Whether the clip has tracks for a node above it.
    is_carried: bool,
    /// Whether a node under it has a partner.
    holds_sides: bool,
    /// Whether it has a partner or tracks, or lies between such joints.
    pub matters: bool,
}

impl<'a> Sides<'a> {
    fn new(rig: &'a Rig, clip: &'a Clip, pairs: &[(NodeId, NodeId)]) -> Result<Self, Error> {
        let has_tracks = |node| CHANNELS.iter().any(|&it| clip.track(node, it).is_some());
        let slots = rig.nodes().map(|node| node.index() + 1).max().unwrap_or(0);
        let mut sides = Self { rig, clip, joints: vec![None; slots] };
        for node in rig.nodes() {
            let (parent, inverse) = (rig.parent(node)?, rig.parent_inverse(node)?.as_daffine3());
            let above = parent.map(|parent| sides.joint(parent));
            sides.joints[node.index()] = Some(Joint {
                partner: node,
                parent,
                rest: rig.rest(node)?,
                inverse,
                frame: above.map_or(inverse, |above| above.world() * inverse),
                is_carried: parent.is_some_and(has_tracks) || above.is_some_and(|it| it.is_carried),
                holds_sides: false,
                matters: has_tracks(node),
            });
        }
        for (node, partner) in
            pairs.iter().flat_map(|&(left, right)| [(left, right), (right, left)])
        {
            let name = rig.name(node)?;
            let Some(joint) = sides.joints[node.index()].as_mut().filter(|it| it.partner == node)
            else {
                return Err(Error::invalid(
                    format!("`{}`", name.escape_debug()),
                    "is in two pairs",
                ));
            };
            joint.partner = partner;
            joint.matters = true;
        }
        for node in Vec::from_iter(rig.nodes()).into_iter().rev() {
            let &Joint { parent, partner, holds_sides, matters, .. } = sides.joint(node);
            if let Some(parent) = parent.and_then(|parent| sides.joints[parent.index()].as_mut()) {
                parent.holds_sides |= holds_sides || partner != node;
                parent.matters |= matters && parent.is_carried;
            }
        }
        Ok(sides)
    }

    pub(super) fn joint(&self, node: NodeId) -> &Joint {
        self.joints[node.index()].as_ref().expect("every node of the rig has a joint")
    }

    fn is_symmetric(&self, pairs: &[(NodeId, NodeId)], plane: DAffine3) -> bool {
        let place = |node: NodeId| self.joint(node).world().translation;
        let (mut size, mut worst) = (0.0_f64, 0.0_f64);
        for &(left, right) in pairs {
            size = size.max(place(left).distance(place(pairs[0].1)));
            worst = worst.max(plane.transform_point3(place(left)).distance(place(right)));
        }
        worst <= SYMMETRIC * size
    }
}

impl Joint {
    fn world(&self) -> DAffine3 {
        self.frame * self.rest.to_affine().as_daffine3()
    }
}

/// How one node takes the keys of its partner.
struct Swap<'a> {
    node: NodeId,
    own: &'a Joint,
    other: &'a Joint,
    /// From the space that the partner's basis is in to the node's.
    frame: DAffine3,
    /// That is about `sign * turn`, and the partner's axes become the node's by `sign * axes`.
    sign: f64,
    turn: DQuat,
    axes: DQuat,
}

impl Swap<'_> {
    /// From the partner's own space to the node's, scales included.
    fn space(&self, clip: &Clip) -> DAffine3 {
        let (own, other) = (scale(&self.own.rest), scale(&self.other.rest));
        let axes = DMat3::from_diagonal(own.recip()) * DMat3::from_quat(self.axes) * self.sign;
        let mut space = DAffine3::from_mat3(axes * DMat3::from_diagonal(other));
        // What only places the figure stays where it is, so those under it must cross the plane.
        if !self.own.is_carried && clip.track(self.node, Channel::Location).is_none() {
            let across = self.frame.transform_point3(self.other.rest.location.as_dvec3())
                - self.own.rest.location.as_dvec3();
            space.translation = rotation(&self.own.rest).conjugate() * across / own;
        }
        space
    }

    fn add_tracks(&self, clip: &Clip, tracks: &mut Vec<Track>) -> Result<(), Error> {
        let Self { node, own, other, frame, turn, axes, .. } = *self;
        // Bones keep their own offsets, but what carries the figure goes to its mirror image.
        let carries = own.partner == node && (own.holds_sides || !own.is_carried);
        let kept = own.rest.location.as_dvec3() - frame.matrix3 * other.rest.location.as_dvec3();
        let shift = if carries { frame.translation } else { kept };
        let shares =
            DMat3::from_cols_array(&DMat3::from_quat(axes).to_cols_array().map(|it| it * it));
        let swapped = |channel, value: DVec4, is_tangent: bool| match channel {
            Channel::Location if is_tangent => (frame.matrix3 * value.truncate()).extend(0.0),
            Channel::Location => (frame.matrix3 * value.truncate() + shift).extend(0.0),
            Channel::Rotation => (turn * DQuat::from_vec4(value) * axes.conjugate()).into(),
            Channel::Scale => {
                (shares * (value.truncate() / scale(&other.rest)) * scale(&own.rest)).extend(0.0)
            }
        };
        for track in CHANNELS.iter().filter_map(|&channel| clip.track(own.partner, channel)) {
            let (channel, how) = (track.channel(), track.interpolation());
            let values = track.values().iter().enumerate().map(|(index, value)| {
                let is_tangent = how == Interpolation::Cubic && index % 3 != 1;
                swapped(channel, value.as_dvec4(), is_tangent).as_vec4()
            });
            tracks.push(Track::new(node, channel, how, track.times(), values.collect())?);
        }
        // Where the partner rests, its image need not be how this joint rests.
        let image =
            DQuat::from_vec4(swapped(Channel::Rotation, rotation(&other.rest).into(), false));
        let differs = (image.conjugate() * rotation(&own.rest)).xyz().length() > 1e-5;
        if differs && clip.track(own.partner, Channel::Rotation).is_none() {
            tracks.push(Track::rotation(node, Interpolation::Linear, &[0.0], &[image.as_quat()])?);
        }
        Ok(())
    }
}
