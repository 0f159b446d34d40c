//! Answers each call of a confined process that could change a file, through seccomp.
//!
//! Unlike a fixed list of folders, this shows where the baseline writes and what it reads, can
//! protect one file beside another, and knows of every refusal. It stops accidents, not attacks:
//! a process could still swap a path between the answer and the call.
//!
//! Each stopped call costs microseconds, so the processes of mutants stop only on possible writes.

mod calls;
mod listener;
mod process;

use std::io;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::channel;
use std::thread;

use rustix::fs::Access;
use rustix::io::Errno;

use super::grants::Effect;
use super::{Refusal, Running, Shared};
use crate::sandbox::paths::real_path;
use calls::{Change, Request, Use};
use listener::{Call, Listener};
use process::{Name, Process, Target};

/// Finds out by supervising one system call of a thread of fang's own.
pub fn is_available() -> bool {
    // Under a stricter setting, a process may not look into its own children.
    let yama = std::fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope").unwrap_or_default();
    let own_id = std::fs::read_link("/proc/self").unwrap_or_default();
    if !calls::ARE_KNOWN
        || yama.trim() > "1"
        || own_id != Path::new(&std::process::id().to_string())
    {
        return false;
    }
    let (send, receive) = channel();
    let confined = thread::spawn(move || {
        let is_installed = Listener::install(false).is_ok_and(|it| send.send(it).is_ok());
        is_installed && rustix::fs::mkdir("/", 0.into()) == Err(Errno::EXIST)
    });
    let is_readable = receive.recv().is_ok_and(|listener: Listener| {
        listener.next().is_some_and(|call| {
            let request = calls::decode(&call);
            listener.answer(&call, Ok(()));
            request.is_ok()
        })
    });
    confined.join().unwrap_or(false) && is_readable
}

/// Starts a supervisor. The returned closure puts the thread that calls it under that supervisor.
pub fn prepare(
    shared: Arc<Shared>,
    notes_reads: bool,
) -> io::Result<impl FnOnce() -> io::Result<()> + Send> {
    let (send, receive) = channel::<Listener>();
    thread::Builder::new().spawn(move || {
        let Ok(listener) = receive.recv() else { return };
        while let Some(call) = listener.next() {
            listener.answer(&call, shared.judge(&call));
        }
    })?;
    Ok(move || {
        send.send(Listener::install(notes_reads)?)
            .map_err(io::Error::other)
    })
}

impl Shared {
    /// The error is what the call fails with.
    fn judge(&self, call: &Call) -> Result<(), Errno> {
        let request = calls::decode(call).inspect_err(|error| {
            if matches!(*error, Errno::NOSYS | Errno::PERM) {
                self.policy.has_met_opaque_call.store(true, Relaxed);
            }
        })?;
        let Request { changes, read } = request;
        let process = Process(call.thread);
        if let Some((name, use_as)) = read
            && let Some(path) = process.absolute(&name)
        {
            self.note_read(path, use_as);
        }
        for (name, change) in changes {
            // Without a target, the call will fail by itself, or concerns no file of anybody's.
            if !self.is_plainly_own(process, &name)
                && let Some(target) = process.resolve(&name)?
                && !self.is_free(&target.path)
                && let Some(effect) = effect(change, &target)
            {
                self.decide(&target.path, effect)?;
            }
        }
        Ok(())
    }

    fn note_read(&self, path: PathBuf, use_as: Use) {
        let is_privileged = || {
            path.metadata()
                .is_ok_and(|it| it.mode() & libc::S_ISUID != 0)
        };
        if use_as == Use::Execute && !rustix::process::geteuid().is_root() && is_privileged() {
            self.policy.privileged_program.get_or_init(|| path.clone());
        }
        let entry = path
            .strip_prefix(&self.home)
            .ok()
            .and_then(|it| it.iter().next());
        if entry.is_some_and(|it| self.home.join(it).is_symlink()) {
            self.policy.has_used_home.store(true, Relaxed);
        }
        // Another tool may remove its links before `files_read` could follow them.
        let is_behind_link = self.state().running == Running::OtherTool
            && self.own.iter().any(|it| path.starts_with(it))
            && !process::is_direct(&path);
        let path = match is_behind_link {
            true => real_path(&path),
            false => path,
        };
        *self.state().reads.entry(path).or_default() |= use_as != Use::Look;
    }

    /// Whether the path is in the worker's own folders and passes no link. That holds for most
    /// writes, and checking it takes a fifth of the time of resolving the path.
    fn is_plainly_own(&self, process: Process, name: &Name) -> bool {
        let is_own = |path: &PathBuf| self.own.iter().any(|it| path.starts_with(it));
        process
            .absolute(name)
            .filter(is_own)
            .is_some_and(|it| process::is_direct(&it))
    }

    fn is_free(&self, path: &Path) -> bool {
        let mut places = self.own.iter().chain(&self.policy.allowed);
        places.any(|it| path.starts_with(it)) || is_bytecode(path) || is_about_a_process(path)
    }

    fn decide(&self, path: &Path, effect: Effect) -> Result<(), Errno> {
        let running = self.state().running;
        if self.policy.permits(running, path, effect) {
            return Ok(());
        }
        let path = Some(path.to_owned());
        self.state().refusal.get_or_insert(Refusal { path });
        Err(Errno::ACCESS)
    }
}

/// `None` if nothing on the disk would change, as when the call is bound to fail.
fn effect(change: Change, target: &Target) -> Option<Effect> {
    let may_write = |path: &Path| rustix::fs::access(path, Access::WRITE_OK) != Err(Errno::ACCESS);
    let may_change_folder = || target.path.parent().is_some_and(may_write);
    let Some(found) = &target.found else {
        let creates = matches!(
            change,
            Change::Create | Change::MoveTo | Change::Open { creates: true, .. }
        );
        return (creates && may_change_folder()).then_some(Effect::Create);
    };
    match change {
        Change::Create => None,
        Change::Open { effect, .. } => {
            let holds_data = found.is_file() || found.file_type().is_block_device();
            (holds_data && may_write(&target.path)).then_some(effect)
        }
        Change::Modify => Some(Effect::Modify),
        Change::Remove | Change::MoveTo => may_change_folder().then_some(Effect::Replace),
    }
}

/// Python caches each library that it imports, and a failing test imports more than a passing one.
fn is_bytecode(path: &Path) -> bool {
    let is_cache = |folder: &Path| folder.ends_with("__pycache__");
    is_cache(path) || path.parent().is_some_and(is_cache)
}

fn is_about_a_process(path: &Path) -> bool {
    let first = path
        .strip_prefix("/proc")
        .ok()
        .and_then(|it| it.iter().next());
    first.is_some_and(|it| it.as_encoded_bytes().iter().all(u8::is_ascii_digit))
}
