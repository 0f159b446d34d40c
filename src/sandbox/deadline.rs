//! A time limit that gives way while a process sleeps on a timer, since such a wait may end.

use std::time::Duration;

/// A process that is between two sleeps is seen without a timer, but not this many times in a row.
const MOST_LOOKS_WITHOUT_TIMER: u32 = 5;

#[derive(Clone, Copy, Debug, Default)]
pub struct Deadline {
    limit: Option<Duration>,
    /// How far beyond the limit a sleep may end.
    sleep: Duration,
    looks_without_timer: u32,
}

impl From<Option<Duration>> for Deadline {
    fn from(limit: Option<Duration>) -> Self {
        Self::new(limit, Duration::ZERO)
    }
}

impl Deadline {
    pub const LOOK_INTERVAL: Duration = Duration::from_millis(20);

    pub fn new(limit: Option<Duration>, sleep: Duration) -> Self {
        Self {
            limit,
            sleep,
            looks_without_timer: 0,
        }
    }

    pub fn limit(&self) -> Option<Duration> {
        self.limit
    }

    /// For the process `pid` and its descendants. Calls past the limit are `LOOK_INTERVAL` apart.
    pub fn has_passed(&mut self, pid: u32, elapsed: Duration) -> bool {
        let Some(overrun) = self.limit.and_then(|limit| elapsed.checked_sub(limit)) else {
            return false;
        };
        let left = self.sleep.saturating_sub(overrun);
        if left.is_zero() {
            return true;
        }
        self.looks_without_timer = match next_timer(pid).is_some_and(|it| it <= left) {
            true => 0,
            false => self.looks_without_timer + 1,
        };
        self.looks_without_timer >= MOST_LOOKS_WITHOUT_TIMER
    }
}

#[cfg(not(target_os = "linux"))]
fn next_timer(_: u32) -> Option<Duration> {
    None
}

#[cfg(target_os = "linux")]
use timers::next_timer;

#[cfg(target_os = "linux")]
mod timers {
    use std::fs::{self, File};
    use std::os::unix::fs::FileExt;
    use std::time::Duration;

    use rustix::time::{ClockId, clock_gettime};

    /// At most how long it is until a timer wakes some thread of the process or its descendants.
    pub fn next_timer(pid: u32) -> Option<Duration> {
        let threads = fs::read_dir(format!("/proc/{pid}/task")).ok()?.flatten();
        let of_thread = |thread: fs::DirEntry| {
            let read = |name| fs::read_to_string(thread.path().join(name)).unwrap_or_default();
            let children = read("children");
            let children = children.split_whitespace().flat_map(str::parse);
            let own = timer_of_call(pid, &read("syscall"));
            children.filter_map(next_timer).chain(own).min()
        };
        threads.filter_map(of_thread).min()
    }

    /// `call` is the number of the system call in which a thread waits, and then its arguments.
    fn timer_of_call(pid: u32, call: &str) -> Option<Duration> {
        let mut words = call.split_whitespace();
        let number: libc::c_long = words.next()?.parse().ok()?;
        let hex = |word: &str| u64::from_str_radix(word.strip_prefix("0x")?, 16).ok();
        let args: Vec<u64> = words.map_while(hex).collect();
        let &[first, second, third, fourth, fifth, ..] = &args[..] else {
            return None;
        };
        let timespec = |address: u64| {
            let mut bytes = [[0; 8]; 2];
            let memory = File::open(format!("/proc/{pid}/mem")).ok()?;
            memory
                .read_exact_at(bytes.as_flattened_mut(), address)
                .ok()?;
            let [seconds, nanos] = bytes.map(u64::from_ne_bytes);
            Duration::from_secs(seconds).checked_add(Duration::from_nanos(nanos))
        };
        let until = |address, is_real_time| {
            let clock = if is_real_time {
                ClockId::Realtime
            } else {
                ClockId::Monotonic
            };
            let now = Duration::try_from(clock_gettime(clock)).ok()?;
            Some(timespec(address)?.saturating_sub(now))
        };
        // A negative number of milliseconds means no limit.
        let millis = |word: u64| u64::try_from(word as i32).ok().map(Duration::from_millis);
        let has = |word: u64, flag: i32| word as i32 & flag != 0;
        match number {
            libc::SYS_nanosleep => timespec(first),
            libc::SYS_clock_nanosleep if has(second, libc::TIMER_ABSTIME) => {
                until(third, first as i32 == libc::CLOCK_REALTIME)
            }
            libc::SYS_clock_nanosleep | libc::SYS_ppoll => timespec(third),
            libc::SYS_pselect6 => timespec(fifth),
            libc::SYS_epoll_pwait => millis(fourth),
            libc::SYS_futex => match second as i32 & libc::FUTEX_CMD_MASK {
                libc::FUTEX_WAIT => timespec(fourth),
                libc::FUTEX_WAIT_BITSET => until(fourth, has(second, libc::FUTEX_CLOCK_REALTIME)),
                _ => None,
            },
            #[cfg(target_arch = "x86_64")]
            libc::SYS_epoll_wait => millis(fourth),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_poll => millis(third),
            _ => None,
        }
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;
    use crate::sandbox::{Exit, Launch, Stop};

    fn check(script: &str) -> Exit {
        let deadline = Deadline::new(Some(Duration::from_secs(1)), Duration::from_secs(60));
        let finished = Launch::shell(script).run(deadline, &Stop::default());
        finished.unwrap().exit
    }

    #[test]
    fn sleeps_that_end_in_time_are_waited_for() {
        assert_eq!(check("sleep 1.2; sleep 0.3; exit 3"), Exit::Code(3));
    }

    #[test]
    fn a_sleep_beyond_the_limit_is_not_waited_for() {
        assert_eq!(check("sleep 90; exit 3"), Exit::TimedOut);
    }
}
