//! Joint constraints: a shared point, and what binds the turning about it.
//!
//! A limb turns far more easily about its own centre than about its joint, so solving the point and
//! the angles one after the other converges slowly. Here the point is eliminated instead. With
//! K the point's inverse mass and C the angular velocity that an impulse there gives, the angular
//! parts see the inverse inertia W = I_a⁻¹ + I_b⁻¹ - C K⁻¹ Cᵀ, and the point's impulse follows
//! from theirs. One joint on its own is so solved exactly, whatever its bodies weigh.

use super::colours::Batch;
use super::matrices::{cushion, invert, scalar, sum};
use super::movers::{Mover, Stance, Velocities, gather};
use super::turning::Turning;
use super::{Softness, Substep};
use crate::physics::link::Link;
use crate::physics::slots::Slots;
use crate::simd::{Lanes, MAX_WIDTH, Mat3s, Vec3s};

/// A stretch of over this share of the joint's size calls for more substeps.
const ALLOWED_STRETCH: f32 = 0.01;

/// A joint in each lane.
struct Pivot<F> {
    anchors: [Vec3s<F>; 2],
    start_offset: Vec3s<F>,
    size: F,
    inverse_mass: F,
    arms: [Vec3s<F>; 2],
    inverse_inertias: [Mat3s<F>; 2],
    /// From the parent's anchor to the child's.
    error: Vec3s<F>,
    /// The part of that which the spring does not pull against yet, and what it loses each second.
    excused: Vec3s<F>,
    release: Vec3s<F>,
    /// K⁻¹.
    mass: Mat3s<F>,
    /// K⁻¹ Cᵀ: the impulse that a unit angular impulse takes from the point.
    coupling: Mat3s<F>,
    impulse: Vec3s<F>,
    turning: Turning<F>,
}

pub(super) struct Joints<F>(Vec<Pivot<F>>);

impl<F: Lanes> Joints<F> {
    pub(super) fn new() -> Self {
        Self(Vec::new())
    }

    #[inline(never)]
    pub(super) fn prepare(
        &mut self,
        batches: &[Batch],
        links: &Slots<Link>,
        movers: &mut [Mover],
        substep: &Substep,
    ) {
        self.0.clear();
        F::enter(
            #[inline(always)]
            || {
                for batch in batches {
                    self.0.push(Pivot::load(batch, links, movers, substep));
                }
            },
        );
        self.measure(batches, movers, 0.0);
    }

    /// Has the errors that the step starts with close evenly over it. They were left by softer
    /// springs, and these would snap them shut with energy that the bodies never had.
    #[inline(always)]
    pub(super) fn excuse_errors(&mut self, substep: &Substep) {
        for pivot in &mut self.0 {
            (pivot.excused, pivot.release) =
                (pivot.error, pivot.error * F::splat(substep.step.recip()));
        }
    }

    /// Works out each joint's errors and masses, `seconds` after the last time.
    #[inline(never)]
    pub(super) fn measure(&mut self, batches: &[Batch], movers: &mut [Mover], seconds: f32) {
        F::enter(
            #[inline(always)]
            || {
                for (batch, pivot) in batches.iter().zip(&mut self.0) {
                    pivot.measure(&batch.stances(movers), seconds);
                }
            },
        );
    }

    /// Applies the last substep's impulses again, as a first guess.
    #[inline(never)]
    pub(super) fn warm_start(&mut self, batches: &[Batch], movers: &mut [Mover]) {
        F::enter(
            #[inline(always)]
            || {
                for (batch, pivot) in batches.iter().zip(&self.0) {
                    let mut bodies = batch.velocities(movers);
                    pivot.push(&mut bodies, pivot.impulse, pivot.turning.impulse());
                    batch.set_velocities(movers, bodies);
                }
            },
        );
    }

    #[inline(never)]
    pub(super) fn solve(
        &mut self,
        batches: &[Batch],
        movers: &mut [Mover],
        substep: &Substep,
        softness: Softness,
    ) {
        F::enter(
            #[inline(always)]
            || {
                for (batch, pivot) in batches.iter().zip(&mut self.0) {
                    let mut bodies = batch.velocities(movers);
                    pivot.solve(&mut bodies, substep, softness);
                    batch.set_velocities(movers, bodies);
                }
            },
        );
    }

    #[inline(always)]
    pub(super) fn report_strain(&self, batches: &[Batch], strains: &mut [f32]) {
        for (batch, pivot) in batches.iter().zip(&self.0) {
            batch.report_strain(
                (pivot.error.length() / (pivot.size * ALLOWED_STRETCH)).as_slice(),
                strains,
            );
        }
    }

    /// Keeps the forces for the next step, and tells `held` of each joint's bodies.
    #[inline(always)]
    pub(super) fn store(
        &self,
        batches: &[Batch],
        accepted: &[bool],
        frequency: f32,
        links: &mut Slots<Link>,
        mut held: impl FnMut([u32; 2]),
    ) {
        for (batch, pivot) in batches.iter().zip(&self.0) {
            for (lane, source) in batch.accepted(accepted) {
                let link = &mut links[source];
                link.memory = pivot.turning.memory(lane, pivot.impulse.lane(lane));
                link.memory.scale_forces(frequency);
                held(link.bodies);
            }
        }
    }
}

impl<F: Lanes> Pivot<F> {
    #[inline(always)]
    fn load(batch: &Batch, links: &Slots<Link>, movers: &mut [Mover], substep: &Substep) -> Self {
        let mut sources = [&links[batch.sources[0] as usize]; MAX_WIDTH];
        for (source, &index) in sources.iter_mut().zip(&batch.sources[..F::WIDTH]) {
            *source = &links[index as usize];
        }
        let bodies = batch.velocities::<F>(movers);
        let (zeros, nothing) = ([Vec3s::zero(); 2], Mat3s::splat(glam::Mat3::ZERO));
        Self {
            anchors: [
                Vec3s::gather(|lane| sources[lane].frames[0].position),
                Vec3s::gather(|lane| sources[lane].frames[1].position),
            ],
            start_offset: batch.start_offset(movers),
            size: F::from_fn(|lane| sources[lane].size),
            inverse_mass: bodies[0].inverse_mass + bodies[1].inverse_mass,
            arms: zeros,
            inverse_inertias: [nothing; 2],
            error: Vec3s::zero(),
            excused: Vec3s::zero(),
            release: Vec3s::zero(),
            mass: nothing,
            coupling: nothing,
            impulse: gather::<F>(|lane| {
                sources[lane].memory.point.extend(sources[lane].memory.twist).into()
            })
            .0 * F::splat(substep.seconds),
            turning: Turning::load(&sources, substep),
        }
    }

    #[inline(always)]
    fn measure(&mut self, stances: &[Stance<F>; 2], seconds: f32) {
        let mut point = scalar(self.inverse_mass);
        let mut lever = scalar(F::zero());
        for (side, stance) in stances.iter().enumerate() {
            let (arm, inertia) =
                (stance.rotation.rotate(self.anchors[side]), stance.inverse_inertia);
            // The columns I⁻¹ (r × e), for each axis e.
            let turns = Mat3s {
                x: inertia.y.mul_add(arm.z, inertia.z * -arm.y),
                y: inertia.z.mul_add(arm.x, inertia.x * -arm.z),
                z: inertia.x.mul_add(arm.y, inertia.y * -arm.x),
            };
            let moves =
                Mat3s { x: turns.x.cross(arm), y: turns.y.cross(arm), z: turns.z.cross(arm) };
            (point, lever) = (sum(point, moves), sum(lever, turns));
            (self.arms[side], self.inverse_inertias[side]) = (arm, inertia);
        }
        let shift = stances[1].shift - stances[0].shift;
        self.error = self.start_offset + (self.arms[1] - self.arms[0]) + shift;
        self.excused = self.release.mul_add(F::splat(-seconds), self.excused);
        self.mass = invert(sum(point, cushion(point)));
        self.coupling = self.mass * lever.transpose();
        if self.turning.is_bound() {
            let unpinned = sum(self.inverse_inertias[0], self.inverse_inertias[1]);
            let taken = lever * self.coupling;
            let taken = Mat3s { x: -taken.x, y: -taken.y, z: -taken.z };
            let pinned = sum(sum(unpinned, taken), cushion(unpinned));
            self.turning.measure([stances[0].rotation, stances[1].rotation], pinned, seconds);
        }
    }

    #[inline(always)]
    fn solve(&mut self, bodies: &mut [Velocities<F>; 2], substep: &Substep, softness: Softness) {
        let parting = bodies[1].at(self.arms[1]) - bodies[0].at(self.arms[0]);
        let bias = (self.error - self.excused) * F::splat(softness.rate);
        let mut rigid = self.impulse - self.mass * (parting + bias);
        let mut turn = Vec3s::zero();
        if self.turning.is_bound() {
            let pinned =
                bodies[1].angular - bodies[0].angular - self.coupling.transpose_mul(parting);
            let rigid_turn;
            (rigid_turn, turn) =
                self.turning.solve(pinned, -self.coupling.transpose_mul(bias), substep, softness);
            rigid -= self.coupling * rigid_turn;
        }
        let impulse = rigid * F::splat(softness.scale);
        self.push(bodies, impulse - self.impulse, turn);
        self.impulse = impulse;
    }

    #[inline(always)]
    fn push(&self, [parent, child]: &mut [Velocities<F>; 2], impulse: Vec3s<F>, turn: Vec3s<F>) {
        parent.push(&self.inverse_inertias[0], -impulse, impulse.cross(self.arms[0]) - turn);
        child.push(&self.inverse_inertias[1], impulse, self.arms[1].cross(impulse) + turn);
    }
}
