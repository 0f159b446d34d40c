//! What a running process has used so far, where the system tells.

use std::fs;
use std::time::Duration;

/// The unit of `/proc/PID/stat`, which Linux fixes for programs whatever its own tick.
const TICK: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// Of all its threads.
    pub cpu: Duration,
    /// Time that its main thread was ready to run while other work had the cores.
    pub starved: Duration,
}

impl Usage {
    pub fn of(pid: u32) -> Option<Self> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        // The process's name, in parentheses, may itself hold spaces and parentheses.
        let mut times = stat.rsplit_once(')')?.1.split_whitespace().skip(11);
        let mut ticks = || times.next()?.parse::<u32>().ok();
        let cpu = TICK * (ticks()? + ticks()?);
        let schedule = fs::read_to_string(format!("/proc/{pid}/schedstat")).unwrap_or_default();
        let waited = schedule
            .split_whitespace()
            .nth(1)
            .and_then(|n| n.parse().ok());
        Some(Self {
            cpu,
            starved: Duration::from_nanos(waited.unwrap_or(0)),
        })
    }
}
