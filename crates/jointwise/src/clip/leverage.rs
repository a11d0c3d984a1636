//! How far a small change of one channel moves the joints under it, in model space.

use glam::{Affine3A, DAffine3, DMat3, DVec3};

use super::curves::Clip;
use super::track::Channel;
use crate::Error;
use crate::math::Transform;
use crate::rig::{NodeId, Rig};

/// The radius that is assumed round each joint, as a share of the skeleton's size.
const SHELL: f64 = 0.1;
/// A larger change of a quaternion or a scale is motion, however little hangs on the joint.
const MOST_NOISE: f64 = 2e-5;

#[derive(Debug)]
pub(super) struct Leverage {
    /// Each node's slot and its parent's, parents first. Slot 0 is above the roots.
    order: Vec<(usize, usize)>,
    /// By slot and channel: the distance for a change of length 1, in any pose of the clips.
    levers: Vec<[f64; 3]>,
}

impl Leverage {
    pub(super) fn new(rig: &Rig, clips: &[Clip]) -> Result<Self, Error> {
        let slots = rig.nodes().map(|node| node.slot() + 1).max().unwrap_or(1);
        let (mut offsets, mut scales) = (vec![0.0_f64; slots], vec![1.0_f64; slots]);
        let (mut inverses, mut order) = (vec![Affine3A::IDENTITY; slots], Vec::new());
        for node in rig.nodes() {
            let (rest, slot) = (rig.rest(node)?, node.slot());
            offsets[slot] = rest.location.as_dvec3().length();
            scales[slot] = rest.scale.abs().max_element().into();
            inverses[slot] = rig.parent_inverse(node)?;
            order.push((slot, rig.parent(node)?.map_or(0, NodeId::slot)));
        }
        for track in clips.iter().flat_map(Clip::tracks) {
            rig.check_nodes(&[track.node()])?;
            let (slot, points) = (track.node().slot(), track.control_points());
            match track.channel() {
                Channel::Location => {
                    offsets[slot] = points.fold(offsets[slot], |most, it| most.max(it.length()));
                }
                Channel::Scale => {
                    let sizes = points.map(|it| it.abs().max_element());
                    scales[slot] = sizes.fold(scales[slot], f64::max);
                }
                Channel::Rotation => {}
            }
        }
        // How much the spaces before and after each basis are magnified.
        let (mut before, mut after) = (vec![1.0; slots], vec![1.0; slots]);
        for &(slot, parent) in &order {
            before[slot] = after[parent] * stretch(inverses[slot].matrix3.as_dmat3());
            after[slot] = before[slot] * scales[slot];
        }
        let mut reaches = vec![SHELL * size(rig, slots)?; slots];
        for &(slot, parent) in order.iter().rev() {
            let shift = after[parent] * inverses[slot].translation.as_dvec3().length();
            let reach = reaches[slot] + before[slot] * offsets[slot] + shift;
            reaches[parent] = reaches[parent].max(reach);
        }
        // A quaternion moves half as far as it turns.
        let lever = |slot: usize| {
            [before[slot], 2.0 * reaches[slot], reaches[slot] / scales[slot].max(f64::MIN_POSITIVE)]
        };
        Ok(Self { order, levers: (0..slots).map(lever).collect() })
    }

    pub(super) fn distance(&self, slot: usize, channel: Channel, change: f64) -> f64 {
        if change == 0.0 { 0.0 } else { self.levers[slot][channel as usize] * change }
    }

    /// The largest sum of `amounts`, each with its slot, on any way from a root to a leaf.
    pub(super) fn worst_chain(&self, amounts: impl Iterator<Item = (usize, f64)>) -> f64 {
        let mut sums = vec![0.0; self.levers.len()];
        amounts.for_each(|(slot, amount)| sums[slot] += amount);
        for &(slot, parent) in &self.order {
            sums[slot] += sums[parent];
        }
        sums.into_iter()
            .map(|sum| if sum.is_nan() { f64::INFINITY } else { sum })
            .fold(0.0, f64::max)
    }

    /// Which of `changes` are so small that together they move no joint by more than `distance`.
    pub(super) fn negligible(
        &self,
        changes: &[(NodeId, Channel, f64)],
        distance: f64,
    ) -> Vec<bool> {
        let moved = |&(node, channel, change): &(NodeId, Channel, f64)| {
            let is_motion = channel != Channel::Location && change > MOST_NOISE;
            let moved = self.distance(node.slot(), channel, change);
            (node.slot(), if is_motion { f64::INFINITY } else { moved })
        };
        let moved = Vec::from_iter(changes.iter().map(moved));
        let fits = |&limit: &f64| {
            self.worst_chain(moved.iter().copied().filter(|it| it.1 <= limit)) <= distance
        };
        let limit = (1..16).map(|halvings| distance / f64::from(1 << halvings)).find(fits);
        moved.iter().map(|it| limit.is_some_and(|limit| it.1 <= limit)).collect()
    }
}

/// The longest side of the box round the joints at rest, or 1 if they are all in one place.
fn size(rig: &Rig, slots: usize) -> Result<f64, Error> {
    // Not through `Poses`, whose last bits depend on the SIMD level: packer and reader must agree.
    let (mut worlds, mut low, mut high) = (vec![DAffine3::IDENTITY; slots], DVec3::MAX, DVec3::MIN);
    for node in rig.nodes() {
        let Transform { location, rotation, scale } = rig.rest(node)?;
        let basis = DAffine3::from_scale_rotation_translation(
            scale.into(),
            rotation.as_dquat(),
            location.into(),
        );
        let above = worlds[rig.parent(node)?.map_or(0, NodeId::slot)];
        let world = above * rig.parent_inverse(node)?.as_daffine3() * basis;
        worlds[node.slot()] = world;
        (low, high) = (low.min(world.translation), high.max(world.translation));
    }
    Ok(Some((high - low).max_element()).filter(|&size| size > 0.0).unwrap_or(1.0))
}

/// At least the most that `matrix` lengthens a vector, and just that for a rotation and a scale.
fn stretch(matrix: DMat3) -> f64 {
    let square = (matrix.transpose() * matrix).abs();
    (square * DVec3::ONE).max_element().sqrt()
}
