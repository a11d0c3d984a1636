//! The narrow phase, with persistent manifolds. A pair that was found apart is not tested until it
//! could have closed, and a manifold is kept while its bodies have barely moved.

use glam::{Vec3, Vec3A};

use super::SPECULATIVE_MARGIN;
use super::broad_phase::Neighbours;
use super::collider::Collider;
use super::contact_limit::Budget;
use super::contact_pair::{ContactPair, Findings, MOST_PIECES};
use super::form::Form;
use super::manifold_list::Edits;
use super::manifold_merging::Merged;
use super::sweep::Sweep;
use crate::physics::BodyKind;
use crate::physics::state::{Manifold, Motion, Pair, Point};

/// A manifold is kept until its bodies have moved by this share of the pair's size.
pub(super) const KEPT_TRAVEL: f32 = 0.04;

/// What every task reads.
pub(super) struct Scene<'a> {
    pub neighbours: Neighbours<'a>,
    pub motions: &'a [Motion],
    /// The last step's, in the order of their pairs.
    pub manifolds: &'a [Manifold],
    /// Gravity times a step squared, in metres.
    pub sag: f32,
    pub seconds: f32,
    /// How many steps ahead a contact can act: the last substep slows what would close in the next.
    pub horizon: f32,
    /// Whether any shape grows in this step.
    pub has_growth: bool,
    pub budget: Budget,
}

/// One thread's share of the pairs.
#[derive(Default)]
pub(super) struct Task {
    pub edits: Edits,
    /// The pairs as they were, for a step that is refused.
    pub old_pairs: Vec<Pair>,
    /// The pairs with a sensor, which are tested after the step.
    pub sensor_pairs: Vec<[u32; 2]>,
    /// The bodies that are deep in a mesh.
    pub pressed: Vec<u32>,
    /// The first pair with too many pieces.
    pub refused: Option<[u32; 2]>,
    found: Findings,
}

#[inline]
pub(super) fn key(manifold: &Manifold) -> [u32; 2] {
    let [first, second] = manifold.bodies;
    [first.min(second), first.max(second)]
}

impl Task {
    pub(super) fn run(&mut self, pairs: &mut [Pair], scene: &Scene) {
        self.edits.clear();
        self.old_pairs.clear();
        self.sensor_pairs.clear();
        self.pressed.clear();
        self.refused = None;
        if scene.budget.is_spent() {
            return;
        }
        self.old_pairs.extend_from_slice(pairs);
        let all = scene.manifolds;
        let mut end = all.partition_point(|manifold| key(manifold) < pairs[0].bodies);
        for pair in pairs {
            let start = end + all[end..].iter().take_while(|old| key(old) < pair.bodies).count();
            end = start + all[start..].iter().take_while(|old| key(old) == pair.bodies).count();
            if self.update(pair, &all[start..end], scene) {
                self.edits.keep(start..end);
            }
        }
        scene.budget.spend_contacts(self.edits.len());
    }

    /// Makes new manifolds for the pair, unless it gives true: the `old` ones still hold.
    #[inline]
    fn update(&mut self, pair: &mut Pair, old: &[Manifold], scene: &Scene) -> bool {
        let [first, second] = pair.bodies.map(|body| scene.neighbours.collider(body));
        if first.material.sensor || second.material.sensor {
            self.sensor_pairs.push(pair.bodies);
            return false;
        }
        let (a, b) = (&first.prediction, &second.prediction);
        if !a.active && !b.active {
            return true;
        }
        pair.travel = (pair.travel + a.travel + b.travel).min(f32::MAX);
        let size = first.size.min(second.size);
        let travel = a.shift.distance(b.shift) + a.sweep + b.sweep;
        let unyielding = first.kind != BodyKind::Dynamic || second.kind != BodyKind::Dynamic;
        let jolt = if unyielding { a.jolt + b.jolt } else { 0.0 };
        let margin = SPECULATIVE_MARGIN * size + scene.sag + jolt;
        if pair.clearance - pair.travel > margin + travel {
            return false;
        }
        if pair.travel + travel < KEPT_TRAVEL * size {
            // A gap that may close now has to be looked at: the bodies may pass each other.
            let closing = (travel + 2.0 * a.bend.distance(b.bend)) * scene.horizon;
            let is_open =
                |old: &Manifold| old.points().iter().all(|point| point.separation > closing);
            if old.iter().all(|old| old.touching || old.is_spare || is_open(old)) {
                return true;
            }
        }
        let (mut bodies, mut colliders) = (pair.bodies, [first, second]);
        if first.size < second.size {
            bodies.reverse();
            colliders.reverse();
        }
        self.test(pair, &scene.contact_pair(bodies, colliders, old, margin));
        false
    }

    fn test(&mut self, pair: &mut Pair, contact: &ContactPair) {
        let (found, budget) = (&mut self.found, &contact.scene.budget);
        if budget.is_spent() {
            return;
        }
        pair.clearance = contact.collide(found);
        budget.spend_pieces(found.pieces);
        if found.pieces > MOST_PIECES {
            self.refused.get_or_insert(pair.bodies);
            return;
        }
        self.pressed.extend(found.is_pressed.then_some(contact.bodies[1]));
        let has_parts = contact.colliders.iter().any(|it| matches!(it.form, Form::Compound(_)));
        let made = self.edits.add(|manifolds| {
            found
                .patches
                .merge(contact.size, has_parts, |merged| manifolds.push(contact.manifold(merged)));
        });
        inherit_warm_start(made, contact.old);
        let is_fleeting =
            found.is_near_miss || found.is_pressed || made.iter().any(|made| made.growth != 0.0);
        pair.travel = if is_fleeting { f32::MAX } else { 0.0 };
    }
}

impl Scene<'_> {
    #[inline]
    fn contact_pair<'a>(
        &'a self,
        bodies: [u32; 2],
        colliders: [&'a Collider; 2],
        old: &'a [Manifold],
        margin: f32,
    ) -> ContactPair<'a> {
        let [first, second] = colliders;
        let (a, b) = (&first.prediction, &second.prediction);
        let (shift, size) = ((b.shift - a.shift) * self.horizon, second.size);
        let pivots =
            bodies.map(|body| Vec3A::from(self.motions[body as usize].center) - second.center);
        // Of a large body that turns, only the part near the other matters.
        let near = pivots[0].distance(pivots[1]) + second.outer_radius + shift.length();
        let turning = (a.sweep.min(a.turn.length() * near + a.pushed) + b.sweep) * self.horizon;
        let tolerance = Sweep::tolerance(size, shift);
        let bend = (b.bend - a.bend) * (self.horizon * self.horizon);
        let turns = [a.turn * self.horizon, b.turn * self.horizon];
        let sweep = Sweep { shift, bend, pivots, turns, tolerance };
        ContactPair {
            scene: self,
            bodies,
            colliders,
            old,
            size,
            sweep,
            turning,
            reach: margin + turning,
        }
    }
}

impl ContactPair<'_> {
    #[inline]
    fn manifold(&self, Merged { normal, radii, points: found, is_spare }: Merged) -> Manifold {
        let [first, second] = self.colliders.map(|collider| collider.material);
        let rotations =
            self.bodies.map(|body| self.scene.motions[body as usize].rotation.conjugate());
        let mut points = [Point::default(); 4];
        for (point, found) in points.iter_mut().zip(found) {
            [point.first_core, point.second_core] = [0, 1].map(|side| {
                (rotations[side] * (found.cores[side] - self.sweep.pivots[side])).into()
            });
            point.separation = found.gap;
        }
        let mut manifold = Manifold {
            normal: normal.into(),
            size: self.size,
            radii,
            friction: (first.friction + second.friction) / 2.0,
            restitution: (first.restitution + second.restitution) / 2.0,
            bodies: self.bodies,
            count: found.len() as u32,
            rolling: glam::Vec3::ZERO,
            growth: 0.0,
            touching: false,
            is_spare,
            points,
        };
        if self.scene.has_growth {
            manifold.growth =
                (self.growth(&manifold, 0) + self.growth(&manifold, 1)) / self.scene.seconds;
        }
        manifold
    }

    /// How far growth has moved one side's surface toward the other, on average over the points.
    /// The shape is taken to be its old self, stretched from the old bounds to the new.
    fn growth(&self, manifold: &Manifold, side: usize) -> f32 {
        let body = self.bodies[side] as usize;
        let record = &self.scene.neighbours.bodies[body];
        let (Some(old), Some((shape, pose))) = (record.grows_from, &record.shape) else {
            return 0.0;
        };
        let (new, to_shape) = (shape.bounds(), pose.inverse());
        let toward = if side == 0 { manifold.normal } else { -manifold.normal };
        let toward = to_shape.rotation * (self.scene.motions[body].rotation.conjugate() * toward);
        let moved = |point: &Point| {
            let core = [point.first_core, point.second_core][side];
            let surface = to_shape.transform_point(core) + toward * manifold.radii[side];
            let shares = (surface - new.0) / (new.1 - new.0).max(Vec3::splat(f32::MIN_POSITIVE));
            let [low, high] = [new.0 - old.0, new.1 - old.1];
            toward.dot(low + (high - low) * shares.clamp(Vec3::ZERO, Vec3::ONE))
        };
        manifold.points().iter().map(moved).sum::<f32>() / manifold.count as f32
    }
}

/// Hands each force of the `old` manifolds to the nearest new point with a like normal, so that the
/// load that the pair carries is kept when its points change.
#[inline]
fn inherit_warm_start(manifolds: &mut [Manifold], old: &[Manifold]) {
    for old in old {
        let is_like = |new: &Manifold| {
            !new.is_spare && new.bodies == old.bodies && new.normal.dot(old.normal) > 0.8
        };
        for new in manifolds.iter_mut().filter(|new| is_like(new)) {
            new.touching |= old.touching;
        }
        if let Some(new) = manifolds.iter_mut().find(|new| is_like(new)) {
            new.rolling += old.rolling;
        }
        for before in old.points().iter().filter(|point| point.force > 0.0) {
            let mut nearest = (f32::MAX, None);
            for new in manifolds.iter_mut().filter(|new| is_like(new)) {
                let turned = new.normal.distance_squared(old.normal) * new.size * new.size;
                for point in &mut new.points[..new.count as usize] {
                    let square = point.second_core.distance_squared(before.second_core) + turned;
                    if square < nearest.0 {
                        nearest = (square, Some(point));
                    }
                }
            }
            if let Some(point) = nearest.1 {
                point.force += before.force;
                point.friction += before.friction;
            }
        }
    }
}
