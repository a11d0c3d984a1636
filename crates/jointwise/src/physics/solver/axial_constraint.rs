//! The axial constraint of a slider or a distance joint: the limit, motor and friction of its
//! travel.

use glam::Vec3;

use super::angular_constraint::is;
use super::joint_parts::{Limit, STALL, Spring};
use super::reciprocal_or_zero;
use super::solver_bodies::gather;
use super::substep::{Softness, Substep};
use crate::physics::joint_record::{Freedom, JointRecord};
use crate::simd::{Lanes, MAX_WIDTH, Vec3s};

/// A joint that is outside its range, or parted, is brought back at this many of its sizes a second, or of
/// its lengths if that is more.
pub(super) const EASING: f32 = 4.0;

pub(super) struct AxialConstraint<F> {
    /// The number of each lane's [`Freedom`].
    freedoms: F,
    /// The slider's axis, in the parent's principal frame.
    pub local_axis: Vec3s<F>,
    /// The direction in which the travel grows, or 0 in a lane of another kind.
    pub axis: Vec3s<F>,
    pub travel: F,
    /// The rate that a unit impulse adds to the travel, and its inverse.
    pub response: F,
    effective_mass: F,
    /// That of the bodies' centres. The spring is for this, so its stiffness stays as they turn.
    pub reduced_mass: F,
    pub limit: Limit<F>,
    pub spring: Spring<F>,
    /// Its frequency and damping ratio.
    tuning: [F; 2],
    goal: F,
    goal_speed: F,
    pub most_motor: F,
    pub motor: F,
    pub most_friction: F,
    pub friction: F,
    size: F,
}

impl<F: Lanes> AxialConstraint<F> {
    #[inline(always)]
    pub(super) fn load(
        records: &[&JointRecord; MAX_WIDTH],
        inverse_mass: F,
        substep: &Substep,
    ) -> Self {
        let (local_axis, freedoms) = gather::<F>(|lane| {
            let JointRecord { frames, freedom, .. } = records[lane];
            (frames[0].rotation * Vec3::X).extend(*freedom as u8 as f32).into()
        });
        let [low, high, most_friction, size] = F::gather(|lane| {
            let JointRecord { travel, friction, size, .. } = *records[lane];
            [travel[0], travel[1], friction, size]
        });
        let [limit, slack, motor, friction] = F::gather(|lane| {
            let kept = &records[lane].warm_start;
            [kept.twist, kept.twist_slack, kept.motor.x, kept.friction.x]
        });
        let [goal, goal_speed, hertz, damping_ratio] = F::gather(|lane| {
            let drive = &records[lane].drive;
            [drive.position, drive.velocity.x, drive.hertz, drive.damping_ratio]
        });
        let is_linear = is(freedoms, Freedom::Slider) | is(freedoms, Freedom::Distance);
        let half = F::select(is_linear, F::splat(substep.half), F::zero());
        let most_motor = F::from_fn(|lane| records[lane].drive.max_force) * half;
        Self {
            freedoms,
            local_axis,
            axis: Vec3s::zero(),
            travel: F::zero(),
            response: F::zero(),
            effective_mass: F::zero(),
            reduced_mass: reciprocal_or_zero(inverse_mass),
            limit: Limit::new([low, high], slack, limit * half),
            spring: Spring::new(hertz, damping_ratio, F::one(), substep),
            tuning: [hertz, damping_ratio],
            goal,
            goal_speed,
            most_motor,
            motor: (motor * half).clamp(-most_motor, most_motor),
            most_friction: most_friction * half,
            friction: friction * half,
            size,
        }
    }

    #[inline(always)]
    pub(super) fn is(&self, freedom: Freedom) -> F::Mask {
        is(self.freedoms, freedom)
    }

    /// Takes the axis and the travel, `seconds` after the last time. `offset` is from the parent's
    /// anchor to the child's, and `slide` is the slider's axis in the world.
    #[inline(always)]
    pub(super) fn measure(
        &mut self,
        offset: Vec3s<F>,
        slide: Vec3s<F>,
        seconds: f32,
        substep: &Substep,
    ) {
        let distance = offset.length();
        // Anchors that coincide have no direction between them, and any will do.
        let apart = Vec3s::select(distance.gt(self.size * 1e-6), offset * distance.recip(), slide);
        let axis = Vec3s::select(self.is(Freedom::Distance), apart, Vec3s::zero());
        self.axis = Vec3s::select(self.is(Freedom::Slider), slide, axis);
        self.travel = self.axis.dot(offset);
        self.limit.measure(
            self.travel,
            self.size.max(self.travel.abs()) * EASING,
            seconds,
            substep,
        );
    }

    #[inline(always)]
    pub(super) fn weigh(&mut self, response: F, substep: &Substep) {
        (self.response, self.effective_mass) = (response, reciprocal_or_zero(response));
        self.spring =
            Spring::new(self.tuning[0], self.tuning[1], self.reduced_mass * response, substep);
    }

    /// On the child, along the axis.
    #[inline(always)]
    pub(super) fn impulse(&self) -> F {
        self.limit.impulse + self.motor + self.friction
    }

    /// The rate that the motor drives toward. One that holds a speed stops at a limit.
    #[inline(always)]
    pub(super) fn motor_goal(&self, [least, most]: [F; 2]) -> F {
        let wanted = (self.goal - self.travel).mul_add(self.spring.bias_rate, self.goal_speed);
        F::select(self.spring.is_rigid(), wanted.clamp(least, most), wanted)
    }

    /// Gives the change of impulse. `bias` is what the travel gains over `rate` as the bodies turn.
    #[inline(always)]
    pub(super) fn solve(
        &mut self,
        mut rate: F,
        bias: F,
        substep: &Substep,
        softness: Softness,
    ) -> F {
        let (before, rates) = (self.impulse(), self.limit.rates(softness.bias_rate, substep));
        let rigid = (self.motor_goal(rates) - rate).mul_add(self.effective_mass, self.motor);
        let stall = self.most_motor.min(self.reduced_mass * self.size * STALL);
        let most = F::select(self.spring.is_rigid(), stall, self.most_motor);
        let motor = rigid * self.spring.mass_scale(self.reduced_mass * self.response);
        let motor = motor.clamp(-most, most);
        rate = (motor - self.motor).mul_add(self.response, rate);
        let friction = rate.neg_mul_add(self.effective_mass, self.friction);
        let friction = friction.clamp(-self.most_friction, self.most_friction);
        rate = (friction - self.friction).mul_add(self.response, rate);
        (self.motor, self.friction) = (motor, friction);
        self.limit.solve(rate + bias, rates, self.response, self.effective_mass);
        self.limit.impulse *= F::splat(softness.mass_scale);
        self.impulse() - before
    }
}
