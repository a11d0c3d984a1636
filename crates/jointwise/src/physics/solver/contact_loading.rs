//! Prepares a step's contact constraints from its manifolds.

use glam::Vec3;

use super::contact_constraint::{ContactConstraint, Row, couplings, with_rows};
use super::contacts::Contacts;
use super::direct::PENALTY;
use super::friction::{Patch, Rolling, Surfaces};
use super::graph_colouring::{Batch, Edge};
use super::impacts::least_impact;
use super::solver_bodies::{START, SolverBody, gather};
use super::strain::ALLOWED_OVERLAP;
use super::substep::{Half, Substep};
use crate::physics::state::{Manifold, Point};
use crate::simd::{Lanes, MAX_WIDTH, Mask, Vec3s};

/// An overlap that a step starts with is opened no faster than gravity gives in this many seconds,
const DEPENETRATION_TIME: f32 = 0.03;
/// plus this many of the smaller body's radii a second.
const DEPENETRATION_RATE: f32 = 2.0;
/// Nor faster than would open it in this many seconds: the overlaps of a stack add up.
pub(super) const EASING_TIME: f32 = 0.1;
/// A slight one is left, under a load that would give that speed this many times in a second.
const MOST_EASING_RATE: f32 = 1000.0;
/// A round surface touches over a spot of this share of its radius, whose friction resists spin.
const SPOT: f32 = 0.05;

impl<F: Lanes> Contacts<F> {
    /// Loads the manifolds. Gives whether any may rebound.
    #[inline(never)]
    pub(super) fn prepare(
        &mut self,
        batches: &[Batch],
        edges: &[Edge],
        manifolds: &[Manifold],
        solver_bodies: &mut [SolverBody],
        substep: &Substep,
    ) -> bool {
        self.constraints.clear();
        self.rows.clear();
        F::enter(
            #[inline(always)]
            || {
                let mut bouncy = false;
                for batch in batches {
                    let mut sources = [&manifolds[0]; MAX_WIDTH];
                    for lane in 0..F::WIDTH {
                        sources[lane] =
                            &manifolds[edges[batch.edges[lane] as usize].source as usize];
                    }
                    let constraint = self.add(batch, &sources, solver_bodies, substep);
                    bouncy |= constraint.restitution.gt(F::zero()).any();
                    self.constraints.push(constraint);
                }
                bouncy
            },
        )
    }

    #[inline(always)]
    fn add(
        &mut self,
        batch: &Batch,
        sources: &[&Manifold; MAX_WIDTH],
        solver_bodies: &mut [SolverBody],
        substep: &Substep,
    ) -> ContactConstraint<F> {
        let (mut counts, mut most) = (F::zero(), 0);
        for (lane, source) in sources.iter().enumerate().take(batch.len.min(F::WIDTH)) {
            counts.set_lane(lane, source.count as f32);
            most = most.max(source.count.next_power_of_two() as usize);
        }
        let (normal, size) =
            gather::<F>(|lane| sources[lane].normal.extend(sources[lane].size).into());
        let [first_radius, second_radius, friction, restitution] = F::gather(|lane| {
            let Manifold { radii, friction, restitution, .. } = *sources[lane];
            [radii[0], radii[1], friction, restitution]
        });
        let (rolling_torque, growth) =
            gather::<F>(|lane| sources[lane].rolling.extend(sources[lane].growth).into());
        let (poses, bodies) =
            (batch.poses::<F>(solver_bodies), batch.free_velocities::<F>(solver_bodies));
        let is_round = (first_radius + second_radius).gt(F::zero()).any();
        let resistances =
            if is_round { batch.rolling_resistances(solver_bodies) } else { [F::zero(); 2] };
        let accelerations = batch.accelerations::<F>(solver_bodies);
        let tangent = normal.perpendicular();
        let is_present = counts.gt(F::zero());
        let mut constraint = ContactConstraint {
            surfaces: Surfaces {
                normal,
                radii: [first_radius, second_radius],
                inverse_inertias: [poses[0].inverse_inertia, poses[1].inverse_inertia],
            },
            tangent: tangent * tangent.length().recip(),
            start_gap: normal.dot(batch.start_offset(solver_bodies)) - first_radius - second_radius,
            travel: F::zero(),
            growth,
            // Spare lanes need a coupling that can be inverted.
            inverse_mass: F::select(
                is_present,
                bodies[0].inverse_mass + bodies[1].inverse_mass,
                F::one(),
            ),
            cushion: ContactConstraint::cushion_for(counts),
            friction,
            lagged_pressure: F::zero(),
            looseness: batch.side(solver_bodies, 0).read::<F>(START).1
                * batch.side(solver_bodies, 1).read::<F>(START).1,
            patch: Patch::new(),
            is_round,
            rolling: Rolling {
                lever: (first_radius * resistances[0]).max(second_radius * resistances[1]),
                spin_lever: friction * first_radius.max(second_radius).min(size) * SPOT,
                impulse: rolling_torque * F::splat(substep.half),
                earlier: Vec3s::zero(),
            },
            restitution,
            is_struck: false,
            is_striking: false,
            moment: F::zero(),
            is_idle: false,
            size,
            depenetration_speed: size * DEPENETRATION_RATE + substep.weight * DEPENETRATION_TIME,
            pull: normal.dot(accelerations[0] - accelerations[1]),
            least_impact: least_impact(normal, accelerations, size, substep),
            first_load: F::zero(),
            last_load: F::zero(),
            steered: F::zero(),
            rows: self.rows.len()..self.rows.len() + most,
        };
        let mut frictions = [Vec3s::zero(); 4];
        for (index, friction) in frictions.iter_mut().enumerate().take(most) {
            let presence = F::select(counts.gt(F::splat(index as f32)), F::one(), F::zero());
            let row;
            (row, *friction) = load_row(|lane| &sources[lane].points[index], presence, substep);
            constraint.first_load += row.impulse;
            self.rows.push(row);
        }
        constraint.last_load = constraint.first_load;
        // Friction is kept only with the load that it had.
        let is_loaded = constraint.first_load.gt(F::zero());
        let Rolling { lever, spin_lever, impulse, .. } = &mut constraint.rolling;
        let resists = is_loaded & (*lever + *spin_lever).gt(F::zero());
        *impulse = Vec3s::select(resists, *impulse, Vec3s::zero());
        constraint.is_idle = !is_loaded.any();
        with_rows!(rows = &mut self.rows[constraint.rows.clone()] => {
            constraint.measure(rows, &poses, substep.step);
            constraint.weigh(rows, F::Mask::splat(true));
            constraint.patch = constraint.placed_patch(rows);
            constraint.weigh_patch(F::Mask::splat(true));
            constraint.set_frictions(rows, frictions.first_chunk().expect("at most four rows"));
            constraint.patch.impulse = Vec3s::select(is_loaded, constraint.patch.impulse, Vec3s::zero());
            constraint.allow_first_overlaps(rows, substep);
        });
        constraint
    }
}

/// With its friction.
#[inline(always)]
fn load_row<'a, F: Lanes>(
    point: impl Fn(usize) -> &'a Point,
    presence: F,
    substep: &Substep,
) -> (Row<F>, Vec3s<F>) {
    let quad = |vector: Vec3, number: f32| vector.extend(number).to_array();
    let (first_core, force) = gather::<F>(|lane| quad(point(lane).first_core, point(lane).force));
    let second_core =
        gather::<F>(|lane| quad(point(lane).second_core, point(lane).total_impulse)).0;
    let friction = gather::<F>(|lane| quad(point(lane).friction, point(lane).separation)).0;
    let (zero, zeros, seconds) = (F::zero(), [Vec3s::zero(); 2], presence * substep.half);
    let row = Row {
        presence,
        cores: [first_core, second_core],
        arms: zeros,
        levers: zeros,
        coupling: [zero; 4],
        separation: zero,
        first_separation: zero,
        allowed_penetration: zero,
        impulse: force * seconds,
        earlier: zero,
        blow: zero,
        rebound: zero,
        closing: zero,
        round_impulse: zero,
        total_impulse: zero,
    };
    (row, friction * seconds)
}

impl<F: Lanes> ContactConstraint<F> {
    /// Allows each point the overlap that its load does not explain, less a substep's release.
    #[inline(always)]
    fn allow_first_overlaps<const N: usize>(&mut self, rows: &mut [Row<F>; N], substep: &Substep) {
        let (coupling, compliance) = (couplings(rows), substep.contact(Half::First).compliance());
        let (mut deepest, mut load) = (F::zero(), F::zero());
        for point in 0..N {
            // The speed that the load gives in half a substep, to the pair or to a whole island.
            let mut speed = F::zero();
            let borne = if let Some(mass) = substep.direct_mass {
                speed = rows[point].impulse * mass.recip();
                speed * (compliance / PENALTY as f32)
            } else {
                for other in 0..N {
                    speed += coupling[point][other] * rows[other].impulse;
                }
                speed * compliance
            };
            let row = &mut rows[point];
            row.first_separation = row.separation;
            row.allowed_penetration = (-row.separation - borne) * row.presence;
            deepest = deepest.max(row.allowed_penetration);
            load = load.max(speed * row.presence);
        }
        // A wedge does not open, and to push ever harder would only work it round.
        let is_wedged = load.gt(self.depenetration_speed * (MOST_EASING_RATE * substep.half))
            & deepest.lt(self.size * ALLOWED_OVERLAP);
        let deepest = F::select(is_wedged, F::zero(), deepest);
        self.depenetration_speed = self.depenetration_speed.min(deepest * EASING_TIME.recip());
        self.release_overlaps(rows, substep);
    }
}
