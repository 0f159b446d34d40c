//! What all workers of one package share: the scratch folder, the runtime in it, and the command.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::databases::Databases;
use super::protocol::{Preload, Setup};
use super::worker::Worker;
use crate::lang::python::project::{Environment, TestCommand, may_run_in_parallel};
use crate::model::{IoContext, Mutant, MutantId, Result, Source};
use crate::runner::{Context, RunConstraints, SlowRoute};
use crate::sandbox::{Confinement, Kept, Launch, ProjectCopy, Running, Scratch, Snapshot};

macro_rules! embed {
    ($($path:literal),* $(,)?) => { &[$(($path, include_str!(concat!("../runtime/", $path)))),*] };
}

const RUNTIME: &[(&str, &str)] = embed![
    "__main__.py",
    "_fang/__init__.py",
    "_fang/database_names.py",
    "_fang/database_state.py",
    "_fang/databases.py",
    "_fang/deadlock.py",
    "_fang/django_runner.py",
    "_fang/driver.py",
    "_fang/evaluation.py",
    "_fang/first_state.py",
    "_fang/forking.py",
    "_fang/importlib_bootstrap.py",
    "_fang/inert.py",
    "_fang/module_state.py",
    "_fang/observer.py",
    "_fang/probe.py",
    "_fang/pytest_direct.py",
    "_fang/pytest_runner.py",
    "_fang/pytest_savings.py",
    "_fang/recorder.py",
    "_fang/reuse.py",
    "_fang/selection.py",
    "_fang/swap.py",
    "_fang/unittest_runner.py",
    "_fang/wire.py",
];

pub struct WorkerPool<'a> {
    /// With the settings of this package.
    pub context: Context<'a>,
    pub environment: &'a Environment,
    pub command: &'a TestCommand,
    /// The files that have mutants.
    pub sources: BTreeMap<&'a str, &'a Source>,
    /// Whether the project may run its tests in parallel, so that workers share out the suite.
    may_split: bool,
    /// All workers and no flaky tests, until the baseline has shown otherwise.
    initial: RunConstraints,
    /// What the baseline has shown.
    measured: OnceLock<RunConstraints>,
    preload: Mutex<Arc<Preload>>,
    /// Besides what the present workers know of.
    files_read: Mutex<BTreeSet<PathBuf>>,
    /// The test that has last failed in a baseline.
    last_failure: Mutex<Option<String>>,
    pub slow_routes: Mutex<HashMap<MutantId, SlowRoute>>,
    snapshot: Arc<Snapshot>,
    workers: Vec<Mutex<Option<Worker>>>,
    pub databases: Databases,
    scratch: Scratch,
    /// Where the copies of a large project stay between runs.
    kept: Option<Kept>,
}

impl<'a> WorkerPool<'a> {
    pub fn new(
        environment: &'a Environment,
        command: &'a TestCommand,
        mutants: &[&'a Mutant],
        context: Context<'a>,
    ) -> Result<Self> {
        let is_parallel = |runner| may_run_in_parallel(&environment.folder, runner);
        let may_split = command.runner.as_ref().is_some_and(is_parallel);
        let workers = match may_split {
            true => context.settings.testing.jobs,
            false => context.settings.testing.jobs.min(mutants.len()).max(1),
        };
        let (snapshot, settings) = (context.snapshot()?, context.settings);
        let work_dir = settings.disk.work_dir.as_deref();
        let keep = || Kept::open(&settings.project, "python", &snapshot, work_dir);
        let kept = snapshot.is_large().then(keep).flatten();
        let kept = kept.filter(|it| it.has_room_for(workers));
        let scratch = context.scratch_beside(kept.as_ref())?;
        let pool = Self {
            initial: RunConstraints::on(workers),
            measured: OnceLock::new(),
            preload: Mutex::default(),
            files_read: Mutex::default(),
            last_failure: Mutex::default(),
            slow_routes: Mutex::default(),
            may_split,
            environment,
            command,
            sources: mutants.iter().map(|it| (it.path(), &*it.source)).collect(),
            snapshot,
            workers: (0..workers).map(|_| Mutex::default()).collect(),
            databases: Databases::new(&scratch)?,
            scratch,
            kept,
            context,
        };
        let runtime = pool.runtime();
        for (path, text) in RUNTIME {
            let file = runtime.join(path);
            fs::create_dir_all(file.parent().unwrap_or(&runtime)).or_cannot("create", &runtime)?;
            fs::write(&file, text).or_cannot("write", &file)?;
        }
        Ok(pool)
    }

    /// Takes on the constraints under which the baseline is green.
    pub fn adopt(&self, constraints: RunConstraints) {
        self.measured.get_or_init(|| constraints);
    }

    pub fn set_preload(&self, preload: Preload) {
        *self.preload.lock() = Arc::new(preload);
    }

    pub fn constraints(&self) -> &RunConstraints {
        self.measured.get().unwrap_or(&self.initial)
    }

    pub fn note_failure(&self, test: &str) {
        *self.last_failure.lock() = Some(test.to_owned());
    }

    pub fn last_failure(&self) -> Option<String> {
        self.last_failure.lock().clone()
    }

    /// Where each worker runs the whole suite, the first one's reads stand for all.
    pub fn baseline_on(&self, worker: usize) -> Running {
        match worker == 0 || self.may_split {
            true => Running::Baseline,
            false => Running::BaselineAgain,
        }
    }

    /// Lends a worker whose copy is clean. One that fails is replaced by a new one.
    pub fn with_worker<T>(
        &self,
        index: usize,
        work: impl FnOnce(&mut Worker) -> Result<T>,
    ) -> Result<T> {
        self.with_used_worker(index, |worker| {
            worker.clean()?;
            let result = work(worker)?;
            worker.reset().map(|()| result)
        })
    }

    /// The same, but the files that its reused process has written stay in place.
    pub fn with_used_worker<T>(
        &self,
        index: usize,
        work: impl FnOnce(&mut Worker) -> Result<T>,
    ) -> Result<T> {
        let mut slot = self.workers[index].lock();
        let mut worker = match slot.take() {
            Some(worker) => worker,
            None => self.new_worker(index)?,
        };
        worker.preload = Arc::clone(&self.preload.lock());
        worker.confinement.take_refusal();
        let result = work(&mut worker);
        match result {
            Ok(_) => *slot = Some(worker),
            Err(_) => self.files_read.lock().extend(worker.files_read()),
        }
        result
    }

    fn new_worker(&self, index: usize) -> Result<Worker> {
        let name = format!("w{index}");
        let home = self.scratch.empty_folder(&name)?;
        let shelf = self.kept.as_ref().map_or(self.scratch.path(), Kept::path);
        let shelf = shelf.join(name);
        let copy = ProjectCopy::new(Arc::clone(&self.snapshot), &shelf, &home, index);
        let own = vec![
            shelf,
            home.clone(),
            self.runtime(),
            self.scratch.path().join("databases"),
        ];
        let confinement = Confinement::new(&self.context.writes, own, copy.home().folder());
        let redirection = self.environment.redirect(&copy, &home.join("python"))?;
        let mut worker = Worker::new(
            confinement,
            copy,
            redirection,
            home.join("hits"),
            self.context.stop.clone(),
        );
        worker.clean()?;
        // The environment names folders of the copy, which exist only now.
        worker.runtime = self.runtime_of(&worker);
        Ok(worker)
    }

    /// Only the supervisor sees files being opened, but every baseline tells what it imported.
    pub fn note_modules(&self, worker: &Worker, modules: &[PathBuf]) {
        let is_fangs = |it: &&PathBuf| {
            it.starts_with(self.scratch.path()) || it.starts_with(worker.copy.root())
        };
        let others = modules
            .iter()
            .filter(|it| it.is_absolute() && !is_fangs(it));
        self.files_read.lock().extend(others.cloned());
    }

    pub fn files_read(&self) -> Vec<PathBuf> {
        for slot in &self.workers {
            let slot = slot.lock();
            self.files_read
                .lock()
                .extend(slot.iter().flat_map(Worker::files_read));
        }
        self.files_read.lock().iter().cloned().collect()
    }

    /// The test command as the user would run it, without fang's runner.
    pub fn bare_command(&self, worker: &Worker) -> Launch {
        let python = Launch::new(&self.environment.interpreter.executable);
        let launch = match &self.command.runner {
            Some(runner) => python.args(runner.words()),
            None => Launch::shell(&self.command.line),
        };
        self.confine(worker, launch)
    }

    /// The bare command, whose Python processes append the files that they load to `log`.
    pub fn logged_command(&self, worker: &Worker, log: &Path) -> Launch {
        self.bare_command(worker).env("FANG_MODULES", log)
    }

    fn runtime_of(&self, worker: &Worker) -> Option<(Launch, serde_json::Value)> {
        let runner = self.command.runner.as_ref()?;
        let python = Launch::new(&self.environment.interpreter.executable);
        let launch = self.confine(worker, python.args(&runner.python_args).arg(self.runtime()));
        let setup = Setup {
            runner: runner.kind,
            script: runner.script.as_deref(),
            args: &runner.args,
            skip: &self.context.settings.testing.skip,
            only_files: (self.context.part.iter().flat_map(|it| &it.files))
                .map(|it| worker.copy.root().join(it))
                .collect(),
            only_names: self.context.part.map_or(&[], |it| &it.names),
            one_in: self.context.part.and_then(|it| it.one_in),
            cwd_on_path: runner.cwd_on_path,
            root: worker.copy.root(),
            executable: worker.redirection.overlay.as_deref(),
            databases: self.databases.of_worker(worker.copy.worker()),
            original_root: self.snapshot.root(),
        };
        Some((launch, serde_json::to_value(setup).ok()?))
    }

    pub fn original_root(&self) -> &Path {
        self.snapshot.root()
    }

    fn confine(&self, worker: &Worker, launch: Launch) -> Launch {
        let databases = (
            self.runtime(),
            self.databases.of_worker(worker.copy.worker()),
        );
        let databases = serde_json::to_string(&databases).unwrap_or_default();
        self.environment
            .enter(
                &worker.copy,
                &worker.redirection,
                &self.context.settings.services,
                launch,
            )
            .env("FANG_DATABASES", databases)
            .memory_cap(self.context.settings.testing.max_memory)
            .confined(&worker.confinement)
    }

    pub fn runtime(&self) -> PathBuf {
        self.scratch.path().join("runtime")
    }
}

impl Drop for WorkerPool<'_> {
    fn drop(&mut self) {
        // Processes end before their databases and files go.
        self.workers.clear();
        let python = &self.environment.interpreter.executable;
        self.databases.drop_all(python, &self.context);
    }
}
