//! Starts a kernel on the lane type of a level.

use super::lanes::Lanes;
use super::level::SimdLevel;
use super::single::Single;

/// Work that is written once, for any width.
pub(crate) trait Kernel {
    type Output;
    /// Must be `#[inline(always)]`.
    fn run<F: Lanes>(self) -> Self::Output;
}

/// A level that the processor has, at its full width or narrowed to one lane.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Isa {
    level: SimdLevel,
    width: u8,
}

impl Isa {
    #[inline]
    pub(crate) fn active() -> Self {
        Self::full_width(SimdLevel::active())
    }

    #[inline]
    fn full_width(level: SimdLevel) -> Self {
        let width = match level {
            SimdLevel::Scalar => 1,
            SimdLevel::Sse | SimdLevel::Neon | SimdLevel::Wasm => 4,
            SimdLevel::Avx2 => 8,
            SimdLevel::Avx512 => 16,
        };
        Self { level, width }
    }

    /// One lane, which gives the same bits as any lane of the full width.
    #[inline]
    pub(crate) fn single(self) -> Self {
        Self { width: 1, ..self }
    }

    #[inline]
    pub(crate) fn wide(self) -> Self {
        Self::full_width(self.level)
    }

    #[inline]
    pub(crate) fn level(self) -> SimdLevel {
        self.level
    }

    #[inline]
    pub(crate) fn width(self) -> usize {
        self.width.into()
    }

    #[inline]
    pub(crate) fn run<K: Kernel>(self, kernel: K) -> K::Output {
        match self.level {
            _ if self.width == 1 => self.run_single(kernel),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            SimdLevel::Sse => start::<super::wide::SseLanes, K>(kernel),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            SimdLevel::Avx2 => start::<super::wide::Avx2Lanes, K>(kernel),
            #[cfg(all(
                any(target_arch = "x86", target_arch = "x86_64"),
                not(disable_dispatch_avx512)
            ))]
            SimdLevel::Avx512 => start::<super::wide::Avx512Lanes, K>(kernel),
            #[cfg(target_arch = "aarch64")]
            SimdLevel::Neon => start::<super::wide::NeonLanes, K>(kernel),
            #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
            SimdLevel::Wasm => start::<super::wide::WasmLanes, K>(kernel),
            _ => unreachable!("an `Isa` holds only a level that is available"),
        }
    }

    /// As `self.single().run(kernel)`, without compiling the kernel for the wide types.
    #[inline]
    pub(crate) fn run_single<K: Kernel>(self, kernel: K) -> K::Output {
        match self.level {
            SimdLevel::Avx2 | SimdLevel::Avx512 | SimdLevel::Neon => {
                start::<Single<true>, K>(kernel)
            }
            _ => start::<Single<false>, K>(kernel),
        }
    }
}

#[inline(never)]
fn start<F: Lanes, K: Kernel>(kernel: K) -> K::Output {
    F::enter(
        #[inline(always)]
        || kernel.run::<F>(),
    )
}
