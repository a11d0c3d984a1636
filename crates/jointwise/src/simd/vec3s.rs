//! A vector in each lane.

use std::ops::{Add, AddAssign, Mul, Neg, Sub, SubAssign};

use glam::Vec3;

use super::lanes::Lanes;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Vec3s<F> {
    pub x: F,
    pub y: F,
    pub z: F,
}

impl<F: Lanes> Vec3s<F> {
    #[inline(always)]
    pub(crate) fn new(x: F, y: F, z: F) -> Self {
        Self { x, y, z }
    }

    #[inline(always)]
    pub(crate) fn splat(vector: Vec3) -> Self {
        Self::new(F::splat(vector.x), F::splat(vector.y), F::splat(vector.z))
    }

    #[inline(always)]
    pub(crate) fn zero() -> Self {
        Self::splat(Vec3::ZERO)
    }

    /// The first three of `components`.
    #[inline(always)]
    pub(crate) fn load(components: &[F]) -> Self {
        Self::new(components[0], components[1], components[2])
    }

    #[inline(always)]
    pub(crate) fn store(self, components: &mut [F]) {
        (components[2], components[1], components[0]) = (self.z, self.y, self.x);
    }

    #[inline(always)]
    pub(crate) fn gather(vector_of_lane: impl Fn(usize) -> Vec3) -> Self {
        Self::load(&F::gather(
            #[inline(always)]
            |lane| vector_of_lane(lane).extend(0.0).to_array(),
        ))
    }

    #[inline(always)]
    pub(crate) fn lane(&self, lane: usize) -> Vec3 {
        Vec3::new(self.x.lane(lane), self.y.lane(lane), self.z.lane(lane))
    }

    #[inline(always)]
    pub(crate) fn dot(self, other: Self) -> F {
        self.z.mul_add(other.z, self.y.mul_add(other.y, self.x * other.x))
    }

    #[inline(always)]
    pub(crate) fn cross(self, other: Self) -> Self {
        Self::new(
            self.y.mul_sub(other.z, self.z * other.y),
            self.z.mul_sub(other.x, self.x * other.z),
            self.x.mul_sub(other.y, self.y * other.x),
        )
    }

    /// `self × other + addend`.
    #[inline(always)]
    pub(crate) fn cross_add(self, other: Self, addend: Self) -> Self {
        Self::new(
            self.y.mul_add(other.z, self.z.neg_mul_add(other.y, addend.x)),
            self.z.mul_add(other.x, self.x.neg_mul_add(other.z, addend.y)),
            self.x.mul_add(other.y, self.y.neg_mul_add(other.x, addend.z)),
        )
    }

    #[inline(always)]
    pub(crate) fn length_squared(self) -> F {
        self.dot(self)
    }

    #[inline(always)]
    pub(crate) fn length(self) -> F {
        self.length_squared().sqrt()
    }

    /// `self * factor + addend`.
    #[inline(always)]
    pub(crate) fn mul_add(self, factor: F, addend: Self) -> Self {
        Self::new(
            self.x.mul_add(factor, addend.x),
            self.y.mul_add(factor, addend.y),
            self.z.mul_add(factor, addend.z),
        )
    }

    #[inline(always)]
    pub(crate) fn select(mask: F::Mask, if_true: Self, if_false: Self) -> Self {
        Self::new(
            F::select(mask, if_true.x, if_false.x),
            F::select(mask, if_true.y, if_false.y),
            F::select(mask, if_true.z, if_false.z),
        )
    }

    #[inline(always)]
    pub(crate) fn is_finite(self) -> F::Mask {
        self.x.is_finite() & self.y.is_finite() & self.z.is_finite()
    }
}

macro_rules! by_component {
    ($($Op:ident $op:ident),*) => {$(
        impl<F: Lanes> $Op for Vec3s<F> {
            type Output = Self;
            #[inline(always)]
            fn $op(self, other: Self) -> Self {
                Self::new(self.x.$op(other.x), self.y.$op(other.y), self.z.$op(other.z))
            }
        }
    )*};
}
by_component!(Add add, Sub sub, Mul mul);

impl<F: Lanes> Mul<F> for Vec3s<F> {
    type Output = Self;
    #[inline(always)]
    fn mul(self, factor: F) -> Self {
        Self::new(self.x * factor, self.y * factor, self.z * factor)
    }
}

impl<F: Lanes> Neg for Vec3s<F> {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        Self::new(-self.x, -self.y, -self.z)
    }
}

impl<F: Lanes> AddAssign for Vec3s<F> {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl<F: Lanes> SubAssign for Vec3s<F> {
    #[inline(always)]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}
