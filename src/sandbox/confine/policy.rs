//! Where the mutants of one run may write, besides each worker's own folders.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use parking_lot::{Mutex, MutexGuard};

use super::Running;
use super::backups::Backups;
use super::grants::{Effect, Grants};
use super::mechanism::{Mechanism, Reach};
use crate::sandbox::paths::real_path;

#[derive(Debug)]
pub struct WritePolicy {
    /// The user's own tree, of which copies are made.
    pub(super) project: PathBuf,
    /// What `--allow-write` names.
    pub(super) allowed: Vec<PathBuf>,
    /// Found on first use, so that a run without tests costs nothing.
    limits: Mutex<Option<Limits>>,
    outside: Mutex<Outside>,
    /// Set when a baseline has used an entry of the user's through the private home.
    pub(super) has_used_home: AtomicBool,
    /// Set when a system call of the baseline failed because of the supervisor.
    pub(super) has_met_opaque_call: AtomicBool,
    /// A program such as `sudo` that the baseline ran, and that confinement keeps from its rights.
    pub(super) privileged_program: OnceLock<PathBuf>,
    began: OnceLock<SystemTime>,
    has_given_notice: AtomicBool,
}

/// The confinement that a process starts under. It cannot change while the process runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub(super) mechanism: Mechanism,
    /// Whether `HOME` is the user's own, which only the supervisor can protect.
    pub(super) shares_home: bool,
}

#[derive(Debug, Default)]
struct Outside {
    grants: Grants,
    backups: Backups,
    /// `Some` while a control runs: whether it has written to a place without a grant.
    control: Option<bool>,
}

impl Limits {
    /// Whether fang sees which files outside a copy are read.
    pub fn shows_reads(self) -> bool {
        self.mechanism == Mechanism::Supervisor
    }
}

impl From<Mechanism> for Limits {
    fn from(mechanism: Mechanism) -> Self {
        Self {
            mechanism,
            shares_home: false,
        }
    }
}

impl WritePolicy {
    pub fn new(project: &Path, allowed: &[PathBuf]) -> Self {
        let allowed = Vec::from_iter(allowed.iter().map(|it| real_path(it)));
        let allows_all = allowed.iter().any(|it| it.parent().is_none());
        Self {
            project: project.to_owned(),
            limits: Mutex::new(allows_all.then_some(Mechanism::None.into())),
            allowed,
            outside: Mutex::default(),
            has_used_home: AtomicBool::new(false),
            has_met_opaque_call: AtomicBool::new(false),
            privileged_program: OnceLock::new(),
            began: OnceLock::new(),
            has_given_notice: AtomicBool::new(false),
        }
    }

    pub(super) fn begin(&self) {
        self.began.get_or_init(SystemTime::now);
    }

    pub fn limits(&self) -> Limits {
        *self
            .limits
            .lock()
            .get_or_insert_with(|| Mechanism::best().into())
    }

    /// Repeats a baseline that gives `None` under ever wider limits, in case those made it fail.
    /// If none helps, the limits stay as they were.
    pub fn widen_until<T, E>(
        &self,
        mut baseline: impl FnMut() -> Result<Option<T>, E>,
    ) -> Result<Option<T>, E> {
        let first = self.limits();
        loop {
            if let Some(green) = baseline()? {
                return Ok(Some(green));
            }
            let wider = self.wider(self.limits());
            *self.limits.lock() = wider.or(Some(first));
            if wider.is_none() {
                return Ok(None);
            }
        }
    }

    /// Whether `widen_until` would try again.
    pub fn can_widen(&self) -> bool {
        self.wider(self.limits()).is_some()
    }

    fn wider(&self, limits: Limits) -> Option<Limits> {
        match limits.mechanism {
            Mechanism::Supervisor if !limits.shares_home && self.has_used_home.load(Relaxed) => {
                Some(Limits {
                    shares_home: true,
                    ..limits
                })
            }
            Mechanism::Supervisor if self.has_met_opaque_call.load(Relaxed) => {
                Some(Mechanism::with_fixed_list())
                    .filter(|it| *it != Mechanism::None)
                    .map(Limits::from)
            }
            mechanism => mechanism.wider().map(Limits::from),
        }
    }

    /// Runs the unmutated suite, which may write anywhere, while no mutant runs. Also says whether
    /// it wrote to a new place, as it does once a log is full.
    pub fn with_control<T>(&self, control: impl FnOnce() -> T) -> (T, bool) {
        self.outside().control = Some(false);
        (control(), self.outside().control.take() == Some(true))
    }

    /// Whether a process may have this effect outside its own folders.
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    pub(super) fn permits(&self, running: Running, path: &Path, effect: Effect) -> bool {
        let Outside {
            grants,
            backups,
            control,
        } = &mut *self.outside();
        match running {
            Running::Baseline | Running::BaselineAgain | Running::Build | Running::OnlyBuild => {
                grants.grant(path, effect);
                if !grants.has_history(path) {
                    backups.forget(path);
                }
                true
            }
            Running::OtherTool => {
                grants.permit(path, effect, true)
                    && (effect == Effect::Create
                        || grants.is_of_other_tool(path)
                        || backups.save(path, effect).is_ok())
            }
            Running::Mutants => {
                if let (false, Some(has_grown)) = (grants.permit(path, effect, false), control) {
                    grants.grant(path, effect);
                    *has_grown = true;
                }
                grants.permit(path, effect, false)
                    && (effect == Effect::Create
                        || grants.is_of_a_mutant(path)
                        || backups.save(path, effect).is_ok())
            }
        }
    }

    /// What the user should know of the limits, once the baselines have run. It is given once.
    pub fn notice(&self) -> Option<String> {
        self.weakness()
            .filter(|_| !self.has_given_notice.swap(true, Relaxed))
    }

    fn weakness(&self) -> Option<String> {
        let widened = "The tests write outside their copy, and this system does not show where, so";
        match (
            self.limits().mechanism.reach(),
            self.privileged_program.get(),
        ) {
            (_, Some(program)) => Some(format!(
                "The tests run {}, which gains no rights while they are confined. If they need \
                 it to, `--allow-write /` lifts the confinement.",
                program.display()
            )),
            (Some(Reach::TempAndCaches), _) => Some(format!(
                "{widened} mutants may write anywhere in the shared temp and cache folders. Name \
                 the place with --allow-write to protect the rest."
            )),
            (Some(Reach::AllButProjectAndDocuments), _) => Some(format!(
                "{widened} only the project and the visible entries of your home folder are \
                 protected from mutants. Name the place with --allow-write to protect the rest."
            )),
            _ if !super::is_available() => Some(
                "This system cannot confine processes. Copies hold no link to your files, but a \
                 mutant can still change any file that it names by an absolute path."
                    .to_owned(),
            ),
            _ => None,
        }
    }

    /// Whether anything but the tests has changed a file since the first of them began.
    pub fn has_changed_meanwhile(&self, file: &Path) -> bool {
        let (Some(began), Ok(found)) = (self.began.get(), file.metadata()) else {
            return false;
        };
        let changed = Duration::new(found.ctime().unsigned_abs(), found.ctime_nsec() as u32);
        found.is_file() && SystemTime::UNIX_EPOCH + changed > *began && !self.has_let_write(file)
    }

    /// Whether the tests themselves were seen to write a file, or were free to.
    pub fn has_let_write(&self, file: &Path) -> bool {
        let file = real_path(file);
        self.outside().grants.covers(&file) || self.allowed.iter().any(|it| file.starts_with(it))
    }

    /// Undoes what mutants did outside their copies, and gives notices. No test may be running.
    pub fn undo(&self) -> Vec<String> {
        let Outside {
            grants, backups, ..
        } = &mut *self.outside();
        grants.remove_leftovers();
        backups.restore(|file| grants.has_history(file))
    }

    fn outside(&self) -> MutexGuard<'_, Outside> {
        self.outside.lock()
    }
}
