//! Starts test programs for the workers, who all share one build and one copy.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::{Mutex, RwLock};

use super::programs::{Kind, Program};
use super::servers::Servers;
use super::shared_memory::{Reading, RunConfig, SharedMemory, Size};
use crate::lang::rust::build::{BuildDir, BuildRoot, LastChange};
use crate::lang::rust::output;
use crate::lang::rust::runtime::layout::SHARED_MEMORY_VARIABLE;
use crate::model::{Error, IoContext, Result};
use crate::runner::{Context, TestId};
use crate::sandbox::{Confinement, Deadline, Exit, Finished, PrivateHome, Running};

pub struct TestLauncher {
    pub programs: Vec<Program>,
    pub has_process_per_test: bool,
    workers: Vec<Worker>,
    /// For each program, whether its runs may be forks of a server.
    may_fork: Vec<AtomicBool>,
    /// Held while a test of that group runs.
    groups: HashMap<OsString, Mutex<()>>,
    copy: RwLock<SharedCopy>,
    /// Held for writing while the copy is cleaned, and by a test that must have it to itself.
    in_use: RwLock<()>,
    /// Set once the unmutated tests have been seen to disturb each other or the copy.
    takes_turns: AtomicBool,
}

struct Worker {
    shared_memory: SharedMemory,
    home: PrivateHome,
    confinement: Confinement,
    servers: Mutex<Servers>,
}

struct SharedCopy {
    build_dir: BuildDir,
    /// As of when it was last clean.
    last_change: LastChange,
    /// How often tests were found to have changed it.
    disturbances: u64,
}

/// One start of a test program.
pub struct TestStart<'a> {
    pub program: usize,
    /// Empty for all of its tests.
    pub tests: Vec<&'a str>,
    /// Tests that may fail.
    pub excused: &'a BTreeSet<TestId>,
    pub config: RunConfig<'a>,
    pub deadline: Deadline,
    /// Whether to run in a clean copy with no other test running.
    pub is_alone: bool,
    pub running: Running,
    /// Whether the program has to be loaded anew, and not forked.
    pub is_fresh: bool,
}

pub struct ProgramRun {
    pub finished: Finished,
    pub reading: Reading,
    pub passed: bool,
}

impl ProgramRun {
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
        let folder = build_dir.scratch_folder("shared-memory", &build_root.scratch)?;
        let workers = context.settings.testing.jobs.max(1);
        let worker = |number: usize| {
            let home = PrivateHome::new(
                build_dir.scratch_folder(&format!("home-{number}"), &build_root.scratch)?,
            );
            let confinement = build_root.confinement(&home, context);
            Ok(Worker {
                shared_memory: SharedMemory::create(folder.join(number.to_string()), size)?,
                servers: Mutex::new(Servers::new(workers, confinement.limits())),
                confinement,
                home,
            })
        };
        let groups = programs.iter().filter_map(|it| it.group.clone());
        Ok(Self {
            groups: groups.map(|group| (group, Mutex::default())).collect(),
            has_process_per_test: programs.iter().any(|it| it.kind == Kind::OneTest),
            may_fork: programs.iter().map(|_| AtomicBool::new(false)).collect(),
            programs,
            workers: (0..workers).map(worker).collect::<Result<_>>()?,
            in_use: RwLock::default(),
            takes_turns: AtomicBool::new(false),
            copy: RwLock::new(SharedCopy {
                last_change: build_dir.last_change(),
                disturbances: 0,
                build_dir,
            }),
        })
    }

    pub fn is_taking_turns(&self) -> bool {
        self.takes_turns.load(Relaxed)
    }

    /// From now on, every test runs alone and in a clean copy.
    pub fn take_turns(&self) {
        self.takes_turns.store(true, Relaxed);
    }

    /// Until this allows it, each run of the program loads it anew.
    pub fn allow_forks(&self, program: usize, is_allowed: bool) {
        self.may_fork[program].store(is_allowed, Relaxed);
    }

    /// Changes the text that tests find on disk, and not what was compiled.
    pub fn write_sources(&self, files: &[(&str, Vec<u8>)]) -> Result<()> {
        let mut copy = self.copy.write();
        for (path, bytes) in files {
            copy.build_dir.copy.write(path, bytes)?;
        }
        copy.last_change = copy.build_dir.last_change();
        Ok(())
    }

    pub fn workers(&self) -> usize {
        self.workers.len()
    }

    pub fn confinement(&self, worker: usize) -> &Confinement {
        &self.workers[worker].confinement
    }

    /// What the build and the tests have read.
    pub fn files_read(&self, build_root: &BuildRoot) -> Vec<PathBuf> {
        let copy = self.copy.read();
        let of_tests = |it: &Worker| it.confinement.files_read();
        let of_build = copy.build_dir.files_read(&build_root.workspace);
        self.workers
            .iter()
            .flat_map(of_tests)
            .chain(of_build)
            .collect()
    }

    /// Also says whether any test, of any worker, changed the copy meanwhile. It is then cleaned.
    pub fn watching_the_copy<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<(T, bool)> {
        let copy = || self.copy.read();
        let before = copy().disturbances;
        let result = work()?;
        if copy().is_changed() {
            let _alone = self.in_use.write();
            self.clean()?;
        }
        Ok((result, copy().disturbances != before))
    }

    fn clean(&self) -> Result<()> {
        let mut copy = self.copy.write();
        copy.disturbances += u64::from(copy.is_changed());
        copy.build_dir.clean()?;
        copy.last_change = copy.build_dir.last_change();
        Ok(())
    }

    pub fn run(
        &self,
        worker: usize,
        start: TestStart,
        build_root: &BuildRoot,
        context: &Context,
    ) -> Result<ProgramRun> {
        let program = &self.programs[start.program];
        let Worker {
            shared_memory,
            home,
            confinement,
            servers,
        } = &self.workers[worker];
        let _trust = confinement.trust(start.running);
        shared_memory.set(start.config)?;
        home.reset().or_cannot("create", home.folder())?;
        let temp = build_root.scratch.empty_folder(&format!("tmp-{worker}"))?;
        let launch = || {
            let number = worker.to_string();
            let slot =
                (program.kind == Kind::OneTest).then_some(("NEXTEST_TEST_GLOBAL_SLOT", &number));
            home.enter(program.launch.clone())
                .confined(confinement)
                .env(
                    SHARED_MEMORY_VARIABLE.trim_end_matches('\0'),
                    shared_memory.path(),
                )
                .env("TMPDIR", &temp)
                .env("FANG_WORKER", &number)
                .envs(context.settings.services.variables(worker))
                .envs(Vec::from_iter(slot))
                .memory_cap(context.settings.testing.max_memory)
        };
        let (args, key) = (
            program.args_for(&start.tests),
            (start.program, start.tests.is_empty()),
        );
        let may_fork = !start.is_fresh && self.may_fork[start.program].load(Relaxed);
        let mut servers = servers.lock();
        let finished = {
            let is_alone = start.is_alone || self.is_taking_turns();
            let _alone = is_alone.then(|| self.in_use.write());
            let _shared = (!is_alone).then(|| self.in_use.read());
            if is_alone {
                self.clean()?;
            }
            let _turn = program.group.as_ref().map(|it| self.groups[it].lock());
            let server = may_fork.then(|| servers.get(key, &args, confinement.limits(), launch));
            match server.flatten() {
                Some(server) => match server.run(&args, start.deadline, &context.stop) {
                    Err(Error::Problem(_)) => None,
                    finished => Some(finished?),
                },
                None => Some(launch().args(&args).run(start.deadline, &context.stop)?),
            }
        };
        let Some(finished) = finished else {
            // The server has ended, and what its fork did shows nothing.
            servers.give_up(key);
            drop(servers);
            let start = TestStart {
                is_fresh: true,
                ..start
            };
            return self.run(worker, start, build_root, context);
        };
        if start.running != Running::Mutants {
            home.keep_additions();
        }
        let reading = shared_memory.read(start.config)?;
        let has_ended = finished.exit != Exit::TimedOut && !reading.ran_away;
        let is_green = match program.kind {
            Kind::Doctest { should_panic } => finished.succeeded() != should_panic,
            Kind::OneTest => finished.succeeded(),
            Kind::Target | Kind::MergedDoctests => {
                output::is_green(&finished, &program.group_of_tests(), start.excused)
            }
        };
        Ok(ProgramRun {
            passed: has_ended && (is_green || start.excused.contains(&program.id())),
            finished,
            reading,
        })
    }
}

impl Program {
    /// The arguments that run these tests, or all if there are none.
    fn args_for(&self, tests: &[&str]) -> Vec<OsString> {
        if tests.is_empty() {
            let filters = self.filters.iter().map(OsString::from);
            return self.args.iter().cloned().chain(filters).collect();
        }
        let own = self.args.iter().cloned();
        let ignored = own.filter(|it| it == "--ignored" || it == "--include-ignored");
        let selection = ["--test-threads=1", "--exact"].iter().chain(tests);
        ignored.chain(selection.map(OsString::from)).collect()
    }

    /// As one test.
    pub fn id(&self) -> TestId {
        match self.kind {
            Kind::Doctest { .. } => TestId::named(&self.name),
            Kind::Target | Kind::MergedDoctests | Kind::OneTest => TestId {
                name: self.name.clone(),
                group: self.package.clone(),
            },
        }
    }

    pub fn group_of_tests(&self) -> String {
        output::group_of(&self.package, &self.name)
    }
}

impl SharedCopy {
    fn is_changed(&self) -> bool {
        self.build_dir.last_change() != self.last_change
    }
}
