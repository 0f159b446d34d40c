//! The whole suite in its own order, against real edits: the plain engine, and the last word.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::baseline::Baseline;
use super::limits::{Cost, Limit, Patience};
use super::pool::WorkerPool;
use super::protocol::RunConfig;
use super::session::{Outcome, Watch};
use super::worker::{ForkPoint, Worker};
use crate::lang::workers::side_by_side;
use crate::lang::{Batch, EngineKind, GroupRun, Tests};
use crate::model::{Error, Mutant, Result, Verdict};
use crate::sandbox::Exit;

pub struct WholeSuite<'a> {
    pub pool: Arc<WorkerPool<'a>>,
    pub baseline: Baseline,
    /// The plain engine goes by the clock alone.
    pub stops_runaways: bool,
}

impl<'a> WholeSuite<'a> {
    pub fn new(pool: Arc<WorkerPool<'a>>, baseline: Baseline) -> Self {
        Self {
            pool,
            baseline,
            stops_runaways: false,
        }
    }

    /// Hands `run` the limits that the baseline and the settings call for.
    pub fn watching<T>(
        &self,
        patience: Patience,
        set_up: Cost,
        run: impl FnOnce(&mut Watch) -> T,
    ) -> T {
        let timeout = self.pool.context.settings.testing.timeout;
        let limit = |test: Option<&str>| {
            let limit = self.limit(test, set_up, patience);
            Limit {
                clock: limit.clock.filter(|_| timeout.is_none()),
                cpu: limit.cpu.filter(|_| self.stops_runaways),
            }
        };
        run(&mut Watch {
            limit: &limit,
            timeout,
            observe: &mut |_| {},
            stop: &self.pool.context.stop,
        })
    }

    pub fn limit(&self, test: Option<&str>, set_up: Cost, patience: Patience) -> Limit {
        // A full garbage collection may strike any test, and grows with what start-up loaded.
        let collection = Cost {
            cpu: self.baseline.start_up.cpu / 40,
            ..Cost::default()
        };
        Limit::of(
            self.baseline.usual_cost(test),
            set_up.max(collection),
            patience,
        )
    }

    /// A limit that the user chose is not tried twice.
    pub fn has_own_timeout(&self) -> bool {
        self.pool.context.settings.testing.timeout.is_some()
    }

    /// `point`, or the nearest earlier one that can be forked. The copy must have no edits.
    pub fn reach(&self, worker: &mut Worker, point: ForkPoint) -> Result<ForkPoint> {
        let reach = |watch: &mut Watch| worker.reach(&self.pool, point, watch);
        self.watching(Patience::Patient, Cost::default(), reach)
    }

    /// Has `run` do a run of the whole suite on worker `index`, or a share of it on every worker.
    pub fn shared_out<T: Send>(
        &self,
        index: usize,
        run: impl Fn(&mut Worker, RunConfig) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let share = |index, part| {
            let config = RunConfig {
                part,
                ..self.pool.whole_suite()
            };
            self.pool.with_worker(index, |worker| run(worker, config))
        };
        match self.shares() {
            1 => Ok(vec![share(index, None)?]),
            shares => side_by_side(0..shares, |part| share(part, Some((part, shares)))),
        }
    }

    pub fn shares(&self) -> usize {
        match self.baseline.is_split {
            true => self.pool.conditions().workers,
            false => 1,
        }
    }

    /// Runs the suite against whatever is in the worker's copy.
    pub fn judge(
        &self,
        worker: &mut Worker,
        from: ForkPoint,
        config: &RunConfig,
    ) -> Result<Verdict> {
        // The baseline has not shown that a split suite passes in one process.
        if let (None, shares @ 2..) = (config.part, self.shares()) {
            for part in 0..shares {
                let part = Some((part, shares));
                let verdict = self.judge(
                    worker,
                    from.clone(),
                    &RunConfig {
                        part,
                        ..config.clone()
                    },
                )?;
                if verdict.status().is_detected() {
                    return Ok(verdict);
                }
            }
            return Ok(Verdict::Survived { confirmed: true });
        }
        let verdict = self.judge_once(worker, from.clone(), config)?;
        if config.clones && verdict.status().is_detected() && self.pool.databases.are_in_use() {
            // A migration may do more than a copy of its database shows.
            let clones = false;
            return self.judge_once(
                worker,
                from,
                &RunConfig {
                    clones,
                    ..config.clone()
                },
            );
        }
        Ok(verdict)
    }

    fn judge_once(
        &self,
        worker: &mut Worker,
        mut from: ForkPoint,
        config: &RunConfig,
    ) -> Result<Verdict> {
        let mut has_died = false;
        let mut patience = if self.has_own_timeout() {
            Patience::Patient
        } else {
            Patience::Brisk
        };
        loop {
            let run = |watch: &mut Watch| worker.run(&self.pool, &from, config, watch);
            return Ok(match self.watching(patience, Cost::default(), run)? {
                // Some libraries hang or crash in a fork whatever the mutant, and a process can
                // be killed from outside.
                Outcome::Hung { .. } if patience == Patience::Brisk => {
                    (patience, from) = (Patience::Patient, ForkPoint::Fresh);
                    continue;
                }
                Outcome::Died(_) if !has_died => {
                    (has_died, from) = (true, ForkPoint::Fresh);
                    continue;
                }
                Outcome::Passed(_) => Verdict::Survived { confirmed: true },
                Outcome::Failed {
                    test, exception, ..
                } => failure(test, &exception),
                Outcome::Broken { detail } => Verdict::Crashed { detail },
                Outcome::Died(exit) => Verdict::Crashed {
                    detail: crash_detail(exit),
                },
                Outcome::Runaway { .. } | Outcome::Hung { .. } => Verdict::Timeout,
                Outcome::Paused { .. } | Outcome::Unusable => {
                    return Err(Error::new(
                        "a test process did not run its suite",
                        "Use --engine plain.",
                    ));
                }
            });
        }
    }

    fn judge_afresh(&self, index: usize, group: &[&Mutant]) -> Result<Verdict> {
        self.pool.judge(index, |worker| {
            worker.apply(group)?;
            self.judge(worker, ForkPoint::Fresh, &self.pool.whole_suite())
        })
    }
}

/// The verdict of a suite, from those of its shares.
pub fn first_detection(verdicts: Vec<Verdict>) -> Verdict {
    let detection = verdicts.iter().find(|it| it.status().is_detected());
    let failure = detection.or(verdicts.iter().find(|it| !it.status().is_undetected()));
    failure
        .cloned()
        .unwrap_or(Verdict::Survived { confirmed: true })
}

pub fn failure(test: String, exception: &str) -> Verdict {
    if exception == "MemoryError" {
        Verdict::Crashed {
            detail: format!("{test} ran out of memory"),
        }
    } else {
        Verdict::Killed { by: Some(test) }
    }
}

pub fn crash_detail(exit: Exit) -> String {
    match exit {
        Exit::Code(code) => format!("the tests exited with status {code}"),
        Exit::Signal(signal) => format!("the tests were ended by signal {signal}"),
        Exit::TimedOut => "the tests cut their link to fang".to_owned(),
    }
}

impl Batch for WholeSuite<'_> {
    fn engine(&self) -> EngineKind {
        EngineKind::Plain
    }

    fn leaves_tests_out(&self) -> bool {
        !self.pool.conditions().flaky.is_empty()
    }

    fn files_read(&self) -> Vec<PathBuf> {
        self.pool.files_read()
    }

    fn confirmation_time(&self) -> Duration {
        self.baseline.wall
    }

    fn try_one(&self, worker: usize, mutant: &Mutant, _: Tests) -> Result<Verdict> {
        self.judge_afresh(worker, &[mutant])
    }

    fn confirm(&self, worker: usize, group: &[&Mutant]) -> Result<GroupRun> {
        Ok(GroupRun::of(
            self.judge_afresh(worker, group)?,
            vec![false; group.len()],
        ))
    }
}
