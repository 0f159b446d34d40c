//! The unmutated run: that it is green, what each test costs, and which tests reach each site.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::{Duration, Instant};

use super::bench::Bench;
use super::limits::{Cost, Limit};
use super::origin;
use super::probes::Probes;
use super::protocol::{Job, Message};
use super::recording::Recording;
use super::session::{Outcome, Watch};
use super::worker::{Place, Worker};
use crate::lang::steady::{self, Attempt, Failure};
use crate::model::{Error, Result};

#[derive(Debug, Default)]
pub struct Baseline {
    /// In the suite's own order.
    pub tests: Vec<Test>,
    pub positions: HashMap<String, usize>,
    /// By probe number.
    pub reach: Vec<Reach>,
    /// Start-up and collection, or shutdown if that is longer.
    pub start_up: Cost,
    pub slowest: Cost,
    pub wall: Duration,
    /// Mutated files that ran before they were imported, as `runpy` or a child process can do.
    pub run_before_import: HashSet<String>,
    /// Mutated files that tests read as text.
    pub read_as_text: HashSet<String>,
    pub late_modules: Vec<String>,
}

#[derive(Debug)]
pub struct Test {
    pub name: String,
    /// Known for runners that can collect one file alone.
    pub file: Option<String>,
    pub cost: Cost,
}

#[derive(Clone, Debug, Default)]
pub struct Reach {
    /// The site ran during an import or outside any test, so every test may depend on it.
    pub at_import: bool,
    /// Positions in `Baseline::tests`, ascending.
    pub tests: Vec<usize>,
}

impl Baseline {
    /// `None` unless the suite is green. The bench takes on the conditions under which it is.
    pub fn settle(bench: &mut Bench, from: &Place, probes: &Probes) -> Result<Option<Self>> {
        let attempt = |index, flaky: &_| {
            bench.with_worker(index, |worker| {
                Self::record(bench, worker, from, probes, flaky)
            })
        };
        let Some((mut baseline, conditions)) =
            steady::baseline(bench.conditions.workers, bench.context, attempt)?
        else {
            return Ok(None);
        };
        steady::fits_own_timeout(bench.context, baseline.wall)?;
        bench.conditions = conditions;
        bench.late_modules = std::mem::take(&mut baseline.late_modules);
        Ok(Some(baseline))
    }

    fn record(
        bench: &Bench,
        worker: &mut Worker,
        from: &Place,
        probes: &Probes,
        flaky: &BTreeSet<String>,
    ) -> Result<Attempt<Self>> {
        let began = Instant::now();
        let timeout = bench.context.settings.testing.baseline_timeout;
        let (limit, stop) = (&|_: Option<&str>| Limit::default(), &bench.context.stop);
        let from = worker.reach(
            bench,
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
        let job = Job {
            hits: Some(&hits),
            record: true,
            left_out,
            ..Job::default()
        };
        let mut recording = Recording::new(probes, worker.copy.locate("."), began);
        let observe = &mut |message: &Message| recording.observe(message);
        let forked = Instant::now();
        match worker.run(
            bench,
            &from,
            &job,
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
            Outcome::Passed(_) if !bench.context.settings.testing.skip.is_empty() => {
                return Err(Error::new(
                    "--skip-test leaves no test to run",
                    "Give it a longer part of a test's name.",
                ));
            }
            Outcome::Hung { .. } => return Err(too_slow(bench)),
            Outcome::Failed { test, .. } => return Ok(Attempt::Red(recording.failure(test))),
            _ => return Ok(Attempt::Red(Failure::default())),
        }
        origin::prove(bench, &worker.copy, &recording.modules)?;
        Ok(Attempt::Green(
            recording.finish(&probes.hits(worker)?, forked.elapsed()),
        ))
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

pub fn too_slow(bench: &Bench) -> Error {
    Error::new(
        format!(
            "`{}` did not finish within the baseline timeout",
            bench.command.line
        ),
        "Raise --baseline-timeout, or choose fewer tests with --tests.",
    )
}
