//! A column of per-character data, and the part of it that a range of blocks has.

use crate::rig::take_mut;

/// The same number of items for each lane.
#[derive(Debug, Clone)]
pub(super) struct Column<T> {
    items: Vec<T>,
    each: usize,
}

pub(super) struct ColumnRange<'a, T> {
    pub items: &'a mut [T],
    each: usize,
}

impl<T: Copy> Column<T> {
    pub(super) fn new(each: usize) -> Self {
        Self { items: Vec::new(), each }
    }

    #[inline]
    pub(super) fn of(&self, lane: usize) -> &[T] {
        &self.items[lane * self.each..][..self.each]
    }

    #[inline]
    pub(super) fn of_mut(&mut self, lane: usize) -> &mut [T] {
        &mut self.items[lane * self.each..][..self.each]
    }

    pub(super) fn push(&mut self, item: impl FnMut(usize) -> T) {
        self.items.extend((0..self.each).map(item));
    }

    pub(super) fn swap_remove(&mut self, lane: usize) {
        let last = self.items.len() - self.each;
        self.items.copy_within(last.., lane * self.each);
        self.items.truncate(last);
    }

    pub(super) fn whole(&mut self) -> ColumnRange<'_, T> {
        ColumnRange { items: &mut self.items, each: self.each }
    }
}

impl<T> ColumnRange<'_, T> {
    #[inline]
    pub(super) fn of(&self, lane: usize) -> &[T] {
        &self.items[lane * self.each..][..self.each]
    }

    #[inline]
    pub(super) fn of_mut(&mut self, lane: usize) -> &mut [T] {
        &mut self.items[lane * self.each..][..self.each]
    }

    #[inline]
    pub(super) fn take_next(&mut self, lanes: usize) -> Self {
        Self { items: take_mut(&mut self.items, lanes * self.each), each: self.each }
    }
}
