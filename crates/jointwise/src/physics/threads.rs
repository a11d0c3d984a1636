//! Spreads independent tasks over threads. How work is cut up never depends on their number.

/// Runs `work` on each of `tasks`.
pub(super) fn for_each<T: Send>(tasks: &mut [T], work: impl Fn(&mut T) + Sync) {
    for_each_chunk(tasks, 1, |_, task| work(&mut task[0]));
}

/// Runs `work` on each run of `size` items, with the index of its first.
pub(super) fn for_each_chunk<T: Send>(
    items: &mut [T],
    size: usize,
    work: impl Fn(usize, &mut [T]) + Sync,
) {
    #[cfg(feature = "parallel")]
    if items.len() > size && rayon::current_num_threads() > 1 {
        use rayon::prelude::*;
        let chunks = items.par_chunks_mut(size).enumerate();
        return chunks.for_each(|(index, chunk)| work(index * size, chunk));
    }
    items.chunks_mut(size).enumerate().for_each(|(index, chunk)| work(index * size, chunk));
}

/// Runs `work` on each run of `size` items, with one of `tasks` for its own use.
#[cfg(feature = "contacts")]
pub(super) fn for_each_chunk_with<T: Send, U: Send>(
    items: &mut [T],
    size: usize,
    tasks: &mut [U],
    work: impl Fn(&mut [T], &mut U) + Sync,
) {
    #[cfg(feature = "parallel")]
    if items.len() > size && rayon::current_num_threads() > 1 {
        use rayon::prelude::*;
        return items.par_chunks_mut(size).zip(tasks).for_each(|(chunk, task)| work(chunk, task));
    }
    items.chunks_mut(size).zip(tasks).for_each(|(chunk, task)| work(chunk, task));
}
