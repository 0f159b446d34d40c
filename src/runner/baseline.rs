//! Reaches a green baseline that holds under the conditions of the run, or finds that there is none.

use std::collections::BTreeSet;
use std::time::Duration;

use super::workers::side_by_side;
use super::{Context, RunConstraints, TestId};
use crate::model::{Error, Result};

/// A suite with more flaky tests and form checks than this is simply red.
const MOST_LEFT_OUT: usize = 5;

/// One unmutated run of the suite, which may stop at its first failure.
pub enum BaselineRun<T> {
    Green(T),
    Red(RedRun),
}

#[derive(Default)]
pub struct RedRun {
    /// Where the runner names it.
    pub test: Option<TestId>,
    pub passed: BTreeSet<TestId>,
}

impl RedRun {
    fn has_passed(&self, test: &Option<TestId>) -> bool {
        test.as_ref().is_some_and(|it| self.passed.contains(it))
    }
}

/// What the mutated files hold in a baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceText {
    /// With the runner's probes or switches. Without any, like `Reformatted`.
    Instrumented,
    /// With an addition that changes no behaviour, and that formatters and linters reject.
    Reformatted,
    Original,
}

/// One worker's part in one try at the baseline.
#[derive(Clone, Copy)]
pub struct WorkerSlot<'a> {
    pub worker: usize,
    /// Counted from 0.
    pub round: usize,
    pub text: SourceText,
    pub constraints: &'a RunConstraints,
}

#[derive(Clone, Copy)]
pub enum Timing {
    BeforeTrials,
    /// Other workers run mutants, so a red baseline must not widen the confinement.
    AmongTrials,
}

/// `run_on` runs the suite on one worker. Running it on all at once shows whether they disturb each
/// other, and takes no longer than on one. Gives each worker's result.
pub fn run<T: Send>(
    workers: usize,
    timing: Timing,
    context: &Context,
    run_on: impl Fn(WorkerSlot) -> Result<BaselineRun<T>> + Sync,
) -> Result<Option<(Vec<T>, RunConstraints)>> {
    let (mut rounds, mut failed_in_company) = (0.., None);
    let mut run_on_all = |constraints: &RunConstraints, text| {
        let round = rounds.next().unwrap_or_default();
        let slot = |worker| WorkerSlot {
            worker,
            round,
            text,
            constraints,
        };
        let mut results = Vec::new();
        for run in side_by_side(0..constraints.workers, |worker| run_on(slot(worker)))? {
            match run {
                BaselineRun::Green(result) => results.push(result),
                BaselineRun::Red(red) => {
                    if constraints.workers > 1 {
                        failed_in_company.clone_from(&red.test);
                    }
                    return Ok(BaselineRun::Red(red));
                }
            }
        }
        Ok(BaselineRun::Green(results))
    };
    let mut search = || search(workers, &mut run_on_all);
    let green = match timing {
        Timing::BeforeTrials => context.writes.widen_until(search)?,
        Timing::AmongTrials => search()?,
    };
    if green.as_ref().is_some_and(|(_, it)| it.workers < workers) {
        let test = failed_in_company.map_or("The suite".to_owned(), |it| it.name);
        context.notice(format!(
            "{test} passes alone but fails when several copies run at once, so fang uses one \
             worker for all its mutants. The copies may share a port, a file or a database; \
             FANG_WORKER tells workers apart.",
        ));
    }
    Ok(green)
}

/// Under a limit that the unmutated suite does not meet, every mutant would count as detected.
pub fn fits_own_timeout(context: &Context, suite: Duration) -> Result<()> {
    match context.settings.testing.timeout {
        Some(timeout) if timeout < suite => Err(Error::new(
            format!(
                "--timeout is {timeout:.1?}, but the tests take {suite:.1?} without any mutant"
            ),
            "Raise --timeout well above that, or drop it and let fang work out the limits.",
        )),
        _ => Ok(()),
    }
}

pub fn too_slow(command: &str) -> Error {
    Error::new(
        format!("`{command}` did not finish within the baseline timeout"),
        "Raise --baseline-timeout, choose fewer tests with --tests, or mend the test that hangs.",
    )
}

fn search<T>(
    workers: usize,
    mut run: impl FnMut(&RunConstraints, SourceText) -> Result<BaselineRun<T>>,
) -> Result<Option<(T, RunConstraints)>> {
    use BaselineRun::{Green, Red};
    use SourceText::{Instrumented, Original, Reformatted};
    let mut constraints = RunConstraints::on(workers);
    for _ in 0..=MOST_LEFT_OUT {
        let first = match run(&constraints, Instrumented)? {
            Green(result) => return Ok(Some((result, constraints))),
            Red(red) => red,
        };
        let alone = RunConstraints {
            workers: 1,
            ..constraints.clone()
        };
        match run(&alone, Instrumented)? {
            Green(result) => {
                if constraints != alone && matches!(run(&constraints, Instrumented)?, Red(_)) {
                    return Ok(Some((result, alone)));
                }
                let is_named = first.test.is_some();
                constraints.flaky.insert(first.test.unwrap_or_default());
                if !is_named {
                    return Ok(Some((result, constraints)));
                }
            }
            Red(second) if second.has_passed(&first.test) => constraints.flaky.extend(first.test),
            Red(second) if first.has_passed(&second.test) => constraints.flaky.extend(second.test),
            Red(RedRun { test, .. }) => {
                if matches!(run(&alone, Original)?, Red(red) if !red.has_passed(&test)) {
                    return Ok(None);
                }
                match (run(&alone, Reformatted)?, test) {
                    (Red(red), Some(test)) if red.test.as_ref() == Some(&test) => {
                        constraints.form_checks.insert(test);
                    }
                    _ => return Ok(None),
                }
            }
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Run {
        number: usize,
        workers: usize,
        text: SourceText,
    }

    /// Runs the tests a, b and c. Gives the workers, the flaky tests and the form checks.
    fn check(workers: usize, fails: fn(&str, &Run) -> bool) -> Option<(usize, String, String)> {
        let mut number = 0;
        let run = |constraints: &RunConstraints, text| {
            number += 1;
            let run = Run {
                number,
                workers: constraints.workers,
                text,
            };
            let mut passed = BTreeSet::new();
            let tests = ["a", "b", "c"].map(TestId::named);
            for test in tests
                .into_iter()
                .filter(|it| !constraints.left_out().contains(it))
            {
                if fails(&test.name, &run) {
                    let test = Some(test);
                    return Ok(BaselineRun::Red(RedRun { test, passed }));
                }
                passed.insert(test);
            }
            Ok(BaselineRun::Green(()))
        };
        let ((), found) = search(workers, run).unwrap()?;
        let names = |tests: BTreeSet<TestId>| tests.into_iter().map(|it| it.name).collect();
        Some((found.workers, names(found.flaky), names(found.form_checks)))
    }

    #[test]
    fn a_test_that_always_fails_is_red() {
        assert_eq!(check(4, |test, _| test == "b"), None);
    }

    #[test]
    fn one_flake_is_left_out_and_costs_no_worker() {
        let found = check(4, |test, run| (test, run.number) == ("b", 1));
        assert_eq!(found, Some((4, "b".into(), String::new())));
    }

    #[test]
    fn flakes_in_different_runs_are_all_found() {
        let found = check(1, |test, run| {
            matches!((test, run.number), ("c", 1 | 3) | ("a", 2))
        });
        assert_eq!(found, Some((1, "ac".into(), String::new())));
    }

    #[test]
    fn tests_that_only_fail_in_company_get_one_worker_and_stay_in() {
        let found = check(4, |test, run| test == "b" && run.workers > 1);
        assert_eq!(found, Some((1, String::new(), String::new())));
    }

    #[test]
    fn tests_that_fail_for_any_change_of_the_text_are_form_checks() {
        let found = check(2, |test, run| {
            test != "b" && run.text != SourceText::Original
        });
        assert_eq!(found, Some((2, String::new(), "ac".into())));
    }

    #[test]
    fn a_test_that_only_the_probes_break_is_no_form_check() {
        let found = check(2, |test, run| {
            test == "b" && run.text == SourceText::Instrumented
        });
        assert_eq!(found, None);
    }
}
