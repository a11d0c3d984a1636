//! Sparse Cholesky factorisation in 6 × 6 blocks, one for each body, in minimum degree order (Tinney
//! and Walker, 1967). A tree of bodies fills in nothing, so its cost is linear.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::physics::solver::reset;

/// A velocity and an angular velocity, or an impulse and an angular impulse.
pub(super) type Vector = [f64; 6];
pub(super) type Matrix = [Vector; 6];

const ZERO: Matrix = [[0.0; 6]; 6];
const UNPLACED: u32 = u32::MAX;

#[inline(always)]
pub(super) fn dot(a: &Vector, b: &Vector) -> f64 {
    (a[0] * b[0] + a[2] * b[2] + a[4] * b[4]) + (a[1] * b[1] + a[3] * b[3] + a[5] * b[5])
}

#[inline(always)]
pub(super) fn add_scaled(sum: &mut Vector, vector: &Vector, factor: f64) {
    for index in 0..6 {
        sum[index] += vector[index] * factor;
    }
}

#[derive(Default)]
pub(super) struct Cholesky {
    /// Each node's place in the order of elimination. All else here goes by place.
    pub places: Vec<u32>,
    /// For each column, where its blocks under the diagonal start, and their rows in order.
    starts: Vec<u32>,
    rows: Vec<u32>,
    /// A block is held as its columns. A factored diagonal one has its own diagonal inverted.
    pub diagonal: Vec<Matrix>,
    pub lower: Vec<Matrix>,
    neighbours: Vec<Vec<u32>>,
    queue: BinaryHeap<Reverse<(u32, u32)>>,
}

impl Cholesky {
    /// Finds the order, and the blocks that are not zero, for `count` nodes that `pairs` join.
    pub(super) fn analyse(&mut self, count: usize, pairs: impl Iterator<Item = [u32; 2]>) {
        let Self { places, starts, rows, neighbours, queue, .. } = self;
        neighbours.resize_with(neighbours.len().max(count), Vec::new);
        neighbours[..count].iter_mut().for_each(Vec::clear);
        for [first, second] in pairs {
            link(neighbours, first, second);
        }
        queue.clear();
        queue.extend((0..count).map(|node| Reverse((neighbours[node].len() as u32, node as u32))));
        reset(places, count, UNPLACED);
        reset(starts, 1, 0);
        rows.clear();
        while let Some(Reverse((degree, node))) = queue.pop() {
            let around = &neighbours[node as usize];
            if places[node as usize] != UNPLACED || around.len() != degree as usize {
                continue;
            }
            places[node as usize] = starts.len() as u32 - 1;
            let first = rows.len();
            rows.extend(around);
            starts.push(rows.len() as u32);
            for (index, &other) in rows.iter().enumerate().skip(first) {
                let list = &mut neighbours[other as usize];
                if let Ok(at) = list.binary_search(&node) {
                    list.remove(at);
                }
                rows[first..index].iter().for_each(|&earlier| link(neighbours, other, earlier));
            }
            let degree = |other: u32| Reverse((neighbours[other as usize].len() as u32, other));
            queue.extend(rows[first..].iter().copied().map(degree));
        }
        rows.iter_mut().for_each(|row| *row = places[*row as usize]);
        for column in starts.windows(2) {
            rows[column[0] as usize..column[1] as usize].sort_unstable();
        }
        reset(&mut self.diagonal, count, ZERO);
        reset(&mut self.lower, self.rows.len(), ZERO);
    }

    fn column(&self, column: usize) -> std::ops::Range<usize> {
        self.starts[column] as usize..self.starts[column + 1] as usize
    }

    /// The index in `lower` of a block that was analysed. `row` is the greater.
    pub(super) fn find(&self, row: u32, column: u32) -> usize {
        let column = self.column(column as usize);
        column.start + self.rows[column].partition_point(|&other| other < row)
    }

    /// Starts a matrix with nothing off its diagonal.
    pub(super) fn start_from(&mut self, diagonal: &[Matrix]) {
        self.diagonal.copy_from_slice(diagonal);
        self.lower.fill(ZERO);
    }

    /// Replaces the matrix by L, where it is L Lᵀ.
    pub(super) fn factor(&mut self) {
        for column in 0..self.diagonal.len() {
            factor_block(&mut self.diagonal[column]);
            let (pivot, blocks) = (self.diagonal[column], self.column(column));
            for index in blocks.clone() {
                divide_block(&mut self.lower[index], &pivot);
                let (row, block) = (self.rows[index], self.lower[index]);
                subtract_product(&mut self.diagonal[row as usize], &block, &block);
                for earlier in blocks.start..index {
                    let (other, place) = (self.lower[earlier], self.find(row, self.rows[earlier]));
                    subtract_product(&mut self.lower[place], &block, &other);
                }
            }
        }
    }

    /// Replaces `x` by the solution of L Lᵀ solution = x.
    pub(super) fn solve(&self, x: &mut [Vector]) {
        for (column, pivot) in self.diagonal.iter().enumerate() {
            let mut own = x[column];
            for axis in 0..6 {
                own[axis] *= pivot[axis][axis];
                for later in axis + 1..6 {
                    own[later] -= pivot[axis][later] * own[axis];
                }
            }
            x[column] = own;
            for index in self.column(column) {
                for (entries, factor) in self.lower[index].iter().zip(own) {
                    add_scaled(&mut x[self.rows[index] as usize], entries, -factor);
                }
            }
        }
        for (column, pivot) in self.diagonal.iter().enumerate().rev() {
            let mut own = x[column];
            for index in self.column(column) {
                for (entries, own) in self.lower[index].iter().zip(&mut own) {
                    *own -= dot(entries, &x[self.rows[index] as usize]);
                }
            }
            for axis in (0..6).rev() {
                for later in axis + 1..6 {
                    own[axis] -= pivot[axis][later] * own[later];
                }
                own[axis] *= pivot[axis][axis];
            }
            x[column] = own;
        }
    }
}

/// Makes two nodes neighbours. Each list stays in order.
fn link(neighbours: &mut [Vec<u32>], first: u32, second: u32) {
    for (node, other) in [(first, second), (second, first)] {
        let list = &mut neighbours[node as usize];
        if let Err(at) = list.binary_search(&other) {
            list.insert(at, other);
        }
    }
}

#[inline]
fn factor_block(block: &mut Matrix) {
    for axis in 0..6 {
        let whole = block[axis][axis];
        for earlier in 0..axis {
            let column = block[earlier];
            add_scaled(&mut block[axis], &column, -column[axis]);
        }
        // Rounding can eat a light body's mass beside a huge stiffness. It is then taken as heavier.
        let scale =
            block[axis][axis].max(whole.abs() * 1e-14).max(f64::MIN_POSITIVE).sqrt().recip();
        block[axis] = block[axis].map(|entry| entry * scale);
        block[axis][axis] = scale;
    }
}

/// Multiplies `block` from the right by the inverse of the transpose of `pivot`.
#[inline]
fn divide_block(block: &mut Matrix, pivot: &Matrix) {
    for axis in 0..6 {
        for earlier in 0..axis {
            let column = block[earlier];
            add_scaled(&mut block[axis], &column, -pivot[earlier][axis]);
        }
        block[axis] = block[axis].map(|entry| entry * pivot[axis][axis]);
    }
}

/// Takes `left` `right`ᵀ from `block`.
#[inline]
fn subtract_product(block: &mut Matrix, left: &Matrix, right: &Matrix) {
    for (axis, column) in block.iter_mut().enumerate() {
        for inner in 0..6 {
            add_scaled(column, &left[inner], -right[inner][axis]);
        }
    }
}
