//! How hard each block grips, and how much it may give: both follow from the whole island, so that
//! a light body between heavy ones is held as firmly as they are.

use glam::DVec3;

use super::block::{Block, Bound, Grip, Reach};
use crate::physics::solver::joint_parts::STALL;
use crate::physics::solver::solver_bodies::*;
use crate::physics::solver::substep::Substep;

/// A hard constraint grips with this many times the island's mass. What it then leaves unsolved is
/// made up by the impulse that it carries on, as in the augmented Lagrangian method.
pub(in crate::physics::solver) const PENALTY: f64 = 100.0;
/// One that yields grips this many times less, and an unyielding one this many times more.
const PRECEDENCE: f64 = 20.0;
/// No hard constraint gives more than about this many times the island's momentum, so that two which
/// contradict each other give way. That momentum counts the forces of this many steps, and a rate of
/// this many radii a second for motors and errors.
const STRENGTH: f64 = 40.0;
const GAINING_STEPS: f32 = 4.0;
const LEAST_RATE: f32 = 3.0;
/// Friction grips with at least this many times its own effective mass, and hard enough to reach its
/// bound at this share of the speed that gravity gives in half a substep. More only slows Newton.
const LEAST_FRICTION_GRIP: f64 = 30.0;
const STICKING: f64 = 0.05;

#[derive(Default)]
pub(super) struct Scale {
    /// The island's mass and its radius of gyration.
    mass: f64,
    radius: f64,
    /// The most momentum that anything in it could pass on in this step.
    momentum: f64,
    /// The speed that gravity gives in half a substep.
    fall: f64,
}

impl Scale {
    /// For an island whose dynamic bodies are `bodies[1..=count]`.
    pub(super) fn new(bodies: &[SolverBody], count: usize, substep: &Substep) -> Self {
        let (mut mass, mut moment, mut inertia) = (0.0, DVec3::ZERO, 0.0);
        for body in &bodies[1..=count] {
            let own = f64::from(body.inverse_mass()).recip();
            let offset = (body.vector(START) - bodies[1].vector(START)).as_dvec3();
            mass += own;
            moment += offset * own;
            inertia += offset.length_squared() * own + f64::from(body.inverse_moments().z).recip();
        }
        let radius = (inertia / mass - (moment / mass).length_squared()).abs().sqrt();
        let fall = f64::from(substep.weight * substep.half);
        let mut driven = f64::from(LEAST_RATE) * radius;
        let mut momentum = 0.0;
        for body in &bodies[1..] {
            let gained = body.vector(ACCELERATION).length() * GAINING_STEPS * substep.step;
            let (speed, turning) = (
                f64::from(body.vector(VELOCITY).length() + gained),
                body.vector(ANGULAR_VELOCITY).length(),
            );
            if body.inverse_mass() > 0.0 {
                let twisted =
                    f64::from(body.vector(TORQUE).length() * GAINING_STEPS * substep.step);
                let spin = f64::from(turning / body.inverse_moments().z) + twisted;
                momentum += speed / f64::from(body.inverse_mass()) + spin / radius;
            } else {
                let reach =
                    f64::from(body.vector(START).distance(bodies[1].vector(START))) + radius;
                driven = driven.max(speed + f64::from(turning) * reach);
            }
        }
        Self { mass, radius, momentum: momentum + mass * driven, fall }
    }

    /// Twice what gravity gives the island from rest in half a substep, in joules.
    pub(super) fn fall_energy(&self) -> f64 {
        self.mass * self.fall * self.fall
    }

    pub(super) fn grip(
        &self,
        bodies: &[SolverBody],
        pair: [u32; 2],
        block: &Block,
    ) -> (f64, Reach) {
        let (lever, mut grip, strength) = match block.grip {
            Grip::Of(grip) => (1.0, grip.into(), f64::INFINITY),
            Grip::Yielding => (1.0, PENALTY / PRECEDENCE * self.mass, STRENGTH / 4.0),
            Grip::Linear => (1.0, PENALTY * self.mass, STRENGTH),
            Grip::Unyielding => (1.0, PENALTY * PRECEDENCE * self.mass, STRENGTH * 4.0),
            Grip::Angular => {
                (self.radius, PENALTY * self.mass * self.radius.powi(2), STRENGTH * 4.0)
            }
        };
        let most = match block.bound {
            Bound::Free | Bound::Push => strength * self.momentum * lever,
            Bound::Stall(most) => {
                (self.mass * self.radius * lever * f64::from(STALL)).min(most.into())
            }
            Bound::Ball(most) => most.into(),
        };
        if matches!(block.bound, Bound::Ball(_)) && !matches!(block.grip, Grip::Of(_)) {
            let row = &block.rows[0];
            let response = |side: usize| {
                let body = &bodies[pair[side] as usize];
                let own = body.rotation().conjugate() * row.angular[side];
                row.linear.length_squared() * body.inverse_mass()
                    + own.dot(own * body.inverse_moments())
            };
            let least = LEAST_FRICTION_GRIP / f64::from(response(0) + response(1));
            grip = grip.min((most * lever / (STICKING * self.fall)).max(least));
        }
        (grip, Reach { most, only_pushes: block.bound == Bound::Push })
    }
}
