//! Takes to linear keys.
//!
//! FBX interpolates Euler angles and Bézier curves, around pivots. ufbx tells which nodes a take
//! moves and where their keys lie; between keys, samples are added until straight lines and
//! shorter arcs follow the true motion. So a key of several turns keeps them all.

use std::collections::HashMap;

use jointwise::Transform;
use jointwise::clip::Interpolation;
use jointwise::glam::{DVec3, Quat};
use ufbx::{BakedAnim, BakedAnimRoot, BakedNode, Node, Scene};

use super::meshes::Morphing;
use super::nodes::{Plain, differs, id, plain_transforms, scale_source, undone_parent};
use super::sampling::{TOLERANCE, sample, strays};
use super::{refusal, shapes, vector};
use crate::{AnimationRef, GltfBuilder, Keys, NodeRef, Result, limits};

/// The keys of each take, with none added between them.
pub(super) fn find_keys(scene: &Scene) -> Result<Vec<BakedAnimRoot>> {
    check_key_count(scene)?;
    let options =
        || ufbx::BakeOpts { minimum_sample_rate: f64::MIN_POSITIVE, ..Default::default() };
    let find = |stack: &ufbx::Ref<ufbx::AnimStack>| {
        ufbx::bake_anim(scene, &stack.anim, options()).map_err(|cause| refusal(&cause))
    };
    scene.anim_stacks.iter().map(find).collect()
}

/// Nodes and takes may share curves, so a small file can pass the limit.
fn check_key_count(scene: &Scene) -> Result<()> {
    let mut total = 0;
    for stack in &scene.anim_stacks {
        let mut longest = HashMap::new();
        for property in stack.layers.iter().flat_map(|layer| &layer.anim_props) {
            let curves = property.anim_value.curves.iter().flatten();
            let keys = curves.map(|curve| curve.keyframes.len() as u64).max().unwrap_or(0);
            let known = longest.entry(property.element.element_id).or_insert(0);
            *known = keys.max(*known);
        }
        total += longest.values().sum::<u64>();
        limits::check_node_frames(1, total)?;
    }
    Ok(())
}

pub(super) fn add(
    builder: &mut GltfBuilder,
    scene: &Scene,
    keys: &[&BakedAnim],
    nodes: &[Plain],
    morphing: &[Morphing<'_>],
) -> Result<()> {
    let mut samples = 0;
    for (stack, keys) in scene.anim_stacks.iter().zip(keys) {
        let take = Take::new(scene, stack, keys, builder.add_animation(&*stack.element.name));
        for (source, plain) in scene.nodes.iter().zip(nodes) {
            samples += take.add_node(builder, source, plain)?;
            limits::check_node_frames(1, samples as u64)?;
        }
        morphing.iter().try_for_each(|morphing| take.add_weights(builder, morphing))?;
    }
    Ok(())
}

struct Take<'a> {
    anim: &'a ufbx::Anim,
    keys: &'a BakedAnim,
    animation: AnimationRef,
    /// In the file's seconds. The clip's time 0 is the first.
    range: (f64, f64),
    /// The keys of each node.
    moved: Vec<Option<&'a BakedNode>>,
    /// Whether each node's scale, with what it inherits axis by axis, leaves its rest.
    rescaled: Vec<bool>,
}

impl<'a> Take<'a> {
    fn new(
        scene: &Scene,
        stack: &'a ufbx::AnimStack,
        keys: &'a BakedAnim,
        animation: AnimationRef,
    ) -> Self {
        let range = match (stack.time_begin, stack.time_end) {
            (begin, end) if begin < end => (begin, end),
            _ => (keys.key_time_min.min(0.0), keys.key_time_max.max(0.0)),
        };
        let (mut moved, mut rescaled) =
            (vec![None; scene.nodes.len()], vec![false; scene.nodes.len()]);
        keys.nodes.iter().for_each(|keys| moved[keys.typed_id as usize] = Some(keys));
        for node in &scene.nodes {
            let mut scales = moved[id(node)].into_iter().flat_map(|keys| &keys.scale_keys);
            rescaled[id(node)] = scales
                .any(|key| differs(vector(key.value), vector(node.local_transform.scale)))
                || scale_source(node).is_some_and(|source| rescaled[id(source)]);
        }
        Self { anim: &stack.anim, keys, animation, range, moved, rescaled }
    }

    /// `node` and the ancestors whose scales multiply its own, as far as any is animated.
    fn rescaling<'n>(&self, node: Option<&'n Node>) -> impl Iterator<Item = &'n Node> {
        std::iter::successors(node, |node| scale_source(node))
            .take_while(|node| self.rescaled[id(node)])
    }

    fn full_scale(&self, node: &Node, time: f64) -> DVec3 {
        let (mut scale, mut above) = (DVec3::ONE, Some(node));
        for node in self.rescaling(Some(node)) {
            scale *= vector(ufbx::evaluate_transform(self.anim, node, time).scale);
            above = scale_source(node);
        }
        scale * above.map_or(DVec3::ONE, |node| vector(node.inherit_scale))
    }

    /// The times of the node's own keys, and of the scales that it has to follow or undo.
    fn key_times(&self, node: &Node) -> Vec<f64> {
        let mut times = Vec::new();
        if let Some(own) = self.moved[id(node)] {
            times.extend(own.translation_keys.iter().chain(&own.scale_keys).map(|key| key.time));
            times.extend(own.rotation_keys.iter().map(|key| key.time));
        }
        let above = self.rescaling(undone_parent(node)).chain(self.rescaling(scale_source(node)));
        times.extend(
            above
                .filter_map(|node| self.moved[id(node)])
                .flat_map(|keys| &keys.scale_keys)
                .map(|key| key.time),
        );
        times
    }

    /// Gives the number of samples.
    fn add_node(&self, builder: &mut GltfBuilder, source: &Node, plain: &Plain) -> Result<usize> {
        let keys = self.key_times(source);
        if keys.is_empty() {
            return Ok(0);
        }
        let locations = self.moved[id(source)].into_iter().flat_map(|own| &own.translation_keys);
        let reach = locations.map(|key| vector(key.value).length() as f32).fold(0.0, f32::max);
        let evaluate = |time| {
            let local = ufbx::evaluate_transform(self.anim, source, time);
            plain_transforms(source, &local, plain.unscaler.is_some(), |node| {
                self.full_scale(node, time)
            })
        };
        let (times, poses) = sample(self.range, keys.into_iter(), evaluate, |a, b, t, truth| {
            (0..2).any(|part| strays(&a[part], &b[part], t, &truth[part], reach))
        })
        .map_err(|error| error.about(&format!("`{}`", source.element.name)))?;
        for (part, node) in [plain.unscaler, plain.node].into_iter().enumerate() {
            let Some(node) = node else { continue };
            self.add_channels(
                builder,
                node,
                &times,
                &Vec::from_iter(poses.iter().map(|pose| pose[part])),
            )?;
        }
        Ok(times.len())
    }

    /// What does not move gets a key at each end only.
    fn add_channels(
        &self,
        builder: &mut GltfBuilder,
        node: NodeRef,
        times: &[f32],
        poses: &[Transform],
    ) -> Result<()> {
        let mut ends = vec![0.0, times[times.len() - 1]];
        ends.dedup();
        let still = &poses[..ends.len()];
        let (times, ends) = (builder.add_times(times.to_vec())?, builder.add_times(ends)?);
        let kinds: [fn(&[Transform]) -> Keys; 3] = [
            |poses| Keys::Location(poses.iter().map(|pose| pose.location).collect()),
            |poses| Keys::Rotation(unflipped(poses)),
            |poses| Keys::Scale(poses.iter().map(|pose| pose.scale).collect()),
        ];
        kinds.into_iter().try_for_each(|keys| {
            let first = keys(&poses[..1]);
            let moves = poses.chunks(1).any(|pose| keys(pose) != first);
            let (times, keys) = if moves { (times, keys(poses)) } else { (ends, keys(still)) };
            builder.add_channel(self.animation, node, times, Interpolation::Linear, keys)
        })
    }

    fn add_weights(
        &self,
        builder: &mut GltfBuilder,
        (node, channels): &Morphing<'_>,
    ) -> Result<()> {
        let is_ours = |element: &&ufbx::BakedElement| {
            channels.iter().any(|c| c.element.element_id == element.element_id)
        };
        let properties =
            self.keys.elements.iter().filter(is_ours).flat_map(|element| &element.props);
        let mut times =
            properties.flat_map(|property| &property.keys).map(|key| key.time).peekable();
        if times.peek().is_none() {
            return Ok(());
        }
        let evaluate = |time| -> Vec<f32> {
            let amount = |channel| ufbx::evaluate_blend_weight(self.anim, channel, time);
            channels.iter().flat_map(|channel| shapes::weights(channel, amount(channel))).collect()
        };
        let strays = |a: &Vec<f32>, b: &Vec<f32>, t: f32, truth: &Vec<f32>| {
            (0..a.len()).any(|n| (a[n] + (b[n] - a[n]) * t - truth[n]).abs() > 10.0 * TOLERANCE)
        };
        let (times, weights) = sample(self.range, times, evaluate, strays)?;
        let times = builder.add_times(times)?;
        builder.add_channel(
            self.animation,
            *node,
            times,
            Interpolation::Linear,
            Keys::Weights(weights.concat()),
        )
    }
}

/// Each on the side of the one before it, for readers that do not take the shorter arc.
fn unflipped(poses: &[Transform]) -> Vec<Quat> {
    let follow = |last: &mut Quat, pose: &Transform| {
        *last = if last.dot(pose.rotation) < 0.0 { -pose.rotation } else { pose.rotation };
        Some(*last)
    };
    poses.iter().scan(Quat::IDENTITY, follow).collect()
}
