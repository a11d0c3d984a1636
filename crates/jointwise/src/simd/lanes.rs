//! What a kernel may ask of its number type.

use std::fmt::Debug;
use std::ops::{Add, AddAssign, BitAnd, BitOr, Div, Mul, MulAssign, Neg, Not, Sub, SubAssign};

use super::doubles::Doubles;

/// The most lanes that any level has.
pub(crate) const MAX_WIDTH: usize = 16;

/// The most lanes of a [`Lanes::Row`].
pub(crate) const ROW_WIDTH: usize = 8;

/// One truth value for each lane.
pub(crate) trait Mask:
    Copy + BitAnd<Output = Self> + BitOr<Output = Self> + Not<Output = Self>
{
    /// Lane `i` is bit `i`; bits past the width are ignored.
    fn from_bits(bits: u32) -> Self;
    /// Lane `i` is bit `i`.
    fn bits(self) -> u32;
    fn all(self) -> bool;

    #[inline(always)]
    fn any(self) -> bool {
        self.bits() != 0
    }

    #[inline(always)]
    fn splat(value: bool) -> Self {
        Self::from_bits(if value { u32::MAX } else { 0 })
    }
}

/// `WIDTH` values of `f32` that are computed on together. No operation mixes lanes, so a result
/// does not depend on the lane that it is computed in.
///
/// # Safety
/// The type is laid out as `[f32; WIDTH]`, and its alignment divides 64.
pub(crate) unsafe trait Lanes:
    Copy
    + Debug
    + Send
    + Sync
    + 'static
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + Add<f32, Output = Self>
    + Sub<f32, Output = Self>
    + Mul<f32, Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
{
    const WIDTH: usize;
    type Mask: Mask;
    /// One lane that rounds as these do.
    type Single: Lanes;
    /// Four lanes that round as these do, or `Self` where that has only one.
    type Quad: Lanes;
    /// `Self`, or [`ROW_WIDTH`] lanes that round as these do where that has more.
    type Row: Lanes;
    type Doubles: Doubles;

    /// Runs `body`, an `#[inline(always)]` closure, with this type's instructions enabled.
    fn enter<R>(body: impl FnOnce() -> R) -> R;

    fn splat(value: f32) -> Self;
    /// `self * factor + addend`, rounded once on levels that fuse them.
    fn mul_add(self, factor: Self, addend: Self) -> Self;
    fn sqrt(self) -> Self;
    fn abs(self) -> Self;
    /// `other` where either is NaN.
    fn min(self, other: Self) -> Self;
    /// `other` where either is NaN.
    fn max(self, other: Self) -> Self;
    fn copysign(self, sign: Self) -> Self;
    /// Negated where `sign` has its sign bit set.
    fn flip_sign(self, sign: Self) -> Self;
    /// -0 where the lowest bit is set, and else 0.
    fn last_bit_as_sign(self) -> Self;
    /// To the nearest whole number, ties to even.
    fn round(self) -> Self;
    /// The bits as a signed integer, and the same shifted up by 16 places: two 16-bit numbers, each
    /// times 65,536, of which the first still has the second for a fraction.
    fn halves(self) -> [Self; 2];

    fn lt(self, other: Self) -> Self::Mask;
    fn le(self, other: Self) -> Self::Mask;
    fn eq(self, other: Self) -> Self::Mask;
    fn select(mask: Self::Mask, if_true: Self, if_false: Self) -> Self;

    /// The low and the high half of the lanes, as `f64`. A single lane is in both.
    fn widen(self) -> [Self::Doubles; 2];
    /// The reverse of [`Self::widen`]. What is too large for `f32` becomes infinite.
    fn narrow(halves: [Self::Doubles; 2]) -> Self;

    /// Loads four floats for each lane, in an order that only [`Self::transpose`] makes sense of.
    /// Work that treats all four alike can be done before transposing.
    fn load_quads(quad_of_lane: impl Fn(usize) -> [f32; 4]) -> [Self; 4];
    /// The reverse of [`Self::load_quads`].
    fn store_quads(quads: [Self; 4], store: impl FnMut(usize, [f32; 4]));
    /// Turns loaded quads into four components, and back.
    fn transpose(quads: [Self; 4]) -> [Self; 4];

    /// The components of the first `WIDTH` records of `N` floats, in a lane order of its own.
    fn load_records<const N: usize>(floats: &[f32]) -> [Self; N];
    /// The reverse of [`Self::load_records`]: the records' floats, in the order of memory.
    fn interleave<const N: usize>(components: [Self; N]) -> [Self; N];
    /// `(x + y) + (z + w)` of each quad, as if transposed first.
    fn sum_quads(quads: [Self; 4]) -> Self;
    /// Quads that each hold their lane's value four times.
    fn spread(self) -> [Self; 4];

    #[inline(always)]
    fn zero() -> Self {
        Self::splat(0.0)
    }

    #[inline(always)]
    fn one() -> Self {
        Self::splat(1.0)
    }

    #[inline(always)]
    fn as_slice(&self) -> &[f32] {
        // SAFETY: the trait requires the layout of `[f32; WIDTH]`.
        unsafe { std::slice::from_raw_parts((&raw const *self).cast(), Self::WIDTH) }
    }

    #[inline(always)]
    fn as_mut_slice(&mut self) -> &mut [f32] {
        // SAFETY: the trait requires the layout of `[f32; WIDTH]`, in which any bits are valid.
        unsafe { std::slice::from_raw_parts_mut((&raw mut *self).cast(), Self::WIDTH) }
    }

    /// The first `WIDTH` of `values`.
    #[inline(always)]
    fn load(values: &[f32]) -> Self {
        // SAFETY: the slice holds `WIDTH` floats, which is this type's layout.
        unsafe { values[..Self::WIDTH].as_ptr().cast::<Self>().read_unaligned() }
    }

    /// The bits of the first `WIDTH` of `words`.
    #[inline(always)]
    fn load_words(words: &[u32]) -> Self {
        // SAFETY: the slice is as large as this type, in which any bits are valid.
        unsafe { words[..Self::WIDTH].as_ptr().cast::<Self>().read_unaligned() }
    }

    #[inline(always)]
    fn store(self, out: &mut [f32]) {
        out[..Self::WIDTH].copy_from_slice(self.as_slice());
    }

    #[inline(always)]
    fn from_fn(mut value_of_lane: impl FnMut(usize) -> f32) -> Self {
        let mut lanes = Self::zero();
        for lane in 0..Self::WIDTH {
            lanes.as_mut_slice()[lane] = value_of_lane(lane);
        }
        lanes
    }

    #[inline(always)]
    fn lane(&self, lane: usize) -> f32 {
        self.as_slice()[lane]
    }

    #[inline(always)]
    fn set_lane(&mut self, lane: usize, value: f32) {
        self.as_mut_slice()[lane] = value;
    }

    /// Four components from four floats for each lane.
    #[inline(always)]
    fn gather(quad_of_lane: impl Fn(usize) -> [f32; 4]) -> [Self; 4] {
        Self::transpose(Self::load_quads(quad_of_lane))
    }

    /// Hands each lane's four components to `store`.
    #[inline(always)]
    fn scatter(components: [Self; 4], store: impl FnMut(usize, [f32; 4])) {
        Self::store_quads(Self::transpose(components), store);
    }

    /// `self * factor - subtrahend`.
    #[inline(always)]
    fn mul_sub(self, factor: Self, subtrahend: Self) -> Self {
        self.mul_add(factor, -subtrahend)
    }

    /// `addend - self * factor`.
    #[inline(always)]
    fn neg_mul_add(self, factor: Self, addend: Self) -> Self {
        (-self).mul_add(factor, addend)
    }

    /// Exactly `self` at `t` = 0, and wherever `other` equals it.
    #[inline(always)]
    fn lerp(self, other: Self, t: Self) -> Self {
        (other - self).mul_add(t, self)
    }

    #[inline(always)]
    fn recip(self) -> Self {
        Self::one() / self
    }

    #[inline(always)]
    fn clamp(self, low: Self, high: Self) -> Self {
        self.max(low).min(high)
    }

    #[inline(always)]
    fn gt(self, other: Self) -> Self::Mask {
        other.lt(self)
    }

    #[inline(always)]
    fn ge(self, other: Self) -> Self::Mask {
        other.le(self)
    }

    #[inline(always)]
    fn is_finite(self) -> Self::Mask {
        self.abs().lt(Self::splat(f32::INFINITY))
    }
}

/// Implements the operators of [`Lanes`] for a tuple struct around a type that has them.
macro_rules! forward_operators {
    ([$($generics:tt)*] $lanes:ty) => {
        forward_operators!(@binary [$($generics)*] $lanes, Add add AddAssign add_assign);
        forward_operators!(@binary [$($generics)*] $lanes, Sub sub SubAssign sub_assign);
        forward_operators!(@binary [$($generics)*] $lanes, Mul mul MulAssign mul_assign);
        forward_operators!(@binary [$($generics)*] $lanes, Div div DivAssign div_assign);
        impl<$($generics)*> std::ops::Neg for $lanes {
            type Output = Self;
            #[inline(always)]
            fn neg(self) -> Self {
                Self(-self.0)
            }
        }
    };
    (@binary [$($generics:tt)*] $lanes:ty, $Op:ident $op:ident $Assign:ident $assign:ident) => {
        impl<$($generics)*> std::ops::$Op for $lanes {
            type Output = Self;
            #[inline(always)]
            fn $op(self, other: Self) -> Self {
                Self(std::ops::$Op::$op(self.0, other.0))
            }
        }
        impl<$($generics)*> std::ops::$Op<f32> for $lanes {
            type Output = Self;
            #[inline(always)]
            fn $op(self, other: f32) -> Self {
                Self(std::ops::$Op::$op(self.0, other))
            }
        }
        impl<$($generics)*> std::ops::$Assign for $lanes {
            #[inline(always)]
            fn $assign(&mut self, other: Self) {
                self.0 = std::ops::$Op::$op(self.0, other.0);
            }
        }
    };
}
pub(super) use forward_operators;
