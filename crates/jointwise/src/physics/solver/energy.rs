//! Energy projection (after Dinev, Liu, Li, Thomaszewski and Kavan, 2018): an island that nothing
//! drives ends a step with no more energy than it began with.
//!
//! Soft constraints store a little of a blow and give it back, and so does a sweep that has not
//! converged. That would be a bounce which no material has, so it is taken out of the velocities.

use glam::{DVec3, Vec3};

use super::solver_bodies::{ACCELERATION, SHIFT, SolverBody, VELOCITY};
use crate::physics::checks::LARGEST;

/// Velocity Verlet's energy wavers about the true one. It may rise by this share of the kinetic
/// energy in a step, and by this share of what gravity gives from rest in a substep.
const WAVER: f64 = 2e-4;
const FALL_WAVER: f64 = 0.25;
const SURGE: f64 = 4.0;

/// Sums over the bodies that constraints acted on, in SI units.
#[derive(Clone, Copy, Default)]
pub(super) struct Balance {
    mass: f64,
    momentum: DVec3,
    /// The kinetic energy before and after the step, and the work of gravity and forces.
    before: f64,
    after: f64,
    work: f64,
    is_eased: bool,
}

/// Velocities are scaled by `share` about `center`.
#[derive(Clone, Copy)]
pub(super) struct Projection {
    pub center: Vec3,
    pub share: f32,
}

impl Balance {
    #[inline]
    pub(super) fn add(&mut self, body: &SolverBody) {
        let mass = f64::from(body.inverse_mass().recip());
        self.mass += mass;
        self.is_eased |= body.is_eased;
        self.momentum += body.vector(VELOCITY).as_dvec3() * mass;
        self.before += f64::from(body.energies[0]);
        self.after += f64::from(body.energies[1]);
        self.work += f64::from(body.vector(ACCELERATION).dot(body.vector(SHIFT))) * mass;
    }

    /// Whether its speeds are past all that a world may hold, or are not numbers.
    pub(super) fn is_blown(&self) -> bool {
        let most = self.mass * f64::from(LARGEST).powi(2);
        !(self.after <= most && self.work.is_finite())
    }

    /// Whether it has many times the energy that it began with or that it fell by.
    pub(super) fn has_surged(&self) -> bool {
        self.after > SURGE * (self.before + self.work.max(0.0))
    }

    /// What takes the gain out, if there is one. `fall` is the speed that gravity gives in a
    /// substep. An island that is not `anchored` keeps its momentum.
    pub(super) fn projection(&self, anchored: bool, fall: f32) -> Option<Projection> {
        // Easing bodies out of each other lifts them, and that must not cost them their speed.
        let gain =
            self.after - self.before - if self.is_eased { self.work.max(0.0) } else { self.work };
        let waver = WAVER * self.after + FALL_WAVER * self.mass * f64::from(fall * fall) / 2.0;
        let center = if anchored { DVec3::ZERO } else { self.momentum / self.mass };
        let loose = self.after - self.mass * center.length_squared() / 2.0;
        (gain > waver && loose > 0.0).then(|| Projection {
            center: center.as_vec3(),
            share: (1.0 - gain / loose).max(0.0).sqrt() as f32,
        })
    }
}
