//! Reads and writes each lane's own record in memory, with one bounds check for all lanes.

use std::marker::PhantomData;

use super::lanes::{Lanes, MAX_WIDTH};

/// A row of quads for each lane, all of one length and anywhere in memory.
pub(crate) struct Rows<'a, F> {
    starts: [*const [f32; 4]; MAX_WIDTH],
    len: usize,
    borrow: PhantomData<(&'a [f32], F)>,
}

impl<'a, F: Lanes> Rows<'a, F> {
    /// # Panics
    /// If a row is shorter than `len`.
    #[inline(always)]
    pub(crate) fn new(len: usize, row_of_lane: impl Fn(usize) -> &'a [[f32; 4]]) -> Self {
        let mut starts = [std::ptr::null(); MAX_WIDTH];
        for (lane, start) in starts[..F::WIDTH].iter_mut().enumerate() {
            *start = row_of_lane(lane)[..len].as_ptr();
        }
        Self { starts, len, borrow: PhantomData }
    }

    /// Quad `index` of every row, not yet transposed.
    #[inline(always)]
    pub(crate) fn load(&self, index: usize) -> [F; 4] {
        assert!(index < self.len);
        let offset = opaque(index * size_of::<[f32; 4]>());
        F::load_quads(
            #[inline(always)]
            // SAFETY: `new` saw that the row of every lane below `WIDTH` holds `len` quads.
            |lane| unsafe { self.starts[lane].byte_add(offset).read() },
        )
    }

    /// For eight lanes: quads `index` and the next of every row, each its lane's `t` of the way to
    /// the quad `onward` further, not yet transposed. This takes half the loads that single quads do.
    #[inline(always)]
    pub(crate) fn lerp_two(&self, index: usize, onward: usize, t: &F) -> [[F; 4]; 2] {
        assert!(F::WIDTH == 8 && index < self.len && onward < self.len - index - 1);
        let quad = size_of::<[f32; 4]>();
        let (from, to) = (opaque(index * quad), opaque((index + onward) * quad));
        let (mut firsts, mut seconds) = ([F::zero(); 4], [F::zero(); 4]);
        for vector in 0..4 {
            for (lane, both) in [(vector, &mut firsts[vector]), (vector + 4, &mut seconds[vector])]
            {
                let start = self.starts[lane].cast::<F>();
                // SAFETY: a vector is two quads, and the last of these is below `len`.
                let (from, to) = unsafe {
                    (start.byte_add(from).read_unaligned(), start.byte_add(to).read_unaligned())
                };
                *both = from.lerp(to, F::splat(t.lane(lane)));
            }
            let (low, high) = (firsts[vector], seconds[vector]);
            firsts[vector].as_mut_slice()[4..].copy_from_slice(&high.as_slice()[..4]);
            seconds[vector].as_mut_slice()[..4].copy_from_slice(&low.as_slice()[4..]);
        }
        [firsts, seconds]
    }
}

/// Hides where `value` came from. Otherwise the optimiser keeps a pointer for each lane and each
/// offset that a loop reads at, and runs out of registers.
#[inline(always)]
#[allow(unused_mut)]
fn opaque(mut value: usize) -> usize {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the assembly is empty.
    unsafe {
        std::arch::asm!("/* {0} */", inout(reg) value, options(pure, nomem, nostack, preserves_flags));
    }
    value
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

#[inline(always)]
fn strided_len<F: Lanes>(stride: usize) -> usize {
    assert!(stride <= usize::MAX / MAX_WIDTH);
    stride * (F::WIDTH - 1) + 4
}
