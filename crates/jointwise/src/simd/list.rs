//! A list on the stack, for which a kernel pays only as far as it fills it.

use std::mem::MaybeUninit;

pub(crate) struct FixedList<T, const N: usize> {
    len: usize,
    /// The first `len` are initialised.
    items: [MaybeUninit<T>; N],
}

impl<T: Copy, const N: usize> FixedList<T, N> {
    #[inline(always)]
    pub(crate) fn new() -> Self {
        // Set field by field, or the optimiser widens the zero over all the items.
        let mut list = MaybeUninit::<Self>::uninit();
        // SAFETY: `len` is written before it is read, and the items may stay uninitialised.
        unsafe {
            (&raw mut (*list.as_mut_ptr()).len).write(0);
            list.assume_init()
        }
    }

    #[inline(always)]
    pub(crate) fn clear(&mut self) {
        self.len = 0;
    }

    /// # Panics
    /// If it is full.
    #[inline(always)]
    pub(crate) fn push(&mut self, item: T) {
        self.items[self.len].write(item);
        self.len += 1;
    }
}

impl<T, const N: usize> std::ops::Deref for FixedList<T, N> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: `push` has written the first `len`, and saw that they fit.
        unsafe { std::slice::from_raw_parts(self.items.as_ptr().cast(), self.len) }
    }
}
