//! A skeleton's left and right.

use std::collections::HashMap;

use glam::Vec3;

use super::Skeleton;
use super::geometry::{least, middle, nearest_axis, place};
use super::humanoid::{Humanoid, meanings};
use crate::NodeId;

/// A skeleton's symmetry.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Mirror {
    /// Each left joint, with the right one.
    pub pairs: Vec<(NodeId, NodeId)>,
    /// Of the plane between them at rest, in model space. It points left, and has unit length.
    pub normal: Vec3,
    /// A point of that plane.
    pub point: Vec3,
}

/// The joints that mirror each other: a humanoid's parts, those whose names differ by their side,
/// and those that rest opposite each other under such. `None` if there are none.
pub fn mirror_pairs(skeleton: &Skeleton) -> Option<Mirror> {
    let mut images: Vec<Option<usize>> = vec![None; skeleton.joints.len()];
    let mut pairs = Vec::new();
    let mut pair = |images: &mut Vec<Option<usize>>, left: usize, right: usize| {
        if left != right && images[left].is_none() && images[right].is_none() {
            (images[left], images[right]) = (Some(right), Some(left));
            pairs.push([left, right]);
        }
    };
    let body = Humanoid::find(skeleton);
    if let Some(body) = &body {
        let side = |side: usize| {
            let limbs = body.limbs.legs[side].into_iter().chain(body.limbs.arms[side]).map(Some);
            let fingers =
                body.fingers[side].iter().flat_map(|it| (0..3).map(|at| it.get(at).copied()));
            limbs.chain([body.clavicles[side], body.palms[side], body.toes[side]]).chain(fingers)
        };
        side(0)
            .zip(side(1))
            .filter_map(|(left, right)| left.zip(right))
            .for_each(|(left, right)| pair(&mut images, left, right));
    }
    let (meanings, mut sides) = (meanings(skeleton), HashMap::<_, [Option<usize>; 2]>::new());
    // Some exporters number the nodes, so a name is also tried without its last digits.
    for stem in [(|stem| stem) as fn(&str) -> &str, |stem| stem.trim_end_matches(char::is_numeric)]
    {
        sides.clear();
        for (joint, meaning) in meanings.iter().enumerate() {
            let Some(side) = meaning.side.filter(|_| images[joint].is_none()) else { continue };
            let both = sides.entry(stem(&meaning.stem)).or_default();
            both[side].get_or_insert(joint);
            if let [Some(left), Some(right)] = *both {
                *both = [None; 2];
                pair(&mut images, left, right);
            }
        }
    }
    let rest = &skeleton.rest;
    let lefts = || {
        images
            .iter()
            .enumerate()
            .filter(|&(it, image)| image.is_some() && meanings[it].side == Some(0))
    };
    let (across, point) = match &body {
        Some(body) => (body.limbs.left(rest), middle(rest, body.limbs.thighs())),
        None => {
            let both = || lefts().filter_map(|(left, &right)| Some([left, right?]));
            let across = both().map(|[left, right]| place(rest, left) - place(rest, right)).sum();
            (across, both().map(|it| middle(rest, it)).sum::<Vec3>() / both().count() as f32)
        }
    };
    let normal = across.try_normalize()?;
    let normal =
        if normal.dot(nearest_axis(normal)) > 0.999 { nearest_axis(normal) } else { normal };

    // Twist bones, leaves and others that have neither a part nor a side in their names.
    let image_of = |joint| point + (place(rest, joint) - point).reflect(normal);
    for joint in skeleton.all() {
        let Some(parent) = skeleton.joints[joint].parent.filter(|_| images[joint].is_none()) else {
            continue;
        };
        let tolerance = 0.05 * place(rest, joint).distance(place(rest, parent));
        let others = skeleton.children(images[parent].unwrap_or(parent)).take(64);
        let miss = |other| place(rest, other).distance(image_of(joint));
        let other = least(others.filter(|&it| images[it].is_none()), miss);
        let side = (place(rest, joint) - point).dot(normal);
        if let Some(other) = other.filter(|&it| miss(it) <= tolerance && side.abs() > tolerance) {
            let (left, right) = if side > 0.0 { (joint, other) } else { (other, joint) };
            pair(&mut images, left, right);
        }
    }
    let node = |joint: usize| skeleton.joints[joint].node;
    Some(Mirror {
        pairs: pairs.iter().map(|&[left, right]| (node(left), node(right))).collect(),
        normal,
        point,
    })
}
