//! Reaches a green baseline that holds under the conditions of the run, or finds that there is none.

use std::collections::BTreeSet;
use std::time::Duration;

use super::Context;
use super::workers::side_by_side;
use crate::model::{Error, Result};

/// A suite with more flaky tests than this is simply red.
const MOST_FLAKES: usize = 5;

/// One unmutated run of the suite, which stops at its first failure.
pub enum Attempt<T> {
    Green(T),
    Red(Failure),
}

#[derive(Default)]
pub struct Failure {
    /// Where the runner names it.
    pub test: Option<String>,
    pub passed_before: BTreeSet<String>,
}

/// What every later run of the suite must keep to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Conditions {
    pub workers: usize,
    pub flaky: BTreeSet<String>,
}

/// One worker's place in one try at the baseline.
#[derive(Clone, Copy)]
pub struct Seat<'a> {
    pub worker: usize,
    /// Counted from 0.
    pub round: usize,
    pub conditions: &'a Conditions,
}

/// `attempt` runs the suite on one worker. Running it on all at once is the control that an empty
/// mutant survives, and takes no longer than the baseline alone. Gives each worker's result.
pub fn baseline<T: Send>(
    workers: usize,
    context: &Context,
    attempt: impl Fn(Seat) -> Result<Attempt<T>> + Sync,
) -> Result<Option<(Vec<T>, Conditions)>> {
    let mut rounds = 0..;
    let mut run = |conditions: &Conditions| {
        let round = rounds.next().unwrap_or_default();
        let seat = |worker| Seat {
            worker,
            round,
            conditions,
        };
        let mut results = Vec::new();
        for attempt in side_by_side(0..conditions.workers, |worker| attempt(seat(worker)))? {
            match attempt {
                Attempt::Green(result) => results.push(result),
                Attempt::Red(failure) => return Ok(Attempt::Red(failure)),
            }
        }
        Ok(Attempt::Green(results))
    };
    let settled = context.writes.widen_until(|| settle(workers, &mut run))?;
    if let Some((_, conditions)) = &settled {
        if conditions.workers < workers {
            context.notice(
                "The tests pass alone but fail when several copies run at once, so fang uses one \
                 worker. They may share a port, a file or a database; FANG_WORKER tells workers apart.",
            );
        }
        for test in &conditions.flaky {
            name_as_flaky(test, context);
        }
    }
    Ok(settled)
}

pub fn name_as_flaky(test: &str, context: &Context) {
    context.notice(format!(
        "{test} is flaky: it failed and then passed without any change. It is left out, so \
         mutants that only it would kill survive."
    ));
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

fn settle<T>(
    workers: usize,
    mut run: impl FnMut(&Conditions) -> Result<Attempt<T>>,
) -> Result<Option<(T, Conditions)>> {
    let mut conditions = Conditions {
        workers,
        flaky: BTreeSet::new(),
    };
    for _ in 0..=MOST_FLAKES {
        let first = match run(&conditions)? {
            Attempt::Green(baseline) => return Ok(Some((baseline, conditions))),
            Attempt::Red(failure) => failure,
        };
        let alone = Conditions {
            workers: 1,
            ..conditions.clone()
        };
        let flake = match run(&alone)? {
            Attempt::Green(baseline) => {
                let is_crowded =
                    conditions != alone && matches!(run(&conditions)?, Attempt::Red(_));
                match first.test {
                    _ if is_crowded => return Ok(Some((baseline, alone))),
                    Some(test) => test,
                    None => return Ok(Some((baseline, conditions))),
                }
            }
            Attempt::Red(second) => {
                let passed_in = |other: &Failure, test: &Option<String>| {
                    test.clone()
                        .filter(|test| other.passed_before.contains(test))
                };
                match passed_in(&second, &first.test).or_else(|| passed_in(&first, &second.test)) {
                    Some(test) => test,
                    None => return Ok(None),
                }
            }
        };
        conditions.flaky.insert(flake);
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs the tests a, b and c. `fails` gets a test, the run's number and its workers.
    fn check(workers: usize, fails: fn(&str, usize, usize) -> bool) -> Option<(usize, String)> {
        let mut runs = 0;
        let run = |conditions: &Conditions| {
            runs += 1;
            let mut passed_before = BTreeSet::new();
            for test in ["a", "b", "c"]
                .into_iter()
                .filter(|test| !conditions.flaky.contains(*test))
            {
                if fails(test, runs, conditions.workers) {
                    return Ok(Attempt::Red(Failure {
                        test: Some(test.into()),
                        passed_before,
                    }));
                }
                passed_before.insert(test.into());
            }
            Ok(Attempt::Green(()))
        };
        let ((), conditions) = settle(workers, run).unwrap()?;
        Some((conditions.workers, conditions.flaky.into_iter().collect()))
    }

    #[test]
    fn a_test_that_always_fails_is_red() {
        assert_eq!(check(4, |test, _, _| test == "b"), None);
    }

    #[test]
    fn one_flake_is_left_out_and_costs_no_worker() {
        assert_eq!(
            check(4, |test, run, _| (test, run) == ("b", 1)),
            Some((4, "b".into()))
        );
    }

    #[test]
    fn flakes_in_different_runs_are_all_found() {
        let fails = |test: &str, run, _| matches!((test, run), ("c", 1 | 3) | ("a", 2));
        assert_eq!(check(1, fails), Some((1, "ac".into())));
    }

    #[test]
    fn tests_that_only_fail_in_company_get_one_worker_and_stay_in() {
        assert_eq!(
            check(4, |test, _, workers| test == "b" && workers > 1),
            Some((1, String::new()))
        );
    }
}
