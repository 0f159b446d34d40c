//! Installs the seccomp filter, and receives and answers the calls that it stops.

use std::io;
use std::mem::offset_of;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

use libc::{
    BPF_ABS, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_JSET, BPF_K, BPF_LD, BPF_RET, BPF_W, seccomp_data,
    sock_filter,
};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;

use super::calls::{ARCHITECTURE, CALLS, FIRST_FOREIGN_NUMBER, Shape, WRITE_FLAGS};

/// `SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP`: the caller and the supervisor take turns on one core.
const SYNC_WAKE_UP: libc::c_ulong = 1;

pub struct Listener(OwnedFd);

/// A call that waits for its answer.
pub struct Call {
    id: u64,
    pub thread: u32,
    pub data: seccomp_data,
}

impl Listener {
    /// From now on, the calls of this thread and of its descendants wait for the listener.
    pub fn install(notes_reads: bool) -> io::Result<Self> {
        let mut filter = filter(notes_reads);
        let program = libc::sock_fprog {
            len: filter.len() as u16,
            filter: filter.as_mut_ptr(),
        };
        // Without the second flag, some kernels slow the process down against Spectre.
        let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
        let install = |flags: libc::c_ulong| {
            let mode = libc::SECCOMP_SET_MODE_FILTER;
            // SAFETY: `program` and its filter outlive the call, which returns a new descriptor.
            match unsafe { libc::syscall(libc::SYS_seccomp, mode, flags, &raw const program) } {
                ..0 => Err(io::Error::last_os_error()),
                descriptor => Ok(unsafe { OwnedFd::from_raw_fd(descriptor as i32) }),
            }
        };
        // SAFETY: this `prctl` takes no pointer.
        unsafe { libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) };
        // Since Linux 5.19, a signal need not interrupt a call that is being judged.
        let listener = install(flags | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
            .or_else(|_| install(flags))?;
        let request = libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS;
        // SAFETY: this request takes a number. Kernels before 6.6 refuse it, and are only slower.
        unsafe { libc::ioctl(listener.as_raw_fd(), request, SYNC_WAKE_UP) };
        Ok(Self(listener))
    }

    /// `None` once no thread is left under the filter.
    pub fn next(&self) -> Option<Call> {
        loop {
            let mut polled = [PollFd::new(&self.0, PollFlags::IN)];
            match poll(&mut polled, None) {
                Err(Errno::INTR) => continue,
                Ok(_) if !polled[0].revents().contains(PollFlags::HUP) => {}
                _ => return None,
            }
            // SAFETY: the kernel wants the record zeroed, which is a valid value, and fills it in.
            let mut record: libc::seccomp_notif = unsafe { std::mem::zeroed() };
            let request = libc::SECCOMP_IOCTL_NOTIF_RECV;
            if unsafe { libc::ioctl(self.0.as_raw_fd(), request, &raw mut record) } == 0 {
                return Some(Call {
                    id: record.id,
                    thread: record.pid,
                    data: record.data,
                });
            }
            // The caller may have been interrupted or killed meanwhile.
            let error = Errno::from_io_error(&io::Error::last_os_error());
            if !matches!(error, Some(Errno::NOENT | Errno::INTR)) {
                return None;
            }
        }
    }

    /// Lets the call go ahead, or makes it fail.
    pub fn answer(&self, call: &Call, answer: Result<(), Errno>) {
        let response = libc::seccomp_notif_resp {
            id: call.id,
            val: 0,
            error: answer.err().map_or(0, |error| -error.raw_os_error()),
            flags: answer.map_or(0, |()| libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
        };
        let request = libc::SECCOMP_IOCTL_NOTIF_SEND;
        // SAFETY: the kernel only reads `response`. It fails only if the caller is gone.
        unsafe { libc::ioctl(self.0.as_raw_fd(), request, &raw const response) };
    }
}

fn filter(notes_reads: bool) -> Vec<sock_filter> {
    let step = |code: u32, k, jt, jf| sock_filter {
        code: code as u16,
        jt,
        jf,
        k,
    };
    let load = |offset: usize| step(BPF_LD | BPF_W | BPF_ABS, offset as u32, 0, 0);
    let skip_unless = |test, value, steps| step(BPF_JMP | test | BPF_K, value, 0, steps);
    let stop = step(BPF_RET | BPF_K, libc::SECCOMP_RET_USER_NOTIF, 0, 0);
    let allow = step(BPF_RET | BPF_K, libc::SECCOMP_RET_ALLOW, 0, 0);
    let mut filter = vec![
        load(offset_of!(seccomp_data, arch)),
        step(BPF_JMP | BPF_JEQ | BPF_K, ARCHITECTURE, 1, 0),
        stop,
        load(offset_of!(seccomp_data, nr)),
        skip_unless(BPF_JGE, FIRST_FOREIGN_NUMBER, 1),
        stop,
    ];
    for &(number, shape) in CALLS {
        let by_flags = |argument: usize, mask: i32, if_any, otherwise| {
            [
                skip_unless(BPF_JEQ, number as u32, 4),
                // The low half of an argument comes first on both architectures.
                load(offset_of!(seccomp_data, args) + argument * size_of::<u64>()),
                skip_unless(BPF_JSET, mask as u32, 1),
                if_any,
                otherwise,
            ]
        };
        match shape {
            Shape::Open { flags, .. } if !notes_reads => {
                filter.extend(by_flags(flags, WRITE_FLAGS, stop, allow));
            }
            Shape::Execute(_) | Shape::Look { .. } if !notes_reads => {}
            Shape::Look {
                flags: Some(flags), ..
            } => {
                filter.extend(by_flags(flags, libc::AT_EMPTY_PATH, allow, stop));
            }
            _ => filter.extend([skip_unless(BPF_JEQ, number as u32, 1), stop]),
        }
    }
    filter.push(allow);
    filter
}
