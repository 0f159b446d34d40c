//! What happened in one run of tests.

use std::collections::HashSet;

use super::{Cost, TestId};
use crate::model::Region;
use crate::sandbox::{Exit, Refusal};

#[derive(Clone, Debug)]
pub struct RunResult {
    pub outcome: Outcome,
    /// Of the tests that passed. For selected ones, without the start-up.
    pub cost: Cost,
    /// A write that confinement kept from happening.
    pub refusal: Option<Refusal>,
    /// Only for several mutants.
    pub coverage: Option<GroupCoverage>,
}

impl From<Outcome> for RunResult {
    fn from(outcome: Outcome) -> Self {
        Self {
            outcome,
            cost: Cost::default(),
            refusal: None,
            coverage: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Passed,
    Failed(Failure),
    /// The edit does not compile, in the compiler's words.
    Unviable(String),
    /// This activation or selection does not work for this mutant.
    Unusable,
    /// Some run changed files that this one shares, so it shows nothing.
    Disturbed,
}

impl Outcome {
    /// Of a command that names no test.
    pub fn of_exit(exit: Exit) -> Self {
        Self::Failed(Failure::from(match exit {
            Exit::Code(0) => return Self::Passed,
            Exit::Code(_) => FailureKind::Test,
            Exit::Signal(_) => FailureKind::of_crash(exit),
            Exit::TimedOut => FailureKind::Wait,
        }))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub kind: FailureKind,
    /// The tests that failed, as far as they are named.
    pub tests: Vec<TestId>,
    /// The smallest selection that holds the first failure. Empty if loading the tests failed.
    pub selection: Option<Vec<usize>>,
    /// As `RunRequest::rechecks` asks, the test then passed without the mutant and failed with it.
    pub is_rechecked: bool,
    /// It occurred without the test framework's hooks, as `RunRequest::is_screening` allows.
    pub is_screened: bool,
}

impl From<FailureKind> for Failure {
    fn from(kind: FailureKind) -> Self {
        Self {
            kind,
            tests: Vec::new(),
            selection: None,
            is_rechecked: false,
            is_screened: false,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FailureKind {
    /// A test reported it.
    Test,
    Crash(String),
    /// Past the limit on CPU time.
    Runaway,
    /// Past the limit on the clock.
    Wait,
}

impl FailureKind {
    /// Of a process that has ended without reporting a failed test.
    pub fn of_crash(exit: Exit) -> Self {
        Self::Crash(match exit {
            Exit::Code(code) => format!("the tests exited with status {code}"),
            Exit::Signal(signal) => format!("the tests were ended by signal {signal}"),
            Exit::TimedOut => "the tests cut their link to fang".to_owned(),
        })
    }
}

#[derive(Clone, Debug, Default)]
pub struct GroupCoverage {
    /// For each mutant, whether its site executed, and no less than in the baseline where that is counted.
    pub executed: Vec<bool>,
    /// The regions with unedited code that executed in the baseline, and not in this run.
    pub lost: HashSet<Region>,
}
