//! Between two exports of one skeleton, each key is converted by itself, and nothing is resampled.

use glam::{Affine3A, Quat, Vec3, Vec4};

use super::Skeleton;
use super::align::{bone_vectors, change_of_space};
use super::geometry::{place, rotation_of};
use super::map::Map;
use super::skeleton::Pose;
use crate::clip::{Channel, Interpolation};
use crate::math::invert_affine;
use crate::{Clip, Error, NodeId, Track, Transform};

/// How far a bone's end may lie from its partner's, as a share of the longest bone.
const LIKENESS: f32 = 0.005;

#[derive(Debug, Clone)]
pub(super) struct KeyConversion {
    /// From the source's model space to the target's.
    pub change: Affine3A,
    /// By joint of the source.
    joints: Vec<Option<JointConversion>>,
    /// By joint of the source: whether it has no partner, but carries one that has.
    is_skipped: Vec<bool>,
}

#[derive(Debug, Clone)]
struct JointConversion {
    node: NodeId,
    /// From the space of the source's basis to that of the target's.
    frames: Affine3A,
    before: Quat,
    after: Quat,
    rest: Transform,
}

impl KeyConversion {
    /// `None` unless a quarter turn and a scale lay a reference pose of one on one of the other.
    pub(super) fn new(
        source: &Skeleton,
        target: &Skeleton,
        map: &Map,
        bones: &[[usize; 2]],
    ) -> Option<Self> {
        let mut followers = vec![None; source.joints.len()];
        if !map.pairs().all(|(joint, partner)| followers[partner].replace(joint).is_none()) {
            return None;
        }
        let from_above = source.nearest_above(|joint| followers[joint].is_some());
        let to_above = target.nearest_above(|joint| map.partners[joint].is_some());
        let hangs_alike = |(joint, partner): (usize, usize)| {
            from_above[partner].and_then(|it| followers[it]) == to_above[joint]
        };
        if !map.pairs().all(hangs_alike) {
            return None;
        }
        let poses = |it| {
            std::iter::once::<&Skeleton>(it).flat_map(|it| [&it.rest].into_iter().chain(&it.bind))
        };
        let mut pairs = poses(target).flat_map(|to| poses(source).map(move |from| [from, to]));
        let ([from, to], change) =
            pairs.find_map(|poses| Some((poses, fit(map, poses, bones)?)))?;

        let mut joints = vec![None; source.joints.len()];
        for (joint, partner) in map.pairs() {
            let frame = |skeleton: &Skeleton, pose: &Pose, index: usize| {
                let joint = &skeleton.joints[index];
                joint.parent.map_or(Affine3A::IDENTITY, |it| pose[it]) * joint.parent_inverse
            };
            let into_frame = invert_affine(frame(target, to, joint)).ok()?;
            let mut frames = into_frame * change * frame(source, from, partner);
            let axes = invert_affine(change * from[partner]).ok()? * to[joint];
            if frames.matrix3.determinant() <= 0.0 || axes.matrix3.determinant() <= 0.0 {
                return None;
            }
            // Bones keep the target's lengths, but the top joint says where on the ground it is.
            if to_above[joint].is_some() {
                let moved = into_frame * change;
                frames.translation += (into_frame.transform_point3(place(to, joint))
                    - moved.transform_point3(place(from, partner)))
                .to_vec3a();
            }
            let (own, before, after) =
                (&target.joints[joint], rotation_of(&frames), rotation_of(&axes));
            joints[partner] =
                Some(JointConversion { node: own.node, frames, before, after, rest: own.basis });
        }
        let mut is_skipped = vec![false; joints.len()];
        for joint in source.all().rev() {
            let parent = source.joints[joint].parent.filter(|&it| joints[it].is_none());
            if let Some(parent) = parent {
                is_skipped[parent] |= is_skipped[joint] || joints[joint].is_some();
            }
        }
        Some(Self { change, joints, is_skipped })
    }

    /// `None` if `clip` moves the target through a joint that the target lacks.
    pub(super) fn convert(
        &self,
        source: &Skeleton,
        clip: &Clip,
    ) -> Result<Option<Vec<Track>>, Error> {
        let mut tracks = Vec::new();
        for (index, joint) in source.joints.iter().enumerate() {
            let channels = [Channel::Location, Channel::Rotation, Channel::Scale];
            let own = channels.map(|channel| clip.track(joint.node, channel));
            if self.is_skipped[index] && own.iter().flatten().any(|it| leaves(it, joint.basis)) {
                return Ok(None);
            }
            let Some(to) = &self.joints[index] else { continue };
            for track in own.into_iter().flatten() {
                tracks.push(to.convert(track, joint.basis)?);
            }
            // A file that rests in a pose has no keys for what holds that pose.
            let held = to.before * joint.basis.rotation * to.after;
            if own[1].is_none() && held.angle_between(to.rest.rotation) > 0.01 {
                tracks.push(Track::rotation(to.node, Interpolation::Linear, &[0.0], &[held])?);
            }
        }
        Ok(Some(tracks))
    }
}

fn fit(map: &Map, poses: [&Pose; 2], bones: &[[usize; 2]]) -> Option<Affine3A> {
    let change = change_of_space(map, poses, bones)?;
    let vectors = || bones.iter().map(|&bone| bone_vectors(map, poses, bone));
    let longest = vectors().map(|[_, to]| to.length()).fold(0.0, f32::max);
    let fits =
        |[from, to]: [Vec3; 2]| change.transform_vector3(from).distance(to) <= LIKENESS * longest;
    vectors().all(fits).then_some(change)
}

/// Whether `track` ever takes its channel away from `rest`.
pub(super) fn leaves(track: &Track, rest: Transform) -> bool {
    let is_at = |point: Vec4, rest: Vec4| point.distance(rest) <= 1e-5 * rest.length();
    !track.control_points().map(|point| point.as_vec4()).all(|point| match track.channel() {
        Channel::Location => is_at(point, rest.location.extend(0.0)),
        Channel::Rotation => {
            is_at(point, rest.rotation.into()) || is_at(-point, rest.rotation.into())
        }
        Channel::Scale => is_at(point, rest.scale.extend(0.0)),
    })
}

impl JointConversion {
    fn convert(&self, track: &Track, rest: Transform) -> Result<Track, Error> {
        let (interpolation, times, values) =
            (track.interpolation(), track.times(), track.values().iter());
        match track.channel() {
            Channel::Location => {
                let values = values.enumerate().map(|(index, value)| {
                    match interpolation == Interpolation::Cubic && index % 3 != 1 {
                        true => self.frames.transform_vector3(value.truncate()),
                        false => self.frames.transform_point3(value.truncate()),
                    }
                });
                Track::location(self.node, interpolation, times, &Vec::from_iter(values))
            }
            Channel::Rotation => {
                let values = values.map(|&value| self.before * Quat::from_vec4(value) * self.after);
                Track::rotation(self.node, interpolation, times, &Vec::from_iter(values))
            }
            Channel::Scale => {
                convert_scale(track, self.node, self.after, [rest.scale, self.rest.scale])
            }
        }
    }
}

/// For `node`, whose axes are the source's turned by `axes`. The two rest at the scales `rests`.
pub(super) fn convert_scale(
    track: &Track,
    node: NodeId,
    axes: Quat,
    [from, to]: [Vec3; 2],
) -> Result<Track, Error> {
    let from = Vec3::select(from.cmpeq(Vec3::ZERO), Vec3::ONE, from);
    let along = |value: &Vec4, axis: Vec3| (axes * axis).powf(2.0).dot(value.truncate() / from);
    let values =
        track.values().iter().map(|it| Vec3::from(Vec3::AXES.map(|axis| along(it, axis))) * to);
    Track::scale(node, track.interpolation(), track.times(), &Vec::from_iter(values))
}
