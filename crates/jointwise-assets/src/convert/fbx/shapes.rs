//! Blend shapes as morph targets.
//!
//! A blend channel passes through its in-between shapes on the way to its last. Each becomes a
//! target, whose weight rises from the shape before it and falls towards the one after it.

use jointwise::glam::{DVec3, Vec3};
use ufbx::BlendChannel;

use super::properties::{Property, Target};
use super::vector;
use crate::{MorphTarget, NodeRef};

/// The channels of `mesh` that have a shape.
pub(super) fn channels(mesh: &ufbx::Mesh) -> Vec<&BlendChannel> {
    let channels = mesh.blend_deformers.iter().flat_map(|deformer| deformer.channels.iter());
    channels.map(|channel| &**channel).filter(|channel| !channel.keyframes.is_empty()).collect()
}

/// The morph weights of `node`, whose mesh has these `channels`.
pub(super) fn property(node: NodeRef, channels: Vec<&BlendChannel>) -> Property<'_> {
    Property {
        target: Target::Weights(node),
        inputs: channels.iter().map(|channel| (&channel.element, &["DeformPercent"][..])).collect(),
        value: Box::new(move |anim, time| {
            let of_channel = |channel: &&BlendChannel| {
                weights(channel, ufbx::evaluate_blend_weight(anim, channel, time))
            };
            channels.iter().flat_map(of_channel).collect()
        }),
    }
}

/// The weight of each shape where `channel` stands at `amount`. Past the ends the line goes on.
fn weights(channel: &BlendChannel, amount: f64) -> Vec<f32> {
    let shapes = channel.keyframes.iter().enumerate();
    let stops = shapes.map(|(shape, key)| (key.target_weight, Some(shape)));
    let mut stops: Vec<_> = stops.chain([(0.0, None)]).collect();
    stops.sort_by(|a, b| a.0.total_cmp(&b.0));
    let next = stops.partition_point(|stop| stop.0 < amount).clamp(1, stops.len() - 1);
    let (from, to) = (stops[next - 1], stops[next]);
    let share = (amount - from.0) / (to.0 - from.0);
    let mut weights = vec![0.0; channel.keyframes.len()];
    for (shape, weight) in [(from.1, 1.0 - share), (to.1, share)] {
        if let Some(shape) = shape.filter(|_| share.is_finite()) {
            weights[shape] = weight as f32;
        }
    }
    weights
}

/// One for each shape of `channel`, over these FBX `vertices`. The last has the channel's name.
pub(super) fn targets(channel: &BlendChannel, vertices: &[usize]) -> Vec<MorphTarget> {
    let target = |(place, weight): (usize, f32)| {
        let shape = &channel.keyframes[place].shape;
        let spread = |offsets: &[ufbx::Vec3]| -> Vec<Vec3> {
            let offset = |&vertex: &usize| {
                let index = ufbx::get_blend_shape_offset_index(shape, vertex) as usize;
                let share = shape.offset_weights.get(index).unwrap_or(&1.0);
                offsets.get(index).map_or(Vec3::ZERO, |&offset| (vector(offset) * share).as_vec3())
            };
            vertices.iter().map(offset).collect()
        };
        let is_last = place + 1 == channel.keyframes.len();
        let name = if is_last { &channel.element.name } else { &shape.element.name };
        // Most exporters write zeros for the normals.
        let turns = shape.normal_offsets.iter().any(|&offset| vector(offset) != DVec3::ZERO)
            && shape.normal_offsets.iter().all(|&offset| vector(offset).as_vec3().is_finite());
        let normals = if turns { spread(&shape.normal_offsets) } else { Vec::new() };
        MorphTarget {
            name: name.to_string(),
            weight,
            positions: spread(&shape.position_offsets),
            normals,
        }
    };
    weights(channel, channel.weight).into_iter().enumerate().map(target).collect()
}
