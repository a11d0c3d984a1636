//! The stages of a step for a region's joints: prepare, measure, solve and report.

use glam::Vec3;

use super::graph_colouring::{Batch, Edge};
use super::joint_constraint::JointConstraint;
use super::refinement::{Strain, Structure};
use super::solver_bodies::{SolverBody, Velocities};
use super::substep::{Half, Substep};
use crate::physics::joint_record::{Freedom, JointRecord, UNLIMITED, WarmStartCache};
use crate::physics::slots::Slots;
use crate::simd::{Lanes, MAX_WIDTH, Vec3s};

/// A limb's joint may stretch by this share of its size before it calls for more refinement.
const LIMB_STRETCH: f32 = 0.01;
/// Any other joint may stretch by this share. More would damp a pendulum.
const MACHINE_PLAY: f32 = 3e-4;
/// Where it is locked it may give by this share of that in radians, as a beam's bends add up. It may
/// pass a limit by the inverse share.
const LOCK_SHARE: f32 = 0.3;

pub(super) struct Joints<F>(pub Vec<JointConstraint<F>>);

/// What a step leaves of a joint.
#[derive(Clone, Copy, Default)]
pub(super) struct JointOutcome {
    pub warm_start: WarmStartCache,
    pub held: [Vec3; 2],
}

pub(super) fn structure(record: &JointRecord) -> Structure {
    let is_limited = record.twist[1].min(record.swing) < UNLIMITED;
    if record.is_socket && is_limited { Structure::Limbs } else { Structure::Machine }
}

#[inline(always)]
fn sources<'a>(
    batch: &Batch,
    edges: &[Edge],
    records: &'a Slots<JointRecord>,
    width: usize,
) -> [&'a JointRecord; MAX_WIDTH] {
    let source = |lane: usize| &records[edges[batch.edges[lane] as usize].source as usize];
    let mut sources = [source(0); MAX_WIDTH];
    for (lane, place) in sources.iter_mut().enumerate().take(width) {
        *place = source(lane);
    }
    sources
}

impl<F: Lanes> Joints<F> {
    #[inline(never)]
    pub(super) fn load(
        &mut self,
        batches: &[Batch],
        edges: &[Edge],
        records: &Slots<JointRecord>,
        solver_bodies: &mut [SolverBody],
        substep: &Substep,
    ) {
        self.0.clear();
        F::enter(
            #[inline(always)]
            || {
                for batch in batches {
                    let records = sources(batch, edges, records, F::WIDTH);
                    self.0.push(JointConstraint::load(batch, &records, solver_bodies, substep));
                }
            },
        );
    }

    /// Has the errors that the step starts with close evenly over it. They were left by softer
    /// springs, and these would snap them shut with energy that the bodies never had.
    pub(super) fn allow_initial_errors(&mut self, substep: &Substep) {
        F::enter(
            #[inline(always)]
            || {
                for joint in &mut self.0 {
                    joint.allowed_error = joint.error;
                    joint.release = joint.error * F::splat(substep.step.recip());
                }
            },
        );
    }

    /// Applies the last half's impulses again, as a first guess. If the bodies have `moved` for
    /// some seconds, or the step has just begun, it measures the joints first.
    #[inline(never)]
    pub(super) fn warm_start(
        &mut self,
        batches: &[Batch],
        solver_bodies: &mut [SolverBody],
        moved: Option<f32>,
    ) {
        F::enter(
            #[inline(always)]
            || {
                for (batch, joint) in batches.iter().zip(&mut self.0) {
                    if let Some(seconds) = moved {
                        joint.measure(&batch.poses(solver_bodies), seconds);
                    }
                    let (mut bodies, [point, turn]) =
                        (batch.velocities(solver_bodies), joint.impulses());
                    joint.apply_impulse(&mut bodies, point, turn);
                    batch.set_velocities(solver_bodies, bodies);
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
                for (batch, joint) in batches.iter().zip(&mut self.0) {
                    let mut bodies = batch.velocities(solver_bodies);
                    joint.solve(&mut bodies, substep, half);
                    joint.end_half(half);
                    batch.set_velocities(solver_bodies, bodies);
                }
            },
        );
    }

    /// Tells the solver bodies their strain and that they are held, and fills `outcomes`.
    #[inline(never)]
    pub(super) fn report(
        &self,
        batches: &[Batch],
        edges: &[Edge],
        records: &Slots<JointRecord>,
        solver_bodies: &mut [SolverBody],
        substep: &Substep,
        outcomes: &mut [JointOutcome],
    ) {
        F::enter(
            #[inline(always)]
            || {
                for (batch, joint) in batches.iter().zip(&self.0) {
                    let (stretch, give) = joint.errors(batch.velocities(solver_bodies), substep);
                    let records = sources(batch, edges, records, F::WIDTH);
                    for (lane, record) in records.iter().enumerate().take(batch.len.min(F::WIDTH)) {
                        let stretch = stretch.lane(lane) / record.size;
                        let error = match structure(record) {
                            Structure::Limbs => stretch / LIMB_STRETCH,
                            _ => stretch.max(give.lane(lane)) / MACHINE_PLAY,
                        };
                        let child = &solver_bodies[batch.pair(lane)[1] as usize];
                        let outcome = joint.outcome(lane, record, child, substep);
                        let WarmStartCache { twist_slack, swing_slack, .. } = outcome.warm_start;
                        let is_slack = |slack: f32| slack > 0.0 && slack < UNLIMITED;
                        for body in batch.pair(lane) {
                            let body = &mut solver_bodies[body as usize];
                            body.strain = body
                                .strain
                                .max(Strain { error: substep.rescale(error), buckling: 0.0 });
                            body.is_held = true;
                            body.is_eased |= is_slack(twist_slack) || is_slack(swing_slack);
                        }
                        outcomes[batch.edges[lane] as usize] = outcome;
                    }
                }
            },
        );
    }
}

impl<F: Lanes> JointConstraint<F> {
    /// How far it has stretched, in metres, and given, in radians. After the direct solver these
    /// are what sweeps would have left under the same impulses.
    #[inline(always)]
    fn errors(&self, mut bodies: [Velocities<F>; 2], substep: &Substep) -> (F, F) {
        if !substep.refinement.is_direct() {
            let overrun = self.axial.as_ref().map_or(F::zero(), |axial| axial.limit.error());
            let stop = self.angular.twist.limit.error().max(self.angular.swing.limit.error());
            let bend = self.angular.lock_error.length() * LOCK_SHARE.recip();
            return (self.error.length().max(overrun), bend.max(stop * LOCK_SHARE));
        }
        for body in &mut bodies {
            (body.linear, body.angular) = (Vec3s::zero(), Vec3s::zero());
        }
        let point = match &self.axial {
            Some(axial) => axial.axis.mul_add(axial.limit.impulse, self.impulse),
            None => self.impulse,
        };
        let turn = self.angular.binding_impulse();
        self.apply_impulse(&mut bodies, point, turn);
        let compliance = substep.joint(Half::First).compliance();
        let give = (self.angular.inverse_inertia * turn).length() * LOCK_SHARE.recip();
        (self.parting(&bodies).length() * compliance, give * compliance)
    }

    #[inline(always)]
    fn outcome(
        &self,
        lane: usize,
        record: &JointRecord,
        child: &SolverBody,
        substep: &Substep,
    ) -> JointOutcome {
        let angular = &self.angular;
        let mut warm_start = WarmStartCache {
            point: self.impulse.lane(lane),
            twist: angular.twist.limit.impulse.lane(lane),
            lock: angular.lock_impulse.lane(lane),
            swing: angular.swing.limit.impulse.lane(lane),
            motor: angular.motor.impulse.lane(lane),
            twist_slack: angular.twist.limit.slack.lane(lane),
            friction: angular.friction.impulse.lane(lane),
            swing_slack: angular.swing.limit.slack.lane(lane),
            angle: angular.last_twist.lane(lane),
        };
        if let Some(axial) = self.axial.as_ref().filter(|_| record.freedom.is_linear()) {
            warm_start.twist = axial.limit.impulse.lane(lane);
            warm_start.twist_slack = axial.limit.slack.lane(lane);
            warm_start.motor = Vec3::X * axial.motor.lane(lane);
            warm_start.friction = Vec3::X * axial.friction.lane(lane);
        }
        warm_start.scale_forces(substep.half.recip());
        let force = self.totals[0].lane(lane) / substep.step;
        let mut torque = self.totals[1].lane(lane) / substep.step;
        if record.freedom == Freedom::Slider {
            torque += force.cross(child.rotation() * record.frames[1].position);
        }
        JointOutcome { warm_start, held: [force, torque] }
    }
}
