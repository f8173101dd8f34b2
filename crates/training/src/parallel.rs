//! Running independent fits side by side.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::{Error, Result};

/// Runs `job(0..count)` on up to `most_workers` workers, which share out the current thread pool's
/// threads. The results are in order; after an error no new job starts.
///
/// Each worker has a pool of its own. In a shared one, a thread that waits inside Burn's backward
/// pass could take up another whole fit while it holds the locks of the first.
pub(crate) fn run_jobs<T: Send>(
    count: usize,
    most_workers: usize,
    job: impl Fn(usize) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let threads = rayon::current_num_threads();
    let workers = count.min(most_workers).min(threads);
    if workers <= 1 {
        return (0..count).map(job).collect();
    }
    let pools = (0..workers).map(|worker| {
        rayon::ThreadPoolBuilder::new()
            .num_threads((threads + worker) / workers)
            .build()
    });
    let pools = pools
        .collect::<std::result::Result<Vec<_>, _>>()
        .map_err(|error| Error::Settings(format!("cannot start threads: {error}")))?;

    let next = AtomicUsize::new(0);
    let work = || {
        let indices = std::iter::from_fn(|| {
            Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&index| index < count)
        });
        indices
            .map(|index| {
                (
                    index,
                    job(index).inspect_err(|_| next.store(count, Ordering::Relaxed)),
                )
            })
            .collect::<Vec<_>>()
    };
    let mut results: Vec<_> = std::thread::scope(|scope| {
        let workers: Vec<_> = pools
            .iter()
            .map(|pool| scope.spawn(|| pool.install(work)))
            .collect();
        workers
            .into_iter()
            .flat_map(|worker| {
                worker
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
            .collect()
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
