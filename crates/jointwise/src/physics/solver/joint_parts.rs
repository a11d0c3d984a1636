//! The parts that joints share: the limit, the motor and its spring. Each has a clamped accumulated
//! impulse. Joint friction is a motor toward zero velocity.

use std::f32::consts::TAU;

use super::substep::Substep;
use super::{reciprocal_or_zero, shorten};
use crate::physics::joint_record::UNLIMITED;
use crate::simd::{Lanes, Mask, Mat3s, Vec3s};

/// How fast a joint that starts outside its angular limit is brought into it, in rad/s.
const EASING: f32 = 1.5;
/// An error that has come about since is closed at most this many times as fast. More would fling
/// the bodies farther than a substep can follow.
const CLOSING: f32 = 7.0;
pub(super) const FASTEST_BEND: f32 = EASING * CLOSING;
/// A motor that holds a velocity stalls, whatever its bound, at the impulse that would add this
/// many rad/s, or sizes a second, to what it moves. More would tear the joints round it.
pub(super) const STALL: f32 = 50.0;

/// Keeps an angle or a travel within a range.
pub(super) struct Limit<F> {
    /// Whether any lane has this limit.
    pub used: bool,
    pub range: [F; 2],
    /// How far outside the range it may still be, having started there.
    pub slack: F,
    /// How fast that shrinks in this step.
    pub easing: F,
    /// The greatest rate of its bias.
    closing: F,
    position: F,
    /// In this half of the substep, and in the half before if this is the second. The second may
    /// take back what the first gave.
    pub impulse: F,
    pub earlier: F,
}

impl<F: Lanes> Limit<F> {
    #[inline(always)]
    pub(super) fn new(range: [F; 2], slack: F, impulse: F) -> Self {
        let used = range[1].min(-range[0]).lt(F::splat(UNLIMITED)).any();
        Self {
            used,
            range,
            slack,
            easing: F::zero(),
            closing: F::zero(),
            position: F::zero(),
            impulse,
            earlier: F::zero(),
        }
    }

    /// `seconds` after the last time, or 0 as a step begins. The slack then gets its rate: that which
    /// ends it with the step, up to `fastest`.
    #[inline(always)]
    pub(super) fn measure(&mut self, position: F, fastest: F, seconds: f32, substep: &Substep) {
        self.position = position;
        self.slack = (self.slack - self.easing * seconds).min(self.outside()).max(F::zero());
        if seconds == 0.0 {
            self.easing = fastest.min(self.slack * substep.step.recip());
            self.closing = fastest * CLOSING;
        }
    }

    #[inline(always)]
    fn outside(&self) -> F {
        (self.range[0] - self.position).max(self.position - self.range[1])
    }

    #[inline(always)]
    pub(super) fn error(&self) -> F {
        (self.outside() - self.slack).max(F::zero())
    }

    /// The least and the greatest rate. It may run up to either end within the substep; past one,
    /// it comes back at `bias_rate`.
    #[inline(always)]
    pub(super) fn rates(&self, bias_rate: f32, substep: &Substep) -> [F; 2] {
        let down = self.range[0] - self.slack - self.position;
        let up = self.range[1] + self.slack - self.position;
        let locked = down.eq(up);
        let (raise, lower) =
            ((down * bias_rate).min(self.closing), (up * bias_rate).max(-self.closing));
        let (raise, lower) = (raise.max(-self.closing), lower.min(self.closing));
        // Like the bias, the easing moves the bodies and leaves them no speed.
        let eased = if bias_rate > 0.0 {
            self.easing.min(self.slack * substep.frequency)
        } else {
            F::zero()
        };
        [
            F::select(down.gt(F::zero()) | locked, raise, down * substep.frequency) + eased,
            F::select(up.lt(F::zero()) | locked, lower, up * substep.frequency) - eased,
        ]
    }

    /// Brings `rate` within `rates`, and gives the change of impulse. `response` is the rate that a
    /// unit impulse adds.
    #[inline(always)]
    pub(super) fn solve(&mut self, rate: F, rates: [F; 2], response: F, effective_mass: F) -> F {
        let sum = self.impulse + self.earlier;
        let unstopped = response.neg_mul_add(sum, rate);
        let change = (unstopped.clamp(rates[0], rates[1]) - unstopped).mul_sub(effective_mass, sum);
        self.impulse += change;
        change
    }
}

/// A limit on an angle.
pub(super) struct AngularLimit<F> {
    pub limit: Limit<F>,
    /// The angle's rate is this dotted with the angular velocity.
    pub axis: Vec3s<F>,
    response: Vec3s<F>,
    effective_mass: F,
}

impl<F: Lanes> AngularLimit<F> {
    #[inline(always)]
    pub(super) fn new(range: [F; 2], slack: F, impulse: F) -> Self {
        let (limit, zero) = (Limit::new(range, slack, impulse), Vec3s::zero());
        Self { limit, axis: zero, response: zero, effective_mass: F::zero() }
    }

    #[inline(always)]
    pub(super) fn measure(
        &mut self,
        angle: F,
        inverse_inertia: &Mat3s<F>,
        seconds: f32,
        substep: &Substep,
    ) {
        self.limit.measure(angle, F::splat(EASING), seconds, substep);
        self.response = *inverse_inertia * self.axis;
        self.effective_mass = reciprocal_or_zero(self.axis.dot(self.response));
    }

    #[inline(always)]
    pub(super) fn solve(&mut self, velocity: &mut Vec3s<F>, bias_rate: f32, substep: &Substep) {
        if self.limit.used {
            let (rate, rates) = (self.axis.dot(*velocity), self.limit.rates(bias_rate, substep));
            let response = self.axis.dot(self.response);
            let change = self.limit.solve(rate, rates, response, self.effective_mass);
            *velocity = self.response.mul_add(change, *velocity);
        }
    }

    /// `wanted`, changed along `along` so that it keeps within the limit.
    #[inline(always)]
    pub(super) fn restrain(
        &self,
        wanted: Vec3s<F>,
        along: Vec3s<F>,
        bias_rate: f32,
        substep: &Substep,
    ) -> Vec3s<F> {
        if !self.limit.used {
            return wanted;
        }
        let (rate, [least, most]) = (self.axis.dot(wanted), self.limit.rates(bias_rate, substep));
        let change = (rate.clamp(least, most) - rate) * reciprocal_or_zero(self.axis.dot(along));
        along.mul_add(change, wanted)
    }
}

/// A motor's spring and damper, as a soft constraint toward the velocity at which they cancel.
#[derive(Clone, Copy)]
pub(super) struct Spring<F> {
    pub bias_rate: F,
    /// The damper's impulse in half a substep, as a share of the one that would stop the motion.
    /// It is 0 for a motor that holds a velocity rigidly.
    pub grip: F,
}

impl<F: Lanes> Spring<F> {
    /// For `share` times the effective mass.
    #[inline(always)]
    pub(super) fn new(hertz: F, damping_ratio: F, share: F, substep: &Substep) -> Self {
        // A spring that a substep cannot follow is damped as if it were integrated implicitly.
        let turn = hertz * (TAU * substep.seconds);
        let square = (turn * turn * share).min(F::one());
        let numerical = (turn * (square * square) * (square * square)).max(F::splat(1e-6));
        let damping = damping_ratio + damping_ratio + numerical;
        Self { bias_rate: hertz * TAU / damping, grip: turn * damping * 0.5 }
    }

    #[inline(always)]
    pub(super) fn is_rigid(&self) -> F::Mask {
        self.bias_rate.le(F::zero())
    }

    /// If the spring is for `share` of the effective mass.
    #[inline(always)]
    pub(super) fn mass_scale(&self, share: F) -> F {
        let grip = self.grip * share;
        F::select(self.is_rigid(), F::one(), grip / (grip + 1.0))
    }
}

/// Drives the angular velocity to a goal, with a bounded impulse.
pub(super) struct AngularMotor<F> {
    pub used: bool,
    pub most: F,
    pub impulse: Vec3s<F>,
}

impl<F: Lanes> AngularMotor<F> {
    #[inline(always)]
    pub(super) fn new(most: F, impulse: Vec3s<F>) -> Self {
        Self { used: most.gt(F::zero()).any(), most, impulse: shorten(impulse, most) }
    }

    /// Adds as much of `needed` as `most` allows, and gives the change.
    #[inline(always)]
    pub(super) fn add(&mut self, needed: Vec3s<F>, mass_scale: F, most: F) -> Vec3s<F> {
        let before = self.impulse;
        self.impulse = shorten((before + needed) * mass_scale, most);
        self.impulse - before
    }
}
