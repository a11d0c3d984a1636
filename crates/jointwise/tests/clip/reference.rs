//! Random clips, and their values by the formulas of the glTF specification.

use jointwise::clip::{Channel, Interpolation};
use jointwise::glam::{DAffine3, DQuat, DVec4, Quat, Vec3};
use jointwise::{Clip, NodeId, Rig, Track, Transform};
use jointwise_testkit::Random;

pub use crate::levels::on_every_level;

/// `count` bones of length `bone`, end to end.
pub fn chain(count: usize, bone: f32) -> (Rig, Vec<NodeId>) {
    let (mut rig, mut nodes) = (Rig::new(), Vec::new());
    for index in 0..count {
        let rest = Transform::from_location(Vec3::Y * bone);
        nodes.push(rig.add(&format!("bone{index}"), nodes.last().copied(), rest).unwrap());
    }
    (rig, nodes)
}

/// Few keys at uneven times, with turns of any size and sign, and some channels left out.
pub fn random_clip(
    random: &mut Random,
    nodes: &[NodeId],
    bone: f32,
    kinds: &[Interpolation],
) -> Clip {
    let mut tracks = Vec::new();
    for (&node, channel) in nodes.iter().flat_map(|node| (0..3).map(move |channel| (node, channel)))
    {
        let (kind, mut time) = (kinds[random.below(kinds.len())], 0.0);
        let keys = 1 + random.below(5);
        let times: Vec<f32> = (0..keys)
            .map(|_| {
                time += random.range(0.01, 0.6);
                time
            })
            .collect();
        let per_key = if kind == Interpolation::Cubic { 3 } else { 1 };
        let is_tangent = (0..keys * per_key).map(|index| index % per_key != per_key / 2);
        let mut around = |middle: Vec3, size: f32| -> Vec<Vec3> {
            let value =
                |tangent| random.vector(-size, size) + if tangent { Vec3::ZERO } else { middle };
            is_tangent.clone().map(value).collect()
        };
        let track = match channel {
            0 => Track::location(node, kind, &times, &around(Vec3::Y * bone, 0.3 * bone)),
            1 => Track::scale(node, kind, &times, &around(Vec3::ONE, 0.1)),
            _ => Track::rotation(
                node,
                kind,
                &times,
                &is_tangent.map(|_| random.rotation()).collect::<Vec<_>>(),
            ),
        };
        tracks.extend(track.ok().filter(|_| random.chance(0.8)));
    }
    Clip::new("random", tracks).unwrap()
}

pub fn value(track: &Track, time: f64) -> DVec4 {
    let times: Vec<f64> = track.times().iter().map(|&it| it.into()).collect();
    let values: Vec<DVec4> = track.values().iter().map(|it| it.as_dvec4()).collect();
    let cubic = track.interpolation() == Interpolation::Cubic;
    let key = |index: usize| values[if cubic { 3 * index + 1 } else { index }];
    let Some(k) = times.iter().rposition(|&key| key <= time) else { return key(0) };
    if k + 1 == times.len() || track.interpolation() == Interpolation::Step {
        return key(k);
    }
    let span = times[k + 1] - times[k];
    let t = (time - times[k]) / span;
    if cubic {
        let (t2, t3) = (t * t, t * t * t);
        return key(k) * (2.0 * t3 - 3.0 * t2 + 1.0)
            + values[3 * k + 2] * (span * (t3 - 2.0 * t2 + t))
            + key(k + 1) * (3.0 * t2 - 2.0 * t3)
            + values[3 * k + 3] * (span * (t3 - t2));
    }
    if track.channel() != Channel::Rotation {
        return key(k) * (1.0 - t) + key(k + 1) * t;
    }
    let (from, to) =
        (DQuat::from_vec4(key(k)).normalize(), DQuat::from_vec4(key(k + 1)).normalize());
    let turn = from.conjugate() * if from.dot(to) < 0.0 { -to } else { to };
    (from * DQuat::from_scaled_axis(turn.to_scaled_axis() * t)).into()
}

/// The world matrix of each node of a chain.
pub fn chain_worlds(rig: &Rig, clip: &Clip, time: f32) -> Vec<DAffine3> {
    let mut world = DAffine3::IDENTITY;
    let next = |node| {
        let rest = rig.rest(node).unwrap();
        let (mut location, mut rotation, mut scale) =
            (rest.location.as_dvec3(), rest.rotation.as_dquat(), rest.scale.as_dvec3());
        for track in clip.tracks().iter().filter(|track| track.node() == node) {
            let value = value(track, time.into());
            match track.channel() {
                Channel::Location => location = value.truncate(),
                Channel::Rotation => rotation = DQuat::from_vec4(value.normalize()),
                Channel::Scale => scale = value.truncate(),
            }
        }
        world *= DAffine3::from_scale_rotation_translation(scale, rotation, location);
        world
    };
    rig.nodes().map(next).collect()
}

/// One second from the identity to `end`.
pub fn ramp(nodes: &[NodeId], end: Transform) -> Clip {
    let (kind, times) = (Interpolation::Linear, [0.0, 1.0]);
    let tracks = nodes.iter().flat_map(|&node| {
        [
            Track::location(node, kind, &times, &[Vec3::ZERO, end.location]),
            Track::rotation(node, kind, &times, &[Quat::IDENTITY, end.rotation]),
            Track::scale(node, kind, &times, &[Vec3::ONE, end.scale]),
        ]
    });
    Clip::new("ramp", tracks.map(Result::unwrap).collect()).unwrap()
}
