//! Structs of nothing but lanes, which can be laid over a slice of lanes.

use super::affines::Mat3s;
use super::lanes::Lanes;
use super::quats::Quats;
use super::single::Scalar;
use super::vec3s::Vec3s;

/// A type that is nothing but values of `F`.
///
/// # Safety
/// It has the alignment of `F` and no padding, and any bits are a valid value of it.
pub(crate) unsafe trait Bundle<F>: Copy {}

// SAFETY: a lane type is its own bundle, and any bits are valid floats.
unsafe impl<F: Lanes> Bundle<F> for F {}
// SAFETY: an array has its items' alignment, and no padding.
unsafe impl<F: Lanes, T: Bundle<F>, const N: usize> Bundle<F> for [T; N] {}
// SAFETY: all fields are `F`, so none needs padding.
unsafe impl<F: Lanes> Bundle<F> for Vec3s<F> {}
// SAFETY: as for `Vec3s`.
unsafe impl<F: Lanes> Bundle<F> for Quats<F> {}
// SAFETY: as for `Vec3s`.
unsafe impl<F: Lanes> Bundle<F> for Mat3s<F> {}

/// Declares a struct that is generic over `F` as a [`Bundle`]. All its fields must be bundles.
macro_rules! bundle {
    ($(#[$meta:meta])* $vis:vis struct $name:ident<F> {
        $($(#[$field_meta:meta])* pub $field:ident: $type:ty,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy)]
        #[repr(C)]
        $vis struct $name<F> {
            $($(#[$field_meta])* pub $field: $type,)*
        }

        #[allow(unsafe_code)]
        // SAFETY: every field is a bundle, so all have one alignment and none needs padding.
        unsafe impl<F: crate::simd::Lanes> crate::simd::Bundle<F> for $name<F>
        where
            $($type: crate::simd::Bundle<F>,)*
        {
        }
    };
}
pub(crate) use bundle;

/// How many lane values a bundle holds, on every level.
pub(crate) const fn lanes_in<T: Bundle<Scalar>>() -> usize {
    size_of::<T>() / size_of::<Scalar>()
}

/// Takes `count` bundles off the front of `lanes`.
///
/// # Panics
/// If there are too few lanes.
#[inline(always)]
pub(crate) fn carve<'a, F: Lanes, T: Bundle<F>>(
    lanes: &mut &'a mut [F],
    count: usize,
) -> &'a mut [T] {
    let taken;
    let needed = count.saturating_mul(size_of::<T>() / size_of::<F>());
    (taken, *lanes) = std::mem::take(lanes).split_at_mut(needed);
    // SAFETY: `taken` is the size of `count` bundles, has their alignment, and any bits are valid.
    unsafe { std::slice::from_raw_parts_mut(taken.as_mut_ptr().cast(), count) }
}
