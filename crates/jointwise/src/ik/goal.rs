//! The IK target of one end effector: position, weight, pole vector, twist and orientation.

use glam::{DMat3, Mat3, Quat, Vec3};

use crate::math::svd;
use crate::simd::{Lanes, MAX_WIDTH, Quats, Vec3s};

/// What one tip (end effector) of one character should reach. Everything in it is in the world.
///
/// A goal that is given a value that is not finite, or a rotation of zero, is bad: solvers leave
/// that character's pose as it is, and report [`Outcome::BadGoal`](super::Outcome::BadGoal).
#[doc(alias("end effector", "IK target"))]
#[derive(Clone, Copy, PartialEq)]
pub struct Goal {
    // In quads, as kernels load them. A bad goal has a target that is not finite, and a goal without
    // a pole has an infinite one. The weight is negated where there is a rotation, so that a kernel
    // need not load the third quad to learn that there is none.
    target_and_weight: [f32; 4],
    pole_and_twist: [f32; 4],
    rotation: [f32; 4],
}

impl Goal {
    /// Asks for nothing: its weight is 0.
    pub const NONE: Self = Self {
        target_and_weight: [0.0; 4],
        pole_and_twist: [f32::INFINITY, 0.0, 0.0, 0.0],
        rotation: [0.0; 4],
    };

    /// The tip's origin should be at `target`, at full weight.
    #[inline]
    pub fn at(target: Vec3) -> Self {
        Self { target_and_weight: target.extend(1.0).to_array(), ..Self::NONE }
    }

    /// How much of the solution replaces the incoming pose, from 0 to 1. Others are clamped.
    #[inline]
    #[must_use]
    pub fn with_weight(mut self, weight: f32) -> Self {
        self.target_and_weight[3] = weight.clamp(0.0, 1.0).copysign(self.target_and_weight[3]);
        self.bad_unless(weight.is_finite())
    }

    /// A point that the bend turns toward; for [`Aim`](super::Aim), the point that is up. Without
    /// one, or with one on the line from root to target, a chain bends as the incoming pose does.
    #[doc(alias("pole vector", "hint"))]
    #[inline]
    #[must_use]
    pub fn with_pole(mut self, pole: Vec3) -> Self {
        pole.write_to_slice(&mut self.pole_and_twist);
        self.bad_unless(pole.is_finite())
    }

    /// For [`TwoBone`](super::TwoBone): turns the bend away from the pole by `angle` radians,
    /// right-handed about the line from root to target. A mirrored rig turns the mirrored way.
    #[inline]
    #[must_use]
    pub fn with_twist(mut self, angle: f32) -> Self {
        self.pole_and_twist[3] = angle % std::f32::consts::TAU;
        self.bad_unless(angle.is_finite())
    }

    /// The tip should also have this orientation. A mirrored tip has it with its x axis reversed.
    #[inline]
    #[must_use]
    pub fn with_rotation(mut self, rotation: Quat) -> Self {
        let unit = rotation.as_dquat().normalize().as_quat();
        (self.rotation, self.target_and_weight[3]) = (unit.to_array(), -self.weight());
        self.bad_unless(unit.is_finite())
    }

    /// As [`with_rotation`](Self::with_rotation), with the orientation of a matrix that may be
    /// scaled, sheared or mirrored, such as that of a node.
    #[must_use]
    pub fn with_rotation_of(self, matrix: Mat3) -> Self {
        if !matrix.is_finite() {
            return self.bad_unless(false);
        }
        let mut matrix: DMat3 = matrix.as_dmat3();
        if matrix.determinant() < 0.0 {
            matrix.x_axis = -matrix.x_axis;
        }
        let parts = svd(matrix);
        self.with_rotation(Quat::from_mat3(&(parts.left * parts.right).as_mat3()))
    }

    /// Where the tip should be. It is not finite in a bad goal.
    pub fn target(&self) -> Vec3 {
        Vec3::from_slice(&self.target_and_weight)
    }

    /// From 0 to 1.
    pub fn weight(&self) -> f32 {
        self.target_and_weight[3].abs()
    }

    /// See [`with_pole`](Self::with_pole).
    pub fn pole(&self) -> Option<Vec3> {
        Some(Vec3::from_slice(&self.pole_and_twist)).filter(|pole| pole.is_finite())
    }

    /// See [`with_twist`](Self::with_twist).
    pub fn twist(&self) -> f32 {
        self.pole_and_twist[3]
    }

    /// See [`with_rotation`](Self::with_rotation).
    pub fn rotation(&self) -> Option<Quat> {
        self.target_and_weight[3].is_sign_negative().then(|| Quat::from_array(self.rotation))
    }

    #[inline]
    fn bad_unless(self, good: bool) -> Self {
        if good { self } else { Self::at(Vec3::NAN) }
    }
}

impl Default for Goal {
    fn default() -> Self {
        Self::NONE
    }
}

impl std::fmt::Debug for Goal {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Goal")
            .field("target", &self.target())
            .field("weight", &self.weight())
            .field("pole", &self.pole())
            .field("twist", &self.twist())
            .field("rotation", &self.rotation())
            .finish()
    }
}

/// A goal in each lane. The weight is 0 where it is bad, and where there is no character.
#[derive(Clone, Copy)]
pub(super) struct Goals<F: Lanes> {
    pub target: Vec3s<F>,
    pub weight: F,
    pub pole: Vec3s<F>,
    pub twist: F,
    pub rotation: Quats<F>,
    pub good: F::Mask,
    pub has_pole: F::Mask,
    pub has_rotation: F::Mask,
}

impl<F: Lanes> Goals<F> {
    /// The lanes that ask for nothing, and are not bad.
    #[inline(always)]
    pub(super) fn idle(&self) -> F::Mask {
        self.good & self.weight.eq(F::zero())
    }

    /// Every `stride`th of `goals`.
    #[inline(always)]
    pub(super) fn gather(goals: &[Goal], stride: usize) -> Self {
        let padded;
        let goals = if stride == 1 && goals.len() == F::WIDTH {
            goals
        } else {
            padded = pad(goals, stride);
            &padded[..F::WIDTH]
        };
        let target = F::gather(
            #[inline(always)]
            |lane| goals[lane].target_and_weight,
        );
        let pole = F::gather(
            #[inline(always)]
            |lane| goals[lane].pole_and_twist,
        );
        let rotation = Quats::load(&F::gather(
            #[inline(always)]
            |lane| goals[lane].rotation,
        ));
        let good = Vec3s::load(&target).is_finite();
        Self {
            target: Vec3s::load(&target),
            weight: F::select(good, target[3].abs(), F::zero()),
            pole: Vec3s::load(&pole),
            twist: pole[3],
            rotation,
            good,
            has_pole: pole[0].is_finite(),
            has_rotation: F::one().copysign(target[3]).lt(F::zero()),
        }
    }
}

/// Every `stride`th of `goals`, and then none for the lanes that are left.
#[inline(never)]
pub(super) fn pad(goals: &[Goal], stride: usize) -> [Goal; MAX_WIDTH] {
    std::array::from_fn(|lane| goals.get(lane * stride).copied().unwrap_or(Goal::NONE))
}
