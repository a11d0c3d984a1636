//! Friction of a contact patch, with an ellipsoidal limit surface (Goyal, Ruina and Papadopoulos,
//! 1991): one force at the centre of pressure and a twist about the normal share Coulomb's bound.
//! Round surfaces also resist rolling, and spinning on the spot.

use super::matrices::trace;
use super::solver_bodies::Velocities;
use super::{across, reciprocal_or_zero, shorten};
use crate::simd::{Lanes, Mask, Mat3s, Vec3s};

/// What friction needs of a manifold in each lane.
pub(super) struct Surfaces<F> {
    /// From the first body to the second.
    pub normal: Vec3s<F>,
    pub radii: [F; 2],
    pub inverse_inertias: [Mat3s<F>; 2],
}

#[derive(Clone, Copy)]
pub(super) struct Patch<F> {
    /// From each centre of mass to the centre of pressure, on the surface.
    pub arms: [Vec3s<F>; 2],
    /// The root mean square distance of the pressure from that centre.
    pub radius: F,
    /// One mass for all directions keeps friction exactly opposite to the sliding.
    pub effective_mass: F,
    /// On the second body, in this half of the substep. Along the normal it holds the twist, over
    /// `radius`.
    pub impulse: Vec3s<F>,
    /// The same in the half before, if this is the second.
    pub earlier: Vec3s<F>,
}

impl<F: Lanes> Patch<F> {
    #[inline(always)]
    pub(super) fn new() -> Self {
        let (zero, nothing) = (F::zero(), Vec3s::zero());
        Self {
            arms: [nothing; 2],
            radius: zero,
            effective_mass: zero,
            impulse: nothing,
            earlier: nothing,
        }
    }

    /// The effective mass in the direction in which the patch slides or twists most easily.
    #[inline(always)]
    pub(super) fn least_mass(&self, surfaces: &Surfaces<F>, along: Vec3s<F>, inverse_mass: F) -> F {
        let (normal, beside) = (surfaces.normal, surfaces.normal.cross(along));
        let (mut first, mut second, mut shared, mut twist) =
            (F::zero(), F::zero(), F::zero(), F::zero());
        for side in 0..2 {
            let (arm, inertia) = (self.arms[side], surfaces.inverse_inertias[side]);
            let (lever, other) = (arm.cross(along), arm.cross(beside));
            let response = inertia * lever;
            first += lever.dot(response);
            second += other.dot(inertia * other);
            shared += other.dot(response);
            twist += normal.dot(inertia * normal);
        }
        // Gershgorin's bound on the larger eigenvalue.
        let sliding = first.max(second) + shared.abs() + inverse_mass;
        reciprocal_or_zero(sliding.max(twist * self.radius * self.radius))
    }

    /// The angular impulses that `impulse` gives, less the first's sign.
    #[inline(always)]
    pub(super) fn wrench(&self, normal: Vec3s<F>, impulse: Vec3s<F>) -> (Vec3s<F>, [Vec3s<F>; 2]) {
        let twist = normal.dot(impulse);
        let force = normal.mul_add(-twist, impulse);
        let couple = normal * (twist * self.radius);
        (force, [self.arms[0].cross_add(force, couple), self.arms[1].cross_add(force, couple)])
    }

    #[inline(always)]
    pub(super) fn apply(
        &self,
        surfaces: &Surfaces<F>,
        bodies: &mut [Velocities<F>; 2],
        impulse: Vec3s<F>,
    ) {
        let (force, turns) = self.wrench(surfaces.normal, impulse);
        surfaces.apply(bodies, force, turns);
    }

    /// Stops the sliding, with a sum over the substep of at most `most`. Gives the change.
    #[inline(always)]
    pub(super) fn solve(
        &mut self,
        surfaces: &Surfaces<F>,
        bodies: &mut [Velocities<F>; 2],
        bias: Vec3s<F>,
        most: F,
        chosen: F::Mask,
    ) -> Vec3s<F> {
        let ([first, second], normal) = (&*bodies, surfaces.normal);
        let sliding = second.at(self.arms[1]) - first.at(self.arms[0]) + bias;
        let twisting = normal.dot(second.angular - first.angular) * self.radius;
        let speed = normal.mul_add(twisting - normal.dot(sliding), sliding);
        let sum = self.impulse + self.earlier;
        let change = shorten(speed.mul_add(-self.effective_mass, sum), most) - sum;
        let change = Vec3s::select(chosen, change, Vec3s::zero());
        self.impulse += change;
        self.apply(surfaces, bodies, change);
        change
    }
}

impl<F: Lanes> Surfaces<F> {
    /// `force` and the second of `turns` act on the second body, and their opposites on the first.
    #[inline(always)]
    pub(super) fn apply(
        &self,
        [first, second]: &mut [Velocities<F>; 2],
        force: Vec3s<F>,
        turns: [Vec3s<F>; 2],
    ) {
        first.apply_impulse(&self.inverse_inertias[0], -force, -turns[0]);
        second.apply_impulse(&self.inverse_inertias[1], force, turns[1]);
    }
}

/// A bounded angular impulse against rolling, and another against spin about the normal. Without
/// the second, a ball would turn on the spot for ever.
#[derive(Clone, Copy)]
pub(super) struct Rolling<F> {
    /// The bounds for each unit of normal impulse, in metres.
    pub lever: F,
    pub spin_lever: F,
    /// On the second body, as for a [`Patch`].
    pub impulse: Vec3s<F>,
    pub earlier: Vec3s<F>,
}

impl<F: Lanes> Rolling<F> {
    /// `load` is the impulse along the normal.
    #[inline(always)]
    pub(super) fn solve(
        &mut self,
        surfaces: &Surfaces<F>,
        [first, second]: &mut [Velocities<F>; 2],
        load: F,
    ) {
        let Surfaces { normal, inverse_inertias: [parent, child], .. } = *surfaces;
        let (sum, turning) = (self.impulse + self.earlier, second.angular - first.angular);
        let about_normal = normal.dot(parent * normal + child * normal);
        let (inertia, most) = (reciprocal_or_zero(about_normal), load * self.spin_lever);
        let spin = normal.dot(turning.mul_add(-inertia, sum)).clamp(-most, most);
        let mut wanted = normal * spin;
        if self.lever.gt(F::zero()).any() {
            // The trace bounds the larger inverse moment across the normal.
            let inertia = reciprocal_or_zero(trace(parent) + trace(child) - about_normal);
            wanted += shorten(across(normal, turning.mul_add(-inertia, sum)), load * self.lever);
        }
        let change = wanted - sum;
        self.impulse += change;
        first.angular = parent.mul_add(-change, first.angular);
        second.angular = child.mul_add(change, second.angular);
    }
}
