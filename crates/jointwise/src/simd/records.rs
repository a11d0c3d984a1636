//! Reads and writes each lane's own record in memory, with one bounds check for all lanes.

use std::marker::PhantomData;

use super::lanes::{Lanes, MAX_WIDTH};
use super::prefetch::prefetch_span;

/// A row of words for each lane, all of one length and anywhere in memory.
pub(crate) struct Rows<'a, F> {
    starts: [*const u32; MAX_WIDTH],
    len: usize,
    borrow: PhantomData<(&'a [u32], F)>,
}

impl<'a, F: Lanes> Rows<'a, F> {
    /// # Panics
    /// If a row is shorter than `len`.
    #[inline(always)]
    pub(crate) fn new(len: usize, row_of_lane: impl Fn(usize) -> &'a [u32]) -> Self {
        let mut starts = [std::ptr::null(); MAX_WIDTH];
        for (lane, start) in starts[..F::WIDTH].iter_mut().enumerate() {
            *start = row_of_lane(lane)[..len].as_ptr();
        }
        Self { starts, len, borrow: PhantomData }
    }

    /// For any lane, the `N` words of its row from `index` on.
    #[inline(always)]
    pub(crate) fn windows<const N: usize>(&self, index: usize) -> impl Fn(usize) -> &'a [u32; N] {
        assert!(index <= self.len && N <= self.len - index);
        let offset = hidden(index * size_of::<u32>());
        #[inline(always)]
        // SAFETY: `new` saw that the row of every lane below `WIDTH` holds `len` words.
        move |lane| unsafe { &*self.starts[..F::WIDTH][lane].byte_add(offset).cast() }
    }
}

/// Hides where `value` came from. Otherwise the optimiser keeps a pointer for each lane and each
/// offset that a loop reads at, and runs out of registers.
#[inline(always)]
#[allow(unused_mut)]
fn hidden(mut value: usize) -> usize {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the assembly is empty.
    unsafe {
        std::arch::asm!("/* {0} */", inout(reg) value, options(pure, nomem, nostack, preserves_flags));
    }
    value
}

/// Hides where `value` is, so that the optimiser reads it anew and does not spill an earlier copy.
#[inline(always)]
pub(crate) fn opaque<T>(value: &T) -> &T {
    #[allow(unused_mut)]
    let mut pointer = &raw const *value;
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the assembly is empty.
    unsafe {
        std::arch::asm!("/* {0} */", inout(reg) pointer, options(readonly, nostack, preserves_flags));
    }
    // SAFETY: it still points at `value`.
    unsafe { &*pointer }
}

/// Four components, from the floats at `lane * stride`.
#[inline(always)]
pub(crate) fn load_strided<F: Lanes>(floats: &[f32], stride: usize) -> [F; 4] {
    let start = floats[..strided_len::<F>(stride)].as_ptr();
    F::gather(
        #[inline(always)]
        // SAFETY: the slice above reaches to the end of the last lane's quad.
        |lane| unsafe { start.add(lane * stride).cast::<[f32; 4]>().read() },
    )
}

/// Writes the four components of each of the first `lanes` lanes to the floats at `lane * stride`.
#[inline(always)]
pub(crate) fn store_strided<F: Lanes>(
    components: [F; 4],
    floats: &mut [f32],
    stride: usize,
    lanes: usize,
) {
    if lanes == F::WIDTH {
        let start = floats[..strided_len::<F>(stride)].as_mut_ptr();
        F::scatter(
            components,
            #[inline(always)]
            // SAFETY: the slice above reaches to the end of the last lane's quad.
            |lane, quad| unsafe { start.add(lane * stride).cast::<[f32; 4]>().write(quad) },
        );
    } else {
        F::scatter(
            components,
            #[inline(always)]
            |lane, quad| {
                if lane < lanes {
                    floats[lane * stride..][..4].copy_from_slice(&quad);
                }
            },
        );
    }
}

/// A record for every lane, one after another.
pub(crate) struct Strided<'a, F> {
    floats: &'a mut [f32],
    stride: usize,
    lanes: PhantomData<F>,
}

impl<'a, F: Lanes> Strided<'a, F> {
    #[inline(always)]
    pub(crate) fn new(floats: &'a mut [f32]) -> Self {
        Self { stride: floats.len() / F::WIDTH, floats, lanes: PhantomData }
    }

    /// Gives what writes each lane's four components to one of the `QUADS` quads from `offset` on.
    /// It also starts to fetch the same share of as many records again, which follow these.
    #[inline(always)]
    pub(crate) fn quads<const QUADS: usize>(&mut self, offset: usize) -> impl FnMut(usize, [F; 4]) {
        let stride = self.stride;
        assert!(offset.saturating_add(4 * QUADS) <= stride);
        prefetch_span(self.floats, (stride + offset) * F::WIDTH, 4 * QUADS * F::WIDTH);
        let start = self.floats.as_mut_ptr().wrapping_add(offset);
        #[inline(always)]
        move |index, components| {
            assert!(index < QUADS);
            F::scatter(
                components,
                #[inline(always)]
                // SAFETY: the quad ends within the lane's record, and `self` stays borrowed.
                |lane, quad| unsafe {
                    start.add(lane * stride + 4 * index).cast::<[f32; 4]>().write(quad)
                },
            );
        }
    }
}

#[inline(always)]
fn strided_len<F: Lanes>(stride: usize) -> usize {
    assert!(stride <= usize::MAX / MAX_WIDTH);
    stride * (F::WIDTH - 1) + 4
}
