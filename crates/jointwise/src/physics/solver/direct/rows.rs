//! Each joint and manifold as blocks for the direct solver.
//!
//! One function both states a constraint's blocks and takes their impulses back: `exchange` is
//! given each block, and answers with the impulse that it is to have.

use glam::{Mat3, Vec3};

use super::block::{Block, Bound, Grip, Jacobian};
use crate::physics::joint_record::{Freedom, UNLIMITED};
use crate::physics::solver::contact_constraint::{Aim, ContactConstraint, Row};
use crate::physics::solver::joint_constraint::{Bias, JointConstraint};
use crate::physics::solver::joint_parts::{AngularMotor, Limit};
use crate::physics::solver::substep::{Half, Softness, Substep};
use crate::simd::{Lanes, Mask, Mat3s, Vec3s};

pub(super) type Exchange<'a> = dyn FnMut(Block) -> Vec3 + 'a;

/// A rod's ends keep this share of their speed across it, as far as its tension steers them.
const ROD_COASTING: f32 = 0.98;

fn set_lane<F: Lanes>(vectors: &mut Vec3s<F>, lane: usize, vector: Vec3) {
    vectors.x.set_lane(lane, vector.x);
    vectors.y.set_lane(lane, vector.y);
    vectors.z.set_lane(lane, vector.z);
}

fn matrix<F: Lanes>(matrices: &Mat3s<F>, lane: usize) -> Mat3 {
    Mat3::from_cols(matrices.x.lane(lane), matrices.y.lane(lane), matrices.z.lane(lane))
}

fn has(mask: impl Mask, lane: usize) -> bool {
    mask.bits() >> lane & 1 != 0
}

/// Up to three directions at right angles, in which a vector impulse is exchanged.
#[derive(Clone, Copy)]
struct Basis([Vec3; 3], usize);

impl Basis {
    const WHOLE: Self = Self(Vec3::AXES, 3);

    fn along(axis: Vec3) -> Self {
        Self([axis, Vec3::ZERO, Vec3::ZERO], 1)
    }

    fn across(axis: Vec3) -> Self {
        let (first, second) = axis.any_orthonormal_pair();
        Self([first, second, Vec3::ZERO], 2)
    }

    fn coordinates(self, vector: Vec3) -> Vec3 {
        Vec3::from_array(self.0.map(|axis| axis.dot(vector)))
    }

    /// Exchanges `block`, whose vectors are in the world's axes, with a row for each direction.
    fn exchange(
        self,
        row: impl Fn(Vec3) -> Jacobian,
        block: Block,
        exchange: &mut Exchange,
    ) -> Vec3 {
        let impulse = exchange(Block {
            rows: &self.0.map(row)[..self.1],
            target: self.coordinates(block.target),
            applied: self.coordinates(block.applied),
            carried: self.coordinates(block.carried),
            ..block
        });
        Mat3::from_cols(self.0[0], self.0[1], self.0[2]) * impulse
    }
}

impl<F: Lanes> ContactConstraint<F> {
    /// Gives whether its friction must be solved again, as its bound has changed.
    pub(super) fn exchange(
        &mut self,
        rows: &mut [Row<F>],
        (aims, bias): (&[Aim<F>], &Vec3s<F>),
        lane: usize,
        grip: Grip,
        exchange: &mut Exchange,
    ) -> bool {
        let normal = self.surfaces.normal.lane(lane);
        let (mut before, mut after) = (0.0, 0.0);
        for (row, aim) in rows.iter_mut().zip(aims) {
            let (earlier, blow) = (row.earlier.lane(lane), row.blow.lane(lane));
            let sum = row.impulse.lane(lane) + earlier;
            before += sum + blow;
            if has(aim.allowed, lane) {
                let angular = [row.levers[0].lane(lane), row.levers[1].lane(lane)];
                let impulse = exchange(Block {
                    target: Vec3::X * aim.speed.lane(lane),
                    carried: Vec3::X * sum.max(0.0) * (1.0 - aim.leak.lane(lane)),
                    bound: Bound::Push,
                    ..Block::new(&[Jacobian { linear: normal, angular }], grip, Vec3::X * sum)
                });
                row.impulse.set_lane(lane, impulse.x - earlier);
            }
            after += row.impulse.lane(lane) + earlier + blow;
        }
        let (pressure, friction) = (before.max(0.0), self.friction.lane(lane));
        let patch = &mut self.patch;
        let (earlier, radius) = (patch.earlier.lane(lane), patch.radius.lane(lane));
        let mut sum = patch.impulse.lane(lane) + earlier;
        if pressure * friction > 0.0 || sum != Vec3::ZERO {
            let arms = [patch.arms[0].lane(lane), patch.arms[1].lane(lane)];
            let Basis([first, second, _], _) = Basis::across(normal);
            let row = |axis: Vec3| match axis == normal {
                true => Jacobian::about(normal * radius),
                false => Jacobian::along(axis, arms),
            };
            let block = Block {
                target: -bias.lane(lane).reject_from_normalized(normal),
                bound: Bound::Ball(pressure * friction),
                ..Block::new(&[], Grip::Linear, sum)
            };
            sum = Basis([first, second, normal], 3).exchange(row, block, exchange);
            set_lane(&mut patch.impulse, lane, sum - earlier);
        }
        let rolling = &mut self.rolling;
        let (earlier, mut turn) = (rolling.earlier.lane(lane), Vec3::ZERO);
        let applied = rolling.impulse.lane(lane) + earlier;
        let levers = [rolling.lever.lane(lane), rolling.spin_lever.lane(lane)];
        for (basis, lever) in [Basis::across(normal), Basis::along(normal)].into_iter().zip(levers)
        {
            if lever > 0.0 && (pressure > 0.0 || applied != Vec3::ZERO) {
                let bound = Bound::Ball(pressure * lever);
                let block = Block { bound, ..Block::new(&[], Grip::Angular, applied) };
                turn += basis.exchange(Jacobian::about, block, exchange);
            }
        }
        set_lane(&mut rolling.impulse, lane, turn - earlier);
        let is_slipping = sum.length() > 0.99 * friction * pressure.min(after) || pressure == 0.0;
        friction > 0.0 && is_slipping && (after - pressure).abs() > 0.02 * after.max(pressure)
    }
}

/// What a joint's blocks need besides the joint.
pub(super) struct JointPass<'a, F> {
    pub bias: Bias<F>,
    /// The velocity of the child's point as the parent's sees it, before the constraints act.
    pub parting: Vec3s<F>,
    pub motor_goal: Vec3s<F>,
    pub inverse_masses: [F; 2],
    /// How far rounding may have put its ends apart, in metres.
    pub rounding: F,
    pub substep: &'a Substep,
    pub half: Half,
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
        let Softness { bias_rate, mass_scale } = pass.substep.joint(pass.half);
        let held = |grip, applied: Vec3, bias: Vec3| Block {
            target: -bias,
            carried: applied * mass_scale,
            ..Block::new(&[], grip, applied)
        };
        let damped = self.exchange_stiffness(pass, lane, exchange);
        let axial = self.axial.as_ref();
        let is = |freedom| axial.is_some_and(|axial| has(axial.is(freedom), lane));
        let (is_slider, is_distance) = (is(Freedom::Slider), is(Freedom::Distance));
        let axis = axial.map_or(Vec3::ZERO, |axial| axial.axis.lane(lane));
        if !is_distance {
            let basis = if is_slider { Basis::across(axis) } else { Basis::WHOLE };
            // Redundant joints would fight each other over the rounding of their anchors.
            let rounding = self.error.lane(lane).clamp_length_max(pass.rounding.lane(lane));
            let bias = pass.bias.point.lane(lane) - rounding * bias_rate;
            let block = held(Grip::Linear, self.impulse.lane(lane), bias);
            let impulse = basis.exchange(|axis| Jacobian::along(axis, arms), block, exchange);
            set_lane(&mut self.impulse, lane, impulse);
        }
        if let Some(axial) = self.axial.as_mut().filter(|_| is_slider || is_distance) {
            let (row, bias) = (Jacobian::along(axis, arms), pass.bias.axial.lane(lane));
            axial.limit.exchange(row, bias, pass, lane, exchange);
            let (rows, most) = (&[row], axial.most_motor.lane(lane));
            if most > 0.0 {
                let goal = axial.motor_goal(axial.limit.rates(bias_rate, pass.substep)).lane(lane);
                let (applied, target) = (Vec3::X * axial.motor.lane(lane), Vec3::X * goal);
                let grip = (axial.spring.grip * axial.reduced_mass).lane(lane);
                let block = match has(axial.spring.is_rigid(), lane) {
                    true => Block {
                        target,
                        bound: Bound::Stall(most),
                        ..Block::new(rows, Grip::Linear, applied)
                    },
                    false => Block {
                        bound: Bound::Ball(most),
                        ..Block::damper(rows, grip, applied, target)
                    },
                };
                axial.motor.set_lane(lane, exchange(block).x);
            }
            let most = axial.most_friction.lane(lane);
            if most > 0.0 {
                let block = Block::new(rows, Grip::Linear, Vec3::X * axial.friction.lane(lane));
                axial
                    .friction
                    .set_lane(lane, exchange(Block { bound: Bound::Ball(most), ..block }).x);
            }
        }
        let angular = &mut self.angular;
        let (axis, bias) = (angular.axis.lane(lane), pass.bias.angular.lane(lane));
        let is_hinge = has(angular.is(Freedom::Hinge), lane);
        if !has(angular.is(Freedom::Ball), lane) {
            let basis = if is_hinge { Basis::across(axis) } else { Basis::WHOLE };
            let bias = bias + angular.lock_error.lane(lane) * bias_rate;
            let block = held(Grip::Angular, angular.lock_impulse.lane(lane), bias);
            set_lane(
                &mut angular.lock_impulse,
                lane,
                basis.exchange(Jacobian::about, block, exchange),
            );
        }
        for part in [&mut angular.twist, &mut angular.swing] {
            let axis = part.axis.lane(lane);
            part.limit.exchange(Jacobian::about(axis), axis.dot(bias), pass, lane, exchange);
        }
        let free = if is_hinge { Basis::along(axis) } else { Basis::WHOLE };
        let target = pass.motor_goal.lane(lane);
        if has(angular.spring.is_rigid(), lane) {
            angular.motor.exchange(free, target, Bound::Stall, lane, exchange);
        } else {
            let inertia = matrix(&angular.inertia, lane) * angular.spring.grip.lane(lane);
            angular.motor.exchange_spring(free, inertia, target, lane, exchange);
        }
        angular.friction.exchange(free, Vec3::ZERO, Bound::Ball, lane, exchange);
        self.geometric_stiffness(pass, lane).1 > 2.0 * damped
    }

    /// The directions across a joint's tension, and the damper that its geometric stiffness needs
    /// there (Andrews, Teichmann and Kry, 2017).
    ///
    /// Tension straightens a chain like a spring, which a substep takes explicitly. Where that is
    /// too stiff for the links' inertia, they would zigzag ever wider.
    fn geometric_stiffness(&self, pass: &JointPass<F>, lane: usize) -> (Vec3, f32) {
        let (seconds, impulse) = (pass.substep.seconds, self.impulses()[0].lane(lane));
        let arms = [self.arms[0].lane(lane), self.arms[1].lane(lane)];
        let inverse_masses = pass.inverse_masses.map(|inverse| inverse.lane(lane));
        let (inverse_mass, direction) =
            (self.inverse_mass.lane(lane), impulse.normalize_or(Vec3::X));
        let rod = self.axial.as_ref().filter(|axial| has(axial.is(Freedom::Distance), lane));
        if let Some(axial) = rod {
            let tension = -impulse.dot(axial.axis.lane(lane));
            let length = axial.travel.lane(lane).max(f32::MIN_POSITIVE);
            let grip = 2.0 * seconds * tension / length - 0.25 * axial.response.lane(lane).recip();
            return (direction, grip.clamp(0.0, 1e30));
        }
        let moment = (impulse.dot(arms[1]).max(0.0) - impulse.dot(arms[0]).min(0.0)) * seconds;
        if moment == 0.0 || inverse_masses.contains(&0.0) {
            return (direction, 0.0);
        }
        let turning =
            matrix(&self.inverse_inertias[0], lane) + matrix(&self.inverse_inertias[1], lane);
        let across = turning.diagonal().element_sum() - direction.dot(turning * direction);
        // The more the tension outweighs the links, the longer the waves that it excites.
        let waves = moment * inverse_mass / (arms[0].length() + arms[1].length()).powi(2);
        (direction, (moment * (1.0 + waves) - across.recip()).max(0.0))
    }

    /// Gives the damper's grip.
    fn exchange_stiffness(&self, pass: &JointPass<F>, lane: usize, exchange: &mut Exchange) -> f32 {
        let (direction, grip) = self.geometric_stiffness(pass, lane);
        let is_rod =
            self.axial.as_ref().is_some_and(|axial| has(axial.is(Freedom::Distance), lane));
        let arms = [self.arms[0].lane(lane), self.arms[1].lane(lane)];
        if grip > 0.0 {
            let target = if is_rod { pass.parting.lane(lane) * ROD_COASTING } else { Vec3::ZERO };
            let row =
                |axis| if is_rod { Jacobian::along(axis, arms) } else { Jacobian::about(axis) };
            Basis::across(direction).exchange(
                row,
                Block::damper(&[], grip, Vec3::ZERO, target),
                exchange,
            );
        }
        grip
    }
}

impl<F: Lanes> Limit<F> {
    /// `bias` is what the position gains over the rate of `row`.
    fn exchange(
        &mut self,
        row: Jacobian,
        bias: f32,
        pass: &JointPass<F>,
        lane: usize,
        exchange: &mut Exchange,
    ) {
        let Softness { bias_rate, mass_scale } = pass.substep.joint(pass.half);
        let rates = self.rates(bias_rate, pass.substep).map(|rate| rate.lane(lane));
        let grip = if row.linear == Vec3::ZERO { Grip::Angular } else { Grip::Linear };
        let earlier = self.earlier.lane(lane);
        let (sum, mut impulse) = (self.impulse.lane(lane) + earlier, 0.0);
        for (end, sign) in [(0, 1.0), (1, -1.0)] {
            let is_locked = rates[0] == rates[1];
            if self.range[end].lane(lane).abs() >= UNLIMITED || is_locked && end == 1 {
                continue;
            }
            let rows = &[Jacobian {
                linear: row.linear * sign,
                angular: row.angular.map(|lever| lever * sign),
            }];
            let applied = Vec3::X * if is_locked { sum } else { (sum * sign).max(0.0) };
            let block = Block {
                target: Vec3::X * (rates[end] - bias) * sign,
                carried: applied * mass_scale,
                bound: if is_locked { Bound::Free } else { Bound::Push },
                ..Block::new(rows, grip, applied)
            };
            impulse += exchange(block).x * sign;
        }
        self.impulse.set_lane(lane, impulse - earlier);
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
            set_lane(&mut self.impulse, lane, basis.exchange(Jacobian::about, block, exchange));
        }
    }

    /// As a damper whose `grip` differs by axis: each of its principal directions is a block.
    fn exchange_spring(
        &mut self,
        basis: Basis,
        grip: Mat3,
        target: Vec3,
        lane: usize,
        exchange: &mut Exchange,
    ) {
        let (most, applied) = (self.most.lane(lane), self.impulse.lane(lane));
        if most == 0.0 {
            return;
        }
        // With grip = L Lᵀ, the rows are the columns of L, and the impulse is L times theirs.
        let (mut left, mut columns, mut rest) = (grip, [Vec3::ZERO; 3], applied);
        let mut own = Vec3::ZERO;
        for index in 0..basis.1 {
            let axis = basis.0[index];
            let pivot = axis
                .dot(left * axis)
                .max(axis.dot(grip * axis) * 1e-6)
                .max(f32::MIN_POSITIVE)
                .sqrt();
            let column = if basis.1 == 1 { axis * pivot } else { left * axis / pivot };
            left -= Mat3::from_cols(column * column.x, column * column.y, column * column.z);
            own[index] = axis.dot(rest) / pivot;
            (columns[index], rest) = (column, rest - column * own[index]);
        }
        let lower = Mat3::from_cols(columns[0], columns[1], columns[2]);
        let target = lower.transpose() * target;
        // The bound is exact in the direction that the impulse has, or else that it will have.
        let direction = if own == Vec3::ZERO { target } else { own }.normalize_or(Vec3::X);
        let bound = Bound::Ball(most / (lower * direction).length().max(f32::MIN_POSITIVE));
        let rows = &columns.map(Jacobian::about)[..basis.1];
        let impulse = lower * exchange(Block { bound, ..Block::damper(rows, 1.0, own, target) });
        set_lane(&mut self.impulse, lane, impulse);
    }
}
