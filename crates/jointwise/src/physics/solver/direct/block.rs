//! Blocks: a constraint's parts as the direct solver sees them, each up to three rows whose impulse
//! lies in one convex set.

use glam::{DVec3, Vec3};

use super::cholesky::Vector;

/// A rate: `linear`·(v_b - v_a) + `angular[1]`·ω_b - `angular[0]`·ω_a.
#[derive(Clone, Copy, Default)]
pub(in crate::physics::solver) struct Jacobian {
    pub linear: Vec3,
    pub angular: [Vec3; 2],
}

impl Jacobian {
    /// Of the points at `arms` from the two centres, along `direction`.
    pub(super) fn along(direction: Vec3, arms: [Vec3; 2]) -> Self {
        Self { linear: direction, angular: arms.map(|arm| arm.cross(direction)) }
    }

    pub(super) fn about(axis: Vec3) -> Self {
        Self { linear: Vec3::ZERO, angular: [axis; 2] }
    }

    /// Its two halves, with their signs.
    pub(super) fn sides(&self) -> [Vector; 2] {
        [pack(-self.linear, -self.angular[0]), pack(self.linear, self.angular[1])]
    }
}

pub(super) fn pack(linear: Vec3, angular: Vec3) -> Vector {
    [linear.x, linear.y, linear.z, angular.x, angular.y, angular.z].map(f64::from)
}

/// The set that a block's impulse lies in.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Bound {
    Free,
    /// 0 or more, in one row.
    Push,
    /// No longer than this.
    Ball(f32),
    /// The same, for a motor that holds a velocity and may stall.
    Stall(f32),
}

/// The impulse that a block gives for each unit by which its rate misses the target.
#[derive(Clone, Copy)]
pub(super) enum Grip {
    /// Far more than the island's mass, or its inertia.
    Linear,
    Angular,
    /// Less, against a kinematic body: the floor must win over one that presses a box into it.
    Yielding,
    /// More, for a joint's point: one that lagged behind its turning load would brake it.
    Unyielding,
    /// That of a damper.
    Of(f32),
}

/// Its impulse is the nearest, within `bound`, to `carried` + grip × (`target` - rate).
#[derive(Clone, Copy)]
pub(super) struct Block<'a> {
    pub rows: &'a [Jacobian],
    pub target: Vec3,
    /// The impulse that the velocities already hold.
    pub applied: Vec3,
    pub carried: Vec3,
    pub grip: Grip,
    pub bound: Bound,
}

impl<'a> Block<'a> {
    /// One that holds its rates at 0, with no bound.
    pub(super) fn new(rows: &'a [Jacobian], grip: Grip, applied: Vec3) -> Self {
        Self { rows, target: Vec3::ZERO, applied, carried: applied, grip, bound: Bound::Free }
    }

    /// One that remembers nothing from before.
    pub(super) fn damper(rows: &'a [Jacobian], grip: f32, applied: Vec3, target: Vec3) -> Self {
        Self { target, carried: Vec3::ZERO, ..Self::new(rows, Grip::Of(grip), applied) }
    }
}

/// A block's bound, with the limit that the island puts on every impulse.
#[derive(Clone, Copy)]
pub(super) struct Reach {
    pub most: f64,
    /// Whether it is 0 or more, in one row.
    pub only_pushes: bool,
}

impl Reach {
    /// The nearest impulse to `trial`, and the share of a change along the edge that it keeps: 1
    /// inside.
    #[inline]
    pub(super) fn project(self, trial: DVec3) -> (DVec3, f64) {
        let square = trial.length_squared();
        let share = match square < self.most * self.most {
            _ if self.only_pushes && trial.x <= 0.0 => 0.0,
            true => 1.0,
            false => self.most / square.sqrt().max(f64::MIN_POSITIVE),
        };
        (trial * share, share)
    }
}
