//! Completes a baseline of the likeliest tests, with one run of the whole suite on each worker.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::fs;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::hosted::HostedRunner;
use super::measurements::Measurements;
use super::paused::ForkPoint;
use super::pool::WorkerPool;
use super::probes::{self, Probes};
use super::protocol::RunConfig;
use super::recording::Recording;
use super::session::SessionEnd;
use super::worker::Worker;
use super::{group, import_users, origin, red, slow_routes};
use crate::model::{Mutant, Result};
use crate::runner::workers::side_by_side;
use crate::runner::{
    EngineKind, GroupRun, Limit, PartialSuite, SuiteRequest, TestId, TestRunner, WholeSuite,
    baseline,
};
use crate::sandbox::Running;

pub struct LikelyTests<'a> {
    pool: Arc<WorkerPool<'a>>,
    probes: Arc<Probes<'a>>,
    mutants: Vec<&'a Mutant>,
    measured: Measurements,
    flaky: BTreeSet<String>,
    /// The test that has last ended a run, with edits or without.
    suspect: Mutex<Option<String>>,
}

impl<'a> LikelyTests<'a> {
    /// As `Package::prepare_partly`.
    pub fn run(
        pool: WorkerPool<'a>,
        probes: Probes<'a>,
        mutants: &[&'a Mutant],
        names: &[String],
    ) -> Result<Option<Self>> {
        let Some(mut measured) = Measurements::take_of_tests(&pool, &probes, names)? else {
            return Ok(None);
        };
        // A test that needs others fails again, and a flake seldom does.
        let mut flaky = BTreeSet::new();
        if !measured.failed.is_empty() {
            let Some(again) = Measurements::take_of_tests(&pool, &probes, names)? else {
                return Ok(None);
            };
            flaky = &measured.failed ^ &again.failed;
            measured.failed.extend(again.failed);
        }
        pool.adopt(pool.constraints().clone());
        pool.set_preload(measured.preload.clone());
        let failed = measured.failed.clone();
        Ok(Some(Self {
            pool: Arc::new(pool),
            probes: Arc::new(probes),
            mutants: mutants.to_vec(),
            measured: measured.with_only(|it| !failed.contains(it)),
            flaky,
            suspect: Mutex::default(),
        }))
    }

    fn runner_of(&self, measured: Measurements) -> Box<dyn TestRunner + 'a> {
        Box::new(HostedRunner::new(
            Arc::clone(&self.pool),
            measured,
            Arc::clone(&self.probes),
            &self.mutants,
            EngineKind::Fast,
        ))
    }

    /// Whether no import or migration runs their code.
    fn run_only_in_tests(&self, mutants: &[&Mutant], measured: &Measurements) -> bool {
        (mutants.iter()).all(|it| measured.covering(&self.probes, it).is_some())
    }

    /// What each group's run has measured, unless it was cut short.
    fn run_groups(&self, request: &SuiteRequest) -> Result<Vec<Option<Measurements>>> {
        let workers = self.pool.constraints().workers;
        let run = |worker, position: usize, part| {
            let group = &request.groups[position];
            // Once it is red, the first run can no longer be the baseline.
            let goes_on = position > 0 && !group.is_empty();
            let config = RunConfig {
                part,
                clones: self.run_only_in_tests(group, &self.measured),
                // The likeliest tests may have needed no database, so this run may have to save one.
                round: group.is_empty().then_some(0),
                tolerated_failures: if goes_on {
                    request.tolerated_failures
                } else {
                    0
                },
                ..RunConfig::default()
            };
            (self.pool).with_worker(worker, |it| self.record(it, group, config, request))
        };
        if !self.measured.is_split {
            return side_by_side(0..request.groups.len(), |it| run(it, it, None));
        }
        let shares = side_by_side(0..workers, |it| run(it, 0, Some((it, workers))))?;
        let shares = shares.into_iter().collect::<Option<Vec<_>>>();
        Ok(vec![
            shares.and_then(|it| it.into_iter().reduce(Measurements::join)),
        ])
    }

    /// `None` unless the run gets to its end, with no refused write.
    fn record(
        &self,
        worker: &mut Worker,
        edits: &[&Mutant],
        config: RunConfig,
        request: &SuiteRequest,
    ) -> Result<Option<Measurements>> {
        let (pool, confinement) = (&*self.pool, worker.confinement.clone());
        let running = pool.baseline_on(worker.copy.worker());
        let _trust = edits.is_empty().then(|| confinement.trust(running));
        if running == Running::Baseline {
            confinement.note_reads();
        }
        let unmutated = Limit {
            total: pool.context.settings.testing.baseline_timeout,
            ..Limit::default()
        };
        let point = match edits {
            [] => ForkPoint::Probed,
            _ => ForkPoint::Project,
        };
        let from = worker.reach_within(point, unmutated)?;
        probes::clear_hits(worker, self.probes.count())?;
        for (source, edits) in self.probes.edits_around(&worker.hits, edits) {
            worker.edit(&source, edits)?;
        }
        let (hits, began) = (worker.hits.clone(), Instant::now());
        let mut recording = Recording::new(&self.probes, &worker.copy, began);
        let mut skipped = Duration::ZERO;
        if from == ForkPoint::Probed {
            recording.note_imports(&self.measured.modules);
            skipped = self.measured.start_up.wall;
        }
        let refused = OnceCell::new();
        let refusal = || match confinement.take_refusal() {
            Some(it) => Some(refused.get_or_init(|| it)),
            None => refused.get(),
        };
        let limit = &|| {
            let limit = match edits {
                [] => unmutated,
                _ if fs::read(&hits).is_ok_and(|it| it.contains(&1)) => request.limit_near_edits,
                _ => request.limit,
            };
            // After a refusal, the rest of the run would be wasted.
            let total = refusal().map(|_| Duration::ZERO).or(limit.total);
            Limit { total, ..limit }
        };
        let is_whole = config.tests.is_none();
        let end = recording.run(worker, &from, config, limit, &pool.context.stop)?;
        if let SessionEnd::Failed { test, .. } = &end {
            *self.suspect.lock() = Some(test.clone());
        }
        match &end {
            _ if !edits.is_empty() => {}
            SessionEnd::Hung { .. } => return Err(baseline::too_slow(&pool.command.line)),
            SessionEnd::Failed { test, .. } => pool.note_failure(test),
            _ => {}
        }
        if let Some(refusal) = refusal() {
            if running == Running::Baseline {
                let route = slow_routes::of_refusal(refusal);
                pool.context.notice(route.notice(edits.len()));
            }
            return Ok(None);
        }
        // A test may end the process with status 0. Only a whole run that ends by itself lists its modules.
        let has_ended = !is_whole || !recording.modules.is_empty();
        if !matches!(end, SessionEnd::Passed(_)) || !has_ended {
            return Ok(None);
        }
        origin::prove(pool, &worker.copy, &recording.modules)?;
        pool.note_modules(worker, &recording.modules);
        let hits = self.probes.hits(worker)?;
        Ok(Some(recording.finish(&hits, began.elapsed() + skipped)))
    }

    /// The tests that run the code of `mutants`, or use what it defines. `None` if any may.
    fn tests_of(&self, measured: &Measurements, mutants: &[&Mutant]) -> Option<BTreeSet<usize>> {
        let users = import_users::find(&self.pool, measured, &self.probes, mutants);
        let mut tests = BTreeSet::new();
        for mutant in mutants {
            tests.extend(match users.get(&mutant.id) {
                Some(users) => users.are_all_known.then_some(&*users.tests)?,
                None => measured.covering(&self.probes, mutant)?,
            });
        }
        Some(tests)
    }

    /// Runs these tests of `whole` unmutated, on each of the request's workers at once.
    fn run_again(
        &self,
        whole: &Measurements,
        tests: &BTreeSet<usize>,
        request: &SuiteRequest,
    ) -> Result<Option<Measurements>> {
        if tests.is_empty() {
            return Ok(Some(Measurements::default()));
        }
        let config = RunConfig {
            tests: Some(tests.iter().map(|&it| &*whole.tests[it].name).collect()),
            clones: true,
            round: Some(0),
            ..RunConfig::default()
        };
        let run = |it: &mut Worker| self.record(it, &[], config.clone(), request);
        let runs = side_by_side(0..request.groups.len(), |it| self.pool.with_worker(it, run))?;
        let runs = runs.into_iter().collect::<Option<Vec<_>>>();
        Ok(runs.and_then(|it| it.into_iter().next()))
    }

    /// The first of `runs`, with the tests that reach its edits measured anew. `None` if it cannot
    /// stand for the baseline.
    fn as_baseline(
        &self,
        request: &SuiteRequest,
        runs: &[Option<Measurements>],
    ) -> Result<Option<Measurements>> {
        let (Some(mut whole), edits) = (runs[0].clone(), &request.groups[0]) else {
            return Ok(None);
        };
        whole.join_all_but_tests(&self.measured);
        let Some(mut mutated) = self.tests_of(&whole, edits) else {
            return Ok(None);
        };
        let reaching = mutated.clone();
        whole.replace_tests(&self.measured, &mut mutated);
        // Any other gap in the coverage shows in confirmation, but nothing confirms `unreached`.
        let may_miss_code = |whole: &Measurements| {
            let is_unreached = |it: &&Mutant| whole.covering(&self.probes, it) == Some(&[]);
            !edits.is_empty() && self.mutants.iter().any(is_unreached)
        };
        if may_miss_code(&whole) {
            return Ok(None);
        }
        // A test that a worker has not passed may collide with its twin on another.
        let failed = runs.iter().flatten().flat_map(|it| &it.failed);
        let mut tests = BTreeSet::from_iter(failed.filter_map(|it| whole.position(it)));
        if runs.iter().any(Option::is_none) {
            tests.extend(whole.reach.iter().flat_map(|it| &it.tests));
        }
        tests.retain(|&it| self.measured.position(&whole.tests[it].name).is_none());
        // They run together and in order, since an edit may have hidden what one leaves for another.
        if !mutated.is_empty() {
            tests.extend(reaching);
        }
        let Some(again) = self.run_again(&whole, &tests, request)? else {
            return Ok(None);
        };
        whole.replace_tests(&again, &mut mutated);
        Ok((mutated.is_empty() && !may_miss_code(&whole)).then_some(whole))
    }

    /// `runs` are those of the request. If the first has edits and will not do, an unmutated one follows.
    fn baseline(
        &self,
        request: &SuiteRequest,
        runs: &[Option<Measurements>],
    ) -> Result<Option<Measurements>> {
        let suspect = self.suspect.lock().take();
        if let Some(test) = suspect.filter(|_| runs[0].is_none()) {
            red::check(&self.pool, &test)?;
        }
        let is_red = |(group, run): (&Vec<_>, &Option<_>)| group.is_empty() && run.is_none();
        if request.groups.iter().zip(runs).any(is_red) {
            return Ok(None);
        }
        match self.as_baseline(request, runs)? {
            None if !request.groups[0].is_empty() => {
                (self.pool.context.emit)(super::BASELINE);
                let groups = &vec![Vec::new(); request.groups.len()];
                let request = SuiteRequest { groups, ..*request };
                self.baseline(&request, &self.run_groups(&request)?)
            }
            whole => Ok(whole),
        }
    }

    fn group_run(&self, whole: &Measurements, group: &[&Mutant], run: &Measurements) -> GroupRun {
        let reach = |it: &Mutant| Some(&run.reach[self.probes.number(it)?]);
        let is_hit = |it: &Mutant| reach(it).is_some_and(|it| it.is_hit());
        let watched = group::probes(whole, &self.probes, group);
        let name = |&test: &usize| &run.tests[test].name;
        let mut members_in = vec![0; run.tests.len()];
        for member in group {
            match run.covering(&self.probes, member) {
                Some(tests) => tests.iter().for_each(|&it| members_in[it] += 1),
                None => members_in.iter_mut().for_each(|it| *it += 1),
            }
        }
        let passed_alone = |member: &&Mutant| {
            let tests = run.covering(&self.probes, member).unwrap_or_default();
            let tests = tests.iter().filter(|&&it| members_in[it] == 1).map(name);
            let tests = tests.filter(|it| !run.failed.contains(*it));
            tests.filter_map(|it| whole.position(it)).collect()
        };
        GroupRun {
            failed: run.failed.iter().cloned().collect(),
            coverage: group::coverage(&watched, group, is_hit),
            passed_alone: group.iter().map(passed_alone).collect(),
        }
    }
}

impl<'a> PartialSuite<'a> for LikelyTests<'a> {
    fn runner(&self) -> Box<dyn TestRunner + 'a> {
        self.runner_of(self.measured.clone())
    }

    fn failed_tests(&self) -> Vec<TestId> {
        let failed = self.measured.failed.iter().cloned();
        failed
            .chain(self.pool.last_failure())
            .map(TestId::named)
            .collect()
    }

    fn flaky_tests(&self) -> Vec<TestId> {
        self.flaky.iter().map(TestId::named).collect()
    }

    fn complete(&self, request: &SuiteRequest) -> Result<Option<WholeSuite<'a>>> {
        let runs = self.run_groups(request)?;
        let Some(mut whole) = self.baseline(request, &runs)? else {
            return Ok(None);
        };
        baseline::fits_own_timeout(&self.pool.context, whole.wall)?;
        self.pool.set_preload(std::mem::take(&mut whole.preload));
        let of_group = |(group, run): (&Vec<&Mutant>, &Option<Measurements>)| {
            // The run may have had a copy of an unedited migration, which has turned out to run an edit.
            let [before, now] =
                [&self.measured, &whole].map(|it| self.run_only_in_tests(group, it));
            Some(self.group_run(&whole, group, run.as_ref().filter(|_| before == now)?))
        };
        let runs = request.groups.iter().zip(&runs).map(of_group).collect();
        Ok(Some(WholeSuite {
            runner: self.runner_of(whole),
            runs,
        }))
    }
}
