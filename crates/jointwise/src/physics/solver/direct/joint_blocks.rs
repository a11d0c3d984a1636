//! A joint as blocks for the direct solver.

use glam::{Mat3, Vec3};

use super::block::{Block, Bound, Grip, Jacobian};
use super::exchange::{Basis, Exchange, add, add_vector, has};
use crate::physics::joint_record::{Freedom, UNLIMITED};
use crate::physics::solver::angular_constraint::AngularConstraint;
use crate::physics::solver::axial_constraint::AxialConstraint;
use crate::physics::solver::joint_constraint::{Bias, JointConstraint};
use crate::physics::solver::joint_parts::{AngularMotor, Limit};
use crate::physics::solver::substep::{Softness, Substep};
use crate::simd::{Lanes, Mat3s, Vec3s};

/// A rod's ends keep this share of their speed across it, as far as its tension steers them.
const ROD_COASTING: f32 = 0.98;

/// What the blocks of a batch of joints need besides the joints.
pub(super) struct JointPass<'a, F> {
    pub bias: Bias<F>,
    /// The velocity of the child's point as the parent's sees it, before the constraints act.
    pub parting: Vec3s<F>,
    pub lock_bias: Vec3s<F>,
    pub motor_goal: Vec3s<F>,
    pub inverse_masses: [F; 2],
    /// How far rounding may have put its ends apart, in metres.
    pub rounding: F,
    pub substep: &'a Substep,
    pub softness: Softness,
}

impl<F> JointPass<'_, F> {
    /// A soft constraint that holds its rates at the opposite of `bias`.
    fn hold(&self, grip: Grip, applied: Vec3, bias: Vec3) -> Block<'static> {
        let carried = applied * self.softness.mass_scale;
        Block { target: -bias, carried, ..Block::new(&[], grip, applied) }
    }
}

fn matrix<F: Lanes>(matrices: &Mat3s<F>, lane: usize) -> Mat3 {
    Mat3::from_cols(matrices.x.lane(lane), matrices.y.lane(lane), matrices.z.lane(lane))
}

impl<F: Lanes> JointConstraint<F> {
    /// Gives whether it must be solved again, as its tension has grown past what was damped.
    pub(super) fn exchange(
        &mut self,
        pass: &JointPass<F>,
        lane: usize,
        exchange: &mut Exchange,
    ) -> bool {
        let arms = [self.arms[0].lane(lane), self.arms[1].lane(lane)];
        let at_point = |axis| Jacobian::along(axis, arms);
        let (is_slider, is_rod) =
            (self.is(Freedom::Slider, lane), self.is(Freedom::Distance, lane));
        let (direction, grip) = self.geometric_stiffness(pass, lane);
        if grip > 0.0 {
            let target = if is_rod { pass.parting.lane(lane) * ROD_COASTING } else { Vec3::ZERO };
            let row = |axis| if is_rod { at_point(axis) } else { Jacobian::about(axis) };
            let block = Block::damper(&[], grip, self.damping.lane(lane), target);
            add_vector(
                &mut self.damping,
                lane,
                Basis::across(direction).exchange(row, block, exchange),
            );
        }
        let mut held = Basis::WHOLE;
        if let Some(axial) = self.axial.as_mut().filter(|_| is_slider || is_rod) {
            held = Basis::across(axial.axis.lane(lane));
            axial.exchange(at_point(axial.axis.lane(lane)), pass, lane, exchange);
        }
        if !is_rod {
            // Redundant joints would fight each other over the rounding of their anchors.
            let rounding = self.error.lane(lane).clamp_length_max(pass.rounding.lane(lane));
            let bias = pass.bias.point.lane(lane) - rounding * pass.softness.bias_rate;
            let block = pass.hold(Grip::Unyielding, self.impulse.lane(lane), bias);
            add_vector(&mut self.impulse, lane, held.exchange(at_point, block, exchange));
            self.angular.exchange(pass, lane, exchange);
        }
        self.geometric_stiffness(pass, lane).1 > 2.0 * grip
    }

    fn is(&self, freedom: Freedom, lane: usize) -> bool {
        self.axial.as_ref().is_some_and(|axial| has(axial.is(freedom), lane))
    }

    /// The direction of a joint's tension, and the damper that its geometric stiffness needs across
    /// that (Andrews, Teichmann and Kry, 2017).
    ///
    /// Tension straightens a chain like a spring, which a substep takes explicitly. Where that is
    /// too stiff for the links' inertia, they would zigzag ever wider.
    fn geometric_stiffness(&self, pass: &JointPass<F>, lane: usize) -> (Vec3, f32) {
        let seconds = pass.substep.seconds;
        if let Some(axial) = self.axial.as_ref().filter(|_| self.is(Freedom::Distance, lane)) {
            let stiffness =
                -axial.impulse().lane(lane) / axial.travel.lane(lane).max(pass.rounding.lane(lane));
            let grip = 2.0 * seconds * stiffness - 0.25 / axial.response.lane(lane);
            return (axial.axis.lane(lane), if grip.is_finite() { grip.max(0.0) } else { 0.0 });
        }
        let (impulse, arms) =
            (self.impulse.lane(lane), self.arms.each_ref().map(|arm| arm.lane(lane)));
        let moment = (impulse.dot(arms[1]).max(0.0) - impulse.dot(arms[0]).min(0.0)) * seconds;
        if moment == 0.0 || pass.inverse_masses.iter().any(|inverse| inverse.lane(lane) == 0.0) {
            return (Vec3::X, 0.0);
        }
        let direction = impulse.normalize_or(Vec3::X);
        let turning =
            matrix(&self.inverse_inertias[0], lane) + matrix(&self.inverse_inertias[1], lane);
        let across = turning.diagonal().element_sum() - direction.dot(turning * direction);
        // The more the tension outweighs the links, the longer the waves that it excites.
        let length = arms[0].length() + arms[1].length();
        let waves = moment * self.inverse_mass.lane(lane) / (length * length);
        (direction, (moment * (1.0 + waves) - across.recip()).max(0.0))
    }
}

impl<F: Lanes> AxialConstraint<F> {
    fn exchange(
        &mut self,
        row: Jacobian,
        pass: &JointPass<F>,
        lane: usize,
        exchange: &mut Exchange,
    ) {
        self.limit.exchange(row, pass.bias.axial.lane(lane), pass, lane, exchange);
        let (rows, most) = (&[row], self.most_motor.lane(lane));
        if most > 0.0 {
            let goal = self.motor_goal(self.limit.rates(pass.softness.bias_rate, pass.substep));
            let (applied, target) = (Vec3::X * self.motor.lane(lane), Vec3::X * goal.lane(lane));
            let block = if has(self.spring.is_rigid(), lane) {
                Block {
                    target,
                    bound: Bound::Stall(most),
                    ..Block::new(rows, Grip::Linear, applied)
                }
            } else {
                let grip = self.spring.grip.lane(lane) * self.reduced_mass.lane(lane);
                Block { bound: Bound::Ball(most), ..Block::damper(rows, grip, applied, target) }
            };
            add(&mut self.motor, lane, exchange(block).x);
        }
        let most = self.most_friction.lane(lane);
        if most > 0.0 {
            let block = Block::new(rows, Grip::Linear, Vec3::X * self.friction.lane(lane));
            add(&mut self.friction, lane, exchange(Block { bound: Bound::Ball(most), ..block }).x);
        }
    }
}

impl<F: Lanes> AngularConstraint<F> {
    fn exchange(&mut self, pass: &JointPass<F>, lane: usize, exchange: &mut Exchange) {
        let (axis, bias) = (self.axis.lane(lane), pass.bias.angular.lane(lane));
        let is_hinge = has(self.is(Freedom::Hinge), lane);
        if !has(self.is(Freedom::Ball), lane) {
            let locked = if is_hinge { Basis::across(axis) } else { Basis::WHOLE };
            let bias = bias + pass.lock_bias.lane(lane);
            let block = pass.hold(Grip::Angular, self.lock_impulse.lane(lane), bias);
            add_vector(
                &mut self.lock_impulse,
                lane,
                locked.exchange(Jacobian::about, block, exchange),
            );
        }
        for part in [&mut self.twist, &mut self.swing] {
            let axis = part.axis.lane(lane);
            part.limit.exchange(Jacobian::about(axis), axis.dot(bias), pass, lane, exchange);
        }
        let free = if is_hinge { Basis::along(axis) } else { Basis::WHOLE };
        let target = pass.motor_goal.lane(lane);
        if has(self.spring.is_rigid(), lane) {
            self.motor.exchange(free, target, Bound::Stall, lane, exchange);
        } else {
            let grip = matrix(&self.inertia, lane) * self.spring.grip.lane(lane);
            self.motor.exchange_spring(free, grip, target, lane, exchange);
        }
        self.friction.exchange(free, Vec3::ZERO, Bound::Ball, lane, exchange);
    }
}

impl<F: Lanes> Limit<F> {
    /// A block for each end, or one for both where they meet. `bias` is what the position gains
    /// over the rate of `row`.
    fn exchange(
        &mut self,
        row: Jacobian,
        bias: f32,
        pass: &JointPass<F>,
        lane: usize,
        exchange: &mut Exchange,
    ) {
        let has_end = self.range.each_ref().map(|end| end.lane(lane).abs() < UNLIMITED);
        if has_end == [false; 2] {
            return;
        }
        let rates = self.rates(pass.softness.bias_rate, pass.substep).map(|rate| rate.lane(lane));
        let grip = if row.linear == Vec3::ZERO { Grip::Angular } else { Grip::Unyielding };
        let (sum, is_locked) =
            (self.impulse.lane(lane) + self.earlier.lane(lane), rates[0] >= rates[1]);
        for (end, sign) in [(0, 1.0), (1, -1.0)] {
            if !has_end[end] || is_locked && end == 1 {
                continue;
            }
            let own = if is_locked { sum } else { (sum * sign).max(0.0) };
            // An end that is alone must also take back an impulse of the wrong sign.
            let applied = if has_end[1 - end] { own } else { sum * sign };
            let change = exchange(Block {
                rows: &[Jacobian {
                    linear: row.linear * sign,
                    angular: row.angular.map(|lever| lever * sign),
                }],
                applied: Vec3::X * applied,
                bound: if is_locked { Bound::Free } else { Bound::Push },
                ..pass.hold(grip, Vec3::X * own, Vec3::X * (bias - rates[end]) * sign)
            });
            add(&mut self.impulse, lane, change.x * sign);
        }
    }
}

impl<F: Lanes> AngularMotor<F> {
    fn exchange(
        &mut self,
        basis: Basis,
        target: Vec3,
        bound: fn(f32) -> Bound,
        lane: usize,
        exchange: &mut Exchange,
    ) {
        let most = self.most.lane(lane);
        if most > 0.0 {
            let block = Block::new(&[], Grip::Angular, self.impulse.lane(lane));
            let block = Block { target, bound: bound(most), ..block };
            add_vector(&mut self.impulse, lane, basis.exchange(Jacobian::about, block, exchange));
        }
    }

    /// As a damper whose `grip` differs by axis. With that as L Lᵀ, the rows are the columns of L,
    /// and the impulse is L times theirs.
    fn exchange_spring(
        &mut self,
        basis: Basis,
        grip: Mat3,
        target: Vec3,
        lane: usize,
        exchange: &mut Exchange,
    ) {
        let most = self.most.lane(lane);
        if most == 0.0 {
            return;
        }
        let (mut left, mut rest) = (grip, self.impulse.lane(lane));
        let (mut columns, mut applied) = ([Vec3::ZERO; 3], Vec3::ZERO);
        for (index, &axis) in basis.axes[..basis.len].iter().enumerate() {
            let least = (axis.dot(grip * axis) * 1e-6).max(f32::MIN_POSITIVE);
            let pivot = axis.dot(left * axis).max(least).sqrt();
            let column = if basis.len == 1 { axis * pivot } else { left * axis / pivot };
            left -= Mat3::from_cols(column * column.x, column * column.y, column * column.z);
            applied[index] = axis.dot(rest) / pivot;
            rest -= column * applied[index];
            columns[index] = column;
        }
        let lower = Mat3::from_cols(columns[0], columns[1], columns[2]);
        let target = lower.mul_transpose_vec3(target);
        // The bound is exact in the direction that the impulse has, or else that it will have.
        let direction = if applied == Vec3::ZERO { target } else { applied }.normalize_or(Vec3::X);
        let bound = Bound::Ball(most / (lower * direction).length().max(f32::MIN_POSITIVE));
        let rows = &columns.map(Jacobian::about)[..basis.len];
        let change = exchange(Block { bound, ..Block::damper(rows, 1.0, applied, target) });
        add_vector(&mut self.impulse, lane, lower * change);
    }
}
