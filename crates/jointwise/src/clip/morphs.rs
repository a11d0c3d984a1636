//! Morph weights, mixed as joints are.

use std::collections::HashMap;
use std::ops::Range;

use super::curves::Clip;
use super::layer::{Layer, Reference};
use super::mask::Mask;
use super::mixer::Share;
use super::scalar_curve::Curve;
use crate::rig::NodeId;

/// The morph weights of a list of clips, for one character at a time. The weights of all meshes
/// stand one after another in a slice as long as [`rest`](Self::rest).
///
/// ```
/// use jointwise::clip::{Curve, Interpolation, MorphSet};
/// use jointwise::{Clip, Layer, Rig, Transform};
///
/// let face = Rig::new().add("face", None, Transform::IDENTITY)?;
/// let rising = Curve::new(Interpolation::Linear, 1, [0.0, 1.0], [0.0, 1.0])?;
/// let smile = Clip::new("Smile", vec![])?.with_morphs(face, 1, rising)?;
/// let morphs = MorphSet::new(&[(face, vec![0.3, 0.0])], &[smile]);
///
/// let mut weights = morphs.rest().to_vec();
/// morphs.blend(Layer::new(0, 0.5).with_weight(0.5), None, &mut weights);
/// assert_eq!(weights, [0.3, 0.25]);
/// # Ok::<(), jointwise::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct MorphSet {
    rest: Vec<f32>,
    ranges: HashMap<NodeId, Range<usize>>,
    /// By weight: its mesh's node, and the joint that carries it. A mask lets it pass with either.
    nodes: Vec<[NodeId; 2]>,
    /// By weight: whether any clip has keys for it.
    keyed: Vec<bool>,
    clips: Vec<ClipMorphs>,
}

#[derive(Debug, Clone)]
struct ClipMorphs {
    duration: f32,
    /// By weight, without overlap.
    runs: Vec<Run>,
}

/// Neighbouring numbers of one curve.
#[derive(Debug, Clone)]
struct Run {
    weights: Range<usize>,
    curve: Curve,
    first_column: usize,
}

impl MorphSet {
    /// `meshes` are the nodes that have morph targets, each with its weights at rest. Keys for other
    /// nodes or targets have no effect. A [`Layer`] names each of `clips` by its index.
    pub fn new(meshes: &[(NodeId, Vec<f32>)], clips: &[Clip]) -> Self {
        let mut set = Self::default();
        for (node, weights) in meshes {
            set.ranges.insert(*node, set.rest.len()..set.rest.len() + weights.len());
            set.rest.extend(weights);
            set.nodes.resize(set.rest.len(), [*node; 2]);
        }
        let of_clip = |clip: &Clip| ClipMorphs { duration: clip.duration(), runs: set.runs(clip) };
        set.clips = clips.iter().map(of_clip).collect();
        set.keyed = vec![false; set.rest.len()];
        for run in set.clips.iter().flat_map(|clip| &clip.runs) {
            set.keyed[run.weights.clone()].fill(true);
        }
        set
    }

    /// The same, with the joint that carries each weight's part of a skinned mesh, so that a mask
    /// of the head lets a smile pass. `joints` is in the order of the weights.
    #[must_use]
    pub fn carried_by(mut self, joints: &[Option<NodeId>]) -> Self {
        for ([mesh, carrier], joint) in self.nodes.iter_mut().zip(joints) {
            *carrier = joint.unwrap_or(*mesh);
        }
        self
    }

    /// All weights at rest.
    pub fn rest(&self) -> &[f32] {
        &self.rest
    }

    /// Which of the weights belong to the mesh at `node`. Empty if it has none.
    pub fn range(&self, node: NodeId) -> Range<usize> {
        self.ranges.get(&node).cloned().unwrap_or_default()
    }

    /// Whether any clip has keys for the weight of this index.
    pub(crate) fn is_keyed(&self, index: usize) -> bool {
        self.keyed.get(index) == Some(&true)
    }

    /// Blends `weights` toward `layer`. One that its clip has no keys for goes toward rest, as a
    /// joint does.
    ///
    /// # Panics
    /// If `weights` is shorter than [`rest`](Self::rest).
    pub fn blend(&self, layer: Layer, mask: Option<&Mask>, weights: &mut [f32]) {
        let mut toward = |index: usize, value: f32| {
            let share = layer.weight * self.passes(mask, index);
            weights[index] = (1.0 - share) * weights[index] + share * value;
        };
        let mut next = 0;
        self.sample(layer, |index, value| {
            (next..index).for_each(|unkeyed| toward(unkeyed, self.rest[unkeyed]));
            toward(index, value);
            next = index + 1;
        });
        (next..self.rest.len()).for_each(|unkeyed| toward(unkeyed, self.rest[unkeyed]));
    }

    /// Adds to `weights` how `layer` differs from `reference`.
    ///
    /// # Panics
    /// If `weights` is shorter than [`rest`](Self::rest).
    pub fn add(
        &self,
        layer: Layer,
        reference: Reference,
        mask: Option<&Mask>,
        weights: &mut [f32],
    ) {
        self.add_share(&Share { layer, mask: None }, reference, mask, weights);
    }

    pub(crate) fn add_share(
        &self,
        share: &Share<'_>,
        reference: Reference,
        mask: Option<&Mask>,
        weights: &mut [f32],
    ) {
        let reference = match reference {
            Reference::Start => self.clips.get(share.layer.clip),
            Reference::Clip(clip) => self.clips.get(clip),
            Reference::Rest => None,
        };
        self.sample(share.layer, |index, value| {
            let neutral = reference.and_then(|clip| clip.start(index)).unwrap_or(self.rest[index]);
            weights[index] += self.share_of(share, mask, index) * (value - neutral);
        });
    }

    /// Moves each weight that the clip has keys for by its share of the way from `under` to those.
    pub(crate) fn blend_share(
        &self,
        share: &Share<'_>,
        mask: Option<&Mask>,
        under: &[f32],
        weights: &mut [f32],
    ) {
        self.sample(share.layer, |index, value| {
            weights[index] += self.share_of(share, mask, index) * (value - under[index]);
        });
    }

    fn share_of(&self, share: &Share<'_>, mask: Option<&Mask>, index: usize) -> f32 {
        share.layer.weight * self.passes(mask, index) * self.passes(share.mask, index)
    }

    fn passes(&self, mask: Option<&Mask>, index: usize) -> f32 {
        let [mesh, joint] = self.nodes[index];
        mask.map_or(1.0, |mask| mask.weight(mesh).max(mask.weight(joint)))
    }

    /// Visits each weight that the layer's clip has keys for, in rising order.
    fn sample(&self, layer: Layer, mut visit: impl FnMut(usize, f32)) {
        let Some(clip) = self.clips.get(layer.clip) else { return };
        let time = layer.time_within(clip.duration);
        for Run { weights, curve, first_column } in &clip.runs {
            let values = curve.sample_from(*first_column, time);
            weights.clone().zip(values).for_each(|(index, value)| visit(index, value));
        }
    }

    fn runs(&self, clip: &Clip) -> Vec<Run> {
        // By weight: the last track that has it.
        let mut owners = std::collections::BTreeMap::new();
        for (place, track) in clip.morphs().iter().enumerate() {
            let indices = self.range(track.node).skip(track.first_target);
            owners.extend(indices.zip((0..track.curve.width()).map(|column| (place, column))));
        }
        let owners = Vec::from_iter(owners);
        let runs = owners.chunk_by(|a, b| (a.0 + 1, a.1.0) == (b.0, b.1.0)).map(|run| {
            let (first, (place, first_column)) = run[0];
            let curve = clip.morphs()[place].curve.clone();
            Run { weights: first..first + run.len(), curve, first_column }
        });
        runs.collect()
    }
}

impl ClipMorphs {
    /// The weight of `index` at time 0, if the clip has keys for it.
    fn start(&self, index: usize) -> Option<f32> {
        let run = self.runs.get(self.runs.partition_point(|run| run.weights.end <= index))?;
        let column = run.first_column + index.checked_sub(run.weights.start)?;
        Some(run.curve.values()[run.curve.first_value() + column])
    }
}
