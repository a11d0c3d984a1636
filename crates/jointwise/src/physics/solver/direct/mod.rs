//! The direct solver: all of an island's constraints at once, in place of a sweep.
//!
//! It takes the constraints as the lanes have measured them, and hands their impulses back, so the
//! rest of a substep is the same. Friction's bounds and centres follow from the impulses along the
//! normals, so the problem is stated and solved again until those have settled.

mod block;
mod cholesky;
mod exchange;
mod grips;
mod joint_blocks;
mod newton;

use glam::Vec3;

use super::contact_constraint::with_rows;
use super::refinement::Refinement;
use super::region::Region;
use super::solver_bodies::{START, SolverBody};
use super::substep::{Half, Substep};
use crate::physics::state::State;
use crate::simd::{Lanes, Mask};
use block::{Block, Grip};
pub(super) use grips::PENALTY;
use joint_blocks::JointPass;
use newton::Newton;

const MOST_ROUNDS: usize = 6;
/// In a wedge, friction can take all the load off the normals that bound it. So from the third round
/// on, its bounds move only this share of the way.
const RELAXATION: f32 = 0.5;
/// An arm that swings by more radians than this in a substep loses energy, so there are more of them.
const LONGEST_SWING: f32 = 0.07;
/// Past this many, its arc is aimed at again with the speed that the first round has found.
const NOTABLE_SWING: f32 = 0.02;

/// The most radians that an arm of the one island of `region` swings by in a second.
fn swing_rate(region: &Region, state: &State) -> f32 {
    let mut fastest = 0f32;
    for edge in &region.joints {
        let record = &state.joints[edge.source as usize];
        for (body, frame) in record.bodies.into_iter().zip(record.frames) {
            if let Some(motion) = state.motions.get(body as usize) {
                let speed = motion.angular_velocity().cross(motion.rotation * frame.position);
                fastest = fastest.max(speed.length() / record.size);
            }
        }
    }
    fastest
}

/// For the one island of `region`.
pub(super) fn least_rung(region: &Region, state: &State) -> Refinement {
    let swing = swing_rate(region, state) * (state.timestep / state.substeps as f64) as f32;
    let is_enough = |rung: &Refinement| swing <= LONGEST_SWING * f32::from(1u8 << rung.doublings());
    let rungs = (Refinement::DIRECT.0..Refinement::HIGHEST_KEPT.0).map(Refinement);
    rungs.into_iter().find(is_enough).unwrap_or(Refinement::HIGHEST_KEPT)
}

#[derive(Default)]
pub(super) struct Direct {
    newton: Newton,
    swings: bool,
}

impl Direct {
    /// For the one island of `region`.
    pub(super) fn prepare(
        &mut self,
        region: &Region,
        bodies: &[SolverBody],
        state: &State,
        substep: &Substep,
    ) {
        let pairs = region.joints.iter().chain(&region.contacts).map(|edge| edge.solver_bodies);
        let count = region.dynamic_end as usize - 1;
        self.newton.analyse(bodies, count, pairs, substep);
        self.swings =
            swing_rate(region, state) * substep.seconds > NOTABLE_SWING || substep.doublings > 0;
    }

    pub(super) fn solve<F: Lanes>(
        &mut self,
        region: &mut Region,
        bodies: &mut [SolverBody],
        substep: &Substep,
        half: Half,
    ) {
        let newton = &mut self.newton;
        for round in 0..MOST_ROUNDS {
            lag_pressures::<F>(region, if round < 2 { 1.0 } else { RELAXATION });
            newton.begin(bodies, round == 0);
            exchange_all::<F>(region, bodies, substep, half, round, &mut |bodies, pair, block| {
                newton.add(bodies, pair, &block);
                Vec3::ZERO
            });
            newton.solve(bodies);
            let mut index = 0;
            let is_stale =
                exchange_all::<F>(region, bodies, substep, half, round, &mut |_, _, _| {
                    index += 1;
                    newton.change_of(index - 1)
                });
            if !(is_stale || round == 0 && half == Half::First && self.swings) {
                break;
            }
        }
        region.end_half::<F>(half);
    }
}

/// Moves the pressures that bound friction by `share` of the way to those that the points have.
fn lag_pressures<F: Lanes>(region: &mut Region, share: f32) {
    let (.., contacts) = region.constraints::<F>();
    F::enter(
        #[inline(always)]
        || {
            for constraint in &mut contacts.constraints {
                let mut pressure = F::zero();
                for row in &contacts.rows[constraint.rows.clone()] {
                    pressure += row.pressure();
                }
                let lagged = &mut constraint.lagged_pressure;
                *lagged = pressure.max(F::zero()).lerp(*lagged, F::splat(1.0 - share));
            }
        },
    );
}

/// Is given each block with its pair of solver bodies, and answers with the change of its impulse.
type PairExchange<'a> = dyn FnMut(&[SolverBody], [u32; 2], Block) -> Vec3 + 'a;

/// Gives whether what was solved has changed the problem.
#[inline(never)]
fn exchange_all<F: Lanes>(
    region: &mut Region,
    bodies: &mut [SolverBody],
    substep: &Substep,
    half: Half,
    round: usize,
    exchange: &mut PairExchange,
) -> bool {
    let (joint_batches, joints, contact_batches, contacts) = region.constraints::<F>();
    F::enter(
        #[inline(always)]
        || {
            let mut is_stale = false;
            for (batch, joint) in joint_batches.iter().zip(&mut joints.0) {
                let free = batch.free_velocities::<F>(bodies);
                let center = batch.side(bodies, 1).read::<F>(START).0;
                let reach = center.length() + joint.arms[0].length() + joint.arms[1].length();
                let moving = if round == 0 { free } else { batch.velocities(bodies) };
                let pass = JointPass {
                    rounding: reach * f32::EPSILON,
                    bias: joint.bias(&moving, substep, half),
                    parting: joint.parting(&free),
                    lock_bias: joint.angular.lock_bias(substep.joint(half).bias_rate),
                    motor_goal: joint.angular.motor_goal(substep.joint(half).bias_rate, substep),
                    inverse_masses: [free[0].inverse_mass, free[1].inverse_mass],
                    substep,
                    softness: substep.joint(half),
                };
                for lane in 0..batch.len {
                    let exchange = &mut |block: Block| exchange(bodies, batch.pair(lane), block);
                    is_stale |= joint.exchange(&pass, lane, exchange);
                }
            }
            for (batch, constraint) in contact_batches.iter().zip(&mut contacts.constraints) {
                let free = batch.free_velocities::<F>(bodies);
                constraint.is_idle = false;
                with_rows!(rows = &mut contacts.rows[constraint.rows.clone()] => {
                    let ((aims, bias), before) = (constraint.aims(rows, &free, substep, half), *rows);
                    for lane in 0..batch.len {
                        let pair = batch.pair(lane);
                        let is_driven = pair.iter().any(|&body| bodies[body as usize].is_kinematic);
                        let grip = if is_driven { Grip::Yielding } else { Grip::Linear };
                        let exchange = &mut |block: Block| exchange(bodies, pair, block);
                        is_stale |= constraint.exchange(rows, (&aims, &bias), lane, grip, exchange);
                    }
                    let (mut moved, mut pressure) = (F::zero(), F::zero());
                    for (now, before) in rows.iter().zip(&before) {
                        moved += (now.impulse - before.impulse).abs();
                        pressure += now.pressure();
                    }
                    let shifted = constraint.has_shifted(moved, pressure);
                    if shifted.any() {
                        let mut velocities = batch.velocities(bodies);
                        constraint.move_patch(rows, &mut velocities, shifted);
                        batch.set_velocities(bodies, velocities);
                        is_stale = true;
                    }
                });
            }
            is_stale
        },
    )
}
