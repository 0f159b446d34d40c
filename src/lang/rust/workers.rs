//! Work for several workers at once, at a time when the engine's pool has none for them.

use std::ops::Range;

use crate::model::Result;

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
