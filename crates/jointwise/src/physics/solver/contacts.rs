//! The stages of a step for a region's contacts: prepare, measure, strike, solve and report.

use glam::Vec3;

use super::contact_constraint::{ContactConstraint, Row, couplings, with_rows};
use super::friction::{Patch, Rolling, Surfaces};
use super::graph_colouring::{Batch, Edge};
use super::solver_bodies::{SolverBody, gather};
use super::strain::{ALLOWED_OVERLAP, Strain, WEDGED_DOUBLINGS};
use super::substep::{Half, Substep};
use crate::physics::state::{Manifold, Point};
use crate::simd::{Lanes, MAX_WIDTH, Mask, Vec3s};

/// An overlap that a step starts with is opened no faster than gravity gives in this many seconds,
const DEPENETRATION_TIME: f32 = 0.03;
/// plus this many of the smaller body's radii a second.
const DEPENETRATION_RATE: f32 = 2.0;
/// The second half of a substep starts from at most this many times the load before the first.
const MOST_GROWTH: f32 = 3.0;
/// Nor faster than would open it in this many seconds: the overlaps of a stack add up.
const EASING_TIME: f32 = 0.1;
/// Effective masses are worked out again for bodies that turn by this many radians in a substep.
const NOTABLE_TURN: f32 = 0.01;
/// A blow is hard if it gives a speed of this many sizes a step, or that of a fall of so many steps.
const HARD_BLOW: f32 = 0.1;
const HARD_FALL: f32 = 2.0;
/// A limb in the ground shows this many times more than one in another limb.
const GROUND_WEIGHT: f32 = 1.4;
/// A round surface touches over a spot of this share of its radius, whose friction resists spin.
const SPOT: f32 = 0.05;

pub(super) struct Contacts<F> {
    pub constraints: Vec<ContactConstraint<F>>,
    pub rows: Vec<Row<F>>,
}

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
    pub(super) fn new() -> Self {
        Self { constraints: Vec::new(), rows: Vec::new() }
    }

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
            pull: -normal.dot(batch.relative_acceleration(solver_bodies)),
            first_load: F::zero(),
            last_load: F::zero(),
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
                    let easing = constraint.is_easing().bits();
                    let blow = load - constraint.first_load * (2 * substep.count) as f32;
                    let hard = (constraint.size * (HARD_BLOW / substep.step))
                        .min(F::splat(HARD_FALL * substep.step * substep.weight));
                    for lane in 0..batch.len.min(F::WIDTH) {
                        let strain = Strain {
                            overlap: overlap.lane(lane),
                            gap: gap.lane(lane)
                                * if masses[0].lane(lane) == 0.0 { GROUND_WEIGHT } else { 1.0 },
                            ..Strain::default()
                        };
                        for body in batch.pair(lane) {
                            let body = &mut solver_bodies[body as usize];
                            body.strain = body.strain.max(strain);
                            body.is_held |= load.lane(lane) > 0.0;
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
        let direct = substep.refinement.is_direct();
        let compliance = if direct { 0.0 } else { substep.contact(Half::First).compliance() };
        let (coupling, mut deepest) = (couplings(rows), F::zero());
        for point in 0..N {
            let mut borne = F::zero();
            for other in 0..N {
                borne += coupling[point][other] * rows[other].impulse * compliance;
            }
            let row = &mut rows[point];
            row.first_separation = row.separation;
            row.allowed_penetration = (-row.separation - borne) * row.presence;
            deepest = deepest.max(row.allowed_penetration);
        }
        self.depenetration_speed = self.depenetration_speed.min(deepest * EASING_TIME.recip());
        self.release_overlaps(rows, substep);
    }

    #[inline(always)]
    fn release_overlaps<const N: usize>(&self, rows: &mut [Row<F>; N], substep: &Substep) {
        for row in rows {
            let released = row.allowed_penetration - self.depenetration_speed * substep.seconds;
            row.allowed_penetration = released.max(F::zero());
        }
    }

    /// Whether the step began with more overlap than sweeps are allowed to leave.
    #[inline(always)]
    fn is_easing(&self) -> F::Mask {
        (self.depenetration_speed * EASING_TIME).gt(self.size * ALLOWED_OVERLAP)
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
