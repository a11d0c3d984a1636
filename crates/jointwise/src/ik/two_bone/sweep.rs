//! The circle or ellipse that a limb's tip traces as its middle joint turns, solved for a distance.

use std::f32::consts::{FRAC_2_PI, PI, TAU};

use crate::ik::space::TINY;
use crate::simd::{Lanes, Mask, Vec3s, atan2, sin_cos};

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

/// Where on a sweep the tip is furthest out, and where it is nearest.
#[derive(Clone, Copy)]
pub(super) struct Extremes<F> {
    angles: [F; 2],
    /// Of the tip's distances there.
    pub squares: [F; 2],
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
        // A hinge along its bone sweeps a point, which rounding gives any shape.
        ((along - onward).abs() + self.along.dot(self.onward).abs()).gt(along * 1e-5 + 1e-12)
    }

    #[inline(always)]
    pub(super) fn circle(&self) -> Circle<F> {
        let (cos, sin) = (self.centre.dot(self.along) + 1e-15, self.centre.dot(self.onward));
        let product = cos.mul_add(cos, sin * sin).sqrt();
        // As a sum of squares, so that a limb which folds flat can put its tip on its root.
        let radius_squared = self.along.length_squared() + TINY;
        let per_radius_squared = radius_squared.recip();
        let aside = self.centre.dot(self.normal()) * per_radius_squared;
        let residual = product - radius_squared;
        let nearest = aside.mul_add(aside, residual * residual * per_radius_squared);
        let factor = product.recip();
        Circle { straight: (cos * factor, sin * factor), nearest, spread: product * 4.0 }
    }

    #[inline(always)]
    fn at_angle(&self, angle: F) -> Vec3s<F> {
        let (sin, cos) = sin_cos(angle);
        self.at((cos, sin))
    }

    /// For any sweep.
    #[inline(never)]
    pub(super) fn extremes(&self) -> Extremes<F> {
        F::enter(
            #[inline(always)]
            || {
                // Half the squared distance has the slope `q cos θ - p sin θ + r cos 2θ + s sin 2θ`.
                let (p, q) = (self.centre.dot(self.along), self.centre.dot(self.onward));
                let r = self.along.dot(self.onward);
                let s = (self.onward.length_squared() - self.along.length_squared()) * 0.5;
                // Steps this short cannot overshoot, so the angles change smoothly with the pose.
                let curvature = p.mul_add(p, q * q).sqrt() + r.mul_add(r, s * s).sqrt() * 2.0;
                let (start, rate) = (atan2(q, p), (curvature + TINY).recip());
                let (mut angles, rates) = ([start, start + PI], [rate, -rate]);
                let mut moving = F::Mask::splat(true);
                for _ in 0..48 {
                    let mut moved = F::zero();
                    for end in 0..2 {
                        let (sin, cos) = sin_cos(angles[end]);
                        let doubled = r.mul_add(cos.mul_sub(cos, sin * sin), s * sin * (cos + cos));
                        let step = q.mul_add(cos, p.neg_mul_add(sin, doubled)) * rates[end];
                        angles[end] = F::select(moving, angles[end] + step, angles[end]);
                        moved += step.abs();
                    }
                    moving = moving & moved.gt(F::splat(1e-4));
                    if !moving.any() {
                        break;
                    }
                }
                let (far, near) = (self.at_angle(angles[0]), self.at_angle(angles[1]));
                Extremes { angles, squares: [far.length_squared(), near.length_squared()] }
            },
        )
    }

    /// The angle at which the tip's squared distance is `wanted`, between the `extremes` on the
    /// `side` given as 1 or -1. Newton's steps start where a circle would have it; one that leaves
    /// the span which holds the answer halves that instead.
    #[inline(never)]
    pub(super) fn angle_for(&self, wanted: F, extremes: &Extremes<F>, side: F) -> F {
        F::enter(
            #[inline(always)]
            || {
                let Extremes { angles: [mut far, near], squares: [most, least] } = *extremes;
                let mut near = F::select(side.lt(F::zero()), near - TAU, near);
                let (beyond, within) =
                    ((most - wanted).max(F::zero()), (wanted - least).max(F::zero()));
                let mut angle = far.lerp(near, atan2(beyond.sqrt(), within.sqrt()) * FRAC_2_PI);
                let mut moving = beyond.gt(F::zero()) & within.gt(F::zero());
                for _ in 0..24 {
                    let (sin, cos) = sin_cos(angle);
                    let tip = self.at((cos, sin));
                    let excess = tip.length_squared() - wanted;
                    moving = moving & excess.abs().gt(wanted.sqrt() * 5e-7);
                    if !moving.any() {
                        break;
                    }
                    let too_far = excess.gt(F::zero());
                    (far, near) = (F::select(too_far, angle, far), F::select(too_far, near, angle));
                    let slope = tip.dot(self.onward * cos - self.along * sin) * 2.0;
                    let next = angle - excess / slope;
                    let is_inside = ((next - far) * (next - near)).le(F::zero());
                    let next = F::select(is_inside, next, (far + near) * 0.5);
                    moving = moving & !next.eq(angle);
                    angle = F::select(moving, next, angle);
                }
                angle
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
