//! The workers of one suite: each with a copy of the project, and on the fast engine a host in that.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;

use super::host::Host;
use super::protocol::{FileResult, Request, Response, Reuse, Run, Setup, Status, TestFile};
use super::switches::{Switches, shebang};
use crate::lang::typescript::project::TestSuite;
use crate::model::{Edit, Error, IoContext, Mutant, Result, Source, Span};
use crate::runner::Context;
use crate::runner::baseline::SourceText;
use crate::sandbox::{
    Confinement, FsChanges, Kept, Launch, ProjectCopy, Received, Scratch, Snapshot,
};

macro_rules! embed {
    ($($path:literal),* $(,)?) => { &[$(($path, include_str!(concat!("../runtime/", $path)))),*] };
}

const RUNTIME: &[(&str, &str)] = embed![
    "dependencies.cjs",
    "global_state.cjs",
    "host.cjs",
    "jest_adapter.cjs",
    "jest_environment.cjs",
    "jest_host.cjs",
    "jest_reporter.cjs",
    "link.cjs",
    "observer.cjs",
    "probe.cjs",
    "renewal.cjs",
    "trial.cjs",
    "type_checker.cjs",
    "vitest_host.cjs",
    "vitest_runner.mjs",
];
/// Runners load what lies in such a folder as it is.
const RUNTIME_FOLDER: &str = "node_modules/fang";
/// Formatters and linters object to this, and it runs no code.
const REFORMATTING: &str = "\n\n\n\n   ;  ;  //";
const TOO_LONG_A_LINE: usize = 250;
/// For a host that has started before, on top of the baseline's own limit.
const TIME_TO_START: Duration = Duration::from_secs(300);

pub struct WorkerPool<'a> {
    /// With the settings of the suite's package.
    pub context: Context<'a>,
    pub suite: &'a TestSuite,
    /// Of the mutated package.
    pub home: &'a str,
    /// The files that have mutants.
    pub sources: BTreeMap<&'a str, &'a Source>,
    pub runner_package: Option<PathBuf>,
    mutants: Vec<&'a Mutant>,
    switches: OnceLock<Switches<'a>>,
    snapshot: Arc<Snapshot>,
    workers: Vec<Mutex<Option<Worker>>>,
    /// Of workers that have been replaced.
    files_read: Mutex<BTreeSet<PathBuf>>,
    /// The test files that have passed in a new process, and not cleanly in one that was as new.
    need_new_process: Mutex<BTreeSet<TestFile>>,
    scratch: Scratch,
    /// Where the copies of a large project stay between runs.
    kept: Option<Kept>,
}

pub struct Worker {
    /// With the files that it wrote while it started.
    host: Option<(Host, FsChanges)>,
    /// `None` for the edits of mutants.
    text: Option<SourceText>,
    pub copy: ProjectCopy,
    pub confinement: Confinement,
    /// Holds the runtime and the caches.
    folder: PathBuf,
}

impl<'a> WorkerPool<'a> {
    pub fn new(
        suite: &'a TestSuite,
        home: &'a str,
        mutants: &[&'a Mutant],
        runner_package: Option<PathBuf>,
        context: Context<'a>,
    ) -> Result<Self> {
        let (original, settings) = (context.snapshot()?, context.settings);
        let snapshot = Arc::new(original.with_own_node_modules());
        let keep = || {
            Kept::open(
                &settings.project,
                "typescript",
                &snapshot,
                settings.disk.work_dir.as_deref(),
            )
        };
        let kept = original.is_large().then(keep).flatten();
        let kept = kept.filter(|it| it.has_room_for(settings.testing.jobs));
        Ok(Self {
            suite,
            home,
            sources: mutants.iter().map(|it| (it.path(), &*it.source)).collect(),
            runner_package,
            mutants: mutants.to_vec(),
            switches: OnceLock::new(),
            snapshot,
            workers: (0..settings.testing.jobs)
                .map(|_| Mutex::default())
                .collect(),
            files_read: Mutex::default(),
            need_new_process: Mutex::default(),
            scratch: context.scratch_beside(kept.as_ref())?,
            kept,
            context,
        })
    }

    pub fn workers(&self) -> usize {
        self.workers.len()
    }

    pub fn switches(&self) -> &Switches<'a> {
        self.switches.get_or_init(|| Switches::of(&self.mutants))
    }

    /// Lends a worker. One that fails is replaced by a new one.
    pub fn with_worker<T>(
        &self,
        index: usize,
        work: impl FnOnce(&mut Worker) -> Result<T>,
    ) -> Result<T> {
        let mut slot = self.workers[index].lock();
        let mut worker = slot.take().map_or_else(|| self.new_worker(index), Ok)?;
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
        let folder = self.scratch.empty_folder(&name)?;
        let shelf = self
            .kept
            .as_ref()
            .map_or(self.scratch.path(), Kept::path)
            .join(name);
        let mut copy = ProjectCopy::new(Arc::clone(&self.snapshot), &shelf, &folder, index);
        copy.clean()?;
        let runtime = folder.join(RUNTIME_FOLDER);
        for made in [&runtime, &folder.join("cache")] {
            fs::create_dir_all(made).or_cannot("create", made)?;
        }
        for (name, text) in RUNTIME {
            fs::write(runtime.join(name), text).or_cannot("write to", &runtime)?;
        }
        Ok(Worker {
            host: None,
            text: Some(SourceText::Original),
            confinement: Confinement::new(
                &self.context.writes,
                vec![shelf, folder.clone()],
                copy.home().folder(),
            ),
            copy,
            folder,
        })
    }

    pub fn files_read(&self) -> Vec<PathBuf> {
        let mut files = self.files_read.lock().clone();
        for slot in &self.workers {
            files.extend(slot.lock().iter().flat_map(Worker::files_read));
        }
        files.into_iter().collect()
    }

    pub fn original_root(&self) -> &Path {
        self.snapshot.root()
    }

    /// Puts a command into the worker's copy, under its limits.
    pub fn confine(&self, worker: &Worker, launch: Launch) -> Launch {
        let (copy, settings) = (&worker.copy, self.context.settings);
        let folder = copy.counterpart(&self.suite.working_dir);
        let above = folder
            .ancestors()
            .take_while(|it| it.starts_with(copy.root()));
        (copy.isolate(launch).cwd(&folder))
            .envs(settings.services.variables(copy.worker()))
            .search_first("PATH", above.map(|it| it.join("node_modules/.bin")))
            // pnpm would take the copy for out of date, and install through its links.
            .env("pnpm_config_verify_deps_before_run", "false")
            .env("npm_config_verify_deps_before_run", "false")
            .env("NODE_COMPILE_CACHE", worker.cache())
            .memory_cap(settings.testing.max_memory)
            .confined(&worker.confinement)
    }

    /// Makes the copy hold this text, and nothing that tests have left.
    pub fn hold(&self, worker: &mut Worker, text: SourceText) -> Result<()> {
        if worker.text == Some(text) {
            return worker.clean();
        }
        worker.text = None;
        worker.copy.repair()?;
        match text {
            SourceText::Original => {}
            SourceText::Instrumented => {
                let probe = worker.folder.join(RUNTIME_FOLDER).join("probe.cjs");
                for (path, bytes) in self.switches().texts(&probe.to_string_lossy()) {
                    worker.copy.write(path, &bytes)?;
                }
            }
            SourceText::Reformatted => {
                for source in self.sources.values() {
                    let span = Span::new(source.text.len(), source.text.len());
                    let text = format!("{REFORMATTING}{} \n", "x ".repeat(TOO_LONG_A_LINE / 2));
                    worker.copy.write(
                        &source.path,
                        &source.edited_bytes(vec![Edit { span, text }]),
                    )?;
                }
            }
        }
        worker.text = Some(text);
        worker.put_back()
    }

    /// Starts a host on what the copy holds. The inner error says why the runner cannot be hosted.
    pub fn start_host<'w>(
        &self,
        worker: &'w mut Worker,
    ) -> Result<std::result::Result<&'w Host, String>> {
        let (Some(call), Some(package)) = (&self.suite.command.runner, &self.runner_package) else {
            return Ok(Err("the command is neither Vitest nor Jest".to_owned()));
        };
        let (cache, temp) = (worker.cache(), worker.copy.temp().to_owned());
        let setup = Setup {
            runner: call.kind,
            package,
            args: &call.args,
            cache: &cache,
            temp: &temp,
        };
        let launch = Host::launcher().arg("node").args(&call.node_args);
        let launch = launch.arg(worker.folder.join(RUNTIME_FOLDER).join("host.cjs"));
        let launch = launch.arg(serde_json::to_string(&setup).unwrap_or_default());
        // What the runner keeps in its temp folder must outlive the cleaning between runs.
        let launch = self
            .confine(worker, launch)
            .envs(call.env.clone())
            .env("TMPDIR", &cache);
        let limit = self
            .context
            .settings
            .testing
            .baseline_timeout
            .unwrap_or_default()
            + TIME_TO_START;
        let started = Host::start(&launch, Some(limit), &self.context.stop)?;
        Ok(match (started, worker.copy.fs_changes()) {
            (Ok(host), Some(changes)) => Ok(&worker.host.insert((host, changes)).0),
            (Ok(_), None) => Err("the global set-up writes a large or special file".to_owned()),
            (Err(reason), _) => Err(reason),
        })
    }

    /// Asks the worker's host, or a new one on the switches if it has none. `Status` says why there is no answer.
    pub fn ask(
        &self,
        worker: &mut Worker,
        request: &Request,
        limit: Option<Duration>,
    ) -> Result<std::result::Result<Response, Status>> {
        if worker.host.is_none() {
            self.hold(worker, SourceText::Instrumented)?;
            let lost = |it| {
                Error::new(
                    format!("the test runner did not start again: {it}"),
                    "Use --engine plain.",
                )
            };
            self.start_host(worker)?.map_err(lost)?;
        }
        let Some((host, _)) = &mut worker.host else {
            return Ok(Err(Status::Crashed));
        };
        let status = match host.ask(request, limit, &self.context.stop)? {
            Received::Message(Response::Broken(_)) | Received::Closed => Status::Crashed,
            Received::Message(response) => return Ok(Ok(response)),
            Received::TimedOut => Status::TimedOut,
        };
        worker.end_host();
        Ok(Err(status))
    }

    /// Runs one test file, and undoes what it did to the copy.
    pub fn run_file(
        &self,
        worker: &mut Worker,
        run: &Run,
        limit: Option<Duration>,
    ) -> Result<FileResult> {
        if run.reuse != Reuse::AsNew {
            return self.try_file(worker, run, limit);
        }
        if !self.need_new_process.lock().contains(run.file) {
            let result = self.try_file(worker, run, limit)?;
            if result.status != Status::Unsure {
                return Ok(result);
            }
        }
        let run = Run {
            reuse: Reuse::Never,
            ..run.clone()
        };
        let result = self.try_file(worker, &run, limit)?;
        if result.status == Status::Passed {
            self.need_new_process.lock().insert(run.file.clone());
        }
        Ok(result)
    }

    fn try_file(
        &self,
        worker: &mut Worker,
        run: &Run,
        limit: Option<Duration>,
    ) -> Result<FileResult> {
        let result = match self.ask(worker, &Request::Run(run), limit)? {
            Ok(Response::Result(result)) => *result,
            Ok(_) => FileResult::default(),
            Err(status) => FileResult {
                status,
                ..FileResult::default()
            },
        };
        if !matches!(result.status, Status::Passed | Status::Unsure) {
            worker.confinement.note_failure(|| result.error.clone());
        }
        worker.clean()?;
        Ok(result)
    }
}

impl Worker {
    pub fn cache(&self) -> PathBuf {
        self.folder.join("cache")
    }

    pub fn end_host(&mut self) {
        self.host = None;
    }

    /// Makes the copy hold real edits. A host stays, but may run no test until the copy has its switches again.
    pub fn apply(&mut self, mutants: &[&Mutant]) -> Result<()> {
        self.apply_under("", mutants)
    }

    /// The same, and each edited file starts with `heading`.
    pub fn apply_under(&mut self, heading: &str, mutants: &[&Mutant]) -> Result<()> {
        self.text = None;
        self.copy.repair()?;
        let mut mutants = mutants.to_vec();
        mutants.sort_by_key(|it| it.path());
        for of_file in mutants.chunk_by(|a, b| a.path() == b.path()) {
            let (source, edits) = (&of_file[0].source, of_file.iter().map(|it| it.edit()));
            let mut text = source.edited(edits.collect());
            text.insert_str(shebang(&text).len(), heading);
            let span = Span::new(0, source.text.len());
            self.copy.write(
                &source.path,
                &source.edited_bytes(vec![Edit { span, text }]),
            )?;
        }
        Ok(())
    }

    fn clean(&mut self) -> Result<()> {
        if self
            .host
            .as_ref()
            .is_some_and(|(_, changes)| self.copy.has_only(changes, |_| false))
        {
            return Ok(());
        }
        self.copy.clean()?;
        self.put_back()
    }

    fn put_back(&self) -> Result<()> {
        self.host
            .iter()
            .try_for_each(|(_, changes)| self.copy.put_back(changes))
    }

    /// The user's files that its processes have read.
    pub fn files_read(&self) -> impl Iterator<Item = PathBuf> {
        self.copy
            .files_read()
            .into_iter()
            .chain(self.confinement.files_read())
    }
}
