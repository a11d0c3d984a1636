//! The broad phase: a dynamic bounding volume hierarchy of fat bounds, queried for the bodies that
//! moved, as in Box2D v3's `broad_phase.c`. It keeps the list of pairs that overlap.
//!
//! The list is sorted, and follows from the boxes alone. So the shape of parry's tree, which a
//! snapshot does not hold, has no effect on the motion.

use parry3d::partitioning::{Bvh, BvhBuildStrategy, BvhWorkspace};

use super::collider::Collider;
use super::contact_limit::{Excess, Limits};
use crate::physics::slots::Slots;
use crate::physics::state::{BodyRecord, Bounds, Pair, Proxy};

/// One body in this many is queried to judge whether the tree can be walked against itself.
const SAMPLE: u32 = 32;

#[derive(Default)]
pub(super) struct BroadPhase {
    pub tree: Bvh,
    workspace: BvhWorkspace,
    /// Boxes that have changed since the tree was last built.
    wear: usize,
    found: Vec<u64>,
    merged: Vec<Pair>,
}

/// Answers which bodies are near one, and may meet it.
#[derive(Clone, Copy)]
pub(super) struct Neighbours<'a> {
    pub tree: &'a Bvh,
    pub colliders: &'a [Option<Collider>],
    pub bodies: &'a Slots<BodyRecord>,
}

impl<'a> Neighbours<'a> {
    /// Of a body that is in the tree.
    #[inline]
    pub(super) fn collider(self, body: u32) -> &'a Collider {
        self.colliders[body as usize].as_ref().expect("the tree holds only bodies with shapes")
    }

    /// The bodies that `body` collides with, of those whose fat bounds meet `bounds`, in no order.
    pub(super) fn of(self, body: u32, bounds: Bounds) -> impl Iterator<Item = (u32, &'a Collider)> {
        let others = self.paired(body, bounds).map(move |other| (other, self.collider(other)));
        others.filter(|(_, collider)| !collider.material.sensor)
    }

    /// The same for the sensors that report it, or if it is one, the bodies that it reports.
    pub(super) fn sensed_with(self, body: u32, bounds: Bounds) -> impl Iterator<Item = u32> {
        let is_sensor = move |body: u32| self.collider(body).material.sensor;
        self.paired(body, bounds).filter(move |&other| is_sensor(body) || is_sensor(other))
    }

    fn paired(self, body: u32, bounds: Bounds) -> impl Iterator<Item = u32> {
        let near = self.tree.leaves(move |node| bounds.meets(node.mins(), node.maxs()));
        near.filter(move |&other| {
            other != body && may_pair(self.colliders, self.bodies, body, other)
        })
    }
}

#[inline]
pub(super) fn may_pair(
    colliders: &[Option<Collider>],
    bodies: &Slots<BodyRecord>,
    a: u32,
    b: u32,
) -> bool {
    let both = colliders[a as usize].as_ref().zip(colliders[b as usize].as_ref());
    both.is_some_and(|(first, second)| first.may_pair(second))
        && !bodies[a.min(b) as usize].ignored.contains(&a.max(b))
}

impl BroadPhase {
    pub(super) fn reload(&mut self, boxes: impl Iterator<Item = (usize, Bounds)> + Clone) {
        let leaves = boxes.map(|(body, bounds)| (body, bounds.aabb()));
        // Parry's bulk build takes the ids of fewer than three leaves to be 0 and 1.
        if leaves.clone().nth(2).is_some() {
            self.tree = Bvh::from_iter(BvhBuildStrategy::Binned, leaves);
        } else {
            self.tree = Bvh::new();
            leaves.for_each(|(body, bounds)| self.tree.insert(bounds, body as u32));
        }
    }

    /// Brings `pairs` up to date for the `moved` bodies, whose proxies say so too. There is at least
    /// one. Past a limit, it leaves `pairs` alone.
    pub(super) fn update(
        &mut self,
        pairs: &mut Vec<Pair>,
        proxies: &[Proxy],
        moved: &[u32],
        limits: Limits,
        allowed: impl Fn(u32, u32) -> bool,
    ) -> Result<(), Excess> {
        self.maintain(moved.len());
        self.find_overlaps(proxies, moved, limits, allowed)?;
        let is_moved = |body: u32| proxies[body as usize].moved;
        let Self { found, merged, .. } = self;
        found.sort_unstable();

        let unmoved = |pair: &Pair| !pair.bodies.into_iter().any(is_moved);
        let mut old = pairs.iter().copied().peekable();
        merged.clear();
        for bodies in found.iter().map(|&key| [(key >> 32) as u32, key as u32]) {
            merged.extend(
                std::iter::from_fn(|| old.next_if(|old| old.bodies < bodies)).filter(unmoved),
            );
            let new = Pair { bodies, clearance: 0.0, travel: f32::MAX };
            merged.push(old.next_if(|old| old.bodies == bodies).unwrap_or(new));
        }
        merged.extend(old.filter(unmoved));
        if merged.len() > limits.pairs {
            return Err(too_many_pairs(limits));
        }
        std::mem::swap(pairs, merged);
        Ok(())
    }

    /// Takes back the last update.
    pub(super) fn undo(&mut self, pairs: &mut Vec<Pair>) {
        std::mem::swap(pairs, &mut self.merged);
    }

    /// Frees what a refused step has filled.
    pub(super) fn release(&mut self) {
        (self.found, self.merged) = Default::default();
    }

    /// Leaves in `found` the `allowed` pairs that have a moved body.
    fn find_overlaps(
        &mut self,
        proxies: &[Proxy],
        moved: &[u32],
        limits: Limits,
        allowed: impl Fn(u32, u32) -> bool,
    ) -> Result<(), Excess> {
        let is_moved = |body: u32| proxies[body as usize].moved;
        let walks = moved.len() * 4 > self.tree.leaf_count() as usize
            && self.is_sparse(proxies, moved, limits);
        let Self { tree, workspace, found, .. } = self;
        found.clear();
        let mut overlaps = 0;
        let mut add = |a: u32, b: u32| {
            overlaps += 1;
            if found.len() <= limits.pairs && allowed(a, b) {
                found.push(u64::from(a.min(b)) << 32 | u64::from(a.max(b)));
            }
            overlaps <= limits.overlaps && found.len() <= limits.pairs
        };
        let mut fits = true;
        if walks {
            tree.traverse_bvtt_single_tree::<false>(workspace, &mut |a, b| {
                fits = fits && (!is_moved(a) && !is_moved(b) || add(a, b));
            });
        } else {
            fits = moved.iter().all(|&body| {
                let bounds = proxies[body as usize].bounds.aabb();
                tree.intersect_aabb(&bounds)
                    .filter(|&other| other > body || !is_moved(other))
                    .all(|other| add(body, other))
            });
        }
        if fits { Ok(()) } else { Err(too_many_pairs(limits)) }
    }

    /// Whether a sample of the bodies has few enough neighbours for a walk of the tree against
    /// itself. That is quicker than a query for each, but it cannot be stopped.
    fn is_sparse(&self, proxies: &[Proxy], moved: &[u32], limits: Limits) -> bool {
        // Fibonacci hashing keeps the sample out of step with any pattern in the scene.
        let sample =
            moved.iter().filter(|&&body| body.wrapping_mul(0x9e37_79b9) < u32::MAX / SAMPLE);
        let near = |&body: &u32| {
            let bounds = proxies[body as usize].bounds;
            self.tree.leaves(move |node| bounds.meets(node.mins(), node.maxs()))
        };
        u64::from(self.tree.leaf_count()).pow(2) <= limits.overlaps as u64
            || sample.flat_map(near).nth(limits.pairs / SAMPLE as usize).is_none()
    }

    /// Moving a box only ever grows those above it, so the tree is tightened as it wears.
    fn maintain(&mut self, moved: usize) {
        let leaves = self.tree.leaf_count() as usize;
        let before = self.wear;
        self.wear += moved;
        if self.wear >= 4 * leaves {
            self.tree.rebuild(&mut self.workspace, BvhBuildStrategy::Binned);
            self.wear = 0;
        } else if self.wear * 8 / leaves != before * 8 / leaves {
            self.tree.refit(&mut self.workspace);
        }
    }

    /// Counts a new leaf as heavy wear: a tree that grew one leaf at a time is a poor one.
    pub(super) fn note_insertion(&mut self) {
        self.wear += 8;
    }
}

fn too_many_pairs(limits: Limits) -> Excess {
    Excess { what: "pairs of bodies that may be in contact", limit: limits.pairs, bodies: None }
}
