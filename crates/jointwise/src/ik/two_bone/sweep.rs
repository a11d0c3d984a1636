//! The path of a limb's tip as its middle joint turns, and where on it the tip is how far out.

use std::f32::consts::{PI, TAU};

use crate::ik::space::TINY;
use crate::simd::{Lanes, Vec3s, atan2, sin_cos};

/// The tip is at `centre + cos θ · along + sin θ · onward`, in the root's own frame. That is a
/// circle, unless a joint in the limb is scaled unevenly.
#[derive(Clone, Copy)]
pub(super) struct Sweep<F> {
    pub centre: Vec3s<F>,
    pub along: Vec3s<F>,
    pub onward: Vec3s<F>,
}

/// How far out the tip is on a circular sweep: `nearest + spread · cos²((θ - straight) / 2)` is its
/// squared distance from the root.
#[derive(Clone, Copy)]
pub(super) struct Circle<F> {
    /// The cosine and sine of `straight`.
    pub straight: (F, F),
    pub nearest: F,
    pub spread: F,
}

impl<F: Lanes> Sweep<F> {
    #[inline(always)]
    pub(super) fn at(&self, (cos, sin): (F, F)) -> Vec3s<F> {
        self.onward.mul_add(sin, self.along.mul_add(cos, self.centre))
    }

    /// The tip turns right-handedly about this.
    #[inline(always)]
    pub(super) fn normal(&self) -> Vec3s<F> {
        self.along.cross(self.onward)
    }

    #[inline(always)]
    pub(super) fn is_oval(&self) -> F::Mask {
        let (along, onward) = (self.along.length_squared(), self.onward.length_squared());
        ((along - onward).abs() + self.along.dot(self.onward).abs()).gt(along * 1e-5)
    }

    #[inline(always)]
    pub(super) fn circle(&self) -> Circle<F> {
        let (cos, sin) = (self.centre.dot(self.along) + 1e-15, self.centre.dot(self.onward));
        let product = cos.mul_add(cos, sin * sin).sqrt();
        // As a sum of squares, so that a limb which folds flat can put its tip on its root.
        let radius_squared = self.along.length_squared() + TINY;
        let per_radius_squared = radius_squared.recip();
        let aside = self.centre.dot(self.normal()) * per_radius_squared;
        let gap = product - radius_squared;
        let nearest = aside.mul_add(aside, gap * gap * per_radius_squared);
        let factor = product.recip();
        Circle { straight: (cos * factor, sin * factor), nearest, spread: product * 4.0 }
    }

    #[inline(always)]
    fn at_angle(&self, angle: F) -> Vec3s<F> {
        let (sin, cos) = sin_cos(angle);
        self.at((cos, sin))
    }

    /// The angles at which the tip is furthest out and nearest, on any sweep, and how far it gets.
    #[inline(never)]
    pub(super) fn extremes(&self) -> ([F; 2], F) {
        F::enter(
            #[inline(always)]
            || {
                let start = atan2(self.centre.dot(self.onward), self.centre.dot(self.along));
                let size = self.along.length_squared() + self.onward.length_squared();
                // Steps this short cannot overshoot, so the angles change smoothly with the pose.
                let rate = (size + (size * self.centre.length_squared()).sqrt() + TINY).recip();
                let mut angles = [start, start + PI];
                for (angle, rate) in angles.iter_mut().zip([rate, -rate]) {
                    for _ in 0..48 {
                        let (sin, cos) = sin_cos(*angle);
                        let motion = self.onward * cos - self.along * sin;
                        *angle = self.at((cos, sin)).dot(motion).mul_add(rate, *angle);
                    }
                }
                (angles, self.at_angle(angles[0]).length())
            },
        )
    }

    /// The angle at which the tip's squared distance is `wanted`, by halving the way between the
    /// `extremes` on the `side` given as 1 or -1.
    #[inline(never)]
    pub(super) fn angle_for(&self, wanted: F, extremes: [F; 2], side: F) -> F {
        F::enter(
            #[inline(always)]
            || {
                let [mut far, near] = extremes;
                let mut near = F::select(side.lt(F::zero()), near - TAU, near);
                for _ in 0..24 {
                    let middle = (far + near) * 0.5;
                    let too_far = self.at_angle(middle).length_squared().gt(wanted);
                    (far, near) =
                        (F::select(too_far, middle, far), F::select(too_far, near, middle));
                }
                far
            },
        )
    }
}

impl<F: Lanes> Circle<F> {
    #[inline(always)]
    pub(super) fn furthest(&self) -> F {
        (self.nearest + self.spread).sqrt()
    }

    /// The cosine and sine of the bend, from 0 to π, at which the squared distance is `wanted`.
    #[inline(always)]
    pub(super) fn bend_for(&self, wanted: F) -> (F, F) {
        // Never quite flat, so that the tip still has a direction from the root.
        let share = ((wanted - self.nearest) / self.spread).clamp(F::splat(1e-11), F::one());
        (share.mul_sub(F::splat(2.0), F::one()), share.neg_mul_add(share, share).sqrt() * 2.0)
    }

    /// The cosine and sine of the angle that lies `bend` past straight.
    #[inline(always)]
    pub(super) fn past_straight(&self, bend: (F, F)) -> (F, F) {
        let (cos, sin) = self.straight;
        (cos.mul_sub(bend.0, sin * bend.1), sin.mul_add(bend.0, cos * bend.1))
    }
}
