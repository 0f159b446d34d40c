//! Work for several workers at once, at a time when the engine's pool has none for them.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::model::Result;

/// Gives each task, with a worker's number, to whichever is free. Results are in the tasks' order.
pub fn share_out<Task: Sync, T: Send>(
    tasks: &[Task],
    workers: usize,
    work: impl Fn(usize, &Task) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let next = AtomicUsize::new(0);
    let share = |worker| {
        let take = || {
            let index = next.fetch_add(1, Ordering::Relaxed);
            Some(work(worker, tasks.get(index)?).map(|result| (index, result)))
        };
        std::iter::from_fn(take).collect::<Result<Vec<_>>>()
    };
    let shares = side_by_side(0..workers.min(tasks.len()), share)?;
    let mut results: Vec<_> = shares.into_iter().flatten().collect();
    results.sort_by_key(|(index, _)| *index);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}

pub fn side_by_side<T: Send>(
    workers: Range<usize>,
    work: impl Fn(usize) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let work = &work;
    std::thread::scope(|scope| {
        let threads: Vec<_> = workers
            .map(|worker| scope.spawn(move || work(worker)))
            .collect();
        let joined = threads.into_iter().map(|thread| thread.join());
        joined
            .map(|it| it.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}
