//! Ends processes that left their group, as daemons do. On Linux fang inherits them.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::{Mutex, PoisonError, RwLock, RwLockReadGuard};

use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};

use super::usage::session_of;

/// The sessions of children that are still wanted.
static SESSIONS: Mutex<BTreeSet<i32>> = Mutex::new(BTreeSet::new());
/// Held for reading from a child's birth until its session is noted.
static BIRTHS: RwLock<()> = RwLock::new(());
/// When an orphan ends, fang inherits its children in turn.
const MOST_GENERATIONS: usize = 100;

/// Orphaned descendants become fang's children from now on.
pub fn inherit() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
}

pub fn hold_off_sweeps() -> RwLockReadGuard<'static, ()> {
    BIRTHS.read().unwrap_or_else(PoisonError::into_inner)
}

pub fn set_wanted(session: Pid, is_wanted: bool) {
    let mut sessions = SESSIONS.lock().unwrap_or_else(PoisonError::into_inner);
    match is_wanted {
        true => sessions.insert(session.as_raw_pid()),
        false => sessions.remove(&session.as_raw_pid()),
    };
}

/// Ends the orphans of one worker: those that work in its copy or have its temp folder.
pub fn sweep_worker(copy: &Path, temp: &Path) {
    let variable = [b"TMPDIR=", temp.as_os_str().as_encoded_bytes()].concat();
    sweep(|process| {
        let environment = fs::read(process.join("environ")).unwrap_or_default();
        fs::read_link(process.join("cwd")).is_ok_and(|cwd| cwd.starts_with(copy))
            || environment
                .split(|&byte| byte == 0)
                .any(|entry| entry == variable)
    });
}

/// Ends every orphan, once no test is running.
pub fn sweep_all() {
    sweep(|_| true);
}

/// `is_chosen` gets a process's folder in `/proc`.
fn sweep(is_chosen: impl Fn(&Path) -> bool) {
    for _ in 0..MOST_GENERATIONS {
        if end_one_generation(&is_chosen) == 0 {
            break;
        }
    }
}

fn end_one_generation(is_chosen: &impl Fn(&Path) -> bool) -> usize {
    let _no_births = BIRTHS.write().unwrap_or_else(PoisonError::into_inner);
    let wanted = SESSIONS
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .clone();
    let own_session = session_of(std::process::id());
    let is_orphan = |child: &Pid| {
        let session = session_of(child.as_raw_pid().unsigned_abs());
        session != own_session && session.is_some_and(|session| !wanted.contains(&session))
    };
    let is_alive = |child: &Pid| matches!(waitpid(Some(*child), WaitOptions::NOHANG), Ok(None));
    let is_chosen =
        |child: &Pid| is_chosen(&Path::new("/proc").join(child.as_raw_pid().to_string()));
    // A child's id cannot pass to another process before fang has waited for it.
    let chosen = children()
        .into_iter()
        .filter(is_orphan)
        .filter(is_alive)
        .filter(is_chosen);
    chosen
        .filter(|&child| kill_process(child, Signal::KILL).is_ok())
        .filter(|&child| waitpid(Some(child), WaitOptions::empty()).is_ok())
        .count()
}

/// Orphans go to the main thread.
fn children() -> Vec<Pid> {
    let list = format!("/proc/self/task/{}/children", std::process::id());
    let list = fs::read_to_string(list).unwrap_or_default();
    list.split_whitespace()
        .filter_map(|pid| Pid::from_raw(pid.parse().ok()?))
        .collect()
}
