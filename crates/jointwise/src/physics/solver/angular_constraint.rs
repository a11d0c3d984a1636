//! The angular constraint of a joint, by swing-twist decomposition: motor, friction, limits, and
//! the lock of a hinge or fixed joint.
//!
//! All work on the child's angular velocity relative to the parent, in the world's axes, as it is
//! with the joint's point held. A hinge's parts also act as if its lock were already solved.

use std::f32::consts::{PI, TAU};

use glam::{Mat3, Vec3};

use super::angular_parts::{AngularLimit, AngularMotor};
use super::matrices::invert;
use super::solver_bodies::gather;
use super::{Softness, Substep, reciprocal_or_zero};
use crate::physics::joint_record::{Freedom, JointRecord, UNLIMITED, WarmStartCache};
use crate::simd::{Lanes, MAX_WIDTH, Mask, Mat3s, Quats, Vec3s, atan2};

pub(super) struct AngularConstraint<F> {
    frames: [Quats<F>; 2],
    /// 1 for a hinge, 2 for a fixed joint, else 0.
    locks: F,
    any_locked: bool,
    /// W, and its inverse: the effective mass of the angular rows.
    inverse_inertia: Mat3s<F>,
    inertia: Mat3s<F>,
    /// The parent's x axis.
    axis: Vec3s<F>,
    lock_error: Vec3s<F>,
    lock_impulse: Vec3s<F>,
    /// What the twist is read nearest to.
    last_twist: F,
    twist: AngularLimit<F>,
    swing: AngularLimit<F>,
    friction: AngularMotor<F>,
    motor: AngularMotor<F>,
    goal: Quats<F>,
    goal_angle: F,
    goal_velocity: Vec3s<F>,
    motor_bias_rate: F,
    motor_mass_scale: F,
    /// The angular velocity that the motor wants now.
    wanted: Vec3s<F>,
}

impl<F: Lanes> AngularConstraint<F> {
    #[inline(always)]
    pub(super) fn load(records: &[&JointRecord; MAX_WIDTH], substep: &Substep) -> Self {
        let quad = |vector: Vec3, number: f32| vector.extend(number).to_array();
        let warm_start = |lane: usize| &records[lane].warm_start;
        let [low, high, swing, friction] = F::gather(|lane| {
            let JointRecord { twist, swing, friction, .. } = *records[lane];
            [twist[0], twist[1], swing, friction]
        });
        let [locks, last_twist, hertz, max_torque] = F::gather(|lane| {
            let JointRecord { freedom, warm_start, drive, .. } = records[lane];
            [*freedom as u8 as f32, warm_start.angle, drive.hertz, drive.max_force]
        });
        let twist_torque =
            gather::<F>(|lane| quad(warm_start(lane).point, warm_start(lane).twist)).1;
        let (lock_torque, swing_torque) =
            gather(|lane| quad(warm_start(lane).lock, warm_start(lane).swing));
        let (motor, twist_slack) =
            gather(|lane| quad(warm_start(lane).motor, warm_start(lane).twist_slack));
        let (friction_torque, swing_slack) =
            gather(|lane| quad(warm_start(lane).friction, warm_start(lane).swing_slack));
        let (goal_velocity, goal_angle) =
            gather(|lane| quad(records[lane].drive.velocity, records[lane].drive.position));
        let seconds = F::splat(substep.seconds);
        // As `Softness::new`. Without a frequency it holds a velocity rigidly.
        let turn = hertz * (TAU * substep.seconds);
        let damping = F::from_fn(|lane| records[lane].drive.damping_ratio * 2.0) + turn;
        let stiffness = turn * damping;
        Self {
            frames: [
                Quats::gather(|lane| records[lane].frames[0].rotation),
                Quats::gather(|lane| records[lane].frames[1].rotation),
            ],
            locks,
            any_locked: locks.gt(F::zero()).any(),
            inverse_inertia: Mat3s::splat(Mat3::ZERO),
            inertia: Mat3s::splat(Mat3::ZERO),
            axis: Vec3s::zero(),
            lock_error: Vec3s::zero(),
            lock_impulse: lock_torque * seconds,
            last_twist,
            twist: AngularLimit::new([low, high], twist_slack, twist_torque * seconds),
            swing: AngularLimit::new(
                [F::splat(-UNLIMITED), swing],
                swing_slack,
                swing_torque * seconds,
            ),
            friction: AngularMotor::new(friction * seconds, friction_torque * seconds),
            motor: AngularMotor::new(max_torque * seconds, motor * seconds),
            goal: Quats::gather(|lane| records[lane].drive.rotation),
            goal_angle,
            goal_velocity,
            motor_bias_rate: hertz * TAU * reciprocal_or_zero(damping),
            motor_mass_scale: F::select(
                hertz.gt(F::zero()),
                stiffness / (stiffness + 1.0),
                F::one(),
            ),
            wanted: Vec3s::zero(),
        }
    }

    #[inline(always)]
    pub(super) fn warm_start_cache(&self, lane: usize, point: Vec3) -> WarmStartCache {
        WarmStartCache {
            point,
            twist: self.twist.impulse.lane(lane),
            lock: self.lock_impulse.lane(lane),
            swing: self.swing.impulse.lane(lane),
            motor: self.motor.impulse.lane(lane),
            twist_slack: self.twist.slack.lane(lane),
            friction: self.friction.impulse.lane(lane),
            swing_slack: self.swing.slack.lane(lane),
            angle: self.last_twist.lane(lane),
        }
    }

    /// Whether anything binds the turning in any lane.
    #[inline(always)]
    pub(super) fn is_bound(&self) -> bool {
        self.needs_inertia() | self.twist.used | self.swing.used
    }

    #[inline(always)]
    fn needs_inertia(&self) -> bool {
        self.any_locked | self.motor.used | self.friction.used
    }

    #[inline(always)]
    fn is(&self, freedom: Freedom) -> F::Mask {
        self.locks.eq(F::splat(freedom as u8 as f32))
    }

    /// On the child, from all the parts.
    #[inline(always)]
    pub(super) fn impulse(&self) -> Vec3s<F> {
        self.motor.impulse + self.friction.impulse + self.binding_impulse()
    }

    /// From the limits and the lock.
    #[inline(always)]
    fn binding_impulse(&self) -> Vec3s<F> {
        let twist = self.twist.axis.mul_add(self.twist.impulse, self.lock_impulse);
        self.swing.axis.mul_add(self.swing.impulse, twist)
    }

    #[inline(always)]
    pub(super) fn measure(
        &mut self,
        rotations: [Quats<F>; 2],
        inverse_inertia: Mat3s<F>,
        seconds: f32,
    ) {
        let (parent, child) = (rotations[0] * self.frames[0], rotations[1] * self.frames[1]);
        let relative = parent.conjugate() * child;
        let (axis, child_axis) = (Mat3s::from_quats(parent).x, Mat3s::from_quats(child).x);
        let (bend, cos) = (axis.cross(child_axis), axis.dot(child_axis));
        let hinge = self.is(Freedom::Hinge);
        (self.axis, self.inverse_inertia) = (axis, inverse_inertia);
        // Near a half turn of swing the twist is undefined, and its rate unbounded.
        self.twist.axis = (axis + child_axis) * (cos + 1.0).max(F::splat(0.1)).recip();
        if self.needs_inertia() {
            self.inertia = invert(inverse_inertia);
        }
        if self.any_locked {
            self.measure_lock(child * parent.conjugate(), bend);
        }
        if self.swing.used {
            let sin = bend.length();
            self.swing.axis = bend * reciprocal_or_zero(sin);
            self.swing.measure(atan2(sin, cos), &inverse_inertia, seconds);
        }
        let twist = nearest_turn(atan2(relative.x, relative.w) * 2.0, self.last_twist);
        let limited = self.twist.range[1].lt(F::splat(UNLIMITED));
        if self.twist.used {
            self.last_twist = F::select(hinge & limited, twist, self.last_twist);
            self.twist.measure(twist, &inverse_inertia, seconds);
        }
        if self.motor.used {
            // A limited hinge must not take the short way round, through its stop.
            let behind = twist - self.goal_angle;
            let behind = F::select(limited, behind, nearest_turn(behind, F::zero()));
            let error = (child * (parent * self.goal).conjugate()).log();
            let error = Vec3s::select(hinge, axis * behind, error);
            self.wanted = error.mul_add(-self.motor_bias_rate, child.rotate(self.goal_velocity));
        }
    }

    /// `turn` takes the parent's frame to the child's, and `bend` is between their x axes.
    #[inline(always)]
    fn measure_lock(&mut self, turn: Quats<F>, bend: Vec3s<F>) {
        let (hinge, axis) = (self.is(Freedom::Hinge), self.axis);
        let whole = turn.vector() * F::splat(2.0).flip_sign(turn.w);
        let fixed_error = Vec3s::select(self.is(Freedom::Fixed), whole, Vec3s::zero());
        self.lock_error = Vec3s::select(hinge, bend, fixed_error);
        // The impulse that turns a hinge about its axis and about no other.
        let turning = self.inertia * axis;
        let turning = turning * reciprocal_or_zero(turning.dot(axis));
        self.twist.axis = Vec3s::select(hinge, turning, self.twist.axis);
        // The axis has moved, so what was carried over is sorted again into along it and across it.
        let along = F::select(hinge, axis.dot(self.lock_impulse), F::zero());
        self.lock_impulse = axis.mul_add(-along, self.lock_impulse);
        self.motor.impulse = self.free_part(self.motor.impulse);
        self.friction.impulse = self.free_part(self.friction.impulse);
    }

    #[inline(always)]
    fn free_part(&self, impulse: Vec3s<F>) -> Vec3s<F> {
        Vec3s::select(self.is(Freedom::Hinge), self.axis * self.axis.dot(impulse), impulse)
    }

    /// Gives the change of impulse that a rigid joint would make, and the change that is made.
    /// `bias` is the angular velocity that closing the point's error would add.
    #[inline(always)]
    pub(super) fn solve(
        &mut self,
        mut velocity: Vec3s<F>,
        bias: Vec3s<F>,
        substep: &Substep,
        Softness { bias_rate, mass_scale }: Softness,
    ) -> (Vec3s<F>, Vec3s<F>) {
        let before = self.impulse();
        if self.motor.used {
            let needed = self.free_part(self.inertia * (self.wanted - velocity));
            let change = self.motor.add(needed, self.motor_mass_scale);
            velocity = self.inverse_inertia.mul_add(change, velocity);
        }
        if self.friction.used {
            let change = self.friction.add(self.free_part(self.inertia * -velocity), F::one());
            velocity = self.inverse_inertia.mul_add(change, velocity);
        }
        // Only the springs see the biases. At rest they cancel the load, and friction would creep.
        velocity += self.lock_error.mul_add(F::splat(bias_rate), bias);
        self.twist.solve(&mut velocity, bias_rate, substep);
        self.swing.solve(&mut velocity, bias_rate, substep);
        if self.any_locked {
            let all = self.inertia * velocity;
            let along = F::select(self.is(Freedom::Hinge), self.axis.dot(all), F::zero());
            let across = self.twist.axis.mul_add(-along, all);
            self.lock_impulse -= Vec3s::select(self.is(Freedom::Ball), Vec3s::zero(), across);
        }
        let rigid = self.impulse() - before;
        let mass_scale = F::splat(mass_scale);
        self.lock_impulse = self.lock_impulse * mass_scale;
        self.twist.impulse *= mass_scale;
        self.swing.impulse *= mass_scale;
        (rigid, self.impulse() - before)
    }
}

/// `angle`, give or take whole turns, as near to `near` as it can be.
#[inline(always)]
fn nearest_turn<F: Lanes>(angle: F, near: F) -> F {
    ((angle - near) * (0.5 / PI)).round().neg_mul_add(F::splat(TAU), angle)
}
