//! The kill rule for a process that has run other mutants.
//!
//! There a test kills if it fails, passes without the mutant while executing what it did in the
//! baseline, and fails again. Anything else is no verdict, and the mutant gets a process of its own.
//! The runner sees to it that one of the two failures owes nothing to what other runs have left.

use super::judge::{Experiment, Judge, RunOptions};
use super::results::Detection;
use crate::model::{Effects, Mutant, Result, Verdict};
use crate::runner::{Activation, FailureKind, Outcome, RunResult, TestId};

/// Most kills need no more tests, so the others go into a request of their own.
const FIRST_TESTS: usize = 16;
/// A test that fails on every second or third run in a process would look like a kill. So before
/// its first kill it must pass this many more controls in a row.
const STEADY_CONTROLS: usize = 2;

pub enum Reused {
    Detected(Detection),
    /// These tests have yet to meet the mutant in a process of its own.
    Left(Vec<usize>),
    /// The same for all tests. This one has both failed and passed with the mutant.
    Unrepeated(TestId),
}

impl Judge<'_> {
    /// An edit of long-lived state, such as a dropped `clear()`, would meet what earlier trials have
    /// left, and leave more. And only the whole suite clears a survivor of such a process.
    pub(super) fn may_reuse(&self, mutant: &Mutant, effects: &Effects) -> bool {
        *effects == Effects::NONE
            && self.around.confirms
            && !mutant.checks_function()
            && self.runner.can_reuse(mutant)
    }

    /// `tests` are the likeliest killer first.
    pub(super) fn try_reused(
        &self,
        thread: usize,
        mutant: &Mutant,
        effects: &Effects,
        tests: &[usize],
    ) -> Result<Reused> {
        let all_left = || Reused::Left(tests.to_vec());
        if !self.may_reuse(mutant, effects) {
            return Ok(all_left());
        }
        let (fit, unfit) = self.reuse.partition(tests);
        if fit.is_empty() || fit.first() != tests.first() || self.reuse.is_pausing() {
            return Ok(all_left());
        }
        let (first, rest) = fit.split_at(fit.len().min(FIRST_TESTS));
        let mut result = self.run_reused(thread, mutant, first, false)?;
        if result.outcome == Outcome::Passed && !rest.is_empty() {
            result = self.run_reused(thread, mutant, rest, false)?;
        }
        let reused = match failed_test(&result) {
            Some(test) => self.prove_reused(thread, mutant, test, tests)?,
            None if result.outcome == Outcome::Passed => Reused::Left(unfit),
            None => all_left(),
        };
        self.reuse
            .note_try(result.outcome == Outcome::Passed || matches!(reused, Reused::Detected(_)));
        Ok(reused)
    }

    /// `test` has failed among `tests`.
    fn prove_reused(
        &self,
        thread: usize,
        mutant: &Mutant,
        test: usize,
        tests: &[usize],
    ) -> Result<Reused> {
        let id = &self.runner.baseline().tests[test].id;
        let run = |is_control| self.run_reused(thread, mutant, &[test], is_control);
        let passes_control = || -> Result<bool> {
            let passes = run(true)?.outcome == Outcome::Passed;
            self.reuse.add_credit(test, if passes { 0 } else { -2 });
            Ok(passes)
        };
        let all_left = Reused::Left(tests.to_vec());
        if self.flakes.rounds(id) > 1 || !passes_control()? {
            return Ok(all_left);
        }
        let again = run(false)?;
        if again.outcome == Outcome::Passed {
            return Ok(Reused::Unrepeated(id.clone()));
        }
        if failed_test(&again) != Some(test) {
            return Ok(all_left);
        }
        if !self.reuse.is_steady(test) {
            for _ in 0..STEADY_CONTROLS {
                if !passes_control()? {
                    return Ok(all_left);
                }
            }
            self.reuse.note_steady(test);
        }
        self.reuse.add_credit(test, 1);
        Ok(Reused::Detected(Detection {
            verdict: Verdict::Killed {
                by: Some(id.name.clone()),
            },
            test: id.clone(),
            rounds: 1,
        }))
    }

    fn run_reused(
        &self,
        thread: usize,
        mutant: &Mutant,
        tests: &[usize],
        is_control: bool,
    ) -> Result<RunResult> {
        let experiment = Experiment {
            mutants: &[mutant],
            activation: Activation::Reuse,
            tests: Some(tests),
        };
        let options = RunOptions {
            is_control,
            ..RunOptions::default()
        };
        self.run(thread, experiment, options)
    }
}

/// Only for an ordinary failure of one test.
fn failed_test(result: &RunResult) -> Option<usize> {
    match (&result.outcome, &result.refusal) {
        (Outcome::Failed(it), None) if it.kind == FailureKind::Test => {
            match it.selection.as_deref() {
                Some(&[test]) => Some(test),
                _ => None,
            }
        }
        _ => None,
    }
}
