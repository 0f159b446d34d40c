//! What the system tells of a running process, where it has `/proc`.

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
        let status = status(pid)?;
        let mut times = status.split_whitespace().skip(11);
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

/// 0 for a session that began outside this PID namespace, as in many containers. `getsid` has no
/// way to return that.
pub fn session_of(pid: u32) -> Option<i32> {
    status(pid)?.split_whitespace().nth(3)?.parse().ok()
}

/// The fields of `/proc/PID/stat` after the name, which may itself hold spaces and parentheses.
fn status(pid: u32) -> Option<String> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    Some(stat.rsplit_once(')')?.1.to_owned())
}
