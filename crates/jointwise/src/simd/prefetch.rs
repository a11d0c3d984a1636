//! Asking for memory before it is needed.

/// Asks for the cache line of `floats[index]`, which need not exist.
#[inline(always)]
pub(crate) fn prefetch(floats: &[f32], index: usize) {
    let _address = floats.as_ptr().wrapping_add(index);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: x86-64 has SSE, and a prefetch of any address is harmless.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address.cast());
    }
}

/// [`prefetch`] for each cache line of `count` floats from `first` on.
#[inline(always)]
pub(crate) fn prefetch_span(floats: &[f32], first: usize, count: usize) {
    for line in 0..count.div_ceil(16) {
        prefetch(floats, first + 16 * line);
    }
}
