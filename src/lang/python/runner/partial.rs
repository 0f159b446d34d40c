//! Completes a baseline of the likeliest tests, with one run of the whole suite on each worker.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::hosted::HostedRunner;
use super::measurements::Measurements;
use super::paused::ForkPoint;
use super::pool::WorkerPool;
use super::probes::{self, Probes};
use super::protocol::{Message, RunConfig};
use super::recording::Recording;
use super::session::{SessionEnd, Watch};
use super::worker::Worker;
use super::{group, import_users, origin, slow_routes};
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
}

impl<'a> LikelyTests<'a> {
    /// As `Package::prepare_partly`.
    pub fn run(
        pool: WorkerPool<'a>,
        probes: Probes<'a>,
        mutants: &[&'a Mutant],
        names: &[String],
    ) -> Result<Option<Self>> {
        let measured = Measurements::take_some(&pool, &probes, names)?;
        Ok(measured.map(|measured| Self {
            pool: Arc::new(pool),
            probes: Arc::new(probes),
            mutants: mutants.to_vec(),
            measured,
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

    /// What each group's run has measured, unless it was cut short.
    fn run_groups(&self, request: &SuiteRequest) -> Result<Vec<Option<Measurements>>> {
        let workers = self.pool.constraints().workers;
        let run = |worker, position: usize, part| {
            let group = &request.groups[position];
            let runs_in_tests = |it: &&Mutant| self.measured.covering(&self.probes, it).is_some();
            let clones = group.iter().all(runs_in_tests);
            let config = RunConfig {
                part,
                clones,
                // The likeliest tests may have needed no database, so this run may have to save one.
                round: (position == 0 && clones).then_some(0),
                tolerated_failures: request.tolerated_failures * usize::from(!group.is_empty()),
                ..RunConfig::default()
            };
            (self.pool).with_worker(worker, |it| self.record(it, group, config, request.limit))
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

    /// `limit` is for a run with edits. `None` unless the run gets to its end, with no refused write.
    fn record(
        &self,
        worker: &mut Worker,
        edits: &[&Mutant],
        config: RunConfig,
        limit: Limit,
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
        let (point, limit) = match edits {
            [] => (ForkPoint::Probed, unmutated),
            _ => (ForkPoint::Project, limit),
        };
        let from = worker.reach_within(point, unmutated)?;
        probes::clear_hits(worker, self.probes.count())?;
        for (source, edits) in self.probes.edits_around(&worker.hits, edits) {
            worker.edit(&source, edits)?;
        }
        let (hits, began) = (worker.hits.clone(), Instant::now());
        let config = RunConfig {
            hits: Some(&hits),
            record: true,
            ..config
        };
        let mut recording = Recording::new(&self.probes, &worker.copy, began);
        let mut skipped = Duration::ZERO;
        if from == ForkPoint::Probed {
            recording.note_imports(&self.measured.modules);
            skipped = self.measured.start_up.wall;
        }
        // The test under way, and the first one with a refused write.
        let (current, refused) = (RefCell::new(None), OnceCell::new());
        let note_refusal = || {
            if confinement.take_refusal().is_some() {
                refused.get_or_init(|| current.borrow().clone());
            }
            refused.get().is_some()
        };
        let watch = &mut Watch {
            // After a refusal, the rest of the run would be wasted.
            limit: &|test| {
                let total = note_refusal().then_some(Duration::ZERO).or(limit.total);
                *current.borrow_mut() = test.map(str::to_owned);
                Limit { total, ..limit }
            },
            observe: &mut |message: &Message| recording.observe(message),
            stop: &pool.context.stop,
        };
        let end = worker.run(&from, &config, watch)?;
        let is_whole = config.tests.is_none();
        if matches!(end, SessionEnd::Hung { .. }) && edits.is_empty() {
            return Err(baseline::too_slow(&pool.command.line));
        }
        if note_refusal() {
            if running == Running::Baseline {
                let route = slow_routes::of_refusal(refused.get().cloned().flatten());
                pool.context.notice(route.notice(edits.len()));
            }
            return Ok(None);
        }
        let has_ended = !(is_whole && recording.modules.is_empty());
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

    /// The measurements of an unmutated suite, from the first run and from further ones of single tests.
    fn baseline(
        &self,
        groups: &[Vec<&Mutant>],
        runs: &[Option<Measurements>],
    ) -> Result<Option<Measurements>> {
        let Some(mut whole) = runs[0].clone() else {
            return Ok(None);
        };
        whole.join_loading(&self.measured);
        whole.start_up = whole.start_up.max(self.measured.start_up);
        let is_known = |it: &&Mutant| self.measured.covering(&self.probes, it).is_some();
        let has_spread = |it: &&Mutant| is_known(it) && whole.covering(&self.probes, it).is_none();
        let mut mutated = match self.tests_of(&whole, &groups[0]) {
            Some(tests) if !groups[0].iter().any(has_spread) => tests,
            _ => return Ok(None),
        };
        let is_explained = |it: &String| whole.position(it).is_some_and(|it| mutated.contains(&it));
        if !whole.failed.iter().all(is_explained) {
            return Ok(None);
        }
        whole.take_over(&self.measured, &mut mutated);
        // A test that a worker has not passed may collide with its twin on another.
        let failed = runs[1..].iter().flatten().flat_map(|it| &it.failed);
        let mut tests = BTreeSet::from_iter(failed.filter_map(|it| whole.position(it)));
        if runs.iter().any(Option::is_none) {
            tests.extend(whole.reach.iter().flat_map(|it| &it.tests));
        }
        tests.retain(|&it| self.measured.position(&whole.tests[it].name).is_none());
        tests.extend(&mutated);
        if !tests.is_empty() {
            let config = RunConfig {
                tests: Some(tests.iter().map(|&it| &*whole.tests[it].name).collect()),
                clones: true,
                ..RunConfig::default()
            };
            let run = |it: &mut Worker| self.record(it, &[], config.clone(), Limit::default());
            let again = side_by_side(0..runs.len(), |it| self.pool.with_worker(it, run))?;
            match again.into_iter().collect::<Option<Vec<_>>>() {
                Some(again) => whole.take_over(&again[0], &mut mutated),
                None => return Ok(None),
            }
        }
        Ok(mutated.is_empty().then_some(whole))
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
        self.measured.failed.iter().map(TestId::named).collect()
    }

    fn complete(self: Box<Self>, request: &SuiteRequest) -> Result<Option<WholeSuite<'a>>> {
        let runs = self.run_groups(request)?;
        let is_red = |(group, run): (&Vec<_>, &Option<_>)| group.is_empty() && run.is_none();
        if request.groups.iter().zip(&runs).any(is_red) {
            return Ok(None);
        }
        let Some(mut whole) = self.baseline(request.groups, &runs)? else {
            return Ok(None);
        };
        baseline::fits_own_timeout(&self.pool.context, whole.wall)?;
        let constraints = self.pool.constraints().clone();
        (self.pool).adopt(constraints, std::mem::take(&mut whole.preload));
        let of_group = |(group, run): (&Vec<&Mutant>, &Option<Measurements>)| {
            Some(self.group_run(&whole, group, run.as_ref()?))
        };
        let runs = request.groups.iter().zip(&runs).map(of_group).collect();
        Ok(Some(WholeSuite {
            runner: self.runner_of(whole),
            runs,
        }))
    }
}
