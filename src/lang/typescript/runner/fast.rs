//! Runs test files in a host, with mutants switched on.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::baseline::{Measured, whole_file};
use super::explain;
use super::pool::{Worker, WorkerPool};
use super::protocol::{FileResult, Request, Reuse, Run, Status};
use super::shell::BareCommand;
use super::types::TypeCheck;
use crate::lang::typescript::project::RunnerKind;
use crate::model::{Claims, Explanation, Mutant, MutantId, Operator, Result};
use crate::runner::baseline::SourceText;
use crate::runner::{
    Activation, Attempt, Baseline, Capabilities, Collected, Cost, Coverage, EngineKind, Failure,
    FailureKind, GroupCoverage, Outcome, RunRequest, RunResult, SlowRoute, TestId, TestRunner,
    Undetected,
};

/// Runners fail a test after 5 s by default. That ends a wait more cheaply than a new host would.
const RUNNERS_TIMEOUT: Duration = Duration::from_secs(6);

pub struct FastRunner<'a> {
    pool: Arc<WorkerPool<'a>>,
    measured: Measured,
    types: Option<TypeCheck<'a>>,
    /// The sites whose last word is that of a real edit, and so also that of a real control.
    needs_edit: Mutex<HashSet<usize>>,
    /// For each mutant whose control has failed in a reused process, the test file at fault.
    unfit_files: Mutex<HashMap<MutantId, usize>>,
    /// The mutants that have had a control in a reused process. Their further runs there prove a kill.
    suspects: Mutex<HashSet<MutantId>>,
}

/// A file, and the tests to run of it, in the baseline's numbering.
type Part = (usize, Vec<usize>);

/// What the files of one request have shown.
#[derive(Default)]
struct Ran {
    sites: HashSet<usize>,
    cost: Cost,
    /// Unless all have passed.
    end: Option<Outcome>,
}

impl<'a> FastRunner<'a> {
    pub fn new(pool: Arc<WorkerPool<'a>>, measured: Measured) -> Result<Self> {
        let types = TypeCheck::of(&pool, measured.types.as_ref())?;
        Ok(Self {
            pool,
            measured,
            types,
            needs_edit: Mutex::default(),
            unfit_files: Mutex::default(),
            suspects: Mutex::default(),
        })
    }

    /// The chosen tests by file, or else all tests of the files that run one of the sites.
    fn parts(&self, tests: Option<&[usize]>, sites: &[usize]) -> Vec<Part> {
        let Some(tests) = tests else {
            let files = BTreeSet::from_iter(
                sites
                    .iter()
                    .flat_map(|&it| self.measured.files_covering(it)),
            );
            return Vec::from_iter(
                files
                    .into_iter()
                    .map(|it| (it, self.measured.files[it].tests.clone().collect())),
            );
        };
        let (mut parts, mut positions) = (Vec::<Part>::new(), HashMap::new());
        for &test in tests {
            let file = self.measured.tests[test].file;
            let position = *positions.entry(file).or_insert(parts.len());
            parts.extend((position == parts.len()).then(|| (file, Vec::new())));
            parts[position].1.push(test);
        }
        parts
    }

    /// The sites that the tests of a part hit in the baseline.
    fn usual_sites<'p>(&'p self, (file, tests): &'p Part) -> impl Iterator<Item = usize> {
        let of_tests = tests.iter().flat_map(|&it| &self.measured.tests[it].sites);
        of_tests.chain(&self.measured.files[*file].sites).copied()
    }

    /// What earlier runs have left may help to find a killer, but has no part in a verdict.
    fn reuse(&self, request: &RunRequest) -> Reuse {
        match (request.activation, request.mutants) {
            (Activation::Reuse, [mutant]) => {
                let mut suspects = self.suspects.lock();
                let is_proof = suspects.contains(&mutant.id);
                suspects.extend(request.is_control.then(|| mutant.id.clone()));
                if is_proof {
                    Reuse::Renewed
                } else {
                    Reuse::AsItIs
                }
            }
            _ if request.attempt == Attempt::Retry => Reuse::Never,
            _ => Reuse::AsNew,
        }
    }

    fn run_parts(
        &self,
        worker: &mut Worker,
        parts: &[Part],
        active: &[(usize, isize)],
        request: &RunRequest,
    ) -> Result<Ran> {
        let (mut ran, began) = (Ran::default(), Instant::now());
        let reuse = self.reuse(request);
        for part @ (file, tests) in parts {
            let file = &self.measured.files[*file];
            let start = file
                .overhead
                .max(Cost::of_wall(self.measured.time_to_start));
            let usual = tests
                .iter()
                .map(|&it| self.measured.baseline.tests[it].cost)
                .fold(start, add);
            let limit = (request.limit)(usual);
            let positions = || {
                tests
                    .iter()
                    .filter_map(|&it| self.measured.tests[it].position)
                    .collect()
            };
            let run = Run {
                // A mutant may change which tests the file has.
                tests: (tests.len() < file.tests.len()).then(positions),
                active,
                reuse,
                hit_limit: limit.hits,
                cpu_limit: limit.cpu.map(|it| it.as_secs_f64()),
                ..whole_file(&self.pool, &file.file, &file.name, request.left_out)
            };
            let left = limit.total.map(|it| it.saturating_sub(began.elapsed()));
            let result = self.pool.run_file(
                worker,
                &run,
                left.or(limit.clock.map(|it| it + RUNNERS_TIMEOUT)),
            )?;
            ran.cost = add(ran.cost, result.rest.cost().beyond(file.overhead));
            ran.end = self.failure(part, &result);
            ran.sites.extend(result.rest.sites);
            if ran.end.is_some() {
                break;
            }
        }
        Ok(ran)
    }

    fn failure(&self, (file, tests): &Part, result: &FileResult) -> Option<Outcome> {
        let kind = match result.status {
            Status::Passed => return None,
            Status::Unsure => return Some(Outcome::Unusable),
            Status::Failed => FailureKind::Test,
            Status::Runaway => FailureKind::Runaway,
            Status::TimedOut => FailureKind::Wait,
            Status::Crashed => {
                FailureKind::Crash("the test process ended before its tests did".to_owned())
            }
        };
        let failed = tests.iter().find(|&&it| {
            result.failed.is_some() && self.measured.tests[it].position == result.failed
        });
        let (test, selection) = match failed {
            Some(&test) => (self.measured.baseline.tests[test].id.clone(), vec![test]),
            // Any one test shows that the file does not load.
            None => {
                let is_at_import =
                    result.count == 0 && matches!(kind, FailureKind::Test | FailureKind::Runaway);
                let tests = if is_at_import { &tests[..1] } else { tests };
                (
                    TestId::named(&self.measured.files[*file].name),
                    tests.to_vec(),
                )
            }
        };
        Some(Outcome::Failed(Failure {
            kind,
            tests: vec![test],
            selection: Some(selection),
            is_rechecked: false,
            is_screened: false,
        }))
    }

    fn run_switched(
        &self,
        worker: &mut Worker,
        switches: &[(usize, isize)],
        request: &RunRequest,
    ) -> Result<RunResult> {
        let sites = Vec::from_iter(switches.iter().map(|it| it.0));
        let (is_whole, is_trial) = (request.tests.is_none(), !request.is_control);
        if is_whole && matches!(sites[..], [site] if self.needs_edit.lock().contains(&site)) {
            return self.run_edited(worker, request);
        }
        if let Some(outcome) = self.type_error(worker, request)? {
            return Ok(outcome.into());
        }
        let parts = self.parts(request.tests, &sites);
        let usual = HashSet::<_>::from_iter(parts.iter().flat_map(|it| self.usual_sites(it)));
        // The tests run as in the baseline until they come to a switch.
        if is_trial && !is_whole && !sites.iter().any(|it| usual.contains(it)) {
            return Ok(Outcome::Passed.into());
        }
        if request.attempt == Attempt::Retry && request.is_alone {
            worker.end_host();
        }
        self.pool.hold(worker, SourceText::Instrumented)?;
        let ran = self.run_parts(
            worker,
            &parts,
            if is_trial { switches } else { &[] },
            request,
        )?;
        let has_executed = |site: &usize| ran.sites.contains(site);
        let is_faithful = match request.activation {
            Activation::Reuse if is_trial => sites.iter().all(has_executed),
            Activation::Reuse => usual.iter().all(has_executed),
            _ => true,
        };
        let outcome = match ran.end.clone() {
            None if is_faithful && is_trial && is_whole => {
                let is_missed =
                    matches!(&sites[..], [site] if usual.contains(site) && !has_executed(site));
                self.after_green_files(worker, &sites, is_missed, request)?
            }
            None if is_faithful => Outcome::Passed,
            end => {
                let outcome = end.unwrap_or(Outcome::Unusable);
                self.recover(worker, &parts, &outcome, request)
                    .map(|()| outcome)?
            }
        };
        Ok(RunResult {
            outcome,
            cost: ran.cost,
            refusal: None,
            coverage: (sites.len() > 1)
                .then(|| self.group_coverage(request.mutants, &sites, &usual, &ran.sites)),
        })
    }

    /// One that is known already, or before a confirmation one that the language service finds.
    fn type_error(&self, worker: &mut Worker, request: &RunRequest) -> Result<Option<Outcome>> {
        match (&self.types, request.tests) {
            (None, _) => Ok(None),
            (Some(types), None) => types.blame(worker, request.edits()),
            (Some(types), Some(_)) => Ok(types.known_error(request.edits()).map(Outcome::Unviable)),
        }
    }

    /// Keeps what has spoilt one run from spoiling the next.
    fn recover(
        &self,
        worker: &mut Worker,
        parts: &[Part],
        outcome: &Outcome,
        request: &RunRequest,
    ) -> Result<()> {
        let is_ordinary = matches!(outcome, Outcome::Failed(it) if it.kind == FailureKind::Test)
            && !request.is_control;
        if request.activation == Activation::Reuse && !is_ordinary {
            if let (true, [mutant], [(file, _)]) = (request.is_control, request.mutants, parts) {
                self.unfit_files.lock().insert(mutant.id.clone(), *file);
            }
            self.pool
                .ask(worker, &Request::Forget(()), Some(RUNNERS_TIMEOUT))
                .map(drop)?;
        } else if request.is_control {
            worker.end_host();
        }
        Ok(())
    }

    /// What the rest of the command says. `is_missed` if the one mutant's code runs where no switch
    /// reaches, as in a server that outlives a run.
    fn after_green_files(
        &self,
        worker: &mut Worker,
        sites: &[usize],
        is_missed: bool,
        request: &RunRequest,
    ) -> Result<Outcome> {
        let of_types = (self.types.as_ref())
            .map(|it| it.check(worker, request, self.measured.time_of_command()));
        let outcome = of_types.unwrap_or(Ok(Outcome::Passed))?;
        if outcome != Outcome::Passed || !(is_missed || self.may_outlive_its_test(request.mutants))
        {
            return Ok(outcome);
        }
        self.needs_edit
            .lock()
            .extend(sites.first().filter(|_| sites.len() == 1));
        Ok(self.run_edited(worker, request)?.outcome)
    }

    /// Jest fails a run in which work that nothing awaits logs or imports after its file has ended. Only the
    /// real command waits for that.
    fn may_outlive_its_test(&self, mutants: &[&Mutant]) -> bool {
        let is_jest =
            (self.pool.suite.command.runner.as_ref()).is_some_and(|it| it.kind == RunnerKind::Jest);
        is_jest
            && mutants.iter().any(|it| {
                it.change.operator == Operator::Call && it.original().starts_with("await")
            })
    }

    fn group_coverage(
        &self,
        group: &[&Mutant],
        sites: &[usize],
        usual: &HashSet<usize>,
        hit: &HashSet<usize>,
    ) -> GroupCoverage {
        let (switches, mut claims) = (self.pool.switches(), Claims::default());
        group
            .iter()
            .for_each(|it| claims.add(it.path(), self.claim(it)));
        let paths = BTreeSet::from_iter(group.iter().map(|it| it.path()));
        let lost = paths
            .into_iter()
            .flat_map(|it| switches.sites_in(it))
            .filter(|it| usual.contains(it) && !hit.contains(it));
        let lost = lost.filter_map(|it| switches.sites[it].mutants.first());
        GroupCoverage {
            executed: sites.iter().map(|it| hit.contains(it)).collect(),
            lost: lost
                .filter(|it| claims.is_free(it.path(), self.claim(it)))
                .map(|it| it.change.region.clone())
                .collect(),
        }
    }

    fn run_edited(&self, worker: &mut Worker, request: &RunRequest) -> Result<RunResult> {
        let command = BareCommand(Arc::clone(&self.pool));
        let usual = self.measured.time_of_command() + RUNNERS_TIMEOUT;
        let deadline = (request.limit)(Cost::of_wall(usual)).deadline();
        Ok(command.try_edits(worker, request.edits(), deadline)?.into())
    }
}

fn add(one: Cost, other: Cost) -> Cost {
    Cost {
        wall: one.wall + other.wall,
        cpu: one.cpu + other.cpu,
        hits: one.hits.zip(other.hits).map(|it| it.0 + it.1),
    }
}

impl TestRunner for FastRunner<'_> {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            engine: EngineKind::Fast,
            workers: self.measured.baseline.constraints.workers,
            ..Capabilities::default()
        }
    }

    fn baseline(&self) -> &Baseline {
        &self.measured.baseline
    }

    fn collected(&self) -> Collected {
        self.measured.collected.clone()
    }

    fn coverage(&self, mutant: &Mutant) -> Coverage {
        match self.pool.switches().switch(mutant) {
            None => Coverage::Unknown,
            Some((site, _))
                if !self.measured.has_run(site)
                    && self.types.is_some()
                    && !mutant.checks_function() =>
            {
                Coverage::ReadAsText
            }
            Some((site, _)) => Coverage::Tests(self.measured.covering(site)),
        }
    }

    fn activations(&self, mutant: &Mutant) -> &'static [Activation] {
        match self.pool.switches().switch(mutant) {
            Some(_) => &[Activation::Live],
            None => &[Activation::Edit],
        }
    }

    fn can_reuse(&self, mutant: &Mutant) -> bool {
        self.pool.switches().switch(mutant).is_some()
    }

    fn run(&self, worker: usize, request: &RunRequest) -> Result<RunResult> {
        let switch = |it: &&Mutant| {
            self.pool
                .switches()
                .switch(it)
                .map(|(site, number)| (site, number.cast_signed()))
        };
        let switches: Option<Vec<_>> = request.mutants.iter().map(switch).collect();
        self.pool.with_worker(worker, |worker| {
            let result = match switches {
                Some(switches) => self.run_switched(worker, &switches, request)?,
                None if request.tests.is_some() => Outcome::Unusable.into(),
                None => self.run_edited(worker, request)?,
            };
            Ok(RunResult {
                refusal: worker.confinement.take_refusal(),
                ..result
            })
        })
    }

    fn slow_route(&self, mutant: &Mutant) -> Option<SlowRoute> {
        let file = &self.measured.files[*self.unfit_files.lock().get(&mutant.id)?];
        Some(SlowRoute {
            cost: "a test process of its own",
            cause: format!(
                "a test of {} takes another course when it runs again, or by itself",
                file.name
            ),
            next_step: "Have each test set up and clean up its own state.".to_owned(),
        })
    }

    fn files_read(&self) -> Vec<PathBuf> {
        self.pool.files_read()
    }

    fn explain(&self, undetected: &[Undetected]) -> Result<Vec<Explanation>> {
        explain::run(&self.pool, &self.measured, undetected)
    }
}
