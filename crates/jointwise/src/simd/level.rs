//! Which instruction set runs.

use std::cell::Cell;
use std::fmt;
use std::sync::LazyLock;

/// An instruction set that kernels run on.
///
/// The best that the processor has is chosen at run time. The environment variable
/// `JOINTWISE_SIMD`, set to a level's [name](Self::name), forces a lower one for the process, and
/// [`scope`](Self::scope) does so for one thread. Levels may differ in the last bit, because some
/// fuse a multiplication with an addition; on one level the same input gives the same bits.
///
/// ```
/// use jointwise::SimdLevel;
///
/// for level in SimdLevel::available() {
///     assert_eq!(level.scope(SimdLevel::active), level);
/// }
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SimdLevel {
    /// No vector instructions.
    Scalar,
    /// SSE4.2, on x86.
    Sse,
    /// AVX2 with FMA, on x86.
    Avx2,
    /// AVX-512, as on Ice Lake and Zen 4.
    Avx512,
    /// NEON, on 64-bit Arm.
    Neon,
    /// WebAssembly's 128-bit SIMD, which must be enabled in the build.
    Wasm,
}

thread_local! {
    static SCOPED: Cell<Option<SimdLevel>> = const { Cell::new(None) };
}

static PROCESS_LEVEL: LazyLock<SimdLevel> = LazyLock::new(|| {
    let forced = std::env::var("JOINTWISE_SIMD").unwrap_or_default();
    SimdLevel::available()
        .find(|level| level.name().eq_ignore_ascii_case(&forced))
        .or(SimdLevel::available().last())
        .unwrap_or(SimdLevel::Scalar)
});

impl SimdLevel {
    /// The levels that this processor has, slowest first.
    pub fn available() -> impl Iterator<Item = Self> {
        [Self::Scalar, Self::Sse, Self::Avx2, Self::Avx512, Self::Neon, Self::Wasm]
            .into_iter()
            .filter(|level| level.is_available())
    }

    /// The level that calls on this thread use. Poses and worlds keep the one they were made on.
    #[inline]
    pub fn active() -> Self {
        SCOPED.get().unwrap_or_else(|| *PROCESS_LEVEL)
    }

    /// Runs `work` with this level active on this thread. A level that the processor lacks leaves
    /// the active one as it is.
    pub fn scope<R>(self, work: impl FnOnce() -> R) -> R {
        struct Restore(Option<SimdLevel>);
        impl Drop for Restore {
            fn drop(&mut self) {
                SCOPED.set(self.0);
            }
        }
        let _restore = Restore(SCOPED.get());
        if self.is_available() {
            SCOPED.set(Some(self));
        }
        work()
    }

    /// `scalar`, `sse`, `avx2`, `avx512`, `neon` or `wasm`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Scalar => "scalar",
            Self::Sse => "sse",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
            Self::Neon => "neon",
            Self::Wasm => "wasm",
        }
    }

    fn is_available(self) -> bool {
        match self {
            Self::Scalar => true,
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Self::Sse => fearless_simd::Level::new().as_sse4_2().is_some(),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Self::Avx2 => fearless_simd::Level::new().as_avx2().is_some(),
            #[cfg(all(
                any(target_arch = "x86", target_arch = "x86_64"),
                not(disable_dispatch_avx512)
            ))]
            Self::Avx512 => fearless_simd::Level::new().as_avx512().is_some(),
            Self::Neon => cfg!(all(target_arch = "aarch64", target_feature = "neon")),
            Self::Wasm => cfg!(all(target_arch = "wasm32", target_feature = "simd128")),
            #[allow(unreachable_patterns, reason = "reached where a level above is not compiled")]
            _ => false,
        }
    }
}

impl fmt::Display for SimdLevel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}
