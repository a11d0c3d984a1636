//! Lanes of `f64`, for the few results that `f32` cannot be trusted with.

use std::ops::{Add, Div, Mul, Sub};

use fearless_simd::prelude::*;
use fearless_simd::{f64x2, f64x4, f64x8};

/// Half of a [`Lanes`](super::Lanes) value, widened. Nothing is fused, so all levels agree.
pub(crate) trait Doubles:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Mul<f64, Output = Self>
{
    fn magnitude(self) -> Self;
    /// The reciprocal where `size > limit`, and NaN elsewhere.
    fn recip_if_above(self, size: Self, limit: Self) -> Self;
}

impl Doubles for f64 {
    #[inline(always)]
    fn magnitude(self) -> Self {
        self.abs()
    }

    #[inline(always)]
    fn recip_if_above(self, size: Self, limit: Self) -> Self {
        if size > limit { self.recip() } else { Self::NAN }
    }
}

macro_rules! wide_doubles {
    ($($vector:ident),*) => {$(
        impl<S: Simd> Doubles for $vector<S> {
            #[inline(always)]
            fn magnitude(self) -> Self {
                self.abs()
            }

            #[inline(always)]
            fn recip_if_above(self, size: Self, limit: Self) -> Self {
                let (one, nan) = (Self::splat(self.simd, 1.0), Self::splat(self.simd, f64::NAN));
                size.simd_gt(limit).select(one / self, nan)
            }
        }
    )*};
}
wide_doubles!(f64x2, f64x4, f64x8);
