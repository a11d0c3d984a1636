//! Takes to linear keys.
//!
//! FBX interpolates Euler angles and Bézier curves, around pivots. Between their keys, samples are
//! added until straight lines and shorter arcs follow the true motion. So a key of several turns
//! keeps them all.

use std::cell::LazyCell;
use std::collections::HashMap;

use jointwise::Transform;
use jointwise::clip::Interpolation;
use jointwise::glam::{DVec3, Quat};
use ufbx::{Node, Scene};

use super::curves::{Curve, Take, curves};
use super::nodes::{
    Plain, SCALING, differs, id, keyed_scales, plain_transforms, scale_source, undone_parent,
};
use super::properties::Property;
use super::sampling::{sample, strays};
use super::vector;
use crate::{AnimationRef, Error, ErrorKind, GltfBuilder, Keys, NodeRef, Result, limits};

/// The properties that a node's transform is made of.
pub(super) const TRANSFORM: [&str; 10] = [
    "Lcl Translation",
    "Lcl Rotation",
    SCALING,
    "PreRotation",
    "PostRotation",
    "RotationOffset",
    "RotationPivot",
    "RotationOrder",
    "ScalingOffset",
    "ScalingPivot",
];

/// The most keys that a file's curves may gain by repeating.
const REPEATED_KEYS: u64 = 2_000_000;

/// About what a sample takes, from here to the opened model.
const SAMPLE_BYTES: u64 = 160;

/// Nodes and takes may share curves, and curves repeat, so a small file can pass the limits.
pub(super) fn find(scene: &Scene) -> Result<Vec<Take<'_>>> {
    let (mut takes, mut total, mut repeated) = (Vec::new(), 0, 0u64);
    for stack in &scene.anim_stacks {
        let (take, mut longest) = (Take::new(stack), HashMap::new());
        for property in take.properties() {
            let known = longest.entry(property.element.element_id).or_insert(1);
            for curve in curves(property) {
                *known = (curve.keyframes.len() as u64).max(*known);
                repeated = repeated.saturating_add(take.repeated_keys(curve));
            }
        }
        total += longest.values().sum::<u64>();
        limits::check_node_frames(1, total)?;
        if repeated > REPEATED_KEYS {
            let message =
                format!("curves that repeat gain more keys than the limit of {REPEATED_KEYS}");
            return Err(Error::new(ErrorKind::Limit, message)
                .with_help("shorten the take, or bake its curves"));
        }
        takes.push(take);
    }
    limits::check_room("reading the takes", SAMPLE_BYTES * (total + repeated))?;
    Ok(takes)
}

pub(super) fn add(
    builder: &mut GltfBuilder,
    scene: &Scene,
    takes: &[Take<'_>],
    nodes: &[Plain],
    properties: &[Property<'_>],
) -> Result<()> {
    let (mut samples, mut checked) = (0, 0);
    let mut count = |more: usize| {
        samples += more as u64;
        if samples > checked + (1 << 18) {
            checked = samples;
            limits::check_room("reading the takes", SAMPLE_BYTES * samples)?;
        }
        limits::check_node_frames(1, samples)
    };
    for take in takes.iter().filter(|take| take.properties().next().is_some()) {
        let motion = Motion::new(scene, take, builder.add_animation(&*take.stack.element.name));
        for (source, plain) in scene.nodes.iter().zip(nodes) {
            count(motion.add_node(builder, source, plain)?)?;
        }
        for property in properties {
            count(property.add_channel(builder, take, motion.animation)?)?;
        }
    }
    Ok(())
}

/// What a take does to the nodes.
struct Motion<'a> {
    take: &'a Take<'a>,
    animation: AnimationRef,
    /// Whether each node's scale, with what it inherits axis by axis, leaves its rest.
    rescaled: Vec<bool>,
}

impl<'a> Motion<'a> {
    fn new(scene: &Scene, take: &'a Take<'a>, animation: AnimationRef) -> Self {
        let mut rescaled = vec![false; scene.nodes.len()];
        for node in &scene.nodes {
            rescaled[id(node)] = keyed_scales(take, node)
                .any(|scale| differs(scale, vector(node.local_transform.scale)))
                || scale_source(node).is_some_and(|source| rescaled[id(source)]);
        }
        Self { take, animation, rescaled }
    }

    /// `node` and the ancestors whose scales multiply its own, as far as any is animated.
    fn rescaling<'n>(&self, node: Option<&'n Node>) -> impl Iterator<Item = &'n Node> {
        std::iter::successors(node, |node| scale_source(node))
            .take_while(|node| self.rescaled[id(node)])
    }

    fn full_scale(&self, node: &Node, time: f64) -> DVec3 {
        let (mut scale, mut above) = (DVec3::ONE, Some(node));
        for node in self.rescaling(Some(node)) {
            scale *= vector(ufbx::evaluate_transform(&self.take.stack.anim, node, time).scale);
            above = scale_source(node);
        }
        scale * above.map_or(DVec3::ONE, |node| vector(node.inherit_scale))
    }

    /// The node's own curves, and those of the scales that it has to follow or undo.
    fn curves(&self, node: &Node) -> Option<Vec<Curve<'a>>> {
        let above = self.rescaling(undone_parent(node)).chain(self.rescaling(scale_source(node)));
        let scales = above.filter_map(|node| self.take.curves(&node.element, &[SCALING]));
        self.take
            .curves(&node.element, &TRANSFORM)
            .into_iter()
            .chain(scales)
            .reduce(|a, b| [a, b].concat())
    }

    /// Gives the number of samples.
    fn add_node(&self, builder: &mut GltfBuilder, source: &Node, plain: &Plain) -> Result<usize> {
        let Some(curves) = self.curves(source) else { return Ok(0) };
        let grid = self.take.grid(&curves);
        let evaluate = |time| {
            let local = ufbx::evaluate_transform(&self.take.stack.anim, source, time);
            plain_transforms(source, &local, plain.unscaler.is_some(), |node| {
                self.full_scale(node, time)
            })
        };
        let reach = LazyCell::new(|| {
            let locations =
                grid.iter().flat_map(|&(time, _)| evaluate(time)).map(|it| it.location.length());
            locations.fold(0.0, f32::max)
        });
        let (times, poses) = sample(&grid, evaluate, |a, b, t, truth| {
            (0..2).any(|part| strays(&a[part], &b[part], t, &truth[part], *reach))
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
}

/// Each on the side of the one before it, for readers that do not take the shorter arc.
fn unflipped(poses: &[Transform]) -> Vec<Quat> {
    let follow = |last: &mut Quat, pose: &Transform| {
        *last = if last.dot(pose.rotation) < 0.0 { -pose.rotation } else { pose.rotation };
        Some(*last)
    };
    poses.iter().scan(Quat::IDENTITY, follow).collect()
}
