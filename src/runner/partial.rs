//! A suite whose baseline so far holds only the tests that are likeliest to reach the mutants.

use super::{GroupCoverage, Limit, TestId, TestRunner};
use crate::model::{Mutant, Result};

pub trait PartialSuite<'a> {
    /// Knows only the tests that have run, so no request may ask it for the whole suite.
    fn runner(&self) -> Box<dyn TestRunner + 'a>;

    /// Those that have failed without any edit so far. The runner does not know them.
    fn failed_tests(&self) -> Vec<TestId>;

    /// Those of them that have also passed in the same setting.
    fn flaky_tests(&self) -> Vec<TestId>;

    /// Runs the whole suite once for each group, side by side. The first run is the baseline if it
    /// is green, reaches every mutant, and the tests that reach its edits also pass without them.
    /// Otherwise an unmutated run follows. `None` if that is red.
    fn complete(&self, request: &SuiteRequest) -> Result<Option<WholeSuite<'a>>>;
}

pub struct SuiteRequest<'a> {
    /// At most one for each worker, and only one where workers share the suite. Any may be empty.
    pub groups: &'a [Vec<&'a Mutant>],
    /// For each step of a run with edits, and for one that has come near them.
    pub limit: Limit,
    pub limit_near_edits: Limit,
    /// Any such run but the first goes on after this many failed tests.
    pub tolerated_failures: usize,
}

pub struct WholeSuite<'a> {
    pub runner: Box<dyn TestRunner + 'a>,
    /// For each group. `None` for a run that was cut short, or that shows nothing.
    pub runs: Vec<Option<GroupRun>>,
}

pub struct GroupRun {
    /// The names of the tests.
    pub failed: Vec<String>,
    pub coverage: GroupCoverage,
    /// For each member, the tests that ran its code and no other member's, and passed.
    pub passed_alone: Vec<Vec<usize>>,
}
