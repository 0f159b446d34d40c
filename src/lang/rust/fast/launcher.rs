//! Starts test programs for the workers, who all share one build and one copy.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError, RwLock};
use std::time::Duration;

use super::programs::{Kind, Program};
use super::shared_memory::{Reading, RunConfig, SharedMemory, Size};
use crate::lang::Context;
use crate::lang::rust::build::{BuildDir, BuildRoot, LastChange};
use crate::lang::rust::output;
use crate::lang::rust::runtime::layout::SHARED_MEMORY_VARIABLE;
use crate::model::{IoContext, Result};
use crate::sandbox::{Confinement, Exit, Finished, PrivateHome, Running};

pub struct TestLauncher {
    pub programs: Vec<Program>,
    workers: Vec<Worker>,
    /// Held while a test of that group runs.
    groups: HashMap<OsString, Mutex<()>>,
    copy: RwLock<SharedCopy>,
}

struct Worker {
    shared_memory: SharedMemory,
    home: PrivateHome,
    confinement: Confinement,
}

struct SharedCopy {
    build_dir: BuildDir,
    /// As of when it was last clean.
    last_change: LastChange,
    /// How often tests were found to have changed it.
    disturbances: u64,
}

/// One start of a test program.
#[derive(Clone, Copy)]
pub struct Start<'a> {
    pub program: usize,
    /// Empty for all of its tests.
    pub tests: &'a [&'a str],
    /// Tests that may fail.
    pub excused: &'a BTreeSet<String>,
    pub config: RunConfig<'a>,
    pub limit: Option<Duration>,
    /// Whether to run in a clean copy with no other test running.
    pub alone: bool,
    pub running: Running,
}

pub struct Run {
    pub finished: Finished,
    pub reading: Reading,
    pub passed: bool,
}

impl Run {
    pub fn stdout(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.finished.stdout)
    }
}

impl TestLauncher {
    pub fn new(
        build_dir: BuildDir,
        programs: Vec<Program>,
        size: Size,
        build_root: &BuildRoot,
        context: &Context,
    ) -> Result<Self> {
        let folder = build_root.scratch.empty_folder("shared-memory")?;
        let workers = 0..context.settings.testing.jobs.max(1);
        let worker = |number: usize| {
            let home =
                PrivateHome::new(build_root.scratch.empty_folder(&format!("home-{number}"))?);
            Ok(Worker {
                shared_memory: SharedMemory::create(folder.join(number.to_string()), size)?,
                confinement: build_root.confinement(&home, context),
                home,
            })
        };
        let groups = programs.iter().filter_map(|it| it.group.clone());
        Ok(Self {
            groups: groups.map(|group| (group, Mutex::default())).collect(),
            programs,
            workers: workers.map(worker).collect::<Result<_>>()?,
            copy: RwLock::new(SharedCopy {
                last_change: build_dir.last_change(),
                disturbances: 0,
                build_dir,
            }),
        })
    }

    pub fn has_process_per_test(&self) -> bool {
        self.programs.iter().any(|it| it.kind == Kind::OneTest)
    }

    pub fn workers(&self) -> usize {
        self.workers.len()
    }

    pub fn confinement(&self, worker: usize) -> &Confinement {
        &self.workers[worker].confinement
    }

    /// What the build and the tests have read.
    pub fn files_read(&self, build_root: &BuildRoot) -> Vec<PathBuf> {
        let copy = self.copy.read().unwrap_or_else(PoisonError::into_inner);
        let of_tests = |it: &Worker| it.confinement.files_read();
        let of_build = copy.build_dir.files_read(&build_root.workspace);
        self.workers
            .iter()
            .flat_map(of_tests)
            .chain(of_build)
            .collect()
    }

    /// Also says whether any test, of any worker, changed the copy meanwhile. It is then cleaned.
    pub fn watching_the_copy<T>(
        &self,
        build_root: &BuildRoot,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<(T, bool)> {
        let copy = || self.copy.read().unwrap_or_else(PoisonError::into_inner);
        let before = copy().disturbances;
        let result = work()?;
        if copy().is_changed() {
            build_root.constraints.run(true, |_| self.clean())?;
        }
        Ok((result, copy().disturbances != before))
    }

    fn clean(&self) -> Result<()> {
        let mut copy = self.copy.write().unwrap_or_else(PoisonError::into_inner);
        copy.disturbances += u64::from(copy.is_changed());
        copy.build_dir.clean()?;
        copy.last_change = copy.build_dir.last_change();
        Ok(())
    }

    pub fn run(
        &self,
        worker: usize,
        start: Start,
        build_root: &BuildRoot,
        context: &Context,
    ) -> Result<Run> {
        let program = &self.programs[start.program];
        let Worker {
            shared_memory,
            home,
            confinement,
        } = &self.workers[worker];
        let _trust = confinement.trust(start.running);
        shared_memory.set(start.config)?;
        home.reset().or_cannot("create", home.folder())?;
        let temp = build_root.scratch.empty_folder(&format!("tmp-{worker}"))?;
        let mut launch = home
            .enter(program.launch.clone())
            .confined(confinement)
            .env(
                SHARED_MEMORY_VARIABLE.trim_end_matches('\0'),
                shared_memory.path(),
            )
            .env("TMPDIR", temp)
            .env("FANG_WORKER", worker.to_string())
            .envs(context.settings.services.variables(worker))
            .memory_cap(context.settings.testing.max_memory);
        if program.kind == Kind::OneTest {
            launch = launch.env("NEXTEST_TEST_GLOBAL_SLOT", worker.to_string());
        }
        if start.tests.is_empty() {
            launch = launch.args(&program.args);
        } else {
            let ignored = program
                .args
                .iter()
                .filter(|it| *it == "--ignored" || *it == "--include-ignored");
            launch = launch
                .args(ignored)
                .args(["--test-threads=1", "--exact"])
                .args(start.tests);
        }
        let finished = build_root.constraints.run(start.alone, |is_alone| {
            if is_alone {
                self.clean()?;
            }
            let _turn = program.group.as_ref().map(|it| self.groups[it].lock());
            launch.run(start.limit, &context.stop)
        })?;
        if start.running != Running::Mutants {
            home.keep_additions();
        }
        let reading = shared_memory.read(start.config)?;
        let has_ended = finished.exit != Exit::TimedOut && !reading.ran_away;
        let is_green = match program.kind {
            Kind::Doctest { should_panic } => finished.succeeded() != should_panic,
            Kind::OneTest => finished.succeeded(),
            Kind::Target | Kind::MergedDoctests => output::is_green(&finished, start.excused),
        };
        Ok(Run {
            passed: has_ended && is_green,
            finished,
            reading,
        })
    }
}

impl SharedCopy {
    fn is_changed(&self) -> bool {
        self.build_dir.last_change() != self.last_change
    }
}
