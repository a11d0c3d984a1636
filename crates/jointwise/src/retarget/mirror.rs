//! A skeleton's left and right.

use std::collections::HashMap;

use glam::Vec3;

use super::Skeleton;
use super::geometry::{least, middle, nearest_axis, place};
use super::humanoid::{Humanoid, meanings};
use super::names::Meaning;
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
/// and those that rest opposite each other. `None` if there are none.
pub fn mirror_pairs(skeleton: &Skeleton) -> Option<Mirror> {
    let (Pairing { pairs, .. }, normal, point) = symmetry(skeleton)?;
    let node = |joint: usize| skeleton.joints[joint].node;
    let pairs = pairs.iter().map(|&[left, right]| (node(left), node(right))).collect();
    Some(Mirror { pairs, normal, point })
}

/// For each joint, the one on the other side.
pub(super) fn images(skeleton: &Skeleton) -> Vec<Option<usize>> {
    symmetry(skeleton).map_or_else(|| vec![None; skeleton.joints.len()], |it| it.0.images)
}

/// With the plane's normal, and a point of it.
fn symmetry(skeleton: &Skeleton) -> Option<(Pairing, Vec3, Vec3)> {
    let (rest, meanings) = (&skeleton.rest, meanings(skeleton));
    let mut pairing = Pairing { images: vec![None; rest.len()], pairs: Vec::new() };
    // Four fingers of one hand can pass for limbs.
    let has_two_sides = |body: &Humanoid| {
        let [left, right] = body.limbs.thighs().map(|thigh| meanings[thigh].side);
        left.is_none() || left != right
    };
    let body = Humanoid::find(skeleton).filter(has_two_sides);
    body.iter().for_each(|body| pairing.by_parts(body));
    pairing.by_names(&meanings);

    let pairs = &pairing.pairs;
    let across = pairs.iter().map(|&[left, right]| place(rest, left) - place(rest, right)).sum();
    let center = pairs.iter().map(|&it| middle(rest, it)).sum::<Vec3>() / pairs.len() as f32;
    let (across, point) = body.map_or((across, center), |body| {
        (body.limbs.left(rest), middle(rest, body.limbs.thighs()))
    });
    let Some(normal) = across.try_normalize() else {
        // With no names to go by, the plane is the upright one across which most joints have an image.
        let tried = [Vec3::Z, Vec3::X].map(|normal| {
            let point = skeleton.all().map(|it| place(rest, it)).sum::<Vec3>() / rest.len() as f32;
            let mut pairing = pairing.clone();
            pairing.by_places(skeleton, normal, point);
            (pairing, normal, point)
        });
        return tried
            .into_iter()
            .max_by_key(|it| it.0.pairs.len())
            .filter(|it| !it.0.pairs.is_empty());
    };
    let normal =
        if normal.dot(nearest_axis(normal)) > 0.999 { nearest_axis(normal) } else { normal };
    pairing.by_places(skeleton, normal, point);
    Some((pairing, normal, point))
}

#[derive(Clone)]
struct Pairing {
    /// By joint.
    images: Vec<Option<usize>>,
    /// Left and right.
    pairs: Vec<[usize; 2]>,
}

impl Pairing {
    /// The first partner that a joint gets stays.
    fn add(&mut self, left: usize, right: usize) {
        if left != right && self.images[left].is_none() && self.images[right].is_none() {
            (self.images[left], self.images[right]) = (Some(right), Some(left));
            self.pairs.push([left, right]);
        }
    }

    fn by_parts(&mut self, body: &Humanoid) {
        let side = |side: usize| {
            let limbs = body.limbs.legs[side].into_iter().chain(body.limbs.arms[side]).map(Some);
            let fingers =
                body.fingers[side].iter().flat_map(|it| (0..3).map(|at| it.get(at).copied()));
            limbs.chain([body.clavicles[side], body.palms[side], body.toes[side]]).chain(fingers)
        };
        for (left, right) in side(0).zip(side(1)).filter_map(|(left, right)| left.zip(right)) {
            self.add(left, right);
        }
    }

    fn by_names(&mut self, meanings: &[Meaning]) {
        // Some exporters number the nodes, so a name is also tried without its last digits.
        let stems: [fn(&str) -> &str; 2] = [|it| it, |it| it.trim_end_matches(char::is_numeric)];
        for stem in stems {
            let mut waiting = HashMap::<_, [Vec<usize>; 2]>::new();
            for (joint, meaning) in meanings.iter().enumerate().rev() {
                if let Some(side) = meaning.side.filter(|_| self.images[joint].is_none()) {
                    waiting.entry(stem(&meaning.stem)).or_default()[side].push(joint);
                }
            }
            // Joints that share a stem pair up in their order.
            for meaning in meanings {
                if let Some([lefts, rights]) = waiting.get_mut(stem(&meaning.stem))
                    && let Some((left, right)) = lefts.pop().zip(rights.pop())
                {
                    self.add(left, right);
                }
            }
        }
    }

    /// Twist bones, leaves and others that have neither a part nor a side in their names.
    fn by_places(&mut self, skeleton: &Skeleton, normal: Vec3, point: Vec3) {
        let at = |joint| place(&skeleton.rest, joint) - point;
        for joint in skeleton.all() {
            let (Some(parent), None) = (skeleton.joints[joint].parent, self.images[joint]) else {
                continue;
            };
            let tolerance = 0.05 * at(joint).distance(at(parent));
            let others = skeleton.children(self.images[parent].unwrap_or(parent)).take(64);
            let miss = |other| at(other).distance(at(joint).reflect(normal));
            let other = least(others.filter(|&it| self.images[it].is_none()), miss);
            let side = at(joint).dot(normal);
            if let Some(other) = other.filter(|&it| miss(it) <= tolerance && side.abs() > tolerance)
            {
                let (left, right) = if side > 0.0 { (joint, other) } else { (other, joint) };
                self.add(left, right);
            }
        }
    }
}
