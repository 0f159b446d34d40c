//! Runs the unmutated suite, and measures it.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use super::measurements::{MeasuredTest, Measurements};
use super::paused::ForkPoint;
use super::pool::WorkerPool;
use super::probes::Probes;
use super::protocol::RunConfig;
use super::recording::Recording;
use super::session::SessionEnd;
use super::worker::Worker;
use super::{origin, red};
use crate::model::{Error, Result};
use crate::runner::baseline::{self, BaselineRun, RedRun, SourceText, Timing, WorkerSlot};
use crate::runner::workers::side_by_side;
use crate::runner::{self, Baseline, Collected, EngineKind, Limit, RunConstraints, TestId};

/// Takes the measurements of one run.
struct Recorder<'a> {
    pool: &'a WorkerPool<'a>,
    probes: &'a Probes<'a>,
    engine: EngineKind,
    /// As in `RunConfig`.
    named_like: &'a [String],
}

impl Measurements {
    /// `None` unless the suite is green. The pool takes on the constraints under which it is.
    pub fn take(pool: &WorkerPool, probes: &Probes, engine: EngineKind) -> Result<Option<Self>> {
        let recorder = Recorder {
            pool,
            probes,
            engine,
            named_like: &[],
        };
        let run_on = |slot: WorkerSlot| {
            // The second round follows a red one, and has one worker.
            let is_second = slot.round == 1 && slot.constraints.workers == 1;
            if let Some(test) = pool.last_failure().filter(|_| is_second) {
                red::check(pool, &test)?;
            }
            pool.with_worker(slot.worker, |it| recorder.run_suite(it, slot))
        };
        let Some((results, constraints)) = baseline::run(
            pool.constraints().workers,
            Timing::BeforeTrials,
            &pool.context,
            run_on,
        )?
        else {
            return Ok(None);
        };
        let mut measured = results.into_iter().reduce(Self::join).unwrap_or_default();
        baseline::fits_own_timeout(&pool.context, measured.wall)?;
        for test in constraints.flaky.iter().filter(|it| !it.name.is_empty()) {
            measured.append(
                pool.with_worker(0, |it| recorder.run_flaky(it, &test.name, &constraints))?,
            );
        }
        pool.adopt(constraints);
        pool.set_preload(std::mem::take(&mut measured.preload));
        Ok(Some(measured))
    }

    /// Of the tests that are named like these, on all workers at once. `None` if many fail.
    pub fn take_of_tests(
        pool: &WorkerPool,
        probes: &Probes,
        names: &[String],
    ) -> Result<Option<Self>> {
        let recorder = Recorder {
            pool,
            probes,
            engine: EngineKind::Fast,
            named_like: names,
        };
        let constraints = pool.constraints();
        let run_on = |worker| {
            let slot = WorkerSlot {
                worker,
                round: 0,
                text: SourceText::Instrumented,
                constraints,
            };
            Ok(
                match pool.with_worker(worker, |it| recorder.run_suite(it, slot))? {
                    BaselineRun::Green(measured) => Some(measured),
                    BaselineRun::Red(_) => None,
                },
            )
        };
        let results = side_by_side(0..constraints.workers, run_on)?;
        let results = results.into_iter().collect::<Option<Vec<_>>>();
        Ok(results.and_then(|it| it.into_iter().reduce(Self::join)))
    }

    pub fn collected(&self) -> Collected {
        let skipped = HashSet::<_>::from_iter(self.skipped.iter().map(|it| &it.name));
        Collected {
            are_all_skipped: !skipped.is_empty()
                && self.tests.iter().all(|it| skipped.contains(&it.name)),
            skipped: self.skipped.clone(),
            files: self.test_files.clone(),
        }
    }

    pub fn baseline(&self, pool: &WorkerPool) -> Baseline {
        let test = |test: &MeasuredTest| runner::Test {
            id: TestId::named(&test.name),
            cost: test.cost,
            is_of_dependant: false,
        };
        Baseline {
            tests: self.tests.iter().map(test).collect(),
            start_up: self.start_up,
            wall: self.wall,
            constraints: pool.constraints().clone(),
            timeout: pool.context.settings.testing.timeout,
        }
    }
}

impl Recorder<'_> {
    fn run_suite(
        &self,
        worker: &mut Worker,
        slot: WorkerSlot,
    ) -> Result<BaselineRun<Measurements>> {
        let (pool, constraints) = (self.pool, slot.constraints);
        let left_out = constraints.left_out();
        let left_out = Vec::from_iter(
            left_out
                .iter()
                .map(|it| &*it.name)
                .filter(|it| !it.is_empty()),
        );
        // The plain engine is the reference, so it runs the suite in one piece.
        let may_split = self.engine == EngineKind::Fast && constraints.workers > 1;
        let config = RunConfig {
            left_out: left_out.clone(),
            named_like: self.named_like,
            // Some tests pass only after others, and the whole suite will tell.
            tolerated_failures: self.named_like.len().div_ceil(4),
            round: Some(slot.round),
            leaves_fork_point: self.engine == EngineKind::Fast
                && slot.text == SourceText::Instrumented,
            part: may_split.then_some((slot.worker, constraints.workers)),
            ..RunConfig::default()
        };
        let _trust = worker.confinement.trust(pool.baseline_on(slot.worker));
        let (end, recording, wall) = self.record(worker, slot.text, config)?;
        match end {
            SessionEnd::Passed(_) | SessionEnd::Died { .. }
                if recording.has_only_skipped_files() => {}
            SessionEnd::Passed(_) if recording.collected > left_out.len() => {}
            SessionEnd::Passed(_) if !constraints.form_checks.is_empty() => {}
            SessionEnd::Passed(_) if !left_out.is_empty() => {
                return Err(Error::new(
                    format!("every test is flaky: {}", left_out.join(", ")),
                    "Make the tests pass every time.",
                ));
            }
            SessionEnd::Passed(_) if !pool.context.settings.testing.skip.is_empty() => {
                return Err(Error::new(
                    "--skip-test leaves no test to run",
                    "Give it a longer part of a test's name.",
                ));
            }
            SessionEnd::Hung { .. } => return Err(baseline::too_slow(&pool.command.line)),
            SessionEnd::Failed { test, .. } => {
                pool.note_failure(&test);
                return Ok(BaselineRun::Red(recording.red_run(test)));
            }
            _ => return Ok(BaselineRun::Red(RedRun::default())),
        }
        origin::prove(pool, &worker.copy, &recording.modules)?;
        pool.note_modules(worker, &recording.modules);
        Ok(BaselineRun::Green(
            recording.finish(&self.probes.hits(worker)?, wall),
        ))
    }

    /// What a flaky test reaches by itself, or else among the others, even if it never passes.
    fn run_flaky(
        &self,
        worker: &mut Worker,
        test: &str,
        constraints: &RunConstraints,
    ) -> Result<Measurements> {
        let _trust = worker.confinement.trust(self.pool.baseline_on(0));
        let left_out = constraints.left_out();
        let left_out = left_out.iter().map(|it| &*it.name).filter(|it| *it != test);
        let whole = RunConfig {
            left_out: left_out.collect(),
            ..RunConfig::default()
        };
        let alone = RunConfig {
            tests: Some(vec![test]),
            ..RunConfig::default()
        };
        let mut measured = Measurements::default();
        for config in [&alone, &alone, &alone, &whole, &whole] {
            worker.reset()?;
            let (end, recording, wall) =
                self.record(worker, SourceText::Instrumented, config.clone())?;
            measured = recording
                .finish(&self.probes.hits(worker)?, wall)
                .with_only(|it| it == test);
            if matches!(end, SessionEnd::Passed(_)) {
                break;
            }
        }
        Ok(measured)
    }

    fn record(
        &self,
        worker: &mut Worker,
        text: SourceText,
        config: RunConfig,
    ) -> Result<(SessionEnd, Recording<'_>, Duration)> {
        let (pool, began) = (self.pool, Instant::now());
        let limit = Limit {
            total: pool.context.settings.testing.baseline_timeout,
            ..Limit::default()
        };
        let from = match self.engine {
            EngineKind::Fast => worker.reach_within(ForkPoint::Project, limit)?,
            EngineKind::Plain => ForkPoint::Fresh,
        };
        super::probes::clear_hits(worker, self.probes.count())?;
        match (text, self.engine) {
            (SourceText::Original, _) => {}
            (SourceText::Instrumented, EngineKind::Fast) => {
                worker.probes = self.probes.edits(&worker.hits, &[]);
                worker.install_probes()?
            }
            (SourceText::Instrumented | SourceText::Reformatted, _) => {
                worker.reformat(&pool.sources)?
            }
        }
        let mut recording = Recording::new(self.probes, &worker.copy, began);
        let forked = Instant::now();
        let end = recording.run(worker, &from, config, &|| limit, &pool.context.stop)?;
        Ok((end, recording, forked.elapsed()))
    }
}
