//! Contact constraints: no overlap, Coulomb friction at each point, and restitution.
//!
//! With the normal n from body a to body b and arms r from their centres, a point opens at the rate
//! n·(v_b - v_a) + (r_b × n)·ω_b - (r_a × n)·ω_a. While there is a gap, it may close by that much in
//! a substep and no more, which is what stops a fast body at the surface.

use std::ops::Range;

use glam::Vec3;

use super::colours::Batch;
use super::movers::{Mover, Stance, Velocities, gather};
use super::{Softness, Substep, reciprocal_or_zero, shorten};
use crate::physics::manifold::{Manifold, Point};
use crate::simd::{Lanes, Mask, Mat3s, Vec3s};

/// Overlap is pushed out no faster than gravity gives in this many seconds...
const PUSH_TIME: f32 = 0.3;
/// ...plus this many of the smaller body's radii a second.
const PUSH_RATE: f32 = 4.0;
/// An overlap of over this share of the pair's size calls for more substeps.
const ALLOWED_OVERLAP: f32 = 0.04;
/// But for no more doublings than this: some overlaps, as of a wedged body, never open.
const OVERLAP_REFINEMENT: u8 = 2;
/// An impact rebounds if it is faster than gravity gives in this many steps.
const REBOUND_STEPS: f32 = 2.0;

/// A manifold in each lane.
struct Patch<F> {
    normal: Vec3s<F>,
    /// The gap between the centres along the normal when the step began, less the radii.
    start_gap: F,
    radii: [F; 2],
    friction: F,
    restitution: F,
    size: F,
    push_limit: F,
    /// How fast gravity and loads close the gap, in m/s².
    pull: F,
    inverse_inertias: [Mat3s<F>; 2],
    rows: Range<usize>,
}

/// A point of each of those manifolds. Where one has too few, both masses are 0.
struct Row<F> {
    cores: [Vec3s<F>; 2],
    /// From each centre of mass to the core point, in the world's axes.
    arms: [Vec3s<F>; 2],
    /// r × n, and the angular velocity that a unit impulse gives.
    levers: [Vec3s<F>; 2],
    responses: [Vec3s<F>; 2],
    separation: F,
    mass: F,
    friction_mass: F,
    impulse: F,
    friction_impulse: Vec3s<F>,
    total_impulse: F,
    /// Above 0 if the point ever pushed in this step.
    peak_impulse: F,
    /// The square of the speed at which the gap would close unhindered.
    impact_square: F,
    rebound_impulse: F,
}

pub(super) struct Contacts<F> {
    patches: Vec<Patch<F>>,
    rows: Vec<Row<F>>,
}

impl<F: Lanes> Contacts<F> {
    pub(super) fn new() -> Self {
        Self { patches: Vec::new(), rows: Vec::new() }
    }

    #[inline(never)]
    pub(super) fn prepare(
        &mut self,
        batches: &[Batch],
        manifolds: &[Manifold],
        movers: &mut [Mover],
        substep: &Substep,
    ) {
        self.patches.clear();
        self.rows.clear();
        F::enter(
            #[inline(always)]
            || {
                for batch in batches {
                    self.add(batch, manifolds, movers, substep);
                }
            },
        );
    }

    #[inline(always)]
    fn add(
        &mut self,
        batch: &Batch,
        manifolds: &[Manifold],
        movers: &mut [Mover],
        substep: &Substep,
    ) {
        let mut sources = [&manifolds[batch.sources[0] as usize]; crate::simd::MAX_WIDTH];
        let (mut counts, mut most) = (F::zero(), 0);
        for lane in 0..batch.len.min(F::WIDTH) {
            sources[lane] = &manifolds[batch.sources[lane] as usize];
            counts.set_lane(lane, sources[lane].count as f32);
            most = most.max(sources[lane].count as usize);
        }
        let (normal, size) =
            gather::<F>(|lane| sources[lane].normal.extend(sources[lane].size).into());
        let [first_radius, second_radius, friction, restitution] = F::gather(|lane| {
            let Manifold { radii, friction, restitution, .. } = *sources[lane];
            [radii[0], radii[1], friction, restitution]
        });
        let (stances, bodies) = (batch.stances::<F>(movers), batch.velocities::<F>(movers));
        let patch = Patch {
            normal,
            start_gap: normal.dot(batch.start_offset(movers)) - first_radius - second_radius,
            radii: [first_radius, second_radius],
            friction,
            restitution,
            size,
            push_limit: size * PUSH_RATE + substep.gravity * PUSH_TIME,
            pull: -normal.dot(batch.relative_acceleration(movers)),
            inverse_inertias: [stances[0].inverse_inertia, stances[1].inverse_inertia],
            rows: self.rows.len()..self.rows.len() + most,
        };
        let placing = Placing::new(&patch, &stances, &bodies);
        for index in 0..most.min(4) {
            let present = counts.gt(F::splat(index as f32));
            let mut row = Row::load(|lane| &sources[lane].points[index], present, normal, substep);
            row.place(&patch, &placing);
            row.friction_mass *= row.least_sliding_mass(&patch, placing.inverse_mass);
            let closing = -row.opening(normal, &bodies);
            let fall = (patch.pull + patch.pull) * row.separation.max(F::zero());
            row.impact_square = closing.mul_add(closing.abs(), fall);
            self.rows.push(row);
        }
        self.patches.push(patch);
    }

    /// Applies the last substep's impulses again, as a first guess.
    #[inline(never)]
    pub(super) fn warm_start(&mut self, batches: &[Batch], movers: &mut [Mover]) {
        F::enter(
            #[inline(always)]
            || {
                for (batch, patch) in batches.iter().zip(&self.patches) {
                    let (mut sum, mut turns) = (Vec3s::zero(), [Vec3s::zero(); 2]);
                    for row in &self.rows[patch.rows.clone()] {
                        let impulse = patch.normal.mul_add(row.impulse, row.friction_impulse);
                        let arms = row.surface_arms(patch);
                        sum += impulse;
                        turns =
                            [turns[0] - arms[0].cross(impulse), turns[1] + arms[1].cross(impulse)];
                    }
                    let mut bodies = batch.velocities(movers);
                    bodies[0].push(&patch.inverse_inertias[0], -sum, turns[0]);
                    bodies[1].push(&patch.inverse_inertias[1], sum, turns[1]);
                    batch.set_velocities(movers, bodies);
                }
            },
        );
    }

    /// Stops the gaps from closing, and opens overlaps as a stiff spring would.
    #[inline(never)]
    pub(super) fn solve(&mut self, batches: &[Batch], movers: &mut [Mover], substep: &Substep) {
        F::enter(
            #[inline(always)]
            || {
                let Softness { rate, scale } = substep.contact;
                for (batch, patch) in batches.iter().zip(&mut self.patches) {
                    let mut bodies = batch.velocities::<F>(movers);
                    for row in &mut self.rows[patch.rows.clone()] {
                        let open = row.separation.gt(F::zero());
                        let push = (row.separation * -rate).min(patch.push_limit);
                        let goal = F::select(open, row.separation * -substep.frequency, push);
                        let scale = F::select(open, F::one(), F::splat(scale));
                        row.hold(patch.normal, &mut bodies, goal, scale);
                    }
                    batch.set_velocities(movers, bodies);
                }
            },
        );
    }

    /// After the bodies have moved: measures the points again, takes back the speed that opening
    /// the overlaps gave, and applies friction.
    #[inline(never)]
    pub(super) fn relax(&mut self, batches: &[Batch], movers: &mut [Mover], substep: &Substep) {
        F::enter(
            #[inline(always)]
            || {
                for (batch, patch) in batches.iter().zip(&mut self.patches) {
                    let (stances, mut bodies) = (batch.stances(movers), batch.velocities(movers));
                    patch.inverse_inertias =
                        [stances[0].inverse_inertia, stances[1].inverse_inertia];
                    let placing = Placing::new(patch, &stances, &bodies);
                    let rows = &mut self.rows[patch.rows.clone()];
                    for row in &mut *rows {
                        row.place(patch, &placing);
                        let goal = row.separation.max(F::zero()) * -substep.frequency;
                        row.hold(patch.normal, &mut bodies, goal, F::one());
                        row.total_impulse += row.impulse;
                    }
                    for row in rows {
                        row.rub(patch, &mut bodies);
                    }
                    batch.set_velocities(movers, bodies);
                }
            },
        );
    }

    /// Sends each point that was struck away at its share of the speed that it came with. The
    /// others hold, so that a ball bounces off a crate that stands on the floor.
    #[inline(never)]
    pub(super) fn rebound(&mut self, batches: &[Batch], movers: &mut [Mover], substep: &Substep) {
        const SWEEPS: usize = 4;
        F::enter(
            #[inline(always)]
            || {
                let mut struck = false;
                for patch in &self.patches {
                    if patch.restitution.gt(F::zero()).any() {
                        for row in &self.rows[patch.rows.clone()] {
                            struck |= row.rebound_speed(patch, substep).gt(F::zero()).any();
                        }
                    }
                }
                for _ in 0..if struck { SWEEPS } else { 0 } {
                    for (batch, patch) in batches.iter().zip(&self.patches) {
                        let mut bodies = batch.velocities::<F>(movers);
                        for row in &mut self.rows[patch.rows.clone()] {
                            row.rebound(patch, &mut bodies, substep);
                        }
                        batch.set_velocities(movers, bodies);
                    }
                }
            },
        );
    }

    #[inline(always)]
    pub(super) fn report_strain(&self, batches: &[Batch], strains: &mut [f32], substep: &Substep) {
        let most = F::splat(if substep.refinement < OVERLAP_REFINEMENT { f32::MAX } else { 1.0 });

        for (batch, patch) in batches.iter().zip(&self.patches) {
            let strain = -self.least_separation(patch) / (patch.size * ALLOWED_OVERLAP);
            batch.report_strain(strain.min(most).as_slice(), strains);
        }
    }

    #[inline(always)]
    fn least_separation(&self, patch: &Patch<F>) -> F {
        let mut least = patch.size;
        for row in &self.rows[patch.rows.clone()] {
            least = F::select(row.mass.gt(F::zero()), least.min(row.separation), least);
        }
        least
    }

    /// Keeps the forces for the next step, and tells `pushed` of each manifold that acted.
    #[inline(always)]
    pub(super) fn store(
        &self,
        batches: &[Batch],
        accepted: &[bool],
        frequency: f32,
        manifolds: &mut [Manifold],
        mut pushed: impl FnMut([u32; 2]),
    ) {
        for (batch, patch) in batches.iter().zip(&self.patches) {
            let (lanes, least) = (batch.accepted_lanes(accepted), self.least_separation(patch));
            for lane in (0..F::WIDTH).filter(|lane| lanes >> lane & 1 != 0) {
                let (manifold, mut acted) = (&mut manifolds[batch.sources[lane] as usize], false);
                for (point, row) in manifold.points.iter_mut().zip(&self.rows[patch.rows.clone()]) {
                    point.force = row.impulse.lane(lane) * frequency;
                    point.total_impulse = row.total_impulse.lane(lane);
                    point.friction = row.friction_impulse.lane(lane) * frequency;
                    point.separation = row.separation.lane(lane);
                    acted |= row.peak_impulse.lane(lane) > 0.0;
                }
                let gap = if manifold.touching { manifold.parting_gap() } else { 0.0 };
                manifold.touching = acted || least.lane(lane) <= gap;
                if acted {
                    pushed(manifold.bodies);
                }
            }
        }
    }
}

/// What the points of a patch share in one substep.
struct Placing<F> {
    axes: [Mat3s<F>; 2],
    gap: F,
    inverse_mass: F,
}

impl<F: Lanes> Placing<F> {
    #[inline(always)]
    fn new(patch: &Patch<F>, stances: &[Stance<F>; 2], bodies: &[Velocities<F>; 2]) -> Self {
        Self {
            axes: [Mat3s::from_quats(stances[0].rotation), Mat3s::from_quats(stances[1].rotation)],
            gap: patch.start_gap + patch.normal.dot(stances[1].shift - stances[0].shift),
            inverse_mass: bodies[0].inverse_mass + bodies[1].inverse_mass,
        }
    }
}

impl<F: Lanes> Row<F> {
    #[inline(always)]
    fn load<'a>(
        point: impl Fn(usize) -> &'a Point,
        present: F::Mask,
        normal: Vec3s<F>,
        substep: &Substep,
    ) -> Self {
        let quad = |vector: Vec3, number: f32| vector.extend(number).to_array();
        let (first_core, force) =
            gather::<F>(|lane| quad(point(lane).first_core, point(lane).force));
        let second_core =
            gather::<F>(|lane| quad(point(lane).second_core, point(lane).total_impulse)).0;
        let friction = gather::<F>(|lane| quad(point(lane).friction, point(lane).separation)).0;
        let presence = F::select(present, F::one(), F::zero());
        let (zero, zeros) = (F::zero(), [Vec3s::zero(); 2]);
        Self {
            cores: [first_core, second_core],
            arms: zeros,
            levers: zeros,
            responses: zeros,
            separation: zero,
            mass: zero,
            friction_mass: presence,
            impulse: force * (presence * substep.seconds),
            friction_impulse: across(normal, friction) * (presence * substep.seconds),
            total_impulse: zero,
            peak_impulse: zero,
            impact_square: zero,
            rebound_impulse: zero,
        }
    }

    #[inline(always)]
    fn place(&mut self, patch: &Patch<F>, placing: &Placing<F>) {
        let mut inverse_mass = placing.inverse_mass;
        for side in 0..2 {
            self.arms[side] = placing.axes[side] * self.cores[side];
            self.levers[side] = self.arms[side].cross(patch.normal);
            self.responses[side] = patch.inverse_inertias[side] * self.levers[side];
            inverse_mass += self.levers[side].dot(self.responses[side]);
        }
        self.separation = placing.gap + patch.normal.dot(self.arms[1] - self.arms[0]);
        self.mass = F::select(self.friction_mass.gt(F::zero()), inverse_mass.recip(), F::zero());
    }

    #[inline(always)]
    fn surface_arms(&self, patch: &Patch<F>) -> [Vec3s<F>; 2] {
        let Patch { normal, radii, .. } = *patch;
        [normal.mul_add(radii[0], self.arms[0]), normal.mul_add(-radii[1], self.arms[1])]
    }

    /// The mass that the point shows in the direction in which it slides most easily. One mass for
    /// all directions keeps friction exactly opposite to the sliding.
    #[inline(always)]
    fn least_sliding_mass(&self, patch: &Patch<F>, inverse_mass: F) -> F {
        let along = patch.normal.perpendicular();
        let along = along * along.length().recip();
        let (beside, arms) = (patch.normal.cross(along), self.surface_arms(patch));
        let (mut first, mut second, mut shared) = (F::zero(), F::zero(), F::zero());
        for (&arm, &inertia) in arms.iter().zip(&patch.inverse_inertias) {
            let (lever, other) = (arm.cross(along), arm.cross(beside));
            first += lever.dot(inertia * lever);
            second += other.dot(inertia * other);
            shared += other.dot(inertia * lever);
        }
        // The larger eigenvalue, with its squares taken at a size that cannot overflow.
        let mean = (first + second).mul_add(F::splat(0.5), inverse_mass);
        let mass = reciprocal_or_zero(mean);
        let (spread, shared) = ((first - second) * 0.5 * mass, shared * mass);
        mass / (spread.mul_add(spread, shared * shared).sqrt() + 1.0)
    }

    #[inline(always)]
    fn opening(&self, normal: Vec3s<F>, [first, second]: &[Velocities<F>; 2]) -> F {
        normal.dot(second.linear - first.linear)
            + (self.levers[1].dot(second.angular) - self.levers[0].dot(first.angular))
    }

    #[inline(always)]
    fn push(&self, normal: Vec3s<F>, [first, second]: &mut [Velocities<F>; 2], impulse: F) {
        first.linear = (normal * first.inverse_mass).mul_add(-impulse, first.linear);
        first.angular = self.responses[0].mul_add(-impulse, first.angular);
        second.linear = (normal * second.inverse_mass).mul_add(impulse, second.linear);
        second.angular = self.responses[1].mul_add(impulse, second.angular);
    }

    /// Pushes, and never pulls, so that the point opens at `goal` or faster.
    #[inline(always)]
    fn hold(&mut self, normal: Vec3s<F>, bodies: &mut [Velocities<F>; 2], goal: F, scale: F) {
        let rigid = (goal - self.opening(normal, bodies)).mul_add(self.mass, self.impulse);
        let impulse = (rigid * scale).max(F::zero());
        self.push(normal, bodies, impulse - self.impulse);
        (self.impulse, self.peak_impulse) = (impulse, self.peak_impulse.max(impulse));
    }

    #[inline(always)]
    fn rub(&mut self, patch: &Patch<F>, [first, second]: &mut [Velocities<F>; 2]) {
        let arms = self.surface_arms(patch);
        let sliding = across(patch.normal, second.at(arms[1]) - first.at(arms[0]));
        let stuck = sliding.mul_add(-self.friction_mass, self.friction_impulse);
        let impulse = shorten(stuck, patch.friction * self.impulse);
        let change = impulse - self.friction_impulse;
        first.push(&patch.inverse_inertias[0], -change, change.cross(arms[0]));
        second.push(&patch.inverse_inertias[1], change, arms[1].cross(change));
        self.friction_impulse = impulse;
    }

    /// 0 unless the point was struck. It counts only the fall that really happened.
    #[inline(always)]
    fn rebound_speed(&self, patch: &Patch<F>, substep: &Substep) -> F {
        let unfallen = (patch.pull + patch.pull) * self.separation.max(F::zero());
        let speed = (self.impact_square - unfallen).max(F::zero()).sqrt();
        let least = F::splat(substep.gravity * substep.step * REBOUND_STEPS);
        let struck = speed.gt(least) & self.total_impulse.gt(F::zero());
        F::select(struck, speed * patch.restitution, F::zero())
    }

    #[inline(always)]
    fn rebound(&mut self, patch: &Patch<F>, bodies: &mut [Velocities<F>; 2], substep: &Substep) {
        let speed = self.rebound_speed(patch, substep);
        let (struck, gap) = (speed.gt(F::zero()), self.separation.max(F::zero()));
        let goal = F::select(struck, speed, gap * -substep.frequency);
        let needed =
            (goal - self.opening(patch.normal, bodies)).mul_add(self.mass, self.rebound_impulse);
        let change = needed.max(F::zero()) - self.rebound_impulse;
        self.push(patch.normal, bodies, change);
        self.rebound_impulse += change;
        self.total_impulse += change;
        self.peak_impulse = self.peak_impulse.max(self.rebound_impulse);
        // The bodies are parting, so the next step must not start by repeating the blow.
        self.impulse = F::select(struck, F::zero(), self.impulse);
        self.friction_impulse = Vec3s::select(struck, Vec3s::zero(), self.friction_impulse);
    }
}

/// The part of `vector` that is at right angles to the unit vector `normal`.
#[inline(always)]
fn across<F: Lanes>(normal: Vec3s<F>, vector: Vec3s<F>) -> Vec3s<F> {
    normal.mul_add(-normal.dot(vector), vector)
}
