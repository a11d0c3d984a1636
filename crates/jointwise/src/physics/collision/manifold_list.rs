//! Updates the sorted list of manifolds from the narrow phase's edits. Those that are kept are not
//! copied unless they have to move, and then on all threads.

use std::ops::Range;

use crate::physics::state::Manifold;
use crate::physics::threads;

/// Manifolds in one thread's task.
const TASK: usize = 2048;

/// What one task wants in its stretch of the list.
#[derive(Default)]
pub(super) struct Edits {
    made: Vec<Manifold>,
    /// In order: whether each run is of `made` or of the old list, and where it is there.
    runs: Vec<(bool, Range<usize>)>,
    len: usize,
}

impl Edits {
    pub(super) fn clear(&mut self) {
        self.made.clear();
        self.runs.clear();
        self.len = 0;
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub(super) fn keep(&mut self, old: Range<usize>) {
        self.append(false, old);
    }

    /// Adds the manifolds that `make` pushes, and gives them.
    #[inline]
    pub(super) fn add(&mut self, make: impl FnOnce(&mut Vec<Manifold>)) -> &mut [Manifold] {
        let start = self.made.len();
        make(&mut self.made);
        self.append(true, start..self.made.len());
        &mut self.made[start..]
    }

    #[inline]
    fn append(&mut self, is_new: bool, range: Range<usize>) {
        self.len += range.len();
        match self.runs.last_mut() {
            _ if range.is_empty() => {}
            Some(last) if last.0 == is_new && last.1.end == range.start => last.1.end = range.end,
            _ => self.runs.push((is_new, range)),
        }
    }
}

#[derive(Default)]
pub(super) struct ManifoldList {
    /// Where each task's stretch starts.
    starts: Vec<usize>,
    spare: Vec<Manifold>,
}

impl ManifoldList {
    pub(super) fn apply<T: Sync>(
        &mut self,
        manifolds: &mut Vec<Manifold>,
        tasks: &[T],
        edits: impl Fn(&T) -> &Edits + Sync,
    ) {
        self.starts.clear();
        let (mut len, mut made, mut moves) = (0, 0, false);
        for edits in tasks.iter().map(&edits) {
            self.starts.push(len);
            made += edits.made.len();
            for (is_new, range) in &edits.runs {
                moves |= !is_new && range.start != len;
                len += range.len();
            }
        }
        // Both lists grow together, so that a steady step never finds the other too short.
        self.spare.reserve(len.saturating_sub(self.spare.len()));
        if moves {
            std::mem::swap(manifolds, &mut self.spare);
        }
        manifolds.resize(len, Manifold::default());
        let Self { starts, spare: old } = &*self;
        let fill = |first: usize, chunk: &mut [Manifold]| {
            let end = first + chunk.len();
            let from = starts.partition_point(|&start| start <= first).saturating_sub(1);
            for (task, &start) in tasks.iter().zip(starts).skip(from).take_while(|it| *it.1 < end) {
                let (edits, mut at) = (edits(task), start);
                for (is_new, range) in &edits.runs {
                    let (low, high) = (at.max(first), (at + range.len()).min(end));
                    if low < high && (*is_new || moves) {
                        let source = if *is_new { &edits.made } else { old };
                        let source = &source[range.start + (low - at)..][..high - low];
                        chunk[low - first..high - first].copy_from_slice(source);
                    }
                    at += range.len();
                }
            }
        };
        if moves || made > TASK {
            threads::for_each_chunk(manifolds, TASK, fill);
        } else {
            fill(0, manifolds);
        }
    }
}
