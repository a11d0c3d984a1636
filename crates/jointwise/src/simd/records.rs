//! Reads and writes each lane's own record in memory, with one bounds check for all lanes.

use super::lanes::{Lanes, MAX_WIDTH};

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
