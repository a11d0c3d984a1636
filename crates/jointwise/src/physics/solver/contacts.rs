//! The passes of a substep over a region's contacts: warm start, follow the move, and sweep.

use super::contact_constraint::{ContactConstraint, Row, with_rows};
use super::graph_colouring::Batch;
use super::solver_bodies::SolverBody;
use super::substep::{Half, Substep};
use crate::simd::{Lanes, Mask, Vec3s};

/// The second half of a substep starts from at most this many times the load before the first.
const MOST_GROWTH: f32 = 3.0;
/// Effective masses are worked out again for bodies that turn by this many radians in a substep.
const NOTABLE_TURN: f32 = 0.01;

pub(super) struct Contacts<F> {
    pub constraints: Vec<ContactConstraint<F>>,
    pub rows: Vec<Row<F>>,
}

impl<F: Lanes> Contacts<F> {
    pub(super) fn new() -> Self {
        Self { constraints: Vec::new(), rows: Vec::new() }
    }

    /// Applies the impulses of the half before, as a first guess.
    #[inline(never)]
    pub(super) fn warm_start(&mut self, batches: &[Batch], solver_bodies: &mut [SolverBody]) {
        F::enter(
            #[inline(always)]
            || {
                for (batch, constraint) in batches.iter().zip(&self.constraints) {
                    if !constraint.is_idle {
                        let mut bodies = batch.velocities(solver_bodies);
                        with_rows!(rows = &mut self.rows[constraint.rows.clone()] =>
                            constraint.warm_start(rows, &mut bodies));
                        batch.set_velocities(solver_bodies, bodies);
                    }
                }
            },
        );
    }

    /// Measures the points where the bodies have moved, with `left` seconds of the step to go, and
    /// warm starts the second half.
    #[inline(never)]
    pub(super) fn follow(
        &mut self,
        batches: &[Batch],
        solver_bodies: &mut [SolverBody],
        substep: &Substep,
        left: f32,
    ) {
        F::enter(
            #[inline(always)]
            || {
                for (batch, constraint) in batches.iter().zip(&mut self.constraints) {
                    with_rows!(rows = &mut self.rows[constraint.rows.clone()] =>
                        constraint.begin_second_half(rows, batch, solver_bodies, substep, left));
                }
            },
        );
    }

    /// One sweep.
    #[inline(never)]
    pub(super) fn solve(
        &mut self,
        batches: &[Batch],
        solver_bodies: &mut [SolverBody],
        substep: &Substep,
        half: Half,
    ) {
        F::enter(
            #[inline(always)]
            || {
                for (batch, constraint) in batches.iter().zip(&mut self.constraints) {
                    let mut bodies = batch.velocities::<F>(solver_bodies);
                    let rows = &mut self.rows[constraint.rows.clone()];
                    if with_rows!(rows = &mut *rows => constraint.solve(rows, &mut bodies, substep, half))
                    {
                        batch.set_velocities(solver_bodies, bodies);
                        if half == Half::Second {
                            constraint.end_substep(rows);
                        }
                    }
                }
            },
        );
    }
}

impl<F: Lanes> ContactConstraint<F> {
    #[inline(always)]
    pub(super) fn release_overlaps<const N: usize>(
        &self,
        rows: &mut [Row<F>; N],
        substep: &Substep,
    ) {
        for row in rows {
            let released = row.allowed_penetration - self.depenetration_speed * substep.seconds;
            row.allowed_penetration = released.max(F::zero());
        }
    }

    #[inline(always)]
    fn begin_second_half<const N: usize>(
        &mut self,
        rows: &mut [Row<F>; N],
        batch: &Batch,
        solver_bodies: &mut [SolverBody],
        substep: &Substep,
        left: f32,
    ) {
        self.measure(rows, &batch.poses(solver_bodies), left);
        self.patch = self.placed_patch(rows);
        self.release_overlaps(rows, substep);
        let mut bodies = batch.velocities::<F>(solver_bodies);
        let turning = bodies[0].angular.length_squared() + bodies[1].angular.length_squared();
        let turns = turning.gt(F::splat((NOTABLE_TURN * substep.frequency).powi(2)));
        if turns.any() {
            self.weigh(rows, turns);
            self.weigh_patch(turns);
        }
        if self.is_idle {
            return;
        }
        (self.patch.earlier, self.rolling.earlier) = (self.patch.impulse, self.rolling.impulse);
        let mut load = F::zero();
        for row in &*rows {
            load += row.impulse;
        }
        self.steered += load + self.patch.impulse.length_squared();
        // A blow is over, and to repeat it would throw the bodies apart before the sweep could tell.
        let weight = self.inverse_mass.recip() * (substep.weight * substep.half);
        let share = ((self.last_load + weight) * MOST_GROWTH / load).min(F::one());
        self.patch.impulse = self.patch.impulse * share;
        self.rolling.impulse = self.rolling.impulse * share;
        for row in &mut *rows {
            row.earlier = row.impulse;
            row.impulse *= share;
        }
        self.warm_start(rows, &mut bodies);
        batch.set_velocities(solver_bodies, bodies);
    }

    #[inline(always)]
    pub(super) fn end_substep(&mut self, rows: &mut [Row<F>]) {
        (self.patch.earlier, self.rolling.earlier) = (Vec3s::zero(), Vec3s::zero());
        (self.is_struck, self.last_load) = (false, F::zero());
        for row in rows {
            row.total_impulse += row.pressure();
            self.last_load += row.impulse.max(F::zero());
            (row.earlier, row.blow) = (F::zero(), F::zero());
        }
    }
}
