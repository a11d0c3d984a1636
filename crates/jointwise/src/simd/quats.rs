//! A quaternion in each lane.

use std::ops::Mul;

use glam::Quat;

use super::lanes::Lanes;
use super::vec3s::Vec3s;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Quats<F> {
    pub x: F,
    pub y: F,
    pub z: F,
    pub w: F,
}

impl<F: Lanes> Quats<F> {
    #[inline(always)]
    pub(crate) fn from_parts(vector: Vec3s<F>, w: F) -> Self {
        Self { x: vector.x, y: vector.y, z: vector.z, w }
    }

    #[inline(always)]
    pub(crate) fn splat(quat: Quat) -> Self {
        Self::from_parts(Vec3s::splat(quat.xyz()), F::splat(quat.w))
    }

    #[inline(always)]
    pub(crate) fn identity() -> Self {
        Self::splat(Quat::IDENTITY)
    }

    /// The first four of `components`.
    #[inline(always)]
    pub(crate) fn load(components: &[F]) -> Self {
        Self { w: components[3], x: components[0], y: components[1], z: components[2] }
    }

    #[inline(always)]
    pub(crate) fn store(self, components: &mut [F]) {
        components[3] = self.w;
        self.vector().store(components);
    }

    #[inline(always)]
    pub(crate) fn to_array(self) -> [F; 4] {
        [self.x, self.y, self.z, self.w]
    }

    #[inline(always)]
    pub(crate) fn gather(quat_of_lane: impl Fn(usize) -> Quat) -> Self {
        Self::load(&F::gather(
            #[inline(always)]
            |lane| quat_of_lane(lane).to_array(),
        ))
    }

    #[cfg(test)]
    pub(crate) fn lane(&self, lane: usize) -> Quat {
        Quat::from_xyzw(self.x.lane(lane), self.y.lane(lane), self.z.lane(lane), self.w.lane(lane))
    }

    #[inline(always)]
    pub(crate) fn vector(self) -> Vec3s<F> {
        Vec3s::new(self.x, self.y, self.z)
    }

    #[inline(always)]
    pub(crate) fn dot(self, other: Self) -> F {
        self.w.mul_add(other.w, self.vector().dot(other.vector()))
    }

    #[inline(always)]
    pub(crate) fn conjugate(self) -> Self {
        Self::from_parts(-self.vector(), self.w)
    }

    #[inline(always)]
    pub(crate) fn scale(self, factor: F) -> Self {
        Self::from_parts(self.vector() * factor, self.w * factor)
    }

    /// `self * factor + addend`.
    #[inline(always)]
    pub(crate) fn mul_add(self, factor: F, addend: Self) -> Self {
        let vector = self.vector().mul_add(factor, addend.vector());
        Self::from_parts(vector, self.w.mul_add(factor, addend.w))
    }

    /// The length must be away from zero.
    #[inline(always)]
    pub(crate) fn normalize(self) -> Self {
        self.scale(self.dot(self).sqrt().recip())
    }

    /// Blends along the shorter arc. Unit inputs and `t` in 0..=1 keep the length away from zero.
    #[inline(always)]
    pub(crate) fn nlerp(self, other: Self, t: F) -> Self {
        other.mul_add(t.flip_sign(self.dot(other)), self.scale(F::one() - t)).normalize()
    }

    /// `self` must have unit length.
    #[inline(always)]
    pub(crate) fn rotate(self, vector: Vec3s<F>) -> Vec3s<F> {
        let cross = self.vector().cross(vector);
        let twice = cross + cross;
        self.vector().cross_add(twice, twice.mul_add(self.w, vector))
    }

    #[inline(always)]
    pub(crate) fn select(mask: F::Mask, if_true: Self, if_false: Self) -> Self {
        let vector = Vec3s::select(mask, if_true.vector(), if_false.vector());
        Self::from_parts(vector, F::select(mask, if_true.w, if_false.w))
    }
}

impl<F: Lanes> Mul for Quats<F> {
    type Output = Self;

    /// The rotation `b`, then `self`.
    #[inline(always)]
    fn mul(self, b: Self) -> Self {
        let a = self;
        Self {
            x: a.z.neg_mul_add(b.y, a.y.mul_add(b.z, a.x.mul_add(b.w, a.w * b.x))),
            y: a.x.neg_mul_add(b.z, a.z.mul_add(b.x, a.y.mul_add(b.w, a.w * b.y))),
            z: a.y.neg_mul_add(b.x, a.x.mul_add(b.y, a.z.mul_add(b.w, a.w * b.z))),
            w: a.z.neg_mul_add(b.z, a.y.neg_mul_add(b.y, a.x.neg_mul_add(b.x, a.w * b.w))),
        }
    }
}
