//! The fingers of a hand, by their names or else by where they start.

use std::iter::successors;

use crate::retarget::Skeleton;
use crate::retarget::geometry::least;
use crate::retarget::names::{Meaning, Part};

/// No hand has more branches, with its props and sockets.
const MOST_CHAINS: usize = 16;

/// From the thumb to the little finger, each with up to three joints: no metacarpal, and no tip.
pub(super) fn fingers(skeleton: &Skeleton, meanings: &[Meaning], hand: usize) -> [Vec<usize>; 5] {
    let chains = chains(skeleton, meanings, hand);
    let mut fingers = <[Vec<usize>; 5]>::default();
    for chain in &chains {
        let number = chain.iter().find_map(|&joint| match meanings[joint].part {
            Some(Part::Finger(number)) => Some(number),
            _ => None,
        });
        if let Some(number) = number.filter(|&number| fingers[number].len() < chain.len()) {
            fingers[number].clone_from(chain);
        }
    }
    if fingers.iter().all(Vec::is_empty) {
        fingers = by_place(skeleton, hand, chains);
    }
    for (number, finger) in fingers.iter_mut().enumerate() {
        let is_named = finger.len() > 1 && meanings[finger[0]].is(Part::Metacarpal);
        if number > 0 && (is_named || starts_in_palm(skeleton, hand, finger)) {
            finger.remove(0);
        }
        finger.truncate(3);
    }
    fingers
}

/// The unbranched chains that end under `hand`.
fn chains(skeleton: &Skeleton, meanings: &[Meaning], hand: usize) -> Vec<Vec<usize>> {
    let counts = |joint: usize| {
        let is_joint = skeleton.joints[joint].is_bone || meanings[joint].part.is_some();
        is_joint && !meanings[joint].is_helper
    };
    let children = |joint| skeleton.children(joint).filter(move |&child| counts(child));
    let (mut chains, mut open) = (Vec::new(), Vec::from_iter(children(hand)));
    while let Some(top) = open.pop() {
        let only_child =
            |&joint: &usize| children(joint).next().filter(|_| children(joint).count() == 1);
        let chain = Vec::from_iter(successors(Some(top), only_child));
        let before = open.len();
        open.extend(children(chain[chain.len() - 1]));
        if open.len() == before && chains.len() < MOST_CHAINS {
            chains.push(chain);
        }
    }
    chains
}

/// A metacarpal is longer than its way from the wrist, and a finger's first bone is shorter.
fn starts_in_palm(skeleton: &Skeleton, hand: usize, chain: &[usize]) -> bool {
    chain.len() > 3 && skeleton.distance(chain[0], chain[1]) > skeleton.distance(hand, chain[0])
}

fn by_place(skeleton: &Skeleton, hand: usize, mut chains: Vec<Vec<usize>>) -> [Vec<usize>; 5] {
    let mut fingers = <[Vec<usize>; 5]>::default();
    chains.retain(|chain| chain.len() > 1);
    let end = |chain: &[usize]| skeleton.distance(hand, chain[chain.len().min(3) - 1]);
    let knuckle = |chain: &[usize]| chain[usize::from(starts_in_palm(skeleton, hand, chain))];
    // The thumb starts near the wrist, and does not get far.
    let nearness = |chain: &[usize]| skeleton.distance(hand, knuckle(chain)) + 0.5 * end(chain);
    chains.sort_by(|a, b| nearness(a).total_cmp(&nearness(b)));
    match chains.len() {
        1 => fingers[1] = chains.remove(0),
        2..=5 => fingers[0] = chains.remove(0),
        _ => return fingers,
    }
    let Some(&thumb) = fingers[0].get(1) else { return fingers };
    let knuckles = Vec::from_iter(chains.iter().map(|chain| skeleton.place(knuckle(chain))));
    let spans = knuckles.iter().flat_map(|&from| knuckles.iter().map(move |&to| (from, to)));
    let Some((from, to)) = least(spans, |(from, to)| -from.distance(to)) else { return fingers };
    let away = (to - from) * (from.midpoint(to) - skeleton.place(thumb)).dot(to - from).signum();
    let across = |chain: &[usize]| skeleton.place(knuckle(chain)).dot(away);
    chains.sort_by(|a, b| across(a).total_cmp(&across(b)));
    for (finger, chain) in fingers[1..].iter_mut().zip(chains) {
        *finger = chain;
    }
    fingers
}
