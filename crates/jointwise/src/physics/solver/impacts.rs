//! Restitution, by generalised reflections (Smith, Kaufman, Vouga, Tamstorf and Grinspun, 2012).
//!
//! Before a substep, each pair that will strike in it rebounds alone, by Newton's law, and this is
//! repeated until none is left. No such impulse adds energy, and a blow runs along a row of balls
//! from one to the next. The sweeps then keep the speeds that this has left at the struck points,
//! while joints and the other contacts hold.

use super::contact_constraint::{ContactConstraint, Row, couplings};
use super::graph_colouring::Batch;
use super::normal_block;
use super::solver_bodies::{SHIFT, START, SolverBody, Velocities};
use super::substep::Substep;
use crate::simd::{Lanes, Mask};

/// A blow passes through about twice this many bodies in a substep. The rest of it is inelastic.
pub(super) const MOST_ROUNDS: usize = 32;
/// An impact rebounds if it is faster than gravity closes its gap in this many steps,
const RESTITUTION_STEPS: f32 = 2.0;
/// taking at least this share of gravity to act along its normal.
const LEAST_SLOPE: f32 = 0.1;

impl<F: Lanes> ContactConstraint<F> {
    /// Reflects the points that strike in this substep, and gives whether there were any.
    #[inline(always)]
    pub(super) fn strike<const N: usize>(
        &mut self,
        rows: &mut [Row<F>; N],
        batch: &Batch,
        solver_bodies: &mut [SolverBody],
        substep: &Substep,
    ) -> bool {
        let (zero, normal, seconds) = (F::zero(), self.surfaces.normal, F::splat(substep.seconds));
        let before = self.follow(rows, batch, solver_bodies);
        let opening = normal.dot(before[1].linear - before[0].linear) - self.growth;
        let slope = normal.dot(crate::simd::Vec3s::splat(substep.gravity)).abs();
        let least =
            slope.max(F::splat(LEAST_SLOPE * substep.weight)) * (substep.step * RESTITUTION_STEPS);
        let (mut closing, mut struck) = ([zero; N], [F::Mask::splat(false); N]);
        let (mut any, mut moment) = (F::Mask::splat(false), seconds);
        for point in 0..N {
            let row = &rows[point];
            closing[point] = -row.speed(opening, &before);
            let mean = self.pull.mul_add(F::splat(substep.half), closing[point]);
            struck[point] = (row.presence * self.restitution).gt(zero)
                & closing[point].gt(least)
                & row.separation.lt(mean * seconds);
            any = any | struck[point];
            moment = F::select(struck[point], moment.min(row.separation / mean), moment);
        }
        if !any.any() {
            return false;
        }
        let (moment, mut free) = (moment.max(zero), [zero; N]);
        for point in 0..N {
            free[point] = self.pull.mul_add(moment, closing[point]) * -(self.restitution + 1.0);
        }
        let blows = normal_block::solve(&couplings(rows), &free, &struck, struck);
        let mut after = before;
        self.push(rows, &mut after, &blows);
        for point in 0..N {
            rows[point].blow += blows[point];
        }
        (self.is_struck, self.is_idle) = (true, false);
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
            let early = moment * body.read::<F>(START).1;
            body.write(SHIFT, change.mul_add(-early, shift), gyroscopic);
        }
        true
    }

    /// After the last round: notes the speeds that the struck points are to keep.
    #[inline(always)]
    pub(super) fn note_rebounds<const N: usize>(
        &mut self,
        rows: &mut [Row<F>; N],
        batch: &Batch,
        solver_bodies: &mut [SolverBody],
    ) {
        let bodies = self.follow(rows, batch, solver_bodies);
        let opening = self.surfaces.normal.dot(bodies[1].linear - bodies[0].linear);
        let mut blow = F::zero();
        for row in &mut *rows {
            row.rebound = row.speed(opening, &bodies).max(F::zero());
            blow += row.blow;
        }
        if self.is_struck {
            let mut bodies = bodies;
            self.move_patch(rows, &mut bodies, blow.gt(F::zero()));
            batch.set_velocities(solver_bodies, bodies);
        }
    }

    /// Brings the separations up to where blows have put the bodies, and gives their velocities.
    #[inline(always)]
    fn follow<const N: usize>(
        &mut self,
        rows: &mut [Row<F>; N],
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
