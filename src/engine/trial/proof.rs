//! The kill rule: a test kills if it fails with the mutant, passes without it, and fails with it again.
//!
//! A runaway is not repeated. A wait is, under wide limits, and needs a quick control on either
//! side. A test that has been seen to flake must go through several rounds.

use super::judge::{Experiment, Judge, RunOptions};
use super::results::Detection;
use crate::model::{Error, MutantReport, Result, Verdict};
use crate::runner::{Activation, Attempt, Cost, Failure, FailureKind, Outcome, TestId};
use crate::sandbox::Refusal;

/// How often a control is tried, if its tests have never passed by themselves and if they have.
const FIRST_CONTROL_TRIES: usize = 2;
const CONTROL_TRIES: usize = 3;
/// How many controls after a timeout may be slow, and how often one may show a new place to write.
const MOST_SETBACKS: usize = 10;

/// What an experiment has shown.
pub enum Conclusion {
    Passed,
    Detected(Detection),
    /// The mutant is neither detected nor undetected: it is unviable, or its write was refused.
    SetAside(Verdict),
    /// The activation or the selection does not work for this mutant.
    Unusable,
    /// A test failed, with the mutant or without, and the mutant has not been shown to be the cause.
    Unproven(Failure),
    /// This test failed after others, and then passed alone.
    Unrepeated(TestId),
}

/// A failure with the mutant, and the conditions that it occurred under.
#[derive(Clone)]
struct Suspicion {
    failure: Failure,
    options: RunOptions,
}

impl Failure {
    /// Without a name, it stands for the suite.
    pub(super) fn test(&self) -> TestId {
        self.tests.first().cloned().unwrap_or_default()
    }

    fn is_timeout(&self) -> bool {
        matches!(self.kind, FailureKind::Runaway | FailureKind::Wait)
    }

    fn detection(self, rounds: usize) -> Conclusion {
        let test = self.test();
        let verdict = match self.kind {
            FailureKind::Test => Verdict::Killed {
                by: self.tests.into_iter().next().map(|it| it.name),
            },
            FailureKind::Crash(detail) => Verdict::Crashed { detail },
            FailureKind::Runaway | FailureKind::Wait => Verdict::Timeout,
        };
        Conclusion::Detected(Detection {
            verdict,
            test,
            rounds,
        })
    }
}

impl Judge<'_> {
    /// Runs the tests against one mutant, and looks into a failure.
    pub(super) fn examine(&self, thread: usize, experiment: Experiment) -> Result<Conclusion> {
        self.examine_as(thread, experiment, Attempt::First)
    }

    fn examine_as(
        &self,
        thread: usize,
        experiment: Experiment,
        attempt: Attempt,
    ) -> Result<Conclusion> {
        let options = RunOptions {
            attempt,
            rechecks: self.can_recheck(experiment),
            ..RunOptions::default()
        };
        let first = match self.run_mutant(thread, experiment, options)? {
            Ok(suspicion) => suspicion,
            Err(conclusion) => return Ok(conclusion),
        };
        let (failure, test) = (first.failure.clone(), first.failure.test());
        let mut extra_rounds = 0;
        if let Some(tests) = failure.selection.as_deref() {
            let ran_first = experiment
                .tests
                .is_some_and(|it| !tests.is_empty() && it.starts_with(tests));
            let alone = Experiment {
                tests: Some(tests),
                ..experiment
            };
            match self.prove_alone(thread, alone, first.clone(), ran_first)? {
                Conclusion::Passed
                    if failure.kind == FailureKind::Wait && attempt == Attempt::First =>
                {
                    return match experiment.tests == Some(tests) {
                        true => Ok(Conclusion::Passed),
                        false => self.examine_as(thread, experiment, Attempt::Retry),
                    };
                }
                Conclusion::Passed if ran_first && !failure.is_timeout() => {
                    self.flakes.doubt(&test);
                    if experiment.tests == Some(tests) {
                        return Ok(Conclusion::Passed);
                    }
                }
                // Either the test needs those before it to fail, or it has flaked.
                Conclusion::Passed if experiment.tests.is_some() && !failure.is_timeout() => {
                    return Ok(Conclusion::Unrepeated(test));
                }
                Conclusion::Passed => extra_rounds = usize::from(!failure.is_timeout()),
                Conclusion::Unusable | Conclusion::Unproven(_) => {}
                conclusion => return Ok(conclusion),
            }
        }
        if experiment.tests.is_some() {
            return Ok(Conclusion::Unproven(failure));
        }
        let conclusion = self.prove(thread, experiment, first, extra_rounds)?;
        if matches!(conclusion, Conclusion::Passed) && !failure.is_timeout() {
            self.flakes.doubt(&test);
        }
        Ok(conclusion)
    }

    fn can_recheck(&self, experiment: Experiment) -> bool {
        experiment.activation == Activation::Live && self.runner.capabilities().rechecks
    }

    /// The failure, or else what the run has shown.
    fn run_mutant(
        &self,
        thread: usize,
        experiment: Experiment,
        mut options: RunOptions,
    ) -> Result<std::result::Result<Suspicion, Conclusion>> {
        let mut setbacks = 0;
        loop {
            options.extra = options.extra.max(self.timeouts.extra());
            let result = self.run(thread, experiment, options)?;
            let (tests, refusal) = match (result.outcome, result.refusal) {
                (Outcome::Passed, _) => return Ok(Err(Conclusion::Passed)),
                (Outcome::Unusable | Outcome::Disturbed, _) => {
                    return Ok(Err(Conclusion::Unusable));
                }
                (Outcome::Failed(failure), None) => return Ok(Ok(Suspicion { failure, options })),
                (Outcome::Unviable(detail), None) => {
                    return Ok(Err(Conclusion::SetAside(Verdict::Unviable { detail })));
                }
                (Outcome::Failed(failure), Some(refusal)) => (failure.selection, refusal),
                (Outcome::Unviable(_), Some(refusal)) => (None, refusal),
            };
            // The unmutated tests may by now make the same write, as they do once a log is full.
            let control = Experiment {
                tests: tests.as_deref().or(experiment.tests),
                ..experiment
            };
            let alone = RunOptions {
                is_control: true,
                is_alone: true,
                ..RunOptions::default()
            };
            setbacks += 1;
            if setbacks > MOST_SETBACKS || !self.run_and_widen(thread, control, alone)?.1 {
                return Ok(Err(Conclusion::SetAside(refused(refusal))));
            }
        }
    }

    /// Takes the runner's word for a round where it can, since that needs no further process.
    fn prove_alone(
        &self,
        thread: usize,
        alone: Experiment,
        mut last: Suspicion,
        has_run_alone: bool,
    ) -> Result<Conclusion> {
        let (test, mut extra_rounds) = (last.failure.test(), 0);
        // A runaway is not repeated, so it must have occurred under the test framework's hooks.
        if last.failure.is_screened {
            last = match self.run_mutant(thread, alone, last.options)? {
                Ok(suspicion) => suspicion,
                Err(conclusion) => return Ok(conclusion),
            };
        }
        if self.can_recheck(alone)
            && !last.failure.is_timeout()
            && self.has_passed(alone) != Some(false)
            && self.flakes.rounds(&test) == 1
        {
            if !has_run_alone {
                last = match self.run_mutant(thread, alone, last.options)? {
                    Ok(suspicion) => suspicion,
                    Err(conclusion) => return Ok(conclusion),
                };
            }
            // The test must also pass as the first in its process, which needs showing only once.
            if last.failure.is_rechecked && self.has_passed(alone).is_none() {
                self.control(thread, alone, &test, &mut Attempt::First)?
                    .ok();
            }
            if last.failure.is_rechecked
                && self.has_passed(alone) == Some(true)
                && self.flakes.rounds(&test) == 1
            {
                return Ok(last.failure.detection(1));
            }
            // A round that has gone wrong on the spot may have been a flake's doing.
            extra_rounds = usize::from(!last.failure.is_rechecked && !last.failure.is_timeout());
        }
        self.prove(thread, alone, last, extra_rounds)
    }

    /// `last` occurred in this experiment, or in one with more tests.
    fn prove(
        &self,
        thread: usize,
        experiment: Experiment,
        mut last: Suspicion,
        extra_rounds: usize,
    ) -> Result<Conclusion> {
        let usual = self.usual_cost(experiment.tests);
        let (mut rounds, mut setbacks, mut follows_control) = (0, 0, false);
        let is_enough = |rounds, failure: &Failure| {
            rounds >= self.flakes.rounds(&failure.test()) + extra_rounds
        };
        while setbacks < MOST_SETBACKS {
            let mut options = RunOptions {
                rechecks: false,
                ..last.options
            };
            let test = last.failure.test();
            let extra = match self.control(thread, experiment, &test, &mut options.attempt)? {
                Ok(extra) => extra,
                Err(failure) => return Ok(Conclusion::Unproven(failure.unwrap_or(last.failure))),
            };
            options.extra = options.extra.max(extra);
            let has_waited = last.failure.kind == FailureKind::Wait;
            let is_sure_wait =
                has_waited && follows_control && last.options.attempt == Attempt::Retry;
            if is_sure_wait || last.failure.kind == FailureKind::Runaway {
                match self
                    .timeouts
                    .has_outgrown(usual, last.options.extra, options.extra)
                {
                    true => setbacks += 1,
                    false => rounds += 1,
                }
                if rounds > 0 && is_enough(rounds, &last.failure) {
                    return Ok(last.failure.detection(rounds));
                }
            }
            if has_waited || matches!(last.failure.kind, FailureKind::Crash(_)) {
                // Some libraries hang or crash only in a process that is reused.
                options.attempt = Attempt::Retry;
            }
            let mut next = match self.run_mutant(thread, experiment, options)? {
                Ok(suspicion) => suspicion,
                Err(conclusion) => return Ok(conclusion),
            };
            if next.failure.tests.contains(&test) {
                next.failure.tests = vec![test];
            } else if next.failure.test() != test && !has_waited {
                self.flakes.doubt(&test);
                self.flakes.doubt(&next.failure.test());
            }
            if !last.failure.is_timeout() && !next.failure.is_timeout() {
                rounds += 1;
                if is_enough(rounds, &next.failure) {
                    return Ok(next.failure.detection(rounds));
                }
            }
            setbacks += usize::from(next.failure.is_timeout() != last.failure.is_timeout());
            (last, follows_control) = (next, true);
        }
        Ok(Conclusion::Unproven(last.failure))
    }

    fn has_passed(&self, experiment: Experiment) -> Option<bool> {
        // The baseline has run the whole suite as the last activation does.
        let is_last = experiment.activation == self.whole_suite(experiment.mutants).activation;
        let known = self.has_passed.lock().get(&experiment.key()).copied();
        known.or((is_last && experiment.tests.is_none()).then_some(true))
    }

    /// What the tests cost beyond their usual if they pass without the mutant, or else their last
    /// failure. `attempt` becomes the one under which they pass.
    fn control(
        &self,
        thread: usize,
        experiment: Experiment,
        suspect: &TestId,
        attempt: &mut Attempt,
    ) -> Result<std::result::Result<Cost, Option<Failure>>> {
        let (has_passed, rounds) = (self.has_passed(experiment), self.flakes.rounds(suspect));
        let tries = match has_passed {
            Some(false) => 0,
            None if rounds == 1 => FIRST_CONTROL_TRIES,
            None | Some(true) => CONTROL_TRIES.max(rounds),
        };
        let remember = |passes| self.has_passed.lock().insert(experiment.key(), passes);
        let mut failures = Vec::<Failure>::new();
        while failures.len() < tries {
            // After a failure, no other worker and no process that has grown stale may be the cause.
            let is_alone = !failures.is_empty();
            // Many tests never pass alone, and a new process for each of them would cost too much.
            let is_retry = is_alone && has_passed.is_some();
            let options = RunOptions {
                is_control: true,
                attempt: if is_retry {
                    Attempt::Retry
                } else {
                    Attempt::First
                },
                is_alone,
                ..RunOptions::default()
            };
            let result = self.run(thread, experiment, options)?;
            match result.outcome {
                Outcome::Passed => self.note_flakes(&failures),
                Outcome::Failed(failure) => {
                    failures.push(failure);
                    continue;
                }
                Outcome::Unviable(_) | Outcome::Unusable | Outcome::Disturbed => break,
            }
            if is_retry {
                *attempt = Attempt::Retry;
            }
            remember(true);
            let extra = result.cost.beyond(self.usual_cost(experiment.tests));
            let Some(tests) = experiment.tests else {
                return Ok(Ok(Cost::of_wall(extra.wall)));
            };
            self.timeouts.note_extra(tests, extra);
            return Ok(Ok(extra));
        }
        if has_passed.is_none() {
            remember(false);
        }
        Ok(Err(failures.pop()))
    }

    /// `failures` are those of a control that has then passed. The first may be another worker's
    /// doing, and a wait that of a slow machine.
    fn note_flakes(&self, failures: &[Failure]) {
        for (position, failure) in failures.iter().enumerate() {
            let test = failure.test();
            self.flakes.doubt(&test);
            if position > 0 && !failure.is_timeout() && self.flakes.mark_flaky(&test) {
                self.name_as_flaky(&test);
            }
        }
    }
}

/// For a failure of the whole suite that no control could clear.
pub fn has_gone_red(failure: &Failure) -> Error {
    let test = failure.tests.first().map_or("The suite", |it| &it.name);
    Error::new(
        format!("{test} has begun to fail without any mutant, so its failures show nothing"),
        "Make it clean up after a failure, and remove what it left outside the project.",
    )
}

fn refused(Refusal { path }: Refusal) -> Verdict {
    let home = dirs::home_dir().unwrap_or_default();
    let place = path.map_or("a file".to_owned(), |path| match path.strip_prefix(home) {
        Ok(rest) if rest != path => format!("~/{}", rest.display()),
        _ => path.display().to_string(),
    });
    Verdict::Refused {
        detail: format!("{}{place}, outside its copy", MutantReport::REFUSED_WRITE),
    }
}
