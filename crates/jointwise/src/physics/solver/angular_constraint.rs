//! The angular constraint of a joint, by swing-twist decomposition: motor, friction, limits, and
//! the lock of a hinge or fixed joint.
//!
//! All work on the child's angular velocity relative to the parent, in the world's axes, as it is
//! with the joint's point held. A hinge's parts also act as if its lock were already solved.

use std::f32::consts::{PI, TAU};

use glam::{Mat3, Vec3};

use super::joint_parts::{AngularLimit, AngularMotor, FASTEST_BEND, STALL, Spring};
use super::matrices::{invert, trace};
use super::solver_bodies::gather;
use super::substep::{Softness, Substep};
use super::{reciprocal_or_zero, shorten};
use crate::physics::joint_record::{Freedom, JointRecord, UNLIMITED};
use crate::simd::{Lanes, MAX_WIDTH, Mask, Mat3s, Quats, Vec3s, atan2};

pub(super) struct AngularConstraint<F> {
    frames: [Quats<F>; 2],
    /// The [`Freedom`] of the turning alone, as a number.
    locks: F,
    pub any_locked: bool,
    /// W, and its inverse: the effective mass of the angular rows.
    pub inverse_inertia: Mat3s<F>,
    pub inertia: Mat3s<F>,
    /// The parent's x axis.
    pub axis: Vec3s<F>,
    pub lock_error: Vec3s<F>,
    pub lock_impulse: Vec3s<F>,
    /// What the twist is read nearest to.
    pub last_twist: F,
    pub twist: AngularLimit<F>,
    pub swing: AngularLimit<F>,
    pub friction: AngularMotor<F>,
    pub motor: AngularMotor<F>,
    goal: Quats<F>,
    goal_angle: F,
    goal_velocity: Vec3s<F>,
    pub spring: Spring<F>,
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
        let [freedom, last_twist, hertz, max_torque] = F::gather(|lane| {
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
        // A slider turns as a fixed joint does, and a distance joint as a bare ball joint.
        let (slides, is_free) = (is(freedom, Freedom::Slider), is(freedom, Freedom::Distance));
        let locks = F::select(slides, number(Freedom::Fixed), freedom);
        let locks = F::select(is_free, number(Freedom::Ball), locks);
        let half = F::splat(substep.half);
        let turning_half = F::select(slides | is_free, F::zero(), half);
        Self {
            frames: [
                Quats::gather(|lane| records[lane].frames[0].rotation),
                Quats::gather(|lane| records[lane].frames[1].rotation),
            ],
            locks,
            any_locked: (!is(locks, Freedom::Ball)).any(),
            inverse_inertia: Mat3s::splat(Mat3::ZERO),
            inertia: Mat3s::splat(Mat3::ZERO),
            axis: Vec3s::zero(),
            lock_error: Vec3s::zero(),
            lock_impulse: lock_torque * half,
            last_twist,
            twist: AngularLimit::new([low, high], twist_slack, twist_torque * turning_half),
            swing: AngularLimit::new(
                [F::splat(-UNLIMITED), swing],
                swing_slack,
                swing_torque * half,
            ),
            friction: AngularMotor::new(friction * turning_half, friction_torque * turning_half),
            motor: AngularMotor::new(max_torque * turning_half, motor * turning_half),
            goal: Quats::gather(|lane| records[lane].drive.rotation),
            goal_angle,
            goal_velocity,
            spring: Spring::new(
                hertz,
                F::from_fn(|lane| records[lane].drive.damping_ratio),
                F::one(),
                substep,
            ),
            wanted: Vec3s::zero(),
        }
    }

    /// Whether anything binds the turning in any lane.
    #[inline(always)]
    pub(super) fn is_bound(&self) -> bool {
        self.needs_inertia() | self.twist.limit.used | self.swing.limit.used
    }

    #[inline(always)]
    fn needs_inertia(&self) -> bool {
        self.any_locked | self.motor.used | self.friction.used
    }

    #[inline(always)]
    pub(super) fn is(&self, freedom: Freedom) -> F::Mask {
        is(self.locks, freedom)
    }

    /// On the child, from all the parts.
    #[inline(always)]
    pub(super) fn impulse(&self) -> Vec3s<F> {
        self.motor.impulse + self.friction.impulse + self.binding_impulse()
    }

    /// From the limits and the lock.
    #[inline(always)]
    pub(super) fn binding_impulse(&self) -> Vec3s<F> {
        let twist = self.twist.axis.mul_add(self.twist.limit.impulse, self.lock_impulse);
        self.swing.axis.mul_add(self.swing.limit.impulse, twist)
    }

    #[inline(always)]
    pub(super) fn measure(
        &mut self,
        rotations: [Quats<F>; 2],
        inverse_inertia: Mat3s<F>,
        seconds: f32,
        substep: &Substep,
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
        if self.swing.limit.used {
            let sin = bend.length();
            self.swing.axis = bend * reciprocal_or_zero(sin);
            self.swing.measure(atan2(sin, cos), &inverse_inertia, seconds, substep);
        }
        let twist = nearest_turn(atan2(relative.x, relative.w) * 2.0, self.last_twist);
        let limited = self.twist.limit.range[1].lt(F::splat(UNLIMITED));
        if self.twist.limit.used {
            self.last_twist = F::select(hinge & limited, twist, self.last_twist);
            self.twist.measure(twist, &inverse_inertia, seconds, substep);
        }
        if self.motor.used {
            // A limited hinge must not take the short way round, through its stop.
            let behind = twist - self.goal_angle;
            let behind = F::select(limited, behind, nearest_turn(behind, F::zero()));
            let error = (child * (parent * self.goal).conjugate()).log();
            let error = Vec3s::select(hinge, axis * behind, error);
            self.wanted = error.mul_add(-self.spring.bias_rate, child.rotate(self.goal_velocity));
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

    #[inline(always)]
    pub(super) fn lock_bias(&self, bias_rate: f32) -> Vec3s<F> {
        shorten(self.lock_error * F::splat(bias_rate), F::splat(FASTEST_BEND))
    }

    /// The angular velocity that the motor drives toward. One that holds a velocity stops at a
    /// limit, as neither could give way to the other.
    #[inline(always)]
    pub(super) fn motor_goal(&self, bias_rate: f32, substep: &Substep) -> Vec3s<F> {
        if !self.spring.is_rigid().any() {
            return self.wanted;
        }
        let along = Vec3s::select(self.is(Freedom::Hinge), self.axis, self.twist.axis);
        let wanted = self.twist.restrain(self.free_part(self.wanted), along, bias_rate, substep);
        let wanted = self.swing.restrain(wanted, self.swing.axis, bias_rate, substep);
        Vec3s::select(self.spring.is_rigid(), wanted, self.wanted)
    }

    /// Gives the change of impulse that a rigid joint would make, and the change that is made.
    /// `bias` is the angular velocity that closing the errors would add, as they see it.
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
            let needed =
                self.free_part(self.inertia * (self.motor_goal(bias_rate, substep) - velocity));
            let stall = self.motor.most.min(trace(self.inertia) * STALL);
            let most = F::select(self.spring.is_rigid(), stall, self.motor.most);
            let change = self.motor.add(needed, self.spring.mass_scale(F::one()), most);
            velocity = self.inverse_inertia.mul_add(change, velocity);
        }
        if self.friction.used {
            let needed = self.free_part(self.inertia * -velocity);
            let change = self.friction.add(needed, F::one(), self.friction.most);
            velocity = self.inverse_inertia.mul_add(change, velocity);
        }
        // Only the springs see the biases. At rest they cancel the load, and friction would creep.
        velocity += self.lock_bias(bias_rate) + bias;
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
        self.twist.limit.impulse *= mass_scale;
        self.swing.limit.impulse *= mass_scale;
        (rigid, self.impulse() - before)
    }
}

#[inline(always)]
fn number<F: Lanes>(freedom: Freedom) -> F {
    F::splat(freedom as u8 as f32)
}

/// Whether each lane of `freedoms` has the number of `freedom`.
#[inline(always)]
pub(super) fn is<F: Lanes>(freedoms: F, freedom: Freedom) -> F::Mask {
    freedoms.eq(number(freedom))
}

/// `angle`, give or take whole turns, as near to `near` as it can be.
#[inline(always)]
fn nearest_turn<F: Lanes>(angle: F, near: F) -> F {
    ((angle - near) * (0.5 / PI)).round().neg_mul_add(F::splat(TAU), angle)
}
