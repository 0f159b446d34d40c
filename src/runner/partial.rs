//! A suite whose baseline so far holds only the tests that are likeliest to reach the mutants.

use super::{GroupCoverage, Limit, TestId, TestRunner};
use crate::model::{Mutant, Result};

pub trait PartialSuite<'a> {
    /// Knows only the tests that have run, so no request may ask it for the whole suite.
    fn runner(&self) -> Box<dyn TestRunner + 'a>;

    /// Those that were chosen but did not pass, and that the runner therefore does not know.
    fn failed_tests(&self) -> Vec<TestId>;

    /// Runs the whole suite once for each group, side by side. The first run is the baseline, once
    /// the tests that reach its edits have passed without them. `None` if they do not, or if any
    /// other test fails where no edit explains it.
    fn complete(self: Box<Self>, request: &SuiteRequest) -> Result<Option<WholeSuite<'a>>>;
}

pub struct SuiteRequest<'a> {
    /// At most one for each worker, and only one where workers share the suite. Any may be empty.
    pub groups: &'a [Vec<&'a Mutant>],
    /// For each step of a run with edits.
    pub limit: Limit,
    /// Such a run goes on after this many failed tests.
    pub tolerated_failures: usize,
}

pub struct WholeSuite<'a> {
    pub runner: Box<dyn TestRunner + 'a>,
    /// For each group. `None` for a run that was cut short.
    pub runs: Vec<Option<GroupRun>>,
}

pub struct GroupRun {
    /// The names of the tests.
    pub failed: Vec<String>,
    pub coverage: GroupCoverage,
    /// For each member, the tests that ran its code and no other member's, and passed.
    pub passed_alone: Vec<Vec<usize>>,
}
