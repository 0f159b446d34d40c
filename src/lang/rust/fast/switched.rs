//! Runs one package's test programs with switches on, and says what happened.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::time::Duration;

use cargo_metadata::{Package, Target};

use super::SchemataBuild;
use super::Switch;
use super::baseline::Test;
use super::launcher::{ProgramRun, TestStart};
use super::programs::{Kind, Program};
use super::shared_memory::{HitLimit, RunConfig, Watch};
use crate::lang::rust::build::BuildRoot;
use crate::lang::rust::discover::flag_of;
use crate::lang::rust::output;
use crate::model::Result;
use crate::runner::{
    self, Attempt, Baseline, Collected, Context, Cost, Failure, FailureKind, Limit, Outcome,
    RunRequest, RunResult, TestId,
};
use crate::sandbox::{Exit, Running};

/// The harness cannot stop at a failure, so tests share a process only up to this much time.
const SHARED_PROCESS_TIME: Duration = Duration::from_millis(150);
/// Observers slow the tests down, but an explanation is not worth any wait.
const OBSERVER_SLOWDOWN: u32 = 5;
const OBSERVER_GRACE: Duration = Duration::from_secs(1);

pub struct SwitchedTests<'a> {
    schemata: &'a SchemataBuild,
    build_root: &'a BuildRoot,
    context: &'a Context<'a>,
    member: &'a Package,
    /// For each program, whether it belongs to the package or to one that depends on it.
    is_relevant: Vec<bool>,
    /// The number of each test of those programs, and of the program that holds each group.
    by_id: HashMap<&'a TestId, usize>,
    by_group: HashMap<String, usize>,
}

/// The sites that a run has counted.
#[derive(Default)]
pub struct Executed {
    pub sites: HashSet<usize>,
    /// The sites of its switches that some program executed less often than in the baseline.
    pub less_than_usual: HashSet<usize>,
}

impl<'a> SwitchedTests<'a> {
    pub fn new(
        schemata: &'a SchemataBuild,
        build_root: &'a BuildRoot,
        member: usize,
        context: &'a Context<'a>,
    ) -> Self {
        let members = &build_root.workspace.members;
        let testers = build_root.workspace.testers_of(member);
        let is_relevant = |it: &Program| testers.iter().any(|&at| members[at].name == it.package);
        let programs = &schemata.launcher.programs;
        let is_relevant = Vec::from_iter(programs.iter().map(is_relevant));
        // Of two tests with one name, the first counts.
        let tests = schemata.reach.tests.iter().rev();
        let tests = tests.filter(|it| is_relevant[it.program]);
        let group = |it: &Test| (programs[it.program].group_of_tests(), it.number);
        Self {
            by_id: tests.clone().map(|it| (&it.id, it.number)).collect(),
            by_group: tests.filter(|it| it.is_whole).map(group).collect(),
            is_relevant,
            member: &members[member],
            schemata,
            build_root,
            context,
        }
    }

    pub fn baseline(&self) -> Baseline {
        let reach = &self.schemata.reach;
        let test = |test: &Test| runner::Test {
            id: test.id.clone(),
            cost: self.cost(&[test]).beyond(Cost::of_wall(reach.start_up)),
            is_of_dependant: self.member.name != self.program(test).package,
        };
        let mut constraints = reach.constraints.clone();
        let is_ours =
            |id: &TestId| self.by_id.contains_key(id) || reach.tests.iter().all(|it| it.id != *id);
        constraints.flaky.retain(is_ours);
        constraints.form_checks.retain(is_ours);
        Baseline {
            tests: reach.tests.iter().map(test).collect(),
            start_up: Cost::of_wall(reach.start_up),
            wall: self.whole_programs().map(|test| test.wall).sum(),
            constraints,
            timeout: self.context.settings.testing.timeout,
        }
    }

    pub fn collected(&self) -> Collected {
        let reach = &self.schemata.reach;
        let ignored = reach.ignored.iter().zip(&self.is_relevant);
        let ignored = ignored.filter(|it| *it.1).flat_map(|it| it.0);
        let skipped =
            BTreeSet::from_iter(ignored.chain(&self.schemata.skipped_by_nextest).cloned());
        Collected {
            are_all_skipped: !skipped.is_empty() && !reach.has_tests,
            skipped,
            ..Collected::default()
        }
    }

    pub fn is_reached(&self, switch: Switch) -> bool {
        self.reaching(switch).next().is_some()
    }

    /// Cargo's flag for the package's own test target that reaches the most of these switches.
    pub fn likeliest_target(&self, switches: impl Iterator<Item = Switch>) -> Option<String> {
        let mut counts = BTreeMap::<usize, usize>::new();
        for switch in switches {
            let programs: HashSet<_> = self.reaching(switch).map(|test| test.program).collect();
            programs
                .into_iter()
                .for_each(|it| *counts.entry(it).or_default() += 1);
        }
        let flags = counts
            .into_iter()
            .filter_map(|(it, count)| Some((count, Reverse(it), self.target(it)?)));
        flags.max().map(|(_, _, flag)| flag)
    }

    /// Cargo's flag that runs this program of the package's own, and nothing that the suite leaves out.
    pub fn target(&self, program: usize) -> Option<String> {
        let launcher = &self.schemata.launcher;
        let program = Some(&launcher.programs[program])
            .filter(|it| it.kind == Kind::Target && self.member.name == it.package)?;
        let is_it = |it: &&Target| it.test && it.name.replace('-', "_") == program.name;
        let flag = flag_of(self.member.targets.iter().find(is_it)?);
        let mut all = self
            .build_root
            .workspace
            .members
            .iter()
            .flat_map(|it| &it.targets);
        let adds_tests = all.any(|it| !it.test && !it.is_custom_build() && flag_of(it) == flag);
        // Tests that share files may need those of other programs.
        (!adds_tests && !launcher.is_taking_turns()).then_some(flag)
    }

    /// `switches` are those of the request's edits.
    pub fn run(
        &self,
        worker: usize,
        request: &RunRequest,
        switches: &[Switch],
    ) -> Result<(RunResult, Executed)> {
        let (launcher, reach) = (&self.schemata.launcher, &self.schemata.reach);
        let tests = match request.tests {
            Some(tests) => Vec::from_iter(tests.iter().map(|&it| &reach.tests[it])),
            None => self
                .whole_programs()
                .filter(|it| !request.left_out.contains(&it.id))
                .collect(),
        };
        let confinement = launcher.confinement(worker);
        confinement.take_refusal();
        let (mut wall, mut executed) = (Duration::ZERO, Executed::default());
        let run_all = || {
            for tests in batches(&tests) {
                let config = RunConfig {
                    watch: match request.mutants.len() > 1 {
                        true => Watch::Reach,
                        false => Watch::Switches,
                    },
                    ..RunConfig::to_take(switches)
                };
                let limit = (request.limit)(self.cost(tests));
                let start = TestStart {
                    is_alone: request.is_alone,
                    is_fresh: request.attempt == Attempt::Retry,
                    ..self.start(tests, config, limit, request.left_out)
                };
                let run = launcher.run(worker, start, self.build_root, self.context)?;
                if !run.passed {
                    return Ok(Outcome::Failed(self.failure(tests, &run, request)));
                }
                wall += run.finished.wall;
                let is_less = |site: &usize| {
                    run.reading.hits.get(site) < reach.usual_hits.get(&(tests[0].program, *site))
                };
                executed
                    .less_than_usual
                    .extend(switches.iter().map(|it| it.site).filter(is_less));
                executed.sites.extend(run.reading.hits.into_keys());
            }
            Ok(Outcome::Passed)
        };
        let outcome = match launcher.watching_the_copy(run_all)? {
            (_, true) if !request.is_alone && !launcher.is_taking_turns() => Outcome::Disturbed,
            (outcome, _) => outcome,
        };
        let start_up = request.tests.map_or(Duration::ZERO, |_| reach.start_up);
        let result = RunResult {
            cost: Cost::of_wall(wall.saturating_sub(start_up)),
            refusal: confinement.take_refusal(),
            ..outcome.into()
        };
        Ok((result, executed))
    }

    /// The tests that reach a switch, cheapest first, and none of them twice.
    pub fn covering_tests(&self, switch: Switch) -> Vec<&Test> {
        let left_out = self.schemata.reach.constraints.left_out();
        let mut tests = Vec::from_iter(
            self.reaching(switch)
                .filter(|it| !left_out.contains(&it.id)),
        );
        let wholes: HashSet<_> = tests
            .iter()
            .filter(|it| it.is_whole)
            .map(|it| it.program)
            .collect();
        tests.retain(|test| test.is_whole || !wholes.contains(&test.program));
        tests.sort_by_key(|test| {
            // Tests of like cost stay with their program, so that they can share a process.
            let class = test.wall.max(SHARED_PROCESS_TIME / 16).as_micros().ilog2();
            (
                self.member.name != self.program(test).package,
                class,
                test.program,
                test.wall,
            )
        });
        tests
    }

    /// One run, which decides no verdict. The tests are of one program.
    pub fn observe(&self, worker: usize, tests: &[&Test], config: RunConfig) -> Result<ProgramRun> {
        let limit = Limit {
            clock: Some(OBSERVER_GRACE + OBSERVER_SLOWDOWN * self.cost(tests).wall),
            ..Limit::default()
        };
        let (launcher, left_out) = (
            &self.schemata.launcher,
            self.schemata.reach.constraints.left_out(),
        );
        let run = |is_alone| {
            let start = TestStart {
                is_alone,
                ..self.start(tests, config, limit, &left_out)
            };
            launcher
                .watching_the_copy(|| launcher.run(worker, start, self.build_root, self.context))
        };
        match run(false)? {
            (_, true) if !launcher.is_taking_turns() => Ok(run(true)?.0),
            (run, _) => Ok(run),
        }
    }

    /// The test that `id` names, or else the program that holds it.
    pub fn position(&self, id: &TestId) -> Option<usize> {
        let test = self.by_id.get(id);
        test.or_else(|| self.by_group.get(&id.group)).copied()
    }

    /// Of a process that ran `tests`, which are of one program.
    fn failure(&self, tests: &[&Test], run: &ProgramRun, request: &RunRequest) -> Failure {
        let (finished, program) = (&run.finished, self.program(tests[0]));
        let kind = match finished.exit {
            _ if run.reading.ran_away => FailureKind::Runaway,
            Exit::TimedOut => FailureKind::Wait,
            Exit::Signal(signal) => {
                output::crash(signal, &String::from_utf8_lossy(&finished.stderr))
            }
            Exit::Code(_) => FailureKind::Test,
        };
        let group = program.group_of_tests();
        let mut failed = match program.kind {
            Kind::Target | Kind::MergedDoctests => {
                output::failed_tests(finished, &group, request.left_out)
            }
            Kind::Doctest { .. } | Kind::OneTest => Vec::new(),
        };
        if failed.is_empty() {
            let last_started = output::last_started(&run.stdout(), &group);
            failed.push(
                last_started
                    .filter(|_| tests.len() > 1)
                    .unwrap_or(tests[0].id.clone()),
            );
        }
        let own = tests
            .iter()
            .find(|it| it.id == failed[0])
            .map(|it| it.number);
        let single = own.or_else(|| {
            self.position(&failed[0])
                .filter(|_| request.tests.is_none())
        });
        Failure {
            selection: Some(
                single.map_or_else(|| tests.iter().map(|it| it.number).collect(), |it| vec![it]),
            ),
            tests: failed,
            ..kind.into()
        }
    }

    /// Of one process that runs `tests`.
    fn cost(&self, tests: &[&Test]) -> Cost {
        let wall = tests.iter().map(|test| test.wall).sum();
        let hits = Some(tests.iter().map(|test| test.ticks + 1).sum());
        Cost {
            wall,
            cpu: wall,
            hits,
        }
    }

    fn start<'s>(
        &self,
        tests: &[&'s Test],
        config: RunConfig<'s>,
        limit: Limit,
        excused: &'s BTreeSet<TestId>,
    ) -> TestStart<'s> {
        let singles = tests.iter().filter(|test| !test.is_whole);
        let hit_limit = limit
            .hits
            .zip(limit.cpu)
            .map(|(ticks, cpu)| HitLimit { ticks, cpu });
        TestStart {
            program: tests[0].program,
            tests: Vec::from_iter(singles.map(|test| test.id.name.as_str())),
            excused,
            config: RunConfig {
                hit_limit,
                ..config
            },
            deadline: limit.deadline(),
            is_alone: false,
            is_fresh: false,
            running: Running::Mutants,
        }
    }

    pub fn reaching(&self, switch: Switch) -> impl Iterator<Item = &Test> {
        let reach = &self.schemata.reach;
        let tests = reach.by_site[switch.site]
            .iter()
            .map(|&at| &reach.tests[at]);
        tests.filter(|test| self.is_relevant[test.program])
    }

    fn whole_programs(&self) -> impl Iterator<Item = &Test> {
        let wholes = self
            .schemata
            .reach
            .tests
            .iter()
            .take_while(|it| it.is_whole);
        wholes.filter(|test| self.is_relevant[test.program])
    }

    fn program(&self, test: &Test) -> &Program {
        &self.schemata.launcher.programs[test.program]
    }
}

/// The tests by process. The first is the likeliest to fail, so nothing holds it up.
pub fn batches<'t>(tests: &'t [&'t Test]) -> impl Iterator<Item = &'t [&'t Test]> {
    let mut rest = tests;
    std::iter::from_fn(move || {
        let count = if rest.len() == tests.len() {
            1
        } else {
            sharing_a_process(rest)
        };
        rest.split_off(..count)
    })
}

/// How many of the first tests can run in one process.
fn sharing_a_process(tests: &[&Test]) -> usize {
    let mut total = Duration::ZERO;
    let fits = |test: &&&Test| {
        total += test.wall;
        test.program == tests[0].program && !test.is_whole && total <= SHARED_PROCESS_TIME
    };
    tests.iter().take_while(fits).count().max(1)
}
