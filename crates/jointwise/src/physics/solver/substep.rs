//! The substep: its length, its two halves, and the soft constraints that go with it.

use std::f32::consts::TAU;

use super::refinement::Refinement;
use crate::physics::state::State;
use crate::simd::{Lanes, Vec3s};

/// Springs stiffen as the step shortens, down to this many seconds.
const SHORTEST_STIFF_STEP: f64 = 1.0 / 60.0;

/// A soft constraint: a spring and damper, integrated implicitly.
///
/// Between a light body and a heavy one, the impulse that is carried from sweep to sweep acts as a
/// spring of its own. That is stable only if `1 - mass_scale` is over half of the fraction of the
/// error that one substep closes.
#[derive(Clone, Copy)]
pub(super) struct Softness {
    /// The fraction of the position error that it tries to close in a second.
    pub bias_rate: f32,
    /// The fraction of the impulse that is kept.
    pub mass_scale: f32,
}

impl Softness {
    const RIGID: Self = Self { bias_rate: 0.0, mass_scale: 1.0 };

    /// For a spring that makes `cycles` in a substep of `seconds`.
    fn new(cycles: f32, damping_ratio: f32, seconds: f32) -> Self {
        let turn = TAU * cycles;
        let stiffness = turn * (2.0 * damping_ratio + turn);
        Self {
            bias_rate: turn / (2.0 * damping_ratio + turn) / seconds,
            mass_scale: stiffness / (1.0 + stiffness),
        }
    }

    /// The error at which each half of a substep changes the speed by 1 m/s, in metres.
    pub(super) fn compliance(self) -> f32 {
        (1.0 - self.mass_scale) / self.bias_rate
    }
}

/// A substep is a step of RATTLE (Andersen, 1983): half of the forces, the move, the other half.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Half {
    /// Finds the velocities that keep the constraints over the move.
    First,
    /// Finds those that keep them where the move has ended. It has no bias, so closing an error
    /// leaves no speed behind.
    Second,
}

/// What all the substeps of a step share.
pub(super) struct Substep {
    pub refinement: Refinement,
    pub doublings: u8,
    /// Of the one island, in kilograms, if it is solved directly.
    pub direct_mass: Option<f32>,
    pub count: usize,
    pub seconds: f32,
    /// Half of that. The impulses that constraints carry are for so long.
    pub half: f32,
    /// Substeps in a second.
    pub frequency: f32,
    /// The seconds in the whole step.
    pub step: f32,
    /// The size of gravity, in m/s².
    pub weight: f32,
    contact: Softness,
    joint: Softness,
}

impl Substep {
    pub(super) fn new(state: &State, refinement: Refinement) -> Self {
        let doublings = refinement.doublings();
        let count = state.substeps << doublings;
        let seconds = (state.timestep / count as f64) as f32;
        // A step that is cut short keeps the springs of a whole one, so that it gives no jolt.
        let pace = (state.timestep / SHORTEST_STIFF_STEP).min(1.0) as f32;
        Self {
            refinement,
            doublings,
            direct_mass: None,
            count,
            seconds,
            half: seconds / 2.0,
            frequency: seconds.recip(),
            step: state.timestep as f32,
            weight: state.gravity.length(),
            contact: Softness::new(pace * 0.18, 2.0, seconds),
            joint: Softness::new(pace * 0.2, 4.0, seconds),
        }
    }

    #[inline(always)]
    pub(super) fn contact(&self, half: Half) -> Softness {
        if half == Half::First { self.contact } else { Softness::RIGID }
    }

    #[inline(always)]
    pub(super) fn joint(&self, half: Half) -> Softness {
        if half == Half::First { self.joint } else { Softness::RIGID }
    }

    /// The error that a sweep leaves for each m/s that a constraint of `softness` gives in half of
    /// this substep. For the direct solver, that sweep is at the base count of substeps.
    pub(super) fn sag(&self, softness: Softness) -> f32 {
        let doublings = if self.refinement.is_direct() { self.doublings } else { 0 };
        softness.compliance() * (1 << (2 * doublings)) as f32
    }

    /// Half of the substep, faded out where a turn at `angular` is too large for a series. It is
    /// (1 - cos θ) / θ² of the substep, to fourth order in the angle θ.
    #[inline(always)]
    pub(super) fn bend<F: Lanes>(&self, angular: Vec3s<F>) -> F {
        let square = angular.length_squared() * (self.seconds * self.seconds);
        let fourth = square * square;
        let series = fourth.mul_add(F::splat(0.5), F::splat(1.0 / 240.0)).mul_add(fourth, F::one());
        F::splat(self.half) / square.mul_add(F::splat(1.0 / 12.0), series)
    }

    /// What the mean velocity of the point at `arm` has over its first, as it goes round its arc.
    /// Aiming at the end of the arc, not along the tangent, keeps the energy of what swings.
    #[inline(always)]
    pub(super) fn curvature<F: Lanes>(&self, angular: Vec3s<F>, arm: Vec3s<F>) -> Vec3s<F> {
        let tangent = angular.cross(arm);
        let shortfall = angular.length_squared() * (self.seconds / -3.0);
        tangent.mul_add(shortfall, angular.cross(tangent)) * self.bend(angular)
    }
}
