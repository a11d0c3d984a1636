//! Storage that reads as floats or as lanes.

use glam::{Mat3, Mat4, Quat, Vec3, Vec4};

use super::lanes::Lanes;

const LINE_FLOATS: usize = 16;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct CacheLine([f32; LINE_FLOATS]);

/// Floats that start on a cache line, and so can be viewed as lanes of any width.
#[derive(Clone, Default)]
pub(crate) struct Buffer {
    lines: Vec<CacheLine>,
    len: usize,
}

impl Buffer {
    pub(crate) fn zeroed(len: usize) -> Self {
        Self { lines: vec![CacheLine([0.0; LINE_FLOATS]); len.div_ceil(LINE_FLOATS)], len }
    }

    /// The memory that it holds.
    pub(crate) fn bytes(&self) -> usize {
        self.lines.capacity() * size_of::<CacheLine>()
    }

    /// New floats are zero. Shrinking keeps the allocation.
    pub(crate) fn resize(&mut self, len: usize) {
        self[..].iter_mut().skip(len).take(LINE_FLOATS).for_each(|float| *float = 0.0);
        self.lines.resize(len.div_ceil(LINE_FLOATS), CacheLine([0.0; LINE_FLOATS]));
        self.len = len;
    }

    #[inline(always)]
    pub(crate) fn lanes<F: Lanes>(&self) -> &[F] {
        // SAFETY: `F` is `WIDTH` floats whose alignment divides a line's, and the count fits.
        unsafe { std::slice::from_raw_parts(self.lines.as_ptr().cast(), self.len / F::WIDTH) }
    }

    #[inline(always)]
    pub(crate) fn lanes_mut<F: Lanes>(&mut self) -> &mut [F] {
        let count = self.len / F::WIDTH;
        // SAFETY: as for `lanes`; any bits are valid floats.
        unsafe { std::slice::from_raw_parts_mut(self.lines.as_mut_ptr().cast(), count) }
    }

    /// The floats' bits.
    #[inline(always)]
    pub(crate) fn words(&self) -> &[u32] {
        // SAFETY: a `u32` has the layout of an `f32`, and any bits are valid.
        unsafe { std::slice::from_raw_parts(self.lines.as_ptr().cast(), self.len) }
    }

    pub(crate) fn words_mut(&mut self) -> &mut [u32] {
        // SAFETY: as for `words`; any bits are valid floats.
        unsafe { std::slice::from_raw_parts_mut(self.lines.as_mut_ptr().cast(), self.len) }
    }

    /// The lanes in records of `N`.
    #[inline(always)]
    pub(crate) fn records<F: Lanes, const N: usize>(&self) -> &[[F; N]] {
        self.lanes().as_chunks().0
    }

    #[inline(always)]
    pub(crate) fn records_mut<F: Lanes, const N: usize>(&mut self) -> &mut [[F; N]] {
        self.lanes_mut().as_chunks_mut().0
    }
}

impl std::ops::Deref for Buffer {
    type Target = [f32];

    #[inline(always)]
    fn deref(&self) -> &[f32] {
        // SAFETY: the lines hold at least `len` floats, with no padding.
        unsafe { std::slice::from_raw_parts(self.lines.as_ptr().cast(), self.len) }
    }
}

impl std::ops::DerefMut for Buffer {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f32] {
        // SAFETY: the lines hold at least `len` floats, with no padding.
        unsafe { std::slice::from_raw_parts_mut(self.lines.as_mut_ptr().cast(), self.len) }
    }
}

impl std::fmt::Debug for Buffer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Buffer({} floats)", self.len)
    }
}

/// A type that is nothing but `f32` values.
///
/// # Safety
/// It has no padding, and any bits are a valid value of it.
pub(crate) unsafe trait Floats: Copy {}

macro_rules! only_floats {
    ($($glam:ty: $count:literal),*) => {$(
        const _: () = assert!(size_of::<$glam>() == $count * size_of::<f32>());
        // SAFETY: glam lays the type out as its components, and the size leaves no padding.
        unsafe impl Floats for $glam {}
    )*};
}
only_floats!(Vec3: 3, Vec4: 4, Quat: 4, Mat3: 9, Mat4: 16);
// SAFETY: an array of floats is just that.
unsafe impl<const N: usize> Floats for [f32; N] {}

#[inline(always)]
pub(crate) fn lane_floats<F: Lanes>(lanes: &[F]) -> &[f32] {
    // SAFETY: `Lanes` promises that each is `WIDTH` floats.
    unsafe { std::slice::from_raw_parts(lanes.as_ptr().cast(), lanes.len() * F::WIDTH) }
}

#[inline(always)]
pub(crate) fn lane_floats_mut<F: Lanes>(lanes: &mut [F]) -> &mut [f32] {
    // SAFETY: as for `lane_floats`; any bits are valid floats.
    unsafe { std::slice::from_raw_parts_mut(lanes.as_mut_ptr().cast(), lanes.len() * F::WIDTH) }
}

#[inline(always)]
pub(crate) fn floats<T: Floats>(values: &[T]) -> &[f32] {
    // SAFETY: `Floats` promises that these bytes are floats.
    unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values) / 4) }
}

#[inline(always)]
pub(crate) fn floats_mut<T: Floats>(values: &mut [T]) -> &mut [f32] {
    let count = size_of_val(values) / 4;
    // SAFETY: `Floats` promises that these bytes are floats, and that any floats make a `T`.
    unsafe { std::slice::from_raw_parts_mut(values.as_mut_ptr().cast(), count) }
}
