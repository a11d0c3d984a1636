//! Runs one operation over slices, a batch of lanes at a time.

use std::ops::Range;

use crate::simd::{Isa, Kernel, Lanes, Mask};

/// An operation on the items of some slices.
pub(super) trait Bulk {
    /// Does the items in `range`, which is a whole number of batches. Must be `#[inline(always)]`.
    fn run<F: Lanes>(&mut self, range: Range<usize>, tally: &mut Tally);
}

/// How many items were refused, and a range that holds them all.
#[derive(Debug, Clone, Default)]
pub(super) struct Tally {
    pub count: usize,
    pub within: Range<usize>,
}

impl Tally {
    /// Batches must come in rising order.
    #[inline(always)]
    pub(super) fn note<F: Lanes>(&mut self, first: usize, valid: F::Mask) {
        let refused = F::WIDTH - valid.bits().count_ones() as usize;
        if refused > 0 {
            let start = if self.count == 0 { first } else { self.within.start };
            (self.count, self.within) = (self.count + refused, start..first + F::WIDTH);
        }
    }
}

/// Does `len` items. The first `head` and the remainder go singly, which gives the same bits.
pub(super) fn run(operation: impl Bulk, len: usize, head: usize) -> Tally {
    Isa::active().run(Batches { operation, len, head: head.min(len) })
}

struct Batches<B> {
    operation: B,
    len: usize,
    head: usize,
}

impl<B: Bulk> Kernel for Batches<B> {
    type Output = Tally;

    #[inline(always)]
    fn run<F: Lanes>(self) -> Tally {
        let Self { mut operation, len, head } = self;
        let tail = len - (len - head) % F::WIDTH;
        let mut tally = Tally::default();
        run_range::<F::Single>(&mut operation, 0..head, &mut tally);
        run_range::<F>(&mut operation, head..tail, &mut tally);
        run_range::<F::Single>(&mut operation, tail..len, &mut tally);
        tally
    }
}

#[inline(never)]
fn run_range<F: Lanes>(operation: &mut impl Bulk, range: Range<usize>, tally: &mut Tally) {
    if !range.is_empty() {
        F::enter(
            #[inline(always)]
            || operation.run::<F>(range, tally),
        );
    }
}
