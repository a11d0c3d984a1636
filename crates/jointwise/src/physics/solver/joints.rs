//! The stages of a step for a region's joints: prepare, measure, solve and report.

use glam::Vec3;

use super::angular_constraint::AngularConstraint;
use super::axial_constraint::EASING;
use super::graph_colouring::{Batch, Edge};
use super::joint_constraint::JointConstraint;
use super::shorten;
use super::solver_bodies::{SolverBody, Velocities};
use super::strain::{
    ALLOWED_BEND, ALLOWED_OVERRUN, ALLOWED_STRETCH, ALLOWED_TEAR, Strain, WEDGED_DOUBLINGS,
};
use super::substep::{Half, Substep};
use crate::physics::joint_record::{Freedom, JointRecord, WarmStartCache};
use crate::physics::slots::Slots;
use crate::simd::{Lanes, MAX_WIDTH, Vec3s};

/// Ends that are apart by over this share of the joint's size have been parted.
const PARTED: f32 = 0.03;
/// This share of a wedged limb's lasting stretch counts as strain.
const WEDGED_SHARE: f32 = 0.5;

pub(super) struct Joints<F>(pub Vec<JointConstraint<F>>);

/// What a step leaves of a joint.
#[derive(Clone, Copy, Default)]
pub(super) struct JointOutcome {
    pub warm_start: WarmStartCache,
    pub held: [Vec3; 2],
}

fn strain(
    record: &JointRecord,
    [stretch, bend, overrun, tear]: [f32; 4],
    substep: &Substep,
) -> Strain {
    // Limbs that are wedged in each other stay a little apart on any rung.
    let is_wedged = !substep.refinement.is_direct() && substep.doublings >= WEDGED_DOUBLINGS;
    let gap = if is_wedged { tear.max(stretch * WEDGED_SHARE) } else { stretch };
    let angular = (bend / ALLOWED_BEND).max(overrun / ALLOWED_OVERRUN);
    Strain {
        play: angular.max(stretch / (record.size * ALLOWED_STRETCH)),
        gap: if record.is_socket { gap } else { gap.max(bend * record.size) },
        tear: tear / (record.size * ALLOWED_TEAR),
        ..Strain::default()
    }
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

    /// Notes the errors that the step starts with. Ends that have been parted are drawn together at a
    /// bounded speed. If the step is taken `again`, so are all others: softer springs left them
    /// apart, and these would snap them shut.
    pub(super) fn note_first_errors(&mut self, substep: &Substep, again: bool) {
        F::enter(
            #[inline(always)]
            || {
                for joint in &mut self.0 {
                    joint.first_stretch = joint.stretch();
                    let held = joint.size * if again { 0.0 } else { PARTED };
                    joint.allowed_error = joint.error - shorten(joint.error, held);
                    let fastest = joint.size.max(joint.error.length()) * EASING;
                    joint.release =
                        shorten(joint.allowed_error * F::splat(substep.step.recip()), fastest);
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
        substep: &Substep,
        moved: Option<f32>,
    ) {
        F::enter(
            #[inline(always)]
            || {
                for (batch, joint) in batches.iter().zip(&mut self.0) {
                    if let Some(seconds) = moved {
                        joint.measure(&batch.poses(solver_bodies), seconds, substep);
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
                    let errors = joint.errors(batch.velocities(solver_bodies), substep);
                    let mut easing =
                        joint.angular.twist.limit.easing + joint.angular.swing.limit.easing;
                    easing += (joint.first_stretch - joint.size * PARTED).max(F::zero());
                    if let Some(axial) = &joint.axial {
                        easing += axial.limit.easing;
                    }
                    let records = sources(batch, edges, records, F::WIDTH);
                    for (lane, record) in records.iter().enumerate().take(batch.len.min(F::WIDTH)) {
                        let strain = strain(record, errors.map(|error| error.lane(lane)), substep);
                        let child = &solver_bodies[batch.pair(lane)[1] as usize];
                        let outcome = joint.outcome(lane, record, child, substep);
                        for body in batch.pair(lane) {
                            let body = &mut solver_bodies[body as usize];
                            body.strain = body.strain.max(strain);
                            body.is_held = true;
                            body.is_eased |= easing.lane(lane) > 0.0;
                        }
                        outcomes[batch.edges[lane] as usize] = outcome;
                    }
                }
            },
        );
    }
}

impl<F: Lanes> JointConstraint<F> {
    /// How far it has stretched, in metres, and bent and passed a limit, in radians; and how far it
    /// has torn, in metres. See [`Strain`].
    #[inline(always)]
    fn errors(&self, mut bodies: [Velocities<F>; 2], substep: &Substep) -> [F; 4] {
        let AngularConstraint { twist, swing, lock_error, inverse_inertia, .. } = &self.angular;
        if !substep.refinement.is_direct() {
            let overrun = twist.limit.error().max(swing.limit.error());
            let stretch = self.stretch();
            return [stretch, lock_error.length(), overrun, stretch - self.first_stretch];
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
        let sag = substep.sag(substep.joint(Half::First));
        [
            self.parting(&bodies).length() * sag,
            (*inverse_inertia * self.angular.lock_impulse).length() * sag,
            (*inverse_inertia * turn).length() * sag,
            self.stretch() - self.first_stretch,
        ]
    }

    #[inline(always)]
    fn stretch(&self) -> F {
        match &self.axial {
            Some(axial) => self.error.length().max(axial.limit.error()),
            None => self.error.length(),
        }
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
