//! Starts a child in a session of its own, under limits, and always ends all of it.

mod fork_server;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Seek, Write};
use std::ops::ControlFlow;
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

pub use fork_server::ForkServer;

use super::child::{Child, Start, environment};
use super::output::{Stream, pump};
use super::{Channel, Confinement, Deadline, ProcessGroup, Stop, orphans, watchdog};
use crate::model::{Error, IoContext, Result};

const KEPT_OUTPUT_BYTES: usize = 256 << 10;
/// How long a child has between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_millis(200);
/// A child's output stays in its pipes for this long at first. Many tests end sooner, and waking
/// up for each of their writes would cost as much as they do.
const UNREAD_TIME: Duration = Duration::from_millis(10);
/// Enough reads to empty a pipe, but not to follow a process that left the group.
const LAST_READS: usize = 32;

#[derive(Clone, Debug, Default)]
pub struct Launch {
    program: OsString,
    args: Vec<OsString>,
    cwd: Option<PathBuf>,
    /// `None` removes a variable.
    env: BTreeMap<OsString, Option<OsString>>,
    input: Option<Vec<u8>>,
    memory_cap: Option<u64>,
    confinement: Option<Confinement>,
    keep_all_stdout: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    Signal(i32),
    TimedOut,
}

impl From<ExitStatus> for Exit {
    fn from(status: ExitStatus) -> Self {
        match status.code() {
            Some(code) => Self::Code(code),
            None => Self::Signal(status.signal().unwrap_or_default()),
        }
    }
}

#[derive(Debug)]
pub struct Finished {
    pub exit: Exit,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub wall: Duration,
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        self.exit == Exit::Code(0)
    }

    /// Both streams as text, for a person to read.
    pub fn output(&self) -> String {
        String::from_utf8_lossy(&[self.stdout.as_slice(), &self.stderr].concat()).into_owned()
    }
}

impl Launch {
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        Self {
            program: program.as_ref().to_owned(),
            ..Self::default()
        }
    }

    /// A command line that the user wrote, as their shell would run it.
    pub fn shell(command: &str) -> Self {
        Self::new("/bin/sh").args(["-c", command])
    }

    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.args
            .extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    pub fn cwd(mut self, folder: &Path) -> Self {
        self.cwd = Some(folder.to_owned());
        self.env("PWD", folder)
    }

    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.env
            .insert(name.as_ref().to_owned(), Some(value.as_ref().to_owned()));
        self
    }

    pub fn envs(self, variables: Vec<(impl AsRef<OsStr>, impl AsRef<OsStr>)>) -> Self {
        let variables = variables.into_iter();
        variables.fold(self, |launch, (name, value)| launch.env(name, value))
    }

    /// Puts folders at the front of a search path such as `PATH`.
    pub fn search_first(self, name: &str, folders: impl IntoIterator<Item = PathBuf>) -> Self {
        let set = self.env.get(OsStr::new(name)).cloned();
        let rest = set
            .unwrap_or_else(|| std::env::var_os(name))
            .filter(|rest| !rest.is_empty());
        let all = folders
            .into_iter()
            .chain(rest.iter().flat_map(std::env::split_paths));
        match std::env::join_paths(all) {
            Ok(joined) if !joined.is_empty() => self.env(name, joined),
            _ => self,
        }
    }

    pub fn env_remove(mut self, name: impl AsRef<OsStr>) -> Self {
        self.env.insert(name.as_ref().to_owned(), None);
        self
    }

    /// Standard input, which is otherwise empty.
    pub fn input(mut self, bytes: Vec<u8>) -> Self {
        self.input = Some(bytes);
        self
    }

    /// Caps the heap of the child and of each of its descendants.
    pub fn memory_cap(mut self, bytes: Option<u64>) -> Self {
        self.memory_cap = bytes;
        self
    }

    /// Limits where the child and its descendants may write.
    pub fn confined(mut self, confinement: &Confinement) -> Self {
        self.confinement = Some(confinement.clone());
        self
    }

    /// For output that is data. Otherwise the middle of a long output is dropped.
    pub fn keep_all_stdout(mut self) -> Self {
        self.keep_all_stdout = true;
        self
    }

    pub fn run(&self, deadline: impl Into<Deadline>, stop: &Stop) -> Result<Finished> {
        self.run_watching(deadline, stop, &mut |_| ControlFlow::Continue(()))
    }

    /// Like `run`, and hands over each line of kept standard output as it arrives. A `Break`
    /// ends the child as if its time had run out.
    pub fn run_watching(
        &self,
        deadline: impl Into<Deadline>,
        stop: &Stop,
        on_line: &mut dyn FnMut(&[u8]) -> ControlFlow<()>,
    ) -> Result<Finished> {
        self.supervise(
            |streams| self.spawn(streams),
            deadline.into(),
            stop,
            on_line,
        )
    }

    fn supervise(
        &self,
        spawn: impl FnOnce([OwnedFd; 3]) -> Result<Process>,
        mut deadline: Deadline,
        stop: &Stop,
        on_line: &mut dyn FnMut(&[u8]) -> ControlFlow<()>,
    ) -> Result<Finished> {
        stop.check()?;
        let started = Instant::now();
        let mut next_look = deadline
            .limit()
            .and_then(|limit| started.checked_add(limit));
        let pipe = || io::pipe().map_err(|error| self.cannot_start(&error));
        let ((stdout, far_stdout), (stderr, far_stderr)) = (pipe()?, pipe()?);
        let mut process = spawn([self.stdin()?, far_stdout.into(), far_stderr.into()])?;
        let stdout_bytes = if self.keep_all_stdout {
            usize::MAX
        } else {
            KEPT_OUTPUT_BYTES
        };
        let mut streams = [
            Stream::new(stdout.into(), stdout_bytes),
            Stream::new(stderr.into(), KEPT_OUTPUT_BYTES),
        ];
        let mut handed_over = 0;
        let mut hand_over = |stdout: &Stream| {
            let lines = stdout.head()[handed_over..].split_inclusive(|&byte| byte == b'\n');
            for line in lines.filter(|line| line.ends_with(b"\n")) {
                handed_over += line.len();
                on_line(line)?;
            }
            ControlFlow::Continue(())
        };
        let exit = loop {
            let Some(mut wait) = stop.next_wait(next_look)? else {
                if deadline.has_passed(process.child.id(), started.elapsed()) {
                    break Exit::TimedOut;
                }
                next_look = Some(Instant::now() + Deadline::LOOK_INTERVAL);
                continue;
            };
            if let Some(left) = UNREAD_TIME.checked_sub(started.elapsed()) {
                wait = wait.min(left);
            } else if streams.iter().any(Stream::is_open) {
                if pump(&mut streams, wait) && hand_over(&streams[0]).is_break() {
                    break Exit::TimedOut;
                }
                wait = Duration::ZERO;
            }
            if let Some(exit) = process.wait(wait)? {
                break exit;
            }
        };
        let wall = started.elapsed();
        drop(process);
        for _ in 0..LAST_READS {
            if !pump(&mut streams, Duration::ZERO) {
                break;
            }
        }
        let _ = hand_over(&streams[0]);
        let [stdout, stderr] = streams.map(Stream::into_bytes);
        let finished = Finished {
            exit,
            stdout,
            stderr,
            wall,
        };
        if let (Some(confinement), false) = (&self.confinement, finished.succeeded()) {
            confinement.note_failure(|| finished.output());
        }
        Ok(finished)
    }

    /// Starts a child that talks to fang over its standard input, a socket. Its output is dropped.
    pub fn connect(&self) -> Result<(Process, Channel)> {
        let (channel, far_end) = Channel::pair()?;
        let process = self.spawn([far_end, self.null()?, self.null()?])?;
        Ok((process, channel))
    }

    fn stdin(&self) -> Result<OwnedFd> {
        let Some(bytes) = &self.input else {
            return self.null();
        };
        // A file cannot fill up and block fang, as a pipe could.
        let filled = |mut file: File| {
            file.write_all(bytes)?;
            file.rewind()?;
            Ok(file.into())
        };
        tempfile::tempfile()
            .and_then(filled)
            .or_cannot("write to", &std::env::temp_dir())
    }

    fn null(&self) -> Result<OwnedFd> {
        let null = File::options().read(true).write(true).open("/dev/null");
        null.map(Into::into)
            .map_err(|error| self.cannot_start(&error))
    }

    fn cannot_start(&self, error: &io::Error) -> Error {
        Error::new(
            format!("cannot start {}: {error}", self.program.display()),
            "Check that the program is installed and executable.",
        )
    }

    fn command(&self) -> Command {
        let wrapper = self.confinement.as_ref().map(Confinement::wrapper);
        let Some([program, args @ ..]) = wrapper.as_deref() else {
            return Command::new(&self.program);
        };
        let changes = (self.env.iter()).map(|(name, value)| (&**name, value.as_deref()));
        let mut for_loader = environment(changes);
        for_loader.retain(|it| it.as_encoded_bytes().starts_with(b"DYLD_"));
        let mut command = Command::new(program);
        command.args(args).args(for_loader).arg(&self.program);
        command
    }

    fn spawn(&self, streams: [OwnedFd; 3]) -> Result<Process> {
        let mut command = self.command();
        command.args(&self.args);
        if let Some(folder) = &self.cwd {
            command.current_dir(folder);
        }
        for (name, value) in &self.env {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command.env(watchdog::MARK, &*watchdog::RUN);
        let start = Start {
            command,
            streams,
            memory_cap: self.memory_cap,
        };
        self.adopt(|| match &self.confinement {
            Some(confinement) => confinement.spawn(start),
            None => start.fork(),
        })
    }

    fn adopt(&self, start: impl FnOnce() -> io::Result<Child>) -> Result<Process> {
        orphans::inherit();
        let _birth = orphans::hold_off_sweeps();
        let child = start().map_err(|error| self.cannot_start(&error))?;
        let group = ProcessGroup::led_by(child.id());
        Ok(Process { child, group })
    }
}

/// A running child. Dropping it ends its whole process group.
#[derive(Debug)]
pub struct Process {
    child: Child,
    group: Option<ProcessGroup>,
}

impl Process {
    /// How the child ended, if it does so within `wait`.
    pub fn wait(&mut self, wait: Duration) -> Result<Option<Exit>> {
        let status = self.child.wait(Some(wait)).map_err(|error| {
            Error::new(
                format!("lost track of a child process: {error}"),
                "Run fang again.",
            )
        })?;
        Ok(status.map(Exit::from))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if let (Ok(None), Some(group)) = (self.child.wait(Some(Duration::ZERO)), &self.group) {
            group.ask_to_end();
            let _ = self.child.wait(Some(GRACE));
        }
        self.group.iter().for_each(ProcessGroup::kill);
        let _ = self.child.wait(None);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(script: &str, timeout: Option<Duration>) -> Finished {
        Launch::shell(script)
            .run(timeout, &Stop::default())
            .unwrap()
    }

    #[test]
    fn exit_code_signal_and_timeout_are_told_apart() {
        assert_eq!(run("exit 3", None).exit, Exit::Code(3));
        assert_eq!(run("kill -s KILL $$", None).exit, Exit::Signal(9));
        let stubborn = "trap '' TERM; while :; do sleep 1; done";
        assert_eq!(
            run(stubborn, Some(Duration::from_millis(50))).exit,
            Exit::TimedOut
        );
    }

    #[test]
    fn a_flood_of_output_is_drained_and_capped() {
        let finished = run("head -c 20000000 /dev/zero >&2; echo done", None);
        assert_eq!(finished.stdout, b"done\n");
        assert!(finished.stderr.len() < 3 * KEPT_OUTPUT_BYTES);
    }

    #[test]
    fn input_arrives_and_lines_are_handed_over() {
        let mut lines = Vec::new();
        let cat = Launch::new("cat").input(b"a\nb\n".to_vec());
        cat.run_watching(None, &Stop::default(), &mut |line| {
            lines.push(line.to_vec());
            ControlFlow::Continue(())
        })
        .unwrap();
        assert_eq!(lines, [b"a\n", b"b\n"]);
    }

    #[test]
    fn a_passed_deadline_stops_a_running_child() {
        let soon = Instant::now() + Duration::from_millis(50);
        let stop = Stop::default().with_deadline(Some(soon));
        let stopped = Launch::shell("sleep 600").run(None, &stop);
        assert!(matches!(stopped, Err(Error::Stopped)));
    }
}
