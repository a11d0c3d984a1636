//! Spreads independent tasks over threads. How work is cut up never depends on their number.

/// Runs `work` on each of `tasks`.
pub(super) fn for_each<T: Send>(tasks: &mut [T], work: impl Fn(&mut T) + Sync) {
    for_each_chunk(tasks, 1, |_, task| work(&mut task[0]));
}

/// Runs two tasks, side by side if there are threads for that.
pub(super) fn join<A: Send, B: Send>(
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    #[cfg(feature = "parallel")]
    if rayon::current_num_threads() > 1 {
        return crate::SimdLevel::unscoped(|| rayon::join(first, second));
    }
    (first(), second())
}

/// Runs two tasks, side by side if they are `worth` a thread. The first then runs on one of the
/// pool's, which matters if it forks often: any other would sleep through each fork.
pub(super) fn beside(worth: bool, first: impl FnOnce() + Send, second: impl FnOnce() + Send) {
    if worth {
        join(first, second);
    } else {
        first();
        second();
    }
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
        return crate::SimdLevel::unscoped(|| {
            chunks.for_each(|(index, chunk)| work(index * size, chunk))
        });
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
        let chunks = items.par_chunks_mut(size).zip(tasks);
        return crate::SimdLevel::unscoped(|| chunks.for_each(|(chunk, task)| work(chunk, task)));
    }
    items.chunks_mut(size).zip(tasks).for_each(|(chunk, task)| work(chunk, task));
}

#[cfg(all(test, feature = "parallel", feature = "contacts"))]
mod tests {
    use std::sync::mpsc;

    use super::*;
    use crate::SimdLevel;

    #[test]
    fn a_job_that_a_waiting_worker_picks_up_is_outside_its_scope() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
        let outside = SimdLevel::active();
        for level in SimdLevel::available() {
            let (sender, levels) = mpsc::channel();
            // Each worker queues a foreign job, and runs it as it would while it waits.
            let wait = || {
                let sender = sender.clone();
                rayon::spawn(move || sender.send(SimdLevel::active()).unwrap());
                rayon::yield_local();
            };
            pool.install(|| {
                level.scope(|| {
                    for_each(&mut [(); 8], |()| wait());
                    for_each_chunk_with(&mut [(); 8], 1, &mut [(); 8], |_, ()| wait());
                    assert_eq!(SimdLevel::active(), level);
                });
            });
            assert_eq!(Vec::from_iter(levels.iter().take(16)), [outside; 16]);
        }
    }
}
