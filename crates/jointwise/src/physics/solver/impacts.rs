//! Restitution, by generalised reflections (Smith, Kaufman, Vouga, Tamstorf and Grinspun, 2012).
//!
//! Before a substep, the points that will strike in it rebound together, by Newton's law. That is
//! repeated until none is left. No such round adds energy, and a blow runs along a row of balls from
//! one to the next. The substep then keeps the speeds that this has left at the struck points, while
//! joints and the other contacts hold.

use super::contact_constraint::{ContactConstraint, Row, couplings, with_rows};
use super::contacts::Contacts;
use super::graph_colouring::Batch;
use super::normal_block;
use super::solver_bodies::{SHIFT, START, SolverBody, Velocities};
use super::substep::Substep;
use crate::simd::{Lanes, Mask, Vec3s};

/// A blow passes through this many bodies in a substep. The rest of it is inelastic.
pub(super) const MOST_ROUNDS: usize = 48;
/// A round is swept up to this many times, until its speeds are right to this share.
pub(super) const MOST_SWEEPS: usize = 48;
const TOLERANCE: f32 = 1e-3;
/// An impact rebounds if it is faster than gravity and forces would close its gap in this many steps,
const RESTITUTION_STEPS: f32 = 2.0;
/// taking at least this share of them to act along its normal.
const LEAST_SLOPE: f32 = 0.1;
/// Nor does one under this many sizes a second. Rounding would make bodies at rest rebound as one.
const LEAST_RATE: f32 = 0.01;

/// The slowest impact that rebounds, between bodies with these `accelerations`. A slower one would
/// chatter.
#[inline(always)]
pub(super) fn least_impact<F: Lanes>(
    normal: Vec3s<F>,
    [first, second]: [Vec3s<F>; 2],
    size: F,
    substep: &Substep,
) -> F {
    let along = normal.dot(first).abs().max(normal.dot(second).abs());
    let whole = first.length_squared().max(second.length_squared()).sqrt();
    let falling = along.max(whole * LEAST_SLOPE) * (substep.step * RESTITUTION_STEPS);
    falling.max(size * LEAST_RATE)
}

#[derive(Clone, Copy)]
pub(super) enum Stage {
    /// Starts a round: finds the points that strike, and the speeds that they are to leave at.
    Find,
    /// One sweep over those.
    Reflect,
    /// After the last round: notes the speeds that the struck points are to keep.
    Keep,
}

impl<F: Lanes> Contacts<F> {
    /// Gives whether `stage` found anything to do.
    #[inline(never)]
    pub(super) fn rebound(
        &mut self,
        stage: Stage,
        batches: &[Batch],
        solver_bodies: &mut [SolverBody],
        substep: &Substep,
    ) -> bool {
        F::enter(
            #[inline(always)]
            || {
                let mut acted = false;
                for (batch, constraint) in batches.iter().zip(&mut self.constraints) {
                    let takes_part = match stage {
                        Stage::Find => constraint.restitution.gt(F::zero()).any(),
                        Stage::Reflect => constraint.is_striking,
                        Stage::Keep => true,
                    };
                    if takes_part {
                        let rows = &mut self.rows[constraint.rows.clone()];
                        acted |= match stage {
                            Stage::Find => {
                                constraint.find_strikes(rows, batch, solver_bodies, substep)
                            }
                            Stage::Reflect => {
                                with_rows!(rows = rows => constraint.reflect(rows, batch, solver_bodies))
                            }
                            Stage::Keep => {
                                with_rows!(rows = rows => constraint.keep_rebounds(rows, batch, solver_bodies))
                            }
                        };
                    }
                }
                acted
            },
        )
    }
}

impl<F: Lanes> ContactConstraint<F> {
    #[inline(always)]
    fn find_strikes(
        &mut self,
        rows: &mut [Row<F>],
        batch: &Batch,
        solver_bodies: &mut [SolverBody],
        substep: &Substep,
    ) -> bool {
        let (zero, normal, seconds) = (F::zero(), self.surfaces.normal, F::splat(substep.seconds));
        let bodies = self.follow(rows, batch, solver_bodies);
        let opening = normal.dot(bodies[1].linear - bodies[0].linear) - self.growth;
        (self.is_striking, self.moment) = (false, seconds);
        for row in &mut *rows {
            let closing = -row.speed(opening, &bodies);
            let mean = self.pull.mul_add(F::splat(substep.half), closing);
            let strikes = (row.presence * self.restitution).gt(zero)
                & closing.gt(self.least_impact)
                & row.separation.lt(mean * seconds);
            self.is_striking |= strikes.any();
            self.moment = F::select(strikes, self.moment.min(row.separation / mean), self.moment);
            (row.closing, row.round_impulse) = (F::select(strikes, closing, zero), zero);
        }
        self.moment = self.moment.max(zero);
        for row in rows {
            // The bodies get now what they would get then, when they have fallen a little farther.
            let change = self.pull.mul_add(self.moment, row.closing) * (self.restitution + 1.0);
            row.rebound = change - row.closing + self.growth;
        }
        self.is_struck |= self.is_striking;
        self.is_idle &= !self.is_striking;
        self.is_striking
    }

    #[inline(always)]
    fn reflect<const N: usize>(
        &mut self,
        rows: &mut [Row<F>; N],
        batch: &Batch,
        solver_bodies: &mut [SolverBody],
    ) -> bool {
        let (zero, coupling, before) =
            (F::zero(), couplings(rows), batch.velocities::<F>(solver_bodies));
        let opening = self.surfaces.normal.dot(before[1].linear - before[0].linear);
        let (mut free, mut strikes) = ([zero; N], [F::Mask::splat(false); N]);
        for point in 0..N {
            strikes[point] = rows[point].closing.gt(zero);
            free[point] = rows[point].speed(opening, &before) - rows[point].rebound;
            for other in 0..N {
                free[point] -= coupling[point][other] * rows[other].round_impulse;
            }
        }
        let mut changes = normal_block::solve(&coupling, &free, &strikes, strikes);
        let mut matters = F::Mask::splat(false);
        for point in 0..N {
            changes[point] -= rows[point].round_impulse;
            let speed = changes[point].abs() * coupling[point][point];
            matters = matters | speed.gt(rows[point].closing * TOLERANCE);
        }
        if !matters.any() {
            return false;
        }
        for point in 0..N {
            changes[point] = F::select(matters, changes[point], zero);
            rows[point].round_impulse += changes[point];
            rows[point].blow += changes[point];
        }
        let mut after = before;
        self.push(rows, &mut after, &changes);
        batch.set_velocities(solver_bodies, after);
        for side in 0..2 {
            let mut body = batch.side(solver_bodies, side);
            let change = after[side].linear - before[side].linear;
            // A blow is not to be repeated with the warm start.
            let mut free = body.free_velocities::<F>();
            free.linear += change;
            free.angular += after[side].angular - before[side].angular;
            body.set_free_velocities(free);
            // It moves at its new speed for the whole substep, so it starts that much farther back.
            let (shift, gyroscopic) = body.read::<F>(SHIFT);
            let early = self.moment * body.read::<F>(START).1;
            body.write(SHIFT, change.mul_add(-early, shift), gyroscopic);
        }
        true
    }

    #[inline(always)]
    fn keep_rebounds<const N: usize>(
        &mut self,
        rows: &mut [Row<F>; N],
        batch: &Batch,
        solver_bodies: &mut [SolverBody],
    ) -> bool {
        let mut bodies = self.follow(rows, batch, solver_bodies);
        if self.is_struck {
            let opening = self.surfaces.normal.dot(bodies[1].linear - bodies[0].linear);
            let mut blow = F::zero();
            for row in &mut *rows {
                row.rebound = row.speed(opening, &bodies).max(F::zero());
                blow += row.blow;
            }
            self.move_patch(rows, &mut bodies, blow.gt(F::zero()));
            batch.set_velocities(solver_bodies, bodies);
        }
        self.is_struck
    }

    /// Brings the separations up to where blows have put the bodies, and gives their velocities.
    #[inline(always)]
    fn follow(
        &mut self,
        rows: &mut [Row<F>],
        batch: &Batch,
        solver_bodies: &mut [SolverBody],
    ) -> [Velocities<F>; 2] {
        let first = batch.side(solver_bodies, 0).read::<F>(SHIFT).0;
        let travel = self.surfaces.normal.dot(batch.side(solver_bodies, 1).read(SHIFT).0 - first);
        for row in rows {
            row.separation += travel - self.travel;
        }
        self.travel = travel;
        batch.velocities(solver_bodies)
    }
}
