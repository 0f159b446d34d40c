//! Runs the suite without a mutant: is it green, and which test reaches which site?

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::Duration;

use super::launcher::{Run, Start, TestLauncher};
use super::programs::Kind;
use super::schemata::IfFit;
use super::shared_memory::RunConfig;
use crate::lang::Context;
use crate::lang::rust::build::BuildRoot;
use crate::lang::rust::output;
use crate::lang::steady::{self, Attempt, Conditions, Failure, Seat};
use crate::lang::workers::share_out;
use crate::model::{Error, Result};
use crate::sandbox::{Exit, Running};

pub struct Reach {
    /// First each program as a whole, in their order; then the tests that pass by themselves.
    pub tests: Vec<Test>,
    /// For each site, the tests that execute it.
    pub by_site: Vec<Vec<usize>>,
    /// How often a whole program executes a site, where its tests one by one do so just as often.
    pub usual_hits: HashMap<(usize, usize), u64>,
    pub has_tests: bool,
}

pub struct Test {
    /// Its index in `Reach::tests`.
    pub number: usize,
    pub program: usize,
    /// `None` for the whole program.
    pub name: Option<String>,
    pub wall: Duration,
    pub ticks: u64,
}

struct Recorder<'a> {
    launcher: &'a TestLauncher,
    build_root: &'a BuildRoot,
    context: &'a Context<'a>,
}

type Task = (usize, Option<String>);

impl Reach {
    pub fn record(
        launcher: &TestLauncher,
        sites: usize,
        build_root: &BuildRoot,
        context: &Context,
    ) -> IfFit<Self> {
        let recorder = Recorder {
            launcher,
            build_root,
            context,
        };
        let Some(wholes) = recorder.wholes()? else {
            return Ok(Err("its tests fail with fang's switches in it".to_owned()));
        };
        let wall = wholes.iter().map(|(_, run)| run.finished.wall).sum();
        steady::fits_own_timeout(context, wall)?;
        let singles = recorder.singles(&wholes)?;

        let passes_nothing = |run: &Run| output::passed_count(&run.stdout()) == Some(0);
        let mut reach = Self {
            tests: Vec::new(),
            by_site: vec![Vec::new(); sites],
            usual_hits: HashMap::new(),
            has_tests: !wholes.iter().all(|(_, run)| passes_nothing(run)),
        };
        let (mut covered, mut needs_others) = (HashMap::<_, u64>::new(), HashSet::new());
        for ((program, _), run) in &singles {
            if !run.passed {
                needs_others.insert(*program);
                continue;
            }
            for (&site, hits) in &run.reading.hits {
                *covered.entry((*program, site)).or_default() += hits;
            }
        }
        // The whole program stands in for a test that fails by itself, and for unexplained reach.
        for (program, run) in wholes {
            let hits = run.reading.hits.iter();
            let hits = hits.map(|(&site, &hits)| ((program, site), hits));
            let steady = hits.filter(|(key, hits)| covered.get(key) == Some(hits));
            reach.usual_hits.extend(steady);
            reach.add((program, None), &run, |site| {
                needs_others.contains(&program) || !covered.contains_key(&(program, site))
            });
        }
        for (task, run) in singles.into_iter().filter(|(_, run)| run.passed) {
            reach.add(task, &run, |_| true);
        }
        Ok(Ok(reach))
    }

    fn add(&mut self, (program, name): Task, run: &Run, counts: impl Fn(usize) -> bool) {
        for &site in run.reading.hits.keys().filter(|&&site| counts(site)) {
            self.by_site[site].push(self.tests.len());
        }
        self.tests.push(Test {
            number: self.tests.len(),
            program,
            name,
            wall: run.finished.wall,
            ticks: run.reading.ticks,
        });
    }
}

impl Recorder<'_> {
    /// A green run of each program that is not left out. Every worker runs them all, at once.
    fn wholes(&self) -> Result<Option<Vec<(usize, Run)>>> {
        // Nextest's tests are known to run side by side, so the workers share one run of them.
        let is_shared = self.launcher.has_process_per_test();
        let workers = if is_shared {
            1
        } else {
            self.launcher.workers()
        };
        let attempt = |seat: Seat| match is_shared {
            true => self.share_suite(&seat.conditions.flaky),
            false => self.run_suite(seat.worker, &seat.conditions.flaky),
        };
        let settle = || steady::baseline(workers, self.context, attempt);
        let (settled, is_changed) = self.launcher.watching_the_copy(self.build_root, settle)?;
        let Some((mut wholes, conditions)) = settled else {
            return Ok(None);
        };
        self.build_root.constraints.adopt(conditions, workers);
        if is_changed {
            self.build_root.constraints.take_turns(self.context);
        }
        Ok(Some(wholes.swap_remove(0)))
    }

    fn share_suite(&self, flaky: &BTreeSet<String>) -> Result<Attempt<Vec<(usize, Run)>>> {
        let name = |program: usize| &self.launcher.programs[program].name;
        let programs = (0..self.launcher.programs.len()).filter(|&it| !flaky.contains(name(it)));
        let tasks = Vec::from_iter(programs.map(|program| (program, None)));
        let runs = Vec::from_iter(tasks.iter().map(|task| task.0).zip(self.run_all(&tasks)?));
        let Some((failed, run)) = runs.iter().find(|(_, run)| !run.passed) else {
            return Ok(Attempt::Green(runs));
        };
        if run.finished.exit == Exit::TimedOut {
            return Err(too_slow(name(*failed)));
        }
        let passed = runs.iter().filter(|(_, run)| run.passed);
        Ok(Attempt::Red(Failure {
            test: Some(name(*failed).clone()),
            passed_before: passed.map(|(program, _)| name(*program).clone()).collect(),
        }))
    }

    fn run_suite(
        &self,
        worker: usize,
        flaky: &BTreeSet<String>,
    ) -> Result<Attempt<Vec<(usize, Run)>>> {
        let (mut runs, mut passed_before) = (Vec::new(), BTreeSet::new());
        let programs = self.launcher.programs.iter().enumerate();
        for (index, program) in programs.filter(|(_, it)| !flaky.contains(&it.name)) {
            // Cleaning the copy after each program shows up one that needs another's files.
            let run = || self.run(worker, &(index, None), flaky, false);
            let (run, _) = self.launcher.watching_the_copy(self.build_root, run)?;
            let stdout = run.stdout();
            passed_before.extend(output::passed_tests(&stdout));
            if !run.passed {
                let is_one_test = program.kind != Kind::MergedDoctests
                    && (program.kind != Kind::Target || !output::is_standard_harness(&stdout));
                let test = match run.finished.exit {
                    Exit::TimedOut => return Err(too_slow(&program.name)),
                    _ if is_one_test => Some(program.name.clone()),
                    _ => output::failed_test(&stdout, flaky),
                };
                return Ok(Attempt::Red(Failure {
                    test,
                    passed_before,
                }));
            }
            passed_before.insert(program.name.clone());
            runs.push((index, run));
        }
        Ok(Attempt::Green(runs))
    }

    /// Each test in a process of its own, but for those that prove flaky.
    fn singles(&self, wholes: &[(usize, Run)]) -> Result<Vec<(Task, Run)>> {
        let constraints = &self.build_root.constraints;
        let (mut tasks, excused) = (Vec::new(), constraints.flaky());
        for (program, whole) in wholes {
            let names = self.tests_worth_splitting(*program, whole)?.into_iter();
            let steady = names.filter(|name| !excused.contains(name));
            tasks.extend(steady.map(|name| (*program, Some(name))));
        }
        let mut runs = self.run_all(&tasks)?;
        let mut flaky = BTreeSet::new();
        for (task, run) in tasks.iter().zip(&mut runs).filter(|(_, run)| !run.passed) {
            *run = self.run(0, task, &excused, true)?;
            flaky.extend(task.1.clone().filter(|_| run.passed));
        }
        // Tests that get in each other's way do so again, and a flake seldom does.
        if !flaky.is_empty() && self.launcher.workers() > 1 && !constraints.is_taking_turns() {
            let again = self.run_all(&tasks)?;
            if (runs.iter().zip(again)).any(|(alone, crowded)| alone.passed && !crowded.passed) {
                constraints.take_turns(self.context);
                flaky.clear();
            }
        }
        let mut singles: Vec<_> = tasks.into_iter().zip(runs).collect();
        singles.retain(|((_, name), _)| name.as_ref().is_none_or(|it| !flaky.contains(it)));
        for test in &flaky {
            steady::name_as_flaky(test, self.context);
        }
        constraints.adopt(Conditions { workers: 1, flaky }, 1);
        Ok(singles)
    }

    /// The names of a program's tests, if it has the standard harness and reaches any site.
    fn tests_worth_splitting(&self, program: usize, whole: &Run) -> Result<Vec<String>> {
        let program = &self.launcher.programs[program];
        let is_standard = output::is_standard_harness(&whole.stdout());
        if program.kind != Kind::Target || !is_standard || whole.reading.hits.is_empty() {
            return Ok(Vec::new());
        }
        let list = program
            .launch
            .clone()
            .args(program.args.iter())
            .args(["--list", "--format=terse"])
            .keep_all_stdout();
        let limit = self.context.settings.testing.baseline_timeout;
        let listed = list.run(limit, &self.context.stop)?.stdout;
        let listed = String::from_utf8_lossy(&listed);
        let names = listed
            .lines()
            .filter_map(|line| line.strip_suffix(": test"));
        Ok(names.map(str::to_owned).collect())
    }

    fn run_all(&self, tasks: &[Task]) -> Result<Vec<Run>> {
        let run = |worker, task: &Task| self.run(worker, task, &BTreeSet::new(), false);
        share_out(tasks, self.launcher.workers(), run)
    }

    fn run(
        &self,
        worker: usize,
        (program, name): &Task,
        excused: &BTreeSet<String>,
        alone: bool,
    ) -> Result<Run> {
        let name = name.as_deref();
        let start = Start {
            program: *program,
            tests: name.as_slice(),
            excused,
            config: RunConfig::to_watch_all(),
            limit: self.context.settings.testing.baseline_timeout,
            alone,
            // The first worker runs every whole program, unless the workers share them out.
            running: match name.is_none() && (worker == 0 || self.launcher.has_process_per_test()) {
                true => Running::Baseline,
                false => Running::BaselineAgain,
            },
        };
        self.launcher
            .run(worker, start, self.build_root, self.context)
    }
}

fn too_slow(program: &str) -> Error {
    Error::new(
        format!("`{program}` ran out of time before any mutant"),
        "Raise --baseline-timeout, or mend the test that hangs.",
    )
}
