//! Keeps processes that run mutated code from writing outside their own folders.

mod backups;
mod grants;
#[cfg(target_os = "linux")]
mod landlock;
mod mechanism;
mod places;
mod policy;
mod seatbelt;
#[cfg(target_os = "linux")]
mod spawner;
#[cfg(target_os = "linux")]
mod supervisor;

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::{Mutex, MutexGuard};

use super::child::{Child, Start};
use super::paths::real_path;
use mechanism::Mechanism;
pub use mechanism::is_available;
pub use policy::{Limits, WritePolicy};

/// How programs and languages word the errors that a refused write gives.
const DENIALS: &[&str] = &[
    "Operation not permitted",
    "Permission denied",
    "PermissionDenied",
    "PermissionError",
];

/// Likewise for a call that a signal has cut short while it waited for the supervisor.
const INTERRUPTIONS: &[&str] = &["Interrupted system call", "InterruptedError"];

/// The limits on all processes of one worker, and what those processes were seen to do.
#[derive(Clone, Debug)]
pub struct Confinement {
    shared: Arc<Shared>,
    #[cfg(target_os = "linux")]
    spawners: Arc<spawner::Spawners>,
}

#[derive(Debug)]
struct Shared {
    policy: Arc<WritePolicy>,
    /// Files and folders that belong to fang or to a build tool, and may always be written.
    own: Vec<PathBuf>,
    /// The folder that stands for the user's home.
    home: PathBuf,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    running: Running,
    refusal: Option<Refusal>,
    /// Whether reads are noted even outside a baseline.
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    notes_all_reads: bool,
    /// Whether each path was opened, or only looked for.
    reads: HashMap<PathBuf, bool>,
}

/// What a worker's processes are running.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Running {
    #[default]
    Mutants,
    /// The unmutated suite. Mutants may later write where it does, and its reads are noted.
    Baseline,
    /// Likewise, but its reads are known from another run of it, and noting them takes time.
    BaselineAgain,
    /// An unmutated build, which may have to download dependencies.
    Build,
    /// Likewise, in a folder in which no mutant is ever built. It is not confined.
    OnlyBuild,
    /// Another mutation tool, whose unmutated run cannot be told from its mutants. It may create
    /// entries anywhere, and change only those that a baseline has changed.
    OtherTool,
}

/// A write that did not happen.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// Unknown where only a test's error shows the refusal.
    pub path: Option<PathBuf>,
}

/// Dropping it sets the confinement back to `Running::Mutants`.
#[must_use]
pub struct Trust(Arc<Shared>);

impl Confinement {
    /// `own` must hold no link or `..`.
    pub fn new(policy: &Arc<WritePolicy>, own: Vec<PathBuf>, home: &Path) -> Self {
        policy.begin();
        Self {
            shared: Arc::new(Shared {
                policy: Arc::clone(policy),
                own,
                home: home.to_owned(),
                state: Mutex::default(),
            }),
            #[cfg(target_os = "linux")]
            spawners: Arc::default(),
        }
    }

    /// `running` holds for all of its processes.
    pub fn of_other_tool(
        policy: &Arc<WritePolicy>,
        own: Vec<PathBuf>,
        home: &Path,
        running: Running,
    ) -> Self {
        let confinement = Self::new(policy, own, home);
        confinement.shared.state().running = running;
        confinement
    }

    /// Lifts the limits until the result is dropped. No mutant's process may still be running.
    pub fn trust(&self, running: Running) -> Trust {
        self.shared.state().running = running;
        Trust(Arc::clone(&self.shared))
    }

    /// Notes the reads of all processes that start from now on, and not only of a baseline.
    pub fn note_reads(&self) {
        self.shared.state().notes_all_reads = true;
    }

    /// The first refusal since the last call.
    pub fn take_refusal(&self) -> Option<Refusal> {
        self.shared.state().refusal.take()
    }

    /// Searches a failure's output for signs of a refusal or an interrupted call. Landlock and
    /// Seatbelt show a refusal in no other way.
    pub fn note_failure(&self, text: impl FnOnce() -> String) {
        let (refuses_unseen, mut state) = (
            self.limits().mechanism.refuses_unseen(),
            self.shared.state(),
        );
        let has_any = |text: String, words: &[&str]| words.iter().any(|it| text.contains(it));
        if refuses_unseen {
            state.refusal = has_any(text(), DENIALS)
                .then_some(Refusal { path: None })
                .or(state.refusal.take());
        } else if state.running != Running::Mutants && has_any(text(), INTERRUPTIONS) {
            self.shared.policy.has_met_opaque_call.store(true, Relaxed);
        }
    }

    /// The user's paths that were opened or looked for so far, whether or not they exist. A
    /// folder that was not listed ends in `..`.
    pub fn files_read(&self) -> Vec<PathBuf> {
        let Shared {
            own, policy, home, ..
        } = &*self.shared;
        let is_own = |path: &Path| own.iter().any(|it| path.starts_with(it));
        let (users_home, mut folders) = (dirs::home_dir().unwrap_or_default(), HashMap::new());
        // A link in one of fang's folders may lead out again.
        let mut follow = |path: &Path| {
            let (folder, name) = (path.parent()?, path.file_name()?);
            let real = folders
                .entry(folder.to_owned())
                .or_insert_with(|| real_path(folder));
            let path = real.join(name);
            Some(if path.is_symlink() {
                real_path(&path)
            } else {
                path
            })
        };
        let original = |(path, is_opened): (PathBuf, bool)| {
            let path = match path.strip_prefix(home) {
                Ok(rest) => users_home.join(rest),
                Err(_) if is_own(&path) => follow(&path).filter(|it| !is_own(it))?,
                Err(_) => path,
            };
            // Tools that look for settings list the folders above them, which always change.
            let is_above = own
                .iter()
                .chain([&policy.project])
                .any(|it| it.starts_with(&path));
            (!is_above).then(|| {
                if !is_opened && path.is_dir() {
                    path.join("..")
                } else {
                    path
                }
            })
        };
        let reads = self.shared.state().reads.clone();
        reads.into_iter().filter_map(original).collect()
    }

    /// A running process keeps the limits that it started with, so replace it when they change.
    pub fn limits(&self) -> Limits {
        self.shared.policy.limits()
    }

    /// The words to put in front of a command.
    pub(super) fn wrapper(&self) -> Vec<std::ffi::OsString> {
        match self.applicable() {
            Mechanism::Seatbelt(reach) => seatbelt::wrapper(&self.shared.writable(reach)),
            Mechanism::Supervisor | Mechanism::Landlock(_) | Mechanism::None => Vec::new(),
        }
    }

    pub(super) fn spawn(&self, mut start: Start) -> io::Result<Child> {
        if self.limits().shares_home {
            start
                .command
                .envs(dirs::home_dir().map(|home| ("HOME", home)));
        }
        match self.applicable() {
            #[cfg(target_os = "linux")]
            Mechanism::Supervisor => {
                let notes_reads = {
                    let state = self.shared.state();
                    state.notes_all_reads || state.running == Running::Baseline
                };
                let shared = Arc::clone(&self.shared);
                let prepare = move || supervisor::prepare(shared, notes_reads);
                (self.spawners).spawn((Mechanism::Supervisor, notes_reads), prepare, start)
            }
            #[cfg(target_os = "linux")]
            mechanism @ Mechanism::Landlock(reach) => {
                let prepare = || landlock::prepare(&self.shared.writable(reach));
                self.spawners.spawn((mechanism, false), prepare, start)
            }
            _ => start.fork(),
        }
    }

    fn applicable(&self) -> Mechanism {
        match (self.limits().mechanism, self.shared.state().running) {
            (_, Running::OnlyBuild) => Mechanism::None,
            (mechanism, Running::Build) if mechanism.refuses_unseen() => Mechanism::None,
            (mechanism, Running::OtherTool) => mechanism.widest(),
            (mechanism, _) => mechanism,
        }
    }
}

impl Shared {
    fn writable(&self, reach: mechanism::Reach) -> Vec<PathBuf> {
        let shared = places::within(reach, &self.policy.project);
        [self.own.clone(), self.policy.allowed.clone(), shared].concat()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }
}

impl Drop for Trust {
    fn drop(&mut self) {
        self.0.state().running = Running::Mutants;
    }
}
