//! Runs one package's tests with switches on, and turns what happens into a verdict.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::time::Duration;

use cargo_metadata::{Package, Target};

use super::SchemataBuild;
use super::baseline::Test;
use super::instrument::Switch;
use super::launcher::{Run, Start};
use super::programs::{Kind, Program};
use super::shared_memory::{HitLimit, RunConfig};
use crate::lang::rust::build::BuildRoot;
use crate::lang::rust::discover::flag_of;
use crate::lang::rust::output;
use crate::lang::workers::share_out;
use crate::lang::{Context, Tests};
use crate::model::{Error, Result, Verdict};
use crate::sandbox::{Exit, Running};

const RUNAWAY_FACTOR: u64 = 100;
const CPU_FLOOR: Duration = Duration::from_millis(200);
const SLOWDOWN_ALLOWED: u32 = 5;
const CLOCK_SLACK: Duration = Duration::from_secs(1);
/// The harness cannot stop at a failure, so tests share a process only up to this much time.
const SHARED_PROCESS_TIME: Duration = Duration::from_millis(150);

pub struct Trials<'a> {
    schemata: &'a SchemataBuild,
    build_root: &'a BuildRoot,
    context: &'a Context<'a>,
    member: &'a Package,
    /// For each program, whether it belongs to the package or to one that depends on it.
    is_relevant: Vec<bool>,
    flaky: BTreeSet<String>,
}

/// Who runs a test, and whether in a clean copy with no other test running.
#[derive(Clone, Copy)]
struct Seat {
    worker: usize,
    alone: bool,
}

impl<'a> Trials<'a> {
    pub fn new(
        schemata: &'a SchemataBuild,
        build_root: &'a BuildRoot,
        member: usize,
        context: &'a Context<'a>,
    ) -> Self {
        let members = &build_root.workspace.members;
        let testers = build_root.workspace.testers_of(member);
        let is_relevant = |it: &Program| testers.iter().any(|&at| members[at].name == it.package);
        Self {
            is_relevant: schemata.launcher.programs.iter().map(is_relevant).collect(),
            member: &members[member],
            flaky: build_root.constraints.flaky(),
            schemata,
            build_root,
            context,
        }
    }

    pub fn is_reached(&self, switch: Switch) -> bool {
        self.reaching(switch).next().is_some()
    }

    pub fn suite_time(&self) -> Duration {
        self.whole_programs().map(|test| test.wall).sum()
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
        let programs = &self.schemata.launcher.programs;
        let is_own = |it: &Program| it.kind == Kind::Target && self.member.name == it.package;
        counts.retain(|&index, _| is_own(&programs[index]));
        let (best, _) = counts
            .into_iter()
            .max_by_key(|&(index, count)| (count, Reverse(index)))?;
        let mut targets = self.member.targets.iter();
        let is_best = |it: &&Target| it.test && it.name.replace('-', "_") == programs[best].name;
        let flag = flag_of(targets.find(is_best)?);
        // The flag must not run what the suite leaves out, nor tests that need others' files.
        let mut all = self
            .build_root
            .workspace
            .members
            .iter()
            .flat_map(|it| &it.targets);
        let adds_tests = all.any(|it| !it.test && !it.is_custom_build() && flag_of(it) == flag);
        (!adds_tests && !self.build_root.constraints.is_taking_turns()).then_some(flag)
    }

    pub fn try_one(&self, worker: usize, switch: Switch, tests: Tests) -> Result<Verdict> {
        let tests = match tests {
            Tests::Reaching { .. } if !self.is_reached(switch) => return Ok(Verdict::Unreached),
            Tests::Reaching { leads } => self.in_order(switch, leads),
            Tests::Only(name) => self.relevant().filter(|it| self.name(it) == name).collect(),
        };
        self.in_clean_copy(worker, |seat| {
            for batch in batches(&tests) {
                if let Some(verdict) = self.try_together(seat, switch, batch)? {
                    return Ok(verdict);
                }
            }
            Ok(Verdict::Survived { confirmed: false })
        })
    }

    /// Runs every program as cargo would. Gives the sites that executed as often as they usually
    /// do, or else the detection.
    pub fn run_suite(
        &self,
        worker: usize,
        switches: &[Switch],
    ) -> Result<std::result::Result<HashSet<usize>, Verdict>> {
        let usual_hits = &self.schemata.reach.usual_hits;
        self.in_clean_copy(worker, |seat| {
            let (mut executed, mut diverted) = (HashSet::new(), HashSet::new());
            for test in self.whole_programs() {
                // It shares its process with no other test, so the trials have said all there is.
                if self.program(test).kind == Kind::OneTest {
                    let sites = switches.iter().map(|it| it.site);
                    let by_site = &self.schemata.reach.by_site;
                    executed.extend(sites.filter(|&site| by_site[site].contains(&test.number)));
                    continue;
                }
                let hits = match self.judge(seat, switches, test, false)? {
                    Ok(run) => run.reading.hits,
                    Err(verdict) => return Ok(Err(verdict)),
                };
                // Another edit may have led the one test that matters around the site.
                let sites = switches.iter().map(|it| it.site);
                diverted.extend(
                    sites.filter(|site| hits.get(site) < usual_hits.get(&(test.program, *site))),
                );
                executed.extend(hits.into_keys());
            }
            Ok(Ok(&executed - &diverted))
        })
    }

    /// Runs every program once without a mutant, on all workers, and gives the first detection.
    pub fn run_shared_out(&self) -> Result<Option<Verdict>> {
        let run = |worker, test: &&Test| {
            let run = self.observe(worker, &[test], RunConfig::default())?;
            Ok((!run.passed).then(|| self.detection(test, &run)))
        };
        let tests = Vec::from_iter(self.whole_programs());
        let detections = share_out(&tests, self.schemata.launcher.workers(), run)?;
        Ok(detections.into_iter().flatten().next())
    }

    /// The tests that reach a switch, cheapest first, and none of them twice.
    pub fn covering_tests(&self, switch: Switch) -> Vec<&Test> {
        let mut tests = self.in_order(switch, &[]);
        let wholes = tests.iter().filter(|test| test.name.is_none());
        let wholes: HashSet<_> = wholes.map(|test| test.program).collect();
        tests.retain(|test| test.name.is_none() || !wholes.contains(&test.program));
        tests
    }

    /// One run, which decides no verdict. The tests are of one program.
    pub fn observe(&self, worker: usize, tests: &[&Test], config: RunConfig) -> Result<Run> {
        self.in_clean_copy(worker, |seat| self.run(seat, config, tests))
    }

    /// Repeats `work` alone if any mutant made tests change the copy that they all share.
    fn in_clean_copy<T>(&self, worker: usize, work: impl Fn(Seat) -> Result<T>) -> Result<T> {
        let seat = |alone| Seat { worker, alone };
        if !self.build_root.constraints.is_taking_turns() {
            let launcher = &self.schemata.launcher;
            if let (result, false) =
                launcher.watching_the_copy(self.build_root, || work(seat(false)))?
            {
                return Ok(result);
            }
        }
        let (result, _) = self
            .schemata
            .launcher
            .watching_the_copy(self.build_root, || work(seat(true)))?;
        Ok(result)
    }

    fn try_together(&self, seat: Seat, switch: Switch, tests: &[&Test]) -> Result<Option<Verdict>> {
        let (mut suspects, mut failed) = (tests.to_vec(), None);
        if tests.len() > 1 {
            let run = self.run(seat, RunConfig::to_take(&[switch]), tests)?;
            if run.passed || run.reading.ran_away {
                return Ok(run.reading.ran_away.then_some(Verdict::Timeout));
            }
            // Each test is known to pass only by itself, so that is how it has to fail.
            let stdout = run.stdout();
            let last_started = || Some(output::result_line(stdout.lines().last()?)?.0.to_owned());
            failed = output::failed_test(&stdout, &self.flaky);
            let first = failed.clone().or_else(last_started);
            suspects.sort_by_key(|test| test.name != first);
        }
        for test in suspects {
            let has_failed = failed.is_some() && test.name == failed;
            if let Err(verdict) = self.judge(seat, &[switch], test, has_failed)? {
                return Ok(Some(verdict));
            }
        }
        Ok(None)
    }

    /// The run if the test passes, or else a detection that the switches alone explain: the test
    /// fails twice with them, counting a time that it `has_failed`, and passes without in between.
    fn judge(
        &self,
        mut seat: Seat,
        switches: &[Switch],
        test: &Test,
        has_failed: bool,
    ) -> Result<std::result::Result<Run, Verdict>> {
        let run = |seat, switches| self.run(seat, RunConfig::to_take(switches), &[test]);
        let outcome = |run: Run| match run.passed {
            true => Ok(run),
            false => Err(self.detection(test, &run)),
        };
        if !has_failed {
            let first = run(seat, switches)?;
            if first.passed || first.reading.ran_away {
                return Ok(outcome(first));
            }
            // The machine may have been busy.
            seat.alone |= first.finished.exit == Exit::TimedOut;
        }
        if !run(seat, &[])?.passed {
            // The mutant damaged the copy, another worker got in the way, or the test is flaky.
            seat.alone = true;
            let launcher = &self.schemata.launcher;
            let (control, was_damaged) =
                launcher.watching_the_copy(self.build_root, || run(seat, &[]))?;
            if !control.passed {
                return Err(Error::new(
                    format!("`{}` has begun to fail without any mutant", self.name(test)),
                    "Make the test independent of chance and of earlier runs.",
                ));
            }
            if !was_damaged {
                self.build_root.constraints.take_turns(self.context);
            }
        }
        let second = run(seat, switches)?;
        if second.finished.exit == Exit::TimedOut && !seat.alone {
            seat.alone = true;
            return run(seat, switches).map(outcome);
        }
        Ok(outcome(second))
    }

    fn detection(&self, test: &Test, run: &Run) -> Verdict {
        let finished = &run.finished;
        let is_doctest = matches!(self.program(test).kind, Kind::Doctest { .. });
        let printed = output::failed_test(&run.stdout(), &self.flaky);
        let printed = printed.filter(|_| test.name.is_none() && !is_doctest);
        match finished.exit {
            _ if run.reading.ran_away => Verdict::Timeout,
            Exit::TimedOut => Verdict::Timeout,
            Exit::Signal(signal) => {
                output::crash(signal, &String::from_utf8_lossy(&finished.stderr))
            }
            Exit::Code(_) => Verdict::Killed {
                by: printed.or_else(|| Some(self.name(test).to_owned())),
            },
        }
    }

    /// The tests are of one program.
    fn run(&self, seat: Seat, config: RunConfig, tests: &[&Test]) -> Result<Run> {
        let Seat { worker, alone } = seat;
        let wall: Duration = tests.iter().map(|test| test.wall).sum();
        let ticks: u64 = tests.iter().map(|test| test.ticks + 1).sum();
        let names: Vec<_> = tests
            .iter()
            .filter_map(|test| test.name.as_deref())
            .collect();
        let limit = (wall * SLOWDOWN_ALLOWED + CLOCK_SLACK) * if alone { 2 } else { 1 };
        let start = Start {
            program: tests[0].program,
            tests: &names,
            excused: &self.flaky,
            config: RunConfig {
                hit_limit: Some(HitLimit {
                    ticks: ticks.saturating_mul(RUNAWAY_FACTOR),
                    cpu: CPU_FLOOR + wall,
                }),
                ..config
            },
            limit: self.context.settings.testing.timeout.or(Some(limit)),
            alone,
            running: Running::Mutants,
        };
        self.schemata
            .launcher
            .run(worker, start, self.build_root, self.context)
    }

    /// The leads, then the package's own tests before its dependants', the cheapest first.
    fn in_order(&self, switch: Switch, leads: &[String]) -> Vec<&Test> {
        let mut tests: Vec<_> = self.reaching(switch).collect();
        tests.sort_by_cached_key(|test| {
            let lead = leads.iter().position(|lead| lead == self.name(test));
            let is_foreign = self.member.name != self.program(test).package;
            // Tests of like cost stay with their program, so that they can share a process.
            let cost = test.wall.max(SHARED_PROCESS_TIME / 16).as_micros().ilog2();
            (
                lead.unwrap_or(usize::MAX),
                is_foreign,
                cost,
                test.program,
                test.wall,
            )
        });
        tests
    }

    fn reaching(&self, switch: Switch) -> impl Iterator<Item = &Test> {
        let reach = &self.schemata.reach;
        let tests = reach.by_site[switch.site]
            .iter()
            .map(|&at| &reach.tests[at]);
        tests.filter(|test| self.is_relevant[test.program])
    }

    fn relevant(&self) -> impl Iterator<Item = &Test> {
        let tests = self.schemata.reach.tests.iter();
        tests.filter(|test| self.is_relevant[test.program])
    }

    fn whole_programs(&self) -> impl Iterator<Item = &Test> {
        self.relevant().filter(|test| test.name.is_none())
    }

    fn program(&self, test: &Test) -> &Program {
        &self.schemata.launcher.programs[test.program]
    }

    pub fn name<'t>(&'t self, test: &'t Test) -> &'t str {
        test.name.as_deref().unwrap_or(&self.program(test).name)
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
        test.program == tests[0].program && test.name.is_some() && total <= SHARED_PROCESS_TIME
    };
    tests.iter().take_while(fits).count().max(1)
}
