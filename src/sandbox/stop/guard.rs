//! A stop for one request to a process that lives on.

use std::sync::atomic::Ordering;

use super::{SIGINT, Stop};

/// Dropping it ends the work as an interrupt would.
#[derive(Debug, Default)]
pub struct StopGuard(Stop);

impl StopGuard {
    pub fn stop(&self) -> Stop {
        self.0.clone()
    }
}

impl Drop for StopGuard {
    fn drop(&mut self) {
        self.0.signal.store(SIGINT as usize, Ordering::Relaxed);
    }
}
