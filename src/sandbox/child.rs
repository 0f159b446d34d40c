//! Starts a process in a session of its own and under limits, and waits for it.

#[cfg(target_os = "linux")]
pub mod fork_server;
#[cfg(target_os = "linux")]
mod vfork;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit, setsid};
use wait_timeout::ChildExt;

pub struct Start {
    pub command: Command,
    /// Standard input, output and error.
    pub streams: [OwnedFd; 3],
    pub memory_cap: Option<u64>,
}

#[derive(Debug)]
pub enum Child {
    Forked(std::process::Child),
    #[cfg(target_os = "linux")]
    Vforked(vfork::Child),
    #[cfg(target_os = "linux")]
    Served(fork_server::Child),
}

impl Start {
    pub fn fork(mut self) -> io::Result<Child> {
        let ([stdin, stdout, stderr], memory_cap) = (self.streams, self.memory_cap);
        self.command.stdin(stdin).stdout(stdout).stderr(stderr);
        // SAFETY: the closure makes only system calls, which are safe between fork and exec.
        unsafe { self.command.pre_exec(move || detach(memory_cap)) };
        self.command.spawn().map(Child::Forked)
    }

    /// Uses vfork where it can, since forking fang takes as long as a small test program runs.
    /// Needs Linux 5.3.
    #[cfg(target_os = "linux")]
    pub fn quickly(self) -> io::Result<Child> {
        match std::path::Path::new(self.command.get_program()).is_absolute() {
            true => vfork::spawn(&self).map(Child::Vforked),
            false => self.fork(),
        }
    }
}

impl Child {
    pub fn id(&self) -> u32 {
        match self {
            Self::Forked(child) => child.id(),
            #[cfg(target_os = "linux")]
            Self::Vforked(child) => child.id(),
            #[cfg(target_os = "linux")]
            Self::Served(child) => child.id(),
        }
    }

    /// How it ended, if it does so within `limit`. `None` waits for ever.
    pub fn wait(&mut self, limit: Option<Duration>) -> io::Result<Option<ExitStatus>> {
        match (self, limit) {
            (Self::Forked(child), None) => child.wait().map(Some),
            (Self::Forked(child), Some(Duration::ZERO)) => child.try_wait(),
            (Self::Forked(child), Some(limit)) => child.wait_timeout(limit),
            #[cfg(target_os = "linux")]
            (Self::Vforked(child), _) => child.wait(limit),
            #[cfg(target_os = "linux")]
            (Self::Served(child), _) => child.wait(limit),
        }
    }
}

/// fang's environment with `changes`, as `NAME=value`. A change to `None` removes a variable.
pub fn environment<'a>(
    changes: impl Iterator<Item = (&'a OsStr, Option<&'a OsStr>)>,
) -> Vec<OsString> {
    let inherited = Vec::from_iter(std::env::vars_os());
    let mut variables = BTreeMap::from_iter(
        inherited
            .iter()
            .map(|(name, value)| (&**name, Some(&**value))),
    );
    for (name, value) in changes {
        variables.insert(name, value);
    }
    let join = |(name, value): (&OsStr, Option<&OsStr>)| Some([name, value?].join(OsStr::new("=")));
    variables.into_iter().filter_map(join).collect()
}

/// Runs in the child, and only makes system calls.
fn detach(memory_cap: Option<u64>) -> io::Result<()> {
    setsid()?;
    lower_limit(Resource::Core, 0);
    if let Some(bytes) = memory_cap {
        lower_limit(Resource::Data, bytes);
    }
    Ok(())
}

fn lower_limit(resource: Resource, to: u64) {
    let Rlimit { current, maximum } = getrlimit(resource);
    let current = Some(current.map_or(to, |current| current.min(to)));
    // Some systems refuse some limits; the clock still bounds the child there.
    let _ = setrlimit(resource, Rlimit { current, maximum });
}
