//! One lane: the scalar level, and a lone character on any level.

use super::lanes::{Lanes, Mask, forward_operators};

/// An `f32`. With `FUSED`, it rounds `mul_add` once, as the levels with that instruction do.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub(crate) struct Single<const FUSED: bool>(f32);

/// The lane that every processor has, and that needs no dispatch.
pub(crate) type Scalar = Single<false>;

forward_operators!([const FUSED: bool] Single<FUSED>);

impl Mask for bool {
    #[inline(always)]
    fn from_bits(bits: u32) -> Self {
        bits & 1 != 0
    }

    #[inline(always)]
    fn bits(self) -> u32 {
        self.into()
    }

    #[inline(always)]
    fn all(self) -> bool {
        self
    }
}

// SAFETY: the type is a transparent `f32`.
unsafe impl<const FUSED: bool> Lanes for Single<FUSED> {
    const WIDTH: usize = 1;
    type Mask = bool;
    type Single = Self;
    type Quad = Self;
    type Row = Self;
    type Doubles = f64;

    #[inline(always)]
    fn enter<R>(body: impl FnOnce() -> R) -> R {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        if FUSED {
            return super::wide::Avx2Lanes::enter(body);
        }
        body()
    }

    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self(value)
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, addend: Self) -> Self {
        if FUSED { Self(self.0.mul_add(factor.0, addend.0)) } else { self * factor + addend }
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(self.0.sqrt())
    }

    #[inline(always)]
    fn abs(self) -> Self {
        Self(self.0.abs())
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        if self.0 < other.0 { self } else { other }
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        if self.0 > other.0 { self } else { other }
    }

    #[inline(always)]
    fn copysign(self, sign: Self) -> Self {
        Self(self.0.copysign(sign.0))
    }

    #[inline(always)]
    fn flip_sign(self, sign: Self) -> Self {
        Self(f32::from_bits(self.0.to_bits() ^ (sign.0.to_bits() & (1 << 31))))
    }

    #[inline(always)]
    fn last_bit_as_sign(self) -> Self {
        Self(f32::from_bits(self.0.to_bits() << 31))
    }

    #[inline(always)]
    fn round(self) -> Self {
        Self(self.0.round_ties_even())
    }

    #[inline(always)]
    fn halves(self) -> [Self; 2] {
        let word = self.0.to_bits().cast_signed();
        [Self(word as f32), Self((word << 16) as f32)]
    }

    #[inline(always)]
    fn lt(self, other: Self) -> bool {
        self.0 < other.0
    }

    #[inline(always)]
    fn le(self, other: Self) -> bool {
        self.0 <= other.0
    }

    #[inline(always)]
    fn eq(self, other: Self) -> bool {
        self.0 == other.0
    }

    #[inline(always)]
    fn select(mask: bool, if_true: Self, if_false: Self) -> Self {
        if mask { if_true } else { if_false }
    }

    #[inline(always)]
    fn widen(self) -> [f64; 2] {
        [self.0.into(); 2]
    }

    #[inline(always)]
    fn narrow([value, _]: [f64; 2]) -> Self {
        Self(value as f32)
    }

    #[inline(always)]
    fn load_quads(quad_of_lane: impl Fn(usize) -> [f32; 4]) -> [Self; 4] {
        let [x, y, z, w] = quad_of_lane(0);
        [Self(x), Self(y), Self(z), Self(w)]
    }

    #[inline(always)]
    fn store_quads([x, y, z, w]: [Self; 4], mut store: impl FnMut(usize, [f32; 4])) {
        store(0, [x.0, y.0, z.0, w.0]);
    }

    #[inline(always)]
    fn transpose(quads: [Self; 4]) -> [Self; 4] {
        quads
    }

    #[inline(always)]
    fn load_records<const N: usize>(floats: &[f32]) -> [Self; N] {
        let mut components = [Self(0.0); N];
        for (component, &float) in components.iter_mut().zip(&floats[..N]) {
            component.0 = float;
        }
        components
    }

    #[inline(always)]
    fn interleave<const N: usize>(components: [Self; N]) -> [Self; N] {
        components
    }

    #[inline(always)]
    fn sum_quads([x, y, z, w]: [Self; 4]) -> Self {
        (x + y) + (z + w)
    }

    #[inline(always)]
    fn spread(self) -> [Self; 4] {
        [self; 4]
    }
}
