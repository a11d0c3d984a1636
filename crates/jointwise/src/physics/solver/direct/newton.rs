//! Newton's method, with an exact line search, on the convex problem of one island's velocities
//! (Todorov, 2014; Castro, Permenter and Han, 2022).
//!
//! It finds the change δ of the velocities with M δ = Σ Jᵀ (impulse - applied), where each block's
//! impulse is a projection of its rate. That is the gradient of a convex cost, so it converges from
//! anywhere, whatever the masses and however many constraints are redundant.

use glam::{DMat3, DVec3, Vec3};

use super::block::{Block, Grip, Reach, pack};
use super::cholesky::{Cholesky, Matrix, Vector, add_scaled, dot};
use super::grips::Scale;
use crate::physics::solver::reset;
use crate::physics::solver::solver_bodies::*;
use crate::physics::solver::substep::Substep;

const MOST_ITERATIONS: usize = 24;
/// After so many, the hard grips are cut to this share, down to this share in all.
const SOFTENING: f64 = 0.05;
const LEAST_GRIP: f64 = 1e-8;
const MOST_TRIALS: usize = 20;
/// It ends when a step has this share of the energy of the first one, or of gravity's.
const TOLERANCE: f64 = 1e-8;

const NONE: u32 = u32::MAX;

/// A block, in f64 and by places.
struct Term {
    /// [`NONE`] for a body that cannot move.
    places: [u32; 2],
    /// Of the two bodies' block in the factor, if both can.
    slot: u32,
    rows: std::ops::Range<usize>,
    applied: DVec3,
    carried: DVec3,
    grip: f64,
    is_hard: bool,
    bound: Reach,
    /// The impulse before it is projected, and how that changes along the step.
    trial: DVec3,
    slope: DVec3,
    /// As [`Reach::project`] gave it for the factor.
    share: f64,
}

#[derive(Default)]
pub(super) struct Newton {
    factor: Cholesky,
    /// By place.
    masses: Vec<Matrix>,
    change: Vec<Vector>,
    step: Vec<Vector>,
    terms: Vec<Term>,
    rows: Vec<[Vector; 2]>,
    scale: Scale,
    /// The share of their grip that hard constraints have left.
    softening: f64,
}

impl Newton {
    /// For an island whose dynamic bodies are `bodies[1..=count]`, and are joined by `pairs`.
    pub(super) fn analyse(
        &mut self,
        bodies: &[SolverBody],
        count: usize,
        pairs: impl Iterator<Item = [u32; 2]>,
        substep: &Substep,
    ) {
        let is_dynamic = |body: &u32| (1..=count as u32).contains(body);
        let pairs = pairs.filter(|pair| pair.iter().all(is_dynamic));
        self.factor.analyse(count, pairs.map(|pair| pair.map(|body| body - 1)));
        (self.scale, self.softening) = (Scale::new(bodies, count, substep), 1.0);
    }

    /// Starts a problem. The first guess is the velocities as they are, or as they were `unheld`:
    /// with those, the same constraints act as did last time.
    pub(super) fn begin(&mut self, bodies: &[SolverBody], unheld: bool) {
        let count = self.factor.places.len();
        self.terms.clear();
        self.rows.clear();
        reset(&mut self.change, count, [0.0; 6]);
        if !unheld {
            return;
        }
        reset(&mut self.masses, count, [[0.0; 6]; 6]);
        for (body, &place) in bodies[1..].iter().zip(&self.factor.places) {
            let axes = DMat3::from_quat(body.rotation().as_dquat().normalize());
            let moments = DMat3::from_diagonal(body.inverse_moments().as_dvec3().recip());
            let inertia = (axes * moments * axes.transpose()).to_cols_array_2d();
            let mass = &mut self.masses[place as usize];
            for axis in 0..3 {
                mass[axis][axis] = f64::from(body.inverse_mass()).recip();
                mass[axis + 3][3..].copy_from_slice(&inertia[axis]);
            }
            let change = &mut self.change[place as usize];
            *change = pack(body.vector(FREE_VELOCITY), body.vector(FREE_ANGULAR_VELOCITY));
            add_scaled(change, &velocities(body), -1.0);
        }
    }

    pub(super) fn add(&mut self, bodies: &[SolverBody], pair: [u32; 2], block: &Block) {
        let place = |body: u32| self.factor.places.get((body as usize).wrapping_sub(1));
        let places = pair.map(|body| place(body).copied().unwrap_or(NONE));
        let mut now = pair.map(|body| velocities(&bodies[body as usize]));
        for (now, place) in now.iter_mut().zip(places) {
            if let Some(change) = self.change.get(place as usize) {
                add_scaled(now, change, 1.0);
            }
        }
        let (first, mut missed) = (self.rows.len(), block.target.as_dvec3());
        for (index, row) in block.rows.iter().enumerate() {
            let sides = row.sides();
            missed[index] -= dot(&sides[0], &now[0]) + dot(&sides[1], &now[1]);
            self.rows.push(sides);
        }
        let (grip, bound) = self.scale.grip(bodies, pair, block);
        let is_hard = !matches!(block.grip, Grip::Of(_));
        let grip = if is_hard { grip * self.softening } else { grip };
        let [low, high] = [places[0].min(places[1]), places[0].max(places[1])];
        self.terms.push(Term {
            places,
            slot: if high == NONE { NONE } else { self.factor.find(high, low) as u32 },
            rows: first..self.rows.len(),
            applied: block.applied.as_dvec3(),
            carried: block.carried.as_dvec3(),
            grip,
            is_hard,
            bound,
            trial: block.carried.as_dvec3() + missed * grip,
            slope: DVec3::ZERO,
            share: f64::NAN,
        });
    }

    /// Solves the problem, and changes the bodies' velocities.
    ///
    /// Hard grips make many kinks, at each of which Newton may stop. Short of the end its impulses
    /// mean nothing, so a problem that takes too long is softened, for the rest of the step.
    pub(super) fn solve(&mut self, bodies: &mut [SolverBody]) {
        while !self.converge() && self.softening > LEAST_GRIP {
            self.softening *= SOFTENING;
            for term in self.terms.iter_mut().filter(|term| term.is_hard) {
                term.grip *= SOFTENING;
                term.trial = term.carried + (term.trial - term.carried) * SOFTENING;
                term.share = f64::NAN;
            }
        }
        for (body, &place) in bodies[1..].iter_mut().zip(&self.factor.places) {
            let mut sum = velocities(body);
            add_scaled(&mut sum, &self.change[place as usize], 1.0);
            body.set_vector(VELOCITY, DVec3::from_slice(&sum).as_vec3());
            body.set_vector(ANGULAR_VELOCITY, DVec3::from_slice(&sum[3..]).as_vec3());
        }
    }

    /// Gives whether it got there.
    fn converge(&mut self) -> bool {
        let mut usual = self.scale.fall_energy();
        for iteration in 0..MOST_ITERATIONS {
            let (is_same, is_linear) = self.find_gradient();
            if !is_same {
                self.assemble();
                self.factor.factor();
            }
            self.factor.solve(&mut self.step);
            let (energy, is_exact) = self.take_step();
            if iteration == 0 {
                usual = if usual > 0.0 { energy.clamp(usual, usual * 1e4) } else { energy };
            }
            if is_exact && is_linear || energy <= usual * TOLERANCE || energy.is_nan() {
                return true;
            }
        }
        false
    }

    /// What the block that was added at `index` has added to its impulse.
    pub(super) fn change_of(&self, index: usize) -> Vec3 {
        let term = &self.terms[index];
        (term.bound.project(term.trial).0 - term.applied).as_vec3()
    }

    /// Puts the unbalanced impulses in `step`. Gives whether the factor still holds, and whether
    /// the cost is quadratic here.
    fn find_gradient(&mut self) -> (bool, bool) {
        self.step.clear();
        let momenta = self.masses.iter().zip(&self.change);
        self.step.extend(momenta.map(|(mass, change)| mass.map(|row| -dot(&row, change))));
        let (mut is_same, mut is_linear) = (true, true);
        for term in &mut self.terms {
            let (impulse, share) = term.bound.project(term.trial);
            let is_curved = term.is_curved(share);
            is_same &= term.hardness(share) == term.hardness(term.share) && !is_curved;
            is_linear &= !is_curved;
            term.share = share;
            for (row, impulse) in
                self.rows[term.rows.clone()].iter().zip((impulse - term.applied).to_array())
            {
                for (side, place) in row.iter().zip(term.places) {
                    if let Some(step) = self.step.get_mut(place as usize) {
                        add_scaled(step, side, impulse);
                    }
                }
            }
        }
        (is_same && !self.terms.is_empty(), is_linear)
    }

    /// The Hessian: the masses, and each block's grip in the directions in which it is not bound.
    fn assemble(&mut self) {
        self.factor.start_from(&self.masses);
        for term in &self.terms {
            let (rows, grip) =
                (&self.rows[term.rows.clone()], term.grip * term.hardness(term.share));
            if grip == 0.0 {
                continue;
            }
            if term.share == 1.0 {
                rows.iter().for_each(|row| add_square(&mut self.factor, term, row, grip));
                continue;
            }
            let along = term.trial.normalize();
            let beside = <[DVec3; 2]>::from(along.any_orthonormal_pair());
            let flat = [DVec3::Z.cross(along)];
            for direction in if rows.len() == 2 { &flat[..] } else { &beside[..] } {
                let mut mixed = [[0.0; 6]; 2];
                for (row, weight) in rows.iter().zip(direction.to_array()) {
                    (0..2).for_each(|side| add_scaled(&mut mixed[side], &row[side], weight));
                }
                add_square(&mut self.factor, term, &mixed, grip);
            }
        }
    }

    /// Goes along `step` to the least cost. Gives the cost that the whole step promised, and
    /// whether it was taken whole with every block on the same side of its bound.
    fn take_step(&mut self) -> (f64, bool) {
        let (mut start, mut curve) = (0.0, 0.0);
        for ((mass, step), change) in self.masses.iter().zip(&self.step).zip(&self.change) {
            let momentum = mass.map(|row| dot(&row, step));
            start += dot(&momentum, change);
            curve += dot(&momentum, step);
        }
        let mut is_exact = true;
        for term in &mut self.terms {
            for (index, row) in self.rows[term.rows.clone()].iter().enumerate() {
                let rate = |side: usize| {
                    self.step
                        .get(term.places[side] as usize)
                        .map_or(0.0, |step| dot(&row[side], step))
                };
                term.slope[index] = -(rate(0) + rate(1));
            }
            let share = term.bound.project(term.trial + term.slope * term.grip).1;
            let is_reversed =
                share < 1.0 && term.trial.dot(term.trial + term.slope * term.grip) < 0.0;
            is_exact &= (share == 1.0) == (term.share == 1.0) && !is_reversed;
        }
        let gradient = |length: f64| {
            let work = |term: &Term| {
                let trial = term.trial + term.slope * (term.grip * length);
                term.slope.dot(term.bound.project(trial).0 - term.applied)
            };
            start + curve * length + self.terms.iter().map(work).sum::<f64>()
        };
        let first = gradient(0.0);
        let length = if first < 0.0 { find_root(first, gradient) } else { 0.0 };
        for (change, step) in self.change.iter_mut().zip(&self.step) {
            add_scaled(change, step, length);
        }
        self.terms.iter_mut().for_each(|term| term.trial += term.slope * (term.grip * length));
        (-first, is_exact && length == 1.0)
    }
}

impl Term {
    /// Whether its impulse slides along the edge of a disc or a ball.
    fn is_curved(&self, share: f64) -> bool {
        self.rows.len() > 1 && share > 0.0 && share < 1.0
    }

    /// The share of its grip that it has across its impulse.
    fn hardness(&self, share: f64) -> f64 {
        if self.rows.len() == 1 && share < 1.0 { 0.0 } else { share }
    }
}

fn velocities(body: &SolverBody) -> Vector {
    pack(body.vector(VELOCITY), body.vector(ANGULAR_VELOCITY))
}

/// Adds `grip` `row`ᵀ `row` to the matrix.
#[inline]
fn add_square(factor: &mut Cholesky, term: &Term, row: &[Vector; 2], grip: f64) {
    let add = |block: &mut Matrix, left: &Vector, right: &Vector| {
        let left = left.map(|entry| entry * grip);
        for (column, &factor) in block.iter_mut().zip(right) {
            add_scaled(column, &left, factor);
        }
    };
    for (side, place) in row.iter().zip(term.places) {
        if let Some(block) = factor.diagonal.get_mut(place as usize) {
            add(block, side, side);
        }
    }
    if let Some(block) = factor.lower.get_mut(term.slot as usize) {
        let later = usize::from(term.places[1] > term.places[0]);
        add(block, &row[later], &row[1 - later]);
    }
}

/// Where the rising `gradient`, which is `first` at 0, comes to about 0; or 1 if it has not by then.
/// This is the Illinois method.
fn find_root(first: f64, gradient: impl Fn(f64) -> f64) -> f64 {
    let (mut far, mut near) = ((0.0, first), (1.0, gradient(1.0)));
    if near.1 <= first * -1e-6 {
        return 1.0;
    }
    for _ in 0..MOST_TRIALS {
        let length = near.0 - near.1 * (near.0 - far.0) / (near.1 - far.1);
        let next = (length, gradient(length));
        far = if next.1 * near.1 < 0.0 { near } else { (far.0, far.1 / 2.0) };
        near = next;
        if near.1.abs() <= first * -1e-2 {
            break;
        }
    }
    near.0
}
