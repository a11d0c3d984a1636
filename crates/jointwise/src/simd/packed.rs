//! Moves between lanes and records of any number of floats that lie end to end, such as `Mat3`s.
//!
//! Four records of `N` floats are `N` quads, and two rounds of `N` two-source shuffles turn those
//! into `N` components. Each 128-bit part of a vector does that for four records of its own. It
//! leaves them in the order 0, 2, 1, 3, which no kernel can tell and which storing undoes.

use fearless_simd::prelude::*;

use super::lanes::{Lanes, MAX_WIDTH};
use super::transpose::Quads;

/// Shuffle controls: two places of the first source, then two of the second.
const fn picks(a: i32, b: i32, c: i32, d: i32) -> i32 {
    a | b << 2 | c << 4 | d << 6
}

/// The low or the high pair of each source.
#[inline(always)]
fn pairs<S, V: Quads<S>, const N: usize>(sources: &[V; N], [a, b]: [(usize, usize); 2]) -> V {
    let (first, second) = (sources[a.0], sources[b.0]);
    match (a.1, b.1) {
        (0, 0) => first.shuffle::<{ picks(0, 1, 0, 1) }>(second),
        (0, _) => first.shuffle::<{ picks(0, 1, 2, 3) }>(second),
        (_, 0) => first.shuffle::<{ picks(2, 3, 0, 1) }>(second),
        (_, _) => first.shuffle::<{ picks(2, 3, 2, 3) }>(second),
    }
}

/// The even or the odd places of each source.
#[inline(always)]
fn alternates<S, V: Quads<S>, const N: usize>(sources: &[V; N], [a, b]: [(usize, usize); 2]) -> V {
    let (first, second) = (sources[a.0], sources[b.0]);
    match (a.1, b.1) {
        (0, 0) => first.shuffle::<{ picks(0, 2, 0, 2) }>(second),
        (0, _) => first.shuffle::<{ picks(0, 2, 1, 3) }>(second),
        (_, 0) => first.shuffle::<{ picks(1, 3, 0, 2) }>(second),
        (_, _) => first.shuffle::<{ picks(1, 3, 1, 3) }>(second),
    }
}

/// Which half of which source goes into output `index` of a round of loading.
#[inline(always)]
const fn loading<const N: usize>(index: usize) -> [(usize, usize); 2] {
    [(index / 2, index % 2), ((index + N) / 2, (index + N) % 2)]
}

/// The same for a round of storing.
#[inline(always)]
const fn storing<const N: usize>(index: usize) -> [(usize, usize); 2] {
    [(2 * index % N, 2 * index / N), ((2 * index + 1) % N, (2 * index + 1) / N)]
}

#[inline(always)]
fn rounds<S, V: Quads<S>, const N: usize, const STORING: bool>(sources: [V; N]) -> [V; N] {
    let (mut middle, mut result) = (sources, sources);
    for (index, out) in middle.iter_mut().enumerate() {
        *out = pairs(&sources, if STORING { storing::<N>(index) } else { loading::<N>(index) });
    }
    for (index, out) in result.iter_mut().enumerate() {
        *out = alternates(&middle, if STORING { storing::<N>(index) } else { loading::<N>(index) });
    }
    result
}

#[inline(always)]
pub(super) fn load<S: Simd, V: Quads<S>, const N: usize>(token: S, floats: &[f32]) -> [V; N] {
    let quads = floats[..N * size_of::<V>() / 4].as_chunks().0;
    let mut vectors = [V::load(token, 0, &|_| [0.0; 4]); N];
    for (index, vector) in vectors.iter_mut().enumerate() {
        *vector = V::load(token, 0, &|lane| quads[lane / 4 * N + index]);
    }
    rounds::<S, V, N, false>(vectors)
}

#[inline(always)]
pub(super) fn interleave<S: Simd, V: Quads<S>, const N: usize>(
    token: S,
    components: [V; N],
) -> [V; N] {
    let mut vectors = rounds::<S, V, N, true>(components);
    let mut parts = [[[0.0; 4]; N]; MAX_WIDTH / 4];
    for (index, vector) in vectors.iter().enumerate() {
        vector.store(0, &mut |lane, quad| parts[lane / 4][index] = quad);
    }
    let (quads, step) = (parts.as_flattened(), size_of::<V>() / 16);
    for (index, vector) in vectors.iter_mut().enumerate() {
        *vector = V::load(token, 0, &|lane| quads[index * step + lane / 4]);
    }
    vectors
}

#[inline(always)]
pub(super) fn sum_quads<S, V: Quads<S> + std::ops::Add<Output = V>>([a, b, c, d]: [V; 4]) -> V {
    let (first, second) = (sum_neighbours(a, b), sum_neighbours(c, d));
    sum_neighbours(first, second)
}

#[inline(always)]
fn sum_neighbours<S, V: Quads<S> + std::ops::Add<Output = V>>(a: V, b: V) -> V {
    a.shuffle::<{ picks(0, 2, 0, 2) }>(b) + a.shuffle::<{ picks(1, 3, 1, 3) }>(b)
}

#[inline(always)]
pub(super) fn spread<S, V: Quads<S>>(values: V) -> [V; 4] {
    [
        values.shuffle::<{ picks(0, 0, 0, 0) }>(values),
        values.shuffle::<{ picks(1, 1, 1, 1) }>(values),
        values.shuffle::<{ picks(2, 2, 2, 2) }>(values),
        values.shuffle::<{ picks(3, 3, 3, 3) }>(values),
    ]
}

/// Stores records as [`Lanes::load_records`] found them.
#[inline(always)]
pub(crate) fn store_records<F: Lanes, const N: usize>(components: [F; N], floats: &mut [f32]) {
    let floats = &mut floats[..N * F::WIDTH];
    for (index, vector) in F::interleave(components).iter().enumerate() {
        vector.store(&mut floats[index * F::WIDTH..]);
    }
}
