//! The exchange between the lanes and the direct solver, and a manifold's part in it.
//!
//! One function both states a constraint's blocks and takes their impulses back: `exchange` is
//! given each block, and answers with the change of its impulse. It is called twice, and the first
//! time every answer is 0, so that the second states the same blocks.

use glam::{Mat3, Vec3};

use super::block::{Block, Bound, Grip, Jacobian};
use crate::physics::solver::contact_constraint::{ContactConstraint, Row};
use crate::physics::solver::contact_solving::Aim;
use crate::simd::{Lanes, Mask, Vec3s};

pub(super) type Exchange<'a> = dyn FnMut(Block) -> Vec3 + 'a;

/// Friction that slips is solved again if its pressure has changed by this share.
const STALE_PRESSURE: f32 = 0.02;

pub(super) fn add<F: Lanes>(numbers: &mut F, lane: usize, change: f32) {
    numbers.as_mut_slice()[lane] += change;
}

pub(super) fn add_vector<F: Lanes>(vectors: &mut Vec3s<F>, lane: usize, change: Vec3) {
    add(&mut vectors.x, lane, change.x);
    add(&mut vectors.y, lane, change.y);
    add(&mut vectors.z, lane, change.z);
}

pub(super) fn has(mask: impl Mask, lane: usize) -> bool {
    mask.bits() >> lane & 1 != 0
}

/// Up to three directions at right angles, in which a vector impulse is exchanged.
#[derive(Clone, Copy)]
pub(super) struct Basis {
    pub axes: [Vec3; 3],
    pub len: usize,
}

impl Basis {
    pub(super) const WHOLE: Self = Self { axes: Vec3::AXES, len: 3 };

    pub(super) fn along(axis: Vec3) -> Self {
        Self { axes: [axis, Vec3::ZERO, Vec3::ZERO], len: 1 }
    }

    pub(super) fn across(axis: Vec3) -> Self {
        let (first, second) = axis.any_orthonormal_pair();
        Self { axes: [first, second, Vec3::ZERO], len: 2 }
    }

    /// Exchanges `block`, whose vectors are in the world's axes, with a `row` for each direction.
    pub(super) fn exchange(
        self,
        row: impl Fn(Vec3) -> Jacobian,
        block: Block,
        exchange: &mut Exchange,
    ) -> Vec3 {
        let [x, y, z] = self.axes;
        let axes = Mat3::from_cols(x, y, z);
        axes * exchange(Block {
            rows: &[row(x), row(y), row(z)][..self.len],
            target: axes.mul_transpose_vec3(block.target),
            applied: axes.mul_transpose_vec3(block.applied),
            carried: axes.mul_transpose_vec3(block.carried),
            ..block
        })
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
        let (pressure, mut after) = (self.lagged_pressure.lane(lane), 0.0);
        for (row, aim) in rows.iter_mut().zip(aims) {
            let sum = row.impulse.lane(lane) + row.earlier.lane(lane);
            after += sum + row.blow.lane(lane);
            if has(aim.allowed, lane) {
                let angular = [row.levers[0].lane(lane), row.levers[1].lane(lane)];
                let change = exchange(Block {
                    target: Vec3::X * aim.speed.lane(lane),
                    carried: Vec3::X * sum.max(0.0) * (1.0 - aim.leak.lane(lane)),
                    bound: Bound::Push,
                    ..Block::new(&[Jacobian { linear: normal, angular }], grip, Vec3::X * sum)
                });
                add(&mut row.impulse, lane, change.x);
                after += change.x;
            }
        }
        let (friction, patch) = (self.friction.lane(lane), &mut self.patch);
        let mut sum = patch.impulse.lane(lane) + patch.earlier.lane(lane);
        if pressure * friction > 0.0 || sum != Vec3::ZERO {
            let arms = [patch.arms[0].lane(lane), patch.arms[1].lane(lane)];
            let twist = Jacobian::about(normal * patch.radius.lane(lane));
            let row = |axis: Vec3| if axis == normal { twist } else { Jacobian::along(axis, arms) };
            let block = Block {
                target: -bias.lane(lane).reject_from_normalized(normal),
                bound: Bound::Ball(pressure * friction),
                ..Block::new(&[], Grip::Linear, sum)
            };
            let [first, second, _] = Basis::across(normal).axes;
            let change =
                Basis { axes: [first, second, normal], len: 3 }.exchange(row, block, exchange);
            add_vector(&mut patch.impulse, lane, change);
            sum += change;
        }
        self.exchange_rolling(lane, pressure, exchange);
        let is_slipping = sum.length() >= 0.99 * friction * pressure.min(after);
        friction > 0.0
            && is_slipping
            && (after - pressure).abs() > STALE_PRESSURE * after.max(pressure)
    }

    fn exchange_rolling(&mut self, lane: usize, pressure: f32, exchange: &mut Exchange) {
        let (normal, rolling) = (self.surfaces.normal.lane(lane), &mut self.rolling);
        let applied = rolling.impulse.lane(lane) + rolling.earlier.lane(lane);
        let parts = [
            (Basis::across(normal), rolling.lever.lane(lane)),
            (Basis::along(normal), rolling.spin_lever.lane(lane)),
        ];
        for (basis, lever) in parts {
            if lever > 0.0 && (pressure > 0.0 || applied != Vec3::ZERO) {
                let bound = Bound::Ball(pressure * lever);
                let block = Block { bound, ..Block::new(&[], Grip::Angular, applied) };
                add_vector(
                    &mut rolling.impulse,
                    lane,
                    basis.exchange(Jacobian::about, block, exchange),
                );
            }
        }
    }
}
