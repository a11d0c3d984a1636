//! The native vectors of each instruction set, as [`Lanes`].
//!
//! These types are named only inside `simd`, and reach a kernel only through `Isa::run`, which has
//! seen that the processor has their instructions. That is what lets them do without a token.

// A target with no SIMD uses none of this.
#![allow(dead_code, unused_imports, unused_macros)]

use std::ops::{BitAnd, BitOr, Not};

use fearless_simd::prelude::*;

use super::lanes::{Lanes, Mask, forward_operators};
use super::packed;
use super::single::Single;
use super::transpose::Quads;

macro_rules! wide_lanes {
    ($Lanes:ident, $Mask:ident, $Token:ty, $vector:ident, $mask:ident, $ints:ident, $Quad:ty, $Row:ty, fused: $fused:literal) => {
        #[derive(Clone, Copy, Debug)]
        #[repr(transparent)]
        pub(super) struct $Lanes(pub(super) fearless_simd::$vector<$Token>);

        #[derive(Clone, Copy)]
        pub(super) struct $Mask(fearless_simd::$mask<$Token>);

        forward_operators!([] $Lanes);
        wide_mask!($Mask, $Lanes, $mask);

        impl $Lanes {
            #[inline(always)]
            pub(super) fn token() -> $Token {
                #[allow(unused_unsafe)]
                // SAFETY: this type is used only after its level was detected; see the module.
                unsafe { <$Token>::assume_supported() }
            }
        }

        // SAFETY: fearless_simd lays its vectors out as arrays, aligned to their size.
        unsafe impl Lanes for $Lanes {
            const WIDTH: usize = size_of::<Self>() / size_of::<f32>();
            type Mask = $Mask;
            type Single = Single<$fused>;
            type Quad = $Quad;
            type Row = $Row;
            type Doubles = <fearless_simd::$vector<$Token> as SimdWiden<$Token>>::Widened;

            #[inline(always)]
            fn enter<R>(body: impl FnOnce() -> R) -> R {
                Self::token().vectorize(
                    #[inline(always)]
                    || {
                        // Without an aligned local the stack is not aligned, and vectors that are
                        // spilled to it straddle cache lines.
                        if Self::WIDTH > 4 {
                            std::hint::black_box(&mut std::mem::MaybeUninit::<Self>::uninit());
                        }
                        body()
                    },
                )
            }

            #[inline(always)]
            fn splat(value: f32) -> Self {
                Self(fearless_simd::$vector::splat(Self::token(), value))
            }

            #[inline(always)]
            fn mul_add(self, factor: Self, addend: Self) -> Self {
                if $fused {
                    Self(self.0.mul_add(factor.0, addend.0))
                } else {
                    self * factor + addend
                }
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
                if MIN_IS_A_SELECT {
                    Self(self.0.min(other.0))
                } else {
                    Self::select(self.lt(other), self, other)
                }
            }

            #[inline(always)]
            fn max(self, other: Self) -> Self {
                if MIN_IS_A_SELECT {
                    Self(self.0.max(other.0))
                } else {
                    Self::select(self.gt(other), self, other)
                }
            }

            #[inline(always)]
            fn copysign(self, sign: Self) -> Self {
                Self(self.0.copysign(sign.0))
            }

            #[inline(always)]
            fn flip_sign(self, sign: Self) -> Self {
                Self((self.0.to_bits() ^ (sign.0.to_bits() & (1 << 31))).bitcast())
            }

            #[inline(always)]
            fn last_bit_as_sign(self) -> Self {
                Self((self.0.to_bits() << 31).bitcast())
            }

            #[inline(always)]
            fn round(self) -> Self {
                Self(self.0.round_ties_even())
            }

            #[inline(always)]
            fn halves(self) -> [Self; 2] {
                let words: fearless_simd::$ints<$Token> = self.0.bitcast();
                [Self(words.to_float()), Self((words << 16).to_float())]
            }

            #[inline(always)]
            fn lt(self, other: Self) -> $Mask {
                $Mask(self.0.simd_lt(other.0))
            }

            #[inline(always)]
            fn le(self, other: Self) -> $Mask {
                $Mask(self.0.simd_le(other.0))
            }

            #[inline(always)]
            fn eq(self, other: Self) -> $Mask {
                $Mask(self.0.simd_eq(other.0))
            }

            #[inline(always)]
            fn select(mask: $Mask, if_true: Self, if_false: Self) -> Self {
                Self(mask.0.select(if_true.0, if_false.0))
            }

            #[inline(always)]
            fn widen(self) -> [Self::Doubles; 2] {
                let (low, high) = self.0.widen();
                [low, high]
            }

            #[inline(always)]
            fn narrow([low, high]: [Self::Doubles; 2]) -> Self {
                Self(low.narrow(high))
            }

            #[inline(always)]
            fn load_quads(quad_of_lane: impl Fn(usize) -> [f32; 4]) -> [Self; 4] {
                let token = Self::token();
                [
                    Self(Quads::load(token, 0, &quad_of_lane)),
                    Self(Quads::load(token, 1, &quad_of_lane)),
                    Self(Quads::load(token, 2, &quad_of_lane)),
                    Self(Quads::load(token, 3, &quad_of_lane)),
                ]
            }

            #[inline(always)]
            fn store_quads(quads: [Self; 4], mut store: impl FnMut(usize, [f32; 4])) {
                quads[0].0.store(0, &mut store);
                quads[1].0.store(1, &mut store);
                quads[2].0.store(2, &mut store);
                quads[3].0.store(3, &mut store);
            }

            #[inline(always)]
            fn transpose([a, b, c, d]: [Self; 4]) -> [Self; 4] {
                let [x, y, z, w] = Quads::transpose([a.0, b.0, c.0, d.0]);
                [Self(x), Self(y), Self(z), Self(w)]
            }

            #[inline(always)]
            fn load_records<const N: usize>(floats: &[f32]) -> [Self; N] {
                let vectors = packed::load::<_, _, N>(Self::token(), floats);
                let mut components = [Self::zero(); N];
                for index in 0..N {
                    components[index].0 = vectors[index];
                }
                components
            }

            #[inline(always)]
            fn interleave<const N: usize>(mut components: [Self; N]) -> [Self; N] {
                let mut vectors = [components[0].0; N];
                for index in 1..N {
                    vectors[index] = components[index].0;
                }
                vectors = packed::interleave(Self::token(), vectors);
                for index in 0..N {
                    components[index].0 = vectors[index];
                }
                components
            }

            #[inline(always)]
            fn sum_quads([a, b, c, d]: [Self; 4]) -> Self {
                Self(packed::sum_quads([a.0, b.0, c.0, d.0]))
            }

            #[inline(always)]
            fn spread(self) -> [Self; 4] {
                let [a, b, c, d] = packed::spread(self.0);
                [Self(a), Self(b), Self(c), Self(d)]
            }
        }
    };
}

macro_rules! wide_mask {
    ($Mask:ident, $Lanes:ident, $mask:ident) => {
        impl Mask for $Mask {
            #[inline(always)]
            fn from_bits(bits: u32) -> Self {
                let bits = bits & ((1 << $Lanes::WIDTH) - 1);
                Self(fearless_simd::$mask::from_bitmask($Lanes::token(), bits.into()))
            }

            #[inline(always)]
            fn bits(self) -> u32 {
                self.0.to_bitmask() as u32
            }

            #[inline(always)]
            fn all(self) -> bool {
                self.0.all_true()
            }
        }

        impl BitAnd for $Mask {
            type Output = Self;
            #[inline(always)]
            fn bitand(self, other: Self) -> Self {
                Self(self.0 & other.0)
            }
        }

        impl BitOr for $Mask {
            type Output = Self;
            #[inline(always)]
            fn bitor(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
        }

        impl Not for $Mask {
            type Output = Self;
            #[inline(always)]
            fn not(self) -> Self {
                Self(!self.0)
            }
        }
    };
}

/// Whether the native minimum and maximum treat NaN and signed zeros as a comparison would.
const MIN_IS_A_SELECT: bool = cfg!(any(target_arch = "x86", target_arch = "x86_64"));

#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
wide_lanes!(SseLanes, SseMask, fearless_simd::Sse4_2, f32x4, mask32x4, i32x4, Self, Self, fused: false);
#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
wide_lanes!(Avx2Lanes, Avx2Mask, fearless_simd::Avx2, f32x8, mask32x8, i32x8, Avx2Quad, Self, fused: true);
#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
wide_lanes!(Avx512Lanes, Avx512Mask, fearless_simd::Avx512, f32x16, mask32x16, i32x16, Avx2Quad, Avx2Lanes, fused: true);
#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
wide_lanes!(Avx2Quad, Avx2QuadMask, fearless_simd::Avx2, f32x4, mask32x4, i32x4, Self, Self, fused: true);
#[cfg(target_arch = "aarch64")]
wide_lanes!(NeonLanes, NeonMask, fearless_simd::Neon, f32x4, mask32x4, i32x4, Self, Self, fused: true);
#[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
wide_lanes!(WasmLanes, WasmMask, fearless_simd::WasmSimd128, f32x4, mask32x4, i32x4, Self, Self, fused: false);
