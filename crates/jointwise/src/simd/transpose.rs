//! Moves between records of four floats and lanes, with each instruction set's own shuffles.
//!
//! A vector is a row of 128-bit quads. Of four vectors, vector `k` holds the quads of lanes `k`,
//! `k + 4` and so on, so that a transpose never has to cross a 128-bit boundary.

#[cfg(target_arch = "x86")]
use std::arch::x86::*;
#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

use fearless_simd::f32x4;
use fearless_simd::prelude::*;

pub(super) trait Quads<S>: Copy {
    fn load(token: S, first_lane: usize, quad_of_lane: &impl Fn(usize) -> [f32; 4]) -> Self;
    fn store(self, first_lane: usize, store: &mut impl FnMut(usize, [f32; 4]));
    fn transpose(vectors: [Self; 4]) -> [Self; 4];
    /// In each quad, two places of `self` and two of `other`. `PICKS` has two bits for each.
    fn shuffle<const PICKS: i32>(self, other: Self) -> Self;
}

impl<S: Simd> Quads<S> for f32x4<S> {
    #[inline(always)]
    fn load(token: S, first_lane: usize, quad_of_lane: &impl Fn(usize) -> [f32; 4]) -> Self {
        quad_of_lane(first_lane).simd_into(token)
    }

    #[inline(always)]
    fn store(self, first_lane: usize, store: &mut impl FnMut(usize, [f32; 4])) {
        store(first_lane, self.into());
    }

    #[inline(always)]
    fn transpose([a, b, c, d]: [Self; 4]) -> [Self; 4] {
        let (ac_low, ac_high) = (a.zip_low(c), a.zip_high(c));
        let (bd_low, bd_high) = (b.zip_low(d), b.zip_high(d));
        [
            ac_low.zip_low(bd_low),
            ac_low.zip_high(bd_low),
            ac_high.zip_low(bd_high),
            ac_high.zip_high(bd_high),
        ]
    }

    #[inline(always)]
    fn shuffle<const PICKS: i32>(self, other: Self) -> Self {
        #[cfg(target_arch = "x86_64")]
        if cfg!(target_feature = "sse") {
            // SAFETY: the build has SSE.
            return unsafe {
                _mm_shuffle_ps::<PICKS>(self.into(), other.into()).simd_into(self.simd)
            };
        }
        shuffle_by_bytes::<S, PICKS>(self, other)
    }
}

/// [`Quads::shuffle`] on any instruction set. Picking floats by index would leave the vector unit.
#[inline(always)]
pub(super) fn shuffle_by_bytes<S: Simd, const PICKS: i32>(a: f32x4<S>, b: f32x4<S>) -> f32x4<S> {
    let bytes = const {
        let (mut bytes, mut index) = ([0; 16], 0);
        while index < 16 {
            bytes[index] = (PICKS as u8 >> (index / 4 * 2) & 3) * 4 + index as u8 % 4;
            index += 1;
        }
        bytes
    };
    let low_half = fearless_simd::mask32x4::from_bitmask(a.simd, 0b0011);
    low_half.select(a.swizzle_dyn_within_blocks(bytes), b.swizzle_dyn_within_blocks(bytes))
}

#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
macro_rules! x86_transpose {
    ($vectors:ident, $low:ident, $high:ident, $shuffle:ident) => {{
        let [a, b, c, d] = $vectors;
        let token = a.simd;
        // SAFETY: the vectors' token proves that the processor has these shuffles.
        unsafe {
            let (ab_low, ab_high) = ($low(a.into(), b.into()), $high(a.into(), b.into()));
            let (cd_low, cd_high) = ($low(c.into(), d.into()), $high(c.into(), d.into()));
            [
                $shuffle::<0b01_00_01_00>(ab_low, cd_low).simd_into(token),
                $shuffle::<0b11_10_11_10>(ab_low, cd_low).simd_into(token),
                $shuffle::<0b01_00_01_00>(ab_high, cd_high).simd_into(token),
                $shuffle::<0b11_10_11_10>(ab_high, cd_high).simd_into(token),
            ]
        }
    }};
}

#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
mod x86 {
    use fearless_simd::{Avx2, Avx512, f32x8, f32x16};

    use super::*;

    impl Quads<Avx2> for f32x8<Avx2> {
        #[inline(always)]
        fn load(token: Avx2, lane: usize, quad_of_lane: &impl Fn(usize) -> [f32; 4]) -> Self {
            let low: f32x4<Avx2> = Quads::load(token, lane, quad_of_lane);
            low.combine(quad_of_lane(lane + 4))
        }

        #[inline(always)]
        fn store(self, lane: usize, store: &mut impl FnMut(usize, [f32; 4])) {
            let (low, high) = self.split();
            low.store(lane, store);
            high.store(lane + 4, store);
        }

        #[inline(always)]
        fn transpose(vectors: [Self; 4]) -> [Self; 4] {
            x86_transpose!(vectors, _mm256_unpacklo_ps, _mm256_unpackhi_ps, _mm256_shuffle_ps)
        }

        #[inline(always)]
        fn shuffle<const PICKS: i32>(self, other: Self) -> Self {
            // SAFETY: the vectors' token proves that the processor has this shuffle.
            unsafe { _mm256_shuffle_ps::<PICKS>(self.into(), other.into()).simd_into(self.simd) }
        }
    }

    impl Quads<Avx512> for f32x16<Avx512> {
        #[inline(always)]
        fn load(token: Avx512, lane: usize, quad_of_lane: &impl Fn(usize) -> [f32; 4]) -> Self {
            let first: f32x4<Avx512> = Quads::load(token, lane, quad_of_lane);
            let third: f32x4<Avx512> = Quads::load(token, lane + 8, quad_of_lane);
            first.combine(quad_of_lane(lane + 4)).combine(third.combine(quad_of_lane(lane + 12)))
        }

        #[inline(always)]
        fn store(self, lane: usize, store: &mut impl FnMut(usize, [f32; 4])) {
            let (low, high) = self.split();
            let ((first, second), (third, fourth)) = (low.split(), high.split());
            first.store(lane, store);
            second.store(lane + 4, store);
            third.store(lane + 8, store);
            fourth.store(lane + 12, store);
        }

        #[inline(always)]
        fn transpose(vectors: [Self; 4]) -> [Self; 4] {
            x86_transpose!(vectors, _mm512_unpacklo_ps, _mm512_unpackhi_ps, _mm512_shuffle_ps)
        }

        #[inline(always)]
        fn shuffle<const PICKS: i32>(self, other: Self) -> Self {
            // SAFETY: the vectors' token proves that the processor has this shuffle.
            unsafe { _mm512_shuffle_ps::<PICKS>(self.into(), other.into()).simd_into(self.simd) }
        }
    }
}
