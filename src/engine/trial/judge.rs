//! The judge of one suite: its runner, and all that has been learnt of its tests. Every run goes through here.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::Surroundings;
use super::flakes::Flakes;
use super::order::TestOrder;
use super::results::EarlyResult;
use super::reuse_record::ReuseRecord;
use super::timeout::Timeouts;
use crate::model::{Error, Mutant, MutantId, Result};
use crate::runner::{
    Activation, Attempt, Cost, Coverage, Outcome, RunRequest, RunResult, TestId, TestRunner,
};

pub struct Judge<'a> {
    pub runner: Box<dyn TestRunner + 'a>,
    pub(super) around: &'a Surroundings<'a>,
    pub(super) order: TestOrder,
    pub(super) flakes: Flakes,
    pub(super) timeouts: Timeouts,
    pub(super) reuse: ReuseRecord,
    pub(super) early: HashMap<MutantId, EarlyResult>,
    /// Of all tests in the baseline, without the start-up.
    pub(super) time_of_tests: Duration,
    pub(super) all_tests: Arc<[usize]>,
    /// As `screening_time`.
    pub(super) screening_time_of_all: Duration,
    /// Whether a control of an activation and a selection has ever passed.
    pub(super) has_passed: Mutex<HashMap<ControlKey, bool>>,
}

/// Which tests meet which mutants, and how.
#[derive(Clone, Copy)]
pub struct Experiment<'a> {
    pub mutants: &'a [&'a Mutant],
    pub activation: Activation,
    /// As in `RunRequest`.
    pub tests: Option<&'a [usize]>,
}

type ControlKey = (Activation, Option<Vec<usize>>);

impl Experiment<'_> {
    pub(super) fn key(&self) -> ControlKey {
        (self.activation, self.tests.map(<[usize]>::to_vec))
    }
}

#[derive(Clone, Copy, Default)]
pub struct RunOptions {
    pub is_control: bool,
    pub attempt: Attempt,
    pub is_alone: bool,
    pub rechecks: bool,
    /// What each step may cost beyond its usual, if that is more than controls have shown.
    pub extra: Cost,
}

impl<'a> Judge<'a> {
    pub fn new(runner: Box<dyn TestRunner + 'a>, around: &'a Surroundings<'a>) -> Self {
        let baseline = runner.baseline();
        let all_tests = Arc::<[_]>::from_iter(0..baseline.tests.len());
        let suite = Self {
            screening_time_of_all: all_tests.iter().map(|&it| runner.screening_time(it)).sum(),
            all_tests,
            order: TestOrder::of(baseline),
            reuse: ReuseRecord::default(),
            early: HashMap::new(),
            time_of_tests: baseline.tests.iter().map(|it| it.cost.wall).sum(),
            flakes: Flakes::new(&baseline.constraints),
            timeouts: Timeouts::new(baseline, runner.capabilities().engine),
            has_passed: Mutex::default(),
            around,
            runner,
        };
        for test in &suite.runner.baseline().constraints.form_checks {
            around.notice(format!(
                "{} checks the form of the source, as a formatter or linter does. It is left out, \
                 and kills no mutant.",
                test.name
            ));
        }
        suite
            .flakes
            .flaky()
            .iter()
            .for_each(|it| suite.name_as_flaky(it));
        suite
    }

    pub(super) fn into_flakes(self) -> Flakes {
        self.flakes
    }

    pub(super) fn name_as_flaky(&self, test: &TestId) {
        self.around.notice(format!(
            "{} is flaky: it failed and then passed without any change. It kills a mutant only by \
             failing with it many times over.",
            test.name
        ));
    }

    /// A flaky test may not have shown all that it covers, so an undetected mutant may not stay so.
    pub fn has_flaky_tests(&self) -> bool {
        !self.flakes.flaky().is_empty()
    }

    /// About how long a run of the whole suite takes.
    pub fn confirmation_time(&self) -> Duration {
        let capabilities = self.runner.capabilities();
        let shares = if capabilities.splits_suite {
            capabilities.workers
        } else {
            1
        };
        match capabilities.isolates_tests {
            true => Duration::ZERO,
            false => self.runner.baseline().wall / shares as u32,
        }
    }

    /// As the runner gives it, less the form checks.
    pub(super) fn coverage(&self, mutant: &Mutant) -> Coverage {
        let (mut coverage, baseline) = (self.runner.coverage(mutant), self.runner.baseline());
        let form_checks = &baseline.constraints.form_checks;
        if let (Coverage::Tests(tests), false) = (&mut coverage, form_checks.is_empty()) {
            tests.retain(|&it| !form_checks.contains(&baseline.tests[it].id));
        }
        coverage
    }

    /// What the tests cost in the baseline.
    pub(super) fn usual_cost(&self, tests: Option<&[usize]>) -> Cost {
        let baseline = self.runner.baseline();
        let costs =
            |tests: &[usize]| Vec::from_iter(tests.iter().map(|&it| baseline.tests[it].cost));
        tests
            .map(costs)
            .map_or(Cost::of_wall(baseline.wall), |costs| Cost {
                wall: costs.iter().map(|it| it.wall).sum(),
                cpu: costs.iter().map(|it| it.cpu).sum(),
                hits: costs.iter().map(|it| it.hits).sum(),
            })
    }

    /// About what the tests take in a trial that a confirmation follows.
    pub(super) fn screening_time(&self, tests: &[usize]) -> Duration {
        tests.iter().map(|&it| self.runner.screening_time(it)).sum()
    }

    pub(super) fn run(
        &self,
        thread: usize,
        experiment: Experiment,
        options: RunOptions,
    ) -> Result<RunResult> {
        Ok(self.run_and_widen(thread, experiment, options)?.0)
    }

    /// Also says whether the run wrote to a place that no unmutated run has yet. Only a control
    /// that runs alone is free to.
    pub(super) fn run_and_widen(
        &self,
        thread: usize,
        experiment: Experiment,
        options: RunOptions,
    ) -> Result<(RunResult, bool)> {
        let left_out = self.flakes.left_out();
        let extra = options.extra.max(self.timeouts.extra());
        // Alone, a test may have to set up what any number of earlier tests did.
        let anything = self.runner.baseline().wall;
        let limit = |usual| match options.is_control {
            _ if experiment.activation == Activation::Reuse => self.timeouts.tight(usual, extra),
            true => {
                let anything = Cost {
                    cpu: anything,
                    ..Cost::of_wall(anything)
                };
                self.timeouts
                    .limit(usual, extra.max(anything), Attempt::Retry)
            }
            false => self.timeouts.limit(usual, extra, options.attempt),
        };
        let capabilities = self.runner.capabilities();
        // A reload would have to collect the tests anew on each worker.
        let takes_all = capabilities.splits_suite
            && experiment.tests.is_none()
            && experiment.activation != Activation::Reload;
        let run = |is_alone| {
            let request = RunRequest {
                mutants: experiment.mutants,
                is_control: options.is_control,
                activation: experiment.activation,
                tests: experiment.tests,
                left_out: &left_out,
                limit: &limit,
                attempt: options.attempt,
                is_alone: is_alone || takes_all,
                rechecks: options.rechecks,
                is_screening: !options.is_control
                    && (experiment.mutants.iter()).all(|it| self.around.must_confirm(it)),
            };
            let worker = thread % capabilities.workers;
            let run = || twice(|| self.runner.run(worker, &request));
            let (result, has_widened) =
                self.around
                    .workers
                    .lease(worker, is_alone || takes_all, || {
                        match experiment.activation {
                            _ if is_alone || takes_all => self.around.idle.end_all(),
                            Activation::Reuse => {}
                            _ => self.around.idle.end(worker),
                        }
                        match options.is_control && is_alone {
                            true => {
                                // No daemon that a mutant has left may have the control's rights.
                                (self.around.end_orphans)();
                                self.around.writes.with_control(run)
                            }
                            false => (run(), false),
                        }
                    });
            Ok((result?, has_widened))
        };
        match run(options.is_alone)? {
            (result, _) if result.outcome == Outcome::Disturbed => run(true),
            result => Ok(result),
        }
    }
}

/// A runner replaces a worker that has died, so a second try may well succeed.
fn twice<T>(work: impl Fn() -> Result<T>) -> Result<T> {
    work().or_else(|error| match error {
        Error::Stopped => Err(error),
        Error::Problem(_) => work(),
    })
}
