//! What a step leaves of its contacts: their strain, and the forces that start the next step.

use glam::Vec3;

use super::contact_constraint::{ContactConstraint, Row, couplings, with_rows};
use super::contact_loading::EASING_TIME;
use super::contacts::Contacts;
use super::graph_colouring::Batch;
use super::solver_bodies::SolverBody;
use super::strain::{ALLOWED_OVERLAP, Strain, WEDGED_DOUBLINGS};
use super::substep::{Half, Substep};
use crate::physics::state::Manifold;
use crate::simd::{Lanes, Mask};

/// A blow is hard if it gives a speed of this many sizes a step, or that of a fall of so many steps.
const HARD_BLOW: f32 = 0.1;
const HARD_FALL: f32 = 2.0;
/// How much a limb in the ground shows, and one in another body, against a joint that is as far open.
const GROUND_WEIGHT: f32 = 1.4;
const BODY_WEIGHT: f32 = 0.5;

/// What a step leaves of a manifold.
#[derive(Clone, Copy, Default)]
pub(super) struct ContactOutcome {
    /// For each point: its friction, with its force along the normal.
    forces: [[f32; 4]; 4],
    total_impulses: [f32; 4],
    separations: [f32; 4],
    rolling: [f32; 4],
}

impl ContactOutcome {
    #[inline]
    pub(super) fn store(&self, manifold: &mut Manifold) {
        let gap = if manifold.touching { manifold.breaking_distance() } else { 0.0 };
        (manifold.touching, manifold.rolling) = (false, Vec3::from_slice(&self.rolling));
        for (index, point) in manifold.points.iter_mut().enumerate().take(manifold.count as usize) {
            (point.friction, point.force) =
                (Vec3::from_slice(&self.forces[index]), self.forces[index][3]);
            point.total_impulse = self.total_impulses[index];
            point.separation = self.separations[index];
            manifold.touching |= point.total_impulse > 0.0 || point.separation <= gap;
        }
    }
}

impl<F: Lanes> Contacts<F> {
    /// Tells the solver bodies their strain and whether they were pushed, and fills `outcomes`.
    #[inline(never)]
    pub(super) fn report(
        &mut self,
        batches: &[Batch],
        solver_bodies: &mut [SolverBody],
        substep: &Substep,
        outcomes: &mut [ContactOutcome],
    ) {
        F::enter(
            #[inline(always)]
            || {
                for (batch, constraint) in batches.iter().zip(&self.constraints) {
                    let bodies = batch.velocities::<F>(solver_bodies);
                    let masses = [bodies[0].inverse_mass, bodies[1].inverse_mass];
                    let (gap, load) = with_rows!(rows = &mut self.rows[constraint.rows.clone()] => {
                        constraint.fill_outcomes(rows, batch, substep, outcomes);
                        constraint.strain(rows, masses, substep)
                    });
                    let overlap = gap / (constraint.size * ALLOWED_OVERLAP);
                    let acted = load.max(constraint.steered);
                    let easing = constraint.is_easing().bits();
                    let blow = load - constraint.first_load * (2 * substep.count) as f32;
                    let hard = (constraint.size * (HARD_BLOW / substep.step))
                        .min(F::splat(HARD_FALL * substep.step * substep.weight));
                    for lane in 0..batch.len.min(F::WIDTH) {
                        let strain = Strain {
                            overlap: overlap.lane(lane),
                            gap: gap.lane(lane)
                                * if masses[0].lane(lane) == 0.0 {
                                    GROUND_WEIGHT
                                } else {
                                    BODY_WEIGHT
                                },
                            ..Strain::default()
                        };
                        for body in batch.pair(lane) {
                            let body = &mut solver_bodies[body as usize];
                            body.strain = body.strain.max(strain);
                            body.is_held |= acted.lane(lane) > 0.0;
                            body.blows += u32::from(
                                blow.lane(lane) * body.inverse_mass() > hard.lane(lane).max(1e-3),
                            );
                            body.is_eased |= easing >> lane & 1 != 0;
                        }
                    }
                }
            },
        );
    }
}

impl<F: Lanes> ContactConstraint<F> {
    /// Whether the step began with more overlap than sweeps are allowed to leave.
    #[inline(always)]
    fn is_easing(&self) -> F::Mask {
        (self.depenetration_speed * EASING_TIME).gt(self.size * ALLOWED_OVERLAP)
    }

    /// The worst overlap that counts, in metres, and the impulse along the normal over the step.
    #[inline(always)]
    fn strain<const N: usize>(
        &self,
        rows: &[Row<F>; N],
        inverse_masses: [F; 2],
        substep: &Substep,
    ) -> (F, F) {
        let (zero, halves) = (F::zero(), (2 * substep.count) as f32);
        let compliance = substep.sag(substep.contact(Half::First));
        let (allowed, coupling) = (self.size * ALLOWED_OVERLAP, couplings(rows));
        let wedged = substep.doublings >= WEDGED_DOUBLINGS;
        let most = if wedged { allowed } else { F::splat(f32::MAX) };
        let is_unyielding = inverse_masses[0].min(inverse_masses[1]).le(zero);
        let (mut worst, mut load) = (zero, zero);
        for (point, row) in rows.iter().enumerate() {
            let mut error = zero;
            for other in 0..N {
                error += coupling[point][other] * rows[other].total_impulse * (compliance / halves);
            }
            if !substep.refinement.is_direct() {
                let overlap = (-row.separation - row.allowed_penetration).min(most);
                let growth = row.first_separation.min(zero) - row.separation;
                let pressed = F::select(is_unyielding, error.min(-row.separation), zero);
                error = overlap.max(growth).max(pressed);
            }
            worst = worst.max(error * row.presence);
            load += row.total_impulse;
        }
        (worst, load)
    }

    #[inline(always)]
    fn fill_outcomes<const N: usize>(
        &self,
        rows: &[Row<F>; N],
        batch: &Batch,
        substep: &Substep,
        outcomes: &mut [ContactOutcome],
    ) {
        let (frequency, frictions) = (F::splat(substep.half.recip()), self.point_frictions(rows));
        macro_rules! scatter {
            ($quad:expr => $($place:tt)*) => {
                F::scatter($quad, #[inline(always)] |lane, quad| if lane < batch.len {
                    outcomes[batch.edges[lane] as usize].$($place)* = quad;
                })
            };
        }
        let (mut totals, mut separations) = ([F::zero(); 4], [F::zero(); 4]);
        for (point, row) in rows.iter().enumerate() {
            let (friction, force) = (frictions[point] * frequency, row.impulse * frequency);
            scatter!([friction.x, friction.y, friction.z, force.max(F::zero())] => forces[point]);
            (totals[point], separations[point]) = (row.total_impulse, row.separation);
        }
        scatter!(totals => total_impulses);
        scatter!(separations => separations);
        let rolling = self.rolling.impulse * frequency;
        scatter!([rolling.x, rolling.y, rolling.z, F::zero()] => rolling);
    }
}
