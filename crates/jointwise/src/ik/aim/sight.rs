//! Aiming as a task for damped least squares. Hinges that turn one at a time converge slowly.

use crate::ik::iterate::{ANGLE_WEIGHT, Mechanism, Reach, Residual, Task};
use crate::ik::space::{TINY, across, unit};
use crate::simd::{Lanes, Vec3s};

/// The chord, between the aimed axis and the way to the target, at which a tip is aimed.
pub(super) const AIMED: f32 = 1e-5;

/// The point of the tip's ray that is as far away as the target is to reach it. Only its motion
/// across the ray counts, as an angle.
pub(super) struct Sight<F> {
    reach: Reach<F>,
    /// In the tip's own frame.
    axis: Vec3s<F>,
}

impl<F: Lanes> Sight<F> {
    #[inline(always)]
    pub(super) fn new(target: Vec3s<F>, axis: Vec3s<F>) -> Self {
        Self { reach: Reach::to_point(target), axis }
    }

    /// The aimed axis and the way to the target, in the solver's space.
    #[inline(always)]
    fn lines(&self, mechanism: &Mechanism<'_, F>) -> [Vec3s<F>; 2] {
        let tip = &mechanism.links[mechanism.links.len() - 1];
        [tip.frame * self.axis, self.reach.0.point - tip.origin]
    }

    /// Between the two lines, both at length 1.
    #[inline(always)]
    pub(super) fn chord(&self, mechanism: &Mechanism<'_, F>) -> F {
        let [ray, toward] = self.lines(mechanism);
        (unit(ray) - unit(toward)).length()
    }
}

impl<F: Lanes> Task<F> for Sight<F> {
    const DAMPING_FLOOR: f32 = 1e-5;

    #[inline(always)]
    fn turns_tips(&self) -> bool {
        false
    }

    #[inline(always)]
    fn measure(&mut self, mechanism: &Mechanism<'_, F>) -> Residual<F> {
        let ([ray, toward], chord) = (self.lines(mechanism), self.chord(mechanism));
        self.reach.0.errors[0] = across(unit(toward), unit(ray)) * F::splat(ANGLE_WEIGHT);
        let size = chord * ANGLE_WEIGHT;
        Residual { size, clamped: size, converged: chord.lt(F::splat(AIMED)) }
    }

    #[inline(always)]
    fn fill_jacobian(&mut self, mechanism: &mut Mechanism<'_, F>, count: usize) {
        let [ray, toward] = self.lines(mechanism);
        let distance = toward.length().max(F::splat(1e-3));
        let lever = self.axis * (distance / (ray.length() + TINY));
        self.reach.fill_jacobian_at(lever, mechanism, count);
        let (ray, factor) = (unit(ray), F::splat(ANGLE_WEIGHT) / distance);
        for dof in &mut mechanism.dofs[..count] {
            dof.linear = across(dof.linear, ray) * factor;
        }
    }

    #[inline(always)]
    fn solve(&mut self, mechanism: &mut Mechanism<'_, F>, count: usize, damping: F) {
        self.reach.solve(mechanism, count, damping);
    }
}
