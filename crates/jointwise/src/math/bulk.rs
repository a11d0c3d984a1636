//! Runs one operation over slices, a batch of lanes at a time.

use std::ops::Range;

use crate::simd::{Isa, Kernel, Lanes, Mask};

/// In a shorter run, a few more single items cost more than aligned stores save.
const WORTH_ALIGNING: usize = 512;

/// An operation on the items of some slices.
pub(super) trait Bulk {
    /// Does the items in `range`, which is one or more whole batches. Must be `#[inline(always)]`.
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

/// Where an operation's results lie.
#[derive(Clone, Copy)]
pub(super) struct Split {
    len: usize,
    address: usize,
    item_bytes: usize,
}

impl Split {
    pub(super) fn of<T>(results: &[T]) -> Self {
        Self { len: results.len(), address: results.as_ptr().addr(), item_bytes: size_of::<T>() }
    }

    /// The items that go in whole batches. In a long run, these start where stores are aligned.
    fn batched<F: Lanes>(self) -> Range<usize> {
        let is_aligned =
            |index: &usize| (self.address + index * self.item_bytes).is_multiple_of(size_of::<F>());
        let reach = if self.len >= WORTH_ALIGNING { F::WIDTH } else { 0 };
        let head = (0..reach).find(is_aligned).unwrap_or(0);
        head..self.len - (self.len - head) % F::WIDTH
    }
}

/// Does all the items. Those at either end go singly, which gives the same bits.
pub(super) fn run(operation: impl Bulk, split: Split) -> Tally {
    Isa::active().run(Batches { operation, split })
}

struct Batches<B> {
    operation: B,
    split: Split,
}

impl<B: Bulk> Kernel for Batches<B> {
    type Output = Tally;

    #[inline(always)]
    fn run<F: Lanes>(self) -> Tally {
        let Self { mut operation, split } = self;
        let (batched, mut tally) = (split.batched::<F>(), Tally::default());
        run_range::<F::Single>(&mut operation, 0..batched.start, &mut tally);
        run_range::<F>(&mut operation, batched.clone(), &mut tally);
        run_range::<F::Single>(&mut operation, batched.end..split.len, &mut tally);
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
