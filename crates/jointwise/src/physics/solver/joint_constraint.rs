//! The joint constraint: a point constraint, block-solved with the angular constraint through its
//! Schur complement.
//!
//! A limb turns far more easily about its own centre than about its joint, so solving the point and
//! the angles one after the other converges slowly. Here the point is eliminated instead. With
//! K the point's inverse mass and C the angular velocity that an impulse there gives, the angular
//! parts see the inverse inertia W = I_a⁻¹ + I_b⁻¹ - C K⁻¹ Cᵀ, and the point's impulse follows
//! from theirs. One joint on its own is so solved exactly, whatever its bodies weigh.
//!
//! A slider's point is the child's centre of mass, and is free along the axis. That of a distance
//! joint is free altogether.

use glam::{Mat3, Vec3};

use super::angular_constraint::AngularConstraint;
use super::axial_constraint::AxialConstraint;
use super::graph_colouring::Batch;
use super::matrices::{cushion, invert, scalar, sum};
use super::solver_bodies::{SolverBody, SolverPose, Velocities};
use super::substep::{Half, Substep};
use super::{across, reciprocal_or_zero};
use crate::physics::joint_record::{Freedom, JointRecord};
use crate::simd::{Lanes, MAX_WIDTH, Mat3s, Vec3s};

/// A joint in each lane.
pub(super) struct JointConstraint<F> {
    anchors: [Vec3s<F>; 2],
    start_offset: Vec3s<F>,
    pub size: F,
    pub inverse_mass: F,
    pub arms: [Vec3s<F>; 2],
    pub inverse_inertias: [Mat3s<F>; 2],
    gyroscopic: [Vec3s<F>; 2],
    /// From the parent's anchor to the child's, in the directions that are held.
    pub error: Vec3s<F>,
    /// The part of that which the spring does not pull against yet, and what it loses each second.
    pub allowed_error: Vec3s<F>,
    pub release: Vec3s<F>,
    /// How far it was open when the step began.
    pub first_stretch: F,
    /// Of the point constraint: K⁻¹.
    effective_mass: Mat3s<F>,
    /// K⁻¹ Cᵀ: the impulse that a unit angular impulse takes from the point.
    coupling: Mat3s<F>,
    pub impulse: Vec3s<F>,
    /// What the direct solver has given against its geometric stiffness, in this half.
    pub damping: Vec3s<F>,
    pub angular: AngularConstraint<F>,
    /// If any lane is a slider or a distance joint.
    pub axial: Option<AxialConstraint<F>>,
    /// On the child at its point, and its torque, over the step so far.
    pub totals: [Vec3s<F>; 2],
}

/// What is added to a joint's velocities, so that they hold it over a move and close its errors.
pub(super) struct Bias<F> {
    pub point: Vec3s<F>,
    pub axial: F,
    /// Less the lock's error.
    pub angular: Vec3s<F>,
}

/// Where the solver holds a joint, in the principal frame of the parent or the child.
fn anchor(record: &JointRecord, side: usize) -> Vec3 {
    if record.freedom != Freedom::Slider {
        return record.frames[side].position;
    }
    if side == 0 { (record.frames[0] * record.frames[1].inverse()).position } else { Vec3::ZERO }
}

impl<F: Lanes> JointConstraint<F> {
    #[inline(always)]
    pub(super) fn load(
        batch: &Batch,
        records: &[&JointRecord; MAX_WIDTH],
        solver_bodies: &mut [SolverBody],
        substep: &Substep,
    ) -> Self {
        let bodies = batch.velocities::<F>(solver_bodies);
        let inverse_mass = bodies[0].inverse_mass + bodies[1].inverse_mass;
        let (zeros, nothing) = ([Vec3s::zero(); 2], Mat3s::splat(Mat3::ZERO));
        let is_linear = records[..F::WIDTH].iter().any(|record| record.freedom.is_linear());
        Self {
            anchors: [
                Vec3s::gather(|lane| anchor(records[lane], 0)),
                Vec3s::gather(|lane| anchor(records[lane], 1)),
            ],
            start_offset: batch.start_offset(solver_bodies),
            size: F::from_fn(|lane| records[lane].size),
            inverse_mass,
            arms: zeros,
            inverse_inertias: [nothing; 2],
            gyroscopic: zeros,
            error: Vec3s::zero(),
            allowed_error: Vec3s::zero(),
            release: Vec3s::zero(),
            first_stretch: F::zero(),
            effective_mass: nothing,
            coupling: nothing,
            impulse: Vec3s::gather(|lane| records[lane].warm_start.point) * F::splat(substep.half),
            damping: Vec3s::zero(),
            angular: AngularConstraint::load(records, substep),
            axial: if is_linear {
                Some(AxialConstraint::load(records, inverse_mass, substep))
            } else {
                None
            },
            totals: zeros,
        }
    }

    /// Works out the errors and effective masses, `seconds` after the last time.
    #[inline(always)]
    pub(super) fn measure(&mut self, poses: &[SolverPose<F>; 2], seconds: f32, substep: &Substep) {
        for (side, pose) in poses.iter().enumerate() {
            self.arms[side] = pose.rotation.rotate(self.anchors[side]);
            self.inverse_inertias[side] = pose.inverse_inertia;
            self.gyroscopic[side] = pose.gyroscopic;
        }
        let shift = poses[1].shift - poses[0].shift;
        self.error = self.start_offset + (self.arms[1] - self.arms[0]) + shift;
        self.allowed_error = self.release.mul_add(F::splat(-seconds), self.allowed_error);
        if let Some(axial) = &mut self.axial {
            axial.measure(self.error, poses[0].rotation.rotate(axial.local_axis), seconds, substep);
            let slid = self.arms[0] + self.error;
            self.arms[0] = Vec3s::select(axial.is(Freedom::Slider), slid, self.arms[0]);
            self.error = held_part(axial, self.error);
            self.impulse = held_part(axial, self.impulse);
        }
        let (mut point, mut lever) = (scalar(self.inverse_mass), scalar(F::zero()));
        for side in 0..2 {
            let (arm, inertia) = (self.arms[side], self.inverse_inertias[side]);
            // The columns I⁻¹ (r × e), for each axis e.
            let turns = Mat3s {
                x: inertia.y.mul_add(arm.z, inertia.z * -arm.y),
                y: inertia.z.mul_add(arm.x, inertia.x * -arm.z),
                z: inertia.x.mul_add(arm.y, inertia.y * -arm.x),
            };
            let moves =
                Mat3s { x: turns.x.cross(arm), y: turns.y.cross(arm), z: turns.z.cross(arm) };
            (point, lever) = (sum(point, moves), sum(lever, turns));
        }
        self.effective_mass = invert(sum(point, cushion(point)));
        if let Some(axial) = &mut self.axial {
            axial.weigh(axial.axis.dot(point * axial.axis), substep);
            self.effective_mass = held_mass(axial, self.effective_mass);
        }
        if self.angular.is_bound() {
            self.coupling = self.effective_mass * lever.transpose();
            let unpinned = sum(self.inverse_inertias[0], self.inverse_inertias[1]);
            let taken = lever * self.coupling;
            let taken = Mat3s { x: -taken.x, y: -taken.y, z: -taken.z };
            let pinned = sum(sum(unpinned, taken), cushion(unpinned));
            self.angular.measure([poses[0].rotation, poses[1].rotation], pinned, seconds, substep);
        }
    }

    /// Of the child's point, as the parent's sees it.
    #[inline(always)]
    pub(super) fn parting(&self, [parent, child]: &[Velocities<F>; 2]) -> Vec3s<F> {
        child.at(self.arms[1]) - parent.at(self.arms[0])
    }

    /// If the bodies move as in `bodies`.
    #[inline(always)]
    pub(super) fn bias(
        &self,
        bodies: &[Velocities<F>; 2],
        substep: &Substep,
        half: Half,
    ) -> Bias<F> {
        let mut bias = Bias { point: Vec3s::zero(), axial: F::zero(), angular: Vec3s::zero() };
        if half == Half::Second {
            return bias;
        }
        let (mut curves, mut turns) = ([Vec3s::zero(); 2], [Vec3s::zero(); 2]);
        let mut least_bend = F::splat(substep.half);
        for side in 0..2 {
            let (angular, arm) = (bodies[side].angular, self.arms[side]);
            let bend = substep.bend(angular);
            turns[side] = self.gyroscopic[side] * bend;
            curves[side] = turns[side].cross_add(arm, substep.curvature(angular, arm));
            least_bend = least_bend.min(bend);
        }
        bias.point = curves[1] - curves[0];
        // Two turns about different axes do not simply subtract.
        let commutator = bodies[1].angular.cross(bodies[0].angular);
        bias.angular = commutator.mul_add(least_bend, turns[1] - turns[0]);
        if let Some(axial) = &self.axial {
            let parting = self.parting(bodies);
            let coriolis = parting.cross(bodies[0].angular) * (least_bend + least_bend);
            bias.point += Vec3s::select(axial.is(Freedom::Slider), coriolis, Vec3s::zero());
            // A move across a rod lengthens it, by Pythagoras.
            let beside = across(axial.axis, parting).length_squared() * substep.seconds;
            let length = beside.mul_add(F::splat(substep.seconds), axial.travel * axial.travel);
            let longer = beside * reciprocal_or_zero(length.sqrt() + axial.travel);
            let longer = F::select(axial.is(Freedom::Distance), longer, F::zero());
            bias.axial = axial.axis.dot(bias.point) + longer;
        }
        let bias_rate = F::splat(substep.joint(half).bias_rate);
        bias.point =
            (self.error - self.allowed_error).mul_add(bias_rate, bias.point + self.release);
        bias
    }

    /// One sweep's share.
    #[inline(always)]
    pub(super) fn solve(&mut self, bodies: &mut [Velocities<F>; 2], substep: &Substep, half: Half) {
        let (softness, bias) = (substep.joint(half), self.bias(bodies, substep, half));
        let mut parting = self.parting(bodies);
        if let Some(axial) = &mut self.axial {
            let change = axial.solve(axial.axis.dot(parting), bias.axial, substep, softness);
            let change = axial.axis * change;
            self.apply_impulse(bodies, change, Vec3s::zero());
            parting = self.parting(bodies);
        }
        let mut rigid = self.impulse - self.effective_mass * (parting + bias.point);
        let mut turn = Vec3s::zero();
        if self.angular.is_bound() {
            let pinned =
                bodies[1].angular - bodies[0].angular - self.coupling.transpose_mul(parting);
            let bias = bias.angular - self.coupling.transpose_mul(bias.point);
            let rigid_turn;
            (rigid_turn, turn) = self.angular.solve(pinned, bias, substep, softness);
            rigid -= self.coupling * rigid_turn;
        }
        let impulse = rigid * F::splat(softness.mass_scale);
        self.apply_impulse(bodies, impulse - self.impulse, turn);
        self.impulse = impulse;
    }

    /// On the child at its point, and about that, in this half of the substep.
    #[inline(always)]
    pub(super) fn impulses(&self) -> [Vec3s<F>; 2] {
        let point = match &self.axial {
            Some(axial) => axial.axis.mul_add(axial.impulse(), self.impulse),
            None => self.impulse,
        };
        [point, self.angular.impulse()]
    }

    #[inline(always)]
    pub(super) fn end_half(&mut self, half: Half) {
        let [point, turn] = self.impulses();
        self.totals = [self.totals[0] + point, self.totals[1] + turn];
        self.damping = Vec3s::zero();
        let kept = F::splat(if half == Half::First { 1.0 } else { 0.0 });
        let AngularConstraint { twist, swing, .. } = &mut self.angular;
        twist.limit.earlier = twist.limit.impulse * kept;
        swing.limit.earlier = swing.limit.impulse * kept;
        if let Some(axial) = &mut self.axial {
            axial.limit.earlier = axial.limit.impulse * kept;
        }
    }

    #[inline(always)]
    pub(super) fn apply_impulse(
        &self,
        [parent, child]: &mut [Velocities<F>; 2],
        impulse: Vec3s<F>,
        turn: Vec3s<F>,
    ) {
        parent.apply_impulse(
            &self.inverse_inertias[0],
            -impulse,
            impulse.cross(self.arms[0]) - turn,
        );
        child.apply_impulse(&self.inverse_inertias[1], impulse, self.arms[1].cross(impulse) + turn);
    }
}

/// The part of `vector` in the directions that the point holds.
#[inline(always)]
fn held_part<F: Lanes>(axial: &AxialConstraint<F>, vector: Vec3s<F>) -> Vec3s<F> {
    Vec3s::select(axial.is(Freedom::Distance), Vec3s::zero(), across(axial.axis, vector))
}

/// The effective mass of a point that gives no impulse in the directions that it leaves free.
#[inline(always)]
fn held_mass<F: Lanes>(axial: &AxialConstraint<F>, whole: Mat3s<F>) -> Mat3s<F> {
    let along = whole * axial.axis;
    let share = along * reciprocal_or_zero(along.dot(axial.axis));
    let kept = F::select(axial.is(Freedom::Distance), F::zero(), F::one());
    Mat3s {
        x: along.mul_add(-share.x, whole.x) * kept,
        y: along.mul_add(-share.y, whole.y) * kept,
        z: along.mul_add(-share.z, whole.z) * kept,
    }
}
