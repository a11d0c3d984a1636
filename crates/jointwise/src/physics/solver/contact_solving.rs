//! Solves one manifold in each lane: its points as a block, and then its friction.

use super::contact_constraint::{ContactConstraint, Row, couplings};
use super::friction::Surfaces;
use super::normal_block;
use super::solver_bodies::Velocities;
use super::substep::{Half, Substep};
use crate::simd::{Lanes, Mask, Vec3s};

/// The pressure has shifted when its points have changed by this share of their sum. Friction is
/// then moved to its new centre, and solved in turn with them up to `BLOW_ROUNDS` times.
const SHIFTED: f32 = 0.3;
const BLOW_ROUNDS: usize = 6;
/// Those rounds end when friction changes by less than this share of the pressure.
const SETTLED: f32 = 0.01;
/// A point that has pushed is at rest on the surface if its gap is under this share of the size. Soft
/// points beside it can hold it that far open.
const TOUCHING: f32 = 0.01;

/// What a point is to do in one half of a substep.
#[derive(Clone, Copy)]
pub(super) struct Aim<F: Lanes> {
    pub allowed: F::Mask,
    /// The least rate at which it opens.
    pub speed: F,
    /// The share of its impulse that a soft constraint forgets.
    pub leak: F,
}

impl<F: Lanes> ContactConstraint<F> {
    /// What each point is to do, and the bias of the sliding, if the bodies turn as in `bodies`.
    #[inline(always)]
    pub(super) fn aims<const N: usize>(
        &self,
        rows: &[Row<F>; N],
        bodies: &[Velocities<F>; 2],
        substep: &Substep,
        half: Half,
    ) -> ([Aim<F>; N], Vec3s<F>) {
        let (Surfaces { normal, radii, .. }, zero) = (&self.surfaces, F::zero());
        let mut aims = [Aim { allowed: F::Mask::splat(false), speed: zero, leak: zero }; N];
        let mut bias = Vec3s::zero();
        if half == Half::First {
            // A point curves toward its axis by ω × (ω × r). Along the normal that is r·curve.
            let mut curves = [Vec3s::zero(); 2];
            for (side, sign) in [(0, -1.0), (1, 1.0)] {
                let angular = bodies[side].angular;
                let bend = substep.bend(angular) * sign;
                let (bent, square) = (angular * bend, angular.length_squared() * -bend);
                let core = normal.mul_add(radii[side] * sign, self.patch.arms[side]);
                curves[side] = normal.mul_add(square, bent * normal.dot(angular));
                bias = core.mul_add(square, bent.mul_add(core.dot(angular), bias));
            }
            let softness = substep.contact(half);
            for (aim, row) in aims.iter_mut().zip(rows) {
                let open = row.separation.gt(zero);
                let push =
                    (row.separation + row.allowed_penetration).min(zero) * -softness.bias_rate;
                let curve = curves[0].dot(row.arms[0]) + curves[1].dot(row.arms[1]);
                aim.allowed = row.presence.gt(zero);
                aim.speed = F::select(open, row.separation * -substep.frequency, push) - curve;
                aim.speed += self.growth;
                aim.leak = F::select(open, zero, F::splat(1.0 - softness.mass_scale));
            }
        } else {
            for (aim, row) in aims.iter_mut().zip(rows) {
                // A point that has not touched must keep its speed, for its rebound.
                aim.allowed = row.presence.gt(zero)
                    & ((row.earlier + row.blow).gt(zero) | row.separation.le(zero));
                let gap = (row.separation - self.size * TOUCHING).max(zero);
                aim.speed = gap.mul_add(F::splat(-substep.frequency), self.growth);
            }
        }
        if self.is_struck {
            let elapsed = if half == Half::First { substep.half } else { substep.seconds };
            for (aim, row) in aims.iter_mut().zip(rows) {
                let speed = row.rebound - self.pull.max(zero) * elapsed;
                aim.speed = F::select(row.blow.gt(zero), speed, aim.speed);
            }
        }
        (aims, bias)
    }

    /// One sweep's share. Gives whether it may have changed a velocity.
    #[inline(always)]
    pub(super) fn solve<const N: usize>(
        &mut self,
        rows: &mut [Row<F>; N],
        bodies: &mut [Velocities<F>; 2],
        substep: &Substep,
        half: Half,
    ) -> bool {
        let (mut aims, bias) = self.aims(rows, bodies, substep, half);
        if self.is_idle {
            let opening = self.surfaces.normal.dot(bodies[1].linear - bodies[0].linear);
            for (row, aim) in rows.iter().zip(&aims) {
                self.is_idle &= !(aim.allowed & row.speed(opening, bodies).lt(aim.speed)).any();
            }
            if self.is_idle {
                return false;
            }
        }
        let mut chosen = F::Mask::splat(true);
        let mut pressure = F::zero();
        // Friction takes from the rebound of a point that is struck off the centre.
        let mut struck = F::Mask::splat(false);
        for row in rows.iter().filter(|_| self.is_struck) {
            struck = struck | row.blow.gt(F::zero());
        }
        for round in 0..BLOW_ROUNDS {
            let moved;
            (moved, pressure) = self.solve_normal(rows, bodies, &mut aims, chosen, round == 0);
            let shifted = self.has_shifted(moved, pressure);
            if N > 1 && shifted.any() {
                self.move_patch(rows, bodies, shifted);
            }
            let most = pressure * self.friction;
            let change = self.patch.solve(&self.surfaces, bodies, bias, most, chosen);
            let least = pressure * SETTLED;
            chosen =
                if round == 0 { shifted & self.looseness.gt(F::zero()) | struck } else { chosen }
                    & change.length_squared().gt(least * least);
            if N == 1 && !self.is_struck || !chosen.any() {
                break;
            }
        }
        if self.is_round {
            self.rolling.solve(&self.surfaces, bodies, pressure);
        }
        true
    }

    /// Whether a manifold of several points has had its impulses changed by as much as `moved`.
    #[inline(always)]
    pub(super) fn has_shifted(&self, moved: F, pressure: F) -> F::Mask {
        moved.gt(pressure * SHIFTED) & pressure.gt(F::zero()) & self.cushion.gt(F::one())
    }

    /// Pushes, and over the substep never pulls, so that each point meets its aim. Gives the size
    /// of the changes, and the pressure.
    #[inline(always)]
    fn solve_normal<const N: usize>(
        &self,
        rows: &mut [Row<F>; N],
        bodies: &mut [Velocities<F>; 2],
        aims: &mut [Aim<F>; N],
        chosen: F::Mask,
        is_first: bool,
    ) -> (F, F) {
        let (zero, coupling) = (F::zero(), couplings(rows));
        let opening = self.surfaces.normal.dot(bodies[1].linear - bodies[0].linear);
        let (mut sums, mut free) = ([zero; N], [zero; N]);
        let (mut allowed, mut pushing) = ([chosen; N], [chosen; N]);
        for point in 0..N {
            sums[point] = rows[point].impulse + rows[point].earlier;
        }
        for point in 0..N {
            if is_first {
                for other in 0..N {
                    let leaked = aims[other].leak * sums[other].max(zero);
                    aims[point].speed =
                        coupling[point][other].neg_mul_add(leaked, aims[point].speed);
                }
            }
            free[point] = rows[point].speed(opening, bodies) - aims[point].speed;
            allowed[point] = aims[point].allowed & chosen;
            pushing[point] = allowed[point] & sums[point].gt(zero);
            for other in 0..N {
                free[point] = coupling[point][other].neg_mul_add(sums[other], free[point]);
            }
        }
        let mut changes = normal_block::solve(&coupling, &free, &allowed, pushing);
        let (mut moved, mut pressure) = (zero, zero);
        for point in 0..N {
            changes[point] = F::select(chosen, changes[point] - sums[point], zero);
            rows[point].impulse += changes[point];
            moved += changes[point].abs();
            pressure += rows[point].pressure();
        }
        self.push(rows, bodies, &changes);
        (moved, pressure.max(zero))
    }
}
