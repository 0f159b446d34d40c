//! What the engine asks of a runner.

use std::collections::BTreeSet;
use std::time::Duration;

use super::{Cost, TestId};
use crate::model::Mutant;
use crate::sandbox::Deadline;

#[derive(Clone, Copy)]
pub struct RunRequest<'a> {
    /// One for a trial, several for a confirmation. No two have claims that overlap.
    pub mutants: &'a [&'a Mutant],
    /// Run as for these mutants, but without them.
    pub is_control: bool,
    pub activation: Activation,
    /// Positions in `Baseline::tests`, likeliest killer first. Empty only loads the tests, and
    /// `None` is the whole suite in its own order. A run may end at its first failure.
    pub tests: Option<&'a [usize]>,
    /// Tests that need not run, and whose failure counts for nothing.
    pub left_out: &'a BTreeSet<TestId>,
    /// The limit for a step, from what the step cost in the baseline.
    pub limit: &'a (dyn Fn(Cost) -> Limit + Sync),
    pub attempt: Attempt,
    /// Whether no other run is under way.
    pub is_alone: bool,
    /// If the first test fails, run it on the spot without the mutant, and then with it again.
    pub rechecks: bool,
    /// The whole suite follows a pass, so selected tests after the first may pass without the test
    /// framework's hooks. Any failure must still be the framework's own.
    pub is_screening: bool,
}

impl<'a> RunRequest<'a> {
    /// The mutants that are to be in effect.
    pub fn edits(&self) -> &'a [&'a Mutant] {
        if self.is_control { &[] } else { self.mutants }
    }
}

/// How a mutant is put into effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Activation {
    /// Like `Live`, in a process that has run tests for other mutants. The run is `Unusable` if a
    /// test passes without executing the edit, or a control executes other code than in the baseline.
    Reuse,
    /// In code that is already loaded or built.
    Live,
    /// By loading the edited file into a process that has loaded what comes before it.
    Reload,
    /// By editing the source before anything of the project is loaded or built.
    Edit,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Attempt {
    #[default]
    First,
    /// The first was in doubt, so the limits are wide, and a control or a source edit
    /// reuses no process.
    Retry,
}

/// For one step: a test, a build, or all that comes before the first test.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Limit {
    pub clock: Option<Duration>,
    /// How far beyond `clock` a step may go while it sleeps on a timer.
    pub sleep: Duration,
    /// A step has run away once it is past this, and past `hits` where those are counted.
    pub cpu: Option<Duration>,
    pub hits: Option<u64>,
    /// For all steps together.
    pub total: Option<Duration>,
}

impl Limit {
    /// For a process that is one step.
    pub fn deadline(self) -> Deadline {
        Deadline::new(self.total.or(self.clock), self.sleep)
    }
}
