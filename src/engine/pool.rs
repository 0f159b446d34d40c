//! The worker threads.

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::model::{Error, Result};

/// Parsers recurse as deep as the source nests. Only pages that are used cost memory.
const STACK_BYTES: usize = 64 << 20;

pub fn new(jobs: usize) -> Result<ThreadPool> {
    let pool = ThreadPoolBuilder::new()
        .num_threads(jobs)
        .stack_size(STACK_BYTES)
        .build();
    pool.map_err(|error| {
        Error::new(
            format!("cannot start {jobs} workers: {error}"),
            "Lower --jobs.",
        )
    })
}
