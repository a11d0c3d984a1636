//! Takes to linear keys.
//!
//! FBX interpolates Euler angles and Bézier curves, around pivots. ufbx tells which nodes a take
//! moves and where their keys lie; between keys, samples are added until straight lines and
//! shorter arcs follow the true motion. So a key of several turns keeps them all.

use jointwise::Transform;
use jointwise::clip::Interpolation;
use jointwise::glam::{Quat, Vec3};

use super::meshes::Morphing;
use super::{refusal, transform};
use crate::{AnimationRef, GltfBuilder, Keys, NodeRef, Result, limits};

/// Keys closer than this, in seconds, were sampled by the exporter. The shorter arc joins them,
/// since their Euler angles may jump by a turn where nothing moves.
const SAMPLED: f64 = 1.0 / 19.5;

/// No interval is split below this, in seconds.
const FINEST: f64 = 1.0 / 2000.0;

/// How far the keys may stray: in radians, or relative to the track's size.
const TOLERANCE: f32 = 1e-4;

/// Where in an interval the error is measured. No number of whole turns hides from all three.
const PROBES: [f64; 3] = [0.5, 0.211_324_865, 0.809_016_994];

/// Samples of one node in one take may not pass this, whatever its curves claim.
const MOST_SAMPLES: usize = 1 << 20;

pub(super) fn add(
    builder: &mut GltfBuilder,
    scene: &ufbx::Scene,
    nodes: &[Option<NodeRef>],
    morphing: &[Morphing<'_>],
) -> Result<()> {
    let mut samples = 0;
    for stack in &scene.anim_stacks {
        let options =
            ufbx::BakeOpts { minimum_sample_rate: f64::MIN_POSITIVE, ..Default::default() };
        let baked =
            ufbx::bake_anim(scene, &stack.anim, options).map_err(|cause| refusal(&cause))?;
        let range = match (stack.time_begin, stack.time_end) {
            (begin, end) if begin < end => (begin, end),
            _ => (baked.key_time_min.min(0.0), baked.key_time_max.max(0.0)),
        };
        let take = Take {
            anim: &stack.anim,
            animation: builder.add_animation(&*stack.element.name),
            range,
        };
        for moved in &baked.nodes {
            let index = moved.typed_id as usize;
            if let Some(node) = nodes[index] {
                samples += take.add_node(builder, node, &scene.nodes[index], moved)?;
                limits::check_node_frames(1, samples as u64)?;
            }
        }
        morphing.iter().try_for_each(|morphing| take.add_weights(builder, morphing, &baked))?;
    }
    Ok(())
}

struct Take<'a> {
    anim: &'a ufbx::Anim,
    animation: AnimationRef,
    /// In the file's seconds. The clip's time 0 is the first.
    range: (f64, f64),
}

impl Take<'_> {
    /// Gives the number of samples.
    fn add_node(
        &self,
        builder: &mut GltfBuilder,
        node: NodeRef,
        source: &ufbx::Node,
        moved: &ufbx::BakedNode,
    ) -> Result<usize> {
        let vectors = moved.translation_keys.iter().chain(&moved.scale_keys).map(|key| key.time);
        let times = vectors.chain(moved.rotation_keys.iter().map(|key| key.time));
        let size = |keys: &[ufbx::BakedVec3]| {
            keys.iter().map(|key| super::vector(key.value).length() as f32).fold(0.0, f32::max)
        };
        let sizes = (size(&moved.translation_keys), size(&moved.scale_keys));
        let evaluate = |time| transform(&ufbx::evaluate_transform(self.anim, source, time));
        let (times, poses) =
            self.sample(times, evaluate, |a, b, t, truth| strays(a, b, t, truth, sizes));
        let ends = if times.len() > 1 { vec![0.0, times[times.len() - 1]] } else { vec![0.0] };
        let (count, times, ends) =
            (times.len(), builder.add_times(times)?, builder.add_times(ends)?);
        let mut add = |moves: bool, keys: &dyn Fn(&[Transform]) -> Keys| {
            let (times, poses) =
                if moves { (times, &poses[..]) } else { (ends, &poses[..count.min(2)]) };
            builder.add_channel(self.animation, node, times, Interpolation::Linear, keys(poses))
        };
        let varies = |differ: fn(&Transform, &Transform) -> bool| {
            poses.iter().any(|pose| differ(pose, &poses[0]))
        };
        add(varies(|a, b| a.location != b.location), &|p| {
            Keys::Location(p.iter().map(|p| p.location).collect())
        })?;
        add(varies(|a, b| a.rotation != b.rotation), &|p| Keys::Rotation(unflipped(p)))?;
        add(varies(|a, b| a.scale != b.scale), &|p| {
            Keys::Scale(p.iter().map(|p| p.scale).collect())
        })?;
        Ok(count)
    }

    fn add_weights(
        &self,
        builder: &mut GltfBuilder,
        (node, channels): &Morphing<'_>,
        baked: &ufbx::BakedAnim,
    ) -> Result<()> {
        let is_ours = |element: &&ufbx::BakedElement| {
            channels.iter().any(|c| c.element.element_id == element.element_id)
        };
        let properties = baked.elements.iter().filter(is_ours).flat_map(|element| &element.props);
        let mut times =
            properties.flat_map(|property| &property.keys).map(|key| key.time).peekable();
        if times.peek().is_none() {
            return Ok(());
        }
        let evaluate = |time| -> Vec<f32> {
            channels
                .iter()
                .map(|channel| ufbx::evaluate_blend_weight(self.anim, channel, time) as f32)
                .collect()
        };
        let strays = |a: &Vec<f32>, b: &Vec<f32>, t: f32, truth: &Vec<f32>| {
            (0..a.len()).any(|n| (a[n] + (b[n] - a[n]) * t - truth[n]).abs() > 10.0 * TOLERANCE)
        };
        let (times, weights) = self.sample(times, evaluate, strays);
        let times = builder.add_times(times)?;
        builder.add_channel(
            self.animation,
            *node,
            times,
            Interpolation::Linear,
            Keys::Weights(weights.concat()),
        )
    }

    /// Values at the take's ends, at `keys`, and between them wherever a line `strays`.
    fn sample<T>(
        &self,
        keys: impl Iterator<Item = f64>,
        evaluate: impl Fn(f64) -> T,
        strays: impl Fn(&T, &T, f32, &T) -> bool,
    ) -> (Vec<f32>, Vec<T>) {
        let (begin, end) = self.range;
        let mut keys: Vec<f64> =
            keys.filter(|&time| begin < time && time < end).chain([end]).collect();
        keys.sort_by(f64::total_cmp);
        let (mut times, mut values, mut last) = (vec![0.0f32], vec![evaluate(begin)], begin);
        for key in keys {
            let sparse = key - last > SAMPLED;
            let mut pending = vec![(key, evaluate(key))];
            while let Some((time, value)) = pending.pop() {
                let span = time - last;
                let off = |t: f64| {
                    strays(&values[values.len() - 1], &value, t as f32, &evaluate(last + t * span))
                };
                let can_split =
                    span > FINEST.max(1e-5 * (time - begin)) && times.len() < MOST_SAMPLES;
                if sparse && can_split && PROBES.into_iter().any(off) {
                    let middle = last + 0.5 * span;
                    pending.extend([(time, value), (middle, evaluate(middle))]);
                    continue;
                }
                last = time;
                if times.last().is_some_and(|&before| (time - begin) as f32 > before) {
                    times.push((time - begin) as f32);
                    values.push(value);
                }
            }
        }
        (times, values)
    }
}

/// Whether `truth` is too far from the blend of `a` and `b`, for locations and scales of `sizes`.
fn strays(a: &Transform, b: &Transform, t: f32, truth: &Transform, sizes: (f32, f32)) -> bool {
    let off = |a: Vec3, b: Vec3, truth: Vec3, size: f32| {
        a.lerp(b, t).distance(truth) > TOLERANCE * size.max(truth.length())
    };
    let blend = a.rotation.as_dquat().slerp(b.rotation.as_dquat(), t.into()).as_quat();
    // A quaternion moves by half the angle.
    let chord = (blend - truth.rotation).length().min((blend + truth.rotation).length());
    // A quarter turn at most, so that rounding never decides which way the shorter arc goes.
    a.rotation.dot(b.rotation).abs() < std::f32::consts::FRAC_1_SQRT_2
        || 2.0 * chord > TOLERANCE
        || off(a.location, b.location, truth.location, sizes.0)
        || off(a.scale, b.scale, truth.scale, sizes.1)
}

/// Each on the side of the one before it, for readers that do not take the shorter arc.
fn unflipped(poses: &[Transform]) -> Vec<Quat> {
    let follow = |last: &mut Quat, pose: &Transform| {
        *last = if last.dot(pose.rotation) < 0.0 { -pose.rotation } else { pose.rotation };
        Some(*last)
    };
    poses.iter().scan(Quat::IDENTITY, follow).collect()
}
