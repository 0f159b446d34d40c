//! What Linux tells of a running process. Other systems tell nothing.

use std::time::Duration;

pub use system::{children, session_of, works_in};

#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// CPU time of all its threads.
    pub cpu: Duration,
    /// Time that its main thread was ready to run while other work had the cores.
    pub starved: Duration,
}

impl Usage {
    pub fn of(pid: u32) -> Option<Self> {
        system::usage(pid.cast_signed())
    }
}

#[cfg(target_os = "linux")]
mod system {
    use std::ffi::OsStr;
    use std::path::Path;

    use procfs::process::Process;
    use rustix::process::Pid;

    use super::{Duration, Usage};

    pub fn usage(pid: i32) -> Option<Usage> {
        let process = Process::new(pid).ok()?;
        let stat = process.stat().ok()?;
        let millis = (stat.utime + stat.stime) * 1000 / procfs::ticks_per_second();
        Some(Usage {
            cpu: Duration::from_millis(millis),
            starved: Duration::from_nanos(process.schedstat().map_or(0, |it| it.run_delay)),
        })
    }

    /// 0 for a session that began outside this PID namespace, as in many containers. `getsid` has
    /// no way to return that.
    pub fn session_of(pid: Pid) -> Option<i32> {
        Some(Process::new(pid.as_raw_pid()).ok()?.stat().ok()?.session)
    }

    /// Whether the process's working folder is in `copy`, or its `TMPDIR` is `temp`.
    pub fn works_in(pid: Pid, copy: &Path, temp: &Path) -> bool {
        Process::new(pid.as_raw_pid()).is_ok_and(|process| {
            let tmpdir = || process.environ().ok()?.remove(OsStr::new("TMPDIR"));
            process.cwd().is_ok_and(|it| it.starts_with(copy))
                || tmpdir().is_some_and(|it| it == temp)
        })
    }

    /// The children of fang's main thread, which is the one that inherits orphans.
    pub fn children() -> Vec<Pid> {
        let main_thread =
            Process::myself().and_then(|it| it.task_from_tid(std::process::id().cast_signed()));
        let children = main_thread.and_then(|it| it.children()).unwrap_or_default();
        let pid = |child: u32| Pid::from_raw(child.cast_signed());
        children.into_iter().filter_map(pid).collect()
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::path::Path;

    use rustix::process::Pid;

    pub fn usage(_: i32) -> Option<super::Usage> {
        None
    }

    pub fn session_of(_: Pid) -> Option<i32> {
        None
    }

    pub fn works_in(_: Pid, _: &Path, _: &Path) -> bool {
        false
    }

    pub fn children() -> Vec<Pid> {
        Vec::new()
    }
}
