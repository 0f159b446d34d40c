//! Ends processes that left their group, as daemons do. On Linux fang inherits them.

use std::collections::BTreeSet;
use std::path::Path;

use parking_lot::{Mutex, RwLock, RwLockReadGuard};
use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};

use super::usage::{children, session_of, works_in};

/// The sessions of children that are still wanted.
static SESSIONS: Mutex<BTreeSet<i32>> = Mutex::new(BTreeSet::new());
/// Read-locked from a child's start until its session is noted, so no sweep takes it for an orphan.
static BIRTHS: RwLock<()> = RwLock::new(());
/// When an orphan ends, fang inherits its children in turn.
const MOST_GENERATIONS: usize = 100;

/// Orphaned descendants become fang's children from now on.
pub fn inherit() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
}

pub fn hold_off_sweeps() -> RwLockReadGuard<'static, ()> {
    BIRTHS.read()
}

pub fn set_wanted(session: Pid, is_wanted: bool) {
    let mut sessions = SESSIONS.lock();
    match is_wanted {
        true => sessions.insert(session.as_raw_pid()),
        false => sessions.remove(&session.as_raw_pid()),
    };
}

/// Ends the orphans of one worker: those that work in its copy or have its temp folder.
pub fn sweep_worker(copy: &Path, temp: &Path) {
    sweep(|process| works_in(process, copy, temp));
}

/// Ends every orphan, once no test is running.
pub fn sweep_all() {
    sweep(|_| true);
}

fn sweep(is_chosen: impl Fn(Pid) -> bool) {
    for _ in 0..MOST_GENERATIONS {
        if end_one_generation(&is_chosen) == 0 {
            break;
        }
    }
}

fn end_one_generation(is_chosen: &impl Fn(Pid) -> bool) -> usize {
    let _no_births = BIRTHS.write();
    let wanted = SESSIONS.lock().clone();
    let own_session = session_of(rustix::process::getpid());
    let is_orphan = |child: &Pid| {
        let session = session_of(*child);
        session != own_session && session.is_some_and(|session| !wanted.contains(&session))
    };
    let is_alive = |child: &Pid| matches!(waitpid(Some(*child), WaitOptions::NOHANG), Ok(None));
    // A child's id cannot pass to another process before fang has waited for it.
    let chosen = children()
        .into_iter()
        .filter(is_orphan)
        .filter(is_alive)
        .filter(|&child| is_chosen(child));
    chosen
        .filter(|&child| kill_process(child, Signal::KILL).is_ok())
        .filter(|&child| waitpid(Some(child), WaitOptions::empty()).is_ok())
        .count()
}
