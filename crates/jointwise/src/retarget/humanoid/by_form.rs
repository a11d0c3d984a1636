//! A humanoid's limbs, from the form of its skeleton alone: two pairs of like branches, each with
//! two long bones, at the two ends of a trunk.

use std::iter::successors;

use glam::Vec3;

use super::{Limb, Limbs};
use crate::retarget::Skeleton;
use crate::retarget::geometry::{direction, falloff, least};
use crate::retarget::names::{Meaning, Part};

/// Only so many of the longest branches are tried, at a fork and in all.
const MOST_BRANCHES: usize = 12;
/// No limb has more joints from the trunk to its wrist or ankle.
const MOST_JOINTS: usize = 14;
/// A limb that costs more than this is no limb.
const MOST_COST: f32 = 14.0;

struct Branches<'a> {
    skeleton: &'a Skeleton,
    /// The length of the longest path down from each joint, and the child that it goes through.
    longest: Vec<(f32, Option<usize>)>,
}

/// A pair of limbs, and how unlike those of a body they are.
type Candidate = ([Limb; 2], f32);

pub(super) fn limbs(skeleton: &Skeleton, meanings: &[Meaning]) -> Option<Limbs> {
    let branches = Branches::new(skeleton);
    let mut pairs = branches.like_pairs();
    // Names that make no body may still rule a pair out.
    pairs.retain(|pair| {
        let [first, second] = pair.map(|top| &meanings[top]);
        let is_finger = matches!(first.part, Some(Part::Finger(_) | Part::Metacarpal));
        !is_finger && (first.side.is_none() || first.side != second.side)
    });
    let candidates = |is_arm| -> Vec<Candidate> {
        let split = |tops: &[usize; 2]| {
            let centre = skeleton.place(tops[0]).midpoint(skeleton.place(tops[1]));
            let [left, right] = tops.map(|top| branches.split(top, centre, is_arm));
            left.zip(right).map(|(left, right)| ([left.0, right.0], left.1.midpoint(right.1)))
        };
        pairs.iter().filter_map(split).filter(|&(_, cost)| cost < MOST_COST).collect()
    };
    let (arms, legs) = (candidates(true), candidates(false));
    let bodies = arms.iter().flat_map(|&arms| legs.iter().map(move |&legs| (arms, legs)));
    let (arms, legs) = least(bodies, |(arms, legs)| {
        arms.1 + legs.1 + body_cost(skeleton, Limbs { arms: arms.0, legs: legs.0 })
    })?;
    Some(Limbs { arms: arms.0, legs: legs.0 })
}

/// Infinite for what cannot be a body.
fn body_cost(skeleton: &Skeleton, limbs: Limbs) -> f32 {
    let fork = |[left, right]: [Limb; 2]| skeleton.common_ancestor(left[0], right[0]);
    let (Some(chest), Some(pelvis)) = (fork(limbs.arms), fork(limbs.legs)) else {
        return f32::INFINITY;
    };
    let poses = skeleton.evidence().iter().chain([&skeleton.rest]).chain(&skeleton.bind);
    let uprightness = poses.map(|pose| limbs.uprightness(pose)).fold(-1.0, f32::max);
    if skeleton.is_above(chest, pelvis) || uprightness < 0.6 || !limbs.are_plausible(skeleton) {
        return f32::INFINITY;
    }
    let [arm, leg] = limbs.lengths(skeleton);
    // Long limbs win over ears, hair and skirts. Arms hang from a fork that carries a head, too.
    let is_headless = skeleton.children(chest).count() < 3;
    let squared = |value: f32, usual: f32| ((value / usual).ln() / 0.5).powi(2);
    squared(arm / leg, 0.7) + squared(limbs.trunk(skeleton) / leg, 0.65) - 4.0 * (arm * leg).ln()
        + f32::from(u8::from(is_headless))
        + 10.0 * (1.0 - uprightness)
}

impl<'a> Branches<'a> {
    fn new(skeleton: &'a Skeleton) -> Self {
        let mut longest = vec![(0.0, None); skeleton.joints.len()];
        for joint in skeleton.all().rev() {
            // A leaf bone bears no skin, but shows where its parent ends.
            let parent = skeleton.joints[joint].parent.filter(|&it| skeleton.joints[it].is_bone);
            let Some(parent) = parent else { continue };
            let length = longest[joint].0 + skeleton.distance(parent, joint);
            if length >= longest[parent].0 {
                longest[parent] = (length, Some(joint));
            }
        }
        Self { skeleton, longest }
    }

    /// Siblings with branches of about one length, the longest first.
    fn like_pairs(&self) -> Vec<[usize; 2]> {
        let length = |joint: usize| self.longest[joint].0;
        let mut pairs = Vec::new();
        for fork in self.skeleton.all() {
            let mut tops = Vec::from_iter(self.skeleton.children(fork));
            tops.sort_by(|&a, &b| length(b).total_cmp(&length(a)));
            tops.truncate(MOST_BRANCHES);
            for (index, &first) in tops.iter().enumerate() {
                let like = tops[index + 1..].iter().filter(|&&it| length(it) > 0.6 * length(first));
                pairs.extend(like.map(|&second| [first, second]));
            }
        }
        pairs.sort_by(|a, b| length(b[1]).total_cmp(&length(a[1])));
        pairs.truncate(16 * MOST_BRANCHES);
        pairs
    }

    /// The three joints on the longest path from `top` that are most like a limb's, and their cost.
    /// `centre` is half way to the other limb's top.
    fn split(&self, top: usize, centre: Vec3, is_arm: bool) -> Option<(Limb, f32)> {
        let path = successors(Some(top), |&joint| self.longest[joint].1);
        let path = Vec::from_iter(path.take(MOST_JOINTS));
        let count = path.len();
        let triples = (0..count)
            .flat_map(|end| (0..end).flat_map(move |mid| (0..mid).map(move |it| [it, mid, end])));
        let cost = |triple| self.cost(&path, triple, centre, is_arm);
        least(triples, cost).map(|best| (best.map(|index| path[index]), cost(best)))
    }

    /// A sum of squares, each in units of how much bodies differ.
    fn cost(
        &self,
        path: &[usize],
        [first, mid, end]: [usize; 3],
        centre: Vec3,
        is_arm: bool,
    ) -> f32 {
        let skeleton = self.skeleton;
        let left = |index: usize| self.longest[path[index]].0;
        let upper = skeleton.distance(path[first], path[mid]);
        let lower = skeleton.distance(path[mid], path[end]);
        let length = upper + lower;
        let lead = (left(0) - left(first)) / length;
        let lead = if is_arm { (lead - 0.25) / 0.3 } else { lead / 0.15 };
        // Twist bones may lie between the three, but in line.
        let detour = (left(first) - left(end)) / length - 1.0;
        let skipped = (end - first - 2) as f32;
        let branches = |joint| skeleton.children(joint).filter(|&it| self.longest[it].0 > 0.0);
        let has_fingers = |joint| branches(joint).nth(2).is_some();
        let is_hand = is_arm && branches(path[end]).nth(1).is_some();
        let passes_hand = path[first + 1..end].iter().any(|&joint| has_fingers(joint));
        // On short limbs, lengths alone would take a clavicle for an upper arm, or a foot for a shin.
        let shape = if is_arm {
            3.0 * falloff(0.1, 0.25, skeleton.place(path[first]).distance(centre) / length)
        } else {
            let straightness = |pose: &Vec<_>| {
                direction(pose, path[first], path[mid]).dot(direction(pose, path[mid], path[end]))
            };
            let poses = skeleton.bind.iter().chain([&skeleton.rest]);
            4.0 * falloff(0.4, 0.9, poses.map(straightness).fold(-1.0, f32::max))
        };
        ((upper / lower).ln() / 0.25).powi(2)
            + lead.powi(2)
            + (((left(end) / length).min(0.75) - 0.25) / 0.3).powi(2)
            + shape
            + (detour / 0.02).powi(2)
            + 0.3 * skipped
            + 3.0 * (f32::from(u8::from(passes_hand)) - f32::from(u8::from(is_hand)))
    }
}
