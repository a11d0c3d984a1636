//! A rig read as a figure: its root joint, its hips and its feet, found by shape and not by name.

use std::ops::Range;

use glam::{Affine3A, DVec3, Vec3};

use super::lineage::{basis, tracks};
use crate::Error;
use crate::clip::curves::Clip;
use crate::clip::track::Channel;
use crate::math::Transform;
use crate::rig::{NodeId, Rig};

/// A node stands on the ground if less than this share of what rises over it lies under it.
const ON_THE_GROUND: f64 = 0.1;

/// Its nodes are numbered depth first, so that a subtree is a range.
pub(super) struct Figure<'a> {
    pub rig: &'a Rig,
    /// Of unit length, in the rig's space.
    pub up: DVec3,
    pub joints: Vec<Joint>,
}

pub(super) struct Joint {
    pub node: NodeId,
    pub parent: Option<usize>,
    /// Where it is at rest. All is in the rig's space.
    pub home: DVec3,
    /// Its matrix when the figure stands, as for the heights.
    pub standing: Affine3A,
    pub height: f64,
    /// The lowest and the highest joint of its subtree.
    lowest: f64,
    highest: f64,
    /// One past the last of its subtree.
    end: usize,
    /// The child with the largest subtree, or else the highest.
    heir: Option<usize>,
    basis: Transform,
    parent_inverse: Affine3A,
}

/// What a node that carries a figure is to it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// A joint on the ground, whose every move is travel.
    Root,
    /// Hips over legs. `size` is about their height, in the rig's units.
    Hips { size: f64 },
    /// Hips with no joint under them, which stand this high.
    Legless { height: f64 },
}

impl Joint {
    fn new(rig: &Rig, node: NodeId, parent: Option<usize>) -> Result<Self, Error> {
        Ok(Self {
            node,
            parent,
            home: DVec3::ZERO,
            standing: Affine3A::IDENTITY,
            height: 0.0,
            lowest: 0.0,
            highest: 0.0,
            end: 0,
            heir: None,
            basis: rig.rest(node)?,
            parent_inverse: rig.parent_inverse(node)?,
        })
    }
}

impl Role {
    /// The length that sway is measured against.
    pub(super) fn size(self) -> f64 {
        match self {
            Self::Root => 0.0,
            Self::Hips { size } | Self::Legless { height: size } => size,
        }
    }
}

impl<'a> Figure<'a> {
    /// It stands as it rests, or as the first of `clips` turns its joints at first, if its legs are
    /// far longer then: the rest pose of a capture may have every bone along one axis.
    pub(super) fn new(rig: &'a Rig, up: Vec3, clips: &[&Clip]) -> Result<Self, Error> {
        let up = up.as_dvec3().try_normalize().ok_or(Error::invalid("`up`", "has no direction"))?;
        let mut joints: Vec<Joint> = Vec::with_capacity(rig.len());
        let mut above: Vec<usize> = Vec::new();
        for top in rig.nodes().filter(|&node| matches!(rig.parent(node), Ok(None))) {
            for node in rig.subtree(top)? {
                let parent = rig.parent(node)?;
                while above.pop_if(|last| Some(joints[*last].node) != parent).is_some() {}
                let parent = above.last().copied();
                above.push(joints.len());
                joints.push(Joint::new(rig, node, parent)?);
            }
        }
        let mut figure = Self { rig, up, joints };
        let rest = figure.pose(&Clip::new("", Vec::new())?, 0.0);
        for (joint, &world) in figure.joints.iter_mut().zip(&rest) {
            joint.home = position(world);
        }
        let at_rest = figure.stand(&rest);
        let tracks = clips.iter().take(1).flat_map(|clip| clip.tracks());
        let turns = tracks.filter(|track| track.channel() == Channel::Rotation).cloned().collect();
        if figure.stand(&figure.pose(&Clip::new("", turns)?, 0.0)) <= 2.0 * at_rest {
            figure.stand(&rest);
        }
        Ok(figure)
    }

    /// Takes `pose` for the standing one, and gives the length of its legs.
    fn stand(&mut self, pose: &[Affine3A]) -> f64 {
        for (index, (joint, &standing)) in self.joints.iter_mut().zip(pose).enumerate() {
            joint.standing = standing;
            joint.height = position(standing).dot(self.up);
            joint.lowest = joint.height;
            joint.highest = joint.height;
            joint.end = index + 1;
            joint.heir = None;
        }
        for child in (0..self.joints.len()).rev() {
            let Joint { parent: Some(parent), lowest, highest, end, .. } = self.joints[child]
            else {
                continue;
            };
            let heir = self.joints[parent].heir.map_or(child, |heir| self.greater(child, heir));
            let parent = &mut self.joints[parent];
            parent.lowest = parent.lowest.min(lowest);
            parent.highest = parent.highest.max(highest);
            parent.end = parent.end.max(end);
            parent.heir = Some(heir);
        }
        self.top().and_then(|top| self.hips(top)).map_or(0.0, |hips| self.leg(hips))
    }

    fn greater(&self, first: usize, second: usize) -> usize {
        let rank = |joint: usize| (self.subtree(joint).len(), self.joints[joint].highest);
        if rank(second) > rank(first) { second } else { first }
    }

    pub(super) fn find(&self, node: NodeId) -> Result<usize, Error> {
        self.rig.check_nodes(&[node])?;
        Ok(self.joints.iter().take_while(|joint| joint.node != node).count())
    }

    pub(super) fn subtree(&self, joint: usize) -> Range<usize> {
        joint..self.joints[joint].end
    }

    /// `joint` and those above it, from it up.
    pub(super) fn ancestry(&self, joint: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(joint), |&joint| self.joints[joint].parent)
    }

    /// The lowest joint that is, or is above, both.
    pub(super) fn common_ancestor(&self, first: usize, second: usize) -> Option<usize> {
        self.ancestry(first).find(|&joint| self.subtree(joint).contains(&second))
    }

    /// Every joint's matrix in the rig's space.
    pub(super) fn pose(&self, clip: &Clip, time: f32) -> Vec<Affine3A> {
        let mut worlds: Vec<Affine3A> = Vec::with_capacity(self.joints.len());
        for joint in &self.joints {
            let local =
                joint.parent_inverse * basis(clip, joint.node, joint.basis, time).to_affine();
            worlds.push(joint.parent.map_or(local, |parent| worlds[parent] * local));
        }
        worlds
    }

    /// How far `joint` is over the lowest under it, at rest.
    pub(super) fn leg(&self, joint: usize) -> f64 {
        self.joints[joint].height - self.joints[joint].lowest
    }

    /// The joints that stand in the lowest quarter under `hips`; for want of legs, the hips.
    pub(super) fn feet(&self, hips: usize) -> impl Iterator<Item = usize> {
        let ceiling = self.joints[hips].lowest + self.leg(hips) / 4.0;
        self.subtree(hips).filter(move |&joint| self.joints[joint].height <= ceiling)
    }

    /// The highest joint at rest of those that `hips` carry.
    pub(super) fn head(&self, hips: usize) -> usize {
        let height = |joint: &usize| self.joints[*joint].height;
        let is_higher =
            |first, second| if height(&second) > height(&first) { second } else { first };
        self.subtree(hips).fold(hips, is_higher)
    }

    fn heirs(&self, joint: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(joint), |&joint| self.joints[joint].heir)
    }

    fn has_legs(&self, joint: usize) -> bool {
        let Joint { height, highest, heir, standing, .. } = self.joints[joint];
        let leg = self.leg(joint);
        // What reaches down from the middle of a model may be its root joint.
        let holds_root = heir.map(|heir| &self.joints[heir]).is_some_and(|heir| {
            heir.height < height - leg / 2.0 && heir.highest > height - leg / 4.0
        });
        let rounding = 1e-4 * position(standing).length().max(self.extent(joint));
        leg > (ON_THE_GROUND * (highest - height)).max(rounding) && !holds_root
    }

    /// About how far the joints next to `joint` are from it.
    fn extent(&self, joint: usize) -> f64 {
        let Joint { heir, standing, .. } = self.joints[joint];
        heir.map_or(0.0, |heir| position(self.joints[heir].standing).distance(position(standing)))
    }

    /// The joint from which legs reach the ground, at `top` or among its heirs.
    fn hips(&self, top: usize) -> Option<usize> {
        let floor = self.joints[top].lowest;
        let stands = |&joint: &usize| {
            self.has_legs(joint) && 2.0 * self.leg(joint) > self.joints[joint].height - floor
        };
        let first = self.heirs(top).find(stands)?;
        // Helpers may stand between the root and the joint at which the legs part.
        let knee = self.joints[first].height - self.leg(first) / 2.0;
        let mut low = self.subtree(first).filter(|&joint| self.joints[joint].height < knee);
        let (one, other) = (low.next()?, low.next_back());
        let fork = other.and_then(|other| self.common_ancestor(one, other));
        let is_high = |&fork: &usize| self.joints[fork].height > knee + self.leg(first) / 4.0;
        let forks = |&fork: &usize| self.subtree(fork + 1).end < self.subtree(fork).end;
        Some(fork.filter(is_high).filter(forks).unwrap_or(first))
    }

    /// The size of the figure that stands on legs over `root`, or 0 if there is none.
    pub(super) fn size_over(&self, root: usize) -> f64 {
        self.hips(root).map_or(0.0, |hips| self.role(hips, &[]).size())
    }

    /// What `joint` is to the figure, as it rests and as `clips` move it.
    pub(super) fn role(&self, joint: usize, clips: &[&Clip]) -> Role {
        let Joint { height, highest, lowest, standing, node, parent, .. } = self.joints[joint];
        if self.has_legs(joint) {
            return Role::Hips { size: self.leg(joint).max((highest - lowest) / 2.0) };
        }
        if self.hips(joint).is_some() {
            return Role::Root;
        }
        let is_raised = |at: DVec3| {
            at.dot(self.up) > (ON_THE_GROUND * (highest - height)).max(1e-4 * at.length())
        };
        if is_raised(position(standing)) {
            return Role::Legless { height };
        }
        // The rest pose may leave it to the clips to lift the hips.
        let frame = parent.map_or(Affine3A::IDENTITY, |parent| self.joints[parent].standing)
            * self.joints[joint].parent_inverse;
        let tracks = clips.iter().filter_map(|clip| clip.track(node, Channel::Location));
        let starts: Vec<DVec3> = tracks
            .map(|track| frame.as_daffine3().transform_point3(track.value_at(0.0).truncate()))
            .collect();
        match starts.iter().map(|start| start.dot(self.up)).reduce(f64::max) {
            Some(height) if starts.iter().copied().all(is_raised) => Role::Legless { height },
            _ => Role::Root,
        }
    }

    /// The root of the largest tree.
    fn top(&self) -> Option<usize> {
        let tops = (0..self.joints.len()).filter(|&joint| self.joints[joint].parent.is_none());
        tops.reduce(|first, second| self.greater(first, second))
    }

    /// The hips; for want of legs, the first joint over the ground, or else the top of the tree.
    pub(super) fn body(&self) -> Option<usize> {
        let top = self.top()?;
        let is_raised = |&joint: &usize| self.is_raised(joint);
        self.hips(top).or_else(|| self.heirs(top).find(is_raised)).or(Some(top))
    }

    fn is_raised(&self, joint: usize) -> bool {
        let Joint { height, highest, .. } = self.joints[joint];
        height > ON_THE_GROUND * (highest - height)
    }

    /// The joints that carry the whole figure, from the top down to its hips.
    pub(super) fn trunk(&self, clips: &[&Clip]) -> Vec<usize> {
        let Some(top) = self.top() else { return Vec::new() };
        let is_moved = |joint: usize| {
            clips.iter().any(|clip| tracks(clip, self.joints[joint].node).next().is_some())
        };
        let hips = self.hips(top).filter(|&hips| self.ancestry(hips).any(is_moved));
        let last = hips.or_else(|| self.legless_carrier(top, clips));
        let mut trunk: Vec<_> = last.into_iter().flat_map(|last| self.ancestry(last)).collect();
        trunk.reverse();
        trunk
    }

    /// With no legs to go by, a joint carries the figure if clips move it from place to place.
    fn legless_carrier(&self, top: usize, clips: &[&Clip]) -> Option<usize> {
        // Nothing under hips that stand still carries the figure.
        let limbs = self.hips(top).map_or(0..0, |hips| self.subtree(hips));
        let (mut placed, mut turned) = (None, None);
        for joint in self.heirs(top).take_while(|_| limbs.is_empty()) {
            let node = self.joints[joint].node;
            let has = |channel| clips.iter().any(|clip| clip.track(node, channel).is_some());
            placed = has(Channel::Location).then_some(joint).or(placed);
            turned = turned.or(has(Channel::Rotation).then_some(joint));
            if self.is_raised(joint) && placed.or(turned).is_some() {
                break;
            }
        }
        let travels = |&joint: &usize| {
            let node = self.joints[joint].node;
            let mut tracks = clips.iter().filter_map(|clip| clip.track(node, Channel::Location));
            tracks.any(|track| {
                let (start, end) = (track.value_at(0.0), track.value_at(f32::MAX));
                start.distance(end) > 1e-5 * start.length()
            })
        };
        let other = || (0..self.joints.len()).filter(|joint| !limbs.contains(joint)).find(travels);
        placed.or_else(other).or(turned)
    }
}

pub(super) fn position(world: Affine3A) -> DVec3 {
    world.translation.as_dvec3()
}
