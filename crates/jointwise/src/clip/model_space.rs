//! Layers in model space (mesh-space rotation blending): a joint takes the orientation that it has in
//! the layer's clips relative to the character, whatever the pose under the layer does to its parents.

use glam::Quat;

use super::blending::{Mix, add, blend, difference, load_channel, store_channel};
use super::columns::Subset;
use super::layer::{Layer, Reference};
use super::mask::Mask;
use super::mixer::{Mixer, Share, Shares};
use super::set::ClipSet;
use super::track::Channel;
use crate::rig::{BASIS, Batch, NodeId, ROTATION, Rig, Run, Scratch, rest_of};
use crate::simd::{Kernel, Lanes, MAX_WIDTH, Quats};
use crate::{Error, math};

// What the scratch holds for each joint: three bases, and four rotations in model space.
const UNDER: usize = 0;
/// The layer at full weight. Where its clips have no track or are masked, the pose under it shows.
const LAYER: usize = BASIS;
/// The reference of an additive layer. Of another, its clips as if they played alone.
const OWN: usize = 2 * BASIS;
const UNDER_MODEL: usize = 3 * BASIS;
const LAYER_MODEL: usize = UNDER_MODEL + 4;
const OWN_MODEL: usize = LAYER_MODEL + 4;
const RESULT_MODEL: usize = OWN_MODEL + 4;
const RECORD: usize = RESULT_MODEL + 4;

/// Shares that add up to this are all of them, but for rounding.
const ALL: f32 = 1.0 - 1e-5;

#[derive(Debug, Clone)]
pub(crate) struct ModelSpace {
    /// Those in the mask and all above them, parents first.
    nodes: Vec<NodeId>,
    joints: Vec<Joint>,
    /// Lays the clips over all of `nodes`.
    whole: Mixer,
    /// Likewise, with the rest pose where they have no track.
    alone: Mixer,
    /// For an additive layer.
    reference: Option<Reference>,
}

#[derive(Debug, Clone)]
struct Joint {
    /// Among the joints.
    parent: Option<usize>,
    parent_inverse: Quat,
    weight: f32,
}

impl ModelSpace {
    pub(crate) fn new(rig: &Rig, mixer: &Mixer) -> Result<Self, Error> {
        let weight = |node| mixer.mask.as_ref().map_or(1.0, |mask| mask.weight(node));
        let (all, mut needed) = (Vec::from_iter(rig.nodes()), Mask::default());
        for &node in all.iter().rev() {
            if weight(node) > 0.0 || needed.weight(node) > 0.0 {
                [Some(node), rig.parent(node)?]
                    .iter()
                    .flatten()
                    .try_for_each(|&it| needed.set(it, 1.0))?;
            }
        }
        let nodes = Vec::from_iter(all.into_iter().filter(|&node| needed.weight(node) > 0.0));
        let places: std::collections::HashMap<_, _> = nodes.iter().zip(0..).collect();
        let joint = |&node: &NodeId| {
            Ok(Joint {
                parent: rig.parent(node)?.map(|parent| places[&parent]),
                parent_inverse: math::decompose(rig.parent_inverse(node)?).transform.rotation,
                weight: weight(node),
            })
        };
        let joints = nodes.iter().map(joint).collect::<Result<_, Error>>()?;
        let whole = Mixer::new(Mix::Blend, Some(needed));
        let alone = whole.clone().filling_with_rest();
        Ok(Self { nodes, joints, whole, alone, reference: mixer.reference() })
    }

    /// The nodes that it may turn, whether or not a clip has keys for them.
    pub(crate) fn joints(&self) -> impl Iterator<Item = NodeId> {
        self.nodes.iter().zip(&self.joints).filter(|(_, it)| it.weight > 0.0).map(|(&node, _)| node)
    }

    /// It includes what the mixer takes, which comes first.
    pub(crate) fn scratch_lanes(&self, set: &ClipSet) -> usize {
        Mixer::scratch_lanes(set) + RECORD * self.nodes.len()
    }

    pub(crate) fn run(
        &self,
        set: &ClipSet,
        shares: &Shares<'_>,
        subset: Option<&Subset>,
        batch: &mut Batch<'_>,
        scratch: &mut Scratch,
    ) {
        let total = |lane| shares.of_lane(lane).iter().map(|share| share.layer.weight).sum::<f32>();
        let totals: [f32; MAX_WIDTH] = std::array::from_fn(total);
        if totals.iter().all(|&total| total == 0.0) {
            return;
        }
        let whole = shares.map(|lane, share @ Share { layer, .. }| Share {
            layer: layer.with_weight(layer.weight / totals[lane]),
            ..share
        });
        let start = Mixer::scratch_lanes(set);
        let step = |step, batch: &mut Batch<'_>, Scratch(scratch): &mut Scratch| {
            batch.isa.run(Pass { space: self, step, scratch, start, batch });
        };
        step(Step::Keep(UNDER), batch, scratch);
        if let Some(reference) = self.reference {
            rest_of(&self.nodes).run_next(batch, scratch);
            let neutral = whole.map(|_, share @ Share { layer, .. }| {
                let layer = match reference {
                    Reference::Start => Layer::new(layer.clip, 0.0).with_weight(layer.weight),
                    Reference::Clip(clip) => Layer::new(clip, 0.0).with_weight(layer.weight),
                    Reference::Rest => layer.with_weight(0.0),
                };
                Share { layer, ..share }
            });
            self.whole.run(set, &neutral, subset, batch, scratch);
            step(Step::Keep(OWN), batch, scratch);
        }
        self.whole.run(set, &whole, subset, batch, scratch);
        step(Step::Keep(LAYER), batch, scratch);
        let has_gaps = self.reference.is_none() && whole.any(|it| it.has_gaps(set));
        if has_gaps {
            let unmasked = whole.map(|_, it| Share { mask: None, ..it });
            self.alone.run(set, &unmasked, subset, batch, scratch);
        }
        if self.reference.is_none() {
            step(Step::Keep(OWN), batch, scratch);
        }
        let reach = |lane, slot| {
            let turns =
                |it: &Share<'_>| it.layer.weight * it.reach(set, slot, Channel::Rotation as usize);
            whole.of_lane(lane).iter().map(turns).sum()
        };
        let reach = has_gaps.then_some::<Reach<'_>>(&reach);
        let is_kept = |node| subset.is_some_and(|subset| set.columns.is_kept(subset, node));
        step(Step::Combine { totals: &totals, reach, is_kept: &is_kept }, batch, scratch);
        batch.mark_each_dirty(&self.nodes);
    }
}

/// For a lane and a slot: the share of the layer's clips that turn it.
type Reach<'a> = &'a dyn Fn(usize, usize) -> f32;

#[derive(Clone, Copy)]
enum Step<'a> {
    /// Copies the bases to this place in the records.
    Keep(usize),
    /// Mixes the layer into the pose under it, by each lane's weight. Without `reach`, all of its
    /// clips turn all joints.
    Combine {
        totals: &'a [f32; MAX_WIDTH],
        reach: Option<Reach<'a>>,
        is_kept: &'a dyn Fn(NodeId) -> bool,
    },
}

struct Pass<'a, 'b> {
    space: &'a ModelSpace,
    step: Step<'a>,
    scratch: &'a mut crate::simd::Buffer,
    /// The lane value at which the records start.
    start: usize,
    batch: &'a mut Batch<'b>,
}

impl Kernel for Pass<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<F: Lanes>(self) {
        let Self { space, step, scratch, start, batch } = self;
        let records = scratch.lanes_mut::<F>()[start..].as_chunks_mut::<RECORD>().0;
        let bases = batch.bases_mut::<F>();
        for (index, node) in space.nodes.iter().enumerate() {
            let basis = &mut bases[node.slot()];
            match step {
                Step::Keep(at) => records[index][at..at + BASIS].copy_from_slice(basis),
                Step::Combine { totals, reach, is_kept } => {
                    let (earlier, own) = records.split_at_mut(index);
                    let joint = &space.joints[index];
                    let parent = joint.parent.map(|parent| &earlier[parent]);
                    let masked = if is_kept(*node) { 0.0 } else { joint.weight };
                    let weight = F::load(totals).min(F::one()) * masked;
                    let own = &mut own[0];
                    let under = chain(joint, parent, own, UNDER, UNDER_MODEL);
                    chain(joint, parent, own, OWN, OWN_MODEL);
                    let goal = if space.reference.is_some() {
                        let layer = chain(joint, parent, own, LAYER, LAYER_MODEL);
                        layer * Quats::load(&own[OWN_MODEL..]).conjugate() * under
                    } else {
                        let reach = match reach {
                            Some(reach) => F::from_fn(|lane| reach(lane, node.slot())),
                            None => F::one(),
                        };
                        blended_goal(joint, parent, own, reach)
                    };
                    let above = frame(joint, parent, RESULT_MODEL);
                    let turned = (above.conjugate() * under.nlerp(goal, weight)).normalize();
                    combine(own, basis, turned, weight, space.reference.is_some());
                    (above * Quats::load(&basis[ROTATION..])).store(&mut own[RESULT_MODEL..]);
                }
            }
        }
    }
}

/// Takes the rotation of the record's `basis` to model space, and keeps that at `pose`.
#[inline(always)]
fn chain<F: Lanes>(
    joint: &Joint,
    parent: Option<&[F; RECORD]>,
    own: &mut [F; RECORD],
    basis: usize,
    pose: usize,
) -> Quats<F> {
    let model = frame(joint, parent, pose) * Quats::load(&own[basis + ROTATION..]);
    model.store(&mut own[pose..]);
    model
}

/// A joint's orientation with the layer at full weight. As far as the clips `reach` it, its basis
/// counts under its parent as those have it. Otherwise it rides on whatever its parent does.
#[inline(always)]
fn blended_goal<F: Lanes>(
    joint: &Joint,
    parent: Option<&[F; RECORD]>,
    own: &mut [F; RECORD],
    reach: F,
) -> Quats<F> {
    if joint.weight == 0.0 {
        return chain(joint, parent, own, UNDER, LAYER_MODEL);
    }
    let (riding, alone) = (frame(joint, parent, LAYER_MODEL), frame(joint, parent, OWN_MODEL));
    let above = Quats::select(reach.ge(F::splat(ALL)), alone, riding.nlerp(alone, reach));
    let goal = above * Quats::load(&own[LAYER + ROTATION..]);
    goal.store(&mut own[LAYER_MODEL..]);
    goal
}

/// Writes a joint's basis, of which only the rotation, `turned`, has come through model space.
#[inline(always)]
fn combine<F: Lanes>(
    own: &[F; RECORD],
    basis: &mut [F; BASIS],
    turned: Quats<F>,
    weight: F,
    is_additive: bool,
) {
    basis.copy_from_slice(&own[UNDER..UNDER + BASIS]);
    let local = Quats::load(&basis[ROTATION..]);
    Quats::select(weight.eq(F::zero()), local, turned).store(&mut basis[ROTATION..]);
    for channel in [Channel::Location, Channel::Scale] {
        let (under, layer) = (load_channel(basis, channel), load_channel(&own[LAYER..], channel));
        let mixed = if is_additive {
            let change = difference(channel, load_channel(&own[OWN..], channel), layer);
            add(channel, under, change, weight)
        } else {
            blend(channel, under, layer, weight)
        };
        store_channel(mixed, basis, channel);
    }
}

/// The orientation of the space that a joint's basis is in, in one of the four poses.
#[inline(always)]
fn frame<F: Lanes>(joint: &Joint, parent: Option<&[F; RECORD]>, pose: usize) -> Quats<F> {
    match parent {
        Some(parent) if joint.parent_inverse == Quat::IDENTITY => Quats::load(&parent[pose..]),
        Some(parent) => Quats::load(&parent[pose..]) * Quats::splat(joint.parent_inverse),
        None => Quats::splat(joint.parent_inverse),
    }
}
