//! Starts a process without copying fang's address space. The standard library does so only for
//! a child that needs no session or limits of its own.

use std::ffi::{CString, OsStr, c_char, c_int, c_void};
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{Pid, WaitOptions, waitpid};

use super::{Start, detach, environment};

/// For the few calls before `execve`, and for a signal handler that may interrupt them.
const STACK_BYTES: usize = 64 << 10;

#[derive(Debug)]
pub struct Child {
    pid: Pid,
    /// Becomes readable when the process ends.
    pidfd: OwnedFd,
    status: Option<ExitStatus>,
}

/// All that the child needs, since it may not allocate.
struct Prepared<'a> {
    start: &'a Start,
    args: Vec<*const c_char>,
    variables: Vec<*const c_char>,
    cwd: Option<CString>,
    error: Option<io::Error>,
}

pub fn spawn(start: &Start) -> io::Result<Child> {
    let command = &start.command;
    let text = |text: &OsStr| CString::new(text.as_encoded_bytes());
    let args = [command.get_program()]
        .into_iter()
        .chain(command.get_args());
    let args = args.map(text).collect::<Result<Vec<_>, _>>()?;
    let variables = environment(command.get_envs());
    let variables = variables.iter().map(|it| text(it));
    let variables = variables.collect::<Result<Vec<_>, _>>()?;
    let list = |texts: &[CString]| {
        texts
            .iter()
            .map(|it| it.as_ptr())
            .chain([std::ptr::null()])
            .collect()
    };
    let mut prepared = Prepared {
        start,
        args: list(&args),
        variables: list(&variables),
        cwd: command
            .get_current_dir()
            .map(|it| text(it.as_os_str()))
            .transpose()?,
        error: None,
    };
    // Its elements give the stack the alignment that it needs.
    let mut stack = Vec::<u128>::with_capacity(STACK_BYTES / size_of::<u128>());
    let top = stack.spare_capacity_mut().as_mut_ptr_range().end;
    let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::CLONE_PIDFD | libc::SIGCHLD;
    let mut pidfd: c_int = -1;
    // SAFETY: this thread stands still until the child has replaced its memory or exited, so the
    // stack and `prepared` are the child's alone for as long as it uses them.
    let pid = unsafe {
        libc::clone(
            run,
            top.cast(),
            flags,
            (&raw mut prepared).cast(),
            &raw mut pidfd,
        )
    };
    let pid = Pid::from_raw(pid.max(0)).ok_or_else(io::Error::last_os_error)?;
    // SAFETY: the kernel has just made this descriptor.
    let pidfd = unsafe { OwnedFd::from_raw_fd(pidfd) };
    let mut child = Child {
        pid,
        pidfd,
        status: None,
    };
    match prepared.error {
        Some(error) => child.wait(None).and(Err(error)),
        None => Ok(child),
    }
}

extern "C" fn run(prepared: *mut c_void) -> c_int {
    // SAFETY: `spawn` passes its `Prepared`, and does not touch it meanwhile.
    let prepared = unsafe { &mut *prepared.cast::<Prepared>() };
    prepared.error = prepared.execute().err();
    1
}

impl Prepared<'_> {
    fn execute(&self) -> io::Result<()> {
        let check = |result: c_int| match result {
            ..0 => Err(io::Error::last_os_error()),
            _ => Ok(()),
        };
        detach(self.start.memory_cap)?;
        // SAFETY: these are system calls on open descriptors and on lists that end in null. Rust
        // keeps descriptors 0 to 2 open, so no stream is one of them.
        unsafe {
            // Rust ignores it, and a program would inherit that.
            libc::signal(libc::SIGPIPE, libc::SIG_DFL);
            for (stream, number) in self.start.streams.iter().zip(0..) {
                check(libc::dup2(stream.as_raw_fd(), number))?;
            }
            if let Some(folder) = &self.cwd {
                check(libc::chdir(folder.as_ptr()))?;
            }
            check(libc::execve(
                self.args[0],
                self.args.as_ptr(),
                self.variables.as_ptr(),
            ))
        }
    }
}

impl Child {
    pub fn id(&self) -> u32 {
        self.pid.as_raw_pid().unsigned_abs()
    }

    pub fn wait(&mut self, limit: Option<Duration>) -> io::Result<Option<ExitStatus>> {
        let began = Instant::now();
        while self.status.is_none() {
            let left =
                limit.and_then(|it| Timespec::try_from(it.saturating_sub(began.elapsed())).ok());
            match poll(
                &mut [PollFd::new(&self.pidfd, PollFlags::IN)],
                left.as_ref(),
            ) {
                Ok(0) => break,
                Ok(_) => {
                    let ended = waitpid(Some(self.pid), WaitOptions::NOHANG)?;
                    self.status = ended.map(|(_, status)| ExitStatus::from_raw(status.as_raw()));
                }
                Err(Errno::INTR) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(self.status)
    }
}

#[cfg(test)]
mod tests {
    use std::fs::File;
    use std::process::Command;

    use super::*;

    fn start(command: Command) -> io::Result<Child> {
        let streams = [(); 3].map(|()| File::open("/dev/null").unwrap().into());
        spawn(&Start {
            command,
            streams,
            memory_cap: Some(64 << 20),
        })
    }

    #[test]
    fn a_child_has_its_folder_variables_session_and_limit() {
        let script = r#"[ "$(pwd) $A ${HOME-none} $(ulimit -d)" = "/usr b none 65536" ] &&
            [ "$(cut -d' ' -f6 /proc/$$/stat)" = $$ ] && exit 7"#;
        let mut command = Command::new("/bin/sh");
        command
            .args(["-c", script])
            .current_dir("/usr")
            .env("A", "b")
            .env_remove("HOME");
        let status = start(command).unwrap().wait(None).unwrap();
        assert_eq!(status.unwrap().code(), Some(7));
    }

    #[test]
    fn a_missing_program_is_an_error() {
        let error = start(Command::new("/no/such/program")).unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::NotFound);
    }
}
