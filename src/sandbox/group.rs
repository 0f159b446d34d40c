//! A process group that dies with its owner.

use rustix::process::{Pid, Signal, kill_process_group};

use super::{orphans, watchdog};

#[derive(Debug)]
pub struct ProcessGroup(Pid);

impl ProcessGroup {
    /// Takes charge of the group that `leader`, a child of fang or a fork of one, has founded.
    pub fn led_by(leader: u32) -> Option<Self> {
        // A signal to group 1 would go to every process of the user.
        let leader = i32::try_from(leader).ok().filter(|&pid| pid > 1)?;
        let leader = Pid::from_raw(leader)?;
        watchdog::watch(leader);
        orphans::set_wanted(leader, true);
        Some(Self(leader))
    }

    pub(super) fn ask_to_end(&self) {
        let _ = kill_process_group(self.0, Signal::TERM);
    }

    pub fn kill(&self) {
        // The only possible failure is that the group is already empty.
        let _ = kill_process_group(self.0, Signal::KILL);
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        #[cfg(target_os = "linux")]
        let leader = rustix::process::pidfd_open(self.0, rustix::process::PidfdFlags::empty());
        self.kill();
        // Its children outside the group become fang's to sweep only once it has died.
        #[cfg(target_os = "linux")]
        if let Ok(leader) = leader {
            use rustix::event::{PollFd, PollFlags, Timespec, poll};
            let patience = Timespec {
                tv_sec: 1,
                tv_nsec: 0,
            };
            let _ = poll(&mut [PollFd::new(&leader, PollFlags::IN)], Some(&patience));
        }
        watchdog::forget(self.0);
        orphans::set_wanted(self.0, false);
    }
}
