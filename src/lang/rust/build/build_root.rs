//! The folder in which one workspace is built: fang's own tools, and a build directory for each worker.

use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::build_dir::{Blueprint, BuildDir};
use super::runner::has_runner;
use super::seed;
use crate::lang::Context;
use crate::lang::rust::discover::{Workspace, cargo_home, inputs_of};
use crate::lang::rust::runtime;
use crate::lang::rust::toolchain::{directory_override, run_tool, rustc, rustc_wrapper};
use crate::model::{Error, IoContext, Result};
use crate::sandbox::{Confinement, Kept, Launch, PrivateHome, Scratch, Snapshot};

/// The locks and the usage record that cargo writes in its home on every run.
const CARGO_STATE: &[&str] = &[
    ".global-cache",
    ".global-cache-journal",
    ".package-cache",
    ".package-cache-mutate",
];

pub struct BuildRoot {
    pub workspace: Arc<Workspace>,
    /// Whether the user has cargo start tests through a runner, which leaves no room for fang's.
    pub has_runner: bool,
    pub scratch: Scratch,
    wrapper: Option<PathBuf>,
    toolchain_override: Option<String>,
    pub(super) snapshot: Arc<Snapshot>,
    home: PathBuf,
    /// For each worker, where it makes real edits, and where the plain engine runs controls.
    build_dirs: Vec<Mutex<Option<BuildDir>>>,
    control_dirs: Vec<Mutex<Option<BuildDir>>>,
    /// A lock file and a target folder that further build directories start from.
    seed: OnceLock<[PathBuf; 2]>,
    _kept: Option<Kept>,
}

impl BuildRoot {
    pub fn open(workspace: &Arc<Workspace>, toolchain: &str, context: &Context) -> Result<Self> {
        let mut snapshot = context.snapshot()?;
        if !workspace.root.starts_with(snapshot.root()) {
            // Outside git, a member's folder is all that is listed, but its dependants' tests run too.
            snapshot = context.snapshot_of(&workspace.root)?;
        }
        let work_dir = context.settings.disk.work_dir.as_deref();
        let kept = Kept::open(&workspace.root, "rust", &snapshot, work_dir);
        let build_dirs = 0..context.settings.testing.jobs.max(1);
        let kept = kept.filter(|it| it.has_room_for(build_dirs.len()));
        let scratch = context.scratch_beside(kept.as_ref())?;
        let build_root = Self {
            workspace: Arc::clone(workspace),
            has_runner: has_runner(&workspace.root, toolchain, context)?,
            wrapper: rustc_wrapper(&workspace.root, context),
            toolchain_override: directory_override(&workspace.root, context)?,
            home: kept.as_ref().map_or(scratch.path(), Kept::path).to_owned(),
            control_dirs: build_dirs.clone().map(|_| Mutex::default()).collect(),
            build_dirs: build_dirs.map(|_| Mutex::default()).collect(),
            seed: OnceLock::new(),
            scratch,
            snapshot,
            _kept: kept,
        };
        build_root.build_tools(toolchain, context)?;
        Ok(build_root)
    }

    pub fn tools(&self) -> PathBuf {
        self.home.join("tools")
    }

    /// The shared memory of processes that were given none.
    pub fn default_memory(&self) -> PathBuf {
        self.home.join("default-memory")
    }

    /// All build directories are open to it, since a compiler cache's server that one starts serves them all.
    pub fn confinement(&self, home: &PrivateHome, context: &Context) -> Confinement {
        let cargo_home = cargo_home().and_then(|it| it.canonicalize().ok());
        let state = cargo_home
            .iter()
            .flat_map(|home| CARGO_STATE.iter().map(|it| home.join(it)));
        let own = [self.home.clone(), self.scratch.path().to_owned()];
        Confinement::new(
            &context.writes,
            own.into_iter().chain(state).collect(),
            home.folder(),
        )
    }

    /// What a build needs of the files around the project.
    fn neighbours(&self) -> Vec<PathBuf> {
        let members = (0..self.workspace.members.len()).collect();
        let names = ["rust-toolchain", "rust-toolchain.toml"];
        let above = self.workspace.root.ancestors();
        let pins = above.flat_map(|it| names.map(|name| it.join(name)));
        let pins = pins.filter(|it| it.exists());
        pins.chain(inputs_of(&self.workspace, &members)).collect()
    }

    /// What the build directories for real edits have read.
    pub fn files_read(&self) -> Vec<PathBuf> {
        let read = |slot: &Mutex<Option<BuildDir>>| {
            let slot = slot.lock();
            slot.as_ref()
                .map(|build_dir| build_dir.files_read(&self.workspace))
        };
        self.build_dirs.iter().filter_map(read).flatten().collect()
    }

    pub fn new_build_dir(&self, name: &str, worker: usize, context: &Context) -> Result<BuildDir> {
        let blueprint = Blueprint {
            workspace: &self.workspace,
            snapshot: &self.snapshot,
            shim: self.tools().join("shim"),
            has_runner: self.has_runner,
            wrapper: self.wrapper.as_deref(),
            toolchain: self.toolchain_override.as_deref(),
            neighbours: &|| self.neighbours(),
            confine: &|home| self.confinement(home, context),
        };
        let build_dir = BuildDir::open(&blueprint, &self.home.join(name), worker, context)?;
        for (from, to) in self
            .seed
            .get()
            .into_iter()
            .flatten()
            .zip(build_dir.products())
        {
            seed::fill(from, &to).or_cannot("copy a build to", &to)?;
        }
        Ok(build_dir)
    }

    /// Runs `work` in the build directory in which `worker` makes real edits.
    pub fn in_build_dir<T>(
        &self,
        worker: usize,
        context: &Context,
        work: impl FnOnce(&mut BuildDir) -> Result<T>,
    ) -> Result<T> {
        self.in_dir(&self.build_dirs[worker], "edits", worker, context, work)
    }

    /// Runs `work` in a build directory of `worker` that never has an edit.
    pub fn in_control_dir<T>(
        &self,
        worker: usize,
        context: &Context,
        work: impl FnOnce(&mut BuildDir) -> Result<T>,
    ) -> Result<T> {
        self.in_dir(
            &self.control_dirs[worker],
            "controls",
            worker,
            context,
            work,
        )
    }

    fn in_dir<T>(
        &self,
        slot: &Mutex<Option<BuildDir>>,
        name: &str,
        worker: usize,
        context: &Context,
        work: impl FnOnce(&mut BuildDir) -> Result<T>,
    ) -> Result<T> {
        let mut slot = slot.lock();
        let build_dir = match &mut *slot {
            Some(build_dir) => build_dir,
            None => {
                slot.insert(self.new_build_dir(&format!("{name}-{worker}"), worker, context)?)
            }
        };
        work(build_dir)
    }

    /// Lets build directories that are opened from now on reuse the dependencies that `build_dir` has built.
    pub fn seed_from(&self, build_dir: &BuildDir) {
        self.seed.get_or_init(|| build_dir.products());
    }

    /// Opens the directories of so many workers, while the one that they start from is at rest.
    pub fn open_build_dirs(&self, workers: usize, context: &Context) -> Result<()> {
        (0..workers).try_for_each(|worker| {
            self.in_build_dir(worker, context, |_| Ok(()))?;
            self.in_control_dir(worker, context, |_| Ok(()))
        })
    }

    fn build_tools(&self, toolchain: &str, context: &Context) -> Result<()> {
        let tools = self.tools();
        let stamp = tools.join("stamp");
        let inputs = format!("{toolchain}{:?}{:?}", runtime::SOURCES, self.home);
        let version = blake3::hash(inputs.as_bytes()).to_hex();
        if fs::read_to_string(&stamp).is_ok_and(|found| found == version.as_str()) {
            return Ok(());
        }
        fs::create_dir_all(&tools).or_cannot("create", &tools)?;
        for (name, text) in runtime::SOURCES.iter().chain(&[("stamp", "")]) {
            fs::write(tools.join(name), text).or_cannot("write to", &tools)?;
        }
        let compile = |root: &str| {
            let launch = rustc().args(["--edition=2021", "--cap-lints=allow", "--out-dir"]);
            launch
                .arg(&tools)
                .arg(tools.join(root))
                .cwd(&self.workspace.root)
        };
        let library = compile(&format!("{}.rs", runtime::CRATE))
            .args(["--crate-type=rlib", "-O"])
            .env("FANG_DEFAULT_MEMORY", self.default_memory());
        // Together these take a third off the time to compile it.
        let shim = compile("shim.rs").args([
            "-Cstrip=debuginfo",
            "-Cpanic=abort",
            "-Cdebug-assertions=off",
        ]);
        let (library, shim) = std::thread::scope(|scope| {
            let library = scope.spawn(|| build_tool(&library, context));
            let shim = build_tool(&shim, context);
            (library.join(), shim)
        });
        library
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            .and(shim)?;
        fs::write(&stamp, version.as_str()).or_cannot("write", &stamp)
    }
}

fn build_tool(launch: &Launch, context: &Context) -> Result<()> {
    let finished = run_tool(launch, context)?;
    if finished.succeeded() {
        return Ok(());
    }
    Err(Error::new(
        "the project's Rust toolchain cannot build fang's helpers",
        "Use Rust 1.82 or later with a working linker; RUSTUP_TOOLCHAIN=stable overrides a pin.",
    )
    .with_output(finished.output()))
}
