//! The unmutated run: that it is green, what each test costs, and which tests reach each site.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use super::limits::{Cost, Limit};
use super::origin;
use super::pool::WorkerPool;
use super::probes::Probes;
use super::protocol::{Message, RunConfig};
use super::recording::Recording;
use super::session::{Outcome, Watch};
use super::worker::{ForkPoint, Worker};
use crate::lang::steady::{self, Attempt, Conditions, Failure, Seat};
use crate::model::{Error, Mutant, Result};

#[derive(Clone, Debug, Default)]
pub struct Baseline {
    /// In the suite's own order.
    pub tests: Vec<Test>,
    pub positions: HashMap<String, usize>,
    /// By probe number.
    pub reach: Vec<Reach>,
    /// Start-up and collection, or shutdown if that is longer.
    pub start_up: Cost,
    pub slowest: Cost,
    /// Of the whole suite on one worker.
    pub wall: Duration,
    /// Whether each worker ran a share, as the project itself has it.
    pub is_split: bool,
    /// Mutated files that ran before they were imported, as `runpy` or a child process can do.
    pub run_before_import: HashSet<String>,
    /// Mutated files that tests read as text.
    pub read_as_text: HashSet<String>,
    pub late_modules: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Test {
    pub name: String,
    /// Known for runners that can collect one file alone.
    pub file: Option<String>,
    pub cost: Cost,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reach {
    /// The site ran during an import or outside any test, so every test may depend on it.
    pub at_import: bool,
    /// Positions in `Baseline::tests`, ascending.
    pub tests: Vec<usize>,
}

impl Baseline {
    /// `None` unless the suite is green. The pool takes on the conditions under which it is.
    /// A worker that has passed its share of a split suite hands that share to `meanwhile`, which
    /// can ask whether others are still at theirs.
    pub fn settle(
        pool: &WorkerPool,
        from: &ForkPoint,
        probes: &Probes,
        meanwhile: impl Fn(usize, Self, &dyn Fn() -> bool) -> Result<()> + Sync,
    ) -> Result<Option<Self>> {
        let ended = AtomicUsize::new(0);
        let attempt = |seat: Seat| {
            let record = |worker: &mut Worker| Self::record(pool, worker, from, probes, seat);
            let attempt = pool.with_worker(seat.worker, record);
            ended.fetch_add(1, Ordering::Relaxed);
            let are_others_busy = || ended.load(Ordering::Relaxed) < seat.conditions.workers;
            if let Ok(Attempt::Green(share)) = &attempt
                && share.is_split
                && are_others_busy()
            {
                meanwhile(seat.worker, share.clone(), &are_others_busy)?;
            }
            attempt
        };
        let workers = pool.conditions().workers;
        let Some((results, conditions)) = steady::baseline(workers, &pool.context, attempt)? else {
            return Ok(None);
        };
        let mut baseline = results.into_iter().reduce(Self::join).unwrap_or_default();
        steady::fits_own_timeout(&pool.context, baseline.wall)?;
        pool.adopt(conditions, std::mem::take(&mut baseline.late_modules));
        Ok(Some(baseline))
    }

    /// Adds what another worker saw. Only one of them has run the migration.
    fn join(mut self, other: Self) -> Self {
        for (ours, theirs) in self.reach.iter_mut().zip(&other.reach) {
            ours.at_import |= theirs.at_import;
        }
        if !self.is_split {
            return self;
        }
        let offset = self.tests.len();
        for (ours, theirs) in self.reach.iter_mut().zip(other.reach) {
            ours.tests.extend(theirs.tests.iter().map(|it| it + offset));
        }
        let positions = other.positions.into_iter();
        (self.positions).extend(positions.map(|(name, position)| (name, position + offset)));
        self.tests.extend(other.tests);
        self.start_up = self.start_up.max(other.start_up);
        self.slowest = self.slowest.max(other.slowest);
        self.wall += other.wall;
        self.run_before_import.extend(other.run_before_import);
        self.read_as_text.extend(other.read_as_text);
        self.late_modules.extend(other.late_modules);
        self
    }

    fn record(
        pool: &WorkerPool,
        worker: &mut Worker,
        from: &ForkPoint,
        probes: &Probes,
        seat: Seat,
    ) -> Result<Attempt<Self>> {
        let Conditions { workers, flaky } = seat.conditions;
        let _trust = worker.confinement.trust(pool.baseline_on(seat.worker));
        let began = Instant::now();
        let timeout = pool.context.settings.testing.baseline_timeout;
        let (limit, stop) = (&|_: Option<&str>| Limit::default(), &pool.context.stop);
        // The plain engine is the reference, so it runs the suite in one piece.
        let may_split = *from != ForkPoint::Fresh && *workers > 1;
        let from = worker.reach(
            pool,
            from.clone(),
            &mut Watch {
                limit,
                timeout,
                observe: &mut |_| {},
                stop,
            },
        )?;
        probes.install(worker, &[])?;
        let hits = worker.hits.clone();
        let left_out = flaky.iter().map(String::as_str).collect();
        let config = RunConfig {
            hits: Some(&hits),
            record: true,
            left_out,
            round: Some(seat.round),
            part: may_split.then_some((seat.worker, *workers)),
            ..RunConfig::default()
        };
        let mut recording = Recording::new(probes, worker.copy.locate("."), began);
        let observe = &mut |message: &Message| recording.observe(message);
        let forked = Instant::now();
        match worker.run(
            pool,
            &from,
            &config,
            &mut Watch {
                limit,
                timeout,
                observe,
                stop,
            },
        )? {
            Outcome::Passed(_) if recording.collected > flaky.len() => {}
            Outcome::Passed(_) if !flaky.is_empty() => {
                return Err(Error::new(
                    format!(
                        "every test is flaky: {}",
                        Vec::from_iter(flaky.clone()).join(", ")
                    ),
                    "Make the tests pass every time.",
                ));
            }
            Outcome::Passed(_) if !pool.context.settings.testing.skip.is_empty() => {
                return Err(Error::new(
                    "--skip-test leaves no test to run",
                    "Give it a longer part of a test's name.",
                ));
            }
            Outcome::Hung { .. } => return Err(too_slow(pool)),
            Outcome::Failed { test, .. } => return Ok(Attempt::Red(recording.failure(test))),
            _ => return Ok(Attempt::Red(Failure::default())),
        }
        origin::prove(pool, &worker.copy, &recording.modules)?;
        pool.note_modules(worker, &recording.modules);
        Ok(Attempt::Green(
            recording.finish(&probes.hits(worker)?, forked.elapsed()),
        ))
    }

    /// The tests that run the mutant's code. `None` if every test may depend on it.
    pub fn reaching(&self, probes: &Probes, mutant: &Mutant) -> Option<&[usize]> {
        let reach = &self.reach[probes.number(mutant)?];
        (!reach.at_import).then_some(&reach.tests)
    }

    pub fn position(&self, test: &str) -> Option<usize> {
        self.positions.get(test).copied()
    }

    /// `None` is start-up. A test that only exists under a mutant may be as slow as any.
    pub fn usual_cost(&self, test: Option<&str>) -> Cost {
        let known = |test| {
            self.position(test)
                .map(|position| self.tests[position].cost)
        };
        test.map_or(self.start_up, |test| known(test).unwrap_or(self.slowest))
    }
}

pub fn too_slow(pool: &WorkerPool) -> Error {
    Error::new(
        format!(
            "`{}` did not finish within the baseline timeout",
            pool.command.line
        ),
        "Raise --baseline-timeout, or choose fewer tests with --tests.",
    )
}
