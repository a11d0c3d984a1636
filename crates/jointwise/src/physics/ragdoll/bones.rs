//! Choosing the bones that get a body.

use std::collections::BTreeMap;

use glam::{Affine3A, Vec3};

use crate::{Error, NodeId, Poses};

/// A last bone gets a body if its flesh reaches this share of the character's size: a hand does,
/// and a finger does not.
const LEAST_REACH: f32 = 0.08;

/// A foot needs only this much, as it would be in the floor if it were held at an angle.
const LEAST_FOOT_REACH: f32 = 0.04;

/// Flesh within this share of the character's size from its lowest point belongs to a foot.
const SOLE: f32 = 0.02;

/// Three or more last bones on one bone, none reaching this share, are fingers with their palm.
const LONGEST_FINGER: f32 = 0.15;

/// An inner bone gets a body if it is this share of the character's size from the next.
const LEAST_LENGTH: f32 = 0.04;

/// A node of the rig at rest. Points are in the world.
pub(super) struct Bone {
    pub node: NodeId,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    pub world: Affine3A,
    pub origin: Vec3,
    pub is_joint: bool,
    /// Its own points, and those of the bones that were merged into it.
    pub flesh: Vec<Vec3>,
    /// No point of its flesh is farther than this from its origin.
    pub reach: f32,
    /// The origin of the child that carries its line on.
    pub tip: Option<Vec3>,
    /// The origins of the nearest kept bones under it.
    pub ends: Vec<Vec3>,
    pub kept: bool,
}

/// Every node of a rig, parents first.
pub(super) struct Skeleton {
    pub bones: Vec<Bone>,
    places: BTreeMap<usize, usize>,
    /// The longest side of the box around the flesh.
    pub size: f32,
    /// The height of its lowest point.
    bottom: f32,
}

impl Skeleton {
    pub fn new(rest: &mut Poses) -> Result<Self, Error> {
        let mut skeleton =
            Self { bones: Vec::new(), places: BTreeMap::new(), size: 0.0, bottom: 0.0 };
        for (place, node) in rest.rig().nodes().collect::<Vec<_>>().into_iter().enumerate() {
            let parent = rest.rig().parent(node)?.map(|parent| skeleton.place(parent));
            parent.inspect(|&parent| skeleton.bones[parent].children.push(place));
            let world = rest.world(0, node)?;
            skeleton.places.insert(node.index(), place);
            skeleton.bones.push(Bone {
                node,
                parent,
                children: Vec::new(),
                world,
                origin: world.translation.into(),
                is_joint: false,
                flesh: Vec::new(),
                reach: 0.0,
                tip: None,
                ends: Vec::new(),
                kept: false,
            });
        }
        Ok(skeleton)
    }

    /// `node` must be in the rig.
    pub fn place(&self, node: NodeId) -> usize {
        self.places[&node.index()]
    }

    pub fn bone(&mut self, node: NodeId) -> &mut Bone {
        let place = self.place(node);
        &mut self.bones[place]
    }

    /// Gives a skeleton with no skin a thin one, except on helpers and the roots above its hips.
    pub fn invent_flesh(&mut self, name: impl Fn(NodeId) -> String) {
        let mut solid = vec![false; self.bones.len()];
        let mut helper = solid.clone();
        for (place, bone) in self.bones.iter().enumerate() {
            helper[place] = is_helper(&name(bone.node)) || bone.parent.is_some_and(|p| helper[p]);
            solid[place] = bone.is_joint && !helper[place];
        }
        let limbs = |bone: &Bone| bone.children.iter().filter(|&&child| solid[child]).count();
        let hips = (0..solid.len()).find(|&place| solid[place] && limbs(&self.bones[place]) > 1);
        for root in std::iter::successors(hips, |&place| self.bones[place].parent).skip(1) {
            solid[root] = false;
        }
        let origins =
            self.bones.iter().zip(&solid).filter(|bone| *bone.1).map(|bone| bone.0.origin);
        let thickest = 0.03 * longest_side(origins);
        for place in (0..solid.len()).filter(|&place| solid[place]) {
            let Some(parent) = self.bones[place].parent.filter(|&p| solid[p]) else { continue };
            let (from, to) = (self.bones[parent].origin, self.bones[place].origin);
            let Some(along) = (to - from).try_normalize() else { continue };
            let (u, v) = along.any_orthonormal_pair();
            let ring = [u, v, -u, -v].map(|side| side * thickest.min(0.4 * from.distance(to)));
            self.bones[parent].flesh.extend(ring.iter().flat_map(|&side| [from + side, to + side]));
        }
    }

    /// Marks the bones that get a body, and gives each the flesh of the lesser ones under it.
    pub fn choose(&mut self, forced: &BTreeMap<usize, bool>) {
        self.size = longest_side(self.bones.iter().flat_map(|bone| bone.flesh.iter().copied()));
        let heights = self.bones.iter().flat_map(|bone| &bone.flesh).map(|point| point.y);
        self.bottom = heights.fold(f32::INFINITY, f32::min);
        let mut under_flesh = vec![false; self.bones.len()];
        for (place, bone) in self.bones.iter_mut().enumerate() {
            bone.reach = bone.flesh.iter().map(|p| p.distance(bone.origin)).fold(0.0, f32::max);
            let above = under_flesh[place] || !bone.flesh.is_empty();
            bone.children.iter().for_each(|&child| under_flesh[child] = above);
        }
        for place in (0..self.bones.len()).rev() {
            self.absorb_children(place, forced);
            let bone = &self.bones[place];
            let length = bone.ends.iter().map(|end| end.distance(bone.origin)).fold(0.0, f32::max);
            let earns = if !under_flesh[place] {
                bone.reach > 0.0
            } else if bone.ends.is_empty() {
                let least = if self.is_foot(bone) { LEAST_FOOT_REACH } else { LEAST_REACH };
                bone.reach >= least * self.size
            } else {
                length >= LEAST_LENGTH * self.size
            };
            let kept = forced.get(&place).copied().unwrap_or(bone.is_joint && earns);
            self.bones[place].kept = kept;
        }
    }

    pub fn is_foot(&self, bone: &Bone) -> bool {
        bone.flesh.iter().any(|point| point.y < self.bottom + SOLE * self.size)
    }

    fn absorb_children(&mut self, place: usize, forced: &BTreeMap<usize, bool>) {
        let (origin, children) = (self.bones[place].origin, self.bones[place].children.clone());
        let span = |child: &Bone| {
            let ends = child.ends.iter().map(|end| end.distance(child.origin));
            child.origin.distance(origin) + ends.fold(child.reach, f32::max)
        };
        let fleshy = children.iter().map(|&child| &self.bones[child]);
        let fleshy = fleshy.filter(|child| child.reach > 0.0 || !child.ends.is_empty());
        let tip = fleshy.max_by(|a, b| span(a).total_cmp(&span(b))).map(|child| child.origin);
        self.bones[place].tip = tip.filter(|&tip| tip != origin);
        let kept = || children.iter().map(|&child| &self.bones[child]).filter(|child| child.kept);
        let is_finger =
            |bone: &Bone| bone.ends.is_empty() && bone.reach < LONGEST_FINGER * self.size;
        let is_hand = kept().count() >= 3 && kept().all(is_finger);
        for child in children {
            let (above, below) = self.bones.split_at_mut(child);
            let (bone, child_bone) = (&mut above[place], &mut below[0]);
            if !forced.contains_key(&child)
                && (is_hand || is_twist_bone(child_bone, origin, bone.tip))
            {
                child_bone.kept = false;
            }
            if child_bone.kept {
                bone.ends.push(child_bone.origin);
                continue;
            }
            merge(&mut bone.ends, &mut child_bone.ends);
            if !child_bone.flesh.is_empty() {
                bone.reach = bone.reach.max(child_bone.reach + child_bone.origin.distance(origin));
                bone.flesh.push(child_bone.origin);
                merge(&mut bone.flesh, &mut child_bone.flesh);
            }
        }
    }
}

/// Moves the shorter list onto the longer, so that a deep chain is merged in n log n.
fn merge(into: &mut Vec<Vec3>, from: &mut Vec<Vec3>) {
    if into.len() < from.len() {
        std::mem::swap(into, from);
    }
    into.append(from);
}

/// Whether `bone` is a last bone whose flesh lies along its parent, from `start` to `tip`.
fn is_twist_bone(bone: &Bone, start: Vec3, tip: Option<Vec3>) -> bool {
    let Some(tip) = tip.filter(|_| bone.kept && bone.ends.is_empty()) else { return false };
    let (line, offset) = (tip - start, centroid(&bone.flesh) - start);
    let along = offset.dot(line) / line.length_squared();
    (0.0..1.0).contains(&along) && offset.distance(line * along) < 0.2 * line.length()
}

/// Whether a word of the name marks a control, as in `handIK.l` or `knee_pole`.
fn is_helper(name: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    let mut words = lower.split(|letter: char| !letter.is_ascii_alphabetic());
    name.contains("IK") && name != name.to_ascii_uppercase()
        || words.any(|word| ["ik", "pole", "target", "ctrl", "control"].contains(&word))
}

pub(super) fn centroid(points: &[Vec3]) -> Vec3 {
    let sum: glam::DVec3 = points.iter().map(|point| point.as_dvec3()).sum();
    (sum / points.len() as f64).as_vec3()
}

fn longest_side(points: impl Iterator<Item = Vec3>) -> f32 {
    let (low, high) = crate::physics::shape::surface::bounds(points.map(Into::into));
    (high - low).max_element().max(0.0) as f32
}
