//! The one way to end a run early, shared by signals and the budget.

pub mod guard;

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::model::{Error, Result};

/// How long any wait may go without looking at the stop.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Clone, Debug, Default)]
pub struct Stop {
    signal: Arc<AtomicUsize>,
    deadline: Option<Instant>,
}

impl Stop {
    /// A stop that SIGINT, SIGTERM and SIGHUP set off, in place of ending the process.
    pub fn on_signals() -> io::Result<Self> {
        let stop = Self::default();
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            signal_hook::flag::register_usize(signal, Arc::clone(&stop.signal), signal as usize)?;
        }
        Ok(stop)
    }

    /// The same stop, which also goes off at `deadline`.
    pub fn with_deadline(&self, deadline: Option<Instant>) -> Self {
        Self {
            signal: Arc::clone(&self.signal),
            deadline,
        }
    }

    /// The number of the signal that arrived, if one did.
    pub fn signal(&self) -> Option<u8> {
        let signal = self.signal.load(Ordering::Relaxed);
        u8::try_from(signal).ok().filter(|&signal| signal != 0)
    }

    pub fn time_left(&self) -> Option<Duration> {
        let left = |deadline: Instant| deadline.saturating_duration_since(Instant::now());
        self.deadline.map(left)
    }

    pub fn check(&self) -> Result<()> {
        if self.signal().is_some() || self.time_left() == Some(Duration::ZERO) {
            return Err(Error::Stopped);
        }
        Ok(())
    }

    /// How long to block before looking again, or `None` once `limit` has passed.
    pub(super) fn next_wait(&self, limit: Option<Instant>) -> Result<Option<Duration>> {
        self.check()?;
        let left = limit.map(|limit| limit.saturating_duration_since(Instant::now()));
        Ok(match left {
            Some(Duration::ZERO) => None,
            Some(left) => Some(left.min(POLL_INTERVAL)),
            None => Some(POLL_INTERVAL),
        })
    }
}
