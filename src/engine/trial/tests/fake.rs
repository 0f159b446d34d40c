//! A runner over a model of a suite. It starts no process, and its time is only a number.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use parking_lot::Mutex;

use crate::model::{Mutant, Result};
use crate::runner::{
    Activation, Attempt, Baseline, Capabilities, Cost, Coverage, EngineKind, Failure, FailureKind,
    GroupCoverage, GroupRun, Outcome, PartialSuite, RunConstraints, RunRequest, RunResult,
    SlowRoute, SuiteRequest, Test, TestId, TestRunner, Users, WholeSuite,
};

const TEST_TIME: Duration = Duration::from_millis(10);
const SLOW_TEST_TIME: Duration = Duration::from_secs(50);
const LONG_SLEEP: Duration = Duration::from_secs(12);

#[derive(Clone, Debug, Default)]
pub struct Model {
    /// A further test comes last. It runs no mutant's code, and fails on what others have left.
    pub tests: Vec<ModelTest>,
    /// One on each line of one file.
    pub mutants: Vec<ModelMutant>,
    pub engine: Engine,
    /// The runs, counted from 0, in which every test is slow.
    pub slow_spell: Range<usize>,
    /// A test that only checks the form of the source.
    pub form_check: Option<usize>,
    /// If not 0, so many of the first tests run before the whole suite.
    pub likely_tests: usize,
    /// Whether the baseline says that each test takes a second.
    pub has_slow_tests: bool,
    /// Whether the runner says that screening takes a quarter of the time.
    pub screens_quickly: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Engine {
    /// Has every activation, reuses a process, and rechecks.
    #[default]
    Forking,
    Switching,
    /// Names no test, and measures no coverage.
    Shell,
}

#[derive(Clone, Debug, Default)]
pub struct ModelTest {
    /// An earlier test without which it fails.
    pub needs: Option<usize>,
    pub flake: Flake,
    pub has_flaked_in_baseline: bool,
    /// Whether it fails when it runs a second time in one process.
    pub runs_only_once: bool,
    /// If not 0, it fails on every so many runs in one process.
    pub cycle: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Flake {
    #[default]
    Never,
    /// On the runs of it whose number leaves `phase` when divided by `period`.
    Periodic {
        period: u64,
        phase: u64,
    },
    Random {
        percent: u64,
        seed: u64,
    },
}

#[derive(Clone, Debug, Default)]
pub struct ModelMutant {
    pub covered_by: BTreeSet<usize>,
    /// What it does to a covering test.
    pub harm: HashMap<usize, Harm>,
    pub runs_at_import: bool,
    /// Whether the runner can then tell which tests use its code.
    pub has_known_users: bool,
    /// Whether it then knows of only the first.
    pub is_misreported: bool,
    /// Whether it leaves state in its process, unseen, under which later mutants fail their tests.
    pub spoils_process: bool,
    /// Whether the baseline shows only its first test to run it, and the others to come past.
    pub runs_once: bool,
    /// Whether a cache hides it from a test that has already run in the process.
    pub is_memoised: bool,
    /// Whether it leaves a change in the one shared state, and whether it undoes any such change.
    pub leaks: bool,
    pub undoes_leaks: bool,
    /// A mutant whose code does not run beside this one.
    pub hides: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Harm {
    Fails,
    Crashes,
    Loops,
    Blocks,
    /// And then passes.
    Sleeps,
}

impl Model {
    /// What a hand edit and the whole suite give, flakes and slow spells aside.
    pub fn is_detected(&self, mutant: usize) -> bool {
        let mutant = &self.mutants[mutant];
        let harms = |test| mutant.harm.get(test).is_some_and(|it| *it != Harm::Sleeps);
        let leaks = mutant.leaks && !mutant.undoes_leaks;
        mutant.covered_by.iter().any(|test| harms(test) || leaks)
    }
}

pub struct FakeRunner<'a> {
    model: &'a Model,
    baseline: Baseline,
    pub log: &'a Mutex<Log>,
}

#[derive(Default)]
pub struct Log {
    pub runs: usize,
    /// For each run of the whole suite, the mutants that were in effect.
    pub whole_runs: Vec<Vec<usize>>,
    pub flakes: usize,
    pub tests_run: usize,
    /// The runs that had a process of their own.
    pub processes: usize,
    runs_of_test: HashMap<usize, u64>,
    /// The tests that have run in the reused process, and whether a mutant has spoiled it.
    reused: (Vec<usize>, bool),
}

fn number(mutant: &Mutant) -> usize {
    *mutant.lines().start() as usize - 1
}

fn id(test: usize) -> TestId {
    TestId::named(format!("t{test}"))
}

impl<'a> FakeRunner<'a> {
    pub fn new(model: &'a Model, log: &'a Mutex<Log>) -> Self {
        let count = model.tests.len() + 1;
        let time = if model.has_slow_tests {
            100 * TEST_TIME
        } else {
            TEST_TIME
        };
        let test = |test| Test {
            id: id(test),
            cost: Cost::of_wall(time),
            is_of_dependant: false,
        };
        let is_named = model.engine != Engine::Shell;
        let flaky = (0..model.tests.len()).filter(|&it| model.tests[it].has_flaked_in_baseline);
        let baseline = Baseline {
            tests: (0..count).filter(|_| is_named).map(test).collect(),
            wall: time * count as u32,
            constraints: RunConstraints {
                flaky: flaky
                    .map(|it| if is_named { id(it) } else { TestId::default() })
                    .collect(),
                form_checks: model.form_check.into_iter().map(id).collect(),
                ..RunConstraints::on(1)
            },
            ..Baseline::default()
        };
        Self {
            model,
            baseline,
            log,
        }
    }

    fn flakes(&self, test: usize, log: &mut Log) -> bool {
        let count = log.runs_of_test.entry(test).or_default();
        *count += 1;
        let flakes = match self
            .model
            .tests
            .get(test)
            .map_or(Flake::Never, |it| it.flake)
        {
            Flake::Never => false,
            Flake::Periodic { period, phase } => *count % period == phase % period,
            Flake::Random { percent, seed } => {
                let hash = blake3::hash(&[seed.to_le_bytes(), count.to_le_bytes()].concat());
                u64::from(hash.as_bytes()[0]) * 100 < percent * 256
            }
        };
        log.flakes += usize::from(flakes);
        flakes
    }

    /// The time that the test takes, or how it fails. `before` have run in its process.
    fn run_test(
        &self,
        test: usize,
        before: &[usize],
        mutants: &[&ModelMutant],
        request: &RunRequest,
        log: &mut Log,
    ) -> std::result::Result<Duration, FailureKind> {
        log.tests_run += 1;
        let limit = (request.limit)(Cost::of_wall(TEST_TIME));
        let clock = limit.clock.unwrap();
        let is_slow = self.model.slow_spell.contains(&log.runs);
        let time = if is_slow { SLOW_TEST_TIME } else { TEST_TIME };
        if time > clock {
            return Err(FailureKind::Wait);
        }
        let is_cached = |it: &ModelMutant| it.is_memoised && before.contains(&test);
        let covering = mutants
            .iter()
            .filter(|it| it.covered_by.contains(&test) && !is_cached(it));
        for harm in covering.filter_map(|it| it.harm.get(&test)) {
            return Err(match harm {
                Harm::Fails => FailureKind::Test,
                Harm::Crashes => FailureKind::Crash("crashed".into()),
                Harm::Loops if limit.cpu.is_some() => FailureKind::Runaway,
                Harm::Sleeps if LONG_SLEEP < clock + limit.sleep => continue,
                Harm::Loops | Harm::Blocks | Harm::Sleeps => FailureKind::Wait,
            });
        }
        let mut have_run = mutants
            .iter()
            .filter(|it| before.iter().any(|test| it.covered_by.contains(test)));
        let fails = match self.model.tests.get(test) {
            Some(it) => {
                it.needs.is_some_and(|it| !before.contains(&it))
                    || (it.runs_only_once && before.contains(&test))
                    || (before.iter().filter(|it| **it == test).count() + 1).checked_rem(it.cycle)
                        == Some(0)
            }
            None => have_run.clone().any(|it| it.leaks) && !have_run.any(|it| it.undoes_leaks),
        };
        match self.flakes(test, log) || fails {
            true => Err(FailureKind::Test),
            false => Ok(time),
        }
    }
}

impl<'a> PartialSuite<'a> for FakeRunner<'a> {
    fn runner(&self) -> Box<dyn TestRunner + 'a> {
        let mut runner = Self::new(self.model, self.log);
        runner.baseline.tests.truncate(self.model.likely_tests);
        Box::new(runner)
    }

    fn failed_tests(&self) -> Vec<TestId> {
        Vec::new()
    }

    fn flaky_tests(&self) -> Vec<TestId> {
        Vec::new()
    }

    fn complete(&self, request: &SuiteRequest) -> Result<Option<WholeSuite<'a>>> {
        let runs = Vec::from_iter(request.groups.iter().map(|it| self.run_group(it, request)));
        let is_green = runs[0].is_some() || self.run_group(&[], request).is_some();
        let runs = is_green.then_some(runs);
        Ok(runs.map(|runs| WholeSuite {
            runner: Box::new(Self::new(self.model, self.log)),
            runs,
        }))
    }
}

impl FakeRunner<'_> {
    fn is_partial(&self) -> bool {
        self.model.engine != Engine::Shell && self.baseline.tests.len() <= self.model.tests.len()
    }

    /// `None` unless it is green.
    fn run_group(&self, group: &[&Mutant], of_suite: &SuiteRequest) -> Option<GroupRun> {
        let request = RunRequest {
            mutants: group,
            is_control: false,
            activation: Activation::Edit,
            tests: None,
            left_out: &BTreeSet::new(),
            limit: &|_| of_suite.limit_near_edits,
            attempt: Attempt::First,
            is_alone: false,
            rechecks: false,
            is_screening: false,
        };
        let result = self.run(0, &request).unwrap();
        let coverage = result
            .coverage
            .filter(|_| result.outcome == Outcome::Passed)?;
        let covering = |it: &Mutant| &self.model.mutants[number(it)].covered_by;
        let members = || {
            group
                .iter()
                .zip(&coverage.executed)
                .filter(|(_, has_run)| **has_run)
        };
        let passed_alone = |(member, &has_run): (&&Mutant, &bool)| {
            let is_alone = |test: &usize| {
                members()
                    .filter(|(it, _)| covering(it).contains(test))
                    .count()
                    == 1
            };
            let tests = covering(member).iter().copied();
            tests.filter(|it| has_run && is_alone(it)).collect()
        };
        Some(GroupRun {
            failed: Vec::new(),
            passed_alone: group
                .iter()
                .zip(&coverage.executed)
                .map(passed_alone)
                .collect(),
            coverage,
        })
    }

    fn run_reused(&self, request: &RunRequest, log: &mut Log) -> Outcome {
        let mutants = Vec::from_iter(
            request
                .edits()
                .iter()
                .map(|it| &self.model.mutants[number(it)]),
        );
        let (mut before, mut is_spoiled) = std::mem::take(&mut log.reused);
        let mut outcome = Outcome::Passed;
        for &test in request.tests.unwrap() {
            let result = self.run_test(test, &before, &mutants, request, log);
            before.push(test);
            let kind = match result {
                // The state leads the test through other code than in the baseline.
                _ if request.is_control && is_spoiled => return Outcome::Unusable,
                Ok(_) if is_spoiled => FailureKind::Test,
                Ok(_) => continue,
                Err(FailureKind::Test) if !request.is_control => FailureKind::Test,
                Err(_) => return Outcome::Unusable,
            };
            outcome = Outcome::Failed(Failure {
                tests: vec![id(test)],
                selection: Some(vec![test]),
                ..kind.into()
            });
            break;
        }
        is_spoiled |= mutants.iter().any(|it| it.spoils_process);
        log.reused = (before, is_spoiled);
        outcome
    }
}

impl TestRunner for FakeRunner<'_> {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            engine: if self.model.engine == Engine::Shell {
                EngineKind::Plain
            } else {
                EngineKind::Fast
            },
            workers: 1,
            rechecks: self.model.engine == Engine::Forking,
            ..Capabilities::default()
        }
    }

    fn baseline(&self) -> &Baseline {
        &self.baseline
    }

    fn coverage(&self, mutant: &Mutant) -> Coverage {
        let mutant = &self.model.mutants[number(mutant)];
        let known = self.baseline.tests.len();
        let tests = mutant.covered_by.range(..known).copied();
        match (self.model.engine, mutant.runs_at_import) {
            (Engine::Shell, _) | (Engine::Switching, true) => Coverage::Unknown,
            (Engine::Forking, true) => Coverage::AtImport(Users {
                tests: tests
                    .take(if mutant.is_misreported { 1 } else { usize::MAX })
                    .collect(),
                are_all_known: mutant.has_known_users,
                run_it_again: !mutant.has_known_users,
            }),
            (_, false) if mutant.runs_once => Coverage::Tests(tests.take(1).collect()),
            (_, false) => Coverage::Tests(tests.collect()),
        }
    }

    fn later_callers(&self, mutant: &Mutant) -> Vec<usize> {
        let mutant = &self.model.mutants[number(mutant)];
        mutant
            .covered_by
            .iter()
            .copied()
            .filter(|_| mutant.runs_once)
            .collect()
    }

    fn slow_route(&self, mutant: &Mutant) -> Option<SlowRoute> {
        let needs_build = self.model.engine == Engine::Switching
            && self.model.mutants[number(mutant)].runs_at_import;
        needs_build.then(|| SlowRoute {
            cost: "a build",
            cause: "it has no switch".into(),
            next_step: "Wait.".into(),
        })
    }

    fn screening_time(&self, test: usize) -> Duration {
        self.baseline.tests[test].cost.wall / if self.model.screens_quickly { 4 } else { 1 }
    }

    fn can_reuse(&self, mutant: &Mutant) -> bool {
        self.model.engine == Engine::Forking && !self.model.mutants[number(mutant)].runs_at_import
    }

    fn activations(&self, mutant: &Mutant) -> &'static [Activation] {
        use Activation::{Edit, Live, Reload};
        match (
            self.model.engine,
            self.model.mutants[number(mutant)].runs_at_import,
        ) {
            (Engine::Forking, false) => &[Live, Reload, Edit],
            (Engine::Forking, true) => &[Reload, Edit],
            (Engine::Switching, false) => &[Live],
            (Engine::Switching, true) | (Engine::Shell, _) => &[Edit],
        }
    }

    fn run(&self, _: usize, request: &RunRequest) -> Result<RunResult> {
        let log = &mut *self.log.lock();
        assert!(
            request.tests.is_some() || !self.is_partial(),
            "no baseline of the whole suite"
        );
        if request.activation == Activation::Reuse {
            let outcome = self.run_reused(request, log);
            log.runs += 1;
            return Ok(outcome.into());
        }
        (log.reused, log.processes) = (Default::default(), log.processes + 1);
        let edits = Vec::from_iter(request.edits().iter().map(|it| number(it)));
        let runs = |mutant: &usize| {
            edits
                .iter()
                .all(|&it| it == *mutant || self.model.mutants[it].hides != Some(*mutant))
        };
        let mutants = Vec::from_iter(
            edits
                .iter()
                .filter(|it| runs(it))
                .map(|&it| &self.model.mutants[it]),
        );
        let all = (0..=self.model.tests.len()).filter(|&it| !request.left_out.contains(&id(it)));
        let tests = request
            .tests
            .map_or_else(|| all.collect(), <[usize]>::to_vec);
        log.whole_runs
            .extend(request.tests.is_none().then(|| edits.clone()));
        let mut result = RunResult::from(Outcome::Passed);
        for (position, &test) in tests.iter().enumerate() {
            let kind = match self.run_test(test, &tests[..position], &mutants, request, log) {
                Ok(time) => {
                    result.cost.wall += time;
                    continue;
                }
                Err(kind) => kind,
            };
            let mut failure = Failure::from(kind);
            if self.model.engine != Engine::Shell {
                (failure.tests, failure.selection) = (vec![id(test)], Some(vec![test]));
            }
            failure.is_rechecked = request.rechecks
                && position == 0
                && failure.kind == FailureKind::Test
                && self.run_test(test, &[test], &[], request, log).is_ok()
                && self
                    .run_test(test, &[test], &mutants, request, log)
                    .is_err();
            result.outcome = Outcome::Failed(failure);
            break;
        }
        log.runs += 1;
        result.coverage = Some(GroupCoverage {
            executed: edits.iter().map(runs).collect(),
            ..GroupCoverage::default()
        });
        Ok(result)
    }

    fn files_read(&self) -> Vec<PathBuf> {
        Vec::new()
    }
}
