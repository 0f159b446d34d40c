//! Runs the suite without a mutant: is it green, and which test reaches which site?

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::Duration;

use parking_lot::Mutex;

use super::instrument::InstrumentedFile;
use super::launcher::{ProgramRun, TestLauncher, TestStart};
use super::narrowing::is_in_part;
use super::programs::Kind;
use super::shared_memory::RunConfig;
use super::{IfFit, own_builds};
use crate::lang::rust::build::BuildRoot;
use crate::lang::rust::output;
use crate::lang::rust::plain::unmutated_bytes;
use crate::model::{Result, SkippedTest};
use crate::runner::baseline::{self, BaselineRun, RedRun, SourceText, Timing, WorkerSlot};
use crate::runner::workers::share_out;
use crate::runner::{Context, RunConstraints, SlowRoute, TestId};
use crate::sandbox::{Exit, Running};

pub struct SiteCoverage {
    /// First each program as a whole, in their order; then the tests that can run by themselves.
    pub tests: Vec<Test>,
    /// For each site, the tests that execute it.
    pub by_site: Vec<Vec<usize>>,
    /// How often a whole program executes a site, where its tests one by one do so just as often.
    pub usual_hits: HashMap<(usize, usize), u64>,
    pub has_tests: bool,
    /// By program.
    pub ignored: Vec<Vec<SkippedTest>>,
    /// About what starting a test program takes.
    pub start_up: Duration,
    pub constraints: RunConstraints,
    /// Why the tests take turns, if that leaves workers idle.
    pub turns: Option<SlowRoute>,
}

pub struct Test {
    /// Its index in `SiteCoverage::tests`.
    pub number: usize,
    pub program: usize,
    pub id: TestId,
    /// Whether it is all of its program.
    pub is_whole: bool,
    pub wall: Duration,
    pub ticks: u64,
}

struct Recorder<'a> {
    launcher: &'a TestLauncher,
    files: &'a [InstrumentedFile],
    build_root: &'a BuildRoot,
    context: &'a Context<'a>,
    suspects: Mutex<Suspects>,
}

/// The names of the tests, or of their programs, that notices blame.
#[derive(Default)]
struct Suspects {
    /// The last that failed with the switches in the code.
    red: Option<String>,
    /// The first program, and the first single test, after which the copy had changed.
    writing_program: Option<String>,
    writing_test: Option<String>,
    /// One that passes alone, and fails beside others.
    crowded: Option<String>,
}

impl Suspects {
    fn why_red(&self) -> SlowRoute {
        let test = self.red.as_deref().unwrap_or("a test");
        own_builds(
            format!("{test} fails with fang's switches in the code"),
            "If it depends on the text, size or speed of the code, leave it out with --skip-test.",
        )
    }

    fn why_turns(&self) -> Option<SlowRoute> {
        let writer = self.writing_test.as_ref().or(self.writing_program.as_ref());
        let (cause, next_step) = match (&self.crowded, writer) {
            (Some(test), _) => (
                format!("{test} fails while other tests run"),
                "Give it a port or file of its own by FANG_WORKER",
            ),
            (None, writer) => (
                format!(
                    "{} writes into the project's folder or CARGO_TARGET_TMPDIR",
                    writer?
                ),
                "Have it write below `std::env::temp_dir()`",
            ),
        };
        Some(SlowRoute {
            cost: "a turn of its own",
            cause,
            next_step: format!("{next_step}; until then fang uses one worker."),
        })
    }
}

/// Alone, a test gets this long, and 10 times what its whole program took.
const TIME_FOR_ONE_TEST: Duration = Duration::from_secs(4);

/// A program, and one of its tests or else all of them.
type Task = (usize, Option<TestId>);

impl SiteCoverage {
    pub fn record(
        launcher: &TestLauncher,
        files: &[InstrumentedFile],
        sites: usize,
        build_root: &BuildRoot,
        context: &Context,
    ) -> IfFit<Self> {
        let recorder = Recorder {
            launcher,
            files,
            build_root,
            context,
            suspects: Mutex::default(),
        };
        let Some((wholes, mut constraints)) = recorder.wholes()? else {
            return Ok(Err(recorder.suspects.lock().why_red()));
        };
        baseline::fits_own_timeout(context, wholes.iter().map(|run| run.finished.wall).sum())?;
        for (program, run) in wholes.iter().enumerate() {
            launcher.allow_forks(program, run.reading.can_serve);
        }
        let mut singles = recorder.singles(&wholes, &mut constraints)?;
        constraints.workers = recorder.workers();

        let is_flaky =
            |(_, id): &Task| id.as_ref().is_some_and(|it| constraints.flaky.contains(it));
        let failed = singles.extract_if(.., |(task, run)| !run.passed && !is_flaky(task));
        let needs_others: HashSet<_> = failed.map(|((program, _), _)| program).collect();
        // Being a fork may be what a test fails for.
        for &program in &needs_others {
            launcher.allow_forks(program, false);
        }
        let mut covered = HashMap::<_, u64>::new();
        for ((program, _), run) in &singles {
            for (&site, hits) in &run.reading.hits {
                *covered.entry((*program, site)).or_default() += hits;
            }
        }
        let passes_nothing = |run: &ProgramRun| output::passed_count(&run.stdout()) == Some(0);
        let runs = wholes.iter().chain(singles.iter().map(|(_, run)| run));
        let mut reach = Self {
            tests: Vec::new(),
            by_site: vec![Vec::new(); sites],
            usual_hits: HashMap::new(),
            has_tests: context.part.is_some() || !wholes.iter().all(passes_nothing),
            ignored: (wholes.iter())
                .map(|it| output::ignored_tests(&it.stdout()).collect())
                .collect(),
            start_up: runs.map(|run| run.finished.wall).min().unwrap_or_default(),
            constraints,
            turns: recorder
                .suspects
                .lock()
                .why_turns()
                .filter(|_| launcher.workers() > 1),
        };
        // The whole program stands in for a test that fails by itself, and for unexplained reach.
        for (program, run) in wholes.iter().enumerate() {
            let hits = run.reading.hits.iter();
            let hits = hits.map(|(&site, &hits)| ((program, site), hits));
            reach
                .usual_hits
                .extend(hits.filter(|(key, hits)| covered.get(key) == Some(hits)));
            reach.add((program, None), launcher, run, |site| {
                needs_others.contains(&program) || !covered.contains_key(&(program, site))
            });
        }
        for (task, run) in singles {
            reach.add(task, launcher, &run, |_| true);
        }
        Ok(Ok(reach))
    }

    fn add(
        &mut self,
        (program, id): Task,
        launcher: &TestLauncher,
        run: &ProgramRun,
        counts: impl Fn(usize) -> bool,
    ) {
        for &site in run.reading.hits.keys().filter(|&&site| counts(site)) {
            self.by_site[site].push(self.tests.len());
        }
        self.tests.push(Test {
            number: self.tests.len(),
            program,
            is_whole: id.is_none(),
            id: id.unwrap_or_else(|| launcher.programs[program].id()),
            wall: run.finished.wall,
            ticks: run.reading.ticks,
        });
    }
}

impl Recorder<'_> {
    /// A run of each program, green but for the tests that are left out. Every worker runs them all.
    fn wholes(&self) -> Result<Option<(Vec<ProgramRun>, RunConstraints)>> {
        // Nextest's tests are known to run side by side, so the workers share one run of them.
        let is_shared = self.launcher.has_process_per_test;
        let workers = if is_shared {
            1
        } else {
            self.launcher.workers()
        };
        let run_on = |slot: WorkerSlot| {
            let left_out = slot.constraints.left_out();
            let run = self.with_text(slot.text, || match is_shared {
                true => self.share_suite(&left_out),
                false => self.run_suite(slot.worker, &left_out),
            })?;
            if let (BaselineRun::Red(red), SourceText::Instrumented) = (&run, slot.text) {
                self.suspects.lock().red = red.test.as_ref().map(|it| it.name.clone());
            }
            Ok(run)
        };
        let run = || baseline::run(workers, Timing::BeforeTrials, self.context, run_on);
        let (green, is_changed) = self.launcher.watching_the_copy(run)?;
        let Some((mut wholes, constraints)) = green else {
            return Ok(None);
        };
        if constraints.workers < workers || is_changed {
            self.launcher.take_turns();
        }
        Ok(Some((wholes.swap_remove(0), constraints)))
    }

    /// A check of the source's form reads it from disk, so it needs no other build.
    fn with_text<T>(&self, text: SourceText, run: impl FnOnce() -> Result<T>) -> Result<T> {
        if text == SourceText::Instrumented {
            return run();
        }
        let write = |bytes: &dyn Fn(&InstrumentedFile) -> Vec<u8>| {
            let files = self
                .files
                .iter()
                .map(|it| (it.source.path.as_str(), bytes(it)));
            self.launcher.write_sources(&Vec::from_iter(files))
        };
        write(&|file| unmutated_bytes(&file.source, text))?;
        let result = run()?;
        write(&InstrumentedFile::bytes).map(|()| result)
    }

    fn share_suite(&self, left_out: &BTreeSet<TestId>) -> Result<BaselineRun<Vec<ProgramRun>>> {
        let programs = &self.launcher.programs;
        let tasks = Vec::from_iter((0..programs.len()).map(|program| (program, None)));
        let runs = self.run_all(&tasks, left_out, &[])?;
        let Some((failed, run)) = programs.iter().zip(&runs).find(|(_, run)| !run.passed) else {
            return Ok(BaselineRun::Green(runs));
        };
        if run.finished.exit == Exit::TimedOut {
            return Err(baseline::too_slow(&failed.name));
        }
        let passed = programs.iter().zip(&runs).filter(|(_, run)| run.passed);
        Ok(BaselineRun::Red(RedRun {
            test: Some(failed.id()),
            passed: passed.map(|(program, _)| program.id()).collect(),
        }))
    }

    fn run_suite(
        &self,
        worker: usize,
        left_out: &BTreeSet<TestId>,
    ) -> Result<BaselineRun<Vec<ProgramRun>>> {
        let (mut runs, mut passed) = (Vec::new(), BTreeSet::new());
        for (index, program) in self.launcher.programs.iter().enumerate() {
            let run = self.run(worker, &(index, None), left_out, &[], false)?;
            let (stdout, group) = (run.stdout(), program.group_of_tests());
            passed.extend(output::passed_tests(&stdout, &group));
            if !run.passed {
                let is_one_test = program.kind != Kind::MergedDoctests
                    && (program.kind != Kind::Target || !output::is_standard_harness(&stdout));
                let test = match run.finished.exit {
                    Exit::TimedOut => return Err(baseline::too_slow(&program.name)),
                    _ if is_one_test => Some(program.id()),
                    _ => output::failed_tests(&run.finished, &group, left_out)
                        .into_iter()
                        .next(),
                };
                return Ok(BaselineRun::Red(RedRun { test, passed }));
            }
            passed.insert(program.id());
            runs.push(run);
        }
        Ok(BaselineRun::Green(runs))
    }

    /// Each test in a process of its own. Adds those that prove flaky to the constraints.
    fn singles(
        &self,
        wholes: &[ProgramRun],
        constraints: &mut RunConstraints,
    ) -> Result<Vec<(Task, ProgramRun)>> {
        let (mut tasks, nobody) = (Vec::new(), BTreeSet::new());
        for (program, whole) in wholes.iter().enumerate() {
            let tests = self.tests_worth_splitting(program, whole)?.into_iter();
            let tests = tests.filter(|it| !constraints.form_checks.contains(it));
            tasks.extend(tests.map(|it| (program, Some(it))));
        }
        let mut runs = self.run_all(&tasks, &nobody, wholes)?;
        let mut flaky = BTreeSet::new();
        for (task, run) in tasks.iter().zip(&mut runs).filter(|(_, run)| !run.passed) {
            *run = self.run(0, task, &nobody, wholes, true)?;
            flaky.extend(
                task.1
                    .clone()
                    .filter(|it| run.passed && !constraints.flaky.contains(it)),
            );
        }
        // Tests that get in each other's way do so again, and a flake seldom does.
        if !flaky.is_empty() && self.launcher.workers() > 1 && !self.launcher.is_taking_turns() {
            let again = self.run_all(&tasks, &nobody, wholes)?;
            let differs =
                |(alone, crowded): (&ProgramRun, &ProgramRun)| alone.passed && !crowded.passed;
            if let Some(at) = runs.iter().zip(&again).position(differs) {
                self.suspects.lock().crowded = Some(self.name(&tasks[at]));
                self.launcher.take_turns();
                flaky.clear();
            }
        }
        constraints.flaky.extend(flaky);
        Ok(tasks.into_iter().zip(runs).collect())
    }

    /// A program's tests, if it has the standard harness and reaches any site.
    fn tests_worth_splitting(&self, program: usize, whole: &ProgramRun) -> Result<Vec<TestId>> {
        let program = &self.launcher.programs[program];
        let is_standard = output::is_standard_harness(&whole.stdout());
        let part = self.context.part.filter(|_| !program.filters.is_empty());
        // A filtered run does not show what a sample of the other tests reaches.
        let may_reach =
            !whole.reading.hits.is_empty() || part.is_some_and(|it| it.one_in.is_some());
        if program.kind != Kind::Target || !is_standard || !may_reach {
            return Ok(Vec::new());
        }
        let list = (program.launch.clone().args(&program.args))
            .args(["--list", "--format=terse"])
            .keep_all_stdout();
        let limit = self.context.settings.testing.baseline_timeout;
        let listed = list.run(limit, &self.context.stop)?.stdout;
        let listed = String::from_utf8_lossy(&listed);
        let names = listed
            .lines()
            .filter_map(|line| line.strip_suffix(": test"));
        let is_wanted =
            |&(at, name): &(usize, &str)| part.is_none_or(|it| is_in_part(at, name, it));
        Ok((names.enumerate().filter(is_wanted))
            .map(|(_, name)| output::test_id(&program.group_of_tests(), name))
            .collect())
    }

    fn run_all(
        &self,
        tasks: &[Task],
        excused: &BTreeSet<TestId>,
        wholes: &[ProgramRun],
    ) -> Result<Vec<ProgramRun>> {
        let run = |worker, task: &Task| self.run(worker, task, excused, wholes, false);
        share_out(tasks, self.workers(), run)
    }

    fn workers(&self) -> usize {
        match self.launcher.is_taking_turns() {
            true => 1,
            false => self.launcher.workers(),
        }
    }

    fn name(&self, (program, test): &Task) -> String {
        let program = &self.launcher.programs[*program];
        match (test, program.kind) {
            (Some(test), _) => test.name.clone(),
            (None, Kind::Target) => format!("the test program {}", program.name),
            (None, _) => program.name.clone(),
        }
    }

    fn run(
        &self,
        worker: usize,
        task @ (program, test): &Task,
        excused: &BTreeSet<TestId>,
        wholes: &[ProgramRun],
        is_alone: bool,
    ) -> Result<ProgramRun> {
        // A test that waits for another one would otherwise block for ever.
        let limit = wholes
            .get(*program)
            .map(|it| TIME_FOR_ONE_TEST + 10 * it.finished.wall);
        let name = test.as_ref().map(|it| it.name.as_str());
        let start = TestStart {
            program: *program,
            tests: Vec::from_iter(name),
            excused,
            config: RunConfig::to_watch_all(),
            deadline: limit
                .or(self.context.settings.testing.baseline_timeout)
                .into(),
            is_alone,
            is_fresh: false,
            // The first worker runs every whole program, unless the workers share them out.
            running: match name.is_none() && (worker == 0 || self.launcher.has_process_per_test) {
                true => Running::Baseline,
                false => Running::BaselineAgain,
            },
        };
        let run = || {
            self.launcher
                .run(worker, start, self.build_root, self.context)
        };
        if test.is_some() && !self.launcher.is_taking_turns() {
            return run();
        }
        // Cleaning the copy after each program shows up one that needs another's files.
        let (run, is_changed) = self.launcher.watching_the_copy(run)?;
        if is_changed {
            let suspects = &mut *self.suspects.lock();
            let writer = match test {
                Some(_) => &mut suspects.writing_test,
                None => &mut suspects.writing_program,
            };
            writer.get_or_insert_with(|| self.name(task));
        }
        Ok(run)
    }
}
