//! What all workers of one package share: the scratch folder, the runtime in it, and the command.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::protocol::{Job, Setup};
use super::session::Session;
use super::worker::Worker;
use crate::lang::Context;
use crate::lang::python::project::{Environment, TestCommand};
use crate::model::{Error, IoContext, Mutant, Result};
use crate::sandbox::{Launch, ProjectCopy, Scratch, Snapshot};

macro_rules! embed {
    ($($path:literal),* $(,)?) => { &[$(($path, include_str!(concat!("../runtime/", $path)))),*] };
}

const RUNTIME: &[(&str, &str)] = embed![
    "__main__.py",
    "_fang/__init__.py",
    "_fang/driver.py",
    "_fang/forking.py",
    "_fang/importlib_bootstrap.py",
    "_fang/probe.py",
    "_fang/pytest_runner.py",
    "_fang/recorder.py",
    "_fang/swap.py",
    "_fang/unittest_runner.py",
    "_fang/wire.py",
];

pub struct Bench<'a> {
    pub context: &'a Context<'a>,
    pub environment: &'a Environment,
    pub command: &'a TestCommand,
    /// The files that have mutants.
    pub mutated: BTreeSet<&'a str>,
    snapshot: Arc<Snapshot>,
    // Declared before the scratch folder, so that processes end before their files go.
    workers: Vec<Mutex<Option<Worker>>>,
    scratch: Scratch,
}

impl<'a> Bench<'a> {
    pub fn new(
        environment: &'a Environment,
        command: &'a TestCommand,
        mutants: &[&'a Mutant],
        context: &'a Context,
    ) -> Result<Self> {
        let bench = Self {
            context,
            environment,
            command,
            mutated: mutants.iter().map(|mutant| mutant.path()).collect(),
            snapshot: context.snapshot()?,
            workers: (0..context.settings.testing.jobs)
                .map(|_| Mutex::default())
                .collect(),
            scratch: context.scratch()?,
        };
        let runtime = bench.runtime();
        fs::create_dir_all(runtime.join("_fang")).or_cannot("create", &runtime)?;
        for (path, text) in RUNTIME {
            fs::write(runtime.join(path), text).or_cannot("write to", &runtime)?;
        }
        Ok(bench)
    }

    /// Lends a worker whose copy has no edits. One that fails is replaced by a new one.
    pub fn with_worker<T>(
        &self,
        index: usize,
        work: impl FnOnce(&mut Worker) -> Result<T>,
    ) -> Result<T> {
        let mut slot = self.workers[index]
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let mut worker = match slot.take() {
            Some(worker) => worker,
            None => {
                let home = self.scratch.path().join(format!("w{index}"));
                let copy = ProjectCopy::lay(Arc::clone(&self.snapshot), &home, index)?;
                Worker::new(copy, home.join("hits"), &self.mutated)
            }
        };
        let result = work(&mut worker)?;
        worker.reset()?;
        *slot = Some(worker);
        Ok(result)
    }

    /// The test command as the user would run it, with nothing of fang's inside.
    pub fn bare_command(&self, copy: &ProjectCopy) -> Launch {
        let python = Launch::new(&self.environment.interpreter.executable);
        let launch = match &self.command.runner {
            Some(runner) => python.args(runner.words()),
            None => Launch::shell(&self.command.line),
        };
        self.confine(copy, launch)
    }

    pub fn start(&self, copy: &ProjectCopy, job: &Job) -> Result<Session> {
        let runner = self.command.runner.as_ref().ok_or_else(|| {
            Error::new(
                "the test command cannot host fang's runner",
                "Use --engine plain.",
            )
        })?;
        let python = Launch::new(&self.environment.interpreter.executable);
        let launch = self.confine(copy, python.args(&runner.python_args).arg(self.runtime()));
        let setup = Setup {
            runner: runner.kind,
            args: &runner.args,
            cwd_on_path: runner.cwd_on_path,
            root: copy.root(),
            original_root: self.snapshot.root(),
        };
        Session::start(&launch, setup, job)
    }

    pub fn original_root(&self) -> &Path {
        self.snapshot.root()
    }

    fn confine(&self, copy: &ProjectCopy, launch: Launch) -> Launch {
        self.environment
            .enter(copy, launch)
            .memory_cap(self.context.settings.testing.max_memory)
    }

    fn runtime(&self) -> PathBuf {
        self.scratch.path().join("runtime")
    }
}
