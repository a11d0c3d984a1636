//! The geometric Jacobian of one end effector, and its damped normal equations: a 3×3 inverse for a
//! position, a 6×6 solve for a pose.

use super::descent::{Residual, Task};
use super::dof::Dof;
use super::mechanism::Mechanism;
use crate::ik::goal::Goals;
use crate::ik::space::{TINY, orientation, scale_columns, six};
use crate::ik::tolerance::{FINE, Tolerance};
use crate::math::solve_positive_definite;
use crate::rig::Batch;
use crate::simd::{Lanes, Mask, Mat3s, Quats, Vec3s, bundle};

/// A radian of error counts as this much of the reach.
pub(in crate::ik) const ANGLE_WEIGHT: f32 = 0.3;
/// Error clamping: one step pursues at most this much of the reach, and this many radians.
const ERROR_CLAMP: [f32; 2] = [0.5, 1.2];

bundle! {
    /// A goal in a mechanism's space and units.
    pub(in crate::ik) struct Target<F> {
        pub point: Vec3s<F>,
        pub rotation: Quats<F>,
        /// [`ANGLE_WEIGHT`] where the joints are to give the tip `rotation`, and else 0.
        pub angle_weight: F,
        /// From the tip's node to the own frame of its joint.
        pub end: Mat3s<F>,
        /// The distance and the angle that are near enough.
        pub near: [F; 2],
        /// What one step is to move the tip by, and to turn it by times `angle_weight`.
        pub errors: [Vec3s<F>; 2],
    }
}

impl<F: Lanes> Target<F> {
    #[inline(always)]
    fn at(point: Vec3s<F>) -> Self {
        Self {
            point,
            rotation: Quats::identity(),
            angle_weight: F::zero(),
            end: Mat3s::splat(glam::Mat3::IDENTITY),
            near: [F::splat(FINE); 2],
            errors: [Vec3s::zero(); 2],
        }
    }

    /// The rotation is left out for a tip that can take it all by itself.
    #[inline(always)]
    pub(in crate::ik) fn new(
        mechanism: &Mechanism<'_, F>,
        batch: &Batch<'_>,
        (tip, turns_itself): (usize, bool),
        goals: &Goals<F>,
        tolerance: Tolerance,
    ) -> Self {
        let (distance, angle) = tolerance.to_stop(&mechanism.space, mechanism.reach);
        let near = [distance, F::splat(angle)];
        let mut target = Self { near, ..Self::at(mechanism.point(goals.target)) };
        if !turns_itself && goals.has_rotation.any() {
            let joint = &mechanism.joints[tip];
            let rotation = mechanism.space.rotation(goals.rotation, Vec3s::splat(glam::Vec3::ONE));
            target.rotation = Quats::select(goals.has_rotation, rotation, target.rotation);
            target.angle_weight = F::select(goals.has_rotation, F::splat(ANGLE_WEIGHT), F::zero());
            target.end =
                scale_columns(Mat3s::splat(joint.matrices[1]), batch.basis(joint.node).scale);
        }
        target
    }

    #[inline(always)]
    pub(in crate::ik) fn has_rotation(&self) -> F::Mask {
        self.angle_weight.gt(F::zero())
    }

    /// The orientation of the joint `tip`'s node.
    #[inline(always)]
    pub(in crate::ik) fn orientation(&self, mechanism: &Mechanism<'_, F>, tip: usize) -> Quats<F> {
        orientation(&(mechanism.links[tip].frame * self.end))
    }

    /// Sets the errors, for the joint `tip`.
    #[inline(always)]
    pub(in crate::ik) fn measure(
        &mut self,
        mechanism: &Mechanism<'_, F>,
        tip: usize,
    ) -> Residual<F> {
        let offset = self.point - mechanism.links[tip].origin;
        let distance = offset.length();
        let clamped = distance.min(F::splat(ERROR_CLAMP[0]));
        self.errors[0] = offset * (clamped / (distance + TINY));
        let mut residual =
            Residual { size: distance, clamped, converged: distance.le(self.near[0]) };
        if self.has_rotation().any() {
            let turn = (self.rotation * self.orientation(mechanism, tip).conjugate()).log();
            let turn = Vec3s::select(self.has_rotation(), turn, Vec3s::zero());
            let angle = turn.length();
            let clamped = angle.min(F::splat(ERROR_CLAMP[1])) * self.angle_weight;
            self.errors[1] = turn * (clamped / (angle + TINY));
            residual.size = angle.mul_add(self.angle_weight, residual.size);
            residual.clamped += clamped;
            residual.converged = residual.converged & angle.le(self.near[1]);
        }
        residual
    }
}

/// The last joint of a chain is to reach a target.
pub(in crate::ik) struct Reach<F>(pub Target<F>);

impl<F: Lanes> Reach<F> {
    #[inline(always)]
    pub(in crate::ik) fn to_point(point: Vec3s<F>) -> Self {
        Self(Target::at(point))
    }

    /// For the point `lever` of the tip's own frame. A column is found in its joint's own frame,
    /// so it is exact under any scale or shear.
    #[inline(always)]
    pub(in crate::ik) fn fill_jacobian_at(
        &self,
        mut lever: Vec3s<F>,
        mechanism: &mut Mechanism<'_, F>,
        count: usize,
    ) {
        let turns_tip = self.turns_tips();
        let mut dofs = &mut mechanism.dofs[..count];
        for (joint, link) in mechanism.joints.iter().zip(mechanism.links.iter()).rev() {
            let own;
            (dofs, own) = dofs.split_at_mut(dofs.len() - joint.freedoms());
            let (frame, spin) = (&link.frame, link.spin * self.0.angle_weight);
            if let [hinge] = own {
                hinge.linear = frame.x.mul_add(-lever.y, frame.y * lever.x);
                if turns_tip {
                    hinge.angular = frame.z * spin;
                }
            } else {
                for dof in own {
                    dof.linear = *frame * dof.axis.cross(lever);
                    if turns_tip {
                        dof.angular = *frame * dof.axis * spin;
                    }
                }
            }
            lever = link.carry_up(lever, link.offset);
        }
    }

    /// `(J W Jᵀ + λ² I)⁻¹ (e - J base)`.
    #[inline(always)]
    fn position_force<const ANY_AT_BOUND: bool>(&self, dofs: &[Dof<F>], damping: F) -> Vec3s<F> {
        // Two loops, as one would run out of registers.
        let mut error = self.0.errors[0];
        for dof in dofs {
            let base = if ANY_AT_BOUND { dof.base_and_mobility().0 } else { dof.bias };
            error = dof.linear.mul_add(-base, error);
        }
        let ([mut xx, mut yy, mut zz], [mut xy, mut xz, mut yz]) = ([damping; 3], [F::zero(); 3]);
        for dof in dofs {
            let mobility = if ANY_AT_BOUND { dof.base_and_mobility().1 } else { dof.mobility };
            let (weighted, Vec3s { x, y, z }) = (dof.linear * mobility, dof.linear);
            (xx, xy, xz) =
                (weighted.x.mul_add(x, xx), weighted.x.mul_add(y, xy), weighted.x.mul_add(z, xz));
            (yy, yz, zz) =
                (weighted.y.mul_add(y, yy), weighted.y.mul_add(z, yz), weighted.z.mul_add(z, zz));
        }
        let (x, y, z) = (Vec3s::new(xx, xy, xz), Vec3s::new(xy, yy, yz), Vec3s::new(xz, yz, zz));
        Mat3s { x, y, z }.invert().0 * error
    }

    /// The same for all six rows.
    #[inline(never)]
    fn pose_force(&self, dofs: &[Dof<F>], damping: F) -> [Vec3s<F>; 2] {
        F::enter(
            #[inline(always)]
            || {
                let (mut matrix, mut error) =
                    ([[F::zero(); 6]; 6], six(self.0.errors[0], self.0.errors[1]));
                for (row, entries) in matrix.iter_mut().enumerate() {
                    entries[row] = damping;
                }
                for dof in dofs {
                    let ((base, mobility), column) =
                        (dof.base_and_mobility(), six(dof.linear, dof.angular));
                    for row in 0..6 {
                        error[row] = column[row].neg_mul_add(base, error[row]);
                        let weighted = column[row] * mobility;
                        for other in 0..row + 1 {
                            matrix[row][other] =
                                weighted.mul_add(column[other], matrix[row][other]);
                        }
                    }
                }
                let force = solve_positive_definite(&matrix, error).0;
                [Vec3s::load(&force), Vec3s::load(&force[3..])]
            },
        )
    }
}

impl<F: Lanes> Task<F> for Reach<F> {
    const DAMPING_FLOOR: f32 = 5e-7;

    #[inline(always)]
    fn turns_tips(&self) -> bool {
        self.0.has_rotation().any()
    }

    #[inline(always)]
    fn measure(&mut self, mechanism: &Mechanism<'_, F>) -> Residual<F> {
        self.0.measure(mechanism, mechanism.links.len() - 1)
    }

    #[inline(always)]
    fn fill_jacobian(&mut self, mechanism: &mut Mechanism<'_, F>, count: usize) {
        self.fill_jacobian_at(Vec3s::zero(), mechanism, count);
    }

    #[inline(always)]
    fn solve(&mut self, mechanism: &mut Mechanism<'_, F>, count: usize, damping: F) {
        let (dofs, posed) = (&mut mechanism.dofs[..count], self.0.has_rotation());
        if !posed.all() {
            let force = match mechanism.any_at_bound {
                true => self.position_force::<true>(dofs, damping),
                false => self.position_force::<false>(dofs, damping),
            };
            for dof in dofs.iter_mut() {
                dof.unclamped_step = dof.linear.dot(force).mul_add(dof.mobility, dof.bias);
            }
        }
        if posed.any() {
            let [force, torque] = self.pose_force(dofs, damping);
            for dof in dofs {
                let drive = dof.linear.dot(force) + dof.angular.dot(torque);
                dof.unclamped_step =
                    F::select(posed, drive.mul_add(dof.mobility, dof.bias), dof.unclamped_step);
            }
        }
    }
}
