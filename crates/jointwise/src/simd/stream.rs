//! Reading and writing arrays that are larger than the caches.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

use super::lanes::Lanes;

/// Fills a slice from front to back. On x86-64 it writes past the caches, which saves reading each
/// line before it is overwritten.
pub(crate) struct Stream<'a> {
    rest: &'a mut [f32],
}

impl Stream<'_> {
    /// Runs `fill` on a stream into `floats`, which should be aligned as the lanes are.
    #[inline(always)]
    pub(crate) fn scope<R>(floats: &mut [f32], fill: impl FnOnce(&mut Stream<'_>) -> R) -> R {
        fill(&mut Stream { rest: floats })
    }

    /// Writes the next `WIDTH` records.
    #[inline(always)]
    pub(crate) fn push<F: Lanes, const N: usize>(&mut self, components: [F; N]) {
        let (floats, rest) = std::mem::take(&mut self.rest).split_at_mut(N * F::WIDTH);
        self.rest = rest;
        #[cfg(target_arch = "x86_64")]
        if F::WIDTH >= 4 && floats.as_ptr().addr().is_multiple_of(size_of::<F>()) {
            for (index, vector) in F::interleave(components).iter().enumerate() {
                let (from, to) =
                    (vector.as_slice().as_ptr(), floats[index * F::WIDTH..].as_mut_ptr());
                // SAFETY: lanes of each width exist only where their instructions do. `to` is aligned
                // and has room, and nothing can reach it until `scope` ends, with the fence in `drop`.
                unsafe {
                    match F::WIDTH {
                        4 => _mm_stream_ps(to, _mm_loadu_ps(from)),
                        8 => _mm256_stream_ps(to, _mm256_loadu_ps(from)),
                        _ => _mm512_stream_ps(to, _mm512_loadu_ps(from)),
                    }
                }
            }
            return;
        }
        super::store_records(components, floats);
    }
}

impl Drop for Stream<'_> {
    fn drop(&mut self) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: x86-64 has SSE.
        unsafe {
            _mm_sfence();
        }
    }
}
