//! Asking for memory before it is needed.

/// Asks for the cache line of `items[index]`, which need not exist.
#[inline(always)]
pub(crate) fn prefetch<T>(items: &[T], index: usize) {
    prefetch_address(items.as_ptr().wrapping_add(index).cast());
}

/// Asks for as much memory again as `items` take, from where they end. It need not exist.
#[inline(always)]
pub(crate) fn prefetch_following<T>(items: &[T]) {
    let end = items.as_ptr_range().end.cast::<u8>();
    for line in 0..size_of_val(items).div_ceil(64) {
        prefetch_address(end.wrapping_add(64 * line + 63));
    }
}

/// Likewise, for only the first cache line of each item.
#[inline(always)]
pub(crate) fn prefetch_heads<T>(items: &[T]) {
    for index in items.len()..2 * items.len() {
        prefetch(items, index);
    }
}

#[inline(always)]
pub(super) fn prefetch_address(_address: *const u8) {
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
