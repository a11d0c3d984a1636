//! The SIMD layer: lane types, their geometry, and run-time dispatch. All `unsafe` lives here.
//!
//! A kernel is written once, generic over [`Lanes`], and started through [`Isa::run`]. It gets the
//! level's instructions only where it is inlined into that call, so:
//!
//! - every function that takes lanes is `#[inline(always)]`, and so is every closure that does;
//! - `array::map`, `array::from_fn` and iterator adaptors may stay out of line: use `for` loops;
//! - a large routine with many callers is `#[inline(never)]`, with its body in [`Lanes::enter`].

#![allow(unsafe_code)]

mod affines;
mod buffer;
mod bundle;
mod dispatch;
mod doubles;
mod lanes;
mod level;
mod list;
#[cfg_attr(all(target_arch = "wasm32", not(target_feature = "simd128")), allow(dead_code))]
mod packed;
mod places;
mod prefetch;
mod quats;
mod records;
mod single;
mod stream;
#[cfg(test)]
pub(crate) mod tests;
#[cfg_attr(all(target_arch = "wasm32", not(target_feature = "simd128")), allow(dead_code))]
mod transpose;
mod trig;
mod vec3s;
mod wide;

pub(crate) use affines::{Affines, Mat3s, Transforms};
pub(crate) use buffer::{Buffer, floats, floats_mut, lane_floats, lane_floats_mut};
pub(crate) use bundle::{Bundle, bundle, carve, lanes_in};
pub(crate) use dispatch::{Isa, Kernel};
pub(crate) use doubles::Doubles;
pub(crate) use lanes::{Lanes, MAX_WIDTH, Mask, ROW_WIDTH};
pub use level::SimdLevel;
pub(crate) use list::FixedList;
pub(crate) use packed::store_records;
pub(crate) use places::{LaneRecords, Places, Records};
pub(crate) use prefetch::{prefetch, prefetch_following, prefetch_heads, prefetch_span};
pub(crate) use quats::Quats;
pub(crate) use records::{Rows, Strided, load_strided, opaque, store_strided};
pub(crate) use single::Scalar;
pub(crate) use stream::Stream;
pub(crate) use trig::{atan2, sin_cos};
pub(crate) use vec3s::Vec3s;
