//! A humanoid's limbs, from the names of its joints.

use super::{Limb, Limbs};
use crate::retarget::Skeleton;
use crate::retarget::names::{Meaning, Part};

/// Names that can mean a limb's upper and lower bone. The first choice that the rig has is taken.
const ARMS: [[Part; 2]; 3] =
    [[Part::UpperArm, Part::Forearm], [Part::Arm, Part::Forearm], [Part::Shoulder, Part::Forearm]];
const LEGS: [[Part; 2]; 4] = [
    [Part::Thigh, Part::Shin],
    [Part::Thigh, Part::Leg],
    [Part::Leg, Part::Shin],
    [Part::Hips, Part::Shin],
];

pub(super) fn limbs(skeleton: &Skeleton, meanings: &[Meaning]) -> Option<Limbs> {
    let both = |choices, end| {
        let [left, right] = [0, 1].map(|side| limb(skeleton, meanings, side, choices, end));
        Some([left?, right?])
    };
    Some(Limbs { arms: both(&ARMS[..], Part::Hand)?, legs: both(&LEGS[..], Part::Foot)? })
}

fn limb(
    skeleton: &Skeleton,
    meanings: &[Meaning],
    side: usize,
    choices: &[[Part; 2]],
    end: Part,
) -> Option<Limb> {
    let named = |part| {
        skeleton.all().filter(move |&it| meanings[it].is(part) && meanings[it].side == Some(side))
    };
    // Joints that bear skin come before controls, and of a split bone the first piece counts.
    let pick = |part, is_linked: &dyn Fn(usize) -> bool| {
        named(part).min_by_key(|&it| (!skeleton.joints[it].bears_skin, !is_linked(it)))
    };
    choices.iter().find_map(|&[upper, lower]| {
        let has_children = |joint| skeleton.subtree(joint).len() > 1;
        let lower = pick(lower, &has_children)?;
        let is_bone = |joint: usize| {
            // `LHipJoint` lies above a thigh, and is none.
            let next = named(upper).find(|&it| skeleton.is_above(joint, it));
            upper != Part::Hips || next.is_none()
        };
        let upper = pick(upper, &|joint| skeleton.is_above(joint, lower) && is_bone(joint))?;
        let is_attached = |joint| skeleton.is_above(lower, joint);
        let mut tip = pick(end, &is_attached)?;
        // A `wrist` that bears no skin may still be where the hand turns.
        let same_name = |&it: &usize| is_attached(it) && meanings[it].is(end);
        tip = skeleton.between(lower, tip).into_iter().find(same_name).unwrap_or(tip);
        // Acclaim's `wrist` is half way down the forearm.
        if skeleton.distance(lower, tip) < 0.5 * skeleton.distance(upper, lower) {
            let is_hand = |&it: &usize| end == Part::Hand && meanings[it].is(end);
            tip = skeleton.children(tip).find(is_hand).unwrap_or(tip);
        }
        Some([upper, lower, tip])
    })
}
